//! Karpenter, to which none of cluster-autoscaler's rules apply.

use serde_json::{Value, json};

use crate::common::finding;
use crate::fixture::{Cluster, assert_says, budget, event, node, object, owner, pod, requesting, rules};

const REMOVABLE: [&str; 1] = ["node-removable"];
const DISABLED: [&str; 1] = ["node-scale-down-disabled"];
const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";

fn pooled(spec: Value) -> Cluster {
    let pool = object("NodePool", "general", json!({"apiVersion": "karpenter.sh/v1", "spec": {}}));
    let cluster = Cluster::new().without_status().without("autoscaler").with(pool).spec("general", spec);
    cluster.label("idle", "karpenter.sh/nodepool", "general").label("busy", "karpenter.sh/nodepool", "general")
}

#[test]
fn only_its_own_annotation_and_budgets_keep_a_pod() {
    let plain = || pooled(json!({}));
    let bare_with_disk =
        json!({"metadata": {"ownerReferences": []}, "spec": {"volumes": [{"name": "a", "emptyDir": {}}]}});
    let ignored =
        plain().patch("web", bare_with_disk).annotate("web", "cluster-autoscaler.kubernetes.io/safe-to-evict", "false");
    assert_eq!(ignored.verdict(), REMOVABLE);
    assert_eq!(plain().annotate("web", DO_NOT_DISRUPT, "true").verdict(), ["node-pod-not-evictable"]);
    assert_eq!(plain().annotate("idle", DO_NOT_DISRUPT, "true").verdict(), DISABLED);
    assert_eq!(plain().with(budget("a", "web", 0)).verdict(), ["node-pod-pdb"]);
}

#[test]
fn a_duration_protects_a_pod_from_its_start() {
    let started = || pooled(json!({})).patch("web", json!({"status": {"startTime": "2026-05-09T09:00:00Z"}}));
    assert_eq!(started().annotate("web", DO_NOT_DISRUPT, "2h").verdict(), ["node-pod-not-evictable"]);
    assert_eq!(started().annotate("web", DO_NOT_DISRUPT, "30m").verdict(), REMOVABLE);
}

#[test]
fn the_pool_can_forbid_consolidation() {
    let verdict = |disruption| pooled(json!({"disruption": disruption})).verdict();
    assert_eq!(verdict(json!({"consolidateAfter": "Never"})), DISABLED);
    assert_eq!(verdict(json!({"consolidationPolicy": "WhenEmpty"})), DISABLED);
    assert_eq!(verdict(json!({"budgets": [{"nodes": "0", "schedule": "0 9 * * *", "duration": "8h"}]})), DISABLED);
    assert_eq!(verdict(json!({"budgets": [{"nodes": "0", "schedule": "0 9 * * *", "duration": "30m"}]})), REMOVABLE);
    assert_eq!(verdict(json!({"budgets": [{"nodes": "0", "reasons": ["Drifted"]}, {"nodes": "10%"}]})), REMOVABLE);
}

#[test]
fn its_word_on_prices_stands_while_it_is_fresh() {
    let told =
        || pooled(json!({})).with(event("Node", "idle", "Unconsolidatable", "Can't replace with a cheaper node"));
    assert_eq!(told().verdict(), ["node-not-consolidatable"]);
    assert_eq!(told().patch("Unconsolidatable", json!({"lastTimestamp": "2026-05-09T09:00:00Z"})).verdict(), REMOVABLE);
}

