//! What the conditions say by themselves, for a paste that holds none of the numbers.

use super::{AT_MAX_REPLICAS, AT_MIN_REPLICAS, Autoscaler, RATE_LIMITED, STABILIZING, unknown};
use crate::objects::hpa::{Ability, Limited};
use crate::report::Finding;

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let hpa = autoscaler.hpa.as_ref().filter(|_| autoscaler.is_computing() && !autoscaler.is_out_of_bounds())?;
    let limited = hpa.status.limited.as_ref().and_then(|limited| {
        let (rule, says) = match limited.meaning {
            Limited::No => return None,
            Limited::ByMinimum => {
                (&AT_MIN_REPLICAS, "needs fewer pods than minReplicas, which keeps it there".to_owned())
            }
            Limited::ByMaximum => (&AT_MAX_REPLICAS, "needs more pods than maxReplicas allows".to_owned()),
            Limited::ByRate(direction) => {
                (&RATE_LIMITED, format!("would scale {direction} faster than its policy allows"))
            }
        };
        Some((rule, says, &limited.condition))
    });
    let stabilized = || {
        let ability = hpa.status.ability.as_ref()?;
        let says = match ability.meaning {
            Ability::Stabilized(direction) => format!("would scale {direction}, and its window holds it for now"),
            Ability::Pausing => "was rescaled in the last few minutes, and its HPA pauses after that".to_owned(),
            _ => return None,
        };
        Some((&STABILIZING, says, &ability.condition))
    };
    let (rule, says, condition) = limited.or_else(stabilized)?;
    let finding = autoscaler.finding(rule, format!("{} {says}.", autoscaler.scaled()));
    Some(finding.cite(condition.cite(&hpa.meta)).fix(unknown::find_out(autoscaler).labelled("For the numbers")))
}
