//! Operators, Rollouts, downscalers and the others that keep a count.

use serde_json::{Value, json};

use super::{OWNED, marked, object};
use crate::evidence::{OLD, With, create, deployment, event, explain, hpa, resize, scale, story, time};
use crate::{assert_has, common, fixes, graded, lint};

#[test]
fn an_operator_is_a_warning_once_it_undoes_someone() {
    let owner = object("example.com/v1", "Shop", "main", &json!({"replicas": 3}));
    let workload = deployment(3)
        .with(json!({"metadata": {"ownerReferences": [{"kind": "Shop", "name": "main", "controller": true}]}}));
    assert_eq!(graded(&explain(&[owner.clone(), workload.clone()]), OWNED), "info confirmed true");

    let operator = scale(61, "system:serviceaccount:ops:shop-operator", 3).with(json!({"userAgent": "manager/v0.0.0"}));
    let report = explain(&[owner, workload, create(0, "ci", 3), scale(60, "ana", 5), operator]);
    assert_eq!(graded(&report, OWNED), "warning confirmed true");
    assert_has(fixes(&report, OWNED), r#"kubectl -n shop patch shop/main --type=merge -p '{"spec":{"replicas":5}}'"#);
    assert_eq!(graded(&explain(&[deployment(3)]), OWNED), "");
}

#[test]
fn a_rollout_owns_a_deployment_only_if_it_scales_it_down() {
    let rollout = |when| {
        object(
            "argoproj.io/v1alpha1",
            "Rollout",
            "next",
            &json!({"workloadRef": {"kind": "Deployment", "name": "web", "scaleDown": when}}),
        )
    };
    let running = hpa().with(json!({"metadata": {"uid": "h"}}));
    let report = explain(&[rollout("onsuccess"), deployment(0), running, resize(0, OLD, 3, 0)]);
    assert_eq!(story(&report), ["3>0 controller ?"]);
    assert_has(fixes(&report, OWNED), r#""kind":"Rollout","name":"next""#);
    assert_eq!(common::finding(&report, "scaled-to-zero").unwrap()["explainedBy"], OWNED);
    assert!(!report.to_string().contains("--replicas="), "{report:#}");
    assert_eq!(graded(&explain(&[rollout("never"), deployment(0)]), OWNED), "");
    assert_eq!(graded(&lint(&[rollout("progressively"), hpa()]), OWNED), "warning likely true");
}

#[test]
fn a_downscaler_is_found_on_the_namespace_unless_the_workload_is_excluded() {
    let namespace = object("v1", "Namespace", "shop", &json!({})).with(marked(
        "annotations",
        "downscaler/uptime",
        "Mon-Fri 07:00-19:00 UTC",
    ));
    let parked = deployment(0).with(marked("annotations", "downscaler/original-replicas", "3"));
    let report = explain(&[namespace.clone(), parked, resize(0, OLD, 3, 0)]);
    assert_eq!(
        report["verdict"],
        "kube-downscaler holds shop/web at 0 on a schedule (uptime Mon-Fri 07:00-19:00 UTC)."
    );
    assert_eq!(story(&explain(&[namespace.clone(), deployment(0), resize(0, OLD, 3, 0)])), ["3>0 unknown ?"]);
    assert_eq!(
        graded(&explain(&[namespace, deployment(3).with(marked("annotations", "downscaler/exclude", "true"))]), OWNED),
        ""
    );
}

#[test]
fn each_other_keeper_is_found_by_its_objects() {
    let sleep = |spec| {
        object(
            "kube-green.com/v1alpha1",
            "SleepInfo",
            "nights",
            &json!({"weekdays": "1-5", "sleepAt": "20:00"}).with(spec),
        )
    };
    let flags = json!({"template": {"spec": {"containers": [{"name": "a", "image": "cluster-proportional-autoscaler:1", "command": ["/a", "--target=Deployment/web"]}]}}});
    for (records, owner) in [
        (
            vec![deployment(0), object("flagger.app/v1beta1", "Canary", "web", &json!({"targetRef": {"name": "web"}}))],
            json!("Flagger"),
        ),
        (vec![deployment(0).with(marked("labels", "serving.knative.dev/revision", "web-00001"))], json!("Knative")),
        (
            vec![deployment(0).with(marked("annotations", "idling.alpha.openshift.io/idled-at", &time(0)))],
            json!("unidling-controller"),
        ),
        (
            vec![deployment(2), object("apps/v1", "Deployment", "sizer", &flags)],
            json!("cluster-proportional-autoscaler"),
        ),
        (vec![deployment(0), sleep(json!({}))], json!("kube-green")),
        (vec![deployment(0), sleep(json!({"suspendDeployments": false}))], Value::Null),
    ] {
        let report = explain(&records);
        assert_eq!(common::finding(&report, OWNED).map_or(&Value::Null, |found| &found["facts"]["owner"]), &owner);
    }
}

#[test]
fn a_program_that_undoes_a_person_once_owns_the_count() {
    for (agent, back_to, grade) in [
        ("argocd-application-controller/v3", 2, "warning confirmed true"),
        ("PrometheusOperator/0.85", 2, "warning confirmed true"),
        ("argocd-application-controller/v3", 3, ""),
        ("k9s/v0", 2, ""),
    ] {
        let undo = scale(65, "system:serviceaccount:tools:robot", back_to).with(json!({"userAgent": agent}));
        assert_eq!(graded(&explain(&[create(0, "ci", 2), scale(60, "ana", 6), undo]), OWNED), grade, "{agent}");
    }
}

#[test]
fn kube_green_made_the_change_at_its_bedtime() {
    let sleep = object(
        "kube-green.com/v1alpha1",
        "SleepInfo",
        "night",
        &json!({"weekdays": "*", "sleepAt": "12:00", "timeZone": "Europe/Rome"}),
    );
    let stopped_at = |second| story(&explain(&[sleep.clone(), deployment(0), resize(second, OLD, 3, 0)]));
    assert_eq!(stopped_at(2), ["3>0 downscaler ?"]);
    assert_eq!(stopped_at(600), ["3>0 unknown ?"]);
}

#[test]
fn the_downscalers_event_names_the_change_that_comes_with_it() {
    let with =
        |reason, message| story(&explain(&[event(0, "Deployment", "web", reason, message), resize(1, OLD, 3, 0)]));
    assert_eq!(with("ScaleDown", "Scaling down replicas"), ["3>0 downscaler ?"]);
    assert_eq!(with("ScaleUp", "Scaling up replicas"), ["3>0 unknown ?"]);
}

#[test]
fn an_unseen_owners_operator_is_known_by_its_prompt_answer() {
    let owned = deployment(3)
        .with(json!({"metadata": {"ownerReferences": [{"kind": "Cache", "name": "main", "controller": true}]}}));
    let undone_at = |second| {
        let undo = scale(second, "system:serviceaccount:ops:cache", 3).with(json!({"userAgent": "manager/v0"}));
        graded(&explain(&[create(0, "ci", 3), scale(60, "ana", 6), undo, owned.clone()]), OWNED)
    };
    assert_eq!(undone_at(61), "warning confirmed true");
    assert_eq!(undone_at(3600), "info possible true");
}

#[test]
fn an_owners_count_is_not_that_of_each_workload_that_it_owns() {
    let owner = object("example.com/v1", "Shop", "main", &json!({"replicas": 3}));
    let reference = json!({"metadata": {"ownerReferences": [{"kind": "Shop", "name": "main", "controller": true}]}});
    let sibling = deployment(3).with(reference.clone()).with(json!({"metadata": {"name": "main", "uid": "m"}}));
    let summary = |more: &[Value]| {
        let report = explain(&[&[owner.clone(), deployment(1).with(reference.clone())], more].concat());
        common::finding(&report, OWNED).unwrap()["summary"].to_string()
    };
    let backup = object("batch/v1", "CronJob", "backup", &json!({})).with(reference.clone());
    assert_has(summary(&[backup]), "keeps the count at 3");
    assert_has(summary(&[sibling]), "may undo any change");
}

#[test]
fn a_mark_that_holds_a_manifest_is_not_quoted() {
    let workload =
        deployment(0).with(json!({"metadata": {"annotations": {"objectset.rio.cattle.io/applied": "hunter2"}}}));
    let report = explain(&[workload, resize(0, OLD, 3, 0)]).to_string();
    assert!(report.contains("objectset.rio.cattle.io/applied") && !report.contains("hunter2"), "{report}");
}
