//! What the workload as it stands says of its past: the change that led to its count.

use jiff::SignedDuration;

use super::writers::{self, KUBECTL_EDIT, KUBECTL_PATCH, KUBECTL_REPLACE};
use super::{Cause, Change, PROMPTLY, Resize, owners, precedes};
use crate::base::{Confidence, Kind, Moment, Origin};
use crate::evidence::Family;
use crate::objects::{FieldOwner, Workload, Write};

/// The latest count that any source shows.
#[derive(Clone, Debug)]
pub struct Current {
    pub count: i32,
    /// Whether the workload itself was seen with it. A log shows only how things stood when it ended.
    pub is_observed: bool,
    pub origin: Origin,
}

/// Ends the history at the observed count, unless the records run on past the snapshot.
pub fn reconcile(
    family: &Family<'_>,
    changes: &mut Vec<Change>,
    last_audited: Option<(&Write, i32)>,
    steps: &[Resize],
) -> Option<Current> {
    let Some((workload, count)) = family.observed_count() else {
        return last_recorded(changes, last_audited).map(|(current, _)| current);
    };
    end_with(changes, count);
    let origin = workload.meta.cite("spec.replicas").saying(&format!("spec.replicas is {count}"));
    let unrecorded =
        |from, confidence| Change { from, to: Some(count), ..Change::new(&family.root, confidence, origin.clone()) };
    match (last_recorded(changes, last_audited), changes.last_mut()) {
        // The last write's count was not logged.
        (_, Some(last)) if last.to.is_none() && last.cause != Cause::Created => {
            if may_show_result(family, workload, last) {
                last.to = Some(count);
                last.cite(&origin);
            }
        }
        (Some((recorded, _)), Some(last)) if recorded.count == count => bear_out(family, workload, last),
        (Some((recorded, _)), None) if recorded.count == count => {}
        // They differ: either a change went unrecorded, or the snapshot is the older of the two.
        (Some((recorded, time)), last) => {
            // A snapshot that shows the count from before the last change was most likely saved before it.
            let is_from_before = last.as_ref().is_some_and(|last| last.from == Some(count));
            let is_doubtful = last.is_some_and(|last| may_be_no_count(last, steps));
            let confidence = match is_later(family, workload, time, &recorded.origin) {
                _ if is_outdated(workload, last_audited) => return Some(recorded),
                Some(true) if is_doubtful && !was_ever_scaled(family, workload) => Confidence::Possible,
                Some(true) => Confidence::Likely,
                None if !is_from_before => Confidence::Possible,
                _ => return Some(recorded),
            };
            let change = unrecorded(Some(recorded.count).filter(|_| !is_doubtful), confidence);
            changes.push(dated_by_replica_set(family, change, time.filter(|_| !is_doubtful)));
        }
        (None, _) if was_ever_scaled(family, workload) => {
            changes.push(dated_by_replica_set(family, unrecorded(None, Confidence::Likely), None));
        }
        (None, _) => {}
    }
    if let Some(last) = changes.last_mut().filter(|last| last.to == Some(count) && last.cause == Cause::Unknown) {
        owners::credit(workload, last);
    }
    Some(Current { count, is_observed: true, origin })
}

/// Whether the snapshot may have been taken after a change.
pub fn may_show_result(family: &Family<'_>, workload: &Workload, change: &Change) -> bool {
    change.evidence.first().is_none_or(|record| is_later(family, workload, change.time, record) != Some(false))
}

/// Whether the size that a change ends at may have been only one ReplicaSet's share.
fn may_be_no_count(change: &Change, steps: &[Resize]) -> bool {
    let is_unstated = change.from.is_none() && !steps.is_empty();
    change.confidence == Confidence::Possible && change.cause == Cause::Unknown && (change.why.is_some() || is_unstated)
}

/// A StatefulSet's pods only suggest a change, which its object may prove.
fn bear_out(family: &Family<'_>, workload: &Workload, last: &mut Change) {
    let is_suggested = family.root.kind == Kind::StatefulSet && last.confidence == Confidence::Possible;
    if is_suggested && last.to == workload.desired() && was_ever_scaled(family, workload) {
        (last.confidence, last.why) = (Confidence::Likely, None);
        // The first of the new pods may have been late ones of the manifest's count.
        let applied = workload.applied_count();
        if last.from < applied && applied < last.to {
            (last.from, last.earliest) = (None, last.time.take());
        }
    }
}

