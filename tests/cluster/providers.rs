//! The command that each platform's gap prints, pasted into a shell and run by `--fetch-logs`.

use itertools::{Itertools, iproduct};
use kubectl_whyscale::base::{Kind, ObjectRef, Source, Window};
use kubectl_whyscale::evidence::cluster::Platform;
use kubectl_whyscale::evidence::{Collector, Evidence, Present};
use kubectl_whyscale::platform::how_to_get;
use serde_json::{Value, json};

use crate::common;
use crate::mock::{Mock, Reply, audit_record, deployment, hpa, object, shop};
use crate::user::{User, assert_has, gap};

const WHEN: &str = "--now 2026-05-09T12:00:00Z --since 6h";
const EKS: &str = "arn:aws:eks:eu-west-1:123456789012:cluster/prod";

fn on_version(version: &'static str, objects: Vec<Value>) -> Mock {
    Mock::with(objects, move |request| {
        (request.path() == "/version").then(|| Reply::Json(json!({"gitVersion": version})))
    })
}

fn last_writer(report: &Value) -> &Value {
    &report["changes"].as_array().unwrap().last().unwrap()["actor"]["user"]
}

/// Checks that pasting the gap's command and `--fetch-logs` run `program` alike, and returns its arguments.
#[track_caller]
fn fetched_by(program: &str, user: &User) -> Vec<String> {
    user.install("kubectl", "", "/bin/cat > /dev/null");
    user.install(program, &audit_record(), "");
    let report = user.report(&format!("deploy/web {WHEN}"));
    assert!(user.calls(program).is_empty(), "nothing runs unasked");
    let how_to_get = gap(&report, "audit-log").1;
    assert!(how_to_get.lines().count() <= 10, "{how_to_get}");
    assert_eq!(user.paste(how_to_get).status, Some(0), "{how_to_get}");
    assert_eq!(user.calls("kubectl"), [["whyscale", "deploy/web", "-n", "shop", "--live", "-f", "-"]]);
    let pasted = user.calls(program).concat();

    assert_eq!(last_writer(&user.report(&format!("deploy/web {WHEN} --fetch-logs"))), "ana");
    let fetched = user.calls(program).concat();
    assert_eq!(pasted.iter().map(|word| word.replace("\n    ", " ")).collect_vec(), fetched);
    fetched
}

#[test]
fn eks() {
    let mock = Mock::serving(shop());
    assert_eq!(
        fetched_by("aws", &User::of(&mock).naming_the_cluster(EKS)).join("|"),
        "logs|tail|/aws/eks/prod/cluster|--since|2026-05-09T06:00:00Z|--region|eu-west-1|\
         --log-stream-name-prefix|kube-apiserver-audit|--filter-pattern|\
         { $.objectRef.namespace = \"shop\" && $.objectRef.name = \"web\" }"
    );
}

#[test]
fn gke() {
    let mock = Mock::serving(shop());
    assert_eq!(
        fetched_by("gcloud", &User::of(&mock).naming_the_cluster("gke_acme_europe-west1_prod")).join("|"),
        "logging|read|--format=json|--project|acme|resource.type=\"k8s_cluster\" \
         protoPayload.resourceName:\"namespaces/shop/deployments/web\" resource.labels.cluster_name=\"prod\" \
         resource.labels.location=\"europe-west1\" timestamp>=\"2026-05-09T06:00:00Z\""
    );
}

#[test]
fn aks_by_the_names_of_its_nodes() {
    let pod = object("v1", "Pod", "other", json!({"nodeName": "aks-pool-1-vmss000000"}));
    let mock = Mock::serving([shop(), vec![pod]].concat());
    let mut user = User::of(&mock);
    let unset = user.run("deploy/web --fetch-logs -o json");
    assert_has(&unset.stderr, "AKS_WORKSPACE_ID is not set");
    assert_has(gap(&unset.json(), "audit-log").1, "# Set AKS_WORKSPACE_ID to");

    user.variables.push(("AKS_WORKSPACE_ID", "w 1".into()));
    assert_eq!(
        fetched_by("az", &user).join("|"),
        "monitor|log-analytics|query|-o|json|-w|w 1|-t|2026-05-09T06:00:00Z/2026-05-09T12:00:00Z|--analytics-query|\
         AKSAuditAdmin | where ObjectRef.namespace == \"shop\" and ObjectRef.name == \"web\""
    );
}

