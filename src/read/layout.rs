//! Tells from the start of a text how it divides into records.

use std::io::{BufReader, Cursor, Read};
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;

use super::cut::{self, HEAD_BYTES, Input, Stream};
use super::decode::nodes::status;
use super::harvest::Harvest;
use super::sieve::Sieve;
use super::{Job, Native, Options, audit, colours, envelope, limits, text};
use crate::base::SourceName;
use crate::evidence::Collector;

pub const EMPTY: &str = "an empty file";
const UNRECOGNISED: &str = "not a format that holds scaling evidence";
const TABLE_WITHOUT_RECORDS: &str = "a table in which no row is a log record: export the raw message, or every column, under the console's own names and with no space after a comma";
/// The reasons for skipping a text that is sound, but has nothing in it.
pub const NOTHING_FOUND: [&str; 3] = [EMPTY, UNRECOGNISED, TABLE_WITHOUT_RECORDS];

/// A text that is longer than its head is judged by this much.
const SAMPLE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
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

pub fn read(source: &SourceName, input: Input<'_>, file: Option<&Path>, job: &Job<'_>) -> Result<Harvest> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    if colours::are_in(&head) && !is_binary(&head) {
        return read(source, &mut colours::Removed::from(BufReader::new(Cursor::new(head).chain(input))), None, job);
    }
    let is_whole = head.len() < HEAD_BYTES;
    if head.trim().is_empty() && is_whole {
        return Ok(Harvest::skipping(source, EMPTY));
    }
    if !head.contains(&b'\n')
        && head.trim().contains(&b'\r')
        && !is_binary(&head)
        && !head.starts_with(b"{")
        && !head.starts_with(b"[")
    {
        return Ok(Harvest::skipping(source, r"its lines end in a bare carriage return: pipe it through tr '\r' '\n'"));
    }
    let sieve = (!is_whole).then(|| Sieve {
        namespace: job.namespace.as_ref(),
        sightings: &job.sightings,
        has_other_programs: job.namespace.is_some() && has_other_programs(&head, source, job),
    });
    let stream = Stream { source, job, sieve };
    let layout = Layout::of(&head, is_whole);
    let mut input = Cursor::new(&head).chain(input);
    let mut harvest = match layout {
        Layout::Lines => match file.filter(|_| !is_whole) {
            Some(file) => cut::file::read(file, stream)?,
            None => cut::lines::read(&mut input, stream)?,
        },
        Layout::Json => cut::json::read(&mut input, 1, stream)?,
        Layout::Yaml { title_lines } => cut::yaml::read(&mut input, title_lines, stream)?,
        Layout::Csv { delimiter, title_lines } => cut::csv::read(&mut input, delimiter, title_lines, stream)?,
        Layout::Paste => paste(&mut input, stream)?,
        Layout::Binary => return Ok(Harvest::skipping(source, "not text")),
    };
    harvest.cover_log_span();
    if harvest.has_no_records() {
        // A log with a comma on each line is no table. A cell that holds JSON looks like a damaged record.
        let may_be_table = !head.starts_with(b"{") && (layout != Layout::Lines || !harvest.is_blank());
        if matches!(layout, Layout::Csv { .. }) || may_be_table && cut::csv::is_table(&head) {
            harvest.merge(Harvest::skipping(source, TABLE_WITHOUT_RECORDS));
        } else if harvest.is_blank() {
            return Ok(Harvest::skipping(source, UNRECOGNISED));
        }
    }
    if harvest.has_logs() {
        harvest.unplaced.cluster.platform = envelope::platform_shown_by(&head);
    }
    Ok(harvest)
}

