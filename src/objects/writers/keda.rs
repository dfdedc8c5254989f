//! KEDA's ScaledObjects.

use crate::base::{Kind, Known, Moment, ObjectRef, Origin, Text};
use crate::objects::hpa::Behavior;
use crate::objects::{Condition, Meta, Target, impl_object};

#[derive(Clone, Debug)]
pub struct ScaledObject {
    pub meta: Meta,
    pub target: Option<Target>,
    pub min: Known<i32>,
    pub max: Known<i32>,
    pub idle: Known<i32>,
    pub cooldown_seconds: Known<i32>,
    pub fallback: Option<Fallback>,
    pub triggers: Vec<Trigger>,
    /// The pause annotations that are in force, the strongest first.
    pub pauses: Vec<Pause>,
    pub conditions: Vec<Condition>,
    /// What its `Ready` condition blames, other than its HPA.
    pub fault: Option<Fault>,
    /// Whether its `Active` condition says that the cooldown is running. A table's row does not say.
    pub is_cooling_down: Option<bool>,
    /// Whether it is in a cluster, and KEDA has written no status.
    pub is_unattended: bool,
    /// The HPA that KEDA makes for it, or takes over.
    pub hpa: ObjectRef,
    /// For that HPA.
    pub behavior: Option<Box<Behavior>>,
    pub last_active: Option<Moment>,
    /// Consecutive failures of its worst trigger. KEDA counts them only where there is a fallback.
    pub failures: Option<u32>,
}
impl_object!(ScaledObject, target);

impl ScaledObject {
    /// KEDA puts it on the ScaledObject and on its HPA.
    pub const NAME_LABEL: &str = "scaledobject.keda.sh/name";
    const HPA_PREFIX: &str = "keda-hpa-";

    /// The HPA that KEDA makes for a ScaledObject which asks for no other name.
    pub fn default_hpa(id: &ObjectRef) -> ObjectRef {
        id.sibling(Kind::Hpa, &[Self::HPA_PREFIX, &id.name].concat())
    }

    /// The ScaledObject whose default HPA this would be.
    pub fn by_name_of(hpa: &ObjectRef) -> Option<ObjectRef> {
        Some(hpa.sibling(Kind::ScaledObject, hpa.name.strip_prefix(Self::HPA_PREFIX)?))
    }

    pub fn condition(&self, name: &str) -> Option<&Condition> {
        Condition::named(&self.conditions, name)
    }

    pub fn holds(&self, condition: &str) -> Option<bool> {
        self.condition(condition)?.holds
    }

    /// The count while no trigger is active.
    pub fn resting_count(&self) -> Option<i32> {
        let count = self.idle.value().or(self.min_count())?;
        Some(if self.has_only_resource_triggers() { count.max(1) } else { count })
    }

    /// That count, where it is below its HPA's minimum, so that KEDA itself takes the workload there.
    pub fn idle_count(&self) -> Option<i32> {
        let is_below = self.idle.get().is_some() || self.min_count() == Some(0);
        self.resting_count().filter(|_| is_below && !self.has_only_resource_triggers())
    }

    /// Then nothing could start a pod again, so KEDA never goes to 0.
    pub fn has_only_resource_triggers(&self) -> bool {
        !self.triggers.is_empty() && self.triggers.iter().all(Trigger::is_resource)
    }

    /// Whether its status shows the fallback in force: by its condition, or by failures past the threshold.
    pub fn is_falling_back(&self) -> bool {
        let threshold = self.fallback.as_ref().and_then(|fallback| fallback.threshold);
        self.holds("Fallback") == Some(true) || self.failures.zip(threshold).is_some_and(|(seen, most)| seen > most)
    }

    /// Under any behavior but `static`, it depends on the count before.
    pub fn fallback_count(&self) -> Option<i32> {
        self.fallback.as_ref().filter(|fallback| fallback.behavior.is_none())?.replicas
    }

