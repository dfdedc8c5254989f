//! JSON values of any size and spacing, with log lines between them. A long list is cut into its items, so that a
//! gigabyte needs no more memory than one item, and a list that is cut short still gives the items before the cut.

use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::indentation::Indentation;
use super::window::{self, Cutter, Record, Syntax, Window, end_of_line};
use super::{Input, Stream};
use crate::base::tree::{Node, Value};
use crate::read::envelope::{BATCHES, pieces};
use crate::read::harvest::Harvest;
use crate::read::json::{self, Key};
use crate::read::limits;

pub fn read(input: Input<'_>, first_line: u64, stream: Stream<'_>) -> Result<Harvest> {
    window::read(Window::new(input, first_line, stream), Json::default())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    List,
    Map,
}

#[derive(Default)]
struct Json {
    /// The lists and maps that have been entered.
    open: Vec<Open>,
    header: Option<Arc<Node<'static>>>,
    indentation: Indentation,
}

/// Why a value has no end.
enum Fault {
    Unfinished,
    /// On this line, counted from 1 at the value's start.
    Damaged(usize),
}

/// Reads the value at `start`, and returns it with its end.
fn scan<'a, T: Deserialize<'a>>(bytes: &'a [u8], start: usize) -> Result<(T, usize), Fault> {
    let mut values = serde_json::Deserializer::from_slice(&bytes[start..]).into_iter();
    match values.next() {
        // A number at the very end may go on.
        Some(Ok(_)) if start + values.byte_offset() == bytes.len() && bytes[bytes.len() - 1].is_ascii_digit() => {
            Err(Fault::Unfinished)
        }
        Some(Ok(value)) => Ok((value, start + values.byte_offset())),
        Some(Err(error)) if !error.is_eof() && !is_at_end(&error, &bytes[start..]) => Err(Fault::Damaged(error.line())),
        _ => Err(Fault::Unfinished),
    }
}

/// serde_json takes a number that is cut after its sign, point or `e` for a wrong one.
fn is_at_end(error: &serde_json::Error, bytes: &[u8]) -> bool {
    matches!(bytes.last(), Some(b'-' | b'+' | b'.' | b'e' | b'E'))
        && bytes
            .split_str("\n")
            .nth(error.line().saturating_sub(1))
            .is_some_and(|line| error.column() >= line.len() && line.as_ptr_range().end == bytes.as_ptr_range().end)
}

fn skip(bytes: &[u8], start: usize, separator: u8) -> usize {
    start + bytes[start..].iter().take_while(|byte| byte.is_ascii_whitespace() || **byte == separator).count()
}

/// A map's key, and where its value starts.
fn key(bytes: &[u8], start: usize) -> Result<(Key<'_>, usize), Fault> {
    let (key, end) = scan(bytes, start)?;
    let value = skip(bytes, end, b':');
    if value == bytes.len() { Err(Fault::Unfinished) } else { Ok((key, value)) }
}

fn is_batch(key: &Key<'_>, first: u8) -> bool {
    BATCHES.contains(&key.0.as_ref()) && matches!(first, b'[' | b'{')
}

/// Whether the list or map at `start` holds records, rather than being one.
fn holds_records(bytes: &[u8], start: usize) -> bool {
    let mut at = skip(bytes, start + 1, b' ');
    if bytes[start] == b'[' {
        return at < bytes.len() && (bytes[at] == b'"' || starts_value(&bytes[at..]));
    }
    while let Ok((key, value)) = key(bytes, at) {
        if is_batch(&key, bytes[value]) {
            return true;
        }
        let Ok((IgnoredAny, end)) = scan(bytes, value) else { break };
        at = skip(bytes, end, b',');
    }
    false
}

impl Cutter for Json {
    fn cut(&mut self, bytes: &[u8], is_last: bool, records: &mut Vec<Record>) -> usize {
        let mut done = 0;
        loop {
            let start = skip(bytes, done, if self.open.is_empty() { 0 } else { b',' });
            if start == bytes.len() {
                if is_last && !self.open.is_empty() {
                    records.push(self.record(start..start, Syntax::Json));
                }
                return start;
            }
            let step = match (self.open.last(), bytes[start]) {
                (Some(Open::List), b']') | (Some(Open::Map), b'}') => Ok(self.close(start)),
                (Some(Open::Map), _) => self.entry(bytes, start),
                (Some(Open::List), _) => self.value(bytes, start, done == 0 || is_last, records),
                (None, _) if starts_value(&bytes[start..]) => self.value(bytes, start, done == 0 || is_last, records),
                (None, _) => self.line(bytes, start, is_last, records),
            };
            done = match step {
                Ok(end) => end,
                Err(Fault::Unfinished) if !is_last => return done,
                Err(fault) => match end_of_damage(bytes, start, &fault, is_last) {
                    Some(end) => {
                        self.open.clear();
                        records.push(self.record(start..end, Syntax::Json));
                        end
                    }
                    None => return done,
                },
            };
        }
    }
}

