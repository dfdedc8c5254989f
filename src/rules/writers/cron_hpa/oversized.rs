//! A job whose size the HPA that it targets cannot hold: above the maximum, or 0.

use super::{REWRITES_BOUNDS, Scaler};
use crate::base::Confidence;
use crate::controllers::cron::Reach;
use crate::objects::hpa::Hpa;
use crate::objects::writers::{Job, JobOutcome};
use crate::report::{Finding, Fix, Severity, changes};

pub const STOP_IT_DIRECTLY: &str =
    "Give the job a size of 1, or aim a second CronHPA at the workload to stop and start it.";

/// The largest job above the maximum, and the first of size 0.
pub fn check(scaler: &Scaler<'_>) -> Vec<Finding> {
    let max = scaler.hpa().and_then(Hpa::maximum);
    let failed = |job: &&Job| matches!(job.last_run(), Some((JobOutcome::Failed { .. }, _)));
    let mut jobs = scaler.jobs().filter(|job| !failed(job));
    let largest = jobs.clone().filter(|job| max.is_some() && job.size > max).max_by_key(|job| job.size);
    let stopping = jobs.find(|job| job.size == Some(0));
    largest.into_iter().chain(stopping).filter_map(|job| outside_bounds(scaler, job, max)).collect()
}

fn outside_bounds(scaler: &Scaler<'_>, job: &Job, max: Option<i32>) -> Option<Finding> {
    let (object, size) = (scaler.object.filter(|object| Reach::of(object) != Reach::Nothing)?, job.size?);
    let hpa = scaler.hpa_id()?;
    let (name, hpa_name) = (scaler.job_name(Some(&job.name)), changes::named(hpa));
    let finding = |summary| REWRITES_BOUNDS.finding(scaler.id, summary);
    let finding = match max.filter(|_| size > 0) {
        _ if Reach::of(object) != Reach::HpaSize => {
            finding(format!("{name} asks for {size}, which is outside the bounds of {hpa_name}."))
                .at_most(Confidence::Possible)
                .label("what this vendor's job then does is not known")
                .fix(Fix::new("See in the vendor's manual whether the job moves the bounds for good, or fails."))
        }
        Some(max) => {
            finding(format!("{name} will raise the maxReplicas of {hpa_name} from {max} to {size}, for good."))
                .say(format!(
                    "It sets minReplicas to {size} too, so the HPA has nothing to decide until a smaller job runs."
                ))
                .label(format!("above the HPA's maxReplicas of {max}"))
                .fix(Fix::new(format!("Lower the size to {max}, or raise maxReplicas above {size} yourself.")))
        }
        None => finding(format!("{name} will fail: it sets the minReplicas of {hpa_name} to 0."))
            .at_most(Confidence::Likely)
            .label("refused, unless the cluster has HPAScaleToZero")
            .fix(Fix::new(STOP_IT_DIRECTLY)),
    };
    let finding = finding.severity(Severity::Warning).related([hpa]).fact("job", job.name.as_str());
    let finding = finding.cite(object.meta.cite(&job.size_path()));
    Some(if scaler.case.asked.contains(scaler.id) { finding } else { scaler.case.as_risk(finding) })
}
