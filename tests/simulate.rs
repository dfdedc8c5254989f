//! `simulate`, on manifests.

mod common;

use common::{Run, run};
use serde_json::{Value, json};

const WORKLOAD: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  template: {spec: {containers: [{name: app, resources: {requests: {cpu: 200m}}}]}}
";
const HPA: &str = "---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 12
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
";
const KEDA: &str = "---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  triggers: [{type: cron, metadata: {timezone: UTC, start: 0 8 * * 1-5, end: 0 18 * * 1-5, desiredReplicas: '4'}}]
";

fn cron_hpa(kind: &str) -> String {
    format!(
        "---
apiVersion: autoscaling.alibabacloud.com/v1beta1
kind: CronHorizontalPodAutoscaler
metadata: {{name: hours, namespace: shop}}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: {kind}, name: web}}
  jobs:
  - {{name: up, schedule: 0 0 9 * * 1-5, targetSize: 6}}
  - {{name: down, schedule: 0 0 19 * * 1-5, targetSize: 2}}
"
    )
}

/// From a Sunday's midnight.
fn simulate(args: &str, autoscalers: &str) -> Run {
    run(&format!("simulate deploy/web -f - --now 2026-05-10T00:00:00Z {args}"), format!("{WORKLOAD}{autoscalers}"))
}

fn predict(args: &str, autoscalers: &str) -> Value {
    simulate(&format!("{args} -o json"), autoscalers).json()
}

fn counts(changes: &Value) -> Vec<i64> {
    changes.as_array().unwrap().iter().map(|change| change["to"].as_i64().unwrap()).collect()
}

#[test]
fn a_load_is_met_within_the_rate_limit_and_the_maximum() {
    assert_eq!(counts(&predict("--load cpu=1400m", HPA)["changes"]), [6, 12]);
    insta::assert_snapshot!(simulate("--load cpu=1400m", HPA).stdout);
}

#[test]
fn a_load_within_tolerance_moves_nothing() {
    assert_eq!(predict("--load cpu=320m", HPA)["verdict"], "shop/web would stay at 3 pods.");
    assert_eq!(counts(&predict("--load cpu=340m", HPA)["changes"]), [4]);
}

#[test]
fn other_settings_stand_beside_todays() {
    let report = predict(
        "--load cpu=1400m --max 20 --target cpu=70% --behavior '{scaleUp: {policies: [{type: Pods, value: 3, periodSeconds: 60}]}}'",
        HPA,
    );
    assert_eq!(counts(&report["changes"]), [6, 9]);
    assert_eq!(counts(&report["simulation"]["baseline"]), [6, 12]);
}

#[test]
fn a_maximum_that_is_only_tried_draws_no_patch_that_lowers_todays() {
    let is_patched = |args| simulate(args, HPA).stdout.contains("patch hpa/web");
    assert!(!is_patched("--load cpu=700m --max 3"));
    assert!(is_patched("--load cpu=1400m --max 3"));
}

#[test]
fn a_series_is_followed_and_the_window_delays_the_way_down() {
    let file = tempfile::NamedTempFile::with_prefix("day=1").unwrap();
    for series in [
        "time,cpu\n0s,300m\n10m,600m\n20m,200m\n",
        "\u{feff}time, CPU\r\n2026-01-01 10:00:00,0.3\r\n2026-01-01 10:10:00,0.6\r\n,\r\n2026-01-01 10:20:00,0.2\r\n",
        "Time,cpu\n1767261600000,0.3\n1767262200000,0.6\n1767262800000,0.2\n",
    ] {
        std::fs::write(&file, series).unwrap();
        let report = predict(&format!("--load {}", file.path().display()), HPA);
        assert_eq!(counts(&report["changes"]), [6, 2]);
        assert_eq!(report["changes"][1]["time"], "2026-05-10T00:24:45Z");
    }
    for (series, error) in [
        ("time,cpu\n0s,300m\n10m,lots\n", "line 3: `lots` is not an amount"),
        ("time,cpu\n-60,100m\n0,400m\n", "line 2: the series starts now"),
        ("0s,300m\n10m,1\n", "must name the columns"),
    ] {
        std::fs::write(&file, series).unwrap();
        assert!(simulate(&format!("--load {}", file.path().display()), HPA).stderr.contains(error));
    }
}

