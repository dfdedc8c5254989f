//! A report on a terminal: the verdict, the reason, what to do and the source, on one screen. `-v` has the rest.

pub mod chart;
mod footer;
pub mod page;

use std::io::{self, Write};

use colored::Color;
use itertools::Itertools;

use self::page::{Line, Page, Row, prose};
use super::changes::ChangeTable;
use super::{Style, telling};
use crate::base::{Origin, words};
use crate::render::times::TimeColumn;
use crate::report::{Block, Finding, Fix, Mode, Report, Severity, Statement, Tone};

/// How much of each list fits on a screen.
const CHANGES_SHOWN: usize = 6;
const TIMELINE_SHOWN: usize = 40;
const OTHER_FINDINGS_SHOWN: usize = 3;
const SCAN_SHOWN: usize = 15;
const SUSPECTS_SHOWN: usize = 3;
const SOURCES_SHOWN: usize = 2;

pub fn report(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let mut screen = Screen { report, style, page: Page::new(style) };
    let lead = telling::lead(report, style.is_verbose);
    screen.answer(&lead);
    screen.other_findings(&lead);
    if screen.only_counts_findings() {
        screen.page.rows(&screen.suspects());
    }
    screen.footer();
    out.write_all(screen.page.finish().as_bytes())
}

struct Screen<'a> {
    report: &'a Report,
    style: Style,
    page: Page,
}

