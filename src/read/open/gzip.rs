//! Every member of a gzip file: `cat a.gz b.gz` and Firehose write several in a row.
//!
//! `sirocco` is used for its speed, and stops at the end of a member.

use std::io::{self, BufRead, Read};

use sirocco::Format;
use sirocco::inflate::Reader;

pub struct Members<R>(Option<Reader<R>>);

impl<R: BufRead> Members<R> {
    pub fn new(input: R) -> Self {
        Self(Some(Reader::new(Format::Gzip, input)))
    }
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            // Tapes and some archivers pad with zeros.
            let has_more = member.get_mut().fill_buf()?.first().is_some_and(|byte| *byte != 0);
            self.0 = self.0.take().filter(|_| has_more).map(|ended| Reader::new(Format::Gzip, ended.into_inner()));
        }
        Ok(0)
    }
}
