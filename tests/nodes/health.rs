//! The autoscaler itself.

use serde_json::{Value, json};

use crate::common::{self, finding};
use crate::fixture::{Cluster, assert_says, log, object, owner, pod, rules};

fn troubles(cluster: &Cluster) -> Vec<String> {
    rules(&cluster.report("scan")).into_iter().filter(|rule| rule.starts_with("autoscaler-")).collect()
}

#[test]
fn an_old_status_means_that_nothing_goes() {
    let written = |time: &str| Cluster::new().patch_status("", json!({"time": format!("2026-05-09 {time} +0000 UTC")}));
    assert_eq!(written("09:30:00").verdict(), ["autoscaler-unhealthy", "node-waiting"]);
    assert_eq!(written("09:58:00").verdict(), ["node-removable"]);
}

#[test]
fn it_is_unhealthy_when_halted_or_scaled_to_zero() {
    let health = |status| Cluster::new().patch_status("", json!({"clusterWide": {"health": {"status": status}}}));
    assert_eq!(troubles(&health("Unhealthy")), ["autoscaler-unhealthy"]);
    assert_eq!(troubles(&health("Healthy")), [""; 0]);
    let stopped = json!({"spec": {"replicas": 0}, "status": {"readyReplicas": 0}});
    assert_eq!(troubles(&Cluster::new().without_status().patch("autoscaler", stopped)), ["autoscaler-unhealthy"]);
}

#[test]
fn a_stopped_autoscaler_is_the_answer_and_its_fix_is_given_once() {
    let stopped = json!({"spec": {"replicas": 0}, "status": {"readyReplicas": 0}});
    let cluster = Cluster::new().without_status().patch("autoscaler", stopped).with(pod("new", None, "4"));
    assert_says(&cluster.report("node/idle"), "stays because the autoscaler has stopped");
    assert_eq!(common::run("pod/new -f -", cluster.text()).stdout.matches("--replicas=1").count(), 1);
}

#[test]
fn a_flag_from_the_log_is_cited() {
    let cluster = Cluster::new().without("autoscaler");
    let report = cluster.report_with_log("node/idle", &["FLAG: --scale-down-enabled=\"false\""]);
    assert_eq!(finding(&report, "node-scale-down-disabled").unwrap()["evidence"][0]["line"], 1);
}

#[test]
fn its_memory_limit_must_hold_the_cluster() {
    let limited = |memory| {
        let container =
            json!({"name": "a", "image": "cluster-autoscaler:v1.31.5", "resources": {"limits": {"memory": memory}}});
        let nodes = json!({"clusterWide": {"health": {"nodeCounts": {"registered": {"total": 1000}}}}});
        Cluster::new()
            .spec("autoscaler", json!({"template": {"spec": {"containers": [container]}}}))
            .patch_status("", nodes)
    };
    assert_eq!(troubles(&limited("220M")), ["autoscaler-undersized"]);
    assert_eq!(troubles(&limited("223M")), [""; 0]);
}

#[test]
fn a_scan_without_any_sign_of_an_autoscaler_says_so_once() {
    let report = Cluster::new().without_status().without("autoscaler").report("scan");
    assert_eq!(rules(&report), [""; 0]);
    assert_eq!(report["gaps"].as_array().unwrap().iter().filter(|gap| gap["source"] == "autoscaler-status").count(), 1);
}

#[test]
fn lint_judges_no_node() {
    assert_eq!(rules(&common::run("lint - -o json", Cluster::new().text()).json()), [""; 0]);
}

#[test]
fn its_flags_are_advised_only_to_those_who_run_it() {
    let advice = |cluster: Cluster| {
        let labels = json!({"metadata": {"labels": null}});
        let on_ack =
            cluster.patch("idle", labels).patch("idle", json!({"metadata": {"labels": {"ack.aliyun.com": "c1"}}}));
        let operators = json!({"metadata": {"ownerReferences": owner("Database", "web")}});
        let report = on_ack.without("busy").patch("web", operators).report("node/idle");
        finding(&report, "node-pod-unreplicated").unwrap()["fixes"].to_string()
    };
    assert!(advice(Cluster::new()).contains("--skip-nodes-with-custom-controller-pods"));
    assert!(advice(Cluster::new().without("autoscaler")).contains("ACK has no setting"));
}

