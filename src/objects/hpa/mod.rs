//! HorizontalPodAutoscalers, what their controller says, and what it reads.

mod behavior;
mod message;
mod metric;
mod status;
mod surroundings;

pub use behavior::{Behavior, Direction, Policy, PolicyUnit, ScalingRules, Selection};
pub use message::{Failure, HpaMessage, MetricFailure, MetricsApi, NamedTarget, Refusal, RescaleReason};
pub use metric::{Goal, Metric, MetricId, MetricTarget, Reading, SourceType, TargetType, Written};
pub use status::{Ability, Activity, HpaStatus, Limited, Reported};
pub use surroundings::{ApiService, Outage, PodMetrics, Vpa, VpaPolicy};

use super::{FieldOwner, Meta, Target, impl_object};
use crate::base::{Known, Origin, Selector, Text};

pub const DEFAULT_MINIMUM: i32 = 1;
/// Among [`Hpa::mistyped_fields`], the value of a list that was written as a map.
pub const NOT_A_LIST: &str = "a map";

/// An HPA of any API version, in the shape of `autoscaling/v2`.
///
/// An audit log has one for each rescale and failure, so the parts that are large and often absent are boxed.
#[derive(Clone, Debug)]
pub struct Hpa {
    pub meta: Meta,
    pub target: Option<Target>,
    /// `scaleTargetRef.kind` as written, whose capitals matter.
    pub target_kind: Option<Text>,
    pub min: Known<i32>,
    pub max: Known<i32>,
    /// The metrics in force, as far as they were shown: where none is written, the default.
    pub metrics: Vec<Metric>,
    /// False where a table cut the list short, or the evidence does not show it.
    pub has_all_metrics: bool,
    /// By the name of each External metric that has one. `describe` shows none.
    pub external_selectors: Vec<(Text, Selector)>,
    pub behavior: Known<Box<Behavior>>,
    pub applied_bounds: Option<Box<AppliedBounds>>,
    /// The managedFields entries that own a bound; none where they were hidden.
    pub bound_owners: Vec<BoundOwner>,
    /// Fields of a manifest that its API version does not have.
    pub stray_fields: Vec<StrayField>,
    /// Whole-number fields of a manifest that hold something else, as JSON spells it: `"70%"`, `0.7`, `"2"`.
    pub mistyped_fields: Vec<Written<Text>>,
    /// The target's count before the last sync's rescale.
    pub current_replicas: Option<i32>,
    pub desired_replicas: Option<i32>,
    pub status: HpaStatus,
}
impl_object!(Hpa, target);

impl Hpa {
    /// The minimum in force.
    pub fn minimum(&self) -> Option<i32> {
        self.min.or_default_to(DEFAULT_MINIMUM)
    }

    pub fn maximum(&self) -> Option<i32> {
        self.max.value()
    }

    pub fn bounds(&self) -> Option<(i32, i32)> {
        self.minimum().zip(self.maximum())
    }

    pub fn behavior(&self) -> Option<&Behavior> {
        self.behavior.get().map(Box::as_ref)
    }

    /// The target's count as the last sync found it. The 0 of an empty status is no count, but a table, which hides the
    /// conditions, shows by a reading that the HPA has synced.
    pub fn synced_count(&self) -> Option<i32> {
        let has_synced = self.status.activity.is_some() || self.metrics.iter().any(Metric::is_read);
        self.current_replicas.filter(|count| *count > 0 || has_synced)
    }

    /// The nearest count within the bounds.
    pub fn bounded(&self, count: i32) -> Option<i32> {
        Some(count.max(self.minimum()?).min(self.maximum()?))
    }

    /// The bound that a count lies beyond. A sync corrects that, and reads no metric.
    pub fn violated_bound(&self, count: i32) -> Option<i32> {
        self.minimum().filter(|min| count < *min).or(self.maximum().filter(|max| count > *max))
    }

    /// Whether the last sync chose another count than it found. A status leaves out a count of 0.
    pub fn is_rescaling(&self) -> bool {
        self.current_replicas.unwrap_or(0) != self.desired_replicas.unwrap_or(0)
    }

    /// Those that are written.
    pub fn scaling_rules(&self) -> impl Iterator<Item = (Direction, &ScalingRules)> {
        [Direction::Up, Direction::Down]
            .into_iter()
            .filter_map(|direction| Some((direction, self.behavior()?.rules(direction)?)))
    }
}

/// The bounds that the last client-side apply held.
#[derive(Clone, Debug)]
pub struct AppliedBounds {
    pub min: Option<i32>,
    pub max: Option<i32>,
    pub origin: Origin,
}

impl AppliedBounds {
    pub fn minimum(&self) -> i32 {
        self.min.unwrap_or(DEFAULT_MINIMUM)
    }
}

#[derive(Clone, Debug)]
pub struct BoundOwner {
    pub entry: FieldOwner,
    pub owns_min: bool,
    pub owns_max: bool,
}

/// A field that the API server refuses under strict validation, and otherwise drops without a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StrayField {
    pub name: Text,
    /// Unless it is a list or a map.
    pub value: Option<Text>,
    /// For [`Meta::cite`].
    pub path: String,
    /// The layout in which it would be right.
    pub belongs_to: Option<Shape>,
    /// The field that it is a misspelling of, or a misplaced copy.
    pub meant: Option<&'static str>,
}

/// The three layouts that HPAs have had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One CPU target, and all else in annotations.
    V1,
    /// Flat metrics, and no behavior.
    V2Beta1,
    /// v2beta2 too.
    V2,
}

impl Shape {
    /// The latest first.
    pub const ALL: [Self; 3] = [Self::V2, Self::V2Beta1, Self::V1];

    pub fn of(api_version: &str) -> Option<Self> {
        match api_version {
            "autoscaling/v2beta2" => Some(Self::V2),
            "autoscaling/v2alpha1" => Some(Self::V2Beta1),
            _ => Self::ALL.into_iter().find(|shape| shape.api_version() == api_version),
        }
    }

    /// The last that had it.
    pub fn api_version(self) -> &'static str {
        match self {
            Self::V1 => "autoscaling/v1",
            Self::V2Beta1 => "autoscaling/v2beta1",
            Self::V2 => "autoscaling/v2",
        }
    }
}
