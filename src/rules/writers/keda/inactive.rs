use serde_json::json;

use super::Keda;
use crate::base::{Confidence, time};
use crate::objects::hpa::Hpa;
use crate::objects::writers::{KedaMessage, KedaStep, ScaledObject};
use crate::report::{Finding, Fix, changes, rule};
use crate::rules::writers::{patch, set, text};
use crate::rules::{Case, Diagnosis, hpa, workload};

rule! {
    /// A ScaledObject idles below its activation threshold.
    ///
    /// ## Why
    ///
    /// `minReplicaCount` defaults to 0. Once no trigger has been above its activation value for `cooldownPeriod`,
    /// KEDA takes the workload to 0, even while work below that value waits. Its HPA shows a minimum of 1 and
    /// `ScalingDisabled`, and both are normal. Outside its window, a cron trigger is inactive too.
    ///
    /// ## Example
    ///
    /// ```text
    /// Normal  KEDAScaleTargetDeactivated  Deactivated apps/v1.Deployment shop/worker from 1 to 0
    /// ```
    ///
    /// ## Fix
    ///
    /// Lower the trigger's activation value, or set `minReplicaCount: 1` and no `idleReplicaCount`.
    pub static INACTIVE = "keda-inactive", Info;
}

pub fn check(keda: &Keda<'_>) -> Option<Finding> {
    let finding = match keda.observed() {
        Some(object) => from_status(keda, object)?,
        None => from_events(keda)?,
    };
    Some(finding.related([&keda.case.family.root]).show(keda.triggers()).fixes(fixes(keda)))
}

/// At 0 an HPA reads no metric, so guesses about its `<unknown>` mislead.
pub fn drop_guesses_at_zero(case: &Case<'_>, out: &mut Diagnosis) {
    for hpa in case.family.all::<Hpa>().filter(|hpa| hpa.current_replicas == Some(0)) {
        out.findings.retain(|finding| finding.subject != hpa.meta.id || finding.confidence > Confidence::Possible);
    }
}

fn from_status(keda: &Keda<'_>, object: &ScaledObject) -> Option<Finding> {
    let inactive = object.inactive()?;
    let (resting, origin) = (object.idle_count()?, inactive.cite(&object.meta));
    if keda.count().map_or(object.is_cooling_down != Some(true), |count| count <= resting) {
        let is_set = object.idle.get().is_some() || object.min.get().is_some();
        let default = (!is_set).then(|| "minReplicaCount defaults to 0.".to_owned());
        // A table's row shows neither the count nor whether the cooldown has ended.
        let is_shown = keda.count().is_some() || object.is_cooling_down.is_some();
        let confidence = if is_shown { Confidence::Confirmed } else { Confidence::Likely };
        return Some(resting_at(keda, resting).at_most(confidence).show(text(default)).cite(origin));
    }
    let clock = keda.case.clock;
    let when = object.last_active.zip(object.cooldown()).map(|(active, cooldown)| match active.shifted(cooldown).at {
        end if end < clock.now => " at its next poll".to_owned(),
        end => format!(" at {}, after its cooldown of {}", clock.time(end), time::span(cooldown)),
    });
    let summary = format!(
        "No trigger of {} is active, so KEDA takes {} to {resting}{}.",
        keda.name(),
        keda.workload(),
        when.unwrap_or_default()
    );
    Some(INACTIVE.finding(keda.id, summary).at_most(Confidence::Likely).cite(origin))
}

fn from_events(keda: &Keda<'_>) -> Option<Finding> {
    let (event, (to, step)) = keda.last_said(|message| match message {
        KedaMessage::Scaled { to, step, .. } => Some((*to, step)),
        _ => None,
    })?;
    let is_still_there = *step == KedaStep::Deactivated && keda.count().is_none_or(|count| count == to);
    let is_seen = keda.case.history.current.as_ref().is_some_and(|now| now.is_observed);
    let doubt = (!is_seen).then(|| "Whether it still holds was not seen.".to_owned());
    is_still_there.then(|| resting_at(keda, to).active(None).show(text(doubt)).cite(event.origin.clone()))
}

fn resting_at(keda: &Keda<'_>, count: i32) -> Finding {
    let summary = if keda.case.family.root == *keda.id {
        format!("No trigger of {} is active, so KEDA holds its target at {count}.", keda.name())
    } else {
        format!("KEDA holds {} at {count}, because no trigger of {} is active.", keda.workload(), keda.name())
    };
    if keda.stopped_by_another().is_some() {
        let summary = format!("KEDA will start {} again once a trigger of {} is active.", keda.workload(), keda.name());
        return INACTIVE.finding(keda.id, summary).fact("replicas", count).explains(&hpa::DISABLED_AT_ZERO).aside();
    }
    let last = keda.case.history.changes.last().filter(|last| last.to == Some(count) && !keda.came_after(last));
    let since = last.and_then(|last| Some(format!("That began {}.", changes::when(last, keda.case.clock)?)));
    let finding = INACTIVE.finding(keda.id, summary).fact("replicas", count).show(text(since));
    finding.explains(&workload::SCALED_TO_ZERO).explains(&hpa::DISABLED_AT_ZERO)
}

fn fixes(keda: &Keda<'_>) -> Vec<Fix> {
    let has_idle = keda.object.is_some_and(|object| object.idle.get().is_some());
    let (summary, spec) = match (has_idle, keda.object.and_then(ScaledObject::min_count)) {
        (true, Some(0)) => ("Keep one pod running.", json!({"idleReplicaCount": null, "minReplicaCount": 1})),
        (true, _) => ("Remove idleReplicaCount, to keep pods running.", json!({"idleReplicaCount": null})),
        (false, _) => ("Keep one pod running.", json!({"minReplicaCount": 1})),
    };
    let keep = json!({"spec": spec});
    let keep = keda.object.map_or_else(
        || Fix::new(summary).patch(keda.id, &keep),
        |object| patch(keda.case, summary, &object.meta, &keep),
    );
    let lower = keda.object.and_then(|object| {
        let (path, key) =
            object.triggers.iter().find_map(|trigger| Some((&trigger.path, trigger.activation_key()?)))?;
        let fix = Fix::new(format!("Wake it for any work, with {key} at 0.")).labelled("To wake sooner");
        Some(set(keda.case, fix, &object.meta, &[(format!("{path}.metadata.{key}"), "0".to_owned())]))
    });
    lower.into_iter().chain([keep.labelled("To keep a pod")]).collect()
}