impl Screen<'_> {
    fn most(&self, on_one_screen: usize) -> usize {
        if self.style.is_verbose { usize::MAX } else { on_one_screen }
    }

    /// What was ruled out then makes sense only after them.
    fn only_counts_findings(&self) -> bool {
        self.report.mode == Mode::Scan && self.report.lead_finding().is_none()
    }

    fn answer(&mut self, lead: &Statement) {
        let report = self.report;
        if let Some(finding) = report.lead_finding() {
            self.headline(finding, true);
        } else {
            self.page.headline(None, &lead.summary, lead.confidence.map(|sure| sure.to_string()).as_deref());
        }
        self.reasons(lead);
        self.history(lead);
        let mut rows = steps(lead);
        if !self.only_counts_findings() {
            rows.extend(self.suspects());
        }
        rows.extend(self.sources(&lead.evidence));
        if self.style.is_verbose {
            rows.extend(telling::told(report).into_iter().unique_by(|finding| finding.rule.name).map(more));
        }
        self.page.rows(&rows);
    }

    fn headline(&mut self, finding: &Finding, is_lead: bool) {
        let tone = Tone::of(finding, is_lead);
        let colour = match tone {
            Tone::Error => Color::Red,
            Tone::Warning => Color::Yellow,
            Tone::Possible | Tone::Note | Tone::Related => Color::Blue,
            Tone::Earlier => Color::Green,
        };
        self.page.headline(
            (!is_lead || finding.severity > Severity::Info).then_some((tone.word(), colour)),
            &finding.summary,
            Some(&finding.confidence.to_string()),
        );
    }

    fn reasons(&mut self, body: &Statement) {
        for block in &body.detail {
            match block {
                Block::Text(text) => self.page.paragraph(text),
                Block::Table { header, rows } => self.page.table(header, rows),
                Block::Note { .. } => {}
            }
        }
    }

    fn history(&mut self, lead: &Statement) {
        let report = self.report;
        let is_timeline = report.mode == Mode::Timeline;
        if report.mode == Mode::Simulate && !self.style.is_verbose {
            if report.changes.len() > CHANGES_SHOWN {
                self.chart();
            }
            return;
        }
        let is_wanted = match report.changes.as_slice() {
            [] => false,
            _ if self.style.is_verbose => true,
            [only] if is_timeline => !telling::tells(report, only) && !lead.tells_creation,
            _ => is_timeline || self.has_changes_to_tell(),
        };
        if !is_wanted {
            return;
        }
        if report.is_one_timeline() {
            self.chart();
        }
        let most = if is_timeline { TIMELINE_SHOWN } else { CHANGES_SHOWN };
        let table = ChangeTable::of(report, (!self.style.is_verbose).then_some(most));
        self.page.table(&table.header, &table.rows);
        for caveat in &table.caveats {
            self.page.quiet(caveat);
        }
        if table.hidden > 0 {
            self.page.quiet(&format!("{} not shown; -v lists them all.", words::count(table.hidden, "earlier change")));
        }
    }

    /// Whether one subject has changes besides its creation and the one that the verdict tells.
    fn has_changes_to_tell(&self) -> bool {
        let changes = &self.report.changes;
        let opens = changes.first().is_some_and(|first| first.is_opening && !telling::tells(self.report, first));
        match &changes[usize::from(opens)..] {
            _ if self.report.is_survey() => false,
            [] => false,
            [only] => !telling::tells(self.report, only),
            _ => true,
        }
    }

    fn chart(&mut self) {
        self.page.gap();
        self.page.drawing(
            chart::draw(&self.report.changes, &TimeColumn::of(self.report), self.style.width).unwrap_or_default(),
        );
    }

    fn suspects(&self) -> Vec<Row> {
        let report = self.report;
        let possible = telling::suspects(report)
            .take(self.most(SUSPECTS_SHOWN))
            .map(|(who, why)| prose("Possibly", format!("{who}: {why}")));
        let cleared = report.ruled_out.iter().map(|cleared| prose("Ruled out", cleared.to_string()));
        possible.chain(cleared).collect()
    }

    fn sources(&self, evidence: &[Origin]) -> Option<Row> {
        let lines = if self.style.is_verbose {
            evidence.iter().map(|origin| Line::Prose(origin.quoted())).collect()
        } else {
            vec![Line::Prose(evidence.iter().unique_by(|origin| &origin.source).take(SOURCES_SHOWN).join(", "))]
        };
        (!evidence.is_empty()).then(|| ("Source".to_owned(), lines))
    }

    fn other_findings(&mut self, lead: &Statement) {
        let report = self.report;
        let others = telling::untold(report).filter(|finding| self.is_listed(finding)).collect_vec();
        let shown =
            others.len().min(self.most(if self.report.is_survey() { SCAN_SHOWN } else { OTHER_FINDINGS_SHOWN }));
        for finding in &others[..shown] {
            self.other_finding(finding, lead);
        }
        let causes = telling::untold(report).filter(|finding| finding.explained_by.is_none());
        let notes = if report.mode == Mode::Scan { causes.count().saturating_sub(others.len()) } else { 0 };
        let unlisted = others.len() - shown + notes;
        if unlisted > 0 {
            self.page.gap();
            let noun = if others.len() > shown { "more finding" } else { "note" };
            self.page.quiet(&format!("-v lists {}.", words::count(unlisted, noun)));
        }
    }

    /// Symptoms of a cause that is shown, and what an overview has summed up, wait for `-v`.
    fn is_listed(&self, finding: &Finding) -> bool {
        let report = self.report;
        // Whoever has an error to mend needs no asides.
        let is_urgent = report.lead_finding().is_some_and(|lead| lead.severity == Severity::Error);
        let is_wanted = match report.mode {
            _ if report.is_overview => false,
            Mode::Timeline => false,
            Mode::Explain if !self.report.is_survey() && finding.is_aside => {
                finding.is_problem() || (finding.stands() && !is_urgent)
            }
            Mode::Explain if !self.report.is_survey() => finding.stands() || finding.severity > Severity::Info,
            _ => finding.is_problem(),
        };
        self.style.is_verbose || (is_wanted && finding.explained_by.is_none())
    }

    fn other_finding(&mut self, finding: &Finding, lead: &Statement) {
        self.page.gap();
        self.headline(finding, false);
        if self.style.is_verbose {
            let body = telling::other(self.report, finding, lead);
            self.reasons(&body);
            let rows = steps(&body).into_iter().chain(self.sources(&body.evidence)).chain([more(finding)]);
            self.page.rows(&rows.collect_vec());
        } else if finding.is_problem() && !finding.is_aside {
            self.page.close_rows(&finding.fixes.iter().take(1).map(fix_row).collect_vec());
        }
    }
}

/// The fixes, then what follows from them.
fn steps(body: &Statement) -> Vec<Row> {
    let notes = body.detail.iter().filter_map(|block| match block {
        Block::Note { label, text } => Some(prose(label, text)),
        _ => None,
    });
    body.fixes.iter().map(fix_row).chain(notes).collect()
}

pub fn fix_row(fix: &Fix) -> Row {
    let is_label_enough = fix.label.is_some() && fix.command.is_some();
    let summary = (!is_label_enough).then(|| Line::Prose(fix.summary.clone()));
    let lines =
        summary.into_iter().chain(fix.command.clone().map(Line::Command)).chain(fix.caution.clone().map(Line::Prose));
    (fix.label.unwrap_or("Fix").to_owned(), lines.collect())
}

fn more(finding: &Finding) -> Row {
    ("More".to_owned(), vec![Line::Command(format!("kubectl whyscale rules {}", finding.rule.name))])
}
