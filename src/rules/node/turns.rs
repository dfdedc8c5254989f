//! Nodes that could each go alone compete for budgets, for spare room, and for their group's margin above its minimum.

use foldhash::HashMap;
use itertools::Itertools;

use super::assess::{Assessment, Departure};
use super::catalogue::WAITING;
use super::computed;
use super::cooldown::cooldown;
use super::departure::{consolidation, timed};
use super::examined::Examined;
use super::point::{Point, Standing};
use super::scene::Scene;
use crate::base::{Confidence, ObjectRef};
use crate::controllers::nodes::budgets::is_exhausted;
use crate::controllers::nodes::groups::Membership;

/// What the nodes that go first have used up.
#[derive(Default)]
struct Turns<'s> {
    /// By budget: the evictions taken, and the first node that took one.
    evictions: HashMap<ObjectRef, (i32, &'s ObjectRef)>,
    removals: HashMap<usize, usize>,
}

/// Gives a verdict to every node that is clear. As in the autoscaler, each that can go keeps its effects for the next.
pub fn settle(scene: &Scene<'_>, assessments: &mut [Assessment<'_, '_>]) {
    let order = |one: &Assessment<'_, '_>| (!one.is_attested(), one.node.movers().next().is_some(), one.fullness());
    let clear =
        assessments.iter_mut().filter(|one| one.is_clear()).sorted_by_cached_key(|one| (order(one), one.node.id));
    let mut turns = Turns::default();
    let queued = clear.map(|one| (turns.take(one).filter(|_| !one.is_attested()), one)).collect_vec();
    let is_contested = queued.iter().any(|(behind, _)| behind.is_some());
    let cooldown = cooldown(scene);
    for (behind, one) in queued {
        let point = if let Some(halt) = one.halt() {
            queue(&one.node, "the autoscaler has stopped scaling").with(|finding| finding.cite_all(&halt.evidence))
        } else if let Some(behind) = behind {
            behind.at_most(Confidence::Likely)
        } else {
            let (point, wait) =
                if one.node.is_karpenters() { consolidation(&one.node) } else { timed(one, cooldown.as_ref()) };
            one.departure = Some(Departure { wait, has_begun: false });
            point.at_most(trust(one, is_contested))
        };
        let point = match one.account.verdict {
            Some((_, remark)) => one.as_told(point, remark),
            None => point,
        };
        one.points.push(point);
    }
}

impl<'s> Turns<'s> {
    /// Takes what the node's removal uses, or says what it has to wait for.
    fn take(&mut self, one: &Assessment<'s, '_>) -> Option<Point> {
        let (node, scene) = (&one.node, one.node.scene);
        let movers = node.movers();
        let claims =
            movers.flat_map(|pod| scene.budgets.covering(pod).iter().map(|budget| (pod, *budget)).collect_vec());
        // A budget that allows nothing has let the node through only because it does not apply to the pod.
        let claims = claims.filter(|(_, budget)| !is_exhausted(budget)).collect_vec();
        for (pod, budget) in &claims {
            let taken = self.evictions.get(&budget.meta.id);
            if let Some((_, first)) =
                taken.filter(|(taken, _)| budget.disruptions_allowed.is_some_and(|allowed| *taken >= allowed))
            {
                let why =
                    format!("waits its turn: other idle nodes use up the evictions that PDB {} allows", budget.meta.id);
                let first = format!("They are examined first, starting with {first}.");
                let ids = [&pod.meta.id, &budget.meta.id];
                return Some(
                    queue(node, &why).with(|finding| finding.related(ids).cite(budget.meta.origin.clone()).say(first)),
                );
            }
        }
        let group = node.membership().group();
        if let Some((place, status)) = group.zip(node.group()) {
            let spare = status.size_and_min().map(|(size, min)| size.saturating_sub(min));
            if spare.is_some_and(|spare| *self.removals.get(&place).unwrap_or(&0) >= spare) {
                let why = format!(
                    "other idle nodes may bring group {} to its minimum first",
                    scene.groups.label(&status.name)
                );
                return Some(queue(node, &why).with(|finding| finding.cite(status.origin.clone())));
            }
        }
        if node.place.is_some_and(|place| !scene.cluster().remove(place, computed::emptied(node))) {
            return Some(queue(node, "other idle nodes need the same spare room"));
        }
        for (_, budget) in claims {
            self.evictions.entry(budget.meta.id.clone()).or_insert((0, node.id)).0 += 1;
        }
        if let Some(group) = group {
            *self.removals.entry(group).or_default() += 1;
        }
        None
    }
}

fn trust(one: &Assessment<'_, '_>, is_contested: bool) -> Confidence {
    let (scene, node) = (one.node.scene, &one.node);
    if one.is_attested() {
        let is_timed = node.is_karpenters() || scene.settings.are_flags_seen();
        return if one.overruled.is_empty() && is_timed { Confidence::Confirmed } else { Confidence::Likely };
    }
    let in_group = match node.membership() {
        _ if node.is_karpenters() => Confidence::Likely,
        _ if one.is_doubted_by_status() => Confidence::Possible,
        Membership::In(_, confidence) if !is_contested => confidence,
        _ => Confidence::Likely,
    };
    [scene.sight.nodes, scene.sight.pods, scene.sight.budgets]
        .into_iter()
        .flatten()
        .fold(in_group.min(scene.trust_in_settings()), Ord::min)
}

fn queue(node: &Examined<'_, '_>, why: &str) -> Point {
    let finding = WAITING.finding(node.id, format!("{} could go, but {why}.", node.id)).cite_all(node.origin());
    Point::new(Standing::Queued, format!("could go, but {why}"), finding)
}
