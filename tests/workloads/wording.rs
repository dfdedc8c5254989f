//! What leads an answer, and that it claims no more than the records show.

use serde_json::{Value, json};

use crate::common::{finding, report, run, testdata};
use crate::evidence::*;

fn text(records: &[Value]) -> String {
    run("deploy/web -f -", lines(records)).stdout
}

#[test]
fn a_count_that_was_cut_from_a_paste_is_not_zero() {
    let is_unready = |cut: &str| {
        let head = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n  uid: a\nspec:\n  replicas: 3\n";
        finding(&report("deploy/web", format!("{head}status:\n{cut}  replicas: 3\n")), "pods-not-ready").is_some()
    };
    assert!(is_unready(""));
    assert!(!is_unready("  ...\n"));
}

#[test]
fn a_change_without_a_namespace_is_marked_and_does_not_lead() {
    let placed = logged(0, r#""Successfully rescaled" HPA="shop/web" currentReplicas=1 desiredReplicas=3 reason="""#);
    let stray = logged(9, "Successful rescale of other, old size: 1, new size: 2, reason: All metrics below target");
    let timeline = |log: String| run("timeline -n shop -f -", log).stdout;
    let both = timeline(placed.clone() + &stray);
    assert!(both.starts_with("HPA web") && both.contains("1 more change to HPA other"), "{both}");
    assert!(timeline(stray).contains("does not show the namespace"));
    assert!(!timeline(placed).contains("namespace"));
}

#[test]
fn a_drop_that_is_over_leads_while_it_is_recent() {
    let removal = apply(20, 1)
        .with(json!({"requestObject": null}))
        .with(json!({"requestObject": [{"op": "remove", "path": "/spec/replicas"}]}));
    let log = [create(0, "ci", 5), removal, autoscale(30, 5)];
    let verdict = |now| ask(&format!("deploy/web --now {}", time(now)), &log)["verdict"].to_string();
    assert!(verdict(60).contains("from 5 to 1"));
    assert!(verdict(3600).contains("from 1 to 5"));
    assert!(text(&log).contains("It is back at 5."));
}

#[test]
fn recreate_is_named_where_the_steps_fit_it() {
    let recreating = deployment(2).with(json!({"spec": {"strategy": {"type": "Recreate"}}}));
    let swap = |workload: &Value| text(&[workload.clone(), resize(10, OLD, 2, 0), resize(12, NEW, 0, 2)]);
    assert!(swap(&recreating).contains("Recreate"));
    assert!(!swap(&deployment(2)).contains("Recreate"));
    assert!(!text(&[recreating, resize(10, NEW, 0, 2), resize(20, OLD, 2, 0)]).contains("Recreate"));
}

#[test]
fn only_an_emptied_replica_set_was_taken_over_from() {
    let begun = [deployment(2), resize(10, NEW, 0, 1), resize(20, OLD, 2, 1), resize(20, NEW, 1, 2)];
    assert!(text(&begun).contains("was down to 1"));
    assert!(text(&[&begun[..], &[resize(30, OLD, 1, 0)]].concat()).contains("took over"));
}

#[test]
fn a_zero_is_as_sure_as_its_source() {
    let sureness = |zero| finding(&explain(&[hpa(), zero]), "hpa-disabled-at-zero").unwrap()["confidence"].clone();
    assert_ne!(sureness(resize(10, OLD, 3, 0)), "confirmed");
    assert_eq!(sureness(deployment(0)), "confirmed");
}

#[test]
fn a_table_s_age_yields_to_the_object_s_own_time() {
    let read = |name| std::fs::read_to_string(testdata("cases/writers/cronhpa-targets-the-hpa").join(name)).unwrap();
    let is_shown = |stated: &str, files: [&'static str; 2], instead: &str| {
        let files = files.map(|name| read(name).replace(stated, instead));
        run_on_files("timeline deploy/storefront", &files).stdout.contains(instead)
    };
    let (during, after) = (["during.yaml", "during-events.txt"], ["after.yaml", "after-events.txt"]);
    assert!(is_shown("02:30:23", during, "02:30:23"));
    assert!(is_shown("03:40:07", after, "03:40:07"));
    assert!(!is_shown("03:40:07", after, "03:30:07"));
}

#[test]
fn a_drop_that_the_autoscaler_undid_leads_though_no_rule_tells_it() {
    let verdict = |now, last| {
        let log = [create(0, "ci", 5), scale(20, "ana", 2), autoscale(30, last)];
        ask(&format!("deploy/web --now {}", time(now)), &log)["verdict"].to_string()
    };
    assert!(verdict(60, 5).contains("ana scaled shop/web from 5 to 2"));
    assert!(verdict(3600, 5).contains("from 2 to 5"));
    assert!(verdict(60, 1).contains("from 2 to 1"));
}

#[test]
fn the_time_of_repeats_is_called_the_last() {
    let shown = |count: u32| {
        let drop = resize(20, OLD, 4, 2).with(json!({"count": count, "lastTimestamp": time(20 + 7200 * (count - 1))}));
        text(&[resize(0, OLD, 2, 4), drop])
    };
    assert!(shown(1).contains("That was at") && shown(3).contains("The last change seen was at"), "{}", shown(3));
}

#[test]
fn a_rollout_cites_its_last_step_first() {
    let report = explain(&[resize(0, NEW, 0, 1), resize(20, OLD, 1, 0)]);
    assert_eq!(finding(&report, "rollout-not-scale-down").unwrap()["evidence"][0]["line"], 2);
}

#[test]
fn a_recreation_is_never_called_no_change() {
    let verdict = |args: &str, count| {
        let records = [create(0, "ci", 3), scale(5, "ana", 5), request(8, "bo", "delete", ""), create(9, "bo", count)];
        ask(args, &records)["verdict"].as_str().unwrap().to_owned()
    };
    assert!(verdict("timeline deploy/web", 2).starts_with("bo deleted shop/web and created it again, with 2"));
    let unaided = "timeline deploy/web --ignore workload-recreated";
    assert_eq!(verdict(unaided, 2), "2 changes to shop/web: 1 by ana and 1 by bo.");
    assert!(verdict(unaided, 5).starts_with("ana scaled shop/web from 3 to 5"));
    assert!(verdict("explain deploy/web --ignore workload-recreated", 2).starts_with("bo created shop/web at 2"));
}

#[test]
fn an_edited_workload_that_reports_no_count_may_have_changed() {
    for (kind, is_in_doubt) in [("Deployment", false), ("StatefulSet", true), ("ReplicaSet", true)] {
        let metadata = "{name: web, uid: a, generation: 2}";
        let object = format!("apiVersion: apps/v1\nkind: {kind}\nmetadata: {metadata}\nspec: {{replicas: 3}}\n");
        let verdict = crate::common::report(&format!("{kind}/web"), object)["verdict"].to_string();
        assert_eq!(verdict.contains("do not show whether"), is_in_doubt, "{verdict}");
    }
}

#[test]
fn a_namesake_of_another_group_is_no_workload() {
    let verdict = |version| {
        let rollout = format!("apiVersion: {version}\nkind: Rollout\nmetadata: {{name: web, uid: a}}\nspec: {{}}\n");
        crate::common::report("scan", rollout)["verdict"].to_string()
    };
    assert!(verdict("argoproj.io/v1alpha1").contains("1 workload"));
    assert!(verdict("rollouts.kruise.io/v1beta1").contains("shows no workload"));
}
