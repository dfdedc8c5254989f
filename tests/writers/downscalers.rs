//! When a parked workload comes back. It was parked at 10:00 UTC on Saturday 9 May 2026.

use serde_json::{Value, json};

use crate::evidence::{OLD, With, deployment, explain, resize};
use crate::{assert_has, last_change, screen};

fn annotated(settings: &[(&str, &str)]) -> Value {
    let annotations: Value = settings.iter().map(|(name, value)| (format!("downscaler/{name}"), *value)).collect();
    json!({"metadata": {"annotations": annotations}})
}

fn shown(now: &str, of_workload: &[(&str, &str)], of_namespace: &[(&str, &str)]) -> String {
    let parked = deployment(0).with(annotated(&[("original-replicas", "3")])).with(annotated(of_workload));
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    screen(&format!("deploy/web --now {now}"), &[parked, namespace.with(annotated(of_namespace)), resize(0, OLD, 3, 0)])
}

/// The time in `it goes back to 3 at TIME UTC`.
fn comeback(of_workload: &[(&str, &str)], of_namespace: &[(&str, &str)]) -> Option<String> {
    let screen = shown("2026-05-09T10:05:00Z", of_workload, of_namespace);
    Some(screen.split_once("it goes back to 3 at ")?.1.split_once(" UTC")?.0.to_owned())
}

#[test]
fn every_kind_of_schedule_is_evaluated() {
    const HOLIDAY: &str = "2026-05-09T00:00:00+00:00-2026-05-20T00:00:00-05:00";
    for (settings, expected) in [
        (&[("uptime", "Mon-Fri 07:00-19:00 Europe/Berlin")][..], "2026-05-11 05:00:00"),
        (&[("uptime", "Mon-Fri 07:00-19:00 UTC, sat-sat 14:00-15:00 UTC")], "14:00:00"),
        (&[("uptime", "Sun-Thu 08:00-18:00 Asia/Jerusalem")], "2026-05-10 05:00:00"),
        (&[("downtime", "Sat-Sun 00:00-24:00 UTC,Mon-Mon 00:00-06:30 UTC")], "2026-05-11 06:30:00"),
        (&[("uptime", "Mon-Fri 07:00-19:00 UTC"), ("downtime", HOLIDAY)], "2026-05-20 07:00:00"),
        (&[("force-downtime", HOLIDAY)], "2026-05-20 05:00:00"),
        (
            &[("downscale-period", "Sat-Sat 10:00-10:01 UTC"), ("upscale-period", "Tue-Tue 06:00-06:10 UTC")],
            "2026-05-12 06:00:00",
        ),
    ] {
        assert_eq!(comeback(settings, &[]).as_deref(), Some(expected), "{settings:?}");
    }
}

#[test]
fn each_setting_comes_from_the_nearest_place() {
    let of_namespace = [("uptime", "Mon-Fri 07:00-19:00 UTC"), ("downtime", "Mon-Mon 00:00-24:00 UTC")];
    assert_eq!(comeback(&[("uptime", "Mon-Fri 09:00-17:00 UTC")], &of_namespace).unwrap(), "2026-05-12 09:00:00");
}

#[test]
fn no_time_is_promised_where_the_schedule_does_not_give_one() {
    let weekdays = ("uptime", "Mon-Fri 07:00-19:00 UTC");
    for settings in [
        &[][..],
        &[("uptime", "never")],
        &[("uptime", "Mon-Fri 07:00-19:00")],
        &[("downtime", "Mon-Sun 08:00-06:00 UTC")],
        &[("downscale-period", "Sat-Sat 10:00-10:01 UTC")],
        &[weekdays, ("force-downtime", "true")],
        &[weekdays, ("exclude", "True")],
        &[weekdays, ("exclude-until", "2026-06-01")],
    ] {
        assert_eq!(comeback(settings, &[]), None, "{settings:?}");
    }
    assert!(comeback(&[weekdays, ("exclude-until", "2026-01-01T08:00:00Z")], &[]).is_some());
    assert_has(shown("2026-05-11T08:00:00Z", &[weekdays], &[]), "it should have gone back to 3 by now");
}

#[test]
fn kube_green_wakes_on_the_next_of_its_weekdays() {
    let shown = |now: &str, wake: Value| {
        let spec = json!({"weekdays": "1-6", "sleepAt": "12:00", "wakeUpAt": wake, "timeZone": "Europe/Rome"});
        let metadata = json!({"name": "night", "namespace": "shop"});
        let sleep =
            json!({"apiVersion": "kube-green.com/v1alpha1", "kind": "SleepInfo", "metadata": metadata, "spec": spec});
        screen(&format!("deploy/web --now {now}"), &[sleep, deployment(0), resize(2, OLD, 3, 0)])
    };
    assert_has(shown("2026-05-10T06:00:00Z", json!("08:00")), "It wakes at 2026-05-11 06:00:00 UTC, in 1d,");
    assert_has(shown("2026-05-11T07:00:00Z", json!("08:00")), "It was due to wake at 06:00:00 UTC.");
    assert_has(shown("2026-05-10T06:00:00Z", Value::Null), "never wakes");
}

#[test]
fn kube_green_scales_only_what_its_filters_let_through() {
    let named = |kind: &str, name: &str| json!({"apiVersion": "apps/v1", "kind": kind, "name": name});
    let (own, other) = (json!({"matchLabels": {"app": "web"}}), json!({"matchLabels": {"tier": "dev"}}));
    for (spec, is_covered) in [
        (json!({"suspendDeployments": false}), false),
        (json!({"suspendStatefulSets": false}), true),
        (json!({"excludeRef": [named("Deployment", "web")]}), false),
        (json!({"excludeRef": [named("StatefulSet", "web")]}), true),
        (json!({"excludeRef": [{"name": "web"}]}), true),
        (json!({"excludeRef": [own.clone().with(other.clone())]}), false),
        (json!({"excludeRef": [other]}), true),
        (json!({"includeRef": [named("Deployment", "api")]}), false),
        (json!({"includeRef": [named("Deployment", "web")]}), true),
        (json!({"includeRef": [named("StatefulSet", "db")]}), true),
        (json!({"includeRef": [own, other]}), false),
        (json!({"includeRef": [own]}), true),
    ] {
        let metadata = json!({"name": "night", "namespace": "shop"});
        let sleep =
            json!({"apiVersion": "kube-green.com/v1alpha1", "kind": "SleepInfo", "metadata": metadata, "spec": spec});
        let workload = deployment(0).with(json!({"metadata": {"labels": {"app": "web"}}}));
        let report = explain(&[sleep.with(json!({"spec": {"sleepAt": "10:00"}})), workload, resize(2, OLD, 3, 0)]);
        assert_eq!(last_change(&report)["cause"] == "downscaler", is_covered, "{spec}");
    }
}
