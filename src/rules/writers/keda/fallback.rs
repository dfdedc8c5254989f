use serde_json::json;

use super::failing::{Error, cannot_read, with_error};
use super::{Keda, TRIGGER_FAILING};
use crate::base::Origin;
use crate::objects::writers::{KedaMessage, KedaStep, ScaledObject};
use crate::report::{Finding, rule};
use crate::rules::hpa;
use crate::rules::writers::patch;

rule! {
    /// A ScaledObject holds its fallback count.
    ///
    /// ## Why
    ///
    /// After `fallback.failureThreshold` failures in a row, KEDA gives its HPA a made-up value that yields
    /// `fallback.replicas`. The HPA looks healthy, and scales down to that count although the load has not fallen.
    ///
    /// ## Example
    ///
    /// ```text
    /// Fallback  True  FallbackExists  At least one trigger is falling back on this scaled object
    /// ```
    ///
    /// ## Fix
    ///
    /// Repair the trigger. Meanwhile raise `fallback.replicas`; from KEDA 2.17, `behavior: currentReplicasIfHigher`
    /// stops a fallback from scaling down.
    pub static FALLBACK = "keda-fallback", Error;
}

pub fn check(keda: &Keda<'_>, error: Option<&Error<'_>>) -> Option<Finding> {
    let (origin, active) = match keda.observed() {
        Some(object) => (in_status(object)?, Some(true)),
        None => (in_events(keda)?, None),
    };
    let settings = keda.object.and_then(|object| object.fallback.as_ref());
    let count = settings.filter(|fallback| fallback.behavior.is_none()).and_then(|fallback| fallback.replicas);
    // KEDA leaves the condition set when it goes idle, and its HPA applies no fallback at 0.
    if keda.count() == Some(0) && count != Some(0) {
        return None;
    }
    let (name, workload) = (keda.name(), keda.workload());
    let problem = error.map_or_else(|| cannot_read(keda, None), |error| error.problem.clone());
    let summary = match (count, keda.count()) {
        (Some(count), Some(now)) if count != now => {
            format!("{name} {problem}, and asks for its fallback count of {count}; {workload} is at {now}.")
        }
        (Some(count), _) => format!("{name} {problem}, so {workload} runs on its fallback count of {count}."),
        (None, _) => format!("{name} {problem}, so {workload} runs on its fallback count."),
    };
    let step_down =
        keda.case.history.changes.last().filter(|last| count.is_some() && last.to == count && last.from > count);
    let before = step_down.and_then(|change| change.from);
    let raise = keda.object.zip(before).map(|(object, before)| {
        let raised = json!({"spec": {"fallback": {"replicas": before}}});
        patch(format!("Go back to {before} pods meanwhile."), &object.meta, &raised).labelled("Meanwhile")
    });
    let fell =
        before.map(|before| format!("It fell from {before}, though the load may not have. ")).unwrap_or_default();
    let finding = FALLBACK
        .finding(keda.id, summary)
        .active(active)
        .fact("replicas", count)
        .say(format!("{fell}KEDA gives the HPA a made-up value, so the HPA looks healthy."))
        .cite(origin)
        .explains(&TRIGGER_FAILING)
        .explains(&hpa::HOLDING_STEADY);
    Some(with_error(finding, keda, error).fixes(raise))
}

fn in_status(object: &ScaledObject) -> Option<Origin> {
    let threshold = object.fallback.as_ref().and_then(|fallback| fallback.threshold);
    let is_over_threshold = object.failures.zip(threshold).is_some_and(|(failures, most)| failures > most);
    let stated = object.condition("Fallback").filter(|fallback| fallback.holds == Some(true));
    stated
        .map(|stated| stated.cite(&object.meta))
        .or_else(|| is_over_threshold.then(|| object.meta.cite("status.health")))
}

fn in_events(keda: &Keda<'_>) -> Option<Origin> {
    let (event, is_on) = keda.last_said(|message| match message {
        KedaMessage::FellBack(is_on) => Some(*is_on),
        KedaMessage::Scaled { step, .. } => Some(*step == KedaStep::FellBack),
        _ => None,
    })?;
    is_on.then(|| event.origin.clone())
}
