//! Puts records in order, and drops those that another record already tells: rotated logs overlap, both event APIs
//! serve the same events, and `describe` repeats `get events`.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt, HashSet};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::Collector;
use crate::base::{ObjectRef, may_be_same};
use crate::objects::{Carrier, Event, Form, Meta, Outcome, Requested, Write};

pub fn sort_and_drop(seen: &mut Collector) {
    sort_by_subject(&mut seen.objects, |object| &object.meta().id, |object| Reverse(authority(object.meta())));
    let mut places = HashSet::default();
    seen.objects.retain(|object| {
        let meta = object.meta();
        meta.origin.line.is_none() || places.insert((meta.id.clone(), meta.origin.clone(), meta.resource_version))
    });
    seen.coverage.sort_by_key(|coverage| coverage.source);
    sort_by_subject(
        &mut seen.writes,
        |write| &write.subject,
        |write| (write.time, write.resource_version, write.request),
    );
    drop_repeated_writes(&mut seen.writes);
    drop_repeated_events(&mut seen.events);
    sort_by_subject(&mut seen.events, |event| &event.subject, |event| event.last.map(|last| last.at));
}

/// Resource versions start again in a cluster that was rebuilt, so an object's later life comes before them.
fn authority(meta: &Meta) -> (Form, Option<Timestamp>, Option<u64>) {
    let created = meta.created.filter(|_| meta.form == Form::Observed);
    (meta.form, created.map(|created| created.at), meta.resource_version)
}

/// Records are many and large, and their subjects few: so the subjects are put in order first, and each record is
/// moved once.
fn sort_by_subject<T, K: Ord>(records: &mut [T], subject: fn(&T) -> &ObjectRef, key: fn(&T) -> K) {
    let subjects: HashSet<_> = records.iter().map(subject).collect();
    let ranks: HashMap<_, _> = subjects.into_iter().sorted_unstable().cloned().zip(0_usize..).collect();
    records.sort_by_cached_key(|record| (ranks[subject(record)], key(record)));
}

/// Of the stages and copies of one request, the first of those that tell the most stays.
fn drop_repeated_writes(by_subject: &mut Vec<Write>) {
    let mut is_kept = Vec::with_capacity(by_subject.len());
    for writes in by_subject.chunk_by(|a, b| a.subject == b.subject) {
        let detail = |place: &usize| {
            let write = &writes[*place];
            Reverse((write.outcome != Outcome::Unknown, write.result.is_some(), write.requested != Requested::Unknown))
        };
        let mut fullest = HashMap::with_capacity(writes.len());
        for (place, write) in writes.iter().enumerate() {
            let fullest = fullest.entry(write.request).or_insert(place);
            *fullest = std::cmp::min_by_key(*fullest, place, detail);
        }
        is_kept.extend(writes.iter().enumerate().map(|(place, write)| fullest[&write.request] == place));
    }
    retain_marked(by_subject, is_kept);
}

pub fn retain_marked<T>(records: &mut Vec<T>, is_kept: Vec<bool>) {
    let mut is_kept = is_kept.into_iter();
    records.retain(|_| is_kept.next().unwrap_or(true));
}

fn drop_repeated_events(events: &mut Vec<Event>) {
    let mut by_text = HashMap::<_, Vec<usize>>::default();
    for (place, event) in events.iter().enumerate() {
        let is_logged = matches!(event.carrier, Carrier::ControllerLog | Carrier::AutoscalerLog | Carrier::AuditLog);
        // A log has a line for each occurrence, so only a line of the same instant is a copy.
        let instant = is_logged.then(|| event.last.map(|last| last.at).ok_or(event.origin.line));
        by_text.entry((&event.subject, &event.origin.excerpt, instant)).or_default().push(place);
    }
    let mut is_kept = vec![true; events.len()];
    for mut places in by_text.into_values().filter(|places| places.len() > 1) {
        places.sort_by_key(|&place| Reverse((events[place].count, events[place].carrier)));
        let mut kept: Vec<&Event> = Vec::new();
        for place in places {
            is_kept[place] = !kept.iter().rev().take(COMPARED).any(|fuller| tells(fuller, &events[place]));
            if is_kept[place] {
                kept.push(&events[place]);
            }
        }
    }
    retain_marked(events, is_kept);
}

/// A file of several commands' output is dated as one, though they ran one after another.
pub const BETWEEN_COMMANDS: SignedDuration = SignedDuration::from_secs(10);

/// Bounds the work on an export that holds thousands of events with one text.
const COMPARED: usize = 256;

/// Whether `fuller`, an event of the same subject and text, already tells all that `other` does.
fn tells(fuller: &Event, other: &Event) -> bool {
    if fuller.message != other.message || !may_be_same(fuller.subject_uid.as_ref(), other.subject_uid.as_ref()) {
        return false;
    }
    let Some(last) = other.last else { return true };
    let Some(end) = fuller.last else { return false };
    let margin =
        if [other.carrier, fuller.carrier].contains(&Carrier::Table) { BETWEEN_COMMANDS } else { SignedDuration::ZERO };
    let start = fuller.first.unwrap_or(end);
    last.is_near(end, margin) || last.is_near(start, margin) || (start.at..=end.at).contains(&last.at)
}
