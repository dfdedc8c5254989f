//! Karpenter's resources.

use jiff::SignedDuration;

use super::Taint;
use crate::base::{Moment, Portion, Selector, Text};
use crate::objects::{Meta, ResourceList, impl_object};

#[derive(Clone, Debug)]
pub struct NodePool {
    pub meta: Meta,
    /// `consolidationPolicy: WhenEmpty`.
    pub removes_only_empty: bool,
    /// `None` for `Never`.
    pub consolidate_after: Option<SignedDuration>,
    pub budgets: Vec<DisruptionBudget>,
    pub limits: ResourceList,
    /// What its nodes add up to.
    pub resources: ResourceList,
    /// The labels that its nodes can have.
    pub requirements: Selector,
    pub taints: Vec<Taint>,
    pub weight: u32,
    pub is_unready: bool,
}
impl_object!(NodePool);

#[derive(Clone, Debug)]
pub struct DisruptionBudget {
    pub nodes: Portion,
    /// Empty for every reason.
    pub reasons: Vec<Text>,
    /// A cron schedule in UTC, and how long the budget applies from each start.
    pub window: Option<(Text, SignedDuration)>,
}

#[derive(Clone, Debug)]
pub struct NodeClaim {
    pub meta: Meta,
    pub node: Option<Text>,
    /// Whether it shows that no machine has joined the cluster for it.
    pub is_unregistered: bool,
    /// Why the cloud gave it no machine.
    pub launch_error: Option<Text>,
    /// When a pod last came or went, from which `consolidateAfter` counts.
    pub last_pod_event: Option<Moment>,
}
impl_object!(NodeClaim);

impl NodePool {
    /// On its nodes, with its name.
    pub const LABEL: &str = "karpenter.sh/nodepool";
}
