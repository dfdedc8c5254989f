//! GitHub-flavoured Markdown without HTML, so that any tracker shows it. What is folded waits for `-v`.

use std::io::{self, Write};

use itertools::Itertools;

use super::outline::{self, Headline, Part, Step};
use crate::base::{Origin, printable};
use crate::render::Style;
use crate::render::text::chart;
use crate::render::times::TimeColumn;
use crate::report::Report;

const CHART_WIDTH: usize = 80;

pub fn markdown(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let mut document = Document { report, is_verbose: style.is_verbose, blocks: Vec::new() };
    document.add_all(&outline::of(report));
    writeln!(out, "{}", document.blocks.iter().format("\n\n"))
}

struct Document<'a> {
    report: &'a Report,
    is_verbose: bool,
    blocks: Vec<String>,
}

impl Document<'_> {
    fn add_all(&mut self, parts: &[Part]) {
        for part in parts {
            self.add(part);
        }
    }

    fn add(&mut self, part: &Part) {
        match part {
            Part::Title(headline) => self.headline("##", headline),
            Part::Heading(text) => self.blocks.push(format!("### {text}")),
            Part::Finding(headline, body) => {
                self.headline("####", headline);
                self.add_all(body);
            }
            Part::Paragraph(text) => self.blocks.push(paragraph(text)),
            Part::Table { header, rows } => self.blocks.push(table(header, rows)),
            Part::Step(step) => self.step(step),
            Part::List(entries) => {
                let mut lines =
                    entries.iter().map(|(name, text)| format!("- **{}:** {}", escaped(name), escaped(text)));
                self.blocks.push(lines.join("\n"));
            }
            Part::Evidence(origins) => {
                let lines = origins.iter().map(Origin::quoted);
                self.blocks.push(fenced("text", lines));
            }
            Part::Chart => self.chart(),
            Part::Folded(_, parts) if self.is_verbose => self.add_all(parts),
            Part::Folded(what, _) => self.blocks.push(format!("*`-v` adds {what}.*")),
            Part::Footer(text) => self.blocks.extend(["---".to_owned(), paragraph(text)]),
        }
    }

    fn headline(&mut self, marks: &str, headline: &Headline) {
        self.blocks.push(format!("{marks} {}", escaped(&headline.text)));
        let tags = [
            headline.tone.map(|tone| format!("**{}**", tone.word())),
            headline.confidence.map(|confidence| confidence.to_string()),
            headline.rule.map(|rule| format!("`{rule}`")),
        ];
        self.blocks.extend(Some(tags.into_iter().flatten().join(" · ")).filter(|tags| !tags.is_empty()));
    }

    fn step(&mut self, Step { label, text, command, caution }: &Step) {
        self.blocks.push(if label.is_empty() { paragraph(text) } else { format!("**{label}:** {}", escaped(text)) });
        self.blocks.extend(command.iter().map(|command| fenced("sh", command.lines())));
        self.blocks.extend(caution.iter().map(|caution| format!("> {}", paragraph(caution))));
    }

    fn chart(&mut self) {
        let changes = &self.report.changes;
        if self.report.is_one_timeline() {
            let lines = chart::draw(changes, &TimeColumn::of(self.report), CHART_WIDTH);
            self.blocks.extend(lines.map(|lines| fenced("text", lines)));
        }
    }
}

/// Text that renders as itself within a line.
fn escaped(text: &str) -> String {
    let mut result = String::new();
    let mut previous = ' ';
    for c in printable(text).chars() {
        // Inside a word an underscore opens no emphasis, and names are full of them.
        if "\\`*[]<>|~&$#".contains(c) || (c == '_' && !previous.is_alphanumeric()) {
            result.push('\\');
        }
        result.push(c);
        previous = c;
    }
    result
}

/// Like [`escaped`], at the start of a line, where `- x` or `1. x` would open a list.
fn paragraph(text: &str) -> String {
    let mut text = escaped(text.trim());
    let marker = text.find(|c: char| !c.is_ascii_digit()).filter(|&place| {
        let rest = &text[place..];
        if place == 0 { rest.starts_with(['-', '+', '=']) } else { rest.starts_with(". ") || rest.starts_with(") ") }
    });
    if let Some(place) = marker {
        text.insert(place, '\\');
    }
    text
}

/// The fence is longer than any run of backticks inside.
fn fenced(language: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let code = lines.into_iter().map(|line| printable(line.as_ref().trim_end()).into_owned()).join("\n");
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}")
}

fn table(header: &[String], rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).chain([header.len(), 1]).max().unwrap_or(1);
    let line = |cells: &[String]| {
        format!("| {} |", cells.iter().map(|cell| escaped(cell)).pad_using(columns, |_| String::new()).format(" | "))
    };
    let rule = format!("{}|", "|---".repeat(columns));
    [line(header), rule].into_iter().chain(rows.iter().map(|row| line(row))).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_opens_no_markup() {
        assert_eq!(escaped("<unknown> | [a](b) _c_ pool_busy\n"), r"\<unknown\> \| \[a\](b) \_c_ pool_busy\\n");
        assert_eq!(paragraph("1. x"), r"1\. x");
        assert_eq!(paragraph("1.5 cores"), "1.5 cores");
        assert_eq!(fenced("sh", ["a ```` b"]), "`````sh\na ```` b\n`````");
    }
}
