//! Pending pods that are known only from what the autoscalers and the scheduler say.

use serde_json::{Value, json};

use crate::common::{finding, report};
use crate::fixture::{Cluster, POOL, assert_says, event, events, karpenters_log, log, node, pod, rules};

const PENDING: &str = "Pod shop/p is unschedulable";
const SELECTOR: &str = "node(s) didn't match Pod's node affinity/selector";

fn told(said: &[(u32, &str, &str)]) -> Value {
    report("pod/p", events(&said.iter().map(|(age, reason, text)| (*age, "pod/p", *reason, *text)).collect::<Vec<_>>()))
}

fn refused(reasons: &str) -> String {
    format!("pod didn't trigger scale-up: {reasons}")
}

#[test]
fn a_full_group_is_likely_the_cause_only_if_the_others_are_not_meant_for_the_pod() {
    let beside = |other: &str| {
        let scheduler = (2, "FailedScheduling", "0/4 nodes are available: 4 Insufficient cpu.");
        told(&[scheduler, (1, "NotTriggerScaleUp", &refused(&format!("1 max node group size reached, 2 {other}")))])
    };
    let confidence = |other| finding(&beside(other), "scale-up-group-at-max").unwrap()["confidence"].clone();
    assert_eq!(confidence(SELECTOR), "likely");
    assert_eq!(confidence("Insufficient cpu"), "possible");
    assert_eq!(rules(&beside("pod has unbound immediate PersistentVolumeClaims")), ["scale-up-no-group-fits"]);
}

#[test]
fn a_log_cannot_tell_a_pod_of_a_skipped_group_from_one_that_selects_no_group() {
    for (skipped, rule) in [
        ("Skipping node group a - max size reached", "scale-up-group-at-max"),
        ("Node group a is not ready for scaleup - backoff", "scale-up-backoff"),
    ] {
        let beside = |why: &str| {
            let other = format!("Pod shop/p can't be scheduled on b, predicate checking error: {why}");
            report("pod/p", log(&[PENDING, skipped, &other]))
        };
        let choosy = beside(SELECTOR);
        assert_says(&choosy, "Either it needs group a, which is");
        assert_says(&choosy, "or it fits no group");
        assert_eq!(finding(&choosy, rule).unwrap()["confidence"], "possible");
        let plain = beside("node(s) had untolerated taint {gpu: true}");
        assert_eq!(finding(&plain, rule).unwrap()["confidence"], "likely");
    }
}

#[test]
fn the_answer_about_a_pod_leaves_out_the_nodes_that_the_log_skips() {
    let lines = log(&["Scale-down calculation: ignoring 5 nodes unremovable in the last 5m0s", PENDING]);
    let tells_of_them = |question| report(question, &lines).to_string().contains("5 nodes");
    assert!(tells_of_them("scan") && tells_of_them("nodes"));
    assert!(!tells_of_them("pod/p"));
}

#[test]
fn a_group_that_is_not_ready_for_no_given_reason_has_two_stories() {
    let bare = "Node group a is not ready for scaleup";
    let summary = |lines: &[&str]| {
        finding(&report("scan", log(lines)), "scale-up-backoff").unwrap()["summary"].as_str().unwrap().to_owned()
    };
    assert_eq!(summary(&[bare]), "Group a is either unhealthy or backing off after a failed scale-up.");
    assert_eq!(summary(&[&format!("{bare} - unhealthy")]), "Group a is unhealthy.");
    let failed = ["Scale-up: setting group a size to 3", "Failed to scale up: no quota", bare];
    assert_eq!(summary(&failed), "Group a is backing off after a failed scale-up: no quota");
}

#[test]
fn a_scale_up_that_fails_for_no_named_group_is_told_until_one_is_tried() {
    let failed = "Failed to scale up: no template for a";
    let scan = report("scan", log(&[failed]));
    assert_eq!(finding(&scan, "scale-up-backoff").unwrap()["summary"], "A scale-up failed: no template for a");
    assert!(finding(&report("scan", log(&[failed, "No pod can fit to a"])), "scale-up-backoff").is_none());
}

#[test]
fn a_scan_tells_of_a_pod_that_waits_for_no_known_reason() {
    assert_says(&report("scan", log(&[PENDING])), "shop/p waits for a node");
}

#[test]
fn a_pod_with_two_stories_is_one_problem() {
    let both = refused("1 in backoff after failed scale-up, 1 max node group size reached");
    let scan = report("scan", events(&[(1, "pod/p", "NotTriggerScaleUp", &both)]));
    assert_says(&scan, "1 possible problem");
    let summary = finding(&scan, "scale-up-group-at-max").unwrap()["summary"].as_str().unwrap();
    assert!(summary.contains("at its maximum, or a group that is backing off"), "{summary}");
    assert_eq!(finding(&scan, "scale-up-backoff").unwrap()["severity"], "info");
}

