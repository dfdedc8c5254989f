use serde_json::json;

use super::{Run, Scaler};
use crate::base::{Confidence, Kind, ObjectRef, shell};
use crate::controllers::cron::Reach;
use crate::objects::writers::{CronHpa, Failure, JobOutcome};
use crate::report::{Finding, Fix, changes, rule};
use crate::rules::writers::{patch, reference, text};

rule! {
    /// Its `scaleTargetRef` names nothing.
    ///
    /// ## Why
    ///
    /// Nothing checks the target until a job runs, which then retries for some seconds and gives up until its next
    /// time. The usual slip is an HPA's name under `kind: Deployment`.
    ///
    /// ## Example
    ///
    /// ```text
    /// Warning  Failed  cron hpa failed to execute, … because of failed to find source target Deployment web-hpa
    /// ```
    ///
    /// ## Fix
    ///
    /// Correct the kind or the name. The target must be in the CronHPA's own namespace.
    pub static TARGET_NOT_FOUND = "cronhpa-target-not-found", Error;
}

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    without_group(scaler)
        .or_else(|| beyond_its_reach(scaler))
        .or_else(|| from_failure(scaler))
        .or_else(|| from_objects(scaler))
        .or_else(|| corrected(scaler))
}

/// The target that a run could not find, unless the evidence shows it: then the controller may not read it.
pub fn missed_by(scaler: &Scaler<'_>, run: &Run<'_>) -> Option<ObjectRef> {
    let JobOutcome::Failed { target, failure: failure @ (Failure::TargetUnread | Failure::UnknownKind), .. } =
        run.outcome
    else {
        return None;
    };
    let named = target.as_ref().map(|(kind, name)| scaler.id.sibling(kind.clone(), name));
    let is_there = |id: &ObjectRef| scaler.case.evidence.objects_named(id).any(|object| !object.meta().is_manifest());
    named.or_else(|| scaler.target()).filter(|id| *failure == Failure::UnknownKind || !is_there(id))
}

fn without_group(scaler: &Scaler<'_>) -> Option<Finding> {
    let object = scaler.object.filter(|_| scaler.is_alibaba())?;
    let target = object.target.as_ref()?;
    let version = target.api_version.get().filter(|version| !version.contains('/'))?;
    let summary = format!("{} gives its target the apiVersion {version}, which crashes the controller.", scaler.name());
    let fix = match reference(&target.id(scaler.id)).filter(|usual| usual["apiVersion"] != version.as_str()) {
        Some(reference) => patch(
            scaler.case,
            format!("Write apiVersion: {}.", reference["apiVersion"].as_str()?),
            &object.meta,
            &json!({"spec": {"scaleTargetRef": reference}}),
        ),
        None => {
            Fix::new("Write the target's group and version. This controller cannot scale a kind of the core group.")
        }
    };
    let finding = TARGET_NOT_FOUND.finding(scaler.id, summary).label("this needs a group, as in apps/v1");
    Some(finding.cite(object.meta.cite("spec.scaleTargetRef.apiVersion")).fix(fix))
}

fn beyond_its_reach(scaler: &Scaler<'_>) -> Option<Finding> {
    let object = scaler.object.filter(|object| Reach::of(object) == Reach::Nothing)?;
    let hpa = scaler.target()?;
    let summary =
        format!("{} targets {}, but its controller can scale only workloads.", scaler.name(), changes::named(&hpa));
    let finding =
        TARGET_NOT_FOUND.finding(scaler.id, summary).at_most(Confidence::Likely).label("an HPA has no /scale");
    let fix = Fix::new("Aim it at the workload and delete the HPA, or delete it and keep the HPA.");
    Some(finding.related([&hpa]).cite(object.meta.cite("spec.scaleTargetRef.kind")).fix(fix))
}

