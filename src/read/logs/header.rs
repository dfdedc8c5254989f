//! The headers that loggers write: klog's, logrus's, zap's, Python's and Go's own.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::base::time::{Basis, zone_offset};
use crate::base::{Moment, instant};

const KLOG_TIME: &str = "0000 00:00:00";
const GO_TIME: &str = "0000/00/00 00:00:00";
pub const ISO_TIME: &str = "0000-00-00T00:00:00";

/// Whether `text` starts like `shape`, in which `0` stands for any digit and `T` also for a space.
#[inline]
pub fn has_shape(text: impl AsRef<[u8]>, shape: &str) -> bool {
    let fits = |(found, wanted): (u8, u8)| match wanted {
        b'0' => found.is_ascii_digit(),
        b'T' => found == b'T' || found == b' ',
        _ => found == wanted,
    };
    text.as_ref().get(..shape.len()).is_some_and(|start| start.iter().copied().zip(shape.bytes()).all(fits))
}

pub fn is_klog(text: impl AsRef<[u8]>) -> bool {
    matches!(text.as_ref(), [b'I' | b'W' | b'E' | b'F', rest @ ..] if has_shape(rest, KLOG_TIME))
}

/// The message of a structured klog line of level `I`. It is one of the program's few constants, and the values after
/// it only say what it is about. A warning or an error may have its meaning in `err`.
pub fn routine_message(line: &[u8]) -> Option<&[u8]> {
    let line = Some(line).filter(|line| line.starts_with(b"I") && is_klog(line))?;
    let quoted = line[memchr::memchr(b']', line)?..].strip_prefix(b"] \"")?;
    let (message, rest) = quoted.split_at(memchr::memchr2(b'"', b'\\', quoted)?);
    // klogr writes `"msg"="text"`.
    (rest[0] == b'"' && rest.get(1).is_none_or(u8::is_ascii_whitespace)).then_some(message)
}

pub fn is_logfmt(text: &str) -> bool {
    ["time=", "level=", "ts="].iter().any(|key| text.starts_with(key))
}

pub fn starts(text: &str) -> bool {
    is_klog(text) || is_logfmt(text) || has_shape(text, GO_TIME) || levelled(text).is_some()
}

/// The time in a line's header, and the text after the header.
pub fn split(line: &str) -> (Option<Moment>, &str) {
    if is_klog(line) {
        let (time, rest) = clock(None, &line[1..3], &line[3..5], &line[6..]);
        return (time, memchr::memchr(b']', rest.as_bytes()).map_or("", |end| rest[end + 1..].trim_ascii_start()));
    }
    if has_shape(line, GO_TIME) {
        let (time, rest) = clock(Some(&line[..4]), &line[5..7], &line[8..10], &line[11..]);
        return (time, rest.trim_start());
    }
    let Some((time, message)) = levelled(line) else { return (None, line) };
    let dated = time.parse().ok().or_else(|| instant::parse(time).filter(|_| !time.contains(':')));
    let local = || clock(time.get(..4), time.get(5..7)?, time.get(8..10)?, time.get(11..)?).0;
    (dated.map(Moment::dated).or_else(local), message)
}

/// `TIME LEVEL TEXT`: zap's console format, with tabs, or Python's, with a colon after the level.
fn levelled(line: &str) -> Option<(&str, &str)> {
    const LEVELS: [&str; 6] = ["INFO", "ERROR", "DEBUG", "WARNING", "WARN", "CRITICAL"];
    let time_length = if has_shape(line, ISO_TIME) { ISO_TIME.len() } else { usize::from(has_shape(line, "1.0000")) };
    let end =
        time_length + line.get(time_length..).filter(|_| time_length > 0)?.bytes().take(24).position(|b| b <= b' ')?;
    let rest = line[end..].trim_start();
    let level =
        LEVELS.iter().find(|level| rest.get(..level.len()).is_some_and(|word| word.eq_ignore_ascii_case(level)))?;
    Some((&line[..end], rest[level.len()..].strip_prefix([':', '\t', ' '])?.trim_start()))
}

