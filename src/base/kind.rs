//! Kinds of object, and the names that kubectl, audit logs and people have for them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Serialize, Serializer};

struct Names {
    kind: &'static str,
    plural: &'static str,
    /// The first is the one that commands are printed with.
    short: &'static [&'static str],
}

macro_rules! kinds {
    ($($variant:ident: $kind:literal, $plural:literal, $short:expr;)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $($variant,)*
            Other(CustomKind),
        }

        impl Kind {
            pub const NAMED: &[Self] = &[$(Self::$variant),*];

            fn names(&self) -> Result<Names, &str> {
                match self {
                    $(Self::$variant => Ok(Names { kind: $kind, plural: $plural, short: &$short }),)*
                    Self::Other(custom) => Err(&custom.0),
                }
            }
        }
    };
}

kinds! {
    Deployment: "Deployment", "deployments", ["deploy"];
    StatefulSet: "StatefulSet", "statefulsets", ["sts"];
    ReplicaSet: "ReplicaSet", "replicasets", ["rs"];
    ReplicationController: "ReplicationController", "replicationcontrollers", ["rc"];
    DaemonSet: "DaemonSet", "daemonsets", ["ds"];
    Job: "Job", "jobs", ["job"];
    CronJob: "CronJob", "cronjobs", ["cronjob", "cj"];
    Pod: "Pod", "pods", ["pod", "po"];
    Node: "Node", "nodes", ["node", "no"];
    Namespace: "Namespace", "namespaces", ["ns"];
    Event: "Event", "events", ["events", "ev"];
    ConfigMap: "ConfigMap", "configmaps", ["cm"];
    LimitRange: "LimitRange", "limitranges", ["limitrange", "limits"];
    ResourceQuota: "ResourceQuota", "resourcequotas", ["quota"];
    PersistentVolume: "PersistentVolume", "persistentvolumes", ["pv"];
    PersistentVolumeClaim: "PersistentVolumeClaim", "persistentvolumeclaims", ["pvc"];
    Pdb: "PodDisruptionBudget", "poddisruptionbudgets", ["pdb"];
    ApiService: "APIService", "apiservices", ["apiservice"];
    PodMetrics: "PodMetrics", "podmetrics", ["podmetrics"];
    Hpa: "HorizontalPodAutoscaler", "horizontalpodautoscalers", ["hpa"];
    Vpa: "VerticalPodAutoscaler", "verticalpodautoscalers", ["vpa"];
    CronHorizontalPodAutoscaler: "CronHorizontalPodAutoscaler", "cronhorizontalpodautoscalers", ["cronhorizontalpodautoscaler", "cronhpa"];
    CronHpa: "CronHPA", "cronhpas", ["cronhpa"];
    HorizontalPodCronscaler: "HorizontalPodCronscaler", "horizontalpodcronscalers", ["hpc"];
    ScaledObject: "ScaledObject", "scaledobjects", ["scaledobject", "so"];
    ScaledJob: "ScaledJob", "scaledjobs", ["scaledjob", "sj"];
    Rollout: "Rollout", "rollouts", ["rollout", "ro"];
    DeploymentConfig: "DeploymentConfig", "deploymentconfigs", ["dc"];
    Application: "Application", "applications", ["application", "app", "apps"];
    Canary: "Canary", "canaries", ["canary"];
    Kustomization: "Kustomization", "kustomizations", ["kustomization", "ks"];
    HelmRelease: "HelmRelease", "helmreleases", ["helmrelease", "hr"];
    NodePool: "NodePool", "nodepools", ["nodepool"];
    NodeClaim: "NodeClaim", "nodeclaims", ["nodeclaim"];
}

impl Kind {
    /// Those that keep their pods through ReplicaSets.
    pub const SET_MAKERS: [Self; 2] = [Self::Deployment, Self::Rollout];
    /// Those of the vendors that are known.
    pub const SCHEDULED_SCALERS: [Self; 3] =
        [Self::CronHorizontalPodAutoscaler, Self::CronHpa, Self::HorizontalPodCronscaler];
    /// Of a workload without `spec.replicas`.
    pub const DEFAULT_COUNT: i32 = 1;

    /// From a `kind` field or a `kind/name` cell, in any case.
    pub fn new(name: &str) -> Self {
        Self::NAMED
            .iter()
            .find(|kind| kind.as_str().eq_ignore_ascii_case(name))
            .cloned()
            .unwrap_or_else(|| Self::Other(CustomKind(name.into())))
    }

    /// From the plural in a URL or an audit record. For a custom resource the singular is a guess.
    pub fn from_resource(plural: &str) -> Self {
        let named = Self::NAMED.iter().find(|kind| kind.names().is_ok_and(|names| names.plural == plural));
        named.cloned().unwrap_or_else(|| Self::new(&singular(plural)))
    }

