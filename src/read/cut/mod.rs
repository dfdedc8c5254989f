//! Cuts a stream into blocks of whole records, which are read on every core and put together again in order.

pub mod csv;
pub mod file;
mod indentation;
pub mod json;
pub mod lines;
mod window;
pub mod yaml;

use std::io::{BufRead, BufReader, Read};
use std::num::NonZero;
use std::sync::Mutex;
use std::thread;

use anyhow::Result;

use super::envelope::Context;
use super::harvest::Harvest;
use super::in_order::InOrder;
use super::logs::Replacements;
use super::sieve::Sieve;
use super::{Job, lock};
use crate::base::SourceName;

/// Small enough to stay in a core's cache between reading and sifting.
const BLOCK_BYTES: usize = 512 << 10;
/// A text that is shorter is judged by all of its lines, and none of its records is sifted out.
pub const HEAD_BYTES: usize = 1 << 20;
/// More would only wait for the disk or the decompressor.
const MOST_THREADS: usize = 8;

/// `kubectl cluster-info dump` puts each pod's log between these.
pub const LOGS_START: &[u8] = b"==== START logs for ";
pub const LOGS_END: &[u8] = b"==== END logs for ";

/// Markdown's, around a block of code.
const FENCE: &[u8] = b"```";

pub type Input<'a> = &'a mut dyn Read;

#[derive(Clone, Copy)]
pub struct Stream<'a> {
    pub source: &'a SourceName,
    pub job: &'a Job<'a>,
    /// `None` for a short stream, all of which is read.
    pub sieve: Option<Sieve<'a>>,
}

impl<'a> Stream<'a> {
    pub fn context(self, line: u64) -> Context<'a> {
        Context::new(self, line)
    }

    fn sampling(self, is_sample: bool) -> Self {
        Self { sieve: self.sieve.filter(|_| !is_sample), ..self }
    }

    fn admits(self, record: &[u8]) -> bool {
        self.sieve.is_none_or(|sieve| sieve.admits(record, None))
    }
}

/// Which records of a block are read whatever they hold, for the kind of log and the times that the stream spans.
#[derive(Clone, Copy)]
struct Samples {
    first: bool,
    last: bool,
}

impl Samples {
    /// Joined files may be out of order, so the two ends of the stream are not enough.
    fn of_block(place: usize, is_last: bool) -> Self {
        const SPACING: usize = 8;
        Self { first: place < SPACING || place.is_multiple_of(SPACING), last: is_last }
    }
}

fn below_title(input: Input<'_>, title_lines: usize) -> Result<impl Read> {
    let mut input = BufReader::new(input);
    for _ in 0..title_lines {
        input.skip_until(b'\n')?;
    }
    Ok(input)
}

pub fn line_breaks(bytes: &[u8]) -> u64 {
    bytecount::count(bytes, b'\n') as u64
}

/// The blocks of one stream that have been read.
#[derive(Default)]
struct Blocks {
    merged: Harvest,
    order: InOrder<Harvest>,
    replacements: Replacements,
}

impl Blocks {
    fn add(&mut self, place: usize, harvest: Harvest) {
        for mut harvest in self.order.add(place, harvest) {
            for seen in harvest.collectors_mut() {
                seen.events.retain(|event| !self.replacements.is_repeat(event));
            }
            self.merged.merge(harvest);
        }
    }
}

fn helper_threads() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS) - 1
}

/// This thread cuts the blocks, and reads one itself whenever the others have their hands full.
fn in_parallel<B: Send>(
    stream: Stream<'_>,
    mut next_block: impl FnMut() -> Result<Option<B>>,
    read: impl Fn(usize, B) -> Harvest + Sync,
) -> Result<Harvest> {
    let helpers = if stream.sieve.is_some() { helper_threads() } else { 0 };
    let done = Mutex::new(Blocks::default());
    let read = |(place, block)| {
        let harvest = read(place, block);
        lock(&done).add(place, harvest);
    };
    thread::scope(|scope| {
        let (sender, queue) = crossbeam_channel::bounded(2 * helpers);
        for queue in std::iter::repeat_n(queue, helpers) {
            scope.spawn(move || queue.into_iter().for_each(read));
        }
        for place in (0..).take_while(|_| !lock(&done).merged.is_refused()) {
            let Some(block) = next_block()? else { break };
            if let Err(unsent) = sender.try_send((place, block)) {
                read(unsent.into_inner());
            }
        }
        anyhow::Ok(())
    })?;
    std::mem::take(&mut lock(&done).merged).unless_refused()
}