#[test]
fn nodes_that_never_join_are_a_failed_scale_up() {
    for line in [
        "Removing unregistered node aws:///a/i-1",
        "Marking unregistered node aws:///a/i-1 for removal",
        "Removing 2 unregistered nodes for node group spot",
        "Failed to remove node i-1: node group min size reached, skipping unregistered node removal",
        "Node group spot min size reached, skipping removal of 2 unregistered nodes",
    ] {
        let scan = report("scan", log(&[line]));
        let group = line.contains("spot").then_some("spot");
        assert_eq!(finding(&scan, "scale-up-backoff").unwrap()["facts"]["group"], json!(group), "{line}");
    }
    let after = |line| report("pod/p", log(&[line, PENDING, "Final scale-up plan: [{spot 1->2 (max: 5)}]"]));
    assert_says(&after("Removing 1 unregistered nodes for node group spot"), "from group spot never joined");
    for harmless in ["Removing 1 unregistered nodes for node group other", "1 unregistered nodes present"] {
        assert_eq!(rules(&after(harmless)), ["scale-up-expected"], "{harmless}");
    }
}

#[test]
fn a_full_group_is_doubted_if_the_scheduler_finds_no_node_suitable() {
    let full = refused(&format!("1 max node group size reached, 2 {SELECTOR}"));
    let with = |nodes: &str| {
        told(&[(2, "FailedScheduling", &format!("0/4 nodes are available: {nodes}.")), (1, "NotTriggerScaleUp", &full)])
    };
    let doubted = with(&format!("4 {SELECTOR}"));
    assert_says(&doubted, "would not fit on a new node of any group that has nodes now");
    assert_eq!(finding(&doubted, "scale-up-group-at-max").unwrap()["confidence"], "possible");
    assert_eq!(rules(&with(&format!("3 {SELECTOR}, 1 Insufficient cpu"))), ["scale-up-group-at-max"]);
}

#[test]
fn without_a_status_the_nodes_show_whether_a_skipped_group_fits() {
    let wanting = |pool: &str| {
        let cluster = Cluster::new().without_status().with(node("big", "large")).with(pod("p", None, "1"));
        cluster.spec("p", json!({"nodeSelector": {POOL: pool}}))
    };
    let skipped = [PENDING, "Skipping node group large-20260509000000000001 - max size reached"];
    assert_eq!(rules(&wanting("large").report_with_log("pod/p", &skipped)), ["scale-up-group-at-max"]);
    assert_eq!(rules(&wanting("none").report_with_log("pod/p", &skipped)), ["scale-up-no-group-fits"]);
    let counted =
        event("Pod", "p", "NotTriggerScaleUp", &refused(&format!("1 max node group size reached, 5 {SELECTOR}")));
    assert_eq!(rules(&wanting("none").with(counted).report("pod/p")), ["scale-up-no-group-fits"]);
}

#[test]
fn a_scale_up_is_on_its_way_until_it_fails() {
    let triggered = (3, "TriggeredScaleUp", "pod triggered scale-up: [{spot 0->1 (max: 3)}]");
    assert_says(&told(&[triggered]), "A node is on its way for shop/p, from group spot");
    assert_eq!(rules(&told(&[triggered, (1, "FailedScaleUp", "No quota is left.")])), ["scale-up-backoff"]);
    let both = refused("1 in backoff after failed scale-up, 1 max node group size reached");
    assert_says(&told(&[triggered, (1, "NotTriggerScaleUp", &both)]), "it fits group spot, which is backing off");

    let asked = [PENDING, "Final scale-up plan: [{spot 1->2 (max: 5)}]"];
    assert_eq!(rules(&report("pod/p", log(&asked))), ["scale-up-expected"]);
    for failure in [
        "Failed to scale up: failed to increase node group size: denied",
        "Scale-up timed out for node group spot after 15m2s",
        "Failed adding 1 nodes (1 unseen previously) to group spot due to OutOfResource.QUOTA",
    ] {
        assert_eq!(rules(&report("pod/p", log(&[asked[0], asked[1], failure]))), ["scale-up-backoff"], "{failure}");
    }
}

#[test]
fn a_pod_that_was_scheduled_since_is_not_pending() {
    let full = refused("1 max node group size reached");
    let scheduled_at =
        |age| told(&[(5, "NotTriggerScaleUp", &full), (age, "Scheduled", "Successfully assigned shop/p to n")]);
    assert_eq!(rules(&scheduled_at(1)), [""; 0]);
    assert_eq!(rules(&scheduled_at(9)), ["scale-up-group-at-max"], "an earlier pod of the same name");
}

#[test]
fn a_cluster_at_its_limit_tries_no_group() {
    let full = "Max total nodes in cluster reached: 10. Current number of ready nodes: 10";
    assert_says(&report("pod/p", log(&[PENDING, full])), "the cluster is at a limit");
    assert_eq!(rules(&report("scan", log(&[full]))), ["scale-up-group-at-max"]);
    assert_eq!(rules(&report("scan", log(&[full, "Scale-up: setting group a size to 2"]))), [""; 0]);
    assert_says(&report("pod/p", log(&[PENDING])), "does not show why it gets none");
}

