//! The table of changes.

use itertools::Itertools;

use crate::base::time::{self, Basis, Clock};
use crate::base::{Confidence, Moment};
use crate::report::changes::named;
use crate::report::{ChangeRow, Report};

/// Shows a report's times in one form: without dates only if all are today's.
#[derive(Debug)]
pub struct TimeColumn<'a> {
    clock: &'a Clock,
    has_dates: bool,
    /// Whether some times are on a scale of their own, which nothing ties to the others.
    is_mixed: bool,
    zone: String,
    /// What a chart spans, where that is more than the changes.
    pub(super) period: Option<(Moment, Moment)>,
}

impl<'a> TimeColumn<'a> {
    pub fn of(report: &'a Report) -> Self {
        let clock = &report.clock;
        let moments = || report.changes.iter().filter_map(shown_moment);
        let dated = || moments().filter(|moment| moment.basis == Basis::Dated).map(|moment| moment.at);
        // The end of a file need not be today.
        let has_dates = !clock.is_now_exact
            || !moments()
                .filter_map(Moment::timestamp)
                .chain([clock.now])
                .map(|time| clock.zone.to_datetime(time).date())
                .all_equal();
        let zones = dated()
            .minmax()
            .into_option()
            .into_iter()
            .flat_map(|(first, last)| [first, last])
            .map(|time| clock.format(time, "%Z"))
            .dedup();
        let by_log = moments().any(|moment| moment.basis == Basis::Clock).then(|| "log clock".to_owned());
        let period = report.simulation.as_ref().map(|run| (Moment::dated(run.from), Moment::dated(run.to)));
        let is_mixed = !moments().map(|moment| moment.basis).all_equal();
        Self { clock, has_dates, is_mixed, zone: zones.chain(by_log).join("/"), period }
    }

    pub fn header(&self) -> String {
        if self.zone.is_empty() { "TIME".to_owned() } else { format!("TIME ({})", self.zone) }
    }

    fn cell_of(&self, change: &ChangeRow) -> String {
        match (change.moment, change.bounds) {
            (Some(time), _) => self.cell(time),
            (None, (_, Some(latest))) => format!("by {}", self.cell(latest)),
            (None, (Some(earliest), None)) => format!("after {}", self.cell(earliest)),
            (None, (None, None)) => "unknown".to_owned(),
        }
    }

    pub fn cell(&self, moment: Moment) -> String {
        let pattern = if self.has_dates { "%m-%d %H:%M:%S" } else { "%H:%M:%S" };
        let mark = if moment.is_rough() { "~" } else { "" };
        match moment.basis {
            Basis::Dated => format!("{mark}{}", self.clock.format(moment.at, pattern)),
            Basis::Clock => format!("{mark}{}", moment.at.strftime(pattern)),
            Basis::Age => format!("{} ago", time::span(moment.age(self.clock.now))),
        }
    }
}

fn shown_moment(change: &ChangeRow) -> Option<Moment> {
    change.moment.or(change.bounds.1).or(change.bounds.0)
}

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
        let has_subjects =
            !report.changes.iter().map(|change| &change.subject).all_equal() || report.subjects.len() > 1;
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
        && changes.iter().map(|change| &change.subject).all_equal()
        && changes.iter().all(|change| change.count == 1)
        && changes.iter().tuple_windows().any(|(a, b)| !a.leads_to(b));
    let rough = changes.iter().filter_map(shown_moment).filter(|time| time.is_rough() && time.basis != Basis::Age);
    let rough = rough.map(|time| time.slack).max();
    let rough =
        rough.map(|slack| format!("A time with ~ comes from a rounded age, and may be off by {}.", time::span(slack)));
    let fixed = [times.is_mixed.then_some(MIXED), is_broken.then_some(BROKEN)];
    fixed.into_iter().flatten().map(str::to_owned).chain(rough).collect()
}

/// Who may have made one subject's changes that have no writer, and why.
pub fn suspects(report: &Report) -> impl Iterator<Item = (String, &str)> {
    let changes = report.changes.iter().enumerate().filter(|_| !report.is_survey());
    changes.flat_map(|(place, change)| {
        let is_last = place + 1 == report.changes.len();
        change.suspects.iter().map(move |suspect| {
            let via = suspect.via.as_ref().map(|via| format!(" ({})", named(via))).unwrap_or_default();
            let which = if is_last { String::new() } else { format!(", for {}", counts(change)) };
            (format!("{}{via}{which}", suspect.writer.name), suspect.because.as_str())
        })
    })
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

/// `3 → 0`
pub fn counts(change: &ChangeRow) -> String {
    let from = change.from.map(|from| format!("{from} ")).unwrap_or_default();
    let to = change.to.map_or_else(|| "?".to_owned(), |to| to.to_string());
    if change.count > 1 { format!("{from}→ {to} ×{}", change.count) } else { format!("{from}→ {to}") }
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
