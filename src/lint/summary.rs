//! The last lines of a lint: what was found, and what was not looked at.

use std::path::Path;

use foldhash::HashSet;
use itertools::Itertools;

use super::file::{CHART, Skip};
use super::{Input, fix, kustomize};
use crate::base::{ObjectRef, SourceName, shell, words};
use crate::evidence::Skipped;
use crate::report::{Block, Finding, Lead, Report, Severity, Statement, Tone, changes};

impl Skip {
    fn noun(self) -> &'static str {
        match self {
            Self::Template => "unrendered template",
            Self::Patch => "Kustomize patch file",
            Self::Ignored => "ignored file",
            Self::Other => "other file",
        }
    }

    /// The rest of a sentence about files that were skipped, of which this is the first.
    fn advice(self, first: &Path) -> String {
        let (markers, renderer): (&[&str], _) = match self {
            Self::Template => (&[CHART], ["helm", "template"]),
            Self::Patch => (&kustomize::FILE_NAMES, ["kubectl", "kustomize"]),
            Self::Ignored => return ", as .whyscale.toml says.".to_owned(),
            Self::Other => return ", with no Kubernetes object.".to_owned(),
        };
        let is_marked = |folder: &&Path| markers.iter().any(|marker| folder.join(marker).exists());
        let lint = shell::kubectl(None, ["whyscale", "lint", "-"]);
        let Some(folder) = first.ancestors().find(is_marked) else {
            return format!(". Pipe the rendered YAML into: {lint}");
        };
        // With a dot, no folder is taken for a flag, a chart repository or a URL.
        let folder = Path::new(".").join(folder);
        let render = shell::command(renderer.into_iter().chain([&*folder.to_string_lossy()]));
        format!(". To check {}: {render} | {lint}", if self == Self::Template { "a chart" } else { "an overlay" })
    }
}

impl Input {
    /// One line for each reason to skip a file.
    pub fn skip_notes(&self) -> Vec<String> {
        let by_reason = self.skipped.iter().sorted_by_key(|(_, reason)| *reason).dedup_by_with_count(|a, b| a.1 == b.1);
        let note = |(files, (first, reason)): (usize, &(SourceName, Skip))| {
            format!("Skipped {}{}", words::count(files, reason.noun()), reason.advice(Path::new(&**first)))
        };
        by_reason.map(note).collect()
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
    let counts = findings.iter().counts_by(Tone::hedged);
    let tally = words::list([Tone::Error, Tone::Warning, Tone::Possible, Tone::Note].into_iter().filter_map(|tone| {
        let noun = if tone == Tone::Possible { "possible problem" } else { tone.word() };
        Some(words::count(*counts.get(&tone)?, noun))
    }));
    if tally.is_empty() { "No scaling problem".to_owned() } else { tally }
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
