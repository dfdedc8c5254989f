//! Pending pods.

use serde_json::{Value, json};

use crate::common::{finding, run};
use crate::fixture::{Cluster, POOL, assert_says, event, node, object, owner, pod, rules};

fn waiting(cpu: &str) -> Cluster {
    Cluster::new().with(pod("new", None, cpu))
}

fn verdict(cluster: &Cluster) -> Vec<String> {
    rules(&cluster.report("pod/new"))
}

fn not_triggered(reasons: &str) -> Value {
    event("Pod", "new", "NotTriggerScaleUp", &format!("pod didn't trigger scale-up: {reasons}"))
}

#[test]
fn a_full_group_is_blamed_only_if_the_pod_fits_it() {
    let full = |cpu| waiting(cpu).group("main", 2, 0, 2).with(not_triggered("1 max node group size reached"));
    assert_eq!(verdict(&full("4")), ["scale-up-group-at-max"]);
    assert_eq!(verdict(&full("4001m")), ["scale-up-no-group-fits"]);
    assert_eq!(verdict(&full("4").group("main", 2, 0, 3)), ["scale-up-expected"], "the maximum was raised since");
}

#[test]
fn a_new_node_comes_with_its_daemon_set_pods() {
    let daemons = |cpu| {
        let daemon = json!({"metadata": {"ownerReferences": owner("DaemonSet", "agent")}});
        let cluster = waiting(cpu).with(pod("a", Some("idle"), "100m")).with(pod("b", Some("busy"), "100m"));
        cluster.patch("a", daemon.clone()).patch("b", daemon)
    };
    assert_eq!(verdict(&daemons("3901m")), ["scale-up-no-group-fits"]);
    assert_eq!(verdict(&daemons("3900m")), ["scale-up-expected"]);
}

#[test]
fn a_backoff_matters_only_without_another_group() {
    let failing = || waiting("4").patch_status("/nodeGroups/0", json!({"scaleUp": {"status": "Backoff"}}));
    assert_eq!(verdict(&failing()), ["scale-up-backoff"]);
    assert_eq!(verdict(&failing().with(node("spare", "other")).group("other", 1, 0, 5)), ["scale-up-expected"]);
}

#[test]
fn the_cluster_wide_limit_closes_every_group() {
    assert_eq!(verdict(&waiting("4").autoscaler("1.31.5", &["--max-nodes-total=2"])), ["scale-up-group-at-max"]);
    assert_eq!(verdict(&waiting("4").autoscaler("1.31.5", &["--max-nodes-total=3"])), ["scale-up-expected"]);
}

#[test]
fn the_expander_picks_the_group() {
    let two_groups = |flags: &[&str]| {
        let cluster = waiting("4").with(node("huge", "large")).group("large", 1, 0, 5).autoscaler("1.33.0", flags);
        cluster.patch("huge", json!({"status": {"allocatable": {"cpu": "32"}}}))
    };
    assert_says(&two_groups(&[]).report("pod/new"), "the least-waste expander would pick group main");
    assert_says(&two_groups(&["--expander=random"]).report("pod/new"), "groups main and large fit it");
    let data = json!({"data": {"priorities": "10:\n- .*\n50:\n- ^lar"}});
    let prioritised =
        two_groups(&["--expander=priority"]).with(object("ConfigMap", "cluster-autoscaler-priority-expander", data));
    assert_says(&prioritised.report("pod/new"), "would pick group large");
}

#[test]
fn an_empty_group_may_fit_until_the_autoscaler_says_otherwise() {
    let confidence =
        |cluster: Cluster| finding(&cluster.report("pod/new"), "scale-up-no-group-fits").unwrap()["confidence"].clone();
    let with_empty = |name| waiting("9").group(name, 0, 0, 5);
    assert_eq!(confidence(with_empty("gpu")), "possible");
    assert_eq!(confidence(with_empty("gpu").with(not_triggered("2 Insufficient cpu"))), "confirmed");
    let elsewhere = with_empty("aks-gpu-12345678-vmss").spec("new", json!({"nodeSelector": {POOL: "main"}}));
    assert_eq!(confidence(elsewhere), "confirmed");
}

#[test]
fn an_expendable_or_gated_pod_gets_no_node() {
    assert_eq!(verdict(&waiting("4").spec("new", json!({"priority": -11}))), ["scale-up-not-considered"]);
    assert_eq!(
        verdict(&waiting("4").spec("new", json!({"schedulingGates": [{"name": "queue"}]}))),
        ["scale-up-not-considered"]
    );
    assert_eq!(verdict(&waiting("4").spec("new", json!({"priority": -10}))), ["scale-up-expected"]);
}

#[test]
fn a_pod_that_has_found_a_node_is_left_alone() {
    let placed =
        Cluster::new().with(pod("new", Some("busy"), "1")).with(not_triggered("1 max node group size reached"));
    assert_eq!(verdict(&placed), [""; 0]);
}

