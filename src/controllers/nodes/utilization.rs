//! Requests over allocatable, as cluster-autoscaler computes it. Usage is never read.

use jiff::Timestamp;

use super::drain::{is_daemon, is_fixed, is_long_terminating, is_mirror};
use super::requests::{Amounts, CPU, MEMORY, ratio};
use super::settings::Settings;
use crate::base::ObjectRef;
use crate::objects::Pod;
use crate::objects::nodes::{Node, Share};

const GPU_LABELS: [&str; 5] = [
    "k8s.amazonaws.com/accelerator",
    "cloud.google.com/gke-accelerator",
    "kubernetes.azure.com/accelerator",
    "aliyun.accelerator/nvidia_name",
    "cluster-api/accelerator",
];
const GPUS: [&str; 4] = ["nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "microsoft.com/directx"];

#[derive(Clone, Debug)]
pub struct Utilization<'a> {
    pub resource: &'a str,
    pub requested: i64,
    /// Less the requests of pods that the autoscaler ignores.
    pub allocatable: i64,
    /// What makes up the sum, largest first.
    pub parts: Vec<Part<'a>>,
}

#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub pod: &'a ObjectRef,
    pub amount: i64,
    /// A DaemonSet's pod or a mirror pod, which never leaves.
    pub is_fixed: bool,
}

impl<'a> Utilization<'a> {
    pub fn of(node: &'a Node, pods: &[&'a Pod], settings: Settings<'_>, now: Timestamp) -> Option<Self> {
        let mut allocatable = Amounts::of(&node.allocatable);
        let (ignores_daemons, ignores_mirrors) = (settings.ignores_daemon_sets(), settings.ignores_mirror_pods());
        let mut counted = Vec::new();
        for pod in pods {
            let Some(spec) = pod.spec.as_ref().filter(|_| !is_long_terminating(pod, now)) else { continue };
            let requests =
                if settings.is_from(29) { Amounts::scheduled(spec) } else { Amounts::of_main_containers(spec) };
            if !(ignores_daemons && is_daemon(pod) || ignores_mirrors && is_mirror(pod)) {
                counted.push((&pod.meta.id, requests, is_fixed(pod)));
            } else if settings.is_from(19) {
                allocatable.subtract(&requests);
            }
        }
        Self::highest(node, &allocatable, &counted)
    }

    /// From what `kubectl describe node` shows, whose table of pods may have been cut from a paste.
    pub fn described(node: &'a Node) -> Option<Self> {
        let allocatable = Amounts::of(&node.allocatable);
        let total = [(&node.meta.id, Amounts::of(&node.requested), false)];
        let sum = Self::highest(node, &allocatable, &total).filter(|_| !node.requested.amounts.is_empty())?;
        let rows: Vec<_> = node.listed_pods.iter().map(|pod| (&pod.id, Amounts::of(&pod.requests), false)).collect();
        Some(Self { parts: Self::of_resource(sum.resource, &allocatable, &rows).parts, ..sum })
    }

    fn highest(node: &Node, allocatable: &Amounts<'_>, pods: &[(&'a ObjectRef, Amounts<'a>, bool)]) -> Option<Self> {
        node.allocatable.get(CPU).value()?;
        let labelled = || GPU_LABELS.iter().any(|label| node.meta.labels.get(label).is_some()).then_some(GPUS[0]);
        if let Some(gpu) = GPUS.into_iter().find(|gpu| allocatable.get(gpu) > 0).or_else(labelled) {
            return Some(Self::of_resource(gpu, allocatable, pods));
        }
        let [cpu, memory] = [CPU, MEMORY].map(|resource| Self::of_resource(resource, allocatable, pods));
        Some(if cpu.ratio() > memory.ratio() { cpu } else { memory })
    }

    fn of_resource(resource: &'a str, allocatable: &Amounts<'_>, pods: &[(&'a ObjectRef, Amounts<'a>, bool)]) -> Self {
        let parts = pods.iter().map(|(pod, requests, is_fixed)| Part {
            pod,
            amount: requests.get(resource),
            is_fixed: *is_fixed,
        });
        let mut parts: Vec<_> = parts.filter(|part| part.amount > 0).collect();
        parts.sort_by_key(|part| std::cmp::Reverse(part.amount));
        let requested = parts.iter().map(|part| part.amount).fold(0, i64::saturating_add);
        Self { resource, requested, allocatable: allocatable.get(resource), parts }
    }

    pub fn ratio(&self) -> f64 {
        ratio(self.requested, self.allocatable)
    }

    pub fn share(&self) -> Share {
        Share { resource: Some(self.resource.into()), ratio: self.ratio() }
    }

    pub fn keeps_node(&self, settings: Settings<'_>) -> bool {
        let (threshold, _) = settings.threshold_for(&self.share());
        settings.keeps_node_at(self.ratio(), threshold)
    }
}

impl Share {
    pub fn is_gpu(&self) -> bool {
        self.resource.as_deref().is_some_and(|resource| GPUS.contains(&resource))
    }
}
