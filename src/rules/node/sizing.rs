//! Whether cluster-autoscaler has the memory for its cluster.

use super::scene::Scene;
use crate::base::{Confidence, Kind, Quantity, words};
use crate::objects::{Pod, Workload};
use crate::report::{Finding, Fix, rule};

rule! {
    /// cluster-autoscaler's memory limit is too low for a cluster of this size.
    ///
    /// ## Why
    ///
    /// It keeps the cluster in memory: about 22 MB, plus 200 KB a node, 25 KB a pod and 10 KB a job. Below that it is
    /// killed just as the cluster grows, and each restart loses its timers.
    ///
    /// ## Example
    ///
    /// ```text
    /// 400 nodes and 12,000 pods need about 400 MB; the limit is 300Mi.
    /// ```
    ///
    /// ## Fix
    ///
    /// Raise the limit, with room for growth.
    pub static UNDERSIZED = "autoscaler-undersized", Warning;
}

pub fn check(scene: &Scene<'_>) -> Option<Finding> {
    let installation = scene.settings.installation?;
    let limit = installation.memory_limit.as_ref()?;
    let nodes = scene.node_count();
    let pods = scene.evidence.all::<Pod>().count();
    let jobs = scene.evidence.all::<Workload>().filter(|workload| workload.meta.id.kind == Kind::Job).count();
    let kilobytes = [(1, 22_000), (nodes, 200), (pods, 25), (jobs, 10)].map(|(count, each)| count.saturating_mul(each));
    let needed = i128::try_from(kilobytes.into_iter().fold(0, usize::saturating_add)).ok()? * 1_000_000;
    if !(1..needed).contains(&limit.milli().ok()?) {
        return None;
    }
    let id = scene.autoscaler_id();
    let summary = format!(
        "cluster-autoscaler may run out of memory: its limit is {limit}, and {} with {} need about {}.",
        words::count(nodes, "node"),
        words::count(pods, "pod"),
        Quantity::bytes(needed)
    );
    let roomy = format!("--limits=memory={}Mi", (needed * 2 / (100 * Quantity::MEBIBYTE) + 1) * 100);
    let fix = Fix::new("Raise its limit, with room for growth.");
    let fix = match id.kind {
        Kind::Deployment => {
            fix.set_resources(&id, &installation.container, &roomy).caution("Its timers then start anew.")
        }
        _ => fix,
    };
    Some(UNDERSIZED.finding(&id, summary).at_most(Confidence::Likely).cite(installation.meta.origin.clone()).fix(fix))
}
