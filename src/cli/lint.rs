//! `lint`: checks manifests, and with `--fix` mends them.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::output::{OutputArgs, print};
use super::{COULD_NOT_ANSWER, tell};
use crate::base::{printable, words};
use crate::lint;
use crate::lint::fix::{self, Edit};
use crate::read::leads_to_standard_input;
use crate::render::Format;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input. In folders, .gitignore is honoured
    #[arg(value_name = "PATH", required = true, value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Make the edits that have one right answer, such as 200MB to 200M; then report what is left
    #[arg(long)]
    fix: bool,
    /// Print the edits of --fix as a diff and change nothing; exits with 1 if there are any
    #[arg(long)]
    diff: bool,
    /// Succeed even if no manifest is found
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let saves = args.fix && !args.diff;
    let reads_a_pipe = args.paths.iter().any(|path| leads_to_standard_input(path));
    ensure!(!(saves && reads_a_pipe), "--fix cannot rewrite standard input. Name the file, or use --diff");

    let (mut input, mut report) = lint::check(&args.paths, &args.output.ignore.rules)?;
    let mut unsaved = Vec::new();
    if saves {
        unsaved = save(fix::plan(&input, &report));
        (input, report) = lint::check(&args.paths, &args.output.ignore.rules)?;
    }
    let failures = input.failures.iter().chain(&unsaved).collect_vec();
    for failure in &failures {
        tell(&format!("error: {failure:#}"));
    }
    // A later step of a pipeline expects its file, whatever was found.
    let is_for_ci = matches!(args.output.style.format, Format::Sarif | Format::Junit);
    if input.is_empty() && !failures.is_empty() && !is_for_ci {
        return Ok(ExitCode::from(COULD_NOT_ANSWER));
    }
    if input.is_empty() && failures.is_empty() && !args.allow_empty {
        let advice = "If that is expected, add --allow-empty.".to_owned();
        bail!("found no Kubernetes manifest.\n{}", input.skip_notes().into_iter().chain([advice]).join("\n"));
    }
    let status = if args.diff { preview(fix::plan(&input, &report))? } else { args.output.finish(&report)? };
    Ok(if failures.is_empty() { status } else { ExitCode::from(COULD_NOT_ANSWER) })
}

/// Returns why some files could not be saved.
fn save<'a>(edits: impl Iterator<Item = Result<Edit<'a>>>) -> Vec<anyhow::Error> {
    let outcomes = edits.map(|edit| edit.and_then(|edit| edit.save().map(|()| edit.values)));
    let (saved, failures): (Vec<_>, _) = outcomes.partition_result();
    if !saved.is_empty() {
        let values = words::count(saved.iter().sum::<usize>(), "value");
        tell(&format!("Fixed {values} in {}.", words::count(saved.len(), "file")));
    }
    failures
}

fn preview<'a>(edits: impl Iterator<Item = Result<Edit<'a>>>) -> Result<ExitCode> {
    let diff: String = edits.map_ok(|edit| edit.diff()).try_collect()?;
    // `patch` needs the exact bytes; a terminal must not obey them.
    if io::stdout().is_terminal() {
        print(|out| diff.lines().try_for_each(|line| writeln!(out, "{}", printable(line))))?;
    } else {
        print(|out| out.write_all(diff.as_bytes()))?;
    }
    Ok(if diff.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
