//! What is said under each headline, so that no format says a thing twice.

use itertools::Itertools;

use crate::base::Source;
use crate::report::changes::named;
use crate::report::{Block, ChangeRow, Finding, Lead, Report, Statement};
use crate::rules::tells_change;

/// The answer. With `is_whole`, it takes in what the findings that it tells add.
pub fn lead(report: &Report, is_whole: bool) -> Statement {
    let mut lead = match &report.lead {
        Lead::Finding(place) => Statement::from(&report.findings[*place]),
        Lead::Statement(statement) => statement.clone(),
    };
    if !is_whole {
        return lead;
    }
    lead.detail.retain(|block| !matches!(block, Block::Note { label: Block::POINTER, .. }));
    if let Some(twin) = twin(report) {
        // Of a change, both say when it was, and the finding says more.
        if !report.is_overview && lead.detail.len() == 1 {
            lead.detail.clear();
        }
        add_new(&mut lead.detail, &twin.detail);
        add_new(&mut lead.fixes, &twin.fixes);
    }
    for finding in told(report) {
        add_new(&mut lead.detail, finding.detail.iter().filter(|block| block.is_reason()));
        add_new(&mut lead.evidence, &finding.evidence);
    }
    lead
}

/// The finding that an answer in words of its own was made from.
fn twin(report: &Report) -> Option<&Finding> {
    let Lead::Statement(statement) = &report.lead else { return None };
    let mut findings = report.findings.iter();
    if !report.is_overview {
        let change = report.changes.iter().rfind(|change| tells(report, change))?;
        return findings.find(|finding| tells_change(finding, &change.evidence));
    }
    findings.find(|finding| statement.is_made_from(finding))
}

/// Whether the verdict is this change.
pub fn tells(report: &Report, change: &ChangeRow) -> bool {
    match &report.lead {
        Lead::Finding(place) => tells_change(&report.findings[*place], &change.evidence),
        Lead::Statement(statement) => !statement.evidence.is_empty() && statement.evidence == change.evidence,
    }
}

/// The finding behind the answer, and those that would only say it again.
pub fn told(report: &Report) -> Vec<&Finding> {
    let Some(main) = report.lead_finding().or_else(|| twin(report)) else { return Vec::new() };
    let is_echo = |finding: &&Finding| {
        let has_news = finding.detail.iter().any(|block| block.is_reason() && !main.detail.contains(block));
        finding.explained_by == Some(main.rule)
            && finding.subject == main.subject
            && (finding.rule == main.rule || !has_news)
            && !std::ptr::eq(*finding, main)
    };
    std::iter::once(main).chain(report.findings.iter().filter(is_echo)).collect()
}

/// All the others.
pub fn untold(report: &Report) -> impl Iterator<Item = &Finding> {
    let told = told(report);
    report.findings.iter().filter(move |finding| !told.iter().any(|told| std::ptr::eq(*told, *finding)))
}

/// A symptom goes away with its cause, so it has no fix of its own. Nothing repeats the answer about its subject.
pub fn other(report: &Report, finding: &Finding, lead: &Statement) -> Statement {
    let mut told = Statement::from(finding);
    if finding.explained_by.is_some() {
        told.fixes.clear();
        told.detail.retain(Block::is_reason);
    }
    if !report.is_survey() {
        told.detail.retain(|block| !lead.detail.contains(block));
        told.fixes.retain(|fix| !lead.fixes.contains(fix));
        told.evidence.retain(|origin| !lead.evidence.contains(origin));
    }
    told
}

fn add_new<'a, T: Clone + PartialEq + 'a>(known: &mut Vec<T>, more: impl IntoIterator<Item = &'a T>) {
    let new = more.into_iter().filter(|item| !known.contains(item)).cloned().collect_vec();
    known.extend(new);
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

/// `3 → 0`
pub fn counts(change: &ChangeRow) -> String {
    let from = change.from.map(|from| format!("{from} ")).unwrap_or_default();
    let to = change.to.map_or_else(|| "?".to_owned(), |to| to.to_string());
    if change.count > 1 { format!("{from}→ {to} ×{}", change.count) } else { format!("{from}→ {to}") }
}

/// `Read: audit log (2027-01-02 07:37:02 to 09:12:40 UTC), objects.`
pub fn coverage(report: &Report) -> Option<String> {
    let clock = &report.clock;
    let mut read = report.coverage.iter().map(|coverage| {
        let name = coverage.source.noun();
        let is_log = coverage.source == Source::AuditLog;
        match coverage.from.zip(coverage.to).filter(|(from, to)| is_log && from != to) {
            Some((from, to)) => {
                let is_one_day = clock.day(from) == clock.day(to);
                let end = clock.format(to, if is_one_day { "%T %Z" } else { "%F %T %Z" });
                format!("{name} ({} to {end})", clock.format(from, "%F %T"))
            }
            None => name,
        }
    });
    (!report.coverage.is_empty()).then(|| format!("Read: {}.", read.join(", ")))
}
