//! GitOps tools, owners and scripts.

mod gitops;
mod owners;
mod scripts;
mod suspects;

use serde_json::{Value, json};

const OWNED: &str = "replicas-owned-elsewhere";

fn object(api_version: &str, kind: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, "spec": spec})
}

fn marked(place: &str, key: &str, value: &str) -> Value {
    json!({"metadata": {place: {key: value}}})
}

fn cron_job(command: &str) -> Value {
    let pod =
        json!({"serviceAccountName": "saver", "containers": [{"name": "main", "command": ["sh", "-c", command]}]});
    object(
        "batch/v1",
        "CronJob",
        "night",
        &json!({"schedule": "0 10 * * *", "jobTemplate": {"spec": {"template": {"spec": pod}}}}),
    )
}
