//! Each source's record of the sizes of a workload's ReplicaSets, put in one shape.

use itertools::Itertools;

use crate::base::{Moment, Origin, Text};
use crate::evidence::Family;
use crate::history::{audit, writers};
use crate::objects::{Carrier, Event, Form, Message, Outcome, Part, Verb, Workload, WorkloadMessage};

/// One ReplicaSet taking a size.
#[derive(Clone, Debug)]
pub struct Resize {
    pub replica_set: Text,
    pub time: Option<Moment>,
    pub from: Option<i32>,
    pub to: i32,
    /// `None` where the record shows only a size, which may be the old one.
    pub is_up: Option<bool>,
    pub origin: Origin,
    /// Of a rollout's step: it suggests that the count moved as well.
    pub is_odd: bool,
    /// Of a repeated event, whose first and last occurrences are two resizes: its count, and which end this is.
    pub(super) repeats: Option<(u32, End)>,
    /// What may be missing just before it.
    pub(super) hole: Option<Hole>,
    pub(super) owner_uid: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hole {
    /// Occurrences of a repeated event between its two ends.
    Repeats,
    /// Anything at all: a combined event keeps only its last message.
    Combined,
}

/// What one kind of source saw, oldest first. Sources differ in what they miss, so each is read on its own.
pub(super) struct Track {
    pub resizes: Vec<Resize>,
    pub kind: TrackKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TrackKind {
    Stated,
    /// Only the last occurrence of each message is known.
    Uncounted,
    /// Worked out from pods being made and deleted.
    Indirect,
}

pub(super) fn of(family: &Family<'_>) -> Vec<Track> {
    let (logged, listed): (Vec<_>, Vec<_>) =
        family.evidence.events_of(&family.root).iter().partition(|event| event.carrier == Carrier::ControllerLog);
    let logged = from_events(family, &logged);
    let reconciled = logged.resizes.is_empty().then(|| from_reconciles(family)).flatten();
    [logged, from_events(family, &listed), from_audit(family)].into_iter().chain(reconciled).collect()
}

fn from_events(family: &Family<'_>, events: &[&Event]) -> Track {
    let is_counted = events.iter().any(|event| shows_repeats(family, event));
    let mut resizes = Vec::new();
    for event in events {
        let Message::Workload(WorkloadMessage::Resized { replica_set, from, to, is_up }) = &event.message else {
            continue;
        };
        let resize = |time, repeats| Resize {
            is_up: Some(*is_up),
            repeats,
            hole: (event.is_combined && (event.count > 1 || !is_counted)).then_some(Hole::Combined),
            owner_uid: event.subject_uid.clone(),
            ..size_seen(replica_set, time, *from, *to, &event.origin)
        };
        if event.is_repeated() {
            resizes.extend(event.first.map(|first| resize(Some(first), Some((event.count, End::First)))));
            resizes.push(resize(event.last, Some((event.count, End::Last))));
        } else {
            resizes.push(resize(event.last, None));
        }
    }
    let mut track = Track::new(resizes, if is_counted { TrackKind::Stated } else { TrackKind::Uncounted });
    track.order_within_seconds();
    track.mark_repeats();
    track
}

/// `describe` counts an event's repeats, and plain `kubectl get events` does not.
fn shows_repeats(family: &Family<'_>, event: &Event) -> bool {
    let is_described = |workload: &Workload| {
        workload.meta.form == Form::Described && workload.meta.origin.source == event.origin.source
    };
    event.carrier != Carrier::Table || event.count > 1 || family.workloads().any(is_described)
}

fn from_audit(family: &Family<'_>) -> Track {
    let sizes = family.replica_set_writes().filter_map(|write| {
        let is_resize = write.outcome == Outcome::Done
            && write.part == Part::Main
            && write.verb != Verb::Delete
            && writers::is_follower(write);
        let size = audit::count_after(write).filter(|_| is_resize)?;
        let from = (write.verb == Verb::Create).then_some(0);
        Some(size_seen(&write.subject.name, Some(Moment::dated(write.time)), from, size, &write.origin))
    });
    Track::new(differences(sizes), TrackKind::Stated)
}

/// A ReplicaSet logs its size whenever it has too many or too few pods, also when it only replaces one.
///
/// `None` where the lines keep contradicting each other, as in a sampled log or one that mixes clusters.
fn from_reconciles(family: &Family<'_>) -> Option<Track> {
    const TOLERATED: usize = 2;
    let mut shortfall = None;
    let resizes = differences(family.events().filter_map(|event| {
        let Message::Workload(WorkloadMessage::Reconciling { have, need }) = event.message else { return None };
        // Under a quota, it never got all the pods of its size before.
        let unmet = shortfall.replace((&event.subject, have.max(1)..need));
        let unmet = unmet.filter(|(set, pods)| **set == event.subject && pods.contains(&have));
        Some(Resize {
            is_up: (have > need || have == 0).then_some(need > have),
            ..size_seen(
                &event.subject.name,
                event.last,
                Some(unmet.map_or(have, |(_, pods)| pods.end)),
                need,
                &event.origin,
            )
        })
    }));
    let pairs = resizes.iter().tuple_windows();
    let breaks = pairs.filter(|(a, b)| a.replica_set == b.replica_set && b.from != Some(a.to)).count();
    (breaks <= TOLERATED.max(resizes.len() / 3)).then(|| Track::new(resizes, TrackKind::Indirect))
}

fn size_seen(replica_set: &Text, time: Option<Moment>, from: Option<i32>, to: i32, origin: &Origin) -> Resize {
    Resize {
        replica_set: replica_set.clone(),
        time,
        from,
        to,
        is_up: from.filter(|from| *from != to).map(|from| to > from),
        origin: origin.clone(),
        is_odd: false,
        repeats: None,
        hole: None,
        owner_uid: None,
    }
}

/// Keeps the sizes that differ from the one before. They come ReplicaSet by ReplicaSet, each in order.
fn differences(sizes: impl Iterator<Item = Resize>) -> Vec<Resize> {
    let mut resizes: Vec<Resize> = Vec::new();
    for size in sizes {
        match resizes.last().filter(|last| last.replica_set == size.replica_set).map(|last| last.to) {
            Some(before) if before == size.to => {}
            // Starting from no pods at all, it may be a new ReplicaSet of the same name.
            Some(1..) if size.from == Some(0) => resizes.push(size),
            // Its pods do not bear out the size before, so something between was missed.
            Some(before) if size.from.is_some_and(|have| have != before) => {
                resizes.push(Resize { is_up: None, ..size });
            }
            Some(before) => resizes.push(Resize { from: Some(before), is_up: Some(size.to > before), ..size }),
            None => resizes.push(size),
        }
    }
    resizes
}

impl Track {
    fn new(mut resizes: Vec<Resize>, kind: TrackKind) -> Self {
        resizes.sort_by_key(|resize| resize.time.map(|time| time.at));
        Self { resizes, kind }
    }

