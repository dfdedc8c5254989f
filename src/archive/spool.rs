//! Lines that wait in a temporary file, to be read back in another order.

use std::hash::BuildHasher;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Take, Write};

use tempfile::SpooledTempFile;

/// Up to this much stays in memory, so that the usual archive needs no temporary folder.
const IN_MEMORY: usize = 4 << 20;
const BUFFER: usize = 64 << 10;

#[derive(Debug)]
pub struct Spool {
    /// Or the first failure to write, which `finish` reports.
    file: io::Result<BufWriter<SpooledTempFile>>,
    size: u64,
}

/// Where a line is.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub offset: u64,
    pub size: u64,
    /// Equal for equal lines.
    pub fingerprint: u64,
}

impl Default for Spool {
    fn default() -> Self {
        Self { file: Ok(BufWriter::with_capacity(BUFFER, SpooledTempFile::new(IN_MEMORY))), size: 0 }
    }
}

impl Spool {
    pub fn add(&mut self, mut line: String) -> Slot {
        line.push('\n');
        if let Ok(file) = &mut self.file
            && let Err(failure) = file.write_all(line.as_bytes())
        {
            self.file = Err(failure);
        }
        let fingerprint = foldhash::quality::FixedState::default().hash_one(&line);
        let slot = Slot { offset: self.size, size: line.len() as u64, fingerprint };
        self.size += slot.size;
        slot
    }

    pub fn finish(self) -> io::Result<Written> {
        Ok(Written(self.file?.into_inner()?))
    }
}

#[derive(Debug)]
pub struct Written(SpooledTempFile);

impl Written {
    /// These lines, one after another.
    pub fn read<'a>(&'a mut self, slots: &'a [Slot]) -> impl Read {
        Lines { current: (&mut self.0).take(0), rest: slots.iter() }
    }
}

struct Lines<'a> {
    current: Take<&'a mut SpooledTempFile>,
    rest: std::slice::Iter<'a, Slot>,
}

impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.limit() == 0
            && let Some(slot) = self.rest.next()
        {
            self.current.get_mut().seek(SeekFrom::Start(slot.offset))?;
            self.current.set_limit(slot.size);
        }
        self.current.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_back_from_the_file_in_any_order() {
        let (mut spool, long) = (Spool::default(), "x".repeat(IN_MEMORY));
        let [first, second, third] = ["first", &long, "third"].map(|line| spool.add(line.to_owned()));
        let mut written = spool.finish().unwrap();
        assert!(written.0.is_rolled());
        let text = io::read_to_string(written.read(&[third, second, first])).unwrap();
        assert!(text == format!("third\n{long}\nfirst\n"));
    }
}
