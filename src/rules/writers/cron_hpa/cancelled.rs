//! A minimum that a job raised, and that something else lowered again before the next job.

use super::{REWRITES_BOUNDS, Scaler, hold_at, is_scheduled, owners_of_minimum};
use crate::base::{Confidence, Moment, Origin};
use crate::history::others::application_of;
use crate::history::writers::{self, Writer};
use crate::objects::Part;
use crate::objects::hpa::Hpa;
use crate::objects::writers::JobOutcome;
use crate::report::{Finding, Fix, Severity, changes};
use crate::rules::hpa;
use crate::rules::writers::text;

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    let (case, run) = (scaler.case, scaler.runs.last().filter(|_| scaler.is_alibaba())?);
    let JobOutcome::Scaled { to: size, .. } = *run.outcome else { return None };
    let hpa = scaler.hpa().filter(|hpa| !hpa.meta.is_manifest())?;
    let min = hpa.minimum().filter(|min| *min < size)?;
    let (writer, origin) = lowered_after(scaler, hpa, run.time?)?;
    if is_scheduled(writer) {
        return None;
    }
    let summary = format!(
        "{} raised minReplicas to {size}, but {} put it back to {min}.",
        scaler.job_name(run.job),
        writer.map_or("something else", |writer| writer.name)
    );
    let hpa_name = changes::named(&hpa.meta.id);
    let is_deploy = writer.is_some_and(|writer| writer.cause.is_deploy());
    let fix = match application_of(case.evidence, &hpa.meta.id) {
        Some(managed) if is_deploy => Fix::new(format!(
            "In {}, list /spec/minReplicas of {hpa_name} under ignoreDifferences, and set RespectIgnoreDifferences=true.",
            changes::named(&managed.application.meta.id)
        )),
        _ if is_deploy => {
            Fix::new(format!("Remove minReplicas from the manifest of {hpa_name}, and leave it to the jobs."))
                .caution("The minimum is then 1 until the next job runs.")
        }
        _ => hold_at(scaler.case, size, hpa),
    };
    let finding = REWRITES_BOUNDS
        .finding(scaler.id, summary)
        .severity(Severity::Warning)
        .at_most(Confidence::Likely)
        .related([&hpa.meta.id, &case.family.root])
        .fact("min", min)
        .show(text(
            run.time.map(|time| format!("The job ran {}, and does not hold what it sets.", case.clock.when(time))),
        ))
        .cite(run.origin.clone())
        .cite(origin.clone())
        .fix(fix);
    Some(finding.explains(&hpa::AT_MIN_REPLICAS).explains(&hpa::BOUNDS_CHANGED))
}

/// The last write of the minimum, if it came after this time. Without one, the HPA may just have been saved earlier.
fn lowered_after<'a>(scaler: &Scaler<'a>, hpa: &'a Hpa, run: Moment) -> Option<(Option<&'static Writer>, &'a Origin)> {
    let (run, writes) = (run.timestamp()?, scaler.case.evidence.writes_to(&hpa.meta.id));
    let mut later = writes.iter().filter(|write| write.part == Part::Main && write.time > run);
    let audited = later.find(|write| write.hpa.as_ref().is_some_and(|left| left.minimum() == hpa.minimum()));
    audited.map(|write| (writers::of_write(write), &write.origin)).or_else(|| {
        let owner = owners_of_minimum(hpa).find(|owner| owner.time.is_some_and(|time| time.at >= run))?;
        Some((writers::of_field_owner(owner), &owner.origin))
    })
}
