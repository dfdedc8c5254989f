//! Groups that cannot grow, because they are full or because something fails.

use super::prospects::{Fit, Outlook, Prospect};
use super::wording::{citing, names, total};
use super::{BACKOFF, GROUP_AT_MAX};
use crate::base::{Confidence, Kind, ObjectRef, shell, words};
use crate::objects::nodes::{Closure, Obstacle, status_id};
use crate::report::{Block, Finding, Fix, Severity};
use crate::rules::node::scene::Scene;

/// The groups that the pod fits.
pub fn fitting(scene: &Scene<'_>, id: &ObjectRef, prospects: &[&Prospect<'_>], most: Confidence) -> Vec<Finding> {
    let conclude = |groups: Vec<&Prospect<'_>>| {
        let fits = groups
            .iter()
            .filter_map(|group| if let Fit::Yes(confidence) = group.fit { Some(confidence) } else { None });
        let summary = format!("{id} gets no node: it fits {}, which {}.", names(&groups), state(&groups));
        finding(scene, id, summary, &groups).at_most(fits.max().unwrap_or(most).min(most))
    };
    by_cause(prospects).into_iter().map(conclude).collect()
}

/// The groups that the autoscaler skipped. One of them is likely the pod's own only if the others are not meant for it:
/// a pod that is too large for a group that it may use is perhaps too large for these as well.
/// `suits_no_node` is the scheduler's word on every node, and so on those of a full group.
pub fn untried(
    scene: &Scene<'_>,
    id: &ObjectRef,
    prospects: &[&Prospect<'_>],
    outlook: &Outlook<'_>,
    suits_no_node: bool,
) -> Vec<Finding> {
    let causes = by_cause(prospects);
    let nearest = outlook.prospects.iter().filter_map(Prospect::refusal).map(|refusal| refusal.obstacle).max();
    let is_sole = causes.len() == 1 && nearest < Some(Obstacle::Other);
    let conclude = |groups: Vec<&Prospect<'_>>| {
        let (names, state) = (names(&groups), state(&groups));
        if let Some(Closure::ClusterLimit(limit)) = &groups[0].closure {
            let summary = format!("{id} gets no node: the cluster is at a limit ({limit}).");
            return finding(scene, id, summary, &groups).at_most(Confidence::Likely);
        }
        let (summary, confidence) = if is_sole && (groups[0].is_failing() || !suits_no_node) {
            let others = if nearest.is_some() { ", and it fits no other" } else { "" };
            (format!("{id} gets no node: {names} {state}{others}."), Confidence::Likely)
        } else {
            (format!("{id} may get no node because {names} {state}."), Confidence::Possible)
        };
        let doubt = "The autoscaler skips such a group before it tries the pod, so the pod may not fit there either.";
        finding(scene, id, summary, &groups).at_most(confidence).say(doubt)
    };
    causes.into_iter().map(conclude).collect()
}

/// A failing group, apart from any pod. A scan shows only the summary, so that has the error.
pub fn failing(scene: &Scene<'_>, subject: &ObjectRef, group: &Prospect<'_>) -> Finding {
    let end = group.closure.as_ref().and_then(Closure::error).map_or(".".to_owned(), |error| format!(": {error}"));
    let summary = format!("{} {}{end}", words::capitalised(&names(&[group])), state(&[group]));
    advised(scene, subject, summary, &[group]).severity(Severity::Warning)
}

/// The full groups, then the failing ones.
fn by_cause<'p, 'a>(prospects: &[&'p Prospect<'a>]) -> Vec<Vec<&'p Prospect<'a>>> {
    let (failing, full) = prospects.iter().partition(|prospect| prospect.is_failing());
    [full, failing].into_iter().filter(|groups: &Vec<_>| !groups.is_empty()).collect()
}

