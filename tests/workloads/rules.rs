//! Each workload rule where it fires, and where it nearly does.

use serde_json::{Value, json};

use crate::common::finding;
use crate::evidence::*;

fn found(rule: &str, records: &[Value]) -> Option<Value> {
    finding(&explain(records), rule).cloned()
}

#[test]
fn scaled_to_zero() {
    let zero = found("scaled-to-zero", &[create(0, "ci", 3), scale(5, "ana", 0), deployment(0)]).unwrap();
    assert_eq!(zero["fixes"][0]["command"], "kubectl -n shop scale deploy/web --current-replicas=0 --replicas=3");
    assert_eq!(zero["active"], true);
    let undone = found("scaled-to-zero", &[create(0, "ci", 3), scale(5, "ana", 0), scale(9, "bo", 3)]).unwrap();
    assert_eq!((&undone["active"], &undone["fixes"][0]["command"]), (&json!(false), &json!(null)));
    assert_eq!(found("scaled-to-zero", &[create(0, "ci", 3), scale(5, "ana", 1)]), None);
}

#[test]
fn an_old_replica_set_at_zero_is_a_rollout() {
    let asked = |wanted| ask(&format!("rs/{OLD}"), &[deployment(2), replica_set(OLD, 0, wanted)]);
    assert!(finding(&asked(2), "rollout-not-scale-down").is_some());
    assert!(finding(&asked(0), "rollout-not-scale-down").is_none());
}

#[test]
fn a_fight_takes_three_undos() {
    let log = [create(0, "ci", 2), autoscale(10, 4), apply(20, 2), autoscale(30, 3), autoscale(35, 4), apply(40, 2)];
    assert_eq!(found("replica-fight", &log).unwrap()["confidence"], "confirmed");
    assert_eq!(found("replica-fight", &log[..5]), None);
    assert_eq!(
        found(
            "replica-fight",
            &[create(0, "ci", 2), autoscale(10, 4), autoscale(20, 2), autoscale(30, 4), autoscale(40, 2)]
        ),
        None
    );
    assert_eq!(
        found(
            "replica-fight",
            &[create(0, "ci", 2), scale(1, "a", 9), scale(2, "b", 4), scale(3, "a", 7), scale(4, "b", 5)]
        ),
        None
    );
}

#[test]
fn replicas_reset_by_deploy() {
    assert!(found("replicas-reset-by-deploy", &[create(0, "ci", 2), autoscale(10, 4), apply(20, 2)]).is_some());
    let removal = apply(20, 1)
        .with(json!({"requestObject": null}))
        .with(json!({"requestObject": [{"op": "remove", "path": "/spec/replicas"}]}));
    let removed = found("replicas-reset-by-deploy", &[create(0, "ci", 5), removal]).unwrap();
    assert_eq!(removed["fixes"][0]["command"], "kubectl -n shop scale deploy/web --current-replicas=1 --replicas=5");
    assert_eq!(found("replicas-reset-by-deploy", &[create(0, "ci", 2), apply(20, 3)]), None);
}

#[test]
fn replicas_pinned_with_autoscaler() {
    let applied = |spec| deployment(2).with(last_applied(&spec));
    assert!(found("replicas-pinned-with-autoscaler", &[applied(json!({"replicas": 2})), hpa()]).is_some());
    assert_eq!(found("replicas-pinned-with-autoscaler", &[applied(json!({})), hpa()]), None);
    assert_eq!(found("replicas-pinned-with-autoscaler", &[applied(json!({"replicas": 2}))]), None);
}

#[test]
fn pods_not_created() {
    let refused = event(
        5,
        "ReplicaSet",
        OLD,
        "FailedCreate",
        "Error creating: pods \"x\" is forbidden: exceeded quota: team, requested: pods=1",
    );
    let short = deployment(3).with(json!({"status": {"replicas": 1, "readyReplicas": 1}}));
    let current = found("pods-not-created", &[refused.clone(), short]).unwrap();
    assert_eq!(current["summary"], "shop/web wants 3 pods and has 1, because ResourceQuota team is full.");
    assert_eq!(found("pods-not-created", &[refused.clone(), resize(60, OLD, 3, 0)]).unwrap()["active"], false);
    assert_eq!(found("pods-not-created", &[refused, deployment(3)]).unwrap()["active"], false);
    assert_eq!(found("pods-not-created", &[deployment(3)]), None);

    let failure = json!([{"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate"}]);
    let wordless = deployment(3).with(json!({"status": {"replicas": 1, "conditions": failure}}));
    let text = crate::common::run("deploy/web -f -", lines(&[wordless])).stdout;
    assert!(text.contains("refuses them") && !text.contains("says"), "{text}");
}

