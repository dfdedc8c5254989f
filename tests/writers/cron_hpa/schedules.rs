//! When jobs run: dialects, exclusions, zones and the table of runs.

use serde_json::{Value, json};

use super::{HPA, KIND, controller, cron_hpa, job, ran, running_hpa, scaled, with_jobs};
use crate::evidence::{OLD, With, ask, deployment, event, explain, resize, story};
use crate::{assert_has, fixes, graded, last_change, lint, screen};

#[test]
fn a_schedule_is_judged_in_its_vendors_dialect() {
    const RULE: &str = "cronhpa-schedule-invalid";
    for (group, schedule, grade) in [
        ("autoscaling.alibabacloud.com", "0 30 8 * * *", ""),
        ("autoscaling.alibabacloud.com", "30 8 * * *", "warning confirmed true"),
        ("autoscaling.alibabacloud.com", "0 30 8 * * 7", "error confirmed true"),
        ("autoscaling.alibabacloud.com", "0 0 0 31 4 *", "error confirmed true"),
        ("autoscaling.alibabacloud.com", "@date 2020-10-27 21:54:00", "warning confirmed true"),
        ("cce.baidubce.com", "30 8 * * *", "warning likely true"),
        ("autoscaling.cloud.tencent.com", "0 30 8 * * *", ""),
        ("autoscaling.cce.io", "30 8 * * *", ""),
        ("autoscaling.cce.io", "0 30 8 * * *", "error likely true"),
        ("extensions.tkestack.io", "30 8 * * *", ""),
        ("example.com", "whenever", ""),
    ] {
        let report = lint(&[with_jobs(&[job("up", schedule, 6)]).with(json!({"apiVersion": format!("{group}/v1")}))]);
        assert_eq!(graded(&report, RULE), grade, "{group} {schedule}");
        assert_eq!(graded(&report, "cronhpa-unknown-vendor").is_empty(), group != "example.com");
    }
}

#[test]
fn jobs_may_share_neither_a_name_nor_a_second() {
    const RULE: &str = "cronhpa-schedule-invalid";
    let with_second = |second| graded(&lint(&[with_jobs(&[job("up", "0 0 8 * * *", 6), second])]), RULE);
    assert_eq!(with_second(job("up", "0 0 9 * * *", 2)), "error confirmed true");
    assert_eq!(with_second(job("down", "0 0  8 * * *", 2)), "warning confirmed true");
    assert_eq!(with_second(job("again", "0 0 8 * * *", 6)), "");
}

#[test]
fn an_exclusion_must_cover_whole_days_and_spares_no_midnight_job() {
    const RULE: &str = "cronhpa-schedule-invalid";
    let excluding = |schedule, entry| {
        lint(&[with_jobs(&[job("up", schedule, 6)]).with(json!({"spec": {"excludeDates": [entry]}}))])
    };
    assert_has(fixes(&excluding("0 0 8 * * *", "0 0 0 15 11 *"), RULE), "* * * 15 11 *");
    assert_eq!(graded(&excluding("0 0 8 * * *", "* * * 15 11 *"), RULE), "");
    assert_has(fixes(&excluding("0 30 0 * * *", "* * * 15 11 *"), RULE), "out of the hour after midnight");
    assert_eq!(graded(&excluding("0 0 8 * * *", "2026-11-15"), RULE), "warning confirmed true");
}

#[test]
fn the_zone_comes_from_the_controller_or_from_the_last_run() {
    const RULE: &str = "cronhpa-time-zone";
    let done = cron_hpa("Deployment", 6).with(ran("Succeed", &scaled(2, 6)));
    let summary = |records: &[Value]| last_change(&explain(records))["summary"].as_str().unwrap().to_owned();
    assert_has(summary(std::slice::from_ref(&done)), "(job up, 18:00 UTC+8)");
    assert_has(
        summary(&[done.clone(), controller(&json!([{"name": "TZ", "value": "Asia/Singapore"}]))]),
        "18:00 Asia/Singapore",
    );
    assert_has(summary(&[done.clone(), controller(&json!([{"name": "TZ", "value": "Europe/Berlin"}]))]), "18:00 UTC+8");
    assert_eq!(graded(&explain(&[done]), RULE), "info confirmed true");

    let waiting = cron_hpa("Deployment", 6).with(ran("Submitted", ""));
    assert_eq!(graded(&explain(std::slice::from_ref(&waiting)), RULE), "");
    assert_eq!(graded(&explain(&[waiting, controller(&json!([]))]), RULE), "");
    let wishful = cron_hpa("Deployment", 6).with(json!({"spec": {"timeZone": "Europe/Berlin"}}));
    assert_eq!(graded(&lint(&[wishful]), RULE), "warning likely true");
}