    /// From what kubectl accepts as a type: `deploy`, `deployments.apps`, `Deployment`.
    pub fn from_word(word: &str) -> Self {
        let (name, group) = split_group(word);
        let named = Self::NAMED.iter().find(|kind| kind.answers_to(name));
        named.cloned().unwrap_or_else(|| Self::new(name)).in_group(group)
    }

    /// Sets apart a kind that only shares the name of one of ours, by writing its group after it as kubectl does.
    /// Longhorn's Nodes bear the names of the real ones, and OpenKruise's Rollout only steers another workload.
    pub fn in_group(self, group: &str) -> Self {
        let is_namesake = match self {
            Self::Node | Self::Pod => group.contains('.'),
            Self::Rollout => group == "rollouts.kruise.io",
            _ => false,
        };
        if is_namesake { Self::Other(CustomKind(format!("{self}.{group}").into())) } else { self }
    }

    /// Whether kubectl would take `word` for this type. Several vendors' kinds answer to `cronhpa`.
    pub fn answers_to(&self, word: &str) -> bool {
        let (name, group) = split_group(word);
        let name = name.to_ascii_lowercase();
        match self.names() {
            Ok(names) => {
                (names.kind.eq_ignore_ascii_case(&name) || names.plural == name || names.short.contains(&name.as_str()))
                    && self.clone().in_group(group) == *self
            }
            Err(namesake) if namesake.contains('.') => Self::from_word(word) == *self,
            Err(custom) => custom.eq_ignore_ascii_case(&name) || custom.eq_ignore_ascii_case(&singular(&name)),
        }
    }

    pub fn as_str(&self) -> &str {
        self.names().map_or_else(|custom| custom, |names| names.kind)
    }

    /// The resource's name in URLs, where it is known without asking the cluster.
    pub fn plural(&self) -> Option<&'static str> {
        self.names().ok().map(|names| names.plural)
    }

    /// Today's version, for the kinds that have one owner.
    pub fn api_version(&self) -> Option<&'static str> {
        Some(match self {
            Self::Deployment | Self::StatefulSet | Self::ReplicaSet | Self::DaemonSet => "apps/v1",
            Self::ReplicationController | Self::Pod => "v1",
            Self::Hpa => "autoscaling/v2",
            Self::Pdb => "policy/v1",
            Self::CronJob => "batch/v1",
            Self::ApiService => "apiregistration.k8s.io/v1",
            Self::Rollout => "argoproj.io/v1alpha1",
            Self::DeploymentConfig => "apps.openshift.io/v1",
            _ => return None,
        })
    }

    /// Whether it is one of Kubernetes' own workloads that keep pods running from a template.
    pub fn keeps_pods(&self) -> bool {
        matches!(
            self,
            Self::Deployment | Self::StatefulSet | Self::DaemonSet | Self::ReplicaSet | Self::ReplicationController
        )
    }

    /// The type as a kubectl command has it.
    pub fn short(&self) -> String {
        self.names().map_or_else(str::to_ascii_lowercase, |names| names.short[0].to_owned())
    }

    pub fn is_cluster_scoped(&self) -> bool {
        matches!(
            self,
            Self::Node | Self::Namespace | Self::PersistentVolume | Self::ApiService | Self::NodePool | Self::NodeClaim
        )
    }

    /// A node, or one of Karpenter's objects that stand for nodes.
    pub fn is_about_nodes(&self) -> bool {
        matches!(self, Self::Node | Self::NodePool | Self::NodeClaim)
    }

    /// A custom kind goes by its name, so that an unknown vendor's is reported and not passed over.
    pub fn is_scheduled_scaler(&self) -> bool {
        match self {
            Self::Other(_) => {
                let name = self.as_str().to_ascii_lowercase();
                name.contains("cron") && (name.ends_with("hpa") || name.ends_with("scaler"))
            }
            _ => Self::SCHEDULED_SCALERS.contains(self),
        }
    }

    /// A workload that an operator owns is no mere part: it has a count of its own, and heads its own family.
    pub fn is_part_of(&self, owner: &Self) -> bool {
        match self {
            Self::Pod => *owner != Self::Node,
            Self::ReplicaSet => Self::SET_MAKERS.contains(owner),
            Self::ReplicationController => *owner == Self::DeploymentConfig,
            Self::Job => *owner == Self::CronJob,
            _ => false,
        }
    }

    /// Whether objects of this kind make pods without a desired count.
    pub fn is_uncounted(&self) -> bool {
        matches!(self, Self::DaemonSet | Self::Job | Self::CronJob)
    }

    /// Of an object without `spec.replicas`. That of a custom kind is not known.
    pub fn default_count(&self) -> Option<i32> {
        self.is_scalable().then_some(Self::DEFAULT_COUNT)
    }

    /// Whether objects of this kind have a desired count. A custom kind may, and is known by its `spec.replicas`.
    pub fn is_scalable(&self) -> bool {
        matches!(
            self,
            Self::Deployment
                | Self::StatefulSet
                | Self::ReplicaSet
                | Self::ReplicationController
                | Self::Rollout
                | Self::DeploymentConfig
        )
    }

    /// The workload that one of kube-controller-manager's controllers looks after.
    pub fn of_controller(name: &str) -> Option<Self> {
        Some(match name {
            "deployment-controller" => Self::Deployment,
            "replicaset-controller" => Self::ReplicaSet,
            "replication-controller" => Self::ReplicationController,
            "statefulset-controller" => Self::StatefulSet,
            "daemonset-controller" => Self::DaemonSet,
            "job-controller" => Self::Job,
            _ => return None,
        })
    }

    /// Where an object keeps its pod's spec, or that of its pods.
    pub fn pod_spec_path(&self) -> &'static str {
        match self {
            Self::Pod => "spec",
            Self::CronJob => "spec.jobTemplate.spec.template.spec",
            _ => "spec.template.spec",
        }
    }

    /// As prose has it.
    pub fn noun(&self) -> &str {
        if *self == Self::Hpa { "HPA" } else { self.as_str() }
    }

    /// Where a workload keeps the template of its pods.
    pub fn template_path(&self) -> Option<&'static str> {
        self.pod_spec_path().strip_suffix(".spec")
    }
}

