//! `spec.behavior`, as written. `controllers::hpa` fills in the defaults.

use std::fmt;

use jiff::SignedDuration;

use crate::base::{Quantity, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Up,
    Down,
}

impl Direction {
    pub fn of(from: i32, to: i32) -> Self {
        if to > from { Self::Up } else { Self::Down }
    }

    /// Its key under `behavior`.
    pub fn field(self) -> &'static str {
        match self {
            Self::Up => "scaleUp",
            Self::Down => "scaleDown",
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Up => "up",
            Self::Down => "down",
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Behavior {
    pub up: Option<ScalingRules>,
    pub down: Option<ScalingRules>,
    /// What it lacks may have been cut from a paste.
    pub is_partial: bool,
}

impl Behavior {
    pub fn rules(&self, direction: Direction) -> Option<&ScalingRules> {
        match direction {
            Direction::Up => self.up.as_ref(),
            Direction::Down => self.down.as_ref(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ScalingRules {
    /// For `Meta::cite`: `spec.behavior.scaleUp`.
    pub path: String,
    pub window_seconds: Option<i32>,
    pub selection: Option<Selection>,
    /// `None` takes the default policies; an empty list is refused.
    pub policies: Option<Vec<Policy>>,
    pub tolerance: Option<Quantity>,
}

/// `selectPolicy`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    Max,
    Min,
    Disabled,
    Invalid(Text),
}

/// At most `value` pods or percent in each period. Numbers that are left out are 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    pub unit: PolicyUnit,
    pub value: i32,
    pub period_seconds: i32,
}

impl Policy {
    pub fn period(&self) -> SignedDuration {
        SignedDuration::from_secs(self.period_seconds.into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PolicyUnit {
    Pods,
    Percent,
    Invalid(Text),
}