/// `[pod/x]` and `{node="a"}` start log lines.
fn starts_value(bytes: &[u8]) -> bool {
    let next = bytes.get(skip(bytes, 1, b' '));
    match bytes[0] {
        b'{' => {
            matches!(next, None | Some(b'"' | b'}')) && !pieces::is_continued(bytes.lines().next().unwrap_or(bytes))
        }
        b'[' => matches!(next, None | Some(b'"' | b'{' | b'[' | b']')),
        _ => false,
    }
}

/// Damage that shows on an unindented line is rather a record that was cut, followed by a sound one.
fn end_of_damage(bytes: &[u8], start: usize, fault: &Fault, is_last: bool) -> Option<usize> {
    let Fault::Damaged(line) = *fault else { return Some(bytes.len()) };
    let shown = (1..line).try_fold(start, |at, _| end_of_line(bytes, at, is_last))?;
    let starts_record = line > 1 && !bytes.get(shown).is_some_and(u8::is_ascii_whitespace);
    if starts_record { Some(shown) } else { end_of_line(bytes, shown, is_last) }
}

impl Json {
    fn record(&self, range: std::ops::Range<usize>, syntax: Syntax) -> Record {
        Record { range, syntax, header: self.header.clone() }
    }

    fn close(&mut self, at: usize) -> usize {
        self.open.pop();
        self.indentation = Indentation::default();
        if self.open.is_empty() {
            self.header = None;
        }
        at + 1
    }

    fn enter(&mut self, bytes: &[u8], at: usize) -> usize {
        self.open.push(if bytes[at] == b'[' { Open::List } else { Open::Map });
        at + 1
    }

    /// `cannot_wait`: no more of the value will fit in this block.
    fn value(
        &mut self,
        bytes: &[u8],
        start: usize,
        cannot_wait: bool,
        records: &mut Vec<Record>,
    ) -> Result<usize, Fault> {
        match self.end_of_value(bytes, start) {
            Ok(end) => {
                records.push(self.record(start..end, Syntax::Json));
                Ok(end)
            }
            Err(Fault::Unfinished) if !cannot_wait => Err(Fault::Unfinished),
            Err(_) if matches!(bytes[start], b'[' | b'{') && self.may_enter() && holds_records(bytes, start) => {
                if self.open.is_empty() {
                    self.header = None;
                }
                Ok(self.enter(bytes, start))
            }
            Err(fault) => Err(fault),
        }
    }

    fn end_of_value(&mut self, bytes: &[u8], start: usize) -> Result<usize, Fault> {
        if self.open.is_empty() {
            return scan(bytes, start).map(|(IgnoredAny, end)| end);
        }
        if let Some(end) = self.indentation.end_of_map(bytes, start) {
            return Ok(end);
        }
        let (IgnoredAny, end) = scan(bytes, start)?;
        self.indentation.learn(&bytes[start..end]);
        Ok(end)
    }

    fn may_enter(&self) -> bool {
        self.open.len() < limits::ENVELOPES
    }

    fn entry(&mut self, bytes: &[u8], start: usize) -> Result<usize, Fault> {
        const HEADER_FIELDS: usize = 32;
        let (key, value) = key(bytes, start)?;
        if is_batch(&key, bytes[value]) && self.may_enter() {
            return Ok(self.enter(bytes, value));
        }
        let (IgnoredAny, end) = scan(bytes, value)?;
        if let Ok((node, _)) = json::first_value(&bytes[value..end].to_str_lossy(), 0) {
            let header = self.header.iter().flat_map(|header| header.entries());
            let mut entries: Vec<_> = header.filter(|(name, _)| *name != key.0).take(HEADER_FIELDS).cloned().collect();
            entries.push((key.0.into_owned().into(), node.owned_copy()));
            self.header = Some(Arc::new(Node { value: Value::Map(entries), ..Node::default() }));
        }
        Ok(end)
    }

    /// A line, with those that continue it: the rest of a split log line, or of JSON that starts after a prefix.
    fn line(&self, bytes: &[u8], start: usize, is_last: bool, records: &mut Vec<Record>) -> Result<usize, Fault> {
        let (mut end, _) = pieces::end_of_record(bytes, start);
        // More of it may come.
        if end == bytes.len() && !is_last {
            return Err(Fault::Unfinished);
        }
        let line = bytes[start..end].trim_ascii_end();
        if line.ends_with(b" {") && !line.starts_with(b"\"") {
            end = scan::<IgnoredAny>(bytes, start + line.len() - 1)?.1;
        }
        records.push(self.record(start..end, Syntax::Line));
        Ok(end)
    }
}
