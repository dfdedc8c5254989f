//! Why a working HPA has the count that it has.

use serde_json::json;

use crate::common::{finding, report, run};
use crate::shop::Shop;

#[test]
fn a_healthy_hpa_is_called_so_only_while_its_sum_comes_out() {
    assert!(Shop::at(4, 50).verdict().starts_with("shop/web has the 4 pods that it needs"));
    assert!(!Shop::at(4, 90).verdict().contains("that it needs"));
    let mut overtaken = Shop::at(4, 50);
    overtaken.deployment["spec"]["replicas"] = 9.into();
    assert!(!overtaken.verdict().contains("that it needs"));
}

#[test]
fn the_next_steps_are_named_in_the_metric_s_own_unit() {
    let row = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web memory: 400Mi/400Mi 1 9 4 3d\n";
    let text = run("hpa/web -f -", row).stdout;
    assert!(text.contains("memory passes 440Mi") && text.contains("memory is down to 300Mi"), "{text}");
}

#[test]
fn the_minimum_holds_only_what_would_go_below_it() {
    let idle = Shop::at(2, 5).limited("TooFewReplicas");
    assert_eq!(idle.finds("hpa-at-min-replicas")["facts"], json!({"proposed": 1, "min": 2}));
    Shop::at(2, 30).lacks("hpa-at-min-replicas");
    idle.stopped("FailedGetResourceMetric", "no metrics returned from resource metrics API")
        .lacks("hpa-at-min-replicas");
}

#[test]
fn a_window_that_holds_the_minimum_is_no_reason() {
    let shop = Shop::at(2, 5).saying("AbleToScale", "True", "ScaleDownStabilized", "");
    shop.finds("hpa-at-min-replicas");
    shop.lacks("hpa-stabilizing");
}

#[test]
fn the_maximum_holds_only_what_wants_more_now() {
    let full = Shop::at(10, 85).limited("TooManyReplicas").finds("hpa-at-max-replicas");
    assert_eq!(full["facts"], json!({"proposed": 17, "max": 10}));
    let after_the_peak =
        Shop::at(10, 20).limited("TooManyReplicas").saying("AbleToScale", "True", "ScaleDownStabilized", "");
    after_the_peak.lacks("hpa-at-max-replicas");
    assert_eq!(after_the_peak.finds("hpa-stabilizing")["facts"], json!({"proposed": 4, "windowSeconds": 300}));
}

#[test]
fn a_policy_is_named_when_it_limits() {
    let shop = Shop::at(6, 10).set("/spec/behavior", json!({"scaleDown": {"selectPolicy": "Disabled"}}));
    shop.lacks("hpa-rate-limited");
    assert!(shop.limited("ScaleDownLimit").verdict().ends_with("behavior.scaleDown forbids scaling down."));
}

#[test]
fn no_move_is_foretold_that_the_behavior_forbids() {
    let forbidding = |cpu| Shop::at(6, cpu).set("/spec/behavior", json!({"scaleDown": {"selectPolicy": "Disabled"}}));
    let in_window = forbidding(10).saying("AbleToScale", "True", "ScaleDownStabilized", "");
    assert!(in_window.verdict().ends_with("behavior.scaleDown forbids scaling down."));
    let outlook = |shop: Shop| run("hpa/web -f -", shop.hpa.to_string()).stdout;
    assert!(outlook(Shop::at(6, 50)).contains("It shrinks"));
    assert!(outlook(forbidding(50)).contains("It grows") && !outlook(forbidding(50)).contains("It shrinks"));
}

#[test]
fn tolerance_and_rounding_hold_a_count() {
    assert!(Shop::at(4, 55).verdict().contains("within 10%"));
    assert!(Shop::at(3, 34).verdict().contains("with one fewer"));
    Shop::at(3, 33).lacks("hpa-holding-steady");
    let lenient = Shop::at(4, 60).set("/spec/behavior", json!({"scaleUp": {"tolerance": "250m"}}));
    assert!(lenient.verdict().contains("within 25%"));
}

