//! When a downscaler brings a workload back.

use itertools::Itertools;
use jiff::civil::{Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::field::WEEKDAYS;
use super::{Dialect, Schedule};
use crate::base::time;
use crate::objects::writers::{DownscalerSchedule, Hours, SleepInfo};

/// When kube-green acts, for a `sleepAt` or `wakeUpAt` of this SleepInfo.
pub fn sleep_schedule(sleep: &SleepInfo, clock_time: &str) -> Option<(Schedule, TimeZone)> {
    let (hour, minute) = clock_time.split_once(':')?;
    let schedule = Dialect::MinutesFirst.parse(&format!("{minute} {hour} * * {}", sleep.weekdays)).ok()?;
    Some((schedule, time::zone(sleep.zone())?))
}

/// The first instant from `time` on at which kube-downscaler wants the workload up. `None` if there is none in sight,
/// or if the schedule is not one that every fork reads alike.
pub fn next_uptime(schedule: &DownscalerSchedule, time: Timestamp) -> Option<Timestamp> {
    /// A daily span has two a day.
    const MOST_EDGES: usize = 1000;
    let settings =
        Settings(schedule.0.iter().map(|(hours, text)| Some((*hours, spans(text)?))).collect::<Option<_>>()?);
    std::iter::successors(Some(time), |time| settings.next_edge(*time))
        .take(MOST_EDGES)
        .find(|time| settings.is_up(*time))
}

struct Settings(Vec<(Hours, Vec<Span>)>);

impl Settings {
    fn is_up(&self, time: Timestamp) -> bool {
        let spans = |hours| self.0.iter().find(|(own, _)| *own == hours).map(|(_, spans)| spans.as_slice());
        let is_in = |hours| spans(hours).unwrap_or_default().iter().any(|span| span.contains(time));
        let periods = [Hours::UpscalePeriod, Hours::DownscalePeriod];
        if is_in(Hours::ForceUptime) || is_in(Hours::ForceDowntime) {
            is_in(Hours::ForceUptime)
        } else if periods.into_iter().any(|hours| !spans(hours).unwrap_or_default().is_empty()) {
            is_in(Hours::UpscalePeriod) && !is_in(Hours::DownscalePeriod)
        } else {
            (spans(Hours::Uptime).is_none() || is_in(Hours::Uptime)) && !is_in(Hours::Downtime)
        }
    }

    fn next_edge(&self, time: Timestamp) -> Option<Timestamp> {
        let spans = self.0.iter().flat_map(|(_, spans)| spans);
        spans.flat_map(|span| span.edges_near(time)).filter(|edge| *edge > time).min()
    }
}

enum Span {
    Always,
    /// `2026-12-24T00:00:00+00:00-2027-01-02T00:00:00+00:00`
    Once(Timestamp, Timestamp),
    /// `Mon-Fri 07:00-19:00 Europe/Berlin`. The times count from midnight, as the end may be 24:00.
    Weekly {
        days: (Weekday, Weekday),
        times: (SignedDuration, SignedDuration),
        zone: TimeZone,
    },
}

fn spans(text: &str) -> Option<Vec<Span>> {
    const MOST_SPANS: usize = 32;
    match text.to_ascii_lowercase().as_str() {
        "always" | "true" => Some(vec![Span::Always]),
        "never" | "false" => Some(Vec::new()),
        _ if text.matches(',').count() >= MOST_SPANS => None,
        _ => text.split(',').map(str::trim).map(|span| Span::weekly(span).or_else(|| Span::once(span))).collect(),
    }
}

impl Span {
    fn once(text: &str) -> Option<Self> {
        let mut cuts = text.match_indices('-').take(4);
        cuts.find_map(|(place, _)| Some(Self::Once(text[..place].parse().ok()?, text[place + 1..].parse().ok()?)))
    }

    fn weekly(text: &str) -> Option<Self> {
        let day = |name: &str| {
            let place = WEEKDAYS.iter().position(|day| day.eq_ignore_ascii_case(name))?;
            Weekday::from_sunday_zero_offset(place.try_into().ok()?).ok()
        };
        let since_midnight = |time: &str| match time {
            "24:00" => Some(SignedDuration::from_hours(24)),
            _ => Time::strptime("%H:%M", time).ok().map(|time| time.duration_since(Time::midnight())),
        };
        let (days, times, zone) = text.split_whitespace().collect_tuple()?;
        let ((first, last), (start, end)) = (days.split_once('-')?, times.split_once('-')?);
        // A span past midnight never matches in one fork, and wraps around in another.
        let times = Some((since_midnight(start)?, since_midnight(end)?)).filter(|(start, end)| start < end)?;
        Some(Self::Weekly { days: (day(first)?, day(last)?), times, zone: time::zone(zone)? })
    }

    fn contains(&self, time: Timestamp) -> bool {
        match self {
            Self::Always => true,
            Self::Once(start, end) => (*start..*end).contains(&time),
            Self::Weekly { days: (first, last), times: (start, end), zone } => {
                let local = zone.to_datetime(time);
                local.weekday().since(*first) <= last.since(*first)
                    && (*start..*end).contains(&local.time().duration_since(Time::midnight()))
            }
        }
    }

    /// Instants at which it may start or end, the next one among them.
    fn edges_near(&self, time: Timestamp) -> Vec<Timestamp> {
        match self {
            Self::Always => Vec::new(),
            Self::Once(start, end) => vec![*start, *end],
            Self::Weekly { times: (start, end), zone, .. } => {
                let midnight = zone.to_datetime(time).start_of_day();
                let edges = [*start, *end, *start + SignedDuration::from_hours(24)];
                edges.into_iter().filter_map(|edge| zone.to_timestamp(midnight.checked_add(edge).ok()?).ok()).collect()
            }
        }
    }
}
