//! The count is what the metrics ask for, though a glance at them may suggest otherwise.

use super::sum::Sum;
use crate::base::words::{list, pods};
use crate::controllers::hpa::Term;
use crate::report::{Finding, rule};

rule! {
    /// Usage is off target, but tolerance or rounding up keeps the count.
    ///
    /// ## Why
    ///
    /// The HPA does nothing while usage is within 10% of the target. Beyond that it asks for
    /// `pods × usage / target`, rounded up, so a small workload shrinks only far below its target: 3 pods go to 2 at
    /// two thirds of it, and 2 go to 1 at half.
    ///
    /// ## Example
    ///
    /// ```text
    /// 3 pods × 51% / 65% = 2.35, which rounds up to 3
    /// ```
    ///
    /// ## Fix
    ///
    /// None is needed. For finer steps, run more and smaller pods.
    pub static HOLDING_STEADY = "hpa-holding-steady", Info;
}

rule! {
    /// One metric asks for fewer pods, and another keeps them.
    ///
    /// ## Why
    ///
    /// Each metric proposes a count, and the highest wins. Memory often holds a workload whose CPU is idle, since
    /// many runtimes do not give memory back.
    ///
    /// ## Example
    ///
    /// ```text
    /// NAME   TARGETS                        REPLICAS
    /// web    cpu: 2%/60%, memory: 75%/80%   3
    /// ```
    ///
    /// ## Fix
    ///
    /// If the metric that holds the count does not follow the load, remove it or raise its target.
    pub static HELD_BY_METRIC = "hpa-held-by-metric", Info;
}

/// A ratio this close to 1 reads as on target.
const ON_TARGET: f64 = 0.025;

pub fn check(sum: &Sum<'_>) -> Option<Finding> {
    let is_settled = |leader: &Term<'_>| leader.proposal.replicas == sum.current && sum.count() == sum.current;
    let leader = sum.leader().filter(is_settled)?;
    let lower = sum.terms.iter().filter(|term| term.proposal.replicas < sum.current).collect::<Vec<_>>();
    let ratio = leader.proposal.ratio;
    let finding = if sum.may_shrink() && !lower.is_empty() {
        held_by_metric(sum, leader, &lower)
    } else if ratio > 1.0 + ON_TARGET || ratio < 1.0 - ON_TARGET && sum.current > 1 {
        holding_steady(sum, leader)
    } else {
        return None;
    };
    Some(finding.fact("proposed", leader.proposal.replicas).show(sum.table()).show(sum.outlook()))
}

fn held_by_metric(sum: &Sum<'_>, leader: Term<'_>, lower: &[&Term<'_>]) -> Finding {
    let (name, fewest) = (sum.name_of(&leader), lower.iter().map(|term| term.proposal.replicas).max().unwrap_or(0));
    let summary = format!(
        "{} stays at {} because of {name}; {} alone would need {}.",
        sum.autoscaler.scaled(),
        pods(sum.current),
        list(lower.iter().map(|term| sum.name_of(term))),
        fewest.max(1),
    );
    let is_memory = leader.gauge.metric.id.resource() == Some("memory");
    let fix = is_memory.then(|| {
        sum.autoscaler.edit("Remove the memory metric if memory does not fall with the load, as in most JVMs.")
    });
    sum.finding(&HELD_BY_METRIC, summary)
        .fact("metric", leader.gauge.metric.id.name.as_deref())
        .say("Each metric proposes a count, and the highest wins.")
        .fixes(fix)
}

fn holding_steady(sum: &Sum<'_>, leader @ Term { gauge, proposal }: Term<'_>) -> Finding {
    let (name, reading, target) = (sum.name_of(&leader), gauge.now(), gauge.target());
    let why = if proposal.is_held {
        let tolerance = if proposal.ratio > 1.0 { sum.tolerance.up } else { sum.tolerance.down };
        format!("{name} at {reading} is within {:.0}% of its {target} target", tolerance * 100.0)
    } else {
        format!("with one fewer, {name} would rise from {reading} to above its {target} target")
    };
    sum.finding(&HOLDING_STEADY, format!("{} stays at {}: {why}.", sum.autoscaler.scaled(), pods(sum.current)))
}
