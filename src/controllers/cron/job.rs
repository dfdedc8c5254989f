//! One job of a scheduled scaler: when it next runs, and what it does.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Dialect, Refusal, Schedule};
use crate::base::Kind;
use crate::objects::writers::{CronHpa, Exclusion, Job, Vendor};

/// What a scaler's jobs write, by its vendor and its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Count,
    /// A size, through the HPA: see [`run_on_hpa`].
    HpaSize,
    HpaBounds,
    /// Its controller only writes a `/scale`, and an HPA has none.
    Nothing,
    /// Something of the HPA, which its vendor does not state.
    Unknown,
}

impl Reach {
    pub fn of(scaler: &CronHpa) -> Self {
        match scaler.vendor {
            _ if scaler.target.as_ref().is_none_or(|target| target.kind != Kind::Hpa) => Self::Count,
            Vendor::Alibaba => Self::HpaSize,
            Vendor::Tencent => Self::HpaBounds,
            Vendor::TkeStack => Self::Nothing,
            Vendor::Baidu | Vendor::Huawei | Vendor::Unknown => Self::Unknown,
        }
    }
}

pub fn schedule_of(scaler: &CronHpa, job: &Job) -> Option<Schedule> {
    Dialect::of(scaler.vendor)?.parse(&job.schedule).ok()
}

pub fn runs_once(job: &Job, schedule: &Schedule) -> bool {
    job.runs_once || matches!(schedule, Schedule::Date { .. })
}

/// Whether it was to run once, and has.
pub fn is_spent(job: &Job, schedule: &Schedule) -> bool {
    runs_once(job, schedule) && job.last_run().is_some()
}

/// The job's first run after `time`. An exclusion may yet make it do nothing.
pub fn next_run(job: &Job, schedule: &Schedule, time: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    if job.is_disabled || is_spent(job, schedule) {
        return None;
    }
    let Schedule::Every(period) = schedule else { return schedule.next_after(time, zone) };
    let start = job.status.as_ref().and_then(|status| status.time?.timestamp()).filter(|start| *start <= time);
    let since_last = start.map_or(0, |start| time.duration_since(start).as_secs() % period.as_secs());
    schedule.next_after(Timestamp::from_second(time.as_second() - since_last).ok()?, zone)
}

/// The entry of `excludeDates` for which a run at `time` is skipped.
pub fn excluding_entry<'a>(job: &'a Job, vendor: Vendor, time: Timestamp, zone: &TimeZone) -> Option<&'a Exclusion> {
    let skips =
        |entry: &Exclusion| schedule_of_exclusion(entry).is_ok_and(|entry| excludes(&entry, vendor, time, zone));
    job.exclusions.iter().find(|entry| skips(entry))
}

/// Alibaba's controller compares the entry's next match with the present through a mistaken date layout, which keeps
/// only the month and the hour. Other vendors are taken at their word.
pub fn excludes(entry: &Schedule, vendor: Vendor, time: Timestamp, zone: &TimeZone) -> bool {
    let now = zone.to_datetime(time);
    entry.next_after(time, zone).map(|next| zone.to_datetime(next)).is_some_and(|next| match vendor {
        Vendor::Alibaba => (next.month(), next.hour()) == (now.month(), now.hour()),
        _ => next.date() == now.date(),
    })
}

/// Whether an entry names some hour, minute or second, and so not whole days.
pub fn has_time_of_day(entry: &Exclusion) -> bool {
    entry.schedule.split_whitespace().take(3).any(|field| !matches!(field, "*" | "?"))
}

/// The entry, widened to the whole of each day that it names.
pub fn whole_days(entry: &Exclusion) -> Option<String> {
    let (_, _, _, day, month, weekday) = entry.schedule.split_whitespace().collect_tuple()?;
    Some(format!("* * * {day} {month} {weekday}"))
}

/// An HPA's bounds, and its workload's count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub min: i32,
    pub max: i32,
    pub replicas: i32,
}

/// A job that targets an HPA never lowers the count or the maximum, and sets no floor under a count that is high
/// enough. `None` where it fails, as the API server refuses a minimum of 0.
pub fn run_on_hpa(before: Bounds, size: i32) -> Option<Bounds> {
    let min = if size < before.min || before.replicas < size { size } else { before.min };
    (size > 0).then_some(Bounds { min, max: before.max.max(size), replicas: before.replicas.max(size) })
}

/// Like [`is_spent`], for a job whose schedule has not been read yet.
pub fn is_spent_job(scaler: &CronHpa, job: &Job) -> bool {
    schedule_of(scaler, job).is_some_and(|schedule| is_spent(job, &schedule))
}

/// Every vendor reads an entry of `excludeDates` with seconds first.
pub fn schedule_of_exclusion(entry: &Exclusion) -> Result<Schedule, Refusal> {
    Dialect::SecondsFirst.parse(&entry.schedule)
}
