use itertools::Itertools;
use jiff::SignedDuration;

use crate::base::{Confidence, Moment, Source, words};
use crate::history::{ONE_ROLLOUT, Resize};
use crate::objects::{Strategy, Workload};
use crate::report::{Block, Finding, Mode, rule};
use crate::rules::Case;

rule! {
    /// An old ReplicaSet went to 0, or extra pods appeared, because of a rollout; the desired count did not change.
    ///
    /// ## Why
    ///
    /// Every rollout, restart and rollback grows one ReplicaSet and empties another. The events give the ReplicaSet's
    /// size, never the Deployment's, so the last step of a rollout reads exactly like a scale to zero.
    ///
    /// ## Example
    ///
    /// ```text
    /// Scaled up replica set web-6f49c8b7d5 from 1 to 2
    /// Scaled down replica set web-84bd6c579f from 1 to 0
    /// ```
    ///
    /// ## Fix
    ///
    /// None is needed. `kubectl rollout history` lists the revisions.
    pub static ROLLOUT_NOT_SCALE_DOWN = "rollout-not-scale-down", Info;
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    from_steps(case).or_else(|| from_old_replica_set(case))
}

fn from_steps(case: &Case<'_>) -> Option<Finding> {
    const CITED: usize = 4;
    const RECREATE: &str = "Its strategy is Recreate, which stops every old pod before it starts a new one.";
    let (root, steps) = (&case.family.root, &case.history.rollout_steps);
    let last = steps.last()?;
    let is_recreated = is_recreated(case);
    let what = match last_movers(steps) {
        (Some(old), Some(new)) if old.to > 0 => {
            format!("ReplicaSet {} was down to {} and {} up to {}", old.replica_set, old.to, new.replica_set, new.to)
        }
        (Some(old), Some(new)) => {
            format!("ReplicaSet {} went to {} as {} took over", old.replica_set, old.to, new.replica_set)
        }
        (Some(old), None) if is_recreated => format!("ReplicaSet {} went to 0", old.replica_set),
        (Some(old), None) => format!("ReplicaSet {} went to {} while another kept the pods", old.replica_set, old.to),
        (None, _) => format!("ReplicaSet {} grew to {} beside the old one", last.replica_set, last.to),
    };
    let when = last.time.map(|time| format!(", {}", case.clock.when(time))).unwrap_or_default();
    let rescale = case.history.sure_rescales().next_back();
    let (summary, confidence) = verdict(case, rescale.is_some());
    let finding = ROLLOUT_NOT_SCALE_DOWN
        .finding(root, summary)
        .at_most(confidence)
        .show(is_recreated.then(|| Block::Text(RECREATE.to_owned())))
        .say(format!("{what}{when}."))
        .fact("replicaSets", steps.iter().map(|step| step.replica_set.as_str()).unique().collect_vec())
        .cite_all(steps.iter().rev().take(CITED).map(|step| &step.origin));
    // A real change of the count is the better answer, unless these steps may be a later one.
    let is_outranked = rescale.is_some_and(|change| confidence > Confidence::Possible || change.place() > last.time);
    Some(if is_outranked { finding.aside() } else { finding })
}

/// The strategy is today's, so the last steps have to fit it.
fn is_recreated(case: &Case<'_>) -> bool {
    let (Some(old), new) = last_movers(&case.history.rollout_steps) else { return false };
    let has_overlapped = new.and_then(|new| new.time).zip(old.time).is_some_and(|(new, old)| new.at < old.at);
    old.to == 0 && !has_overlapped && case.family.strategy() == Some(&Strategy::Recreate)
}

/// The last step down, and the last step up of another ReplicaSet.
fn last_movers(steps: &[Resize]) -> (Option<&Resize>, Option<&Resize>) {
    let shrunk = steps.iter().rfind(|step| step.is_up == Some(false));
    let is_other = |step: &Resize| shrunk.is_none_or(|shrunk| shrunk.replica_set != step.replica_set);
    (shrunk, steps.iter().rfind(|step| step.is_up == Some(true) && is_other(step)))
}

/// Whether only the audit log can say that there was nothing but a rollout.
pub fn is_in_doubt(case: &Case<'_>) -> bool {
    lookalike(case).is_some() || may_hide_change(case)
}

/// Steps may hide a change of the count among them, unless they are regular and end at the count that they began with.
fn may_hide_change(case: &Case<'_>) -> bool {
    let steps = &case.history.rollout_steps;
    let (began_with, (_, grown)) = (case.history.changes.last().and_then(|change| change.to), last_movers(steps));
    let ends_elsewhere =
        case.family.observed_count().is_none() && grown.zip(began_with).is_some_and(|(grown, count)| grown.to != count);
    (ends_elsewhere || steps.iter().any(|step| step.is_odd)) && !is_audited(case, steps)
}

