//! However many sources saw a change, it is listed once.
//!
//! Each sighting joins the change that agrees with it in time, counts and writer, or else becomes a new change. The
//! surest sources are added first, as a change keeps what it already knows.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::ties::Ties;
use super::{Cause, Change, LAG, Sighting};
use crate::base::{Confidence, Moment, ObjectRef, may_be_same};

/// How far two records of one write may lie apart, beyond their rounding.
const MARGIN: SignedDuration = SignedDuration::from_secs(3);

pub struct Merger<'a> {
    subject: &'a ObjectRef,
    changes: Vec<Change>,
    /// Changes of one instant, by time.
    instants: BTreeSet<(Timestamp, usize)>,
    /// Repeats and changes with only bounds, by their last time.
    spans: BTreeSet<(Timestamp, usize)>,
    longest_span: SignedDuration,
    /// Changes with an unknown end.
    unplaced: Vec<usize>,
    widest_slack: SignedDuration,
    /// The batch that last joined each change. A source's two lines are two changes.
    joined_by: Vec<usize>,
    batch: usize,
    ties: Ties,
}

impl<'a> Merger<'a> {
    pub fn new(subject: &'a ObjectRef, spine: Vec<Change>) -> Self {
        let mut merger = Self {
            subject,
            changes: Vec::new(),
            instants: BTreeSet::new(),
            spans: BTreeSet::new(),
            longest_span: SignedDuration::ZERO,
            unplaced: Vec::new(),
            widest_slack: SignedDuration::ZERO,
            joined_by: Vec::new(),
            batch: 0,
            ties: Ties::default(),
        };
        for change in spine {
            merger.push(change);
        }
        merger
    }

    /// What writers say of their own writes. One write may be told twice, by a log line and an event.
    pub fn add_accounts(&mut self, mut accounts: Vec<Sighting>) {
        accounts.sort_by_key(|account| (account.count > 1, account.from.is_none()));
        for account in accounts {
            self.batch += 1;
            self.add(account, MARGIN);
        }
    }

    /// What one source saw controllers do as a result.
    pub fn add_effects(&mut self, mut effects: Vec<Sighting>) {
        self.batch += 1;
        effects.sort_by_key(|effect| effect.count > 1);
        for effect in effects {
            self.add(effect, LAG);
        }
    }

    /// Effects worked out from pods, which also come and go for other reasons.
    pub fn add_hints(&mut self, mut hints: Vec<Sighting>) {
        self.batch += 1;
        for hint in hints.iter_mut().filter(|hint| self.is_borne_out(hint)) {
            (hint.confidence, hint.why) = (Confidence::Likely, None);
        }
        let outranked: Vec<_> = hints.iter().map(|hint| self.outranks(hint)).collect();
        for (hint, is_outranked) in hints.into_iter().zip(outranked) {
            if !is_outranked || !self.matches(&hint, LAG).is_empty() {
                self.add(hint, LAG);
            }
        }
    }

    /// Whether a known writer's next change starts from the hinted count.
    fn is_borne_out(&self, hint: &Sighting) -> bool {
        let (_, after) = self.around(hint);
        hint.from > Some(0) && after.is_some_and(|after| after.cause != Cause::Unknown && after.from == Some(hint.to))
    }

    /// Any change outranks a doubtful hint, and two that follow on from each other leave no room for one between.
    fn outranks(&self, hint: &Sighting) -> bool {
        let (before, after) = self.around(hint);
        let is_unbroken =
            before.and_then(|before| before.to).is_some_and(|to| after.and_then(|after| after.from) == Some(to));
        is_unbroken || (hint.confidence == Confidence::Possible && !self.changes.is_empty())
    }

    /// Differences between two counts, which may sum up several changes. They yield to any change in their time.
    pub fn add_net_changes(&mut self, mut differences: Vec<Sighting>) {
        self.batch += 1;
        differences.retain_mut(|difference| {
            let is_known = !self.matches(difference, LAG).is_empty();
            // The known change may be only the last of those that it sums up.
            if is_known && difference.is_bounded {
                difference.from = None;
            }
            is_known
                || self.overlapping(difference, SignedDuration::ZERO).all(|place| self.is_before(place, difference))
        });
        self.add_effects(differences);
    }

    /// Whether a change leads up to a sighting.
    fn is_before(&self, place: usize, sighting: &Sighting) -> bool {
        self.changes[place].count == 1 && self.changes[place].to == sighting.from
    }

