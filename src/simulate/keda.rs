//! A ScaledObject, as far as a simulation needs it.

use anyhow::{Context, Result, anyhow, ensure};

use crate::base::{Known, ObjectRef, shell};
use crate::controllers::cron::Window;
use crate::controllers::hpa::{Pacing, Settings, Tolerance};
use crate::controllers::keda::hpa_minimum;
use crate::evidence::Family;
use crate::objects::writers::ScaledObject;

#[derive(Clone, Debug)]
pub struct Keda {
    pub id: ObjectRef,
    pub hpa: ObjectRef,
    pub max: i32,
    /// Empty unless the schedules are run.
    pub windows: Vec<Window>,
    pub has_other_triggers: bool,
    pub object: ScaledObject,
}

impl Keda {
    pub fn of(family: &Family<'_>, is_week: bool) -> Result<Option<Self>> {
        let Some(object) = family.all::<ScaledObject>().next() else { return Ok(None) };
        let id = &object.meta.id;
        ensure!(object.pauses.is_empty(), "ScaledObject {id} is paused; {} says how", shell::whyscale(None, id, &[]));
        let windows = object.triggers.iter().filter_map(|trigger| trigger.window.as_ref()).map(|trigger| {
            Window::of(trigger).map_err(|error| anyhow!("KEDA refuses the cron trigger's {}: {error}", error.key()))
        });
        let windows = windows.collect::<Result<_>>()?;
        let unseen = || format!("the evidence shows only part of ScaledObject {id}: give it as YAML, or --live");
        ensure!(!object.min.is_unknown() && object.cooldown().is_some(), unseen());
        Ok(Some(Self {
            id: id.clone(),
            hpa: object.hpa.clone(),
            max: object.max_count().with_context(unseen)?,
            windows: if is_week { windows } else { Vec::new() },
            has_other_triggers: object.triggers.iter().any(|trigger| trigger.window.is_none()),
            object: object.clone(),
        }))
    }

    pub fn min(&self) -> i32 {
        self.object.min_count().unwrap_or_default()
    }

    pub fn has_fallback(&self) -> bool {
        self.object.fallback.is_some()
    }

    pub fn set_min(&mut self, min: i32) {
        self.object.min = Known::Is(min);
    }

    /// Of the HPA that KEDA would make.
    pub fn hpa_settings(&self) -> Settings {
        let (min, behavior) = (hpa_minimum(self.min()), self.object.behavior.as_deref());
        Settings { min, max: self.max.max(min), tolerance: Tolerance::of(behavior), pacing: Pacing::of(behavior) }
    }
}
