//! Changes that `watch` saw happen: two successive snapshots of a workload with different counts.

use itertools::Itertools;
use jiff::SignedDuration;

use super::{Cause, Change, Sighting, owners, writers};
use crate::base::{Confidence, Moment, Origin};
use crate::evidence::Family;
use crate::objects::{FieldOwner, Workload};
use crate::read::saved::{Seen, Stamp};

/// How far a controller's record of a write may lie from the watch's, on another machine's clock.
const MARGIN: SignedDuration = SignedDuration::from_secs(3);

/// One snapshot, and the one before it of the same object.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    before: Option<(&'a Workload, Stamp)>,
    workload: &'a Workload,
    pub stamp: Stamp,
}

/// Oldest first.
pub fn steps<'a>(family: &Family<'a>) -> Vec<Step<'a>> {
    let stamped = family.workloads().filter_map(|workload| Some((workload, Stamp::of(&workload.meta)?)));
    // Resource versions start again in a cluster that was rebuilt.
    let in_order =
        stamped.sorted_by_key(|(workload, stamp)| (workload.meta.created, workload.meta.resource_version, stamp.at));
    let mut last: Option<(&Workload, Stamp)> = None;
    let step = |(workload, stamp): (&'a Workload, Stamp)| {
        let before = last.replace((workload, stamp)).filter(|(before, _)| before.meta.uid == workload.meta.uid);
        Step { before, workload, stamp }
    };
    in_order.map(step).collect()
}

impl Step<'_> {
    fn from(&self) -> Option<i32> {
        self.before?.0.desired()
    }

    /// The new count, if it is new.
    fn to(&self) -> Option<i32> {
        let is_comparable = self.before.is_some() || self.is_creation();
        self.workload.desired().filter(|to| is_comparable && Some(*to) != self.from())
    }

    fn is_creation(&self) -> bool {
        let is_younger =
            self.workload.meta.created.zip(self.stamp.after).is_some_and(|(created, after)| created.latest() > after);
        self.before.is_none() && (self.stamp.how == Seen::Created || self.stamp.how == Seen::Listed && is_younger)
    }

    /// Whether no other count can lie between the two snapshots. Every write to the spec adds one to the generation.
    fn is_unbroken(&self) -> bool {
        let earlier = self.before.map_or(Some(0), |(before, _)| before.meta.generation);
        let writes = self.workload.meta.generation.zip(earlier).map(|(now, earlier)| now.saturating_sub(earlier));
        self.stamp.how != Seen::Listed || writes.is_some_and(|writes| writes <= 1)
    }

    /// The time in which the snapshot came about.
    fn bounds(&self) -> (Moment, Moment) {
        let last_seen = self.before.filter(|_| self.stamp.how == Seen::Listed).map(|(_, stamp)| stamp.at);
        (Moment::dated(self.stamp.after.or(last_seen).unwrap_or(self.stamp.at)), Moment::dated(self.stamp.at))
    }

    /// What a change that rests on this snapshot cites.
    pub fn origin(&self) -> Origin {
        let count = self.workload.desired().unwrap_or_default();
        self.workload.meta.origin.saying(&format!("spec.replicas was seen to be {count} at {:.6}", self.stamp.at))
    }

    /// A write that changes a field takes it from all its other owners.
    fn owner(&self) -> Option<&FieldOwner> {
        self.workload.replica_owners().exactly_one().ok().filter(|owner| !owner.is_placeholder())
    }

    fn sighting(&self) -> Option<Sighting> {
        let (to, (earliest, latest)) = (self.to()?, self.bounds());
        let slack = latest.at.duration_since(earliest.at) / 2;
        let time = Some(Moment { slack, ..earliest.shifted(slack) });
        // KEDA acts through an HPA, whose own account has to tell the two apart.
        let writer = self.owner().and_then(writers::of_field_owner).filter(|writer| writer.cause != Cause::Hpa);
        Some(Sighting { writer, ..Sighting::at(time, self.from(), to, self.origin()) })
    }

    /// Adds what a sighting cannot carry.
    fn complete(&self, change: &mut Change) {
        if self.is_creation() {
            (change.cause, change.from) = (Cause::Created, None);
        } else if change.cause == Cause::Created && !change.is_audited() {
            // A first filling soon after the creation was taken for it.
            (change.cause, change.from) = (Cause::Unknown, self.from());
        }
        let (earliest, latest) = self.bounds();
        if self.is_unbroken() && !change.is_audited() {
            change.confidence = Confidence::Confirmed;
            (change.earliest, change.latest) = (earliest != latest).then_some((earliest, latest)).unzip();
        }
        let Some(owner) = self.owner() else {
            change.is_through_scale = owners::came_through_scale(self.workload, change.to) && !self.is_creation();
            return;
        };
        change.cite(&owner.origin);
        if change.actor.tool.is_none() {
            change.attribute_to_manager(owner);
        }
    }

    /// Gives a list's snapshot its change: the last that other records show in the break, or else a new one.
    fn bridge(&self, family: &Family<'_>, changes: &mut Vec<Change>) -> Option<usize> {
        let (to, (earliest, latest)) = (self.workload.desired()?, self.bounds());
        let end = changes.partition_point(|change| change.place().is_none_or(|time| time.at <= latest.at));
        let is_in_break = |change: &&Change| change.place().is_some_and(|time| time.latest() >= earliest.at);
        let recorded = changes[..end].last().filter(is_in_break).and_then(|change| change.to);
        if recorded == Some(to) {
            changes[end - 1].cite(&self.origin());
            return Some(end - 1);
        }
        let from = recorded.or(self.from());
        let is_change = if self.before.is_some() { from != Some(to) } else { self.is_creation() };
        let bounded = Change {
            from,
            to: Some(to),
            earliest: Some(earliest),
            latest: Some(latest),
            ..Change::new(&family.root, Confidence::Likely, self.origin())
        };
        is_change.then(|| changes.insert(end, bounded)).map(|()| end)
    }
}

