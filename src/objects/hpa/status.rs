//! An HPA's three conditions. One that the last sync did not reach keeps its old value.

use super::{Direction, Failure};
use crate::base::Moment;
use crate::objects::Condition;

#[derive(Clone, Debug, Default)]
pub struct HpaStatus {
    pub last_scale: Option<Moment>,
    /// `AbleToScale`.
    pub ability: Option<Box<Reported<Ability>>>,
    /// `ScalingActive`.
    pub activity: Option<Box<Reported<Activity>>>,
    /// `ScalingLimited`.
    pub limited: Option<Box<Reported<Limited>>>,
}

impl HpaStatus {
    pub const ABILITY: &str = "AbleToScale";
    pub const ACTIVITY: &str = "ScalingActive";
    pub const LIMITED: &str = "ScalingLimited";

    /// The two conditions that say whether it works.
    pub fn health(&self) -> impl Iterator<Item = &Condition> {
        let ability = self.ability.iter().map(|said| &said.condition);
        ability.chain(self.activity.iter().map(|said| &said.condition))
    }

    pub fn shows_health(&self) -> bool {
        self.health().next().is_some()
    }
}

/// A condition and its meaning.
#[derive(Clone, Debug)]
pub struct Reported<T> {
    pub meaning: T,
    pub condition: Condition,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ability {
    /// The sync read the target's scale, and did not get as far as the windows.
    ScaleRead,
    Rescaled,
    /// No window intervened.
    Ready,
    /// A stabilization window holds back a step in this direction.
    Stabilized(Direction),
    /// Before 1.12, the controller paused after each rescale.
    Pausing,
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The metrics gave a count.
    Computed,
    /// The target is at 0.
    Disabled,
    Failed(Failure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limited {
    No,
    ByMinimum,
    ByMaximum,
    ByRate(Direction),
}
