//! What a StatefulSet's pods say of its count.

use serde_json::{Value, json};

use crate::evidence::*;

/// `+2@30 -2@60`: pod 2 is made at second 30, and deleted at 60.
fn report(moves: &str, set: Option<Value>) -> Value {
    ask("sts/db", &records(moves, set))
}

fn records(moves: &str, set: Option<Value>) -> Vec<Value> {
    let events = moves.split(' ').map(|moved| {
        let (reason, verb) =
            if moved.starts_with('+') { ("SuccessfulCreate", "create") } else { ("SuccessfulDelete", "delete") };
        let (ordinal, second) = moved[1..].split_once('@').unwrap();
        let text = format!("{verb} Pod db-{ordinal} in StatefulSet db successful");
        event(second.parse().unwrap(), "StatefulSet", "db", reason, &text)
    });
    let set = set.map(|set| set.with(json!({"kind": "StatefulSet", "metadata": {"name": "db"}})));
    events.chain(set).collect()
}

/// Each change as `3>2`, with a `?` if it is merely possible.
fn told(moves: &str, count: Option<i32>) -> String {
    let report = report(moves, count.map(deployment));
    let changes = report["changes"].as_array().unwrap().iter().map(|change| {
        format!("{}>{}{}", change["from"], change["to"], if change["confidence"] == "possible" { "?" } else { "" })
    });
    changes.collect::<Vec<_>>().join(" ")
}

#[test]
fn an_update_is_no_scale_down() {
    assert_eq!(told("-2@0", Some(2)), "3>2");
    assert_eq!(told("-2@0", Some(3)), "");
    assert_eq!(told("-2@0", None), "3>2?");
    assert_eq!(told("-2@0 +2@30 -1@40 +1@70 -0@70 +0@100", Some(3)), "");
    assert_eq!(told("-2@0 +2@0 -1@0 +1@1 -0@1 +0@1 -2@30", Some(2)), "3>2");
}

#[test]
fn a_slow_update_is_never_a_sure_change() {
    assert_eq!(told("-2@0 +2@300 -1@400 +1@700 -0@800 +0@1100", Some(3)), "3>2? 2>3?");
}

#[test]
fn repeated_updates_hide_the_pods_that_came_back() {
    let events = (0..3).flat_map(|ordinal| {
        let repeated = |reason, verb, count: u32, first: u32| {
            let text = format!("{verb} Pod db-{ordinal} in StatefulSet db successful");
            let event = event(3000 - 10 * ordinal, "StatefulSet", "db", reason, &text);
            event.with(json!({"count": count, "firstTimestamp": time(first)}))
        };
        [repeated("SuccessfulCreate", "create", 3, 0), repeated("SuccessfulDelete", "delete", 2, 1000 - 10 * ordinal)]
    });
    assert_eq!(story(&ask("sts/db", &events.collect::<Vec<_>>())), [""; 0]);
}

#[test]
fn failed_pods_are_deleted_only_to_be_made_again() {
    let with_failures_at = |second| {
        let events = ["db-1", "db-0"].into_iter().flat_map(|pod| {
            let failed = format!("StatefulSet shop/db is recreating failed Pod {pod}");
            let deleted = format!("delete Pod {pod} in StatefulSet db successful");
            [
                event(second, "StatefulSet", "db", "RecreatingFailedPod", &failed),
                event(600, "StatefulSet", "db", "SuccessfulDelete", &deleted),
            ]
        });
        story(&ask("sts/db", &events.collect::<Vec<_>>()))
    };
    assert_eq!(with_failures_at(600), [""; 0]);
    assert_eq!(with_failures_at(0), ["2>0 unknown ?"]);
}

#[test]
fn a_pause_parts_two_scale_downs_only_where_pods_go_together() {
    assert_eq!(told("-4@0 -3@1 -2@30 -1@31", Some(1)), "5>3 3>1");
    let slow = report("-4@0 -3@30 -2@60 -1@90", Some(deployment(1)));
    assert_eq!(slow["verdict"], "shop/db was scaled from 5 to 1 (in one step or several).");
}

#[test]
fn a_scale_up_is_sure_only_after_a_scale_down() {
    assert_eq!(told("-1@0 -0@30 +0@90 +1@100", Some(2)), "2>0 0>2");
    assert_eq!(told("+0@0 +1@0 +2@60 +3@60", Some(4)), "2>4?");
    assert_eq!(told("+2@60", Some(3)), "");
}

#[test]
fn pods_that_start_slowly_show_no_change_and_rule_none_out() {
    let report = report("+0@0 +1@20 +2@90", Some(deployment(3)));
    assert_eq!(report["verdict"], "shop/db is at 3 replicas. These records do not show whether that changed.");
}

#[test]
fn ordinals_need_not_start_at_zero() {
    let set = deployment(2).with(json!({"spec": {"ordinals": {"start": 5}}}));
    assert_eq!(story(&report("-7@0", Some(set))), ["3>2 unknown ?"]);
}

#[test]
fn events_of_another_uid_show_that_it_was_created_again() {
    let is_recreated = |uid| {
        let made = event(0, "StatefulSet", "db", "SuccessfulCreate", "create Pod db-0 in StatefulSet db successful");
        let set = json!({"kind": "StatefulSet", "metadata": {"name": "db", "creationTimestamp": time(60)}});
        let report = ask("sts/db", &[made.with(json!({"involvedObject": {"uid": uid}})), deployment(2).with(set)]);
        crate::common::finding(&report, "workload-recreated").is_some()
    };
    assert!(is_recreated("u0") && !is_recreated("u1"));
}

#[test]
fn pods_that_were_made_again_are_named() {
    let text = |moves, set| crate::common::run("sts/db -f -", lines(&records(moves, set))).stdout;
    let new = || Some(deployment(2).with(json!({"metadata": {"creationTimestamp": time(0)}})));
    for (moves, set) in [
        ("+0@0 +1@5 +0@600 +1@605", new()),
        ("-1@600 +1@610 -0@620 +0@630", None),
        ("+0@600 +1@605", Some(deployment(2))),
    ] {
        let text = text(moves, set);
        assert!(text.contains("remade db-0 and db-1"), "{text}");
        assert_eq!(text.contains("evicted"), !moves.contains('-'), "{text}");
    }
    assert!(text("-1@600 +1@610 -0@620 +0@630 +1@2400", None).contains("evicted"));
    assert!(!text("+0@0 +1@900", new()).contains("remade"));
    assert!(!text("+0@0 +1@5", None).contains("remade"));
    let message = "create Pod db-0 in StatefulSet db successful";
    let echo = format!(
        r#""Event occurred" object="shop/db" kind="StatefulSet" reason="SuccessfulCreate" message="{message}""#
    );
    let both = crate::common::run("sts/db -f -", format!("{}\n{}", lines(&records("+0@0", None)), logged(0, &echo)));
    assert!(both.stdout.contains("controller log") && !both.stdout.contains("remade"), "{both:?}");
}

#[test]
fn only_a_kind_without_scaling_events_is_said_to_have_none() {
    let has_none = |kind: &str| {
        let workload = deployment(2).with(json!({"kind": kind}));
        crate::common::run(&format!("{kind}/web -f -"), lines(&[workload])).stdout.contains("reports no event")
    };
    assert!(has_none("StatefulSet") && !has_none("DeploymentConfig"));
}
