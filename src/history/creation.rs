//! Which first filling was the workload's creation. A scale-up from 0 reads the same.

use itertools::Itertools;

use super::{Cause, Change, PROMPTLY};
use crate::base::time::Basis;
use crate::base::{Confidence, Moment, Origin};
use crate::evidence::Family;
use crate::objects::{Message, Workload, WorkloadMessage};

/// When a controller's log says that the workload was deleted, oldest first.
pub fn logged_deletions<'a>(family: &Family<'a>) -> impl DoubleEndedIterator<Item = (Moment, &'a Origin)> + use<'a> {
    let events = family.evidence.events_of(&family.root).iter();
    let deletions = events.filter(|event| event.message == Message::Workload(WorkloadMessage::Deleted));
    deletions.filter_map(|event| Some((event.last?, &event.origin)))
}

pub fn mark(family: &Family<'_>, changes: &mut Vec<Change>) {
    let lives = family.workloads().filter_map(|workload| Some((workload, workload.meta.created?)));
    for (workload, created) in lives.unique_by(|(_, created)| created.at) {
        by_timestamp(family, changes, workload, created);
    }
    for (deleted, origin) in logged_deletions(family) {
        let place = changes.partition_point(|change| change.place().is_none_or(|time| time.at <= deleted.at));
        if changes.get(place).is_some_and(|next| next.count == 1 && is_filling(next)) {
            mark_at(changes, place, origin);
        }
    }
    if let Some((place, origin)) = by_generation(family, changes) {
        mark_at(changes, place, &origin);
    }
}

fn by_timestamp(family: &Family<'_>, changes: &mut Vec<Change>, workload: &Workload, created: Moment) {
    let proof = workload.meta.cite("metadata.creationTimestamp");
    // An age that nothing dates may be placed by this very time, so it proves nothing.
    let is_then =
        |time: Moment| (time.basis == Basis::Age) == (created.basis == Basis::Age) && time.is_near(created, PROMPTLY);
    let starts_then = |change: &Change| change.earliest.or(change.time).is_some_and(is_then);
    if let Some(place) = changes.iter().position(|change| starts_then(change) && change.to != Some(0)) {
        // It need not start from 0: it may adopt what a deleted namesake left running.
        if changes[place].cause == Cause::Unknown {
            mark_at(changes, place, &proof);
        }
        return;
    }
    let place = changes.partition_point(|change| change.place().is_none_or(|time| time.at < created.at));
    let is_changed = workload.meta.generation > Some(1);
    let is_dated = |change: &Change| change.time.is_some_and(|time| time.basis == Basis::Dated);
    if let Some(next) = changes.get_mut(place).filter(|next| next.may_be_creation() && is_dated(next)) {
        // The first pods came well after the creation, and from no rollout.
        if is_changed && workload.revision() == Some(1) {
            next.confidence = Confidence::Likely;
        }
    } else if of_namesake(family).is_some() && changes.iter().all(|change| change.cause != Cause::Created) {
        let creation = Change::new(&family.root, Confidence::Confirmed, proof);
        let to = workload.desired().filter(|_| !is_changed);
        changes.insert(place, Change { cause: Cause::Created, time: Some(created), to, ..creation });
    }
}

/// An event of an earlier object of this name.
pub fn of_namesake<'a>(family: &Family<'a>) -> Option<&'a Origin> {
    let meta = &family.workloads().find(|workload| workload.meta.uid.is_some())?.meta;
    let oldest = family.evidence.events_of(&family.root).iter().find(|event| event.subject_uid.is_some())?;
    let is_earlier =
        oldest.first.zip(meta.created).is_none_or(|(first, created)| first.at < created.shifted(created.slack).at);
    (oldest.subject_uid != meta.uid && is_earlier).then_some(&oldest.origin)
}

fn is_filling(change: &Change) -> bool {
    change.cause == Cause::Unknown && change.from.unwrap_or(0) == 0 && change.to != Some(0)
}

/// Every new count adds one to the generation, which starts at 1. Once the later changes use it up, none is left for
/// the filling.
fn by_generation(family: &Family<'_>, changes: &[Change]) -> Option<(usize, Origin)> {
    let (workload, _) =
        family.observed_count().filter(|(_, count)| changes.last().and_then(|last| last.to) == Some(*count))?;
    let place = changes.iter().rposition(|change| change.may_be_creation() || change.cause == Cause::Created)?;
    let later =
        Change::occurrences(changes[place + 1..].iter().filter(|change| change.confidence > Confidence::Possible));
    let is_used_up = workload.meta.generation? == i64::from(later) + 1;
    (is_used_up && changes[place].count == 1 && is_filling(&changes[place]))
        .then(|| (place, workload.meta.cite("metadata.generation")))
}

fn mark_at(changes: &mut Vec<Change>, place: usize, proof: &Origin) {
    let mut creation = Change {
        cause: Cause::Created,
        from: None,
        count: 1,
        earliest: None,
        latest: None,
        why: None,
        confidence: Confidence::Likely,
        ..changes[place].clone()
    };
    creation.cite(proof);
    if changes[place].count == 1 {
        changes[place] = creation;
        return;
    }
    // Of a repeated event, only the first occurrence was the creation.
    creation.time = changes[place].earliest.take();
    changes[place].count -= 1;
    let start = creation.time.map(|time| time.at);
    changes.insert(changes.partition_point(|change| change.place().map(|time| time.at) < start), creation);
}
