//! What a recording's snapshots and notes come to.

use serde_json::{Value, json};

use crate::common::report;

fn time(second: u32) -> String {
    format!("2026-05-09T10:{:02}:{:02}.5Z", second / 60, second % 60)
}

fn start(second: u32) -> Value {
    json!({"whyscale": "recording", "version": 1, "capturedAt": time(second), "cluster": {"isLive": true}})
}

/// A snapshot of `web`, whose count `manager` wrote through /scale.
fn seen(how: &str, second: u32, generation: u32, count: u32, manager: &str) -> Value {
    let owner = json!({"manager": manager, "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}});
    let metadata = json!({
        "name": "web", "namespace": "shop", "uid": "1", "resourceVersion": second.to_string(), "generation": generation,
        "annotations": {format!("whyscale/{how}"): time(second)}, "managedFields": [owner],
    });
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"replicas": count}})
}

fn resized(second: u32, from: u32, to: u32) -> Value {
    json!({
        "involvedObject": {"kind": "Deployment", "namespace": "shop", "name": "web"}, "reason": "ScalingReplicaSet",
        "message": format!("Scaled up replica set web-5d9f8c7b6 from {from} to {to}"), "lastTimestamp": time(second),
        "firstTimestamp": time(second),
    })
}

fn hpa(how: &str, second: u32) -> Value {
    json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web", "namespace": "shop", "uid": "2", "annotations": {format!("whyscale/{how}"): time(second)}},
        "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 3, "maxReplicas": 3},
    })
}

fn answer(records: &[Value]) -> Value {
    report("deploy/web", itertools::join(records, "\n"))
}

fn changes(report: &Value) -> Vec<String> {
    let words =
        |change: &Value| format!("{}>{} {} {}", change["from"], change["to"], change["cause"], change["confidence"]);
    report["changes"].as_array().unwrap().iter().map(|change| words(change).replace('"', "")).collect()
}

#[test]
fn every_pair_of_snapshots_is_a_change_of_its_own() {
    let report = answer(&[
        start(0),
        seen("created", 1, 1, 1, "helm"),
        seen("updated", 2, 2, 2, "kubectl"),
        seen("updated", 3, 3, 1, "my-operator"),
        seen("updated", 4, 4, 2, "kube-controller-manager"),
        resized(4, 1, 2),
    ]);
    let expected =
        ["null>1 created confirmed", "1>2 manual confirmed", "2>1 controller confirmed", "1>2 hpa confirmed"];
    assert_eq!(changes(&report), expected);
    assert_eq!(report["changes"][1]["time"], time(2));
}

#[test]
fn a_first_filling_is_no_creation() {
    let mut snapshots = [seen("listed", 1, 1, 0, "helm"), seen("updated", 2, 2, 3, "")];
    snapshots[1]["metadata"]["managedFields"] = json!([]);
    snapshots[1]["metadata"]["creationTimestamp"] = time(1).into();
    assert_eq!(changes(&answer(&[&[start(0)], &snapshots[..]].concat())), ["0>3 unknown confirmed"]);
}

#[test]
fn a_restart_is_a_gap_and_no_change() {
    let report = answer(&[start(0), seen("listed", 1, 1, 3, "helm"), start(100), seen("listed", 101, 1, 3, "helm")]);
    assert!(changes(&report).iter().all(|change| !change.starts_with("3>")), "{report}");
    assert!(report["gaps"].to_string().contains("from 2026-05-09T10:00:01Z to 2026-05-09T10:01:40Z"), "{report}");
}

#[test]
fn a_count_that_moved_in_a_break_has_bounds() {
    let after = |generation| {
        answer(&[start(0), seen("listed", 1, 1, 3, "helm"), start(100), seen("listed", 101, generation, 5, "kubectl")])
    };
    assert_eq!(changes(&after(2)), ["3>5 manual confirmed"]);
    assert_eq!(changes(&after(4)), ["3>5 manual likely"]);
    for change in [2, 4].map(|generation| after(generation)["changes"][0].clone()) {
        assert_eq!(json!([change["earliest"], change["latest"]]), json!([time(1), time(101)]));
    }
}

#[test]
fn events_fill_in_a_break() {
    let report = answer(&[
        start(0),
        seen("listed", 1, 1, 3, "helm"),
        start(100),
        resized(40, 3, 4),
        resized(80, 4, 5),
        seen("listed", 101, 3, 5, "kubectl"),
    ]);
    let steps: Vec<_> = changes(&report).iter().map(|change| change[..3].to_owned()).collect();
    assert_eq!(steps, ["3>4", "4>5"]);
}

