//! What each kind's row shows of the object.

use super::cells::Row;
use crate::base::{Kind, ObjectRef};
use crate::objects::writers::ScaledObject;
use crate::read::messages::writers::split_target;
use crate::read::text::draft::{Absent, Draft, condition};
use crate::read::text::metric::{Metric, scale_target, set_metrics};
use crate::read::text::values::{first_word, is_count};

/// `rows` is one row, except for a pod's usage by container.
pub fn fill(id: &ObjectRef, rows: &[Row<'_>], draft: &mut Draft) {
    let row = &rows[0];
    let labels = row.get("LABELS").map(|cell| cell.split(',').filter_map(|label| label.split_once('=')));
    draft.set("metadata.labels", labels.map(|labels| Draft::of(row.line, labels).whole(true)));
    match id.kind {
        Kind::Hpa => hpa(row, draft, ScaledObject::by_name_of(id).is_some()),
        Kind::Pod => pod(row, draft),
        Kind::PodMetrics => drop(draft.set("containers", rows.iter().map(usage).collect::<Vec<_>>())),
        Kind::Node => node(row, draft),
        Kind::Pdb => budget(row, draft),
        Kind::ResourceQuota => quota(row, draft),
        Kind::ApiService => api_service(row, draft),
        Kind::ScaledObject => scaled_object(row, draft),
        Kind::CronJob => cron_job(row, draft),
        Kind::Vpa => copy(row, draft, &[("MODE", "spec.updatePolicy.updateMode")]),
        Kind::NodeClaim => copy(row, draft, &[("NODE", "status.nodeName")]),
        Kind::Application => copy(row, draft, &[("HEALTH STATUS", "status.health.status")]),
        _ if id.kind.is_scalable() => workload(row, draft),
        _ => {}
    }
}

fn copy(row: &Row<'_>, draft: &mut Draft, columns: &[(&str, &str)]) {
    for (title, path) in columns {
        draft.set(path, row.get(title));
    }
}

fn cron_job(row: &Row<'_>, draft: &mut Draft) {
    draft.set("spec.schedule", row.get("SCHEDULE"));
    draft.set("spec.suspend", row.get("SUSPEND").map(str::to_ascii_lowercase).as_deref());
}

fn workload(row: &Row<'_>, draft: &mut Draft) {
    const COLUMNS: [(&str, &str); 5] = [
        ("DESIRED", "spec.replicas"),
        ("CURRENT", "status.replicas"),
        ("UP-TO-DATE", "status.updatedReplicas"),
        ("AVAILABLE", "status.availableReplicas"),
        ("SELECTOR", "spec.selector"),
    ];
    copy(row, draft, &COLUMNS);
    match row.fraction("READY") {
        Some((ready, desired)) => draft.set("status.readyReplicas", ready).set("spec.replicas", desired),
        None => draft.set("status.readyReplicas", row.get("READY")),
    };
}

fn hpa(row: &Row<'_>, draft: &mut Draft, is_kedas: bool) {
    copy(
        row,
        draft,
        &[("MINPODS", "spec.minReplicas"), ("MAXPODS", "spec.maxReplicas"), ("REPLICAS", "status.currentReplicas")],
    );
    draft.set("spec.scaleTargetRef", row.get("REFERENCE").and_then(|cell| scale_target(row.line, cell)));
    let targets = row.get("TARGETS").or(row.get("TARGET")).unwrap_or_default();
    let (listed, more) = targets.split_once(" + ").unwrap_or((targets, ""));
    draft.set("spec.hiddenMetrics", Some(first_word(more).0).filter(|count| is_count(count)));
    // A TARGET that has a reading before it is spelt as TARGETS are, whatever else the table shows.
    let metrics = match row.cell("TARGET").filter(|target| !target.contains('/')).zip(row.cell("CURRENT")) {
        Some((target, current)) => Metric::of_cpu(row.line, current, target).map(|metric| vec![metric]),
        None => listed.split(',').map(|cell| Metric::of_cell(row.line, cell.trim(), is_kedas)).collect(),
    };
    set_metrics(draft, metrics.unwrap_or_default());
}

fn pod(row: &Row<'_>, draft: &mut Draft) {
    let status = row.get("STATUS").unwrap_or_default();
    let phase = match status {
        "Pending" | "Running" | "Succeeded" | "Failed" => Some(status),
        "Completed" => Some("Succeeded"),
        "Evicted" | "Preempting" | "UnexpectedAdmissionError" | "NodeAffinity" | "Shutdown" => Some("Failed"),
        "CrashLoopBackOff" => Some("Running"),
        "ContainerCreating" | "PodInitializing" | "SchedulingGated" => Some("Pending"),
        _ if status.starts_with("OutOf") => Some("Failed"),
        _ if status.starts_with("Init:") => Some("Pending"),
        _ => None,
    };
    draft.set("status.phase", phase).set("status.reason", row.get("STATUS").filter(|_| phase != Some(status)));
    draft.set_deletion(status);
    if let Some((ready, containers)) = row.fraction("READY") {
        let ready = condition(row.line, "Ready", if ready == containers { "True" } else { "False" });
        draft.set("status.conditions", vec![ready]);
    }
    draft.set("status.nominatedNodeName", row.get("NOMINATED NODE"));
    match row.cell("NODE") {
        Some("<none>") => draft.set("spec.nodeName", Absent),
        _ => draft.set("spec.nodeName", row.get("NODE")),
    };
}

fn usage(row: &Row<'_>) -> Draft {
    let container = Draft::new(row.line).with("name", row.get("POD").and(row.get("NAME")));
    container.with("usage.cpu", row.get("CPU(cores)")).with("usage.memory", row.get("MEMORY(bytes)"))
}

fn node(row: &Row<'_>, draft: &mut Draft) {
    let Some(status) = row.get("STATUS") else { return };
    let ready = match status.split(',').next() {
        Some("Ready") => "True",
        Some("NotReady") => "False",
        _ => "Unknown",
    };
    draft.set("status.conditions", vec![condition(row.line, "Ready", ready)]);
    draft.set("spec.unschedulable", if status.contains("SchedulingDisabled") { "true" } else { "false" });
    draft.set("status.nodeInfo.kubeletVersion", row.get("VERSION"));
}

fn budget(row: &Row<'_>, draft: &mut Draft) {
    for (title, path) in [
        ("MIN AVAILABLE", "spec.minAvailable"),
        ("MAX UNAVAILABLE", "spec.maxUnavailable"),
        ("ALLOWED DISRUPTIONS", "status.disruptionsAllowed"),
    ] {
        draft.set(path, row.get(title).or(row.get(&title.replace(' ', "-"))));
    }
}

/// `pods: 3/4, requests.cpu: 1/2`
fn quota(row: &Row<'_>, draft: &mut Draft) {
    let entries = ["REQUEST", "LIMIT"].into_iter().filter_map(|title| row.get(title)).flat_map(|cell| cell.split(','));
    let entries = entries.filter_map(|entry| {
        let (resource, amounts) = entry.trim().split_once(": ")?;
        let (used, hard) = amounts.split_once('/')?;
        Some([resource, used, hard])
    });
    draft.set_quota(row.line, entries);
}

/// `kube-system/metrics-server   False (MissingEndpoints)`
fn api_service(row: &Row<'_>, draft: &mut Draft) {
    if let Some((namespace, name)) = row.get("SERVICE").and_then(|cell| cell.split_once('/')) {
        draft.set("spec.service", Draft::of(row.line, [("namespace", namespace), ("name", name)]));
    }
    if let Some((status, reason)) = row.get("AVAILABLE").map(first_word) {
        let available = condition(row.line, "Available", status).with("reason", reason.trim_matches(['(', ')']));
        draft.set("status.conditions", vec![available]);
    }
}

fn scaled_object(row: &Row<'_>, draft: &mut Draft) {
    draft.set("apiVersion", "keda.sh/v1alpha1");
    copy(row, draft, &[("SCALETARGETNAME", "spec.scaleTargetRef.name"), ("SCALETARGETKIND", "status.scaleTargetKind")]);
    if let Some((version, kind)) = row.get("SCALETARGETKIND").and_then(split_target) {
        draft.set("spec.scaleTargetRef.apiVersion", version).set("spec.scaleTargetRef.kind", kind);
    }
    for (title, path) in [("MIN", "spec.minReplicaCount"), ("MAX", "spec.maxReplicaCount")] {
        match row.cell(title) {
            Some("") => draft.set(path, Absent),
            cell => draft.set(path, cell),
        };
    }
    let shown = |name: &str| Some(condition(row.line, name, row.get(&name.to_ascii_uppercase())?));
    let conditions = Vec::from(["Ready", "Active", "Fallback", "Paused"].map(shown));
    // Blank cells show that it has no conditions; missing columns do not.
    draft.set("status.conditions", row.cell("READY").map(|_| conditions));
}
