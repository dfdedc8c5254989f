//! What an HPA's changes show when taken together.

use serde_json::{Value, json};

use crate::shop::Shop;

const UP: &str = "cpu resource utilization (percentage of request) above target";
const DOWN: &str = "All metrics below target";
const CONTROLLER: &str = "system:serviceaccount:kube-system:horizontal-pod-autoscaler";

#[test]
fn quick_reversals_are_flapping_and_a_daily_rhythm_is_not() {
    let swings = |times: [&str; 5]| {
        let steps = times.into_iter().zip([(2, DOWN), (6, UP), (3, DOWN), (7, UP), (4, DOWN)]);
        steps.fold(Shop::at(4, 50), |shop, (time, (to, reason))| shop.rescaled(time, to, reason))
    };
    let quick = swings(["11:30:00", "11:34:00", "11:40:00", "11:44:00", "11:50:00"]).finds("hpa-flapping");
    assert_eq!(quick["facts"]["reversals"], 3);
    swings(["03:00:00", "05:00:00", "07:00:00", "09:00:00", "11:00:00"]).lacks("hpa-flapping");
}

#[test]
fn rises_that_repeat_are_flapping_only_with_falls_of_its_own() {
    let repeating = |reason_for_4: &str| {
        let steps = [
            ("11:50:00", format!("New size: 4; reason: {reason_for_4}")),
            ("11:51:00", format!("New size: 8; reason: {UP}")),
        ];
        steps.into_iter().fold(Shop::at(8, 50), |shop, (time, message)| {
            shop.with_event("HorizontalPodAutoscaler", time, 20, "SuccessfulRescale", &message)
        })
    };
    repeating(DOWN).finds("hpa-flapping");
    repeating(UP).lacks("hpa-flapping");
}

#[test]
fn a_rise_that_comes_and_goes_with_a_rollout_is_its_doing() {
    let rolled_out_at = |minute: &str| {
        let steps = [
            ("00", "up replica set web-7f8c9d6b5c from 0 to 1"),
            ("05", "down replica set web-5d9c7b6f4d from 4 to 3"),
            ("06", "up replica set web-7f8c9d6b5c from 1 to 4"),
            ("10", "down replica set web-5d9c7b6f4d from 3 to 0"),
        ];
        let shop =
            Shop::at(4, 50).rescaled("10:00:00", 4, UP).rescaled("11:41:00", 8, UP).rescaled("11:47:00", 4, DOWN);
        steps.into_iter().fold(shop, |shop, (second, step)| {
            shop.with_event(
                "Deployment",
                &format!("11:{minute}:{second}"),
                1,
                "ScalingReplicaSet",
                &format!("Scaled {step}"),
            )
        })
    };
    assert_eq!(rolled_out_at("40").finds("hpa-rollout-spike")["facts"], json!({"from": 4, "to": 8}));
    let patient = rolled_out_at("40").set("/spec/behavior", json!({"scaleUp": {"stabilizationWindowSeconds": 600}}));
    assert!(patient.finds("hpa-rollout-spike")["fixes"][0]["command"].is_null(), "a patch would shorten its window");
    rolled_out_at("20").lacks("hpa-rollout-spike");
}

fn audited(time: &str, user: &str, verb: &str, subresource: Option<&str>, body: &Value) -> String {
    let (group, resource) = if subresource == Some("scale") {
        ("apps", "deployments")
    } else {
        ("autoscaling", "horizontalpodautoscalers")
    };
    let time = format!("2027-03-01T{time}.5Z");
    let record = json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "RequestResponse", "auditID": time, "stage": "ResponseComplete",
        "verb": verb, "user": {"username": user}, "responseStatus": {"code": 200},
        "objectRef": {"apiGroup": group, "resource": resource, "namespace": "shop", "name": "web", "subresource": subresource},
        "requestObject": body, "responseObject": body, "requestReceivedTimestamp": time, "stageTimestamp": time,
    });
    format!("{record}\n")
}

