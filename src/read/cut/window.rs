//! The part of a stream that has been read and not yet handed on.

use std::io::ErrorKind;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;
use crossbeam_channel::{Receiver, Sender};

use super::{BLOCK_BYTES, HEAD_BYTES, Input, Samples, Stream, in_parallel, line_breaks};
use crate::base::tree::Node;
use crate::read::envelope;
use crate::read::harvest::Harvest;
use crate::read::limits::{self, Limit};

/// Bytes of a stream. Its buffer is used again once it is dropped, as fresh memory costs more than reading into it.
pub struct Block {
    buffer: Vec<u8>,
    length: usize,
    /// Of the first byte.
    pub line: u64,
    /// Whether the stream ends where this does.
    pub is_last: bool,
    spares: Sender<Vec<u8>>,
}

impl Block {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.buffer.len() <= 3 * BLOCK_BYTES {
            self.spares.send(std::mem::take(&mut self.buffer)).ok();
        }
    }
}

pub struct Window<'a> {
    input: Input<'a>,
    stream: Stream<'a>,
    waiting: Block,
    spares: Receiver<Vec<u8>>,
}

impl<'a> Window<'a> {
    pub fn new(input: Input<'a>, line: u64, stream: Stream<'a>) -> Self {
        let (returned, spares) = crossbeam_channel::unbounded();
        Self {
            input,
            stream,
            waiting: Block { buffer: Vec::new(), length: 0, line, is_last: false, spares: returned },
            spares,
        }
    }

    /// Reads until `whole` finds something at the start of the bytes, and hands on as many as it says.
    pub fn next_block(&mut self, mut whole: impl FnMut(&[u8], bool) -> usize) -> Result<Option<Block>> {
        while !self.waiting.is_last {
            self.widen()?;
            let count = whole(self.waiting.bytes(), self.waiting.is_last);
            if count > 0 {
                return Ok(Some(self.take(count)));
            }
        }
        Ok(None)
    }

    /// Reads another block, or as much again as is waiting, so that a long record is scanned only a few times.
    fn widen(&mut self) -> Result<()> {
        const FIRST_BUFFER: usize = 8 << 10;
        let Block { buffer, length, line, is_last, .. } = &mut self.waiting;
        if *length >= limits::RECORD_BYTES {
            return Err(Limit::RecordSize.passed_at(self.stream.source, Some(*line)).into());
        }
        // A short stream is cut in one go, so that none of its documents is taken for a long list.
        let step = if self.stream.sieve.is_some() { BLOCK_BYTES } else { HEAD_BYTES };
        let wanted = (*length + step.max(*length)).min(limits::RECORD_BYTES);
        while *length < wanted && !*is_last {
            if *length == buffer.len() {
                buffer.resize((2 * *length).clamp(FIRST_BUFFER, wanted), 0);
            }
            let end = wanted.min(buffer.len());
            match self.input.read(&mut buffer[*length..end]) {
                Ok(count) => (*length, *is_last) = (*length + count, count == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Block {
        let (taken, rest) = self.waiting.bytes().split_at(count);
        let mut buffer = self.spares.try_recv().unwrap_or_default();
        buffer.resize(buffer.len().max(rest.len()), 0);
        buffer[..rest.len()].copy_from_slice(rest);
        let (line, spares) = (self.waiting.line + line_breaks(taken), self.waiting.spares.clone());
        let rest = Block { buffer, length: rest.len(), line, is_last: self.waiting.is_last, spares };
        let mut taken = std::mem::replace(&mut self.waiting, rest);
        taken.length = count;
        taken
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Line,
    Json,
    Yaml,
}

pub struct Record {
    pub range: Range<usize>,
    pub syntax: Syntax,
    /// Of an item of a long list: the fields that stand before the list, such as its kind.
    pub header: Option<Arc<Node<'static>>>,
}

/// Finds the records of one syntax.
pub trait Cutter {
    /// Adds the whole records at the start of `bytes`, and returns how many bytes it has dealt with.
    fn cut(&mut self, bytes: &[u8], is_last: bool, records: &mut Vec<Record>) -> usize;
}

pub fn read(mut window: Window<'_>, mut cutter: impl Cutter) -> Result<Harvest> {
    let stream = window.stream;
    let next_block = || {
        let mut records = Vec::new();
        let block = window.next_block(|bytes, is_last| cutter.cut(bytes, is_last, &mut records))?;
        Ok(block.map(|block| (block, records)))
    };
    in_parallel(stream, next_block, |place, (block, records)| {
        read_block(&block, &records, Samples::of_block(place, block.is_last), stream)
    })
}

fn read_block(block: &Block, records: &[Record], samples: Samples, stream: Stream<'_>) -> Harvest {
    let mut harvest = Harvest::default();
    let (bytes, mut line, mut counted) = (block.bytes(), block.line, 0);
    for (place, Record { range, syntax, header }) in records.iter().enumerate() {
        let record = &bytes[range.clone()];
        let is_sample = samples.first && place == 0 || samples.last && place + 1 == records.len();
        let stream = stream.sampling(is_sample);
        // A name may be split between two pieces of a line.
        let is_in_pieces = *syntax == Syntax::Line && record.lines().next().is_some_and(envelope::pieces::is_continued);
        if !is_in_pieces && !stream.admits(record) {
            continue;
        }
        line += line_breaks(&bytes[counted..range.start]);
        counted = range.start;
        let text = record.to_str_lossy();
        envelope::under(header.as_deref(), stream.context(line), |context| match syntax {
            Syntax::Line => envelope::line(&text, context, &mut harvest),
            Syntax::Json => envelope::json(&text, context, &mut harvest),
            Syntax::Yaml => envelope::yaml(&text, context, &mut harvest),
        });
    }
    harvest
}

/// Where the line that starts at `start` ends, after its line break; `None` if more of it may come.
pub fn end_of_line(bytes: &[u8], start: usize, is_last: bool) -> Option<usize> {
    memchr::memchr(b'\n', &bytes[start..]).map(|length| start + length + 1).or(is_last.then_some(bytes.len()))
}
