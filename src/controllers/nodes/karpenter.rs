//! What keeps Karpenter from removing a node. Unlike cluster-autoscaler it has no threshold, and only annotations and
//! budgets keep a pod in place.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::budgets::is_waived;
use super::drain::{eviction_refusal, must_move};
use crate::base::time::parse_duration;
use crate::controllers::cron::Dialect;
use crate::objects::Pod;
use crate::objects::nodes::{DisruptionBudget, Effect, NodePool, PodHold, Taint};
use crate::objects::policy::Budget;

pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";

pub fn holds(pod: &Pod, budgets: &[&Budget], now: Timestamp) -> Vec<PodHold> {
    let is_young = |period| pod.started.is_none_or(|started| started.age(now) < period);
    let is_protected =
        pod.meta.annotations.get(DO_NOT_DISRUPT) == Some("true") || protected_period(pod).is_some_and(is_young);
    let by_annotation = (is_protected && pod.is_active()).then_some(PodHold::DoNotDisrupt);
    // It judges budgets itself before it asks for an eviction, and knows only their policy.
    let by_budget = eviction_refusal(budgets, |budget| is_waived(budget, pod));
    by_annotation.into_iter().chain(by_budget.filter(|_| must_move(pod) && is_evicted(pod))).collect()
}

/// For how long after its start, where its annotation gives a duration.
pub fn protected_period(pod: &Pod) -> Option<SignedDuration> {
    parse_duration(pod.meta.annotations.get(DO_NOT_DISRUPT)?)
}

/// Karpenter leaves a pod that tolerates its taint to end with the node, and so never asks its budget.
fn is_evicted(pod: &Pod) -> bool {
    let taint = Taint { key: Taint::DISRUPTED.into(), value: "".into(), effect: Effect::NoSchedule };
    pod.spec.as_ref().is_none_or(|spec| spec.placement.repelled_by([&taint]).is_some())
}

/// A pool's nodes, as its disruption budgets count them.
#[derive(Clone, Copy, Debug, Default)]
pub struct PoolSize {
    pub nodes: usize,
    /// Leaving or NotReady.
    pub disrupted: usize,
}

/// The budget that allows no further node to be consolidated now.
pub fn spent_budget(pool: &NodePool, size: PoolSize, is_empty: bool, now: Timestamp) -> Option<&DisruptionBudget> {
    let reason = if is_empty { "Empty" } else { "Underutilized" };
    pool.budgets.iter().find(|budget| {
        (budget.reasons.is_empty() || budget.reasons.iter().any(|listed| listed == reason))
            && is_in_force(budget, now)
            && budget.nodes.of(size.nodes as u64).is_some_and(|allowed| allowed <= size.disrupted as u64)
    })
}

fn is_in_force(budget: &DisruptionBudget, now: Timestamp) -> bool {
    let Some((schedule, duration)) = &budget.window else { return true };
    Dialect::MinutesFirst.parse(schedule).is_ok_and(|schedule| schedule.fired_by(now, *duration, &TimeZone::UTC))
}