#[test]
fn a_scan_reports_a_replica_sets_pods_once() {
    let twin = json!({"metadata": {"ownerReferences": owner("ReplicaSet", "new")}});
    let report = waiting("9").with(pod("twin", None, "9")).patch("twin", twin).report("scan");
    assert_eq!(rules(&report).iter().filter(|rule| rule.starts_with("scale-up-")).count(), 1);
}

#[test]
fn no_new_node_helps_a_daemon_sets_pod() {
    let daemon = json!({"metadata": {"ownerReferences": owner("DaemonSet", "agent")}});
    assert_eq!(verdict(&waiting("2").patch("new", daemon)), ["scale-up-not-considered"]);
}

#[test]
fn a_pod_speaks_only_for_those_of_its_size() {
    let beside = |cpu| {
        let step = json!({"metadata": {"ownerReferences": owner("Workflow", "train")}});
        let cluster = waiting("30").with(pod("next", None, cpu)).patch("new", step.clone()).patch("next", step);
        rules(&cluster.report("scan")).into_iter().filter(|rule| rule.starts_with("scale-up")).collect::<Vec<_>>()
    };
    assert_eq!(beside("30"), ["scale-up-no-group-fits"]);
    assert_eq!(beside("4"), ["scale-up-expected", "scale-up-no-group-fits"]);
}

#[test]
fn a_new_node_lacks_the_taints_that_tell_of_one_nodes_condition() {
    let tainted = |key: &str| {
        let taints = json!({"taints": [{"key": key, "effect": "NoSchedule"}]});
        waiting("4").spec("idle", taints.clone()).spec("busy", taints)
    };
    let fits = |cluster: Cluster| verdict(&cluster) == ["scale-up-expected"];
    assert!(fits(tainted("status-taint.cluster-autoscaler.kubernetes.io/repair")));
    assert!(fits(tainted("NodeWithImpairedVolumes")));
    assert!(!fits(tainted("node.kubernetes.io/dedicated")));

    let flagged = |key| tainted(key).autoscaler("1.31.5", &["--status-taint=a", "--status-taint=b"]);
    assert!(fits(flagged("a")) && !fits(flagged("c")));
    let logged = tainted("a").without("autoscaler").report_with_log("pod/new", &["FLAG: --startup-taint=\"[a b]\""]);
    assert_eq!(rules(&logged), ["scale-up-expected"]);
}

#[test]
fn each_failing_group_has_its_own_state_and_error() {
    let backoff = |error| json!({"scaleUp": {"status": "Backoff", "backoffInfo": {"errorMessage": error}}});
    let beside = |other| {
        let cluster = waiting("4").with(node("spare", "other")).group("other", 1, 0, 5);
        cluster.patch_status("/nodeGroups/0", backoff("no quota")).patch_status("/nodeGroups/1", other)
    };
    let unhealthy = beside(json!({"health": {"status": "Unhealthy"}}));
    assert_says(&unhealthy.report("pod/new"), "and group other, which is unhealthy");
    assert_says(&beside(backoff("sold out")).report("pod/new"), "groups main and other, which are backing off");
    let text = |error| run("pod/new -f -", beside(backoff(error)).text()).stdout;
    assert!(text("sold out").contains("The error of group other: "));
    assert!(text("no quota").contains("The error: "));
}

#[test]
fn a_selector_on_the_platform_is_not_simply_dropped() {
    for (key, is_dropped) in [("kubernetes.io/arch", false), ("example.com/arch", true)] {
        let report = waiting("4").spec("new", json!({"nodeSelector": {key: "arm64"}})).report("pod/new");
        let fix = &finding(&report, "scale-up-no-group-fits").unwrap()["fixes"][0]["summary"];
        assert_eq!(fix.as_str().unwrap().starts_with("Drop"), is_dropped, "{fix}");
    }
}

#[test]
fn a_label_that_is_empty_or_begins_a_nodes_name_counts_for_its_group() {
    for value in ["", "id"] {
        let wanting = waiting("3900m").spec("new", json!({"nodeSelector": {"example.com/batch": value}}));
        let fits_none = |cluster: &Cluster| verdict(cluster).iter().any(|rule| rule.contains("no-group-fits"));
        assert!(fits_none(&wanting));
        assert!(!fits_none(&wanting.label("idle", "example.com/batch", value)));
    }
}

#[test]
fn nodes_that_differ_only_in_their_names_hide_no_other() {
    let cluster = (0..40).fold(waiting("3900m"), |cluster, place| {
        let name = format!("n{place:02}.corp.example");
        cluster.with(node(&name, "main")).label(&name, "example.com/host", &name[..3])
    });
    let cluster =
        cluster.label("n39.corp.example", "disk", "fast").spec("new", json!({"nodeSelector": {"disk": "fast"}}));
    assert!(!verdict(&cluster).iter().any(|rule| rule.contains("no-group-fits")));
}
