//! The text of `kubectl describe`: where it ends, which kind it shows, and what all kinds share.

mod generic;
mod hpa;
mod node;
mod pod;
mod policy;
mod sheet;
mod workload;

pub use generic::has_scaled_objects_reason;
pub use hpa::CONDITIONS as HPA_CONDITIONS;
use sheet::Sheet;
pub use sheet::{is_condition, is_heading};
pub use workload::has_deployments_reason;

use super::command::Command;
use super::draft::{Absent, Draft, controlled_by};
use super::lines::Line;
use super::paste::{Fragment, Paste};
use super::values::{is_name, is_name_or_mask, shown, time};
use super::{events, starts_output};
use crate::base::{Kind, ObjectRef};
use crate::objects::{Form, group_of};

/// A heading that only one kind has. The first match counts.
const MARKS: [(&str, Kind); 22] = [
    ("Reference", Kind::Hpa),
    ("Min replicas", Kind::Hpa),
    ("Metrics", Kind::Hpa),
    ("StrategyType", Kind::Deployment),
    ("NewReplicaSet", Kind::Deployment),
    ("OldReplicaSets", Kind::Deployment),
    ("Desired Number of Nodes Scheduled", Kind::DaemonSet),
    ("Update Strategy", Kind::StatefulSet),
    ("Volume Claims", Kind::StatefulSet),
    ("Concurrency Policy", Kind::CronJob),
    ("Parallelism", Kind::Job),
    ("Taints", Kind::Node),
    ("Allocatable", Kind::Node),
    ("Non-terminated Pods", Kind::Node),
    ("Roles", Kind::Node),
    ("QoS Class", Kind::Pod),
    ("Node", Kind::Pod),
    ("Min available", Kind::Pdb),
    ("Max unavailable", Kind::Pdb),
    ("Resource Used Hard", Kind::ResourceQuota),
    ("Type Resource Min Max", Kind::LimitRange),
    ("Data", Kind::ConfigMap),
];

