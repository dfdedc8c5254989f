//! The target of an autoscaler whose spec was not seen: by its errors, by the timing of its rescales, or by its name.

use foldhash::HashSet;
use itertools::Itertools;
use jiff::SignedDuration;

use super::{HPA_NAMESAKES, Kinship};
use crate::base::{Kind, Moment, ObjectRef, may_be_same};
use crate::evidence::Evidence;
use crate::objects::hpa::{Ability, Failure, Hpa, HpaMessage};
use crate::objects::{Message, Outcome, Part, WorkloadMessage};

const SAME_INSTANT: SignedDuration = SignedDuration::from_secs(1);
const RESCALES_SAMPLED: usize = 8;

/// Each autoscaler that has no parent yet, with its target.
pub fn infer(evidence: &Evidence, kinship: &Kinship) -> Vec<(ObjectRef, ObjectRef)> {
    let is_autoscaler =
        |id: &ObjectRef| id.kind == Kind::Hpa || !id.kind.is_scalable() && rescales(evidence, id).next().is_some();
    let unlinked = evidence.records.keys().filter(|id| kinship.parent_of(id).is_none() && is_autoscaler(id));
    let unlinked = unlinked.collect_vec();
    if unlinked.is_empty() {
        return Vec::new();
    }
    let clues = Clues { evidence, kinship, moves: moves(evidence), implied: kinship.parents().collect() };
    unlinked.into_iter().filter_map(|id| Some((id.clone(), clues.target_of(id)?))).collect()
}

/// By namespace and new count: what moved to that count, from which, and when.
type Moves<'a> = std::collections::HashMap<(Option<&'a str>, i32), Vec<(&'a ObjectRef, Option<i32>, Moment)>>;

struct Clues<'a> {
    evidence: &'a Evidence,
    kinship: &'a Kinship,
    moves: Moves<'a>,
    /// Workloads that may be known only by their ReplicaSets or pods.
    implied: HashSet<&'a ObjectRef>,
}

impl Clues<'_> {
    fn target_of(&self, autoscaler: &ObjectRef) -> Option<ObjectRef> {
        self.by_error(autoscaler).or_else(|| {
            let namesake = self.by_name(autoscaler);
            self.by_timing(autoscaler, namesake.as_ref()).or(namesake)
        })
    }

    /// An HPA that cannot read its target, for a reason that was cut off, may well name another than its namesake.
    fn by_name(&self, hpa: &ObjectRef) -> Option<ObjectRef> {
        let kinds = match stated_outcomes(self.evidence, hpa).next().flatten().and_then(Failure::target_kind) {
            Some(kind) => vec![kind],
            None if outcomes(self.evidence, hpa).next() == Some(Some(&Failure::ScaleUnreadable(None))) => return None,
            None => HPA_NAMESAKES.into(),
        };
        kinds.into_iter().map(|kind| hpa.sibling(kind, &hpa.name)).find(|id| hpa.kind == Kind::Hpa && self.is_known(id))
    }

    fn is_known(&self, id: &ObjectRef) -> bool {
        self.evidence.records.contains_key(id) || self.implied.contains(id)
    }

    /// An HPA that has got further since may have been pointed elsewhere, unless that target is known to exist.
    fn by_error(&self, hpa: &ObjectRef) -> Option<ObjectRef> {
        let (later, named) = stated_outcomes(self.evidence, hpa)
            .enumerate()
            .find_map(|(later, failure)| Some((later, failure?.target()?)))?;
        Some(hpa.sibling(named.kind.clone(), &named.name)).filter(|target| later == 0 || self.is_known(target))
    }

    /// The workload that moves to the same counts at the same instants.
    fn by_timing(&self, autoscaler: &ObjectRef, namesake: Option<&ObjectRef>) -> Option<ObjectRef> {
        let sample = rescales(self.evidence, autoscaler).rev().take(RESCALES_SAMPLED).collect_vec();
        // A log may leave out the namespace that a table has taken from `-n`.
        let own = autoscaler.namespace();
        let homes = [own, own.or(self.evidence.cluster().invocation.namespace.as_deref())];
        let votes = sample.iter().flat_map(|&(from, to, time)| {
            let moves = homes.into_iter().dedup().filter_map(move |home| self.moves.get(&(home, to))).flatten();
            let near = moves.filter(|(.., moved)| moved.is_near(time, SAME_INSTANT)).collect_vec();
            // A ReplicaSet's `from` may lag, but within a table's minute many workloads reach one count.
            let may_lag = !time.is_rough() && !near.iter().any(|(_, left, _)| may_be_same(from, *left));
            let together = near
                .into_iter()
                .filter(move |(_, left, moved)| may_be_same(from, *left) || may_lag && !moved.is_rough());
            together.map(|(id, ..)| self.kinship.root_of(id)).unique()
        });
        let votes = votes.counts();
        if let Some(namesake) = namesake.filter(|id| votes.contains_key(id)) {
            return Some(namesake.clone());
        }
        let has_own_hpa = |id: &ObjectRef| {
            autoscaler.kind == Kind::Hpa && self.evidence.records.contains_key(&id.sibling(Kind::Hpa, &id.name))
        };
        // In a busy log some rescale always coincides with another workload's, so it takes most of them.
        let plausible = votes.into_iter().filter(|(id, votes)| votes * 2 > sample.len() && !has_own_hpa(id));
        plausible.exactly_one().ok().map(|(id, _)| id.clone())
    }
}

