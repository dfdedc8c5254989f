//! Flags, one file per command, and the exit status. No diagnosis.

mod arguments;
mod collect;
mod completion;
mod doctor;
mod explain;
mod fetch_logs;
mod gather;
mod lint;
mod output;
mod rules;
mod simulate;
mod subject;
mod time;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::arguments::with_command_first;
use crate::base::printable;
use crate::report::Mode;

const EXAMPLES: &str = "\
Answers \"why did my replicas change?\". It only reads.

Examples:
  kubectl whyscale deploy/web -n shop             Who scaled it, and why?
  kubectl whyscale hpa/web -n shop                What is this HPA doing?
  kubectl whyscale deploy/web -f audit.log.gz     The same from saved files, with no cluster
  kubectl whyscale nodes                          Why does each node stay?
  kubectl whyscale -A                             What is wrong with scaling anywhere?
  kubectl whyscale lint manifests/                Which manifests will misbehave?";

const USAGE: &str = "\
kubectl whyscale [COMMAND] [SUBJECT] [OPTIONS]
       kubectl whyscale explain -h    lists -n, -f, -o, --since and the other options";

const EXIT_STATUS: &str = "Exit status: 0 answered, 1 a finding at or above --fail-on, 2 could not answer.";

#[derive(Debug, Parser)]
#[command(name = "kubectl-whyscale", bin_name = "kubectl whyscale", version, about = EXAMPLES, after_help = EXIT_STATUS)]
#[command(override_usage = USAGE, max_term_width = 100, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Why is this workload, autoscaler, node or pending pod the way it is? (the default with a subject)
    Explain(explain::Args),
    /// What is wrong or surprising about scaling here? (the default without one)
    Scan(explain::Args),
    /// Every replica change in order, with who and why, and a chart
    Timeline(explain::Args),
    /// Which of these manifests will misbehave? Never contacts a cluster
    Lint(lint::Args),
    /// Save the evidence as one redacted archive that -f reads
    Collect(collect::Args),
    /// Explain each change as it happens
    Watch(watch::Args),
    /// What would this autoscaler do, under this load or over this week?
    Simulate(simulate::Args),
    /// Which sources can be read here, and how to get the rest
    Doctor(doctor::Args),
    /// List the rules, or explain one
    Rules(rules::Args),
    /// Print shell completions
    Completion(completion::Args),
}

const COULD_NOT_ANSWER: u8 = 2;

pub fn main() -> ExitCode {
    if let Some(status) = completion::answer_shell() {
        return status;
    }
    let outcome = match Cli::parse_from(with_command_first(std::env::args_os().collect())).command {
        Command::Explain(args) => explain::run(&args, Mode::Explain),
        Command::Scan(args) => explain::run(&args, Mode::Scan),
        Command::Timeline(args) => explain::run(&args, Mode::Timeline),
        Command::Lint(args) => lint::run(&args),
        Command::Collect(args) => collect::run(&args),
        Command::Watch(args) => watch::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Completion(args) => completion::run(&args),
    };
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        tell(&format!("error: {error:#}"));
        ExitCode::from(COULD_NOT_ANSWER)
    })
}

/// Writes to standard error. Messages quote evidence, so they are made printable.
fn tell(message: &str) {
    for line in message.lines() {
        // There is nowhere left to report a failure to.
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_flags_are_consistent() {
        Cli::command().debug_assert();
    }
}
