//! What each ReplicaSet held at each place in a track, worked out once.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use jiff::SignedDuration;

use super::lives::Life;
use super::tracks::{End, Hole, TrackKind};
use super::{ONE_SYNC, Resize, are_near};
use crate::evidence::Family;
use crate::objects::Workload;

/// Bounds the work on resizes without a time, which are all near each other.
const NEIGHBOURS: usize = 32;
/// Well within the hour that events last.
const UNEXPIRED: SignedDuration = SignedDuration::from_mins(30);

pub struct Sets<'a> {
    pub resizes: &'a [Resize],
    kind: TrackKind,
    records: HashMap<&'a str, Record<'a>>,
    /// For each place: how many other ReplicaSets had pods.
    company: Vec<usize>,
    /// For each place: how many others had been emptied, and are next seen with pods.
    refilled_unseen: Vec<usize>,
    /// For each place: the last resize of another ReplicaSet that was left with pods, and whose emptying is lost.
    last_lost: Vec<Option<&'a Resize>>,
    /// For each place: how many up to it follow a hole.
    holes: Vec<usize>,
}

/// All that is known of one ReplicaSet.
#[derive(Default)]
struct Record<'a> {
    places: Vec<usize>,
    object: Option<&'a Workload>,
}

impl<'a> Sets<'a> {
    pub fn new(family: &Family<'a>, life: Life<'a>, kind: TrackKind) -> Self {
        let resizes = life.resizes;
        let mut records = HashMap::<&str, Record<'a>>::default();
        for (place, resize) in resizes.iter().enumerate() {
            records.entry(&resize.replica_set).or_default().places.push(place);
        }
        for object in family.replica_sets().filter(|set| life.is_observed && !set.meta.is_manifest()) {
            records.entry(&object.meta.id.name).or_default().object = Some(object);
        }
        let holes = running_sum(resizes.iter().map(|resize| resize.hole.is_some().into()));
        let (company, refilled_unseen, last_lost) = Default::default();
        let mut sets = Self { resizes, kind, records, company, refilled_unseen, last_lost, holes };
        sets.company = sets.count_spans(Self::spans_with_pods);
        sets.refilled_unseen = sets.count_spans(Self::spans_refilled_unseen);
        sets.last_lost = sets.find_lost();
        sets
    }

    /// How many other ReplicaSets had pods at this place.
    pub fn company(&self, place: usize) -> usize {
        self.company[place]
    }

