//! Stories whose records look like those of another story.

use serde_json::{Value, json};

use crate::common::{finding, report};
use crate::evidence::*;

/// With an audit log that shows the creation.
fn explain_files(texts: &[String]) -> Value {
    run_on_files("deploy/web -o json", &[texts, &[lines(&[create(0, "ci", 3)])]].concat()).json()
}

fn managed_by(manager: &str, operation: &str, second: u32, spec: &Value) -> Value {
    let entry = json!({"manager": manager, "operation": operation, "time": time(second), "fieldsV1": {"f:spec": spec}});
    json!({"metadata": {"managedFields": [entry]}})
}

#[test]
fn a_scale_up_soon_after_a_rollout_is_no_recreate() {
    let report = explain(&[resize(0, NEW, 0, 1), resize(5, OLD, 1, 0), resize(20, NEW, 1, 5)]);
    assert_eq!(story(&report), ["1>5 unknown ?"]);
}

#[test]
fn a_recreate_keeps_the_count() {
    let refilled = |count| story(&explain(&[resize(0, OLD, 3, 0), resize(20, NEW, 0, count)]));
    assert_eq!(refilled(2), ["3>0 unknown ?", "0>2 unknown ?"]);
    assert_eq!(refilled(3), [""; 0]);
}

#[test]
fn audited_writes_to_zero_and_back_are_no_rollout() {
    let events = [resize(10, OLD, 3, 0), resize(30, NEW, 0, 3)];
    let writes = [create(0, "ci", 3), scale(10, "ana", 0), scale(30, "bo", 3)];
    assert!(finding(&explain(&[&events[..], &writes].concat()), "rollout-not-scale-down").is_none());
    assert!(finding(&explain(&[&events[..], &writes[..1]].concat()), "rollout-not-scale-down").is_some());
}

#[test]
fn a_replica_set_scaled_directly_changes_no_count() {
    let target = json!({"objectRef": {"resource": "replicasets", "name": OLD}});
    let log = [reconcile(0, OLD, 0, 3), reconcile(60, OLD, 3, 0), reconcile(60, OLD, 0, 3)].concat();
    let report = explain_files(&[log, lines(&[scale(60, "ana", 0).with(target)])]);
    assert_eq!(story(&report), ["?>3 created ci"]);
    assert!(report["ruledOut"][0]["summary"].as_str().unwrap().starts_with("ana: scaled ReplicaSet"));
}

#[test]
fn a_replaced_pod_does_not_date_a_table() {
    let table = event_table(&[("100s", format!("up replica set {OLD} from 0 to 3"))]);
    let report = explain_files(&[table, reconcile(90, OLD, 2, 3), lines(&[resize(0, OLD, 0, 3)])]);
    assert_eq!(story(&report), ["?>3 created ci"]);
}

#[test]
fn a_repeated_event_gives_its_count_only_to_the_writes_at_its_ends() {
    let repeated = |event: Value, last| event.with(json!({"count": 2, "lastTimestamp": time(last)}));
    let writes =
        [(10, "ana"), (20, "bo"), (30, "ana"), (40, "bo")].map(|(at, user)| request(at, user, "patch", "/scale"));
    let events = [repeated(resize(10, OLD, 3, 0), 30), repeated(resize(20, OLD, 0, 3), 40)];
    assert_eq!(
        story(&explain(&[&writes[..], &events].concat())),
        ["3>0 manual ana", "0>3 manual bo", "3>0 manual ana", "0>3 manual bo"]
    );
}

#[test]
fn a_write_without_a_body_is_not_called_no_change() {
    let report = explain(&[request(10, "ci", "patch", "")]);
    assert_eq!(report["verdict"], "The audit log does not show whether the count of shop/web changed.");
    assert_eq!(report["gaps"][0]["source"], "events");
}

#[test]
fn a_server_side_apply_that_drops_the_field_shows_without_an_audit_log() {
    let applied_at = |second| {
        let managed = managed_by("kubectl", "Apply", second, &json!({"f:template": {}}));
        explain(&[resize(100, OLD, 4, 1), deployment(1).with(managed)])
    };
    assert!(finding(&applied_at(100), "replicas-reset-by-deploy").is_some());
    assert_eq!(story(&applied_at(10)), ["4>1 unknown ?"]);
}

#[test]
fn objects_show_a_change_whose_events_have_expired() {
    let owned_by = |manager| deployment(4).with(managed_by(manager, "Update", 0, &json!({"f:replicas": {}})));
    assert_eq!(story(&explain(&[owned_by("kubectl-edit")])), ["?>4 manual ?"]);
    assert_eq!(story(&explain(&[owned_by("kubectl-create")])), [""; 0]);
    assert_eq!(story(&explain(&[deployment(4), replica_set(OLD, 0, 2)])), ["?>4 unknown ?"]);
    assert_eq!(story(&explain(&[deployment(4), replica_set(OLD, 0, 4)])), [""; 0]);
}

