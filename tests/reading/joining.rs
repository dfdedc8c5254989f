//! Records that lack a namespace or a date, or disagree, still tell of one workload.

use kubectl_whyscale::evidence::{Evidence, Present};
use kubectl_whyscale::objects::Workload;
use serde_json::{Value, json};

use crate::common;

const HEADING: &str = "LAST SEEN   TYPE     REASON              OBJECT            MESSAGE\n";

fn report(subject: &str, rows: &str, log: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("events.txt"), [HEADING, rows].concat()).unwrap();
    std::fs::write(folder.path().join("manager.log"), log).unwrap();
    common::run(&format!("{subject} -o json -f {}", folder.path().display()), "").json()
}

#[test]
fn a_replica_set_in_a_log_gives_its_deployment_a_namespace() {
    let row = "21s         Normal   ScalingReplicaSet   deployment/web    Scaled down replica set web-5d9c7b6f4d from 3 to 0\n";
    let log =
        r#"I0102 13:02:36.107458 1 a.go:1] "Too many replicas" replicaSet="shop/web-5d9c7b6f4d" need=0 deleting=3"#;
    let changes = &report("deploy/web", row, log)["changes"];
    assert_eq!(changes.as_array().unwrap().len(), 1);
    assert_eq!(changes[0]["subject"]["namespace"], "shop");
}

#[test]
fn a_deleted_pod_dates_a_stateful_sets_events() {
    let rows = "21s         Normal   SuccessfulDelete    statefulset/db    delete Pod db-0 in StatefulSet db successful\n\
                7s          Normal   SuccessfulCreate    statefulset/db    create Pod db-0 in StatefulSet db successful\n";
    let log = r#"I0102 13:02:36.107458 1 a.go:1] "Pod of StatefulSet is terminating for scale down" statefulSet="shop/db" pod="shop/db-0""#;
    let report = report("sts/db", rows, log);
    let counts: Vec<_> = report["changes"].as_array().unwrap().iter().map(|change| &change["to"]).collect();
    assert_eq!(counts, [0, 1]);
}

#[test]
fn a_name_without_its_type_gets_the_whole_subject_suggested() {
    let run = common::run("web -f -", crate::samples::scale("ana", 1, 0).to_string());
    assert!(run.stderr.contains("Did you mean deploy/web -n shop?"), "{run:?}");
}

#[test]
fn an_objects_later_life_outranks_a_higher_version_of_an_earlier_one() {
    let life = |created: &str, version: &str, replicas: u32| {
        let metadata =
            json!({"name": "web", "namespace": "shop", "creationTimestamp": created, "resourceVersion": version});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"replicas": replicas}})
    };
    let lives = [life("2026-01-01T00:00:00Z", "900", 0), life("2026-02-01T00:00:00Z", "7", 3)];
    for (first, second) in [(0, 1), (1, 0)] {
        let seen = crate::read(format!("{}\n{}\n", lives[first], lives[second]));
        let evidence = Evidence::build(seen, Present::Exactly(jiff::Timestamp::UNIX_EPOCH));
        assert_eq!(evidence.all::<Workload>().map(Workload::desired).collect::<Vec<_>>(), [Some(3)]);
    }
}

#[test]
fn a_table_joins_the_one_workload_that_another_file_places() {
    for (case, question, verdict) in [
        ("recorded/lookalike-names", "deploy/web -n live -f events.txt -f audit.log.gz", "alice@example.com"),
        ("recorded/missing-requests", "deploy/profile -f hpa.txt -f metrics.json", "mesh/profile cannot"),
        ("writers/keda-below-activation-value", "deploy/csv-writer -f events.txt -f keda-operator.log", "KEDA holds"),
        (
            "writers/cronhpa-targets-the-hpa",
            "cronhpa/storefront-hours -f audit.log.gz -f during-events.txt",
            "retail/storefront ",
        ),
    ] {
        let text = common::in_case(case, question);
        assert!(text.lines().next().unwrap().contains(verdict), "{text}");
    }
}

#[test]
fn a_second_file_takes_nothing_from_the_first() {
    let fight =
        common::in_case("recorded/apply-fights-hpa", "deploy/checkout -f describe.txt -f controller-manager.log");
    assert!(fight.contains("are fighting over orders/checkout: 7 changes"), "{fight}");
    let rollout = common::in_case("recorded/rollouts", "deploy/blog -f describe.txt -f objects.yaml");
    assert!(!rollout.contains("possibly by kubectl create"), "{rollout}");
}

