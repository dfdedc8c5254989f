//! A report in each output format. No diagnosis.

pub mod catalogue;
mod changes;
pub mod ci;
pub mod documents;
mod telling;
pub mod text;
mod times;

use std::io::{self, Write};

use crate::report::{Mode, Report};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
    Sarif,
    Junit,
    Github,
}

/// How to lay out text for a person.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub width: usize,
    pub is_verbose: bool,
    pub has_colour: bool,
}

pub fn report(report: &Report, format: Format, style: Style, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Text if report.mode == Mode::Lint => ci::diagnostics(report, style, out),
        Format::Text => text::report(report, style, out),
        Format::Json => {
            serde_json::to_writer_pretty(&mut *out, report)?;
            writeln!(out)
        }
        Format::Markdown => documents::markdown(report, style, out),
        Format::Html => documents::html(report, out),
        Format::Sarif => ci::sarif(report, out),
        Format::Junit => ci::junit(report, out),
        Format::Github => ci::github(report, out),
    }
}
