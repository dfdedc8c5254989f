//! Finds changes of the count among the steps of a rollout, where no event states them.

use super::sets::Sets;
use super::{ONE_SYNC, are_near};
use crate::base::{Confidence, Size};
use crate::history::Sighting;
use crate::objects::Strategy;

/// `steps` are places in the track.
pub fn changes(sets: &Sets<'_>, steps: &[usize], strategy: Option<&Strategy>) -> Vec<Sighting> {
    let max_surge = match strategy {
        Some(Strategy::Recreate) => Some(Size::Number(0)),
        Some(Strategy::Rolling { max_surge: Some(surge) }) => surge.size(),
        _ => Some(Size::Percent(25)),
    };
    let is_one_rollout = |step: &usize, next: &usize| {
        let is_same_sync = are_near(sets.resizes[*step].time, sets.resizes[*next].time, ONE_SYNC);
        *next == step + 1 && sets.is_whole(*step, *next) && (is_same_sync || !is_settled(sets, *step))
    };
    let rollouts = steps.chunk_by(is_one_rollout).map(|steps| Rollout { sets, steps, max_surge });
    rollouts.filter_map(|rollout| rollout.changes()).flatten().collect()
}

/// Whether only one ReplicaSet has pods after this step.
fn is_settled(sets: &Sets<'_>, place: usize) -> bool {
    sets.company(place) + usize::from(sets.resizes[place].to > 0) == 1
}

struct Rollout<'a> {
    sets: &'a Sets<'a>,
    /// Consecutive places.
    steps: &'a [usize],
    max_surge: Option<Size>,
}

impl Rollout<'_> {
    /// `None` unless its beginning was seen.
    fn changes(&self) -> Option<Vec<Sighting>> {
        let resizes = self.sets.resizes;
        let (mut count, mut since) = (self.count_before()?, *self.steps.first()?);
        let mut changes = Vec::new();
        for &place in &self.steps[1..] {
            if let Some(to) = self.shared_out(place, count) {
                changes.push(resizes[place].sighting(Some(count), to, Confidence::Likely));
                (count, since) = (to, place);
            }
        }
        if let Some(to) = self.count_after().filter(|to| *to != count) {
            let (first, last) = (&resizes[since], &resizes[*self.steps.last()?]);
            // A deploy that brings a new count too resizes the old ReplicaSet first.
            let is_with_deploy = changes.is_empty() && first.to == to && self.sets.size_before(since) == Some(count);
            let dated = if is_with_deploy { first } else { last };
            let change = dated.sighting(Some(count), to, Confidence::Likely);
            changes.push(Sighting { first: first.time, is_bounded: !is_with_deploy, ..change });
        }
        Some(changes)
    }

    /// The size of the one ReplicaSet that had pods when it began.
    fn count_before(&self) -> Option<i32> {
        let (sets, start) = (self.sets, *self.steps.first()?);
        let is_first_of_set = |place: &&usize| sets.siblings(**place).0.is_none_or(|before| before < start);
        let had_pods = |place: &&usize| {
            sets.size_before(**place).map_or(sets.resizes[**place].is_up == Some(false), |size| size > 0)
        };
        let old = *self.steps.iter().filter(is_first_of_set).find(had_pods)?;
        // A table moves a step that comes again to its last occurrence.
        let is_first_step = |size: &i32| sets.previous(old).is_none_or(|previous| previous.to == *size);
        // A new ReplicaSet starts no larger than the old. Otherwise the two were mistaken for each other.
        let first = &sets.resizes[start];
        let is_of_old = |size: &i32| old == start || first.from.is_some() || first.to <= *size;
        let size = sets.size_before(old).filter(is_first_step).filter(is_of_old);
        size.filter(|_| sets.company(start) == usize::from(old != start))
    }

    /// The size of the one ReplicaSet that had pods when it ended.
    fn count_after(&self) -> Option<i32> {
        let (sets, end) = (self.sets, *self.steps.last()?);
        let is_last_of_set = |place: &&usize| sets.siblings(**place).1.is_none_or(|after| after > end);
        let new = *self.steps.iter().filter(is_last_of_set).find(|place| sets.resizes[**place].to > 0)?;
        let size = sets.resizes[new].to;
        // It may go on growing in steps that are lost, or that the track cannot read.
        let is_final = sets.siblings(new).1.is_none_or(|next| {
            let next = &sets.resizes[next];
            let is_late_step = next.is_up != Some(false) && are_near(next.time, sets.resizes[end].time, ONE_SYNC);
            next.is_up.is_some() && next.from.is_none_or(|from| from == size) && !is_late_step
        });
        let is_cut_short = sets.resizes.get(end + 1).is_some_and(|next| next.hole.is_some() && next.from != Some(size));
        (is_settled(sets, end) && is_final && !is_cut_short).then_some(size)
    }

    /// The new count, if this step and the one before moved both ReplicaSets the same way. That is how a count is
    /// shared out, and their sizes then add up to it and its surge.
    fn shared_out(&self, place: usize, count: i32) -> Option<i32> {
        let sets = self.sets;
        let (one, other) = (&sets.resizes[place - 1], &sets.resizes[place]);
        let is_pair =
            sets.moved_together(place) && are_near(one.time, other.time, ONE_SYNC) && sets.company(place - 1) == 1;
        let total = |a: i32, b: i32| self.without_surge(i64::from(a) + i64::from(b));
        let before = total(
            sets.size_before(place - 1).filter(|size| *size > 0)?,
            sets.size_before(place).filter(|size| *size > 0)?,
        );
        total(one.to, other.to).filter(|to| is_pair && before == Some(count) && *to > 0)
    }

    /// The count that makes this many pods with its surge, which rounds up.
    fn without_surge(&self, total: i64) -> Option<i32> {
        let (surge, total) = (self.max_surge?, u64::try_from(total).ok()?);
        let count = match surge {
            Size::Percent(percent) => total * 100 / (100 + u64::from(percent)),
            Size::Number(number) => total.checked_sub(number.into())?,
        };
        Some(count).filter(|count| count + surge.of(*count) == total)?.try_into().ok()
    }
}
