//! Pods that an audit log shows being refused.

use std::ops::Range;

use serde_json::{Value, json};

use crate::common::{Run, finding, whyscale};
use crate::evidence::*;

const CONTROLLER: &str = "system:serviceaccount:kube-system:replicaset-controller";

fn refused(second: u32, user: &str, code: u16, why: &str) -> Value {
    let message = format!("pods \"{OLD}-x4mtq\" is forbidden: {why}");
    request(second, user, "create", "").with(json!({
        "requestURI": "/api/v1/namespaces/shop/pods", "objectRef": {"resource": "pods", "name": null, "apiGroup": null},
        "responseStatus": {"status": "Failure", "code": code, "message": message},
    }))
}

fn over_quota(second: u32) -> Value {
    refused(second, CONTROLLER, 403, "exceeded quota: team, requested: pods=1, used: pods=5, limited: pods=5")
}

#[test]
fn a_controllers_refused_pod_is_the_answer() {
    let report = explain(&[scale(0, "ana", 6), over_quota(1)]);
    assert_eq!(report["verdict"], "shop/web could not create pods, because ResourceQuota team is full.");
}

#[test]
fn gke_has_the_refusal_in_its_response() {
    let message = format!("pods \"{OLD}-x4mtq\" is forbidden: exceeded quota: team, requested: pods=1");
    let entry = json!({
        "insertId": "1", "timestamp": time(1), "resource": {"type": "k8s_cluster"},
        "protoPayload": {
            "authenticationInfo": {"principalEmail": CONTROLLER}, "methodName": "io.k8s.core.v1.pods.create",
            "resourceName": "core/v1/namespaces/shop/pods", "serviceName": "k8s.io", "status": {"code": 7},
            "response": {"kind": "Status", "status": "Failure", "code": 403, "message": message},
        },
    });
    assert!(finding(&explain(&[entry]), "pods-not-created").is_some());
}

#[test]
fn other_failures_are_no_refusal() {
    for failure in [
        refused(1, "ana", 403, "exceeded quota: team"),
        refused(1, CONTROLLER, 409, "it already exists"),
        refused(1, CONTROLLER, 403, "unable to create new content in namespace shop because it is being terminated"),
    ] {
        assert_eq!(finding(&explain(&[scale(0, "ana", 6), failure]), "pods-not-created"), None);
    }
}

#[test]
fn a_refusal_is_over_once_its_retry_is_overdue() {
    let active = |end| {
        let report = explain(&[scale(0, "ana", 6), over_quota(1), request(end, "ana", "get", "")]);
        finding(&report, "pods-not-created").unwrap()["active"].clone()
    };
    assert_eq!([active(1000), active(1300)], [Value::Null, false.into()]);
}

#[test]
fn an_archive_keeps_a_webhooks_refusal_and_not_the_pod() {
    let pod = json!({"metadata": {"generateName": format!("{OLD}-")}, "spec": {"containers": [{"args": ["hunter2"]}]}});
    let status = json!({"message": "admission webhook \"policy\" denied the request: no owner label"});
    let denied = refused(1, CONTROLLER, 400, "").with(json!({"requestObject": pod, "responseStatus": status}));
    let folder = tempfile::tempdir().unwrap();
    let run = |args: &str, stdin: &str| Run::of(whyscale().current_dir(&folder).args(args.split(' ')), stdin);
    // So many records that the archive is sifted as it is read.
    let others =
        |seconds: Range<u32>| seconds.map(|second| scale(second % 2, "ana", 6).with(json!({"auditID": second})));
    let records = others(0..2000).chain([denied]).chain(others(2000..4000)).collect::<Vec<_>>();
    run("collect -f - --to a.tar.gz", &lines(&records));
    let answer = run("deploy/web -f a.tar.gz", "");
    assert!(answer.stdout.contains("the webhook policy refuses them"), "{answer:?}");
    let archive = std::fs::read(folder.path().join("a.tar.gz")).unwrap();
    let members = sirocco::decompress(sirocco::Format::Gzip, &archive, usize::MAX).unwrap();
    assert!(members.len() > 1 << 20 && !String::from_utf8_lossy(&members).contains("hunter2"));
}
