//! Why an HPA cannot decide.

use serde_json::json;

use crate::common::{finding, report};
use crate::shop::Shop;

const HPA: &str = "HorizontalPodAutoscaler";
const DOWN: &str = "unable to get metrics for resource cpu: the server is currently unable to handle the request";
const EMPTY: &str = "unable to get metrics for resource cpu: no metrics returned from resource metrics API";

#[test]
fn an_api_that_is_down_is_not_one_that_is_empty() {
    assert!(Shop::failing(DOWN).verdict().ends_with("the resource metrics API is down."));
    Shop::failing(DOWN).lacks("hpa-no-metric-data");
    Shop::failing(EMPTY).finds("hpa-no-metric-data");
    Shop::failing(EMPTY).lacks("hpa-metrics-api-unavailable");
}

#[test]
fn a_warning_that_the_status_has_outlived_is_not_current() {
    let warned = |count| Shop::at(3, 50).with_event(HPA, "11:59:00", count, "FailedGetResourceMetric", DOWN);
    assert_eq!(warned(400).finds("hpa-metrics-api-unavailable")["active"], false);
    assert!(warned(400).verdict().starts_with("Nothing is wrong."));
    warned(2).lacks("hpa-metrics-api-unavailable");
    assert!(warned(2).report()["ruledOut"].to_string().contains("they are over for now"));
}

#[test]
fn a_later_failure_replaces_an_earlier_one() {
    let shop = Shop::failing(EMPTY).with_event(HPA, "11:58:00", 400, "FailedGetResourceMetric", DOWN);
    assert_eq!(shop.finds("hpa-metrics-api-unavailable")["active"], false);
}

#[test]
fn a_failing_metric_blocks_only_a_fall() {
    let error = "unable to get external metric shop/lag/nil: no metrics returned from external metrics API";
    let blocked = Shop::at(4, 5).external("lag", "averageValue", None).stopped("FailedGetExternalMetric", error);
    assert_eq!(blocked.finds("hpa-scale-down-blocked")["explainedBy"], "hpa-no-metric-data");
    let busy = Shop::at(4, 50).external("lag", "averageValue", None).with_event(
        HPA,
        "11:59:50",
        90,
        "FailedGetExternalMetric",
        error,
    );
    busy.lacks("hpa-scale-down-blocked");
    assert_eq!(busy.finds("hpa-no-metric-data")["active"], true);
}

#[test]
fn only_a_young_hpa_is_told_to_wait() {
    let aged = |age| {
        let row = format!(
            "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web <unknown>/70% 1 5 0 {age}\n"
        );
        report("hpa/web", row)
    };
    assert_eq!(finding(&aged("4s"), "hpa-not-yet-synced").unwrap()["confidence"], "confirmed");
    assert_eq!(finding(&aged("4d"), "hpa-not-yet-synced"), None);
    assert!(aged("4d")["findings"].as_array().unwrap().iter().all(|found| found["confidence"] == "possible"));
    assert_eq!(Shop::at(3, 50).set("/status", json!({})).finds("hpa-not-yet-synced")["severity"], "warning");
}

#[test]
fn an_hpa_at_zero_is_disabled_unless_keda_owns_it_or_it_has_been_started() {
    let disabled = |replicas| Shop::at(replicas, 0).stopped("ScalingDisabled", "");
    disabled(0).finds("hpa-disabled-at-zero");
    disabled(2).lacks("hpa-disabled-at-zero");
    disabled(0).set("/metadata/labels", json!({"scaledobject.keda.sh/name": "web"})).lacks("hpa-disabled-at-zero");
}

#[test]
fn a_second_hpa_counts_only_while_it_exists() {
    let mut second = Shop::at(3, 50).hpa;
    second["metadata"]["name"] = "web-old".into();
    assert_eq!(Shop::at(3, 50).with(second).finds("hpa-duplicate")["facts"]["hpas"], json!(["web", "web-old"]));
    let error = "pods by selector app=web are controlled by multiple HPAs: [shop/web shop/web-old]";
    Shop::at(3, 50).with_event(HPA, "11:50:00", 30, "AmbiguousSelector", error).lacks("hpa-duplicate");
}

#[test]
fn a_canary_overlaps_only_while_it_has_pods() {
    let with_canary = |replicas| {
        let mut canary = Shop::at(replicas, 50).deployment;
        canary["metadata"]["name"] = "canary".into();
        Shop::at(3, 50).with(canary)
    };
    with_canary(1).finds("hpa-selector-overlap");
    with_canary(0).lacks("hpa-selector-overlap");
}

