use super::{Autoscaler, Sum};
use crate::base::Confidence;
use crate::base::words::{list, pods};
use crate::controllers::hpa::Term;
use crate::objects::hpa::{Activity, Failure};
use crate::report::{Block, Finding, rule};

rule! {
    /// One failing metric forbids scaling down.
    ///
    /// ## Why
    ///
    /// A metric that cannot be read might have asked for more pods than any other, so the HPA goes on only if the
    /// others ask for at least the current count. The count can rise, and never falls. Up to Kubernetes 1.25 the
    /// status also freezes, and keeps showing the last readings from before the failure.
    ///
    /// ## Example
    ///
    /// ```text
    /// NAME   TARGETS                           MINPODS   REPLICAS
    /// web    cpu: 5%/50%, <unknown>/30 (avg)   1         4
    /// ```
    ///
    /// ## Fix
    ///
    /// Mend the failing metric, or remove it from the HPA.
    pub static SCALE_DOWN_BLOCKED = "hpa-scale-down-blocked", Warning;
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let sum = Sum::of_readings(autoscaler).filter(Sum::may_shrink)?;
    let failing: Vec<_> = autoscaler.unread_metrics().collect();
    let proposed = sum.proposed().filter(|_| !failing.is_empty() && !autoscaler.is_out_of_bounds())?;
    // The controller gives up only if the others ask for fewer pods, whatever an old reading shows.
    let confidence = match autoscaler.activity() {
        Some(Activity::Failed(Failure::Metric(..))) => Confidence::Confirmed,
        None if proposed < sum.current => Confidence::Likely,
        _ => return None,
    };
    let names = list(failing.iter().map(|metric| autoscaler.name_of(metric)));
    let summary = format!("{} stays at {}, because {names} cannot be read.", autoscaler.scaled(), pods(sum.current));
    Some(
        autoscaler
            .finding(&SCALE_DOWN_BLOCKED, summary)
            .at_most(confidence)
            .fact("metric", failing[0].id.name.as_deref())
            .show(table(autoscaler))
            .cite(sum.origin())
            .fix(autoscaler.edit("Mend the failing metric, or remove it from the HPA.")),
    )
}

/// What the metrics that can be read ask for, beside one that cannot.
pub fn table(autoscaler: &Autoscaler<'_>) -> Vec<Block> {
    let Some(sum) = Sum::of_readings(autoscaler).filter(|_| autoscaler.unread_metrics().next().is_some()) else {
        return Vec::new();
    };
    let rule = "An HPA never scales down while one of its metrics fails.";
    let Some(Term { gauge, proposal }) = sum.leader() else { return Vec::new() };
    let would_fall = proposal.replicas < sum.current;
    // Had the others asked for this many, the sync would have gone on.
    let is_frozen = !would_fall && !autoscaler.is_computing() && autoscaler.activity().is_some();
    if is_frozen {
        let (reading, name) = (gauge.now(), autoscaler.name_of(gauge.metric));
        let frozen = format!("The {reading} shown for {name} dates from before the failure.");
        return vec![Block::Text(format!("{rule} The others ask for fewer than {}. {frozen}", pods(sum.current)))];
    }
    let is_at_minimum = sum.hpa.minimum() == Some(sum.current);
    let outcome =
        if is_at_minimum { format!("minimum {} →", sum.current) } else { "one metric fails → stays at".to_owned() };
    let outcome = would_fall.then(|| format!("{outcome} {}", sum.current));
    [Block::Text(rule.to_owned())].into_iter().chain(sum.table_ending(outcome)).collect()
}
