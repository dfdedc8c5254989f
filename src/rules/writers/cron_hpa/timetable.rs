//! Each job in plain words, with its last and next run and what that run will do.

use itertools::Itertools;
use jiff::Timestamp;

use super::Scaler;
use crate::base::{Kind, words};
use crate::controllers::cron::{Bounds, Reach, Schedule, excluding_entry, next_run, run_on_hpa};
use crate::history::others::{Zone, ZoneSource};
use crate::objects::writers::{CronHpa, Job, JobOutcome};
use crate::report::{Block, Statement, changes};

/// `is_in_doubt` where its controller may have stopped.
pub fn of(scaler: &Scaler<'_>, is_in_doubt: bool) -> Option<Statement> {
    let (object, zone) = (scaler.object.filter(|object| !object.jobs.is_empty())?, scaler.zone.as_ref()?);
    let clock = scaler.case.clock;
    let next = |job: &Job| next_run(job, &scaler.schedule(job)?, clock.now, &zone.zone);
    let soonest_first =
        object.jobs.iter().map(|job| (job, next(job))).sorted_by_key(|(_, next)| (next.is_none(), *next));
    let short = |time: Timestamp| clock.format(time, "%b %-d %H:%M");

    let mut forecast = Forecast::of(scaler, object, zone);
    let rows = soonest_first.map(|(job, next)| {
        let when = scaler.schedule(job).as_ref().map_or("unreadable".to_owned(), Schedule::in_words);
        let last = job
            .last_run()
            .and_then(|(outcome, status)| Some(format!("{}{}", short(status.time?.timestamp()?), remark(outcome))));
        vec![
            job.name.to_string(),
            format!("{when}{}", if job.runs_once { ", once" } else { "" }),
            last.unwrap_or_else(|| "-".to_owned()),
            next.map_or("-".to_owned(), short),
            forecast.after(job, next),
        ]
    });
    let (next, effect) = if is_in_doubt { ("NEXT DUE", "WOULD SET") } else { ("NEXT RUN", "WHICH SETS") };
    let table = Block::table(&["JOB", "RUNS", "LAST RUN", next, effect], rows);

    let source = match zone.source {
        ZoneSource::Controller(_) => "the controller's zone",
        ZoneSource::LastRun(_) => "as the last run shows",
        ZoneSource::Assumed => "assumed, as the controller was not seen",
    };
    let legend = format!(
        "Schedules are in {}, {source}. Last and next runs are in {}.",
        zone.name,
        clock.format(clock.now, "%Z")
    );
    let through = scaler.target().filter(|target| target.kind == Kind::Hpa && *target != scaler.case.family.root);
    let through = through.map(|hpa| format!(", through {}", changes::named(&hpa))).unwrap_or_default();
    let summary = format!(
        "{} {} {} with {}{through}.",
        scaler.name(),
        if is_in_doubt { "is set to scale" } else { "scales" },
        scaler.workload(),
        words::count(object.jobs.len(), "job")
    );
    Some(Statement {
        detail: vec![table, Block::Text(legend)],
        evidence: vec![object.meta.origin.clone()],
        ..Statement::new(summary)
    })
}

fn remark(outcome: &JobOutcome) -> &'static str {
    match outcome {
        JobOutcome::Failed { .. } => " failed",
        // A job that skips only its scaling has run, and may have lowered the minimum.
        JobOutcome::Excluded { .. } => " skipped",
        _ => "",
    }
}

/// Plays the coming runs in order, with the load as it is now.
struct Forecast<'a> {
    object: &'a CronHpa,
    zone: &'a Zone,
    /// Known only for the one controller whose arithmetic is.
    bounds: Option<Bounds>,
}

impl<'a> Forecast<'a> {
    fn of(scaler: &Scaler<'_>, object: &'a CronHpa, zone: &'a Zone) -> Self {
        let bounds = scaler.hpa().filter(|_| Reach::of(object) == Reach::HpaSize).and_then(|hpa| {
            let (min, count) = (hpa.minimum()?, scaler.case.history.count());
            Some(Bounds { min, max: hpa.maximum()?, replicas: hpa.synced_count().or(count).unwrap_or(min) })
        });
        Self { object, zone, bounds }
    }

    fn after(&mut self, job: &Job, run: Option<Timestamp>) -> String {
        if run.is_some_and(|run| excluding_entry(job, self.object.vendor, run, &self.zone.zone).is_some()) {
            return "nothing: an excluded date".to_owned();
        }
        let parts = match (job.size, self.bounds.filter(|_| run.is_some())) {
            (Some(size), Some(before)) => {
                let Some(after) = run_on_hpa(before, size) else { return "nothing: it fails".to_owned() };
                self.bounds = Some(after);
                let values = [
                    ("min", before.min, after.min),
                    ("max", before.max, after.max),
                    ("replicas", before.replicas, after.replicas),
                ];
                let moved = values.into_iter().filter(|(_, old, new)| old != new);
                // The HPA follows a lowered minimum before the next job, unless the load holds it up.
                if after.min < before.min && before.replicas == before.min {
                    self.bounds = Some(Bounds { replicas: after.min, ..after });
                }
                moved.map(|(name, old, new)| format!("{name} {old} → {new}")).collect_vec()
            }
            (Some(size), None) => vec![match Reach::of(self.object) {
                Reach::Count => words::count(size, "replica"),
                Reach::Nothing => "nothing".to_owned(),
                Reach::HpaSize | Reach::HpaBounds | Reach::Unknown => format!("the HPA's bounds for {size}"),
            }],
            (None, _) => [("min", job.min), ("max", job.max)]
                .iter()
                .filter_map(|(name, value)| Some(format!("{name} {}", (*value)?)))
                .collect(),
        };
        match job.size {
            Some(size) if parts.is_empty() => format!("nothing, while it has {size} or more"),
            _ => parts.join(", "),
        }
    }
}
