//! What is said of a scheduled scaler beside an idle HPA.

use serde_json::{Value, json};

use super::{HPA, KIND, cron_hpa, job, running_hpa, scaled, skipped};
use crate::evidence::{OLD, With, ask, autoscale, deployment, event, last_applied, resize};
use crate::{assert_has, screen, verdict};

fn idle_hpa() -> Value {
    let idle = json!({"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": 0}}});
    running_hpa(2, 10, 2).with(json!({"status": {"currentMetrics": [idle]}}))
}

/// Its smallest job has just run, with the workload at the size of its largest.
fn lowering() -> Value {
    let jobs = [job("up", "0 0 18 * * *", 2), job("peak", "0 0 8 * * *", 6)];
    cron_hpa(HPA, 2).with(json!({"spec": {"jobs": jobs}})).with(skipped(6, 2))
}

#[test]
fn what_was_asked_about_comes_first() {
    let records = [cron_hpa(HPA, 6), idle_hpa(), deployment(2)];
    assert_has(verdict(&ask("cronhpa/hours", &records)), "CronHPA hours scales shop/web");
    assert_has(verdict(&ask("deploy/web", &records)), "minReplicas keeps it at 2");
}

#[test]
fn a_fight_is_not_followed_by_an_all_clear() {
    let is_reassuring = |target| {
        screen("deploy/web -v", &[cron_hpa(target, 6), idle_hpa(), deployment(2)]).contains("Nothing is broken")
    };
    assert!(is_reassuring(HPA));
    assert!(!is_reassuring("Deployment"));
}

#[test]
fn a_job_that_lowered_the_minimum_is_not_called_skipped_and_a_last_note_gives_no_all_clear() {
    let shown = screen("cronhpa/hours", &[cron_hpa(HPA, 2).with(skipped(6, 2)), idle_hpa(), deployment(2)]);
    assert_has(&shown, "May 9 10:00 May 10 10:00");
    assert_has(&shown, "minReplicas keeps it at 2");
    assert!(!shown.contains("Nothing is broken"), "{shown}");
}

#[test]
fn the_job_that_let_the_count_fall_comes_before_the_minimum() {
    let answer = |steps: &[(u32, i32, i32)]| {
        let hpa = idle_hpa().with(last_applied(&json!({"minReplicas": 6, "maxReplicas": 10})));
        let mut records = vec![lowering(), hpa, deployment(2)];
        records.extend(steps.iter().flat_map(|&(at, from, to)| [autoscale(at, to), resize(at, OLD, from, to)]));
        verdict(&ask("deploy/web", &records)).to_owned()
    };
    assert_has(answer(&[(20, 6, 2)]), "Job up of CronHPA hours lowered minReplicas from 6 to 2, and the HPA has since");
    assert_has(answer(&[(20, 6, 3), (900, 3, 5), (4000, 5, 2)]), "minReplicas keeps it at 2");
}

#[test]
fn the_run_before_shows_that_a_skipped_job_had_a_minimum_to_lower() {
    let answer = |earlier_size| {
        let earlier = event(0, KIND, "hours", "Succeed", &scaled(1, earlier_size));
        let records = [lowering(), earlier, idle_hpa(), deployment(2), autoscale(20, 2)];
        verdict(&ask("deploy/web", &records)).to_owned()
    };
    assert_has(answer(6), "set minReplicas to 2, and the HPA has since taken shop/web to 2");
    assert_has(answer(2), "minReplicas keeps it at 2");
}

#[test]
fn a_jobs_error_is_quoted_without_its_token() {
    let failed = super::ran("Failed", "Post \"https://gate.example/v?token=hunter2\": refused");
    let report = crate::evidence::explain(&[super::cron_hpa("Deployment", 6).with(failed)]).to_string();
    assert!(report.contains("gate.example") && !report.contains("hunter2"), "{report}");
}

#[test]
fn the_timetable_moves_no_minimum_to_0() {
    let shown = |size| screen("cronhpa/hours", &[cron_hpa(HPA, size), running_hpa(2, 10, 2), deployment(2)]);
    assert!(shown(0).contains("nothing: it fails") && !shown(0).contains("min 2 → 0"), "{}", shown(0));
    assert_has(shown(1), "min 2 → 1");
}
