//! Evidence that kubectl gets in the same way everywhere.

use itertools::Itertools;

use super::command::Command;
use super::target::{Target, doctor};
use super::{Recipe, shows_autoscaler};
use crate::base::{Kind, Source, shell};
use crate::evidence::cluster::Platform;
use crate::objects::nodes::{Installation, Program};

/// An autoscaler repeats all of its reasons every few seconds, and older ones no longer hold.
pub const AUTOSCALER_LOG_MINUTES: i64 = 15;

fn recent(logs: Command) -> Recipe {
    Recipe::print(logs.arg(format!("--since={AUTOSCALER_LOG_MINUTES}m")).words("--timestamps"))
}

pub fn objects(target: &Target<'_>) -> Recipe {
    const OF_WORKLOADS: [&str; 8] = ["deploy", "sts", "rs", "hpa", "pods", "pdb", "quota", "limitrange"];
    unless_live(target, || match target.subject.map(|subject| &subject.kind) {
        Some(kind) if kind.is_about_nodes() || *kind == Kind::Pod => whole_cluster(target, ""),
        None if target.is_about_all_nodes() => whole_cluster(target, ""),
        None if target.namespace().is_none() => whole_cluster(target, ",hpa"),
        kind => {
            let types = kind.map(Kind::short).into_iter().chain(OF_WORKLOADS.map(str::to_owned)).unique().join(",");
            in_scope(target.kubectl("get").arg(types), target).words("-o json --show-managed-fields")
        }
    })
}

/// The usual types, on one line. kubectl fails on one that is not installed, so Karpenter's are named only where it
/// shows.
fn whole_cluster(target: &Target<'_>, more: &str) -> Command {
    let karpenter = if shows_karpenter(target) { ",nodepools,nodeclaims" } else { "" };
    target
        .kubectl("get")
        .arg(format!("nodes,pods,pdb,pv,pvc,deploy,rs,sts,ds,jobs{more}{karpenter}"))
        .words("-A -o json")
}

fn shows_karpenter(target: &Target<'_>) -> bool {
    shows_autoscaler(target.evidence, Program::Karpenter)
        || [Kind::NodePool, Kind::NodeClaim].iter().any(|kind| !target.evidence.ids_of(kind).is_empty())
}

pub fn events(target: &Target<'_>) -> Recipe {
    if target.cluster().is_live && target.evidence.has_read(Source::Events) {
        let record = target.whyscale(Some("watch")).words("--record scaling.jsonl");
        return Recipe::instead(record).saying("Events expire after about an hour. To keep the next ones:");
    }
    unless_live(target, || in_scope(target.kubectl("get events"), target).words("-o json"))
}

pub fn metrics(target: &Target<'_>) -> Recipe {
    unless_live(target, || in_scope(target.kubectl("get pods.metrics.k8s.io"), target).words("-o json"))
}

pub fn autoscaler_status(target: &Target<'_>) -> Recipe {
    let status = Installation::status_among(target.evidence.all());
    Recipe::print(target.kubectl("get").arg(status.typed_name()).options("-n", status.namespace()).words("-o json"))
}

/// `None` unless the evidence shows where the autoscaler runs.
pub fn own_autoscaler_log(target: &Target<'_>) -> Option<Recipe> {
    let installation = target.evidence.all::<Installation>().min_by_key(|found| found.meta.id.kind == Kind::Pod)?;
    let id = &installation.meta.id;
    let logs = target.kubectl("logs").arg(id.typed_name()).options("-n", id.namespace());
    Some(recent(logs.option("-c", installation.container.as_str())))
}

pub fn usual_autoscaler_log(target: &Target<'_>) -> Recipe {
    let place = match target.cluster().platform {
        Some(Platform::OpenShift) => "deploy/cluster-autoscaler-default -n openshift-machine-api",
        _ if shows_karpenter(target) => "deploy/karpenter -n kube-system",
        _ => "deploy/cluster-autoscaler -n kube-system",
    };
    recent(target.kubectl("logs").words(place))
        .saying("Its name may differ, and a cloud that runs it for you may hide its log.")
}

/// kubectl would be refused just as this tool was.
fn unless_live(target: &Target<'_>, command: impl FnOnce() -> Command) -> Recipe {
    if target.cluster().is_live {
        Recipe::instead(doctor(target.namespace(), target.cluster()))
    } else {
        Recipe::print(command())
    }
}

/// A workload whose namespace the evidence does not show may be in any.
fn in_scope(command: Command, target: &Target<'_>) -> Command {
    command.args(shell::scope(target.namespace()))
}
