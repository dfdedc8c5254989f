//! A control plane that runs as pods: kubeadm, kind, minikube.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::evidence::cluster::{ApiServer, AuditSink, ControlPlanePods};
use crate::objects::agent::CONTROLLER_MANAGER;
use crate::platform::Recipe;
use crate::platform::command::Command;
use crate::platform::recipe::Steps;
use crate::platform::target::{Target, doctor};

/// The folder that a kubelet serves.
const NODE_LOGS: &str = "/var/log/";
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

pub fn audit_log(target: &Target<'_>) -> Recipe {
    let servers = &target.cluster().api_servers;
    let commands: Vec<_> = servers.iter().filter_map(|server| print_log(target, server)).collect();
    let has = |is_sink: fn(&AuditSink) -> bool| servers.iter().any(|server| is_sink(&server.audit));
    if !commands.is_empty() {
        let recipe = Recipe::new(Steps::Print(commands));
        let needs_proxy = has(|sink| matches!(sink, AuditSink::File(_)));
        return if needs_proxy {
            recipe.saying("This needs nodes/proxy, a right that also allows exec.")
        } else {
            recipe
        };
    }
    if target.cluster().is_auditing_off() {
        return Recipe::instead(doctor(target.namespace(), target.cluster()))
            .saying("The API server keeps no audit log. To have one next time:");
    }
    Recipe::new(Steps::File("audit.log")).saying(if has(|sink| *sink == AuditSink::Webhook) {
        "The API server sends its audit log to a webhook. Export it from there."
    } else {
        "From each control-plane node, copy the file that --audit-log-path names."
    })
}

pub fn controller_log(target: &Target<'_>) -> Recipe {
    Recipe::print(controller_pod_logs(target, ControlPlanePods::KUBEADM))
}

/// With a selector, kubectl prints only ten lines unless told otherwise.
pub fn controller_pod_logs(target: &Target<'_>, pods: ControlPlanePods) -> Command {
    let selector = format!("{}={CONTROLLER_MANAGER}", pods.label);
    let logs = target.kubectl("logs").option("-n", pods.namespace).option("-l", selector);
    logs.words("--tail=-1 --timestamps").arg(format!("--since-time={}", target.since()))
}

fn print_log(target: &Target<'_>, server: &ApiServer) -> Option<Command> {
    match &server.audit {
        AuditSink::PodLog => Some(
            target.kubectl("logs").option("-n", ControlPlanePods::KUBEADM.namespace).arg(format!("pod/{}", server.pod)),
        ),
        AuditSink::File(path) => {
            let url = format!("/api/v1/nodes/{}/proxy/logs/{}", server.node, path.strip_prefix(NODE_LOGS)?);
            Some(target.kubectl("get").option("--raw", utf8_percent_encode(&url, IN_PATH).to_string()))
        }
        AuditSink::Off | AuditSink::Webhook => None,
    }
}
