//! What cluster-autoscaler knows of its groups.

use jiff::Timestamp;

use super::Closure;
use crate::base::{Origin, Text};
use crate::objects::{Meta, impl_object};

/// What cluster-autoscaler writes to its ConfigMap in every loop.
#[derive(Clone, Debug)]
pub struct Status {
    pub meta: Meta,
    pub time: Option<Timestamp>,
    /// YAML from 1.30 on, text before.
    pub is_yaml: bool,
    pub is_initializing: bool,
    /// Too many nodes are unready, so all scaling has stopped.
    pub is_unhealthy: bool,
    pub registered: Option<usize>,
    pub ready: Option<usize>,
    pub groups: Vec<GroupStatus>,
}
impl_object!(Status);

impl Status {
    /// Whether it has counted the nodes, and found no group to put them in.
    pub fn knows_no_group(&self) -> bool {
        self.registered.is_some() && self.groups.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct GroupStatus {
    pub name: Text,
    pub registered: Option<usize>,
    /// The size that the cloud was asked for.
    pub target: Option<usize>,
    pub min: Option<usize>,
    pub max: Option<usize>,
    /// Why it may not grow, its maximum aside.
    pub trouble: Option<Closure>,
    /// How many of its nodes are unneeded.
    pub candidates: Option<usize>,
    /// How many of its machines are overdue to become nodes.
    pub long_unregistered: Option<usize>,
    pub origin: Origin,
}

impl GroupStatus {
    /// With nothing else known.
    pub fn named(name: &str, origin: Origin) -> Self {
        let [registered, target, min, max, candidates, long_unregistered] = [None; 6];
        Self { name: name.into(), registered, target, min, max, trouble: None, candidates, long_unregistered, origin }
    }

    /// The size that the autoscaler holds against the minimum, and that minimum.
    pub fn size_and_min(&self) -> Option<(usize, usize)> {
        self.target.or(self.registered).zip(self.min)
    }

    pub fn is_at_min(&self) -> bool {
        self.size_and_min().is_some_and(|(size, min)| size <= min)
    }

    pub fn is_at_max(&self) -> bool {
        self.target.zip(self.max).is_some_and(|(size, max)| size >= max)
    }
}

/// A Cluster API `MachineDeployment` as a node group, under that object's name.
#[derive(Clone, Debug)]
pub struct MachineGroup {
    pub meta: Meta,
    pub size: Option<usize>,
    pub min: Option<usize>,
    pub max: Option<usize>,
}
impl_object!(MachineGroup);

impl MachineGroup {
    /// As the autoscaler would report it. It takes only those that have both limits.
    pub fn status(&self) -> Option<GroupStatus> {
        let named = GroupStatus::named(&format!("MachineDeployment/{}", self.meta.id), self.meta.origin.clone());
        Some(GroupStatus { min: Some(self.min?), max: Some(self.max?), target: self.size, ..named })
    }
}

/// The priority expander's ConfigMap.
#[derive(Clone, Debug)]
pub struct Priorities {
    pub meta: Meta,
    /// Each priority, with a pattern for the names of groups.
    pub patterns: Vec<(i64, regex::Regex)>,
}
impl_object!(Priorities);

impl Priorities {
    pub const NAME: &str = "cluster-autoscaler-priority-expander";
}
