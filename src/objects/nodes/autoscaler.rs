//! A node autoscaler itself: how it is run.

use std::fmt;

use crate::base::{Arguments, Kind, Known, ObjectRef, Quantity, Text};
use crate::objects::{Meta, impl_object};

/// Where it usually runs, and keeps its status.
pub const USUAL_NAMESPACE: &str = "kube-system";
const STATUS_NAME: &str = "cluster-autoscaler-status";

/// The usual status ConfigMap. As in the autoscaler's own events, it stands for the autoscaler and its groups.
pub fn status_id() -> ObjectRef {
    ObjectRef::new(Kind::ConfigMap, Some(USUAL_NAMESPACE), STATUS_NAME)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    ClusterAutoscaler,
    Karpenter,
}

impl Program {
    /// What it calls a set of like nodes.
    pub fn group_noun(self) -> &'static str {
        match self {
            Self::ClusterAutoscaler => "group",
            Self::Karpenter => "NodePool",
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClusterAutoscaler => "cluster-autoscaler",
            Self::Karpenter => "Karpenter",
        })
    }
}

/// A release `1.MINOR.PATCH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub minor: u16,
    pub patch: u16,
}

impl Version {
    /// From `v1.31.5`, `1.28` or a vendor's `v1.30.2-eks-1552ad0`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.trim_start_matches('v').strip_prefix("1.")?.split(|c: char| !c.is_ascii_digit());
        let minor = numbers.next()?.parse().ok()?;
        Some(Self { minor, patch: numbers.next().and_then(|patch| patch.parse().ok()).unwrap_or(0) })
    }
}

/// The Deployment or pod that runs a node autoscaler, under that object's name.
#[derive(Clone, Debug)]
pub struct Installation {
    pub meta: Meta,
    pub program: Program,
    pub container: Text,
    pub version: Option<Version>,
    /// The flags that bear on scaling, without their dashes. `None` where the command line was not shown.
    pub flags: Option<Vec<(Text, Text)>>,
    pub memory_limit: Option<Quantity>,
}
impl_object!(Installation);

/// How the flags that bear on scaling begin. Others may hold credentials, and are not kept.
const SCALING_FLAGS: [&str; 16] = [
    "scale-down-",
    "skip-nodes-with-",
    "ignore-daemonsets-",
    "ignore-mirror-pods-",
    "ignore-taint",
    "startup-taint",
    "status-taint",
    "expander",
    "expendable-pods-",
    "blocking-system-pod-",
    "max-nodes-total",
    "max-total-unready-",
    "ok-total-unready-",
    "min-replica-count",
    "new-pod-scale-up-delay",
    "scan-interval",
];

impl Installation {
    /// The fullest view of cluster-autoscaler among these.
    pub fn cluster_autoscaler<'a>(all: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        let own = all.into_iter().filter(|found| found.program == Program::ClusterAutoscaler);
        own.max_by_key(|found| (found.flags.is_some(), found.meta.form, found.meta.id.kind == Kind::Deployment))
    }

    /// Where cluster-autoscaler, if it is among these, or else a usual one, writes its status.
    pub fn status_among<'a>(all: impl IntoIterator<Item = &'a Self>) -> ObjectRef {
        Self::cluster_autoscaler(all).map_or_else(status_id, Self::status_config_map)
    }

    /// Of its command line: also the flags that say where its status is.
    pub fn keeps(flag: &str) -> bool {
        Self::bears_on_scaling(flag) || matches!(flag, "namespace" | "status-config-map-name")
    }

    pub fn bears_on_scaling(flag: &str) -> bool {
        SCALING_FLAGS.iter().any(|start| flag.starts_with(start))
    }

    /// Whether this is one of cluster-autoscaler's boolean flags that bear on scaling.
    pub fn is_switch(flag: &str) -> bool {
        flag.starts_with("skip-nodes-with-")
            || ["-enabled", "-utilization", "-local"].iter().any(|end| flag.ends_with(end))
    }

    /// Absent where it is not given, and unknown where it is a variable whose value was not seen.
    pub fn flag(&self, name: &str) -> Known<&str> {
        match self.flags.as_ref().map(|flags| flags.iter().rfind(|(flag, _)| flag == name)) {
            Some(None) => Known::Absent,
            Some(Some((_, value))) if !Arguments::is_variable(value) => Known::Is(value),
            _ => Known::Unknown,
        }
    }

    /// Whether every flag that decides what it does is known.
    pub fn shows_settings(&self) -> bool {
        let is_known = |(name, value): &(Text, Text)| name == "namespace" || !Arguments::is_variable(value);
        self.flags.as_ref().is_some_and(|flags| flags.iter().all(is_known))
    }

    pub fn status_config_map(&self) -> ObjectRef {
        let namespace = match self.flag("namespace") {
            Known::Is(namespace) => Some(namespace),
            // Charts pass the pod's own.
            Known::Unknown if self.flags.is_some() => self.meta.id.namespace(),
            _ => None,
        };
        let namespace = namespace.unwrap_or(USUAL_NAMESPACE);
        ObjectRef::new(
            Kind::ConfigMap,
            Some(namespace),
            self.flag("status-config-map-name").value().unwrap_or(STATUS_NAME),
        )
    }
}
