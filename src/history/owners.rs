//! What managedFields say of the last change. They name a program, never a person.

use jiff::SignedDuration;

use super::{Change, PROMPTLY, precedes, writers};
use crate::base::{Confidence, Kind};
use crate::objects::{FieldOwner, Workload};

/// Names the program that owns the field, unless the change bypassed managedFields.
pub fn credit(workload: &Workload, change: &mut Change) {
    // An update takes the field only by changing it; an apply may share it with the same value.
    let Some(owner) = workload.replica_owners().max_by_key(|owner| (!owner.is_apply, owner.time)) else {
        change.is_through_scale = came_through_scale(workload, change.to);
        credit_removal(workload, change);
        return;
    };
    let is_prompt = owner.time.zip(change.time).map(|(owned, changed)| owned.is_near(changed, PROMPTLY));
    let predates = owner.time.zip(change.time).is_some_and(|(owned, changed)| precedes(owned, changed, PROMPTLY));

    if predates || owner.is_placeholder() || (is_from_birth(workload, owner) == Some(true) && change.may_be_creation())
    {
        return;
    }
    change.attribute_to_manager(owner);
    let has_changed_it = !owner.is_apply || is_prompt == Some(true);
    change.confidence = change.confidence.min(if has_changed_it { Confidence::Likely } else { Confidence::Possible });
    change.cite(&owner.origin);
}

/// A server-side apply that drops the field leaves the default of 1 and no owner, at the time of that apply.
fn credit_removal(workload: &Workload, change: &mut Change) {
    let Some(changed) = change.time.filter(|_| change.to == Some(Kind::DEFAULT_COUNT) && change.from != Some(0)) else {
        return;
    };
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

/// Scaling to 0 through `/scale` leaves `spec.replicas` without an owner.
pub fn came_through_scale(workload: &Workload, count: Option<i32>) -> bool {
    count == Some(0)
        && workload.field_owners.as_ref().is_some_and(|owners| !owners.is_empty())
        && workload.replica_owners().next().is_none()
}

/// Whether an entry dates from the workload's creation, where both have a time.
pub fn is_from_birth(workload: &Workload, owner: &FieldOwner) -> Option<bool> {
    Some(owner.time?.is_near(workload.meta.created?, PROMPTLY))
}