    /// Oldest first. Audited writes keep their order, which may overrule their clocks.
    pub fn finish(mut self) -> Vec<Change> {
        self.ties.extend_along(&self.changes);
        let (mut latest, mut places) = (None, 0..);
        self.changes.sort_by_cached_key(|change| {
            let (time, place) = (change.place().map(|time| time.at), places.next());
            if !change.is_audited() {
                return (time, place.map(|place| self.ties.rank(place, change)));
            }
            latest = latest.max(time);
            (latest, None)
        });
        self.changes
    }

    fn push(&mut self, change: Change) {
        let place = self.changes.len();
        match change.place() {
            Some(time) if change.count == 1 && change.time.is_some() => {
                self.instants.insert((time.at, place));
                self.widest_slack = self.widest_slack.max(time.slack);
            }
            Some(last) => {
                let first = change.earliest.unwrap_or(last);
                self.spans.insert((last.at, place));
                self.longest_span = self.longest_span.max(last.at.duration_since(first.at));
                self.widest_slack = self.widest_slack.max(last.slack).max(first.slack);
            }
            None => self.unplaced.push(place),
        }
        self.joined_by.push(self.batch);
        self.changes.push(change);
    }

    fn add(&mut self, sighting: Sighting, lag: SignedDuration) {
        let mut matches = self.matches(&sighting, lag);
        if sighting.count == 1 {
            matches = Vec::from_iter(self.nearest(&matches, sighting.last));
        } else {
            // A write whose count was not logged fits any repeat, so only the two known ends can claim one.
            let ends = [sighting.first, sighting.last].map(|end| self.nearest(&matches, end));
            matches.retain(|place| self.changes[*place].to.is_some() || ends.contains(&Some(*place)));
        }
        for &place in &matches {
            self.joined_by[place] = self.batch;
            if self.changes[place].count > 1 {
                self.ties.saw(place, &sighting);
            }
            join(&mut self.changes[place], &sighting);
        }
        let unknown = if matches.is_empty() { Some(sighting) } else { self.remainder(sighting, &matches, lag) };
        if let Some(new) = unknown.filter(|new| new.writer.is_some() || !self.is_audited_as_unchanged(new)) {
            if new.count > 1 {
                self.ties.saw(self.changes.len(), &new);
            }
            self.push(change_from(self.subject, &new));
        }
    }

    /// The repeats that the joined changes do not account for, if one of their two known ends stands alone.
    fn remainder(&self, mut sighting: Sighting, joined: &[usize], lag: SignedDuration) -> Option<Sighting> {
        let joined = || joined.iter().map(|place| &self.changes[*place]);
        let is_matched = |end: Option<Moment>| {
            let mut ends = joined().flat_map(|change| [change.time, change.earliest]).flatten();
            end.is_none_or(|end| ends.any(|time| time.is_near(end, lag)))
        };
        sighting.count = sighting.count.checked_sub(Change::occurrences(joined())).filter(|left| *left > 0)?;
        match (is_matched(sighting.first), is_matched(sighting.last)) {
            (true, true) => return None,
            (false, true) if sighting.count == 1 => sighting.last = sighting.first,
            (false, true) => sighting.last = joined().filter_map(Change::start).min(),
            (_, false) => sighting.first = sighting.first.filter(|_| sighting.count > 1),
        }
        Some(sighting)
    }

    fn nearest(&self, places: &[usize], time: Option<Moment>) -> Option<usize> {
        let distance =
            |place: &usize| self.changes[*place].time.zip(time).map(|(a, b)| a.at.duration_since(b.at).abs());
        places.iter().copied().min_by_key(|place| distance(place).unwrap_or(SignedDuration::MAX))
    }

    fn matches(&self, sighting: &Sighting, lag: SignedDuration) -> Vec<usize> {
        let is_free = |place: usize| self.joined_by[place] != self.batch || self.changes[place].count > 1;
        self.overlapping(sighting, lag)
            .filter(|&place| is_free(place) && agrees(&self.changes[place], sighting))
            .collect()
    }

