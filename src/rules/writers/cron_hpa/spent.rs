use super::Scaler;
use crate::history::Cause;
use crate::report::{Finding, Fix, Mode, rule};
use crate::rules::workload;
use crate::rules::writers::{set, text};

rule! {
    /// The only jobs that scale up have run once and are spent, while one that scales down keeps running.
    ///
    /// ## Why
    ///
    /// The controller drops a job with `runOnce` after its first run, and leaves it in the spec, where it still looks
    /// as if it runs every day.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// jobs:
    ///   - {name: up, schedule: "0 0 8 * * *", targetSize: 4, runOnce: true}
    ///   - {name: down, schedule: "0 0 20 * * *", targetSize: 0}
    /// ```
    ///
    /// ## Fix
    ///
    /// Set `runOnce: false` on the job that should repeat.
    pub static JOB_SPENT = "cronhpa-job-spent", Warning;
}

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    let (object, case) = (scaler.object.filter(|_| scaler.case.mode != Mode::Lint)?, scaler.case);
    let spent = scaler.jobs().filter(|job| job.runs_once && scaler.is_spent(job)).max_by_key(|job| job.size)?;
    let mut coming = scaler.jobs().chain(scaler.peers_jobs()).filter(|job| !scaler.is_spent(job));
    let lowering = coming.next()?;
    let (size, low) = (spent.size?, lowering.size?);
    let (_, status) = spent.last_run()?;
    // Until its time has come round again, a run-once job has missed nothing.
    let missed = scaler.schedule(spent)?.next_after(status.time?.timestamp()?, &scaler.zone.as_ref()?.zone)?;
    if low >= size || coming.any(|job| job.size != lowering.size) || missed > case.clock.now {
        return None;
    }
    let summary = format!(
        "{} has runOnce and is spent, so nothing takes {} back to {size} after job {} sets {low}.",
        scaler.job_name(Some(&spent.name)),
        scaler.workload(),
        lowering.name
    );
    let path = format!("{}.runOnce", spent.path);
    let finding = JOB_SPENT
        .finding(scaler.id, summary)
        .at_most(scaler.certainty())
        .related([&case.family.root])
        .fact("job", spent.name.as_str())
        .show(text(status.time.map(|time| format!("It ran {}.", case.clock.when(time)))))
        .cite(object.meta.cite(&path))
        .fix(set(scaler.case, Fix::new("If it should repeat, set runOnce: false."), &object.meta, &[(path, false)]));
    let may_be_its_doing =
        case.history.changes.last().is_none_or(|last| matches!(last.cause, Cause::CronHpa | Cause::Unknown));
    Some(if low == 0 && may_be_its_doing { finding.explains(&workload::SCALED_TO_ZERO) } else { finding })
}
