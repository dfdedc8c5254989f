//! Takes off what stands before every line: the time from a CI system or `ts`, or the number from `cat -n` or an editor.
//!
//! A program's log has a time before every line too, and needs it. So only a run of lines that holds the output of
//! kubectl loses its stamps.

use super::clean::Cleaned;
use super::lines::Line;
use super::starts_output;
use crate::read::logs::header::has_shape;

pub fn remove(lines: &mut [Cleaned]) {
    for run in lines.chunk_by_mut(|a, b| after_stamp(&a.text).is_some() && after_stamp(&b.text).is_some()) {
        if run.len() > 1 && run.iter().any(|line| is_stamped_output(&line.text)) {
            for line in run {
                line.text = after_stamp(&line.text).unwrap_or_default().to_owned();
            }
        }
    }
}

fn after_stamp(line: &str) -> Option<&str> {
    after_time(line).or_else(|| after_number(line))
}

/// What follows the line's number, as `cat -n`, `bat` and editors show it. What `grep -n` prints has gaps.
fn after_number(line: &str) -> Option<&str> {
    let numbered = line.trim_start();
    let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = Some(rest).filter(|rest| rest.len() < numbered.len())?;
    let after_rule = rest.trim_start().strip_prefix('│').unwrap_or(rest);
    after_rule.strip_prefix([' ', '\t']).or(after_rule.is_empty().then_some(""))
}

/// What follows the word that holds a time of day: `2026-05-09T10:49:11.687Z`, `[10:49:11]`, `May 09 10:49:11`.
fn after_time(line: &str) -> Option<&str> {
    const LONGEST_DATE: usize = "[2026-05-09T".len();
    let from_clock =
        |text| (0..=LONGEST_DATE).filter_map(|place| str::get(text, place..)).find(|rest| has_shape(rest, "00:00:00"));
    // `gh run view --log` names the job and the step first.
    let stamped = from_clock(line).or_else(|| from_clock(line.splitn(3, '\t').nth(2)?))?;
    let (_, rest) = stamped.split_once(' ').unwrap_or_default();
    // GitLab numbers the stream after the time.
    let has_stream = has_shape(rest, "00O") || has_shape(rest, "00E");
    Some(if has_stream { rest.get("00O ".len()..).unwrap_or_default() } else { rest })
}

/// Whether a line has a stamp, and after it the start of something that kubectl prints.
pub fn is_stamped_output(line: &str) -> bool {
    let Some(whole) = after_stamp(line) else { return false };
    let line = Line::of(whole);
    starts_output(&line) || matches!(line.key(), Some("Conditions" | "\"apiVersion\""))
}