#[test]
fn whoever_moved_a_bound_is_named_if_the_count_followed() {
    let hpa = |min: i32| Shop::at(3, 50).set("/spec/minReplicas", min.into()).hpa;
    let scaled_to = |replicas: i32| {
        let scale = json!({"kind": "Scale", "spec": {"replicas": replicas}, "status": {"replicas": 3}});
        let log = [
            audited("10:00:00", "ci", "create", None, &hpa(2)),
            audited("11:00:00", "alice", "patch", None, &hpa(6)),
            audited("11:00:10", CONTROLLER, "update", Some("scale"), &scale),
        ];
        crate::common::report("deploy/web", log.concat())
    };
    assert_eq!(scaled_to(6)["verdict"], "alice moved minReplicas from 2 to 6, and the HPA took shop/web to 6.");
    assert_eq!(crate::common::finding(&scaled_to(9), "hpa-bounds-changed"), None);
}

#[test]
fn managed_fields_date_a_moved_bound() {
    let edited_at = |time: &str| {
        let entry = json!({"manager": "kubectl-patch", "operation": "Update", "time": time, "fieldsV1": {"f:spec": {"f:minReplicas": {}}}});
        Shop::at(2, 50).set("/metadata/managedFields", json!([entry])).rescaled(
            "11:00:10",
            2,
            "Current number of replicas below Spec.MinReplicas",
        )
    };
    assert_eq!(edited_at("2027-03-01T11:00:00Z").finds("hpa-bounds-changed")["confidence"], "likely");
    edited_at("2027-02-01T11:00:00Z").lacks("hpa-bounds-changed");
}

#[test]
fn the_status_of_the_same_sync_says_which_metric_drove_a_change() {
    let scaled_at = |time: &str| {
        let shop = Shop::at(3, 20).measuring("memory", 160, 80).rescaled("11:59:55", 6, "memory resource above target");
        let report = shop.set("/status/desiredReplicas", 6.into()).set("/status/lastScaleTime", time.into()).report();
        report["changes"].to_string()
    };
    assert!(scaled_at("2027-03-01T11:59:55Z").contains("(memory 160%, target 80%)"));
    assert!(scaled_at("2027-03-01T11:00:00Z").contains("(memory above target)"));
}

#[test]
fn a_change_names_the_limit_that_cut_it_short() {
    let why = |to, limit| {
        let shop =
            Shop::at(4, 200).set("/status/desiredReplicas", to).set("/status/lastScaleTime", crate::shop::NOW.into());
        let report = shop.limited(limit).rescaled("12:00:00", 10, "cpu resource utilization above target").report();
        report["changes"].to_string()
    };
    assert!(why(10.into(), "TooManyReplicas").contains("target 50%, capped by maxReplicas"));
    assert!(why(10.into(), "ScaleUpLimit").contains("target 50%, rate-limited"));
    assert!(!why(9.into(), "TooManyReplicas").contains("capped"));
}

#[test]
fn an_audit_log_shows_the_limit_on_a_change_and_not_that_it_lasts() {
    let report = |shop: Shop| {
        let scale = json!({"kind": "Scale", "spec": {"replicas": 10}, "status": {"replicas": 6}});
        let log = [
            audited("11:00:00", CONTROLLER, "update", Some("scale"), &scale),
            audited(
                "11:00:01",
                CONTROLLER,
                "update",
                Some("status"),
                &shop.set("/status/desiredReplicas", 10.into()).hpa,
            ),
        ];
        crate::common::report("deploy/web", log.concat())
    };
    let capped = report(Shop::at(6, 200).limited("TooManyReplicas"));
    assert!(capped["verdict"].as_str().unwrap().ends_with("(CPU 200%, target 50%, capped by maxReplicas)."));
    assert_eq!(capped["findings"], json!([]));
    assert!(report(Shop::at(6, 80))["verdict"].as_str().unwrap().ends_with("(CPU 80%, target 50%)."));
}

