//! The table of changes.

use itertools::Itertools;

use crate::base::Confidence;
use crate::base::time::{self, Basis};
use crate::render::telling::counts;
use crate::render::times::{TimeColumn, shown_moment};
use crate::report::{ChangeRow, Report};

/// A header and rows, for any format.
#[derive(Debug)]
pub struct ChangeTable {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many earlier changes were left out.
    pub hidden: usize,
    /// What to say under it.
    pub caveats: Vec<String>,
}

impl ChangeTable {
    /// The latest `most` rows, with a repeating pair folded into one line; with `None`, every change and its source.
    pub fn of(report: &Report, most: Option<usize>) -> Self {
        let times = TimeColumn::of(report);
        let has_subjects = !report.changes_one_subject() || report.subjects.len() > 1;
        let cells = |change: &ChangeRow| {
            let subject = has_subjects.then(|| format!("{} {}", change.subject.kind.short(), change.subject));
            let source = change.evidence.first().filter(|_| most.is_none()).map(ToString::to_string);
            [times.cell_of(change)]
                .into_iter()
                .chain(subject)
                .chain([counts(change), change.who.clone(), why(change, &times)])
                .chain(source)
                .collect_vec()
        };
        let header = [
            Some(times.header().as_str()),
            has_subjects.then_some("WORKLOAD"),
            Some("COUNT"),
            Some("WHO"),
            Some("WHY"),
            most.is_none().then_some("SOURCE"),
        ]
        .into_iter()
        .flatten()
        .map(str::to_owned)
        .collect_vec();
        let caveats = caveats(report, &times);
        let Some(most) = most else {
            return Self { header, rows: report.changes.iter().map(cells).collect(), hidden: 0, caveats };
        };

        let runs = runs(&report.changes);
        let (hidden, shown) = runs.split_at(runs.len().saturating_sub(most));
        let rows = shown.iter().map(|run| match run {
            [change] => cells(change),
            repeats => {
                let until =
                    repeats.last().and_then(|last| last.moment).map(|last| format!(", until {}", times.cell(last)));
                let mut row = vec![String::new(); header.len() - 1];
                row[0].push('…');
                row.push(format!("{} more like these two{}", repeats.len(), until.unwrap_or_default()));
                row
            }
        });
        let hidden = hidden.iter().map(|run| run.len()).sum();
        let mut table = Self { rows: rows.collect(), header, hidden, caveats };
        if table.rows.iter().all(|row| row.last().is_some_and(String::is_empty)) {
            table.header.pop();
            table.rows.iter_mut().for_each(|row| drop(row.pop()));
        }
        table
    }
}

fn caveats(report: &Report, times: &TimeColumn<'_>) -> Vec<String> {
    const MIXED: &str =
        "Each source keeps its own time (\"ago\" is from when it was saved), so their order is a guess.";
    const BROKEN: &str = "The counts do not join up: the evidence lacks some changes in between.";
    let changes = &report.changes;
    let is_broken = !times.is_mixed
        && report.changes_one_subject()
        && changes.iter().all(|change| change.count == 1)
        && changes.iter().tuple_windows().any(|(a, b)| !a.leads_to(b));
    let rough = changes.iter().filter_map(shown_moment).filter(|time| time.is_rough() && time.basis != Basis::Age);
    let rough = rough.map(|time| time.slack).max();
    let rough =
        rough.map(|slack| format!("A time with ~ comes from a rounded age, and may be off by {}.", time::span(slack)));
    let fixed = [times.is_mixed.then_some(MIXED), is_broken.then_some(BROKEN)];
    fixed.into_iter().flatten().map(str::to_owned).chain(rough).collect()
}

/// Single changes, and runs that only repeat the two changes before them.
fn runs(changes: &[ChangeRow]) -> Vec<&[ChangeRow]> {
    let is_alike =
        |a: &ChangeRow, b: &ChangeRow| (&a.subject, a.from, a.to, &a.who) == (&b.subject, b.from, b.to, &b.who);
    let (mut runs, mut place) = (Vec::new(), 0);
    while place < changes.len() {
        let repeats = (place..changes.len())
            .take_while(|&next| next >= 2 && is_alike(&changes[next], &changes[next - 2]))
            .count();
        let length = if repeats >= 3 { repeats } else { 1 };
        runs.push(&changes[place..place + length]);
        place += length;
    }
    runs
}

fn why(change: &ChangeRow, times: &TimeColumn<'_>) -> String {
    let first = change.bounds.0.filter(|_| change.count > 1).map(|first| format!("first {}", times.cell(first)));
    let reason = Some(change.why.clone()).filter(|why| !why.is_empty()).into_iter().chain(first).join(", ");
    match change.confidence {
        Confidence::Confirmed => reason,
        // "unknown" claims nothing that a qualifier would weaken.
        Confidence::Likely if change.actor.is_none() => reason,
        doubt => format!("{reason} ({doubt})").trim_start().to_owned(),
    }
}
