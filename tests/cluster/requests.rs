//! What is asked of the API server, and what becomes of a request that fails.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::common::finding;
use crate::mock::{Mock, Reply, Request, deployment, hpa, object, shop};
use crate::user::{User, assert_has, gap};

fn shop_with(more: impl IntoIterator<Item = Value>) -> Vec<Value> {
    shop().into_iter().chain(more).collect()
}

fn failing(part: &'static str, code: u16) -> impl Fn(&Request) -> Option<Reply> {
    move |request| request.url.contains(part).then_some(Reply::Status(code))
}

#[test]
fn a_list_is_read_page_by_page_and_begun_again_when_it_expires() {
    let starts = AtomicUsize::new(0);
    let mock = Mock::with(shop(), move |request| {
        let page = |name, next: &str| {
            Reply::Json(
                json!({"kind": "DeploymentList", "metadata": {"continue": next}, "items": [deployment(name, 0)]}),
            )
        };
        request.path().ends_with("/deployments").then(|| match request.url.split_once("continue=") {
            None if starts.fetch_add(1, Ordering::Relaxed) == 0 => page("deleted-meanwhile", "old"),
            None => page("first", "new"),
            Some((_, "new")) => page("second", ""),
            Some(_) => Reply::Status(410),
        })
    });
    let report = User::of(&mock).report("scan");
    let at_zero = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "scaled-to-zero");
    assert_eq!(at_zero.map(|finding| &finding["subject"]["name"]).collect::<Vec<_>>(), ["first", "second"]);
}

#[test]
fn a_busy_server_is_asked_again() {
    let tries = AtomicUsize::new(0);
    let mock = Mock::with(shop(), move |request| {
        (request.path().ends_with("/web") && tries.fetch_add(1, Ordering::Relaxed) < 2).then_some(Reply::Status(429))
    });
    assert!(finding(&User::of(&mock).report("deploy/web"), "scaled-to-zero").is_some());
    assert_eq!(mock.asked_for("/deployments/web"), 3);
}

#[test]
fn the_number_of_requests_does_not_grow_with_the_namespace() {
    let requests = |question, size| {
        let workloads = (0..size).flat_map(|number| {
            let name = format!("app-{number}");
            let mut workload = deployment(&name, 1);
            workload["metadata"]["labels"] = json!({
                "argocd.argoproj.io/instance": name,
                "kustomize.toolkit.fluxcd.io/name": name,
                "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
            });
            [workload, hpa(&name, "Deployment", &name), object("v1", "Pod", &name, json!({"nodeName": "n"}))]
        });
        let mock = Mock::serving(shop_with(workloads));
        assert_eq!(User::of(&mock).run(question).status, Some(0), "{question}");
        mock.requests().len()
    };
    for question in ["deploy/app-0", "hpa/app-0", "scan", "-A"] {
        assert_eq!(requests(question, 1), requests(question, 40), "{question}");
    }
}

#[test]
fn one_workload_needs_only_its_own_pods_and_no_metrics() {
    let mock = Mock::serving(shop());
    User::of(&mock).report("deploy/web");
    assert_eq!((mock.asked_for("/shop/pods"), mock.asked_for("/shop/pods?&labelSelector=app=web")), (1, 1));
    assert_eq!(
        mock.asked_for("/nodes") + mock.asked_for("/deployments?") + mock.asked_for("metrics.k8s.io/v1beta1/"),
        0
    );
}

#[test]
fn an_hpa_that_is_only_in_a_file_leads_to_its_live_target() {
    let mock = Mock::serving(shop());
    let mut manifest = hpa("new", "Deployment", "web");
    manifest["metadata"] = json!({"name": "new"});
    assert_eq!(User::of(&mock).pipe("hpa/new -f - --live", &manifest.to_string()).status, Some(0));
    assert_eq!(
        (mock.asked_for("/shop/pods?&labelSelector=app=web"), mock.asked_for("metrics.k8s.io/v1beta1/")),
        (1, 1)
    );
}

