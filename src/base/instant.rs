//! An instant, in the ways that logs, exports and people write one.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// RFC 3339, a count since 1970 in any unit, or a date and time without a zone, which exports give in UTC.
pub fn parse(text: &str) -> Option<Timestamp> {
    let civil = || text.parse().ok().or_else(|| with_slashes(text));
    text.parse().ok().or_else(|| since_epoch(text)).or_else(|| Offset::UTC.to_timestamp(civil()?).ok())
}

/// The number of digits tells the unit, for any time from 2001 to 2286.
fn since_epoch(text: &str) -> Option<Timestamp> {
    // zap writes `1.6420001e+09`.
    if text.contains("e+") {
        return since_epoch(&text.parse::<f64>().ok()?.to_string());
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if !matches!(whole.len(), 10 | 13 | 16 | 19) {
        return None;
    }
    let digits = whole.chars().chain(fraction.chars()).chain(std::iter::repeat('0')).take(19);
    let nanoseconds =
        digits.map(|digit| digit.to_digit(10)).try_fold(0, |sum, digit| Some(sum * 10 + i128::from(digit?)));
    Timestamp::from_nanosecond(nanoseconds?).ok()
}

/// The Azure portal writes in the browser's locale. Only the American one has `AM` and `PM` in capitals; in the others
/// a date is taken only if it can be read in one way.
fn with_slashes(text: &str) -> Option<DateTime> {
    let text = text.replace(',', "").replace('\u{202f}', " ");
    let read = |format| DateTime::strptime(format, &text).ok();
    if text.ends_with('M') {
        return read("%m/%d/%Y %I:%M:%S%.f %p");
    }
    match (read("%d/%m/%Y %H:%M:%S%.f"), read("%m/%d/%Y %H:%M:%S%.f")) {
        (Some(one), Some(other)) => (one == other).then_some(one),
        (one, other) => one.or(other).or_else(|| read("%d.%m.%Y %H:%M:%S%.f")).or_else(|| read("%Y/%m/%d %H:%M:%S%.f")),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_instant() {
        let instant = "2025-05-19T14:49:11.66Z".parse().ok();
        for text in [
            "2025-05-19T22:49:11.660000+08:00",
            "2025-05-19 14:49:11.660",
            "1747666151660",
            "1747666151660000",
            "1747666151.66",
            "1.74766615166e+09",
            "1747666151660.0",
            "5/19/2025, 2:49:11.660 PM",
            "19/05/2025, 14:49:11.660",
        ] {
            assert_eq!(parse(text), instant, "{text}");
        }
    }

    #[test]
    fn a_date_that_reads_two_ways_is_no_time() {
        assert_eq!(parse("02/01/2027, 07:37:25.445"), None);
        assert_eq!(parse("42"), None);
    }
}
