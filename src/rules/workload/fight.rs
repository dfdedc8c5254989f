use itertools::Itertools;
use jiff::SignedDuration;

use super::{REPLICAS_PINNED, REPLICAS_RESET, SCALED_TO_ZERO, autoscalers, pinned};
use crate::base::{Confidence, Kind, time, words};
use crate::history::others::is_through_hpa;
use crate::history::writers::Writer;
use crate::history::{Cause, Change};
use crate::objects::hpa::Hpa;
use crate::report::{Block, Finding, Fix, changes, rule};
use crate::rules::Case;

rule! {
    /// Two writers keep undoing each other: three or more changes that each undo the other's last.
    ///
    /// ## Why
    ///
    /// Kubernetes lets anyone with the right write `spec.replicas`, and the last write wins. Two programs that each
    /// restore their own number never settle, and every round starts and stops pods.
    ///
    /// ## Example
    ///
    /// ```text
    /// 07:37:13  2 → 4  HPA web      CPU 100%, target 50%
    /// 07:37:17  4 → 2  ci-deployer  kubectl apply
    /// 07:37:18  2 → 4  HPA web      CPU 100%, target 50%
    /// 07:37:22  4 → 2  ci-deployer  kubectl apply
    /// ```
    ///
    /// ## Fix
    ///
    /// Leave the count to one of them. Most often that means removing `replicas` from a manifest.
    pub static REPLICA_FIGHT = "replica-fight", Warning;
}

const UNDOS: u32 = 3;
const QUIET: SignedDuration = SignedDuration::from_hours(1);

/// One writer's changes in a row.
type Move<'a> = &'a [&'a Change];

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let rescales = case.history.sure_rescales().collect_vec();
    let moves = rescales.chunk_by(|a, b| side(a) == side(b)).collect_vec();
    let bout = last_bout(case, &moves)?;
    let changes = bout.concat();
    let last = *changes.last()?;
    // The side that restores a fixed number comes first: it is the one to change.
    let [fixed, other] =
        [bout[0][0], bout[1][0]].into_iter().sorted_by_key(|change| flexibility(change)).collect_array()?;
    let confidence = confidence(case, fixed, &changes);
    let number = Change::occurrences(changes.iter().copied());
    let start = changes.iter().filter_map(|change| change.start()).min();
    let lasted = start.zip(last.time).map(|(start, end)| end.at.duration_since(start.at));
    let summary = format!(
        "{} and {} {} fighting over {}: {}{}.",
        name(fixed),
        name(other),
        if confidence == Confidence::Possible { "may be" } else { "are" },
        case.family.root,
        words::count(number, "change"),
        lasted.map(|lasted| format!(" in {}", time::span(time::rounded(lasted)))).unwrap_or_default()
    );

    // A fight that has been quiet for much longer than its rounds has ended, or at least paused.
    let quiet = last.time.map(|time| time.age(case.clock.now));
    let is_recent = quiet.zip(lasted).is_none_or(|(quiet, lasted)| quiet <= lasted.max(QUIET));
    let is_overtaken = !std::ptr::eq(last, *rescales.last()?);
    let finding = REPLICA_FIGHT
        .finding(&case.family.root, changes::as_sentence(&summary))
        .at_most(confidence)
        .active((is_recent && !is_overtaken).then_some(true))
        .related(changes.iter().filter_map(|change| change.actor.via.as_ref()).unique())
        .fact("changes", number)
        .fact("writers", vec![name(fixed), name(other)])
        .show(positions(fixed, other, &changes))
        .cite_all(changes.iter().rev().take(4).rev().filter_map(|change| change.evidence.first()))
        .fixes(remedy(case, fixed, other))
        .explains(&REPLICAS_RESET)
        .explains(&REPLICAS_PINNED);
    Some(if is_overtaken && rescales.last()?.to == Some(0) {
        finding.aside()
    } else if changes.iter().any(|change| change.to == Some(0)) {
        finding.explains(&SCALED_TO_ZERO)
    } else {
        finding
    })
}

fn name(change: &Change) -> String {
    changes::who(change).unwrap_or_else(|| changes::UNKNOWN_WRITER.to_owned())
}

/// What each side wants.
fn positions(fixed: &Change, other: &Change, changes: &[&Change]) -> Option<Block> {
    let last_to = |of: &Change| changes.iter().rfind(|change| side(change) == side(of))?.to;
    let program = fixed.writer.filter(|_| fixed.cause != Cause::Manual);
    let restorer = program.map_or_else(|| name(fixed), |writer| writer.name.to_owned());
    let (kept, wanted) = (last_to(fixed)?, last_to(other)?);
    Some(Block::Text(format!("Each time, {restorer} sets it back to {kept}; {} wants {wanted}.", name(other))))
}

/// Who made a change, as far as is known. A program is one side under any user name; people are one each.
fn side(change: &Change) -> (Cause, Option<&str>) {
    let is_person = change.writer.is_none_or(Writer::is_person);
    let name = if is_person {
        change.actor.user.as_deref()
    } else {
        change.actor.via.as_ref().filter(|_| change.cause == Cause::Hpa).map(|via| via.name.as_str())
    };
    (change.cause, name)
}

/// The latest run of moves in which two sides undo each other often enough.
fn last_bout<'a>(case: &Case<'_>, moves: &'a [Move<'a>]) -> Option<&'a [Move<'a>]> {
    let (mut start, mut found) = (0, None);
    for place in 1..moves.len() {
        if !undoes(case, moves[place], moves[place - 1]) {
            start = place;
        } else if place >= start + 2 && side(moves[place][0]) != side(moves[place - 2][0]) {
            start = place - 1;
        }
        let bout = &moves[start..=place];
        if bout.len() > 1 && undo_count(bout) >= UNDOS {
            found = Some(bout);
        }
    }
    found
}