#[test]
fn an_event_does_not_overrule_what_was_seen() {
    let report =
        answer(&[start(0), seen("listed", 1, 1, 3, "helm"), resized(40, 3, 4), seen("updated", 90, 2, 9, "kubectl")]);
    assert_eq!(changes(&report), ["3>9 manual confirmed"]);
}

#[test]
fn a_deleted_autoscaler_is_forgotten() {
    let listed = json!({"whyscale": "listed", "at": time(50), "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler"});
    let has_hpa = |more: &[Value]| {
        let records = [&[start(0), seen("listed", 1, 1, 3, "helm"), hpa("listed", 1)], more].concat();
        answer(&records)["findings"].to_string().contains("hpa-min-equals-max")
    };
    assert!(has_hpa(&[]));
    assert!(has_hpa(&[hpa("listed", 51), listed.clone()]));
    assert!(!has_hpa(&[listed]));
    assert!(!has_hpa(&[hpa("deleted", 9)]));
}

#[test]
fn a_long_recording_loses_no_change_and_no_citation() {
    let version = |second: u32| {
        let (life, generation) = (second / 1000, second % 1000 / 100);
        let mut version = seen(
            if second.is_multiple_of(1000) { "created" } else { "updated" },
            second,
            generation + 1,
            generation % 2 + 1,
            "kubectl",
        );
        version["metadata"]["uid"] = life.to_string().into();
        version["metadata"]["creationTimestamp"] = time(life * 1000).into();
        version
    };
    let [turns, all] = [100, 1].map(|step| {
        let report = answer(&[vec![start(0)], (0..2000).step_by(step).map(version).collect()].concat());
        let citations =
            report["changes"].as_array().unwrap().iter().flat_map(|change| change["evidence"].as_array().unwrap());
        (changes(&report), citations.map(|origin| origin["excerpt"].to_string()).collect::<Vec<_>>())
    });
    assert_eq!(turns.0.len(), 20);
    assert_eq!(turns, all);
}

#[test]
fn a_line_that_a_kill_cut_costs_only_itself() {
    let lines = [
        start(0),
        seen("listed", 1, 1, 3, "helm"),
        seen("updated", 2, 2, 4, "kubectl"),
        seen("updated", 3, 3, 5, "kubectl"),
    ];
    let text = itertools::join(lines, "\n");
    let report = report("deploy/web", &text[..text.len() - 40]);
    assert_eq!(changes(&report), ["3>4 manual confirmed"]);
    assert_eq!(report["skipped"][0]["line"], 4);
}

#[test]
fn a_long_recording_keeps_the_changes_of_an_operators_replica_set() {
    let versions = (1..1200).map(|step| {
        let (generation, count) = [(1, 2), (2, 7), (3, 2), (3, 2)][step as usize / 300];
        let mut set = seen(if step == 1 { "listed" } else { "updated" }, step * 2, generation, count, "operator");
        set["kind"] = "ReplicaSet".into();
        set["metadata"]["ownerReferences"] = json!([{"kind": "Widget", "name": "w", "controller": true}]);
        set
    });
    let report = report("rs/web", itertools::join([start(0)].into_iter().chain(versions), "\n"));
    let counts = report["changes"].as_array().unwrap().iter().map(|change| change["to"].clone());
    assert_eq!(counts.collect::<Vec<_>>(), [7, 2]);
}

#[test]
fn a_deleted_namesake_is_mentioned_only_if_it_may_run_the_pods() {
    let mentions = |(version, kind, subject): (&str, &str, &str)| {
        let mut deleted = seen("deleted", 9, 1, 2, "helm");
        (deleted["apiVersion"], deleted["kind"]) = (version.into(), kind.into());
        deleted["metadata"]["uid"] = "2".into();
        let recording = itertools::join([start(0), seen("listed", 1, 1, 3, "helm"), deleted], "\n");
        report(subject, recording)["gaps"].to_string().contains("Deleted during")
    };
    assert!(mentions(("apps/v1", "StatefulSet", "sts/web")));
    assert!(!mentions(("apps/v1", "StatefulSet", "deploy/web")));
    assert!(mentions(("argoproj.io/v1alpha1", "Rollout", "deploy/web")));
}
