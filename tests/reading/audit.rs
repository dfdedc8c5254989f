//! Which audit records are kept, and what is read from them.

use std::sync::Arc;

use kubectl_whyscale::base::Kind;
use kubectl_whyscale::objects::{Outcome, Part, Requested, Verb, Write};
use serde_json::{Value, json};

use crate::read;
use crate::samples::{scale, with};

const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/shop/deployments/web";

fn kept(fields: Value) -> Option<Write> {
    read(with(scale("ana", 3, 0), fields).to_string()).writes.pop()
}

#[test]
fn outcomes() {
    let outcome = |fields| kept(fields).unwrap().outcome;
    assert_eq!(outcome(json!({})), Outcome::Done);
    assert_eq!(outcome(json!({"requestURI": format!("{DEPLOYMENT}/scale?dryRun=All")})), Outcome::DryRun);
    assert_eq!(outcome(json!({"verb": "delete", "requestObject": {"dryRun": ["All"]}})), Outcome::DryRun);
    assert_eq!(outcome(json!({"responseStatus": {"code": 409}})), Outcome::Refused(409));
    assert_eq!(outcome(json!({"responseStatus": {"code": 504}})), Outcome::Unknown);
    let received = json!({"stage": "RequestReceived", "responseStatus": null, "responseObject": null});
    assert_eq!(outcome(received), Outcome::Unknown);
}

#[test]
fn a_server_side_apply_is_told_from_a_patch() {
    let verb = |body: Value, code: u16| {
        kept(json!({"requestURI": DEPLOYMENT, "requestObject": body, "responseStatus": {"code": code}})).unwrap().verb
    };
    let manifest = json!({"apiVersion": "apps/v1", "kind": "Deployment"});
    assert_eq!(verb(json!({"spec": {"paused": true}}), 200), Verb::Patch);
    assert_eq!(verb(manifest.clone(), 200), Verb::Apply);
    assert_eq!(verb(manifest, 201), Verb::Create);
}

#[test]
fn a_pod_deletion_is_kept_unless_it_is_routine() {
    let is_kept = |user: &str, agent: &str| {
        let uri = "/api/v1/namespaces/shop/pods/web-0";
        kept(json!({"verb": "delete", "requestURI": uri, "user": {"username": user}, "userAgent": agent})).is_some()
    };
    assert!(is_kept("ana", "kubectl/v1.34.3"));
    assert!(is_kept("system:kube-controller-manager", "kube-controller-manager/v1.29 kubernetes/a/node-controller"));
    assert!(!is_kept(
        "system:kube-controller-manager",
        "kube-controller-manager/v1.29 kubernetes/a/replicaset-controller"
    ));
    assert!(!is_kept("system:serviceaccount:kube-system:generic-garbage-collector", ""));
    assert!(!is_kept("system:node:a", ""));
}

#[test]
fn a_custom_resource_is_kept_if_it_has_a_count() {
    let write = |body: Value| {
        let uri = "/apis/example.com/v1/namespaces/shop/widgets/w";
        kept(json!({"requestURI": uri, "requestObject": body, "responseObject": body}))
    };
    assert_eq!(write(json!({"spec": {"replicas": 2}})).unwrap().subject.kind, Kind::new("Widget"));
    assert!(write(json!({"spec": {"colour": "red"}})).is_none());
}

#[test]
fn only_the_earliest_status_is_kept() {
    let status = |replicas, second| {
        let fields = json!({"verb": "update", "requestURI": format!("{DEPLOYMENT}/status")});
        with(scale("controller", replicas, second), fields)
    };
    let writes = read(format!("{}\n{}\n{}", status(5, 20), status(4, 10), status(6, 30))).writes;
    assert_eq!(writes.iter().map(|write| (write.part, write.result)).collect::<Vec<_>>(), [(Part::Status, Some(4))]);

    let created = |second| with(scale("ci", 2, second), json!({"verb": "create", "requestURI": DEPLOYMENT}));
    let statuses = |records: [Value; 2]| {
        let writes = read(format!("{}\n{}", records[0], records[1])).writes;
        writes.iter().filter(|write| write.part == Part::Status).count()
    };
    assert_eq!(statuses([created(5), status(2, 10)]), 0);
    assert_eq!(statuses([status(2, 10), created(5)]), 0);
    assert_eq!(statuses([created(20), status(4, 10)]), 1);
}

#[test]
fn the_caller_is_read_whole() {
    let extra =
        json!({"arn": ["arn:aws:sts::1:assumed-role/admin/ana"], "authentication.kubernetes.io/pod-name": ["job-1"]});
    let caller = kept(json!({
        "user": {"username": "kubernetes-admin", "extra": extra},
        "impersonatedUser": {"username": "bob"},
        "requestURI": format!("{DEPLOYMENT}?fieldManager=my+tool"),
    }))
    .unwrap()
    .caller;
    let caller = Arc::unwrap_or_clone(caller);
    assert_eq!(caller.person.unwrap(), "arn:aws:sts::1:assumed-role/admin/ana");
    assert_eq!(
        [caller.impersonated, caller.pod, caller.field_manager].map(Option::unwrap),
        ["bob", "job-1", "my tool"]
    );
}

