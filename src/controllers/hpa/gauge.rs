//! A metric as an HPA's status shows it: one reading beside one target.

use std::fmt;

use super::{Aim, Proposal, Tolerance, leader, milli};
use crate::base::Quantity;
use crate::objects::hpa::{Goal, Hpa, Metric};

#[derive(Clone, Copy, Debug)]
pub struct Gauge<'a> {
    pub metric: &'a Metric,
    pub aim: Aim,
    /// In the unit of the aim.
    pub reading: i64,
}

impl<'a> Gauge<'a> {
    /// `None` without a reading of the target's kind.
    pub fn of(metric: &'a Metric) -> Option<Self> {
        let (aim, current) = (Aim::of(metric)?, metric.current.get()?);
        let reading = match aim {
            Aim::Utilization(_) => current.utilization?.into(),
            Aim::Average(_) | Aim::Share(_) => milli(current.average_value.as_ref()?)?,
            Aim::Value(_) => milli(current.value.as_deref()?)?,
        };
        Some(Self { metric, aim, reading })
    }

    /// What the reading asks for, if each of the target's pods was ready and measured.
    pub fn propose(self, current: i32, tolerance: Tolerance) -> Proposal {
        let value = if matches!(self.aim, Aim::Share(_)) { self.total(current) } else { self.reading };
        self.aim.propose_for_value(value, current, current, tolerance)
    }

    /// The status rounds a share up. Of the totals that round to it, a whole number is by far the likeliest.
    pub fn total(self, pods: i32) -> i64 {
        let most = self.reading.saturating_mul(pods.max(1).into());
        let excess = most.rem_euclid(1000);
        if excess < pods.into() { most.saturating_sub(excess) } else { most }
    }

    /// The highest reading that asks for fewer than `count` pods, while the target has `current`.
    pub fn highest_reading_below(self, count: i32, current: i32, tolerance: Tolerance) -> Option<i64> {
        let is_below = |reading| Self { reading, ..self }.propose(current, tolerance).replicas < count;
        let (mut below, mut above) = (is_below(0).then_some(0)?, i64::MAX);
        while above - below > 1 {
            let middle = i64::midpoint(below, above);
            if is_below(middle) { below = middle } else { above = middle }
        }
        Some(below)
    }

    /// A reading or a target of this metric, for people: `70%`, `139Mi`, `200m`.
    pub fn show(self, amount: i64) -> String {
        match self.aim {
            Aim::Utilization(_) => format!("{amount}%"),
            _ if self.is_bytes() => Quantity::bytes(amount.into()),
            _ => Quantity::readable(self.metric.id.resource().unwrap_or_default(), amount.into()),
        }
    }

    pub fn now(self) -> String {
        self.show(self.reading)
    }

    pub fn target(self) -> String {
        self.show(self.aim.target())
    }

    /// A table does not name the metric, but only bytes are written with `Mi`.
    fn is_bytes(self) -> bool {
        matches!(self.metric.goal(), Some(Goal::Average(target) | Goal::Total(target)) if target.is_binary())
    }
}

/// `CPU 100%, target 50%`, without the name where a table hides it.
impl fmt::Display for Gauge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.metric.id.name.is_some() {
            write!(f, "{} ", self.metric.id)?;
        }
        write!(f, "{}, target {}", self.now(), self.target())
    }
}

/// A metric with a reading, and the count that it asks for.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub gauge: Gauge<'a>,
    pub proposal: Proposal,
}

impl<'a> Term<'a> {
    pub fn all_of(hpa: &'a Hpa, current: i32) -> Vec<Self> {
        let tolerance = Tolerance::of(hpa.behavior());
        let term = |gauge: Gauge<'a>| Self { gauge, proposal: gauge.propose(current, tolerance) };
        hpa.metrics.iter().filter_map(Gauge::of).map(term).collect()
    }

    /// The one that asks for the most pods.
    pub fn leading(terms: &[Self]) -> Option<Self> {
        leader(terms, |term| term.proposal.replicas).copied()
    }
}
