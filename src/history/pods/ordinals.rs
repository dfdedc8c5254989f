//! A StatefulSet numbers its pods, so those that come and go give its count. But an update deletes pods as a
//! scale-down does, and a lost pod is made again as in a scale-up.

use itertools::Itertools;
use jiff::SignedDuration;

use super::TOGETHER;
use crate::base::time::Basis;
use crate::base::{Confidence, Moment, Origin};
use crate::evidence::Family;
use crate::history::{Sighting, are_near};
use crate::objects::{Message, WorkloadMessage};

/// How long one pod may take to stop or to become ready, before the next is handled.
const ONE_POD: SignedDuration = SignedDuration::from_mins(2);

/// One pod being made or deleted.
#[derive(Clone, Copy)]
struct Move<'a> {
    /// Counted from 0.
    ordinal: i32,
    is_creation: bool,
    /// The log says that it goes because the count fell.
    is_scale_down: bool,
    time: Option<Moment>,
    origin: &'a Origin,
}

pub fn sightings(family: &Family<'_>) -> Vec<Sighting> {
    let moves = without_replacements(moves(family));
    let pairs = || moves.iter().tuple_windows();
    // Where pods go together, a pause between them is one between two changes.
    let pause = |is_creation| {
        let are_alike = |a: &Move<'_>, b: &Move<'_>| a.is_creation == is_creation && b.is_creation == is_creation;
        if pairs().any(|(a, b)| are_alike(a, b) && are_near(a.time, b.time, TOGETHER)) { TOGETHER } else { ONE_POD }
    };
    let (between_deletions, between_creations) = (pause(false), pause(true));
    let is_one_run = |a: &Move<'_>, b: &Move<'_>| {
        let pause = if a.is_creation { between_creations } else { between_deletions };
        let goes_on = (b.ordinal > a.ordinal) == a.is_creation && are_near(a.time, b.time, pause);
        a.is_creation == b.is_creation && (goes_on || are_near(a.time, b.time, TOGETHER))
    };
    let runs = moves.chunk_by(is_one_run).collect_vec();

    let observed = family.observed_count().map(|(_, count)| count);
    let (mut sightings, mut before) = (Vec::new(), Count::Unknown);
    for (place, run) in runs.iter().enumerate() {
        let today = observed.filter(|_| place + 1 == runs.len());
        let (sighting, after) = if run[0].is_creation { scale_up(run, before) } else { scale_down(run, today) };
        sightings.extend(sighting);
        before = after;
    }
    sightings
}

/// What the moves so far say of the count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    Unknown,
    /// Pods were made up to this many. The next may have been waiting for them.
    Reached(i32),
    /// Pods were deleted down to this many.
    FellTo(i32),
}

fn moves<'a>(family: &Family<'a>) -> Vec<Move<'a>> {
    let start = family.workloads().find_map(|workload| workload.first_ordinal).unwrap_or(0);
    let mut moves = Vec::new();
    for event in family.evidence.events_of(&family.root) {
        let (pod, is_creation, is_scale_down) = match &event.message {
            Message::Workload(WorkloadMessage::PodCreated { pod }) => (pod, true, false),
            Message::Workload(WorkloadMessage::PodDeleted { pod }) => (pod, false, false),
            Message::Workload(WorkloadMessage::PodScaledDown { pod }) => (pod, false, true),
            _ => continue,
        };
        let number = pod.rsplit_once('-').and_then(|(_, number)| number.parse::<i32>().ok()?.checked_sub(start));
        let Some(ordinal) = number.filter(|ordinal| (0..i32::MAX).contains(ordinal)) else { continue };
        let first = event.first.filter(|_| event.count > 1 && !event.is_combined);
        let times = first.map(Some).into_iter().chain([event.last]);
        moves.extend(times.map(|time| Move { ordinal, is_creation, is_scale_down, time, origin: &event.origin }));
    }
    // Ages that nothing dates cannot be put in order with a log's times, and a log shows only the scale-downs.
    let is_age = |moved: &Move<'_>| moved.time.is_some_and(|time| time.basis == Basis::Age);
    if moves.iter().any(is_age) {
        moves.retain(|moved| is_age(moved) || !moved.is_scale_down);
    }
    moves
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

/// `today` is the observed count, for the last run.
fn scale_down(run: &[Move<'_>], today: Option<i32>) -> (Option<Sighting>, Count) {
    let (lowest, end) = span(run);
    let is_stated = run.iter().any(|moved| moved.is_scale_down);
    // A pod that is still wanted is only being replaced.
    if today.is_some_and(|count| count > lowest) && !is_stated {
        return (None, Count::Unknown);
    }
    let to = today.map_or(lowest, |count| count.min(lowest));
    let is_sure = is_stated || today.is_some() || run.len() > 1;
    let doubt = (!is_sure).then_some("or its last pod is being replaced");
    (Some(sighting(run, end, to, doubt)), Count::FellTo(to))
}

fn scale_up(run: &[Move<'_>], before: Count) -> (Option<Sighting>, Count) {
    let (lowest, end) = span(run);
    let sighting = match before {
        Count::FellTo(count) if end > count => Some(sighting(run, count, end, None)),
        Count::FellTo(count) | Count::Reached(count) if end <= count => return (None, before),
        // The first pods are the StatefulSet's creation, and a lone one is most often a replacement.
        _ if lowest == 0 || run.len() == 1 => None,
        Count::Reached(count) if count == lowest => {
            Some(sighting(run, lowest, end, Some("or these pods started late")))
        }
        _ => Some(sighting(run, lowest, end, Some("or these pods were made again"))),
    };
    (sighting, Count::Reached(end))
}

/// The lowest ordinal, and one past the highest.
fn span(run: &[Move<'_>]) -> (i32, i32) {
    run.iter()
        .map(|moved| moved.ordinal)
        .minmax()
        .into_option()
        .map_or((0, 0), |(lowest, highest)| (lowest, highest + 1))
}

fn sighting(run: &[Move<'_>], from: i32, to: i32, doubt: Option<&str>) -> Sighting {
    let is_slow = run.iter().tuple_windows().any(|(a, b)| !are_near(a.time, b.time, TOGETHER));
    Sighting {
        why: doubt.or(is_slow.then_some("in one step or several")).map(str::to_owned),
        confidence: if doubt.is_some() { Confidence::Possible } else { Confidence::Likely },
        ..Sighting::at(run[0].time, Some(from), to, run[0].origin.clone())
    }
}
