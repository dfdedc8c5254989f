use itertools::Itertools;

use super::{Run, Scaler, oversized, target};
use crate::base::{Kind, shell};
use crate::objects::writers::{Failure, JobOutcome, Vendor};
use crate::report::{Finding, Fix, changes, rule};
use crate::rules::writers::text;

rule! {
    /// A job ran and failed, for a reason other than a missing target.
    ///
    /// ## Why
    ///
    /// A job retries for some seconds, and then does nothing until its next time. A run-once job is used up. Common
    /// causes are a size of 0 aimed at an HPA, a webhook, and an account that may not scale the target's kind.
    ///
    /// ## Example
    ///
    /// ```text
    /// Warning  Failed  cron hpa failed to execute, … because of … spec.minReplicas: Invalid value: 0
    /// ```
    ///
    /// ## Fix
    ///
    /// Remove the cause that the message names, and scale by hand for the run that was lost.
    pub static JOB_FAILED = "cronhpa-job-failed", Error;
}

pub fn check(scaler: &Scaler<'_>) -> Vec<Finding> {
    let failures = scaler.runs.iter().enumerate().rev().filter(|(_, run)| target::missed_by(scaler, run).is_none());
    let findings = failures.filter_map(|(place, run)| failure(scaler, run, &scaler.runs[place + 1..]));
    findings.unique_by(|finding| finding.facts["size"].as_i64()).collect()
}

fn failure(scaler: &Scaler<'_>, run: &Run<'_>, later: &[Run<'_>]) -> Option<Finding> {
    let JobOutcome::Failed { target, size, failure, detail } = run.outcome else { return None };
    let by_size = || scaler.jobs().filter(|job| job.size == *size).exactly_one().ok().map(|job| job.name.as_str());
    let job = run.job.or_else(by_size);
    let has_succeeded = later.iter().any(|later| match later.outcome {
        JobOutcome::Scaled { to, .. } | JobOutcome::Skipped { size: to, .. } => size.is_none_or(|size| size == *to),
        _ => false,
    });
    let to = size.map(|size| format!(" to {size}")).unwrap_or_default();
    let is_hpa = target.as_ref().is_some_and(|(kind, _)| *kind == Kind::Hpa);
    let (why, advice) = match failure {
        Failure::Other if is_hpa && *size == Some(0) => {
            (": an HPA's minReplicas cannot be 0", oversized::STOP_IT_DIRECTLY)
        }
        Failure::WorkloadUnread => (": it cannot read the HPA's own target", "Correct the HPA's scaleTargetRef."),
        Failure::TargetUnread => (
            ": it could not read the target, which exists now",
            "Let the controller's account get and update the target's scale, unless the target is newer than the run.",
        ),
        _ => ("", "Remove the cause that the controller names."),
    };
    let named = target.as_ref().filter(|_| scaler.case.family.root == *scaler.id);
    let workload =
        named.map_or_else(|| scaler.workload(), |(kind, name)| changes::named(&scaler.id.sibling(kind.clone(), name)));
    let controller = scaler.vendor().controller();
    let log = controller.map(|name| {
        shell::kubectl(Some(Vendor::CONTROLLER_NAMESPACE), ["logs", &format!("deploy/{name}"), "--tail=200"])
    });
    let finding = JOB_FAILED
        .finding(scaler.id, format!("{} failed to scale {}{to}{why}.", scaler.job_name(job), workload))
        .related([&scaler.case.family.root])
        .active(if has_succeeded { Some(false) } else { run.is_last_of_job.then_some(true) })
        .fact("job", job)
        .fact("size", *size)
        .show(text(scaler.case.that_was(run.time).map(|when| format!("{when} A run that fails is not made up."))))
        .note("It said", detail.as_str())
        .cite(run.origin.clone())
        .fix(Fix::new(advice));
    Some(finding.fixes(
        log.filter(|_| why.is_empty()).map(|log| Fix::new("Read the controller's log.").labelled("Its log").run(log)),
    ))
}
