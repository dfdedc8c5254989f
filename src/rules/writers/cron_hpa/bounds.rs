use itertools::Itertools;
use serde_json::json;

use super::{SCALE_SKIPPED, Scaler, cancelled, is_scheduled, owners_of_minimum};
use crate::base::{Confidence, Kind, Moment, Origin, words};
use crate::history::{Cause, Change, writers};
use crate::objects::Part;
use crate::objects::hpa::Hpa;
use crate::objects::writers::JobOutcome;
use crate::report::{Finding, Mode, Severity, changes, rule};
use crate::rules::writers::{patch, text};
use crate::rules::{Case, hpa, manifest};

rule! {
    /// A job changes the HPA's minimum or maximum.
    ///
    /// ## Why
    ///
    /// That is how a job that targets an HPA works: it sets `minReplicas` to its size. A size above `maxReplicas`
    /// raises that too, for good, and leaves the two equal until a job with a smaller size runs. Applying the HPA's
    /// manifest again resets both. That is Alibaba's controller; of other vendors, only what a job was seen to write
    /// is reported.
    ///
    /// ## Example
    ///
    /// ```text
    /// minReplicas 5, maxReplicas 10  →  a job with targetSize 11  →  minReplicas 11, maxReplicas 11
    /// ```
    ///
    /// ## Fix
    ///
    /// Keep every job's size between 1 and `maxReplicas`, and pair each job that raises the minimum with one that
    /// lowers it.
    pub static REWRITES_BOUNDS = "cronhpa-rewrites-hpa-bounds", Info;
}

/// A job's write to an HPA. Each bound is the old value, where known, and the new.
struct Rewrite {
    min: (Option<i32>, i32),
    max: Option<(i32, i32)>,
    time: Option<Moment>,
    confidence: Confidence,
    origin: Origin,
}

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    let case = scaler.case;
    if scaler.hpa_id().is_none() || case.mode == Mode::Lint || scaler.is_overtaken() {
        return None;
    }
    let rewrite = || audited(case).or_else(|| from_objects(scaler)).filter(|rewrite| !is_lifted(case, rewrite));
    cancelled::check(scaler).or_else(|| Some(rewritten(scaler, &rewrite()?)))
}

/// An HPA goes below a minimum only once that has been lowered again.
fn is_lifted(case: &Case<'_>, rewrite: &Rewrite) -> bool {
    let last =
        changes_since(case, rewrite).next().filter(|last| last.cause == Cause::Hpa && last.is_up() == Some(false));
    last.and_then(|last| last.to).is_some_and(|to| to < rewrite.min.1)
}

/// Where the CronHPA itself was not seen.
pub fn in_audit_log(case: &Case<'_>) -> Option<Finding> {
    let (rewrite, hpa) = (audited(case)?, case.family.ids_of(Kind::Hpa).next()?);
    let summary = format!("In {}, a CronHPA's job {}.", changes::named(hpa), moves(&rewrite));
    let when = case.that_was(rewrite.time);
    Some(REWRITES_BOUNDS.finding(hpa, summary).active(None).show(text(when)).cite(rewrite.origin).aside())
}

fn audited(case: &Case<'_>) -> Option<Rewrite> {
    let states = case.family.ids_of(Kind::Hpa).flat_map(|hpa| case.evidence.hpa_states(hpa)).collect_vec();
    let place =
        states.iter().rposition(|(write, _)| write.part == Part::Main && is_scheduled(writers::of_write(write)))?;
    let (write, after) = states[place];
    let before = states[..place].last().filter(|(earlier, _)| earlier.subject == write.subject).map(|(_, hpa)| hpa);
    Some(Rewrite {
        min: (before.and_then(|hpa| hpa.minimum()), after.minimum()?),
        max: before.and_then(|hpa| hpa.maximum()).zip(after.maximum()).filter(|(old, new)| old != new),
        time: Some(Moment::dated(write.time)),
        confidence: Confidence::Confirmed,
        origin: write.origin.clone(),
    })
}

