//! Brings ages and log clocks onto the line of dated times.
//!
//! A table's ages count from a capture that it does not date, and a klog line has no year or zone. Where the same
//! happening is also in a dated record, the difference dates the whole source.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::Collector;
use super::copies::BETWEEN_COMMANDS;
use crate::base::time::{Basis, zone_offset};
use crate::base::{Kind, Moment, ObjectRef, SourceName, Text, may_be_same};
use crate::objects::hpa::HpaMessage;
use crate::objects::{Carrier, Event, Message, Outcome, Part, WorkloadMessage, Write};

#[derive(Clone, Copy, Debug)]
pub enum Present {
    /// A live cluster, or `--now`.
    Exactly(Timestamp),
    /// The latest time in the evidence. The wall clock only lends a year to logs that stand alone.
    FromEvidence { wall_clock: Timestamp },
}

/// How far two records of one happening may lie apart, beyond their rounding.
const MARGIN: SignedDuration = SignedDuration::from_secs(2);
/// Bounds the work: a few records date a source as well as all of them.
const SAMPLE: usize = 64;

/// Returns the present.
pub fn settle(seen: &mut Collector, present: Present) -> Timestamp {
    let (given, wall_clock) = match present {
        Present::Exactly(now) => (Some(now), now),
        Present::FromEvidence { wall_clock } => (None, wall_clock),
    };
    let has_year = |time: Timestamp| Offset::UTC.to_datetime(time).year() != Moment::PLACEHOLDER_YEAR;
    let stated = latest(seen, Basis::Clock).filter(|time| has_year(*time));
    let year_of = given.or(latest(seen, Basis::Dated)).or(stated).unwrap_or(wall_clock);
    let is_alone = given.is_none() && year_of == wall_clock;
    let mut shifts = HashMap::default();
    for (_, moment) in moments(seen).filter(|(_, moment)| moment.basis == Basis::Clock) {
        let (at, hour) = (moment.at, moment.at.as_second() / 3600);
        let placed = || if has_year(at) { at } else { in_year_near(at, year_of, is_alone) };
        *moment = moment.shifted(*shifts.entry(hour).or_insert_with(|| placed().duration_since(at)));
    }
    align(seen, Basis::Clock);
    let captured = align(seen, Basis::Age);
    align_tables(seen);
    cover_events(seen);

    let shown = latest(seen, Basis::Dated).max(latest(seen, Basis::Clock)).max(earliest_capture(seen)).max(captured);
    let now = given.or(shown).unwrap_or(wall_clock);
    for (_, moment) in moments(seen).filter(|(_, moment)| moment.basis == Basis::Age) {
        *moment = moment.shifted(now.duration_since(Timestamp::UNIX_EPOCH));
    }
    now
}

/// The times that may be ages or clocks.
fn moments(seen: &mut Collector) -> impl Iterator<Item = (&SourceName, &mut Moment)> {
    let events = seen.events.iter_mut().flat_map(|event| {
        let source = &event.origin.source;
        [&mut event.first, &mut event.last].into_iter().flatten().map(move |moment| (source, moment))
    });
    let objects = seen.objects.iter_mut().filter_map(|object| {
        let meta = object.meta_mut();
        Some((&meta.origin.source, meta.created.as_mut()?))
    });
    events.chain(objects)
}

fn latest(seen: &mut Collector, basis: Basis) -> Option<Timestamp> {
    let recorded = moments(seen).filter(|(_, moment)| moment.basis == basis).map(|(_, moment)| moment.at).max();
    let covered = seen.coverage.iter().filter_map(|coverage| coverage.to);
    recorded.max(covered.chain(seen.writes.iter().map(|write| write.time)).max().filter(|_| basis == Basis::Dated))
}

/// An object's events cannot be older than the object, so its creation and their ages bound the capture.
fn earliest_capture(seen: &Collector) -> Option<Timestamp> {
    let mut oldest = HashMap::default();
    for event in &seen.events {
        if let Some(first) = event.first.or(event.last).filter(|first| first.basis == Basis::Age) {
            let age = oldest.entry(&event.subject).or_insert(SignedDuration::ZERO);
            *age = first.age(Timestamp::UNIX_EPOCH).max(*age);
        }
    }
    let metas = seen.objects.iter().map(|object| object.meta());
    metas.filter_map(|meta| meta.created?.timestamp()?.checked_add(*oldest.get(&meta.id)?).ok()).max()
}

/// The year that puts a wall-clock time nearest to `reference`; for a log on its own, not in the future.
fn in_year_near(time: Timestamp, reference: Timestamp, is_alone: bool) -> Timestamp {
    let (clock, year) = (Offset::UTC.to_datetime(time), Offset::UTC.to_datetime(reference).year());
    let years =
        (year - 4..=year + 1).filter_map(|year| Offset::UTC.to_timestamp(clock.with().year(year).build().ok()?).ok());
    let possible = years.filter(|time| !is_alone || time.duration_since(reference) < SignedDuration::from_hours(24));
    possible.min_by_key(|time| time.duration_since(reference).abs()).unwrap_or(time)
}

