//! A trigger that KEDA cannot read.

use serde_json::{Value, json};

use super::{failed, running};
use crate::evidence::{OLD, With, ask, autoscale, deployment, event, explain, resize};
use crate::{assert_has, fixes, graded, screen, verdict};

#[test]
fn a_trigger_fails_until_its_errors_stop() {
    const RULE: &str = "keda-trigger-failing";
    let report = explain(&[running(&[]), deployment(2), failed(0)]);
    assert_eq!(report["verdict"], "ScaledObject queue cannot read its kafka trigger, so shop/web is stuck at 2.");
    assert_eq!(graded(&report, "keda-inactive"), "");
    assert_eq!(
        graded(&explain(&[running(&["Ready", "Active"]), deployment(2), failed(0), resize(3000, OLD, 1, 2)]), RULE),
        "error confirmed false"
    );
    assert_eq!(graded(&ask("so/queue", &[failed(0)]), RULE), "error confirmed null");
    assert_eq!(graded(&explain(&[running(&["Ready", "Active"]), deployment(2)]), RULE), "");
}

#[test]
fn events_alone_can_show_that_an_error_is_over() {
    let said = |second, reason, text| event(second, "ScaledObject", "queue", reason, text);
    let ready = |second| said(second, "ScaledObjectReady", "ScaledObject is ready for scaling");
    let lost = said(30, "ScaledObjectCheckFailed", "Target resource doesn't exist");
    let summary = said(30, "ScaledObjectCheckFailed", "ScaledObject doesn't have correct scaleTargetRef specification");
    let deleted = said(60, "ScaledObjectDeleted", "ScaledObject was deleted");
    for (events, is_failing) in [
        (vec![ready(0), lost.clone(), summary.clone()], true),
        (vec![lost, summary, ready(60)], false),
        (vec![failed(0), ready(5)], true),
        (vec![failed(0), ready(900)], false),
        (vec![failed(0), deleted], false),
    ] {
        let shown = screen("so/queue", &events);
        assert_eq!(shown.starts_with("error:"), is_failing, "{shown}");
    }
}

#[test]
fn a_failing_trigger_has_not_stopped_an_hpa_that_scaled_since() {
    let woken =
        event(0, "ScaledObject", "queue", "KEDAScaleTargetActivated", "Scaled apps/v1.Deployment shop/web from 0 to 1");
    let at = |second| explain(&[woken.clone(), failed(60), autoscale(second, 4)]);
    assert_has(verdict(&at(120)), "has since set 4, which may be its fallback count");
    assert_has(verdict(&at(30)), "may be stuck at 4");
}

#[test]
fn a_failing_trigger_does_not_undo_a_start_by_hand() {
    assert!(!fixes(&explain(&[running(&[]), deployment(0)]), "scaled-to-zero").contains("KEDA"));
}

#[test]
fn a_read_that_keda_cut_off_proves_no_fault() {
    let grade = |records: &[Value]| graded(&ask("so/queue", records), "keda-trigger-failing");
    for error in ["Get metrics: context canceled", "scaler with id 0 not found. Len = 0"] {
        let cut_off = || event(5, "ScaledObject", "queue", "KEDAScalerFailed", error);
        assert_eq!(grade(&[cut_off()]), "warning possible null");
        assert_eq!(grade(&[failed(0), cut_off()]), "error confirmed null");
        assert_eq!(grade(&[running(&[]), cut_off()]), "error confirmed true");
    }
}

#[test]
fn a_failing_trigger_is_said_to_stop_scaling_only_where_nothing_else_could_scale() {
    let says = |records: &[Value]| verdict(&ask("scaledobject/queue", &[records, &[failed(0)]].concat())).to_owned();
    assert_has(says(&[]), "so it may not scale.");
    assert_has(says(&[running(&[])]), "so it does not scale.");
    assert_has(says(&[running(&[]), deployment(2)]), "shop/web is stuck at 2.");
    let with_fallback = running(&[]).with(json!({"spec": {"fallback": {"failureThreshold": 3, "replicas": 6}}}));
    assert_has(says(&[with_fallback, deployment(2)]), "shop/web may be stuck at 2.");
}
