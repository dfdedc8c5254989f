//! KEDA itself only wakes a workload and puts it to rest; its HPA does all between.

use jiff::SignedDuration;

use crate::objects::writers::{KedaStep, ScaledObject};

/// The count after a poll, and the step that leads to it. `idle_for` is `None` while a trigger is active.
pub fn poll(object: &ScaledObject, replicas: i32, idle_for: Option<SignedDuration>) -> Option<(i32, KedaStep)> {
    let min = object.min_count()?;
    // Triggers that were not seen may never be inactive.
    match (idle_for, object.idle_count().filter(|_| !object.triggers.is_empty())) {
        (None, _) => Some((replicas.max(hpa_minimum(min)), KedaStep::Activated { triggers: None })),
        (Some(idle_for), Some(count)) => has_cooled(object, idle_for).then_some((count, KedaStep::Deactivated)),
        (Some(_), None) => Some((replicas.max(min), KedaStep::RaisedToMinimum)),
    }
}

pub fn has_cooled(object: &ScaledObject, idle_for: SignedDuration) -> bool {
    object.cooldown().is_some_and(|cooldown| idle_for >= cooldown)
}

/// The minimum that KEDA gives its HPA, which cannot go to 0.
pub fn hpa_minimum(min_count: i32) -> i32 {
    min_count.max(1)
}
