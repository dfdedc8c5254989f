//! Exports that hold the records of several clusters.

use kubectl_whyscale::evidence::cluster::Platform;
use serde_json::json;

use crate::common::{report, run};
use crate::samples::{self, scale};

fn subscription(clusters: [(&str, &str); 2]) -> String {
    let batches = clusters.into_iter().zip([("ana", 3), ("bob", 0)]).map(|((owner, name), (user, replicas))| {
        let events = [json!({"message": scale(user, replicas, replicas.unsigned_abs()).to_string()})];
        json!({"owner": owner, "logGroup": format!("/aws/eks/{name}/cluster"), "logEvents": events}).to_string()
    });
    batches.collect()
}

#[test]
fn they_are_listed_and_never_merged() {
    let refusal = run("deploy/web -f -", subscription([("1", "prod"), ("1", "staging")]));
    assert_eq!(refusal.status, Some(2));
    assert!(refusal.stderr.contains("prod and staging. Choose one with --cluster"), "{refusal:?}");
}

#[test]
fn one_is_chosen_by_its_name_or_its_name_in_a_kubeconfig() {
    for name in ["staging", "arn:aws:eks:eu-west-1:1:cluster/staging", "staging.eu-west-1.eksctl.io"] {
        let answer = report(&format!("deploy/web --cluster {name}"), subscription([("1", "prod"), ("1", "staging")]));
        assert_eq!(answer["changes"].as_array().unwrap().len(), 1);
        assert_eq!(answer["changes"][0]["actor"]["user"], "bob");
    }
    let unknown = run("deploy/web --cluster test -f -", subscription([("1", "prod"), ("1", "staging")]));
    assert!(unknown.stderr.contains("named test, only of prod and staging"), "{unknown:?}");
}

#[test]
fn namesakes_in_two_accounts_are_two_clusters() {
    let export = subscription([("1", "prod"), ("2", "prod")]);
    assert!(run("deploy/web --cluster prod -f -", &export).stderr.contains("1/prod and 2/prod"));
    assert_eq!(report("deploy/web --cluster 1/prod", &export)["changes"][0]["actor"]["user"], "ana");
}

#[test]
fn an_export_tells_its_platform() {
    for (file, platform, name) in [
        ("exports/gke-sink/sink.json", Some(Platform::Gke), Some("main")),
        ("exports/aks-log-analytics/az-query.json", Some(Platform::Aks), Some("main")),
        ("exports/eks-filter-log-events/events.json", Some(Platform::Eks), None),
        ("exports/k3s-journal/journal.log", Some(Platform::K3s), None),
        ("recorded/scale-to-zero/audit.log.gz", None, None),
    ] {
        let cluster = crate::read(samples::text(file)).cluster;
        assert_eq!((cluster.platform, cluster.name.as_deref()), (platform, name), "{file}");
    }
}

#[test]
fn the_next_question_keeps_the_choice() {
    let line = r#"I0509 10:49:11.687356 1 a.go:1] "Too many replicas" replicaSet="shop/web" need=0 deleting=3"#;
    let export = json!({"logGroup": "/aws/eks/prod/cluster", "logEvents": [{"message": line}]});
    let answer = report("rs/web --cluster prod", export.to_string());
    assert!(answer["gaps"][0]["howToGet"].as_str().unwrap().contains(" --cluster prod "), "{answer}");
}
