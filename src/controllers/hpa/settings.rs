//! An HPA's bounds and behavior, with the defaults of the API server and of the controller's flags filled in.

use jiff::SignedDuration;

use super::{Tolerance, float, milli};
use crate::objects::hpa::{Behavior, Direction, Hpa, Policy, PolicyUnit, ScalingRules, Selection};

/// `--horizontal-pod-autoscaler-sync-period`
pub const SYNC_PERIOD: SignedDuration = SignedDuration::from_secs(15);
/// `--horizontal-pod-autoscaler-downscale-stabilization`
const DOWN_WINDOW: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub min: i32,
    pub max: i32,
    pub tolerance: Tolerance,
    pub pacing: Pacing,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pacing {
    /// Without `behavior`: the highest proposal of five minutes, and at most twice the count, or 4, in one sync.
    Classic,
    Behavior {
        up: Pace,
        down: Pace,
    },
}

/// One direction of `behavior`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pace {
    pub window: SignedDuration,
    pub selection: Selection,
    pub policies: Vec<Policy>,
}

impl Settings {
    /// `None` unless both bounds are known. A `behavior` that was not seen is taken to be absent.
    pub fn of(hpa: &Hpa) -> Option<Self> {
        let (min, max) = hpa.bounds()?;
        Some(Self { min, max, tolerance: Tolerance::of(hpa.behavior()), pacing: Pacing::of(hpa.behavior()) })
    }
}

impl Tolerance {
    pub fn of(behavior: Option<&Behavior>) -> Self {
        let stated = |direction| {
            let rules = behavior?.rules(direction)?;
            Some(float(milli(rules.tolerance.as_ref()?)?) / 1000.0)
        };
        let default = Self::default();
        Self { down: stated(Direction::Down).unwrap_or(default.down), up: stated(Direction::Up).unwrap_or(default.up) }
    }
}

impl Pacing {
    pub fn of(behavior: Option<&Behavior>) -> Self {
        let Some(behavior) = behavior else { return Self::Classic };
        let each_sync = |unit, value| Policy { unit, value, period_seconds: 15 };
        let (four_pods, all_pods) = (each_sync(PolicyUnit::Pods, 4), each_sync(PolicyUnit::Percent, 100));
        Self::Behavior {
            up: Pace::of(behavior.up.as_ref(), SignedDuration::ZERO, vec![four_pods, all_pods.clone()]),
            down: Pace::of(behavior.down.as_ref(), DOWN_WINDOW, vec![all_pods]),
        }
    }

    pub fn pace(&self, direction: Direction) -> Option<&Pace> {
        match (self, direction) {
            (Self::Classic, _) => None,
            (Self::Behavior { up, .. }, Direction::Up) => Some(up),
            (Self::Behavior { down, .. }, Direction::Down) => Some(down),
        }
    }

    pub fn forbids(&self, direction: Direction) -> bool {
        self.pace(direction).is_some_and(|pace| pace.selection == Selection::Disabled)
    }

    /// The stabilization window.
    pub fn window(&self, direction: Direction) -> SignedDuration {
        let classic = if direction == Direction::Down { DOWN_WINDOW } else { SignedDuration::ZERO };
        self.pace(direction).map_or(classic, |pace| pace.window)
    }
}

impl Pace {
    fn of(rules: Option<&ScalingRules>, window: SignedDuration, policies: Vec<Policy>) -> Self {
        let rules = rules.cloned().unwrap_or_default();
        Self {
            window: rules.window_seconds.map_or(window, |seconds| SignedDuration::from_secs(seconds.into())),
            selection: rules.selection.unwrap_or(Selection::Max),
            policies: rules.policies.unwrap_or(policies),
        }
    }

    /// For how long a rescale counts against its policies.
    pub fn longest_period(&self) -> SignedDuration {
        self.policies.iter().map(Policy::period).max().unwrap_or_default()
    }
}
