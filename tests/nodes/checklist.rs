//! The words of the answer about one node.

use itertools::Itertools;
use serde_json::json;

use crate::common::run;
use crate::fixture::{Cluster, NOW, assert_says, budget, events, log, owner, pod, requesting};

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// On one line.
fn answer(args: &str, evidence: String) -> String {
    run(&format!("{args} -f - --now {NOW}"), evidence).stdout.split_whitespace().join(" ")
}

fn about_idle(cluster: &Cluster) -> String {
    answer("node/idle", cluster.text())
}

#[test]
fn a_row_is_enough_to_find_a_group_at_its_minimum() {
    let table = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&table, "NAME      STATUS   ROLES    AGE   VERSION\ngke-p-a   Ready    <none>   9d    v1.31.1\n")
        .unwrap();
    let with_min = |min| {
        let cluster = Cluster::new().without("idle").without("web").group("gke-p-grp", 1, min, 5);
        answer(&format!("node/gke-p-a -f {}", table.path().display()), cluster.text())
    };
    assert!(with_min(1).contains("is at its minimum of 1"), "{}", with_min(1));
    assert!(with_min(0).contains("above its minimum of 0"));
}

#[test]
fn a_node_that_leaves_a_group_at_its_minimum_does_not_put_it_above() {
    let taints = json!({"taints": [{"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}]});
    let with_min = |min| about_idle(&Cluster::new().group("main", 2, min, 5).spec("idle", taints.clone()));
    assert!(!with_min(2).contains("above its minimum"));
    assert!(with_min(1).contains("above its minimum"));
}

#[test]
fn one_pod_with_several_reasons_is_named_with_each() {
    let volumes = json!({"volumes": [{"name": "tmp", "emptyDir": {}}]});
    let report = Cluster::new().annotate("web", SAFE_TO_EVICT, "false").spec("web", volumes).report("node/idle");
    assert_says(&report, "because shop/web is annotated safe-to-evict: \"false\" and has local storage.");
}

#[test]
fn a_budget_that_the_plan_skips_is_met_at_the_eviction() {
    let held = || Cluster::new().with(budget("a", "web", 0));
    let safe = || held().annotate("web", SAFE_TO_EVICT, "true");
    assert!(about_idle(&safe()).contains("The eviction is refused"));
    assert!(about_idle(&safe().autoscaler("1.28.2", &[])).contains("looks again"));
    assert!(about_idle(&held()).contains("looks again"));
}

#[test]
fn only_cluster_autoscaler_shares_a_budget_out_among_nodes() {
    let logged = log(&["Node idle cannot be removed: not enough pod disruption budget to move shop/web"]);
    assert!(answer("node/idle", logged).contains("another idle node"));
    let said =
        events(&[(1, "node/idle", "DisruptionBlocked", "Cannot disrupt Node: pdb \"shop/a\" prevents pod evictions")]);
    assert!(answer("node/idle", said).contains("allowed no eviction"));
}

#[test]
fn what_ignored_pods_leave_is_not_called_allocatable() {
    let with_flags = |flags: &[&str]| {
        let daemon = json!({"metadata": {"ownerReferences": owner("DaemonSet", "agent")}});
        let cluster = Cluster::new().with(pod("agent", Some("idle"), "100m")).patch("agent", daemon);
        about_idle(&cluster.spec("web", json!({"containers": requesting("3")})).autoscaler("1.31.5", flags))
    };
    assert!(with_flags(&["--ignore-daemonsets-utilization"]).contains("of 3900m left after DaemonSets"));
    assert!(with_flags(&[]).contains("of 4 allocatable"));
}

#[test]
fn a_node_that_only_a_log_says_will_go_comes_with_a_command_to_check() {
    let (unneeded, command) = ("idle was unneeded for 4m0s", "kubectl get nodes,pods,pdb");
    assert!(answer("node/idle", log(&[unneeded])).contains(command));
    let of_both = answer("nodes", log(&[unneeded, "other was unneeded for 4m0s"]));
    assert!(of_both.contains("The nodes' objects") && of_both.contains(command), "{of_both}");
    assert!(!answer("node/idle", log(&[unneeded, "Scale-down: removing empty node idle"])).contains(command));
    assert_eq!(Cluster::new().report_with_log("node/idle", &[unneeded])["gaps"], json!([]));
}

#[test]
fn the_annotation_that_frees_a_pod_is_named_once() {
    for blame in ["pod with local storage present: web", "web is not replicated", "shop/web is not replicated"] {
        let shown = answer("node/idle", log(&[&format!("Node idle cannot be removed: {blame}")]));
        assert_eq!(shown.matches(SAFE_TO_EVICT).count(), 1, "{shown}");
    }
    let report = Cluster::new().spec("web", json!({"volumes": [{"name": "tmp", "emptyDir": {}}]})).report("node/idle");
    assert_eq!(report["findings"][0]["fixes"][0].to_string().matches(SAFE_TO_EVICT).count(), 1);
}
