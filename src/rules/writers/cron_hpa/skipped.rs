use super::{Run, Scaler, hold_at};
use crate::base::words;
use crate::objects::writers::JobOutcome;
use crate::report::{Finding, Severity, rule};
use crate::rules::writers::text;

rule! {
    /// A job succeeded but left the count alone.
    ///
    /// ## Why
    ///
    /// A job that targets an HPA scales only up. If the workload already has the job's size or more, it lowers
    /// `minReplicas` where that is higher, and otherwise does nothing: it sets no floor, so the HPA may later go below
    /// the size. A run on an excluded date is a success too.
    ///
    /// ## Example
    ///
    /// ```text
    /// Normal  Succeed  … Skip scale replicas because HPA web current replicas:9 >= desired replicas:8.
    /// ```
    ///
    /// ## Fix
    ///
    /// None for a job that scales down: the HPA follows when the metrics allow. Where a floor was meant, raise
    /// `minReplicas` by hand, and run the job before the load arrives.
    pub static SCALE_SKIPPED = "cronhpa-scale-skipped", Info;
}

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    let is_skip = |run: &Run<'_>| matches!(run.outcome, JobOutcome::Skipped { .. } | JobOutcome::Excluded { .. });
    let place = scaler.runs.iter().rposition(is_skip)?;
    let (run, is_latest) = (&scaler.runs[place], place + 1 == scaler.runs.len() && !scaler.is_overtaken());
    let (case, name) = (scaler.case, scaler.job_name(run.job));
    let finding = match run.outcome {
        JobOutcome::Skipped { current, size, .. } => skipped(scaler, &name, *current, *size, is_latest),
        JobOutcome::Excluded { entry } => {
            SCALE_SKIPPED.finding(scaler.id, format!("{name} did nothing, because of \"{entry}\" in excludeDates."))
        }
        _ => return None,
    };
    let finding = finding
        .related([&case.family.root])
        .fact("job", run.job)
        .show(text(scaler.case.that_was(run.time)))
        .cite(run.origin.clone());
    let last_change = case.history.changes.last().and_then(|change| change.time);
    let is_overtaken = last_change.zip(run.time).is_some_and(|(change, run)| change.at >= run.at);
    Some(if !is_latest || (is_overtaken && finding.severity == Severity::Info) { finding.aside() } else { finding })
}

fn skipped(scaler: &Scaler<'_>, name: &str, current: i32, size: i32, is_latest: bool) -> Finding {
    let root = &scaler.case.family.root;
    let summary = format!("{name} asked for {size} and left {root} at {current}: aimed at an HPA, it only scales up.");
    let finding = SCALE_SKIPPED.finding(scaler.id, summary).fact("size", size);
    let floorless =
        scaler.hpa().filter(|_| is_latest).and_then(|hpa| Some((hpa, hpa.minimum().filter(|min| *min < size)?)));
    let Some((hpa, min)) = floorless else { return finding };
    let summary = format!("{name} set no floor of {size}, because {root} already had {}.", words::pods(current));
    Finding { summary, ..finding }
        .severity(Severity::Warning)
        .say(format!("minReplicas is still {min}, so the HPA may go below {size} when the load falls."))
        .cite(hpa.meta.cite("spec.minReplicas"))
        .fix(hold_at(scaler.case, size, hpa))
}
