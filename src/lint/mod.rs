//! `lint`: the rules of `explain`, over evidence that holds only manifests.

mod doubts;
mod examine;
mod file;
pub mod fix;
mod header;
mod input;
mod kustomize;
mod lines;
mod overlays;
mod pairs;
mod reach;
mod settings;
mod summary;
mod symptoms;
mod syntax;
mod text;
mod unchecked;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

pub use input::Input;

use self::lines::Lines;
use self::unchecked::Unchecked;
use crate::base::SourceName;
use crate::render::ci::HELM_TEMPLATE;
use crate::report::{Finding, Report, Rule};

/// Fails only on a fault in the settings; a file that cannot be read does not stop the others.
pub fn check(paths: &[PathBuf], ignored: &[&'static Rule]) -> Result<(Input, Report)> {
    let mut input = Input::read(paths)?;
    let unchecked = Unchecked::of(&input);
    let mut report = examine::all(&mut input, ignored);
    for file in &input.files {
        let is_moot = |it: &Finding| ignored.contains(&it.rule) || input.kustomize.replaces_namespace(&file.path, it);
        let faults = file.unusable.iter().filter(|finding| !is_moot(finding));
        report.findings.extend(faults.map(|finding| input.kustomize.doubt_labels(&file.path, finding.clone())));
    }
    let paths = file::Paths::of(&input.files);
    let doubted =
        report.findings.into_iter().map(|finding| input.kustomize.doubt_if_patched(&paths.cited_by(&finding), finding));
    report.findings = doubted.collect();
    quote_and_silence(&mut report, &input);
    symptoms::link(&mut report.findings);
    report.findings.sort_by_cached_key(|finding| {
        (!finding.stands(), Reverse(finding.severity), finding.evidence.first().cloned())
    });
    // No cluster was asked, so nothing that one would show is missing.
    report.gaps.clear();
    report.ruled_out.clear();
    report.unreadable = input.failures.iter().map(|failure| format!("{failure:#}")).collect();
    summary::add(&mut report, &input, &unchecked);
    Ok((input, report))
}

fn file_of(finding: &Finding) -> Option<&SourceName> {
    finding.evidence.first().map(|origin| &origin.source)
}

/// Reads each file that has findings again: for their lines, and for the Helm templates that settings may name.
fn quote_and_silence(report: &mut Report, input: &Input) {
    let mut by_file = std::mem::take(&mut report.findings).into_iter().into_group_map_by(|it| file_of(it).cloned());
    for file in &input.files {
        let Some(findings) = by_file.remove(&Some(file.name.clone())) else { continue };
        let text = file.text().unwrap_or_default();
        let lines = Lines::of(&text);
        for mut finding in findings {
            let line = finding.evidence.first().and_then(|origin| origin.line).unwrap_or_default();
            let template = lines.helm_template(line);
            if input.settings.silences(&file.path, template, Some(finding.rule)) {
                continue;
            }
            if let Some(text) = lines.text(line) {
                report.cited_lines.entry((file.name.clone(), line)).or_insert_with(|| text.to_owned());
            }
            finding.facts.extend(template.map(|template| (HELM_TEMPLATE, template.into())));
            report.findings.push(finding);
        }
    }
    report.findings.extend(by_file.into_values().flatten());
}
