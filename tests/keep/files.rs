//! How an archive is written, and what its manifest carries.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::common::{Run, finding, run, testdata, whyscale};
use crate::saved::{members, text_of};

const WEB: &str = r#"{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 0},
    "metadata": {"name": "web", "namespace": "shop", "uid": "1"}}"#;

fn collect(folder: &Path, args: &str) -> Run {
    Run::of(whyscale().current_dir(folder).args(["collect", "-f", "-"]).args(args.split(' ')), WEB)
}

fn hpa(name: &str) -> String {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let hpa = json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": name}, "spec": {"scaleTargetRef": target, "maxReplicas": 5}});
    hpa.to_string()
}

fn version_1(args: &str) -> Run {
    Run::of(whyscale().current_dir(testdata("saved")).args(["-f", "v1.tar.gz"]).args(args.split(' ')), "")
}

#[test]
fn a_file_is_replaced_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.tar.gz");
    fs::write(&file, "precious").unwrap();

    let refused = collect(folder.path(), "--to a.tar.gz");
    assert_eq!(refused.status, Some(2));
    assert!(refused.stderr.contains("--force"), "{refused:?}");
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");

    assert_eq!(collect(folder.path(), "--to a.tar.gz --force").status, Some(0));
    let names: Vec<_> = members(&file).into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["manifest.json", "01-standard-input.jsonl"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn an_archive_aims_the_fix_until_another_cluster_is_named() {
    let folder = tempfile::tempdir().unwrap();
    collect(folder.path(), "--to a.tar.gz --context prod");
    for (flag, aim) in [("--as=ana", "--context=prod --as=ana"), ("--context=test", "--context=test")] {
        let text = Run::of(whyscale().current_dir(&folder).args(["deploy/web", "-f", "a.tar.gz", flag]), "").stdout;
        assert!(text.contains(&format!("kubectl {aim} -n shop scale")), "{text}");
    }
}

#[test]
fn manifests_of_two_folders_stay_apart() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["production", "staging"] {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("hpa.json"), hpa(name)).unwrap();
    }
    let run = |args: &str| Run::of(whyscale().current_dir(&folder).args(args.split(' ')), "");
    run("collect -f production -f staging --to a.tar.gz");
    assert_eq!(finding(&run("scan -f a.tar.gz -o json").json(), "hpa-duplicate").unwrap()["confidence"], "possible");
    let names: Vec<_> = members(&folder.path().join("a.tar.gz")).into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["manifest.json", "01-hpa.json.jsonl", "02/02-hpa.json.jsonl"]);
}

#[test]
fn an_object_whose_status_is_left_out_does_not_become_a_manifest() {
    let web = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {"replicas": 2}, "status": {"unavailableReplicas": 2}});
    let (folder, both) = (tempfile::tempdir().unwrap(), format!("{web}\n{}", hpa("web")));
    let run = |args: &str| Run::of(whyscale().current_dir(&folder).args(args.split(' ')), &both);
    run("collect -f - --to a.tar.gz");
    let saved = run("deploy/web -f a.tar.gz -o json").json();
    assert!(finding(&saved, "replicas-pinned-with-autoscaler").is_none(), "{saved}");
}

#[test]
fn a_failure_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    for (args, cause) in [
        ("deploy/wbe --to a.tar.gz", "found no Deployment named wbe"),
        ("--to missing/a.tar.gz", "there is no folder missing"),
        ("--to . --force", "not a plain file"),
        ("--to a.tar.gz --since 1h --until 2h", "--since is later than --until"),
    ] {
        let failed = collect(folder.path(), args);
        assert!(failed.status == Some(2) && failed.stderr.contains(cause), "{failed:?}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn an_archive_can_be_piped_unpacked_and_collected_again() {
    let folder = tempfile::tempdir().unwrap();
    let piped = whyscale().args(["collect", "--to", "-", "-f"]).arg(testdata("saved/v1.tar.gz")).output().unwrap();
    let answer = version_1("deploy/cart -o json").json();
    assert_eq!(run("deploy/cart -f - -o json", piped.stdout).json()["verdict"], answer["verdict"]);

    for (name, text) in members(&testdata("saved/v1.tar.gz")) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let unpacked = Run::of(whyscale().args(["deploy/cart", "-o", "json", "-f"]).arg(folder.path()), "").json();
    assert_eq!((&unpacked["verdict"], &unpacked["coverage"]), (&answer["verdict"], &answer["coverage"]));
}

#[test]
fn version_1_stays_readable() {
    let report = version_1("deploy/cart -o json").json();
    let last = report["changes"].as_array().unwrap().last().unwrap();
    assert_eq!(json!([last["from"], last["to"], last["actor"]["user"]]), json!([3, 0, "oncall@example.com"]));
    assert_eq!(finding(&report, "scaled-to-zero").unwrap()["active"], true);
    assert!(version_1("deploy/cart").stdout.contains("no autoscaler"), "the list of HPAs was complete");
    assert!(report.get("skipped").is_none(), "{report}");
}

#[test]
fn a_question_outside_the_scope_has_a_gap() {
    let has_gap = |args| version_1(args).stdout.contains("The archive was collected for deploy/cart");
    assert!(has_gap("scan -n other -o json"));
    assert!(!has_gap("deploy/cart -o json"));
}

#[test]
fn a_later_log_outranks_the_archive() {
    let write = json!({
        "auditID": "1", "stage": "ResponseComplete", "verb": "patch", "user": {"username": "ana"},
        "requestURI": "/apis/apps/v1/namespaces/shop/deployments/cart/scale", "stageTimestamp": "2040-01-01T00:00:00.5Z",
        "requestObject": {"spec": {"replicas": 7}}, "responseStatus": {"code": 200},
    });
    let report = Run::of(
        whyscale().args(["deploy/cart", "-o", "json", "-f", "-", "-f"]).arg(testdata("saved/v1.tar.gz")),
        write.to_string(),
    )
    .json();
    assert_eq!(report["changes"].as_array().unwrap().last().unwrap()["to"], 7);
}

#[test]
fn a_newer_version_is_refused() {
    for kind in ["archive", "recording"] {
        let refused = run("-f -", format!("{}\n{WEB}", json!({"whyscale": kind, "version": 2, "scope": "new"})));
        assert_eq!(refused.status, Some(2));
        assert!(refused.stderr.contains("format version 2") && refused.stderr.contains("Upgrade"), "{refused:?}");
    }
}

#[test]
fn a_stateful_set_keeps_its_first_ordinal() {
    let set = WEB.replace("Deployment", "StatefulSet").replace(r#""replicas": 0"#, r#""ordinals": {"start": 5}"#);
    let folder = tempfile::tempdir().unwrap();
    Run::of(whyscale().current_dir(&folder).args(["collect", "-f", "-", "--to", "a.tar.gz"]), set);
    assert!(text_of(&folder.path().join("a.tar.gz")).contains(r#""ordinals":{"start":5}"#));
}
