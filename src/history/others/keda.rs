//! KEDA's changes. It reports neither the write that a pause makes, nor that a fallback drove its HPA.

use super::{came_after, infer};
use crate::base::Origin;
use crate::controllers::keda::has_cooled;
use crate::evidence::Family;
use crate::history::{Cause, Change, writers};
use crate::objects::writers::{KedaStep, ScaledObject};

pub fn why(step: &KedaStep) -> String {
    match step {
        KedaStep::Activated { triggers: Some(triggers) } => return format!("{triggers} became active"),
        KedaStep::Activated { triggers: None } => "a trigger became active",
        KedaStep::Deactivated => "no trigger is active",
        KedaStep::RaisedToMinimum => "below minReplicaCount",
        KedaStep::FellBack => "its fallback count, as a trigger fails",
        KedaStep::Paused => "paused at that count",
        KedaStep::Restored => "deleted, so back to the original count",
    }
    .to_owned()
}

pub fn explain(family: &Family<'_>, changes: &mut [Change]) {
    let Some(scaled) = family.all::<ScaledObject>().next() else { return };
    let existed = |change: &Change| !came_after(family.evidence, &scaled.meta.id, change);
    for change in changes.iter_mut().filter(|change| change.cause == Cause::Keda && existed(change)) {
        change.actor.via.get_or_insert_with(|| scaled.meta.id.clone());
    }
    // The object shows how things stand now, which says nothing of earlier changes.
    let Some(last) = changes.last_mut().filter(|last| last.to.is_some() && existed(last) && !scaled.meta.is_manifest())
    else {
        return;
    };
    if let Some((step, origin)) = step_to(scaled, last) {
        if last.cause == Cause::Unknown {
            infer(last, &writers::KEDA, Some(&scaled.meta.id), &origin);
        }
        if last.cause == Cause::Keda {
            last.why.get_or_insert_with(|| why(&step));
        }
    }
    let fallback = scaled.fallback.as_ref().filter(|_| scaled.is_falling_back());
    let is_at_fallback = fallback.is_some_and(|fallback| fallback.replicas == last.to && fallback.may_go(last.is_up()));
    if is_at_fallback && matches!(last.cause, Cause::Hpa | Cause::Unknown) {
        if last.cause == Cause::Unknown {
            infer(last, &writers::HPA, Some(&scaled.hpa), &scaled.meta.cite("spec.fallback.replicas"));
        }
        last.why = Some("KEDA's fallback count, as a trigger fails".to_owned());
    }
}

/// The step of KEDA's that ends where this change does, given the ScaledObject's state.
fn step_to(scaled: &ScaledObject, change: &Change) -> Option<(KedaStep, Origin)> {
    if let Some(pause) = scaled.pauses.first().filter(|pause| pause.is_whole()) {
        return (pause.replicas == change.to).then(|| (KedaStep::Paused, pause.origin.clone()));
    }
    let inactive = scaled.inactive()?;
    let is_after_cooldown = match (scaled.last_active, change.time.and_then(|time| time.timestamp().and(Some(time)))) {
        (Some(active), Some(time)) => has_cooled(scaled, time.latest().duration_since(active.at)),
        _ => true,
    };
    (change.to.is_some_and(|to| scaled.idle_count() == Some(to))
        && is_after_cooldown
        && scaled.holds("Ready") != Some(false))
    .then(|| (KedaStep::Deactivated, inactive.cite(&scaled.meta)))
}
