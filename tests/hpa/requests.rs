//! Missing requests.

use serde_json::{Value, json};

use crate::shop::Shop;

const DOWN: &str = "unable to get metrics for resource cpu: the server is currently unable to handle the request";

fn with_proxy(resources: &Value) -> Value {
    json!([{"name": "app", "resources": {"requests": {"cpu": "200m"}}}, {"name": "proxy", "resources": resources}])
}

#[test]
fn pods_decide_about_requests_and_not_the_template() {
    let unnamed = || Shop::failing("failed to get cpu utilization: missing request for cpu");
    let mended = with_proxy(&json!({"limits": {"cpu": "50m"}}));
    let old_pod =
        unnamed().with_containers(with_proxy(&json!({}))).with_pod("bbbbb", "Running").with_containers(mended);
    let found = old_pod.finds("hpa-missing-request");
    assert_eq!(found["facts"], json!({"container": "proxy", "resource": "cpu"}));
    assert_eq!(found["fixes"][0]["command"], "kubectl -n shop rollout status deploy/web --watch=false");
    // A LimitRange that was not seen filled the pods in.
    Shop::failing(DOWN)
        .with_pod("bbbbb", "Running")
        .with_containers(with_proxy(&json!({})))
        .lacks("hpa-missing-request");
    Shop::at(3, 50).with_containers(with_proxy(&json!({}))).lacks("hpa-missing-request");
}

#[test]
fn a_container_is_called_injected_only_in_the_workload_s_own_pod() {
    let in_pod = |pod| Shop::failing(&format!("missing request for cpu in container extra of Pod {pod}"));
    let own = in_pod("web-5d9c7b6f4d-bbbbb");
    assert!(own.finds("hpa-missing-request")["fixes"][0]["summary"].as_str().unwrap().contains("injected"));
    own.lacks("hpa-selector-overlap");
    for foreign in ["web-purge-28519340-6vdkq", "web-migrate-x4mtq"] {
        assert_eq!(in_pod(foreign).finds("hpa-missing-request")["explainedBy"], "hpa-selector-overlap");
    }
}

#[test]
fn a_container_that_was_renamed_is_not_called_injected() {
    let requesting = json!({"name": "app", "resources": {"requests": {"cpu": "100m"}}});
    let advice = |in_pod| {
        let old = Shop::failing("missing request for cpu").with_containers(in_pod).with_pod("bbbbb", "Running");
        old.with_containers(json!([requesting])).finds("hpa-missing-request")["fixes"][0]["summary"].to_string()
    };
    assert!(advice(json!([{"name": "web"}])).contains("predate"));
    assert!(advice(json!([requesting, {"name": "web"}])).contains("web is injected"));
    assert!(advice(json!([{"name": "linkerd-proxy"}])).contains("linkerd-proxy is injected"));
}

#[test]
fn mixed_units_are_ruled_out_beside_the_real_cause() {
    let resources = json!({"requests": {"memory": "100Mi"}, "limits": {"memory": "200M"}});
    let report = Shop::failing("missing request for cpu").with_containers(with_proxy(&resources)).report();
    assert!(report["verdict"].as_str().unwrap().contains("container proxy has no CPU request"));
    assert!(report["ruledOut"].to_string().contains("200M beside 100Mi"));
    assert_eq!(crate::common::finding(&report, "quantity-mixed-units"), None);
    let healthy = Shop::at(3, 50).with_containers(with_proxy(&resources));
    healthy.finds("quantity-mixed-units");
    assert_eq!(healthy.report()["ruledOut"], json!([]));
}

#[test]
fn one_command_gives_a_container_all_that_it_lacks() {
    let shop =
        Shop::failing("missing request for cpu").measuring("memory", 0, 80).set("/status/currentMetrics", json!([]));
    let report = shop.with_containers(json!([{"name": "app"}])).report();
    let [first, second] = report["findings"].as_array().unwrap().as_slice() else { panic!("{report:#}") };
    assert!(first["summary"].as_str().unwrap().ends_with("has no CPU or memory request."));
    assert!(first["fixes"][0]["command"].as_str().unwrap().ends_with("--requests=cpu=100m,memory=128Mi"));
    assert_eq!((&second["facts"]["resource"], &second["explainedBy"]), (&json!("memory"), &first["rule"]));
}

