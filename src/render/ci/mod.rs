//! Formats for compilers' users and for CI systems.

mod diagnostics;
mod github;
mod junit;
mod place;
mod sarif;

use itertools::Itertools;

pub use diagnostics::diagnostics;
pub use github::github;
pub use junit::junit;
pub use sarif::sarif;

use crate::base::printable;
use crate::report::{Block, Finding, Lead, Mode, Report, Severity};

/// The fact that names the template behind a finding in the output of `helm template`.
pub const HELM_TEMPLATE: &str = "helmTemplate";

fn helm_template(finding: &Finding) -> Option<&str> {
    finding.facts.get(HELM_TEMPLATE)?.as_str()
}

/// What has been resolved is nothing for CI to show.
fn open_findings(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|finding| !finding.is_over())
}

/// What is merely possible must not look like a reason to stop a build.
fn level(finding: &Finding) -> Severity {
    if finding.stands() { finding.severity } else { Severity::Info }
}

/// What follows a finding's summary: a label and a text.
enum Remark<'a> {
    Prose(&'static str, &'a str),
    Command(&'a str),
}

fn remarks(finding: &Finding) -> impl Iterator<Item = Remark<'_>> {
    let template = helm_template(finding).map(|template| Remark::Prose("template", template));
    let cause = finding.explained_by.map(|cause| Remark::Prose("symptom of", cause.name));
    let reasons = sentences(&finding.detail).map(|text| Remark::Prose("note", text));
    let fixes = finding.fixes.iter().flat_map(|fix| {
        let caution = fix.caution.as_deref().map(|text| Remark::Prose("careful", text));
        [Some(Remark::Prose("fix", &fix.summary)), caution, fix.command.as_deref().map(Remark::Command)]
    });
    cause.into_iter().chain(template).chain(reasons).chain(fixes.flatten())
}

fn sentences(detail: &[Block]) -> impl Iterator<Item = &str> {
    detail.iter().filter_map(|block| match block {
        Block::Text(text) => Some(text.as_str()),
        Block::Table { .. } | Block::Note { .. } => None,
    })
}

/// What follows the verdict of a lint, such as what was not checked.
fn closing_notes(report: &Report) -> impl Iterator<Item = &str> {
    match &report.lead {
        Lead::Statement(statement) if report.mode == Mode::Lint => sentences(&statement.detail),
        _ => sentences(&[]),
    }
}

/// A finding as lines of plain text.
fn message(finding: &Finding) -> String {
    let doubt = if finding.stands() { "" } else { "Possibly: " };
    let remarks = remarks(finding).map(|remark| match remark {
        Remark::Prose(label, text) => format!("{label}: {}", printable(text)),
        Remark::Command(command) => command.lines().map(|line| format!("  {}", printable(line))).join("\n"),
    });
    std::iter::once(format!("{doubt}{}", printable(&finding.summary))).chain(remarks).join("\n")
}