/// What two records of one happening have in common, and the namespace if it is known.
type Mark = (Sign, Option<Text>);

#[derive(PartialEq, Eq, Hash)]
enum Sign {
    Said(Text, Box<str>),
    SetTo(Text, i32),
    Created(Kind, Text),
}

fn creation(id: &ObjectRef) -> Mark {
    (Sign::Created(id.kind.clone(), id.name.clone()), id.namespace.clone())
}

fn marks_of(event: &Event) -> impl Iterator<Item = Mark> {
    let name = &event.subject.name;
    let counts = match &event.message {
        Message::Workload(WorkloadMessage::Resized { replica_set, to, .. }) => vec![(replica_set, *to), (name, *to)],
        Message::Workload(WorkloadMessage::Reconciling { need: to, .. })
        | Message::Hpa(HpaMessage::Rescaled { to, .. }) => vec![(name, *to)],
        Message::Workload(WorkloadMessage::PodDeleted { pod } | WorkloadMessage::PodScaledDown { pod }) => {
            vec![(pod, 0)]
        }
        Message::Writer(message) => Vec::from_iter(message.new_count().map(|to| (name, to))),
        _ => Vec::new(),
    };
    let counts = counts.into_iter().map(|(name, to)| Sign::SetTo(name.clone(), to));
    let signs = counts.chain([Sign::Said(name.clone(), event.origin.excerpt.clone())]);
    signs.map(|sign| (sign, event.subject.namespace.clone()))
}

/// For ages, returns the latest capture that it could date.
fn align(seen: &mut Collector, basis: Basis) -> Option<Timestamp> {
    if seen.writes.is_empty() && moments(seen).all(|(_, moment)| moment.basis >= basis) {
        return None;
    }
    let mut undated = BTreeMap::<SourceName, Vec<(Moment, Vec<Mark>)>>::new();
    for event in &seen.events {
        if let Some(last) = event.last.filter(|last| last.basis == basis) {
            let sample = undated.entry(event.origin.source.clone()).or_default();
            if sample.len() < SAMPLE * SAMPLE {
                sample.push((last, marks_of(event).collect()));
            }
        }
    }
    for meta in seen.objects.iter().map(|object| object.meta()) {
        if let Some(created) = meta.created.filter(|created| created.basis == basis) {
            undated.entry(meta.origin.source.clone()).or_default().push((created, vec![creation(&meta.id)]));
        }
    }
    if undated.is_empty() {
        return None;
    }
    let anchors = anchors(seen, basis, &undated);
    let shifts = undated.iter().filter_map(|(source, records)| {
        let (by, anchor) = best_shift(records, &anchors, basis)?;
        let mut anchored = records.iter().flat_map(|(_, marks)| marks).filter(|mark| !anchors[mark].is_empty());
        let is_by_creations = anchored.all(|(sign, _)| matches!(sign, Sign::Created(..)));
        (!(is_by_creations && precedes_a_creation(seen, source, by))).then_some((source, (by, anchor)))
    });
    let shifts: HashMap<_, _> = shifts.collect();
    for (source, moment) in moments(seen).filter(|(_, moment)| moment.basis == basis) {
        if let Some(&(by, anchor)) = shifts.get(source) {
            let slack = if basis == Basis::Age { moment.slack.max(anchor.slack) } else { moment.slack };
            *moment = Moment { basis: anchor.basis, slack, ..moment.shifted(by) };
        }
    }
    shifts.values().filter_map(|(by, _)| Timestamp::UNIX_EPOCH.checked_add(*by).ok()).max()
}

/// Whether a shift puts an event of this source before its subject was made. The file's commands then ran too far apart
/// for the AGE in one to date the others.
fn precedes_a_creation(seen: &Collector, source: &SourceName, by: SignedDuration) -> bool {
    let metas = seen.objects.iter().map(|object| object.meta()).filter(|meta| meta.origin.source == *source);
    let created: HashMap<_, _> = metas.filter_map(|meta| Some((&meta.id, meta.created?.timestamp()?))).collect();
    seen.events.iter().filter(|event| event.origin.source == *source).any(|event| {
        let last = event.last.filter(|last| last.basis == Basis::Age).zip(created.get(&event.subject));
        last.is_some_and(|(last, created)| last.shifted(by).age(*created) > last.slack + BETWEEN_COMMANDS)
    })
}

