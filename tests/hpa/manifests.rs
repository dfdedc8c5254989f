//! What lint foresees of an HPA.

use serde_json::{Value, json};

use crate::common::{finding, run};
use crate::shop::Shop;

fn lint(rule: &str, objects: &[Value]) -> Value {
    let manifest = |object: &Value| {
        let mut object = object.clone();
        object.as_object_mut().unwrap().remove("status");
        object["metadata"].as_object_mut().unwrap().remove("creationTimestamp");
        object.to_string() + "\n"
    };
    let report = run("lint - -o json", objects.iter().map(manifest).collect::<String>()).json();
    finding(&report, rule).unwrap().clone()
}

#[test]
fn a_rival_fails_no_build_for_a_request_that_it_may_yet_get() {
    let mut rival = Shop::at(1, 50).with_containers(json!([{"name": "app"}])).deployment;
    rival["metadata"]["name"] = "canary".into();
    let Shop { deployment, hpa, .. } = Shop::at(3, 50);
    assert_eq!(lint("hpa-selector-overlap", &[deployment, hpa, rival])["severity"], "warning");
}

#[test]
fn a_missed_target_is_told_by_what_differs() {
    let summary = |pointer, value: &str| {
        let Shop { deployment, hpa, .. } = Shop::at(3, 50).set(pointer, value.into());
        lint("hpa-target-not-found", &[deployment, hpa])["summary"].to_string()
    };
    assert!(summary("/metadata/namespace", "batch").contains("batch/web, but the input has Deployment shop/web"));
    assert!(summary("/spec/scaleTargetRef/kind", "StatefulSet").contains("but the input has Deployment shop/web"));
    assert!(summary("/spec/scaleTargetRef/name", "webb").contains("which is not in the input"));
}

#[test]
fn budgets_in_two_folders_may_be_for_two_clusters() {
    let confidence = |other_file| {
        let folder = tempfile::tempdir().unwrap();
        let budget = |name| {
            let spec = json!({"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}});
            json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name, "namespace": "shop"}, "spec": spec})
        };
        let workload = json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": "shop"},
            "spec": {"replicas": 3, "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app"}]}}},
        });
        for (file, object) in [("prod/web.json", workload), ("prod/a.json", budget("a")), (other_file, budget("b"))] {
            let path = folder.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, object.to_string()).unwrap();
        }
        run(&format!("scan -o json -f {}", folder.path().display()), "").json()["findings"][0]["confidence"].clone()
    };
    assert_eq!(["prod/b.json", "staging/b.json"].map(confidence), ["likely", "possible"]);
}

#[test]
fn an_hpa_that_is_only_a_manifest_gets_no_command_that_changes_it() {
    let fix = |metadata: Value| {
        let target = json!({"apiVersion": "extensions/v1beta1", "kind": "Deployment", "name": "web"});
        let hpa = json!({
            "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": metadata,
            "spec": {"scaleTargetRef": target, "maxReplicas": 3},
        });
        let report = run("hpa/web -o json -f -", hpa.to_string()).json();
        finding(&report, "hpa-target-not-found").expect("the group is wrong")["fixes"][0].clone()
    };
    assert!(fix(json!({"name": "web", "namespace": "shop"}))["command"].is_null());
    assert!(fix(json!({"name": "web", "namespace": "shop", "uid": "a"}))["command"].is_string());
}
