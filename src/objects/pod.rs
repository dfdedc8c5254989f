//! Pods and pod templates.

use super::nodes::Placement;
use super::{Condition, Disruption, Meta, impl_object};
use crate::base::{Known, Labels, Moment, Quantity, Text};

#[derive(Clone, Debug)]
pub struct Pod {
    pub meta: Meta,
    /// `None` for a table row.
    pub spec: Option<PodSpec>,
    pub node: Known<Text>,
    pub phase: Option<Phase>,
    /// `status.reason`, such as `Evicted`; for a table row, a STATUS that is no phase.
    pub reason: Option<Text>,
    pub message: Option<Text>,
    /// What is taking it away, or took it, by its status.
    pub disruption: Option<Box<Disruption>>,
    pub started: Option<Moment>,
    pub nominated_node: Option<Text>,
    /// Only Ready, PodScheduled and DisruptionTarget.
    pub conditions: Vec<Condition>,
    /// Only of containers that are unready or have restarted.
    pub troubled_containers: Vec<ContainerStatus>,
}
impl_object!(Pod);

impl Pod {
    pub fn condition(&self, name: &str) -> Option<&Condition> {
        Condition::named(&self.conditions, name)
    }

    pub fn disruption_target(&self) -> Option<&Condition> {
        self.condition("DisruptionTarget").filter(|target| target.holds == Some(true))
    }

    pub fn is_ready(&self) -> Option<bool> {
        self.condition("Ready").map(|ready| ready.holds == Some(true))
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Some(Phase::Succeeded | Phase::Failed))
    }

    /// Whether its controller counts it as a replica.
    pub fn is_active(&self) -> bool {
        !self.is_finished() && self.meta.deleted.is_none()
    }

    /// Whether it waits for the scheduler.
    pub fn awaits_node(&self) -> bool {
        self.phase == Some(Phase::Pending) && self.node.get().is_none() && self.meta.deleted.is_none()
    }

    pub fn unscheduled(&self) -> Option<&Condition> {
        self.condition("PodScheduled").filter(|scheduled| scheduled.holds == Some(false))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
}

/// Why a pod's containers do not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    Crashing,
    Starting,
    Other,
}

impl Stall {
    /// From a container's reason or a table's STATUS, which marks an init container with `Init:`.
    pub fn of(reason: &str) -> Self {
        match reason.trim_start_matches("Init:") {
            "CrashLoopBackOff" | "Error" | "OOMKilled" => Self::Crashing,
            "ContainerCreating" | "PodInitializing" => Self::Starting,
            progress if progress.starts_with(|c: char| c.is_ascii_digit()) => Self::Starting,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Debug)]
pub struct ContainerStatus {
    pub name: Text,
    pub restarts: u32,
    /// Such as `CrashLoopBackOff`.
    pub waiting: Option<Text>,
    /// Why it last ended, such as `OOMKilled`.
    pub last_exit: Option<Text>,
}

#[derive(Clone, Debug)]
pub struct PodTemplate {
    pub labels: Labels,
    pub annotations: Labels,
    pub spec: PodSpec,
}

#[derive(Clone, Debug)]
pub struct PodSpec {
    /// Where it lies in its document, for [`Meta::cite`]: `spec`, `spec.template.spec`, …
    pub path: &'static str,
    /// Init containers first, in their order.
    pub containers: Vec<Container>,
    /// Pod-level resources.
    pub resources: Resources,
    pub overhead: ResourceList,
    pub service_account: Option<Text>,
    pub placement: Placement,
}

impl PodSpec {
    /// The containers that run for the pod's whole life.
    pub fn lasting_containers(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().filter(|container| container.role != ContainerRole::Init)
    }

    /// A container's place in the document, for [`Meta::cite`].
    pub fn path_of(&self, container: &Container) -> String {
        let list = if container.role == ContainerRole::Main { "containers" } else { "initContainers" };
        format!("{}.{list}.{}", self.path, container.index)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerRole {
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
    Main,
}

#[derive(Clone, Debug)]
pub struct Container {
    pub name: Text,
    pub role: ContainerRole,
    /// Its place in `containers` or `initContainers`.
    pub index: usize,
    pub resources: Resources,
}

#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub requests: ResourceList,
    pub limits: ResourceList,
}

/// Amounts by resource name.
#[derive(Clone, Debug, Default)]
pub struct ResourceList {
    pub amounts: Box<[(Text, Quantity)]>,
    /// Whether a resource that is not listed is known to be absent.
    pub is_whole: bool,
}

impl ResourceList {
    pub fn get(&self, resource: &str) -> Known<&Quantity> {
        match self.iter().find(|(name, _)| *name == resource) {
            Some((_, amount)) => Known::Is(amount),
            None if self.is_whole => Known::Absent,
            None => Known::Unknown,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Quantity)> {
        self.amounts.iter().map(|(name, amount)| (name.as_str(), amount))
    }
}
