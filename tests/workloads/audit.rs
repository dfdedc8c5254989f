//! Which audited write changed the count.

use serde_json::json;

use crate::evidence::*;

#[test]
fn only_a_write_that_moved_the_count_is_a_change() {
    let report = explain(&[
        create(0, "ci", 3),
        request(1, "dry", "patch", "/scale?dryRun=All").with(bodies(&json!({"spec": {"replicas": 0}}), 0)),
        scale(2, "intern", 0).with(json!({"responseStatus": {"code": 403}, "responseObject": null})),
        scale(3, "ana", 0),
        scale(4, "late", 0),
    ]);
    assert_eq!(story(&report), ["?>3 created ci", "3>0 manual ana"]);
    assert_eq!(report["ruledOut"].as_array().unwrap().len(), 3);
}

#[test]
fn overlapping_logs_in_any_order_tell_each_change_once() {
    let report = explain(&[scale(9, "bo", 1), scale(5, "ana", 4), create(0, "ci", 3), scale(5, "ana", 4)]);
    assert_eq!(story(&report), ["?>3 created ci", "3>4 manual ana", "4>1 manual bo"]);
}

#[test]
fn resource_versions_overrule_a_skewed_clock() {
    let version = |number: &str| json!({"responseObject": {"metadata": {"resourceVersion": number}}});
    let report = explain(&[
        create(0, "ci", 3),
        scale(10, "second", 5).with(version("21")),
        scale(11, "first", 4).with(version("20")),
    ]);
    assert_eq!(story(&report)[1..], ["3>4 manual first", "4>5 manual second"]);
}

#[test]
fn a_label_patch_is_not_blamed_for_a_write_that_the_log_lacks() {
    let label = request(60, "dave", "patch", "?fieldManager=kubectl-label")
        .with(bodies(&json!({"metadata": {"labels": {"a": "b"}}}), 0));
    let report = explain(&[create(0, "ci", 3), label]);
    assert_eq!(story(&report)[1..], ["3>0 unknown ?"]);
    assert_eq!(report["changes"][1]["time"], json!(null));
    assert_eq!(report["gaps"][0]["source"], "audit-log");
}

#[test]
fn a_whole_object_as_the_first_write_proves_no_change() {
    let replace =
        request(5, "ci", "update", "?fieldManager=kubectl-replace").with(bodies(&json!({"spec": {"replicas": 2}}), 2));
    assert_eq!(story(&explain(std::slice::from_ref(&replace))), [""; 0]);
    assert_eq!(story(&explain(&[replace, resize(5, OLD, 6, 2)])), ["6>2 apply ci"]);
}

#[test]
fn a_failed_request_is_a_change_only_if_something_followed() {
    let timed_out = scale(5, "ana", 0).with(json!({"responseStatus": {"code": 504}, "responseObject": null}));
    let retried = explain(&[create(0, "ci", 3), timed_out.clone(), scale(30, "bo", 0), resize(30, OLD, 3, 0)]);
    assert_eq!(story(&retried)[1..], ["3>0 manual bo"]);
    let alone = explain(&[create(0, "ci", 3), timed_out.clone()]);
    assert_eq!(alone["changes"][1]["confidence"], "possible");
    let followed = explain(&[create(0, "ci", 3), timed_out, resize(6, OLD, 3, 0)]);
    assert_eq!(story(&followed)[1..], ["3>0 manual ana"]);
}

#[test]
fn two_bodiless_writes_before_one_effect_are_only_possible() {
    let edit = |second, user| request(second, user, "patch", "?fieldManager=kubectl-edit");
    assert_eq!(explain(&[edit(9, "bo"), resize(10, OLD, 3, 1)])["changes"][0]["confidence"], "likely");
    assert_eq!(
        explain(&[edit(8, "ana"), edit(9, "bo"), resize(10, OLD, 3, 1)])["changes"][0]["confidence"],
        "possible"
    );
}

#[test]
fn the_window_keeps_the_count_that_a_change_came_from() {
    let log = [create(0, "ci", 3), scale(10, "ana", 5), scale(4000, "bo", 1)];
    assert_eq!(story(&ask("deploy/web --since 30m", &log)), ["5>1 manual bo"]);
    assert_eq!(story(&ask(&format!("deploy/web --since {} --until {}", time(5), time(20)), &log)), ["3>5 manual ana"]);
}

#[test]
fn an_old_log_does_not_explain_todays_zero() {
    let touched =
        json!({"status": {"conditions": [{"type": "Available", "status": "True", "lastUpdateTime": time(900)}]}});
    let report = explain(&[create(0, "ci", 3), scale(5, "ana", 0), scale(9, "bo", 2), deployment(0).with(touched)]);
    assert_eq!(story(&report).last().unwrap(), "2>0 unknown ?");
    assert!(!report["verdict"].as_str().unwrap().contains("ana"));
}

