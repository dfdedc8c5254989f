//! Shows a report's times in one form: without dates only if all are today's.

use itertools::Itertools;

use crate::base::Moment;
use crate::base::time::{self, Basis, Clock};
use crate::report::{ChangeRow, Report, Simulation};

#[derive(Debug)]
pub struct TimeColumn<'a> {
    clock: &'a Clock,
    has_dates: bool,
    /// Whether some times are on a scale of their own, which nothing ties to the others.
    pub is_mixed: bool,
    zone: String,
    /// What a chart spans, where that is more than the changes.
    pub period: Option<(Moment, Moment)>,
}

impl<'a> TimeColumn<'a> {
    pub fn of(report: &'a Report) -> Self {
        let clock = &report.clock;
        let moments = || report.changes.iter().filter_map(shown_moment);
        let dated = || moments().filter(|moment| moment.basis == Basis::Dated).map(|moment| moment.at);
        // The end of a file need not be today.
        let has_dates = !clock.is_now_exact
            || !moments().filter_map(Moment::timestamp).chain([clock.now]).map(|time| clock.day(time)).all_equal();
        let zones = dated()
            .minmax()
            .into_option()
            .into_iter()
            .flat_map(|(first, last)| [first, last])
            .map(|time| clock.format(time, "%Z"))
            .dedup();
        let by_log = moments().any(|moment| moment.basis == Basis::Clock).then(|| "log clock".to_owned());
        let period = report.simulation.as_ref().map(Simulation::period);
        let is_mixed = !moments().map(|moment| moment.basis).all_equal();
        Self { clock, has_dates, is_mixed, zone: zones.chain(by_log).join("/"), period }
    }

    pub fn header(&self) -> String {
        if self.zone.is_empty() { "TIME".to_owned() } else { format!("TIME ({})", self.zone) }
    }

    pub fn cell_of(&self, change: &ChangeRow) -> String {
        match (change.moment, change.bounds) {
            (Some(time), _) => self.cell(time),
            (None, (_, Some(latest))) => format!("by {}", self.cell(latest)),
            (None, (Some(earliest), None)) => format!("after {}", self.cell(earliest)),
            (None, (None, None)) => "unknown".to_owned(),
        }
    }

    pub fn cell(&self, moment: Moment) -> String {
        let pattern = if self.has_dates { "%m-%d %H:%M:%S" } else { "%H:%M:%S" };
        let mark = if moment.is_rough() { "~" } else { "" };
        match moment.basis {
            Basis::Dated => format!("{mark}{}", self.clock.format(moment.at, pattern)),
            Basis::Clock => format!("{mark}{}", moment.at.strftime(pattern)),
            Basis::Age => format!("{} ago", time::span(moment.age(self.clock.now))),
        }
    }
}

pub fn shown_moment(change: &ChangeRow) -> Option<Moment> {
    change.place.or(change.bounds.0)
}
