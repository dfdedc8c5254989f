//! What the workload as it stands says of its past: its last change, and who owns the count.

use jiff::SignedDuration;

use super::{Cause, Change, writers};
use crate::base::{Confidence, Kind, Moment, Origin};
use crate::evidence::Family;
use crate::objects::{FieldOwner, Workload, Write};

/// How soon controllers act on a write.
pub(super) const PROMPTLY: SignedDuration = SignedDuration::from_secs(2);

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
) -> Option<Current> {
    if let Some((_, count)) = family.observed_count() {
        end_with(changes, count);
    }
    let recorded = last_recorded(changes, last_audited);
    let Some((workload, count)) = family.observed_count() else { return recorded.map(|(current, _)| current) };
    let origin = workload.meta.cite("spec.replicas");
    let observed = Current { count, is_observed: true, origin: origin.saying(&format!("spec.replicas is {count}")) };

    let unrecorded = |from, confidence| Change {
        from,
        to: Some(count),
        ..Change::new(&family.root, confidence, observed.origin.clone())
    };
    match (changes.last_mut(), recorded) {
        (Some(last), _) if last.to.is_none() && last.cause != Cause::Created => {
            last.to = Some(count);
            last.cite(&observed.origin);
        }
        // The objects prove a change, and the pods suggest this one.
        (Some(last), Some((recorded, _)))
            if recorded.count == count
                && last.to == Some(count)
                && family.root.kind == Kind::StatefulSet
                && last.confidence == Confidence::Possible
                && was_ever_scaled(family, workload, count) =>
        {
            (last.confidence, last.why) = (Confidence::Likely, None);
        }
        (_, Some((recorded, _))) if recorded.count == count => {}
        (last, Some((recorded, time))) => {
            // A snapshot that shows the count from before the last change was most likely saved before it.
            let is_from_before = last.is_some_and(|last| last.from == Some(count));
            let versions =
                workload.meta.resource_version.zip(last_audited.and_then(|(write, _)| write.resource_version));
            let is_outdated = versions.is_some_and(|(snapshot, write)| snapshot < write);
            let confidence = match is_later(family, workload, time, &recorded.origin).filter(|_| !is_outdated) {
                Some(true) => Confidence::Likely,
                None if !is_outdated && !is_from_before => Confidence::Possible,
                _ => return Some(recorded),
            };
            changes.push(Change {
                earliest: time,
                ..dated_by_replica_set(family, unrecorded(Some(recorded.count), confidence), time)
            });
        }
        (_, None) if was_ever_scaled(family, workload, count) => {
            changes.push(dated_by_replica_set(family, unrecorded(None, Confidence::Likely), None));
        }
        (_, None) => {}
    }
    if let Some(last) = changes.last_mut().filter(|last| last.to == Some(count) && last.cause == Cause::Unknown) {
        credit_owner(workload, last);
    }
    Some(observed)
}

/// Two changes of one second have no order of their own. The one to today's count was the later.
fn end_with(changes: &mut [Change], count: i32) {
    if let [.., before, last] = changes
        && before.to == Some(count)
        && last.to != Some(count)
        && (before.actor.user.is_none() || last.actor.user.is_none())
        && before.time.zip(last.time).is_some_and(|(before, last)| before.is_near(last, SignedDuration::ZERO))
    {
        std::mem::swap(before, last);
    }
}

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
    let is_later = touched.at >= time.at || touched.is_near(time, PROMPTLY);
    // Every resize moves the time of the status's manager, but not always that of a condition.
    (is_later || workload.field_owners.is_some()).then_some(is_later)
}

/// Whether the objects alone prove that the count is not the one that the workload was given.
fn was_ever_scaled(family: &Family<'_>, workload: &Workload, count: i32) -> bool {
    // These own a field only by changing it, unless they made the object, as `replace --force` does.
    let is_amendment = |owner: &FieldOwner| {
        matches!(owner.manager.as_str(), "kubectl-edit" | "kubectl-patch" | "kubectl-replace")
            && owner.time.zip(workload.meta.created).is_some_and(|(time, created)| !time.is_near(created, PROMPTLY))
    };
    let applied = workload.last_applied.as_ref().and_then(|applied| applied.replicas);
    workload.replica_owners().any(|owner| owner.is_scale() || is_amendment(owner))
        || family.replica_sets().filter_map(Workload::owner_count_at_last_resize).any(|then| then != count)
        || applied.is_some_and(|applied| applied != count)
        || (count == 0 && has_lost_its_owner(workload))
}

/// Scaling to 0 through `/scale` leaves `spec.replicas` without an owner.
fn has_lost_its_owner(workload: &Workload) -> bool {
    workload.field_owners.as_ref().is_some_and(|owners| !owners.is_empty())
        && workload.replica_owners().next().is_none()
}

/// The current ReplicaSet's managedFields date its last resize, which a rollout also is: so no later than then.
fn dated_by_replica_set(family: &Family<'_>, change: Change, after: Option<Moment>) -> Change {
    let current = family
        .replica_sets()
        .max_by_key(|set| set.revision())
        .filter(|set| set.owner_count_at_last_resize() == change.to);
    let resized = current
        .and_then(|set| set.replica_owners().find_map(|owner| owner.time))
        .filter(|time| Some(time.at) >= after.map(|after| after.at));
    let is_only_set = current.is_some_and(|set| set.revision() == Some(1));
    let now = Moment { at: family.evidence.now(), ..after.unwrap_or(Moment::dated(family.evidence.now())) };
    Change {
        time: resized.filter(|_| is_only_set),
        latest: resized.or(family.evidence.is_now_exact().then_some(now)),
        ..change
    }
}

/// managedFields name the program that last changed the field, unless the change bypassed them.
fn credit_owner(workload: &Workload, change: &mut Change) {
    // An update takes the field only by changing it; an apply may share it with the same value.
    let Some(owner) = workload.replica_owners().max_by_key(|owner| (!owner.is_apply, owner.time)) else {
        change.is_through_scale = change.to == Some(0) && has_lost_its_owner(workload);
        credit_removal(workload, change);
        return;
    };
    let is_prompt = owner.time.zip(change.time).map(|(owned, changed)| owned.is_near(changed, PROMPTLY));
    let predates = is_prompt == Some(false) && owner.time < change.time;
    if predates || owner.is_placeholder() {
        return;
    }
    change.attribute_to_manager(owner);
    let has_changed_it = !owner.is_apply || is_prompt == Some(true);
    change.confidence = change.confidence.min(if has_changed_it { Confidence::Likely } else { Confidence::Possible });
    change.cite(&owner.origin);
}

/// A server-side apply that drops the field leaves the default of 1 and no owner, at the time of that apply.
fn credit_removal(workload: &Workload, change: &mut Change) {
    let Some(changed) = change.time.filter(|_| change.to == Some(1) && change.from != Some(0)) else { return };
    let mut applies =
        workload.field_owners.iter().flatten().filter(|owner| owner.is_apply && owner.subresource.is_none());
    let Some(apply) = applies.find(|apply| apply.time.is_some_and(|time| time.is_near(changed, SignedDuration::ZERO)))
    else {
        return;
    };
    let Some(writer) = writers::of_field_owner(apply) else { return };
    change.attribute(writer);
    change.is_reset_to_default = true;
    change.confidence = change.confidence.min(Confidence::Likely);
    change.cite(&apply.origin);
}