#[test]
fn a_vpa_conflicts_through_the_containers_that_it_controls() {
    let sparing = |container| {
        Shop::at(3, 50).with(json!({
            "apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler", "metadata": {"name": "web", "namespace": "shop"},
            "spec": {
                "targetRef": {"kind": "Deployment", "name": "web"},
                "resourcePolicy": {"containerPolicies": [{"containerName": container, "mode": "Off"}]},
            },
        }))
    };
    sparing("proxy").finds("hpa-vpa-conflict");
    sparing("app").lacks("hpa-vpa-conflict");
}

#[test]
fn unknown_beside_pending_pods_is_their_symptom() {
    let with_pod = |state| {
        let paste = format!(
            "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web <unknown>/50% 1 5 1 20m\n\n\
             NAME READY STATUS RESTARTS AGE\nweb-5d9c7b6f4d-bbbbb {state} 0 20m\n"
        );
        report("deploy/web", paste)
    };
    assert_eq!(finding(&with_pod("0/1 Pending"), "hpa-no-metric-data").unwrap()["explainedBy"], "pods-not-ready");
    assert_eq!(finding(&with_pod("1/1 Running"), "hpa-no-metric-data"), None);
}

#[test]
fn a_condition_without_its_cause_takes_it_from_a_recent_warning() {
    let cut_short = || Shop::failing("failed to get cpu utilization: ...");
    let warned_at = |time| cut_short().with_event(HPA, time, 40, "FailedGetResourceMetric", DOWN);
    assert!(warned_at("11:59:50").verdict().ends_with("the resource metrics API is down."));
    let stale = warned_at("11:00:00").rescaled("11:30:00", 3, "All metrics below target");
    for shop in [cut_short(), stale] {
        assert!(shop.verdict().ends_with("cannot read CPU, and this output does not say why."));
    }
}

#[test]
fn only_cpu_and_memory_are_resources() {
    let shop = Shop::failing(&EMPTY.replace("cpu", "requests")).set("/spec/metrics/0/resource/name", "requests".into());
    assert!(shop.verdict().ends_with("only CPU and memory are measured so."));
}

#[test]
fn an_adapter_that_is_up_is_not_called_missing() {
    let error = "unable to get external metric shop/lag/nil: the server could not find the requested resource";
    let shop = || Shop::at(4, 5).external("lag", "averageValue", None).stopped("FailedGetExternalMetric", error);
    shop().finds("hpa-metrics-api-unavailable");
    let registered = shop().with(json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService",
        "metadata": {"name": "v1beta1.external.metrics.k8s.io", "uid": "u"},
        "status": {"conditions": [{"type": "Available", "status": "True"}]},
    }));
    registered.lacks("hpa-metrics-api-unavailable");
    registered.finds("hpa-no-metric-data");
}

fn row(cells: &str) -> serde_json::Value {
    report("hpa/web", format!("NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web {cells} 3d\n"))
}

#[test]
fn a_row_with_one_unknown_metric_is_one_problem() {
    let report = row("cpu: 5%/50%, <unknown>/30 (avg) 1 10 4");
    assert!(report["verdict"].as_str().unwrap().contains("cannot read the second metric"));
    assert!(finding(&report, "hpa-scale-down-blocked").unwrap()["explainedBy"].is_string());
}

#[test]
fn a_row_s_zero_is_a_count_only_beside_a_reading() {
    assert!(finding(&row("12%/50% 2 10 0"), "hpa-disabled-at-zero").is_some());
    assert_eq!(finding(&row("<unknown>/50% 2 10 0"), "hpa-disabled-at-zero"), None);
}

#[test]
fn a_row_outside_its_bounds_is_said_to_be() {
    assert!(row("12%/50% 3 10 1")["verdict"].as_str().unwrap().starts_with("web has 1 pod, below its minimum of 3"));
}

#[test]
fn a_list_of_hpas_that_was_cut_names_none() {
    let shop = Shop::at(3, 50).stopped("AmbiguousSelector", "are controlled by multiple HPAs: [shop/web shop/we");
    assert!(shop.verdict().ends_with("because several HPAs control its pods."));
}