fn from_failure(scaler: &Scaler<'_>) -> Option<Finding> {
    let last = scaler.runs.iter().rfind(|run| {
        matches!(run.outcome, JobOutcome::Failed { .. } | JobOutcome::Scaled { .. } | JobOutcome::Skipped { .. })
    })?;
    let missed = missed_by(scaler, last).filter(|missed| scaler.target().is_none_or(|target| target == *missed))?;
    let is_listed = scaler.case.evidence.has_all(&missed.kind, missed.namespace());
    let finding = not_found(scaler, &missed, &format!("cannot find its target, {}", changes::named(&missed)))
        .show(text(last.time.map(|time| format!("Its last run failed {}.", scaler.case.clock.when(time)))))
        .cite(last.origin.clone())
        .active((scaler.object.is_some() || is_listed).then_some(true));
    Some(if is_listed {
        finding
    } else {
        finding.note("Or", "the target exists, and the controller's account may not read it.")
    })
}

fn from_objects(scaler: &Scaler<'_>) -> Option<Finding> {
    let (evidence, target) = (scaler.case.evidence, scaler.target()?);
    let has_run = scaler
        .runs
        .iter()
        .any(|run| matches!(run.outcome, JobOutcome::Scaled { .. } | JobOutcome::Skipped { .. }) && run.is_last_of_job);
    let is_listed = evidence.has_all(&target.kind, target.namespace());
    let is_mentioned = has_run || evidence.is_recorded(&target);
    if evidence.objects_named(&target).next().is_some()
        || (!is_listed && (is_mentioned || meant(scaler, &target).is_none()))
    {
        return None;
    }
    let verb = if is_listed { "does not exist" } else { "is not in the input" };
    let finding = not_found(scaler, &target, &format!("targets {}, which {verb}", changes::named(&target)));
    Some(finding.at_most(if is_listed { Confidence::Confirmed } else { Confidence::Possible }))
}

/// Its event outlives the mistake by an hour.
fn corrected(scaler: &Scaler<'_>) -> Option<Finding> {
    let (run, missed) = scaler.runs.iter().rev().find_map(|run| Some((run, missed_by(scaler, run)?)))?;
    let summary = format!("{} once failed to find {}.", scaler.name(), changes::named(&missed));
    let finding = TARGET_NOT_FOUND.finding(scaler.id, summary).show(text(scaler.case.that_was(run.time)));
    Some(
        finding.active(false).cite(run.origin.clone()).fix(Fix::new("There is nothing to do: the failure is history.")),
    )
}

fn not_found(scaler: &Scaler<'_>, target: &ObjectRef, problem: &str) -> Finding {
    let meant = meant(scaler, target);
    let retarget = || {
        let (object, meant) = (scaler.object?, meant.as_ref()?);
        let summary = format!("Aim it at {} {}.", meant.kind, meant.name);
        Some(patch(
            scaler.case,
            summary,
            &object.meta,
            &json!({"spec": {object.vendor.target_key(): reference(meant)?}}),
        ))
    };
    let list = shell::kubectl(target.namespace(), ["get", "deploy,sts,hpa"]);
    let finding = TARGET_NOT_FOUND.finding(scaler.id, changes::as_sentence(&format!("{} {problem}.", scaler.name())));
    let label = meant.as_ref().map(|meant| format!("did you mean {}?", changes::named(meant)));
    Finding { label, ..finding }.related(&meant).cite_all(&scaler.object.map(CronHpa::cite_target)).fix(
        retarget()
            .unwrap_or_else(|| Fix::new("Correct the target's kind and name. It must be one of these.").run(list)),
    )
}

/// An object of that name under another kind.
fn meant(scaler: &Scaler<'_>, target: &ObjectRef) -> Option<ObjectRef> {
    let namesakes = [Kind::Hpa, Kind::Deployment, Kind::StatefulSet].map(|kind| target.sibling(kind, &target.name));
    namesakes.into_iter().find(|id| id != target && scaler.case.evidence.objects_named(id).next().is_some())
}
