//! Takes off the `+`, `#` or quotes that set the output of kubectl apart in a ticket or a script.
//!
//! These mean something in YAML, JSON and prompts. So only lines that show such output without them lose them.

use itertools::Itertools;

use super::clean::Cleaned;
use super::command::Command;
use super::lines::Line;
use super::{describe, events, table, yaml};

/// Gives a line without its mark, if it has that.
type Unmark = fn(&str) -> Option<String>;

const MARKS: [Unmark; 3] = [
    |line| line.strip_prefix('+').map(str::to_owned),
    |line| line.strip_prefix('#').map(str::to_owned),
    |line| Some(line.strip_prefix('"')?.trim_end_matches(',').strip_suffix('"')?.trim_end().replace("\\\"", "\"")),
];
const QUOTES: [(char, char); 3] = [('"', '"'), ('\'', '\''), ('“', '”')];

pub fn remove(lines: &mut [Cleaned]) {
    let mut lines = lines.iter_mut().filter(|line| !line.text.is_empty()).collect_vec();
    for unmark in MARKS {
        remove_from_runs(&mut lines, unmark);
    }
    remove_outer_quotes(&mut lines);
}

fn remove_from_runs(lines: &mut [&mut Cleaned], unmark: Unmark) {
    let mut start = 0;
    while start < lines.len() {
        let run = lines[start..].iter().map_while(|line| unmark(line.line().text)).collect_vec();
        let end = start + run.len();
        let shown = run.iter().map(|text| Line::of(text)).filter(|line| !line.text.is_empty()).collect_vec();
        let is_output = (0..shown.len()).any(|place| starts_output(&shown[place..]));
        if is_output && !lines.get(end).is_some_and(|next| continues_document(&next.line(), &lines[start].line())) {
            for (line, text) in lines[start..end].iter_mut().zip(run) {
                line.text = text;
            }
        }
        start = end + 1;
    }
}

/// Whether the marked lines before `next` are comments in the middle of YAML, or strings in JSON.
fn continues_document(next: &Line<'_>, marked: &Line<'_>) -> bool {
    let is_inner_key = yaml::yaml_key(next).is_some() && !yaml::starts(next);
    next.indent() > marked.indent() || next.text.starts_with([']', '}']) || is_inner_key
}

/// One quote before the first line, and one after the last.
fn remove_outer_quotes(lines: &mut [&mut Cleaned]) {
    let mut awaited = None;
    for place in 0..lines.len() {
        if let Some(closing) = awaited {
            let text = &mut lines[place].text;
            if text.ends_with(closing) && text.matches(closing).count() % 2 == 1 {
                text.truncate(text.trim_end_matches(closing).trim_end().len());
                awaited = None;
            }
        } else if let Some((opening, closing)) =
            QUOTES.into_iter().find(|(mark, _)| lines[place].text.starts_with(*mark))
        {
            let first = lines[place].text.trim_start_matches(opening).to_owned();
            let below = lines[place + 1..].iter().take(2).map(|line| line.line());
            let shown = std::iter::once(Line::of(&first)).chain(below).filter(|line| !line.text.is_empty());
            let shown = shown.collect_vec();
            let starts = |line: &Line<'_>| {
                yaml::starts(line)
                    || events::is_heading(line)
                    || line.is_ellipsis()
                    || Command::parse(line.text).is_some()
            };
            if first.matches(closing).count().is_multiple_of(2)
                && shown.first().is_some_and(|line| starts(line) || starts_output(&shown))
            {
                (lines[place].text, awaited) = (first, Some(closing));
            }
        }
    }
}

/// Not YAML, which is commented out so that it does not count, and in a diff is not whole.
fn starts_output(lines: &[Line<'_>]) -> bool {
    let first = &lines[0];
    table::starts(first)
        || events::is_header(first)
        || events::Row::parse(first).is_some()
        || describe::starts(lines)
        || describe::kind_of_part(lines).is_some()
}