#[test]
fn a_pending_pod_needs_a_pool_with_room_and_the_right_labels() {
    let requirement = json!({"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]});
    let verdict = |cpu, selector| {
        let cluster = pooled(json!({"limits": {"cpu": "12"}, "template": {"spec": {"requirements": [requirement]}}}))
            .patch("general", json!({"status": {"resources": {"cpu": "8"}}}))
            .with(pod("new", None, "1"))
            .spec("new", json!({"containers": requesting(cpu), "nodeSelector": selector}));
        rules(&cluster.report("pod/new"))
    };
    assert_eq!(verdict("4", json!({"topology.kubernetes.io/zone": "b"})), ["scale-up-expected"]);
    assert_eq!(verdict("5", json!({})), ["scale-up-group-at-max"]);
    assert_eq!(verdict("4", json!({"kubernetes.io/arch": "arm64"})), ["scale-up-no-group-fits"]);
    for label in ["team", "node-role.kubernetes.io/infra", "kubernetes.io/hostname"] {
        assert_eq!(verdict("4", json!({label: "a"})), ["scale-up-no-group-fits"], "{label}");
    }
    assert_eq!(verdict("4", json!({"eks.amazonaws.com/instance-family": "m7i"})), ["scale-up-expected"]);
    assert_eq!(verdict("4", json!({"eks.amazonaws.com/nodegroup": "main"})), ["scale-up-no-group-fits"]);
}

#[test]
fn a_pod_that_tolerates_every_taint_is_not_evicted_and_so_not_held_by_its_budget() {
    let tolerant = pooled(json!({})).spec("web", json!({"tolerations": [{"operator": "Exists"}]}));
    assert_eq!(tolerant.with(budget("a", "web", 0)).verdict(), REMOVABLE);
}

#[test]
fn a_budget_may_let_an_unready_pod_go() {
    let verdict = |policy, ready| pooled(json!({})).with_eviction_policy(policy, ready).verdict();
    assert_eq!(verdict("AlwaysAllow", "False"), REMOVABLE);
    assert_eq!(verdict("AlwaysAllow", "True"), ["node-pod-pdb"]);
    assert_eq!(verdict("IfHealthyBudget", "False"), ["node-pod-pdb"]);
}

#[test]
fn a_pool_stands_for_its_nodes() {
    assert_says(&pooled(json!({})).report("nodepool/general"), "of 2 nodes");
}

#[test]
fn a_pool_that_is_not_ready_gives_no_node() {
    let verdict = |ready| {
        let status = json!({"status": {"conditions": [{"type": "Ready", "status": ready}]}});
        rules(&pooled(json!({})).patch("general", status).with(pod("new", None, "1")).report("pod/new"))
    };
    assert_eq!(verdict("False"), ["scale-up-backoff"]);
    assert_eq!(verdict("True"), ["scale-up-expected"]);
}

/// With a Deployment of this image, none of whose pods is ready.
fn with_unready(cluster: Cluster, image: &str, replicas: u32) -> Cluster {
    let spec = json!({"replicas": replicas, "template": {"spec": {"containers": [{"name": "main", "image": image}]}}});
    cluster.with(object("Deployment", "scaler", json!({"spec": spec, "status": {"readyReplicas": 0}})))
}

#[test]
fn a_node_that_it_did_not_launch_is_not_judged_by_cluster_autoscalers_rules() {
    let beside = || pooled(json!({})).with(node("system", "main")).with(pod("agent", Some("system"), "3"));
    assert_eq!(rules(&beside().report("node/system")), ["node-not-autoscaled"]);
    let both = with_unready(beside(), "cluster-autoscaler:v1.31.5", 1);
    assert!(finding(&both.report("node/system"), "node-above-threshold").is_some());
}

#[test]
fn nothing_comes_or_goes_while_it_is_down() {
    let down = with_unready(pooled(json!({})), "example.com/karpenter/controller:1.5.0", 2);
    assert_eq!(down.verdict(), ["autoscaler-unhealthy", "node-waiting"]);
    assert_says(&down.with(pod("new", None, "1")).report("pod/new"), "the autoscaler is not working");
}

#[test]
fn the_cluster_autoscaler_that_it_replaced_is_no_error() {
    let report = |replicas| with_unready(pooled(json!({})), "cluster-autoscaler:v1.31.5", replicas).report("node/idle");
    assert_eq!(finding(&report(0), "autoscaler-unhealthy").unwrap()["severity"], "info");
    assert_eq!(finding(&report(1), "autoscaler-unhealthy").unwrap()["severity"], "error");
    assert_says(&report(1), "is due to be consolidated");
}

#[test]
fn a_deadline_is_given_only_if_every_wait_is_known() {
    let claim = |node: &str| {
        let status = json!({"nodeName": node, "lastPodEventTime": "2026-05-09T09:59:00Z"});
        object("NodeClaim", &format!("of-{node}"), json!({"apiVersion": "karpenter.sh/v1", "status": status}))
    };
    let daemon = || json!({"metadata": {"ownerReferences": owner("DaemonSet", "agent")}});
    let empty = || {
        pooled(json!({"disruption": {"consolidateAfter": "1h", "budgets": [{"nodes": "9"}]}}))
            .patch("web", daemon())
            .patch("dns", daemon())
    };
    let verdict = |cluster: Cluster| cluster.report("nodes")["verdict"].to_string();
    let one_known = || empty().with(claim("idle"));
    assert!(verdict(one_known()).contains("2 of 2 nodes will go."), "{}", verdict(one_known()));
    assert!(verdict(one_known().with(claim("busy"))).contains("will go, within"));
}

#[test]
fn the_other_autoscalers_cutoff_keeps_no_node_from_a_pod() {
    let pool = object("NodePool", "general", json!({"apiVersion": "karpenter.sh/v1", "spec": {}}));
    let verdict = |cluster: Cluster, selector| {
        let spec = json!({"priority": -99, "nodeSelector": selector});
        rules(&cluster.with(pod("new", None, "4")).spec("new", spec).report("pod/new"))
    };
    let both = || Cluster::new().with(pool.clone());
    assert_eq!(verdict(Cluster::new(), json!({})), ["scale-up-not-considered"]);
    assert_ne!(verdict(both(), json!({})), ["scale-up-not-considered"]);
    assert_eq!(verdict(both(), json!({"eks.amazonaws.com/nodegroup": "main"})), ["scale-up-not-considered"]);
}
