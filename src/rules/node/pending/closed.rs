//! Groups that cannot grow, because they are full or because something fails.

use itertools::Itertools;

use super::prospects::{Fit, Outlook, Prospect};
use super::wording::{citing, names, noun, total};
use super::{BACKOFF, GROUP_AT_MAX};
use crate::base::{Confidence, Kind, ObjectRef, shell, words};
use crate::objects::nodes::{Closure, Obstacle, Program};
use crate::report::{Block, Finding, Fix, Severity};
use crate::rules::node::scene::Scene;
use crate::rules::node::tuning;

const ERRORS_SHOWN: usize = 3;

/// The groups that the pod fits. The first finding tells of them all.
pub fn fitting(scene: &Scene<'_>, id: &ObjectRef, prospects: &[&Prospect<'_>], most: Confidence) -> Vec<Finding> {
    let causes = by_cause(prospects);
    let conclude = |(place, groups): (usize, &Vec<&Prospect<'_>>)| {
        let fits = groups
            .iter()
            .filter_map(|group| if let Fit::Yes(confidence) = group.fit { Some(confidence) } else { None });
        let stories = causes[place..].iter().map(|groups| story(groups)).join(", and ");
        let doubt =
            "Only its labels and taints were checked: the cloud alone knows if an instance type is large enough.";
        finding(scene, id, format!("{id} gets no node: it fits {stories}."), groups)
            .show((groups[0].by == Program::Karpenter).then(|| Block::Text(doubt.to_owned())))
            .at_most(fits.max().unwrap_or(most).min(most))
    };
    causes.iter().enumerate().map(conclude).collect()
}

