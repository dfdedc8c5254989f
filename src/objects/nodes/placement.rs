//! What a pod asks of its node. Preferences are left out: they never keep a pod off one.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;

use super::{Effect, Taint};
use crate::base::{Selector, Text, may_be_same};

#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub tolerations: Box<[Toleration]>,
    /// `None` for the many pods that have none.
    pub constraints: Option<Box<Constraints>>,
    pub priority: i32,
    pub grace_seconds: u32,
    /// False for `describe`, which leaves affinity out.
    pub is_whole: bool,
}

impl Placement {
    pub fn constraints(&self) -> &Constraints {
        static NONE: LazyLock<Constraints> = LazyLock::new(Constraints::default);
        self.constraints.as_deref().unwrap_or_else(|| &NONE)
    }

    /// The first of these taints that keeps the pod away.
    pub fn repelled_by<'a>(&self, taints: impl IntoIterator<Item = &'a Taint>) -> Option<&'a Taint> {
        let is_tolerated = |taint: &Taint| self.tolerations.iter().any(|toleration| toleration.covers(taint));
        taints.into_iter().find(|taint| taint.effect != Effect::PreferNoSchedule && !is_tolerated(taint))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constraints {
    pub node_selector: Selector,
    /// A node must match one of these, if there are any.
    pub node_affinity: Vec<NodeTerm>,
    pub affinity: Vec<PodTerm>,
    pub anti_affinity: Vec<PodTerm>,
    pub spread: Vec<Spread>,
    pub host_ports: Vec<HostPort>,
    /// Names of PersistentVolumeClaims.
    pub claims: Vec<Text>,
    pub local_volumes: Vec<LocalVolume>,
    pub scheduling_gates: Vec<Text>,
    /// Dynamic resource allocation, whose devices no node object shows.
    pub claims_devices: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toleration {
    /// Empty for every key.
    pub key: Text,
    /// `None` for every value.
    pub value: Option<Text>,
    /// `None` for every effect.
    pub effect: Option<Effect>,
}

impl Toleration {
    fn covers(&self, taint: &Taint) -> bool {
        (self.key.is_empty() || self.key == taint.key)
            && self.value.as_ref().is_none_or(|value| *value == taint.value)
            && self.effect.is_none_or(|effect| effect == taint.effect)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeTerm {
    pub labels: Selector,
    /// Only `metadata.name` is a valid field.
    pub fields: Selector,
}

impl fmt::Display for NodeTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.labels.0.iter().chain(&self.fields.0).format(","))
    }
}

/// Some pods, and the label whose value makes two nodes one place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodTerm {
    pub selector: Selector,
    pub topology_key: Text,
    /// With neither of these two, the pod's own namespace.
    pub namespaces: Vec<Text>,
    pub namespace_selector: Option<Selector>,
    /// `matchLabelKeys`: labels on which the pods must agree with this one.
    pub shared_labels: Vec<Text>,
}

/// A topology spread constraint with `DoNotSchedule`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spread {
    pub term: PodTerm,
    pub max_skew: usize,
    pub min_domains: usize,
    pub honours_affinity: bool,
    pub honours_taints: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPort {
    pub port: u16,
    pub protocol: Text,
    /// `None` for every address.
    pub address: Option<Text>,
}

impl HostPort {
    pub fn clashes_with(&self, other: &Self) -> bool {
        (self.port, &self.protocol) == (other.port, &other.protocol)
            && may_be_same(self.address.as_ref(), other.address.as_ref())
    }
}

/// A `hostPath` or an `emptyDir`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalVolume {
    pub name: Text,
    pub is_host_path: bool,
    pub is_in_memory: bool,
}
