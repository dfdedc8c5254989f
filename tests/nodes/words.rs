//! Answers from what the autoscaler says, without the objects.

use serde_json::json;

use crate::common::{finding, report, run};
use crate::fixture::{assert_says, events, karpenters_log, log, rules};

#[test]
fn a_nodes_last_verdict_counts() {
    let (full, unneeded) =
        ("Node n is not suitable for removal - cpu utilization too big (0.8)", "node n may be removed");
    assert_eq!(rules(&report("node/n", log(&[full, unneeded]))), ["node-removable"]);
    assert_eq!(rules(&report("node/n", log(&[unneeded, full]))), ["node-above-threshold"]);
    assert_eq!(rules(&report("node/n", log(&[full, "Node n - cpu utilization 0.2"]))), [""; 0]);
}

#[test]
fn a_pending_pod_is_not_blamed_for_a_node() {
    let (homeless, start) = ("failed to find place for a/b: cannot put pod b on any node", "Simulating node n removal");
    let verdict = "node n is not suitable for removal: can reschedule only 0 out of 1 pods";
    let blamed =
        |lines: &[&str]| finding(&report("node/n", log(lines)), "node-pod-no-place").unwrap()["facts"]["pod"].clone();
    assert_eq!(blamed(&[start, homeless, verdict]), "a/b");
    assert_eq!(blamed(&[homeless, start, verdict]), json!(null));
}

#[test]
fn an_old_verdict_may_no_longer_hold() {
    let answer = report("node/n --now 2026-05-09T12:00:00Z", log(&["Skipping n - node group min size reached"]));
    assert_eq!(finding(&answer, "node-group-at-min").unwrap()["active"], json!(null));
}

#[test]
fn the_times_of_a_restart_are_no_cooldown() {
    let status = |time: &str, is_running| {
        let times = ["ScaleUp", "ScaleDownDelete", "ScaleDownFail"]
            .map(|key| format!("last{key}Time=2026-05-09 {time} +0000 UTC"));
        let status = format!("Scale down status: {} scaleDownInCooldown={is_running}", times.join(" "));
        report("node/n", log(&["n was unneeded for 11m0s", &status]))
    };
    assert_eq!(rules(&status("08:45:00", false)), ["node-removable"]);
    assert_says(&status("09:55:00", true), "until 10:05:00 UTC");
}

#[test]
fn a_status_is_read_without_its_config_map() {
    let text = "Cluster-autoscaler status at 2026-05-09 10:00:00.5 +0000 UTC:\nCluster-wide:\n  Health:  Healthy (ready=1 registered=1)\n\n\
        NodeGroups:\n  Name:  a\n  Health:  Healthy (ready=1 cloudProviderTarget=1 (minSize=1, maxSize=5))\n  ScaleUp:  Backoff (ready=1)\n";
    let yaml = "time: 2026-05-09 10:00:00.5 +0000 UTC\nautoscalerStatus: Running\nnodeGroups:\n- name: a\n  scaleUp:\n    status: Backoff\n";
    for status in [text, yaml] {
        for pasted in [
            status.to_owned(),
            format!("$ kubectl get cm cluster-autoscaler-status -o jsonpath={{.data.status}}\n{status}$ exit\n"),
        ] {
            assert_eq!(rules(&report("scan", &pasted)), ["scale-up-backoff"], "{pasted}");
            assert_eq!(rules(&report("scan", pasted.replace("Backoff", "NoActivity"))), [""; 0]);
        }
    }
}

#[test]
fn a_status_counts_the_nodes_that_never_joined() {
    let text = "Cluster-wide:\nNodeGroups:\n  Name:  a\n  Health:  Healthy (registered=1 longUnregistered=2)\n";
    let yaml = "autoscalerStatus: Running\nnodeGroups:\n- name: a\n  health: {nodeCounts: {longUnregistered: 2}}\n";
    for status in [text, yaml] {
        assert_eq!(rules(&report("scan", status)), ["scale-up-backoff"], "{status}");
        assert_eq!(rules(&report("scan", status.replace('2', "0"))), [""; 0], "{status}");
    }
}

#[test]
fn gke_names_the_pod_and_the_pools() {
    let entry =
        |status| json!({"jsonPayload": {"noDecisionStatus": status}, "timestamp": "2026-05-09T10:00:00Z"}).to_string();
    let reason = |id: &str, parameter: &str| json!({"messageId": id, "parameters": [parameter]});
    let kept =
        json!({"node": {"name": "n"}, "reason": reason("no.scale.down.node.pod.kube.system.unmovable", "dns-1")});
    let answer = report("node/n", entry(json!({"noScaleDown": {"nodes": [kept]}})));
    assert_eq!(finding(&answer, "node-pod-kube-system").unwrap()["facts"]["pod"], "kube-system/dns-1");

    let skipped =
        json!({"mig": {"nodepool": "big"}, "reason": reason("no.scale.up.mig.skipped", "max node group size reached")});
    let pods = json!({"podGroup": {"samplePod": {"name": "p", "namespace": "a"}}});
    let answer = report("pod/p", entry(json!({"noScaleUp": {"skippedMigs": [skipped], "unhandledPodGroups": [pods]}})));
    assert_says(&answer, "group big is at its maximum");
}

