//! OpenShift, k3s, and a cluster of unknown make.

use super::kubeadm::controller_pod_logs;
use crate::evidence::cluster::{ClusterFacts, ControlPlanePods, Platform};
use crate::objects::agent::CONTROLLER_MANAGER;
use crate::platform::Recipe;
use crate::platform::command::Command;
use crate::platform::recipe::Steps;
use crate::platform::target::Target;

pub fn any_audit_log() -> Recipe {
    Recipe::new(Steps::File("audit.log"))
        .saying("Get it from your provider or a control-plane node, in any format. Then:")
}

pub fn openshift_audit_log(target: &Target<'_>) -> Recipe {
    let logs = oc(target.cluster()).words("adm node-logs --role=master --path=kube-apiserver/audit.log");
    Recipe::print(logs).saying("This looks like OpenShift. Older records are in rotated files beside this one.")
}

pub fn openshift_controller_log(target: &Target<'_>) -> Recipe {
    Recipe::print(controller_pod_logs(target, ControlPlanePods::OPENSHIFT).option("-c", CONTROLLER_MANAGER))
}

pub fn openshift_enable_audit(cluster: &ClusterFacts) -> Recipe {
    let patch = oc(cluster).words("patch apiserver cluster --type=merge");
    Recipe::instead(patch.option("-p", r#"{"spec":{"audit":{"profile":"WriteRequestBodies"}}}"#))
        .saying("By default it logs only who wrote. This adds the counts, and restarts the API servers.")
}

pub fn k3s_audit_log() -> Recipe {
    Recipe::new(Steps::ByHand(Command::new("sudo cat /var/lib/rancher/k3s/server/logs/audit.log")))
        .saying("This looks like k3s. Auditing must have been on. On a server node:")
}

pub fn k3s_controller_log(target: &Target<'_>) -> Recipe {
    let journal =
        Command::new("sudo journalctl -u k3s -o json").arg(format!("--since=@{}", target.since().as_second()));
    Recipe::new(Steps::ByHand(journal)).saying("This looks like k3s. On a server node:")
}

pub fn enable_audit_by_flags(cluster: &ClusterFacts) -> Recipe {
    let print = Command::new("kubectl whyscale doctor --print audit-policy").args(&cluster.invocation.flags);
    let flags = if cluster.platform == Some(Platform::K3s) {
        "Give k3s --kube-apiserver-arg for audit-policy-file and audit-log-path."
    } else {
        "Restart each API server with --audit-policy-file and --audit-log-path."
    };
    Recipe::instead(print).saying(flags).saying("This prints the policy:")
}

fn oc(cluster: &ClusterFacts) -> Command {
    Command::new("oc").args(&cluster.invocation.flags)
}
