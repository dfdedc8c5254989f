//! Most lines of a controller's log repeat a few messages that no emitter reads. To remember those is many times faster
//! than to search each line.

use foldhash::HashMap;

use super::{Emitters, header};

#[derive(Default)]
pub struct KnownMessages<'a>(HashMap<&'a [u8], bool>);

impl<'a> KnownMessages<'a> {
    /// Whether some emitter may take the line; `None` where its message does not settle that.
    pub fn is_read<'e>(&mut self, line: &'a [u8], emitters: impl FnOnce() -> &'e Emitters) -> Option<bool> {
        // The AWS CLI puts a page of lines between tabs.
        let message = header::routine_message(line).filter(|_| memchr::memchr(b'\t', line).is_none())?;
        Some(*self.0.entry(message).or_insert_with(|| emitters().found_in(message).next().is_some()))
    }
}
