//! Adds what the autoscalers said about a pod to what the objects show.

use itertools::Itertools;
use jiff::SignedDuration;

use super::news::{add_error, cluster_limit};
use super::prospects::{Fit, Outlook, Prospect};
use super::{logged, rejections};
use crate::base::{Confidence, ObjectRef};
use crate::controllers::nodes::groups::{label_in, names_pool};
use crate::evidence::Evidence;
use crate::objects::nodes::{Closure, Obstacle, Program, Saying};
use crate::report::Block;
use crate::rules::node::scene::Scene;
use crate::rules::node::testimony::Remark;

/// Karpenter tries again at once, so a failure just before its latest choice is still the state of things.
const RETRY: SignedDuration = SignedDuration::from_mins(3);

/// What was said of a pod since it last got a node, oldest first.
pub fn remarks_on<'a>(evidence: &'a Evidence, id: &ObjectRef) -> Vec<Remark<'a>> {
    let all = evidence.events_of(id).iter().filter_map(Remark::of);
    let mut all =
        all.filter(|remark| *remark.message != Saying::NoPlace).sorted_by_key(|remark| remark.order()).collect_vec();
    let scheduled = all.iter().rposition(|remark| *remark.message == Saying::Scheduled);
    all.split_off(scheduled.map_or(0, |place| place + 1))
}

/// Whether the scheduler last found a node past the checks of labels and taints.
pub fn suits_a_node(scene: &Scene<'_>, id: &ObjectRef) -> Option<bool> {
    scene.evidence.last_scheduling_refusal(id).map(|(_, suits_no_node)| !suits_no_node)
}

pub fn schedulers_note(scene: &Scene<'_>, id: &ObjectRef) -> Option<Block> {
    let why = scene.why_unscheduled(id)?;
    Some(Block::Text(format!("The scheduler says: {why}")))
}

pub fn add<'a>(scene: &Scene<'a>, remarks: &[Remark<'a>], outlook: &mut Outlook<'a>) {
    let is_computed = outlook.is_whole && !outlook.prospects.iter().any(Prospect::is_untried);
    if let Some(last) = remarks.last().filter(|last| last.is_fresh(scene.now) || !is_computed) {
        let pools = if outlook.is_whole { Vec::new() } else { outlook.prospects.clone() };
        outlook.is_stale = !last.is_fresh(scene.now) || !is_computed && logged::has_moved_on(scene, remarks);
        logged::add(scene, remarks, outlook);
        // Where both autoscalers run, either may give the pod a node.
        for program in [Program::ClusterAutoscaler, Program::Karpenter] {
            let own = remarks.iter().copied().filter(|remark| remark.by == Some(program)).collect_vec();
            if own.last().is_some_and(|own| own.is_fresh(scene.now) || !last.is_fresh(scene.now)) {
                add_answer(scene, &own, outlook);
            }
        }
        judge_untried(scene, &pools, outlook);
    }
    if !remarks.is_empty() {
        add_cluster_limit(scene, outlook);
    }
    for prospect in &mut outlook.prospects {
        add_error(scene, prospect);
    }
}

/// One autoscaler's last answer.
fn add_answer<'a>(scene: &Scene<'a>, remarks: &[Remark<'a>], outlook: &mut Outlook<'a>) {
    let choice = remarks.iter().rev().find_map(|remark| match remark.message {
        Saying::Triggered { group } => Some((group.as_str(), *remark)),
        _ => None,
    });
    for remark in remarks.iter().rev() {
        match (remark.message, choice) {
            (Saying::NotTriggered(told), _) => {
                rejections::add(told, *remark, outlook);
                if let Some((group, chosen)) = choice {
                    name_closed(group, chosen, outlook);
                }
            }
            (Saying::GrowthFailed { error }, _) => {
                let prospect = match choice {
                    Some((group, _)) => outlook.entry(*remark, group),
                    None => outlook.prospects.push_mut(Prospect::told(*remark, None)),
                };
                prospect.fit = Fit::Yes(Confidence::Confirmed);
                prospect.closure = Some(Closure::Backoff { error: Some(error.clone()) });
            }
            (Saying::Triggered { group }, _) => add_choice(scene, group, *remark, outlook),
            _ => continue,
        }
        return;
    }
}

