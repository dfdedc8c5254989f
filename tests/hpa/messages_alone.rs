//! What events or a log say without the HPA itself.

use serde_json::Value;

use crate::common::{finding, report, run};

const NO_LAG: &str = "unable to get external metric shop/lag/nil: no metrics returned from external metrics API";
const MODIFIED: &str = "the object has been modified; please apply your changes to the latest version and try again";
const GREW: [&str; 3] = ["hpa/web", "SuccessfulRescale", "New size: 4; reason: cpu resource above target"];
const NAMESAKE: [&str; 3] = ["deployment/web", "ScalingReplicaSet", "Scaled up replica set web-5d9c7b6f4d to 2"];

/// A table of object, reason and message, a minute apart and oldest first.
fn events(rows: &[[&str; 3]]) -> String {
    let lines = rows.iter().zip((1..=rows.len()).rev()).map(|([object, reason, message], age)| {
        let object = object.replace("hpa/", "horizontalpodautoscaler/");
        format!("{age}m          Warning   {reason:<31}{object:<30}{message}\n")
    });
    let header = format!("LAST SEEN   TYPE      {:<31}{:<30}MESSAGE\n", "REASON", "OBJECT");
    std::iter::once(header).chain(lines).collect()
}

fn about_hpa(rows: &[[&str; 3]]) -> Value {
    report("hpa/web", events(rows))
}

fn logged(error: &str) -> Value {
    report("deploy/web", format!("E0102 07:37:40.715659   22287 horizontal.go:279] {error}\n"))
}

#[track_caller]
fn assert_says(report: &Value, words: &str) {
    assert!(report["verdict"].as_str().unwrap().contains(words), "{report:#}");
}

#[test]
fn the_tally_of_failing_metrics_tells_whether_the_count_can_still_rise() {
    for (tally, effect) in [
        ("invalid metrics (1 invalid out of 2), first error is: ", "cannot scale down, because"),
        ("invalid metrics (2 invalid out of 2), first error is: ", "cannot autoscale, because"),
        ("", "cannot autoscale, because"),
    ] {
        let error = format!("{tally}failed to get lag external metric: {NO_LAG}");
        let rows =
            [["hpa/web", "FailedComputeMetricsReplicas", &error], ["hpa/web", "FailedGetExternalMetric", NO_LAG]];
        assert_says(&about_hpa(&rows), effect);
        let head = "failed to compute desired number of replicas based on listed metrics for Deployment/shop/web";
        assert_says(&logged(&format!("{head}: {error}")), effect);
    }
}

#[test]
fn one_metric_s_warning_says_nothing_of_the_others() {
    let warning = ["hpa/web", "FailedGetExternalMetric", NO_LAG];
    assert_says(&about_hpa(&[warning]), "cannot scale down, and perhaps not up, because");
    assert_says(&about_hpa(&[warning, GREW]), "cannot scale down, because");
}

#[test]
fn a_write_conflict_is_the_answer_only_where_it_is_all_there_is() {
    let error = format!("Operation cannot be fulfilled on deployments.apps \"api\": {MODIFIED}");
    let rescale = format!("New size: 6; reason: cpu resource above target; error: {error}");
    let (of_scale, of_status) = (["hpa/web", "FailedRescale", &rescale], ["hpa/web", "FailedUpdateStatus", MODIFIED]);
    assert_says(&about_hpa(&[of_scale]), "tried to rescale api, and something else wrote to it first");
    assert_says(&logged(&format!("failed to rescale Deployment/shop/web: {error}")), "tried to rescale shop/web");
    assert_says(&about_hpa(&[of_status]), "does not stop HPA web from scaling");
    for conflict in [of_scale, of_status] {
        let report = about_hpa(&[GREW, conflict]);
        assert_says(&report, "CPU above target");
        assert!(report["ruledOut"].to_string().contains("has been modified"));
    }
    assert_says(&about_hpa(&[["hpa/web", "FailedGetExternalMetric", NO_LAG], of_status]), "no data for lag");
}

#[test]
fn an_error_names_the_target_better_than_the_hpa_s_own_name_does() {
    for (error, said) in [
        ("deployments/scale.apps \"web-v1\" not found", "its target, Deployment web-v1, does not exist"),
        ("deployments/scale.apps \"web", "its target does not exist"),
        ("statefulsets/scale.apps \"web\" not found", "its target, StatefulSet web, does not exist"),
        ("monoliths.example.com \"whole\" not found", "its target, monolith whole, does not exist"),
        ("deployments.apps \"api\" is forbidden: User", "api cannot autoscale"),
        ("no matches for kind \"Rollout\" in group \"argoproj.io\"", "looks for its Rollout in"),
        ("no matches for kind \"STATEFULSET\" in group \"apps\"", "is spelt STATEFULSET"),
    ] {
        let table = events(&[NAMESAKE, ["hpa/web", "FailedGetScale", error]]);
        assert_says(&report("hpa/web", &table), said);
        assert_eq!(report("deploy/web", &table)["findings"], Value::Array(Vec::new()), "{error}");
    }
}

#[test]
fn an_hpa_that_has_since_found_a_target_is_its_namesake_s_again() {
    let missing = ["hpa/web", "FailedGetScale", "deployments/scale.apps \"web-v1\" not found"];
    let table = events(&[NAMESAKE, missing, ["hpa/web", "FailedGetExternalMetric", NO_LAG]]);
    assert!(finding(&report("deploy/web", table), "hpa-no-metric-data").is_some());
}

#[test]
fn a_container_whose_name_may_be_cut_goes_into_no_fix() {
    let fix = |tails: &[&str]| {
        let errors: Vec<_> = tails.iter().map(|tail| format!("missing request for cpu in container {tail}")).collect();
        let rows = errors.iter().map(|error| ["hpa/web", "FailedGetResourceMetric", error]);
        let report = about_hpa(&[NAMESAKE].into_iter().chain(rows).collect::<Vec<_>>());
        finding(&report, "hpa-missing-request").unwrap()["fixes"][0].to_string()
    };
    assert!(fix(&["ngi"]).contains("get pods"));
    assert!(fix(&["nginx of Po"]).contains("Give nginx "));
    assert!(fix(&["nginx of Pod web-5d9c7b6f4d-x4mtq", "ngi"]).contains("Give nginx "));
}

#[test]
fn hpas_that_stop_each_other_are_one_problem() {
    let error = "pods by selector app=web are controlled by multiple HPAs: [shop/api shop/web]";
    let table = events(&[["hpa/api", "AmbiguousSelector", error], ["hpa/web", "AmbiguousSelector", error]]);
    assert_says(&run("scan -f - -o json", &table).json(), "1 error in");
    assert_says(&report("hpa/web", &table), "2 HPAs control its pods");
}

#[test]
fn an_api_is_said_to_be_up_only_while_the_failure_is_known_to_last() {
    let head = "failed to compute desired number of replicas based on listed metrics for Deployment/shop/web";
    let log = format!("E0102 07:37:40.715659   22287 horizontal.go:279] {head}: {NO_LAG}\n");
    assert!(run("deploy/web -f -", log).stdout.contains("The API itself was up"));
    let recent = events(&[["hpa/web", "FailedGetExternalMetric", NO_LAG]]);
    assert!(run("hpa/web -f -", recent).stdout.contains("The API itself is up"));
}