#[test]
fn what_cannot_be_simulated_says_why() {
    for (args, autoscalers, cause) in [
        ("", HPA, "today's load is not known"),
        ("--load memory=1Gi", HPA, "has no metric memory, only cpu"),
        ("--load cpu=1", "", "no HPA"),
        ("--load cpu=1 --min 20", HPA, "above the maximum"),
        ("--load cpu=1 --behavior '{scaleUpp: {}}'", HPA, "--behavior"),
        ("--load cpu=1 --behavior '{scaleUp: {selectPolicy: disabled}}'", HPA, "Write Max, Min or Disabled"),
        ("--load cpu=1 --behavior '{scaleUp: {policies: [{type: Pods, value: 1}]}}'", HPA, "periodSeconds"),
        ("--load cpu=1 --week", HPA, "no CronHPA"),
        ("", &cron_hpa("Deployment").replace("0 0 9", "0 0 25"), "job up has a schedule that cannot be run"),
    ] {
        let run = simulate(args, autoscalers);
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{args}: {run:?}");
    }
}

#[test]
fn a_table_row_does_not_show_what_a_pod_requests() {
    let row = "NAME  REFERENCE       TARGETS  MINPODS  MAXPODS  REPLICAS  AGE\nweb   Deployment/web  2%/70%   1        5        3         9d\n";
    let run = run("simulate hpa/web -f -", row);
    assert!(run.status == Some(2) && run.stderr.contains("was not seen"), "{run:?}");
}

#[test]
fn a_cron_hpa_beside_an_hpa_loses_every_working_day() {
    let both = format!("{HPA}{}", cron_hpa("Deployment"));
    let week = &predict("", &both)["simulation"];
    assert_eq!((week["fights"].as_array().unwrap().len(), week["withoutFloor"].as_array().unwrap().len()), (5, 5));
    assert_eq!(
        (&week["fights"][0]["time"], &week["fights"][0]["undoneTo"]),
        (&json!("2026-05-11T01:00:00Z"), &json!(2))
    );
    insta::assert_snapshot!(simulate("", &both).stdout);
}

#[test]
fn through_the_hpa_it_sets_a_floor_unless_load_is_there_first() {
    let both = format!("{HPA}{}", cron_hpa("HorizontalPodAutoscaler"));
    let idle = &predict("", &both)["simulation"];
    assert_eq!((&idle["fights"], &idle["withoutFloor"]), (&json!([]), &json!([])));
    let busy = &predict("--week --load cpu=700m", &both)["simulation"];
    assert_eq!(
        busy["withoutFloor"][0],
        json!({"from": "2026-05-11T01:00:00Z", "to": "2026-05-11T11:00:00Z", "wanted": 6, "floor": 2})
    );
}

#[test]
fn keda_rests_at_zero_outside_its_window() {
    let report = predict("", KEDA);
    assert_eq!(counts(&report["changes"])[..5], [0, 1, 4, 0, 1]);
    assert_eq!(report["simulation"]["withoutFloor"][0]["to"], "2026-05-11T08:00:00Z");
    assert_eq!(predict("--min 1", KEDA)["simulation"]["withoutFloor"], json!([]));
}

#[test]
fn the_page_has_a_chart() {
    assert!(simulate("--load cpu=1400m -o html", HPA).stdout.contains("<svg"));
}

#[test]
fn the_chart_runs_to_the_end_of_the_series() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "time,cpu\n0,300m\n10m,1\n20m,200m\n30m,1\n40m,200m\n50m,1\n3h,1\n").unwrap();
    let load = format!("--load {}", file.path().display());
    assert_eq!(predict(&load, HPA)["simulation"]["to"], "2026-05-10T03:00:15Z");
    let text = simulate(&load, HPA).stdout;
    assert!(text.contains("03:00:15\n") && text.contains("10m15s"), "{text}");
    assert!(simulate(&format!("{load} -o html"), HPA).stdout.contains("03:00:00</text>"));
    assert_eq!(predict("--load cpu=1400m", HPA)["simulation"]["to"], "2026-05-10T00:00:45Z");
}