#[test]
fn missing_pods_are_told_even_without_a_refusal() {
    let with_pods = |kind, has, ready| {
        let workload = deployment(3).with(json!({"kind": kind, "status": {"replicas": has, "readyReplicas": ready}}));
        crate::common::finding(&ask("scan", &[workload]), "pods-not-created").map(|found| found["confidence"].clone())
    };
    assert_eq!(with_pods("Deployment", 0, 0), Some(json!("possible")));
    assert_eq!(with_pods("Deployment", 3, 0), None);
    assert_eq!(with_pods("StatefulSet", 0, 0), Some(json!("possible")));
    assert_eq!(with_pods("StatefulSet", 1, 1), None);
    assert_eq!(with_pods("Deployment", 0, 3), None);
}

fn refused(second: u32, why: &str) -> Value {
    event(second, "ReplicaSet", OLD, "FailedCreate", &format!("Error creating: {why}"))
}

#[test]
fn a_later_pod_ends_a_refusal_unless_a_quota_let_it_in() {
    let active = |why, second| {
        let made = event(second, "ReplicaSet", OLD, "SuccessfulCreate", &format!("Created pod: {OLD}-x4mtq"));
        found("pods-not-created", &[refused(60, why), made]).unwrap()["active"].clone()
    };
    let no_account = "error looking up service account shop/web: not found";
    assert_eq!(active(no_account, 120), false);
    assert_ne!(active(no_account, 60), false);
    assert_ne!(active("exceeded quota: team, requested: pods=1", 120), false);
}

#[test]
fn a_conflict_is_an_error_only_while_pods_are_missing() {
    let conflict = refused(60, "the object has been modified; please apply your changes and try again");
    let severity = |more: Value| found("pods-not-created", &[conflict.clone(), more]).unwrap()["severity"].clone();
    assert_eq!(severity(resize(0, OLD, 2, 3)), "warning");
    assert_eq!(severity(deployment(3).with(json!({"status": {"replicas": 1}}))), "error");
    assert_eq!(severity(refused(0, "violates PodSecurity \"restricted\"")), "error");
}

#[test]
fn a_webhook_that_is_down_has_refused_nothing() {
    let summary = |why| found("pods-not-created", &[refused(0, why)]).unwrap()["summary"].to_string();
    assert!(summary("failed calling webhook \"gate\": EOF").contains("call to the webhook gate fails"));
    assert!(summary("admission webhook \"gate\" denied the request").contains("the webhook gate refuses them"));
}

#[test]
fn pods_not_ready() {
    let waiting = json!([{"name": "app", "ready": false, "restartCount": 7, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]);
    let crashing = pod(
        &json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}], "containerStatuses": waiting}),
    );
    let unready =
        found("pods-not-ready", &[deployment(2).with(json!({"status": {"readyReplicas": 1}})), crashing.clone()])
            .unwrap();
    assert!(unready["fixes"][0]["command"].as_str().unwrap().ends_with("--previous --ignore-errors"));
    let leaving = crashing.with(json!({"metadata": {"deletionTimestamp": time(5)}}));
    assert_eq!(found("pods-not-ready", &[deployment(2), leaving]), None);
}

#[test]
fn rollout_stuck() {
    let halfway = |reason: &str| {
        deployment(3).with(json!({"status": {"replicas": 4, "updatedReplicas": 1, "conditions": [{"type": "Progressing", "reason": reason}]}}))
    };
    assert!(found("rollout-stuck", &[halfway("ProgressDeadlineExceeded")]).is_some());
    assert!(found("rollout-stuck", &[halfway("DeploymentPaused")]).is_some());
    assert_eq!(found("rollout-stuck", &[halfway("ReplicaSetUpdated")]), None);
    assert_eq!(found("rollout-stuck", &[deployment(3).with(json!({"spec": {"paused": true}}))]), None);
}

