//! A workload with everything that belongs to it: ReplicaSets, pods and autoscalers.

use itertools::Itertools;

use super::Evidence;
use crate::base::{Kind, ObjectRef, Selector};
use crate::objects::policy::LimitRange;
use crate::objects::{Applied, Event, Object, Pod, PodSpec, Strategy, Workload, Write};

#[derive(Clone, Debug)]
pub struct Family<'a> {
    pub evidence: &'a Evidence,
    /// The workload, which may be known only by name; or an autoscaler or a pod whose workload is unknown.
    pub root: ObjectRef,
    members: &'a [ObjectRef],
}

impl<'a> Family<'a> {
    pub(super) fn new(evidence: &'a Evidence, root: ObjectRef) -> Self {
        Self { evidence, members: evidence.kinship.members_of(&root), root }
    }

    /// The best snapshot of the workload.
    pub fn workload(&self) -> Option<&'a Workload> {
        self.evidence.get(&self.root)
    }

    /// The pods that an HPA would measure: its own, and any other that the selector matches.
    pub fn measured_pods(&self, selector: Option<&'a Selector>) -> Vec<&'a Pod> {
        let matching = |selector| self.evidence.pods_matching(self.root.namespace(), selector);
        let matched = selector.filter(|selector| !selector.is_empty()).into_iter().flat_map(matching);
        let pods = self.all::<Pod>().chain(matched);
        pods.filter(|pod| !pod.meta.is_manifest()).unique_by(|pod| &pod.meta.id).collect()
    }

    /// Every snapshot of the workload, best first.
    pub fn workloads(&self) -> impl Iterator<Item = &'a Workload> + use<'a> {
        self.evidence.snapshots(&self.root)
    }

    /// The workload as a cluster showed it, and its desired count there.
    pub fn observed_count(&self) -> Option<(&'a Workload, i32)> {
        self.observed().find_map(|workload| Some((workload, workload.desired()?)))
    }

    /// The root, then the others in order.
    pub fn ids(&self) -> impl Iterator<Item = &ObjectRef> {
        std::iter::once(&self.root).chain(self.members)
    }

    pub fn ids_of(&self, kind: Kind) -> impl Iterator<Item = &ObjectRef> {
        self.ids().filter(move |id| id.kind == kind)
    }

    /// The best snapshot of each member of a type.
    pub fn all<T: Object>(&self) -> impl Iterator<Item = &'a T> {
        self.ids().filter_map(|id| self.evidence.get(id))
    }

    /// The workload's own ReplicaSets, where the objects were seen.
    pub fn replica_sets(&self) -> impl Iterator<Item = &'a Workload> {
        self.all::<Workload>().filter(|set| set.meta.id.kind == Kind::ReplicaSet && set.meta.id != self.root)
    }

    /// Every member's events, member by member.
    pub fn events(&self) -> impl Iterator<Item = &'a Event> {
        self.ids().flat_map(|id| self.evidence.events_of(id))
    }

    /// The audited writes to the workload's own ReplicaSets.
    pub fn replica_set_writes(&self) -> impl Iterator<Item = &'a Write> {
        self.ids_of(Kind::ReplicaSet).filter(|id| **id != self.root).flat_map(|id| self.evidence.writes_to(id))
    }

    pub fn hpa_writes(&self) -> impl Iterator<Item = &'a Write> {
        self.ids_of(Kind::Hpa).flat_map(|id| self.evidence.writes_to(id))
    }

    /// What scales the workload by its load. KEDA's own HPA comes after its ScaledObject.
    pub fn metric_autoscaler(&self) -> Option<&ObjectRef> {
        self.ids_of(Kind::ScaledObject).chain(self.ids_of(Kind::Hpa)).next()
    }

    pub fn selector(&self) -> Option<&'a Selector> {
        Workload::selector_among(self.workloads())
    }

    pub fn template(&self) -> Option<&'a PodSpec> {
        Workload::template_among(self.workloads()).map(|(_, spec)| spec)
    }

    pub fn strategy(&self) -> Option<&'a Strategy> {
        self.workloads().find_map(|workload| workload.strategy.as_ref())
    }

    /// The record of the last `kubectl apply`. That in a manifest is left over from its export.
    pub fn last_applied(&self) -> Option<&'a Applied> {
        self.observed().find_map(|workload| workload.last_applied.as_ref())
    }

    pub fn limit_ranges(&self) -> Vec<&'a LimitRange> {
        self.evidence.in_namespace(self.root.namespace()).collect()
    }

    fn observed(&self) -> impl Iterator<Item = &'a Workload> {
        self.workloads().filter(|workload| !workload.meta.is_manifest())
    }
}
