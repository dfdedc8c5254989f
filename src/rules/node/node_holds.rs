//! What keeps a node whatever its pods would allow, put into words.

use itertools::Itertools;
use jiff::SignedDuration;

use super::catalogue::{GROUP_AT_MIN, NOT_AUTOSCALED, SCALE_DOWN_DISABLED, WAITING};
use super::examined::Examined;
use super::point::{Point, Standing};
use super::testimony::Remark;
use super::{health, pod_holds, pool_holds, threshold, tuning};
use crate::base::{Confidence, shell, time, words};
use crate::controllers::nodes::drain;
use crate::controllers::nodes::groups::pool_of;
use crate::controllers::nodes::karpenter::DO_NOT_DISRUPT;
use crate::objects::nodes::{GroupStatus, Hold, Saying, Status};
use crate::report::{Finding, Fix, Severity};

pub fn point(node: &Examined<'_, '_>, hold: &Hold) -> Point {
    match hold {
        Hold::Pod { why, culprit } => pod_holds::point(node, *why, culprit.as_ref()),
        Hold::NoPlace { pod } => pod_holds::no_place(node, pod.as_ref(), None),
        Hold::NoGroup => no_group(node),
        Hold::GroupAtMin { size_and_min } => group_at_min(node, *size_and_min),
        Hold::ClusterAtMin => node
            .stays(&GROUP_AT_MIN, Standing::AtMinimum, "the cluster is at its minimum of cores, memory or GPUs")
            .fix(Fix::new(tuning::CLUSTER_MINIMUM.advice(node.scene))),
        Hold::AboveThreshold(share) => threshold::point(node, share),
        Hold::Annotated => annotated(node, drain::SCALE_DOWN_DISABLED),
        Hold::DoNotDisrupt => annotated(node, DO_NOT_DISRUPT),
        Hold::ScaleDownOff => switched_off(node, "scale-down-enabled"),
        Hold::UnreadyDisabled => switched_off(node, "scale-down-unready-enabled"),
        Hold::ConsolidationOff { pool } => pool_holds::restricted(node, pool, &pool_holds::NEVER),
        Hold::NotEmpty { pool } => pool_holds::restricted(node, pool, &pool_holds::ONLY_EMPTY),
        Hold::PoolBudget => pool_holds::restricted(node, "", &pool_holds::BUDGET),
        Hold::Unsettled(why) => {
            let finding = WAITING.finding(node.id, format!("{} stays for now: {why}.", node.id));
            Point::new(Standing::Queued, *why, finding.cite_all(node.origin()))
        }
        Hold::NotWorthIt { words, needs_spot_gate } => pool_holds::not_worth_it(node, words, *needs_spot_gate),
        Hold::Declined { words } => pool_holds::declined(node, words),
    }
}

/// A passing state that has lasted.
pub fn stuck(node: &Examined<'_, '_>, why: &'static str, lasted: SignedDuration) -> Point {
    let summary = format!("{} is stuck: {why}, as has been said for {}.", node.id, time::span(lasted));
    let describe = shell::kubectl_on(node.id, "describe", &[]);
    let fix = Fix::new("That should pass in minutes. See its conditions, taints and pods.").run(describe);
    Point::new(Standing::Queued, why, WAITING.finding(node.id, summary).severity(Severity::Warning).fix(fix))
}

fn no_group(node: &Examined<'_, '_>) -> Point {
    let (id, status) = (node.id, node.scene.status);
    // That no autoscaler runs at all is a finding of its own, and there are no groups to speak of.
    if let Some(proof) = node.scene.proof_of_absence() {
        let finding = NOT_AUTOSCALED.finding(id, format!("No autoscaler manages {id}.")).cite(proof);
        return Point::new(Standing::Unmanaged, "no autoscaler", finding.fix(Fix::new(health::GET_AUTOSCALER)));
    }
    let is_karpenters = node.is_left_to_karpenter();
    let (reason, fix) = match (node.pool_id(), node.object.and_then(pool_of)) {
        (Some(pool), _) => {
            (format!("Its NodePool, {pool}, does not exist."), "Drain and delete the node by hand.".to_owned())
        }
        _ if is_karpenters => (
            "Karpenter removes only the nodes of its NodePools, and no other autoscaler was seen.".to_owned(),
            "If it is not needed, drain it and shrink its pool by hand.".to_owned(),
        ),
        (_, Some(pool)) if !node.scene.groups.is_empty() => (
            format!("Its pool, {pool}, is not among the autoscaler's groups."),
            format!("If it should scale, turn autoscaling on for pool {pool}."),
        ),
        _ => (
            "The autoscaler touches only the groups that it was given or has discovered.".to_owned(),
            "If it should scale, turn autoscaling on for its pool, or tag its group for auto-discovery.".to_owned(),
        ),
    };
    let brief = if is_karpenters { "in no NodePool" } else { "in no node group" };
    // Only the node's own labels would show that it is Karpenter's.
    let denial = if node.object.is_some() || is_karpenters {
        "No autoscaler manages"
    } else {
        "cluster-autoscaler does not manage"
    };
    let finding = NOT_AUTOSCALED
        .finding(id, format!("{denial} {id}: it is {brief}."))
        .cite_all(node.origin().into_iter().chain(status.map(|status| &status.meta.origin)));
    // An autoscaler that knows no group at all has a finding of its own, with the cause and the fix.
    let is_explained = !node.is_karpenters() && status.is_some_and(Status::knows_no_group);
    let finding = if is_explained {
        Finding { explained_by: Some(&health::UNHEALTHY), ..finding }
    } else {
        finding.say(reason).fix(Fix::new(fix))
    };
    Point::new(Standing::Unmanaged, brief, finding)
}