/// The changes that were seen one by one.
pub fn sightings(family: &Family<'_>) -> Vec<Sighting> {
    steps(family).iter().filter(|step| step.is_unbroken()).filter_map(Step::sighting).collect()
}

/// Holds the merged changes to what was seen, and adds the net change of each break.
pub fn reconcile(family: &Family<'_>, changes: &mut Vec<Change>) {
    let steps = steps(family);
    if steps.is_empty() {
        return;
    }
    let seen: foldhash::HashMap<_, _> =
        steps.iter().filter(|step| step.to().is_some()).map(|step| (step.origin(), step)).collect();
    let unbroken = unbroken_spans(&steps);
    changes.retain_mut(|change| {
        let Some(step) = change.evidence.iter().find_map(|origin| seen.get(origin)) else {
            // While every version was seen, a count that only an event tells of was a controller catching up.
            return change.is_audited() || !is_within(change, &unbroken);
        };
        step.complete(change);
        true
    });
    for step in steps.iter().filter(|step| !step.is_unbroken()) {
        if let Some(place) = step.bridge(family, changes).filter(|_| step.to().is_some()) {
            let is_alone = changes[place].evidence.len() == 1;
            if !step.is_creation() || is_alone {
                step.complete(&mut changes[place]);
            }
        }
    }
}

/// In order and apart: from the first to the last of each run of snapshots that lacks no count.
fn unbroken_spans(steps: &[Step<'_>]) -> Vec<(Moment, Moment)> {
    let runs = steps.chunk_by(|_, later| later.is_unbroken());
    let ends = runs.filter_map(|run| Some((Moment::dated(run.first()?.stamp.at), Moment::dated(run.last()?.stamp.at))));
    ends.collect()
}

fn is_within(change: &Change, spans: &[(Moment, Moment)]) -> bool {
    let Some((first, last)) = change.start().zip(change.place()) else { return false };
    let begun = &spans[..spans.partition_point(|(start, _)| start.at <= first.at)];
    begun.last().is_some_and(|(_, end)| last.at <= end.shifted(MARGIN).at)
}
