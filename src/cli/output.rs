//! The flags that say how to print a report, and when to fail.

use std::env;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::ColorChoice;

use crate::render::{self, Format, Style};
use crate::report::{Mode, Report, Rule, Severity};
use crate::rules;

/// Wider lines are hard to read, however wide the terminal.
const WIDTH: usize = 100;
const NARROWEST: usize = 40;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct StyleArgs {
    /// The output format
    #[arg(short = 'o', long = "output", value_enum, default_value_t)]
    pub format: Format,
    /// Show every change, finding and piece of evidence
    #[arg(short, long)]
    verbose: bool,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    color: ColorChoice,
}

impl StyleArgs {
    pub fn style(&self) -> Style {
        let has_colour = match self.color {
            ColorChoice::Auto => !is_colour_declined() && colored::control::SHOULD_COLORIZE.should_colorize(),
            choice => choice == ColorChoice::Always,
        };
        colored::control::set_override(has_colour);
        let terminal =
            io::stdout().is_terminal().then(terminal_size::terminal_size).flatten().map(|(width, _)| width.0.into());
        let columns = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        Style {
            width: terminal.or(columns).unwrap_or(WIDTH).clamp(NARROWEST, WIDTH),
            is_verbose: self.verbose,
            has_colour,
        }
    }
}

/// colored overlooks a dumb terminal, and lets `CLICOLOR_FORCE` outrank `NO_COLOR`.
fn is_colour_declined() -> bool {
    let is_dumb = env::var_os("TERM").is_some_and(|name| name == "dumb") && io::stdout().is_terminal();
    is_dumb || env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
}

#[derive(Debug, clap::Args)]
pub struct OutputArgs {
    #[command(flatten)]
    pub style: StyleArgs,
    /// Exit with 1 on a finding this bad, unless resolved or merely possible [default: error for lint, else never]
    #[arg(long, value_name = "SEVERITY", value_enum)]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    pub ignore: IgnoreArgs,
}

#[derive(Debug, clap::Args)]
pub struct IgnoreArgs {
    /// Silence a rule; repeatable
    #[arg(long = "ignore", id = "ignore", value_name = "RULE", value_delimiter = ',', value_parser = rule_named)]
    pub rules: Vec<&'static Rule>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Info,
    Never,
}

impl OutputArgs {
    /// Prints the report, and returns the exit status that it earns.
    pub fn finish(&self, report: &Report) -> Result<ExitCode> {
        print(|out| render::report(report, self.style.format, self.style.style(), out))?;
        let threshold = match self.fail_on {
            Some(FailOn::Error) => Some(Severity::Error),
            Some(FailOn::Warning) => Some(Severity::Warning),
            Some(FailOn::Info) => Some(Severity::Info),
            Some(FailOn::Never) => None,
            None => (report.mode == Mode::Lint).then_some(Severity::Error),
        };
        Ok(if threshold.is_some_and(|severity| report.fails_at(severity)) {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }
}

/// Writes to standard output. A reader that has seen enough and closed the pipe is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

pub fn rule_named(name: &str) -> Result<&'static Rule, String> {
    rules::named(name).map_err(|unknown| unknown.to_string())
}