#[test]
fn a_log_in_another_zone_joins_the_same_change() {
    let line = "I0509 18:00:05.300000       1 event.go:376] \"Event occurred\" object=\"shop/web\" kind=\"Deployment\" \
        type=\"Normal\" reason=\"ScalingReplicaSet\" message=\"Scaled down replica set web-5d9c7b6f4d to 0 from 3\"\n";
    let report = crate::common::report("deploy/web", lines(&[create(0, "ci", 3), scale(5, "ana", 0)]) + line);
    assert_eq!(story(&report)[1..], ["3>0 manual ana"]);
}

#[test]
fn a_deleted_workload_is_said_to_be() {
    assert_eq!(explain(&[create(0, "ci", 3), request(5, "ana", "delete", "")])["verdict"], "ana deleted shop/web.");
}

#[test]
fn a_late_request_is_not_blamed_for_a_write_that_went_to_another_api_server() {
    let log = [create(0, "ci", 3), scale(300, "late", 0)];
    let with_effect_at = |second| story(&explain(&[&log[..], &[resize(second, OLD, 3, 0)]].concat()));
    assert_eq!(with_effect_at(100)[1..], ["3>0 unknown ?"]);
    assert_eq!(with_effect_at(300)[1..], ["3>0 manual late"]);
}

#[test]
fn a_write_that_timed_out_may_have_changed_the_count() {
    let lost = |count| scale(5, "ana", count).with(json!({"responseStatus": {"code": 504}, "responseObject": null}));
    let bystander = request(900, "bob", "update", "").with(bodies(&json!({"spec": {"replicas": 0}}), 0));
    let report = explain(&[create(0, "ci", 3), lost(0), bystander.clone()]);
    assert_eq!(story(&report)[1..], ["?>0 manual ana"]);
    assert_eq!(report["changes"][1]["confidence"], "possible");
    assert!(story(&explain(&[create(0, "ci", 3), lost(3), bystander]))[1].starts_with("3>0"));
}

#[test]
fn an_older_snapshot_does_not_show_what_a_write_did() {
    let touched = |second| {
        let owner = json!({"manager": "kube-controller-manager", "subresource": "status", "time": time(second), "fieldsV1": {}});
        deployment(3).with(json!({"metadata": {"managedFields": [owner]}}))
    };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("web.json");
    for (second, expected) in [(0, "?>? manual ana"), (900, "?>3 manual ana")] {
        std::fs::write(&file, touched(second).to_string()).unwrap();
        let report = ask(&format!("deploy/web -f {}", file.display()), &[request(900, "ana", "patch", "/scale")]);
        assert_eq!(story(&report), [expected]);
    }
}

#[test]
fn a_finalizer_that_is_removed_brings_nothing_back() {
    let deleted = request(5, "ana", "delete", "");
    let finalized = request(900, "cleanup", "update", "").with(bodies(&json!({"spec": {"replicas": 3}}), 3));
    let verdict = |later| explain(&[create(0, "ci", 3), deleted.clone(), later])["verdict"].to_string();
    assert!(verdict(finalized).contains("ana deleted"));
    let replaced = request(900, "bo", "update", "").with(bodies(&json!({"spec": {"replicas": 5}}), 5));
    assert!(!verdict(replaced).contains("deleted"));
    assert!(!verdict(scale(900, "bo", 5)).contains("deleted"));
}

#[test]
fn only_a_built_in_kind_is_known_to_default_to_one() {
    let removed = |group: &str, plural: &str| {
        let mut write = request(0, "ana", "patch", "").with(json!({
            "requestURI": format!("/apis/{group}/v1/namespaces/shop/{plural}/web"),
            "objectRef": {"apiGroup": group, "resource": plural},
        }));
        write["requestObject"] = json!({"spec": {"replicas": null}});
        ask(&format!("timeline {plural}/web"), &[write])["changes"].get(0).expect("a change")["to"].clone()
    };
    assert_eq!([removed("apps", "deployments"), removed("example.com", "widgets")], [json!(1), json!(null)]);
}

#[test]
fn a_job_that_finds_its_count_changes_nothing() {
    for program in ["kubernetes-cronhpa-controller", "kube-downscaler"] {
        let job = request(60, &format!("system:serviceaccount:kube-system:{program}"), "update", "/scale");
        let changes = |next| explain(&[create(0, "ci", 3), job.clone(), next])["changes"].as_array().unwrap().len();
        assert_eq!([changes(deployment(3)), changes(deployment(5))], [1, 2], "{program}");
    }
}

#[test]
fn a_removed_count_of_a_custom_kind_is_no_missing_body() {
    let mut write = request(0, "ana", "patch", "").with(json!({
        "requestURI": "/apis/example.com/v1/namespaces/shop/widgets/web",
        "objectRef": {"apiGroup": "example.com", "resource": "widgets"},
    }));
    write["requestObject"] = json!({"spec": {"replicas": null}});
    let report = ask("widgets/web", &[write]);
    assert!(report["changes"][0].is_object() && !report["gaps"].to_string().contains("no request bodies"), "{report}");
}
