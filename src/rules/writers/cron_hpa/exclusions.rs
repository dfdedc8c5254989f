//! Entries of `excludeDates` that skip other runs than those of the day that they name.

use itertools::Itertools;
use jiff::civil::Date;

use super::{SCHEDULE_INVALID, Scaler, schedule};
use crate::controllers::cron::{Schedule, excludes, has_time_of_day, schedule_of_exclusion, whole_days};
use crate::objects::writers::{CronHpa, Exclusion, Job, Vendor};
use crate::report::{Finding, Fix, Severity};

pub fn check(scaler: &Scaler<'_>, object: &CronHpa) -> Vec<Finding> {
    let entries = scaler.jobs().flat_map(|job| &job.exclusions).unique_by(|entry| &entry.path).collect_vec();
    let faults = entries.iter().filter_map(|entry| Some((*entry, miswritten(scaler, object, entry)?)));
    // One entry is enough to show that a job runs at a bad hour.
    let overreach = entries.iter().find_map(|entry| Some((*entry, overreaching(scaler, object, entry)?)));
    let findings = faults.chain(overreach).map(|(entry, (problem, fix))| {
        SCHEDULE_INVALID
            .finding(scaler.id, format!("\"{}\" in the excludeDates of {} {problem}.", entry.schedule, scaler.name()))
            .severity(Severity::Warning)
            .cite(object.meta.cite(&entry.path))
            .fix(fix)
    });
    findings.collect()
}

fn miswritten(scaler: &Scaler<'_>, object: &CronHpa, entry: &Exclusion) -> Option<(String, Fix)> {
    if let Err(refusal) = schedule_of_exclusion(entry) {
        return Some((
            format!("is ignored, as {refusal}"),
            Fix::new("Write * * * DAY MONTH WEEKDAY, as in * * * 25 12 *."),
        ));
    }
    let repair = whole_days(entry).map(|days| (entry.path.clone(), days));
    let problem = "does not exclude a day: with a time of day, it skips that hour all month";
    (object.vendor == Vendor::Alibaba && has_time_of_day(entry))
        .then(|| (problem.to_owned(), schedule::rewrite(scaler.case, object, repair.as_slice())))
}

fn overreaching(scaler: &Scaler<'_>, object: &CronHpa, entry: &Exclusion) -> Option<(String, Fix)> {
    let is_sound = object.vendor == Vendor::Alibaba && !has_time_of_day(entry);
    let (job, date) = wrongly_skipped(scaler, &schedule_of_exclusion(entry).ok().filter(|_| is_sound)?)?;
    let problem =
        format!("also skips job {} on other days, such as {date}, through a fault in the controller", job.name);
    Some((problem, Fix::new(format!("Move job {} out of the hour after midnight.", job.name))))
}

/// A run that the entry skips on a day that it does not name, in the month of its next match.
fn wrongly_skipped<'a>(scaler: &Scaler<'a>, entry: &Schedule) -> Option<(&'a Job, Date)> {
    const RUNS_TRIED: usize = 31;
    let zone = &scaler.zone.as_ref()?.zone;
    let day = entry.next_after(scaler.case.clock.now, zone)?;
    let month_start = zone.to_timestamp(zone.to_datetime(day).first_of_month().start_of_day()).ok()?;
    scaler.jobs().find_map(|job| {
        let schedule = scaler.schedule(job)?;
        let mut runs =
            std::iter::successors(Some(month_start), |time| schedule.next_after(*time, zone)).skip(1).take(RUNS_TRIED);
        let is_named = |time| entry.fired_by(time, jiff::SignedDuration::ZERO, zone);
        let run = runs.find(|time| excludes(entry, Vendor::Alibaba, *time, zone) && !is_named(*time))?;
        Some((job, zone.to_datetime(run).date()))
    })
}
