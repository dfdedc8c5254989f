//! An HPA's rules and those of what stands beside it give one answer.

use crate::common::{finding, report, run};

const WEB: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, uid: a}
spec:
  replicas: 5
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: x}]}}
";

fn beside_web(objects: &[(&str, &str, &str, &str)]) -> String {
    let document = |(version, kind, name, rest): &(&str, &str, &str, &str)| {
        format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n{rest}\n")
    };
    [WEB.to_owned()].into_iter().chain(objects.iter().map(document)).collect()
}

fn hpa<'a>(name: &'a str, rest: &'a str) -> (&'a str, &'a str, &'a str, &'a str) {
    ("autoscaling/v2", "HorizontalPodAutoscaler", name, rest)
}

const SCALES_WEB: &str = "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}";
const ALIBABA: (&str, &str) = ("autoscaling.alibabacloud.com/v1beta1", "CronHorizontalPodAutoscaler");

#[test]
fn a_vpa_may_supply_the_request_that_keda_needs() {
    let spec =
        "spec: {scaleTargetRef: {name: web}, minReplicaCount: 1, triggers: [{type: cpu, metricType: Utilization}]}";
    let keda = ("keda.sh/v1alpha1", "ScaledObject", "web", spec);
    let vpa =
        ("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "web", "spec: {targetRef: {kind: Deployment, name: web}}");
    let confidence = |objects: &[_]| {
        finding(&report("deploy/web", beside_web(objects)), "hpa-missing-request").unwrap()["confidence"].clone()
    };
    assert_eq!([confidence(&[keda]), confidence(&[keda, vpa])], ["likely", "possible"]);
}

#[test]
fn an_hpa_without_an_owner_is_not_kedas_by_its_name() {
    let text =
        run("deploy/web -v -f -", beside_web(&[hpa("keda-hpa-web", SCALES_WEB), hpa("other", SCALES_WEB)])).stdout;
    assert!(text.contains("Keep one HPA") && !text.contains("ScaledObject"), "{text}");
}

#[test]
fn an_empty_status_gives_a_job_no_count_to_start_from() {
    let unsynced = format!("{SCALES_WEB}\nstatus: {{currentReplicas: 0, desiredReplicas: 0}}");
    let spec = "spec: {scaleTargetRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: web}, \
        jobs: [{name: up, schedule: '0 0 8 * * *', targetSize: 7}]}";
    let text = run("cronhpa/c -v -f -", beside_web(&[hpa("web", &unsynced), (ALIBABA.0, ALIBABA.1, "c", spec)])).stdout;
    assert!(text.contains("replicas 5 → 7"), "{text}");
}

#[test]
fn a_job_that_cannot_reach_an_hpa_is_no_suspect() {
    let is_suspect = |kind: &str| {
        let spec = format!(
            "spec: {{scaleTargetRef: {{kind: {kind}, name: web}}, crons: [{{schedule: '0 8 * * *', targetReplicas: 5}}]}}"
        );
        let scaled = "involvedObject: {kind: Deployment, namespace: shop, name: web}\nreason: ScalingReplicaSet\n\
            message: Scaled up replica set web-5d9c7b6f4d from 2 to 5\nlastTimestamp: '2026-05-09T10:07:00Z'";
        let objects = [
            hpa("web", SCALES_WEB),
            ("extensions.tkestack.io/v1", "CronHPA", "c", &spec),
            ("v1", "Event", "e", scaled),
        ];
        report("deploy/web", beside_web(&objects))["changes"][0]["suspects"].to_string().contains("sets this count")
    };
    assert!(is_suspect("Deployment") && !is_suspect("HorizontalPodAutoscaler"));
}

#[test]
fn a_core_kind_is_not_told_to_write_the_version_that_it_has() {
    let fix = |kind: &str| {
        let spec = format!("spec: {{scaleTargetRef: {{apiVersion: v1, kind: {kind}, name: web}}}}");
        let report = report("cronhpa/c", beside_web(&[(ALIBABA.0, ALIBABA.1, "c", &spec)]));
        finding(&report, "cronhpa-target-not-found").unwrap()["fixes"][0]["summary"].to_string()
    };
    assert!(fix("Deployment").contains("apps/v1") && fix("ReplicationController").contains("core group"));
}

#[test]
fn a_zone_is_known_whatever_this_machine_has() {
    let status = |zone: &str| {
        let window = format!("{{timezone: {zone}, start: 0 8 * * *, end: 0 9 * * *, desiredReplicas: '3'}}");
        let spec = format!("spec: {{scaleTargetRef: {{name: web}}, triggers: [{{type: cron, metadata: {window}}}]}}");
        let zones = tempfile::tempdir().unwrap();
        let mut lint = crate::common::whyscale();
        let manifest = beside_web(&[("keda.sh/v1alpha1", "ScaledObject", "web", &spec)]);
        crate::common::Run::of(lint.env("TZDIR", zones.path()).args(["lint", "-"]), manifest).status
    };
    assert_eq!([status("US/Eastern"), status("Mars/Olympus")], [Some(0), Some(1)]);
}

#[test]
fn pods_whose_requests_differ_are_simulated_by_their_mean() {
    const OWNER: &str = "ownerReferences: [{kind: ReplicaSet, name: web-5d9c7b6f4d, controller: true}]";
    let pod = |name: &str, cpu: &str| {
        format!(
            "---\nkind: Pod\nmetadata: {{name: web-5d9c7b6f4d-{name}, namespace: shop, uid: {name}, {OWNER}}}\n\
             spec: {{containers: [{{name: app, resources: {{requests: {{cpu: {cpu}}}}}}}]}}\nstatus: {{phase: Running}}\n"
        )
    };
    let rest = beside_web(&[hpa("web", SCALES_WEB)]).replace("replicas: 5", "replicas: 2");
    let rest = rest.replace("image: x}", "image: x, resources: {requests: {cpu: 100m}}}");
    for [first, second] in [["100m", "400m"], ["400m", "100m"]] {
        let evidence = rest.clone() + &pod("x4mtb", first) + &pod("x4mtq", second);
        assert_eq!(
            report("simulate deploy/web --load cpu=400m", evidence)["verdict"],
            "shop/web would stay at 2 pods."
        );
    }
}
