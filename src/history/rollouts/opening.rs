//! The first resizes are the hardest to read, as what came before them may have expired.

use super::pods::Pods;
use super::sets::Sets;
use super::{AT_ONCE, ONE_ROLLOUT, Resize, are_near};
use crate::base::{Confidence, Kind, Origin};
use crate::evidence::Family;
use crate::history::{Cause, Change, LAG, precedes_comparably};
use crate::objects::{Event, Message, Workload, WorkloadMessage};

/// Bounds the work for each workload. Where a source has older records, the first few show it.
const SAMPLE: usize = 512;

/// How many of the first resizes may be the last steps of a rollout: none, or all up to those of a second ReplicaSet.
pub fn late_steps(family: &Family<'_>, sets: &Sets<'_>, count: Option<i32>) -> usize {
    let opening = sets.resizes.chunk_by(|a, b| a.replica_set == b.replica_set).next();
    let Some(opening) = opening.filter(|_| family.root.kind == Kind::Deployment) else { return 0 };
    let is_late = if opening.len() < sets.resizes.len() {
        !may_be_creation(opening) && sets.may_have_had_pods(opening.len())
    } else {
        ends_below_count(sets, count)
            && (may_be_undone(opening) || may_be_tail(family, opening))
            && !opening.last().is_some_and(|last| was_alone(family, last))
    };
    if is_late { opening.len() } else { 0 }
}

/// A rollout's new ReplicaSet also starts from nothing, but may grow again at once.
fn may_be_creation(opening: &[Resize]) -> bool {
    opening[0].may_fill() && opening.get(1).is_none_or(|next| !are_near(opening[0].time, next.time, AT_ONCE))
}

/// Whether the last resize ends as the loser of a rollout does: below the count, or at 0 where that is unknown.
fn ends_below_count(sets: &Sets<'_>, count: Option<i32>) -> bool {
    let Some(last) = sets.resizes.last() else { return false };
    let wanted = sets.object(last).and_then(Workload::owner_count_at_last_resize).or(count);
    last.is_up == Some(false) && wanted.map_or(last.to == 0, |wanted| last.to < wanted)
}

/// The controller's log lists a ReplicaSet's relatives as it shrinks.
fn was_alone(family: &Family<'_>, resize: &Resize) -> bool {
    let events = family.evidence.events_of(&family.root.sibling(Kind::ReplicaSet, &resize.replica_set));
    let is_alone = |event: &&Event| event.message == Message::Workload(WorkloadMessage::OnlyReplicaSet);
    events.iter().filter(is_alone).any(|event| are_near(event.last, resize.time, AT_ONCE))
}

/// A new ReplicaSet that never became ready is emptied again, and the old one need not have moved at all.
fn may_be_undone(resizes: &[Resize]) -> bool {
    matches!(resizes, [first, last] if first.may_fill() && last.to == 0)
}

/// An old ReplicaSet only shrinks, after a new one has grown.
fn may_be_tail(family: &Family<'_>, resizes: &[Resize]) -> bool {
    let Some((_, earlier)) = resizes.split_last() else { return false };
    earlier.iter().all(|resize| resize.is_up == Some(false) && resize.to > 0) && !would_show_growth(family, &resizes[0])
}

/// Whether the same source shows another workload growing, a whole rollout earlier. It then reaches back far enough,
/// and was filtered neither by name nor by direction.
fn would_show_growth(family: &Family<'_>, first: &Resize) -> bool {
    let is_growth = |event: &Event| match event.message {
        Message::Workload(WorkloadMessage::Resized { is_up, .. }) => is_up,
        Message::Workload(WorkloadMessage::Reconciling { have, need }) => have < need,
        _ => false,
    };
    let growths = family.evidence.events().iter().take(SAMPLE).filter(|event| is_growth(event));
    growths
        .filter(|event| event.origin.source == first.origin.source)
        .filter(|event| precedes_comparably(event.last, first.time, ONE_ROLLOUT + LAG))
        .any(|event| *family.evidence.root_of(&event.subject) != family.root)
}

/// A Deployment also resizes a ReplicaSet to put it back, after its pods have gone the other way, and when it is new
/// and adopts one from a deleted namesake. This is whether the records rule out both.
pub fn is_plain_scale(family: &Family<'_>, first: &Resize) -> bool {
    let created = family.observed_count().and_then(|(workload, _)| workload.meta.created);
    precedes_comparably(created, first.time, LAG) && Pods::of(family).only_followed(first)
}

/// Doubts the first change if it rests on a first resize that may be no plain scale, unless a writer or the generation
/// vouches for it.
pub fn doubt_opening(family: &Family<'_>, changes: &mut [Change], unproven: &[Origin]) {
    let Some((first, later)) = changes.split_first_mut() else { return };
    let rests_on_resize = first.is_inferred() && first.evidence.iter().any(|origin| unproven.contains(origin));
    let was_edited = family.observed_count().is_some_and(|(workload, _)| workload.meta.generation > Some(1));
    let is_answered_by_writer = later.first().is_some_and(|next| next.cause != Cause::Unknown);
    let is_vouched_for = was_edited || is_answered_by_writer;
    if family.root.kind == Kind::Deployment && first.to > Some(0) && rests_on_resize && !is_vouched_for {
        first.confidence = Confidence::Possible;
        first.why = Some("or created again, or only its ReplicaSet was resized".to_owned());
    }
}
