use super::{AT_MAX_REPLICAS, Autoscaler, Sum, at_bound};
use crate::base::Confidence;
use crate::controllers::hpa::Aim;
use crate::objects::hpa::Metric;
use crate::report::{Finding, Severity, rule};

rule! {
    /// `Value` where `AverageValue` was meant, or the reverse.
    ///
    /// ## Why
    ///
    /// `AverageValue` divides the metric among the pods, which suits a total such as a queue's length. `Value` does
    /// not: while the metric stays above it, every sync multiplies the count again. That suits a metric that falls as
    /// pods are added, such as latency.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// external:
    ///   metric: {name: queue_length}
    ///   target: {type: Value, value: 30}   # at 60 messages: 2, 4, 8, 16 pods…
    /// ```
    ///
    /// ## Fix
    ///
    /// Use `AverageValue` for "so much for each pod", and `Value` for "keep this figure at".
    pub static TARGET_TYPE = "hpa-target-type", Warning;
}

/// Words in the names of metrics that add up over all pods, and of those that do not.
const TOTALS: &[&str] = &["queue", "backlog", "lag", "messages", "pending", "jobs", "tasks", "connections"];
const LEVELS: &[&str] =
    &["latency", "latencies", "duration", "age", "p90", "p95", "p99", "percent", "utilization", "ratio"];

/// Only a metric's name hints at what it measures, so this is never more than likely.
pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let at_maximum = Sum::of(autoscaler).filter(at_bound::is_at_maximum);
    autoscaler.metrics().iter().filter(|metric| metric.has_one_value()).find_map(|metric| {
        let is_led_by_it =
            |sum: &&Sum<'_>| sum.leader().is_some_and(|leader| std::ptr::eq(leader.gauge.metric, metric));
        judge(autoscaler, metric, at_maximum.as_ref().filter(is_led_by_it))
    })
}

/// `runaway` is the sum, if this metric has taken the count to its maximum.
fn judge(autoscaler: &Autoscaler<'_>, metric: &Metric, runaway: Option<&Sum<'_>>) -> Option<Finding> {
    let (name, is_level) = (&metric.id, sounds_like(metric, LEVELS));
    let is_total = !is_level && sounds_like(metric, TOTALS);
    let (effect, meant) = match Aim::of(metric)? {
        Aim::Value(_) if is_total || !is_level && runaway.is_some() => (
            format!("a Value target for {name}, so every sync above it multiplies the count again"),
            "If the target is for each pod, make it type: AverageValue with averageValue.",
        ),
        Aim::Share(_) if is_level => (
            format!("an AverageValue target for {name}, so the metric is divided by the number of pods"),
            "If the metric itself should stay at the target, make it type: Value with value.",
        ),
        _ => return None,
    };
    let finding = autoscaler
        .finding(&TARGET_TYPE, format!("{} has {effect}.", autoscaler.named()))
        .fact("metric", name.name.as_deref())
        .cite(autoscaler.cite(metric.goal_path())?)
        .label("is this for each pod, or in all?")
        .fix(autoscaler.edit(meant));
    Some(match runaway.filter(|_| is_total) {
        Some(sum) => finding.at_most(Confidence::Likely).explains(&AT_MAX_REPLICAS).show(sum.table()),
        None => finding.at_most(Confidence::Possible).severity(Severity::Info).aside(),
    })
}

fn sounds_like(metric: &Metric, words: &[&str]) -> bool {
    let name = metric.id.name.as_deref().unwrap_or_default().to_ascii_lowercase();
    name.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| words.contains(&word))
}
