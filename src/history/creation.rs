//! Which change was the workload's creation. It reads as a scale-up from 0, or as any scale where the new object
//! adopts the pods that a deleted namesake left running.

use itertools::Itertools;

use super::deletion::logged_deletions;
use super::{Cause, Change, LAG, PROMPTLY, are_comparable, precedes, snapshot};
use crate::base::time::Basis;
use crate::base::{Confidence, Moment, Origin};
use crate::evidence::Family;
use crate::objects::Workload;

pub fn mark(family: &Family<'_>, changes: &mut Vec<Change>) {
    let lives = family.workloads().filter_map(|workload| Some((workload, workload.meta.created?)));
    for (workload, created) in lives.unique_by(|(_, created)| created.at) {
        by_timestamp(family, changes, workload, created);
    }
    for (deleted, origin) in logged_deletions(family) {
        let place = changes.partition_point(|change| change.place().is_none_or(|time| time.at <= deleted.at));
        if changes.get(place).is_some_and(|next| next.count == 1) {
            begin_life(changes, place, origin);
        }
    }
    for (began, origin) in new_uids(family) {
        let is_earlier = |time| precedes(time, began, PROMPTLY);
        let place = changes.partition_point(|change| change.place().is_none_or(is_earlier));
        if changes.get(place).is_some_and(|next| gives_pods_at(next, began)) {
            begin_life(changes, place, origin);
        }
    }
    if let Some((place, origin)) = by_generation(family, changes) {
        mark_at(changes, place, &origin);
    }
}

/// A workload at generation 1 was never scaled, so the count before its own may have been a namesake's.
pub fn doubt_at_first_generation(family: &Family<'_>, changes: &mut [Change]) {
    let untouched = family.observed_count().filter(|(workload, _)| workload.meta.generation == Some(1));
    let (Some((workload, count)), [.., _, last]) = (untouched, changes) else { return };
    let is_stale = |record| snapshot::is_later(family, workload, last.time, record) == Some(false);
    if last.to == Some(count) && last.from > Some(0) && !last.evidence.iter().any(is_stale) {
        doubt_as_adoption(last, &workload.meta.cite("metadata.generation"));
    }
}

/// The first event of each object that took the name over from another.
fn new_uids<'a>(family: &Family<'a>) -> impl Iterator<Item = (Moment, &'a Origin)> + use<'a> {
    let events = family.evidence.events_of(&family.root).iter().filter(|event| event.subject_uid.is_some());
    let by_first_time = events.sorted_by_key(|event| event.first.or(event.last));
    let takeovers = by_first_time.unique_by(|event| &event.subject_uid).skip(1);
    takeovers.filter_map(|new| Some((new.first.or(new.last)?, &new.origin)))
}

/// Judges the first change that is seen of a new object.
fn begin_life(changes: &mut Vec<Change>, place: usize, proof: &Origin) {
    if changes[place].is_filling() {
        mark_at(changes, place, proof);
    } else if changes[..place].last().is_none_or(|before| before.to == changes[place].from) {
        doubt_as_adoption(&mut changes[place], proof);
    }
}

/// After `kubectl delete --cascade=orphan`, a new Deployment resizes the old ReplicaSet just as a scale would.
fn doubt_as_adoption(change: &mut Change, proof: &Origin) {
    if change.cause == Cause::Unknown && change.confidence == Confidence::Likely {
        (change.confidence, change.why) = (Confidence::Possible, Some("or deleted and created again".to_owned()));
        change.cite(proof);
    }
}

fn gives_pods_at(change: &Change, then: Moment) -> bool {
    // An age that nothing dates may be placed by this very time, so it proves nothing.
    let is_then = |time| are_comparable(time, then) && time.is_near(then, PROMPTLY);
    change.start().is_some_and(is_then) && change.to != Some(0)
}

fn by_timestamp(family: &Family<'_>, changes: &mut Vec<Change>, workload: &Workload, created: Moment) {
    let proof = workload.meta.cite("metadata.creationTimestamp");
    if let Some(place) = changes.iter().position(|change| gives_pods_at(change, created)) {
        // It need not start from 0: it may adopt what a deleted namesake left running.
        if changes[place].cause == Cause::Unknown {
            mark_at(changes, place, &proof);
        }
        return;
    }
    if let Some(change) = adoption_by_age(family, changes, created) {
        doubt_as_adoption(change, &proof);
    }
    let place = changes.partition_point(|change| change.place().is_none_or(|time| time.at < created.at));
    let is_changed = workload.meta.generation > Some(1);

    let is_dated = |change: &Change| change.time.is_some_and(|time| time.basis == Basis::Dated);
    if let Some(next) = changes.get_mut(place).filter(|next| next.may_be_creation() && is_dated(next)) {
        // The first pods came well after the creation, and from no rollout.
        if is_changed && workload.revision() == Some(1) {
            next.confidence = Confidence::Likely;
        }
    } else if namesake_before(family, created).is_some() && changes.iter().all(|change| change.cause != Cause::Created)
    {
        let creation = Change::new(&family.root, Confidence::Confirmed, proof);
        let to = workload.desired().filter(|_| !is_changed);
        changes.insert(place, Change { cause: Cause::Created, time: Some(created), to, ..creation });
    }
}

/// The change nearest to the creation of a Deployment that is younger than one of its ReplicaSets. Two tables count
/// their ages from two moments, so it need not be at that very time.
fn adoption_by_age<'a>(family: &Family<'_>, changes: &'a mut [Change], created: Moment) -> Option<&'a mut Change> {
    let is_comparable = |time: &Moment| time.basis == Basis::Age && created.basis == Basis::Age;
    let mut births = family.replica_sets().filter_map(|set| set.meta.created).filter(is_comparable);
    births.find(|born| precedes(*born, created, PROMPTLY))?;
    let near = changes.iter_mut().filter_map(|change| {
        let time = change.time.filter(|time| is_comparable(time) && time.is_near(created, LAG))?;
        Some((time.at.duration_since(created.at).abs(), change))
    });
    near.min_by_key(|(distance, _)| *distance).map(|(_, change)| change)
}

/// An event of an earlier object of this name.
fn of_namesake<'a>(family: &Family<'a>) -> Option<&'a Origin> {
    let meta = &family.workloads().find(|workload| workload.meta.uid.is_some())?.meta;
    let oldest = family.evidence.events_of(&family.root).iter().find(|event| event.subject_uid.is_some())?;
    let is_earlier = oldest.first.zip(meta.created).is_none_or(|(first, created)| first.at < created.latest());
    (oldest.subject_uid != meta.uid && is_earlier).then_some(&oldest.origin)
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
    (is_used_up && changes[place].count == 1 && changes[place].is_filling())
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

/// What proves that another workload had this name before `created`.
pub fn namesake_before<'a>(family: &'a Family<'_>, created: Moment) -> Option<&'a Origin> {
    let logged = logged_deletions(family).rfind(|(deleted, _)| deleted.at <= created.at);
    logged.map(|(_, origin)| origin).or_else(|| of_namesake(family))
}