#[test]
fn an_earlier_fight_does_not_hide_who_set_zero() {
    let fight = [create(0, "ci", 3), scale(1, "ana", 0), scale(2, "bo", 3), scale(3, "ana", 0), scale(4, "bo", 3)];
    let report = explain(&[&fight[..], &[scale(50, "cy", 0), deployment(0)]].concat());
    assert_eq!(report["verdict"], "cy scaled shop/web from 3 to 0 with kubectl scale.");
}

#[test]
fn a_bodiless_write_of_the_same_count_gets_no_blame() {
    let writes = [request(10, "ana", "patch", "/scale"), request(50, "bo", "patch", "/scale")];
    let with_events = |count| {
        story(&explain(
            &[&writes[..], &[resize(10, OLD, 3, 0), deployment(count), replica_set(OLD, count, count)]].concat(),
        ))
    };
    assert_eq!(with_events(0), ["3>0 manual ana"]);
    assert_eq!(with_events(2), ["3>0 manual ana", "?>2 manual bo"]);

    let reaction = |second| {
        let target = json!({"objectRef": {"resource": "replicasets", "name": OLD}});
        request(second, "system:serviceaccount:kube-system:deployment-controller", "update", "").with(target)
    };
    let alone = |last| story(&explain(&[&writes[..], &[reaction(10), reaction(last)]].concat()));
    assert_eq!(alone(200), ["?>? manual ana"]);
    assert_eq!(alone(54), ["?>? manual ana", "?>? manual bo"]);
}

#[test]
fn a_scale_to_zero_shows_through_a_rollouts_combined_events() {
    let combined = |from| {
        let text = format!("(combined from similar events): Scaled down replica set {NEW} from {from} to 0");
        let last = event(20, "Deployment", "web", "ScalingReplicaSet", &text).with(json!({"count": 3}));
        explain(&[resize(0, NEW, 0, 1), resize(1, OLD, 4, 3), resize(1, NEW, 1, 2), last])
    };
    assert!(finding(&combined(4), "scaled-to-zero").is_some());
    assert!(finding(&combined(2), "scaled-to-zero").is_none());
}

#[test]
fn a_new_deployment_of_an_old_name_is_no_rollout() {
    let first =
        json!({"metadata": {"creationTimestamp": time(60), "annotations": {"deployment.kubernetes.io/revision": "1"}}});
    let report = explain(&[resize(0, OLD, 0, 3), resize(60, NEW, 0, 1), deployment(1).with(first)]);
    assert!(finding(&report, "rollout-not-scale-down").is_none());
}

#[test]
fn a_snapshot_from_before_the_last_event_undoes_nothing() {
    let saved = |count| story(&explain_files(&[lines(&[resize(60, OLD, 3, 5)]), lines(&[deployment(count)])]));
    assert_eq!(saved(3)[1..], ["3>5 unknown ?"]);
    assert_eq!(saved(0)[1..], ["3>5 unknown ?", "5>0 unknown ?"]);
}

#[test]
fn a_count_that_admission_changed_is_not_the_one_asked_for() {
    let capped = apply(10, 10).with(json!({"responseObject": {"spec": {"replicas": 3}}}));
    let report = explain(&[create(0, "ci", 2), capped]);
    assert!(report["verdict"].as_str().unwrap().contains("asked for 10"), "{report}");
}

#[test]
fn a_replaced_pod_was_taken_away_unless_its_replica_set_deleted_it() {
    let said = |second, reason, text: String| {
        event(second, "ReplicaSet", OLD, reason, &text).with(json!({"involvedObject": {"uid": OLD}}))
    };
    let made = |second, suffix| said(second, "SuccessfulCreate", format!("Created pod: {OLD}-{suffix}"));
    let running = pod(&json!({"phase": "Running"}));
    let replaced = [deployment(1), replica_set(OLD, 1, 1), running, made(0, "b2czr"), made(60, "x4mtq")];
    assert_eq!(finding(&explain(&replaced), "pods-disrupted").unwrap()["confidence"], "likely");
    let deleted = said(30, "SuccessfulDelete", format!("Deleted pod: {OLD}-b2czr"));
    assert!(finding(&explain(&[&replaced[..], &[deleted]].concat()), "pods-disrupted").is_none());
}

#[test]
fn tables_tell_missing_pods_from_unready_ones() {
    let is_not_created = |existing| {
        let tables = format!(
            "NAME                  READY   UP-TO-DATE   AVAILABLE   AGE\n\
             deployment.apps/web   0/3     {existing}            0           3d\n\n\
             NAME                             DESIRED   CURRENT   READY   AGE\n\
             replicaset.apps/{OLD}   3         {existing}         0       3d\n"
        );
        finding(&report("deploy/web", tables), "pods-not-created").is_some()
    };
    assert!(is_not_created(0) && !is_not_created(3));
}

#[test]
fn kedas_hpa_is_known_by_its_name() {
    let activated = "Scaled apps/v1.Deployment shop/web from 0 to 1";
    let report = explain(&[
        event(0, "ScaledObject", "queue", "KEDAScaleTargetActivated", activated),
        event(60, "HorizontalPodAutoscaler", "keda-hpa-queue", "SuccessfulRescale", "New size: 4; reason: "),
    ]);
    assert_eq!(report["changes"][1]["to"], 4);
}
