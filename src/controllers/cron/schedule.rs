//! When a schedule fires.

use croner::Cron;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::base::Moment;

#[derive(Clone, Debug)]
pub enum Schedule {
    Calendar(Box<Cron>),
    /// `@date`. The controller drops the year, and runs it once.
    Date {
        written: DateTime,
        yearly: Box<Cron>,
    },
    /// `@every`, counted from when the controller registered the job.
    Every(SignedDuration),
    /// A day that no month has, such as 30 February.
    Never,
}

impl Schedule {
    /// The first match strictly after `time`; for `@every`, `time` is the previous one.
    ///
    /// It is the first instant at which the zone's clock shows a match. So a time that a clock change skips does not
    /// run that day, and one that it repeats runs twice.
    pub fn next_after(&self, time: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let mut start = Timestamp::from_second(time.as_second()).ok()?;
        let pattern = match self {
            Self::Calendar(pattern) | Self::Date { yearly: pattern, .. } => pattern,
            Self::Every(period) => return start.checked_add(*period).ok(),
            Self::Never => return None,
        };
        let horizon = start.checked_add(SignedDuration::from_hours(5 * 366 * 24)).ok()?;
        start = start.checked_add(SignedDuration::from_secs(1)).ok()?;
        while start <= horizon {
            let offset = zone.to_offset(start);
            let next =
                offset.to_timestamp(pattern.find_next_occurrence(&offset.to_datetime(start), true).ok()?).ok()?;
            match zone.following(start).next().map(|change| change.timestamp()) {
                Some(change) if change <= next => start = change,
                _ => return Some(next).filter(|next| *next <= horizon),
            }
        }
        None
    }

    /// Whether it fired at `time`, or at most `delay` before.
    pub fn fired_by(&self, time: Timestamp, delay: SignedDuration, zone: &TimeZone) -> bool {
        self.run_within(time, delay, zone).is_some()
    }

    /// The same for a time that is rounded, and may lie on either side of the true one. An age fits no schedule.
    pub fn accounts_for(&self, time: Moment, delay: SignedDuration, zone: &TimeZone) -> bool {
        self.run_behind(time, delay, zone).is_some()
    }

    /// The run that [`Self::accounts_for`] that time.
    pub fn run_behind(&self, time: Moment, delay: SignedDuration, zone: &TimeZone) -> Option<Timestamp> {
        self.run_within(time.timestamp().and(Some(time.latest()))?, delay + time.slack * 2, zone)
    }

    fn run_within(&self, time: Timestamp, delay: SignedDuration, zone: &TimeZone) -> Option<Timestamp> {
        let start = time.checked_sub(delay.saturating_add(SignedDuration::from_secs(1))).ok()?;
        self.next_after(start, zone).filter(|next| *next <= time && !matches!(self, Self::Every(_)))
    }
}

/// The UTC offsets under which a schedule explains a run that ended at `time`.
pub fn offsets_that_fit(schedule: &Schedule, time: Timestamp) -> impl Iterator<Item = Offset> {
    /// A run retries for up to a minute.
    const LONGEST_RUN: SignedDuration = SignedDuration::from_secs(70);
    const ODD_MINUTES: [i32; 8] = [-210, 210, 270, 330, 345, 390, 570, 630];
    let minutes = (-11..=13).map(|hours| hours * 60).chain(ODD_MINUTES);
    let offsets = minutes.filter_map(|minutes| Offset::from_seconds(minutes * 60).ok());
    offsets.filter(move |offset| schedule.fired_by(time, LONGEST_RUN, &offset.to_time_zone()))
}
