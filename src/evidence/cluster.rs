//! What is known of the cluster as a whole.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Invocation;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClusterFacts {
    /// Whether an API server was asked.
    pub is_live: bool,
    /// The present of an archive that is read, unless other evidence is later.
    pub captured: Option<Timestamp>,
    pub invocation: Invocation,
    pub platform: Option<Platform>,
    /// What the provider calls the cluster.
    pub name: Option<String>,
    pub region: Option<String>,
    /// The AWS profile or the Google project.
    pub account: Option<String>,
    /// The API servers that run as visible pods.
    pub api_servers: Vec<ApiServer>,
}

impl ClusterFacts {
    /// Only API servers that run as visible pods can show that.
    pub fn is_auditing_off(&self) -> bool {
        !self.api_servers.is_empty() && self.api_servers.iter().all(|server| server.audit == AuditSink::Off)
    }

    /// Fills in what is not known yet. Names from another platform belong to another cluster, and are left out.
    pub fn merge(&mut self, other: &Self) {
        // An archive remembers its own context, which need not be the one that is live now.
        if !self.is_live && (other.is_live || self.invocation == Invocation::default()) {
            self.invocation.clone_from(&other.invocation);
        }
        self.is_live |= other.is_live;
        if self.api_servers.is_empty() {
            self.api_servers.clone_from(&other.api_servers);
        }
        self.platform = self.platform.or(other.platform);
        if other.platform.is_none() || other.platform == self.platform {
            self.name = self.name.take().or_else(|| other.name.clone());
            self.region = self.region.take().or_else(|| other.region.clone());
            self.account = self.account.take().or_else(|| other.account.clone());
        }
    }

    /// The flags, with their values, that give another question the evidence of this one, and perhaps a further file.
    pub fn same_evidence(&self, adds_file: bool) -> impl Iterator<Item = (&'static str, Option<&str>)> {
        let Invocation { files, had_pipe, cluster_in_files, .. } = &self.invocation;
        let live = (self.is_live && (adds_file || *had_pipe || !files.is_empty())).then_some(("--live", None));
        let cluster = cluster_in_files.as_deref().map(|name| ("--cluster", Some(name)));
        live.into_iter().chain(cluster).chain(files.iter().map(|file| ("-f", Some(file.as_str()))))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Eks,
    Gke,
    Aks,
    Ack,
    OpenShift,
    K3s,
    /// Also kind and minikube, which it sets up.
    Kubeadm,
}

/// Where a platform runs its control plane as pods.
#[derive(Clone, Copy, Debug)]
pub struct ControlPlanePods {
    pub namespace: &'static str,
    /// The label whose value is the program's name, which its container bears too.
    pub label: &'static str,
}

impl ControlPlanePods {
    pub const KUBEADM: Self = Self { namespace: "kube-system", label: "component" };
    pub const OPENSHIFT: Self = Self { namespace: "openshift-kube-controller-manager", label: "app" };
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Eks => "EKS",
            Self::Gke => "GKE",
            Self::Aks => "AKS",
            Self::Ack => "ACK",
            Self::OpenShift => "OpenShift",
            Self::K3s => "k3s",
            Self::Kubeadm => "kubeadm",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiServer {
    pub pod: String,
    pub node: String,
    pub audit: AuditSink,
}

/// Where an API server writes its audit log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AuditSink {
    Off,
    PodLog,
    /// The path on the node.
    File(String),
    Webhook,
}
