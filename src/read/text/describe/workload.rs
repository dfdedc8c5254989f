//! `describe` of Deployments, StatefulSets, ReplicaSets, ReplicationControllers, DaemonSets and jobs.

use super::pod;
use super::sheet::Sheet;
use crate::base::{Kind, ObjectRef, stem};
use crate::objects::Form;
use crate::read::text::draft::{Draft, controlled_by};
use crate::read::text::lines::Line;
use crate::read::text::paste::Paste;
use crate::read::text::values::{first_word, is_name, labelled, time};

pub fn fill(sheet: &Sheet<'_>, kind: &Kind, draft: &mut Draft, id: Option<&ObjectRef>, paste: &mut Paste<'_>) {
    const FIELDS: [(&str, &str); 3] =
        [("Selector", "spec.selector"), ("StrategyType", "spec.strategy.type"), ("Schedule", "spec.schedule")];
    const COUNTS: [(&str, &str); 5] = [
        ("desired", "spec.replicas"),
        ("current", "status.replicas"),
        ("total", "status.replicas"),
        ("updated", "status.updatedReplicas"),
        ("available", "status.availableReplicas"),
    ];
    const LIMITS: [(&str, &str); 1] = [("max surge", "spec.strategy.rollingUpdate.maxSurge")];
    sheet.copy(draft, &FIELDS);
    draft.set("spec.suspend", sheet.value("Suspend").map(str::to_ascii_lowercase).as_deref());
    draft.set("status.lastScheduleTime", sheet.value("Last Schedule Time").and_then(time));
    for (key, parts) in [("Replicas", COUNTS.as_slice()), ("RollingUpdateStrategy", LIMITS.as_slice())] {
        let Some(section) = sheet.section(key) else { continue };
        for (label, path) in parts {
            draft.on(section.line).set(path, labelled(section.value, label));
        }
    }
    draft.set("status.conditions", sheet.conditions());
    if let Some((template, path)) = sheet.template().zip(kind.template_path()) {
        let metadata = Draft::new(template.line()).with("labels", template.pairs("Labels"));
        let metadata = metadata.with("annotations", template.pairs("Annotations"));
        draft.set(path, Draft::new(template.line()).with("metadata", metadata).with("spec", pod::spec(&template)));
    }
    replica_sets(sheet, draft, id, paste);
}

/// Whether these lines start in the middle of a Deployment's `describe`, and go on to a ReplicaSet that names it.
pub fn starts_part(lines: &[Line<'_>]) -> bool {
    const LONGEST_TEMPLATE: usize = 200;
    let is_first = matches!(lines[0].field(), Some(("Replicas", counts)) if labelled(counts, "updated").is_some());
    let mut rest = lines[1..].iter().take(LONGEST_TEMPLATE).take_while(|line| line.key() != Some("Replicas"));
    is_first && rest.any(|line| line.key() == Some("NewReplicaSet"))
}

/// Whether a line has a reason that only a Deployment's conditions give.
pub fn has_deployments_reason(line: &Line<'_>) -> bool {
    [" MinimumReplicasAvailable", " MinimumReplicasUnavailable"].iter().any(|reason| line.text.ends_with(reason))
}

pub fn starts_conditions(lines: &[Line<'_>]) -> bool {
    /// Titles, their ruler and three conditions.
    const ROWS: usize = 5;
    lines[0].text == "Conditions:"
        && lines[1..].iter().take(ROWS).any(|row| super::is_condition(row) && has_deployments_reason(row))
}

pub fn named_by_replica_set(sheet: &Sheet<'_>) -> Option<ObjectRef> {
    let name = stem(first_word(sheet.value("NewReplicaSet")?).0)?;
    is_name(name).then(|| ObjectRef::new(Kind::Deployment, None, name))
}

/// `web-5d9 (1/2 replicas created), web-7c4 (0/0 replicas created)`
fn replica_sets(sheet: &Sheet<'_>, draft: &mut Draft, owner: Option<&ObjectRef>, paste: &mut Paste<'_>) {
    for section in ["OldReplicaSets", "NewReplicaSet"].iter().filter_map(|key| sheet.section(key)) {
        for (name, counts) in section.value.split(',').map(|entry| first_word(entry.trim())) {
            let counts = first_word(counts.trim_start_matches('(')).0.split_once('/');
            let Some((current, desired)) = counts.filter(|_| is_name(name)) else { continue };
            if section.key == "NewReplicaSet" {
                draft.on(section.line).set("status.newReplicaSet", name);
            }
            let Some(owner) = owner else { continue };
            let replica_set = Draft::new(section.line)
                .with("metadata.ownerReferences", controlled_by(section.line, owner.kind.as_str(), &owner.name))
                .with("spec.replicas", desired)
                .with("status.replicas", current);
            paste.add(owner.sibling(Kind::ReplicaSet, name), Form::Row, section.line, replica_set);
        }
    }
}
