//! What an HPA reads or competes with: pod metrics, the metrics APIs and VerticalPodAutoscalers.

use jiff::{SignedDuration, Timestamp};

use super::MetricsApi;
use crate::base::{Moment, ObjectRef, Text};
use crate::objects::{Condition, Meta, ResourceList, Target, impl_object};

/// One pod's latest sample.
#[derive(Clone, Debug)]
pub struct PodMetrics {
    pub meta: Meta,
    pub time: Option<Moment>,
    pub window: Option<SignedDuration>,
    /// Usage by container. `kubectl top pods` gives one total, without a name.
    pub containers: Vec<(Text, ResourceList)>,
}
impl_object!(PodMetrics);

impl PodMetrics {
    /// When the sample began.
    pub fn window_start(&self) -> Option<Timestamp> {
        Some(self.time?.shifted(-self.window?).at)
    }
}

#[derive(Clone, Debug)]
pub struct ApiService {
    pub meta: Meta,
    /// The Service behind it.
    pub service: Option<ObjectRef>,
    pub available: Option<Condition>,
    /// Why it is not available, if it is not.
    pub outage: Option<Outage>,
}
impl_object!(ApiService);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outage {
    NoService,
    NoReadyPod,
    /// The API server cannot reach the pod, or gets an error from it.
    Unreachable,
    /// The condition's reason, which may be empty.
    Other(Text),
}

impl ApiService {
    pub fn name_of(group: &str, version: &str) -> String {
        format!("{version}.{group}")
    }

    /// From its name.
    pub fn version_and_group(&self) -> Option<(&str, &str)> {
        self.meta.id.name.split_once('.')
    }

    pub fn serves(&self, api: MetricsApi) -> bool {
        self.version_and_group().is_some_and(|(_, group)| group == api.group())
    }
}

/// A VerticalPodAutoscaler.
#[derive(Clone, Debug)]
pub struct Vpa {
    pub meta: Meta,
    pub target: Option<Target>,
    /// Whether it changes requests, and does not just recommend; `None` if the evidence does not show it.
    pub acts: Option<bool>,
    pub policies: Vec<VpaPolicy>,
}
impl_object!(Vpa, target);

#[derive(Clone, Debug)]
pub struct VpaPolicy {
    /// `*` for every container without a policy of its own.
    pub container: Text,
    pub is_off: bool,
    /// `None` for both CPU and memory.
    pub resources: Option<Vec<Text>>,
}

impl Vpa {
    /// Whether its policies let it set this container's request. With no name: a container that no policy names.
    pub fn controls(&self, container: Option<&str>, resource: &str) -> bool {
        let named = |name| self.policies.iter().find(|policy| policy.container == name);
        container.and_then(named).or_else(|| named("*")).is_none_or(|policy| {
            !policy.is_off && policy.resources.as_ref().is_none_or(|names| names.iter().any(|name| name == resource))
        })
    }
}
