//! What was seen: typed, indexed, and each fact with its origin.
//!
//! Readers fill a [`Collector`]. Building it gives every record a namespace and a place in time, drops copies, and
//! groups objects into families. The result is immutable.

pub mod cluster;
mod collector;
mod copies;
mod family;
mod invocation;
mod kinship;
mod lookup;
mod nameless;
mod namespaces;
mod subject;
mod timebase;

use std::any::{Any, TypeId};
use std::ops::Range;

use foldhash::HashMap;
use jiff::Timestamp;

pub use collector::{Collector, Coverage, Listing, Skipped};
pub use copies::retain_marked;
pub use family::Family;
pub use invocation::Invocation;
pub use kinship::{LONGEST_CHAIN, Naming, maker_of_pod};
pub use nameless::{NAMELESS, only_object};
pub use subject::{Query, SubjectError, typed_subject};
pub use timebase::Present;

use crate::base::{Gap, Kind, ObjectRef, Source, Text};
use crate::objects::hpa::Hpa;
use crate::objects::writers::{ScaledObject, scaled_object_of};
use crate::objects::{Event, Object, Write};

/// Where one object's records lie in the sorted lists.
#[derive(Debug, Default)]
struct Records {
    objects: Range<usize>,
    events: Range<usize>,
    writes: Range<usize>,
}

/// A namespace, and the places of its objects.
type InNamespace = (Option<Text>, Vec<usize>);

#[derive(Debug)]
pub struct Evidence {
    seen: Collector,
    /// Everything that any record names, in order.
    ids: Vec<ObjectRef>,
    records: HashMap<ObjectRef, Records>,
    /// The best snapshot of each object, by type and namespace.
    best: HashMap<TypeId, Vec<InNamespace>>,
    kinship: kinship::Kinship,
    lookup: lookup::Lookup,
    now: Timestamp,
    is_now_exact: bool,
}

impl Evidence {
    pub fn build(mut seen: Collector, present: Present) -> Self {
        nameless::adopt(&mut seen);
        namespaces::fill_in(&mut seen);
        let now = timebase::settle(&mut seen, present);
        copies::sort_and_drop(&mut seen);

        let mut records = HashMap::<ObjectRef, Records>::default();
        index(&mut records, &seen.objects, |object| &object.meta().id, |records| &mut records.objects);
        index(&mut records, &seen.events, |event| &event.subject, |records| &mut records.events);
        index(&mut records, &seen.writes, |write| &write.subject, |records| &mut records.writes);
        for id in &seen.mentions {
            records.entry(id.clone()).or_default();
        }
        let mut evidence = Self {
            best: best_snapshots(&seen.objects),
            seen,
            ids: Vec::new(),
            records,
            kinship: kinship::Kinship::default(),
            lookup: lookup::Lookup::default(),
            now,
            is_now_exact: matches!(present, Present::Exactly(_)),
        };
        evidence.kinship = kinship::Kinship::of(&evidence);
        let unrecorded = evidence.kinship.parents().filter(|parent| !evidence.records.contains_key(parent));
        evidence.ids = evidence.records.keys().chain(unrecorded).cloned().collect();
        evidence.ids.sort_unstable();
        evidence.ids.dedup();
        evidence
    }

    /// The present: the given or live time, or else the latest that the evidence shows.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// False for files without `--now`: the true present may then be much later, so nothing is known to be young
    /// by its date. An age from a table is exact all the same.
    pub fn is_now_exact(&self) -> bool {
        self.is_now_exact
    }

    /// The best snapshot of one object.
    pub fn get<T: Object>(&self, id: &ObjectRef) -> Option<&T> {
        self.snapshots(id).next()
    }

