//! When a workload's CronHPA jobs run, and what each does.

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;

use crate::base::{ObjectRef, Text, shell};
use crate::controllers::cron::{Dialect, Reach, Schedule, excluding_entry, next_run, runs_once};
use crate::evidence::Family;
use crate::history::others::Zone;
use crate::objects::writers::{CronHpa, Job, ScaledObject};

/// A job that fires every few seconds is a misread schedule, which `explain` reports.
const MOST_RUNS: usize = 20_000;

#[derive(Clone, Debug)]
pub struct JobRun {
    pub time: Timestamp,
    pub scaler: ObjectRef,
    pub job: Text,
    /// `at 08:00 on Mon-Fri, Asia/Shanghai`
    pub when: Text,
    pub effect: Effect,
    /// As [`Job::floor`].
    pub floor: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Scale(i32),
    /// Through the HPA, in Alibaba's way.
    SizeHpa(i32),
    BoundHpa {
        min: Option<i32>,
        max: Option<i32>,
    },
}

pub fn exist(family: &Family<'_>) -> bool {
    let has_window = |object: &ScaledObject| object.triggers.iter().any(|trigger| trigger.window.is_some());
    family.all::<CronHpa>().next().is_some() || family.all::<ScaledObject>().any(has_window)
}

pub fn job_runs(
    family: &Family<'_>,
    start: Timestamp,
    end: Timestamp,
    assumptions: &mut Vec<String>,
) -> Result<Vec<JobRun>> {
    let mut runs = Vec::new();
    for scaler in family.all::<CronHpa>() {
        let id = &scaler.meta.id;
        let dialect = Dialect::of(scaler.vendor)
            .with_context(|| format!("{id} is of an unknown vendor, whose schedules could mean anything"))?;
        let zone = Zone::of(family.evidence, scaler);
        if zone.origin().is_none() {
            assumptions.push(format!("the CronHPA controller runs in {}", zone.name));
        }
        for job in scaler.enabled_jobs() {
            let schedule = dialect.parse(&job.schedule).ok().filter(|schedule| !matches!(schedule, Schedule::Never));
            let Some(schedule) = schedule else {
                bail!(
                    "job {} has a schedule that cannot be run; {} says why",
                    job.name,
                    shell::whyscale(None, id, &[])
                );
            };
            let (effect, when) = (effect(scaler, job)?, Text::from(format!("{}, {}", schedule.in_words(), zone.name)));
            let is_once = runs_once(job, &schedule);
            let times = std::iter::successors(next_run(job, &schedule, start, &zone.zone), |last| {
                schedule.next_after(*last, &zone.zone).filter(|_| !is_once)
            });
            for (number, time) in times.take_while(|time| *time < end).enumerate() {
                ensure!(number < MOST_RUNS, "job {} runs {when}, more than {MOST_RUNS} times a week", job.name);
                if excluding_entry(job, scaler.vendor, time, &zone.zone).is_none() {
                    runs.push(JobRun {
                        time,
                        scaler: id.clone(),
                        job: job.name.clone(),
                        when: when.clone(),
                        effect,
                        floor: job.floor(),
                    });
                }
            }
        }
    }
    runs.sort_by_key(|run| run.time);
    Ok(runs)
}

fn effect(scaler: &CronHpa, job: &Job) -> Result<Effect> {
    let size = || job.size.with_context(|| format!("job {} has no size", job.name));
    let id = &scaler.meta.id;
    ensure!(job.floor().is_none_or(|floor| floor >= 0), "job {} of {id} asks for fewer than 0 pods", job.name);
    Ok(match Reach::of(scaler) {
        Reach::Count => Effect::Scale(size()?),
        Reach::HpaSize => Effect::SizeHpa(size()?),
        Reach::HpaBounds => Effect::BoundHpa { min: job.min, max: job.max },
        Reach::Nothing => bail!("the jobs of {id} cannot scale an HPA; {} says more", shell::whyscale(None, id, &[])),
        Reach::Unknown => {
            bail!("what this vendor's job does to an HPA's bounds is not known, so {id} cannot be simulated")
        }
    })
}