#[test]
fn a_bound_is_set_back_only_while_it_is_as_that_edit_left_it() {
    let hpa = |max: i32| Shop::at(8, 50).set("/spec/maxReplicas", max.into()).hpa;
    let mut manifest = hpa(10);
    (manifest["metadata"], manifest["status"]) = (json!({"name": "web", "namespace": "shop"}), json!({}));
    let undo = |last_max, more: &str| {
        let scale = json!({"kind": "Scale", "spec": {"replicas": 4}, "status": {"replicas": 8}});
        let log = [
            audited("10:00:00", "ci", "create", None, &hpa(10)),
            audited("11:00:00", "alice", "patch", None, &hpa(4)),
            audited("11:00:10", CONTROLLER, "update", Some("scale"), &scale),
            audited("11:30:00", "bob", "patch", None, &hpa(last_max)),
        ];
        let report = crate::common::report("deploy/web", log.concat() + more);
        crate::common::finding(&report, "hpa-bounds-changed").unwrap()["fixes"].to_string()
    };
    for more in ["", &manifest.to_string()] {
        assert!(undo(4, more).contains("Set maxReplicas back to 10."));
        assert_eq!(undo(50, more), "[]");
    }
}

#[test]
fn a_change_in_the_minute_of_a_repeat_s_end_goes_where_its_counts_fit() {
    const RESCALED: &str = "20m (x3 over 55m)   Normal   SuccessfulRescale   hpa/web      New size: 4; reason: cpu resource above target\n";
    let last = |account: &str, drop_to: u32| {
        let table = format!(
            "LAST SEEN           TYPE     REASON              OBJECT       MESSAGE\n{account}\
             20m (x3 over 55m)   Normal   ScalingReplicaSet   deploy/web   Scaled up replica set web-5d9c7b6f4d from 2 to 4\n\
             20m                 Normal   ScalingReplicaSet   deploy/web   Scaled down replica set web-5d9c7b6f4d from 4 to {drop_to}\n"
        );
        crate::common::report("deploy/web", table)["changes"].as_array().unwrap().last().unwrap()["to"].clone()
    };
    for account in ["", RESCALED] {
        assert_eq!([last(account, 0), last(account, 2)], [0, 4], "{account}");
    }
}

#[test]
fn a_ramp_in_the_minute_of_a_repeat_s_end_stays_whole() {
    let counts = |steps: [(u32, u32); 2]| {
        let row = |age: &str, (from, to): (u32, u32)| {
            let way = if to > from { "up" } else { "down" };
            format!(
                "{age:<20}Normal   ScalingReplicaSet   deploy/web   Scaled {way} replica set web-5d9c7b6f4d from {from} to {to}\n"
            )
        };
        let heading = "LAST SEEN           TYPE     REASON              OBJECT       MESSAGE\n".to_owned();
        let table = [heading, row("20m (x2 over 55m)", (2, 4)), row("20m", steps[0]), row("20m", steps[1])].concat();
        let report = crate::common::report("deploy/web", table);
        report["changes"].as_array().unwrap().iter().map(|change| change["to"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(counts([(4, 8), (8, 10)]), [4, 8, 10]);
    assert_eq!(counts([(8, 5), (5, 2)]), [5, 2, 4]);
}

#[test]
fn a_reason_that_was_cut_off_is_not_a_blank_one() {
    let says_blank = |end| {
        let line =
            r#"I0509 10:00:00.1 1 a.go:1] "Successfully rescaled" HPA="shop/web" currentReplicas=2 desiredReplicas=4"#;
        crate::common::report("timeline", format!("{line} {end}\n"))["changes"].to_string().contains("no reason given")
    };
    assert_eq!([r#"reason="""#, r#"reason="cpu"#].map(says_blank), [true, false]);
}
