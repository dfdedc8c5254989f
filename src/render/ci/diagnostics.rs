//! Findings as a compiler prints its own: the place, the line, and the fix.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Renderer, Snippet};
use itertools::Itertools;

use super::{Remark, closing_notes, remarks};
use crate::base::{Origin, column_offset, printable};
use crate::render::Style;
use crate::render::text::page::wrap;
use crate::report::{Finding, Report, Severity, Tone};

/// What the line numbers and a label such as `= careful:` take of the width.
const MARGIN: usize = 18;
const NARROWEST_TITLE: usize = 30;

pub fn diagnostics(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let renderer = if style.has_colour { Renderer::styled() } else { Renderer::plain() }.term_width(style.width);
    for finding in report.findings.iter().filter(|finding| style.is_verbose || finding.explained_by.is_none()) {
        let is_brief = finding.severity == Severity::Info && !style.is_verbose;
        let room = style.width.saturating_sub("possible[]: ".len() + finding.rule.name.len()).max(NARROWEST_TITLE);
        let title = level(finding).primary_title(wrapped(&finding.summary, room)).id(finding.rule.name);
        let source = finding.evidence.first().map(|origin| source(report, finding, origin, is_brief));
        let others = finding.evidence.iter().skip(1).take(if style.is_verbose { usize::MAX } else { 1 });
        let others = others.map(|origin| remark("see", &mention(origin, &finding.evidence[0]), style));
        let rest = others.chain(advice(finding, style)).filter(|_| !is_brief);
        writeln!(out, "{}\n", renderer.render(&[title.elements(source.into_iter().chain(rest))]))?;
    }
    writeln!(out, "{}", report.verdict)?;
    // Some end in a command, which a line break would spoil.
    closing_notes(report).try_for_each(|note| writeln!(out, "{}", printable(note)))?;
    for skipped in report.skipped.iter().filter(|_| style.is_verbose) {
        writeln!(out, "  {}: {}", printable(&skipped.source), skipped.reason)?;
    }
    Ok(())
}

/// A further piece of evidence, in few words where it is in the same file as the first.
fn mention(origin: &Origin, first: &Origin) -> String {
    match origin.line {
        Some(line) if origin.source == first.source => format!("line {line} ({})", origin.excerpt),
        _ => format!("{origin} ({})", origin.excerpt),
    }
}

fn level(finding: &Finding) -> Level<'static> {
    match Tone::hedged(finding) {
        Tone::Error => Level::ERROR,
        Tone::Warning => Level::WARNING,
        Tone::Note => Level::NOTE,
        other => Level::INFO.with_name(other.word()),
    }
}

fn source<'a>(report: &'a Report, finding: &'a Finding, origin: &'a Origin, is_brief: bool) -> Element<'a> {
    let (path, line) = (printable(&origin.source), origin.line.unwrap_or(0));
    let number = usize::try_from(line).unwrap_or(usize::MAX);
    match report.cited_lines.get(&(origin.source.clone(), line)).filter(|_| !is_brief) {
        Some(text) => {
            let label = finding.label.as_deref().map(printable);
            // Character for character, so that the column still holds.
            let text = text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
            let carets = AnnotationKind::Primary.span(field(&text, origin.column)).label(label);
            Snippet::source(text).path(path).line_start(number).annotation(carets).into()
        }
        None => annotate_snippets::Origin::path(path).line(number).into(),
    }
}

/// A key and its value: up to a comment, or to the next entry of `{a: 1, b: 2}`.
fn field(line: &str, column: Option<u32>) -> Range<usize> {
    let start = column.and_then(|column| column_offset(line, column)).unwrap_or(line.len() - line.trim_start().len());
    let mut depth = 0_usize;
    let is_end = |(offset, character): &(usize, char)| match character {
        '{' | '[' => {
            depth += 1;
            false
        }
        '}' | ']' if depth > 0 => {
            depth -= 1;
            false
        }
        '#' => line[..start + offset].ends_with(' '),
        other => depth == 0 && matches!(other, ',' | '}' | ']'),
    };
    let length = line[start..].char_indices().find(is_end).map_or(line.len() - start, |(offset, _)| offset);
    start..start + line[start..start + length].trim_end().len()
}

fn advice(finding: &Finding, style: Style) -> impl Iterator<Item = Element<'_>> {
    remarks(finding).map(move |line| match line {
        Remark::Prose(label, text) => remark(label, text, style),
        Remark::Command(command) => {
            Level::HELP.with_name("run").message(command.lines().map(printable).join("\n")).into()
        }
    })
}

fn remark<'a>(label: &'static str, text: &str, style: Style) -> Element<'a> {
    Level::HELP.with_name(label).message(wrapped(text, style.width.saturating_sub(MARGIN))).into()
}

fn wrapped(text: &str, width: usize) -> String {
    wrap(text, width).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_carets_cover_one_field() {
        for (line, column, expected) in [
            ("  replicas: 2  # for now", 3, "replicas: 2"),
            ("é: {cpu: 1, memory: 2GB}", 13, "memory: 2GB"),
            ("  requests: {cpu: 1, memory: 2}, x: 1", 3, "requests: {cpu: 1, memory: 2}"),
            ("  name: web", 99, "name: web"),
        ] {
            assert_eq!(&line[field(line, Some(column))], expected);
        }
    }
}