#[test]
fn one_metric_holds_the_count_against_another() {
    assert_eq!(Shop::at(4, 5).measuring("memory", 78, 80).finds("hpa-held-by-metric")["facts"]["metric"], "memory");
    Shop::at(4, 50).measuring("memory", 78, 80).lacks("hpa-held-by-metric");
}

#[test]
fn a_share_that_the_status_rounded_up_asks_for_no_extra_pod() {
    let shop = Shop::at(7, 1).set("/spec/maxReplicas", 7.into()).external("lag", "averageValue", Some("42858m"));
    assert_eq!(shop.limited("TooManyReplicas").finds("hpa-at-max-replicas")["facts"]["proposed"], 10);
}

#[test]
fn pending_pods_damp_a_rise() {
    let with = |phase| {
        Shop::at(4, 100)
            .with_pod("bbbbb", "Running")
            .with_pod("ccccc", "Running")
            .with_pod("ddddd", phase)
            .with_pod("fffff", phase)
    };
    assert_eq!(with("Pending").finds("hpa-unready-pods")["confidence"], "confirmed");
    assert_eq!(with("Running").finds("hpa-unready-pods")["confidence"], "possible");
    Shop::at(4, 50).with_pod("bbbbb", "Pending").lacks("hpa-unready-pods");
}

#[test]
fn memory_is_a_baseline_only_beside_idle_cpu() {
    let with_cpu = |cpu| Shop::at(10, cpu).measuring("memory", 130, 80).limited("TooManyReplicas");
    assert_eq!(with_cpu(2).finds("hpa-at-max-replicas")["explainedBy"], "hpa-baseline-above-target");
    with_cpu(45).lacks("hpa-baseline-above-target");
}

#[test]
fn utilization_is_explained_where_the_limit_suggests_otherwise() {
    let with_limit = |limit| {
        let resources = json!({"requests": {"cpu": "200m"}, "limits": {"cpu": limit}});
        Shop::at(10, 150).limited("TooManyReplicas").with_containers(json!([{"name": "app", "resources": resources}]))
    };
    assert!(with_limit("2").finds("hpa-utilization-of-request")["summary"].as_str().unwrap().contains("it is 15%"));
    with_limit("400m").lacks("hpa-utilization-of-request");
    // Below a target above 100%, with nothing to tell the limit from the request.
    let lenient = |shop: Shop| shop.set("/spec/metrics/0/resource/target/averageUtilization", 160.into());
    lenient(with_limit("200m")).lacks("hpa-utilization-of-request");
    let mut pooled = lenient(with_limit("2"));
    pooled.finds("hpa-utilization-of-request");
    pooled.deployment["spec"]["template"]["spec"]["resources"] = json!({"requests": {"cpu": "300m"}});
    pooled.lacks("hpa-utilization-of-request");
}

#[test]
fn the_limit_counts_the_containers_that_the_request_does() {
    let container =
        |name, limit| json!({"name": name, "resources": {"requests": {"cpu": "100m"}, "limits": {"cpu": limit}}});
    let shop = Shop::at(10, 150).limited("TooManyReplicas").with_containers(json!([container("app", "1")]));
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "web-5d9c7b6f4d-bbbbb", "namespace": "shop", "uid": "p", "labels": {"app": "web"}},
        "spec": {"containers": [container("app", "1"), container("proxy", "2")]},
        "status": {"phase": "Running"},
    });
    let report = report("hpa/web", format!("{}\n{}\n{pod}", shop.deployment, shop.hpa));
    let summary = finding(&report, "hpa-utilization-of-request").unwrap()["summary"].to_string();
    assert!(summary.contains("limit of 3 cores, of which it is 10%"), "{summary}");
}

#[test]
fn a_value_target_on_a_queue_runs_away() {
    let at_max = |name, field| Shop::at(10, 1).external(name, field, Some("90")).limited("TooManyReplicas");
    assert_eq!(at_max("queue_length", "value").finds("hpa-target-type")["confidence"], "likely");
    at_max("queue_length", "averageValue").lacks("hpa-target-type");
    at_max("queue_latency", "value").lacks("hpa-target-type");
}

