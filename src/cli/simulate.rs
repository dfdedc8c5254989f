//! `simulate`: what an autoscaler would do.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use jiff::SignedDuration;
use jiff::tz::TimeZone;

use super::gather::{SourceArgs, gather};
use super::output::{StyleArgs, print};
use super::subject::SubjectArgs;
use super::tell;
use super::time::TimeArgs;
use crate::base::time;
use crate::render::{self, Format};
use crate::rules::Question;
use crate::simulate::{Load, Overrides, Scenario, simulate};

const EXAMPLES: &str = "\
Examples:
  kubectl whyscale simulate deploy/web --load cpu=1400m          The HPA, step by step
  kubectl whyscale simulate deploy/web --load day.csv --max 20   Another maximum, beside today's
  kubectl whyscale simulate deploy/web -f manifests/             A week of its schedules";

#[derive(Debug, clap::Args)]
#[command(before_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    subject: SubjectArgs,
    /// A metric's total over all pods, as METRIC=VALUE, or a CSV file of such totals through time [default: today's]
    #[arg(long, value_name = "LOAD", help_heading = "Scenario")]
    load: Vec<String>,
    /// Try this minReplicas
    #[arg(long, value_parser = clap::value_parser!(i32).range(0..), help_heading = "Scenario")]
    min: Option<i32>,
    /// Try this maxReplicas
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..), help_heading = "Scenario")]
    max: Option<i32>,
    /// Try this target, such as cpu=70%; repeatable
    #[arg(long, value_name = "METRIC=VALUE", help_heading = "Scenario")]
    target: Vec<String>,
    /// Try this spec.behavior, such as '{scaleDown: {stabilizationWindowSeconds: 60}}'
    #[arg(long, value_name = "YAML", help_heading = "Scenario")]
    behavior: Option<String>,
    /// The count to start from [default: today's]
    #[arg(long, value_parser = clap::value_parser!(i32).range(0..), help_heading = "Scenario")]
    replicas: Option<i32>,
    /// Run a week of schedules under --load [default: when there are schedules and no load]
    #[arg(long, help_heading = "Scenario")]
    week: bool,
    /// The controller manager's --horizontal-pod-autoscaler-sync-period
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = parse_period, help_heading = "Scenario")]
    sync_period: SignedDuration,
    #[command(flatten)]
    time: TimeArgs,
    #[command(flatten)]
    style: StyleArgs,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if matches!(args.style.format, Format::Sarif | Format::Junit | Format::Github) {
        bail!("a simulation is printed as text, json, markdown or html");
    }
    ensure!(args.subject.query()?.name.is_some(), "name what to simulate, such as deploy/web");
    if args.time.has_bounds() {
        tell("note: a simulation starts at --now. --since and --until bound only the logs that --fetch-logs asks for.");
    }
    let scenario = Scenario {
        load: Load::parse(&args.load)?,
        overrides: Overrides {
            min: args.min,
            max: args.max,
            targets: args.target.clone(),
            behavior: args.behavior.clone(),
        },
        replicas: args.replicas,
        wants_week: args.week,
        sync_period: args.sync_period,
    };
    let (evidence, query) = gather(&args.subject, &args.sources, &args.time)?;
    let subjects = evidence.subjects(&query)?;
    let question = Question::explain(subjects, TimeZone::system());
    let report = simulate(&evidence, &question, &scenario)?;
    print(|out| render::report(&report, args.style.format, args.style.style(), out))?;
    Ok(ExitCode::SUCCESS)
}

fn parse_period(text: &str) -> Result<SignedDuration, &'static str> {
    time::parse_duration(text)
        .filter(|period| period.as_secs() > 0)
        .ok_or("expected a duration of a second or more, such as 15s")
}