fn state(groups: &[&Prospect<'_>]) -> String {
    let (is, its) = if total(groups) > 1 { ("are", "their") } else { ("is", "its") };
    match &groups[0].closure {
        Some(Closure::AtMax) | None => format!("{is} at {its} maximum"),
        Some(Closure::AtLimits) => format!("{is} at {its} limits"),
        Some(Closure::ClusterLimit(limit)) => format!("may not grow, as the cluster is at a limit ({limit})"),
        Some(Closure::Backoff { .. }) => format!("{is} backing off after a failed scale-up"),
        Some(Closure::Unhealthy) => format!("{is} unhealthy"),
        Some(Closure::LaunchFailed { .. }) => format!("{is} failing to launch nodes"),
        Some(Closure::PoolNotReady) => format!("{is} not ready"),
    }
}

fn finding(scene: &Scene<'_>, pod: &ObjectRef, summary: String, groups: &[&Prospect<'_>]) -> Finding {
    let error = groups[0].closure.as_ref().and_then(Closure::error);
    advised(scene, pod, summary, groups).show(error.map(|error| Block::Text(format!("The error: {error}"))))
}

fn advised(scene: &Scene<'_>, subject: &ObjectRef, summary: String, groups: &[&Prospect<'_>]) -> Finding {
    const RETRY: &str = "the autoscaler tries again by itself, after 5m at first and 30m at most.";
    const MEND: &str = "Mend the cause at the cloud (capacity, a quota or permissions)";
    let rule = if groups[0].is_failing() { &BACKOFF } else { &GROUP_AT_MAX };
    let finding = citing(rule.finding(subject, summary), groups);
    let pool = groups[0].name.as_ref().map(|name| ObjectRef::new(Kind::NodePool, None, name));
    let on_pool = |verb| {
        pool.as_ref()
            .map_or_else(|| shell::kubectl(None, ["get", "nodepools"]), |pool| shell::kubectl_on(pool, verb, &[]))
    };
    match &groups[0].closure {
        Some(Closure::AtMax) | None => finding.fix(raise_maximum(groups)),
        Some(Closure::AtLimits) => finding.fix(Fix::new("Raise spec.limits of the NodePool.").run(on_pool("edit"))),
        Some(Closure::ClusterLimit(_)) => finding.fix(raise_cluster_limit()),
        Some(Closure::Backoff { error: Some(_) }) => {
            finding.fix(Fix::new(format!("{MEND}, or let the pods run in a second group."))).note("Then", RETRY)
        }
        Some(Closure::Backoff { error: None }) => finding.fix(find_error(scene)).note("Then", RETRY),
        Some(Closure::Unhealthy) => finding
            .say("Too many of its nodes are unready, or have not joined the cluster.")
            .fix(Fix::new("Mend or delete those nodes.").run(shell::kubectl(None, ["get", "nodes"]))),
        Some(Closure::LaunchFailed { .. }) => {
            finding.fix(Fix::new(format!("{MEND}, or allow more instance types, zones or capacity types.")))
        }
        Some(Closure::PoolNotReady) => finding
            .fix(Fix::new("Mend what its conditions name, which is usually its NodeClass.").run(on_pool("describe"))),
    }
}

fn raise_maximum(groups: &[&Prospect<'_>]) -> Fix {
    let group =
        if total(groups) == 1 && groups[0].name.is_some() { names(groups) } else { "the pod's group".to_owned() };
    let lead = if groups[0].is_untried() { "If the pod would fit there, raise" } else { "Raise" };
    Fix::new(format!("{lead} the maximum of {group} where the group is defined."))
}

pub fn raise_cluster_limit() -> Fix {
    Fix::new("Raise the autoscaler's cluster-wide limit (--max-nodes-total, --cores-total or --memory-total).")
}

fn find_error(scene: &Scene<'_>) -> Fix {
    let status = scene.status.map_or_else(status_id, |status| status.meta.id.clone());
    let words = ["get", "events", "--field-selector", &format!("involvedObject.name={}", status.name)];
    Fix::new("Find the cloud's error: capacity, a quota or permissions.").run(shell::kubectl(status.namespace(), words))
}
