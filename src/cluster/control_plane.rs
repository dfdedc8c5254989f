//! The control plane's own pods, where they can be seen: whose log to read, and where the audit log goes.

use std::path::Path;

use k8s_openapi::List;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};

use super::Cluster;
use super::request::{Part, Request};
use crate::base::{Arguments, Source};
use crate::evidence::cluster::{ApiServer, AuditSink, ClusterFacts, ControlPlanePods, Platform};
use crate::objects::agent::CONTROLLER_MANAGER;

const API_SERVER: &str = "kube-apiserver";
const MOST_PODS: u32 = 50;

#[derive(Debug, Default)]
pub struct ControlPlane {
    /// Only the leader logs anything, and any of them may have led.
    pub controller_logs: Vec<Request>,
    pub facts: ClusterFacts,
}

impl Cluster {
    /// Empty on a managed cluster, and for a user who may not look.
    pub(super) async fn control_plane(&self) -> ControlPlane {
        let ControlPlanePods { namespace, label } = match self.facts.platform {
            Some(Platform::OpenShift) => ControlPlanePods::OPENSHIFT,
            Some(Platform::Kubeadm) | None => ControlPlanePods::KUBEADM,
            Some(_) => return ControlPlane::default(),
        };
        let selector = format!("{label} in ({API_SERVER},{CONTROLLER_MANAGER})");
        let Some(resource) = self.catalog.get("", "pods") else { return ControlPlane::default() };
        let url = Request::new(resource, Some(namespace), Part::Labelled(selector)).page_url(MOST_PODS, None);
        let pods: List<Pod> = async { self.api.get_json(&url?).await }.await.unwrap_or_default();

        let mut found = ControlPlane::default();
        for pod in pods.items {
            let (Some(name), Some(spec)) = (pod.metadata.name, pod.spec) else { continue };
            let container = |name: &str| spec.containers.iter().find(|container| container.name == name);
            if container(CONTROLLER_MANAGER).is_some() {
                let (container, source) = (CONTROLLER_MANAGER.into(), Source::ControllerLog);
                let log = Part::Log { pod: name.into(), container, source };
                found.controller_logs.push(Request::new(resource, Some(namespace), log));
            } else if let (Some(container), Some(node)) = (container(API_SERVER), spec.node_name.clone()) {
                found.facts.platform = Some(Platform::Kubeadm);
                found.facts.api_servers.push(ApiServer { pod: name, node, audit: audit_sink(container, &spec) });
            }
        }
        found
    }
}

fn audit_sink(container: &Container, pod: &PodSpec) -> AuditSink {
    let given = Arguments::of_container(container.command.iter().chain(&container.args).flatten().map(String::as_str));
    let flag = |name| given.flag(&[name]);
    match flag("--audit-log-path") {
        _ if flag("--audit-policy-file").is_none() => AuditSink::Off,
        Some("-") => AuditSink::PodLog,
        Some(path) => AuditSink::File(on_node(path, container, pod).unwrap_or_else(|| path.to_owned())),
        None if flag("--audit-webhook-config-file").is_some() => AuditSink::Webhook,
        None => AuditSink::Off,
    }
}

/// Where a container's file lies on its node.
fn on_node(path: &str, container: &Container, pod: &PodSpec) -> Option<String> {
    let mounts =
        container.volume_mounts.iter().flatten().filter(|mount| Path::new(path).starts_with(&mount.mount_path));
    let mount = mounts.max_by_key(|mount| mount.mount_path.len())?;
    let volume = pod.volumes.iter().flatten().find(|volume| volume.name == mount.name)?;
    let rest = path.strip_prefix(mount.mount_path.trim_end_matches('/'))?;
    Some(format!("{}{rest}", volume.host_path.as_ref()?.path.trim_end_matches('/')))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sink(flags: &str) -> AuditSink {
        let spec: PodSpec = serde_json::from_value(json!({
            "containers": [{
                "name": API_SERVER,
                "command": flags.split(' ').collect::<Vec<_>>(),
                "volumeMounts": [{"name": "audit", "mountPath": "/audit/"}],
            }],
            "volumes": [{"name": "audit", "hostPath": {"path": "/var/log/kubernetes"}}],
        }))
        .unwrap();
        audit_sink(&spec.containers[0], &spec)
    }

    #[test]
    fn the_flags_say_where_the_audit_log_goes() {
        let file = |path: &str| AuditSink::File(path.into());
        assert_eq!(sink("--audit-policy-file=p --audit-log-path=/audit/a.log"), file("/var/log/kubernetes/a.log"));
        assert_eq!(sink("--audit-policy-file p --audit-log-path /auditing/a.log"), file("/auditing/a.log"));
        assert_eq!(sink("--audit-policy-file=p --audit-log-path=-"), AuditSink::PodLog);
        assert_eq!(sink("--audit-policy-file=p --audit-webhook-config-file=w"), AuditSink::Webhook);
        assert_eq!(sink("--audit-log-path=/audit/a.log"), AuditSink::Off);
    }
}