fn from_objects(scaler: &Scaler<'_>) -> Option<Rewrite> {
    let hpa = scaler.hpa().filter(|hpa| !hpa.meta.is_manifest());
    let min = hpa.and_then(Hpa::minimum);
    let applied = hpa.and_then(|hpa| hpa.applied_bounds.as_ref());
    let old_min = applied.map(|applied| applied.minimum());
    let rewrite = |min: i32, time, confidence, origin: &Origin| Rewrite {
        min: (old_min.filter(|old| *old != min), min),
        max: applied
            .and_then(|applied| applied.max)
            .zip(hpa.and_then(Hpa::maximum))
            .filter(|(old, new)| old < new && scaler.jobs().any(|job| job.size == Some(*new))),
        time,
        confidence,
        origin: origin.clone(),
    };
    let mut owners = hpa.into_iter().flat_map(owners_of_minimum);
    if let Some(owner) = owners.find(|owner| is_scheduled(writers::of_field_owner(owner))) {
        return Some(rewrite(min?, owner.time, Confidence::Confirmed, &owner.origin));
    }
    let run = scaler.runs.last().filter(|_| scaler.is_alibaba())?;
    match *run.outcome {
        // To scale up it always sets the minimum first.
        JobOutcome::Scaled { to, .. } if min.is_none_or(|min| min == to) => {
            Some(rewrite(to, run.time, Confidence::Confirmed, run.origin))
        }
        JobOutcome::Skipped { size, .. } if min == Some(size) => {
            let before = scaler.runs.iter().nth_back(1).map(|run| run.outcome);
            let was_higher = old_min > min || matches!(before, Some(JobOutcome::Scaled { to, .. }) if *to > size);
            Some(rewrite(size, run.time, Confidence::Likely, run.origin))
                .filter(|left| was_higher || left.max.is_some())
        }
        _ => None,
    }
}

/// `raised minReplicas from 5 to 11 and maxReplicas from 10 to 11`
fn moves(rewrite: &Rewrite) -> String {
    let min = match rewrite.min {
        (Some(old), new) if old != new => {
            format!("{} minReplicas from {old} to {new}", if new > old { "raised" } else { "lowered" })
        }
        (_, new) => format!("set minReplicas to {new}"),
    };
    words::list([min].into_iter().chain(rewrite.max.map(|(old, new)| format!("maxReplicas from {old} to {new}"))))
}

