//! Times put into words, as seen from the present.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::{Basis, Moment, span};

/// The present, and the zone in which to show times.
#[derive(Clone, Debug)]
pub struct Clock {
    pub now: Timestamp,
    /// Otherwise `now` is only where the evidence ends, which may be long ago.
    pub is_now_exact: bool,
    pub zone: TimeZone,
}

impl Clock {
    /// `2027-01-02 07:37:08 UTC`
    pub fn date_time(&self, time: Timestamp) -> String {
        self.format(time, "%Y-%m-%d %H:%M:%S %Z")
    }

    /// `07:37:08 UTC`, with the date unless it is today's.
    pub fn time(&self, time: Timestamp) -> String {
        if self.day(time) == self.day(self.now) { self.format(time, "%H:%M:%S %Z") } else { self.date_time(time) }
    }

    /// `at 07:37:08 UTC, 5s ago`, or as much of that as is known.
    pub fn when(&self, moment: Moment) -> String {
        let age = span(moment.age(self.now));
        let at = if moment.is_rough() { "at about" } else { "at" };
        match moment.basis {
            Basis::Dated if self.is_now_exact => format!("{at} {}, {age} ago", self.time(moment.at)),
            Basis::Dated if moment.age(self.now).as_mins() == 0 => format!("{at} {}", self.date_time(moment.at)),
            Basis::Dated => format!("{at} {}, {age} before the evidence ends", self.date_time(moment.at)),
            Basis::Clock => format!("{at} {} by the log's clock", moment.at.strftime("%b %-d %H:%M:%S")),
            Basis::Age => format!("{age} before this output was saved"),
        }
    }

    pub fn format(&self, time: Timestamp, pattern: &str) -> String {
        time.to_zoned_datetime(self.zone.clone()).strftime(pattern).to_string()
    }

    pub fn day(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time).date()
    }
}