fn group_at_min(node: &Examined<'_, '_>, size_and_min: Option<(usize, usize)>) -> Point {
    // A log names no group, but the status may have only one that it can mean.
    let at_min = node.scene.groups.iter().filter(|group| group.is_at_min());
    let group = node.group().or_else(|| at_min.exactly_one().ok());
    let name = group.map_or("its group".to_owned(), |group| format!("group {}", node.scene.groups.label(&group.name)));
    let sizes = size_and_min.or_else(|| group.filter(|group| group.is_at_min())?.size_and_min());
    let brief = match sizes {
        Some((size, min)) if size < min => {
            format!("{name} has {}, below its minimum of {min}", words::count(size, "node"))
        }
        Some((_, min)) => format!("{name} is at its minimum of {min}"),
        None => format!("{name} is at its minimum"),
    };
    // A node goes only from a group that is above its minimum.
    let goal = match sizes.and_then(|(size, _)| size.checked_sub(1)) {
        Some(0) => " to 0,".to_owned(),
        Some(most) => format!(" to {most} or less,"),
        None => " below its size,".to_owned(),
    };
    let point = node.stays(&GROUP_AT_MIN, Standing::AtMinimum, brief);
    let mut finding = point
        .finding
        .cite_all(group.map(|group| &group.origin))
        .fix(Fix::new(format!("Lower the minimum of {name}{goal} where the group is defined.")));
    if let Some((size, min)) = sizes {
        finding = finding.fact("size", size).fact("min", min);
        if size < min {
            let is_own = node.scene.cloud.is_none();
            let unless = if is_own { ", unless --enforce-node-group-min-size is set" } else { "" };
            finding = finding.say(format!("A minimum does not add nodes{unless}."));
        }
    }
    if let Some((size, min)) = group.and_then(GroupStatus::size_and_min).filter(|(size, min)| size > min) {
        let doubt = format!("But the status has {size} for a minimum of {min}, so that may have changed since.");
        finding = finding.at_most(Confidence::Likely).active(None).say(doubt);
    }
    Point { finding, ..point }
}

fn annotated(node: &Examined<'_, '_>, annotation: &str) -> Point {
    let brief = format!("annotated {}", annotation.rsplit('/').next().unwrap_or(annotation));
    let fix = Fix::new("Remove the annotation.")
        .edit(node.id, "annotate", &[&format!("{annotation}-")])
        .caution("Someone set it on purpose: find out why first.");
    let finding = SCALE_DOWN_DISABLED
        .finding(node.id, format!("{} stays because it is {brief}.", node.id))
        .cite_all(&node.excerpt(&format!("{annotation}: \"true\"")))
        .fix(fix);
    Point::new(Standing::Forbidden, brief, finding)
}

fn switched_off(node: &Examined<'_, '_>, switch: &str) -> Point {
    let (scene, flag) = (node.scene, format!("--{switch}=false"));
    let given = scene.settings.installation.map(|found| found.meta.origin.saying(&flag));
    let logged = scene.testimony.last(|said| matches!(said, Saying::Flag { name, .. } if name == switch));
    node.stays(&SCALE_DOWN_DISABLED, Standing::Forbidden, format!("the autoscaler runs with {flag}"))
        .with(|finding| finding.cite_all(given.as_ref().or(logged.map(Remark::origin))))
        .fix(Fix::new(format!("Remove {flag} from the autoscaler's arguments.")).caution("That affects every node."))
}
