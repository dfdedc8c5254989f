//! What the controller-manager's log alone says.

use serde_json::Value;

use crate::common::{finding, report};
use crate::evidence::*;

fn read(lines: &[String]) -> Value {
    report("deploy/web", lines.concat())
}

fn rescaled(second: u32, from: i32, to: i32) -> String {
    logged(
        second,
        &format!(r#""Successfully rescaled" HPA="shop/web" currentReplicas={from} desiredReplicas={to} reason="""#),
    )
}

#[test]
fn lines_that_keep_contradicting_each_other_make_no_changes() {
    let sizes = |pairs: [(i32, i32); 6]| {
        let lines = (0..).step_by(60).zip(pairs).map(|(second, (have, need))| reconcile(second, OLD, have, need));
        story(&read(&lines.collect::<Vec<_>>())).len()
    };
    assert_eq!(sizes([(7, 3), (0, 2), (7, 3), (2, 4), (0, 2), (2, 4)]), 0);
    assert_eq!(sizes([(7, 3), (3, 2), (2, 3), (3, 4), (4, 2), (2, 4)]), 6);
}

#[test]
fn a_count_that_the_hpa_undoes_at_once_is_listed() {
    let log = [
        rescaled(0, 2, 4),
        reconcile(0, OLD, 2, 4),
        reconcile(9, OLD, 4, 2),
        rescaled(10, 2, 4),
        reconcile(10, OLD, 2, 4),
    ];
    assert_eq!(story(&read(&log)), ["2>4 hpa ?", "4>2 unknown ?", "2>4 hpa ?"]);
}

#[test]
fn first_pods_are_no_move_in_a_fight() {
    let log = [
        reconcile(0, OLD, 0, 3),
        rescaled(9, 3, 5),
        reconcile(9, OLD, 3, 5),
        reconcile(20, OLD, 5, 1),
        rescaled(30, 1, 2),
    ];
    assert!(finding(&read(&log), "replica-fight").is_none());
}

#[test]
fn a_size_that_a_quota_never_let_it_reach_is_still_the_one_before() {
    let log = [reconcile(0, OLD, 0, 2), reconcile(9, OLD, 2, 6), reconcile(10, OLD, 3, 6), reconcile(60, OLD, 3, 0)];
    assert_eq!(story(&read(&log))[1..], ["2>6 unknown ?", "6>0 unknown ?"]);
}

#[test]
fn a_logged_deletion_parts_two_deployments() {
    let deleted = logged(60, r#""Deployment has been deleted" deployment="shop/web""#);
    let log = [reconcile(0, OLD, 0, 5), deleted, reconcile(70, NEW, 0, 2)];
    let report = read(&log);
    assert_eq!(report["verdict"], "shop/web was deleted and created again, with 2 replicas where it had 5.");
    assert!(finding(&report, "rollout-not-scale-down").is_none());
    assert_eq!(read(&log[..2])["verdict"], "shop/web was deleted.");
}

#[test]
fn the_event_of_a_replica_set_put_back_does_not_vouch_for_its_blip() {
    let log = [reconcile(60, OLD, 3, 0), reconcile(61, OLD, 0, 3)].concat();
    let report = run_on_files("deploy/web -o json", &[log, lines(&[resize(61, OLD, 0, 3)])]).json();
    assert!(finding(&report, "scaled-to-zero").is_none(), "{report:#}");
}

#[test]
fn a_stateful_sets_log_does_not_repeat_its_table() {
    let rows = [("60s", "Delete", 1), ("60s", "Delete", 0), ("20s", "Create", 0), ("20s", "Create", 1)].map(|(age, verb, ordinal)| {
        format!("{age}         Normal   Successful{verb}   statefulset/db   {verb} Pod db-{ordinal} in StatefulSet db successful\n")
    });
    let table = "LAST SEEN   TYPE     REASON             OBJECT           MESSAGE\n".to_owned() + &rows.concat();
    let log = [1, 0].map(|ordinal| {
        logged(
            0,
            &format!(
                r#""Pod of StatefulSet is terminating for scale down" statefulSet="shop/db" pod="shop/db-{ordinal}""#
            ),
        )
    });
    assert_eq!(
        story(&run_on_files("sts/db -o json", &[table, log.concat()]).json()),
        ["2>0 unknown ?", "0>2 unknown ?"]
    );
}

#[test]
fn a_replica_set_without_a_sibling_was_scaled_to_zero() {
    let confidence = |related: String| {
        let log = [reconcile(0, OLD, 0, 3), reconcile(9, OLD, 3, 0), logged(9, &related)];
        finding(&read(&log), "scaled-to-zero").unwrap()["confidence"].clone()
    };
    let listing =
        |sets: String| format!(r#""Found related ReplicaSets" replicaSet="shop/{OLD}" relatedReplicaSets={sets}"#);
    for (related, expected) in [
        (listing(format!(r#"["shop/{OLD}"]"#)), "likely"),
        (listing(format!("[shop/{OLD}]")), "likely"),
        (format!("Found 1 related ReplicaSets for ReplicaSet shop/{OLD}: {OLD}"), "likely"),
        (listing(format!(r#"["shop/{OLD}","shop/{NEW}"]"#)), "possible"),
        (listing(format!("[shop/{OLD} shop/{NEW}]")), "possible"),
        (format!("Found 2 related ReplicaSets for ReplicaSet shop/{OLD}: {OLD}, {NEW}"), "possible"),
    ] {
        assert_eq!(confidence(related.clone()), expected, "{related}");
    }
}

#[test]
fn a_sync_error_is_a_refusal_only_where_a_creation_was_refused() {
    const QUOTA: &str = "pods \"web-0\" is forbidden: exceeded quota: team, requested: pods=1";
    let error = |line: &str| logged(0, line).replacen('I', "E", 1);
    let is_refused = |subject, line: String| finding(&report(subject, error(&line)), "pods-not-created").is_some();
    let sync = |why: &str| format!("sync \"shop/{OLD}\" failed with {why}");
    assert!(is_refused("rs", sync(QUOTA)));
    assert!(is_refused("rs", format!("\"Unhandled Error\" err={:?}", sync(QUOTA))));
    assert!(is_refused("sts", format!("error syncing StatefulSet shop/web, requeuing: {QUOTA}")));
    assert!(is_refused("sts", format!(r#""Error syncing StatefulSet, requeuing" err={QUOTA:?} key="shop/web""#)));
    let other = [reconcile(0, OLD, 1, 2), error(&sync("pods \"web-0\" not found"))];
    assert_eq!(finding(&read(&other), "pods-not-created"), None);
}

#[test]
fn an_hpa_that_only_errors_tell_of_is_not_called_missing() {
    let error = r#""Unhandled Error" err="failed to query scale subresource for Deployment/shop/web-v1: not found""#;
    let refusal =
        |subject| crate::common::run(&format!("{subject} -f -"), logged(0, error).replacen('I', "E", 1)).stderr;
    assert!(refusal("hpa/web").contains("name only their targets: deploy/web-v1 -n shop"));
    assert!(refusal("sts/web").contains("found no StatefulSet"));
}
