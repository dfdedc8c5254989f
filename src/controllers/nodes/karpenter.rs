//! Karpenter's rules, which share nothing with cluster-autoscaler's: it has no threshold, and only annotations and
//! budgets keep a pod in place.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::budgets::is_waived;
use super::drain::{eviction_refusal, must_move};
use super::fit::Misfit;
use super::host::HOSTNAME;
use super::requests::Amounts;
use crate::base::time::parse_duration;
use crate::base::{Operator, Requirement};
use crate::controllers::cron::Dialect;
use crate::objects::nodes::{DisruptionBudget, Effect, NodePool, NodeTerm, PodHold, Taint};
use crate::objects::policy::Budget;
use crate::objects::{Pod, PodSpec};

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
    let taint = Taint { key: "karpenter.sh/disrupted".into(), value: "".into(), effect: Effect::NoSchedule };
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

/// Why no node of a pool could take the pod. Whether an instance type is large enough, only the cloud knows.
pub fn misfit<'a>(spec: &'a PodSpec, pool: &'a NodePool) -> Option<Misfit<'a>> {
    let constraints = spec.placement.constraints();
    let is_met = |term: &NodeTerm| {
        term.labels.0.iter().all(|wanted| can_meet(pool, wanted)) && term.fields.0.iter().all(accepts_new_name)
    };
    let terms = constraints.node_affinity.as_slice();
    (constraints.node_selector.0.iter().find(|wanted| !can_meet(pool, wanted)).map(Misfit::Selector))
        .or_else(|| (!terms.is_empty() && !terms.iter().any(is_met)).then_some(Misfit::NodeAffinity(terms)))
        .or_else(|| spec.placement.repelled_by(&pool.taints).map(Misfit::Taint))
}

/// A new node's name is none that a pod could know.
fn accepts_new_name(wanted: &Requirement) -> bool {
    wanted.accepts(Some(""))
}

fn can_meet(pool: &NodePool, wanted: &Requirement) -> bool {
    if wanted.key == HOSTNAME {
        return accepts_new_name(wanted);
    }
    let offered = || pool.requirements.0.iter().filter(|offer| offer.key == wanted.key);
    if offered().next().is_none() {
        return wanted.accepts(None) || is_provided(&wanted.key);
    }
    let all = || offered().chain([wanted]);
    let Some(listing) = all().find(|requirement| requirement.operator == Operator::In) else { return true };
    listing.values.iter().any(|value| all().all(|requirement| requirement.accepts(Some(value))))
}

/// Whether Karpenter or its cloud may set this label on a node whose pool does not name it.
fn is_provided(label: &str) -> bool {
    const WELL_KNOWN: [&str; 6] = ["arch", "os", "instance-type", "windows-build", "zone", "region"];
    let Some((domain, name)) = label.split_once('/') else { return false };
    domain.contains("karpenter")
        || domain.ends_with("kubernetes.io") && WELL_KNOWN.contains(&name)
        || ["k8s.aws", ".aws.com", "azure.com"].iter().any(|end| domain.ends_with(end))
        // EKS Auto Mode shares its domain with managed node groups.
        || domain == "eks.amazonaws.com" && !name.starts_with("nodegroup")
}

/// The resource of which the pool's limits leave too little for the pod.
pub fn exceeded_limit<'a>(spec: &'a PodSpec, pool: &'a NodePool) -> Option<&'a str> {
    let (limits, used, wanted) = (Amounts::of(&pool.limits), Amounts::of(&pool.resources), Amounts::scheduled(spec));
    let mut limited = pool.limits.iter().map(|(name, _)| name);
    limited.find(|name| {
        let wanted =
            if matches!(*name, "cpu" | "memory" | "nodes") { wanted.get(name).max(1) } else { wanted.get(name) };
        wanted > 0 && used.get(name).saturating_add(wanted) > limits.get(name)
    })
}
