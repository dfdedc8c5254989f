//! The count that stands in for a trigger which fails.

use serde_json::{Value, json};

use super::{failed, running};
use crate::evidence::{OLD, With, deployment, explain, resize};
use crate::{assert_has, common, fixes, graded, last_change, screen, verdict};

#[test]
fn a_fallback_counts_only_past_its_threshold() {
    let after = |failures| {
        let state = json!({"spec": {"fallback": {"failureThreshold": 3, "replicas": 4}}, "status": {"health": {"s0": {"numberOfFailures": failures}}}});
        explain(&[running(&["Ready"]).with(state), deployment(4), resize(0, OLD, 9, 4), failed(5)])
    };
    assert_has(verdict(&after(4)), "runs on its fallback count of 4");
    assert_has(fixes(&after(4), "keda-fallback"), r#"{"spec":{"fallback":{"replicas":9}}}"#);
    assert_eq!(
        (graded(&after(3), "keda-fallback"), graded(&after(3), "keda-trigger-failing")),
        (String::new(), "error confirmed true".into())
    );
}

#[test]
fn a_change_is_put_down_to_a_fallback_only_if_that_gives_its_count() {
    let cause = |behavior| {
        let fallback = json!({"failureThreshold": 3, "replicas": 4, "behavior": behavior});
        let state = json!({"spec": {"fallback": fallback}, "status": {"health": {"s0": {"numberOfFailures": 4}}}});
        let report = explain(&[running(&["Ready"]).with(state), deployment(4), resize(0, OLD, 9, 4)]);
        last_change(&report)["cause"].clone()
    };
    assert_eq!(["static", "currentReplicasIfLower"].map(cause), ["hpa"; 2]);
    assert_eq!(["currentReplicas", "currentReplicasIfHigher"].map(cause), ["unknown"; 2]);
}

#[test]
fn a_fallback_is_not_said_to_hold_another_count() {
    let at = |count| {
        let settings = json!({"spec": {"fallback": {"failureThreshold": 3, "replicas": 4}}});
        explain(&[running(&["Ready", "Fallback"]).with(settings), deployment(count)])
    };
    assert_has(verdict(&at(9)), "asks for its fallback count of 4; shop/web is at 9.");
    assert_eq!(graded(&at(0), "keda-fallback"), "");
}

#[test]
fn a_fallback_is_the_symptom_of_the_trigger_that_fails() {
    let fallen = running(&["Ready", "Fallback"]).with(json!({"spec": {"fallback": {"replicas": 4}}}));
    let records = [fallen, deployment(4), resize(0, OLD, 9, 4), failed(5)];
    let causes = |report: &Value| {
        ["keda-trigger-failing", "keda-fallback"]
            .map(|rule| Some(common::finding(report, rule)?["explainedBy"].clone()))
    };
    let (with_error, without) = (explain(&records), explain(&records[..3]));
    assert_eq!(causes(&with_error), [Some(Value::Null), Some(json!("keda-trigger-failing"))]);
    assert_eq!(causes(&without), [None, Some(Value::Null)]);
    assert_eq!(verdict(&with_error), verdict(&without));
    assert_has(screen("deploy/web", &records), "Meanwhile");
}