    /// A repeated event has no place of its own within a second. A ReplicaSet that goes one way passes its sizes in order.
    fn order_within_seconds(&mut self) {
        let second_of = |resize: &Resize| resize.time.map(|time| time.at.as_second());
        for second in self.resizes.chunk_by_mut(|a, b| a.time.is_some() && second_of(a) == second_of(b)) {
            if second.len() == 1 {
                continue;
            }
            let places = (0..second.len()).into_group_map_by(|place| second[*place].replica_set.clone());
            for places in places.into_values() {
                let Ok(is_up) = places.iter().map(|place| second[*place].is_up).all_equal_value() else { continue };
                let sign = if is_up == Some(true) { 1 } else { -1 };
                let resizes = places.iter().map(|place| second[*place].clone());
                for (place, resize) in places.iter().zip(resizes.sorted_by_key(|resize| sign * i64::from(resize.to))) {
                    second[*place] = Resize { time: second[*place].time, ..resize };
                }
            }
        }
    }

    fn mark_repeats(&mut self) {
        let mut open = 0_usize;
        for resize in &mut self.resizes {
            resize.hole = resize.hole.or((open > 0).then_some(Hole::Repeats));
            match resize.repeats {
                Some((3.., End::First)) => open += 1,
                Some((3.., End::Last)) => open = open.saturating_sub(1),
                _ => {}
            }
        }
    }
}
