//! A report as a document, free of markup. All of its text may come from evidence.

use itertools::Itertools;

use crate::base::{Confidence, Gap, Origin, words};
use crate::render::changes::ChangeTable;
use crate::render::telling;
use crate::render::telling::coverage;
use crate::report::{Block, Finding, Fix, Lead, Mode, Report, Statement, Tone};

pub enum Part {
    /// The verdict.
    Title(Headline),
    Heading(&'static str),
    Finding(Headline, Vec<Self>),
    Paragraph(String),
    Table {
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Step(Step),
    /// Each entry's name and text.
    List(Vec<(String, String)>),
    Evidence(Vec<Origin>),
    /// The count over time.
    Chart,
    /// What most readers can pass over, under a few words that say what it is.
    Folded(String, Vec<Self>),
    Footer(String),
}

pub struct Headline {
    pub text: String,
    /// `None` for an answer that is no finding.
    pub tone: Option<Tone>,
    pub confidence: Option<Confidence>,
    pub rule: Option<&'static str>,
}

/// Something to do or to expect.
pub struct Step {
    pub label: &'static str,
    pub text: String,
    pub command: Option<String>,
    pub caution: Option<String>,
}

/// How much of each list stands in the open. The rest is folded.
const CHANGES_SHOWN: usize = 40;
const FINDINGS_SHOWN: usize = 20;
const EVIDENCE_SHOWN: usize = 5;
const SKIPPED_SHOWN: usize = 5;

pub fn of(report: &Report) -> Vec<Part> {
    let lead = telling::lead(report, true);
    let Statement { summary, confidence, detail, fixes, evidence: origins, .. } = &lead;
    let stated = || Headline { text: summary.clone(), tone: None, confidence: *confidence, rule: None };
    let headline = report.lead_finding().map_or_else(stated, |finding| headline(finding, true));
    let mut parts = [Part::Title(headline)].into_iter().chain(reasons(detail)).collect_vec();
    let (mut history, mut advice) = (changes(report), steps(fixes, detail, "").collect_vec());
    // A scan is read for its findings. Any other answer has its chart after the opening sentences.
    let is_scan = report.mode == Mode::Scan;
    if !is_scan {
        let first_table = parts.iter().position(|part| matches!(part, Part::Table { .. }));
        parts.insert(first_table.unwrap_or(parts.len()), Part::Chart);
    } else if !history.is_empty() {
        history.insert(0, Part::Chart);
    }
    // Notes alone ask for nothing.
    if fixes.is_empty() {
        parts.append(&mut advice);
    }
    let title = if matches!(report.lead, Lead::Finding(_)) { "Other findings" } else { "Findings" };
    let findings = other_findings(report, &lead);
    let (early, late) = if is_scan { (findings, Vec::new()) } else { (Vec::new(), findings) };
    let sections = [
        ("What to do", advice),
        (title, early),
        ("Changes", history),
        ("Possibly", suspects(report)),
        ("Ruled out", ruled_out(report)),
        ("Evidence", evidence(origins)),
        (title, late),
        ("Not seen", report.gaps_by_command().iter().map(gap).collect()),
        ("Skipped", skipped(report)),
    ];
    for (heading, section) in sections.into_iter().filter(|(_, section)| !section.is_empty()) {
        parts.push(Part::Heading(heading));
        parts.extend(section);
    }
    parts.push(footer(report));
    parts
}

fn suspects(report: &Report) -> Vec<Part> {
    unless_empty(telling::suspects(report).map(|(who, why)| (who, why.to_owned())).collect(), Part::List)
}

fn ruled_out(report: &Report) -> Vec<Part> {
    let entries = report.ruled_out.iter().map(|cleared| (cleared.suspect.clone(), cleared.because.clone()));
    unless_empty(entries.collect(), Part::List)
}

fn gap(gap: &Gap) -> Part {
    Part::Step(Step { label: "", text: gap.summary.clone(), command: Some(gap.how_to_get.clone()), caution: None })
}

fn skipped(report: &Report) -> Vec<Part> {
    let rows = report.skipped.iter().map(|skipped| {
        let place = Origin::new(&skipped.source, skipped.line, "");
        vec![place.to_string(), skipped.reason.clone(), skipped.count.to_string()]
    });
    unless_empty(rows.collect(), |rows| {
        let (count, table) = (rows.len(), part_of(&Block::table(&["WHERE", "WHAT", "COUNT"], rows)));
        if count > SKIPPED_SHOWN { Part::Folded(format!("the list of {count}"), vec![table]) } else { table }
    })
}

fn unless_empty<T>(items: Vec<T>, part: impl FnOnce(Vec<T>) -> Part) -> Vec<Part> {
    if items.is_empty() { Vec::new() } else { vec![part(items)] }
}

fn headline(finding: &Finding, is_lead: bool) -> Headline {
    Headline {
        text: finding.summary.clone(),
        tone: Some(Tone::of(finding, is_lead)),
        confidence: Some(finding.confidence),
        rule: Some(finding.rule.name),
    }
}

fn part_of(block: &Block) -> Part {
    match block.clone() {
        Block::Text(text) => Part::Paragraph(text),
        Block::Table { header, rows } => Part::Table { header, rows },
        Block::Note { label, text } => Part::Step(Step { label, text, command: None, caution: None }),
    }
}

fn reasons(detail: &[Block]) -> impl Iterator<Item = Part> {
    detail.iter().filter(|block| block.is_reason()).map(part_of)
}

fn steps<'a>(fixes: &'a [Fix], detail: &'a [Block], label: &'static str) -> impl Iterator<Item = Part> + 'a {
    let fixes = fixes
        .iter()
        .cloned()
        .map(move |Fix { summary, command, caution, .. }| Part::Step(Step { label, text: summary, command, caution }));
    fixes.chain(detail.iter().filter(|block| !block.is_reason()).map(part_of))
}

