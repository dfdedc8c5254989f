//! The load: for each metric, its total over all pods, through time.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::{SignedDuration, Timestamp};

use crate::base::{Quantity, Text, instant, time};
use crate::controllers::hpa::milli;
use crate::read;

/// Totals in thousandths, each holding from its time until the next.
pub type Series = Vec<(SignedDuration, i64)>;

#[derive(Debug, Default)]
pub struct Load(Vec<(Text, Series)>);

impl Load {
    /// Each argument is `METRIC=VALUE`, or the path of a CSV file.
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let mut load = Self::default();
        for argument in arguments {
            match argument.rsplit_once('=').filter(|_| !Path::new(argument).is_file()) {
                Some((metric, total)) => load.0.push((metric.into(), vec![(SignedDuration::ZERO, amount(total)?)])),
                None => load.0.extend(read_csv(argument).with_context(|| format!("--load {argument}"))?),
            }
        }
        Ok(load)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.0.iter().map(|(name, _)| name)
    }

    /// The last that was given for a metric.
    pub fn of(&self, metric: &str) -> Option<&Series> {
        self.0.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(metric)).map(|(_, series)| series)
    }

    /// The time of its last value.
    pub fn duration(&self) -> SignedDuration {
        self.0.iter().filter_map(|(_, series)| Some(series.last()?.0)).max().unwrap_or_default()
    }
}

pub fn amount(text: &str) -> Result<i64> {
    let has_number = text.contains(|c: char| c.is_ascii_digit());
    let amount = milli(&Quantity::parse(text)).filter(|amount| has_number && *amount >= 0);
    amount.ok_or_else(|| anyhow!("`{text}` is not an amount such as 1400m, 2Gi or 300"))
}

/// A column of times, then one for each metric.
fn read_csv(path: &str) -> Result<Vec<(Text, Series)>> {
    let file =
        File::open(path).context("it is neither METRIC=VALUE, such as cpu=1400m, nor a file that can be read")?;
    let mut table = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(read::decoded(file));
    let mut columns: Vec<(Text, Series)> =
        table.headers()?.iter().skip(1).map(|name| (name.into(), Vec::new())).collect();
    let is_named = columns.first().is_some_and(|(name, _)| amount(name).is_err());
    ensure!(is_named, "line 1 must name the columns, with commas between them, such as time,cpu");
    let (mut first_date, mut previous) = (None, None);
    for record in table.records() {
        let record = record?;
        let line = || format!("line {}", record.position().map_or(0, csv::Position::line));
        if record.iter().all(str::is_empty) {
            continue;
        }
        let offset = offset(&record[0], &mut first_date).with_context(line)?;
        ensure!(previous.replace(offset) < Some(offset), "{}: times must rise from row to row", line());
        ensure!(!offset.is_negative(), "{}: the series starts now, so a time cannot be negative", line());
        for ((_, series), cell) in columns.iter_mut().zip(record.iter().skip(1)).filter(|(_, cell)| !cell.is_empty()) {
            series.push((offset, amount(cell).with_context(line)?));
        }
    }
    if let Some((name, _)) = columns.iter().find(|(_, series)| series.is_empty()) {
        bail!("the column {name} has no values");
    }
    Ok(columns)
}

/// A duration, a number of seconds, or a date and time, which counts from the first row's.
fn offset(cell: &str, first_date: &mut Option<Timestamp>) -> Result<SignedDuration> {
    let seconds = cell.parse::<i64>().ok();
    let dated = instant::parse(cell).map(|date| date.duration_since(*first_date.get_or_insert(date)));
    let offset = dated.or(seconds.map(SignedDuration::from_secs)).or_else(|| time::parse_duration(cell));
    offset.ok_or_else(|| anyhow!("`{cell}` is not a time such as 90, 5m or 2026-05-09T10:00:00Z"))
}