fn verdict(case: &Case<'_>, is_rescaled: bool) -> (String, Confidence) {
    let (root, steps) = (&case.family.root, &case.history.rollout_steps);
    if let Some(lookalike) = lookalike(case) {
        return (format!("{root} had a rollout, or {lookalike}: these records read the same."), Confidence::Possible);
    }
    let is_audited = is_audited(case, steps);
    let is_corroborated = is_audited || case.family.observed_count().is_some();
    let summary = match &case.history.current {
        _ if is_rescaled => format!("{root} also had a rollout, which only moves pods between ReplicaSets."),
        _ if may_hide_change(case) => {
            format!("{root} had a rollout. Its steps do not show whether the desired count changed as well.")
        }
        Some(now) if now.is_observed => {
            let lasts = case.family.observed_count().is_some_and(|(workload, _)| workload.status.is_midway());
            let had = if lasts { "is in" } else { "had" };
            format!("{root} {had} a rollout, not a scale-down: its desired count is still {}.", now.count)
        }
        _ => format!("{root} had a rollout, not a scale-down."),
    };
    // Old releases state no size before a step.
    let is_start_known = is_audited || !case.history.changes.is_empty() || steps.iter().any(|step| step.from.is_some());
    (
        summary,
        if is_corroborated && (is_start_known || is_rescaled) { Confidence::Confirmed } else { Confidence::Likely },
    )
}

/// Whether an audit log that has this workload's writes reaches the last of these steps. A filtered log may end with
/// the write that began the rollout.
fn is_audited(case: &Case<'_>, steps: &[Resize]) -> bool {
    let covers = |time: Moment| {
        let mut logs = case.evidence.coverage().iter().filter(|read| read.source == Source::AuditLog);
        logs.any(|log| log.from <= Some(time.latest()) && log.to >= Some(time.shifted(-ONE_ROLLOUT).at))
    };
    !case.evidence.writes_to(&case.family.root).is_empty() && steps.last().and_then(|last| last.time).is_none_or(covers)
}

/// Another story that leaves the same resizes, where nothing else tells the two apart.
fn lookalike(case: &Case<'_>) -> Option<&'static str> {
    let steps = case.history.rollout_steps.as_slice();
    let is_one_set_growing = steps.first().is_some_and(Resize::may_fill)
        && steps.iter().all(|step| step.to > 0 && step.replica_set == steps[0].replica_set);
    if is_audited(case, steps) {
        None
    } else if may_have_been_zero(case, steps) {
        Some("was scaled to 0 and back with a new template")
    } else {
        (is_one_set_growing && case.family.observed_count().is_none()).then_some("was deleted and created again")
    }
}

/// Whether they end as a Recreate rollout does, with time enough between the two for someone to have scaled it.
fn may_have_been_zero(case: &Case<'_>, steps: &[Resize]) -> bool {
    let [.., old, new] = steps else { return false };
    let is_swap = old.to == 0 && new.may_fill() && old.from.is_none_or(|size| size == new.to);
    let was_still_wanted =
        |set: &Workload| set.meta.id.name == old.replica_set && set.owner_count_at_last_resize() > Some(0);
    // Each revision adds one to the generation. Where they use it up, none is left for a scale.
    let was_only_rolled = |deployment: &Workload| {
        deployment.revision().is_some_and(|revision| deployment.meta.generation == Some(revision.into()))
    };
    is_swap
        && is_pause(old, new)
        && !case.family.replica_sets().any(was_still_wanted)
        && !case.family.workloads().any(was_only_rolled)
}

/// By the times as they are shown: two rounded ages that differ may lie that far apart.
fn is_pause(before: &Resize, after: &Resize) -> bool {
    const AT_ONCE: SignedDuration = SignedDuration::from_secs(5);
    before.time.zip(after.time).is_some_and(|(before, after)| after.at.duration_since(before.at) > AT_ONCE)
}

/// For someone who asks about an empty ReplicaSet, long after its events have expired.
fn from_old_replica_set(case: &Case<'_>) -> Option<Finding> {
    let root = &case.family.root;
    let mut empty = case.family.replica_sets().filter(|set| case.mode == Mode::Explain && set.desired() == Some(0));
    let old = empty.find(|set| case.asked.contains(&set.meta.id))?;
    let wanted = old.owner_count_at_last_resize().filter(|count| *count > 0)?;
    let summary = format!("ReplicaSet {} is at 0 because a rollout of {root} replaced it.", old.meta.id.name);
    let finding = ROLLOUT_NOT_SCALE_DOWN.finding(root, summary).related([&old.meta.id]).cite(old.meta.origin.clone());
    Some(finding.say(format!(
        "The Deployment still wanted {} then. It keeps old ReplicaSets for rollbacks.",
        words::pods(wanted)
    )))
}
