//! A manifest's lines, numbered as the YAML reader numbers them.

use crate::base::column_offset;

const HELM_SOURCE: &str = "# Source: ";

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    /// The lines that start a document, or name its template.
    headings: Vec<u64>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| !bytes[*at..].starts_with(b"\r\n"));
        let starts: Vec<_> = std::iter::once(0).chain(breaks.map(|at| at + 1)).collect();
        let is_heading = |start: usize| ["---", HELM_SOURCE].iter().any(|mark| text[start..].starts_with(mark));
        let headings = starts.iter().zip(1..).filter(|(start, _)| is_heading(**start)).map(|(_, line)| line).collect();
        Self { text, starts, headings }
    }

    fn start(&self, line: u64) -> Option<usize> {
        self.starts.get(usize::try_from(line).ok()?.checked_sub(1)?).copied()
    }

    /// Without its line break.
    pub fn text(&self, line: u64) -> Option<&'a str> {
        let end = self.start(line.checked_add(1)?).unwrap_or(self.text.len());
        Some(self.text[self.start(line)?..end].trim_end_matches(['\r', '\n']))
    }

    /// The byte at which a character stands.
    pub fn offset(&self, line: u64, column: u32) -> Option<usize> {
        Some(self.start(line)? + column_offset(self.text(line)?, column)?)
    }

    /// This line and those above it, from the bottom up.
    pub fn upwards(&self, line: u64) -> impl Iterator<Item = &'a str> {
        (1..=line).rev().filter_map(|line| self.text(line))
    }

    /// The template that `helm template` names at the top of this line's document.
    pub fn helm_template(&self, line: u64) -> Option<&'a str> {
        let above = self.headings.partition_point(|heading| *heading <= line).checked_sub(1)?;
        self.text(self.headings[above])?.strip_prefix(HELM_SOURCE)
    }
}