#[test]
fn ack() {
    let mock = on_version("v1.30.1-aliyun.1", shop());
    let mut user = User::of(&mock);
    user.variables.push(("ACK_CLUSTER_ID", "c1".into()));
    assert_eq!(
        fetched_by("aliyunlog", &user).join("|"),
        "log|get_log_all|--project=k8s-log-c1|--logstore=audit-c1|--from_time=1778306400|--to_time=1778328000|\
         --query=objectRef.namespace: \"shop\" and objectRef.name: \"web\""
    );
}

#[test]
fn openshift() {
    let mut objects = shop();
    objects[0]["metadata"]["annotations"] = json!({"openshift.io/sa.scc.mcs": "s0"});
    let mock = Mock::serving(objects);
    assert_eq!(
        fetched_by("oc", &User::of(&mock)).join(" "),
        "adm node-logs --role=master --path=kube-apiserver/audit.log"
    );
}

#[test]
fn k3s_needs_a_person_on_the_node() {
    let mock = on_version("v1.31.1+k3s1", shop());
    let user = User::of(&mock);
    user.install("sudo", "", "");
    assert_has(gap(&user.report("deploy/web --fetch-logs"), "audit-log").1, "sudo cat /var/lib/rancher/k3s/");
    assert!(user.calls("sudo").is_empty());
}

fn kubeadm(flags: &[&str]) -> Mock {
    let api_servers = ["cp1", "cp2"].map(|node| {
        let spec = json!({"nodeName": node, "containers": [{"name": "kube-apiserver", "command": flags}]});
        let mut pod = object("v1", "Pod", &format!("kube-apiserver-{node}"), spec);
        pod["metadata"]["namespace"] = "kube-system".into();
        pod
    });
    Mock::serving([shop(), api_servers.to_vec()].concat())
}

#[test]
fn kubeadm_reads_every_api_server_through_the_node_proxy_only_when_asked() {
    let mock = kubeadm(&["--audit-policy-file=p", "--audit-log-path=/var/log/k8s/audit.log"]);
    let user = User::of(&mock);
    user.install("kubectl", &audit_record(), "/bin/cat > /dev/null");
    let report = user.report("deploy/web --context dev");
    assert_eq!((user.calls("kubectl").len(), mock.asked_for("/proxy")), (0, 0));
    user.paste(gap(&report, "audit-log").1);
    assert_eq!(user.calls("kubectl").len(), 3);

    assert_eq!(last_writer(&user.report("deploy/web --context dev --fetch-logs")), "ana");
    let call = |node| format!("--context=dev get --raw /api/v1/nodes/{node}/proxy/logs/k8s/audit.log");
    assert_eq!(user.calls("kubectl").iter().map(|words| words.join(" ")).collect_vec(), [call("cp1"), call("cp2")]);
}

#[test]
fn kubeadm_says_when_auditing_is_off() {
    let mock = kubeadm(&["--secure-port=6443"]);
    let user = User::of(&mock);
    assert_has(gap(&user.report("deploy/web"), "audit-log").1, "keeps no audit log");
    let checkup = user.report("doctor");
    assert_eq!(checkup["platform"], "kubeadm");
    assert_eq!(checkup["sources"].as_array().unwrap().last().unwrap()["detail"], "auditing is off");
}

