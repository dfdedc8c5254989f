//! One page with no scripts and no requests. Its policy forbids both, whatever the evidence says.

use std::io::{self, Write};

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart;
use super::outline::{self, Headline, Part, Step};
use crate::base::printable;
use crate::report::{Report, Tone};

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/// Cells up to this long are times, counts and names, which read badly when wrapped.
const LONGEST_UNBROKEN: usize = 24;

pub fn html(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (printable(&report.verdict)) }
                // Without one, browsers ask the server for an icon.
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body { main { (parts(&outline::of(report), report)) } }
        }
    };
    writeln!(out, "{}", page.into_string())
}

fn parts(all: &[Part], report: &Report) -> Markup {
    html! { @for one in all { (part(one, report)) "\n" } }
}

fn part(part: &Part, report: &Report) -> Markup {
    html! {
        @match part {
            Part::Title(headline) => header { (tags(headline)) h1 { (printable(&headline.text)) } },
            Part::Heading(text) => h2 { (text) },
            Part::Finding(headline, body) => article class=[headline.tone.map(Tone::word)] {
                (tags(headline))
                h3 { (printable(&headline.text)) }
                (parts(body, report))
            },
            Part::Paragraph(text) => p { (printable(text)) },
            Part::Table { header, rows } => (table(header, rows)),
            Part::Step(one) => (step(one)),
            Part::List(entries) => ul {
                @for (name, text) in entries { li { b { (printable(name)) ":" } " " (printable(text)) } }
            },
            Part::Evidence(origins) => ul.evidence {
                @for origin in origins {
                    li { cite { (printable(&origin.to_string())) } " " samp { (printable(&origin.excerpt)) } }
                }
            },
            Part::Chart => (chart::charts(report)),
            Part::Folded(what, folded) => details { summary { (what) } (parts(folded, report)) },
            Part::Footer(text) => footer { (printable(text)) },
        }
    }
}

fn tags(headline: &Headline) -> Markup {
    html! {
        p.tags {
            @if let Some(word) = headline.tone.map(Tone::word) { span class={ "tone " (word) } { (word) } " " }
            @if let Some(confidence) = headline.confidence { span { (confidence) } " " }
            @if let Some(rule) = headline.rule { code { (rule) } }
        }
    }
}

fn step(Step { label, text, command, caution }: &Step) -> Markup {
    html! {
        p { @if !label.is_empty() { b { (label) ":" } " " } (printable(text)) }
        @if let Some(command) = command { pre { code { (command.lines().map(printable).join("\n")) } } }
        @if let Some(caution) = caution { p.caution { (printable(caution)) } }
    }
}

fn table(header: &[String], rows: &[Vec<String>]) -> Markup {
    html! {
        div.scrolls {
            table {
                @if !header.is_empty() { thead { tr { @for title in header { th { (printable(title)) } } } } }
                tbody {
                    @for row in rows {
                        tr { @for cell in row { td.wraps[cell.len() > LONGEST_UNBROKEN] { (printable(cell)) } } }
                        "\n"
                    }
                }
            }
        }
    }
}