/// Whether the text may have lines of some program other than the API server and kube-controller-manager, in any
/// envelope: it starts with some, or with none of theirs.
fn has_other_programs(head: &[u8], source: &SourceName, job: &Job<'_>) -> bool {
    let job = Job::new(Options::new(job.options.query));
    let (context, mut harvest) = (Stream { source, job: &job, sieve: None }.context(1), Harvest::default());
    let sample = &head[..4 * SAMPLE_BYTES];
    if !audit::is_mentioned(sample) && !job.emitters().may_be_of_controller_manager(sample) {
        return true;
    }
    for line in sample.lines().filter(|line| !audit::is_mentioned(line) && job.emitters().may_be_of_other_program(line))
    {
        // A line of an indented export is `"KEY": "TEXT",`.
        let entry = format!("{{{}}}", line.to_str_lossy().trim().trim_end_matches(','));
        envelope::line(
            &if entry.starts_with("{\"") { entry.into() } else { line.to_str_lossy() },
            context,
            &mut harvest,
        );
    }
    harvest.has_other_programs || sample.contains_str("cluster-autoscaler-visibility")
}

fn paste(input: Input<'_>, stream: Stream<'_>) -> Result<Harvest> {
    let mut bytes = Vec::new();
    input.take(limits::RECORD_BYTES as u64).read_to_end(&mut bytes)?;
    if bytes.len() == limits::RECORD_BYTES {
        // No terminal holds so much: it is some program's log.
        return cut::lines::read(&mut Cursor::new(bytes).chain(input), stream);
    }
    let (mut harvest, mut pasted) = (Harvest::default(), Collector::default());
    let (text, mut fault) = (bytes.to_str_lossy(), None);
    let tap = |line: u32, item: text::Item<'_>| stream.context(line.into()).tap(Native::Pasted(item));
    text::read(&text, stream.source, &mut pasted, &tap, &mut |piece, _| {
        let first_line = piece.first_line.into();
        if piece.format == text::Format::Yaml {
            return envelope::yaml(piece.text, stream.context(first_line), &mut harvest);
        }
        match cut::json::read(&mut piece.text.as_bytes(), first_line, stream) {
            Ok(more) => harvest.merge(more),
            Err(error) => fault = fault.take().or(Some(error)),
        }
    });
    harvest.unplaced.merge(pasted);
    fault.map_or_else(|| harvest.unless_refused(), Err)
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
    fn of(head: &[u8], is_whole: bool) -> Self {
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
                [b'{', ..] | [b'[', b'{' | b'[' | b'"', ..] => tally.records += 1,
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
fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().skip_while(|byte| **byte == 0).take(1024).filter(|byte| matches!(byte, 0..=7)).count() > 2
}

/// YAML that is no object as it stands: the autoscaler's bare status, a piece of an object, or a manifest that was
/// shortened with `...` or has lost its indentation. Or the output of kubectl in a CI log, with a time on each line.
fn needs_paste_reader(text: &[u8]) -> bool {
    let is_shortened = |line: &[u8]| line.starts_with(b" ") && line.trim_ascii() == b"...";
    let is_flat = |above: &[u8], line: &[u8]| above == b"metadata:" && is_yaml(line) && !line.starts_with(b"spec:");
    let lines = ByteSlice::lines(text).map(<[u8]>::trim_ascii_end);
    status::starts(&text[..text.len().min(200)].to_str_lossy())
        || (text.starts_with(b"status:") || text.starts_with(b"spec:")) && !text.contains_str("\nkind:")
        || lines.clone().take(2).any(|line| line.starts_with(text::CONDITION_START.as_bytes()))
        || lines.clone().any(|line| line.to_str().is_ok_and(text::is_stamped_output))
        || lines.tuple_windows().any(|(above, line)| is_shortened(line) || is_flat(above, line))
}

/// A line at the top of a document. The keys of `kubectl describe` start with a capital.
fn is_yaml(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"- ").unwrap_or(line);
    let key = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    let is_entry = matches!(line[key..], [b':'] | [b':', b' ', ..]) && line[0].is_ascii_lowercase();
    (is_entry && !line.starts_with(b"error:")) || line == b"---" || line.starts_with(b"--- #") || line == b"..."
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
