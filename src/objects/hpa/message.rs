//! What the HPA controller says in events, logs and conditions.

use std::fmt;

use super::{MetricId, SourceType};
use crate::base::{Kind, ObjectRef, Text};

#[derive(Clone, Debug, PartialEq)]
pub enum HpaMessage {
    /// Only log lines have `from`.
    Rescaled { from: Option<i32>, to: i32, reason: RescaleReason },
    /// The subject is the HPA, or in the controller's log its target.
    Failed {
        failure: Failure,
        /// Whether other metrics were read, where the message says.
        is_partial: Option<bool>,
    },
    /// Someone else wrote the HPA while the controller was updating its status. The sync itself was done.
    StatusConflict,
    /// A record of GKE's decision log names the HPA's target.
    Targets(ObjectRef),
    /// A record of GKE's decision log: one metric's reading and target, as kubectl prints them, and its proposal.
    Proposed { metric: MetricId, current: Text, target: Text, replicas: i32 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RescaleReason {
    AboveTarget(MetricId),
    /// Worded before the windows apply, so the count may even have risen.
    AllBelowTarget,
    AboveMaximum,
    BelowMinimum,
    /// The controller's own, where an earlier recommendation moved the count.
    Blank,
    /// Not in this record, or cut off.
    Unstated,
}

impl fmt::Display for RescaleReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AboveTarget(metric) => write!(f, "{metric} above target"),
            Self::AllBelowTarget => f.write_str("all metrics below target"),
            Self::AboveMaximum => f.write_str("the count was above maxReplicas"),
            Self::BelowMinimum => f.write_str("the count was below minReplicas"),
            Self::Blank | Self::Unstated => f.write_str("no reason given"),
        }
    }
}

/// Why a sync stopped, or went on without one metric.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    TargetNotFound(Option<NamedTarget>),
    /// The cluster serves no such kind, as spelt, in this API group. Either may have been cut off.
    KindNotServed {
        kind: Option<Text>,
        group: Option<Text>,
    },
    /// The kind is served, but not its `/scale`, or not this object's.
    NoScale,
    /// `None` where the message is missing, or ends before its cause.
    ScaleUnreadable(Option<Refusal>),
    ScaleUnwritable(Option<Refusal>),
    /// Someone else wrote the target in the same instant; the next sync tries again.
    WriteConflict(Option<NamedTarget>),
    BadSelector,
    /// These HPAs, by name, select the same pods. None is named where the message was cut short.
    SharedPods(Vec<Text>),
    Metric(MetricId, MetricFailure),
}

/// An HPA's target, as an error of the API server names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedTarget {
    pub kind: Kind,
    pub name: Text,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// In the API server's words.
    pub error: Text,
    pub target: Option<NamedTarget>,
}

impl Failure {
    pub fn target(&self) -> Option<&NamedTarget> {
        match self {
            Self::TargetNotFound(target) | Self::WriteConflict(target) => target.as_ref(),
            Self::ScaleUnreadable(refusal) | Self::ScaleUnwritable(refusal) => refusal.as_ref()?.target.as_ref(),
            _ => None,
        }
    }

    pub fn target_kind(&self) -> Option<Kind> {
        match self {
            Self::KindNotServed { kind, .. } => kind.as_deref().map(Kind::new),
            _ => self.target().map(|target| target.kind.clone()),
        }
    }

    /// Whether its message is missing, or ends before its cause.
    pub fn is_unstated(&self) -> bool {
        matches!(
            self,
            Self::ScaleUnreadable(None) | Self::ScaleUnwritable(None) | Self::Metric(_, MetricFailure::Unstated)
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MetricFailure {
    /// Up to 1.25 only the resource is named. The pod comes last, so its name may have been cut off.
    MissingRequest {
        resource: Text,
        container: Option<Text>,
        pod: Option<Text>,
    },
    /// The requests total 0, or the samples match no pod.
    NoKnownPods,
    NoReadyPods,
    NoPods,
    /// A pod lacks it; or, up to Kubernetes 1.31, it does not run there.
    NoSuchContainer(Text),
    /// The API answers with an empty list.
    NoSamples,
    /// The adapter is up, and has no such series.
    NoSuchMetric,
    /// 404, as an API that is absent answers, and as some adapters do for a metric that they lack.
    NotFound,
    ApiAbsent,
    ApiDown,
    /// The controller may not read the API, as this user; or the API does not take its credentials.
    ApiForbidden(Option<Text>),
    /// The message is missing, or ends before its cause.
    Unstated,
    /// In the controller's words.
    Other(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MetricsApi {
    Resource,
    Custom,
    External,
}

impl MetricsApi {
    pub const ALL: [Self; 3] = [Self::Resource, Self::Custom, Self::External];

    pub fn serving(source: SourceType) -> Self {
        match source {
            SourceType::Resource | SourceType::ContainerResource => Self::Resource,
            SourceType::Pods | SourceType::Object => Self::Custom,
            SourceType::External => Self::External,
        }
    }

    pub fn group(self) -> &'static str {
        match self {
            Self::Resource => "metrics.k8s.io",
            Self::Custom => "custom.metrics.k8s.io",
            Self::External => "external.metrics.k8s.io",
        }
    }

    /// Whether the resource metrics API measures this.
    pub fn samples(resource: &str) -> bool {
        matches!(resource, "cpu" | "memory")
    }
}

impl fmt::Display for MetricsApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Resource => "resource metrics API",
            Self::Custom => "custom metrics API",
            Self::External => "external metrics API",
        })
    }
}