#[test]
fn the_query_has_the_hpa_and_the_end_of_the_window() {
    let mock = Mock::serving([shop(), vec![hpa("scaler", "Deployment", "web")]].concat());
    let user = User::of(&mock).naming_the_cluster(EKS);
    user.install("aws", "", "");
    user.report(&format!("deploy/web {WHEN} --until 1h --fetch-logs"));
    let [audit, controller] = user.calls("aws").try_into().unwrap();
    assert_has(&audit.join(" "), "--start-time 1778306400000 --end-time 1778324400000");
    assert_has(&audit.join(" "), r#"($.objectRef.name = "web" || $.objectRef.name = "scaler")"#);
    assert_eq!(controller.last().unwrap(), "kube-controller-manager");
}

#[test]
fn a_deleted_workload_is_found_in_the_fetched_log() {
    let mock = Mock::serving(shop()[..1].to_vec());
    let user = User::of(&mock).naming_the_cluster(EKS);
    user.install("aws", &audit_record(), "");
    assert_eq!(last_writer(&user.report("deploy/web --fetch-logs")), "ana");
}

#[test]
fn a_program_that_is_missing_or_fails_leaves_a_gap() {
    let mock = Mock::serving(shop());
    let user = User::of(&mock).naming_the_cluster(EKS);
    assert_has(&user.run("deploy/web --fetch-logs").stderr, "the audit log was not fetched: cannot run aws");
    user.install("aws", "", "echo AccessDenied >&2; exit 254");
    let run = user.run("deploy/web --fetch-logs -o json");
    assert_has(gap(&run.json(), "audit-log").1, "aws logs tail");
    assert_has(&run.stderr, "aws failed (exit status: 254)");
    assert_has(&run.stderr, "AccessDenied");
}

#[test]
fn files_show_the_platform_and_a_hostile_name_stays_a_name() {
    const NAME: &str = r#"x" || a = "\'; > pwned $(y)"#;
    let mut node = object("v1", "Node", "n", json!({}));
    node["metadata"]["labels"] = json!({"alpha.eksctl.io/cluster-name": "prod"});
    let report = common::report("scan -n shop", format!("{node}\n{}\n", deployment(NAME, 0)));

    let user = User::of(&Mock::serving(Vec::new()));
    user.install("aws", "", "");
    user.install("kubectl", "", "");
    assert_eq!(user.paste(gap(&report, "audit-log").1).status, Some(0));
    let filter = r#"{ $.objectRef.namespace = "shop" && $.objectRef.name = "x\" || a = \"\\'; > pwned $(y)" }"#;
    assert_eq!(user.calls("aws")[0].last().unwrap(), filter);
    assert_eq!(user.calls("kubectl"), [["whyscale", &format!("deploy/{NAME}"), "-n", "shop", "-f", "-"]]);
    assert!(!user.file("pwned").exists());
}

#[test]
fn every_source_on_every_platform_has_a_short_command_that_a_shell_accepts() {
    use Platform::{Ack, Aks, Eks, Gke, K3s, Kubeadm, OpenShift};
    use Source::{AuditLog, AutoscalerLog, AutoscalerStatus, ControllerLog, Events, Metrics, Objects};
    let platforms = [Eks, Gke, Aks, Ack, OpenShift, K3s, Kubeadm].map(Some).into_iter().chain([None]);
    let sources = [AuditLog, Events, Objects, Metrics, ControllerLog, AutoscalerLog, AutoscalerStatus];
    let subjects =
        [Kind::Deployment, Kind::Pod, Kind::Node].map(|kind| Some(ObjectRef::new(kind, Some("shop"), "it's")));
    let mut script = String::new();
    for (platform, is_live, source, subject) in
        iproduct!(platforms, [false, true], sources, subjects.iter().chain([&None]))
    {
        let mut seen = Collector::default();
        (seen.cluster.platform, seen.cluster.is_live) = (platform, is_live);
        let evidence = Evidence::build(seen, Present::Exactly("2026-05-09T12:00:00Z".parse().unwrap()));
        let shell = how_to_get(&evidence, source, subject.as_ref(), Window::default());
        assert!(shell.lines().count() <= 10 && shell.contains("kubectl whyscale"), "{shell}");
        let is_unsafe_comment = |line: &str| line.starts_with('#') && line.contains(['\'', '"', '`', '(', ';', '$']);
        assert!(!shell.lines().any(is_unsafe_comment), "{shell}");
        script.extend([&shell, "\n"]);
    }
    let checked = common::Run::of(std::process::Command::new("/bin/sh").arg("-n"), script);
    assert_eq!((checked.status, checked.stderr.as_str()), (Some(0), ""));
}

#[test]
fn a_gap_about_nodes_asks_the_same_question_with_karpenters_objects() {
    let nodes = ["n1", "n2"].map(|name| {
        let mut node = object("v1", "Node", name, json!({}));
        node["metadata"]["labels"] = json!({"karpenter.sh/nodepool": "spot"});
        format!("{node}\n")
    });
    let report = common::report("nodes", nodes.concat());
    assert_has(gap(&report, "objects").1, ",nodepools,nodeclaims");
    assert_has(gap(&report, "objects").1, "kubectl whyscale nodes -f -");
}
