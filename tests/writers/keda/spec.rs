//! Faults in a ScaledObject's spec.

use serde_json::{Value, json};

use super::{failed, running, scaled_object, with_trigger};
use crate::evidence::{With, ask, deployment, event, explain, hpa};
use crate::{common, graded, lint, manifest};

#[test]
fn a_manifest_has_the_faults_that_its_hpa_would() {
    let pods = |resources| {
        let template = json!({"spec": {"containers": [{"name": "app", "resources": resources}]}});
        manifest(deployment(1)).with(json!({"spec": {"replicas": null, "template": template}}))
    };
    let on_cpu = with_trigger(&json!({"type": "cpu", "metricType": "Utilization", "metadata": {"value": "60"}}));
    assert_eq!(graded(&lint(&[on_cpu.clone(), pods(json!({}))]), "hpa-missing-request"), "error likely true");
    assert_eq!(graded(&lint(&[on_cpu, pods(json!({"limits": {"cpu": "1"}}))]), "hpa-missing-request"), "");

    assert_eq!(graded(&lint(&[scaled_object(), hpa()]), "hpa-duplicate"), "error confirmed true");
    let adopting =
        scaled_object().with(json!({"spec": {"advanced": {"horizontalPodAutoscalerConfig": {"name": "web"}}}}));
    assert_eq!(graded(&lint(&[adopting, hpa()]), "hpa-duplicate"), "");

    for (min, idle, grade) in [
        (2, 0, ""),
        (0, 0, ""),
        (0, 1, "error confirmed true"),
        (2, 2, "error confirmed true"),
        (101, 0, "error confirmed true"),
    ] {
        let bounded = scaled_object().with(json!({"spec": {"minReplicaCount": min, "idleReplicaCount": idle}}));
        assert_eq!(graded(&lint(&[bounded]), "hpa-spec-invalid"), grade);
    }
}

#[test]
fn a_pods_own_request_does_not_stand_for_that_of_a_named_container() {
    let pod = json!({"resources": {"requests": {"cpu": "1"}}, "containers": [{"name": "app"}]});
    let workload = manifest(deployment(1)).with(json!({"spec": {"replicas": null, "template": {"spec": pod}}}));
    for (settings, grade) in [(json!({}), ""), (json!({"containerName": "app"}), "error likely true")] {
        let on_cpu = with_trigger(&json!({"type": "cpu", "metricType": "Utilization", "metadata": settings}));
        assert_eq!(graded(&lint(&[on_cpu, workload.clone()]), "hpa-missing-request"), grade);
    }
}

#[test]
fn a_missing_target_is_no_failing_trigger() {
    let refused = |message| event(0, "ScaledObject", "queue", "ScaledObjectCheckFailed", message);
    let summary = refused("ScaledObject doesn't have correct scaleTargetRef specification");
    let report = ask("so/queue", &[running(&[]), refused("Target resource doesn't exist"), summary.clone()]);
    assert_eq!(graded(&report, "hpa-target-not-found"), "error confirmed true");
    assert_eq!(graded(&report, "keda-trigger-failing"), "");
    assert_eq!(graded(&ask("so/queue", &[running(&[]), summary]), "hpa-target-not-found"), "");
}

#[test]
fn an_idle_count_needs_a_written_minimum() {
    let idle = scaled_object().with(json!({"spec": {"idleReplicaCount": 0}}));
    assert_eq!(graded(&lint(&[idle]), "hpa-spec-invalid"), "error confirmed true");
}

#[test]
fn a_rival_that_may_not_be_applied_is_only_possible() {
    assert_eq!(graded(&explain(&[running(&["Ready"]), hpa()]), "hpa-duplicate"), "error possible true");
}

#[test]
fn a_fault_in_the_spec_explains_a_refusal_but_no_triggers_own_fault() {
    let cause = |report: Value| common::finding(&report, "keda-trigger-failing").unwrap()["explainedBy"].clone();
    let inverted = json!({"spec": {"minReplicaCount": 5, "maxReplicaCount": 2}});
    let window = json!({"timezone": "Mars/Base", "start": "0 8 * * *", "end": "0 9 * * *", "desiredReplicas": "2"});
    let on_mars = with_trigger(&json!({"type": "cron", "metadata": window}));
    assert_eq!(cause(lint(&[on_mars.with(inverted.clone())])), Value::Null);
    let refused = running(&[]).with(inverted);
    assert_eq!(cause(explain(&[refused.clone(), failed(0)])), Value::Null);
    assert_eq!(cause(explain(&[refused])), "hpa-spec-invalid");
}

#[test]
fn a_request_of_0_is_no_request_to_a_cpu_trigger() {
    let grade = |cpu: &str| {
        let scaled = with_trigger(&json!({"type": "cpu", "metricType": "Utilization", "metadata": {"value": "50"}}));
        let pod = json!({"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": cpu}}}]}});
        graded(
            &lint(&[scaled, manifest(deployment(1).with(json!({"spec": {"template": pod}})))]),
            "hpa-missing-request",
        )
    };
    assert_eq!(grade("0"), "error confirmed true");
    assert_eq!(grade("10m"), "");
}
