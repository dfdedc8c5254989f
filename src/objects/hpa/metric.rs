//! One entry of `spec.metrics`, with its entry of `status.currentMetrics`.

use std::fmt;

use super::MetricsApi;
use crate::base::{Kind, Known, Quantity, Text, may_be_same};

/// A metric's `type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceType {
    Resource,
    ContainerResource,
    Pods,
    Object,
    External,
}

impl SourceType {
    pub const ALL: [Self; 5] = [Self::Resource, Self::ContainerResource, Self::Pods, Self::Object, Self::External];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|source| source.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// The key of the block that describes a metric of this type.
    pub fn field(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Resource => ("Resource", "resource"),
            Self::ContainerResource => ("ContainerResource", "containerResource"),
            Self::Pods => ("Pods", "pods"),
            Self::Object => ("Object", "object"),
            Self::External => ("External", "external"),
        }
    }

    pub fn is_resource(self) -> bool {
        matches!(self, Self::Resource | Self::ContainerResource)
    }
}

/// Which metric, as far as a table or a message shows it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MetricId {
    pub source: Option<SourceType>,
    /// `cpu`, `memory`, or a custom or external metric's name.
    pub name: Option<Text>,
}

impl MetricId {
    pub fn new(source: SourceType, name: &str) -> Self {
        Self { source: Some(source), name: Some(name.into()) }
    }

    /// Whether nothing that both show tells them apart.
    pub fn may_be(&self, other: &Self) -> bool {
        may_be_same(self.source, other.source) && may_be_same(self.name.as_ref(), other.name.as_ref())
    }

    /// The resource's name, for a metric of pods' or containers' resources.
    pub fn resource(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| self.source.is_some_and(SourceType::is_resource))
    }
}

/// As prose has it: `CPU`, `memory`, `queue_depth`.
impl fmt::Display for MetricId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.name.as_deref() {
            Some("cpu") => "CPU",
            Some(name) => name,
            None => "the metric",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub id: MetricId,
    /// `type` as written, valid or not.
    pub written_type: Option<Text>,
    /// The blocks that the entry has. The API server wants just that of its type.
    pub blocks: Vec<SourceType>,
    /// Of a ContainerResource metric.
    pub container: Option<Text>,
    /// Of an Object metric.
    pub described: Option<Box<(Kind, Text)>>,
    pub target: MetricTarget,
    /// Absent where kubectl prints `<unknown>`; unknown in a manifest.
    pub current: Known<Reading>,
    /// For `Meta::cite`: `spec.metrics.0`, or where an older version has it.
    pub path: String,
    /// Not written: the CPU target of an HPA without metrics.
    pub is_default: bool,
}

impl Metric {
    /// What the controller aims at. A set `averageValue` decides, not `target.type`, except for an Object metric.
    pub fn goal(&self) -> Option<Goal<'_>> {
        let target = &self.target;
        let utilization = target.utilization.as_ref().map(|percent| Goal::Utilization(percent.value));
        let average = target.average_value.as_ref().map(|amount| Goal::Average(&amount.value));
        let total = target.value.as_ref().map(|amount| Goal::Total(&amount.value));
        match self.id.source {
            Some(SourceType::Resource | SourceType::ContainerResource) => average.or(utilization),
            Some(SourceType::Pods) => average,
            Some(SourceType::Object) if target.known_type() == Some(TargetType::Value) => total,
            Some(SourceType::Object) if target.known_type() == Some(TargetType::AverageValue) => average,
            Some(SourceType::Object | SourceType::External) => average.or(total),
            None => average.or(utilization).or(total),
        }
    }

    pub fn is_read(&self) -> bool {
        self.current.get().is_some()
    }

    /// Whether it is one figure, and not one for each pod.
    pub fn has_one_value(&self) -> bool {
        matches!(self.id.source, Some(SourceType::Object | SourceType::External))
    }

    pub fn api(&self) -> Option<MetricsApi> {
        self.id.source.map(MetricsApi::serving)
    }

    /// The field that holds the goal, for `Meta::cite`.
    pub fn goal_path(&self) -> &str {
        let path = match self.goal() {
            Some(Goal::Utilization(_)) => self.target.utilization.as_ref().map(|field| &field.path),
            Some(Goal::Average(_)) => self.target.average_value.as_ref().map(|field| &field.path),
            Some(Goal::Total(_)) => self.target.value.as_ref().map(|field| &field.path),
            None => None,
        };
        path.unwrap_or(&self.path)
    }

    /// The resource whose requests this metric is a percentage of.
    pub fn utilization_of(&self) -> Option<&str> {
        self.id.resource().filter(|_| matches!(self.goal(), Some(Goal::Utilization(_))))
    }
}

/// A metric's `target`, as written.
#[derive(Clone, Debug, Default)]
pub struct MetricTarget {
    /// `target.type`, valid or not. Versions before v2beta2 have none.
    pub written_type: Option<Text>,
    pub utilization: Option<Written<i32>>,
    pub average_value: Option<Box<Written<Quantity>>>,
    pub value: Option<Box<Written<Quantity>>>,
}

impl MetricTarget {
    /// Where it is written, and valid.
    pub fn known_type(&self) -> Option<TargetType> {
        let all = [TargetType::Utilization, TargetType::AverageValue, TargetType::Value];
        all.into_iter().find(|known| self.written_type.as_deref() == Some(known.name()))
    }

    pub fn amounts(&self) -> impl Iterator<Item = &Written<Quantity>> {
        self.average_value.iter().chain(&self.value).map(Box::as_ref)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetType {
    Utilization,
    AverageValue,
    Value,
}

impl TargetType {
    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// The key that holds a target, or a reading, of this type.
    pub fn field(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Utilization => ("Utilization", "averageUtilization"),
            Self::AverageValue => ("AverageValue", "averageValue"),
            Self::Value => ("Value", "value"),
        }
    }
}

/// A value, and its place for `Meta::cite`, which differs between API versions.
#[derive(Clone, Debug)]
pub struct Written<T> {
    pub value: T,
    pub path: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Goal<'a> {
    /// A percentage of the pods' requests.
    Utilization(i32),
    /// An amount for each pod.
    Average(&'a Quantity),
    /// An amount that is not divided among the pods.
    Total(&'a Quantity),
}

/// What the controller last measured.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub utilization: Option<i32>,
    pub average_value: Option<Quantity>,
    pub value: Option<Box<Quantity>>,
    pub line: Option<u64>,
}
