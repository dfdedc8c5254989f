//! Each change that an HPA rule suggests, pasted into a shell, has the effect that it promises.
//!
//! A sync takes seconds, so each test stages all of its faults before it waits for any.

use serde_json::{Value, json};

use crate::common::{self, finding};
use crate::lab::{CustomResource, Lab, User, eventually, wait_for};

pub fn workload(kind: &str, name: &str, replicas: u32) -> Value {
    let labels = json!({"app": name});
    let (version, selector) =
        if kind == "Deployment" { ("apps/v1", json!({"matchLabels": labels})) } else { ("v1", labels.clone()) };
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "app"}]}});
    json!({
        "apiVersion": version, "kind": kind, "metadata": {"name": name},
        "spec": {"replicas": replicas, "selector": selector, "template": template},
    })
}

/// Of the Deployment of that name. Its metric asks for 1 pod, and no window delays it. `spec` replaces fields.
pub fn hpa(name: &str, spec: Value) -> Value {
    let metric = json!({"metric": {"name": "queue"}, "target": {"type": "AverageValue", "averageValue": "10"}});
    let mut all = json!({
        "scaleTargetRef": target("apps/v1", "Deployment", name),
        "maxReplicas": 5,
        "metrics": [{"type": "External", "external": metric}],
        "behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}},
    });
    let Value::Object(fields) = spec else { panic!("a spec is a map") };
    all.as_object_mut().unwrap().extend(fields);
    json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": name}, "spec": all})
}

fn target(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "name": name})
}

fn utilization_of(resources: &[&str]) -> Value {
    let target = json!({"type": "Utilization", "averageUtilization": 50});
    resources.iter().map(|name| json!({"type": "Resource", "resource": {"name": name, "target": target}})).collect()
}

pub fn staged(objects: &[Value]) -> User<'static> {
    let user = Lab::common().namespace("hpa");
    user.lab.control("external", &format!("{}/queue 10", user.namespace));
    user.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    user
}

/// Waits for a rule to print a command with these words, and pastes it.
#[track_caller]
fn follow_rule(user: &User<'_>, args: &str, rule: &str, words: &str) {
    let command = wait_for(&format!("{rule} of {args}"), || {
        let report = user.report(args);
        let command = finding(&report, rule)?["fixes"][0]["command"].as_str()?;
        command.contains(words).then(|| command.to_owned())
    });
    user.follow(&command);
}

#[track_caller]
fn wait_for_condition(user: &User<'_>, name: &str, condition: &str) {
    user.kubectl(&format!("wait --timeout=3m --for=condition={condition} hpa/{name}"));
}

