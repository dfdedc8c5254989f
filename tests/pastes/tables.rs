use itertools::Itertools;
use kubectl_whyscale::base::Known;
use kubectl_whyscale::objects::hpa::{ApiService, Hpa, PodMetrics};
use kubectl_whyscale::objects::nodes::Node;
use kubectl_whyscale::objects::policy::{Budget, Quota};
use kubectl_whyscale::objects::writers::ScaledObject;
use kubectl_whyscale::objects::{Phase, Pod, Workload};

use crate::{names, object, read, sample};

#[test]
fn every_table_of_a_real_cluster() {
    let seen = read(&sample("printed/get.txt")).seen;
    for (name, count) in [("web", 2), ("web-7d778df59b", 2), ("db", 2), ("legacy", 0), ("canary", 4)] {
        assert_eq!(object::<Workload>(&seen, name).desired(), Some(count), "{name}");
    }
    let kinds = names(&seen).into_iter().filter(|name| !name.starts_with("pod ")).unique().join(", ");
    assert_eq!(
        kinds,
        "rc shop/legacy, ds shop/agent, deploy shop/web, rs shop/web-7d778df59b, sts shop/db, \
         hpa shop/web, cronjob shop/nightly, pdb shop/web, quota shop/team, rollout shop/canary, node node-1, \
         node node-2, node node-3, apiservice v1beta1.metrics.k8s.io"
    );
    let hpa = object::<Hpa>(&seen, "web");
    assert_eq!((hpa.min, hpa.max, hpa.metrics.len(), hpa.has_all_metrics), (Known::Is(2), Known::Is(9), 2, false));
    let pod = object::<Pod>(&seen, "db-0");
    assert_eq!((pod.phase, &pod.node, pod.meta.labels.get("app")), (Some(Phase::Pending), &Known::Absent, Some("db")));
    assert_eq!(["node-1", "node-2"].map(|name| object::<Node>(&seen, name).is_cordoned), [false, true]);
    assert_eq!(object::<Budget>(&seen, "web").disruptions_allowed, Some(0));
    assert_eq!(object::<Quota>(&seen, "team").used.get("pods").value().unwrap().text(), "6");
    assert!(seen.skipped.is_empty(), "{:?}", seen.skipped);
}

#[test]
fn rows_without_a_header() {
    for (text, expected) in [
        ("web Deployment/web <unknown> / 70% 1 10 0 4s", "hpa web"),
        ("shop web StatefulSet/db cpu: 2%/70%, 5/10 (avg) + 1 more... 1 10 3 4d", "hpa shop/web"),
        ("web-5d9f8b7c6-x2x9z 0/1 CrashLoopBackOff 7 (2m ago) 3h", "pod web-5d9f8b7c6-x2x9z"),
        ("shop web 0/0 0 0 88d", "deploy shop/web"),
        ("replicaset.apps/web-5d9f8b7c6 0 0 0 3d", "rs web-5d9f8b7c6"),
        ("$ kubectl get sts -n a | grep db\ndb 3/3 5d", "sts a/db"),
        ("$ kubectl get rc -A --no-headers\na old 1 1 1 5d", "rc a/old"),
        ("ip-10-0-1-2 Ready,SchedulingDisabled <none> 5d v1.29.1", "node ip-10-0-1-2"),
        ("web-0 3m 212Mi", "podmetrics web-0"),
        ("web 0 0 0 3d", ""),
        ("about 2/3 of them 5m", ""),
    ] {
        assert_eq!(names(&read(text).seen).join(", "), expected, "{text}");
    }
}

#[test]
fn targets_in_every_spelling() {
    let current = |header: &str, cells: &str| {
        let seen =
            read(&format!("NAME REFERENCE {header} MINPODS MAXPODS AGE\nweb Deployment/web {cells} 1 4 5d")).seen;
        let metrics = object::<Hpa>(&seen, "web").metrics.iter();
        metrics.map(|metric| metric.current.get().and_then(|reading| reading.utilization)).collect_vec()
    };
    assert_eq!(current("TARGETS", "cpu: 2%/70%, memory: <unknown>/80%"), [Some(2), None]);
    assert_eq!(current("TARGETS", "2% / 70%, 9% / 80%"), [Some(2), Some(9)]);
    assert_eq!(current("TARGET CURRENT", "70% 2%"), [Some(2)]);
    assert_eq!(current("TARGET CURRENT", "70% <waiting>"), [None]);
    assert_eq!(current("TARGET CURRENT", "305% / 50% 305%"), [Some(305)]);
    assert_eq!(current("TARGET", "305% / 50%"), [Some(305)]);
    // Markdown takes `<unknown>` for a tag, and drops it.
    assert_eq!(current("TARGETS", "/70%"), [None]);
    assert_eq!(current("TARGETS", "&lt;unknown&gt;/70%"), [None]);
    assert_eq!(current("TARGETS", "<none>"), []);
}