#[test]
fn an_autoscaler_that_names_its_own_trouble_is_quoted() {
    for line in ["Failed to get nodes from apiserver: forbidden", "Cluster is not ready for autoscaling: a is short"] {
        let scan = common::report("scan", log(&[line]));
        assert!(finding(&scan, "autoscaler-unhealthy").unwrap()["summary"].as_str().unwrap().ends_with(line));
    }
}

#[test]
fn an_autoscaler_without_groups_is_the_answer_for_a_node_in_none() {
    let counted = json!({"nodeGroups": [], "clusterWide": {"health": {"nodeCounts": {"registered": {"total": 2}}}}});
    let cluster = Cluster::new().patch_status("", counted);
    assert_says(&cluster.report("node/idle"), "knows no node group");
    let text = common::run("node/idle -v -f -", cluster.text()).stdout;
    assert_eq!(text.matches("--node-group-auto-discovery").count(), 1, "{text}");
    assert_says(&cluster.group("other", 0, 0, 5).report("node/idle"), "No autoscaler manages idle");
}

#[test]
fn a_described_autoscaler_without_a_pod_is_not_running() {
    let is_unhealthy = |available| {
        let describe = format!(
            "Name:  cluster-autoscaler\nNamespace:  kube-system\nSelector:  app=ca\n\
             Replicas:  1 desired | 1 updated | 1 total | {available} available\nStrategyType:  RollingUpdate\n\
             Pod Template:\n  Labels:  app=ca\n  Containers:\n   ca:\n    Image:  example.com/cluster-autoscaler:v1.31.0\n"
        );
        finding(&common::report("scan", describe), "autoscaler-unhealthy").is_some()
    };
    assert_eq!([0, 1].map(is_unhealthy), [true, false]);
}

#[test]
fn the_status_is_sought_beside_cluster_autoscaler_though_karpenter_runs_too() {
    let deployment = |name: &str, namespace: &str, image: &str| {
        let container = json!({"name": name, "image": image, "args": [format!("--namespace={namespace}")]});
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": namespace},
            "spec": {"template": {"spec": {"containers": [container]}}},
        })
    };
    let objects = [
        deployment("karpenter", "karpenter", "example.com/karpenter/controller:1.1.0"),
        deployment("cluster-autoscaler", "scaling", "example.com/cluster-autoscaler:v1.30.1"),
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "uid": "a"}}),
    ];
    let gaps = common::report("nodes", json!({"kind": "List", "items": objects}).to_string())["gaps"].to_string();
    assert!(gaps.contains("cm/cluster-autoscaler-status -n scaling"), "{gaps}");
}

#[test]
fn only_the_autoscaler_that_would_judge_a_node_is_blamed_for_stopping() {
    let deployment = |name: &str, image: &str, count: u32| {
        let template = json!({"spec": {"containers": [{"name": name, "image": image}]}});
        let fields = json!({"spec": {"replicas": count, "template": template}, "status": {"readyReplicas": count}});
        object("Deployment", name, fields)
    };
    let karpenter = |count| deployment("karpenter", "example.com/karpenter/controller:1.1.0", count);
    let leftover = deployment("cluster-autoscaler", "example.com/cluster-autoscaler:v1.31.0", 0);
    let list = |items: &[Value]| json!({"kind": "List", "items": items}).to_string();
    let blames = |evidence: String| common::run("node/a -f -", evidence).stdout.contains("has stopped scaling");
    let row = "$ kubectl get nodes\nNAME   STATUS   ROLES    AGE   VERSION\na      Ready    <none>   5d    v1.31.0";
    let beside_row =
        |count| format!("$ kubectl get deploy -A -o json\n{}\n{row}\n", list(&[leftover.clone(), karpenter(count)]));
    assert_eq!([0, 2].map(beside_row).map(blames), [true, false]);
    assert!(!blames(list(&[karpenter(0), object("Node", "a", json!({}))])));

    let mut system = pod("dns", Some("a"), "1");
    system["metadata"]["namespace"] = "other".into();
    let node = object("Node", "a", json!({}));
    let cluster = [leftover.clone(), karpenter(2), node, system, pod("web", Some("b"), "1"), pod("new", None, "8")];
    let gaps = common::report("pod/new", list(&cluster))["gaps"].to_string();
    assert!(gaps.contains("NodePools") && !gaps.contains("cluster-autoscaler-status"), "{gaps}");
}
