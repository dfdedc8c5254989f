//! CronJobs that run kubectl.

use serde_json::{Value, json};

use super::cron_job;
use crate::evidence::{OLD, With, create, deployment, explain, resize, scale, time};
use crate::{assert_has, fixes, last_change};

#[test]
fn a_service_account_leads_to_its_cron_job() {
    let write = scale(20, "system:serviceaccount:shop:saver", 0);
    let via = |records: &[Value]| {
        last_change(&explain(&[&[create(0, "ci", 3)], records].concat()))["actor"]["via"]["name"].clone()
    };
    assert_eq!(via(&[write.clone(), cron_job("kubectl scale deploy web --replicas=0")]), "night");
    assert_eq!(via(&[write.clone(), cron_job("/scripts/sleep.sh")]), "night");
    assert_eq!(via(&[write.clone(), cron_job("kubectl scale deploy api --replicas=0")]), Value::Null);
    let from_pod = json!({"user": {"extra": {"authentication.kubernetes.io/pod-name": ["wind-down-29639160-x4mtq"]}}});
    assert_eq!(via(&[write.with(from_pod)]), "wind-down");
}

#[test]
fn a_script_that_ran_just_before_made_the_change() {
    let script =
        cron_job("kubectl scale deploy/web --replicas=0").with(json!({"status": {"lastScheduleTime": time(0)}}));
    let change = |second| last_change(&explain(&[script.clone(), resize(second, OLD, 3, 0)])).clone();
    assert_eq!(
        change(8)["summary"],
        "CronJob night scaled shop/web from 3 to 0 with kubectl scale (at 10:00 daily, UTC)."
    );
    assert_eq!(change(8)["confidence"], "likely");
    assert_eq!(change(900)["cause"], "unknown");
}

#[test]
fn a_script_whose_namespace_is_a_variable_is_only_a_suspect() {
    let change = |namespace: &str| {
        let script = cron_job(&format!("kubectl scale deploy/web -n {namespace} --replicas=0"))
            .with(json!({"metadata": {"namespace": "staging"}, "status": {"lastScheduleTime": time(0)}}));
        last_change(&explain(&[script, resize(8, OLD, 3, 0)])).clone()
    };
    assert_eq!(change("shop")["actor"]["via"]["name"], "night");
    let unsure = change("$NAMESPACE");
    assert_eq!((&unsure["cause"], &unsure["suspects"][0]["via"]["name"]), (&json!("unknown"), &json!("night")));
}

#[test]
fn a_script_is_blamed_only_for_the_kind_that_it_scales() {
    let change = |command: &str| {
        let script = cron_job(command).with(json!({"status": {"lastScheduleTime": time(0)}}));
        last_change(&explain(&[script, resize(8, OLD, 3, 0)])).clone()
    };
    assert_eq!(change("kubectl scale deployments.apps/web --replicas=0")["cause"], "manual");
    assert!(change("kubectl scale deploy,sts --all --replicas=0")["suspects"][0].is_object());
    for other in ["statefulset/web", "sts --all", "deploy/api sts/web"] {
        let change = change(&format!("kubectl scale {other} --replicas=0"));
        assert!(change["cause"] == "unknown" && change["suspects"][0].is_null(), "{other}");
    }
}

#[test]
fn an_undo_names_the_cron_job_that_will_take_it_back() {
    let undo =
        |script| fixes(&explain(&[script, deployment(0), create(0, "ci", 3), scale(60, "ana", 0)]), "scaled-to-zero");
    let named = cron_job("kubectl scale deploy/web --replicas=0");
    assert_has(undo(named.clone()), "CronJob night will set it to 0 at its next run");
    assert_has(undo(cron_job("kubectl scale deploy -l tier=dev --replicas=0")), "CronJob night may set it to 0");
    for harmless in [named.with(json!({"spec": {"suspend": true}})), cron_job("kubectl scale deploy/web --replicas=3")]
    {
        assert!(!undo(harmless).contains("CronJob"));
    }
}

#[test]
fn a_culprit_that_was_suspended_will_not_strike_again() {
    let undo = |is_suspended: bool| {
        let script = cron_job("/scripts/sleep.sh").with(json!({"spec": {"suspend": is_suspended}}));
        let write = scale(60, "system:serviceaccount:shop:saver", 0);
        fixes(&explain(&[script, deployment(0), create(0, "ci", 3), write]), "scaled-to-zero")
    };
    assert_has(undo(false), "CronJob night will scale it down again");
    assert!(!undo(true).contains("again"));
}
