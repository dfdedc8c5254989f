//! Times as evidence gives them: some exact, some without a year, some only as an age.

use itertools::Itertools;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};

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

    pub fn shifted(self, by: SignedDuration) -> Self {
        Self { at: self.at.checked_add(by).unwrap_or(self.at), ..self }
    }

    /// How long before `now`; never negative.
    pub fn age(self, now: Timestamp) -> SignedDuration {
        now.duration_since(self.at).max(SignedDuration::ZERO)
    }
}

/// A time as Go prints it: `2024-01-02 03:04:05.6 +0000 UTC m=+1.5`.
#[derive(Clone, Copy, Debug)]
pub struct GoTime {
    pub instant: Timestamp,
    pub wall_clock: DateTime,
}

impl GoTime {
    /// From the start of the text.
    pub fn parse(text: &str) -> Option<Self> {
        let (date, time, offset) = text.split_whitespace().next_tuple()?;
        let wall_clock = format!("{date}T{time}");
        Some(Self { instant: format!("{wall_clock}{offset}").parse().ok()?, wall_clock: wall_clock.parse().ok()? })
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
    const QUARTER_HOUR: i64 = 900;
    let quarters = (difference.as_secs() + QUARTER_HOUR / 2).div_euclid(QUARTER_HOUR);
    let offset = SignedDuration::from_secs(quarters * QUARTER_HOUR);
    (offset.abs() <= SignedDuration::from_hours(14) && (difference - offset).abs() <= tolerance).then_some(offset)
}

/// A zone by name. The built-in database answers, as this machine's may be missing, or lack names such as `US/Eastern`.
pub fn zone(name: &str) -> Option<TimeZone> {
    TimeZoneDatabase::bundled().get(name).ok()
}

/// A duration in kubectl's or Go's units: `90s`, `1h30m`, `7d`.
pub fn parse_duration(text: &str) -> Option<SignedDuration> {
    parse_units(text).map(|(duration, _)| duration)
}

/// The duration, and the size of its last unit.
fn parse_units(text: &str) -> Option<(SignedDuration, SignedDuration)> {
    const UNITS: [(&str, f64); 7] =
        [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86400.0), ("w", 604_800.0), ("y", 31_536_000.0)];
    const LONGEST: f64 = 200.0 * 31_536_000.0;
    let (mut rest, mut total, mut last_unit) = (text, 0.0, None);
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (name, size) = UNITS.iter().find(|(name, _)| tail.starts_with(name))?;
        total += number.parse::<f64>().ok()? * size;
        (rest, last_unit) = (&tail[name.len()..], Some(*size));
    }
    let last_unit = last_unit.filter(|_| total <= LONGEST)?;
    Some((SignedDuration::from_secs_f64(total), SignedDuration::from_secs_f64(last_unit)))
}

const ONE_UNIT_FROM: u64 = 10;

/// `5s`, `4m27s`, `3h`, `6d3h`: two units at most, and one from ten upwards.
pub fn span(duration: SignedDuration) -> String {
    const UNITS: [(&str, u64); 4] = [("d", 86400), ("h", 3600), ("m", 60), ("s", 1)];
    let seconds = duration.as_secs().unsigned_abs();
    let place = UNITS.iter().position(|(_, size)| seconds >= *size).unwrap_or(UNITS.len() - 1);
    let (name, size) = UNITS[place];
    match UNITS.get(place + 1).map(|(name, smaller)| (name, seconds % size / smaller)) {
        Some((smaller, rest)) if rest > 0 && seconds / size < ONE_UNIT_FROM => {
            format!("{}{name}{rest}{smaller}", seconds / size)
        }
        _ => format!("{}{name}", seconds / size),
    }
}

/// To the nearest hour, where [`span`] would drop the minutes.
pub fn rounded(duration: SignedDuration) -> SignedDuration {
    if (ONE_UNIT_FROM..24).contains(&duration.as_hours().unsigned_abs()) {
        duration.round(jiff::Unit::Hour).unwrap_or(duration)
    } else {
        duration
    }
}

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
        let is_today = self.zone.to_datetime(time).date() == self.zone.to_datetime(self.now).date();
        if is_today { self.format(time, "%H:%M:%S %Z") } else { self.date_time(time) }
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