    /// The changes that may lie in a sighting's time, or up to `lag` before it.
    fn overlapping(&self, sighting: &Sighting, lag: SignedDuration) -> impl Iterator<Item = usize> {
        let (start, end) = match (sighting.first.or(sighting.last), sighting.last) {
            (Some(first), Some(last)) => (first.shifted(-first.slack - lag).at, last.shifted(last.slack + MARGIN).at),
            _ => (Timestamp::MIN, Timestamp::MAX),
        };
        let overlaps = move |change: &Change| {
            change.start().is_none_or(|first| first.earliest() <= end)
                && change.place().is_none_or(|last| last.latest() >= start)
        };
        let widened = |time: Timestamp, by| time.checked_add(by).unwrap_or(time);
        let ending_within = |more| {
            (widened(start.min(end), -self.widest_slack), 0)..=(widened(end, self.widest_slack + more), usize::MAX)
        };
        let near = self
            .instants
            .range(ending_within(SignedDuration::ZERO))
            .chain(self.spans.range(ending_within(self.longest_span)));
        let places = near.map(|(_, place)| *place).chain(self.unplaced.iter().copied());
        places.filter(move |place| overlaps(&self.changes[*place]))
    }

    /// A ReplicaSet that moves to the count that the audit log already has in force was only catching up.
    fn is_audited_as_unchanged(&self, effect: &Sighting) -> bool {
        let (Some(before), Some(after)) = self.around(effect) else { return false };
        before.is_audited() && after.is_audited() && before.to == Some(effect.to) && after.from == before.to
    }

    /// The changes just before and just after a sighting.
    fn around(&self, sighting: &Sighting) -> (Option<&Change>, Option<&Change>) {
        let Some(time) = sighting.last.filter(|_| sighting.count == 1) else { return (None, None) };
        let change = |(_, place): &(Timestamp, usize)| &self.changes[*place];
        let time = (time.at, 0);
        (self.instants.range(..time).next_back().map(change), self.instants.range(time..).next().map(change))
    }
}

fn agrees(change: &Change, sighting: &Sighting) -> bool {
    let is_same_writer = match (change.writer, sighting.writer) {
        (Some(known), Some(teller)) => known.cause == teller.cause || known.is_run_by_hand == teller.is_run_by_hand,
        _ => true,
    };
    // An HPA's repeated events overlap in time, and only their reasons tell them apart.
    let are_two_series = change.cause == Cause::Hpa
        && change.count.max(sighting.count) > 1
        && change.why.as_ref().zip(sighting.writer.and(sighting.why.as_ref())).is_some_and(|(a, b)| a != b);
    // A ReplicaSet's own `from` may lag behind its Deployment's, so only a writer's has to agree.
    may_be_same(change.to, Some(sighting.to))
        && (sighting.writer.is_none() || may_be_same(change.from, sighting.from))
        && is_same_writer
        && !are_two_series
}

fn join(change: &mut Change, sighting: &Sighting) {
    change.to = Some(sighting.to);
    if change.cause != Cause::Created && change.from.is_none() && change.count <= sighting.count {
        change.from = sighting.from;
    }
    if change.time.is_none() && sighting.count == 1 && !sighting.is_bounded && sighting.last.is_some() {
        (change.time, change.earliest, change.latest) = (sighting.last, None, None);
    }
    if let Some(writer) = sighting.writer.filter(|_| change.writer.is_none() && change.cause != Cause::Created) {
        change.attribute(writer);
    }
    // A write that may have asked for what already was is now seen to have had an effect.
    if change.is_audited() && change.confidence == Confidence::Likely && sighting.writer.is_some() {
        change.confidence = sighting.confidence.max(change.confidence);
    }
    // Another source may show enough to rule out the other story.
    if change.cause == Cause::Unknown && change.why.is_some() && sighting.confidence > change.confidence {
        (change.confidence, change.why) = (sighting.confidence, None);
    }
    change.actor.via = change.actor.via.take().or_else(|| sighting.via.clone());
    change.why = change.why.take().or_else(|| sighting.writer.and(sighting.why.clone()));
    change.cite(&sighting.origin);
}

fn change_from(subject: &ObjectRef, sighting: &Sighting) -> Change {
    let mut change = Change::new(subject, sighting.confidence, sighting.origin.clone());
    change.time = sighting.last.filter(|_| !sighting.is_bounded);
    (change.count, change.why) = (sighting.count, sighting.why.clone());
    if sighting.count > 1 || sighting.is_bounded {
        (change.earliest, change.latest) = (sighting.first, sighting.last);
    }
    join(&mut change, sighting);
    change
}
