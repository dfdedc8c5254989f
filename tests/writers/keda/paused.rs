//! A ScaledObject that is paused.

use serde_json::json;

use super::{annotated, running, scaled_object};
use crate::evidence::{OLD, With, deployment, explain, request, resize, story};
use crate::{assert_has, fixes, graded, lint, screen};

#[test]
fn every_pause_annotation_pauses_unless_it_is_false() {
    for (key, value, is_paused) in [
        ("paused", "true", true),
        ("paused", "yes", true),
        ("paused", "false", false),
        ("paused-replicas", "0", true),
        ("paused-scale-in", "true", true),
        ("paused-scale-out", "true", true),
        ("paused-scale-out", "False", false),
    ] {
        let report = lint(&[scaled_object().with(annotated(key, value))]);
        assert_eq!(!graded(&report, "keda-paused").is_empty(), is_paused, "{key}={value}");
    }
}

#[test]
fn a_pause_explains_the_count_that_it_names_and_no_other() {
    let paused = running(&["Ready", "Paused"]).with(annotated("paused-replicas", "0"));
    let report = explain(&[paused.clone(), deployment(0), resize(0, OLD, 3, 0)]);
    assert_eq!(story(&report), ["3>0 keda ?"]);
    assert_has(
        fixes(&report, "keda-paused"),
        "kubectl -n shop annotate scaledobject/queue autoscaling.keda.sh/paused-replicas-",
    );
    assert_eq!(graded(&report, "keda-inactive"), "");
    assert_eq!(story(&explain(&[paused, deployment(2), resize(0, OLD, 3, 2)])), ["3>2 unknown ?"]);
}

#[test]
fn the_audit_log_names_who_paused_it() {
    let paused = running(&["Ready", "Paused"]).with(annotated("paused-replicas", "0"));
    let edit = |second| {
        let uri = "/apis/keda.sh/v1alpha1/namespaces/shop/scaledobjects/queue?fieldManager=kubectl-annotate";
        let object = json!({"resource": "scaledobjects", "name": "queue", "apiGroup": "keda.sh"});
        request(second, "bob", "patch", "").with(json!({"requestURI": uri, "objectRef": object}))
    };
    let shown = |second| screen("deploy/web", &[paused.clone(), deployment(0), edit(second), resize(600, OLD, 3, 0)]);
    assert_has(shown(599), "was made by bob");
    assert!(!shown(60).contains("bob"));
}

#[test]
fn a_pause_is_not_said_to_hold_a_count_that_the_workload_lacks() {
    let paused = running(&["Ready", "Paused"]).with(annotated("paused-replicas", "2"));
    assert_has(
        screen("deploy/web", &[paused, deployment(5)]),
        "asks for 2, whatever its triggers say; shop/web is at 5.",
    );
}

#[test]
fn only_a_pause_that_forbids_scaling_up_is_why_it_stays_at_zero() {
    let shown = |key| screen("deploy/web", &[running(&["Ready"]).with(annotated(key, "true")), deployment(0)]);
    assert!(!shown("paused-scale-out").contains("is set to 0"));
    assert_has(shown("paused-scale-in"), "is set to 0");
}

#[test]
fn a_pause_at_zero_is_ended_and_not_worked_around() {
    let fix = |pause| fixes(&explain(&[running(&["Ready"]).with(pause), deployment(0)]), "scaled-to-zero");
    let at_zero = fix(annotated("paused-replicas", "0"));
    assert!(at_zero.starts_with("Resume ScaledObject queue") && !at_zero.contains("kubectl"), "{at_zero}");
    assert_has(fix(annotated("paused", "true")), "--current-replicas=0");
}

#[test]
fn a_pause_whose_annotation_was_not_seen_may_have_set_the_count() {
    let paused = running(&["Ready", "Paused"]);
    let shown = screen("scaledobject/queue", std::slice::from_ref(&paused));
    assert_has(&shown, "holds shop/web at a fixed count, which may be 0.");
    assert_has(&shown, "may itself have set that count");
    assert!(!screen("scaledobject/queue", &[paused.with(annotated("paused", "true"))]).contains("may itself"));
}
