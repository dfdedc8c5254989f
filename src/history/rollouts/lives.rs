//! Parts a track where the workload was deleted and created again: the old and the new ReplicaSet are no rollout.

use itertools::Itertools;
use jiff::SignedDuration;

use super::Resize;
use crate::base::Moment;
use crate::evidence::Family;
use crate::history::{deletion, precedes, snapshot};
use crate::objects::{Outcome, Verb};

/// The resizes of one object of this name.
#[derive(Clone, Copy)]
pub struct Life<'a> {
    pub resizes: &'a [Resize],
    /// Whether the objects that were seen belong to it.
    pub is_observed: bool,
}

pub fn split<'a>(family: &Family<'_>, resizes: &'a [Resize]) -> Vec<Life<'a>> {
    let mut starts = vec![0, resizes.len()];
    starts.extend(new_uids(resizes));
    starts.extend(first_revision(family, resizes));
    starts.extend(births(family).filter_map(|birth| first_after(resizes, birth)));
    let bounds = starts.into_iter().sorted_unstable().dedup().tuple_windows();
    let is_seen = |first: &Resize| {
        let is_later = |(workload, _)| snapshot::is_later(family, workload, first.time, &first.origin);
        family.observed_count().and_then(is_later) != Some(false)
    };
    let life = |(start, end)| Life {
        resizes: &resizes[start..end],
        is_observed: end == resizes.len() && (start == 0 || is_seen(&resizes[start])),
    };
    bounds.map(life).collect()
}

fn new_uids(resizes: &[Resize]) -> impl Iterator<Item = usize> {
    let uids = resizes.iter().enumerate().filter_map(|(place, resize)| Some((place, resize.owner_uid.as_ref()?)));
    uids.tuple_windows().filter(|((_, old), (_, new))| old != new).map(|(_, (place, _))| place)
}

/// A Deployment at revision 1 has had no rollout, so what came before its ReplicaSet belongs to a deleted namesake.
fn first_revision(family: &Family<'_>, resizes: &[Resize]) -> Option<usize> {
    let (deployment, _) = family.observed_count().filter(|(deployment, _)| deployment.revision() == Some(1))?;
    let only_set = family.replica_sets().exactly_one().ok().map(|set| &set.meta.id.name);
    let last =
        resizes.last().filter(|last| snapshot::is_later(family, deployment, last.time, &last.origin) == Some(true));
    let current = deployment.status.new_replica_set.as_ref().or(only_set).or(last.map(|last| &last.replica_set))?;
    resizes.iter().position(|resize| resize.replica_set == *current)
}

/// Times that part two objects of this name.
fn births(family: &Family<'_>) -> impl Iterator<Item = Moment> {
    // An event's time is cut to the second, so the first may seem to precede the creation.
    const TRUNCATION: SignedDuration = SignedDuration::from_secs(1);
    let writes = family.evidence.writes_to(&family.root).iter();
    let audited = writes.filter(|write| write.verb == Verb::Create && write.outcome == Outcome::Done);
    let observed = family.workloads().filter_map(|workload| workload.meta.created);
    let creations =
        audited.map(|write| Moment::dated(write.time)).chain(observed).map(|time| time.shifted(-TRUNCATION));
    creations.chain(deletion::logged_deletions(family).map(|(time, _)| time))
}

fn first_after(resizes: &[Resize], birth: Moment) -> Option<usize> {
    let is_before = |time| precedes(time, birth, SignedDuration::ZERO);
    let place = resizes.partition_point(|resize| resize.time.is_none_or(is_before));
    (resizes.get(place)?.time?.basis == birth.basis).then_some(place)
}
