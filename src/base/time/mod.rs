//! Times as evidence gives them: some exact, some without a year, some only as an age.

mod clock;
mod duration;

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, SignedDurationRound, Timestamp, Unit};

pub use clock::Clock;
use duration::parse_units;
pub use duration::{parse_duration, rounded, span};

/// What a [`Moment`] is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Basis {
    /// A full date with a zone.
    Dated,
    /// A log's wall clock, with no zone. Read as UTC; a year that it lacks is borrowed from the other evidence.
    Clock,
    /// An age, counted back from a capture whose time is unknown. It orders records, and is no date.
    Age,
}

/// A time and how well it is known. Building the evidence moves clocks and ages onto the one line of dated
/// times, and makes them dated where other records fix their place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment {
    pub at: Timestamp,
    /// How far from `at` the true time may lie, through rounding.
    pub slack: SignedDuration,
    pub basis: Basis,
}

impl Moment {
    /// The year for a clock that shows none: a leap year, so that every day exists.
    pub const PLACEHOLDER_YEAR: i16 = 2000;

    /// Kubernetes cuts most times to whole seconds.
    pub fn dated(at: Timestamp) -> Self {
        let slack = SignedDuration::from_secs((at.subsec_nanosecond() == 0).into());
        Self { at, slack, basis: Basis::Dated }
    }

    /// A wall-clock time, in [`Self::PLACEHOLDER_YEAR`] if it shows no year.
    pub fn clock(time: DateTime) -> Option<Self> {
        Some(Self { basis: Basis::Clock, ..Self::dated(Offset::UTC.to_timestamp(time).ok()?) })
    }

    /// An age as kubectl prints it: `5s`, `4m27s`, `6d3h`. It is cut to its last unit.
    pub fn from_age(text: &str) -> Option<Self> {
        let (age, last_unit) = parse_units(text)?;
        Some(Self { at: Timestamp::UNIX_EPOCH.checked_sub(age).ok()?, slack: last_unit, basis: Basis::Age })
    }

    /// The time, unless only an age is known.
    pub fn timestamp(self) -> Option<Timestamp> {
        (self.basis != Basis::Age).then_some(self.at)
    }

    /// Whether its seconds mean nothing, as in a time worked out from an age of `12m`.
    pub fn is_rough(self) -> bool {
        self.slack >= SignedDuration::from_mins(1)
    }

    /// Whether the two may be one instant, give or take `margin`.
    pub fn is_near(self, other: Self, margin: SignedDuration) -> bool {
        self.at.duration_since(other.at).abs() <= self.slack + other.slack + margin
    }

    /// The start of the span in which the true time lies.
    pub fn earliest(self) -> Timestamp {
        self.shifted(-self.slack).at
    }

    /// The end of that span.
    pub fn latest(self) -> Timestamp {
        self.shifted(self.slack).at
    }

    pub fn shifted(self, by: SignedDuration) -> Self {
        Self { at: self.at.checked_add(by).unwrap_or(self.at), ..self }
    }

    /// How long before `now`; never negative.
    pub fn age(self, now: Timestamp) -> SignedDuration {
        now.duration_since(self.at).max(SignedDuration::ZERO)
    }
}

/// A range of time, open where an end is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Window {
    pub fn contains(self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time <= until)
    }

    /// The smallest window that also holds `time`. A window without ends counts as empty.
    pub fn stretched_to(self, time: Timestamp) -> Self {
        Self { since: Some(self.since.map_or(time, |since| since.min(time))), until: self.until.max(Some(time)) }
    }
}

/// The offset that two clocks this far apart may have. Zones lie whole quarter hours from UTC.
pub fn zone_offset(difference: SignedDuration, tolerance: SignedDuration) -> Option<SignedDuration> {
    let offset = difference.round(SignedDurationRound::new().smallest(Unit::Minute).increment(15)).ok()?;
    (offset.abs() <= SignedDuration::from_hours(14) && (difference - offset).abs() <= tolerance).then_some(offset)
}

/// A zone by name. The built-in database answers, as this machine's may be missing, or lack names such as `US/Eastern`.
pub fn zone(name: &str) -> Option<TimeZone> {
    TimeZoneDatabase::bundled().get(name).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_is_as_exact_as_its_last_unit() {
        let age = Moment::from_age("6d3h").unwrap();
        assert_eq!(age.age(Timestamp::UNIX_EPOCH), SignedDuration::from_hours(147));
        assert_eq!(age.slack, SignedDuration::from_hours(1));
        assert_eq!(age.timestamp(), None);
        for text in ["", "5", "m", "<unknown>", "5x", "99999999999y"] {
            assert_eq!(Moment::from_age(text), None, "{text}");
        }
    }

    #[test]
    fn spans_round_down() {
        for (seconds, text) in [(0, "0s"), (59, "59s"), (267, "4m27s"), (659, "10m"), (3600, "1h"), (529_200, "6d3h")] {
            assert_eq!(span(SignedDuration::from_secs(seconds)), text);
        }
    }
}