/// `TYPE.GROUP`, or `TYPE.VERSION.GROUP`.
pub fn split_group(word: &str) -> (&str, &str) {
    let (name, rest) = word.split_once('.').unwrap_or((word, ""));
    let is_version = |text: &str| matches!(text.as_bytes(), [b'v', b'0'..=b'9', ..]);
    (name, rest.split_once('.').filter(|(first, _)| is_version(first)).map_or(rest, |(_, group)| group))
}

fn singular(plural: &str) -> String {
    if let Some(stem) = plural.strip_suffix("ies") {
        return format!("{stem}y");
    }
    let takes_es = ["sses", "uses", "ises", "xes", "rches", "tches", "shes"].iter().any(|end| plural.ends_with(end));
    plural.strip_suffix(if takes_es { "es" } else { "s" }).unwrap_or(plural).to_owned()
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// The name of a kind that is not in the table. Case is ignored, as URLs and tables lose it.
#[derive(Clone, Debug)]
pub struct CustomKind(Arc<str>);

impl CustomKind {
    fn folded(&self) -> impl Iterator<Item = u8> {
        self.0.bytes().map(|byte| byte.to_ascii_lowercase())
    }
}

impl PartialEq for CustomKind {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for CustomKind {}

impl Ord for CustomKind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded().cmp(other.folded())
    }
}

impl PartialOrd for CustomKind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for CustomKind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.folded().for_each(|byte| state.write_u8(byte));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_words_name_one_kind() {
        assert_eq!(["nodes.v1.", "nodes.longhorn.io"].map(|word| Kind::from_word(word) == Kind::Node), [true, false]);
        for word in ["deploy", "deployment", "Deployments", "deployments.apps", "deployment.v1.apps"] {
            assert_eq!(Kind::from_word(word), Kind::Deployment, "{word}");
        }
        assert!(!Kind::DeploymentConfig.answers_to("deploy"));
    }

    #[test]
    fn a_namesake_answers_only_with_its_group() {
        let longhorn = Kind::Node.in_group("longhorn.io");
        for (word, is_longhorns) in [("nodes.longhorn.io", true), ("node.v1beta2.longhorn.io", true), ("nodes", false)]
        {
            assert_eq!([&longhorn, &Kind::Node].map(|kind| kind.answers_to(word)), [is_longhorns, !is_longhorns]);
        }
        assert_eq!(Kind::from_word(&longhorn.short()), longhorn);
        assert_eq!(Kind::Rollout.in_group("argoproj.io"), Kind::Rollout);
    }

    #[test]
    fn a_custom_kind_equals_its_resource() {
        for (kind, plural) in
            [("Widget", "widgets"), ("Prometheus", "prometheuses"), ("Proxy", "proxies"), ("Cache", "caches")]
        {
            assert_eq!(Kind::new(kind), Kind::from_resource(plural));
            assert!(Kind::new(kind).answers_to(plural));
        }
    }
}
