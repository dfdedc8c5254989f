//! What kubectl, stern, grep, journald and the like put before a record. No prefix is parsed as such: the record is
//! found by its own first characters, and the prefix is searched for a time.

use jiff::Timestamp;

use super::ClusterId;
use crate::base::instant;
use crate::read::logs::header::{self, ISO_TIME};

/// A prefix is a few names, a time and perhaps Loki's labels.
const LONGEST_PREFIX: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Json,
    LegacyAudit,
    /// With one of the headers that loggers write.
    Log,
}

pub struct Split<'a> {
    pub prefix: &'a str,
    pub form: Form,
    pub record: &'a str,
}

pub fn split(line: &str) -> Option<Split<'_>> {
    let bytes = line.as_bytes();
    let starts_word =
        |at: &usize| *at == 0 || matches!(bytes[at - 1], b' ' | b'\t' | b':' | b'-' | b']' | b'\0' | b'|');
    (0..bytes.len().min(LONGEST_PREFIX)).filter(starts_word).find_map(|at| {
        let (prefix, record) = line.split_at_checked(at)?;
        let form = match bytes[at] {
            b'{' if matches!(record[1..].trim_start().as_bytes(), [] | [b'"', ..]) => Form::Json,
            b'A' if record.starts_with("AUDIT: id=") => Form::LegacyAudit,
            _ if header::starts(record) => Form::Log,
            _ => return None,
        };
        Some(Split { prefix, form, record })
    })
}

/// The first date and time in a prefix, and the text after it.
pub fn time(prefix: &str) -> Option<(Timestamp, &str)> {
    let starts = memchr::memchr_iter(b'-', prefix.as_bytes()).filter_map(|dash| dash.checked_sub(4));
    starts.take_while(|start| *start < LONGEST_PREFIX).find_map(|start| {
        let rest = prefix.get(start..).filter(|rest| header::has_shape(rest, ISO_TIME))?;
        let end = rest[ISO_TIME.len()..].find([' ', '\t', ']']).map_or(rest.len(), |length| ISO_TIME.len() + length);
        let (clock, rest) = rest.split_at(end);
        if let Ok(time) = clock.parse() {
            return Some((time, rest));
        }
        let (zone, after_zone) =
            rest.strip_prefix(' ').and_then(|rest| rest.split_once([' ', '\t', ']'])).unwrap_or_default();
        if zone.starts_with(['+', '-'])
            && let Ok(time) = [clock, zone].concat().parse()
        {
            return Some((time, after_zone));
        }
        Some((instant::parse(clock).filter(|_| !is_local_zone(zone))?, rest))
    })
}

/// An abbreviation such as `CST` stands for several offsets, so dates nothing.
fn is_local_zone(word: &str) -> bool {
    let is_abbreviation = (3..=4).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_uppercase());
    is_abbreviation && word != "GMT" && (word.ends_with('T') || matches!(word, "MSK" | "WIB" | "WITA"))
}

/// From Loki's labels: `{cluster="prod", node="a"}`.
pub fn cluster(prefix: &str) -> Option<ClusterId> {
    let (_, labels) = prefix.split_once('{')?;
    let value = labels.split(", ").find_map(|label| label.strip_prefix("cluster=\""))?;
    ClusterId::named(value.split('"').next()?, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_after_the_time_counts() {
        for (prefix, expected) in [
            ("2027-01-02 15:37:35 +0800 cp1 k3s[1]: ", Some("2027-01-02T07:37:35Z")),
            ("Sat 2027-01-02 11:37:35 +04 cp1 k3s[1]: ", Some("2027-01-02T07:37:35Z")),
            ("Sat 2027-01-02 07:37:35 UTC cp1 k3s[1]: ", Some("2027-01-02T07:37:35Z")),
            ("2027-01-02T07:37:35Z OUT ", Some("2027-01-02T07:37:35Z")),
            ("2027-01-02 07:37:35 - INFO ", Some("2027-01-02T07:37:35Z")),
            ("Sat 2027-01-02 15:37:35 CST cp1 k3s[1]: ", None),
        ] {
            assert_eq!(time(prefix).map(|(time, _)| time.to_string()).as_deref(), expected, "{prefix}");
        }
    }
}
