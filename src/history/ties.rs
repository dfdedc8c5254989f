//! Orders a repeat among the changes that share its last time, as whole seconds and a table's minutes make many do.

use std::collections::BTreeSet;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{Change, Sighting};

#[derive(Default)]
pub struct Ties {
    /// When any source last saw each repeat, by its place.
    last_seen: HashMap<usize, Timestamp>,
    /// The counts that the last of some repeats left, and went to, with its time.
    left: BTreeSet<(Timestamp, i32)>,
    reached: BTreeSet<(Timestamp, i32)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    Before,
    Unknown,
    After,
}

impl Ties {
    /// Notes a sighting of the repeat at `place`.
    pub fn saw(&mut self, place: usize, sighting: &Sighting) {
        let Some(last) = sighting.last.map(|last| last.at) else { return };
        self.last_seen.entry(place).and_modify(|seen| *seen = last.max(*seen)).or_insert(last);
        self.left.extend(sighting.from.map(|from| (last, from)));
        self.reached.insert((last, sighting.to));
    }

    /// Single changes that follow on from each other go to the same side of a repeat.
    pub fn extend_along(&mut self, changes: &[Change]) {
        let singles = changes.iter().filter(|change| change.count == 1);
        let steps = singles.filter_map(|change| Some((change.place()?.at, change.from?, change.to?)));
        for (at, from, to) in steps.clone() {
            if self.reached.contains(&(at, from)) && !self.left.contains(&(at, to)) {
                self.reached.insert((at, to));
            }
        }
        for (at, from, to) in steps.rev() {
            if self.left.contains(&(at, to)) && !self.reached.contains(&(at, from)) {
                self.left.insert((at, from));
            }
        }
    }

    /// A repeat whose effect was seen later is the later. A single change goes where its counts fit.
    pub fn rank(&self, place: usize, change: &Change) -> (Option<Timestamp>, Turn) {
        let time = change.place().map(|time| time.at);
        let is_in = |set: &BTreeSet<_>, count: Option<i32>| time.zip(count).is_some_and(|end| set.contains(&end));
        match self.last_seen.get(&place) {
            Some(seen) => (time.max(Some(*seen)), Turn::Unknown),
            None if is_in(&self.left, change.to) => (time, Turn::Before),
            None if is_in(&self.reached, change.from) => (time, Turn::After),
            None => (time, Turn::Unknown),
        }
    }
}
