//! Reads one text: tells its layout, and hands it to the reader for that.

use std::io::{BufReader, Cursor, Read};
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::cut::{self, HEAD_BYTES, Input, Stream};
use super::harvest::Harvest;
use super::layout::{Layout, SAMPLE_BYTES, is_binary};
use super::sieve::Sieve;
use super::{Job, Native, Options, audit, colours, envelope, limits, text};
use crate::base::SourceName;
use crate::evidence::Collector;
use crate::platform::recognise;
use crate::platform::recognise::GKE_VISIBILITY_LOG;

pub const EMPTY: &str = "an empty file";
const UNRECOGNISED: &str = "not a format that holds scaling evidence";
const TABLE_WITHOUT_RECORDS: &str = "a table in which no row is a log record: export the raw message, or every column, under the console's own names and with no space after a comma";
/// The reasons for skipping a text that is sound, but has nothing in it.
pub const NOTHING_FOUND: [&str; 3] = [EMPTY, UNRECOGNISED, TABLE_WITHOUT_RECORDS];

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
        harvest.unplaced.cluster.platform = recognise::from_log(&head);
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
    harvest.has_other_programs || sample.contains_str(GKE_VISIBILITY_LOG)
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
