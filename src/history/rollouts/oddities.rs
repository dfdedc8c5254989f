//! Steps that a rollout at one count never takes. They show that the count moved, though not from what to what.

use super::ONE_SYNC;
use super::sets::Sets;

/// `limit` is the Deployment's count, or failing that the pods that the track ends with.
pub fn is_odd(sets: &Sets<'_>, place: usize, limit: i32) -> bool {
    least_size(sets, place) > limit
        || moves_with_another(sets, place)
        || grows_only_to_shrink(sets, place)
        || outgrows_its_room(sets, place)
}

/// A size that the ReplicaSet had at least. None is ever larger than the count.
fn least_size(sets: &Sets<'_>, place: usize) -> i32 {
    let step = &sets.resizes[place];
    step.from.unwrap_or(step.to.saturating_add((step.is_up == Some(false)).into())).max(step.to)
}

/// Two ReplicaSets go the same way to share out a new count, unless they make room for a third.
fn moves_with_another(sets: &Sets<'_>, place: usize) -> bool {
    let [.., before, step] = &sets.resizes[..=place] else { return false };
    // By the times as they are shown: one sync leaves two equal ages, however coarse.
    let apart = before.time.zip(step.time).map(|(before, step)| step.at.duration_since(before.at));
    sets.moved_together(place) && apart.is_none_or(|apart| apart <= ONE_SYNC) && sets.is_whole(place - 1, place)
}

/// Only the ReplicaSet that takes over grows, and the others then shrink. An undo empties it instead.
fn grows_only_to_shrink(sets: &Sets<'_>, place: usize) -> bool {
    let (step, Some(before)) = (&sets.resizes[place], sets.siblings(place).0) else { return false };
    step.is_up == Some(false)
        && step.to > 0
        && sets.resizes[before].is_up == Some(true)
        && sets.resizes[before].from != Some(0)
        && sets.company(before) > 0
        && sets.resizes[before + 1..place].iter().all(|other| other.is_up == Some(false))
}

/// Once the old ReplicaSet is empty, the new one gains no more pods than that one gave up.
fn outgrows_its_room(sets: &Sets<'_>, place: usize) -> bool {
    let [.., before, step] = &sets.resizes[..=place] else { return false };
    let gain = sets.size_before(place).map(|size| step.to.saturating_sub(size));
    before.replica_set != step.replica_set
        && before.to == 0
        && sets.company(place) == 0
        && gain.zip(sets.size_before(place - 1)).is_some_and(|(gain, room)| gain > room)
}
