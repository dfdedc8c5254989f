//! Tells from the start of a text how it divides into records.

use bstr::ByteSlice;
use itertools::Itertools;

use super::cut::{self, HEAD_BYTES};
use super::decode::nodes::status;
use super::{envelope, text};

/// A text that is longer than its head is judged by this much.
pub const SAMPLE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// A record to a line.
    Lines,
    /// JSON values of any size and spacing, perhaps with log lines between them.
    Json,
    Yaml {
        title_lines: usize,
    },
    Csv {
        delimiter: u8,
        title_lines: usize,
    },
    /// The output of kubectl, or a mixture.
    Paste,
    Binary,
}

/// How many lines look like what.
#[derive(Default)]
struct Tally {
    records: usize,
    /// Lines that open or close a JSON value of several lines.
    brackets: usize,
    yaml: usize,
    indented: usize,
    other: usize,
    /// How many lines stand above the first of any known kind.
    title_lines: usize,
}

impl Layout {
    pub fn of(head: &[u8], is_whole: bool) -> Self {
        // A record that is cut after a comma or a brace would look like the first line of a longer value.
        let end_of_sample = || SAMPLE_BYTES + head[SAMPLE_BYTES..].find_byte(b'\n').unwrap_or(0);
        let sample = if is_whole { head } else { &head[..end_of_sample()] };
        let text = sample.trim_start_with(|c| c == '\0');
        if is_binary(sample) {
            return Self::Binary;
        }
        if is_whole && needs_paste_reader(text) {
            return Self::Paste;
        }
        if is_flow_yaml(text) {
            return if is_whole { Self::Paste } else { Self::Yaml { title_lines: 0 } };
        }
        if let Some((delimiter, title_lines)) = cut::csv::recognise(text) {
            return Self::Csv { delimiter, title_lines };
        }
        let Tally { records, brackets, yaml, indented, other, title_lines } = Tally::of(text);
        let has_long_line = !is_whole && head.rfind_byte(b'\n').is_none_or(|end| end < HEAD_BYTES / 2);
        // The AWS CLI puts tabs between records, and Firehose nothing.
        let has_shared_lines = !is_whole && (text.contains_str("}\t{\"") || text.contains_str("}{\""));
        // A title or a prompt does not make a paste of a gigabyte.
        let is_mostly = |count: usize| other == 0 || !is_whole && count > other;
        // The paste reader finds objects among other text, but would take the bodies in an export for objects too.
        let is_export =
            text.contains_str("\nprotoPayload:") || other == 1 && title_lines > 0 && !text.contains_str("\nkind:");
        if yaml > 0 && records + brackets == 0 && (is_mostly(yaml + indented) || is_export) {
            Self::Yaml { title_lines }
        } else if yaml > 0 && is_whole || records + brackets == 0 {
            Self::Paste
        } else if (brackets > 0 || records == 1 || has_long_line || has_shared_lines)
            && is_mostly(records + brackets + indented)
        {
            Self::Json
        } else if is_mostly(records) && (indented == 0 || !is_whole) {
            Self::Lines
        } else {
            Self::Paste
        }
    }
}

impl Tally {
    fn of(text: &[u8]) -> Self {
        let mut tally = Self::default();
        let mut lines = ByteSlice::lines(text).map(<[u8]>::trim_ascii_end).zip(1..);
        while let Some((line, number)) = lines.next() {
            match line {
                [] | [b'#' | b'\t', ..] | b" >" => {}
                [b' ', ..] => tally.indented += 1,
                _ if line.starts_with(cut::LOGS_START) => drop(lines.find(|(line, _)| line.starts_with(cut::LOGS_END))),
                _ if is_yaml(line) => tally.yaml += 1,
                [b'{' | b'[', .., b'{' | b'[' | b','] | [b'{' | b'['] | [b'}' | b']', ..] | b"[]" => {
                    tally.brackets += 1;
                }
                _ if line.starts_with(b"{") || envelope::starts_list(line) => tally.records += 1,
                [.., b'{'] if envelope::is_record(&line.to_str_lossy()) => tally.brackets += 1,
                _ if envelope::is_record(&line.to_str_lossy()) => tally.records += 1,
                _ => {
                    tally.other += 1;
                    if tally.records + tally.brackets + tally.yaml + tally.indented == 0 {
                        tally.title_lines = number;
                    }
                }
            }
        }
        tally
    }
}

/// A log that was rotated by truncation has zeros before its text.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().skip_while(|byte| **byte == 0).take(1024).filter(|byte| matches!(byte, 0..=7)).count() > 2
}

/// YAML that is no object as it stands: the autoscaler's bare status, a piece of an object, or a manifest that was
/// shortened with `...` or has lost its indentation. Or the output of kubectl in a CI log, with a time on each line, or
/// from several clusters.
fn needs_paste_reader(text: &[u8]) -> bool {
    let is_shortened = |line: &[u8]| line.to_str().is_ok_and(text::shortens_yaml);
    let is_flat = |above: &[u8], line: &[u8]| above == b"metadata:" && line.to_str().is_ok_and(text::is_nested_key);
    let lines = ByteSlice::lines(text).map(<[u8]>::trim_ascii_end);
    status::starts(&text[..text.len().min(200)].to_str_lossy())
        || text::PARTS.iter().any(|part| text.starts_with(part.as_bytes())) && !text.contains_str("\nkind:")
        || lines.clone().take(2).any(|line| line.starts_with(text::CONDITION_START.as_bytes()))
        || lines.clone().any(|line| line.to_str().is_ok_and(text::is_stamped_output))
        || text.to_str().is_ok_and(text::asks_several_contexts)
        || lines.tuple_windows().any(|(above, line)| is_shortened(line) || is_flat(above, line))
}

/// A line at the top of a document. The keys of `kubectl describe` start with a capital.
fn is_yaml(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"- ").unwrap_or(line);
    let key = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    let is_entry = matches!(line[key..], [b':'] | [b':', b' ', ..]) && line[0].is_ascii_lowercase();
    (is_entry && !line.starts_with(b"error:")) || line == b"---" || line.starts_with(b"--- #") || line == b"..."
}

/// As `-o kyaml` prints it, with nothing before it.
fn is_flow_yaml(text: &[u8]) -> bool {
    let lines = ByteSlice::lines(text).map(|line| line.to_str().unwrap_or_default());
    lines.skip_while(|line| *line == "---").next_tuple().is_some_and(|(first, second)| text::starts_flow(first, second))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_conditions_are_a_paste() {
        assert_eq!(Layout::of(b"- lastTransitionTime: null\n  type: Available\n", true), Layout::Paste);
        assert_eq!(Layout::of(b"- kind: Pod\n  metadata: {}\n", true), Layout::Yaml { title_lines: 0 });
    }

    #[test]
    fn a_log_is_lines_wherever_the_sample_ends() {
        let line = "{\"a\":{\"b\":[1,2]},\"c\":3}\n";
        for shift in 0..line.len() {
            let head = "\n".repeat(shift) + &line.repeat(HEAD_BYTES / line.len());
            assert_eq!(Layout::of(head.as_bytes(), false), Layout::Lines, "{shift}");
        }
    }
}