#[test]
fn a_paste_that_stops_before_the_conditions_does_not_show_that_there_are_none() {
    let confidence = |rest: &str| {
        let described = format!(
            "Name: web\nReference: Deployment/web\nMetrics: ( current / target )\n  \
             resource memory on pods:  <unknown> / 1Gi\nMin replicas: 1\nMax replicas: 5\n\
             Deployment pods: 0 current / 0 desired\n{rest}"
        );
        finding(&report("hpa/web", described), "hpa-not-yet-synced").unwrap()["confidence"].clone()
    };
    assert_eq!(confidence("Events: <none>\n"), "likely");
    assert_eq!(confidence(""), "possible");
}

#[test]
fn a_row_that_has_had_time_to_sync_may_have_lost_its_target() {
    let confidence = |age: &str, other_row: &str| {
        let header = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE";
        let table = format!("{header}\nweb Deployment/web <unknown>/70% 1 5 0 {age}\n{other_row}");
        finding(&report("hpa/web", table), "hpa-not-yet-synced").unwrap()["confidence"].clone()
    };
    assert_eq!(confidence("12s", "api Deployment/api 9%/70% 1 5 1 3d\n"), "likely");
    assert_eq!(confidence("12s", "api Deployment/api 9%/70% 1 5 1 12s\n"), "possible");
    assert_eq!(confidence("40s", ""), "possible");
}

#[test]
fn old_readings_do_not_make_an_outage_a_partial_one() {
    let frozen = || Shop::at(4, 20).measuring("memory", 30, 80).stopped("FailedGetResourceMetric", DOWN);
    assert!(frozen().verdict().starts_with("shop/web cannot autoscale"));
    assert!(frozen().external("lag", "averageValue", Some("1")).verdict().starts_with("shop/web cannot scale down"));
}

#[test]
fn hpas_that_all_have_readings_are_not_called_stopped() {
    let verdict = |reading: &str| {
        let rows = ["web", "old"].map(|name| format!("{name} Deployment/web {reading}/50% 1 9 4 3d\n")).concat();
        report("hpa/web", format!("NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\n{rows}"))["verdict"].to_string()
    };
    assert!(verdict("40%").contains("may be pulled both ways"));
    assert!(verdict("<unknown>").contains("cannot autoscale"));
}

#[test]
fn a_pod_whose_name_was_cut_is_not_another_workload_s() {
    let of_pod = |name: &str| Shop::failing(&format!("missing request for cpu in container app of Pod {name}"));
    of_pod("we").lacks("hpa-selector-overlap");
    of_pod("purge-x4mtq").finds("hpa-selector-overlap");
}

#[test]
fn requests_of_zero_are_not_taken_for_a_warm_up() {
    let young = |error| Shop::failing(error).set("/metadata/creationTimestamp", "2027-03-01T11:59:30Z".into());
    young(EMPTY).finds("hpa-not-yet-synced");
    young("no metrics returned matched known pods").lacks("hpa-not-yet-synced");
}

#[test]
fn an_adapter_s_404_does_not_prove_that_it_is_absent() {
    let of = |api: &str, error: &str| {
        let error = format!("unable to get metric lag: unable to fetch metrics from {api} metrics API: {error}");
        let reason = if api == "custom" { "FailedGetPodsMetric" } else { "FailedGetExternalMetric" };
        Shop::at(3, 20).stopped(reason, &error).finds("hpa-metrics-api-unavailable")
    };
    for api in ["custom", "external"] {
        let found = of(api, "the server could not find the requested resource");
        assert_eq!(found["confidence"], "likely");
        assert!(found["summary"].as_str().unwrap().ends_with("not installed, or without this metric."));
    }
    assert_eq!(of("custom", "no custom metrics API (custom.metrics.k8s.io) registered")["confidence"], "confirmed");
}

#[test]
fn a_few_failures_over_hours_are_no_lasting_outage() {
    let active = |age: &str| {
        let events = format!(
            "LAST SEEN   TYPE   REASON   OBJECT   MESSAGE\n\
             {age}   Warning   FailedGetResourceMetric   horizontalpodautoscaler/web   {DOWN}\n"
        );
        let found = finding(&report("hpa/web", events), "hpa-metrics-api-unavailable").unwrap().clone();
        (found["active"].as_bool(), found["summary"].as_str().unwrap().contains("at times"))
    };
    assert_eq!(active("11m (x20 over 3h)"), (None, true));
    assert_eq!(active("11m (x670 over 3h)"), (Some(true), false));
    assert_eq!(active("9s (x20 over 3h)"), (Some(true), false));
}

