//! `explain`, `scan` and `timeline`: one analysis, with different things in front.

use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;

use super::gather::{SourceArgs, gather};
use super::output::OutputArgs;
use super::subject::SubjectArgs;
use super::time::TimeArgs;
use crate::report::Mode;
use crate::rules::{self, Question};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    time: TimeArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(args: &Args, mode: Mode) -> Result<ExitCode> {
    let (evidence, query) = gather(&args.subject, &args.sources, &args.time)?;
    let question = Question {
        mode: if mode == Mode::Explain && query.type_word.is_none() { Mode::Scan } else { mode },
        subjects: evidence.subjects(&query)?,
        window: args.time.window(evidence.now())?,
        zone: TimeZone::system(),
        ignored: args.output.ignore.rules.clone(),
    };
    let report = rules::answer(&evidence, &question);
    let status = args.output.finish(&report);
    // The process is about to end: freeing a large cluster piece by piece would only delay that.
    std::mem::forget((report, evidence));
    status
}
