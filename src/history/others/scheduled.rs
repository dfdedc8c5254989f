//! Which job of a scheduled scaler made a change.

use itertools::Itertools;
use jiff::SignedDuration;

use super::{Zone, came_after, infer, is_by_a_stranger};
use crate::base::Moment;
use crate::controllers::cron::{Reach, Schedule, excluding_entry, is_spent_job, offsets_that_fit, schedule_of};
use crate::evidence::{Evidence, Family};
use crate::history::writers::{self, Writer};
use crate::history::{Cause, Change, Sighting, precedes_comparably};
use crate::objects::Event;
use crate::objects::writers::{CronHpa, Job, Vendor};

/// How long after its time a job's write may be seen.
const DELAY: SignedDuration = SignedDuration::from_secs(15);

/// The jobs that target a family's workload or its HPA.
pub struct Schedules<'a> {
    evidence: &'a Evidence,
    scalers: Vec<&'a CronHpa>,
    jobs: Vec<Timed<'a>>,
}

struct Timed<'a> {
    scaler: &'a CronHpa,
    job: &'a Job,
    schedule: Schedule,
    zone: Zone,
}

impl<'a> Schedules<'a> {
    pub fn of(family: &Family<'a>) -> Self {
        let scalers = family.all::<CronHpa>().collect_vec();
        let jobs = scalers.iter().flat_map(|&scaler| {
            let zone = Zone::of(family.evidence, scaler);
            scaler.jobs.iter().filter_map(move |job| {
                Some(Timed { scaler, job, schedule: schedule_of(scaler, job)?, zone: zone.clone() })
            })
        });
        Self { evidence: family.evidence, jobs: jobs.collect(), scalers }
    }

    pub fn sighting(&self, event: &Event, job: Option<&str>, from: Option<i32>, to: i32) -> Sighting {
        let scaler = self.scalers.iter().find(|scaler| scaler.meta.id == event.subject);
        let vendor = scaler.map_or(Vendor::by_events(&event.subject.kind, job.is_some()), |scaler| scaler.vendor);
        let timed =
            self.jobs.iter().find(|timed| timed.scaler.meta.id == event.subject && job == Some(&timed.job.name));
        Sighting {
            why: timed.map(|timed| timed.why(event.last)).or_else(|| Some(format!("job {}, time zone unknown", job?))),
            ..Sighting::of(event, from, to).by(writer_of(vendor), &event.subject)
        }
    }

    pub fn explain(&self, changes: &mut [Change]) {
        for change in changes {
            let existed = |scaler: &CronHpa| !came_after(self.evidence, &scaler.meta.id, change);
            let fits = |timed: &&Timed<'_>| {
                has_its_size(timed.job, change) && existed(timed.scaler) && !was_spent(timed.scaler, timed.job, change)
            };
            let of_its_size = self.jobs.iter().filter(fits).collect_vec();
            let due = of_its_size.iter().find(|timed| timed.was_due(change.time));
            if change.cause == Cause::CronHpa && change.actor.via.is_none() {
                let timed = due.or(of_its_size.iter().exactly_one().ok());
                let only = self.scalers.iter().filter(|scaler| existed(scaler)).exactly_one().ok();
                change.actor.via = timed.map(|timed| &timed.scaler).or(only).map(|scaler| scaler.meta.id.clone());
                change.why = timed.map(|timed| timed.why(change.time)).or(change.why.take());
            } else if let Some(timed) = due.filter(|timed| timed.may_have_made(change)) {
                let tool = change.actor.tool.take();
                let scaler = &timed.scaler.meta;
                infer(
                    change,
                    writer_of(timed.scaler.vendor),
                    Some(&scaler.id),
                    &scaler.cite(&timed.job.schedule_path()),
                );
                change.actor.tool = tool.or(change.actor.tool.take());
                change.why = Some(timed.why(change.time));
            }
        }
    }
}

impl Timed<'_> {
    /// Under any offset, where the zone is unknown.
    fn was_due(&self, time: Option<Moment>) -> bool {
        time.is_some_and(|time| match self.zone.origin() {
            Some(_) => self.schedule.accounts_for(time, DELAY, &self.zone.zone),
            None => time.timestamp().is_some_and(|time| offsets_that_fit(&self.schedule, time).next().is_some()),
        })
    }

    /// An unknown program that writes a job's size at its time is that job's controller. Where nothing names a
    /// program, the hour must be right too.
    fn may_have_made(&self, change: &Change) -> bool {
        let is_nameless = change.cause == Cause::Unknown && self.zone.origin().is_some();
        can_make(self.scaler, self.job, change)
            && (is_nameless || is_by_a_stranger(change))
            && !self.was_excluded(change.time)
    }

    /// Only a known zone tells the controller's date.
    fn was_excluded(&self, time: Option<Moment>) -> bool {
        let time = self.zone.origin().and(time).and_then(Moment::timestamp);
        time.is_some_and(|time| excluding_entry(self.job, self.scaler.vendor, time, &self.zone.zone).is_some())
    }

    /// `job close, 20:00 Asia/Shanghai`
    fn why(&self, time: Option<Moment>) -> String {
        let (job, Zone { zone, name, .. }) = (&self.job.name, &self.zone);
        match time.and_then(|time| self.schedule.run_behind(time, DELAY, zone)) {
            _ if self.zone.origin().is_none() => format!("job {job}, time zone unknown"),
            Some(due) => format!("job {job}, {} {name}", zone.to_datetime(due).strftime("%H:%M")),
            _ => format!("job {job}, on {name} time"),
        }
    }
}

/// Aimed at an HPA, Alibaba's job only scales up. The HPA follows a lowered minimum within seconds, by itself.
pub fn can_make(scaler: &CronHpa, job: &Job, change: &Change) -> bool {
    let is_in_reach = match Reach::of(scaler) {
        Reach::Nothing => false,
        Reach::HpaSize => change.is_up().unwrap_or_else(|| scaler.jobs.iter().all(|other| other.size <= job.size)),
        Reach::Count | Reach::HpaBounds | Reach::Unknown => true,
    };
    has_its_size(job, change) && !job.is_disabled && is_in_reach && !was_spent(scaler, job, change)
}

fn has_its_size(job: &Job, change: &Change) -> bool {
    job.size.is_some() && job.size == change.to
}

/// Whether the job's only run was over before the change.
fn was_spent(scaler: &CronHpa, job: &Job, change: &Change) -> bool {
    precedes_comparably(job.last_run().and_then(|(_, status)| status.time), change.time, DELAY)
        && is_spent_job(scaler, job)
}

pub fn writer_of(vendor: Vendor) -> &'static Writer {
    match vendor {
        Vendor::Alibaba => &writers::CRON_HPA,
        Vendor::Baidu => &writers::BAIDU_CRON_HPA,
        Vendor::Tencent => &writers::TENCENT_HPC,
        Vendor::TkeStack => &writers::TKESTACK_CRON_HPA,
        Vendor::Huawei | Vendor::Unknown => &writers::OTHER_CRON_HPA,
    }
}

/// Whether the audit log shows a scheduled scaler working through the HPA.
pub fn is_through_hpa(family: &Family<'_>) -> bool {
    family.hpa_writes().filter_map(writers::of_write).any(|writer| writer.cause == Cause::CronHpa)
}