#[test]
fn conditions_without_numbers_still_answer() {
    let bare = |shop: Shop| {
        shop.set("/status/currentReplicas", json!(null))
            .set("/status/currentMetrics", json!(null))
            .set("/spec", json!({}))
    };
    assert!(
        bare(Shop::at(10, 90).limited("TooManyReplicas")).finds("hpa-at-max-replicas")["facts"]["proposed"].is_null()
    );
    bare(Shop::at(10, 50)).lacks("hpa-at-max-replicas");
}

#[test]
fn lint_warns_of_a_request_that_is_tiny_beside_its_limit() {
    let notes = |limit: &str| {
        let resources = json!({"requests": {"cpu": "25m"}, "limits": {"cpu": limit}});
        let mut shop = Shop::at(3, 50).with_containers(json!([{"name": "app", "resources": resources}]));
        for object in [&mut shop.deployment, &mut shop.hpa] {
            (object["metadata"], object["status"]) = (json!({"name": "web"}), json!({}));
        }
        run("lint -", format!("{}\n---\n{}", shop.deployment, shop.hpa)).stdout
    };
    assert!(notes("2").contains("aims for 13m of CPU per pod"));
    assert!(!notes("200m").contains("hpa-utilization-of-request"));
}

#[test]
fn a_maximum_is_not_raised_for_usage_below_target() {
    let fix_at = |cpu| Shop::at(10, cpu).limited("TooManyReplicas").finds("hpa-at-max-replicas")["fixes"][0].clone();
    assert_eq!(fix_at(3)["command"], "kubectl -n shop get pods -l app=web");
    assert_eq!(fix_at(60)["summary"], "Raise maxReplicas to 12.");
}

#[test]
fn an_old_controller_s_pause_holds_either_direction() {
    let paused = |cpu| Shop::at(4, cpu).saying("AbleToScale", "False", "BackoffBoth", "");
    assert!(paused(100).limited("ScaleUpLimit").verdict().starts_with("shop/web needs 8 pods, and the pause"));
    assert!(paused(30).verdict().starts_with("shop/web needs 3 pods, and the pause"));
    paused(50).lacks("hpa-stabilizing");
}

#[test]
fn a_share_is_shown_with_its_total() {
    let row = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web 10334m/15 (avg) 1 9 3 3d\n";
    assert!(run("hpa/web -f -", row).stdout.contains("10.334 each, 31 in all"));
}

#[test]
fn a_limit_without_scaling_active_is_likely_unless_the_sync_failed() {
    let with = |ability: &str| {
        let paste = format!(
            "Conditions:\n  {ability}\n  ScalingLimited  True  TooFewReplicas  the desired replica count is less\n"
        );
        finding(&report("hpa/web", paste), "hpa-at-min-replicas").map(|found| found["confidence"].clone())
    };
    assert_eq!(with("AbleToScale  True  ScaleDownStabilized  recent recommendations").unwrap(), "likely");
    assert_eq!(with("AbleToScale  False  FailedGetScale  \"web\" not found"), None);
}

#[test]
fn a_minimum_that_the_reading_contradicts_is_no_all_clear() {
    let shop = Shop::at(2, 90).limited("TooFewReplicas");
    assert_eq!(shop.finds("hpa-at-min-replicas")["fixes"][0]["command"], "kubectl -n shop get pods -l app=web");
    assert!(!shop.verdict().contains("Nothing is broken"));
}

#[test]
fn a_metric_that_a_table_hides_is_a_suspect() {
    let row = "NAME   REFERENCE   TARGETS   MINPODS   MAXPODS   REPLICAS   AGE\n\
        web   Deployment/web   cpu: 5%/50%, memory: 9%/80% + 1 more...   2   9   5   3d\n";
    assert!(report("hpa/web", row)["verdict"].as_str().unwrap().contains("a metric that is not shown"));
}

#[test]
fn a_status_that_has_just_corrected_the_bounds_says_so() {
    let shop = Shop::at(1, 50).set("/status/desiredReplicas", 2.into());
    let verdict = shop.saying("AbleToScale", "True", "SucceededRescale", "").verdict();
    assert_eq!(verdict, "The HPA has just scaled shop/web from 1 to 2: it was below its minimum.");
}

