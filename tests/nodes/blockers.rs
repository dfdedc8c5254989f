//! What keeps a node, and what nearly does.

use serde_json::json;

use crate::common::{finding, run};
use crate::fixture::{Cluster, POOL, assert_says, budget, node, object, owner, pod, requesting, rules};

const REMOVABLE: [&str; 1] = ["node-removable"];
const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

#[test]
fn a_group_at_its_minimum_keeps_its_nodes() {
    assert_eq!(Cluster::new().group("main", 2, 2, 5).verdict(), ["node-group-at-min"]);
    assert_eq!(Cluster::new().group("main", 2, 1, 5).verdict(), REMOVABLE);
}

#[test]
fn a_node_is_unmanaged_only_if_no_group_could_hold_it() {
    let apart = || Cluster::new().label("idle", POOL, "legacy").group("main", 1, 0, 5);
    assert_eq!(apart().verdict(), ["node-not-autoscaled"]);
    let undecided = apart().group("asg-1", 1, 0, 5).group("asg-2", 1, 0, 5).report("node/idle");
    assert_eq!(rules(&undecided), [""; 0]);
    assert_eq!(undecided["gaps"][0]["source"], "autoscaler-log");
}

#[test]
fn a_group_whose_name_tells_nothing_is_matched_by_its_size() {
    let pooled = |cluster: Cluster, name| cluster.patch(name, json!({"metadata": {"labels": {POOL: "np-1"}}}));
    let cluster = pooled(pooled(Cluster::new(), "idle"), "busy").group("main", 0, 0, 5).group("asg-2ze", 2, 2, 5);
    assert_eq!(finding(&cluster.report("node/idle"), "node-group-at-min").unwrap()["confidence"], "likely");
}

#[test]
fn cluster_api_has_its_limits_on_the_machine_deployment() {
    let size = |end| format!("cluster.x-k8s.io/cluster-api-autoscaler-node-group-{end}-size");
    let with_min = |min| {
        Cluster::new()
            .without_status()
            .annotate("idle", "cluster.x-k8s.io/machine", "md-0-7x9kq-b2c4d")
            .with(object("MachineDeployment", "md-0", json!({"spec": {"replicas": 2}})))
            .annotate("md-0", &size("min"), min)
            .annotate("md-0", &size("max"), "5")
    };
    assert_eq!(with_min("2").verdict(), ["node-group-at-min"]);
    assert_eq!(with_min("1").verdict(), REMOVABLE);
}

#[test]
fn only_the_annotation_or_the_flag_disables_scale_down() {
    let key = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
    assert_eq!(Cluster::new().annotate("idle", key, "true").verdict(), ["node-scale-down-disabled"]);
    assert_eq!(
        Cluster::new().autoscaler("1.31.5", &["--scale-down-enabled=false"]).verdict(),
        ["node-scale-down-disabled"]
    );
    assert_eq!(Cluster::new().annotate("idle", key, "True").verdict(), REMOVABLE);
    assert_eq!(Cluster::new().label("idle", key, "true").verdict(), REMOVABLE);
}

#[test]
fn a_flag_takes_its_variables_value_or_is_assumed() {
    let with = |variable: serde_json::Value| {
        let container = json!({
            "name": "main", "image": "cluster-autoscaler:v1.31.5", "args": ["--scale-down-enabled=$(DOWN)", "--scale-down-unneeded-time=5m", "--scale-down-utilization-threshold=0.5"], "env": [variable],
        });
        Cluster::new().spec("autoscaler", json!({"template": {"spec": {"containers": [container]}}}))
    };
    assert_eq!(with(json!({"name": "DOWN", "value": "false"})).verdict(), ["node-scale-down-disabled"]);
    assert_eq!(with(json!({"name": "DOWN", "value": "true"})).verdict(), REMOVABLE);
    let hidden = with(json!({"name": "DOWN", "valueFrom": {"configMapKeyRef": {"name": "a", "key": "b"}}}));
    assert_eq!(hidden.verdict(), REMOVABLE);
    assert!(crate::common::run("node/idle -f -", hidden.text()).stdout.contains("default flags"));
}

#[test]
fn exactly_the_threshold_keeps_a_node_in_older_releases() {
    let half = || Cluster::new().with(node("spare", "main")).spec("web", json!({"containers": requesting("2")}));
    assert_eq!(finding(&half().report("node/idle"), "node-above-threshold").unwrap()["facts"]["utilization"], 0.5);
    let keeps = |cluster: Cluster| cluster.verdict().contains(&"node-above-threshold".to_owned());
    assert!(!keeps(half().autoscaler("1.33.4", &[])));
    assert!(!keeps(half().autoscaler("1.31.5", &["--scale-down-utilization-threshold", "0.6"])));
}

