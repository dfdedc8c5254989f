//! The controller manager's lines, in every version's wording.

use itertools::Itertools;
use kubectl_whyscale::base::Source;
use kubectl_whyscale::evidence::Query;
use kubectl_whyscale::objects::{Message, WorkloadMessage};
use kubectl_whyscale::read::{Options, stream};

use crate::read;

const HEADER: &str = "I0509 10:49:11.687356       1 a.go:1]";

#[track_caller]
fn said(line: &str) -> Vec<(String, WorkloadMessage)> {
    let about_a_pod = Query { type_word: Some("pod".into()), ..Query::default() };
    let events = stream("log", line.as_bytes(), Options::new(&about_a_pod)).unwrap().events;
    let said = events.into_iter().map(|event| match event.message {
        Message::Workload(message) => (format!("{} {}", event.subject.kind, event.subject), message),
        other => panic!("{other:?}"),
    });
    said.collect()
}

#[test]
fn an_event_in_every_format() {
    let text = "Scaled down replica set web-5d9 to 0";
    let resized = WorkloadMessage::Resized { replica_set: "web-5d9".into(), from: None, to: 0, is_up: false };
    let structured = r#""Event occurred" object="shop/web" kind="Deployment" reason="ScalingReplicaSet""#;
    for line in [
        format!(r#"{HEADER} Event(v1.ObjectReference{{Kind:"Deployment", Namespace:"shop", Name:"web", UID:"u"}}): type: 'Normal' reason: 'ScalingReplicaSet' {text}"#),
        format!(r#"{HEADER} {structured} message="{text}""#),
        format!("{HEADER} {structured} message=<\n\t{text}\n >\n"),
        format!(r#"{{"ts":1746787751687.356,"msg":"Event occurred","object":{{"name":"web","namespace":"shop"}},"kind":"Deployment","reason":"ScalingReplicaSet","message":"{text}"}}"#),
        serde_json::json!({"jsonPayload": {"message": format!(r#"{structured} time="2020-01-01T00:00:00Z" message="{text}""#)}, "timestamp": "2025-05-09T10:49:11Z"}).to_string(),
        format!(r#"2025-05-09T10:49:11+08:00 {{node="a"}}  {HEADER} {structured} message="{text}""#),
    ] {
        assert_eq!(said(&line), [("Deployment shop/web".to_owned(), resized.clone())], "{line}");
    }
}

#[test]
fn the_workload_controllers_own_lines() {
    use WorkloadMessage::{Deleted, PodDeleted, PodScaledDown, Reconciling};
    for (line, subject, message) in [
        (
            "Too many replicas for ReplicaSet shop/web-5d9, need 0, deleting 3",
            "ReplicaSet shop/web-5d9",
            Reconciling { have: 3, need: 0 },
        ),
        (
            r#""Too few replicas" logger="replicationcontroller-controller" replicaSet="shop/web" need=5 creating=2"#,
            "ReplicationController shop/web",
            Reconciling { have: 3, need: 5 },
        ),
        (
            "Controller web-5d9 deleting pod shop/web-5d9-x",
            "ReplicaSet shop/web-5d9",
            PodDeleted { pod: "web-5d9-x".into() },
        ),
        (
            r#""Deleting pod" controller="web-5d9" pod="shop/web-5d9-x""#,
            "ReplicaSet shop/web-5d9",
            PodDeleted { pod: "web-5d9-x".into() },
        ),
        (
            "StatefulSet shop/db terminating Pod db-2 for scale down",
            "StatefulSet shop/db",
            PodScaledDown { pod: "db-2".into() },
        ),
        (
            r#""Pod of StatefulSet is terminating for scale down" statefulSet="shop/db" pod="shop/db-2""#,
            "StatefulSet shop/db",
            PodScaledDown { pod: "db-2".into() },
        ),
        (r#""Deployment has been deleted" deployment="shop/web""#, "Deployment shop/web", Deleted),
        ("Deployment shop/web has been deleted", "Deployment shop/web", Deleted),
        (r#""StatefulSet has been deleted" key="shop/db""#, "StatefulSet shop/db", Deleted),
    ] {
        assert_eq!(said(&format!("{HEADER} {line}")), [(subject.to_owned(), message)]);
    }
    for line in [
        r#""Pod of StatefulSet is terminating for update" statefulSet="shop/db" pod="shop/db-2""#,
        r#""ReplicaSet has been deleted" key="shop/web-5d9""#,
        r#""Deleting pod" logger="job-controller" controller="backup" pod="shop/backup-x""#,
        r#""Too many replicas" replicaSet="shop/web" need=2147483647 deleting=1"#,
    ] {
        assert_eq!(said(&format!("{HEADER} {line}")), [], "{line}");
    }
}

#[test]
fn a_line_may_start_with_an_empty_piece() {
    let line = format!(r#"{HEADER} "Too few replicas" replicaSet="shop/web" need=5 creating=2"#);
    assert_eq!(said(&format!("2026-05-09T10:49:11Z stderr P \n2026-05-09T10:49:11Z stderr F {line}\n")).len(), 1);
}

#[test]
fn a_log_covers_the_times_of_all_its_lines() {
    let line = |time: &str, text: &str| format!("2026-05-09T{time}Z stderr F I0509 {time}.000000 1 a.go:1] {text}\n");
    let resize = r#""Too few replicas" replicaSet="shop/web" need=5 creating=2"#;
    let coverage =
        read([line("10:00:00", "Starting"), line("10:30:00", resize), line("11:00:00", "Synced")].concat()).coverage;
    let span = coverage.iter().map(|c| (c.source, c.from.unwrap().to_string(), c.to.unwrap().to_string()));
    assert!(span.eq([(Source::ControllerLog, "2026-05-09T10:00:00Z".into(), "2026-05-09T11:00:00Z".into())]));
    assert!(read(line("10:00:00", "an application's line")).is_empty());
}

#[test]
fn a_terminal_may_have_made_spaces_of_tabs() {
    let fields = r#"{"scaledObject.Namespace": "dev", "scaledObject.Name": "http", "error": "rpc error"}"#;
    let line = format!("2025-04-01T07:12:04Z\tERROR\tscale_handler\terror getting scale decision\t{fields}\n");
    let messages = |line: &str| read(line).events.into_iter().map(|event| (event.subject, event.message)).collect_vec();
    assert_eq!(messages(&line).len(), 1);
    assert_eq!(messages(&line.replace('\t', "    ")), messages(&line));
}

#[test]
fn a_long_log_keeps_each_new_size_and_few_replacements() {
    let line = |need| format!("{HEADER} \"Too few replicas\" replicaSet=\"shop/web\" need={need} creating=1\n");
    let events = read([3, 4, 3].map(|need| line(need).repeat(10_000)).concat()).events;
    let sizes = events.iter().map(|event| &*event.origin.excerpt).dedup().collect_vec();
    assert_eq!(sizes, [3, 4, 3].map(|need| format!("Too few replicas: need {need}, creating 1")));
    assert!(events.len() < 5000);
}

#[test]
fn a_long_log_of_another_program_is_not_sifted_by_namespace() {
    let routine = format!("{HEADER} Cluster status: SchedulableNodes 3, SchedulableCores 12, and nothing to do\n");
    let change = format!("{HEADER} Replicas are not as expected : updating deployment/coredns from 2 to 5\n");
    let log = [routine.repeat(15_000), change, routine.repeat(50)].concat();
    assert_eq!(crate::common::report("deploy/coredns -n kube-system", log)["changes"][0]["to"], 5);
}

#[test]
fn an_autoscalers_event_is_not_the_controller_managers() {
    let fields =
        r#"object="kube-system/cluster-autoscaler-status" kind="ConfigMap" reason="ClusterUnhealthy" message="a""#;
    let events = read(format!(r#"{HEADER} "Event occurred" {fields}"#)).events;
    assert_eq!(events[0].carrier.source(), Source::AutoscalerLog);
}

#[test]
fn a_yaml_key_is_no_column_of_log_records() {
    let manifests = "apiVersion: v1\ndata:\n  log.level: info\nkind: ConfigMap\nmetadata:\n  name: web\n---\n\
                     apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n";
    assert!(read(manifests).objects.iter().any(|object| object.meta().id.kind.is_scalable()));
}

#[test]
fn a_header_of_events_with_tabs_is_no_table_of_log_records() {
    let paste = "Type\tReason\tAge\tFrom\tMessage\n\
                 Normal\tScalingReplicaSet\t5m\tdeployment-controller\tScaled up replica set web-5d9c7b6f4d to 3 from 2\n";
    assert_eq!(read(paste).events.len(), 1);
}
