//! The metrics ask for a count outside the bounds.

use serde_json::json;

use super::{Autoscaler, Sum, unready};
use crate::base::words::pods;
use crate::base::{Confidence, shell};
use crate::controllers::hpa::{Gauge, is_beyond_reason};
use crate::history::Cause;
use crate::objects::hpa::{Ability, Direction, Limited};
use crate::report::{Finding, Fix, rule};
use crate::rules::workload::SCALED_TO_ZERO;

rule! {
    /// TooFewReplicas: the metrics ask for fewer pods than `minReplicas`.
    ///
    /// ## Why
    ///
    /// The name sounds like a shortage, but it describes the wish and not the workload: the load would fit on fewer
    /// pods than the minimum, so the minimum decides. Every idle workload shows it.
    ///
    /// ## Example
    ///
    /// ```text
    /// ScalingLimited  True  TooFewReplicas  the desired replica count is less than the minimum replica count
    /// ```
    ///
    /// ## Fix
    ///
    /// None is needed. To run fewer pods when idle, lower `minReplicas`.
    pub static AT_MIN_REPLICAS = "hpa-at-min-replicas", Info;
}

rule! {
    /// TooManyReplicas: the metrics ask for more pods than `maxReplicas`.
    ///
    /// ## Why
    ///
    /// The HPA never goes above its maximum, so each pod stays above its target until the load falls.
    ///
    /// ## Example
    ///
    /// ```text
    /// NAME   REFERENCE        TARGETS        MINPODS   MAXPODS   REPLICAS
    /// web    Deployment/web   cpu: 85%/50%   1         5         5
    /// ```
    ///
    /// ## Fix
    ///
    /// Raise `maxReplicas`, if the nodes, the quota and what the pods call can take more. If usage does not fall as
    /// pods are added, change the target or the request instead.
    pub static AT_MAX_REPLICAS = "hpa-at-max-replicas", Warning;
}

pub const TOO_FEW_REPLICAS: &str = "That is all TooFewReplicas means.";

pub fn check(sum: &Sum<'_>) -> Option<Finding> {
    at_minimum(sum).or_else(|| at_maximum(sum))
}

fn at_minimum(sum: &Sum<'_>) -> Option<Finding> {
    let min = sum.hpa.minimum().filter(|min| *min == sum.count())?;
    let proposed = sum.proposed().filter(|proposed| *proposed < min);
    // A window that holds the count at the minimum changes nothing.
    let is_window = is_in_down_window(sum);
    let is_stated = sum.limited() == Some(Limited::ByMinimum);
    if !(is_stated || proposed.is_some() && (sum.limited().is_none() || is_window)) {
        return None;
    }
    let is_contradicted = sum.proposed().is_some_and(|proposed| proposed > min);
    let summary = kept_at_minimum(sum.autoscaler, proposed, Some(min));
    let mut finding = sum.finding(&AT_MIN_REPLICAS, summary).fact("proposed", proposed).fact("min", min);
    finding.is_harmless = sum.is_whole() && !is_contradicted;
    if let Some(limited) = sum.hpa.status.limited.as_ref().filter(|_| is_stated) {
        finding = finding.say(TOO_FEW_REPLICAS).cite(limited.condition.cite(&sum.hpa.meta));
    }
    if is_contradicted {
        let doubt = "Its reading suggests more: either few of its pods are measured, or that condition is old.";
        let finding = finding.at_most(Confidence::Likely).say(doubt);
        return Some(finding.show(sum.table_overruled()).fix(unready::look_at_pods(sum)));
    }
    // Two pods survive the loss of one.
    let lower = proposed.unwrap_or(min.saturating_sub(1)).max(if min > 2 { 2 } else { 1 });
    let fix = (lower < min).then(|| {
        let fix = sum.autoscaler.patch(format!("Lower minReplicas to {lower}."), &json!({"minReplicas": lower}));
        let fix = fix.labelled("To run fewer");
        if lower == 1 { fix.caution("With one pod, any restart is an outage.") } else { fix }
    });
    Some(finding.show(sum.table_decided_by(&format!("minimum {min}"))).show(sum.outlook()).fixes(fix))
}

/// A minimum of 0, where there is no sum to redo. A table has only its readings to go by.
pub fn at_zero(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let (hpa, case) = (autoscaler.hpa.as_ref().filter(|hpa| hpa.minimum() == Some(0))?, autoscaler.case);
    let is_idle = hpa.metrics.iter().all(|metric| Gauge::of(metric).is_some_and(|gauge| gauge.reading == 0));
    let confidence = match (hpa.current_replicas, hpa.desired_replicas) {
        _ if case.history.current.as_ref().is_some_and(|now| now.is_observed && now.count > 0) => return None,
        _ if case.history.changes.last().is_some_and(|last| last.cause != Cause::Hpa) => return None,
        (None | Some(0), Some(0)) if autoscaler.is_computing() => Confidence::Confirmed,
        (Some(0), None) if is_idle && hpa.has_all_metrics => Confidence::Likely,
        _ => return None,
    };
    let summary = format!("{} is at 0, because it is idle and minReplicas is 0.", autoscaler.scaled());
    let finding = autoscaler.finding(&AT_MIN_REPLICAS, summary).at_most(confidence).fact("min", 0);
    let outlook = "The HPA asks for pods again when a metric rises above 0.";
    Some(finding.say(outlook).cite(hpa.meta.origin.clone()).explains(&SCALED_TO_ZERO))
}