/// At 3 pods, with a second metric and this entry for it in the status.
fn beside_cpu(metric: &str, status: &str) -> String {
    let hpa = HPA.replace(']', &format!(", {metric}]"));
    let conditions = "[{type: ScalingActive, status: 'True', reason: ValidMetricFound}]";
    format!("{hpa}status: {{currentReplicas: 3, conditions: {conditions}, currentMetrics: [{{}}, {status}]}}\n")
}

#[test]
fn a_failing_metric_keeps_failing_unless_it_is_given_a_load() {
    let metric = "{type: External, external: {metric: {name: lag}, target: {type: AverageValue, averageValue: 5}}}";
    let hpa = beside_cpu(metric, "{}");
    assert_eq!(counts(&predict("--load cpu=10m", &hpa)["changes"]), [0; 0]);
    assert_eq!(counts(&predict("--load cpu=600m", &hpa)["changes"]), [6]);
    assert_eq!(counts(&predict("--load cpu=10m --load lag=0", &hpa)["changes"]), [2]);
}

#[test]
fn a_failing_trigger_is_not_an_idle_one() {
    let metric = "{type: External, external: {metric: {name: lag}, target: {type: AverageValue, averageValue: 5}}}";
    let queue = format!("{}triggers: [{{type: kafka}}]\n", KEDA.split_once("triggers:").unwrap().0);
    let failing = format!("{}{queue}", beside_cpu(metric, "{}"));
    assert_eq!(counts(&predict("--load cpu=10m", &failing)["changes"]), [0; 0]);
    assert_eq!(counts(&predict("--load cpu=10m --load lag=0", &failing)["changes"]).last(), Some(&0));

    let with_fallback = format!("{failing}  fallback: {{failureThreshold: 3, replicas: 6}}\n");
    assert!(simulate("--load cpu=10m", &with_fallback).stderr.contains("may use its fallback"));
    assert_eq!(simulate("--load lag=9", &with_fallback).status, Some(0));
}

#[test]
fn jobs_need_the_hpa_that_they_target() {
    let week = |kind| run("simulate cronhpa/hours -f - --now 2026-05-10T00:00:00Z", cron_hpa(kind));
    assert!(week("HorizontalPodAutoscaler").stderr.contains("an HPA that was not seen"));
    assert_eq!(week("Deployment").status, Some(0));
}

#[test]
fn more_pods_do_not_lower_today_s_memory() {
    let metric = "{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 100Mi}}}";
    let hpa = beside_cpu(metric, "{type: Resource, resource: {name: memory, current: {averageValue: 150Mi}}}");
    assert_eq!(counts(&predict("--load cpu=10m", &hpa)["changes"]), [5, 8, 12]);
    assert!(!simulate("--load cpu=10m", &hpa).stdout.contains("To fit"));
    assert_eq!(counts(&predict("--load cpu=10m --load memory=450Mi", &hpa)["changes"]), [5]);
}

#[test]
fn a_load_in_the_wrong_unit_raises_no_maximum() {
    let text = simulate("--load cpu=1400", HPA).stdout;
    assert!(text.contains("Check the units") && !text.contains("To fit"), "{text}");
}

#[test]
fn a_recent_rescale_under_a_slow_policy_is_a_stated_assumption() {
    let objects = common::testdata("cases/recorded/hpa-limits/objects.yaml");
    let is_assumed = |flags: &str| {
        let run = run(&format!("simulate deploy/thumbs -f {} -o json {flags}", objects.display()), "");
        run.json()["simulation"]["assumptions"].to_string().contains("its last rescale")
    };
    assert!(is_assumed(""));
    assert!(!is_assumed("--now 2027-01-03T00:00:00Z"));
}

#[test]
fn a_series_that_moves_nothing_does_not_hide_a_shortage() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "time,cpu\n0,300m\n10m,900m\n").unwrap();
    let verdict =
        |flags: &str| predict(&format!("--load {} {flags}", file.path().display()), HPA)["verdict"].to_string();
    assert!(verdict("--replicas 0").contains("an HPA leaves a workload at 0 alone"));
    let barred = verdict("--behavior '{scaleUp: {selectPolicy: Disabled}}'");
    assert!(barred.contains("stay at 3 pods, and be short of pods from 10m on"), "{barred}");
}

#[test]
fn the_chart_of_a_week_runs_past_its_last_change() {
    let text = simulate("", KEDA).stdout;
    assert!(text.contains("05-17 00:00:00\n"), "{text}");
}

