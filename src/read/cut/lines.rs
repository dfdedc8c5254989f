//! A record to a line.

use anyhow::Result;
use bstr::ByteSlice;

use super::window::Window;
use super::{Input, Samples, Stream, in_parallel, line_breaks};
use crate::read::audit::{self, Glance};
use crate::read::envelope::{self, pieces};
use crate::read::harvest::Harvest;
use crate::read::logs::KnownMessages;
use crate::read::sieve::Sieve;

pub fn read(input: Input<'_>, stream: Stream<'_>) -> Result<Harvest> {
    let mut window = Window::new(input, 1, stream);
    let whole = |bytes: &[u8], is_last| if is_last { bytes.len() } else { whole_records(bytes) };
    in_parallel(
        stream,
        || window.next_block(whole),
        |place, block| {
            let mut harvest = Harvest::default();
            Sifted::of(block.bytes(), Samples::of_block(place, block.is_last), stream).read(block.line, &mut harvest);
            harvest
        },
    )
}

/// How many bytes at the start are surely whole records. The first line may lack its start, so proves nothing.
pub fn whole_records(bytes: &[u8]) -> usize {
    let mut ends = memchr::memrchr_iter(b'\n', bytes).map(|end| end + 1).peekable();
    while let Some((end, start)) = ends.next().zip(ends.peek().copied()) {
        if !pieces::is_continued(&bytes[start..end]) {
            return end;
        }
    }
    0
}

/// The records of a block that are left to parse. Sifting counts the lines too, which saves a pass.
pub struct Sifted<'a> {
    stream: Stream<'a>,
    /// Each with the number of lines before it in the block, and whether it is a sample.
    records: Vec<(&'a [u8], u64, bool)>,
    pub lines: u64,
}

impl<'a> Sifted<'a> {
    pub(super) fn of(bytes: &'a [u8], samples: Samples, stream: Stream<'a>) -> Self {
        let mut skipper = stream.sieve.and_then(|sieve| sieve.skipper(bytes));
        let mut messages = KnownMessages::default();
        let (mut records, mut start, mut lines) = (Vec::new(), 0, 0);
        while start < bytes.len() {
            if let Some(skipper) = skipper.as_mut().filter(|_| start > 0 && matches!(bytes[start], b'I' | b'W' | b'E'))
            {
                let passed_over = &bytes[start..skipper.next_hit(start).min(bytes.len() - 1)];
                let passed_over = &passed_over[..whole_records(passed_over)];
                (start, lines) = (start + passed_over.len(), lines + line_breaks(passed_over));
            }
            let native = audit::native_line(&bytes[start..]);
            let (end, pieces) =
                native.map_or_else(|| pieces::end_of_record(bytes, start), |line| (start + line.0.len(), 1));
            let is_sample = samples.first && start == 0 || samples.last && end == bytes.len();
            let record = &bytes[start..end];
            let glance = || native.map_or_else(|| Glance::at(record), Glance::at_line);
            let admits = |sieve: Sieve<'_>| match messages.is_read(record, || stream.job.emitters()) {
                Some(is_read) => is_read && sieve.admits_at(None, record, None),
                None => sieve.admits_at(glance(), record, None),
            };
            // A name may be split between two pieces.
            if pieces > 1 || is_sample || stream.sieve.is_none_or(admits) {
                records.push((record, lines, is_sample));
            }
            (start, lines) = (end, lines + pieces);
        }
        Self { stream, records, lines }
    }

    pub fn read(self, first_line: u64, harvest: &mut Harvest) {
        for (record, lines_before, is_sample) in self.records {
            let stream = self.stream.sampling(is_sample);
            envelope::line(&record.to_str_lossy(), stream.context(first_line + lines_before), harvest);
        }
    }
}