fn add_choice<'a>(scene: &Scene<'a>, group: &'a str, remark: Remark<'a>, outlook: &mut Outlook<'a>) {
    let prospect = outlook.entry(remark, group);
    prospect.fit = Fit::Yes(Confidence::Confirmed);
    let mut recent = scene.testimony.news.iter().rev().take_while(|news| news.remark.is_within(RETRY, remark));
    if let Some(failure) =
        recent.find(|news| prospect.is_named(news.group) && news.closure().is_some_and(Closure::is_failure))
    {
        prospect.fit = Fit::Yes(Confidence::Likely);
        prospect.closure = failure.closure().cloned();
        prospect.origins.push(failure.remark.origin().clone());
    }
    if !prospect.is_failing() {
        outlook.chosen = Some((group, remark));
    }
}

/// A group that once grew for the pod fits it, and is likely the one that an event now counts as failing or full.
fn name_closed(group: &str, chosen: Remark<'_>, outlook: &mut Outlook<'_>) {
    let untried = outlook.prospects.iter_mut().filter(|prospect| prospect.is_untried() && prospect.closure.is_some());
    let candidates = untried.filter(|prospect| prospect.name.is_none() || prospect.is_named(group));
    if let Some(prospect) = candidates.max_by_key(|prospect| (prospect.name.is_some(), prospect.is_failing())) {
        if prospect.name.is_none() {
            (prospect.name, prospect.label, prospect.groups) = (Some(group.into()), Some(label_in(group).into()), 1);
        }
        prospect.fit = Fit::Yes(Confidence::Likely);
        prospect.origins.push(chosen.origin().clone());
    }
}

/// The autoscaler does not try a pod on a closed group, but other evidence may show the outcome: a claim that stops
/// the pod everywhere, or `pools`, which are the nodes by their labels, as the pod was tried on them here.
fn judge_untried<'a>(scene: &Scene<'a>, pools: &[Prospect<'a>], outlook: &mut Outlook<'a>) {
    let claim = outlook.prospects.iter().filter_map(Prospect::refusal).find(|why| why.obstacle == Obstacle::Claim);
    let claim = claim.cloned().map(Fit::Refused);
    // A full group has nodes, and so is one of the pools.
    let fits_no_pool = scene.sight.nodes.is_some() && pools.iter().all(Prospect::is_ruled_out);
    for prospect in outlook.prospects.iter_mut().filter(|prospect| prospect.is_untried()) {
        let is_own = |pool: &&Prospect<'_>| {
            prospect.name.as_ref().zip(pool.name.as_ref()).is_some_and(|(group, pool)| names_pool(group, pool))
        };
        let any = pools.first().filter(|_| fits_no_pool && prospect.closure == Some(Closure::AtMax));
        let fit = claim.clone().or_else(|| Some(pools.iter().find(is_own).or(any)?.fit.clone()));
        prospect.fit = fit.unwrap_or(Fit::Unknown);
    }
}

/// At its limit on nodes, cluster-autoscaler tries no group at all.
fn add_cluster_limit(scene: &Scene<'_>, outlook: &mut Outlook<'_>) {
    let Some((limit, remark)) = cluster_limit(scene) else { return };
    if outlook.prospects.is_empty() {
        outlook.prospects.push(Prospect::told(remark, None));
    }
    for prospect in outlook.prospects.iter_mut().filter(|prospect| prospect.by == Program::ClusterAutoscaler) {
        prospect.closure.get_or_insert_with(|| Closure::ClusterLimit(limit.clone()));
        prospect.origins.push(remark.origin().clone());
    }
}
