//! ScaledObjects.

mod failing;
mod fallback;
mod family;
mod inactive;
mod logs;
mod no_status;
mod paused;
mod spec;

use serde_json::{Value, json};

use crate::evidence::{With, event};

fn scaled_object() -> Value {
    json!({
        "apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": {"name": "queue", "namespace": "shop"},
        "spec": {"scaleTargetRef": {"name": "web"}, "triggers": [{"type": "kafka", "metadata": {"activationLagThreshold": "50"}}]},
    })
}

/// With these conditions holding, and the others not.
fn running(holding: &[&str]) -> Value {
    let condition = |name| json!({"type": name, "status": if holding.contains(&name) { "True" } else { "False" }});
    scaled_object().with(json!({"status": {"conditions": (["Ready", "Active", "Fallback", "Paused"].map(condition))}}))
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {format!("autoscaling.keda.sh/{key}"): value}}})
}

fn with_trigger(trigger: &Value) -> Value {
    scaled_object().with(json!({"spec": {"triggers": [trigger]}}))
}

fn failed(second: u32) -> Value {
    event(second, "ScaledObject", "queue", "KEDAScalerFailed", "connection refused")
}