fn row_and_pods(cells: &str, states: &[&str]) -> String {
    let pods = states.iter().zip('b'..).map(|(state, id)| format!("web-5d9c7b6f4d-bbbb{id} {state} 0 20m\n"));
    let row = format!("NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web {cells} 9d\n");
    [row, "\nNAME READY STATUS RESTARTS AGE\n".to_owned()].into_iter().chain(pods).collect()
}

#[test]
fn pods_that_the_hpa_has_just_added_are_not_said_to_hold_it_back() {
    let confidence = |replicas: i32| {
        let states = ["1/1 Running", "1/1 Running", "0/1 Pending"];
        let report = report("hpa/web", row_and_pods(&format!("75%/50% 1 10 {replicas}"), &states));
        finding(&report, "hpa-unready-pods").map(|found| found["confidence"].clone())
    };
    assert_eq!(confidence(3), Some("likely".into()));
    assert_eq!(confidence(2), None);
}

#[test]
fn a_row_s_sum_ends_where_its_verdict_does_and_in_round_figures() {
    let text = |cells| run("hpa/web -f -", row_and_pods(cells, &[])).stdout;
    assert!(text("250%/50% 1 10 5").contains("maximum 10 → 10"));
    assert!(text("91500m/100 (avg) 1 10 10").contains("falls below 90."));
}

#[test]
fn a_row_that_lags_its_workload_is_not_held_back() {
    let beside = |count: i32| {
        let hpa = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web 100%/50% 1 9 2 3d\n";
        let row = format!("deployment.apps/web   {count}/{count}   {count}   {count}   3d");
        report("hpa/web", format!("{hpa}\nNAME   READY   UP-TO-DATE   AVAILABLE   AGE\n{row}\n"))
    };
    assert_eq!(beside(4)["verdict"], "web has the 4 pods that its HPA asks for.");
    assert!(finding(&beside(2), "hpa-rate-limited").is_some());
}

#[test]
fn a_pause_outranks_the_rate_limit_also_without_readings() {
    let paused = Shop::at(4, 400).saying("AbleToScale", "False", "BackoffBoth", "").limited("ScaleUpLimit");
    let paused = paused.set("/status/currentReplicas", 0.into());
    paused.finds("hpa-stabilizing");
    paused.lacks("hpa-rate-limited");
}

#[test]
fn a_minimum_of_0_lets_the_count_rest_there_unless_the_hpa_says_that_it_is_off() {
    let shop = || {
        let bare = Shop::at(0, 0).set("/spec/metrics", json!([])).set("/status/currentMetrics", json!([]));
        bare.set("/spec/minReplicas", 0.into()).external("lag", "value", Some("0"))
    };
    assert_eq!(shop().verdict(), "shop/web is at 0, because it is idle and minReplicas is 0.");
    shop().lacks("hpa-disabled-at-zero");
    let off = shop().stopped("ScalingDisabled", "").finds("hpa-disabled-at-zero");
    assert!(off["fixes"].to_string().contains("--replicas=1"), "{off}");

    let rests = |cells| run("hpa/web -f -", row_and_pods(cells, &[])).stdout.contains("it is idle");
    assert!(rests("0/30 0 5 0") && !rests("9/30 0 5 0"));
}

#[test]
fn a_metric_s_name_keeps_its_case() {
    let shop = Shop::at(4, 10).external("lag", "value", Some("60")).set("/status/desiredReplicas", 8.into());
    assert_eq!(shop.verdict(), "The HPA has just scaled shop/web from 4 to 8: lag is at 60, for a target of 30.");
}

#[test]
fn a_higher_maximum_waits_for_the_name_of_what_may_be_memory() {
    let first_fix = |targets: &str| {
        let row = format!(
            "NAME   REFERENCE        TARGETS                          MINPODS   MAXPODS   REPLICAS   AGE\nweb    Deployment/web   {targets:<33}1         5         5          3d\n"
        );
        finding(&report("hpa/web", row), "hpa-at-max-replicas").unwrap()["fixes"][0]["command"].to_string()
    };
    assert!(first_fix("133%/85%, 2%/85%").contains("describe"));
    assert!(first_fix("cpu: 133%/85%, memory: 2%/85%").contains("maxReplicas"));
    assert!(!first_fix("memory: 133%/85%, cpu: 2%/85%").contains("maxReplicas"));
}

