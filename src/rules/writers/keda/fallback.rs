use serde_json::json;

use super::Keda;
use super::failing::{Error, cannot_read, cite_failures, with_error};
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

/// A fallback that is in force.
pub struct Fallback {
    count: Option<i32>,
    active: Option<bool>,
    origin: Origin,
}

impl Fallback {
    pub fn of(keda: &Keda<'_>) -> Option<Self> {
        let (origin, active) = match keda.observed() {
            Some(object) => (in_status(object)?, Some(true)),
            None => (in_events(keda)?, None),
        };
        let count = keda.object.and_then(ScaledObject::fallback_count);
        // KEDA leaves the condition set when it goes idle, and its HPA applies no fallback at 0.
        (keda.count() != Some(0) || count == Some(0)).then_some(Self { count, active, origin })
    }

    /// `is_symptom` where a finding about the trigger tells the whole story.
    pub fn finding(&self, keda: &Keda<'_>, error: Option<&Error<'_>>, is_symptom: bool) -> Finding {
        let problem = if is_symptom { "has fallen back".to_owned() } else { cannot_read(keda, None) };
        let summary = format!("{} {problem}{}.", keda.name(), self.outcome(keda));
        let finding = FALLBACK.finding(keda.id, summary).active(self.active).fact("replicas", self.count);
        self.tell(keda, error, finding)
    }

    /// `, so shop/web runs on its fallback count of 4`
    pub fn outcome(&self, keda: &Keda<'_>) -> String {
        let workload = keda.workload();
        match (self.count, keda.count()) {
            (Some(count), Some(now)) if count != now => {
                format!(", and asks for its fallback count of {count}; {workload} is at {now}")
            }
            (Some(count), _) => format!(", so {workload} runs on its fallback count of {count}"),
            (None, _) => format!(", so {workload} runs on its fallback count"),
        }
    }

    /// Adds what it has done, the error behind it, and what to do meanwhile.
    pub fn tell(&self, keda: &Keda<'_>, error: Option<&Error<'_>>, finding: Finding) -> Finding {
        let (count, last) = (self.count, keda.case.history.changes.last());
        let before =
            last.filter(|last| count.is_some() && last.to == count && last.from > count).and_then(|last| last.from);
        let raise = keda.object.zip(before).map(|(object, before)| {
            let raised = json!({"spec": {"fallback": {"replicas": before}}});
            patch(keda.case, format!("Go back to {before} pods meanwhile."), &object.meta, &raised)
                .labelled("Meanwhile")
        });
        let fell =
            before.map(|before| format!("It fell from {before}, though the load may not have. ")).unwrap_or_default();
        let finding = finding
            .say(format!("{fell}KEDA gives the HPA a made-up value, so the HPA looks healthy."))
            .cite(self.origin.clone())
            .explains(&hpa::HOLDING_STEADY);
        with_error(finding, keda, error).fixes(raise)
    }
}

fn in_status(object: &ScaledObject) -> Option<Origin> {
    let stated = object.condition("Fallback").filter(|fallback| fallback.holds == Some(true));
    object.is_falling_back().then(|| stated.map_or_else(|| cite_failures(object), |stated| stated.cite(&object.meta)))
}

fn in_events(keda: &Keda<'_>) -> Option<Origin> {
    let (event, is_on) = keda.last_said(|message| match message {
        KedaMessage::FellBack(is_on) => Some(*is_on),
        KedaMessage::Scaled { step, .. } => Some(*step == KedaStep::FellBack),
        _ => None,
    })?;
    is_on.then(|| event.origin.clone())
}