#[test]
fn a_described_node_shows_its_sum() {
    let described = |cpu: &str| {
        let text = format!(
            "Name:  n\nRoles:  <none>\nTaints:  <none>\nUnschedulable:  false\nAllocatable:\n  cpu:  4\n  memory:  16Gi\n\
            Allocated resources:\n  Resource  Requests     Limits\n  --------  --------     ------\n  cpu       {cpu}  0 (0%)\n"
        );
        rules(&report("node/n", text))
    };
    assert_eq!(described("3000m (75%)"), ["node-above-threshold"]);
    assert_eq!(described("1000m (25%)"), [""; 0]);
}

#[test]
fn every_wording_of_a_node_that_is_skipped() {
    for (line, rule) in [
        ("Skipping n - scale down disabled annotation found", "node-scale-down-disabled"),
        (
            "Skipping unready node n from delete consideration - scale-down of unready nodes is disabled",
            "node-scale-down-disabled",
        ),
        ("Skipped n from delete consideration - the node is not autoscaled", "node-not-autoscaled"),
    ] {
        assert_eq!(rules(&report("node/n", log(&[line]))), [rule], "{line}");
    }
}

#[test]
fn what_stopped_a_due_removal_outlasts_the_next_loops_hope() {
    let due = "n was unneeded for 11m0s";
    for (setback, rule) in [
        ("Skipping n - node group min size reached", "node-group-at-min"),
        ("Scale-down: couldn't delete node \"n\", err: pods remain", "node-removal-failed"),
        ("Problem with empty node deletion: failed to delete n: denied", "node-removal-failed"),
    ] {
        assert_eq!(rules(&report("node/n", log(&[due, setback, due]))), [rule], "{setback}");
    }
    let raised = ["Skipping n - node group min size reached", "node n may be removed"];
    assert_eq!(rules(&report("node/n", log(&raised))), ["node-removable"]);
}

#[test]
fn the_flags_in_a_log_replace_the_defaults() {
    let lines = ["FLAG: --scale-down-unneeded-time=\"30m0s\"", "n was unneeded for 11m0s"];
    assert_says(&report("node/n", log(&lines)), "will go in about 19m");
    assert_says(&report("node/n", log(&lines[1..])), "is due to go");
}

#[test]
fn pending_pods_pause_every_removal() {
    let status = |is_on| format!("Scale down status: unneededOnly={is_on} scaleDownForbidden={is_on}");
    assert_says(&report("node/n", log(&["n was unneeded for 11m0s", &status(true)])), "paused for pending pods");
    assert_eq!(rules(&report("node/n", log(&["n was unneeded for 11m0s", &status(false)]))), ["node-removable"]);
}

#[test]
fn an_error_stops_the_autoscaler_until_a_loop_gets_past_it() {
    let error = "Failed to regenerate ASG cache: no credentials";
    assert_eq!(rules(&report("scan", log(&[error]))), ["autoscaler-unhealthy"]);
    assert_eq!(rules(&report("scan", log(&[error, "Scale down status: scaleDownInCooldown=false"]))), [""; 0]);
}

#[test]
fn karpenters_drain_has_failed_only_once_it_lasts() {
    let began = |age| {
        rules(&report(
            "node/n",
            events(&[
                (age, "node/n", "DisruptionTerminating", "Disrupting Node: Underutilized"),
                (2, "node/n", "FailedDraining", "Failed to drain node, 5 pods are waiting to be evicted"),
                (1, "node/n", "DisruptionBlocked", "Node is deleting or marked for deletion"),
            ]),
        ))
    };
    assert_eq!(began(3), ["node-removable"]);
    assert_eq!(began(40), ["node-removal-failed"]);
}

#[test]
fn a_passing_state_does_not_hide_karpenters_recent_culprit() {
    let blamed_at = |age| {
        rules(&report(
            "node/n",
            events(&[
                (age, "node/n", "Unconsolidatable", "pdb shop/web prevents pod evictions"),
                (1, "node/n", "DisruptionBlocked", "Node is nominated for a pending pod"),
            ]),
        ))
    };
    assert_eq!(blamed_at(2), ["node-pod-pdb", "node-waiting"]);
    assert_eq!(blamed_at(50), ["node-waiting"]);
}

#[test]
fn a_pool_or_a_claim_can_be_asked_about() {
    let said = events(&[
        (1, "nodepool/a", "DisruptionBlocked", "No allowed disruptions due to blocking budget"),
        (1, "nodeclaim/b-x7k2p", "DisruptionBlocked", "pdb \"shop/web\" prevents pod evictions"),
    ]);
    assert_eq!(rules(&report("nodepool/a", &said)), ["node-scale-down-disabled"]);
    assert_eq!(rules(&report("nodeclaim/b-x7k2p", &said)), ["node-pod-pdb"]);
    assert_eq!(rules(&report("scan", &said)), ["node-pod-pdb", "node-scale-down-disabled"]);
}

