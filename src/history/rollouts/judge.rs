//! Judges each resize of one life: a ReplicaSet follows its Deployment's count only while it is the one that has pods.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::SignedDuration;

use super::doubts::Doubts;
use super::lives::Life;
use super::sets::Sets;
use super::tracks::{End, TrackKind};
use super::{ONE_ROLLOUT, ONE_SYNC, Resize, are_near, midway, oddities};
use crate::base::{Confidence, Kind};
use crate::evidence::Family;
use crate::history::{Sighting, snapshot};
use crate::objects::{Strategy, Workload};

/// How long a ReplicaSet whose emptying is lost is taken to have kept its pods.
const LINGERING: SignedDuration = SignedDuration::from_secs(30);

pub struct Judge<'a> {
    family: &'a Family<'a>,
    /// The Deployment of this life, and its count.
    observed: Option<(&'a Workload, i32)>,
    strategy: Option<&'a Strategy>,
    resizes: &'a [Resize],
    sets: Sets<'a>,
    /// Every size that the Deployment is seen to give, and the last place at which it does.
    sizes: BTreeMap<i32, usize>,
}

#[derive(Default)]
pub struct Verdicts {
    pub changes: Vec<Sighting>,
    /// Changes that follow from the sums of a rollout's steps.
    pub changes_midway: Vec<Sighting>,
    pub steps: Vec<Resize>,
}

impl<'a> Judge<'a> {
    pub fn new(family: &'a Family<'a>, life: Life<'a>, kind: TrackKind) -> Self {
        Self {
            family,
            observed: family.observed_count().filter(|_| life.is_observed),
            strategy: family.strategy(),
            resizes: life.resizes,
            sets: Sets::new(family, life, kind),
            sizes: life.resizes.iter().enumerate().map(|(place, resize)| (resize.to, place)).collect(),
        }
    }

    pub fn run(&self) -> Verdicts {
        if self.has_unseen_partner() {
            let steps = self.resizes.iter().filter(|resize| resize.is_up.is_some()).cloned().collect();
            return Verdicts { steps, ..Verdicts::default() };
        }
        let moves = (0..self.resizes.len()).filter(|place| self.resizes[*place].is_up.is_some());
        let (steps, others): (Vec<_>, Vec<_>) = moves.partition(|place| self.is_rollout_step(*place));
        let changes = self.changes(others.into_iter().filter(|place| !self.is_revert(*place)));
        // Argo Rollouts and OpenShift share the pods out by other sums.
        let is_deployment = self.family.root.kind == Kind::Deployment;
        let limit = self.count().unwrap_or_else(|| self.sets.pods_at_end());
        let step = |place| Resize {
            is_odd: is_deployment && oddities::is_odd(&self.sets, place, limit),
            ..self.resizes[place].clone()
        };
        Verdicts {
            changes,
            changes_midway: if is_deployment { midway::changes(&self.sets, &steps, self.strategy) } else { Vec::new() },
            steps: steps.into_iter().map(step).collect(),
        }
    }

    fn count(&self) -> Option<i32> {
        self.observed.map(|(_, count)| count)
    }

    /// The changes that the resizes at these places show, oldest first.
    fn changes(&self, places: impl Iterator<Item = usize>) -> Vec<Sighting> {
        let doubts = Doubts::new(self.family, &self.sets, self.count());
        let (mut changes, mut first_ends) = (Vec::new(), HashMap::default());
        for place in places {
            let (resize, mut sighting) = (&self.resizes[place], self.sighting(place));
            if let Some(doubt) = doubts.about(place) {
                doubt.cast_on(&mut sighting);
            }
            match resize.repeats {
                Some((_, End::First)) => drop(first_ends.insert(&resize.origin, sighting)),
                Some((count, End::Last)) => {
                    changes.extend(repeated(first_ends.remove(&resize.origin), sighting, count));
                }
                None => changes.push(sighting),
            }
        }
        changes.extend(first_ends.into_values());
        changes.sort_by(|a, b| (a.last, &a.origin).cmp(&(b.last, &b.origin)));
        changes
    }

    /// The only ReplicaSet that is seen to move was left behind, so another had pods all along, whose events expired.
    fn has_unseen_partner(&self) -> bool {
        let Some((last, earlier)) = self.resizes.split_last() else { return false };
        let may_hide_partner = self.resizes.iter().any(|resize| resize.hole.is_some()) && !self.only_shrinks();
        earlier.iter().all(|resize| resize.replica_set == last.replica_set && resize.to > 0)
            && !may_hide_partner
            && self.sets.object(last).is_none()
            && self.was_left_behind(earlier.len())
    }

    fn only_shrinks(&self) -> bool {
        self.resizes.iter().all(|resize| resize.is_up == Some(false) && resize.repeats.is_none())
    }

    fn is_rollout_step(&self, place: usize) -> bool {
        let resize = &self.resizes[place];
        self.sets.company(place) > 0
            || self.sets.neighbours(place, ONE_SYNC).any(|other| other.is_up != resize.is_up && other.is_up.is_some())
            || self.continues_lost_rollout(place)
            || self.is_half_of_recreate(place)
            || self.was_left_behind(place)
    }