    pub fn last_lost(&self, place: usize) -> Option<&'a Resize> {
        self.last_lost[place]
    }

    /// Whether steps of a rollout may be lost just before this place, with no object to make up for them.
    pub fn is_patchy(&self, place: usize) -> bool {
        let resize = &self.resizes[place];
        let follows_loss = resize.hole == Some(Hole::Combined) || self.last_lost(place).is_some();
        self.refilled_unseen[place] > 0 || (follows_loss && self.records.len() > 1 && self.object(resize).is_none())
    }

    /// Whether a ReplicaSet may have had pods before this, its first resize. Releases that state sizes leave out
    /// only a 0.
    pub fn may_have_had_pods(&self, place: usize) -> bool {
        let resize = &self.resizes[place];
        let created = self.object(resize).and_then(|set| set.meta.created);
        let is_new = created.zip(resize.time).is_some_and(|(created, time)| created.is_near(time, ONE_SYNC));
        resize.had_pods() || (resize.to > 1 && !is_new && self.resizes.iter().all(|resize| resize.from.is_none()))
    }

    /// The last sizes of all ReplicaSets together.
    pub fn pods_at_end(&self) -> i32 {
        let last_places = self.records.values().filter_map(|record| record.places.last());
        last_places.fold(0, |sum, place| sum.saturating_add(self.resizes[*place].to))
    }

    pub fn object(&self, resize: &Resize) -> Option<&'a Workload> {
        self.records.get(resize.replica_set.as_str())?.object
    }

    /// Resizes of other ReplicaSets at about the same time.
    pub fn neighbours(&self, place: usize, margin: SignedDuration) -> impl Iterator<Item = &'a Resize> {
        let resize = &self.resizes[place];
        let is_near = move |other: &&Resize| are_near(other.time, resize.time, margin);
        let before = self.resizes[..place].iter().rev().take(NEIGHBOURS).take_while(is_near);
        let after = self.resizes[place + 1..].iter().take(NEIGHBOURS).take_while(is_near);
        before.chain(after).filter(|other| other.replica_set != resize.replica_set)
    }

    /// The places of the same ReplicaSet's resizes before and after this one.
    pub fn siblings(&self, place: usize) -> (Option<usize>, Option<usize>) {
        let places = &self.records[self.resizes[place].replica_set.as_str()].places;
        let (before, rest) = places.split_at(places.partition_point(|other| *other < place));
        (before.last().copied(), rest.get(1).copied())
    }

    /// The same ReplicaSet's resize before this one, if nothing can have come between.
    pub fn previous(&self, place: usize) -> Option<&'a Resize> {
        let previous = &self.resizes[self.siblings(place).0.filter(|before| self.is_whole(*before, place))?];
        // An event remembers its first occurrence long after those that followed it have expired.
        let is_remembered = matches!(previous.repeats, Some((_, End::First)));
        (!is_remembered || are_near(previous.time, self.resizes[place].time, UNEXPIRED)).then_some(previous)
    }

    /// Whether nothing is missing between two places.
    pub fn is_whole(&self, first: usize, last: usize) -> bool {
        self.holes[first] == self.holes[last]
    }

    /// Old releases do not state it.
    pub fn size_before(&self, place: usize) -> Option<i32> {
        let resize = &self.resizes[place];
        // A later row may stand for an occurrence just before this one as well.
        let may_be_hidden = self.kind == TrackKind::Uncounted && self.siblings(place).1.is_some();
        let fits = |from: &i32| *from != resize.to && Some(resize.to > *from) == resize.is_up;
        let previous = self.previous(place).map(|previous| previous.to);
        resize.from.or(previous.filter(|from| fits(from) && (*from == 0 || !may_be_hidden)))
    }

    /// For each place: how many ReplicaSets have a span there.
    fn count_spans(&self, spans: fn(&Self, &Record<'_>) -> Vec<Range<usize>>) -> Vec<usize> {
        let mut edges = vec![0; self.resizes.len() + 1];
        for span in self.records.values().flat_map(|record| spans(self, record)) {
            edges[span.start] += 1;
            edges[span.end] -= 1;
        }
        running_sum(edges)
    }

    /// The places, other than its own, at which a ReplicaSet was above 0.
    fn spans_with_pods(&self, record: &Record<'_>) -> Vec<Range<usize>> {
        let end = self.resizes.len();
        let (Some(&first), Some(&last)) = (record.places.first(), record.places.last()) else {
            let standing = record.object.filter(|set| set.desired() > Some(0));
            return Vec::from_iter(standing.map(|set| self.place_of_creation(set)..end));
        };
        let since_hole = self.holes.partition_point(|holes| *holes < self.holes[first]);
        let opening = self.resizes[first].had_pods().then_some(since_hole..first);
        let between = record.places.iter().tuple_windows();
        let between = between.filter(|(a, b)| self.resizes[**a].to > 0 && self.resizes[**b].from != Some(0));
        let closing = (self.resizes[last].to > 0).then(|| last + 1..self.lost_at(record, last));
        opening.into_iter().chain(between.map(|(a, b)| a + 1..*b)).chain(closing).collect()
    }

    fn spans_refilled_unseen(&self, record: &Record<'_>) -> Vec<Range<usize>> {
        let pairs = record.places.iter().tuple_windows();
        pairs
            .filter(|(a, b)| self.resizes[**a].to == 0 && self.resizes[**b].had_pods())
            .map(|(a, b)| a + 1..*b)
            .collect()
    }

    fn place_of_creation(&self, set: &Workload) -> usize {
        let is_earlier = |resize: &Resize| {
            set.meta.created.zip(resize.time).is_some_and(|(created, time)| time.latest() < created.at)
        };
        self.resizes.partition_point(is_earlier)
    }

    /// From where on a ReplicaSet that its last resize left with pods may have been emptied unseen.
    fn lost_at(&self, record: &Record<'_>, last: usize) -> usize {
        let next_hole = self.holes.partition_point(|holes| *holes <= self.holes[last]);
        match record.object.and_then(Workload::desired) {
            Some(1..) => self.resizes.len(),
            Some(_) if next_hole == self.resizes.len() => last + 1,
            _ => next_hole,
        }
    }

    fn find_lost(&self) -> Vec<Option<&'a Resize>> {
        let mut lost = vec![None; self.resizes.len() + 1];
        for record in self.records.values() {
            if let Some(&last) = record.places.last().filter(|last| self.resizes[**last].to > 0) {
                let since = &mut lost[self.lost_at(record, last)];
                *since = Some(last).max(*since);
            }
        }
        let latest = lost.into_iter().scan(None, |latest, lost| {
            *latest = lost.max(*latest);
            Some(*latest)
        });
        latest.map(|last| last.map(|last| &self.resizes[last])).collect()
    }

    /// Whether this step and the one before moved two ReplicaSets the same way, and no third moved with them.
    pub fn moved_together(&self, place: usize) -> bool {
        let [.., before, step] = &self.resizes[..=place] else { return false };
        before.replica_set != step.replica_set
            && before.is_up == step.is_up
            && self.neighbours(place, ONE_SYNC).all(|third| third.replica_set == before.replica_set)
    }
}

fn running_sum(steps: impl IntoIterator<Item = isize>) -> Vec<usize> {
    let sums = steps.into_iter().scan(0_usize, |sum, step| {
        *sum = sum.saturating_add_signed(step);
        Some(*sum)
    });
    sums.collect()
}