/// Whether a whole `describe` starts here.
pub fn starts(lines: &[Line<'_>]) -> bool {
    let [first, second, ..] = lines else { return false };
    matches!(first.field(), Some(("Name", name)) if is_name_or_mask(name))
        && (is_heading(second) || second.is_ellipsis())
}

/// Whether a line starts some other output.
pub fn interrupts(line: &Line<'_>) -> bool {
    Command::parse(line.text).is_some() || starts_output(line)
}

pub fn read(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let first = lines.first()?;
    let is_named = starts(lines);
    let described = paste.command.described();
    let of_part = kind_of_part(lines);
    // Without its API version, only a ScaledObject can be decoded. A budget's own layout has a `Status:` too.
    let kind = of_part.as_ref().or(described.as_ref().map(|id| &id.kind));
    if let Some(length) =
        generic::length_of_part(lines).filter(|_| !matches!(kind, Some(Kind::ScaledObject | Kind::Pdb)))
    {
        paste.skip(first.number, "part of a describe (paste it from its Name: line on)");
        return Some(length);
    }
    if !(is_named || of_part.is_some() || (described.is_some() && is_heading(first))) {
        return None;
    }
    let sheet = Sheet::new(lines, is_named && !paste.command.is_piped);
    let Some(kind) = of_part.or_else(|| kind_of(&sheet, &paste.command)) else {
        // A Service, say, or too little to tell. Its events may still show what they are about.
        return Some(sheet.len());
    };
    let id = match sheet.value("Name").filter(|_| is_named) {
        Some(name) => {
            let namespace = sheet.value("Namespace").filter(|name| is_name(name));
            Some(ObjectRef::new(kind.clone(), namespace.or(paste.command.namespace_of(&kind)), name))
        }
        None => described.filter(|id| id.kind == kind).or_else(|| workload::named_by_replica_set(&sheet)),
    };
    let draft = draft(&sheet, &kind, id.as_ref(), paste);
    let rest = &lines[sheet.len()..];
    let has_events =
        rest.first().is_some_and(|line| events::is_heading(line) || (events::starts(line) && !line.follows_blank));
    let of_events = if has_events { events::read_of(id.as_ref(), rest, paste) } else { 0 };
    match id {
        Some(id) if is_named => paste.add(id, Form::Described, first.number, draft),
        id => paste.add_fragment(Fragment { kind, id, line: first.number, draft }),
    }
    Some(sheet.len() + of_events)
}

/// Markdown runs the lines of a paragraph together, and nothing then shows where a value ends.
pub fn refuse_run_on(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let line = lines.first().filter(|line| line.text.starts_with("Name:"))?;
    [" Namespace: ", " Labels: ", " Annotations: "].iter().all(|heading| line.text.contains(heading)).then(|| {
        paste.skip(line.number, "a describe that has lost its line breaks (copy it again, or from a code block)");
        1
    })
}

/// The kind of a `describe` that starts in its middle, where that can be told.
pub fn kind_of_part(lines: &[Line<'_>]) -> Option<Kind> {
    if hpa::starts_part(lines) {
        return Some(Kind::Hpa);
    }
    if generic::starts_scaled_objects_status(lines) {
        return Some(Kind::ScaledObject);
    }
    (workload::starts_part(lines) || workload::starts_conditions(lines)).then_some(Kind::Deployment)
}

fn kind_of(sheet: &Sheet<'_>, command: &Command) -> Option<Kind> {
    if sheet.has("API Version") {
        return Some(
            Kind::new(sheet.value("Kind")?).in_group(group_of(sheet.value("API Version").unwrap_or_default())),
        );
    }
    if let Some((_, kind)) = MARKS.iter().find(|(heading, _)| sheet.has(heading)) {
        // A Secret has `Data` too, after a `Type`; a Namespace lists its quotas.
        let is_borrowed = match kind {
            Kind::ConfigMap => sheet.has("Type"),
            Kind::ResourceQuota | Kind::LimitRange => !sheet.has("Namespace"),
            _ => false,
        };
        if !is_borrowed {
            return Some(kind.clone());
        }
    }
    let asked = command.only_kind().filter(|kind| kind.plural().is_some()).cloned();
    match sheet.value("Replicas") {
        Some(counts) if counts.contains("current") => {
            let is_controller = asked == Some(Kind::ReplicationController)
                || (asked.is_none() && !sheet.has("Controlled By") && !sheet.is_followed_by("replicaset-controller"));
            Some(if is_controller { Kind::ReplicationController } else { Kind::ReplicaSet })
        }
        Some(counts) if counts.contains("updated") => Some(Kind::Deployment),
        Some(counts) if counts.contains("total") => Some(Kind::StatefulSet),
        _ if sheet.value("Status") == Some("Active") && !sheet.has("Namespace") => Some(Kind::Namespace),
        _ => asked,
    }
}

fn draft(sheet: &Sheet<'_>, kind: &Kind, id: Option<&ObjectRef>, paste: &mut Paste<'_>) -> Draft {
    let mut draft = Draft::new(sheet.line());
    if *kind == Kind::ScaledObject && sheet.lines[0].text == "Conditions:" {
        draft.set("status", generic::read(sheet, paste));
    } else if sheet.has("API Version") || *kind == Kind::ScaledObject {
        draft = generic::read(sheet, paste);
    } else {
        match kind {
            Kind::Hpa => hpa::fill(sheet, &mut draft),
            Kind::Pod => pod::fill(sheet, &mut draft),
            Kind::Node => node::fill(sheet, &mut draft),
            Kind::Pdb => policy::budget(sheet, &mut draft),
            Kind::ResourceQuota => policy::quota(sheet, &mut draft),
            Kind::LimitRange => policy::limit_range(sheet, &mut draft),
            Kind::ConfigMap => policy::config_map(sheet, &mut draft),
            _ => workload::fill(sheet, kind, &mut draft, id, paste),
        }
    }
    metadata(sheet, kind, &mut draft);
    draft
}

fn metadata(sheet: &Sheet<'_>, kind: &Kind, draft: &mut Draft) {
    draft.set("metadata.labels", sheet.pairs("Labels")).set("metadata.annotations", sheet.pairs("Annotations"));
    if let Some(created) = sheet.section("CreationTimestamp") {
        draft.on(created.line).set("metadata.creationTimestamp", time(created.value));
    }
    let controller = sheet.section("Controlled By").or(sheet.section("Controllers"));
    if let Some((section, (kind, name))) =
        controller.and_then(|section| Some((section, shown(section.value)?.split_once('/')?)))
    {
        draft.set("metadata.ownerReferences", controlled_by(section.line, kind, name));
    } else if sheet.is_whole && matches!(kind, Kind::Pod | Kind::ReplicaSet | Kind::Job) {
        draft.set("metadata.ownerReferences", Absent);
    }
}
