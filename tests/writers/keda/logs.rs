//! KEDA's log.

use serde_json::{Value, json};

use crate::evidence::{With, event, story, time};
use crate::{common, graded};

#[test]
fn a_fallback_count_in_the_log_is_not_idleness() {
    let fields = json!({"scaledobject.Name": "queue", "scaleTarget.Name": "web", "Original Replicas Count": 9, "New Replicas Count": 4});
    let message = "Successfully set ScaleTarget replicas count to ScaledObject fallback.replicas";
    let report = common::report("deploy/web", format!("{}\tINFO\tscaleexecutor\t{message}\t{fields}\n", time(0)));
    assert_eq!(graded(&report, "keda-fallback"), "error confirmed null");
    assert_eq!(graded(&report, "keda-inactive"), "");
}

fn logged(second: u32, message: &str, fields: Value) -> String {
    let about = json!({"controller": "scaledobject", "namespace": "shop", "name": "queue"});
    format!("{}\tINFO\t{message}\t{}\n", time(second), about.with(fields))
}

#[test]
fn the_oldest_operators_log_their_writes_in_other_words() {
    for (key, noun) in [("Deployment.Name", "deployment"), ("scaleTarget.Name", "ScaleTarget")] {
        let woken = json!({key: "web", "Original Replicas Count": 0, "New Replicas Count": 1});
        let log = logged(0, &format!("Successfully scaled {noun} to 0 replicas"), json!({key: "web"}))
            + &logged(90, &format!("Successfully updated {noun}"), woken);
        let changes = story(&common::report("deploy/web", log));
        assert!(changes[0].starts_with("?>0 keda") && changes[1].starts_with("0>1 keda"), "{changes:?}");
    }
}

#[test]
fn a_failed_reconcile_counts_until_one_succeeds() {
    let grade = |log: String| graded(&common::report("so/queue", log), "keda-trigger-failing");
    let error = |error| logged(0, "Reconciler error", json!({"error": error}));
    assert_eq!(grade(error("no queue name given")), "error confirmed null");
    let mended = logged(9, "Initializing Scaling logic according to ScaledObject Specification", json!({}));
    assert_eq!(grade(error("no queue name given") + &mended), "error confirmed false");
    assert_eq!(grade(error("Operation cannot be fulfilled on the HPA") + &mended), "");
}

#[test]
fn no_report_quotes_a_login() {
    let error = "error getting metric: dial amqp://bob:hunter2@rabbit:5672 failed";
    let ready = json!({"type": "Ready", "status": "False", "reason": "ScaledObjectCheckFailed", "message": error});
    for evidence in [
        event(0, "ScaledObject", "queue", "KEDAScalerFailed", error).to_string(),
        super::scaled_object().with(json!({"status": {"conditions": [ready]}})).to_string(),
        logged(0, "error getting scale decision", json!({"scaledObject.Name": "queue", "error": error})),
    ] {
        let shown = common::run("scaledobject/queue -v -f -", &evidence).stdout;
        assert!(shown.contains("redacted@rabbit") && !shown.contains("hunter2"), "{evidence}\n{shown}");
    }
}
