//! From one metric's values to the count that it asks for.

use super::{count, float, milli, narrow};
use crate::objects::hpa::{Goal, Metric};

/// How far usage may lie from its target before the count moves, as a fraction of the target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub down: f64,
    pub up: f64,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { down: 0.1, up: 0.1 }
    }
}

impl Tolerance {
    pub fn holds(self, ratio: f64) -> bool {
        (1.0 - self.down..=1.0 + self.up).contains(&ratio)
    }
}

/// A metric's target. Amounts are thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Each pod has a value, and together they should be this percentage of the pods' requests.
    Utilization(i64),
    /// Each pod has a value, and this should be their average.
    Average(i64),
    /// There is one value, and it should be this.
    Value(i64),
    /// There is one value, and each pod's share of it should be this.
    Share(i64),
}

/// How a pod counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// With this value.
    Ready(i64),
    Unready,
    /// It has no sample.
    Missing,
    /// It has failed, or is being deleted.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub standing: Standing,
    /// Only utilization reads it.
    pub request: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proposal {
    pub replicas: i32,
    /// What the HPA's status shows: a percentage, or thousandths.
    pub reading: i64,
    /// The reading over the target.
    pub ratio: f64,
    /// The number of pods that the ratio multiplies.
    pub pods: i32,
    /// Whether tolerance, or doubt about unready and missing pods, kept the count.
    pub is_held: bool,
}

impl Aim {
    /// A metric that is shared among the replicas reads no pods.
    pub fn needs_pods(metric: &Metric) -> bool {
        !matches!(Self::of(metric), Some(Self::Share(_)))
    }

    /// `None` for a target that the API server would refuse.
    pub fn of(metric: &Metric) -> Option<Self> {
        let aim = match metric.goal()? {
            Goal::Utilization(percent) => Self::Utilization(percent.into()),
            Goal::Average(amount) if metric.has_one_value() => Self::Share(milli(amount)?),
            Goal::Average(amount) => Self::Average(milli(amount)?),
            Goal::Total(amount) => Self::Value(milli(amount)?),
        };
        (aim.target() > 0).then_some(aim)
    }

    pub fn target(self) -> i64 {
        let (Self::Utilization(target) | Self::Average(target) | Self::Value(target) | Self::Share(target)) = self;
        target
    }

    /// For a metric with a value for each pod. `None` if no ready pod has one, or their requests total 0.
    pub fn propose_for_pods(self, samples: &[Sample], current: i32, tolerance: Tolerance) -> Option<Proposal> {
        let measured = |sample: &Sample| match sample.standing {
            Standing::Ready(value) => Some(value),
            _ => None,
        };
        let first = self.measure(samples, measured)?;
        let has = |standing| samples.iter().any(|sample| sample.standing == standing);
        let (is_up, is_down) = (first.ratio > 1.0, first.ratio < 1.0);
        if !(has(Standing::Missing) || is_up && has(Standing::Unready)) {
            return Some(first.held_if(tolerance.holds(first.ratio), current));
        }

        // Pods of unknown usage are assumed to lean against the step.
        let second = self.measure(samples, |sample| match sample.standing {
            Standing::Missing | Standing::Unready if is_up => Some(0),
            Standing::Missing if is_down => Some(self.full_usage(sample.request)),
            _ => measured(sample),
        })?;
        let is_reversed = is_down && second.ratio > 1.0 || is_up && second.ratio < 1.0;
        let is_contrary =
            second.ratio < 1.0 && second.replicas > current || second.ratio > 1.0 && second.replicas < current;
        let is_held = tolerance.holds(second.ratio) || is_reversed || is_contrary;
        Some(Proposal { reading: first.reading, ..second }.held_if(is_held, current))
    }

    fn measure(self, samples: &[Sample], value_of: impl Fn(&Sample) -> Option<i64>) -> Option<Proposal> {
        let counted = samples.iter().filter_map(|sample| Some((value_of(sample)?, sample.request)));
        let (pods, values, requests) = counted.fold((0_i32, 0_i128, 0_i128), |(pods, values, requests), pod| {
            (pods.saturating_add(1), values + i128::from(pod.0), requests + i128::from(pod.1))
        });
        Some(self.scaled(self.reading(values, requests, pods)?, pods))
    }

    /// From the sums over this many pods.
    pub fn reading(self, values: i128, requests: i128, pods: i32) -> Option<i64> {
        let reading = match self {
            Self::Utilization(_) => (values * 100).checked_div(requests)?,
            _ => values.checked_div(pods.into())?,
        };
        Some(narrow(reading))
    }

    fn full_usage(self, request: i64) -> i64 {
        match self {
            Self::Utilization(percent) => request.saturating_mul(percent.max(100)) / 100,
            _ => self.target(),
        }
    }

    fn scaled(self, reading: i64, pods: i32) -> Proposal {
        let ratio = float(reading) / float(self.target());
        Proposal { replicas: count((ratio * f64::from(pods)).ceil()), reading, ratio, pods, is_held: false }
    }

    /// For a metric with one value. `pods` are the running and ready ones for [`Self::Value`], and the target's
    /// `status.replicas` for [`Self::Share`]. For the others, `value` is the reading of `pods` ready pods.
    pub fn propose_for_value(self, value: i64, pods: i32, current: i32, tolerance: Tolerance) -> Proposal {
        match self {
            Self::Share(target) => {
                let ratio = float(value) / (float(target) * f64::from(pods));
                let replicas = count((float(value) / float(target)).ceil());
                let share = i128::from(value.max(0).cast_unsigned().div_ceil(pods.max(1).unsigned_abs().into()));
                Proposal { replicas, reading: narrow(share), ratio, pods, is_held: false }
                    .held_if(tolerance.holds(ratio), pods)
            }
            Self::Value(_) if current == 0 => self.scaled(value, 1),
            _ => {
                let proposal = self.scaled(value, pods);
                proposal.held_if(tolerance.holds(proposal.ratio), current)
            }
        }
    }
}

impl Proposal {
    fn held_if(self, is_held: bool, replicas: i32) -> Self {
        if is_held { Self { replicas, is_held, ..self } } else { self }
    }
}
