//! Argo CD, Flux and Helm.

use serde_json::{Value, json};

use super::{OWNED, marked, object};
use crate::evidence::{OLD, With, autoscale, deployment, event, explain, hpa, last_applied, resize, story, time};
use crate::{assert_has, fixes, graded, last_change, lint, manifest, screen};

const INEFFECTIVE: &str = "gitops-ignore-ineffective";

fn application(spec: Value) -> Value {
    let base = json!({"destination": {"namespace": "shop"}, "source": {"repoURL": "https://bot:secret@git.example.com/a.git", "path": "web"}});
    object("argoproj.io/v1alpha1", "Application", "store", &base.with(spec))
}

fn tracked(count: i32) -> Value {
    deployment(count).with(marked("annotations", "argocd.argoproj.io/tracking-id", "store:apps/Deployment:shop/web"))
}

fn ignoring(rule: Value) -> Value {
    json!({"ignoreDifferences": [json!({"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}).with(rule)]})
}

#[test]
fn ignoring_a_difference_stops_no_sync_without_the_option() {
    let with = |spec, workload| lint(&[application(spec), workload, hpa()]);
    let pinned = || manifest(deployment(2));
    assert_eq!(graded(&with(ignoring(json!({})), pinned()), INEFFECTIVE), "warning likely true");
    let by_jq = ignoring(json!({"jsonPointers": null, "jqPathExpressions": [".spec.replicas"]}));
    assert_eq!(graded(&with(by_jq, pinned()), INEFFECTIVE), "warning likely true");
    assert_eq!(graded(&with(ignoring(json!({})), pinned().with(json!({"spec": {"replicas": null}}))), INEFFECTIVE), "");
    assert_eq!(graded(&with(ignoring(json!({"jsonPointers": ["/metadata/labels"]})), pinned()), INEFFECTIVE), "");

    let respected = with(
        ignoring(json!({})).with(json!({"syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]}})),
        pinned(),
    );
    assert_eq!(respected["findings"], json!([]));
}

#[test]
fn an_entry_without_its_group_hides_nothing() {
    let respecting = json!({"syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]}});
    let report =
        lint(&[application(ignoring(json!({"group": null})).with(respecting.clone())), manifest(deployment(2)), hpa()]);
    assert_eq!(graded(&report, INEFFECTIVE), "warning likely true");
    assert_eq!(fixes(&report, INEFFECTIVE), "Add group: apps to the entry.");
    let of_rollouts = lint(&[application(ignoring(json!({"group": null, "kind": "Rollout"})))]);
    assert_has(fixes(&of_rollouts, INEFFECTIVE), "Add group: argoproj.io to the entry.");
    for entry in [json!({"group": "argoproj.*", "kind": "Rollout"}), json!({"group": null, "kind": "CronJob"})] {
        assert_eq!(graded(&lint(&[application(ignoring(entry).with(respecting.clone()))]), INEFFECTIVE), "");
    }
}

#[test]
fn settings_that_were_not_seen_may_leave_a_pinned_count_alone() {
    let pinned = |others: &[Value]| {
        let workload = tracked(4).with(last_applied(&json!({"replicas": 2})));
        graded(&explain(&[&[workload, hpa()], others].concat()), "replicas-pinned-with-autoscaler")
    };
    let respecting = json!({"syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]}});
    assert_eq!(pinned(&[application(json!({}))]), "warning confirmed true");
    assert_eq!(pinned(&[application(respecting)]), "warning possible true");
    assert_eq!(pinned(&[]), "warning likely true");
}

#[test]
fn self_heal_restores_the_manifests_count_soon_after_an_hpa() {
    let last = |spec, second, back_to| {
        let rescale = event(0, "HorizontalPodAutoscaler", "web", "SuccessfulRescale", "New size: 4; reason: x");
        let workload = tracked(back_to).with(last_applied(&json!({"replicas": 2})));
        let records =
            [application(spec), workload, hpa(), rescale, resize(0, OLD, 2, 4), resize(second, OLD, 4, back_to)];
        last_change(&explain(&records))["cause"].clone()
    };
    let healing = || json!({"syncPolicy": {"automated": {"selfHeal": true}}});
    assert_eq!(last(healing(), 30, 2), "gitops");
    assert_eq!(last(healing(), 900, 2), "unknown");
    assert_eq!(last(healing(), 30, 3), "unknown");
    assert_eq!(last(healing().with(ignoring(json!({}))), 30, 2), "unknown");
    assert_eq!(last(json!({}), 30, 2), "unknown");
}

#[test]
fn the_fix_keeps_the_other_sync_options() {
    let running =
        application(ignoring(json!({})).with(json!({"syncPolicy": {"syncOptions": ["CreateNamespace=true"]}})));
    let report = explain(&[
        running.with(json!({"metadata": {"uid": "a"}})),
        tracked(4).with(last_applied(&json!({"replicas": 2}))),
    ]);
    assert_eq!(graded(&report, INEFFECTIVE), "warning confirmed true");
    assert_has(fixes(&report, INEFFECTIVE), r#"["CreateNamespace=true","RespectIgnoreDifferences=true"]"#);
}

#[test]
fn a_change_that_comes_with_a_sync_is_the_syncs() {
    let started = event(100, "Application", "store", "OperationStarted", "Initiated automated sync to 'abc'");
    let with_argo = |second, applied| {
        let workload = tracked(2).with(last_applied(&json!({"replicas": applied})));
        story(&explain(&[application(json!({})), workload, started.clone(), resize(second, OLD, 4, 2)]))
    };
    assert_eq!(with_argo(101, 2), ["4>2 gitops ?"]);
    assert_eq!(with_argo(200, 2), ["4>2 unknown ?"]);
    assert_eq!(with_argo(101, 3), ["4>2 unknown ?"]);

    let with_flux = |name| {
        let applied = event(100, "Kustomization", "apps", "Progressing", &format!("Deployment/shop/{name} configured"));
        story(&explain(&[applied, resize(100, OLD, 4, 2), resize(102, OLD, 2, 4)]))
    };
    assert_eq!(with_flux("web"), ["4>2 gitops ?", "2>4 unknown ?"]);
    assert_eq!(with_flux("api"), ["4>2 unknown ?", "2>4 unknown ?"]);
}

#[test]
fn a_fix_that_would_be_undone_says_where_to_make_it() {
    let undo = |records: &[Value]| fixes(&explain(&[records, &[resize(0, OLD, 3, 0)]].concat()), "scaled-to-zero");
    let healing = application(json!({"syncPolicy": {"automated": {"selfHeal": true}}}));
    assert_has(
        undo(&[healing.clone(), tracked(0)]),
        "within seconds, unless argocd-cm ignores replicas: make the change in web in https://git.example.com/a.git.",
    );
    assert_has(
        undo(&[deployment(0).with(marked("annotations", "meta.helm.sh/release-name", "web"))]),
        "the chart's values",
    );
    assert!(!undo(&[healing, tracked(0).with(last_applied(&json!({})))]).contains("Argo CD"));
    assert!(!undo(&[deployment(0)]).contains("make the change"));
}

#[test]
fn a_self_heal_is_not_blamed_for_the_edit_that_it_answers() {
    let web = json!([{"kind": "Deployment", "namespace": "shop", "name": "web"}]);
    let synced = json!({"resources": web, "operationState": {"startedAt": time(10), "syncResult": {"resources": web}}});
    let application = application(json!({})).with(json!({"status": synced}));
    for edited in [7, 10] {
        let report = explain(&[application.clone(), tracked(2), resize(edited, OLD, 2, 6), resize(11, OLD, 6, 2)]);
        assert_eq!(story(&report), ["2>6 unknown ?", "6>2 gitops ?"], "{edited}");
        assert_has(fixes(&report, OWNED), "Set replicas to 6 in web in");
    }
}

#[test]
fn self_heals_are_counted_where_the_last_changed_this_workload() {
    let shown = |attempts, healed| {
        let listed = |name| json!([{"kind": "Deployment", "namespace": "shop", "name": name}]);
        let sync = json!({"operation": {"sync": {"autoHealAttemptsCount": attempts}}, "syncResult": {"resources": listed(healed)}});
        let synced =
            application(json!({})).with(json!({"status": {"resources": listed("web"), "operationState": sync}}));
        let started = event(30, "Application", "store", "OperationStarted", "Initiated automated sync to 'abc'");
        let workload = tracked(2).with(last_applied(&json!({"replicas": 2})));
        screen(
            "deploy/web",
            &[synced, workload, hpa(), autoscale(0, 4), resize(0, OLD, 2, 4), started, resize(31, OLD, 4, 2)],
        )
    };
    assert_has(shown(7, "web"), "Application store counts 7 attempts");
    for other in [shown(0, "web"), shown(7, "api")] {
        assert!(other.contains("In Git") && !other.contains("Self-heal"), "{other}");
    }
}

#[test]
fn flux_leaves_a_count_under_any_path_that_it_ignores() {
    let owner = json!({"manager": "kubectl", "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}});
    let labels = json!({"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "shop"});
    let workload = deployment(0).with(json!({"metadata": {"labels": labels, "managedFields": [owner]}}));
    let restores_on_time = |path: &str| {
        let release = json!({
            "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
            "metadata": {"name": "web", "namespace": "shop", "uid": "r"},
            "spec": {"interval": "5m", "driftDetection": {"mode": "enabled", "ignore": [{"paths": [path]}]}},
        });
        screen("deploy/web -v", &[release, workload.clone()]).contains("within 5m")
    };
    assert_eq!(["/spec/template", "/spec/replicas", "/spec"].map(restores_on_time), [true, false, false]);
}