fn is_outdated(workload: &Workload, last_audited: Option<(&Write, i32)>) -> bool {
    let written = last_audited.and_then(|(write, _)| write.resource_version);
    workload.meta.resource_version.zip(written).is_some_and(|(snapshot, write)| snapshot < write)
}

/// Two changes of one second have no order of their own. The one to today's count was the later.
fn end_with(changes: &mut [Change], count: i32) {
    if let [.., before, last] = changes
        && before.to == Some(count)
        && last.to != Some(count)
        && (!before.is_audited() || !last.is_audited())
        && before.time.zip(last.time).is_some_and(|(before, last)| before.is_near(last, SignedDuration::ZERO))
    {
        std::mem::swap(before, last);
    }
}

/// The count at which the records end, and since when.
fn last_recorded(changes: &[Change], last_audited: Option<(&Write, i32)>) -> Option<(Current, Option<Moment>)> {
    let recorded = |count, origin: &Origin| Current { count, is_observed: false, origin: origin.clone() };
    let merged = changes.last().and_then(|last| Some((recorded(last.to?, last.evidence.first()?), last.place())));
    let audited = last_audited.map(|(write, count)| (recorded(count, &write.origin), Some(Moment::dated(write.time))));
    [audited, merged].into_iter().flatten().max_by_key(|(_, time)| time.map(|time| time.at))
}

/// Whether the snapshot was taken after a record; `None` if nothing says.
pub fn is_later(family: &Family<'_>, workload: &Workload, time: Option<Moment>, record: &Origin) -> Option<bool> {
    if family.evidence.cluster().is_live || workload.meta.origin.source == record.source {
        return Some(true);
    }
    let time = time.filter(|time| time.timestamp().is_some())?;
    let conditions = workload.status.conditions.iter().filter_map(|condition| condition.updated);
    let touched = workload.field_owners.iter().flatten().filter_map(|owner| owner.time).chain(conditions).max()?;
    let is_later = !precedes(touched, time, PROMPTLY);
    // Every resize moves the time of the status's manager, but not always that of a condition.
    (is_later || workload.field_owners.is_some()).then_some(is_later)
}

/// Whether the objects alone prove that the count is not the one that the workload was given.
fn was_ever_scaled(family: &Family<'_>, workload: &Workload) -> bool {
    let Some(count) = workload.desired() else { return false };
    // These own a field only by changing it, unless they made the object, as `replace --force` does.
    let is_amendment = |owner: &FieldOwner| {
        writers::of_field_owner(owner)
            .is_some_and(|writer| [&KUBECTL_EDIT, &KUBECTL_PATCH, &KUBECTL_REPLACE].contains(&writer))
            && owners::is_from_birth(workload, owner) == Some(false)
    };
    let applied = workload.applied_count();
    workload.replica_owners().any(|owner| owner.is_scale() || is_amendment(owner))
        || family.replica_sets().filter_map(Workload::owner_count_at_last_resize).any(|then| then != count)
        || applied.is_some_and(|applied| applied != count)
        || owners::came_through_scale(workload, Some(count))
}

/// The current ReplicaSet's managedFields date its last resize, which a rollout also is: so no later than then.
fn dated_by_replica_set(family: &Family<'_>, change: Change, after: Option<Moment>) -> Change {
    let current = family
        .replica_sets()
        .max_by_key(|set| set.revision())
        .filter(|set| set.owner_count_at_last_resize() == change.to);
    // Older servers keep the time of the creation when a manager only changes a value.
    let has_moved = |set: &Workload, time: &Moment| {
        set.meta.generation <= Some(1) || set.meta.created.is_none_or(|created| created.at != time.at)
    };
    let resized = current
        .and_then(|set| set.replica_owners().find_map(|owner| owner.time).filter(|time| has_moved(set, time)))
        .filter(|time| Some(time.at) >= after.map(|after| after.at));
    let is_only_set = current.is_some_and(|set| set.revision() == Some(1));
    let now = Moment { at: family.evidence.now(), ..after.unwrap_or(Moment::dated(family.evidence.now())) };
    Change {
        time: resized.filter(|_| is_only_set),
        earliest: after,
        latest: resized.or(family.evidence.is_now_exact().then_some(now)),
        ..change
    }
}
