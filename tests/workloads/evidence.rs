//! Small pieces of evidence about `shop/web`, each a line of JSON. Times are seconds after 10:00.

use serde_json::{Value, json};

pub const OLD: &str = "web-5d9c7b6f4d";
pub const NEW: &str = "web-84bd6c579f";

pub fn time(second: u32) -> String {
    format!("2026-05-09T{}:{:02}:{:02}Z", 10 + second / 3600, second / 60 % 60, second % 60)
}

pub fn explain(records: &[Value]) -> Value {
    ask("deploy/web", records)
}

pub fn ask(args: &str, records: &[Value]) -> Value {
    crate::common::report(args, lines(records))
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| record.to_string() + "\n").collect()
}

/// Each change as `3>0 manual ana`.
pub fn story(report: &Value) -> Vec<String> {
    let word = |value: &Value| if value.is_null() { "?".to_owned() } else { value.to_string().replace('"', "") };
    let told = |change: &Value| {
        format!(
            "{}>{} {} {}",
            word(&change["from"]),
            word(&change["to"]),
            word(&change["cause"]),
            word(&change["actor"]["user"])
        )
    };
    report["changes"].as_array().unwrap().iter().map(told).collect()
}

pub trait With {
    /// A JSON merge patch.
    fn with(self, patch: Value) -> Value;
}

impl With for Value {
    fn with(mut self, patch: Value) -> Value {
        let (Some(target), Value::Object(entries)) = (self.as_object_mut(), &patch) else { return patch };
        for (key, value) in entries {
            let before = target.remove(key).unwrap_or_default();
            if !value.is_null() {
                target.insert(key.clone(), before.with(value.clone()));
            }
        }
        self
    }
}

pub fn request(second: u32, user: &str, verb: &str, tail: &str) -> Value {
    let at = time(second).replace('Z', ".250000Z");
    let subresource = tail.strip_prefix('/').map(|tail| tail.split('?').next());
    json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": format!("{second}-{user}"), "stage": "ResponseComplete",
        "requestURI": format!("/apis/apps/v1/namespaces/shop/deployments/web{tail}"), "verb": verb,
        "user": {"username": user}, "userAgent": "kubectl/v1.34.3 (linux/amd64)", "responseStatus": {"code": 200},
        "objectRef": {"resource": "deployments", "namespace": "shop", "name": "web", "apiGroup": "apps", "subresource": subresource},
        "requestReceivedTimestamp": at, "stageTimestamp": at,
    })
}

pub fn bodies(asked: &Value, result: i32) -> Value {
    json!({"requestObject": asked, "responseObject": {"spec": {"replicas": result}}})
}

fn set(count: i32) -> Value {
    bodies(&json!({"spec": {"replicas": count}}), count)
}

pub fn create(second: u32, user: &str, count: i32) -> Value {
    request(second, user, "create", "?fieldManager=kubectl-client-side-apply").with(set(count))
}

pub fn scale(second: u32, user: &str, count: i32) -> Value {
    request(second, user, "patch", "/scale").with(set(count))
}

pub fn apply(second: u32, count: i32) -> Value {
    request(second, "ci", "patch", "?fieldManager=kubectl-client-side-apply").with(set(count))
}

pub fn autoscale(second: u32, count: i32) -> Value {
    let controller = request(second, "system:serviceaccount:kube-system:horizontal-pod-autoscaler", "update", "/scale");
    controller.with(set(count)).with(json!({"userAgent": "kube-controller-manager/v1.34.3"}))
}

pub fn event(second: u32, kind: &str, name: &str, reason: &str, message: &str) -> Value {
    json!({
        "kind": "Event", "apiVersion": "v1", "metadata": {"name": format!("{name}.{second}"), "namespace": "shop"},
        "involvedObject": {"kind": kind, "namespace": "shop", "name": name}, "reason": reason, "message": message,
        "firstTimestamp": time(second), "lastTimestamp": time(second), "count": 1,
    })
}

pub fn resize(second: u32, set: &str, from: i32, to: i32) -> Value {
    let direction = if to > from { "up" } else { "down" };
    event(
        second,
        "Deployment",
        "web",
        "ScalingReplicaSet",
        &format!("Scaled {direction} replica set {set} from {from} to {to}"),
    )
}

/// Created long ago, with all of its pods ready.
pub fn deployment(count: i32) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "web", "namespace": "shop", "uid": "u1", "creationTimestamp": "2025-01-01T00:00:00Z"},
        "spec": {"replicas": count, "selector": {"matchLabels": {"app": "web"}}},
        "status": {"observedGeneration": 1, "replicas": count, "readyReplicas": count, "updatedReplicas": count},
    })
}

pub fn replica_set(name: &str, size: i32, deployment_wanted: i32) -> Value {
    let annotations = json!({"deployment.kubernetes.io/desired-replicas": deployment_wanted.to_string()});
    let owner = json!([{"kind": "Deployment", "name": "web", "controller": true}]);
    deployment(size).with(json!({"kind": "ReplicaSet", "metadata": {"name": name, "uid": name, "annotations": annotations, "ownerReferences": owner}}))
}

pub fn last_applied(spec: &Value) -> Value {
    json!({"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": json!({"spec": spec}).to_string()}}})
}

pub fn hpa() -> Value {
    json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"minReplicas": 1, "maxReplicas": 10, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
    })
}

pub fn pod(status: &Value) -> Value {
    let owner = json!([{"kind": "ReplicaSet", "name": OLD, "controller": true}]);
    json!({
        "apiVersion": "v1", "kind": "Pod", "status": status,
        "metadata": {"name": format!("{OLD}-x4mtq"), "namespace": "shop", "uid": "p1", "ownerReferences": owner},
    })
}

/// A line of the controller-manager's log, within the first hour.
pub fn logged(second: u32, text: &str) -> String {
    format!("I0509 10:{:02}:{:02}.500000 1 controller.go:615] {text}\n", second / 60, second % 60)
}

pub fn reconcile(second: u32, set: &str, have: i32, need: i32) -> String {
    let (what, doing) = if need > have { ("few", "creating") } else { ("many", "deleting") };
    logged(
        second,
        &format!(r#""Too {what} replicas" replicaSet="shop/{set}" need={need} {doing}={}"#, need.abs_diff(have)),
    )
}

/// As `kubectl get events` prints them, without repeats: an age, and the message after "Scaled".
pub fn event_table(rows: &[(&str, String)]) -> String {
    let row = |(age, text): &(&str, String)| {
        format!("{age:<12}Normal   ScalingReplicaSet   deployment/web   Scaled {text}\n")
    };
    "LAST SEEN   TYPE     REASON              OBJECT           MESSAGE\n".to_owned()
        + &rows.iter().map(row).collect::<String>()
}

/// Each text as a file of its own.
pub fn run_on_files(args: &str, texts: &[String]) -> crate::common::Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in texts.iter().enumerate() {
        std::fs::write(folder.path().join(name.to_string()), text).unwrap();
    }
    crate::common::run(&format!("{args} -f {}", folder.path().display()), "")
}
