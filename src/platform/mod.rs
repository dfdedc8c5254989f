//! Which cloud or distribution this is, and the commands that fetch its logs.
//!
//! A command carries the subject and the window, so that the provider's log engine does the filtering.

mod autoscalers;
mod command;
mod kubectl;
mod providers;
mod recipe;
pub mod recognise;
mod run;
mod target;
mod wanted;

pub use autoscalers::shows_autoscaler;
pub use kubectl::AUTOSCALER_LOG_MINUTES;
pub use recipe::Recipe;
pub use wanted::wanted_logs;

use crate::base::{ObjectRef, Source, Window};
use crate::evidence::Evidence;
use crate::evidence::cluster::{ClusterFacts, Platform};
use providers::{ack, aks, eks, gke, kubeadm, others};
use target::Target;

/// Goes with a command that asks again, which can name files but not a pipe.
pub const SAVE_THE_PIPE: &str = "Save what you piped in this time, and add it with -f too.";

/// Shell that fetches a class of evidence about `subject` and feeds it to this tool, for [`crate::base::Gap`].
pub fn how_to_get(evidence: &Evidence, source: Source, subject: Option<&ObjectRef>, window: Window) -> String {
    let target = Target { evidence, subject, window };
    let mut recipe = recipe(evidence, source, subject, window);
    if evidence.cluster().invocation.had_pipe && recipe.yields_evidence() {
        recipe = recipe.saying(SAVE_THE_PIPE);
    }
    recipe.piped_into(target.ask_again())
}

/// Shell that asks the same again, of the cluster too.
pub fn how_to_add_live(evidence: &Evidence, subject: Option<&ObjectRef>, window: Window) -> String {
    let recipe = Recipe::instead(Target { evidence, subject, window }.ask_again().arg("--live"));
    if evidence.cluster().invocation.had_pipe { recipe.saying(SAVE_THE_PIPE) } else { recipe }.shell()
}

pub fn recipe(evidence: &Evidence, source: Source, subject: Option<&ObjectRef>, window: Window) -> Recipe {
    let target = &Target { evidence, subject, window };
    let platform = evidence.cluster().platform;
    match source {
        Source::AuditLog => match platform {
            Some(Platform::Eks) => eks::audit_log(target),
            Some(Platform::Gke) => gke::audit_log(target),
            Some(Platform::Aks) => aks::audit_log(target),
            Some(Platform::Ack) => ack::audit_log(target),
            Some(Platform::OpenShift) => others::openshift_audit_log(target),
            Some(Platform::K3s) => others::k3s_audit_log(),
            Some(Platform::Kubeadm) => kubeadm::audit_log(target),
            None => others::any_audit_log(),
        },
        Source::ControllerLog => match platform {
            Some(Platform::Eks) => eks::controller_log(target),
            Some(Platform::Gke) => gke::controller_log(target),
            Some(Platform::Aks) => aks::control_plane_log(target, "kube-controller-manager"),
            Some(Platform::Ack) => ack::controller_log(target),
            Some(Platform::OpenShift) => others::openshift_controller_log(target),
            Some(Platform::K3s) => others::k3s_controller_log(target),
            Some(Platform::Kubeadm) | None => kubeadm::controller_log(target),
        },
        Source::AutoscalerLog => kubectl::own_autoscaler_log(target).unwrap_or_else(|| match platform {
            Some(Platform::Gke) => gke::autoscaler_log(target),
            Some(Platform::Aks) => aks::control_plane_log(target, "cluster-autoscaler"),
            _ => kubectl::usual_autoscaler_log(target),
        }),
        Source::Events if platform == Some(Platform::Gke) => gke::events(target),
        Source::Events => kubectl::events(target),
        Source::Objects => kubectl::objects(target),
        Source::Metrics => kubectl::metrics(target),
        Source::AutoscalerStatus => kubectl::autoscaler_status(target),
    }
}

/// Shell that makes the platform keep an audit log with request bodies. `None` where it always does.
pub fn how_to_enable_audit(evidence: &Evidence) -> Option<String> {
    let cluster = evidence.cluster();
    let recipe = match cluster.platform {
        Some(Platform::Eks) => eks::enable_audit(cluster),
        Some(Platform::Gke) => return None,
        Some(Platform::Aks) => aks::enable_audit(),
        Some(Platform::Ack) => {
            Recipe::advice("Turn on cluster auditing in the ACK console. Log Service charges for it.")
        }
        Some(Platform::OpenShift) => others::openshift_enable_audit(cluster),
        Some(Platform::K3s | Platform::Kubeadm) | None => others::enable_audit_by_flags(cluster),
    };
    Some(recipe.shell())
}

/// The command that shows which rights are missing.
pub fn doctor_command(namespace: Option<&str>, cluster: &ClusterFacts) -> String {
    Recipe::instead(target::doctor(namespace, cluster)).shell()
}