#[test]
fn a_change_at_a_jobs_time_and_size_is_that_jobs() {
    let known = [
        cron_hpa("Deployment", 6).with(ran("Submitted", "")),
        controller(&json!([{"name": "TZ", "value": "Asia/Shanghai"}])),
    ];
    let told = |second, to| story(&explain(&[&known[..], &[resize(second, OLD, 2, to)]].concat()));
    assert_eq!(told(1, 6), ["2>6 cronhpa ?"]);
    assert_eq!(told(600, 6), ["2>6 unknown ?"]);
    assert_eq!(told(1, 5), ["2>5 unknown ?"]);
}

#[test]
fn each_job_is_shown_with_its_runs_and_what_the_next_will_do() {
    let records = [cron_hpa(HPA, 6).with(ran("Succeed", &scaled(1, 6))), running_hpa(6, 10, 6), deployment(6)];
    let shown = screen("cronhpa/hours", &records);
    assert_has(&shown, "down at 22:00 daily - May 9 14:00 min 6 → 1");
    assert_has(&shown, "up at 18:00 daily May 9 10:00 May 10 10:00 min 1 → 6, replicas 1 → 6");

    let sundays_off = cron_hpa("Deployment", 6)
        .with(ran("Succeed", &scaled(1, 6)))
        .with(json!({"spec": {"excludeDates": ["* * * * * 0"]}}));
    let shown = screen("cronhpa/hours", &[sundays_off, deployment(6)]);
    assert_has(&shown, "CronHPA hours scales shop/web with 2 jobs.");
    assert_has(&shown, "May 10 10:00 nothing: an excluded date");
}

#[test]
fn a_run_once_job_is_spent_when_its_time_comes_round_again() {
    let at = |now: &str, runs_once: bool| {
        let jobs = [job("up", "0 0 18 * * *", 6).with(json!({"runOnce": runs_once})), job("down", "0 0 22 * * *", 1)];
        ask(&format!("deploy/web --now {now}"), &[with_jobs(&jobs).with(ran("Succeed", &scaled(1, 6)))])
    };
    assert_has(
        fixes(&at("2026-05-10T11:00:00Z", true), "cronhpa-job-spent"),
        r#""path":"/spec/jobs/0/runOnce","value":false"#,
    );
    assert_eq!(graded(&at("2026-05-10T09:00:00Z", true), "cronhpa-job-spent"), "");
    assert_eq!(graded(&at("2026-05-10T11:00:00Z", false), "cronhpa-job-spent"), "");
}

#[test]
fn a_sweep_makes_the_change_that_comes_with_it() {
    let sweep = event(600, KIND, "hours", "OutOfDate", "rerun out of date job: up");
    let resized_at = |second| story(&explain(&[cron_hpa("Deployment", 6), sweep.clone(), resize(second, OLD, 2, 6)]));
    assert_eq!(resized_at(601), ["2>6 cronhpa ?"]);
    assert_eq!(resized_at(900), ["2>6 unknown ?"]);
}

#[test]
fn the_time_zone_is_said_once() {
    let records = [cron_hpa("Deployment", 6).with(ran("Succeed", &scaled(6, 6))), deployment(6)];
    assert_eq!(screen("cronhpa/hours", &records).matches("UTC+8").count(), 1);
    assert_eq!(screen("deploy/web", &records).matches("UTC+8").count(), 1);
}

#[test]
fn with_nothing_else_to_say_a_workload_shows_its_jobs() {
    assert_eq!(
        explain(&[cron_hpa("Deployment", 6), deployment(1)])["verdict"],
        "CronHPA hours scales shop/web with 2 jobs."
    );
}