#[test]
fn a_status_alone_is_summed_up() {
    let status = "time: 2026-05-09T10:00:00Z\nautoscalerStatus: Running\nnodeGroups:\n- name: a\n  health: {cloudProviderTarget: 3, minSize: 1, maxSize: 3}\n";
    for question in ["scan", "nodes", "cm/cluster-autoscaler-status"] {
        assert_says(&report(question, status), "1 group: 1 at the maximum, and 0 at or below the minimum");
    }
    for question in ["nodes", "nodes -n shop"] {
        let how_to_get = report(question, status)["gaps"][0]["howToGet"].to_string();
        assert!(how_to_get.contains("get nodes,pods") && how_to_get.contains("whyscale nodes"), "{how_to_get}");
    }
    assert_eq!(run("node/n -f -", status).status, Some(2));
    let skipping = log(&["Scale-down calculation: ignoring 5 nodes unremovable in the last 5m0s"]);
    assert_says(&report("nodes", skipping), "keeps 5 nodes");
}

#[test]
fn karpenters_decision_names_the_nodes_that_go() {
    let listed = json!([{"Node": {"name": "m"}}, {"Node": {"name": "n"}, "NodeClaim": {"name": "general-x7k2p"}}]);
    let old = "disrupting nodeclaim(s) via replace, terminating 2 nodes (3 pods) m/t3.large/spot, n/t3.large/spot and \
        replacing with on-demand node from types c5.large";
    for line in [json!({"message": "disrupting node(s)", "disrupted-nodes": listed}), json!({"message": old})] {
        let lines = karpenters_log(&[line]);
        assert_says(&report("node/n", &lines), "is being removed");
        assert_says(&report("nodes", &lines), "2 of 2 nodes will go");
    }
}

#[test]
fn a_cloud_that_runs_the_autoscaler_has_its_own_settings() {
    for (node, words) in [
        ("n", "--scale-down-utilization-threshold"),
        ("aks-main-1-vmss0", "in AKS's cluster autoscaler profile"),
        ("gke-prod-main-1-a", "optimize-utilization"),
    ] {
        let line = format!("Node {node} is not suitable for removal - cpu utilization too big (0.8)");
        let answer = report(&format!("node/{node}"), log(&[&line]));
        let advice = finding(&answer, "node-above-threshold").unwrap()["fixes"][0]["summary"].as_str().unwrap();
        assert!(advice.contains(words), "{advice}");
    }
}

#[test]
fn a_minimum_must_fall_below_the_groups_size() {
    for (sizes, goal) in
        [(" (current: 2, min: 4)", "to 1 or less,"), (" (current: 1, min: 1)", "to 0,"), ("", "below its size")]
    {
        let answer = report("node/n", log(&[&format!("Skipping n - node group min size reached{sizes}")]));
        let fix = finding(&answer, "node-group-at-min").unwrap()["fixes"][0]["summary"].to_string();
        assert!(fix.contains(goal), "{fix}");
    }
}

#[test]
fn the_nearest_miss_names_the_resources_that_the_log_does() {
    for (reasons, miss, fix) in [
        ("Insufficient example.com/gpu", "example.com/gpu.", "enough example.com/gpu."),
        ("Insufficient cpu, Insufficient memory", "cpu and memory.", "cpu and memory requests,"),
        ("Insufficient kubernetes.io/batch-cpu", "kubernetes.io/batch-cpu.", "batch-cpu request,"),
        ("Too many pods", "pods.", "maxPods"),
        ("node(s) had untolerated taint {a: b}", "taint.", "toleration"),
    ] {
        let line = format!("Pod a/b can't be scheduled on g, predicate checking error: {reasons}; debugInfo=");
        let answer = report("pod/b -n a", log(&["Pod a/b is unschedulable", &line]));
        assert_says(&answer, &format!("The nearest miss: {miss}"));
        let advice = finding(&answer, "scale-up-no-group-fits").unwrap()["fixes"].to_string();
        assert!(advice.contains(fix), "{advice}");
    }
}

#[test]
fn gke_names_every_resource_that_is_short() {
    let parameters = ["NodeResourcesFit", "Insufficient cpu", "Insufficient memory"];
    let rejected = json!({
        "mig": {"nodepool": "main"}, "reason": {"messageId": "no.scale.up.mig.failing.predicate", "parameters": parameters},
    });
    let group = json!({"podGroup": {"samplePod": {"name": "b", "namespace": "a"}}, "rejectedMigs": [rejected]});
    let status = json!({"measureTime": "1778320800", "noScaleUp": {"unhandledPodGroups": [group]}});
    let entry = json!({"jsonPayload": {"noDecisionStatus": status}});
    assert_says(&report("pod/b -n a", entry.to_string()), "cpu and memory");
}
