//! The last lines of a lint: what was found, and what was not looked at.

use std::path::Path;

use itertools::Itertools;

use super::file::{CHART, Skip};
use super::unchecked::Unchecked;
use super::{Input, fix, kustomize, settings};
use crate::base::{SourceName, shell, words};
use crate::evidence::Skipped;
use crate::report::{Block, Lead, Report, Statement, Tone};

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
            Self::Ignored => return format!(", as {} says.", settings::FILE_NAME),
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

pub fn add(report: &mut Report, input: &Input, unchecked: &Unchecked) {
    let objects = words::count(input.files.iter().map(|file| file.object_count).sum::<usize>(), "object");
    let found = Tone::tally(&report.findings, &[Tone::Error, Tone::Warning, Tone::Possible, Tone::Note]);
    let found = found.as_deref().unwrap_or("No scaling problem");
    report.verdict = match input.failures.len() {
        0 if input.is_empty() => "There is no manifest to check.".to_owned(),
        0 => format!("{found} in {objects}."),
        unread => format!("{found} in {objects}, but {} could not be read.", words::count(unread, "file")),
    };
    let notes = unchecked.notes(report).chain(input.skip_notes()).chain(fixable(report, input));
    let detail = notes.map(Block::Text).collect();
    report.lead = Lead::Statement(Statement { detail, ..Statement::new(&report.verdict) });
    report.skipped = input.skipped.iter().map(|(name, reason)| Skipped::new(name, None, reason.noun())).collect();
}

fn fixable(report: &Report, input: &Input) -> Option<String> {
    let edits = fix::plan(input, report).flatten().filter(fix::Edit::has_a_file);
    let values: usize = edits.map(|edit| edit.values).sum();
    (values > 0).then(|| format!("--fix can rewrite {}; --diff shows how.", words::count(values, "value")))
}