#[test]
fn the_last_row_of_a_watch_comes_first() {
    let seen = read("NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    3/3     3            3           5d\nweb   3/0   3   3   5d").seen;
    assert_eq!(object::<Workload>(&seen, "web").desired(), Some(0));
}

#[test]
fn blank_cells_keep_their_place() {
    let seen = read(
        "NAME   SCALETARGETKIND       SCALETARGETNAME   MIN   MAX   TRIGGERS   AUTHENTICATION   READY   AGE
jobs   apps/v1.StatefulSet   worker                  8     cron                        True    2d",
    )
    .seen;
    let scaled = object::<ScaledObject>(&seen, "jobs");
    assert_eq!((scaled.min, scaled.max), (Known::Absent, Known::Is(8)));
    assert_eq!(scaled.target.as_ref().unwrap().kind.as_str(), "StatefulSet");
}

#[test]
fn usage_by_container_and_an_api_that_is_down() {
    let seen = read(
        "POD NAME CPU(cores) MEMORY(bytes)\nweb-0 app 250m 90Mi\nweb-0 proxy 1m 20Mi\n
NAME CPU(cores) CPU% MEMORY(bytes) MEMORY%\nnode-1 90m 4% 900Mi 12%\n
v1beta1.metrics.k8s.io   kube-system/metrics-server   False (MissingEndpoints)   9d",
    )
    .seen;
    assert_eq!(names(&seen), ["podmetrics web-0", "apiservice v1beta1.metrics.k8s.io"]);
    assert_eq!(object::<PodMetrics>(&seen, "web-0").containers.iter().map(|(name, _)| name).join(" "), "app proxy");
    assert_eq!(
        object::<ApiService>(&seen, "v1beta1.metrics.k8s.io").available.as_ref().unwrap().reason,
        "MissingEndpoints"
    );
}

#[test]
fn an_outage_is_only_the_metrics_api_being_unreachable() {
    let error = "Error from server (ServiceUnavailable): the server is currently unable to handle the request";
    let seen = read(&format!("{error} (get pods.metrics.k8s.io)")).seen;
    assert_eq!(object::<ApiService>(&seen, "v1beta1.metrics.k8s.io").available.as_ref().unwrap().holds, Some(false));
    assert!(read(&format!("{error} (get pods)")).seen.is_empty());
}

#[test]
fn a_cut_row_is_counted() {
    let seen =
        read("NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    3/3     3            3           5d\napi    1/").seen;
    assert_eq!((names(&seen), seen.skipped[0].line), (vec!["deploy web".to_owned()], Some(3)));
}

#[test]
fn only_an_unfiltered_command_proves_an_absence() {
    for (text, expected) in [
        ("$ kubectl get hpa -A\nNo resources found", "hpa *"),
        ("$ k get hpa,pdb\nNo resources found in shop namespace.", "hpa shop, pdb shop"),
        ("$ kubectl get hpa -n shop\nNo resources found.", "hpa shop"),
        ("$ kubectl get hpa\nNo resources found.", ""),
        ("$ kubectl get hpa -n shop -l app=web\nNo resources found in shop namespace.", ""),
        ("$ kubectl get hpa -n shop\nNo resources found.\nError from server (Forbidden): no", ""),
        ("$ kubectl get hpa -A\n$ ./list\nNo resources found", ""),
        ("No resources found in shop namespace.", ""),
    ] {
        let listings = read(text).seen.listings;
        let mut listed =
            listings.iter().map(|all| format!("{} {}", all.kind.short(), all.namespace.as_deref().unwrap_or("*")));
        assert_eq!(listed.join(", "), expected, "{text}");
    }
}

#[test]
fn a_prompt_lends_its_namespace_only_to_its_own_output() {
    let table = "NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    3/3     3            3           5d";
    for (before, expected) in [
        ("$ kubectl -n shop get deploy", "deploy shop/web"),
        ("Ich habe `kubectl -n shop get deploy` ausgeführt:\n```", "deploy shop/web"),
        ("$ kubectl -n shop get hpa", "deploy web"),
        ("$ kubectl -n shop get deploy\n$ cat saved.txt", "deploy web"),
    ] {
        assert_eq!(names(&read(&format!("{before}\n{table}")).seen), [expected], "{before}");
    }
}