#[test]
fn workload_recreated() {
    let delete = |tail| request(8, "bo", "delete", tail);
    let recreated =
        found("workload-recreated", &[create(0, "ci", 3), scale(5, "ana", 5), delete(""), create(9, "bo", 2)]).unwrap();
    assert_eq!(recreated["summary"], "bo deleted shop/web and created it again, with 2 replicas where it had 5.");
    assert_eq!(found("workload-recreated", &[create(0, "ci", 3), delete("?dryRun=All")]), None);
}

#[test]
fn pods_disrupted() {
    let taint = |message| event(5, "Pod", &format!("{OLD}-x4mtq"), "TaintManagerEviction", message);
    assert!(found("pods-disrupted", &[deployment(2), taint("Marking for deletion Pod shop/x")]).is_some());
    assert_eq!(found("pods-disrupted", &[deployment(2), taint("Cancelling deletion of Pod shop/x")]), None);
}

#[test]
fn every_rule_has_a_page() {
    let catalogue = crate::common::run("rules -o json", "").json();
    for rule in catalogue["rules"].as_array().unwrap() {
        for heading in ["## Why", "## Example", "## Fix"] {
            assert!(rule["page"].as_str().unwrap().contains(heading), "{} lacks {heading}", rule["rule"]);
        }
    }
}

#[test]
fn a_budget_is_advised_only_where_there_is_none() {
    let evicted = event(5, "Pod", &format!("{OLD}-x4mtq"), "EvictedByVPA", "Pod was evicted by VPA Updater");
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app"}]}});
    let budget = json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}},
    });
    let records = [deployment(2).with(json!({"spec": {"template": template}})), evicted, budget];
    let fixes = |records| found("pods-disrupted", records).unwrap()["fixes"].as_array().unwrap().len();
    assert_eq!((fixes(&records[..2]), fixes(&records)), (1, 0));
}

#[test]
fn a_charts_output_is_unpinned_in_the_chart() {
    let command = |manager| {
        let metadata =
            json!({"uid": null, "creationTimestamp": null, "labels": {"app.kubernetes.io/managed-by": manager}});
        let manifest = deployment(2).with(json!({"metadata": metadata, "status": null}));
        found("replicas-pinned-with-autoscaler", &[manifest, hpa()]).unwrap()["fixes"][0]["command"].clone()
    };
    assert!(command("Helm").is_null() && command("hand").is_string());
}

#[test]
fn a_pods_last_warning_is_told_without_the_objects() {
    let name = format!("{OLD}-x4mtq");
    let said = |second, reason, text| event(second, "Pod", &name, reason, text);
    let unscheduled =
        [resize(0, OLD, 0, 1), said(1, "FailedScheduling", "0/3 nodes are available: 3 Insufficient cpu.")];
    let with =
        |more: &[serde_json::Value]| finding(&explain(&[&unscheduled, more].concat()), "pods-not-ready").cloned();
    assert_eq!(with(&[]).unwrap()["confidence"], "possible");
    assert_eq!(with(&[deployment(1)]), None);
    assert_eq!(with(&[said(9, "Scheduled", "Successfully assigned it to node-1")]), None);
    assert_eq!(with(&[event(9, "ReplicaSet", OLD, "SuccessfulDelete", &format!("Deleted pod: {name}"))]), None);

    let bare = ask("pod/solo", &[event(1, "Pod", "solo", "FailedScheduling", "0/3 nodes are available")]);
    assert_eq!(bare["verdict"], "Pod shop/solo could not be scheduled, and may still not be.");
}

#[test]
fn a_scan_of_events_that_yield_one_note_leads_with_it() {
    let steps = [resize(0, NEW, 0, 1), resize(20, OLD, 1, 0)];
    assert_eq!(ask("scan", &steps)["verdict"], "shop/web had a rollout, not a scale-down.");
    assert_eq!(
        ask("scan", &[&steps[..], &[deployment(1)]].concat())["verdict"],
        "No scaling problem was found in 1 workload."
    );
}

