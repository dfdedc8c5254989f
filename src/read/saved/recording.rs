//! A recording holds every version of an object that was seen. Its stamps and notes say which still exist, and when
//! nobody was looking.

use foldhash::HashMap;
use itertools::Itertools;
use jiff::Timestamp;

use crate::base::{Gap, Kind, Moment, ObjectRef, Source, Text, shell, words};
use crate::evidence::{Collector, Query};
use crate::objects::{Meta, Object, Workload};

/// When and how `watch` saw one snapshot of an object. It travels in the snapshot's annotations.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub how: Seen,
    pub at: Timestamp,
    /// Set if the news may be old: it is then from some time between this and `at`.
    pub after: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    /// In a list, so that any number of versions may lie between it and the snapshot before.
    Listed,
    Created,
    Updated,
    Deleted,
}

impl Stamp {
    const AFTER: &str = "whyscale/after";
    const KEYS: [(Seen, &str); 4] = [
        (Seen::Listed, "whyscale/listed"),
        (Seen::Created, "whyscale/created"),
        (Seen::Updated, "whyscale/updated"),
        (Seen::Deleted, "whyscale/deleted"),
    ];

    pub fn of(meta: &Meta) -> Option<Self> {
        let time = |key| meta.annotations.get(key)?.parse().ok();
        Self::KEYS.iter().find_map(|&(how, key)| Some(Self { how, at: time(key)?, after: time(Self::AFTER) }))
    }

    pub fn annotations(self) -> impl Iterator<Item = (&'static str, Timestamp)> {
        let own = Self::KEYS.into_iter().filter(move |(how, _)| *how == self.how).map(move |(_, key)| (key, self.at));
        own.chain(self.after.map(|after| (Self::AFTER, after)))
    }

    pub fn is_key(annotation: &str) -> bool {
        annotation == Self::AFTER || Self::KEYS.iter().any(|(_, key)| *key == annotation)
    }
}

/// What the notes of recorders have told.
#[derive(Default)]
pub(super) struct Recordings {
    pub query: Query,
    pub starts: Vec<Timestamp>,
    pub signs_of_life: Vec<Timestamp>,
    pub breaks: Vec<(Timestamp, Timestamp)>,
    /// The latest list of each API version, kind and namespace.
    pub lists: HashMap<(String, Kind, Option<Text>), Timestamp>,
}

impl Recordings {
    pub fn apply_to(&mut self, seen: &mut Collector) {
        if !self.starts.is_empty() {
            self.report_breaks(seen);
            self.forget_the_deleted(seen);
        }
    }

    /// Besides those that it noted, the recorder was blind from its last sign of life to each new start.
    fn report_breaks(&mut self, seen: &mut Collector) {
        let stamps = seen.objects.iter().filter_map(|object| Stamp::of(object.meta())).map(|stamp| stamp.at);
        let signs = stamps.chain(self.signs_of_life.drain(..)).sorted_unstable().collect_vec();
        seen.cover(Source::Objects, signs.last().copied());
        let pause = |&start: &Timestamp| Some((*signs[..signs.partition_point(|sign| *sign < start)].last()?, start));
        let breaks = self.starts.iter().filter_map(pause).chain(self.breaks.drain(..));
        let latest_first = breaks.sorted_unstable().rev().dedup().collect_vec();
        let doctor = shell::kubectl(None, ["whyscale", "doctor"]);
        seen.gaps.extend((!latest_first.is_empty()).then(|| missed(&latest_first, &doctor)));
    }

    /// A deleted autoscaler or ReplicaSet does nothing any more. A deleted workload still has a history.
    fn forget_the_deleted(&self, seen: &mut Collector) {
        let stamped = seen.objects.iter().filter_map(|object| Some((object.meta(), Stamp::of(object.meta())?)));
        let last = stamped.map(|(meta, stamp)| (meta.id.clone(), (meta, stamp))).into_grouping_map();
        let last = last.max_by_key(|_, (_, stamp)| stamp.at);
        let gone: HashMap<_, _> =
            last.into_iter().filter_map(|(id, (meta, stamp))| Some((id, self.deletion(meta, stamp)?))).collect();
        let mut kept = Vec::new();
        seen.objects.retain_mut(|object| {
            let deleted = gone.get(&object.meta().id).filter(|_| Stamp::of(object.meta()).is_some());
            let Some(&deleted) = deleted else { return true };
            object.meta_mut().deleted = Some(Moment::dated(deleted));
            kept.extend(has_own_count(object.as_ref()).then(|| object.meta().id.clone()));
            has_own_count(object.as_ref())
        });
        // Whoever asks about an autoscaler asks about the workload of its name too, and a Rollout may run another's pods.
        let asked = self.query.kind().filter(Kind::is_scalable);
        let is_of_other_kind =
            |id: &ObjectRef| id.kind != Kind::Rollout && asked.as_ref().is_some_and(|asked| *asked != id.kind);
        kept.retain(|id| self.query.has_name_and_scope_of(id) && !is_of_other_kind(id));
        if let Some(first) = kept.iter().min() {
            let names = words::list_some(kept.iter().sorted_unstable().dedup(), 5);
            let summary = format!("Deleted during the recording, and described here as last seen: {names}.");
            seen.gaps.push(Gap::new(Source::Objects, summary, shell::kubectl_on(first, "get", &[])));
        }
    }

    fn deletion(&self, meta: &Meta, newest: Stamp) -> Option<Timestamp> {
        let list = |namespace| self.lists.get(&(meta.api_version.to_string(), meta.id.kind.clone(), namespace));
        let listed = list(None).max(list(meta.id.namespace.clone())).copied();
        if newest.how == Seen::Deleted { Some(newest.at) } else { listed.filter(|listed| *listed > newest.at) }
    }
}

/// Whether it is a workload whose count no Deployment or the like sets.
pub fn has_own_count(object: &dyn Object) -> bool {
    !object.meta().is_part() && object.downcast::<Workload>().is_some_and(|workload| workload.replicas.get().is_some())
}

/// The times in which `watch` could not follow the cluster.
pub fn missed(breaks: &[(Timestamp, Timestamp)], doctor: &str) -> Gap {
    let span = |(from, to): &(Timestamp, Timestamp)| format!("from {from:.0} to {to:.0}");
    let summary = format!(
        "The cluster was not watched {}. Changes that undid each other then may be missing.",
        words::list_some(breaks.iter().map(span), 3)
    );
    Gap::new(Source::Objects, summary, format!("# The audit log has every change. To find it:\n{doctor}"))
}