    fn continues_lost_rollout(&self, place: usize) -> bool {
        let is_recent = |lost: &Resize| are_near(lost.time, self.resizes[place].time, LINGERING);
        self.sets.last_lost(place).is_some_and(is_recent) && !self.breaks_with_its_growth(place)
    }

    /// A ReplicaSet that was taking over falls straight from its peak, or grows from below it: no rollout does that.
    /// Where no size is stated, a fall to 0 may be such a one.
    fn breaks_with_its_growth(&self, place: usize) -> bool {
        let now = &self.resizes[place];
        let before = self.sets.siblings(place).0.map(|before| &self.resizes[before]);
        before.filter(|before| before.is_up == Some(true)).is_some_and(|growth| match now.from {
            Some(from) if now.is_up == Some(true) => from < growth.to,
            Some(from) => from > 1 && Some(&from) >= self.sizes.keys().next_back(),
            None => now.to == 0,
        })
    }

    /// Under the Recreate strategy the old ReplicaSet goes to 0, and the new one grows once the old pods are gone,
    /// from nothing to the same size.
    fn is_half_of_recreate(&self, place: usize) -> bool {
        let longest = match self.strategy {
            Some(Strategy::Rolling { .. }) => return false,
            Some(Strategy::Recreate) => ONE_ROLLOUT,
            None => SignedDuration::from_mins(1),
        };
        let is_pair = |old_place: usize, new_place: usize| {
            let (old, new) = (&self.resizes[old_place], &self.resizes[new_place]);
            old.to == 0
                && new.is_up == Some(true)
                && self.sets.size_before(new_place).is_none_or(|size| size == 0)
                && self.sets.size_before(old_place).is_none_or(|size| size == new.to)
                && old.replica_set != new.replica_set
                && self.sets.object(old).and_then(Workload::owner_count_at_last_resize) != Some(0)
                && are_near(old.time, new.time, longest)
        };
        let moved = |other: &usize| self.resizes[*other].is_up.is_some();
        (0..place).rfind(moved).is_some_and(|old| is_pair(old, place))
            || (place + 1..self.resizes.len()).find(moved).is_some_and(|new| is_pair(place, new))
    }

    /// A ReplicaSet emptied for good while its Deployment still wanted pods: the rollout's other events are lost.
    fn was_left_behind(&self, place: usize) -> bool {
        let resize = &self.resizes[place];
        if resize.to != 0 || self.family.root.kind != Kind::Deployment || self.sets.siblings(place).1.is_some() {
            return false;
        }
        match self.sets.object(resize).map(|set| (set.desired(), set.owner_count_at_last_resize())) {
            Some((Some(1..), _)) => return false,
            Some((Some(0), Some(count))) => return count > 0,
            _ => {}
        }
        let Some((workload, 1..)) = self.observed else { return false };
        let is_replaced = match &workload.status.new_replica_set {
            Some(current) => *current != resize.replica_set,
            None => snapshot::is_later(self.family, workload, resize.time, &resize.origin) == Some(true),
        };
        is_replaced && place + 1 == self.resizes.len()
    }

    /// Someone scaled the ReplicaSet itself, and the Deployment put it back to the size that it had given it.
    fn is_revert(&self, place: usize) -> bool {
        let resize = &self.resizes[place];
        let previous = self.sets.previous(place).filter(|previous| previous.to == resize.to);
        let is_echo = |previous: &Resize| resize.to > 0 && previous.origin == resize.origin;
        let is_untouched = |(workload, count): (&Workload, i32)| {
            workload.meta.generation == Some(1)
                && count == resize.to
                && resize.from.is_some()
                && self.sets.siblings(place).0.is_none()
        };
        // The Deployment never gave it the size that it came from. A table may show that step only further down.
        let is_from_nowhere = match resize.from {
            Some(from) => from > 0 && self.sizes.get(&from).is_none_or(|last| *last < place),
            None if resize.is_up == Some(true) => self.sizes.keys().next() == Some(&resize.to),
            None => self.sizes.keys().next_back() == Some(&resize.to),
        };
        previous.is_some_and(is_echo)
            || is_from_nowhere && (previous.is_some() || self.observed.is_some_and(is_untouched))
    }

    fn sighting(&self, place: usize) -> Sighting {
        let resize = &self.resizes[place];
        // Where several ReplicaSets shrank together, this one's old size is only its share.
        let is_share = self.sets.neighbours(place, ONE_SYNC).any(|other| other.is_up == Some(false))
            && resize.is_up == Some(false);
        let from = self.sets.size_before(place).filter(|_| !is_share);
        resize.sighting(from, resize.to, Confidence::Likely)
    }
}

/// Joins the two ends of a repeated event, if both were changes.
fn repeated(first: Option<Sighting>, last: Sighting, count: u32) -> Vec<Sighting> {
    let Some(first) = first else { return vec![last] };
    let all =
        Sighting { first: first.last, count, from: last.from.filter(|_| first.from == last.from), ..last.clone() };
    match (first.confidence < last.confidence, count) {
        (false, _) => vec![Sighting { confidence: first.confidence, why: first.why, ..all }],
        // The later ones do not vouch for the first, which may be the creation.
        (true, 2) => vec![first, last],
        (true, _) => vec![first, Sighting { count: count - 1, ..all }],
    }
}
