//! The last lines of a lint: what was found, and what was not looked at.

use foldhash::HashSet;
use itertools::Itertools;

use super::file::Skip;
use super::{Input, fix};
use crate::base::{ObjectRef, words};
use crate::evidence::Skipped;
use crate::report::{Block, Finding, Lead, Report, Severity, Statement, changes};

impl Skip {
    fn noun(self) -> &'static str {
        match self {
            Self::Template => "unrendered template",
            Self::Patch => "Kustomize patch file",
            Self::Ignored => "ignored file",
            Self::Other => "other file",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Template => ". To check them: helm template CHART | kubectl whyscale lint -",
            Self::Patch => ". To check them: kubectl kustomize FOLDER | kubectl whyscale lint -",
            Self::Ignored => ", as .whyscale.toml says.",
            Self::Other => ", with no Kubernetes object.",
        }
    }
}

impl Input {
    /// One line for each reason to skip a file.
    pub fn skip_notes(&self) -> Vec<String> {
        let reasons = self.skipped.iter().map(|(_, reason)| *reason).sorted().dedup_with_count();
        reasons
            .map(|(files, reason)| format!("Skipped {}{}", words::count(files, reason.noun()), reason.advice()))
            .collect()
    }
}

/// Autoscalers whose targets no file defines, so that most rules could not judge them.
pub fn lone_autoscalers(input: &Input) -> Vec<ObjectRef> {
    let objects = || input.files.iter().flat_map(|file| &file.objects);
    let defined: HashSet<_> = objects().map(|object| (&object.meta().id.kind, &object.meta().id.name)).collect();
    let lone = objects().filter(|object| object.target().is_some_and(|it| !defined.contains(&(&it.kind, &it.name))));
    lone.map(|object| object.meta().id.clone()).unique().collect()
}

pub fn add(report: &mut Report, input: &Input, lone_autoscalers: &[ObjectRef]) {
    let objects = words::count(input.files.iter().map(|file| file.object_count).sum::<usize>(), "object");
    let found = tally(&report.findings);
    report.verdict = match input.failures.len() {
        0 if input.is_empty() => "There is no manifest to check.".to_owned(),
        0 => format!("{found} in {objects}."),
        unread => format!("{found} in {objects}, but {} could not be read.", words::count(unread, "file")),
    };
    let notes = unchecked(report, lone_autoscalers).into_iter().chain(input.skip_notes()).chain(fixable(report, input));
    let detail = notes.map(Block::Text).collect();
    report.lead = Lead::Statement(Statement { detail, ..Statement::new(&report.verdict) });
    report.skipped = input.skipped.iter().map(|(name, reason)| Skipped::new(name, None, reason.noun())).collect();
}

/// `2 errors and 1 note`
fn tally(findings: &[Finding]) -> String {
    const NOUNS: [&str; 4] = ["error", "warning", "possible problem", "note"];
    let counts =
        findings.iter().filter(|finding| finding.explained_by.is_none()).counts_by(|finding| match finding.severity {
            Severity::Info => "note",
            _ if !finding.stands() => "possible problem",
            Severity::Warning => "warning",
            Severity::Error => "error",
        });
    if counts.is_empty() {
        return "No scaling problem".to_owned();
    }
    words::list(NOUNS.into_iter().filter_map(|noun| Some(words::count(*counts.get(noun)?, noun))))
}

fn unchecked(report: &Report, lone_autoscalers: &[ObjectRef]) -> Option<String> {
    let doubted: HashSet<_> =
        report.findings.iter().filter(|it| it.severity > Severity::Info).map(|it| &it.subject).collect();
    let names = lone_autoscalers.iter().filter(|id| !doubted.contains(id)).map(changes::named).collect_vec();
    let list = words::list_some(&names, 3);
    match names.len() {
        0 => None,
        1 => Some(format!("Not checked: the target of {list}, which is not in the input.")),
        _ => Some(format!("Not checked: the targets of {list}, which are not in the input.")),
    }
}

fn fixable(report: &Report, input: &Input) -> Option<String> {
    let edits = fix::plan(input, report).flatten().filter(fix::Edit::has_a_file);
    let values: usize = edits.map(|edit| edit.values).sum();
    (values > 0).then(|| format!("--fix can rewrite {}; --diff shows how.", words::count(values, "value")))
}