/// Repeats that an event only counts took turns if their times interleave.
fn undo_count(bout: &[Move<'_>]) -> u32 {
    let [.., before, last] = bout else { return 0 };
    let [before, last] = [before, last].map(|changes| changes.iter().max_by_key(|change| change.count));
    let interleaved = before
        .zip(last)
        .filter(|(before, last)| last.earliest.zip(before.time).is_some_and(|(first, end)| first.at <= end.at));
    let repeats =
        interleaved.map_or(0, |(before, last)| before.count.min(last.count).saturating_sub(1).saturating_mul(2));
    let around = bout.windows(2).rev().take(2).map(|pair| turns_within(pair[1], pair[0])).max().unwrap_or(0);
    u32::try_from(bout.len() - 1).unwrap_or(u32::MAX).saturating_add(repeats).max(around)
}

/// Where a log lists one side's changes and an event only counts the other's, each of those that lies amid them is a
/// round of two undos.
fn turns_within(counted: Move<'_>, listed: Move<'_>) -> u32 {
    let Some(repeat) = counted.iter().max_by_key(|change| change.count).filter(|most| most.count > 1) else { return 0 };
    let is_amid =
        |change: &&&Change| change.start().zip(repeat.earliest).is_some_and(|(time, first)| time.at >= first.at);
    Change::occurrences(listed.iter().filter(is_amid).copied()).min(repeat.count - 1).saturating_mul(2)
}

fn undoes(case: &Case<'_>, this: Move<'_>, before: Move<'_>) -> bool {
    let (Some(this_last), Some(before_last)) = (this.last(), before.last()) else { return false };
    let (Some(now), Some(then)) = (this_last.to, before_last.to) else { return false };
    let is_reversal = before[0].from.is_none_or(|start| start != then && (then > start) == (now < then));
    // Between two people it takes a return to the very number; a program's is whatever it wants now.
    let is_by_hand = |change: &Change| matches!(change.cause, Cause::Manual | Cause::Unknown);
    let is_return = before[0].from == Some(now) || !(is_by_hand(this_last) && is_by_hand(before_last));
    // A person who sets a number hours after an autoscaler moved is not answering it.
    let delay = this[0].time.zip(before[0].time).map(|(this, before)| this.at.duration_since(before.at));
    let is_answer =
        this_last.cause != Cause::Manual || before_last.cause != Cause::Hpa || delay.is_none_or(|delay| delay <= QUIET);
    now != then && is_reversal && is_return && is_answer && !cooperate(case, this_last, before_last)
}

/// KEDA and a CronHPA that targets the HPA both work through it. Without a name, a writer may be the other one.
fn cooperate(case: &Case<'_>, a: &Change, b: &Change) -> bool {
    let through_hpa = |change: &Change| match change.cause {
        Cause::Keda => true,
        Cause::CronHpa => {
            let target = change.actor.via.as_ref().and_then(|via| case.evidence.parent_of(via));
            target.map_or_else(|| is_through_hpa(&case.family), |target| target.kind == Kind::Hpa)
        }
        _ => false,
    };
    let is_pair = |a: &Change, b: &Change| {
        (a.cause == Cause::Hpa && through_hpa(b)) || (a.cause == Cause::Unknown && !b.cause.is_autoscaler())
    };
    is_pair(a, b) || is_pair(b, a)
}

fn flexibility(change: &Change) -> u8 {
    match change.cause {
        Cause::Hpa | Cause::Keda => 3,
        Cause::Manual => 2,
        Cause::Unknown => 1,
        _ => 0,
    }
}

/// An unnamed side may be the autoscaler itself, whose events were dropped, unless it keeps restoring one number.
fn confidence(case: &Case<'_>, fixed: &Change, changes: &[&Change]) -> Confidence {
    let weakest = changes.iter().map(|change| change.confidence).min().unwrap_or(Confidence::Possible);
    if fixed.cause != Cause::Unknown {
        return weakest;
    }
    let floor = case.family.all::<Hpa>().filter_map(Hpa::minimum).min();
    let is_not_the_hpa =
        pinned::is_restored_by(case, fixed) || fixed.to.zip(floor).is_some_and(|(to, floor)| to < floor);
    let restorings = Change::occurrences(changes.iter().copied().filter(|change| change.to == fixed.to));
    if is_not_the_hpa || restorings > 1 { Confidence::Likely } else { Confidence::Possible }
}

fn remedy(case: &Case<'_>, fixed: &Change, other: &Change) -> Vec<Fix> {
    let is_manifest = fixed.cause.is_deploy() || (fixed.cause == Cause::Unknown && pinned::pin(case).is_some());
    if is_manifest && (other.cause.is_autoscaler() || !autoscalers(&case.family).is_empty()) {
        return vec![pinned::unpin(case, fixed.likeliest_writer())];
    }
    let advice = [fixed, other].into_iter().filter_map(|change| change.writer?.advice).map(Fix::new).collect_vec();
    if !advice.is_empty() {
        advice
    } else if other.cause.is_autoscaler() && !fixed.cause.is_autoscaler() {
        let fix = "Leave the count to the autoscaler: take replicas out of the other writer's manifest, or stop it.";
        vec![Fix::new(fix)]
    } else {
        vec![Fix::new("Leave the count to one of the two: stop the other, or give both the same number.")]
    }
}
