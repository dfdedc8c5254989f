//! A workload that KEDA idles, or holds for a cron window.

use serde_json::json;

use super::{annotated, running, with_trigger};
use crate::evidence::{OLD, With, ask, autoscale, deployment, explain, resize, scale, story, time};
use crate::{assert_has, common, fixes, graded, lint, screen, verdict};

#[test]
fn an_idle_workloads_unknown_metric_is_no_problem() {
    let tables = "
NAME     SCALETARGETKIND      SCALETARGETNAME   MIN   MAX   READY   ACTIVE   AGE
worker   apps/v1.Deployment   worker            0     10    True    False    2d
NAME              REFERENCE           TARGETS             MINPODS   MAXPODS   REPLICAS   AGE
keda-hpa-worker   Deployment/worker   <unknown>/5 (avg)   1         10        0          2d";
    let shown = common::run("so/worker -f -", tables).stdout;
    assert!(shown.starts_with("KEDA holds worker at 0") && !shown.contains("error"), "{shown}");
}

#[test]
fn it_idles_only_where_its_minimum_lets_it() {
    const RULE: &str = "keda-inactive";
    let report = explain(&[running(&["Ready"]), deployment(0)]);
    assert_eq!(report["verdict"], "KEDA holds shop/web at 0, because no trigger of ScaledObject queue is active.");
    assert_has(fixes(&report, RULE), "/spec/triggers/0/metadata/activationLagThreshold");
    let with_minimum = running(&["Ready"]).with(json!({"spec": {"minReplicaCount": 2}}));
    assert_eq!(graded(&explain(&[with_minimum.clone(), deployment(2)]), RULE), "");
    let with_idle = with_minimum.with(json!({"spec": {"idleReplicaCount": 0}}));
    assert_has(fixes(&explain(&[with_idle, deployment(0)]), RULE), r#"{"spec":{"idleReplicaCount":null}}"#);
    let both_zero = running(&["Ready"]).with(json!({"spec": {"minReplicaCount": 0, "idleReplicaCount": 0}}));
    assert_has(fixes(&explain(&[both_zero, deployment(0)]), RULE), r#""idleReplicaCount":null,"minReplicaCount":1"#);
    assert_eq!(graded(&explain(&[running(&["Ready", "Active"]), deployment(1)]), RULE), "");
}

#[test]
fn a_cooldown_says_when_it_ends_and_makes_no_change_before() {
    let cooling = running(&["Ready"]).with(json!({"status": {"lastActiveTime": time(0)}}));
    let report = explain(&[cooling.clone(), deployment(1), resize(5, OLD, 2, 1)]);
    assert_has(verdict(&report), "to 0 at 10:05:00 UTC, after its cooldown of 5m");
    assert_has(screen("deploy/web", &[cooling.clone(), deployment(2), resize(900, OLD, 0, 2)]), "at its next poll.");
    assert_eq!(story(&explain(&[cooling.clone(), deployment(0), resize(60, OLD, 1, 0)])), ["1>0 unknown ?"]);
    assert_eq!(story(&explain(&[cooling, deployment(0), resize(310, OLD, 1, 0)])), ["1>0 keda ?"]);
}

#[test]
fn no_cooldown_reaches_back_before_the_last_activity() {
    let hasty =
        running(&["Ready"]).with(json!({"spec": {"cooldownPeriod": 0}, "status": {"lastActiveTime": time(600)}}));
    let stopped_at = |second| story(&explain(&[hasty.clone(), deployment(0), resize(second, OLD, 1, 0)]));
    assert_eq!([stopped_at(60), stopped_at(610)], [["1>0 unknown ?"], ["1>0 keda ?"]]);
}

#[test]
fn a_cron_trigger_is_shown_as_a_window_and_checked() {
    let window = |patch| {
        let settings =
            json!({"timezone": "Europe/Berlin", "start": "0 8 * * 1-5", "end": "0 20 * * 1-5", "desiredReplicas": "6"});
        json!({"type": "cron", "metadata": settings.with(patch)})
    };
    let closed = running(&["Ready"]).with(json!({"spec": {"triggers": [window(json!({}))]}}));
    assert_has(
        screen("deploy/web", &[closed, deployment(0), resize(0, OLD, 6, 0)]),
        "it opens at 2026-05-11 06:00:00 UTC",
    );
    assert_eq!(graded(&lint(&[with_trigger(&window(json!({})))]), "keda-trigger-failing"), "");
    for fault in [
        json!({"start": "0 0 8 * * *"}),
        json!({"end": "0 8 * * 1-5"}),
        json!({"timezone": "Berlin"}),
        json!({"desiredReplicas": "0"}),
    ] {
        assert_eq!(graded(&lint(&[with_trigger(&window(fault))]), "keda-trigger-failing"), "error confirmed true");
    }
}

#[test]
fn a_zero_that_a_person_set_is_not_put_down_to_keda() {
    let by_hand = [autoscale(0, 4), scale(60, "ana", 0), deployment(0)];
    for scaled in [running(&["Ready"]), running(&["Ready", "Paused"]).with(annotated("paused", "true"))] {
        let screen = screen("deploy/web", &[&by_hand[..], &[scaled]].concat());
        assert_has(screen, "ana scaled shop/web from 4 to 0");
    }
    let paused = explain(&[running(&["Ready", "Paused"]).with(annotated("paused", "true")), deployment(0)]);
    assert_has(verdict(&paused), "is paused");
}

#[test]
fn kedas_hpa_at_zero_is_not_taken_for_broken() {
    let row = |name: &str| {
        let table = format!(
            "NAME  REFERENCE  TARGETS  MINPODS  MAXPODS  REPLICAS  AGE\n{name}  Deployment/web  <unknown>/5 (avg)  1  20  0  3d\n"
        );
        common::report("deploy/web", table)
    };
    let report = row("keda-hpa-queue");
    assert_eq!(graded(&report, "keda-inactive"), "info possible true");
    assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    assert_eq!(graded(&row("web"), "keda-inactive"), "");
}

#[test]
fn an_open_window_is_the_answer_while_it_sets_the_count() {
    let window = json!({"type": "cron", "metadata": {"timezone": "UTC", "start": "0 8 * * *", "end": "0 18 * * *", "desiredReplicas": "5"}});
    let scaled = running(&["Ready", "Active"]).with(json!({"spec": {"triggers": [window]}}));
    let is_held =
        |count| verdict(&explain(&[scaled.clone(), deployment(count), autoscale(0, count)])).contains("window");
    assert_eq!((is_held(5), is_held(7)), (true, false));
}

#[test]
fn starting_by_hand_what_keda_idles_comes_with_a_warning() {
    let undo =
        |scaled| fixes(&explain(&[autoscale(0, 4), scale(60, "ana", 0), deployment(0), scaled]), "scaled-to-zero");
    assert_has(undo(running(&["Ready"])), "KEDA takes it back to 0");
    assert!(!undo(running(&["Ready"]).with(json!({"spec": {"minReplicaCount": 1}}))).contains("KEDA"));
}

#[test]
fn cpu_alone_never_goes_to_zero() {
    let report = ask("so/queue", &[with_trigger(&json!({"type": "cpu"}))]);
    assert_has(verdict(&report), "between 1 and 100");
}
