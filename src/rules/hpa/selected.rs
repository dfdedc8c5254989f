//! The pods that an HPA measures, and the template that they come from.

use super::Autoscaler;
use crate::base::{Kind, ObjectRef, Selector, shell};
use crate::evidence::Naming;
use crate::objects::hpa::PodMetrics;
use crate::objects::{Phase, Pod, PodSpec, Workload};

impl<'a> Autoscaler<'a> {
    pub fn selector(&self) -> Option<&'a Selector> {
        Workload::selector_among(self.workloads.iter().copied()).filter(|selector| !selector.is_empty())
    }

    /// The best workload that shows its template.
    pub fn template(&self) -> Option<(&'a Workload, &'a PodSpec)> {
        Workload::template_among(self.workloads.iter().copied())
    }

    /// A command that lists or measures the pods, such as `top pods`.
    pub fn on_pods(&self, words: &[&str]) -> String {
        shell::kubectl_selecting(self.id.namespace(), words, self.selector())
    }

    pub fn measured_pods(&self) -> Vec<&'a Pod> {
        self.case.family.measured_pods(self.selector())
    }

    /// Whether its pods were seen, and none has started.
    pub fn is_all_pending(&self) -> bool {
        !self.pods.is_empty() && self.pods.iter().all(|pod| pod.phase == Some(Phase::Pending))
    }

    pub fn is_own(&self, pod: &ObjectRef) -> bool {
        *self.case.evidence.root_of(pod) == self.case.family.root
    }

    /// Whether a pod that a message names is another workload's. Failing its owner, its name tells.
    pub fn is_foreign(&self, name: &str) -> bool {
        if let Some(pod) = self.pods.iter().find(|pod| pod.meta.id.name == name) {
            return !self.is_own(&pod.meta.id);
        }
        self.target.as_ref().is_some_and(|target| Naming::of(name, target) == Naming::Foreign)
    }

    pub fn sample_of(&self, pod: &Pod) -> Option<&'a PodMetrics> {
        self.case.evidence.get(&pod.meta.id.sibling(Kind::PodMetrics, &pod.meta.id.name))
    }
}