#[test]
fn what_two_files_both_show_is_one_change() {
    for (case, files, changes) in [
        ("writers/cronhpa-targets-the-hpa", "-f during-events.txt -f after-events.txt", json!([3, 7, 3])),
        ("writers/keda-below-activation-value", "-f events.txt -f keda-operator.log", json!([0])),
    ] {
        let report: Value = serde_json::from_str(&common::in_case(case, &format!("timeline {files} -o json"))).unwrap();
        let counts: Vec<_> = report["changes"].as_array().unwrap().iter().map(|change| &change["to"]).collect();
        assert_eq!(json!(counts), changes, "{case}");
    }
}

#[test]
fn a_replica_set_s_creation_does_not_date_a_later_resize() {
    assert!(
        !common::in_case("recorded/nightly-service-account", "deploy/nexus -f objects.yaml").contains("That was at")
    );
}

#[test]
fn a_log_keeps_the_year_that_it_states_and_lends_it() {
    let log = "2024-01-20 18:00:21,315 INFO: Scaling down Deployment shop/web from 3 to 0 replicas (uptime: never, downtime: never)\n\
               I0121 09:00:00.5 1 a.go:1] Successful rescale of api, old size: 3, new size: 1, reason: low\n";
    let report = common::report("timeline", log);
    assert_eq!(
        [0, 1].map(|place| &report["changes"][place]["time"]),
        ["2024-01-20T18:00:21.315Z", "2024-01-21T09:00:00.5Z"]
    );
    assert_eq!(report["coverage"][0]["from"], "2024-01-20T18:00:21.315Z");
}

#[test]
fn the_given_namespace_is_a_table_s_and_not_a_log_s() {
    let text = common::in_case("recorded/scale-to-zero", "deploy/cart -n shop -f events.txt");
    assert!(text.contains("kubectl -n shop scale deploy/cart") && !text.contains("No namespace"), "{text}");
    let log = "I0121 09:00:00.5 1 a.go:1] Successful rescale of api, old size: 3, new size: 1, reason: low\n";
    assert_eq!(common::report("timeline -n shop", log)["changes"][0]["subject"]["namespace"], Value::Null);
}

#[test]
fn an_answer_takes_in_what_the_other_objects_show() {
    for (case, question, words, is_said) in [
        ("reported/target-in-the-extensions-group", "hpa/intake-hpa -f get.txt", "does not reach its target", true),
        ("recorded/patch-edit-replace", "deploy/indexer -f plain.yaml", "No events were read", true),
        ("recorded/apply-fights-hpa", "deploy/checkout -f plain.yaml", "Only the audit log", false),
    ] {
        let text = common::in_case(case, question);
        assert_eq!(text.contains(words), is_said, "{text}");
    }
}

#[test]
fn a_snapshot_s_minimum_does_not_lead_once_later_events_go_below_it() {
    let text =
        common::in_case("writers/cronhpa-targets-the-hpa", "deploy/storefront -f during.yaml -f after-events.txt");
    assert!(!text.contains("keeps it at 7") && !text.contains("The minimum stays"), "{text}");
}

#[test]
fn a_name_that_a_log_leaves_unplaced_gets_its_changes_and_no_all_clear() {
    let rescale = "I0121 09:00:00.5 1 a.go:1] Successful rescale of web, old size: 3, new size: 1, reason: low\n";
    let placed = |namespace| {
        format!(
            r#"I0121 09:00:01.5 1 a.go:1] "Successfully rescaled" HPA="{namespace}/web" currentReplicas=8 desiredReplicas=10"#
        ) + "\n"
    };
    let text = common::run("hpa/web -n prod -f -", [rescale, &placed("prod"), &placed("test")].concat()).stdout;
    assert!(text.contains("from 8 to 10") && text.contains("Not counted: 1 more change"), "{text}");
}

