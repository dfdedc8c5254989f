//! One sync: from the metrics' proposals, through windows, rate policies and bounds, to a count.

use jiff::Timestamp;

use super::{Pace, Pacing, Settings, count, float};
use crate::objects::hpa::{Direction, Limited, PolicyUnit, Selection};

/// The controller of one HPA. A new one is as after the HPA's creation, or a restart of the controller.
#[derive(Clone, Debug)]
pub struct Controller {
    pub settings: Settings,
    /// The proposals that a window may still hold. The first is the count that the first sync found.
    recommendations: Vec<(Timestamp, i32)>,
    /// Its own rescales, each with the number of pods that it added, or for a removal the negative number.
    rescales: Vec<(Timestamp, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub replicas: i32,
    pub step: Step,
}

/// Where a sync ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The target is at 0.
    Disabled,
    AboveMaximum,
    BelowMinimum,
    /// Every metric failed, or one did while the others asked for fewer pods.
    MetricsFailed,
    Computed {
        /// The index of the metric that asked for the most pods.
        leader: usize,
        proposed: i32,
        /// The proposal after the windows.
        stabilized: i32,
        limited: Limited,
    },
}

impl Controller {
    pub fn new(settings: Settings) -> Self {
        Self { settings, recommendations: Vec::new(), rescales: Vec::new() }
    }

    /// `current` is the target's `spec.replicas`. A proposal is `None` where its metric failed.
    pub fn sync(&mut self, now: Timestamp, current: i32, proposals: &[Option<i32>]) -> Decision {
        if self.recommendations.is_empty() {
            self.recommendations.push((now, current));
        }
        let Settings { min, max, .. } = self.settings;
        let (replicas, step) = match usable_leader(proposals, current) {
            _ if current == 0 && min != 0 => (0, Step::Disabled),
            _ if current > max => (max, Step::AboveMaximum),
            _ if current < min => (min, Step::BelowMinimum),
            None => (current, Step::MetricsFailed),
            Some((leader, proposed)) => {
                let stabilized = self.stabilize(now, current, proposed);
                let (replicas, limited) = self.limit(now, current, stabilized);
                (replicas, Step::Computed { leader, proposed, stabilized, limited })
            }
        };
        self.remember_rescale(now, current, replicas);
        Decision { replicas, step }
    }

    fn stabilize(&mut self, now: Timestamp, current: i32, proposed: i32) -> i32 {
        let pacing = &self.settings.pacing;
        let (up, down) = (pacing.window(Direction::Up), pacing.window(Direction::Down));
        self.recommendations.retain(|(time, _)| now.duration_since(*time) < up.max(down));
        let within = |window| self.recommendations.iter().filter(move |(time, _)| now.duration_since(*time) < window);
        let lowest = within(up).fold(proposed, |lowest, (_, count)| lowest.min(*count));
        let highest = within(down).fold(proposed, |highest, (_, count)| highest.max(*count));
        self.recommendations.push((now, proposed));
        if *pacing == Pacing::Classic { highest } else { current.clamp(lowest, highest) }
    }

    fn limit(&self, now: Timestamp, current: i32, wanted: i32) -> (i32, Limited) {
        let Settings { min, max, ref pacing, .. } = self.settings;
        let (floor, ceiling) = match pacing {
            Pacing::Classic => (min, current.saturating_mul(2).max(4)),
            Pacing::Behavior { up, down } => (
                self.reach(now, current, down, Direction::Down).min(current),
                self.reach(now, current, up, Direction::Up).max(current),
            ),
        };
        if wanted < floor.max(min) {
            if floor > min { (floor, Limited::ByRate(Direction::Down)) } else { (min, Limited::ByMinimum) }
        } else if wanted > ceiling.min(max) {
            if ceiling < max { (ceiling, Limited::ByRate(Direction::Up)) } else { (max, Limited::ByMaximum) }
        } else {
            (wanted, Limited::No)
        }
    }

    /// The furthest count that the policies allow now.
    fn reach(&self, now: Timestamp, current: i32, pace: &Pace, direction: Direction) -> i32 {
        let reaches = pace.policies.iter().map(|policy| {
            let recent = self.rescales.iter().filter(|(time, _)| now.duration_since(*time) < policy.period());
            let start = float(i64::from(current) - recent.map(|(_, change)| change).sum::<i64>());
            let value = f64::from(policy.value);
            count(match (&policy.unit, direction) {
                (PolicyUnit::Percent, Direction::Up) => (start * (1.0 + value / 100.0)).ceil(),
                (PolicyUnit::Percent, Direction::Down) => start * (1.0 - value / 100.0),
                (_, Direction::Up) => start + value,
                (_, Direction::Down) => start - value,
            })
        });
        let reach = match (&pace.selection, direction) {
            (Selection::Disabled, _) => None,
            (Selection::Min, Direction::Down) | (Selection::Max | Selection::Invalid(_), Direction::Up) => {
                reaches.max()
            }
            _ => reaches.min(),
        };
        reach.unwrap_or(current)
    }

    /// A rescale overwrites one of its own direction that is too old for that direction's policies, even where the
    /// other direction's would still count it.
    fn remember_rescale(&mut self, now: Timestamp, from: i32, to: i32) {
        let (direction, change) = (Direction::of(from, to), i64::from(to) - i64::from(from));
        let Some(pace) = self.settings.pacing.pace(direction).filter(|_| change != 0) else { return };
        let longest = pace.longest_period();
        let is_outdated = |(time, old): &&mut (Timestamp, i64)| {
            old.signum() == change.signum() && now.duration_since(*time) > longest
        };
        match self.rescales.iter_mut().rfind(is_outdated) {
            Some(outdated) => *outdated = (now, change),
            None => self.rescales.push((now, change)),
        }
    }
}

/// What proposes the most replicas, and the first of equals.
pub fn leader<T>(proposals: impl IntoIterator<Item = T>, replicas_of: impl Fn(&T) -> i32) -> Option<T> {
    proposals.into_iter().min_by_key(|proposal| std::cmp::Reverse(replicas_of(proposal)))
}

/// With a metric failing, the count may not fall.
fn usable_leader(proposals: &[Option<i32>], current: i32) -> Option<(usize, i32)> {
    let made = proposals.iter().enumerate().filter_map(|(place, proposal)| Some((place, (*proposal)?)));
    let best = leader(made, |(_, proposed)| *proposed);
    best.filter(|(_, proposed)| *proposed >= current || !proposals.contains(&None))
}
