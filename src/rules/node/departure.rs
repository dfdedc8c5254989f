//! When a node that nothing blocks will go: its timer, and the cooldowns.

use jiff::SignedDuration;

use super::assess::Assessment;
use super::catalogue::{REMOVABLE, WAITING};
use super::cooldown::Pause;
use super::examined::Examined;
use super::point::{Point, Standing};
use crate::base::time::span;
use crate::controllers::nodes::groups::is_same_group;
use crate::report::Block;

/// A few loops after its timer has run out, a node should be gone.
const OVERDUE: SignedDuration = SignedDuration::from_mins(2);

/// To the minute, as no timer here is more exact.
pub fn about(wait: SignedDuration) -> String {
    format!("about {}", span(wait.round(jiff::Unit::Minute).unwrap_or(wait).max(SignedDuration::from_mins(1))))
}

/// The unneeded timer and a cooldown run side by side, so the later end counts.
pub fn timed(one: &Assessment<'_, '_>, cooldown: Option<&Pause<'_>>) -> (Point, Option<SignedDuration>) {
    let (node, scene, id) = (&one.node, one.node.scene, one.node.id);
    let timer = one.timer();
    let (needed, lasted, left) = (timer.needed, timer.lasted, timer.left());
    let is_own = |pause: &&Pause<'_>| {
        pause.group.is_none_or(|group| node.group().is_some_and(|own| is_same_group(&own.name, group)))
    };
    // A pause's length is a flag too.
    let is_later = |own: SignedDuration| timer.disproof.is_none() && own > left.unwrap_or(needed);
    let pause = cooldown.filter(is_own).filter(|pause| pause.left.is_none_or(is_later));
    let at = |left| scene.time_in(left);
    let is_overdue = pause.is_none() && left.is_some_and(|left| left < -OVERDUE);
    let length = timer.length();
    let for_long = lasted.map(|lasted| format!(" for {}", span(lasted))).unwrap_or_default();

    let (rule, brief, summary, wait) = match (pause, left) {
        (Some(Pause { left: Some(left), cause, .. }), _) => {
            let brief = format!("waits until {}, {cause}", at(*left));
            (&WAITING, brief.clone(), format!("{id} will go in {}: it {brief}.", about(*left)), Some(*left))
        }
        (Some(Pause { cause, .. }), _) => {
            let summary = format!("{id} has been unneeded{for_long}, but all removals are paused for {cause}.");
            (&WAITING, format!("paused for {cause}"), summary, None)
        }
        (None, _) if timer.disproof.is_some() => {
            let summary = match lasted {
                Some(_) => format!("{id} will go, but the wait is unknown. It has been unneeded{for_long}."),
                None => format!("Nothing blocks {id}, but how long it must be unneeded first is unknown."),
            };
            (
                if lasted.is_some() { &WAITING } else { &REMOVABLE },
                "goes after an unknown wait".to_owned(),
                summary,
                None,
            )
        }
        (None, Some(left)) if left.is_positive() => {
            let (soon, time) = (about(left), at(left));
            let summary = format!("{id} will go in {soon}, at {time}, once it has been unneeded for {length}.");
            (&WAITING, format!("goes at {time}, after {length} unneeded"), summary, Some(left))
        }
        (None, Some(_)) if is_overdue => {
            let summary = format!("{id} should have gone: it has been unneeded{for_long}, and nothing seen blocks it.");
            (&REMOVABLE, format!("overdue: unneeded{for_long}"), summary, None)
        }
        (None, Some(_)) => {
            let summary = format!("Nothing blocks {id}: it has been unneeded{for_long}, and is due to go.");
            (&REMOVABLE, format!("due to go: unneeded{for_long}"), summary, Some(SignedDuration::ZERO))
        }
        (None, None) => {
            let summary = format!("Nothing blocks {id}: it goes once it has been unneeded for {length}.");
            (&REMOVABLE, format!("goes once unneeded for {length}"), summary, Some(needed))
        }
    };
    let tainted = one.soft_taint().and_then(|taint| node.cite_taint(taint));
    let origins = tainted.as_ref().or(node.origin()).into_iter().chain(pause.map(|pause| pause.origin));
    let origins = origins.chain(timer.disproof.as_ref().map(|disproof| &disproof.origin));
    let caveat = caveat(one, pause, is_overdue).map(str::to_owned).into_iter().chain(timer.doubt()).map(Block::Text);
    let standing = if is_overdue { Standing::Queued } else { Standing::Going };
    (Point::new(standing, brief, rule.finding(id, summary).cite_all(origins).show(caveat)), wait)
}

fn caveat(one: &Assessment<'_, '_>, pause: Option<&Pause<'_>>, is_overdue: bool) -> Option<&'static str> {
    if pause.is_some_and(|pause| pause.left.is_some() && pause.group.is_none()) {
        Some("That pause holds every node in the cluster, whichever group changed.")
    } else if is_overdue {
        Some("A cooldown may be running, or its group may have a longer time of its own.")
    } else if one.is_doubted_by_status() {
        Some("But the status counts no unneeded node in its group. If it still does in 5m, the log says why.")
    } else {
        None
    }
}

pub fn consolidation(node: &Examined<'_, '_>) -> (Point, Option<SignedDuration>) {
    let (scene, id) = (node.scene, node.id);
    let after = node.pool().and_then(|pool| pool.consolidate_after).unwrap_or_default();
    let claim = scene.claims.get(id.name.as_str()).filter(|_| after.is_positive());
    let left = claim.and_then(|claim| claim.last_pod_event).map(|last| after.saturating_sub(last.age(scene.now)));
    let (rule, brief) = match left {
        Some(left) if left.is_positive() => (&WAITING, format!("goes in {}, if no pod comes or goes", about(left))),
        None if after.is_positive() => (&REMOVABLE, format!("goes once no pod has come or gone for {}", span(after))),
        _ => (&REMOVABLE, "is due to be consolidated".to_owned()),
    };
    let finding = rule.finding(id, format!("Nothing blocks {id}: it {brief}.")).cite_all(node.origin());
    let wait = if after.is_positive() { left } else { Some(SignedDuration::ZERO) };
    (Point::new(Standing::Going, brief, finding), wait.map(|wait| wait.max(SignedDuration::ZERO)))
}
