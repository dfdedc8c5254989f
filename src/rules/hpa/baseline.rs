use super::{AT_MAX_REPLICAS, Sum, at_bound};
use crate::base::Confidence;
use crate::controllers::hpa::{Aim, Proposal, Term, is_beyond_reason};
use crate::report::{Finding, Severity, rule};

rule! {
    /// Idle usage, typically memory, is at or above the target, so more pods never help.
    ///
    /// ## Why
    ///
    /// The HPA assumes that usage is shared: twice the pods, half each. What a process uses just by running is not,
    /// so each new pod is above the target too, and the count runs to its maximum and stays there.
    ///
    /// ## Example
    ///
    /// ```text
    /// NAME   TARGETS                         MAXPODS   REPLICAS
    /// web    memory: 133%/85%, cpu: 2%/85%   5         5
    /// ```
    ///
    /// ## Fix
    ///
    /// Scale on something that follows the load, or raise the request until idle usage is well below the target.
    pub static BASELINE_ABOVE_TARGET = "hpa-baseline-above-target", Warning;
}

/// CPU below this share of its target means that there is no load to speak of.
const IDLE: f64 = 0.25;

pub fn check(sum: &Sum<'_>) -> Option<Finding> {
    let uses = |term: &Term<'_>, resource| term.gauge.metric.id.resource() == Some(resource);
    let is_high = |Proposal { ratio, replicas, .. }| ratio >= 1.0 && !is_beyond_reason(replicas, sum.count());
    let Term { gauge, .. } = sum.leader().filter(|leader| uses(leader, "memory") && is_high(leader.proposal))?;
    let cpu = sum.terms.iter().find(|term| uses(term, "cpu"));
    if !at_bound::is_at_maximum(sum) || cpu.is_some_and(|cpu| cpu.proposal.ratio >= IDLE) {
        return None;
    }
    let (reading, target) = (gauge.now(), gauge.target());
    let summary = format!(
        "{} is stuck at its maximum of {}, because memory is at {reading} for a target of {target}{}.",
        sum.autoscaler.scaled(),
        sum.count(),
        if cpu.is_some() { " even when idle" } else { ", and more pods may not lower it" },
    );
    let raise = if matches!(gauge.aim, Aim::Utilization(_)) { "the memory request" } else { "the target" };
    let fix = sum.autoscaler.edit(format!("Remove the memory metric, or raise {raise} well above idle usage."));
    let finding = sum
        .finding(&BASELINE_ABOVE_TARGET, summary)
        .fact("metric", "memory")
        .explains(&AT_MAX_REPLICAS)
        .say(if cpu.is_some() {
            "Each new pod needs as much memory as the others, so a higher maximum would only be reached too."
        } else {
            "If a pod needs that much when idle, a higher maximum would only be reached too."
        })
        .show(sum.table_decided_by(&format!("maximum {}", sum.count())))
        .fix(fix);
    Some(match cpu {
        Some(_) => finding.at_most(Confidence::Likely),
        None => finding.at_most(Confidence::Possible).severity(Severity::Info).aside(),
    })
}
