//! The count that stands in for a trigger which fails.

use serde_json::json;

use super::{failed, running};
use crate::evidence::{OLD, With, deployment, explain, resize};
use crate::{assert_has, fixes, graded, verdict};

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
fn a_fallback_is_not_said_to_hold_another_count() {
    let at = |count| {
        let settings = json!({"spec": {"fallback": {"failureThreshold": 3, "replicas": 4}}});
        explain(&[running(&["Ready", "Fallback"]).with(settings), deployment(count)])
    };
    assert_has(verdict(&at(9)), "asks for its fallback count of 4; shop/web is at 9.");
    assert_eq!(graded(&at(0), "keda-fallback"), "");
}