#[test]
#[ignore = "needs a lab"]
fn bounds_windows_and_policies_are_lifted() {
    let busy = json!([{"type": "External", "external": {
        "metric": {"name": "queue"}, "target": {"type": "AverageValue", "averageValue": "3"},
    }}]);
    let hpas = [
        ("idle", 3, json!({"minReplicas": 3})),
        ("full", 2, json!({"maxReplicas": 2, "metrics": busy})),
        ("tried", 2, json!({"maxReplicas": 2, "metrics": busy})),
        ("barred", 1, json!({"metrics": busy, "behavior": {"scaleUp": {"selectPolicy": "Disabled"}}})),
        ("waiting", 3, json!({"behavior": null})),
        ("moved", 1, json!({})),
        ("off", 0, json!({"minReplicas": 2})),
    ];
    let objects = hpas.map(|(name, replicas, spec)| [workload("Deployment", name, replicas), hpa(name, spec)]);
    let user = staged(objects.as_flattened());
    user.kubectl(r#"patch hpa/moved -p '{"spec":{"minReplicas":3}}'"#);

    follow_rule(&user, "hpa/off", "hpa-disabled-at-zero", "--replicas=2");
    follow_rule(&user, "hpa/idle", "hpa-at-min-replicas", "minReplicas");
    follow_rule(&user, "hpa/full", "hpa-at-max-replicas", "maxReplicas");
    follow_rule(&user, "hpa/barred", "hpa-rate-limited", "selectPolicy");
    follow_rule(&user, "hpa/waiting", "hpa-stabilizing", "stabilizationWindowSeconds");
    follow_rule(
        &user,
        &format!("hpa/moved --live -f {}", user.lab.audit_log().display()),
        "hpa-bounds-changed",
        "minReplicas",
    );
    let simulated = user.whyscale("simulate hpa/tried").stdout;
    user.follow(simulated.lines().find_map(|line| line.trim().strip_prefix("To fit")).expect(&simulated));

    for (name, replicas) in [("idle", 2), ("full", 4), ("tried", 4), ("barred", 4), ("moved", 1), ("off", 2)] {
        user.wait_for_pods(&format!("deploy/{name}"), replicas);
    }
    wait_for_condition(&user, "off", "ScalingActive");
    assert_eq!(user.get("hpa/waiting")["spec"]["behavior"]["scaleDown"]["stabilizationWindowSeconds"], 60);
}

/// A paste draws the commands out, since a real swing takes minutes.
#[test]
#[ignore = "needs a lab"]
fn longer_windows_hold_the_count() {
    const SWINGS: &str = "\
LAST SEEN   TYPE     REASON              OBJECT                        MESSAGE
90m         Normal   SuccessfulRescale   horizontalpodautoscaler/web   New size: 3; reason: All metrics below target
31m         Normal   ScalingReplicaSet   deployment/web                Scaled up replica set web-7f8c9d6b5c from 0 to 1
31m         Normal   ScalingReplicaSet   deployment/web                Scaled down replica set web-5d9c7b6f4d from 3 to 0
30m         Normal   SuccessfulRescale   horizontalpodautoscaler/web   New size: 5; reason: cpu resource above target
24m         Normal   SuccessfulRescale   horizontalpodautoscaler/web   New size: 2; reason: All metrics below target
20m         Normal   SuccessfulRescale   horizontalpodautoscaler/web   New size: 4; reason: cpu resource above target
14m         Normal   SuccessfulRescale   horizontalpodautoscaler/web   New size: 1; reason: All metrics below target
10m         Normal   SuccessfulRescale   horizontalpodautoscaler/web   New size: 3; reason: cpu resource above target

NAME   REFERENCE        TARGETS   MINPODS   MAXPODS   REPLICAS   AGE
web    Deployment/web   50%/50%   1         5         3          9d
";
    let user = Lab::common().namespace("hpa");
    let set_queue = |length: u32| user.lab.control("external", &format!("{}/queue {length}", user.namespace));
    set_queue(30);
    user.apply(&format!("{}{}", workload("Deployment", "web", 3), hpa("web", json!({}))));
    let report = common::report("hpa/web", SWINGS);
    for rule in ["hpa-flapping", "hpa-rollout-spike"] {
        user.follow(finding(&report, rule).expect(rule)["fixes"][0]["command"].as_str().unwrap());
    }
    wait_for_condition(&user, "web", "ScalingActive");

    for (length, reason) in [(50, "ScaleUpStabilized"), (10, "ScaleDownStabilized")] {
        set_queue(length);
        eventually(reason, || user.get("hpa/web")["status"]["conditions"][0]["reason"] == reason);
        assert_eq!(user.get("deploy/web")["spec"]["replicas"], 3);
    }
}

#[test]
#[ignore = "needs a lab"]
fn an_hpa_is_given_its_target_alone() {
    let admin = Lab::common().user("admin", "default");
    admin.define(&CustomResource::new("autoscaling.k8s.io/v1", "VerticalPodAutoscaler").short_name("vpa"));
    let references = [
        ("misnamed", target("apps/v1", "Deployment", "misnmaed")),
        ("misgrouped", target("extensions/v1beta1", "Deployment", "misgrouped")),
        ("misspelt", target("apps/v1", "DeployMent", "misspelt")),
        ("lower", target("apps/v1", "deployment", "lower")),
        ("doubled", target("apps/v1", "Deployment", "doubled")),
    ];
    let pairs =
        references.map(|(name, to)| [workload("Deployment", name, 1), hpa(name, json!({"scaleTargetRef": to}))]);
    let mut kedas = hpa("keda-hpa-doubled", json!({"scaleTargetRef": target("apps/v1", "Deployment", "doubled")}));
    kedas["metadata"]["labels"] = json!({"scaledobject.keda.sh/name": "doubled"});
    let others = [
        kedas,
        workload("Deployment", "sized", 1),
        hpa("sized", json!({"metrics": utilization_of(&["cpu"])})),
        json!({
            "apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler", "metadata": {"name": "sized"},
            "spec": {"targetRef": target("apps/v1", "Deployment", "sized")},
        }),
    ];
    let user = staged(&[pairs.as_flattened(), &others].concat());

    follow_rule(&user, "hpa/sized", "hpa-vpa-conflict", "updateMode");
    assert_eq!(finding(&user.report("hpa/sized"), "hpa-vpa-conflict"), None);
    for (name, field) in [("misnamed", "name"), ("misgrouped", "apiVersion"), ("misspelt", "kind")] {
        wait_for_condition(&user, name, "AbleToScale=False");
        follow_rule(&user, &format!("hpa/{name}"), "hpa-target-not-found", &format!("\"{field}\""));
    }
    follow_rule(&user, "hpa/doubled", "hpa-duplicate", "delete hpa/doubled");
    for name in ["misnamed", "misgrouped", "misspelt", "lower", "keda-hpa-doubled"] {
        wait_for_condition(&user, name, "ScalingActive");
    }
}

#[test]
#[ignore = "needs a lab"]
fn requests_reach_the_pods() {
    let on_memory = || json!({"metrics": utilization_of(&["memory"])});
    let mut of_controller = on_memory();
    of_controller["scaleTargetRef"] = target("v1", "ReplicationController", "legacy");
    let user = staged(&[
        workload("Deployment", "bare", 1),
        hpa("bare", json!({"metrics": utilization_of(&["cpu", "memory"])})),
        workload("Deployment", "paused", 1),
        hpa("paused", on_memory()),
        workload("Deployment", "evicted", 1),
        hpa("evicted", on_memory()),
        workload("ReplicationController", "legacy", 1),
        hpa("legacy", of_controller),
    ]);
    user.wait_for_pods("deploy/evicted", 1);
    let pod = user.kubectl("get pods -l app=evicted -o name");
    user.kubectl(&format!(r#"patch {pod} --subresource=status -p '{{"status":{{"phase":"Failed"}}}}'"#));
    user.kubectl("rollout pause deploy/paused");
    user.kubectl("set resources deploy/paused deploy/evicted rc/legacy --requests=memory=64Mi");

    let fixes = [
        ("bare", "--requests=cpu=10m,memory=16Mi"),
        ("paused", "rollout resume"),
        ("legacy", "delete pod/"),
        ("evicted", "delete pods "),
    ];
    for (name, words) in fixes {
        follow_rule(&user, &format!("hpa/{name}"), "hpa-missing-request", words);
    }
    for (name, _) in fixes {
        eventually("every metric's reading", || {
            let hpa = user.get(&format!("hpa/{name}"));
            let readings = hpa["status"]["currentMetrics"].as_array();
            readings.is_some_and(|readings| readings.iter().all(|reading| reading["type"] == "Resource"))
        });
    }
}