#[test]
fn the_request_that_is_cited_is_the_measured_container_s() {
    let sized = |name, cpu| json!({"name": name, "resources": {"requests": {"cpu": cpu}, "limits": {"cpu": "4"}}});
    let cited = |shop: Shop| {
        let shop = shop.with_containers(json!([sized("proxy", "50m"), sized("app", "100m")]));
        shop.finds("hpa-utilization-of-request")["evidence"][1].to_string()
    };
    let of_app = |key: &str, value| json!({"type": "ContainerResource", "containerResource": {"name": "cpu", "container": "app", key: value}});
    let shop = Shop::at(10, 150)
        .set("/spec/metrics/0", of_app("target", json!({"type": "Utilization", "averageUtilization": 50})))
        .set("/status/currentMetrics/0", of_app("current", json!({"averageUtilization": 150})));
    assert!(cited(shop).contains("100m"));
    assert!(cited(Shop::at(10, 150)).contains("50m"));
}

#[test]
fn a_reading_is_the_reason_only_if_it_asks_for_more() {
    let why = |cpu| {
        let shop = Shop::at(4, cpu).set("/status/currentReplicas", json!(2));
        let shop = shop.set("/status/lastScaleTime", json!("2027-03-01T11:59:00Z"));
        shop.rescaled("11:59:00", 4, "").report()["changes"][0]["summary"].to_string()
    };
    assert!(why(50).contains("an earlier peak"));
    assert!(why(100).contains("(CPU 100%, target 50%)"));
}

#[test]
fn a_window_that_was_not_seen_is_only_assumed() {
    let describe = |behavior: &str| {
        format!(
            "Name:  web
Reference:  Deployment/web
Metrics:  ( current / target )
  resource cpu on pods  (as a percentage of request):  10% (10m) / 70%
Min replicas:  1
Max replicas:  10
{behavior}Deployment pods:  8 current / 8 desired
Conditions:
  Type         Status  Reason               Message
  ----         ------  ------               -------
  AbleToScale  True    ScaleDownStabilized  recent recommendations were higher than current one
Events:  <none>
"
        )
    };
    let cut = run("hpa/web -f -", describe("Behavior:\n  Scale Up:\n    Select Policy: Max\n  ...\n")).stdout;
    assert!(cut.contains("and the window is the default"), "{cut}");
    let whole = run("hpa/web -f -", describe("")).stdout;
    assert!(whole.contains("(the default)") && !whole.contains("and the window"), "{whole}");
}

#[test]
fn a_window_is_not_blamed_where_no_step_is_allowed() {
    let verdict = |policy| {
        let describe = format!(
            "Name:  web\nReference:  Deployment/web\nMin replicas:  1\nMax replicas:  10\nBehavior:\n  Scale Down:\n    \
             Select Policy: {policy}\nConditions:\n  Type  Status  Reason  Message\n  \
             AbleToScale  True  ScaleDownStabilized  recent recommendations were higher than current one\n"
        );
        report("hpa/web", describe)["verdict"].to_string()
    };
    assert!(verdict("Disabled").contains("behavior.scaleDown forbids"), "{}", verdict("Disabled"));
    assert!(verdict("Max").contains("its window holds it"));
}

#[test]
fn idle_memory_is_never_met_with_a_higher_maximum() {
    for percent in [100, 1690, 1700, 1800, 2100] {
        let table = format!(
            "NAME   REFERENCE        TARGETS                          MINPODS   MAXPODS   REPLICAS   AGE\n\
             web    Deployment/web   memory: {percent}%/85%, cpu: 2%/85%   1         5         5          3d\n"
        );
        let shown = run("hpa/web -f -", table).stdout;
        assert!(shown.contains("maxReplicas stops it") || shown.contains("stuck at its maximum"), "{shown}");
        assert!(!shown.contains("Raise maxReplicas") && !shown.contains("patch"), "{shown}");
    }
}
