//! A long file of lines. Copying it out of the page cache takes as long as sifting it, so each thread reads blocks by
//! their offset. What a block needs from the one before, its first line number, is passed on like a relay's baton.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use crossbeam_channel::{Receiver, Sender};
use rayon::prelude::*;

use super::lines::{Sifted, whole_records};
use super::{BLOCK_BYTES, Blocks, Samples, Stream, helper_threads, line_breaks, lock};
use crate::read::envelope::pieces;
use crate::read::harvest::Harvest;
use crate::read::limits::{self, Limit};

pub fn read(path: &Path, stream: Stream<'_>) -> Result<Harvest> {
    // What is appended from now on is left out, so that the last block is known.
    let size = path.metadata()?.len();
    let reading = Reading { size, stream, relay: Mutex::new(Relay::start()?), done: Mutex::default() };
    // Only threads that have no other file to read join in.
    (0..=helper_threads()).into_par_iter().try_for_each(|_| reading.work(File::open(path)?))?;
    std::mem::take(&mut lock(&reading.done).merged).unless_refused()
}

/// The start of the record that the blocks so far end in, and its line.
struct Baton {
    unfinished: Vec<u8>,
    line: u64,
}

/// One block's part in the relay. A leg that is dropped without passing the baton ends all later ones.
struct Leg {
    place: usize,
    from: Receiver<Baton>,
    to: Sender<Baton>,
}

struct Relay {
    next_place: usize,
    latest: Receiver<Baton>,
}

impl Relay {
    fn start() -> Result<Self> {
        let (to, latest) = crossbeam_channel::bounded(1);
        to.send(Baton { unfinished: Vec::new(), line: 1 })?;
        Ok(Self { next_place: 0, latest })
    }

    fn next_leg(&mut self) -> Leg {
        let (to, latest) = crossbeam_channel::bounded(1);
        self.next_place += 1;
        Leg { place: self.next_place - 1, from: std::mem::replace(&mut self.latest, latest), to }
    }
}

struct Reading<'a> {
    size: u64,
    stream: Stream<'a>,
    relay: Mutex<Relay>,
    done: Mutex<Blocks>,
}

impl Reading<'_> {
    fn work(&self, mut file: File) -> Result<()> {
        let mut buffer = vec![0; BLOCK_BYTES];
        loop {
            let leg = lock(&self.relay).next_leg();
            let (place, offset) = (leg.place, leg.place as u64 * BLOCK_BYTES as u64);
            let left = usize::try_from(self.size.saturating_sub(offset)).unwrap_or(usize::MAX);
            if left == 0 {
                return Ok(());
            }
            let bytes = &mut buffer[..left.min(BLOCK_BYTES)];
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(bytes)
                .context("it failed or shrank while it was read, as a log does when it is rotated")?;
            self.stream.job.progress.advance(bytes.len());
            let Some(harvest) = self.run(leg, bytes, left <= BLOCK_BYTES)? else { return Ok(()) };
            let mut done = lock(&self.done);
            done.add(place, harvest);
            if done.merged.is_refused() {
                return Ok(());
            }
        }
    }

    /// Sifts a block, waits for the baton, passes it on, and only then parses. `None` if an earlier leg failed.
    fn run(&self, Leg { place, from, to }: Leg, bytes: &[u8], is_last: bool) -> Result<Option<Harvest>> {
        let end = if is_last { bytes.len() } else { whole_records(bytes) };
        let (whole, tail) = bytes.split_at(end);
        let (head, body) = whole.split_at(first_record(whole));
        let body = Sifted::of(body, Samples::of_block(place, is_last), self.stream);

        let Ok(Baton { mut unfinished, line }) = from.recv() else { return Ok(None) };
        if unfinished.len() >= limits::RECORD_BYTES {
            return Err(Limit::RecordSize.passed_at(self.stream.source, Some(line)).into());
        }
        let mut shared = if whole.is_empty() { Vec::new() } else { std::mem::take(&mut unfinished) };
        shared.extend(head);
        unfinished.extend(tail);
        let body_line = line + line_breaks(&shared);
        to.send(Baton { unfinished, line: body_line + body.lines }).ok();

        let mut harvest = Harvest::default();
        Sifted::of(&shared, Samples { first: line == 1, last: is_last }, self.stream).read(line, &mut harvest);
        body.read(body_line, &mut harvest);
        Ok(Some(harvest))
    }
}

/// Where the first record starts that surely began in these bytes.
fn first_record(bytes: &[u8]) -> usize {
    let mut end = 0;
    for (place, line) in bytes.lines_with_terminator().enumerate() {
        end += line.len();
        if place > 0 && !pieces::is_continued(line) {
            break;
        }
    }
    end
}