#[test]
fn the_annotation_blocks_on_any_pod_but_a_daemon_sets() {
    let annotated = || Cluster::new().annotate("web", SAFE_TO_EVICT, "false");
    assert_eq!(
        finding(&annotated().report("node/idle"), "node-pod-not-evictable").unwrap()["facts"]["pod"],
        "shop/web"
    );
    let daemon = json!({"metadata": {"ownerReferences": owner("DaemonSet", "web")}});
    assert_eq!(annotated().patch("web", daemon).verdict(), REMOVABLE);
    let until_done = || Cluster::new().annotate("web", SAFE_TO_EVICT, "on-completion");
    assert_eq!(until_done().autoscaler("1.36.0", &[]).verdict(), ["node-pod-not-evictable"]);
    assert_eq!(until_done().verdict(), REMOVABLE);
}

#[test]
fn local_storage_blocks_unless_it_is_exempt() {
    let with_dir = |dir| Cluster::new().spec("web", json!({"volumes": [{"name": "tmp", "emptyDir": dir}]}));
    assert_eq!(with_dir(json!({})).verdict(), ["node-pod-local-storage"]);
    assert_eq!(
        with_dir(json!({})).annotate("web", &format!("{SAFE_TO_EVICT}-local-volumes"), "tmp").verdict(),
        REMOVABLE
    );
    assert_eq!(with_dir(json!({"medium": "Memory"})).verdict(), REMOVABLE);
    assert_eq!(with_dir(json!({"medium": "Memory"})).autoscaler("1.26.8", &[]).verdict(), ["node-pod-local-storage"]);
}

#[test]
fn a_system_pod_blocks_until_it_has_a_budget_or_is_old_enough() {
    let in_system = json!({"metadata": {"namespace": "kube-system"}});
    let system = || Cluster::new().patch("web", in_system.clone());
    assert_eq!(system().verdict(), ["node-pod-kube-system"]);
    assert_eq!(system().with(budget("own", "web", 1)).patch("own", in_system.clone()).verdict(), REMOVABLE);
    assert_eq!(system().autoscaler("1.33.0", &[]).verdict(), REMOVABLE);
    let young = json!({"metadata": {"creationTimestamp": "2026-05-09T09:30:00Z"}});
    assert_eq!(system().autoscaler("1.33.0", &[]).patch("web", young).verdict(), ["node-pod-kube-system"]);
    let unsure = system().without("unrelated").report("node/idle");
    assert_eq!(finding(&unsure, "node-pod-kube-system").unwrap()["confidence"], "possible");
}

#[test]
fn a_bare_pod_blocks_while_it_counts() {
    let bare = || {
        Cluster::new().with(pod("other", Some("idle"), "1m")).patch("web", json!({"metadata": {"ownerReferences": []}}))
    };
    assert_eq!(bare().verdict(), ["node-pod-unreplicated"]);
    assert_eq!(bare().annotate("web", SAFE_TO_EVICT, "true").verdict(), REMOVABLE);
    assert_eq!(bare().spec("web", json!({"priority": -11})).verdict(), REMOVABLE);
    assert_eq!(bare().spec("web", json!({"priority": -10})).verdict(), ["node-pod-unreplicated"]);
    assert_eq!(bare().patch("web", json!({"status": {"phase": "Succeeded"}})).verdict(), REMOVABLE);
}

#[test]
fn a_budget_blocks_when_it_is_spent_or_not_alone() {
    assert_eq!(Cluster::new().with(budget("a", "web", 0)).verdict(), ["node-pod-pdb"]);
    assert_eq!(Cluster::new().with(budget("a", "web", 1)).verdict(), REMOVABLE);
    assert_eq!(Cluster::new().with(budget("a", "web", 1)).with(budget("b", "web", 1)).verdict(), ["node-pod-pdb"]);
}

#[test]
fn unready_replicas_are_blamed_only_if_a_full_set_would_leave_room() {
    let held = |least: u32, covered: u32| {
        let set = object(
            "StatefulSet",
            "db",
            json!({"spec": {"replicas": 2}, "status": {"replicas": 2, "readyReplicas": 1}}),
        );
        let cluster = Cluster::new()
            .with(set)
            .with(budget("a", "web", 0))
            .spec("a", json!({"minAvailable": least, "maxUnavailable": null}));
        let unready = json!({"conditions": [{"type": "Ready", "status": "False"}]});
        let pod = json!({"metadata": {"ownerReferences": owner("StatefulSet", "db")}, "status": unready});
        let report = cluster.patch("web", pod).patch("a", json!({"status": {"expectedPods": covered}})).report("scan");
        let held = finding(&report, "node-pod-pdb").unwrap();
        (held["fixes"][0]["summary"].to_string().contains("Let one pod go"), held["explainedBy"] == "pods-not-ready")
    };
    assert_eq!([held(1, 2), held(3, 4), held(2, 2)], [(false, true), (false, true), (true, false)]);
}

