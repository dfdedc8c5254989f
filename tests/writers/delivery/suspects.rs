//! What labels and ages can show of a writer.

use serde_json::{Value, json};

use super::{cron_job, object};
use crate::evidence::{OLD, With, deployment, explain, resize, time};
use crate::{assert_has, fixes, last_change};

#[test]
fn labels_give_suspects_and_no_culprit() {
    let labels = json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}});
    let report =
        explain(&[deployment(0).with(labels), cron_job("kubectl scale deploy/web --replicas=0"), resize(0, OLD, 3, 0)]);
    let change = last_change(&report);
    assert_eq!(change["cause"], "unknown");
    let suspects = change["suspects"].as_array().unwrap().iter();
    let ranked: Vec<_> =
        suspects.map(|suspect| (suspect["tool"].as_str().unwrap(), suspect["confidence"].as_str().unwrap())).collect();
    assert_eq!(ranked, [("kubectl", "possible"), ("Helm", "possible")]);
}

#[test]
fn nothing_is_blamed_for_a_change_from_before_it_was_created() {
    let (target, idle) = (json!({"kind": "Deployment", "name": "web"}), json!([{"type": "Active", "status": "False"}]));
    let takeover = json!({"workloadRef": target.clone().with(json!({"scaleDown": "onsuccess"}))});
    for writer in [
        object("keda.sh/v1alpha1", "ScaledObject", "it", &json!({"scaleTargetRef": target}))
            .with(json!({"status": {"conditions": idle}})),
        object("kube-green.com/v1alpha1", "SleepInfo", "it", &json!({"sleepAt": "10:00"})),
        object("flagger.app/v1beta1", "Canary", "it", &json!({"targetRef": target})),
        object("argoproj.io/v1alpha1", "Rollout", "it", &takeover),
        cron_job("kubectl scale deploy/web --replicas=0"),
    ] {
        let created = |second| {
            let writer = writer.clone().with(json!({"metadata": {"creationTimestamp": time(second)}}));
            explain(&[writer, deployment(0), resize(20, OLD, 3, 0)])
        };
        let is_blamed = |report: &Value| {
            let change = last_change(report);
            change["cause"] != "unknown" || change["suspects"][0].is_object()
        };
        assert!(is_blamed(&created(0)), "{writer}");
        let later = created(2400);
        assert!(!is_blamed(&later), "{writer}");
        assert_eq!(later["verdict"], "shop/web was scaled from 3 to 0.", "{writer}");
        assert_has(fixes(&later, "scaled-to-zero"), "--replicas=3");
    }
}
