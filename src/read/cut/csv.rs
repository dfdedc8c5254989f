//! The tables that log consoles export.

use std::io::Read;

use anyhow::Result;
use bstr::ByteSlice;
use csv::{ByteRecord, ReaderBuilder, Terminator};

use super::{BLOCK_BYTES, FENCE, Input, Stream, below_title, in_parallel};
use crate::read::harvest::Harvest;
use crate::read::limits::{self, Limit};
use crate::read::text::is_events_header;
use crate::read::{envelope, reshape};

/// The delimiter, and the number of lines above the header, if the text is a table of records.
pub fn recognise(text: &[u8]) -> Option<(u8, usize)> {
    const MOST_TITLE_LINES: usize = 5;
    let lines = ByteSlice::lines(text).take(MOST_TITLE_LINES + 1).enumerate();
    let lines = lines.take_while(|(_, line)| !line.contains(&b'{')).filter(|(_, line)| !line.starts_with(b"#"));
    let is_pasted = |line: &[u8]| is_sentence(line) || line.to_str().is_ok_and(is_events_header);
    lines.filter(|(_, line)| !is_pasted(line)).find_map(|(place, line)| {
        let delimiter = delimiter_of(line);
        let mut columns = line.split(|byte| *byte == delimiter).map(|column| column.trim_with(|c| "\" ".contains(c)));
        columns.any(|column| column.to_str().is_ok_and(envelope::is_telling_column)).then_some((delimiter, place))
    })
}

/// `Here are the events, log, and HPA:`
fn is_sentence(line: &[u8]) -> bool {
    let has_phrase =
        || line.split_str(", ").any(|piece| piece.fields().filter(|word| word[0].is_ascii_alphabetic()).count() > 1);
    line.contains_str(", ") && has_phrase()
}

fn delimiter_of(header: &[u8]) -> u8 {
    [b'\t', b';', b','].into_iter().max_by_key(|mark| header.split(|byte| byte == mark).count()).unwrap_or(b',')
}

/// Whether the text starts with rows of several columns, whatever their names.
pub fn is_table(text: &[u8]) -> bool {
    const ROWS: usize = 3;
    let mut table = ReaderBuilder::new().delimiter(delimiter_of(text.lines().next().unwrap_or(text))).from_reader(text);
    let mut rows = table.byte_records().take(ROWS).peekable();
    rows.peek().is_some() && rows.all(|row| row.is_ok_and(|row| row.len() > 1))
}

pub fn read(input: Input<'_>, delimiter: u8, title_lines: usize, stream: Stream<'_>) -> Result<Harvest> {
    let input = below_title(input, title_lines)?;
    let allowance = limits::RECORD_BYTES as u64;
    let mut table = ReaderBuilder::new()
        .delimiter(delimiter)
        // A row that ended at its `\r` would leave the `\n` to the next, which would then be placed a line early.
        .terminator(Terminator::Any(b'\n'))
        .flexible(true)
        .from_reader(input.take(allowance));
    let columns: Vec<_> = table.byte_headers()?.iter().map(|column| column.to_str_lossy().into_owned()).collect();
    if columns.len() > limits::COLUMNS {
        return Err(Limit::Columns.passed_at(stream.source, None).into());
    }
    let line_of = |row: &ByteRecord| row.position().map_or(1, csv::Position::line) + title_lines as u64;
    let next_block = || {
        let (mut rows, mut size, mut row) = (Vec::new(), 0, ByteRecord::new());
        while size < BLOCK_BYTES && table.read_byte_record(&mut row)? {
            if table.get_ref().limit() == 0 {
                return Err(Limit::RecordSize.passed_at(stream.source, Some(line_of(&row))).into());
            }
            table.get_mut().set_limit(allowance);
            size += row.as_slice().len() + size_of::<[usize; 8]>() * row.len();
            rows.push(row.clone());
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    };
    in_parallel(stream, next_block, |_, rows| {
        let mut harvest = Harvest::default();
        for (place, row) in rows.iter().enumerate() {
            if row.len() < columns.len() && !matches!(row.as_slice().trim(), b"" | FENCE) {
                stream.context(line_of(row)).damaged(&mut harvest);
            } else {
                let is_sample = place == 0 || place + 1 == rows.len();
                let context = stream.sampling(is_sample).context(line_of(row));
                let cells = row.iter().map(|cell| reshape::text(cell.trim_ascii_end().to_str_lossy()));
                envelope::record(reshape::row(columns.iter().map(String::as_str).zip(cells)), context, &mut harvest);
            }
        }
        harvest
    })
}