#[test]
fn every_blocker_is_listed() {
    let cluster = Cluster::new().with(pod("job", Some("idle"), "1m")).annotate("job", SAFE_TO_EVICT, "false");
    let report = cluster.with(budget("a", "web", 0)).report("node/idle");
    assert_eq!(rules(&report), ["node-pod-not-evictable", "node-pod-pdb"]);
    assert_says(&report, "2 pods keep idle");
}

#[test]
fn each_blocker_shows_its_fix() {
    let cluster = Cluster::new().group("main", 2, 2, 5).annotate("web", SAFE_TO_EVICT, "false");
    let text = run("node/idle -f -", cluster.text()).stdout;
    assert!(text.contains("Lower the minimum of group main") && text.contains("annotate pod/web"), "{text}");
}

#[test]
fn a_scan_passes_over_the_pods_of_a_node_that_stays_anyway() {
    let report = Cluster::new().annotate("dns", SAFE_TO_EVICT, "false").report("scan");
    assert_eq!(rules(&report), ["node-above-threshold", "node-removable"]);
}

#[test]
fn the_pod_of_an_operators_own_stateful_set_is_not_called_left_over() {
    let blamed = ["node idle cannot be removed: statefulset for shop/web is not available: err: not found"];
    let fix = |api_version: &str| {
        let owners = json!([{"apiVersion": api_version, "kind": "StatefulSet", "name": "web", "controller": true}]);
        let cluster = Cluster::new().patch("web", json!({"metadata": {"ownerReferences": owners}}));
        finding(&cluster.report_with_log("node/idle", &blamed), "node-pod-unreplicated").unwrap()["fixes"].to_string()
    };
    assert!(fix("apps/v1").contains("delete"));
    assert!(!fix("apps.example.com/v1").contains("delete"));
}

#[test]
fn a_status_above_the_minimum_casts_doubt_on_the_log() {
    let confidence = |min| {
        let cluster = Cluster::new().group("main", 2, min, 5);
        let report = cluster.report_with_log("node/idle", &["Skipping idle - node group min size reached"]);
        finding(&report, "node-group-at-min").unwrap()["confidence"].clone()
    };
    assert_eq!([confidence(2), confidence(1)], ["confirmed", "likely"]);
}

#[test]
fn a_budgets_leave_for_unready_pods_counts_only_where_planning_skips_the_budget() {
    let waived = || Cluster::new().with_eviction_policy("AlwaysAllow", "False");
    assert_eq!(waived().verdict(), ["node-pod-pdb"]);
    let safe = || waived().annotate("web", SAFE_TO_EVICT, "true");
    assert_eq!(safe().verdict(), ["node-removable"]);
    assert_eq!(safe().autoscaler("1.28.7", &[]).verdict(), ["node-pod-pdb"]);
}

#[test]
fn an_unready_pod_may_be_evicted_while_enough_others_are_healthy() {
    let verdict = |ready, current, desired| {
        let cluster = Cluster::new().with_eviction_policy("IfHealthyBudget", ready);
        let counts = json!({"status": {"currentHealthy": current, "desiredHealthy": desired}});
        cluster.patch("a", counts).annotate("web", SAFE_TO_EVICT, "true").verdict()
    };
    assert_eq!(verdict("False", 2, 2), ["node-removable"]);
    for held in [verdict("False", 1, 2), verdict("False", 0, 0), verdict("True", 2, 2)] {
        assert_eq!(held, ["node-pod-pdb"]);
    }
}

#[test]
fn an_empty_selector_covers_every_pod_only_since_policy_v1() {
    let under = |version: &str| {
        let mut all = budget("all", "", 0);
        (all["apiVersion"], all["spec"]["selector"]) = (version.into(), json!({}));
        Cluster::new().with(all).verdict()
    };
    assert_eq!(under("policy/v1"), ["node-pod-pdb"]);
    assert_eq!(under("policy/v1beta1"), ["node-removable"]);
}

#[test]
fn a_switch_takes_no_value_from_the_next_word() {
    let verdict = |flags: &[&str]| Cluster::new().autoscaler("1.31.5", flags).verdict();
    for word in ["false", "False", "0"] {
        assert_eq!(verdict(&["--scale-down-enabled", word]), verdict(&[]), "{word}");
    }
    assert_ne!(verdict(&["--scale-down-enabled=false"]), verdict(&[]));
}

#[test]
fn another_projects_node_is_no_node() {
    let other = json!({"apiVersion": "longhorn.io/v1beta2", "kind": "Node", "metadata": {"name": "disk"}, "spec": {}});
    assert_eq!(Cluster::new().with(other).report("nodes")["verdict"], Cluster::new().report("nodes")["verdict"]);
}
