//! Scheduled scalers, KEDA and Argo CD on a real control plane. The tests make the requests that their controllers would.

use serde_json::{Value, json};

use crate::common::finding;
use crate::lab::{CustomResource, Lab};

const KEDA: CustomResource<'_> = CustomResource::new("keda.sh/v1alpha1", "ScaledObject");
const ARGO: CustomResource<'_> = CustomResource::new("argoproj.io/v1alpha1", "Application");
const CRON: CustomResource<'_> =
    CustomResource::new("autoscaling.alibabacloud.com/v1beta1", "CronHorizontalPodAutoscaler").short_name("cronhpa");

const CRON_HPA: &str = "
apiVersion: autoscaling.alibabacloud.com/v1beta1
kind: CronHorizontalPodAutoscaler
metadata: {name: hours}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  jobs: [{name: up, schedule: '0 0 8 * * *', targetSize: 4}]
";

#[test]
#[ignore = "needs a lab"]
fn a_cron_hpa_is_discovered_and_its_fight_ends_with_the_suggested_patch() {
    // A definition is cluster-wide, and other tests count requests.
    let lab = Lab::start("");
    let shop = lab.namespace("cron");
    shop.deploy("web", 2);
    shop.kubectl("autoscale deploy/web --min=2 --max=3");
    let uninstalled = shop.whyscale("deploy/web -o json");
    assert_eq!(uninstalled.status, Some(0));
    assert!(!uninstalled.stdout.to_lowercase().contains("cronh"), "{uninstalled:?}");

    shop.define(&CRON);
    shop.apply(CRON_HPA);
    shop.kubectl("scale deploy/web --replicas=4");
    let message = "cron hpa job up executed successfully. current replicas:2, desired replicas:4.";
    let run = json!({"name": "up", "state": "Succeed", "lastProbeTime": jiff::Timestamp::now(), "message": message});
    shop.kubectl(&format!("patch cronhpa/hours --type=merge -p '{}'", json!({"status": {"conditions": [run]}})));
    shop.wait_for_pods("deploy/web", 3);

    let report = shop.report("cronhpa/hours");
    let fight = finding(&report, "cronhpa-fights-hpa").unwrap_or_else(|| panic!("{report:#}"));
    assert_eq!(fight["confidence"], "confirmed");
    let changes = report["changes"].as_array().unwrap();
    assert!(changes.iter().any(|change| change["to"] == 4 && change["cause"] == "cronhpa"), "{report:#}");

    assert_eq!(shop.paste(fight["fixes"][0]["command"].as_str().unwrap()).status, Some(0));
    let report = shop.report("deploy/web");
    assert_eq!(finding(&report, "cronhpa-fights-hpa"), None);
    assert!(finding(&report, "cronhpa-rewrites-hpa-bounds").is_some(), "{report:#}");
}

#[test]
#[ignore = "needs a lab"]
fn each_suggested_edit_is_accepted_and_changes_what_it_says() {
    let lab = Lab::start("");
    let shop = lab.namespace("fixes");
    for resource in [KEDA, CRON, ARGO] {
        shop.define(&resource);
    }
    shop.deploy("web", 0);

    let web = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let queue =
        json!({"scaleTargetRef": web, "triggers": [{"type": "kafka", "metadata": {"activationLagThreshold": "50"}}]});
    let mut idling = queue.clone();
    (idling["idleReplicaCount"], idling["minReplicaCount"]) = (0.into(), 2.into());
    let inactive = json!({"conditions": [{"type": "Active", "status": "False"}]});
    let jobs = |target: &Value, schedule: &str| {
        let up = json!({"name": "up", "schedule": schedule, "targetSize": 4, "runOnce": true});
        json!({"scaleTargetRef": target, "jobs": [up, {"name": "down", "schedule": "0 0 20 * * *", "targetSize": 0}]})
    };
    let ran = json!({"conditions": [{"name": "up", "state": "Succeed", "lastProbeTime": "2020-01-01T00:00:00Z"}]});
    let misnamed = json!({"apiVersion": "v1", "kind": "Deployment", "name": "web"});
    let ignoring =
        json!({"ignoreDifferences": [{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]});
    let (none, paused) = (json!({}), json!({"autoscaling.keda.sh/paused-replicas": "0"}));

    for (CustomResource { api_version, kind, .. }, annotations, spec, status, rule, fix, field, expected) in [
        (
            KEDA,
            &none,
            queue.clone(),
            &inactive,
            "keda-inactive",
            0,
            "/spec/triggers/0/metadata/activationLagThreshold",
            json!("0"),
        ),
        (KEDA, &none, queue.clone(), &inactive, "keda-inactive", 1, "/spec/minReplicaCount", json!(1)),
        (KEDA, &none, idling, &inactive, "keda-inactive", 1, "/spec/idleReplicaCount", Value::Null),
        (
            KEDA,
            &paused,
            queue,
            &inactive,
            "keda-paused",
            0,
            "/metadata/annotations/autoscaling.keda.sh~1paused-replicas",
            Value::Null,
        ),
        (
            CRON,
            &none,
            jobs(&web, "30 8 * * *"),
            &none,
            "cronhpa-schedule-invalid",
            0,
            "/spec/jobs/0/schedule",
            json!("0 30 8 * * *"),
        ),
        (CRON, &none, jobs(&web, "0 0 8 * * *"), &ran, "cronhpa-job-spent", 0, "/spec/jobs/0/runOnce", json!(false)),
        (
            CRON,
            &none,
            jobs(&misnamed, "0 0 8 * * *"),
            &none,
            "cronhpa-target-not-found",
            0,
            "/spec/scaleTargetRef",
            web.clone(),
        ),
        (
            ARGO,
            &none,
            ignoring,
            &none,
            "gitops-ignore-ineffective",
            0,
            "/spec/syncPolicy/syncOptions/0",
            json!("RespectIgnoreDifferences=true"),
        ),
    ] {
        let metadata = json!({"name": "it", "annotations": annotations});
        shop.apply(
            &json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
                .to_string(),
        );
        let object = format!("{}/it", kind.to_lowercase());
        let report = shop.report(&object);
        let command = finding(&report, rule).and_then(|found| found["fixes"][fix]["command"].as_str());
        assert_eq!(shop.paste(command.unwrap_or_else(|| panic!("{rule}: {report:#}"))).status, Some(0), "{rule}");
        assert_eq!(shop.get(&object).pointer(field).unwrap_or(&Value::Null), &expected, "{rule}");
        shop.kubectl(&format!("delete {object}"));
    }
}