pub fn is_at_maximum(sum: &Sum<'_>) -> bool {
    let Some(max) = sum.hpa.maximum().filter(|max| *max == sum.count()) else { return false };
    let wants_more = sum.proposed().map(|proposed| proposed > max);
    // The condition also stands while a window still holds an old proposal above the maximum.
    let is_window = is_in_down_window(sum);
    match sum.limited() {
        Some(limited) => limited == Limited::ByMaximum && !(is_window && wants_more == Some(false)),
        None => wants_more == Some(true),
    }
}

fn at_maximum(sum: &Sum<'_>) -> Option<Finding> {
    let max = sum.hpa.maximum().filter(|_| is_at_maximum(sum))?;
    let proposed = sum.proposed().filter(|proposed| *proposed > max);
    let is_low = sum.is_whole() && sum.leader().is_some_and(|leader| leader.proposal.ratio < 1.0);
    let finding = if is_low { despite_low_readings(sum, max) } else { short_of_pods(sum, proposed, max) };
    let condition = sum.hpa.status.limited.as_ref().map(|limited| limited.condition.cite(&sum.hpa.meta));
    Some(finding.fact("proposed", proposed).fact("max", max).cite_all(&condition))
}

fn short_of_pods(sum: &Sum<'_>, proposed: Option<i32>, max: i32) -> Finding {
    let summary = stopped_at_maximum(sum.autoscaler, proposed, Some(max));
    let higher = proposed.unwrap_or(max.saturating_mul(2));
    // A metric that was not shown could only ask for more.
    let finding = Finding { confidence: Confidence::Confirmed, ..sum.finding(&AT_MAX_REPLICAS, summary) };
    let finding = finding.show(sum.table_decided_by(&format!("maximum {max}")));
    if is_beyond_reason(higher, max) {
        let doubt = "Check the target and its unit first: the reading is so far above it that one may be wrong.";
        return finding.fix(sum.autoscaler.edit(doubt));
    }
    let raise = sum.autoscaler.patch(format!("Raise maxReplicas to {higher}."), &json!({"maxReplicas": higher}));
    let raise = raise.caution("Check first that the nodes, the quota and what the pods call can take them.");
    match sum.leader().map(|leader| leader.gauge.metric.id.name.as_deref()) {
        Some(Some("memory")) => finding.fix(raise.caution("Memory often does not fall as pods are added.")),
        // Of two unnamed metrics in a table, one is nearly always memory.
        Some(None) if sum.terms.len() > 1 => {
            let name_it = Fix::new("See which metric is above its target.").labelled("First");
            finding
                .say("This output does not name the metric. If it is memory, a higher maximum will likely not help.")
                .fix(name_it.run(shell::kubectl_on(sum.autoscaler.id, "describe", &[])))
                .fix(raise.labelled("If not memory"))
        }
        _ => finding.fix(raise),
    }
}

/// The controller says that it wants more, and no reading bears that out. A higher maximum would only be reached too.
fn despite_low_readings(sum: &Sum<'_>, max: i32) -> Finding {
    let summary =
        format!("The HPA holds {} at its maximum of {max}, though usage is below target.", sum.autoscaler.scaled());
    let fix = Fix::new("Look for pods that are not its own, or that have no metrics.");
    sum.finding(&AT_MAX_REPLICAS, summary)
        .say("It multiplies by every pod that the selector matches, and counts those without metrics as busy.")
        .show(sum.table_overruled())
        .fix(fix.run(sum.autoscaler.on_pods(&["get", "pods"])))
}

pub fn kept_at_minimum(autoscaler: &Autoscaler<'_>, proposed: Option<i32>, min: Option<i32>) -> String {
    let needs = match proposed {
        Some(0) => "is idle".to_owned(),
        Some(proposed) => format!("needs {}", pods(proposed)),
        None => "needs fewer pods".to_owned(),
    };
    let at = min.map_or("from shrinking".to_owned(), |min| format!("at {min}"));
    format!("{} {needs}, and minReplicas keeps it {at}.", autoscaler.scaled())
}

pub fn stopped_at_maximum(autoscaler: &Autoscaler<'_>, proposed: Option<i32>, max: Option<i32>) -> String {
    let needs = proposed.map_or_else(|| "more pods".to_owned(), pods);
    let at = max.map_or("from growing".to_owned(), |max| format!("at {max}"));
    format!("{} needs {needs}, and maxReplicas stops it {at}.", autoscaler.scaled())
}

fn is_in_down_window(sum: &Sum<'_>) -> bool {
    sum.autoscaler.ability() == Some(&Ability::Stabilized(Direction::Down))
}