fn evidence(origins: &[Origin]) -> Vec<Part> {
    let (shown, rest) = origins.split_at(origins.len().min(EVIDENCE_SHOWN));
    let fold = |rest: Vec<_>| Part::Folded(words::count(rest.len(), "more record"), vec![Part::Evidence(rest)]);
    unless_empty(shown.to_vec(), Part::Evidence).into_iter().chain(unless_empty(rest.to_vec(), fold)).collect()
}

fn changes(report: &Report) -> Vec<Part> {
    let ChangeTable { header, mut rows, caveats, .. } = ChangeTable::of(report, None);
    let latest = rows.split_off(rows.len().saturating_sub(CHANGES_SHOWN));
    let table = |rows| Part::Table { header: header.clone(), rows };
    let earlier =
        unless_empty(rows, |rows| Part::Folded(words::count(rows.len(), "earlier change"), vec![table(rows)]));
    let caveats = caveats.into_iter().map(Part::Paragraph);
    earlier.into_iter().chain(unless_empty(latest, table)).chain(caveats).collect()
}

/// A symptom is no second problem, and an overview has already summed its findings up.
fn other_findings(report: &Report, lead: &Statement) -> Vec<Part> {
    let (causes, symptoms): (Vec<_>, Vec<_>) =
        telling::untold(report).partition(|finding| finding.explained_by.is_none());
    let (shown, rest) = causes.split_at(if report.is_overview { 0 } else { causes.len().min(FINDINGS_SHOWN) });
    let entry = |finding: &&Finding| {
        let told = telling::other(report, finding, lead);
        let body = reasons(&told.detail).chain(steps(&told.fixes, &told.detail, "Fix"));
        Part::Finding(headline(finding, false), body.chain(evidence(&told.evidence)).collect())
    };
    let fold = |findings: &[&Finding], noun| {
        unless_empty(findings.iter().map(entry).collect(), |parts| Part::Folded(words::count(parts.len(), noun), parts))
    };
    let rest = fold(rest, if shown.is_empty() { "finding" } else { "more finding" });
    shown.iter().map(entry).chain(rest).chain(fold(&symptoms, "related finding")).collect()
}

fn footer(report: &Report) -> Part {
    let read = coverage(report);
    let made = format!("Made by kubectl whyscale {}.", env!("CARGO_PKG_VERSION"));
    // A document is read on other days, and its times and ages count from this one.
    let is_dated = report.changes.iter().any(|change| change.time.is_some());
    let as_of = is_dated.then(|| format!("As of {}.", report.clock.date_time(report.clock.now)));
    Part::Footer([read, as_of, Some(made)].into_iter().flatten().join(" "))
}
