use itertools::Itertools;
use jiff::SignedDuration;

use super::Autoscaler;
use crate::base::Confidence;
use crate::base::time::span;
use crate::history::{Cause, Change, History, Resize};
use crate::objects::hpa::Direction;
use crate::report::{Finding, Fix, Severity, rule};

rule! {
    /// The HPA scaled up on a rollout's surge pods or start-up usage, and not on load.
    ///
    /// ## Why
    ///
    /// During a rollout the selector matches old and new pods alike, and the HPA multiplies by all of them. New pods
    /// are often busy while they warm up, and count as soon as they are ready. The extra pods go again one
    /// stabilization window later.
    ///
    /// ## Example
    ///
    /// ```text
    /// 10:00  rollout starts     10:01  HPA 4 → 8     10:07  HPA 8 → 4
    /// ```
    ///
    /// ## Fix
    ///
    /// Give `behavior.scaleUp` a window longer than the warm-up, or keep pods unready until they are warm.
    pub static ROLLOUT_SPIKE = "hpa-rollout-spike", Warning;
}

/// From a step of the rollout to the rise, and from the rise to its end.
const RISES_WITHIN: SignedDuration = SignedDuration::from_mins(3);
const ENDS_WITHIN: SignedDuration = SignedDuration::from_mins(20);

/// Only the timing links the two, so a rise that has not gone back is just a suspect.
pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let changes = &autoscaler.case.history.changes;
    let (place, base, step) = last_rise(&autoscaler.case.history)?;
    let rise = &changes[place];
    let since_rise = |change: &Change| Some(change.time?.at.duration_since(rise.time?.at));
    let sequel =
        changes[place..].iter().take_while(|change| is_by_hpa(change) && since_rise(change) <= Some(ENDS_WITHIN));
    let sequel = sequel.take_while_inclusive(|change| change.to > Some(base)).collect_vec();
    let peak = sequel.iter().filter_map(|change| change.to).max()?;
    let end = sequel.last().filter(|last| last.to <= Some(base));
    let is_latest = place + sequel.len() == changes.len();

    let scaled = autoscaler.scaled();
    let finding = match end {
        Some(end) => {
            let after = span(since_rise(end)?);
            let summary = format!("A rollout made the HPA take {scaled} from {base} to {peak} pods, for {after}.");
            autoscaler
                .finding(&ROLLOUT_SPIKE, summary)
                .at_most(Confidence::Likely)
                .active((!is_latest).then_some(false))
        }
        None if is_latest => {
            let summary =
                format!("the HPA took {scaled} from {base} to {peak} pods during a rollout, which may be the cause.");
            autoscaler
                .finding(&ROLLOUT_SPIKE, summary)
                .at_most(Confidence::Possible)
                .severity(Severity::Info)
                .active(None)
        }
        None => return None,
    };
    Some(
        finding
            .fact("from", base)
            .fact("to", peak)
            .say("The HPA counts old and new pods alike, and new ones are often busy while they warm up.")
            .cite_all(rise.evidence.first())
            .cite(step.origin.clone())
            .fix(fix(autoscaler)),
    )
}

fn fix(autoscaler: &Autoscaler<'_>) -> Fix {
    if autoscaler.pacing().window(Direction::Up) >= RISES_WITHIN {
        return Fix::new("Its scale-up window is long already. Keep new pods unready until they are warm.");
    }
    let summary = format!("Scale up only on usage that lasts {}.", span(RISES_WITHIN));
    autoscaler
        .set_window(summary, Direction::Up, RISES_WITHIN)
        .caution("It then answers real load that much later too.")
}

fn is_by_hpa(change: &Change) -> bool {
    change.cause == Cause::Hpa && change.count == 1
}

/// The place of the last rise that came just after a step of a rollout, the count before it, and that step.
fn last_rise(history: &History) -> Option<(usize, i32, &Resize)> {
    let steps = history.rollout_steps.iter().filter_map(|step| Some((step.time?.at, step)));
    let steps = steps.sorted_by_key(|(time, _)| *time).collect_vec();
    history.changes.iter().enumerate().rev().find_map(|(place, change)| {
        let time = change.time.filter(|_| is_by_hpa(change))?.at;
        let is_just_before = |then| time.duration_since(then) <= RISES_WITHIN;
        let earlier = &steps[..steps.partition_point(|(then, _)| *then <= time)];
        let recent = || earlier.iter().rev().take_while(|(then, _)| is_just_before(*then)).map(|(_, step)| *step);
        let (step, before) = (recent().next()?, history.changes[..place].last());
        // An event gives only the new count, but the old ReplicaSet started from the old one.
        let drained = || recent().filter(|step| step.is_up == Some(false)).filter_map(|step| step.from).max();
        let base = change.from.or(before.and_then(|before| before.to)).or_else(drained)?;
        // A rise that was already under way, or that answers another writer, has a cause of its own.
        let prompt = before.filter(|before| before.cause != Cause::Created).and_then(|before| before.time);
        (change.to? > base && !prompt.is_some_and(|prompt| is_just_before(prompt.at))).then_some((place, base, step))
    })
}