#[test]
fn the_log_says_why_it_passes_over_a_pod() {
    for (line, words) in [
        ("Pod p is 0.412 seconds old, too new to consider unschedulable", "younger than the scale-up delay"),
        ("Pod p has priority below -10 (-50) and will scheduled later. Ignoring in scale up.", "below the cutoff"),
        (
            "Pod shop.p marked as unschedulable can be scheduled on node n. Ignoring",
            "shop/p, because the autoscaler expects",
        ),
        ("Pod shop/p can be moved to template-node-for-a-1-upcoming-0", "already on its way"),
    ] {
        assert_says(&report("pod/p", log(&[line])), words);
    }
}

#[test]
fn an_answer_that_lists_no_group_suggests_that_none_is_known() {
    let answer = told(&[(1, "NotTriggerScaleUp", "pod didn't trigger scale-up:")]);
    assert_eq!(finding(&answer, "scale-up-no-group-fits").unwrap()["confidence"], "possible");
}

#[test]
fn karpenter_may_serve_a_pod_that_cluster_autoscaler_refuses() {
    let nominated = (2, "Nominated", "Pod should schedule on: nodeclaim/general-x7k2p");
    let answer = told(&[nominated, (1, "NotTriggerScaleUp", &refused(&format!("1 {SELECTOR}")))]);
    assert_says(&answer, "A node is on its way for shop/p, from NodePool general");
}

#[test]
fn a_node_claim_that_gets_no_machine_is_no_node_on_its_way() {
    let nominated = (2, "pod/p", "Nominated", "Pod should schedule on: nodeclaim/gpu-x7k2p");
    let with_failure =
        |claim| rules(&report("pod/p", events(&[nominated, (1, claim, "InsufficientCapacityError", "none left")])));
    assert_eq!(with_failure("nodeclaim/gpu-x7k2p"), ["scale-up-backoff"]);
    assert_eq!(with_failure("nodeclaim/general-x7k2p"), ["scale-up-expected"]);

    let lines = [
        json!({"message": "found provisionable pod(s)", "Pods": "shop/o, shop/p and 3 other(s)"}),
        json!({"message": "created nodeclaim", "NodePool": {"name": "gpu"}}),
        json!({"message": "failed launching nodeclaim", "NodeClaim": {"name": "gpu-x7k2p"}, "error": "none left"}),
    ];
    assert_eq!(rules(&report("pod/p", karpenters_log(&lines[..2]))), ["scale-up-expected"]);
    assert_says(&report("pod/p", karpenters_log(&lines)), "NodePool gpu, which is failing to launch nodes");
}

#[test]
fn a_workloads_answer_covers_a_pod_that_the_autoscaler_has_refused() {
    let full = refused("1 max node group size reached");
    let refused_at = |age| {
        rules(&report(
            "deploy/web",
            events(&[
                (age, "pod/web-7d9b6c5f48-tq6vn", "NotTriggerScaleUp", &full),
                (2, "deployment/web", "ScalingReplicaSet", "Scaled up replica set web-7d9b6c5f48 to 3 from 1"),
            ]),
        ))
    };
    assert_eq!(refused_at(1), ["scale-up-group-at-max"]);
    assert_eq!(refused_at(50), [""; 0]);
}

fn waiting_pod(priority: i32, message: &str) -> String {
    let scheduled = json!({"type": "PodScheduled", "status": "False", "message": message});
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": "shop", "uid": "p"},
        "spec": {"priority": priority, "containers": [{"name": "a"}]},
        "status": {"phase": "Pending", "conditions": [scheduled]},
    });
    format!("{pod}\n")
}

#[test]
fn a_pods_condition_is_later_than_the_schedulers_events() {
    let event = json!({
        "involvedObject": {"kind": "Pod", "name": "p", "namespace": "shop"},
        "reason": "FailedScheduling", "message": "0/3 nodes are available: 3 Insufficient cpu.",
    });
    let shown = |message| crate::common::run("pod/p -f -", format!("{}{event}\n", waiting_pod(0, message))).stdout;
    assert!(shown("0/3 nodes are available: 3 Insufficient memory.").contains("Insufficient memory"));
    assert!(shown("").contains("Insufficient cpu"));
}

#[test]
fn every_flag_that_bears_on_scaling_is_read_from_a_log() {
    let names_cutoff = |cutoff| {
        let flag =
            format!("I0105 09:00:00.000000 1 flags.go:57] FLAG: --expendable-pods-priority-cutoff=\"{cutoff}\"\n");
        report("pod/p", waiting_pod(-5, "") + &flag)["verdict"].to_string().contains("priority")
    };
    assert_eq!([0, -10].map(names_cutoff), [true, false]);
}

#[test]
fn a_pods_message_loses_its_login() {
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": "shop", "uid": "p"},
        "status": {"phase": "Failed", "reason": "Evicted", "message": "No https://ci:hunter2@a.example/x"},
    });
    let shown = report("pod/p", pod.to_string()).to_string();
    assert!(shown.contains("a.example") && !shown.contains("hunter2"), "{shown}");
}