/// A wall-clock time whose `hh:mm:ss` and fraction start `text`, and the text after it.
fn clock<'a>(year: Option<&str>, month: &str, day: &str, text: &'a str) -> (Option<Moment>, &'a str) {
    let (time, rest) = text.split_at(text.bytes().position(|byte| byte <= b' ').unwrap_or(text.len()));
    let moment = || {
        let year = year.map_or(Ok(Moment::PLACEHOLDER_YEAR), str::parse).ok()?;
        let date = Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?;
        Moment::clock(date.to_datetime(time.parse().ok()?))
    };
    (moment(), rest)
}

/// A wrapper knows the year and the zone, but stamps a line a little late, or only to the second. A header's clock that
/// agrees with it, in some zone, is the more exact.
pub fn best_time(header: Option<Moment>, wrapper: Option<Timestamp>) -> Option<Moment> {
    const DELAY: SignedDuration = SignedDuration::from_secs(30);
    let Some(wrapper) = wrapper.filter(|_| header.is_none_or(|time| time.basis != Basis::Dated)) else { return header };
    let refined = || {
        let clock = Offset::UTC.to_datetime(header?.at).with().year(Offset::UTC.to_datetime(wrapper).year()).build();
        let clock = Offset::UTC.to_timestamp(clock.ok()?).ok()?;
        clock.checked_add(zone_offset(wrapper.duration_since(clock), DELAY)?).ok()
    };
    Some(Moment::dated(refined().unwrap_or(wrapper)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_logger() {
        for (line, time, basis) in [
            ("I0509 10:49:11.687356       1 event.go:281] text", "2000-05-09T10:49:11.687356Z", Basis::Clock),
            ("2021/03/04 10:00:00 text", "2021-03-04T10:00:00Z", Basis::Clock),
            ("2026-01-20 18:00:21,315 INFO: text", "2026-01-20T18:00:21.315Z", Basis::Clock),
            ("1.6420001e+09\tINFO\ttext", "2022-01-12T15:08:20Z", Basis::Dated),
            ("2026-06-09T10:29:37Z\tERROR\ttext", "2026-06-09T10:29:37Z", Basis::Dated),
            ("2026-06-09T10:29:37.5+0200\tinfo\ttext", "2026-06-09T08:29:37.5Z", Basis::Dated),
        ] {
            let (moment, message) = split(line);
            assert!(starts(line), "{line}");
            assert_eq!((moment.map(|m| (m.at, m.basis)), message), (Some((time.parse().unwrap(), basis)), "text"));
        }
    }

    #[test]
    fn only_a_structured_line_of_level_i_is_told_by_its_message() {
        for (line, message) in [
            (r#"I0509 10:49:11.6 1 a.go:1] "Synced" key="a/b""#, Some("Synced")),
            (r#"I0509 10:49:11.6 1 a.go:1] "Synced""#, Some("Synced")),
            (r#"E0509 10:49:11.6 1 a.go:1] "Unhandled Error" err="sync failed""#, None),
            (r#"I0509 10:49:11.6 1 a.go:1] "msg"="Synced""#, None),
            (r#"I0509 10:49:11.6 1 a.go:1] "Synced \"a\" fast" key="a/b""#, None),
            (r#"I0509 10:49:11.6 1 a.go:1] Synced "a/b""#, None),
        ] {
            assert_eq!(routine_message(line.as_bytes()), message.map(str::as_bytes), "{line}");
        }
    }

    #[test]
    fn a_wrapper_dates_the_header() {
        let header = split("I0102 15:37:35.248761 1 a.go:1] text").0;
        let best = |wrapper: &str| best_time(header, wrapper.parse().ok()).unwrap().at.to_string();
        assert_eq!(best("2027-01-02T07:37:35Z"), "2027-01-02T07:37:35.248761Z");
        assert_eq!(best("2027-01-02T07:41:00Z"), "2027-01-02T07:41:00Z");
    }
}
