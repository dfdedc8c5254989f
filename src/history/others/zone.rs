//! The time zone in which a scheduled scaler's jobs run. It is the controller's, and no field of the object says.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use crate::base::{Known, Origin, time};
use crate::controllers::cron::{offsets_that_fit, schedule_of};
use crate::evidence::Evidence;
use crate::objects::writers::{CronHpa, JobOutcome, Program, Role, Vendor};

#[derive(Clone, Debug)]
pub struct Zone {
    pub zone: TimeZone,
    /// `Asia/Shanghai`, `UTC+8`.
    pub name: String,
    pub source: ZoneSource,
}

#[derive(Clone, Debug)]
pub enum ZoneSource {
    /// The controller's `TZ`, or its lack of one.
    Controller(Origin),
    /// The only offset under which the schedules explain their last runs.
    LastRun(Origin),
    /// What the vendor's installer sets.
    Assumed,
}

impl Zone {
    pub fn of(evidence: &Evidence, scaler: &CronHpa) -> Self {
        let fitting = fitting_offsets(scaler);
        let fits = |zone: &Self| {
            fitting.as_ref().is_none_or(|(offsets, time, _)| offsets.contains(&zone.zone.to_offset(*time)))
        };
        let stated = stated(evidence, scaler.vendor).filter(fits);
        stated.unwrap_or_else(|| match fitting {
            Some((offsets, _, origin)) if offsets.len() == 1 => {
                Self::fixed(offsets[0], ZoneSource::LastRun(origin.clone()))
            }
            _ if scaler.vendor == Vendor::Alibaba => Self::fixed(Offset::constant(8), ZoneSource::Assumed),
            _ => Self::fixed(Offset::UTC, ZoneSource::Assumed),
        })
    }

    /// The record that shows it, unless it is only assumed.
    pub fn origin(&self) -> Option<&Origin> {
        match &self.source {
            ZoneSource::Controller(origin) | ZoneSource::LastRun(origin) => Some(origin),
            ZoneSource::Assumed => None,
        }
    }

    fn fixed(offset: Offset, source: ZoneSource) -> Self {
        let (sign, minutes) = (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs() / 60);
        let name = match (minutes / 60, minutes % 60) {
            (0, 0) => "UTC".to_owned(),
            (hours, 0) => format!("UTC{sign}{hours}"),
            (hours, minutes) => format!("UTC{sign}{hours}:{minutes}"),
        };
        Self { zone: offset.to_time_zone(), name, source }
    }
}

/// A vendor's controllers that take their zone from `TZ`. A chart puts its release's name before the usual one.
pub fn controllers(evidence: &Evidence, vendor: Vendor) -> impl Iterator<Item = &Program> {
    evidence
        .all::<Program>()
        .filter(move |program| Vendor::of_controller(|end| program.meta.id.name.ends_with(end)) == Some(vendor))
}

fn stated(evidence: &Evidence, vendor: Vendor) -> Option<Zone> {
    let controller = controllers(evidence, vendor).next()?;
    let source = ZoneSource::Controller(controller.origin.clone());
    match &controller.role {
        Role::CronController { zone: Known::Is(name) } => {
            Some(Zone { zone: time::zone(name)?, name: name.to_string(), source })
        }
        Role::CronController { zone: Known::Absent } => Some(Zone::fixed(Offset::UTC, source)),
        _ => None,
    }
}

/// The offsets that explain the latest run, less those that earlier runs rule out; and that run.
fn fitting_offsets(scaler: &CronHpa) -> Option<(Vec<Offset>, Timestamp, &Origin)> {
    const ENOUGH_RUNS: usize = 4;
    let runs = scaler.jobs.iter().filter_map(|job| {
        let (_, status) = job.last_run().filter(|(outcome, _)| **outcome != JobOutcome::Rerun)?;
        Some((status.time?.timestamp()?, job, &status.origin))
    });
    let latest_first = runs.sorted_by_key(|(time, ..)| *time).rev().take(ENOUGH_RUNS);
    let fitting = latest_first.filter_map(|(time, job, origin)| {
        let offsets = offsets_that_fit(&schedule_of(scaler, job)?, time).collect_vec();
        (!offsets.is_empty()).then_some((offsets, time, origin))
    });
    fitting.reduce(|(latest, time, origin), (earlier, ..)| {
        let both = latest.iter().copied().filter(|offset| earlier.contains(offset)).collect_vec();
        // A clock change may lie between the two.
        (if both.is_empty() { latest } else { both }, time, origin)
    })
}
