//! The flags that say which time a command is about.

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::base::{Window, time};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Time")]
pub struct TimeArgs {
    /// Only changes from then on: a duration before now (2h, 7d) or a time
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    since: Option<When>,
    /// Only changes up to then: a duration before now or a time
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    until: Option<When>,
    /// The present [default: now for a cluster; for files, the latest time that they show]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub now: Option<Timestamp>,
}

impl TimeArgs {
    pub fn has_bounds(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    pub fn window(&self, now: Timestamp) -> Result<Window> {
        let resolve = |when| match when {
            When::At(time) => time,
            When::Ago(duration) => now.checked_sub(duration).unwrap_or(Timestamp::MIN),
        };
        let window = Window { since: self.since.map(resolve), until: self.until.map(resolve) };
        ensure!(
            window.since.zip(window.until).is_none_or(|(since, until)| since <= until),
            "--since is later than --until"
        );
        Ok(window)
    }
}

#[derive(Clone, Copy, Debug)]
enum When {
    At(Timestamp),
    Ago(SignedDuration),
}

fn parse_when(text: &str) -> Result<When, String> {
    let time =
        || parse_time(text).map(When::At).map_err(|expected| format!("{expected}, or a duration such as 90m or 7d"));
    time::parse_duration(text).map_or_else(time, |duration| Ok(When::Ago(duration)))
}

/// A time without a zone is local, like the times that are shown.
fn parse_time(text: &str) -> Result<Timestamp, String> {
    let local = |_| TimeZone::system().to_timestamp(text.parse()?);
    text.replace(" UTC", "Z")
        .parse()
        .or_else(local)
        .map_err(|_: jiff::Error| "expected a time such as 2026-05-09T10:49:00Z".to_owned())
}