    /// Every way in which one object was seen, best first: observed, described, a row, then manifests.
    pub fn snapshots<T: Object>(&self, id: &ObjectRef) -> impl Iterator<Item = &T> + use<'_, T> {
        self.objects_named(id).filter_map(<dyn Object>::downcast)
    }

    /// Like [`Self::snapshots`], whatever the type.
    pub fn objects_named(&self, id: &ObjectRef) -> impl Iterator<Item = &dyn Object> + use<'_> {
        self.part(&self.seen.objects, id, |records| &records.objects).iter().map(AsRef::as_ref)
    }

    /// The best snapshot of every object of a type.
    pub fn all<T: Object>(&self) -> impl Iterator<Item = &T> {
        self.best_by_namespace::<T>().iter().flat_map(|(_, places)| self.at(places))
    }

    pub fn in_namespace<T: Object>(&self, namespace: Option<&str>) -> impl Iterator<Item = &T> + use<'_, T> {
        let groups = self.best_by_namespace::<T>();
        let found = groups.binary_search_by(|(name, _)| name.as_deref().cmp(&namespace));
        self.at(found.map_or(&[], |place| &groups[place].1))
    }

    /// Whether every object of this kind was seen, so that one that is missing does not exist.
    pub fn has_all(&self, kind: &Kind, namespace: Option<&str>) -> bool {
        self.listing(kind, namespace).is_some()
    }

    pub fn listing(&self, kind: &Kind, namespace: Option<&str>) -> Option<&Listing> {
        let covers = |listing: &Listing| listing.namespace.is_none() || listing.namespace.as_deref() == namespace;
        self.seen.listings.iter().find(|listing| listing.kind == *kind && covers(listing))
    }

    /// Oldest first, by last occurrence; those without a time come first, in the order read.
    pub fn events_of(&self, id: &ObjectRef) -> &[Event] {
        self.part(&self.seen.events, id, |records| &records.events)
    }

    /// By subject, then as [`Self::events_of`].
    pub fn events(&self) -> &[Event] {
        &self.seen.events
    }

    /// Oldest first.
    pub fn writes_to(&self, id: &ObjectRef) -> &[Write] {
        self.part(&self.seen.writes, id, |records| &records.writes)
    }

    /// Whether an event or an audited write is about it.
    pub fn is_recorded(&self, id: &ObjectRef) -> bool {
        !self.events_of(id).is_empty() || !self.writes_to(id).is_empty()
    }

    /// An HPA as each audited write left it, oldest first.
    pub fn hpa_states(&self, id: &ObjectRef) -> impl DoubleEndedIterator<Item = (&Write, &Hpa)> + use<'_> {
        self.writes_to(id).iter().filter_map(|write| Some((write, write.hpa_left()?)))
    }

    pub fn controller_of(&self, id: &ObjectRef) -> Option<ObjectRef> {
        self.objects_named(id).find_map(|object| object.meta().controller_id())
    }

    /// Everything that the evidence names, in order.
    pub fn ids(&self) -> &[ObjectRef] {
        &self.ids
    }

    pub fn ids_of(&self, kind: &Kind) -> &[ObjectRef] {
        let ids = &self.ids;
        &ids[ids.partition_point(|id| id.kind < *kind)..ids.partition_point(|id| id.kind <= *kind)]
    }

    /// The family that an object belongs to.
    pub fn family(&self, id: &ObjectRef) -> Family<'_> {
        Family::new(self, self.root_of(id).clone())
    }

    /// The workload at the head of an object's family, or the object itself.
    pub fn root_of<'a>(&'a self, id: &'a ObjectRef) -> &'a ObjectRef {
        self.kinship.root_of(id)
    }

    /// One step towards the root: a pod's ReplicaSet, an HPA's target.
    pub fn parent_of(&self, id: &ObjectRef) -> Option<&ObjectRef> {
        self.kinship.parent_of(id)
    }

    /// The ScaledObject that made this HPA: by its owner or, where the HPA itself was not seen, by its name.
    pub fn scaled_object_behind(&self, hpa: &ObjectRef) -> Option<ObjectRef> {
        let mut views = self.objects_named(hpa).peekable();
        match views.peek() {
            _ if hpa.kind != Kind::Hpa => None,
            Some(_) => views.find_map(|view| scaled_object_of(view.meta())),
            None => ScaledObject::by_name_of(hpa),
        }
    }

    pub fn coverage(&self) -> &[Coverage] {
        &self.seen.coverage
    }

    /// The last time that this class of evidence reaches.
    pub fn end_of(&self, source: Source) -> Option<Timestamp> {
        self.seen.coverage.iter().find(|coverage| coverage.source == source)?.to
    }

    pub fn has_read(&self, source: Source) -> bool {
        self.seen.coverage.iter().any(|coverage| coverage.source == source)
    }

    /// What was asked for and refused.
    pub fn gaps(&self) -> &[Gap] {
        &self.seen.gaps
    }

    pub fn skipped(&self) -> &[Skipped] {
        &self.seen.skipped
    }

    pub fn cluster(&self) -> &cluster::ClusterFacts {
        &self.seen.cluster
    }

    fn part<'a, T>(&self, list: &'a [T], id: &ObjectRef, range: impl Fn(&Records) -> &Range<usize>) -> &'a [T] {
        // Most evidence lacks some class of record altogether, and every rule asks for it.
        let records = if list.is_empty() { None } else { self.records.get(id) };
        records.map_or(&[], |records| &list[range(records).clone()])
    }

    fn best_by_namespace<T: Object>(&self) -> &[InNamespace] {
        self.best.get(&TypeId::of::<T>()).map_or(&[], Vec::as_slice)
    }

    fn at<'a, T: Object>(&'a self, places: &'a [usize]) -> impl Iterator<Item = &'a T> {
        places.iter().filter_map(|&place| self.seen.objects[place].downcast())
    }

    /// The latest [`Event::scheduling_refusal`] of a pod.
    pub fn last_scheduling_refusal(&self, pod: &ObjectRef) -> Option<(&str, bool)> {
        self.events_of(pod).iter().rev().find_map(Event::scheduling_refusal)
    }
}

fn index<T>(
    records: &mut HashMap<ObjectRef, Records>,
    sorted: &[T],
    id: impl Fn(&T) -> &ObjectRef,
    list: impl Fn(&mut Records) -> &mut Range<usize>,
) {
    let mut start = 0;
    for run in sorted.chunk_by(|a, b| id(a) == id(b)) {
        *list(records.entry(id(&run[0]).clone()).or_default()) = start..start + run.len();
        start += run.len();
    }
}

fn best_snapshots(sorted: &[Box<dyn Object>]) -> HashMap<TypeId, Vec<InNamespace>> {
    let mut by_type = HashMap::<TypeId, Vec<usize>>::default();
    for (place, object) in sorted.iter().enumerate() {
        let places = by_type.entry((object.as_ref() as &dyn Any).type_id()).or_default();
        if places.last().is_none_or(|&last| sorted[last].meta().id != object.meta().id) {
            places.push(place);
        }
    }
    let namespace = |place: &usize| &sorted[*place].meta().id.namespace;
    let group = |mut places: Vec<usize>| {
        places.sort_by_key(namespace);
        let runs = places.chunk_by(|a, b| namespace(a) == namespace(b));
        runs.map(|run| (namespace(&run[0]).clone(), run.to_vec())).collect()
    };
    by_type.into_iter().map(|(type_id, places)| (type_id, group(places))).collect()
}
