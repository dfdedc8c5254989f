//! Wherever a password is planted, it is not in the archive; the settings of programs that scale are.

use serde_json::{Value, json};

use crate::common::{Run, whyscale};
use crate::saved::text_of;

fn collected(evidence: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("a.tar.gz");
    let run = Run::of(whyscale().args(["collect", "-f", "-", "--to"]).arg(&archive), evidence);
    assert_eq!(run.status, Some(0), "{run:?}");
    text_of(&archive)
}

#[track_caller]
fn assert_keeps(evidence: &str, kept: &[&str]) {
    assert!(evidence.contains("hunter2"));
    let text = collected(evidence);
    assert!(!text.contains("hunter2"), "{text}");
    for words in kept {
        assert!(text.contains(words), "{words} is not in {text}");
    }
}

fn pod_spec(image: &str, args: &[&str]) -> Value {
    let container = json!({
        "name": "app", "image": image, "command": ["run", "--key=hunter2"], "args": args,
        "env": [{"name": "PASSWORD", "value": "hunter2"}, {"name": "TZ", "value": "Asia/Tokyo"}],
        "livenessProbe": {"httpGet": {"httpHeaders": [{"name": "Authorization", "value": "hunter2"}]}},
        "lifecycle": {"preStop": {"exec": {"command": ["login", "hunter2"]}}},
        "resources": {"requests": {"cpu": "123m"}},
    });
    json!({"containers": [container], "initContainers": [container], "ephemeralContainers": [container],
        "volumes": [{"name": "v", "flexVolume": {"options": {"password": "hunter2"}}}]})
}

