//! Pods that get no node, and the autoscalers that should give them one.

use serde_json::{Value, json};

use super::{autoscale, deployment, event_file, follow_gap, found, log_with, mend, paste_fix};
use crate::lab::{Lab, User};

#[test]
#[ignore = "needs a lab"]
fn a_pending_pod_is_tried_on_its_group() {
    let lab = Lab::start("");
    let admin = lab.namespace("nodes");
    admin.kubectl("cordon -l kubernetes.io/hostname");
    admin.kubectl("run waiting --image=app");
    let fires = |rule| found(&admin, "pod/waiting", rule);
    fires("autoscaler-unhealthy");
    assert!(admin.report("pod/waiting")["verdict"].as_str().unwrap().contains("waits for a node"));
    let unmanaged = found(&admin, "nodes", "node-not-autoscaled");
    assert!(!unmanaged["summary"].as_str().unwrap().contains("group"), "{unmanaged}");
    autoscale(&admin, 0);
    fires("scale-up-group-at-max");
    autoscale(&admin, 1);
    fires("scale-up-expected");
    let unready = log_with("Node group main is not ready for scaleup");
    let doubt = found(&admin, &format!("scan -f {}", unready.path().display()), "scale-up-backoff");
    assert!(paste_fix(&admin, &doubt, 0).contains("nodeGroups:"));

    let claim = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "missing"}}]);
    admin.kubectl(&format!("run stateful --image=app --overrides='{}'", json!({"spec": {"volumes": claim}})));
    paste_fix(&admin, &found(&admin, "pod/stateful", "scale-up-no-group-fits"), 0);
    let unschedulable = log_with(&format!("Pod {}/waiting is unschedulable", admin.namespace));
    follow_gap(&admin, "pod/waiting", &unschedulable, "autoscaler-status");
    follow_gap(&admin, "node/n", &log_with("Skipping n - node group min size reached"), "objects");

    the_autoscalers_own_fixes_work(&admin);
    karpenters_fixes_work(&admin);
}

fn the_autoscalers_own_fixes_work(admin: &User<'_>) {
    admin.kubectl("-n kube-system delete configmap cluster-autoscaler-status");
    admin.kubectl("uncordon -l kubernetes.io/hostname");
    let container =
        json!({"name": "main", "image": "cluster-autoscaler:v1.34.0", "resources": {"limits": {"memory": "10Mi"}}});
    admin.apply(&deployment("autoscaler", &json!({"containers": [container]}), &json!({})));
    admin.kubectl("scale deploy/autoscaler --replicas=0");
    admin.wait_for_pods("deploy/autoscaler", 0);
    mend(admin, "deploy/autoscaler", "autoscaler-unhealthy", 0);
    mend(admin, "deploy/autoscaler", "autoscaler-undersized", 0);

    let system = admin.lab.user("admin", "kube-system");
    system.deploy("cluster-autoscaler", 1);
    let pod = system.kubectl("get pods -l app=cluster-autoscaler -o jsonpath={.items[0].metadata.name}");
    system.set_pod_log(&pod, "I0509 10:00:01.000001       1 a.go:1] Skipping n - no node group config\n");
    follow_gap(
        admin,
        "scan",
        &log_with("Scale-down calculation: ignoring 1 nodes unremovable in the last 5m0s"),
        "autoscaler-log",
    );
}

fn karpenters_fixes_work(admin: &User<'_>) {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    for (kind, plural) in [("NodePool", "nodepools"), ("NodeClaim", "nodeclaims")] {
        let spec = json!({
            "group": "karpenter.sh", "scope": "Cluster", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        });
        let (kind, metadata) = ("CustomResourceDefinition", json!({"name": format!("{plural}.karpenter.sh")}));
        admin.apply(
            &json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec})
                .to_string(),
        );
    }
    admin.kubectl("wait --for=condition=Established --timeout=3m crd --all");
    let set_pool = |spec: Value, status: Value| {
        let metadata = json!({"name": "general"});
        admin.apply(&json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": metadata, "spec": spec, "status": status}).to_string());
    };
    admin.kubectl("label nodes --all karpenter.sh/nodepool=general");
    for disruption in [json!({"consolidateAfter": "Never"}), json!({"consolidationPolicy": "WhenEmpty"})] {
        set_pool(json!({"disruption": disruption}), json!({}));
        mend(admin, "nodes", "node-scale-down-disabled", 0);
    }
    set_pool(json!({"disruption": {"budgets": [{"nodes": "0"}]}}), json!({}));
    assert!(paste_fix(admin, &found(admin, "nodes", "node-scale-down-disabled"), 0).contains("budgets:"));

    admin.kubectl("cordon -l kubernetes.io/hostname");
    admin.kubectl("run late --image=app");
    set_pool(json!({"limits": {"cpu": "0"}}), json!({}));
    let edit = found(admin, "pod/late", "scale-up-group-at-max")["fixes"][0]["command"].as_str().unwrap().to_owned();
    admin.paste(&format!("KUBE_EDITOR=\"sed -i.old 's/cpu: \\\"0/cpu: \\\"9/'\" {edit}"));
    found(admin, "pod/late", "scale-up-expected");
    set_pool(json!({}), json!({"conditions": [{"type": "Ready", "status": "False", "reason": "NoSubnets"}]}));
    assert!(paste_fix(admin, &found(admin, "pod/late", "scale-up-backoff"), 0).contains("NoSubnets"));

    // An event need not name the pool.
    for (kind, reason, message, rule) in [
        ("Node", "Unconsolidatable", "Can't replace with a cheaper node", "node-not-consolidatable"),
        (
            "Pod",
            "FailedScheduling",
            "Failed to schedule pod, all instance types exceed limits",
            "scale-up-group-at-max",
        ),
    ] {
        let file = event_file(&json!({"kind": kind, "name": "a"}), reason, message);
        let told = found(admin, &format!("{kind}/a -f {}", file.path().display()), rule);
        assert!(paste_fix(admin, &told, 0).contains("general"));
        follow_gap(admin, &format!("{kind}/a"), &file, "objects");
    }
}