#[test]
fn nothing_makes_it_ask_for_a_secret() {
    let mut owned = deployment("owned", 1);
    owned["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "v1", "kind": "Secret", "name": "key", "controller": true}]);
    owned["metadata"]["labels"] = json!({"kustomize.toolkit.fluxcd.io/name": "key", "kustomize.toolkit.fluxcd.io/namespace": "shop/secrets/key?"});
    let mock = Mock::serving(shop_with([owned, hpa("odd", "Secret", "key")]));
    let user = User::of(&mock);
    for question in ["deploy/owned", "hpa/odd", "-A", "doctor"] {
        assert_eq!(user.run(question).status, Some(0), "{question}");
    }
    assert_has(&user.error("secret/key"), "never read");
    assert_has(&user.error("deploy/web -n shop/secrets/key?"), "cannot be the name of a namespace");
    assert_has(&user.error("doctor -n Shop"), "cannot be the name of a namespace");
    assert_eq!(mock.asked_for("secrets"), 0);
    assert!(mock.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn doctor_says_that_a_namespace_does_not_exist_if_it_may_ask() {
    let mock = Mock::serving(shop());
    assert_has(&User::of(&mock).error("doctor -n shpo"), "the cluster has no namespace shpo");
    assert_eq!(User::of(&mock).run("doctor -n shpo --print rbac").status, Some(0));
    let secretive = Mock::with(shop(), failing("/namespaces/shpo", 403));
    assert_eq!(User::of(&secretive).run("doctor -n shpo").status, Some(0));
}

#[test]
fn doctor_refuses_a_format_before_it_asks_anything() {
    let mock = Mock::serving(shop());
    assert_has(&User::of(&mock).error("doctor -o html"), "text or json");
    assert!(mock.requests().is_empty());
}

#[test]
fn a_refused_list_is_a_gap_and_proves_nothing() {
    let rules_out_hpa = |report: &Value| report["ruledOut"].to_string().contains("an HPA");
    assert!(rules_out_hpa(&User::of(&Mock::serving(shop())).report("deploy/web")));

    let report = User::of(&Mock::with(shop(), failing("/horizontalpodautoscalers", 403))).report("deploy/web");
    let expected = "You may not read horizontalpodautoscalers in namespace shop (403).";
    assert_eq!(gap(&report, "objects"), (expected, "kubectl whyscale doctor -n shop"));
    assert!(!rules_out_hpa(&report));
}

#[test]
fn a_list_that_breaks_is_a_gap_with_the_cause() {
    let report = User::of(&Mock::with(shop(), failing("/events", 500))).report("deploy/web");
    assert_eq!(gap(&report, "events").0, "Reading events in namespace shop failed: the mock says no (500).");
}

#[test]
fn a_token_in_the_servers_complaint_is_not_archived() {
    let complaint = r#"conversion webhook failed: Post "https://hook.example/convert?key=hunter2": EOF"#;
    let mock = Mock::with(shop(), move |request| request.url.contains("/events").then_some(Reply::Fault(complaint)));
    let user = User::of(&mock);
    user.run("collect deploy/web --to a.tar.gz");
    assert_has(gap(&user.report("deploy/web -f a.tar.gz"), "events").0, r#"convert?redacted": EOF"#);
}

#[test]
fn a_refused_subject_is_not_called_missing() {
    let mock = Mock::with(shop(), failing("/deployments", 403));
    let user = User::of(&mock);
    assert_has(gap(&user.report("deploy/web"), "objects").0, "You may not read deploy/web");
    assert_has(&user.error("deploy"), "you may not read deployments in namespace shop");
    assert_has(&User::of(&Mock::with(shop(), failing("/shop", 403))).error("scan"), "you may not read workloads");
}

#[test]
fn a_wrong_name_type_or_namespace_gets_the_right_one() {
    let mock = Mock::serving(shop_with([deployment("checkout", 1)]));
    let user = User::of(&mock);
    assert_has(&user.error("deploy/chekout"), "Did you mean deploy/checkout -n shop");
    assert_has(&user.error("deploy/web -n default"), "Did you mean deploy/web -n shop");
    assert_has(&user.error("deploymnets/web"), "no resource type deploymnets. Did you mean deployments?");
    assert_has(&user.error("-n shpo"), "no namespace shpo");
    assert_eq!(user.run("deploy/web -A").status, Some(0));
}

#[test]
fn a_metrics_api_that_is_down_shows_without_the_right_to_read_apiservices() {
    let objects = || shop_with([deployment("api", 2), hpa("api", "Deployment", "api")]);
    let with_metrics = |is_down: bool| {
        let mock = Mock::with(objects(), move |request| {
            failing("/apiservices", 403)(request)
                .or_else(|| failing("/apis/metrics.k8s.io/", 503)(request).filter(|_| is_down))
        });
        finding(&User::of(&mock).report("hpa/api"), "hpa-metrics-api-unavailable").is_some()
    };
    assert!(with_metrics(true));
    assert!(!with_metrics(false));
}

#[test]
fn the_node_autoscalers_log_and_status_are_read_where_it_runs() {
    let container = json!({"name": "ca", "image": "cluster-autoscaler:v1.32.0", "command": ["./cluster-autoscaler", "--namespace=shop"]});
    let autoscaler = object("v1", "Pod", "ca-1", json!({"nodeName": "n1", "containers": [container]}));
    let mock = Mock::with(shop_with([autoscaler, object("v1", "Node", "n1", json!({}))]), |request| {
        request.path().ends_with("/ca-1/log").then(|| Reply::Text(String::new()))
    });
    assert_has(&User::of(&mock).report("nodes")["coverage"].to_string(), "autoscaler-log");
    assert_eq!(mock.asked_for("/namespaces/shop/pods/ca-1/log?&container=ca&sinceSeconds=900"), 1);
    assert_eq!(mock.asked_for("/namespaces/shop/configmaps/cluster-autoscaler-status"), 1);
}

#[test]
fn a_group_that_is_not_described_is_a_gap() {
    let gaps = |group| User::of(&Mock::with(shop(), failing(group, 503))).report("deploy/web")["gaps"].to_string();
    assert_has(&gaps("/apis/argoproj.io/v1alpha1"), "API groups that did not answer: argoproj.io.");
    assert!(!gaps("/apis/metrics.k8s.io/v1beta1").contains("API groups"));
}