#[test]
fn a_spent_or_excluded_job_makes_no_change() {
    let change = |spec: Value| {
        let mut status = ran("Succeed", &scaled(2, 6));
        status["status"]["conditions"][0]["lastProbeTime"] = json!("2026-05-01T10:00:01Z");
        let scaler = cron_hpa("Deployment", 6).with(json!({"spec": spec})).with(status);
        last_change(&explain(&[scaler, resize(1, OLD, 3, 6)])).clone()
    };
    let once = |runs_once| json!({"jobs": [job("up", "0 0 18 * * *", 6).with(json!({"runOnce": runs_once}))]});
    assert_eq!(change(once(false))["cause"], "cronhpa");
    assert_eq!(change(once(true))["cause"], "unknown");
    assert!(!change(once(true)).to_string().contains("its job up"));
    assert_eq!(change(json!({"excludeDates": ["* * * 9 5 *"]}))["cause"], "unknown");
    assert_eq!(change(json!({"excludeDates": ["* * * 10 5 *"]}))["cause"], "cronhpa");
}

#[test]
fn a_dated_job_that_has_run_is_not_still_to_come() {
    let grade = |state: &str| {
        let jobs = [
            job("up", "0 0 18 * * *", 6).with(json!({"runOnce": true})),
            job("down", "0 0 22 * * *", 1),
            job("launch", "@date 2026-05-09 18:00:01", 4),
        ];
        let mut status = ran("Succeed", &scaled(1, 6));
        let launch =
            status["status"]["conditions"][0].clone().with(json!({"name": "launch", "state": state, "message": ""}));
        status["status"]["conditions"].as_array_mut().unwrap().push(launch);
        graded(&ask("deploy/web --now 2026-05-10T11:00:00Z", &[with_jobs(&jobs).with(status)]), "cronhpa-job-spent")
    };
    assert_eq!(grade("Succeed"), "warning confirmed true");
    assert_eq!(grade("Submitted"), "");
}

#[test]
fn a_repaired_schedule_comes_with_its_time_zone() {
    let advice = |records: &[Value]| fixes(&explain(records), "cronhpa-schedule-invalid");
    for schedule in ["30 8 * * *", "0 30 8 * * 7"] {
        let scaler = with_jobs(&[job("up", schedule, 6)]);
        let unseen = advice(std::slice::from_ref(&scaler));
        assert_has(&unseen, "was not seen and may be UTC+8");
        assert_has(&unseen, "set env deploy/kubernetes-cronhpa-controller --list");
        let seen = advice(&[scaler, controller(&json!([{"name": "TZ", "value": "Europe/Berlin"}]))]);
        assert!(seen.contains("time zone, Europe/Berlin.") && !seen.contains("set env"), "{seen}");
    }
}

#[test]
fn each_vendors_controller_gives_its_zone() {
    let spec = json!({
        "scaleTarget": {"kind": "Deployment", "name": "web"},
        "crons": [{"name": "up", "schedule": "0 0 8 * * *", "targetSize": 5}],
    });
    let scaler = json!({
        "apiVersion": "autoscaling.cloud.tencent.com/v1", "kind": "HorizontalPodCronscaler",
        "metadata": {"name": "hours", "namespace": "shop"}, "spec": spec,
    });
    let zoned = controller(&json!([{"name": "TZ", "value": "Asia/Singapore"}]));
    let tencents = zoned.with(json!({"metadata": {"name": "tke-hpc-controller"}}));
    assert_has(screen("deploy/web", &[scaler, tencents, deployment(2)]), "Asia/Singapore");
}

#[test]
fn a_renamed_controller_gives_its_zone() {
    let shows_zone = |name: &str| {
        let zoned = controller(&json!([{"name": "TZ", "value": "Asia/Singapore"}]));
        let mut renamed = zoned.with(json!({"metadata": {"name": name}}));
        renamed["spec"]["template"]["spec"]["containers"][0]["image"] = "tkestack/cron-hpa-controller".into();
        screen("cronhpa/hours", &[cron_hpa("Deployment", 6), renamed]).contains("Asia/Singapore")
    };
    assert_eq!(["ack-cronhpa-controller", "cron-hpa-controller", "timer"].map(shows_zone), [true, false, false]);
}