fn moves(evidence: &Evidence) -> Moves<'_> {
    let resizes = evidence.events().iter().filter_map(|event| match event.message {
        Message::Workload(WorkloadMessage::Resized { from, to, .. }) => Some((&event.subject, from, to, event.last?)),
        Message::Workload(WorkloadMessage::Reconciling { need, .. }) => Some((&event.subject, None, need, event.last?)),
        _ => None,
    });
    let writes =
        evidence.seen.writes.iter().filter(|write| write.part == Part::Scale && write.outcome == Outcome::Done);
    let writes = writes.filter_map(|write| Some((&write.subject, None, write.result?, Moment::dated(write.time))));
    resizes.chain(writes).map(|(id, from, to, time)| ((id.namespace(), to), (id, from, time))).into_group_map()
}

/// From and to which counts an autoscaler says it has scaled, and when.
fn rescales<'a>(
    evidence: &'a Evidence,
    autoscaler: &ObjectRef,
) -> impl DoubleEndedIterator<Item = (Option<i32>, i32, Moment)> + use<'a> {
    evidence.events_of(autoscaler).iter().filter_map(|event| match &event.message {
        Message::Hpa(HpaMessage::Rescaled { from, to, .. }) => Some((*from, *to, event.last?)),
        Message::Writer(message) => Some((None, message.new_count()?, event.last?)),
        _ => None,
    })
}

/// How an HPA's syncs ended, newest first: `None` for one that did not fail.
fn outcomes<'a>(evidence: &'a Evidence, hpa: &ObjectRef) -> impl Iterator<Item = Option<&'a Failure>> + use<'a> {
    let ability = evidence.get::<Hpa>(hpa).and_then(|hpa| hpa.status.ability.as_ref());
    let stated = ability.map(|ability| match &ability.meaning {
        Ability::Failed(failure) => Some(failure),
        _ => None,
    });
    let warned = evidence.events_of(hpa).iter().rev().filter_map(|event| match &event.message {
        Message::Hpa(HpaMessage::Failed { failure, .. }) => Some(Some(failure)),
        Message::Hpa(HpaMessage::Rescaled { .. }) => Some(None),
        _ => None,
    });
    stated.into_iter().chain(warned)
}

fn stated_outcomes<'a>(evidence: &'a Evidence, hpa: &ObjectRef) -> impl Iterator<Item = Option<&'a Failure>> + use<'a> {
    outcomes(evidence, hpa).filter(|failure| !failure.is_some_and(Failure::is_unstated))
}