#[test]
fn a_reading_of_memory_clears_the_api_that_cpu_comes_from() {
    let row =
        "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web <unknown>/70%, 9%/60% 2 9 2 3d\n";
    let text = crate::common::run("hpa/web -f -", row).stdout;
    assert!(text.contains("has no request") && !text.contains("absent or down"), "{text}");
    assert!(text.find("<unknown>").unwrap() < text.find("9%").unwrap() && text.contains("minimum 2 → 2"), "{text}");
}

#[test]
fn a_container_without_a_sample_is_misnamed_only_if_the_pods_lack_it() {
    let verdict = |container: &str| {
        let target = json!({"type": "Utilization", "averageUtilization": 50});
        let source = json!({"name": "cpu", "container": container, "target": target});
        let error = format!("container {container} not present in metrics for pod shop/web-5d9c7b6f4d-x4mtq");
        Shop::failing("")
            .stopped("FailedGetContainerResourceMetric", &error)
            .set("/spec/metrics/0", json!({"type": "ContainerResource", "containerResource": source}))
            .verdict()
    };
    assert!(verdict("ap").ends_with("which its pods lack."));
    assert!(verdict("app").contains("a pod has no running container app"));
}

#[test]
fn a_target_at_0_is_suspected_where_the_paste_ends_before_the_count() {
    let suspects_0 = |end: &str| {
        let paste = "Name: web\nNamespace: shop\nReference: Deployment/web\nMetrics: ( current / target )\n  \
            \"lag\" (target value):  <unknown> / 30\nMin replicas: 1\nMax replicas: 9\n";
        crate::common::run("hpa/web -f -", format!("{paste}{end}")).stdout.contains("the target is at 0")
    };
    assert!(suspects_0(""));
    assert!(!suspects_0("Deployment pods: 3 current / 3 desired\n"));
}

#[test]
fn an_external_metric_is_asked_for_with_its_selector() {
    let error = "unable to get external metric shop/lag/nil: no metrics returned from external metrics API";
    let shop = || Shop::at(3, 50).external("lag", "value", None).stopped("FailedGetExternalMetric", error);
    let command = |shop: Shop| shop.finds("hpa-no-metric-data")["fixes"][0]["command"].as_str().unwrap().to_owned();
    assert!(command(shop()).ends_with("/shop/lag"));
    let selecting = shop().set("/spec/metrics/1/external/metric/selector", json!({"matchLabels": {"queue": "a"}}));
    assert!(command(selecting).ends_with("/shop/lag?labelSelector=queue%3Da'"));

    // `describe` shows no selector, but KEDA's is always the same.
    let described =
        std::fs::read(crate::common::testdata("cases/writers/keda-trigger-login-refused/describe.txt")).unwrap();
    let kedas = crate::common::report("deploy/thumbnailer", described).to_string();
    assert!(kedas.contains("?labelSelector=scaledobject.keda.sh%2Fname%3Dthumbnailer-queue'"));
}

#[test]
fn a_reading_that_was_cut_from_a_paste_has_not_failed() {
    let is_unread = |entry: &str| {
        let paste = format!(
            "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: web\n  uid: a\nspec:\n  \
             maxReplicas: 5\n  metrics:\n  - type: Resource\n    resource:\n      name: cpu\n      target:\n        \
             averageUtilization: 50\nstatus:\n  ...\n  currentReplicas: 3\n  currentMetrics:\n  - type: {entry}\n"
        );
        crate::common::report("hpa/web", paste)["verdict"].to_string().contains("cannot read")
    };
    assert!(is_unread("''"));
    assert!(!is_unread("Resource"));
}

#[test]
fn pending_pods_are_not_why_a_shared_metric_is_unread() {
    let blames_pods = |field| {
        let shop = Shop::at(2, 50).set("/spec/metrics", json!([])).set("/status/currentMetrics", json!([]));
        let shop = shop.external("lag", field, None).with_pod("bbbbb", "Pending");
        let shop = shop.set("/status", json!({"currentReplicas": 2, "desiredReplicas": 2}));
        shop.report().to_string().contains("none of its pods runs to be measured")
    };
    assert_eq!(["value", "averageValue"].map(blames_pods), [true, false]);
}