/// The groups that the autoscaler skipped before it tried the pod. The first finding tells of them all.
/// `suits_a_node` is the scheduler's word on the labels and taints of every node, if it gave one.
pub fn untried(
    scene: &Scene<'_>,
    id: &ObjectRef,
    prospects: &[&Prospect<'_>],
    outlook: &Outlook<'_>,
    suits_a_node: Option<bool>,
) -> Vec<Finding> {
    let causes = by_cause(prospects);
    let is_likely = matches!(causes.as_slice(), [only] if is_meant_for(only[0], outlook, suits_a_node));
    let conclude = |(place, groups): (usize, &Vec<&Prospect<'_>>)| {
        if let Some(Closure::ClusterLimit(limit)) = &groups[0].closure {
            let summary = format!("{id} gets no node: the cluster is at a limit ({limit}).");
            return finding(scene, id, summary, groups).at_most(Confidence::Likely);
        }
        let (summary, confidence) = if is_likely {
            let others =
                if outlook.prospects.iter().any(Prospect::is_ruled_out) { ", and it fits no other" } else { "" };
            (format!("{id} gets no node: {} {}{others}.", names(groups), state(groups)), Confidence::Likely)
        } else {
            let stories = needs(&causes[place..].concat());
            let summary = format!("{id} gets no node. Either it needs {stories}, or it fits no {}.", noun(groups));
            (summary, Confidence::Possible)
        };
        let doubt = format!("The autoscaler skips such a {} without trying the pod on it.", noun(groups));
        finding(scene, id, summary, groups).at_most(confidence).say(doubt)
    };
    causes.iter().enumerate().map(conclude).collect()
}

/// Whether anything tells the pod from one that fits no group at all, of which the autoscaler says the very same.
fn is_meant_for(skipped: &Prospect<'_>, outlook: &Outlook<'_>, suits_a_node: Option<bool>) -> bool {
    let obstacles =
        outlook.prospects.iter().filter_map(Prospect::refusal).map(|refusal| refusal.obstacle).collect_vec();
    // What is too large for one group is perhaps too large for the next.
    if obstacles.iter().any(|obstacle| *obstacle >= Obstacle::Other) {
        return false;
    }
    // A taint says that its group is for other pods; labels say that this pod is for other nodes, which may not exist.
    let is_choosy = obstacles.iter().any(|obstacle| *obstacle != Obstacle::Taint);
    match suits_a_node {
        Some(true) => true,
        // A full group has nodes for the scheduler to judge. A failing one may have none.
        Some(false) => skipped.is_failing() && !is_choosy,
        None => !is_choosy,
    }
}

/// `group a, which is at its maximum`
fn story(groups: &[&Prospect<'_>]) -> String {
    format!("{}, which {}", names(groups), state(groups))
}

/// What the pod may need, of groups in any state.
pub fn needs(prospects: &[&Prospect<'_>]) -> String {
    by_cause(prospects).iter().map(|groups| need(groups)).join(", or ")
}

/// Like [`story`], where the pod needs just one of the groups.
fn need(groups: &[&Prospect<'_>]) -> String {
    if groups.iter().all(|group| group.name.is_some()) {
        story(groups)
    } else {
        format!("a {} that {}", noun(groups), state_of(groups[0], 1))
    }
}

/// A failing group, apart from any pod. A scan shows only the summary, so that has the error.
pub fn failing(scene: &Scene<'_>, subject: &ObjectRef, group: &Prospect<'_>) -> Finding {
    let end = group.closure.as_ref().and_then(Closure::error).map_or(".".to_owned(), |error| format!(": {error}"));
    let summary = format!("{} {}{end}", words::capitalised(&names(&[group])), state(&[group]));
    advised(scene, subject, summary, &[group]).severity(Severity::Warning)
}

/// The groups that share a state, full ones first.
fn by_cause<'p, 'a>(prospects: &[&'p Prospect<'a>]) -> Vec<Vec<&'p Prospect<'a>>> {
    let cause = |prospect: &Prospect<'_>| prospect.closure.as_ref().map(std::mem::discriminant);
    let firsts = prospects.iter().unique_by(|prospect| cause(prospect)).sorted_by_key(|prospect| prospect.is_failing());
    firsts.map(|first| prospects.iter().copied().filter(|other| cause(other) == cause(first)).collect()).collect()
}

fn state(groups: &[&Prospect<'_>]) -> String {
    state_of(groups[0], total(groups))
}

fn state_of(group: &Prospect<'_>, number: usize) -> String {
    let (is, its) = if number > 1 { ("are", "their") } else { ("is", "its") };
    match &group.closure {
        Some(Closure::AtMax) | None => format!("{is} at {its} maximum"),
        Some(Closure::AtLimits) => format!("{is} at {its} limits"),
        Some(Closure::ClusterLimit(limit)) => format!("may not grow, as the cluster is at a limit ({limit})"),
        Some(Closure::Backoff { .. }) => format!("{is} backing off after a failed scale-up"),
        Some(Closure::Unhealthy) => format!("{is} unhealthy"),
        Some(Closure::UnhealthyOrBackoff) => format!("{is} either unhealthy or backing off after a failed scale-up"),
        Some(Closure::LaunchFailed { .. }) => format!("{is} failing to launch nodes"),
        Some(Closure::PoolNotReady) => format!("{is} not ready"),
    }
}

fn finding(scene: &Scene<'_>, pod: &ObjectRef, summary: String, groups: &[&Prospect<'_>]) -> Finding {
    let errors = groups.iter().filter_map(|group| group.closure.as_ref()?.error()).unique().take(ERRORS_SHOWN);
    let errors = errors.map(|error| {
        let has_it = |group: &&Prospect<'_>| group.closure.as_ref().and_then(Closure::error) == Some(error);
        let own = groups.iter().copied().filter(has_it).collect_vec();
        let whose = if own.len() == groups.len() { String::new() } else { format!(" of {}", names(&own)) };
        Block::Text(format!("The error{whose}: {error}"))
    });
    advised(scene, pod, summary, groups).show(errors)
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
        Some(Closure::ClusterLimit(_)) => finding.fix(Fix::new(tuning::CLUSTER_LIMIT.advice(scene))),
        Some(Closure::Backoff { error: Some(_) }) => {
            let may_not_fit = subject.kind == Kind::Pod && groups[0].is_untried();
            let doubt = if may_not_fit { " That helps only if the pod would fit there." } else { "" };
            finding.fix(Fix::new(format!("{MEND}, or let the pods run in a second group.{doubt}"))).note("Then", RETRY)
        }
        Some(Closure::Backoff { error: None }) => finding.fix(find_error(scene)).note("Then", RETRY),
        Some(Closure::Unhealthy) => finding
            .say("Too many of its nodes are unready, or have not joined the cluster.")
            .fix(Fix::new("Mend or delete the group's unready nodes.").run(shell::kubectl(None, ["get", "nodes"]))),
        Some(Closure::UnhealthyOrBackoff) => {
            let show = shell::kubectl_on(&scene.status_id(), "get", &["-o", "yaml"]);
            finding.fix(Fix::new("See which in the autoscaler's status: the group's Health and ScaleUp.").run(show))
        }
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

fn find_error(scene: &Scene<'_>) -> Fix {
    let status = scene.status_id();
    let words = ["get", "events", "--field-selector", &format!("involvedObject.name={}", status.name)];
    Fix::new("Find the cloud's error: capacity, a quota or permissions.").run(shell::kubectl(status.namespace(), words))
}