    pub fn min_count(&self) -> Option<i32> {
        self.min.or_default_to(0)
    }

    pub fn max_count(&self) -> Option<i32> {
        self.max.or_default_to(100)
    }

    pub fn cooldown(&self) -> Option<jiff::SignedDuration> {
        self.cooldown_seconds.or_default_to(300).map(|seconds| jiff::SignedDuration::from_secs(seconds.into()))
    }

    /// The condition which says that no trigger is active.
    pub fn inactive(&self) -> Option<&Condition> {
        self.condition("Active").filter(|active| active.holds == Some(false))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Trigger,
    Other,
}

#[derive(Clone, Debug)]
pub struct Fallback {
    pub replicas: Option<i32>,
    pub threshold: Option<u32>,
    /// Any but `static`, such as `currentReplicasIfHigher`.
    pub behavior: Option<Text>,
}

impl Fallback {
    /// Whether its behavior lets it take a workload to `replicas` by a step up, or down, or of unknown direction.
    pub fn may_go(&self, is_up: Option<bool>) -> bool {
        match self.behavior.as_deref() {
            None => true,
            Some("currentReplicasIfHigher") => is_up != Some(false),
            Some("currentReplicasIfLower") => is_up != Some(true),
            Some(_) => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Trigger {
    /// `rabbitmq`, `cron`, `cpu`.
    pub scaler: Text,
    /// Its place in the document, for [`Meta::cite`].
    pub path: String,
    /// The key and value of its activation threshold. Each scaler has its own key.
    pub activation: Option<(Text, Text)>,
    pub window: Option<CronWindow>,
    /// Whether it is a percentage of the pods' CPU or memory requests.
    pub is_utilization: bool,
    pub container: Option<Text>,
}

impl Trigger {
    /// The key of its activation threshold, if that ignores some work.
    pub fn activation_key(&self) -> Option<&Text> {
        self.activation.as_ref().filter(|(_, value)| value != "0").map(|(key, _)| key)
    }

    /// These are read by the HPA from running pods, and are never active or inactive.
    pub fn is_resource(&self) -> bool {
        matches!(self.scaler.as_str(), "cpu" | "memory")
    }
}

/// Texts that are absent are empty.
#[derive(Clone, Debug)]
pub struct CronWindow {
    pub zone: Text,
    pub start: Text,
    pub end: Text,
    pub replicas: Option<i32>,
}

/// One of the `autoscaling.keda.sh/paused…` annotations.
#[derive(Clone, Debug)]
pub struct Pause {
    pub annotation: &'static str,
    /// The count of `paused-replicas`.
    pub replicas: Option<i32>,
    /// The field manager that owns the annotation, and when it last wrote.
    pub set_by: Option<(Text, Option<Moment>)>,
    pub origin: Origin,
}

impl Pause {
    pub const AT_COUNT: &str = "autoscaling.keda.sh/paused-replicas";
    pub const WHOLE: &str = "autoscaling.keda.sh/paused";
    pub const SCALE_IN: &str = "autoscaling.keda.sh/paused-scale-in";
    pub const SCALE_OUT: &str = "autoscaling.keda.sh/paused-scale-out";

    /// Whether scaling stops in both directions.
    pub fn is_whole(&self) -> bool {
        matches!(self.annotation, Self::AT_COUNT | Self::WHOLE)
    }
}

/// The ScaledObject that an HPA was made from. A table row shows no owner, but keeps the name that KEDA gave it.
pub fn scaled_object_of(hpa: &Meta) -> Option<ObjectRef> {
    let owner = hpa.controller.get().filter(|owner| owner.kind == Kind::ScaledObject).map(|owner| owner.name.as_str());
    match owner.or_else(|| hpa.labels.get(ScaledObject::NAME_LABEL)) {
        Some(name) => Some(hpa.id.sibling(Kind::ScaledObject, name)),
        None => ScaledObject::by_name_of(&hpa.id).filter(|_| hpa.controller.is_unknown()),
    }
}
