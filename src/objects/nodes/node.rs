//! Nodes, and the volumes that only some of them can reach.

use std::fmt;

use jiff::Timestamp;

use super::{NodePool, NodeTerm};
use crate::base::{ObjectRef, Text};
use crate::objects::{Condition, Meta, ResourceList, impl_object};

#[derive(Clone, Debug)]
pub struct Node {
    pub meta: Meta,
    pub taints: Vec<Taint>,
    pub is_cordoned: bool,
    pub provider_id: Option<Text>,
    pub allocatable: ResourceList,
    pub ready: Option<Condition>,
    pub kubelet: Option<super::Version>,
    /// Whether that is a release of GKE, such as `v1.31.4-gke.100`.
    pub is_gke_release: bool,
    /// The table of pods in `kubectl describe node`.
    pub listed_pods: Vec<ListedPod>,
    /// The sums under that table.
    pub requested: ResourceList,
}
impl_object!(Node);

impl Node {
    pub fn name(&self) -> &str {
        &self.meta.id.name
    }

    pub fn is_unready(&self) -> bool {
        self.ready.as_ref().is_some_and(|ready| ready.holds != Some(true))
    }

    pub fn taint(&self, key: &str) -> Option<&Taint> {
        self.taints.iter().find(|taint| taint.key == key)
    }

    /// The Karpenter NodePool that made it.
    pub fn node_pool(&self) -> Option<&str> {
        [NodePool::LABEL, "karpenter.sh/provisioner-name"].iter().find_map(|key| self.meta.labels.get(key))
    }

    /// The taint of an autoscaler that is draining it.
    pub fn leaving_taint(&self) -> Option<&Taint> {
        [Taint::TO_BE_DELETED, Taint::DISRUPTED, "karpenter.sh/disruption"].iter().find_map(|key| self.taint(key))
    }
}

#[derive(Clone, Debug)]
pub struct ListedPod {
    pub id: ObjectRef,
    pub requests: ResourceList,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Taint {
    pub key: Text,
    pub value: Text,
    pub effect: Effect,
}

impl Taint {
    /// cluster-autoscaler's mark on a node that it finds unneeded.
    pub const DELETION_CANDIDATE: &str = "DeletionCandidateOfClusterAutoscaler";
    pub const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";
    /// Karpenter is draining the node.
    pub const DISRUPTED: &str = "karpenter.sh/disrupted";

    /// When cluster-autoscaler set one of its own taints.
    pub fn since(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.value.parse().ok()?).ok()
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{:?}", self.key, self.value, self.effect)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

/// A PersistentVolume.
#[derive(Clone, Debug)]
pub struct Volume {
    pub meta: Meta,
    /// A node must match one of these, if there are any.
    pub reach: Vec<NodeTerm>,
}
impl_object!(Volume);

/// A PersistentVolumeClaim.
#[derive(Clone, Debug)]
pub struct Claim {
    pub meta: Meta,
    pub volume: Option<Text>,
}
impl_object!(Claim);