#[test]
fn a_rounded_status_is_taken_for_no_more_than_it_says() {
    let row = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web 6667m/5 (avg) 1 9 3 3d\n";
    assert_eq!(counts(&common::report("simulate hpa/web", row)["changes"]), [4]);
    assert!(run("simulate hpa/web --load lag=9 -f -", row).stderr.contains("does not name the metrics"));

    let status = "status:\n  currentReplicas: 3\n  currentMetrics:\n  \
        - {type: Resource, resource: {name: cpu, current: {averageUtilization: 1, averageValue: 3m}}}\n";
    let assumes_request = |objects: String| {
        let report = common::report("simulate hpa/web --load cpu=1", objects);
        report["simulation"]["assumptions"].to_string().contains("requests about 300m CPU")
    };
    assert!(assumes_request(format!("{HPA}{status}")));
    assert!(!assumes_request(format!("{WORKLOAD}{HPA}{status}")));
}

#[test]
fn the_maximum_of_keda_s_hpa_is_raised_in_its_scaled_object() {
    let advice = |hpa: &str| simulate("--load cpu=1400m", hpa).stdout;
    let kedas = HPA.replace("{name: web, ", "{name: keda-hpa-web, labels: {scaledobject.keda.sh/name: web}, ");
    assert!(advice(&kedas).contains(r#"patch scaledobject/web --type=merge -p '{"spec":{"maxReplicaCount":14}}'"#));
    assert!(advice(HPA).contains(r#"patch hpa/web --type=merge -p '{"spec":{"maxReplicas":14}}'"#));
}

#[test]
fn only_keda_s_own_cron_metrics_give_way_to_its_windows() {
    let takes_load = |name: &str, keda: &str| {
        let target = "target: {type: AverageValue, averageValue: 5}";
        let metric = format!("metrics: [{{type: External, external: {{metric: {{name: {name}}}, {target}}}}}]\n");
        let hpa = HPA.split_once("metrics:").unwrap().0;
        simulate(&format!("--load {name}=20"), &format!("{hpa}{metric}{keda}")).stdout.contains("from 3 to 4")
    };
    assert!(takes_load("sidekiq-cron-jobs", KEDA));
    assert!(takes_load("s0-cron-UTC", ""));
    assert!(!takes_load("s0-cron-UTC", KEDA));
}

#[test]
fn the_0_of_an_empty_status_is_not_the_count_to_start_from() {
    let says = |status: &str| {
        let hpa = HPA.replace("Utilization, averageUtilization: 50", "AverageValue, averageValue: 100m");
        let hpa = hpa.replace("shop}", "shop, creationTimestamp: '2026-05-10T00:00:00Z'}");
        run("simulate hpa/web -f - --load cpu=400m", format!("{hpa}status: {{currentReplicas: 0, {status}}}")).stdout
    };
    assert!(says("desiredReplicas: 0").contains("go from 2 to 4"));
    assert!(
        says("conditions: [{type: ScalingActive, status: 'False', reason: ScalingDisabled}]").contains("stay at 0")
    );
}

#[test]
fn a_scaled_objects_behavior_paces_its_hpa() {
    let highest = |advanced: &str| {
        let scaled = format!("{KEDA}  minReplicaCount: 3\n  advanced: {advanced}\n");
        counts(&predict("", &scaled)["changes"]).into_iter().max()
    };
    assert_eq!(highest("{horizontalPodAutoscalerConfig: {name: own}}"), Some(4));
    assert_eq!(highest("{horizontalPodAutoscalerConfig: {behavior: {scaleUp: {selectPolicy: Disabled}}}}"), None);
}

#[test]
fn a_week_of_jobs_says_that_their_controller_has_stopped() {
    let says_so = |pods: i32| {
        let controller = json!({
            "apiVersion": "apps/v1", "kind": "Deployment",
            "metadata": {"name": "kubernetes-cronhpa-controller", "namespace": "kube-system", "uid": "c"},
            "spec": {"replicas": pods}, "status": {"readyReplicas": pods},
        });
        let report = predict("", &format!("{}---\n{controller}\n", cron_hpa("Deployment")));
        report["verdict"].as_str().unwrap().contains("controller has stopped")
    };
    assert!(says_so(0) && !says_so(1));
}

#[test]
fn a_window_is_not_taken_for_the_maximum_that_it_holds() {
    let folder = tempfile::tempdir().unwrap();
    let load = folder.path().join("load.csv");
    std::fs::write(&load, "time,cpu\n0m,4\n10m,100m\n").unwrap();
    let shown = simulate(&format!("--load {}", load.display()), HPA).stdout;
    let row =
        |time| shown.lines().find(|line| line.trim_start().starts_with(time)).unwrap_or_else(|| panic!("{shown}"));
    assert!(row("15s ").ends_with("maxReplicas") && row("10m ").ends_with("scale-down window"), "{shown}");
}

#[test]
fn an_activation_threshold_is_said_to_be_left_out() {
    let assumed = |threshold| {
        let queue = format!("triggers: [{{type: kafka, metadata: {{activationLagThreshold: '{threshold}'}}}}, ");
        predict("--week", &KEDA.replace("triggers: [", &queue))["simulation"]["assumptions"].to_string()
    };
    assert!(assumed(50).contains("activationLagThreshold") && !assumed(0).contains("activation"));
}

#[test]
fn keda_undoes_a_job_that_goes_below_its_minimum() {
    let rested =
        KEDA.replace("  triggers:", "  minReplicaCount: 2\n  triggers:").replace("0 8 * * 1-5", "0 17 * * 1-5");
    let shown =
        simulate("--week", &(rested + &cron_hpa("Deployment").replace("targetSize: 6", "targetSize: 0"))).stdout;
    assert!(shown.contains("KEDA takes"), "{shown}");
}

#[test]
fn a_job_of_a_negative_size_is_refused() {
    let refused =
        simulate("--week", &(KEDA.to_owned() + &cron_hpa("Deployment").replace("targetSize: 6", "targetSize: -3")));
    assert!(refused.stderr.contains("fewer than 0 pods"), "{refused:?}");
}

#[test]
fn an_object_metric_whose_field_is_not_that_of_its_type_is_never_read() {
    let status = |field: &str| {
        let target = json!({"type": "AverageValue", field: 5});
        let object =
            json!({"metric": {"name": "q"}, "describedObject": {"kind": "Service", "name": "s"}, "target": target});
        let hpa = json!({
            "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"},
            "spec": {
                "scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 9,
                "metrics": [{"type": "Object", "object": object}],
            },
        });
        run("simulate hpa/web -f - --load q=20", hpa.to_string()).status
    };
    assert_eq!(["averageValue", "value"].map(status), [Some(0), Some(2)]);
}

#[test]
fn an_hpa_that_was_deleted_stops_no_other() {
    let hpa = |name: &str| {
        let spec = json!({"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 9});
        let metadata = json!({"name": name, "namespace": "shop"});
        json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": metadata, "spec": spec})
    };
    let simulated = |verb: &str, other: &str| {
        let write = json!({
            "auditID": "1", "verb": verb, "stageTimestamp": "2026-02-01T00:00:00Z", "responseStatus": {"code": 200},
            "requestURI": "/apis/autoscaling/v2/namespaces/shop/horizontalpodautoscalers/old", "user": {"username": "ana"},
        });
        let evidence = format!("{}\n{}\n{write}\n", hpa("old"), hpa(other));
        run("simulate deploy/web -f - --load cpu=1 --replicas 1", evidence).stderr
    };
    assert!(simulated("patch", "new").contains("several HPAs") && !simulated("delete", "new").contains("several"));
    assert!(!simulated("delete", "old").contains("no HPA"));
}

#[test]
fn a_disabled_job_need_not_be_able_to_run() {
    let status = |is_disabled: bool| {
        let scaler = format!(
            "---
apiVersion: autoscaling.cce.io/v2alpha1
kind: CronHorizontalPodAutoscaler
metadata: {{name: hours, namespace: shop}}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}
  rules:
  - {{ruleName: up, schedule: 0 8 * * *, targetReplicas: 6}}
  - {{ruleName: old, schedule: 0 0 30 2 *, targetReplicas: 1, disable: {is_disabled}}}
"
        );
        simulate("--week", &scaler).status
    };
    assert_eq!([true, false].map(status), [Some(0), Some(2)]);
}
