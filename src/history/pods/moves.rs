//! The pods that a StatefulSet made and deleted, without those that it only replaced.

use foldhash::HashSet;
use itertools::Itertools;

use super::{ONE_POD, TOGETHER};
use crate::base::time::Basis;
use crate::base::{Moment, Origin};
use crate::evidence::Family;
use crate::history::are_near;
use crate::objects::{Message, WorkloadMessage};

/// One pod being made or deleted.
#[derive(Clone, Copy)]
pub struct Move<'a> {
    /// Counted from 0.
    pub ordinal: i32,
    pub is_creation: bool,
    /// The log says that it goes because the count fell.
    pub is_scale_down: bool,
    pub time: Option<Moment>,
    pub origin: &'a Origin,
}

/// Oldest first.
pub fn of<'a>(family: &Family<'a>) -> Vec<Move<'a>> {
    without_replacements(all(family))
}

fn all<'a>(family: &Family<'a>) -> Vec<Move<'a>> {
    let start = family.workloads().find_map(|workload| workload.first_ordinal).unwrap_or(0);
    let (failures, often_made) = (failures(family), often_made(family));
    let mut moves = Vec::new();
    for event in family.evidence.events_of(&family.root) {
        let (pod, is_creation, is_scale_down) = match &event.message {
            _ if let Some((pod, is_creation)) = event.pod_move() => (pod, is_creation, false),
            Message::Workload(WorkloadMessage::PodScaledDown { pod }) => (pod, false, true),
            _ => continue,
        };
        let number = pod.rsplit_once('-').and_then(|(_, number)| number.parse::<i32>().ok()?.checked_sub(start));
        let Some(ordinal) = number.filter(|ordinal| (0..i32::MAX).contains(ordinal)) else { continue };
        let may_be_undone_unseen = !is_creation && often_made.contains(pod.as_str());
        let first = event.first.filter(|_| event.is_repeated() && !may_be_undone_unseen);
        let times = first.map(Some).into_iter().chain([event.last]);
        let times = times.filter(|time| is_creation || is_scale_down || !failed_at(&failures, pod, *time));
        moves.extend(times.map(|time| Move { ordinal, is_creation, is_scale_down, time, origin: &event.origin }));
    }
    // Ages that nothing dates cannot be put in order with a log's times, and a log shows only the scale-downs.
    let is_age = |moved: &Move<'_>| moved.time.is_some_and(|time| time.basis == Basis::Age);
    if moves.iter().any(is_age) {
        moves.retain(|moved| is_age(moved) || !moved.is_scale_down);
    }
    moves
}

/// The pods that were also made at unknown times: a repeated event dates only its first and last occurrences.
fn often_made<'a>(family: &Family<'a>) -> HashSet<&'a str> {
    let pods = family.evidence.events_of(&family.root).iter().filter_map(|event| match &event.message {
        Message::Workload(WorkloadMessage::PodCreated { pod }) if event.count > 2 => Some(pod.as_str()),
        _ => None,
    });
    pods.collect()
}

/// Each pod that was deleted only to be made again, and when. Sorted.
fn failures<'a>(family: &Family<'a>) -> Vec<(&'a str, Option<Moment>)> {
    let failures = family.evidence.events_of(&family.root).iter().filter_map(|event| match &event.message {
        Message::Workload(WorkloadMessage::PodFailed { pod }) => Some([(pod.as_str(), event.first), (pod, event.last)]),
        _ => None,
    });
    failures.flatten().sorted_unstable().collect()
}

fn failed_at(failures: &[(&str, Option<Moment>)], pod: &str, time: Option<Moment>) -> bool {
    let next = failures.partition_point(|failure| *failure < (pod, time));
    let mut nearest = failures.iter().skip(next.saturating_sub(1)).take(2);
    nearest.any(|(failed, then)| *failed == pod && are_near(*then, time, TOGETHER))
}

/// In order, without what leaves the count alone: a pod that an update replaces, and a second record of one move.
fn without_replacements(mut moves: Vec<Move<'_>>) -> Vec<Move<'_>> {
    let at = |moved: &Move<'_>| moved.time.map(|time| time.at);
    moves.sort_by_key(|moved| (moved.ordinal, at(moved), moved.is_creation));
    let is_at_once = |a: &Move<'_>, b: &Move<'_>| a.is_creation != b.is_creation && are_near(a.time, b.time, TOGETHER);
    let mut moves = without_pairs(moves, |_, a, b| is_at_once(a, b));
    moves.dedup_by(|later, first| {
        let is_copy = (later.ordinal, later.is_creation) == (first.ordinal, first.is_creation)
            && are_near(later.time, first.time, if first.is_creation { TOGETHER } else { ONE_POD });
        first.is_scale_down |= is_copy && later.is_scale_down;
        is_copy
    });

    moves.sort_by_key(|moved| {
        (at(moved), !moved.is_creation, if moved.is_creation { moved.ordinal } else { -moved.ordinal })
    });
    // An update has one pod away at a time.
    without_pairs(moves, |before, a, b| {
        let is_second_to_go =
            before.is_some_and(|before| !before.is_creation && are_near(before.time, a.time, ONE_POD));
        !a.is_creation && b.is_creation && are_near(a.time, b.time, ONE_POD) && !is_second_to_go
    })
}

/// Drops neighbouring moves of one pod that cancel out. The test also sees the move before the two.
fn without_pairs<'a>(
    moves: Vec<Move<'a>>,
    cancel: impl Fn(Option<&Move<'a>>, &Move<'a>, &Move<'a>) -> bool,
) -> Vec<Move<'a>> {
    let mut kept: Vec<Move<'a>> = Vec::new();
    for next in moves {
        let is_replacement = kept.split_last().is_some_and(|(last, earlier)| {
            last.ordinal == next.ordinal
                && !last.is_scale_down
                && !next.is_scale_down
                && cancel(earlier.last(), last, &next)
        });
        if is_replacement {
            kept.pop();
        } else {
            kept.push(next);
        }
    }
    kept
}