#[test]
fn a_log_s_hpa_is_still_matched_with_a_table_that_has_been_given_a_namespace() {
    let row = "5m          Normal   ScalingReplicaSet   deployment/web    Scaled down replica set web-5d9c7b6f4d from 3 to 1\n";
    let cause = |from| {
        let log = format!(
            "I0509 10:00:00.1 1 a.go:1] Successful rescale of web-hpa, old size: {from}, new size: 1, reason: low"
        );
        report("deploy/web -n shop --now 2024-05-09T10:05:00Z", row, &log)["changes"][0]["cause"].clone()
    };
    assert_eq!([3, 7].map(cause), ["hpa", "unknown"]);
}

#[test]
fn to_the_second_an_hpa_is_matched_though_the_replica_set_lags() {
    let log = [
        r#"I0509 10:00:00.1 1 a.go:1] "Successfully rescaled" HPA="shop/web-hpa" currentReplicas=4 desiredReplicas=6"#,
        r#"I0509 10:00:00.3 1 a.go:1] "Event occurred" object="shop/web" kind="Deployment" reason="ScalingReplicaSet" message="Scaled up replica set web-5d9c7b6f4d to 6 from 3""#,
    ];
    let other = log[1].replace("web", "api").replace("from 3", "from 4");
    let cause = |subject, more: &str| {
        common::report(subject, format!("{}\n{more}", log.join("\n")))["changes"][0]["cause"].clone()
    };
    assert_eq!(
        [cause("deploy/web", ""), cause("deploy/api", &other), cause("deploy/web", &other)],
        ["hpa", "hpa", "unknown"]
    );
}

#[test]
fn a_pods_row_joins_any_workload_that_could_have_made_it() {
    let pods = "NAME                   READY   STATUS             RESTARTS   AGE\n\
                web-5d9c7b6f4d-b7k2p   0/1     CrashLoopBackOff   9          1h\n";
    for kind in ["Deployment", "Rollout"] {
        let workload = json!({"kind": kind, "metadata": {"name": "web", "namespace": "shop", "uid": "w"}, "spec": {"replicas": 1}});
        let report = common::report("scan", format!("{workload}\n{pods}"));
        let finding = common::finding(&report, "pods-not-ready").unwrap();
        assert_eq!((&finding["subject"]["kind"], &finding["subject"]["namespace"]), (&json!(kind), &json!("shop")));
    }
}

#[test]
fn only_argos_rollout_has_a_count() {
    let has_count = |version| {
        let rollout = json!({"apiVersion": version, "kind": "Rollout", "metadata": {"name": "web"}, "spec": {}});
        crate::read(rollout.to_string()).objects.iter().any(|object| object.downcast::<Workload>().is_some())
    };
    assert_eq!(["argoproj.io/v1alpha1", "rollouts.kruise.io/v1beta1"].map(has_count), [true, false]);
}

#[test]
fn a_pod_does_not_join_what_could_not_have_named_it() {
    let pods =
        |name| format!("NAME          READY   STATUS    RESTARTS   AGE\n{name:11}   0/1     Pending   0          1h\n");
    let paste = format!("$ kubectl get pods\n{}$ kubectl get pods -n infra\n{}", pods("redis-0"), pods("redis-x7k2p"));
    assert!(common::run("pod/redis-0 -n shop -f -", paste).stdout.contains("shop/redis-0"));
}

#[test]
fn kyaml_reads_as_yaml_does() {
    let document = |name: &str| {
        format!(
            "---\n{{\n  apiVersion: \"apps/v1\",\n  kind: \"Deployment\",\n  metadata: {{\n    name: \"{name}\",\n    \
             annotations: {{\n      note: \"\\\n         }}\\n\\\n        \",\n    }},\n  }},\n  spec: {{\n    replicas: 2,\n  }},\n}}\n"
        )
    };
    let both = document("api") + &document("web");
    for text in [both.clone(), both.replace('\n', "\r\n"), format!("$ kubectl get deploy -o kyaml\n{both}Any idea?\n")]
    {
        let seen = crate::read(&text);
        let counts: Vec<_> = seen.objects.iter().map(|object| object.downcast::<Workload>()?.desired()).collect();
        assert!(counts == [Some(2); 2] && seen.skipped.is_empty(), "{text}: {seen:?}");
    }
    let table = "$ kubectl get deploy\nNAME   READY   UP-TO-DATE   AVAILABLE   AGE\ndb   2/2   2   2   9d\n";
    assert_eq!(crate::read(both.clone() + table).objects.len(), 3);
    assert_eq!(crate::read(both.repeat(4000)).objects.len(), 8000);
}