#[test]
fn a_server_side_apply_may_keep_the_count_once_unpinned() {
    let caution = |deploy| {
        let reset = found("replicas-reset-by-deploy", &[create(0, "ci", 2), autoscale(10, 4), deploy]).unwrap();
        reset["fixes"][0]["caution"].as_str().unwrap().to_owned()
    };
    let by_helm = |tail| {
        request(20, "ci", "patch", tail)
            .with(bodies(&json!({"spec": {"replicas": 2}}), 2))
            .with(json!({"userAgent": "Helm/4.0.0"}))
    };
    assert!(caution(by_helm("?fieldManager=helm&force=true")).starts_with("Do it after the autoscaler"));
    assert!(caution(by_helm("?fieldManager=helm")).contains("may then drop"));
}

#[test]
fn a_manifest_without_a_count_outweighs_the_last_one_applied() {
    let manifest =
        json!({"metadata": {"uid": null, "creationTimestamp": null}, "spec": {"replicas": null}, "status": null});
    let records = |count, applied: Value| {
        vec![deployment(count).with(last_applied(&applied)), deployment(2).with(manifest.clone()), hpa()]
    };
    let risk = |records: Vec<Value>| found("replicas-pinned-with-autoscaler", &records);
    assert_eq!(
        risk(records(6, json!({"replicas": 2}))).unwrap()["summary"],
        "A kubectl apply of this manifest will drop shop/web from 6 pods to 1, once."
    );
    assert_eq!([risk(records(6, json!({}))), risk(records(1, json!({"replicas": 2})))], [None, None]);
    let mut with_patch = records(6, json!({"replicas": 2}));
    with_patch[1]["spec"]["selector"].take();
    assert_eq!(risk(with_patch), None);

    let changes = vec![autoscale(0, 6), resize(0, OLD, 2, 6), resize(600, OLD, 6, 2)];
    assert!(found("replicas-reset-by-deploy", &[records(2, json!({"replicas": 2})), changes].concat()).is_some());
}

#[test]
fn a_pin_at_zero_has_no_drop_to_warn_of() {
    let caution = |count| {
        let pinned = deployment(count).with(last_applied(&json!({"replicas": count})));
        found("replicas-pinned-with-autoscaler", &[pinned, hpa()]).unwrap()["fixes"][0]["caution"].clone()
    };
    assert!(caution(0).is_null() && caution(2).is_string());
}

#[test]
fn a_pin_is_no_second_problem_beside_its_reset() {
    let pinned = deployment(2).with(last_applied(&json!({"replicas": 2})));
    let records = [pinned, hpa(), create(0, "ci", 2), autoscale(10, 4), apply(20, 2)];
    let pin = |records| found("replicas-pinned-with-autoscaler", records).unwrap();
    assert_eq!(pin(&records)["explainedBy"], "replicas-reset-by-deploy");
    assert_eq!(pin(&records[..2])["explainedBy"], json!(null));
}

#[test]
fn an_autoscaler_is_not_told_to_keep_one_number() {
    let fix = |other: fn(u32, i32) -> Value| {
        let log = [create(0, "ci", 2), other(10, 4), scale(20, "ana", 2), other(30, 4), scale(40, "ana", 2)];
        found("replica-fight", &log).unwrap()["fixes"][0]["summary"].to_string()
    };
    assert!(fix(autoscale).contains("Leave the count to the autoscaler"));
    assert!(fix(|second, count| scale(second, "bo", count)).contains("the same number"));
}

#[test]
fn a_refusal_says_that_it_holds_up_a_rollout() {
    let summary = |updated| {
        let rolling = deployment(3).with(json!({"status": {"updatedReplicas": updated, "availableReplicas": 3}}));
        found("pods-not-created", &[refused(5, "exceeded quota: team, requested: pods=1"), rolling]).unwrap()["summary"]
            .to_string()
    };
    assert!(summary(1).contains("is stuck at 1 of 3 new pods, with 3 available"));
    assert!(summary(3).contains("could not create pods"));
}

#[test]
fn kubectl_rollout_is_advised_only_for_a_deployment() {
    for reason in ["ProgressDeadlineExceeded", "DeploymentPaused"] {
        let command = |kind: &str| {
            let status =
                json!({"replicas": 4, "updatedReplicas": 1, "conditions": [{"type": "Progressing", "reason": reason}]});
            let report = ask("scan", &[deployment(3).with(json!({"kind": kind, "status": status}))]);
            finding(&report, "rollout-stuck").unwrap()["fixes"][0]["command"].clone()
        };
        assert!(command("Deployment").is_string() && command("DeploymentConfig").is_null());
    }
}
