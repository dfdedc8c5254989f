//! What the conditions say by themselves, for a paste that lacks the readings.

use super::paced::{Brake, brakes};
use super::{AT_MAX_REPLICAS, AT_MIN_REPLICAS, Autoscaler, RATE_LIMITED, STABILIZING, at_bound};
use crate::base::Confidence;
use crate::objects::hpa::{Hpa, Limited};
use crate::report::Finding;

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let hpa = autoscaler.hpa.as_ref().filter(|_| !autoscaler.is_out_of_bounds() && !autoscaler.has_stopped())?;
    // Where ScalingActive was not shown, the others may be left over from before a failure.
    let confidence = if autoscaler.is_computing() { Confidence::Confirmed } else { Confidence::Likely };
    let finding = at_bound(autoscaler, hpa).or_else(|| held(autoscaler, hpa))?;
    Some(finding.at_most(confidence).fix(autoscaler.find_out().labelled("For the numbers")))
}

fn at_bound(autoscaler: &Autoscaler<'_>, hpa: &Hpa) -> Option<Finding> {
    let limited = hpa.status.limited.as_ref()?;
    let finding = match limited.meaning {
        Limited::No | Limited::ByRate(_) => return None,
        Limited::ByMinimum => {
            let summary = at_bound::kept_at_minimum(autoscaler, None, hpa.minimum());
            autoscaler.finding(&AT_MIN_REPLICAS, summary).fact("min", hpa.minimum()).say(at_bound::TOO_FEW_REPLICAS)
        }
        Limited::ByMaximum => {
            let summary = at_bound::stopped_at_maximum(autoscaler, None, hpa.maximum());
            autoscaler.finding(&AT_MAX_REPLICAS, summary).fact("max", hpa.maximum())
        }
    };
    Some(finding.cite(limited.condition.cite(&hpa.meta)))
}

fn held(autoscaler: &Autoscaler<'_>, hpa: &Hpa) -> Option<Finding> {
    let (brake, condition) = brakes(autoscaler, &hpa.status).next()?;
    let (rule, says) = match brake {
        Brake::Pause => {
            (&STABILIZING, "was rescaled in the last few minutes, and its HPA pauses after that".to_owned())
        }
        Brake::Policy(direction) => (&RATE_LIMITED, format!("would scale {direction} faster than its policy allows")),
        Brake::Window(direction) => (&STABILIZING, format!("would scale {direction}, and its window holds it for now")),
        Brake::Forbidden(direction) => {
            (&RATE_LIMITED, format!("would scale {direction}, and behavior.{} forbids that", direction.field()))
        }
    };
    Some(autoscaler.finding(rule, format!("{} {says}.", autoscaler.scaled())).cite(condition.cite(&hpa.meta)))
}
