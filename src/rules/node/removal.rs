//! A node that the autoscaler is removing, has failed to remove, or will examine again, put into words.

use super::account::USUAL_DRAIN;
use super::catalogue::{REMOVABLE, REMOVAL_FAILED, WAITING};
use super::examined::Examined;
use super::pod_holds;
use super::point::{Point, Standing};
use super::testimony::Remark;
use crate::base::Confidence;
use crate::base::time::span;
use crate::objects::nodes::Taint;
use crate::report::Fix;

/// For a node whose blocker has gone since the autoscaler named it.
pub fn recheck(node: &Examined<'_, '_>, blamed: &str) -> Point {
    let summary =
        format!("What the autoscaler last kept {} for no longer shows on it; it looks again within 5m.", node.id);
    let finding = WAITING.finding(node.id, summary).at_most(Confidence::Likely).say(format!(
        "It said that {blamed}. That has changed since, or it blamed a pod that it had only planned to move here."
    ));
    Point::new(Standing::Queued, "is examined again within 5m", finding)
}

/// `start` is the first word of the removal, if there is one.
pub fn leaving(node: &Examined<'_, '_>, taint: Option<&Taint>, start: Option<Remark<'_>>) -> Point {
    let (id, scene) = (node.id, node.scene);
    let tainted = taint.and_then(Taint::since).map(|since| scene.now.duration_since(since));
    // An old remark alone does not show that the node is still there.
    let repeated = start.map(Remark::span);
    let (brief, fix) = match tainted.or(repeated).filter(|lasted| *lasted > USUAL_DRAIN) {
        _ if node.object.is_none() && scene.sight.nodes.is_some() => ("was removed by the autoscaler".to_owned(), None),
        Some(lasted) => {
            (format!("has been leaving for {}, so its drain is slow or stuck", span(lasted)), Some(see_pods_left(node)))
        }
        None => ("is being removed by the autoscaler".to_owned(), None),
    };
    let origin = taint.and_then(|taint| node.cite_taint(taint));
    let finding = REMOVABLE.finding(id, format!("{id} {brief}.")).cite_all(&origin).fixes(fix);
    Point::new(Standing::Going, brief, finding)
}

fn see_pods_left(node: &Examined<'_, '_>) -> Fix {
    Fix::new("See which pods are left on it, and whether a PDB or an annotation protects them.")
        .run(pod_holds::list_pods(node.id))
}

pub fn failed(node: &Examined<'_, '_>, why: &str) -> Point {
    let finding = REMOVAL_FAILED
        .finding(node.id, format!("The autoscaler could not remove {}.", node.id))
        .say(format!("It says: {why}"))
        .fix(see_pods_left(node));
    Point::new(Standing::HeldByPod, "its removal failed", finding)
}
