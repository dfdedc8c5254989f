//! Records as readers find them, before they are put in order.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cluster::ClusterFacts;
use crate::base::{Gap, Kind, ObjectRef, Origin, Source, SourceName, Text, Window};
use crate::objects::{Event, Object, Pod, Write};

#[derive(Clone, Debug, Default)]
pub struct Collector {
    pub objects: Vec<Box<dyn Object>>,
    pub events: Vec<Event>,
    pub writes: Vec<Write>,
    /// Objects known only by name, from records that say nothing else of use.
    pub mentions: Vec<ObjectRef>,
    pub listings: Vec<Listing>,
    pub coverage: Vec<Coverage>,
    pub gaps: Vec<Gap>,
    pub skipped: Vec<Skipped>,
    pub cluster: ClusterFacts,
}

impl Collector {
    pub fn add(&mut self, object: impl Object) {
        self.objects.push(Box::new(object));
    }

    /// A log names one object many times in a row.
    pub fn mention(&mut self, id: ObjectRef) {
        if self.mentions.last() != Some(&id) {
            self.mentions.push(id);
        }
    }

    /// Notes that a class of evidence was read, and that it reaches to `time`, whether or not the record is kept.
    pub fn cover(&mut self, source: Source, time: Option<Timestamp>) {
        let place = self.coverage.iter().position(|coverage| coverage.source == source).unwrap_or_else(|| {
            self.coverage.push(Coverage { source, from: None, to: None });
            self.coverage.len() - 1
        });
        if let Some(time) = time {
            let coverage = &mut self.coverage[place];
            Window { since: coverage.from, until: coverage.to } = coverage.window().stretched_to(time);
        }
    }

    /// Counts something that could not be used. Equal reasons in one source add up.
    pub fn skip(&mut self, skipped: Skipped) {
        let same = |known: &&mut Skipped| known.source == skipped.source && known.reason == skipped.reason;
        // One source's entries lie together, so a folder of many files need not be searched.
        match self.skipped.iter_mut().rev().take(64).find(same) {
            Some(known) => {
                known.count += skipped.count;
                known.line = known.line.into_iter().chain(skipped.line).min();
            }
            None => self.skipped.push(skipped),
        }
    }

    pub fn merge(&mut self, other: Self) {
        let Self { objects, events, writes, mentions, listings, coverage, gaps, skipped, cluster } = other;
        append(&mut self.objects, objects);
        append(&mut self.events, events);
        append(&mut self.writes, writes);
        self.mentions.extend(mentions);
        self.listings.extend(listings);
        self.gaps.extend(gaps);
        self.cluster.merge(&cluster);
        for Coverage { source, from, to } in coverage {
            self.cover(source, from);
            self.cover(source, to);
        }
        for skipped in skipped {
            self.skip(skipped);
        }
    }

    /// The subject of every record.
    pub(super) fn ids(&self) -> impl Iterator<Item = &ObjectRef> {
        let objects = self.objects.iter().map(|object| &object.meta().id);
        let events = self.events.iter().map(|event| &event.subject);
        objects.chain(events).chain(self.writes.iter().map(|write| &write.subject)).chain(&self.mentions)
    }

    pub(super) fn ids_mut(&mut self) -> impl Iterator<Item = &mut ObjectRef> {
        let objects = self.objects.iter_mut().map(|object| &mut object.meta_mut().id);
        let events = self.events.iter_mut().map(|event| &mut event.subject);
        objects.chain(events).chain(self.writes.iter_mut().map(|write| &mut write.subject)).chain(&mut self.mentions)
    }

    /// Whether nothing at all was recognised.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
            && self.events.is_empty()
            && self.writes.is_empty()
            && self.mentions.is_empty()
            && self.listings.is_empty()
            && self.coverage.is_empty()
    }

    /// The names of the nodes that its pods are on, with repeats.
    pub fn pod_hosts(&self) -> impl Iterator<Item = &Text> {
        self.objects.iter().filter_map(|object| object.downcast::<Pod>()?.node.get())
    }
}

/// Spares a long list the copy into an empty one.
fn append<T>(list: &mut Vec<T>, more: Vec<T>) {
    if list.is_empty() { *list = more } else { list.extend(more) }
}

/// Proof that every object of a kind was seen: an unfiltered live list, or `No resources found`.
#[derive(Clone, Debug)]
pub struct Listing {
    pub kind: Kind,
    /// `None` for every namespace.
    pub namespace: Option<Text>,
    pub origin: Origin,
}

/// A class of evidence that was read, and the times that it spans.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Coverage {
    pub source: Source,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
}

impl Coverage {
    pub fn window(&self) -> Window {
        Window { since: self.from, until: self.to }
    }
}

/// Input that could not be used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipped {
    pub source: SourceName,
    /// Of the first.
    pub line: Option<u64>,
    pub count: u64,
    /// What it was: `a damaged or cut line`, `not a format that holds scaling evidence`.
    pub reason: String,
}

impl Skipped {
    pub fn new(source: &SourceName, line: Option<u64>, reason: impl Into<String>) -> Self {
        Self { source: source.clone(), line, count: 1, reason: reason.into() }
    }
}

/// `audit.log:12: a damaged or cut record (3 in all)`
impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", Origin::new(&self.source, self.line, ""), self.reason)?;
        if self.count > 1 { write!(f, " ({} in all)", self.count) } else { Ok(()) }
    }
}
