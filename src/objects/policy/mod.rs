//! A namespace's constraints on its pods: limit ranges, quotas and disruption budgets.

use std::cmp::Ordering;
use std::fmt;

use super::{Meta, ResourceList, impl_object};
use crate::base::{Portion, Selector, Text};

#[derive(Clone, Debug)]
pub struct LimitRange {
    pub meta: Meta,
    pub limits: Vec<Limit>,
}
impl_object!(LimitRange);

#[derive(Clone, Debug)]
pub struct Limit {
    /// `Container`, `Pod` or `PersistentVolumeClaim`.
    pub applies_to: Text,
    pub min: ResourceList,
    pub max: ResourceList,
    pub default_limit: ResourceList,
    pub default_request: ResourceList,
    pub max_ratio: ResourceList,
}

#[derive(Clone, Debug)]
pub struct Quota {
    pub meta: Meta,
    pub hard: ResourceList,
    pub used: ResourceList,
    /// Whether scopes limit it to some pods.
    pub is_scoped: bool,
}
impl_object!(Quota);

/// A PodDisruptionBudget.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each tells of another field")]
pub struct Budget {
    pub meta: Meta,
    /// `None` matches no pod, or was not shown.
    pub selector: Option<Selector>,
    /// Whether it was written empty, which matches every pod only since `policy/v1`.
    pub has_empty_selector: bool,
    pub min_available: Option<Portion>,
    pub max_unavailable: Option<Portion>,
    /// Whether one of them is a string, which in a manifest must be a percentage.
    pub has_text_amount: bool,
    /// Whether it is known to have neither.
    pub has_no_amount: bool,
    /// `unhealthyPodEvictionPolicy: AlwaysAllow`: a pod that is not ready may go even when no disruption is allowed.
    pub frees_unready_pods: bool,
    pub disruptions_allowed: Option<i32>,
    pub current_healthy: Option<i32>,
    pub desired_healthy: Option<i32>,
    /// The counts of all the workloads that it covers.
    pub expected_pods: Option<i32>,
}
impl_object!(Budget);

/// A list of a [`Limit`]. Of one resource, each amount may be at most the next in this order; the ratio is no amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LimitList {
    Min,
    DefaultRequest,
    Default,
    Max,
    MaxRatio,
}

impl LimitList {
    pub fn key(self) -> &'static str {
        match self {
            Self::Min => "min",
            Self::DefaultRequest => "defaultRequest",
            Self::Default => "default",
            Self::Max => "max",
            Self::MaxRatio => "maxLimitRequestRatio",
        }
    }
}

impl fmt::Display for LimitList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.key())
    }
}

impl Limit {
    pub fn lists(&self) -> [(LimitList, &ResourceList); 5] {
        [
            (LimitList::Min, &self.min),
            (LimitList::DefaultRequest, &self.default_request),
            (LimitList::Default, &self.default_limit),
            (LimitList::Max, &self.max),
            (LimitList::MaxRatio, &self.max_ratio),
        ]
    }

    /// The lists whose amounts may not be below this one's (`Greater`), or not above them (`Less`).
    pub fn beyond(&self, list: LimitList, side: Ordering) -> impl Iterator<Item = (LimitList, &ResourceList)> {
        let is_beyond =
            move |other: LimitList| ![list, other].contains(&LimitList::MaxRatio) && other.cmp(&list) == side;
        self.lists().into_iter().filter(move |(other, _)| is_beyond(*other))
    }
}

impl Budget {
    /// Those that it has, by their fields.
    pub fn amounts(&self) -> impl Iterator<Item = (&'static str, &Portion)> {
        let fields = [("minAvailable", &self.min_available), ("maxUnavailable", &self.max_unavailable)];
        fields.into_iter().filter_map(|(field, amount)| Some((field, amount.as_ref()?)))
    }
}

impl Quota {
    /// For [`Meta::cite`].
    pub fn path_of(key: &str) -> String {
        format!("spec.hard.{key}")
    }
}

impl LimitRange {
    /// For [`Meta::cite`].
    pub fn path_of(index: usize, list: LimitList, resource: &str) -> String {
        format!("spec.limits.{index}.{list}.{resource}")
    }
}