#[test]
fn a_webhook_counts_only_if_it_touched_the_count() {
    let webhook = |path: &str| {
        let note = json!({"webhook": "floor.example.com", "patch": [{"op": "replace", "path": path, "value": 2}]});
        kept(json!({"annotations": {"patch.webhook.admission.k8s.io/round_0_index_0": note.to_string()}}))
            .unwrap()
            .mutated_by
    };
    assert_eq!(webhook("/spec/replicas").unwrap(), "floor.example.com");
    assert_eq!(webhook("/metadata/labels/a"), None);
}

#[test]
fn the_legacy_format() {
    let line = r#"2025-05-09T02:49:11.65Z AUDIT: id="a1" stage="ResponseComplete" ip="192.0.2.7" method="patch" user="ana" groups="\"dev\"" as="<self>" asgroups="<lookup>" user-agent="kubectl/v1.34.3" namespace="shop" uri="/apis/apps/v1/namespaces/shop/deployments/web/scale" response="200""#;
    let write = read(line).writes.remove(0);
    assert_eq!((write.part, write.outcome, write.requested), (Part::Scale, Outcome::Done, Requested::Unknown));
    assert_eq!((write.caller.user.as_str(), write.caller.impersonated.as_deref()), ("ana", None));
    assert_eq!(write.time.to_string(), "2025-05-09T02:49:11.65Z");
}

#[test]
fn a_record_that_cloudwatch_truncated_still_names_its_writer() {
    let message = format!(
        r#"{{"auditID":"a","stage":"ResponseComplete","requestURI":"{DEPLOYMENT}","verb":"patch","user":{{"username":"ana"}},"responseStatus":{{"code":200}},"requestObject":{{"spec":{{"replicas":0}}}},"responseObject":{{"kind":"Dep[Truncated...]"#
    );
    let seen = read(json!({"events": [{"timestamp": 1_746_758_951_660_u64, "message": message}]}).to_string());
    assert_eq!((seen.writes[0].caller.user.as_str(), seen.writes[0].requested), ("ana", Requested::Set(0)));
    assert_eq!(seen.skipped.len(), 1);
}

#[test]
fn envelopes_that_no_case_has() {
    let (record, other) = (scale("ana", 3, 0).to_string(), scale("bob", 4, 1).to_string());
    let table = json!({"tables": [{"columns": [{"name": "Category"}, {"name": "log_s"}], "rows": [["a", record], ["a", other]]}]});
    let loki = json!({"data": {"result": [{"stream": {}, "values": [["1778320800500000000", record], ["1778320801500000000", other]]}]}});
    let journal = |text: &str| json!({"__REALTIME_TIMESTAMP": "1778320800500000", "MESSAGE": text.as_bytes()});
    for export in [
        json!([record, other]).to_string(),
        format!("{record}\t{other}"),
        table.to_string(),
        loki.to_string(),
        json!({"records": [{"properties": {"log": record}}, {"properties": {"log": other}}]}).to_string(),
        format!("{}\n{}", journal(&record), journal(&other)),
        format!("{}\n{}", json!({"_source": {"message": record}}), json!({"level": "info", "message": other})),
        format!("events:\n- message: '{record}'\n- message: '{other}'\n"),
    ] {
        let users: Vec<_> = read(&export).writes.into_iter().map(|write| write.caller.user.clone()).collect();
        assert_eq!(users, ["ana", "bob"], "{export}");
    }
}

#[test]
fn a_date_that_reads_two_ways_is_reported_and_not_guessed() {
    let table = format!("TimeGenerated [UTC];Verb;RequestUri\n\"02/01/2027, 07:37:25.445\";patch;{DEPLOYMENT}/scale\n");
    let seen = read(&table);
    assert!(seen.writes.is_empty() && seen.skipped[0].reason.contains("day and month"), "{:?}", seen.skipped);
    assert_eq!(read(table.replace("02/01", "20/01")).writes[0].time.to_string(), "2027-01-20T07:37:25.445Z");
}

#[test]
fn in_googles_entry_the_owner_of_the_count_tells_which_kubectl_command_set_it() {
    let manager = |agent: &str, patch: Value, owners: &[&str]| {
        let owner = |name| json!({"manager": name, "fieldsV1": {"f:spec": {"f:replicas": {}}}});
        let payload = json!({
            "methodName": "io.k8s.apps.v1.deployments.patch",
            "resourceName": "apps/v1/namespaces/shop/deployments/web",
            "requestMetadata": {"callerSuppliedUserAgent": agent},
            "request": {"spec": patch},
            "response": {"metadata": {"managedFields": owners.iter().map(owner).collect::<Vec<_>>()}},
        });
        let entry = json!({"protoPayload": payload, "timestamp": "2027-01-02T07:37:04Z"});
        read(entry.to_string()).writes[0].caller.field_manager.clone()
    };
    let (kubectl, apply, count) = ("kubectl/v1.34.3", "kubectl-client-side-apply", || json!({"replicas": 2}));
    assert_eq!(manager(kubectl, count(), &[apply]).as_deref(), Some(apply));
    assert_eq!(manager(kubectl, json!({"paused": true}), &[apply]), None);
    assert_eq!(manager(kubectl, count(), &[apply, "kubectl-edit"]), None);
    assert_eq!(manager(kubectl, count(), &["helm"]), None);
    assert_eq!(manager("Helm/3.15", count(), &[apply]), None);
}