fn rewritten(scaler: &Scaler<'_>, rewrite: &Rewrite) -> Finding {
    let (case, (old_min, min)) = (scaler.case, rewrite.min);
    let jobs = scaler.jobs().chain(scaler.peers_jobs()).collect_vec();
    let lowering = jobs.iter().filter(|job| job.floor().is_some_and(|floor| floor < min)).collect_vec();
    let is_lowest = lowering.is_empty() && (jobs.len() > 1 || old_min > Some(min));
    let is_holding = !is_lowest && case.history.current.as_ref().is_none_or(|now| now.count == min);
    // Only Alibaba's is known never to lower the maximum again.
    let lasting_max = rewrite.max.filter(|_| scaler.is_alibaba());
    // A maximum other than this job's size is an earlier job's doing.
    let (summary, when) = if let Some((old, new)) = lasting_max.filter(|(_, new)| *new != min) {
        let raiser = name_of_job_for(scaler, new);
        (format!("{raiser} raised maxReplicas from {old} to {new} for good; minReplicas is now {min}."), None)
    } else {
        let holds = is_holding.then(|| format!(", which holds {} at {min}", case.family.root));
        let effect = holds.or_else(|| aftermath(case, rewrite)).unwrap_or_default();
        (format!("{} {}{effect}.", name_of_job_for(scaler, min), moves(rewrite)), scaler.case.that_was(rewrite.time))
    };
    let until = match lowering.as_slice() {
        [_, ..] => {
            Some(format!("The minimum stays until job {} runs.", lowering.iter().map(|job| &job.name).format(" or ")))
        }
        [] if !scaler.is_alibaba() => None,
        [] if is_lowest => {
            Some("A job never scales down through an HPA: the HPA does, when its metrics allow.".to_owned())
        }
        // Without the object, its other jobs are unknown.
        [] => scaler.object.map(|_| "No job lowers the minimum again.".to_owned()),
    };
    let hpa = scaler.hpa();
    let mut finding = REWRITES_BOUNDS
        .finding(scaler.id, summary)
        .at_most(rewrite.confidence)
        .active(hpa.and_then(Hpa::minimum).map(|now| now == min))
        .related(hpa.map(|hpa| &hpa.meta.id).into_iter().chain([&case.family.root]))
        .fact("min", min)
        .show(text(when.into_iter().chain(until).reduce(|when, until| format!("{when} {until}"))))
        .cite(rewrite.origin.clone())
        .explains(&hpa::BOUNDS_CHANGED);
    if is_holding {
        finding =
            finding.explains(&hpa::AT_MIN_REPLICAS).explains(&hpa::HOLDING_STEADY).explains(&manifest::MIN_EQUALS_MAX);
    }
    if has_followed_down(case, rewrite) {
        finding = finding.explains(&hpa::AT_MIN_REPLICAS);
    }
    if scaler.runs.last().is_some_and(|run| matches!(run.outcome, JobOutcome::Skipped { size, .. } if *size == min)) {
        finding = finding.explains(&SCALE_SKIPPED);
    }
    match lasting_max.zip(hpa) {
        Some((max, hpa)) => with_raised_max(case, finding, rewrite, max, hpa),
        None => finding,
    }
}

fn name_of_job_for(scaler: &Scaler<'_>, count: i32) -> String {
    let job = scaler.jobs().filter(|job| job.floor() == Some(count)).exactly_one().ok();
    scaler.job_name(job.map(|job| job.name.as_str()))
}

/// The latest first.
fn changes_since<'a>(case: &'a Case<'_>, rewrite: &Rewrite) -> impl Iterator<Item = &'a Change> {
    let is_later =
        |change: &&Change| change.time.zip(rewrite.time).is_some_and(|(change, job)| change.latest() >= job.at);
    case.history.changes.iter().rev().take_while(is_later)
}

/// `, and the HPA has since taken shop/web to 3`
fn aftermath(case: &Case<'_>, rewrite: &Rewrite) -> Option<String> {
    let last = changes_since(case, rewrite).next().filter(|last| last.cause == Cause::Hpa)?;
    Some(format!(", and the HPA has since taken {} to {}", case.family.root, last.to?))
}

/// Whether all that has happened since is the HPA's following the minimum down.
fn has_followed_down(case: &Case<'_>, rewrite: &Rewrite) -> bool {
    // A rounded time can put the job that scaled up among these.
    let since = || changes_since(case, rewrite).take_while(|change| change.cause != Cause::CronHpa);
    since().next().is_some_and(|last| last.to == Some(rewrite.min.1))
        && since().all(|change| change.cause == Cause::Hpa && change.is_up() != Some(true))
}

fn with_raised_max(case: &Case<'_>, finding: Finding, rewrite: &Rewrite, (old, new): (i32, i32), hpa: &Hpa) -> Finding {
    let (old_min, min) = rewrite.min;
    let floor = old_min.unwrap_or(if min < old { min } else { 1 }).min(old);
    let restore = patch(
        case,
        "Restore the HPA's bounds.",
        &hpa.meta,
        &json!({"spec": {"minReplicas": floor, "maxReplicas": old}}),
    )
    .labelled("To undo")
    .caution(format!("This scales it down to {old} or fewer, and the job raises both again at its next run."));
    let finding = finding.severity(Severity::Warning).fact("max", new);
    finding.say(format!("The maximum stays at {new} whatever job runs next.")).fix(restore)
}