#[test]
fn a_suggested_request_stays_within_the_limit() {
    let containers = json!([{"name": "app", "resources": {"requests": {"cpu": "0"}, "limits": {"cpu": "50m"}}}]);
    let shop = Shop::failing("no metrics returned matched known pods").with_containers(containers);
    assert!(shop.finds("hpa-missing-request")["fixes"][0]["command"].as_str().unwrap().ends_with("cpu=50m"));
}

#[test]
fn a_failed_pod_has_to_be_deleted() {
    let with_old_pod = |phase| {
        let shop = Shop::failing("missing request for cpu").with_containers(json!([{"name": "app"}]));
        let mended = json!([{"name": "app", "resources": {"requests": {"cpu": "200m"}}}]);
        let found = shop.with_pod("bbbbb", phase).with_containers(mended).finds("hpa-missing-request");
        found["fixes"][0]["command"].as_str().unwrap().to_owned()
    };
    assert_eq!(with_old_pod("Failed"), "kubectl -n shop delete pods web-5d9c7b6f4d-bbbbb");
    assert!(!with_old_pod("Running").contains("delete"));
}

#[test]
fn a_container_whose_name_was_cut_is_the_template_s() {
    let containers = json!([{"name": "app", "resources": {"requests": {"cpu": "1"}}}, {"name": "proxy"}]);
    let shop = Shop::failing("missing request for cpu in container pro").with_containers(containers);
    assert!(shop.verdict().ends_with("container proxy has no CPU request."));
}

#[test]
fn a_pod_whose_name_was_cut_goes_into_no_command() {
    let command = |pod: &str| {
        let shop = Shop::failing(&format!("missing request for cpu in container app of Pod {pod}"));
        let mut shop = shop.set("/spec/scaleTargetRef/kind", "ReplicaSet".into());
        shop.deployment["kind"] = "ReplicaSet".into();
        shop.finds("hpa-missing-request")["fixes"][0]["command"].clone()
    };
    assert_eq!(command("web-x4mtq"), "kubectl -n shop delete pod/web-x4mtq");
    assert_eq!(command("web-x4m"), Value::Null);
}

#[test]
fn a_manifest_s_other_metric_may_still_add_pods() {
    let verdict = |requests: Value| {
        let mut shop = Shop::at(3, 50).measuring("memory", 0, 80);
        shop.hpa.as_object_mut().unwrap().remove("status");
        shop.hpa["metadata"] = json!({"name": "web", "namespace": "shop"});
        shop.with_containers(json!([{"name": "app", "resources": {"requests": requests}}])).verdict()
    };
    assert!(verdict(json!({"memory": "1Gi"})).contains("cannot scale down, and perhaps not up"));
    assert!(verdict(json!({})).contains("cannot autoscale"));
}

#[test]
fn a_share_of_the_smallest_request_is_not_called_zero() {
    let resources = json!({"requests": {"cpu": "1m"}, "limits": {"cpu": "1"}});
    let mut shop = Shop::at(3, 50).with_containers(json!([{"name": "app", "resources": resources}]));
    shop.hpa.as_object_mut().unwrap().remove("status");
    shop.hpa["metadata"] = json!({"name": "web", "namespace": "shop"});
    assert!(shop.finds("hpa-utilization-of-request")["summary"].as_str().unwrap().contains("aims for 1m of CPU"));
}

#[test]
fn a_template_that_was_not_seen_may_have_the_request_by_now() {
    let failing = || Shop::failing("missing request for cpu in container app of Pod web-5d9c7b6f4d-bbbbb");
    let command = |shop: Shop| shop.finds("hpa-missing-request")["fixes"][0]["command"].as_str().unwrap().to_owned();
    let mut unseen = failing();
    unseen.deployment["spec"].as_object_mut().unwrap().remove("template");
    assert_eq!(command(unseen), "kubectl -n shop edit deploy/web");
    assert!(command(failing().with_containers(json!([{"name": "app"}]))).contains("set resources"));
}
