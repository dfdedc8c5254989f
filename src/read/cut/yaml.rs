//! YAML documents. A long one is cut into the items of its list, which indentation tells without parsing.

use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;

use super::window::{self, Cutter, Record, Syntax, Window, end_of_line};
use super::{FENCE, Input, LOGS_END, LOGS_START, Stream, below_title};
use crate::base::tree::Node;
use crate::read::envelope::BATCHES;
use crate::read::harvest::Harvest;
use crate::read::yaml;

pub fn read(input: Input<'_>, title_lines: usize, stream: Stream<'_>) -> Result<Harvest> {
    window::read(Window::new(&mut below_title(input, title_lines)?, 1 + title_lines as u64, stream), Yaml::Documents)
}

enum Yaml {
    Documents,
    /// Inside a long list, whose dashes stand in this column.
    Items {
        column: usize,
        header: Option<Arc<Node<'static>>>,
    },
    /// Inside a pod's log, in a cluster dump.
    Log,
}

impl Cutter for Yaml {
    fn cut(&mut self, bytes: &[u8], is_last: bool, records: &mut Vec<Record>) -> usize {
        let mut done = 0;
        while done < bytes.len() {
            let Some(end) = self.step(bytes, done, is_last, records) else { break };
            done = end;
        }
        done
    }
}

impl Yaml {
    fn step(&mut self, bytes: &[u8], start: usize, is_last: bool, records: &mut Vec<Record>) -> Option<usize> {
        let first_end = end_of_line(bytes, start, is_last)?;
        let first = &bytes[start..first_end];
        let (end, syntax, header) = match self {
            _ if first.starts_with(LOGS_START) || first.starts_with(LOGS_END) => {
                *self = if first.starts_with(LOGS_START) { Self::Log } else { Self::Documents };
                return Some(first_end);
            }
            _ if first.starts_with(FENCE) => return Some(first_end),
            Self::Log => (first_end, Syntax::Line, None),
            Self::Items { column, header } if is_item(first, *column) => {
                let is_outside = |line: &[u8]| indentation(line).is_some_and(|indent| indent <= *column);
                (first_line_where(bytes, first_end, is_last, is_outside)?, Syntax::Yaml, header.clone())
            }
            Self::Items { .. } => {
                // The fields after a list, such as its kind, are no document.
                let end = first_line_where(bytes, start, is_last, |line| is_boundary(line) || is_api_version(line))?;
                *self = Self::Documents;
                return Some(end);
            }
            Self::Documents => match end_of_document(bytes, start, first_end, is_last) {
                Some(end) => (end, Syntax::Yaml, None),
                None if start == 0 => return self.enter_list(bytes),
                None => return None,
            },
        };
        records.push(Record { range: start..end, syntax, header });
        Some(end)
    }

    /// For a document that does not fit in the block. An anchor may be used by a later item, so keeps it whole.
    fn enter_list(&mut self, bytes: &[u8]) -> Option<usize> {
        let opens_list = |line: &[u8]| {
            is_item(line, 0)
                || BATCHES.iter().any(|key| line.trim_ascii_end().strip_prefix(key.as_bytes()) == Some(b":"))
        };
        let list = first_line_where(bytes, 0, false, opens_list).filter(|_| !bytes.contains_str(": &"))?;
        let is_dash = |line: &[u8]| indentation(line).is_some_and(|column| is_item(line, column));
        let first_item = first_line_where(bytes, list, false, is_dash)?;
        let mut header = None;
        let fields = bytes[..list].to_str_lossy();
        yaml::documents(&fields, 1, |fields| header = Some(Arc::new(fields.owned_copy()))).ok()?;
        *self = Self::Items { column: indentation(&bytes[first_item..])?, header };
        Some(first_item)
    }
}

/// `kubectl get -o yaml >> file` leaves no `---` between documents, but each has its own `apiVersion`.
fn end_of_document(bytes: &[u8], start: usize, second_line: usize, is_last: bool) -> Option<usize> {
    let mut has_version = is_api_version(&bytes[start..]);
    first_line_where(bytes, second_line, is_last, |line| {
        is_boundary(line) || is_api_version(line) && std::mem::replace(&mut has_version, true)
    })
}

/// The start of the first such line, or else the end of the stream; `None` if it may be yet to come.
fn first_line_where(bytes: &[u8], mut at: usize, is_last: bool, mut is_it: impl FnMut(&[u8]) -> bool) -> Option<usize> {
    loop {
        let end = end_of_line(bytes, at, is_last)?;
        if at == end || is_it(&bytes[at..end]) {
            return Some(at);
        }
        at = end;
    }
}

fn is_boundary(line: &[u8]) -> bool {
    line.strip_prefix(b"---").is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
        || line.starts_with(LOGS_START)
        || line.starts_with(FENCE)
}

fn is_api_version(line: &[u8]) -> bool {
    line.starts_with(b"apiVersion:")
}

/// `None` for a blank line or a comment.
fn indentation(line: &[u8]) -> Option<usize> {
    line.iter().position(|byte| *byte != b' ').filter(|column| !matches!(line[*column], b'\n' | b'\r' | b'#'))
}

fn is_item(line: &[u8], column: usize) -> bool {
    indentation(line) == Some(column) && matches!(line[column..], [b'-', b' ' | b'\n' | b'\r', ..])
}
