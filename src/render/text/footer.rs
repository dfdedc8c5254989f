//! What was not seen, what was skipped, and what was read.

use itertools::Itertools;

use super::Screen;
use super::page::{Line, Row, prose};
use crate::base::{Gap, Source, words};
use crate::render::telling::coverage;

const SHOWN: usize = 3;

impl Screen<'_> {
    pub(super) fn footer(&mut self) {
        let report = self.report;
        let gaps = self.first_rows(&report.gaps_by_command(), gap_row, |more| {
            prose("Not seen", format!("-v lists {}.", words::count(more, "more gap")))
        });
        let is_terse = !self.style.is_verbose;
        let runs = report.skipped.chunk_by(|a, b| is_terse && a.reason == b.reason && a.line.or(b.line).is_none());
        let skipped = self.first_rows(
            &runs.collect_vec(),
            |run| match run {
                [only] => prose("Skipped", only.to_string()),
                _ => prose("Skipped", format!("{} files, which -v lists: {}", run.len(), run[0].reason)),
            },
            |more| prose("Skipped", format!("-v lists {more} more.")),
        );
        self.page.rows(&[gaps, skipped].concat());
        if let Some(read) = coverage(report) {
            self.page.quiet(&read);
        }
    }

    /// As many as fit, and a row that counts the rest.
    fn first_rows<T>(&self, items: &[T], row: fn(&T) -> Row, rest: fn(usize) -> Row) -> Vec<Row> {
        let (shown, hidden) = items.split_at(items.len().min(self.most(SHOWN)));
        shown.iter().map(row).chain((!hidden.is_empty()).then(|| rest(hidden.len()))).collect()
    }
}

fn gap_row(gap: &Gap) -> Row {
    let label = if gap.source == Source::AuditLog { "To see who" } else { "Not seen" };
    (label.to_owned(), vec![Line::Prose(gap.summary.clone()), Line::Command(gap.how_to_get.clone())])
}
