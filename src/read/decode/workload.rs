//! Deployments, StatefulSets, their like, and any custom resource with a `spec.replicas`.

use super::meta::{AppliedCounts, conditions, selector, target, text};
use super::{body, pod};
use crate::base::tree::Cursor;
use crate::base::{Origin, Portion};
use crate::evidence::Collector;
use crate::objects::{Applied, Condition, FieldOwner, Form, LAST_APPLIED, Meta, Strategy, Workload, WorkloadStatus};
use crate::read::messages::workload::{refusal, replica_set_in};

pub fn decode(meta: Meta, document: Cursor<'_>, out: &mut Collector) -> Option<Meta> {
    let spec = document.at("spec");
    let is_known = meta.id.kind.is_scalable() || meta.id.kind.is_uncounted();
    if !is_known && spec.at("replicas").parse::<i32>().is_none() {
        return Some(meta);
    }

    let workload_ref = spec.at("workloadRef");
    let status = status(document.at("status"), &meta);
    out.add(Workload {
        replicas: spec.at("replicas").known(Cursor::parse),
        selector: selector(spec.at("selector").or(document.path("status.selector"))),
        template: pod::template(document, &meta.id.kind),
        strategy: strategy(spec.at("strategy")),
        is_paused: spec.at("paused").parse() == Some(true) || has_progress(&status.conditions, "DeploymentPaused"),
        is_suspended: spec.at("suspend").parse() == Some(true),
        first_ordinal: spec.path("ordinals.start").parse(),
        status,
        field_owners: field_owners(document.path("metadata.managedFields"), &meta),
        last_applied: last_applied(document.path("metadata.annotations").at(LAST_APPLIED), &meta),
        workload_ref: target(workload_ref, None).map(|target| (target, text(workload_ref.at("scaleDown")))),
        meta,
    });
    None
}

fn strategy(strategy: Cursor<'_>) -> Option<Strategy> {
    let rolling = strategy.at("rollingUpdate");
    match strategy.at("type").text() {
        Some("Recreate") => Some(Strategy::Recreate),
        None if !rolling.exists() => None,
        _ => Some(Strategy::Rolling { max_surge: rolling.at("maxSurge").text().map(Portion::parse) }),
    }
}

fn status(status: Cursor<'_>, meta: &Meta) -> WorkloadStatus {
    let omits_zeros = meta.form == Form::Observed && meta.id.kind.is_scalable() && status.exists() && status.is_whole();
    let count = |key| status.at(key).parse().or(omits_zeros.then_some(0));
    let conditions = conditions(status.at("conditions"));
    let failure = Condition::named(&conditions, "ReplicaFailure")
        .filter(|failure| failure.holds == Some(true) && failure.reason == "FailedCreate");
    let progressing = || replica_set_in(&Condition::named(&conditions, "Progressing")?.message);
    WorkloadStatus {
        refusal: failure.map(|failure| refusal(&failure.message)),
        is_overdue: has_progress(&conditions, "ProgressDeadlineExceeded"),
        replicas: count("replicas"),
        ready: count("readyReplicas"),
        updated: count("updatedReplicas"),
        available: count("availableReplicas"),
        new_replica_set: text(status.at("newReplicaSet")).or_else(progressing),
        conditions,
    }
}

fn has_progress(conditions: &[Condition], reason: &str) -> bool {
    Condition::named(conditions, "Progressing").is_some_and(|progress| progress.reason == reason)
}

/// That nobody owns the count is a clue, which a shortened list cannot give.
fn field_owners(managed: Cursor<'_>, meta: &Meta) -> Option<Vec<FieldOwner>> {
    managed.node()?;
    let owners: Vec<_> = managed.items().filter_map(|entry| field_owner(entry, meta)).collect();
    (managed.items().all(Cursor::is_whole) || owners.iter().any(|owner| owner.owns_replicas)).then_some(owners)
}

pub fn field_owner(entry: Cursor<'_>, meta: &Meta) -> Option<FieldOwner> {
    let manager = text(entry.at("manager"))?;
    let owns_replicas = body::owns_replicas(entry);
    let excerpt = format!("managedFields: {manager}{}", if owns_replicas { " owns spec.replicas" } else { "" });
    Some(FieldOwner {
        origin: Origin::new(&meta.origin.source, entry.at("manager").line(), &excerpt),
        manager,
        is_apply: entry.at("operation").text() == Some("Apply"),
        subresource: text(entry.at("subresource")),
        time: entry.at("time").moment(),
        owns_replicas,
    })
}

fn last_applied(annotation: Cursor<'_>, meta: &Meta) -> Option<Applied> {
    let replicas = AppliedCounts::of(annotation)?.replicas;
    let says = replicas.map_or("no replicas".to_owned(), |count| format!("replicas: {count}"));
    let origin = Origin::new(&meta.origin.source, annotation.line(), &format!("last-applied-configuration has {says}"));
    Some(Applied { replicas, origin })
}
