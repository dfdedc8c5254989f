//! What a ScaledObject is linked to: its target, its HPA and its events.

use serde_json::json;

use super::{failed, running, scaled_object};
use crate::evidence::{With, ask, deployment, event, explain, hpa};
use crate::{assert_has, common, fixes, graded, screen, verdict};

#[test]
fn a_fix_for_kedas_hpa_goes_to_the_scaled_object() {
    let limited = json!({"type": "ScalingLimited", "status": "True", "reason": "TooManyReplicas"});
    let busy = json!({"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": 160}}});
    let full = hpa().with(json!({"status": {"currentReplicas": 10, "desiredReplicas": 10, "currentMetrics": [busy], "conditions": [limited]}}));
    let owned = full.clone().with(
        json!({"metadata": {"ownerReferences": [{"kind": "ScaledObject", "name": "queue", "controller": true}]}}),
    );
    let fix = |hpa| fixes(&explain(&[hpa, deployment(10)]), "hpa-at-max-replicas");
    assert_has(fix(owned), r#"patch scaledobject/queue --type=merge -p '{"spec":{"maxReplicaCount":"#);
    assert_has(fix(full), "patch hpa/web");
}

#[test]
fn the_first_keda_named_its_target_by_another_key() {
    let target = json!({"spec": {"scaleTargetRef": {"name": null, "deploymentName": "web"}}});
    assert_has(verdict(&ask("so/queue", &[scaled_object().with(target)])), "scales shop/web");
}

#[test]
fn a_scaled_job_has_no_count_and_its_errors_are_its_own() {
    let job = scaled_object().with(json!({"kind": "ScaledJob", "spec": {"scaleTargetRef": null}}));
    assert_has(verdict(&ask("scaledjob/queue", std::slice::from_ref(&job))), "it has no replica count");
    assert_has(screen("scan", std::slice::from_ref(&job)), "conditions were not checked");
    let error = event(0, "ScaledJob", "queue", "KEDAScalerFailed", "connection refused");
    let records = [job, error, running(&["Ready", "Active"]), deployment(2)];
    assert_eq!(
        ask("scaledjob/queue", &records)["verdict"],
        "ScaledJob queue cannot read a trigger, so it may start no Jobs."
    );
    assert_eq!(graded(&explain(&records), "keda-trigger-failing"), "");
}

#[test]
fn a_scaled_object_that_only_events_show_joins_its_hpas_workload() {
    let own = hpa().with(json!({"metadata": {"name": "keda-hpa-queue", "uid": "h"}}));
    assert_eq!(graded(&explain(&[own, deployment(2), failed(0)]), "keda-trigger-failing"), "error confirmed null");
    assert_eq!(graded(&explain(&[deployment(2), failed(0)]), "keda-trigger-failing"), "");
}

#[test]
fn a_table_of_events_finds_its_namespace_through_an_owner() {
    let owner = json!([{"kind": "ScaledObject", "name": "queue", "controller": true}]);
    let own = hpa().with(json!({"metadata": {"name": "keda-hpa-queue", "uid": "h", "ownerReferences": owner}}));
    let row = "32m  Warning  KEDAScalerFailed  scaledobject/queue  connection refused";
    let report = common::report("deploy/web", format!("{own}\n\n{row}\n"));
    assert_eq!(common::finding(&report, "keda-trigger-failing").unwrap()["subject"]["namespace"], "shop");
}
