//! Scheduled scalers of every vendor.

mod bounds;
mod cancelled;
mod exclusions;
mod failed;
mod fight;
mod oversized;
mod scaler;
mod schedule;
mod skipped;
mod spent;
mod stopped;
mod target;
mod time_zone;
mod timetable;
mod vendor;

use bounds::REWRITES_BOUNDS;
use failed::JOB_FAILED;
use fight::FIGHTS_HPA;
use schedule::SCHEDULE_INVALID;
use skipped::SCALE_SKIPPED;
use spent::JOB_SPENT;
pub use stopped::CONTROLLER_STOPPED;
use target::TARGET_NOT_FOUND;
use time_zone::TIME_ZONE;

use itertools::Itertools;

use self::scaler::{Run, Scaler, hold_at, is_scheduled, owners_of_minimum};
use self::vendor::UNKNOWN_VENDOR;
use crate::report::{Mode, Rule, Severity};
use crate::rules::{Case, Diagnosis, hpa};

pub static RULES: &[&Rule] = &[
    &FIGHTS_HPA,
    &TARGET_NOT_FOUND,
    &SCHEDULE_INVALID,
    &TIME_ZONE,
    &CONTROLLER_STOPPED,
    &JOB_FAILED,
    &JOB_SPENT,
    &SCALE_SKIPPED,
    &REWRITES_BOUNDS,
    &UNKNOWN_VENDOR,
];

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let scalers = case.family.ids().filter_map(|id| Scaler::of(case, id)).collect_vec();
    let mut in_doubt = Vec::new();
    for scaler in &scalers {
        let stopped = stopped::check(scaler);
        in_doubt.extend(stopped.is_some().then_some(scaler.id));
        out.findings.extend(stopped);
        out.findings.extend(target::check(scaler));
        out.findings.extend(failed::check(scaler));
        out.findings.extend(vendor::check(scaler));
        out.findings.extend(schedule::check(scaler));
        out.findings.extend(fight::check(scaler));
        out.findings.extend(bounds::check(scaler));
        out.findings.extend(oversized::check(scaler));
        out.findings.extend(spent::check(scaler));
        out.findings.extend(skipped::check(scaler));
        out.findings.extend(time_zone::check(scaler));
        if case.mode == Mode::Explain
            && case.history.changes.iter().any(|change| change.actor.via.as_ref() == Some(scaler.id))
        {
            time_zone::mark_as_told(scaler, &mut out.findings);
        }
    }
    if scalers.is_empty() {
        out.findings.extend(fight::in_history(case));
        out.findings.extend(bounds::in_audit_log(case));
    }
    let is_unanswered = scalers.len() == 1 && super::is_unanswered(case, out);
    for scaler in scalers.iter().filter(|scaler| is_unanswered || case.asked.contains(scaler.id)) {
        if let Some(statement) = timetable::of(scaler, in_doubt.contains(&scaler.id)) {
            time_zone::mark_as_told(scaler, &mut out.findings);
            set_rest_aside(case, out);
            super::show_with_answer(case, out, statement);
        }
    }
}

/// Who asks about a scheduled scaler wants to hear of its jobs before an HPA that is merely at rest.
fn set_rest_aside(case: &Case<'_>, out: &mut Diagnosis) {
    let at_rest = [&hpa::AT_MIN_REPLICAS, &hpa::HOLDING_STEADY];
    for finding in out.findings.iter_mut().filter(|finding| at_rest.contains(&finding.rule)) {
        if case.mode == Mode::Explain && finding.severity == Severity::Info {
            finding.is_aside = true;
        }
    }
}
