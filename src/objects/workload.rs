//! Anything that keeps a number of pods: Deployments, StatefulSets, their like, and scalable custom resources.

use super::{Condition, Meta, PodSpec, PodTemplate, impl_object};
use crate::base::{Known, Moment, Origin, Portion, Selector, Text};

#[derive(Clone, Debug)]
pub struct Workload {
    pub meta: Meta,
    /// `spec.replicas` as written. See [`Self::desired`].
    pub replicas: Known<i32>,
    pub selector: Option<Selector>,
    pub template: Option<PodTemplate>,
    pub strategy: Option<Strategy>,
    /// By `spec.paused`, or by the condition that is all that `describe` shows of it.
    pub is_paused: bool,
    /// A CronJob's `spec.suspend`.
    pub is_suspended: bool,
    /// A StatefulSet's `spec.ordinals.start`.
    pub first_ordinal: Option<i32>,
    pub status: WorkloadStatus,
    /// The managedFields entries; `None` where they were hidden or stripped.
    pub field_owners: Option<Vec<FieldOwner>>,
    /// What the last client-side apply held.
    pub last_applied: Option<Applied>,
    /// The workload whose template a Rollout borrows (`spec.workloadRef`), and its `scaleDown`.
    pub workload_ref: Option<(super::Target, Option<Text>)>,
}
impl_object!(Workload);

impl Workload {
    /// The count in force.
    pub fn desired(&self) -> Option<i32> {
        self.replicas.value().or(self.meta.id.kind.default_count().filter(|_| self.replicas.is_absent()))
    }

    pub fn condition(&self, name: &str) -> Option<&Condition> {
        Condition::named(&self.status.conditions, name)
    }

    pub fn revision(&self) -> Option<u32> {
        self.deployment_annotation("revision")?.parse().ok()
    }

    /// Of a ReplicaSet: its Deployment's count when the controller last resized it.
    pub fn owner_count_at_last_resize(&self) -> Option<i32> {
        self.deployment_annotation("desired-replicas")?.parse().ok()
    }

    fn deployment_annotation(&self, name: &str) -> Option<&str> {
        self.meta.annotations.get(&format!("deployment.kubernetes.io/{name}"))
    }

    /// `replicas` in the last client-side apply.
    pub fn applied_count(&self) -> Option<i32> {
        self.last_applied.as_ref()?.replicas
    }

    /// The managers that own `spec.replicas` now.
    pub fn replica_owners(&self) -> impl Iterator<Item = &FieldOwner> {
        self.field_owners.iter().flatten().filter(|owner| owner.owns_replicas)
    }

    /// Whether it has a count at all: DaemonSets and Jobs do not.
    pub fn has_count(&self) -> bool {
        !self.meta.id.kind.is_uncounted()
    }

    /// That of the first view that shows one.
    pub fn selector_among<'a>(views: impl IntoIterator<Item = &'a Self>) -> Option<&'a Selector> {
        views.into_iter().find_map(|view| view.selector.as_ref())
    }

    /// The first view that shows its template.
    pub fn template_among<'a>(views: impl IntoIterator<Item = &'a Self>) -> Option<(&'a Self, &'a PodSpec)> {
        views.into_iter().find_map(|view| Some((view, &view.template.as_ref()?.spec)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Strategy {
    Recreate,
    Rolling { max_surge: Option<Portion> },
}

/// Counts of pods. The API omits zeros, so in a whole status an absent count is 0.
#[derive(Clone, Debug, Default)]
pub struct WorkloadStatus {
    pub replicas: Option<i32>,
    pub ready: Option<i32>,
    pub updated: Option<i32>,
    pub available: Option<i32>,
    pub conditions: Vec<Condition>,
    /// From the condition ReplicaFailure.
    pub refusal: Option<super::Refusal>,
    /// Whether the condition Progressing says that a rollout has missed its deadline.
    pub is_overdue: bool,
    /// Of a Deployment: the current ReplicaSet.
    pub new_replica_set: Option<Text>,
}

impl WorkloadStatus {
    /// Whether some pods are of an earlier template.
    pub fn has_old_pods(&self) -> bool {
        self.updated.zip(self.replicas).is_some_and(|(updated, existing)| updated < existing)
    }

    /// Whether a rollout has made some new pods, and left some old ones.
    pub fn is_midway(&self) -> bool {
        self.has_old_pods() && self.updated > Some(0)
    }

    /// The ready pods. `describe` shows only how many are available.
    pub fn serving(&self) -> Option<i32> {
        self.ready.or(self.available)
    }
}

/// One entry of managedFields. It names a program, never a person.
#[derive(Clone, Debug)]
pub struct FieldOwner {
    pub manager: Text,
    /// Server-side apply, as opposed to an update or a patch.
    pub is_apply: bool,
    pub subresource: Option<Text>,
    /// Of the manager's last change to any field. Entries for `/scale` have none.
    pub time: Option<Moment>,
    pub owns_replicas: bool,
    pub origin: Origin,
}

impl FieldOwner {
    pub fn is_scale(&self) -> bool {
        self.subresource.as_deref() == Some("scale")
    }

    /// Whether the API server made the entry up, for writes that it no longer tells apart.
    pub fn is_placeholder(&self) -> bool {
        matches!(self.manager.as_str(), "before-first-apply" | "ancient-changes")
    }
}

#[derive(Clone, Debug)]
pub struct Applied {
    pub replicas: Option<i32>,
    pub origin: Origin,
}
