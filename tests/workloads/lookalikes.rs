//! Where the records cannot tell two stories apart, neither is `likely`.

use serde_json::{Value, json};

use crate::common::finding;
use crate::evidence::*;

fn confidence_of(rule: &str, records: &[Value]) -> Value {
    finding(&explain(records), rule).map_or(Value::Null, |finding| finding["confidence"].clone())
}

fn last_change(report: &Value) -> (String, Value) {
    (story(report).pop().unwrap(), report["changes"].as_array().unwrap().last().unwrap()["confidence"].clone())
}

fn of_object(uid: &str, event: Value) -> Value {
    event.with(json!({"involvedObject": {"uid": uid}}))
}

/// As releases up to 1.24 word it.
fn old_resize(second: u32, direction: &str, set: &str, to: i32) -> Value {
    event(second, "Deployment", "web", "ScalingReplicaSet", &format!("Scaled {direction} replica set {set} to {to}"))
}

#[test]
fn a_new_uid_is_a_new_deployment() {
    let after = |uid, from| explain(&[of_object("a", resize(0, OLD, 2, 4)), of_object(uid, resize(60, OLD, from, 2))]);
    assert_eq!(last_change(&after("a", 4)), ("4>2 unknown ?".to_owned(), json!("likely")));
    assert_eq!(last_change(&after("b", 4)), ("4>2 unknown ?".to_owned(), json!("possible")));
    assert_eq!(after("b", 0)["verdict"], "shop/web was deleted and created again, with 2 replicas where it had 4.");
}