fn object(api_version: &str, kind: &str, spec: &Value) -> Value {
    let annotations = json!({
        "example.com/token": "hunter2",
        "kubernetes.io/change-cause": "kubectl set env PASSWORD=hunter2",
        "objectset.rio.cattle.io/applied": "hunter2",
        "kubectl.kubernetes.io/last-applied-configuration": json!({"spec": spec}).to_string(),
    });
    let metadata = json!({"name": "web", "namespace": "shop", "uid": "1", "annotations": annotations});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn deployment(image: &str, args: &[&str]) -> Value {
    let template = json!({"metadata": {"annotations": {"a": "hunter2"}}, "spec": pod_spec(image, args)});
    object("apps/v1", "Deployment", &json!({"replicas": 3, "template": template}))
}

#[test]
fn workloads_and_pods() {
    let web = deployment("app", &["--password", "hunter2", "--target=hunter2"]).to_string();
    assert_keeps(&web, &["123m", r#"{\"spec\":{\"replicas\":3}}"#]);
    assert!(!collected(&web).contains("Asia/Tokyo"));

    let mut pod = object("v1", "Pod", &pod_spec("app", &[]));
    let state = json!({"terminated": {"reason": "OOMKilled", "message": "hunter2"}});
    pod["status"] = json!({"containerStatuses": [{"name": "app", "restartCount": 1, "lastState": state}]});
    assert_keeps(&pod.to_string(), &["OOMKilled"]);
}

#[test]
fn programs_keep_their_own_settings() {
    let autoscaler = deployment("k8s/cluster-autoscaler:v1.30.0", &["--expander", "random", "--token=hunter2"]);
    assert_keeps(&autoscaler.to_string(), &["--expander=random"]);
    let run_on = deployment("k8s/cluster-autoscaler:v1.30.0", &["--expander=grpc --token=hunter2"]);
    assert_keeps(&run_on.to_string(), &["--expander=grpc"]);
    assert_keeps(&deployment("acs/kubernetes-cronhpa-controller", &[]).to_string(), &["Asia/Tokyo"]);

    for script in [
        "kubectl scale deploy web --token hunter2 --replicas=0; curl -u me:hunter2",
        "kubectl scale deploy/web --replicas=0 --server https://ci:hunter2@api.example",
        "kubectl scale deploy web --replicas=0 --token \\\n  hunter2",
        "kubectl scale deploy --insecure-skip-tls-verify web --replicas=0 > hunter2",
    ] {
        let template = json!({"spec": pod_spec("kubectl", &[script])});
        let spec = json!({"schedule": "0 22 * * *", "jobTemplate": {"spec": {"template": template}}});
        assert_keeps(&object("batch/v1", "CronJob", &spec).to_string(), &["scale deploy/web --replicas=0"]);
    }

    let sleep = json!({"suspendDeployments": false, "suspendStatefulSets": false, "patches": ["hunter2"]});
    let sleep = object("kube-green.com/v1alpha1", "SleepInfo", &sleep);
    assert_keeps(&sleep.to_string(), &["suspendDeployments", "suspendStatefulSets"]);
}

#[test]
fn a_programs_sidecar_keeps_no_flag() {
    let container = |name, flag: &str, value| json!({"name": name, "image": name, "args": [format!("--{flag}=$(VALUE)")], "env": [{"name": "VALUE", "value": value}]});
    let containers =
        [container("shipper", "target", "a/hunter2"), container("kube-downscaler", "default-uptime", "always")];
    let downscaler = object("apps/v1", "Deployment", &json!({"template": {"spec": {"containers": containers}}}));
    assert_keeps(&downscaler.to_string(), &["--default-uptime=always"]);
}

#[test]
fn other_kinds() {
    let trigger = json!({"type": "rabbitmq", "metadata": {"host": "hunter2", "activationValue": "17"}});
    let source =
        json!({"repoURL": "https://me:a/hunter2@git.example.com/shop?token=hunter2", "helm": {"values": "hunter2"}});
    let objects = [
        object("keda.sh/v1alpha1", "ScaledObject", &json!({"triggers": [trigger]})),
        object("argoproj.io/v1alpha1", "Application", &json!({"source": source})),
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", &json!({"values": {"password": "hunter2"}})),
        object("example.com/v1", "Database", &json!({"replicas": 2, "password": "hunter2", "template": "hunter2"})),
        json!({"kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"status": "hunter2"}}),
        json!({"kind": "Secret", "metadata": {"name": "hunter2"}, "stringData": {"password": "hunter2"}}),
        json!({"involvedObject": {"kind": "Pod", "name": "web"}, "reason": "Custom", "message": "hunter2"}),
    ];
    assert_keeps(&json!({"kind": "List", "items": objects}).to_string(), &["activationValue", "git.example.com/shop"]);
}

#[test]
fn audit_bodies() {
    let steps = json!([
        {"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": {"value": "hunter2"}},
        {"op": "replace", "path": "/spec", "value": {"replicas": 41, "password": "hunter2"}},
    ]);
    let note = json!({"webhook": "mutator", "patch": [{"path": "/spec/replicas"}, {"value": "hunter2"}]}).to_string();
    for body in [deployment("app", &[]), steps] {
        let record = json!({
            "auditID": "1", "verb": "patch", "requestURI": "/apis/apps/v1/namespaces/shop/deployments/web",
            "user": {"username": "ana", "extra": {"accessKeyId": ["hunter2"]}}, "stageTimestamp": "2026-05-09T10:00:00Z",
            "annotations": {"patch.webhook.admission.k8s.io/round_0_index_0": note, "other": "hunter2"},
            "responseStatus": {"code": 200, "message": "hunter2"},
            "requestObject": body, "responseObject": deployment("app", &[]),
        });
        assert_keeps(&record.to_string(), &["ana", "mutator"]);
    }
}

#[test]
fn pastes_and_logs() {
    let paste = "\
$ export PASSWORD=hunter2
$ kubectl describe deploy web
Name:                   web
Namespace:              shop
Annotations:            example.com/token: hunter2
Selector:               app=web
Replicas:               3 desired | 3 updated | 3 total | 3 available | 0 unavailable
StrategyType:           RollingUpdate
Pod Template:
  Labels:  app=web
  Containers:
   app:
    Image:  app:17
    Args:
      --password=hunter2
    Environment:
      PASSWORD:  hunter2
$ kubectl get cm cluster-autoscaler-status -o jsonpath={.data.status}
Cluster-autoscaler status at 2026-05-09 10:00:00 +0000 UTC:
Cluster-wide:
  Health:      Healthy (ready=3 unready=0 notStarted=0 longNotStarted=0 registered=3 longUnregistered=0)

My password is hunter2.

NodeGroups:
  Name:        workers
  Health:      Healthy (ready=3 registered=3 cloudProviderTarget=3 (minSize=1, maxSize=9))

Name:         api
Namespace:    shop
Node:         <none>
Status:       Pending
Containers:
  api:
    Image:  api:18
    Environment:
      PASSWORD:  hunter2
Volumes:
  config:
    Name:      hunter2
";
    for paste in [paste, &paste.replace("Name:         api\n", "Name:         api\n...\n")] {
        assert_keeps(paste, &["app:17", "registered=3", "maxSize=9", "api:18"]);
    }

    let log = "\
I0509 10:49:10.000000       1 flags.go:64] FLAG: --token=\"hunter2\"
I0509 10:49:11.687356       1 horizontal.go:691] Successful rescale of web, old size: 2, new size: 4, reason: cpu
";
    assert_keeps(log, &["new size: 4"]);
}

#[test]
fn a_log_line_keeps_the_fields_that_are_read() {
    let line = json!({
        "level": "INFO", "time": "2026-05-09T10:00:00Z", "logger": "controller", "message": "disrupting node(s)",
        "reason": "empty", "disrupted-nodes": [{"Node": {"name": "n1"}}], "splunk_token": "hunter2",
    });
    assert_keeps(&line.to_string(), &["n1"]);
}

#[test]
fn only_an_hpa_keeps_its_audited_spec() {
    let spec = json!({"replicas": 2, "scaleTargetRef": {"name": "web"}, "maxReplicas": 5, "password": "hunter2"});
    let record = json!({
        "auditID": "1", "verb": "update", "requestURI": "/apis/example.com/v1/namespaces/shop/scalers/web",
        "responseObject": {"spec": spec}, "stageTimestamp": "2026-05-09T10:00:00Z",
    });
    assert_keeps(&record.to_string(), &["scalers"]);
}

#[test]
fn a_flag_in_a_prompt_names_nothing() {
    let describe =
        "Reference:  Deployment/web\nMin replicas:  2\nMax replicas:  5\nDeployment pods:  5 current / 5 desired";
    assert_keeps(&format!("$ kubectl describe hpa -n shop --token hunter2\n{describe}\n"), &["maxReplicas"]);
}

#[test]
fn a_recorders_note_keeps_only_its_own_fields() {
    let note = json!({"whyscale": "alive", "at": "2026-05-09T10:00:00Z", "shipper_token": "hunter2"});
    let workload = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {}});
    assert_keeps(&format!("{workload}\n{note}\n"), &["alive", "2026-05-09T10:00:00Z"]);
}