#[test]
fn a_table_that_was_retyped_in_markdown() {
    let table = "| NAME | REFERENCE | TARGETS | MINPODS | MAXPODS | REPLICAS | AGE |\n|:--|--|--|--|--|--|--:|\n\
                 | web | Deployment/web | cpu: 120%/50% | 1 | 4 | 4 | 2d |\n";
    assert_eq!(object::<Hpa>(&read(table).seen, "web").max, Known::Is(4));
}

#[test]
fn scaled_objects_whose_blank_cells_were_collapsed() {
    let table = "NAME SCALETARGETKIND SCALETARGETNAME MIN MAX TRIGGERS AUTHENTICATION READY ACTIVE FALLBACK AGE\n\
                 both apps/v1.Deployment web 2 10 kafka True False Unknown 3d\n\
                 one apps/v1.Deployment web 10 kafka login True False Unknown 3d\n\
                 none apps/v1.Deployment web kafka True False Unknown 3d\n";
    let seen = read(table).seen;
    for (name, min) in [("both", Known::Is(2)), ("one", Known::Unknown), ("none", Known::Absent)] {
        let scaled = object::<ScaledObject>(&seen, name);
        assert_eq!((scaled.min, scaled.holds("Ready"), scaled.holds("Active")), (min, Some(true), Some(false)));
    }
}

#[test]
fn an_unread_average_blames_the_external_api_only_under_keda() {
    let confidence = |name: &str| {
        let paste = format!(
            "{name} Deployment/web <unknown>/5 (avg) 1 9 3 3d\n\
             v1beta1.external.metrics.k8s.io keda/adapter False (MissingEndpoints) 3d\n"
        );
        let report = crate::common::report("deploy/web", paste);
        crate::common::finding(&report, "hpa-metrics-api-unavailable").unwrap()["confidence"].clone()
    };
    assert_eq!(confidence("web"), "possible");
    assert_eq!(confidence("keda-hpa-web"), "likely");
}

#[test]
fn containers_of_namesakes_are_two_pods() {
    let top = "\
NAMESPACE   POD       NAME    CPU(cores)   MEMORY(bytes)
prod        redis-0   redis   900m         800Mi
staging     redis-0   redis   5m           20Mi
";
    assert_eq!(names(&read(top).seen).len(), 2);
}

#[test]
fn rows_of_chained_commands_are_not_given_one_namespace() {
    let table = "NAME   READY   UP-TO-DATE   AVAILABLE   AGE\nweb    2/2     2            2           9d\n";
    let seen =
        |second| read(&format!("$ kubectl get deploy -n a; kubectl get deploy -n {second}\n{table}{table}")).seen;
    assert!(names(&seen("b")).is_empty() && seen("b").skipped[0].reason.contains("several namespaces"));
    assert_eq!(names(&seen("a"))[0], "deploy a/web");
    assert_eq!(names(&read(&format!("$ kubectl get deploy -n a && kubectl get deploy -A\n{table}")).seen).len(), 1);
}

#[test]
fn titles_do_not_outweigh_the_kind_that_was_asked_for() {
    let sets = |kind| {
        read(&format!(
            "$ oc get {kind}\nNAME   DESIRED   CURRENT   READY   AGE\nweb    3         3         1       9d\n"
        ))
    };
    assert_eq!((names(&sets("rs").seen).len(), names(&sets("machinesets").seen).len()), (1, 0));
    let claims = "NAME   NODE   READY   AGE   NODEPOOL   NODECLASS\nabcd   n1     True    9d    general    default\n";
    assert_eq!(names(&read(claims).seen), ["nodeclaim abcd"]);
}

#[test]
fn a_cron_jobs_row_shows_that_it_is_suspended() {
    let row =
        |cell| format!("NAME    SCHEDULE     SUSPEND   ACTIVE   AGE\nnight   0 22 * * *   {cell:7}   0        9d\n");
    assert_eq!(
        ["True", "False"].map(|cell| object::<Workload>(&read(&row(cell)).seen, "night").is_suspended),
        [true, false]
    );
}

#[test]
fn no_resources_may_be_said_of_any_command_in_a_chain() {
    let listings =
        |chain| read(&format!("$ kubectl get deploy -n a{chain}\nNo resources found in a namespace.\n")).seen.listings;
    assert_eq!((listings("").len(), listings("; kubectl get pdb -n a").len()), (1, 0));
}