#[test]
fn a_deployment_that_adopts_old_pods_may_not_have_been_scaled() {
    let at_generation = |generation: u32| {
        let deployment = deployment(2).with(json!({"metadata": {"generation": generation}}));
        last_change(&explain(&[resize(0, OLD, 2, 4), resize(60, OLD, 4, 2), deployment])).1
    };
    assert_eq!((at_generation(1), at_generation(3)), (json!("possible"), json!("likely")));

    let deleted = logged(30, r#""Deployment has been deleted" deployment="shop/web""#);
    let log = [reconcile(0, OLD, 2, 4), deleted, reconcile(60, OLD, 4, 2)].concat();
    assert_eq!(last_change(&crate::common::report("deploy/web", log)).1, "possible");
}

#[test]
fn a_pause_at_zero_is_a_recreate_rollout_only_with_proof() {
    let beside = |generation: u32, more: &[Value]| {
        let metadata = json!({"generation": generation, "annotations": {"deployment.kubernetes.io/revision": "2"}});
        let deployment = deployment(3).with(json!({"metadata": metadata, "spec": {"strategy": {"type": "Recreate"}}}));
        let records = [resize(3600, OLD, 3, 0), resize(3630, NEW, 0, 3), deployment];
        confidence_of("rollout-not-scale-down", &[&records, more].concat())
    };
    assert_eq!(beside(4, &[]), "possible");
    assert_eq!(beside(2, &[]), "confirmed");
    assert_eq!(beside(4, &[replica_set(OLD, 0, 3)]), "confirmed");
    assert_eq!(beside(4, &[create(0, "ci", 3), apply(3599, 3)]), "confirmed");
    // This log ends an hour too early.
    assert_eq!(beside(4, &[create(0, "ci", 3)]), "possible");
    let old_wording = [old_resize(0, "down", OLD, 0), old_resize(30, "up", NEW, 3)];
    assert_eq!(confidence_of("rollout-not-scale-down", &old_wording), "possible");
}

#[test]
fn a_replica_set_that_only_empties_may_be_the_loser_of_a_rollout() {
    let zero = |records: &[Value]| confidence_of("scaled-to-zero", records);
    assert_eq!(zero(&[resize(60, OLD, 3, 0)]), "possible");
    assert_eq!(zero(&[old_resize(60, "down", OLD, 0)]), "possible");
    assert_eq!(zero(&[resize(0, NEW, 0, 1), resize(60, NEW, 1, 0)]), "possible");
    assert_eq!(zero(&[resize(0, OLD, 2, 3), resize(60, OLD, 3, 0)]), "likely");
    assert_eq!(zero(&[resize(60, OLD, 3, 0), deployment(0)]), "likely");
    // The log shows what the event alone does not.
    let log = [reconcile(0, OLD, 2, 3), reconcile(60, OLD, 3, 0)].concat();
    let both = run_on_files("deploy/web -o json", &[lines(&[resize(60, OLD, 3, 0)]), log]).json();
    assert_eq!(last_change(&both), ("3>0 unknown ?".to_owned(), json!("likely")));
}

#[test]
fn records_that_reach_back_would_show_the_rest_of_a_rollout() {
    let beside = |second, message: &str| {
        let other = event(second, "Deployment", "api", "ScalingReplicaSet", message);
        confidence_of("scaled-to-zero", &[other, resize(1800, OLD, 3, 0)])
    };
    assert_eq!(beside(0, "Scaled up replica set api-5d9c7b6f4d from 1 to 2"), "likely");
    assert_eq!(beside(1700, "Scaled up replica set api-5d9c7b6f4d from 1 to 2"), "possible");
    // As after `grep down`.
    assert_eq!(beside(0, "Scaled down replica set api-5d9c7b6f4d from 2 to 1"), "possible");

    let log = [reconcile(0, "api-5d9c7b6f4d", 1, 2), reconcile(1800, OLD, 3, 0)].concat();
    assert_eq!(last_change(&crate::common::report("deploy/web", log)).1, "likely");
}

#[test]
fn a_first_resize_may_correct_only_the_replica_set() {
    let confidence = |more: &[Value]| last_change(&explain(&[more, &[resize(60, OLD, 5, 2)]].concat())).1;
    let edited = deployment(2).with(json!({"metadata": {"generation": 2}}));
    assert_eq!(confidence(&[]), "possible");
    assert_eq!(confidence(&[deployment(2)]), "possible");
    assert_eq!(confidence(&[resize(0, OLD, 3, 5)]), "likely");
    let deleted = event(60, "ReplicaSet", OLD, "SuccessfulDelete", &format!("Deleted pod: {OLD}-b7zzk"));
    assert_eq!(confidence(&[deleted.clone(), deployment(2)]), "likely");
    assert_eq!(confidence(&[deleted]), "possible");
    let with_new_pod_at = |second| {
        let made = event(second, "ReplicaSet", OLD, "SuccessfulCreate", &format!("Created pod: {OLD}-x4mtq"));
        confidence(&[edited.clone(), made])
    };
    assert_eq!((with_new_pod_at(60), with_new_pod_at(30)), (json!("possible"), json!("likely")));
}

#[test]
fn a_replica_set_older_than_its_deployment_was_adopted() {
    let events = event_table(&[
        ("60s", format!("up replica set {OLD} from 2 to 4")),
        ("7s", format!("down replica set {OLD} from 4 to 2")),
    ]);
    let at_age = |age| {
        let tables = format!(
            "NAME                  READY   UP-TO-DATE   AVAILABLE   AGE\n\
             deployment.apps/web   2/2     2            2           {age}\n\n\
             NAME                             DESIRED   CURRENT   READY   AGE\n\
             replicaset.apps/{OLD}   2         2         2       3d\n"
        );
        last_change(&run_on_files("deploy/web -o json", &[events.clone(), tables]).json()).1
    };
    assert_eq!((at_age("15s"), at_age("3d")), (json!("possible"), json!("likely")));
}

#[test]
fn a_rollout_whose_growth_has_expired_is_no_scale_down() {
    let report = explain(&[resize(0, OLD, 5, 3), resize(10, OLD, 3, 2), resize(20, OLD, 2, 0), deployment(5)]);
    assert_eq!(story(&report), [""; 0]);
    let undone = explain(&[resize(0, NEW, 0, 1), resize(900, NEW, 1, 0), deployment(3)]);
    assert_eq!(story(&undone), [""; 0]);
}

#[test]
fn two_replica_sets_growing_together_are_more_than_a_rollout() {
    let report = explain(&[resize(0, OLD, 3, 6), resize(0, NEW, 1, 2), deployment(6)]);
    assert!(report["verdict"].as_str().unwrap().contains("do not show whether"), "{report}");
}

#[test]
fn a_coarse_age_does_not_make_a_creation_part_of_the_rollout() {
    let row = |age, direction, set, to| (age, format!("{direction} replica set {set} to {to}"));
    let rows = [row("1m", "up", OLD, 1), row("46s", "up", NEW, 1), row("40s", "down", OLD, 0)];
    let report = crate::common::report("deploy/web", event_table(&rows));
    assert_eq!(report["verdict"], "web had a rollout, not a scale-down.");
}

#[test]
fn steps_without_their_sizes_do_not_confirm_the_count() {
    let steps = [old_resize(0, "up", NEW, 2), old_resize(1, "down", OLD, 0), deployment(2)];
    assert_eq!(confidence_of("rollout-not-scale-down", &steps), "likely");
}

fn gap_says(words: &str, report: &Value) -> bool {
    report["gaps"][0]["summary"].as_str().unwrap().contains(words)
}

#[test]
fn events_without_a_uid_also_fit_an_adoption() {
    let fits = |records: &[Value]| gap_says("--cascade=orphan", &explain(records));
    let events = [resize(0, OLD, 2, 4), resize(60, OLD, 4, 2)];
    assert!(fits(&events));
    assert!(!fits(&events.clone().map(|event| of_object("a", event))));
    assert!(!fits(&[&events[..], &[deployment(2)]].concat()));
    assert!(!fits(&[resize(0, OLD, 2, 4), resize(60, OLD, 4, 0)]));
}

#[test]
fn a_list_may_be_cut_in_the_middle_of_a_rollout() {
    let fits = |events: &[Value], more: &[Value]| gap_says("cut from the list", &explain(&[events, more].concat()));
    // The same second began with the old ReplicaSet going from 3 to 2.
    let tail = [resize(0, NEW, 0, 1), resize(5, OLD, 2, 1), resize(5, NEW, 1, 3), resize(9, OLD, 1, 0)];
    assert!(fits(&tail, &[]) && fits(&tail, &[deployment(3)]));

    let lone = [resize(0, OLD, 3, 0), deployment(0)];
    assert!(fits(&lone, &[]) && !fits(&lone, &[replica_set(OLD, 0, 0)]));
    let first_revision = json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": "1"}}});
    assert!(!fits(&lone[..1], &[deployment(0).with(first_revision)]));

    let head = [resize(0, OLD, 0, 3), resize(60, OLD, 3, 2)];
    assert!(fits(&head, &[]) && !fits(&head, &[deployment(2)]));
    let with_log = run_on_files("deploy/web -o json", &[lines(&head), reconcile(60, OLD, 3, 2)]).json();
    assert!(!gap_says("cut from the list", &with_log));
}

#[test]
fn a_replica_set_without_a_hash_takes_no_namespace_from_a_deployment() {
    let namespace = |set: &str| {
        let table = format!("NAME   DESIRED   CURRENT   READY   AGE\n{set}   1   1   1   5d\n");
        let verdict = crate::common::report(&format!("rs/{set}"), lines(&[deployment(1)]) + &table)["verdict"].clone();
        verdict.as_str().unwrap().starts_with("shop/")
    };
    assert!(namespace(OLD) && !namespace("web-canary"));
}

#[test]
fn only_a_crashing_init_container_has_a_log_to_read() {
    let has_log = |status: &str| {
        let table = format!("NAME   READY   STATUS   RESTARTS   AGE\n{OLD}-x4mtq   0/1   {status}   7   20m\n");
        crate::common::run("deploy/web -f -", table).stdout.contains("--previous")
    };
    assert!(has_log("Init:CrashLoopBackOff") && !has_log("Init:0/1"));
}