/// Tables that nothing dates count from the latest one's capture. A pod's generated name is made once, so the ages
/// that two tables give it show how far apart they were saved.
fn align_tables(seen: &mut Collector) {
    let births = seen.events.iter().filter_map(|event| match &event.message {
        Message::Workload(WorkloadMessage::PodCreated { pod }) if event.subject.kind == Kind::ReplicaSet => {
            Some((pod, (&event.origin.source, event.last.filter(|last| last.basis == Basis::Age)?)))
        }
        _ => None,
    });
    let lags = births.into_group_map().into_values().flat_map(|ages| {
        let oldest = ages.iter().copied().min_by_key(|(_, age)| age.at);
        ages.into_iter().filter_map(move |(source, age)| {
            let (_, oldest) =
                oldest.filter(|(other, oldest)| *other != source && !age.is_near(*oldest, BETWEEN_COMMANDS))?;
            Some((source.clone(), (oldest.at.duration_since(age.at), oldest.slack)))
        })
    });
    let shifts = lags.into_grouping_map().min();
    for (source, moment) in moments(seen).filter(|(_, moment)| moment.basis == Basis::Age) {
        if let Some(&(by, slack)) = shifts.get(source) {
            *moment = Moment { slack: moment.slack.max(slack), ..moment.shifted(by) };
        }
    }
}

/// The better-known times at which each undated record's marks were seen.
fn anchors<'a>(
    seen: &Collector,
    basis: Basis,
    undated: &'a BTreeMap<SourceName, Vec<(Moment, Vec<Mark>)>>,
) -> HashMap<&'a Mark, Vec<Moment>> {
    let wanted = undated.values().flatten().flat_map(|(_, marks)| marks);
    let mut anchors: HashMap<_, Vec<Moment>> = wanted.map(|mark| (mark, Vec::new())).collect();
    let better = |moment: Option<Moment>| moment.filter(|moment| moment.basis < basis);
    let events = seen.events.iter().filter_map(|event| Some((event, better(event.last)?)));
    let events = events.flat_map(|(event, last)| marks_of(event).map(move |mark| (mark, last)));
    let writes = seen.writes.iter().filter(|write| write.outcome == Outcome::Done && write.part != Part::Status);
    let writes = writes.filter_map(|Write { subject, result, time, .. }| {
        Some(((Sign::SetTo(subject.name.clone(), (*result)?), subject.namespace.clone()), Moment::dated(*time)))
    });
    let objects = seen.objects.iter().map(|object| object.meta());
    let objects = objects.filter_map(|meta| Some((creation(&meta.id), better(meta.created)?)));
    let mut by_sign = HashMap::<&Sign, Vec<&'a Mark>>::default();
    for mark in anchors.keys() {
        by_sign.entry(&mark.0).or_default().push(mark);
    }
    for ((sign, namespace), moment) in events.chain(writes).chain(objects) {
        let marks = by_sign.get(&sign).into_iter().flatten();
        for mark in marks.filter(|(_, own)| may_be_same(own.as_deref(), namespace.as_deref())) {
            anchors.entry(mark).or_default().push(moment);
        }
    }
    anchors
}

/// The shift that the most records agree on, and an anchor that suggests it.
fn best_shift(
    records: &[(Moment, Vec<Mark>)],
    anchors: &HashMap<&Mark, Vec<Moment>>,
    basis: Basis,
) -> Option<(SignedDuration, Moment)> {
    let anchored = records.iter().map(|(moment, marks)| {
        let latest = marks.iter().map(|mark| &anchors[mark][anchors[mark].len().saturating_sub(SAMPLE)..]);
        (*moment, latest.filter(|anchors| !anchors.is_empty()).collect::<Vec<_>>())
    });
    let anchored: Vec<_> = anchored.filter(|(_, anchors)| !anchors.is_empty()).take(SAMPLE).collect();
    let suggestions = anchored.iter().take(SAMPLE / 4).flat_map(|(moment, anchors)| {
        anchors.iter().copied().flatten().rev().filter_map(|anchor| {
            let by = anchor.at.duration_since(moment.at);
            let by = if basis == Basis::Clock { zone_offset(by, moment.slack + anchor.slack + MARGIN)? } else { by };
            Some((by, Moment { slack: anchor.slack.max(moment.slack), ..*anchor }))
        })
    });
    // Each mark has a vote, so the very same message outweighs a mere equal count.
    let agreement = |by| {
        let marks = anchored.iter().flat_map(|(moment, marks)| marks.iter().map(move |anchors| (moment, anchors)));
        let misses = marks.filter_map(|(moment, anchors)| {
            let near = anchors.iter().filter(|anchor| moment.shifted(by).is_near(**anchor, MARGIN));
            near.map(|anchor| moment.shifted(by).at.duration_since(anchor.at).abs().as_secs()).min()
        });
        misses.fold((0, 0), |(agreeing, closeness), miss| (agreeing + 1, closeness - miss))
    };
    // Of equals: the most exact; then for a clock the nearest zone, and for ages the latest capture.
    suggestions
        .max_by_key(|&(by, anchor)| (agreement(by), -anchor.slack, if basis == Basis::Clock { -by.abs() } else { by }))
}

fn cover_events(seen: &mut Collector) {
    for place in 0..seen.events.len() {
        let Event { carrier, first, last, .. } = seen.events[place];
        for moment in [first, last].into_iter().filter(|_| carrier != Carrier::Status) {
            seen.cover(carrier.source(), moment.and_then(Moment::timestamp));
        }
    }
}
