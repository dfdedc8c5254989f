//! cluster-autoscaler's settings where a cloud runs it: the defaults differ, and its flags are out of reach.

use super::scene::Scene;
use crate::evidence::cluster::Platform;
use crate::objects::nodes::Node;

pub fn is_hosted_on(platform: Platform) -> bool {
    matches!(platform, Platform::Gke | Platform::Aks | Platform::Ack)
}

/// The defaults that a cloud documents, as flags.
pub fn preset(platform: Option<Platform>, nodes: &[&Node]) -> &'static [(&'static str, &'static str)] {
    const BY_PRICE: (&str, &str) = ("expander", "price");
    let is_recent = |node: &&Node| node.is_gke_release && node.kubelet.is_some_and(|version| version.minor >= 22);
    match platform {
        Some(Platform::Gke) if nodes.iter().any(is_recent) => &[BY_PRICE, ("skip-nodes-with-local-storage", "false")],
        Some(Platform::Gke) => &[BY_PRICE],
        Some(Platform::Aks) => &[("expander", "random")],
        _ => &[],
    }
}

/// Why local storage may keep no node on this cloud, where its flags were not seen.
pub fn local_storage_doubt(cloud: Platform) -> &'static str {
    match cloud {
        Platform::Aks => {
            "On AKS that keeps a node only if the cluster autoscaler profile has skip-nodes-with-local-storage=true, \
             which is not the default. `az aks show` prints the profile."
        }
        Platform::Ack => {
            "On ACK that keeps a node only if its autoscaling configuration has skip_nodes_with_local_storage, which \
             is not the default."
        }
        _ => "On GKE that keeps a node only before 1.22. `kubectl version` prints the release.",
    }
}

pub struct Setting {
    /// Completes `GKE has no setting for`.
    topic: &'static str,
    by_flag: &'static str,
    by_platform: &'static [(Platform, &'static str)],
}

impl Setting {
    /// A sentence that says how to change it here, or that it cannot be changed.
    pub fn advice(&self, scene: &Scene<'_>) -> String {
        let Some(platform) = scene.cloud else { return self.by_flag.to_owned() };
        let advice = match self.by_platform.iter().find(|(listed, _)| *listed == platform) {
            Some((_, advice)) => (*advice).to_owned(),
            None => format!("{platform} has no setting for {}.", self.topic),
        };
        // Only the cluster's pods show that nobody has installed one.
        if scene.sight.pods.is_some() {
            advice
        } else {
            format!("{advice} That is, if {platform} runs the autoscaler.")
        }
    }
}

pub const THRESHOLD: Setting = Setting {
    topic: "the threshold",
    by_flag: "Or raise --scale-down-utilization-threshold.",
    by_platform: &[
        (
            Platform::Gke,
            "Or use GKE's autoscaling profile optimize-utilization, or a ComputeClass's consolidationThreshold.",
        ),
        (Platform::Aks, "Or raise scale-down-utilization-threshold in AKS's cluster autoscaler profile."),
        (Platform::Ack, "Or raise utilization_threshold in ACK's autoscaling configuration."),
    ],
};

pub const GPU_THRESHOLD: Setting = Setting {
    topic: "the threshold of GPU nodes",
    by_flag: "Or raise --scale-down-gpu-utilization-threshold.",
    by_platform: &[
        (Platform::Gke, "Or raise gpuConsolidationThreshold in a ComputeClass of GKE."),
        (Platform::Ack, "Or raise gpu_utilization_threshold in ACK's autoscaling configuration."),
    ],
};

pub const IGNORE_DAEMONS: Setting = Setting {
    topic: "leaving them out",
    by_flag: "Leave them out with --ignore-daemonsets-utilization and --ignore-mirror-pods-utilization.",
    by_platform: &[(
        Platform::Aks,
        "Leave DaemonSets out with ignore-daemonsets-utilization in AKS's cluster autoscaler profile.",
    )],
};

pub const MIN_REPLICA_COUNT: Setting = Setting {
    topic: "that minimum",
    by_flag: "Or lower --min-replica-count.",
    by_platform: &[(Platform::Ack, "Or lower min_replica_count in ACK's autoscaling configuration.")],
};

pub const TRUST_CONTROLLERS: Setting = Setting {
    topic: "trusting every controller",
    by_flag: "Or trust every controller, with --skip-nodes-with-custom-controller-pods=false.",
    by_platform: &[],
};

pub const CLUSTER_MINIMUM: Setting = Setting {
    topic: "a cluster-wide minimum",
    by_flag: "Lower the autoscaler's cluster-wide minimum (--cores-total, --memory-total or --gpu-total).",
    by_platform: &[(Platform::Gke, "Lower the minimum in the resource limits of GKE's node auto-provisioning.")],
};

pub const CLUSTER_LIMIT: Setting = Setting {
    topic: "that limit: free some room, or ask its support",
    by_flag: "Raise the autoscaler's cluster-wide limit (--max-nodes-total, --cores-total or --memory-total).",
    by_platform: &[(
        Platform::Gke,
        "Raise the resource limits of GKE's node auto-provisioning, or a CapacityQuota that is named.",
    )],
};
