//! Programs that keep a workload at a count of their own, and put it back when someone else changes it.

use itertools::Itertools;

use super::{Downscaling, came_after, downscaler};
use crate::base::{Kind, ObjectRef, Origin, Text};
use crate::evidence::{Evidence, Family, LONGEST_CHAIN};
use crate::history::writers::{self, Writer};
use crate::history::{Cause, Change};
use crate::objects::writers::{Canary, Program, Role, SleepInfo};
use crate::objects::{Meta, Workload};

#[derive(Clone, Debug)]
pub struct Keeper<'a> {
    pub writer: &'static Writer,
    /// The object to change.
    pub via: Option<ObjectRef>,
    pub keeping: Keeping<'a>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Keeping<'a> {
    /// An operator copies this count from the resource that owns the workload.
    Owner {
        count: Option<i32>,
    },
    /// A Rollout borrows the template, runs the pods itself, and takes the workload to 0.
    Rollout,
    /// Flagger serves from a copy, and runs the workload only during a release.
    Canary,
    Downscaler(Downscaling),
    Sleep(&'a SleepInfo),
    /// OpenShift's `oc idle`.
    Idled,
    Knative,
    Proportional {
        config_map: Option<Text>,
    },
}

impl Keeper<'_> {
    /// Whether this count is its doing, as far as its objects show.
    pub fn accounts_for(&self, count: i32) -> bool {
        match &self.keeping {
            Keeping::Owner { count: owned } => *owned == Some(count),
            Keeping::Rollout | Keeping::Canary | Keeping::Idled | Keeping::Knative => count == 0,
            Keeping::Downscaler(downscaling) => downscaling.parked_from.is_some_and(|from| count < from),
            Keeping::Sleep(_) | Keeping::Proportional { .. } => false,
        }
    }

    pub fn made(&self, change: &Change) -> bool {
        match self.keeping {
            Keeping::Downscaler(_) => change.cause == Cause::Downscaler && change.writer != Some(&writers::KUBE_GREEN),
            _ => change.writer == Some(self.writer) || (self.via.is_some() && change.actor.via == self.via),
        }
    }

    /// A downscaler's mark on the workload outlives the object that holds its schedule.
    pub fn came_after(&self, evidence: &Evidence, change: &Change) -> bool {
        !matches!(self.keeping, Keeping::Downscaler(_))
            && self.via.as_ref().is_some_and(|via| came_after(evidence, via, change))
    }

    /// The schedule that it follows, in its own notation.
    pub fn schedule(&self) -> Option<String> {
        match &self.keeping {
            Keeping::Downscaler(downscaling) => downscaling.schedule.as_ref().map(ToString::to_string),
            Keeping::Sleep(sleep) => {
                let wakes = sleep.wake_at.as_ref().map_or("never wakes".to_owned(), |time| format!("wakes at {time}"));
                Some(format!("sleeps at {} {} on weekdays {}, {wakes}", sleep.sleep_at, sleep.zone(), sleep.weekdays))
            }
            _ => None,
        }
    }
}

/// The strongest claim first.
pub fn keepers<'a>(family: &Family<'a>) -> Vec<Keeper<'a>> {
    let (evidence, root) = (family.evidence, &family.root);
    let meta = family.workload().filter(|workload| workload.has_count()).map(|workload| &workload.meta);
    let marked =
        |writer: &'static Writer, keeping| Some(Keeper { writer, via: None, keeping, origin: writer.mark_on(meta?)? });
    let canary = evidence.in_namespace::<Canary>(root.namespace()).find(|canary| canary.workload == *root);
    let sleep =
        evidence.in_namespace::<SleepInfo>(root.namespace()).find(|sleep| meta.is_some_and(|meta| sleep.covers(meta)));
    let through = |writer, object: &Meta, path, keeping| Keeper {
        writer,
        via: Some(object.id.clone()),
        keeping,
        origin: object.cite(path),
    };
    [
        rollout_of(evidence, root)
            .map(|rollout| through(&writers::ROLLOUTS, &rollout.meta, "spec.workloadRef.scaleDown", Keeping::Rollout)),
        canary.map(|canary| through(&writers::FLAGGER, &canary.meta, "spec.targetRef.name", Keeping::Canary)),
        marked(&writers::UNIDLING, Keeping::Idled),
        meta.and_then(|meta| downscaler::keeper(evidence, meta)),
        marked(&writers::KNATIVE, Keeping::Knative).or_else(|| owner(evidence, meta?)),
        proportional(evidence, root),
        sleep.map(|sleep| through(&writers::KUBE_GREEN, &sleep.meta, "spec.sleepAt", Keeping::Sleep(sleep))),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// No owner reference links the two.
fn rollout_of<'a>(evidence: &'a Evidence, workload: &ObjectRef) -> Option<&'a Workload> {
    let mut rollouts = evidence
        .ids_of(&Kind::Rollout)
        .iter()
        .filter(|id| id.namespace == workload.namespace)
        .filter_map(|id| evidence.get::<Workload>(id));
    rollouts.find(|rollout| {
        rollout.workload_ref.as_ref().is_some_and(|(target, scale_down)| {
            target.id(&rollout.meta.id) == *workload && scale_down.as_ref().is_some_and(|when| when != "never")
        })
    })
}

fn owner<'a>(evidence: &Evidence, workload: &Meta) -> Option<Keeper<'a>> {
    let owner_of = |id: &ObjectRef| evidence.controller_of(id);
    let chain = std::iter::successors(workload.controller_id(), owner_of).take(LONGEST_CHAIN).collect_vec();
    // Flagger owns the copy that serves, and leaves its count to the copy of the HPA.
    let direct = chain.first().filter(|owner| owner.kind != Kind::Canary)?;
    let count_of = |id: &ObjectRef| evidence.get::<Workload>(id)?.replicas.value();
    let top = chain.iter().rfind(|id| count_of(id).is_some()).or(chain.last())?;
    let known = writers::PROMETHEUS_OPERATOR.mark_on(workload).map(|_| &writers::PROMETHEUS_OPERATOR);
    let origin =
        workload.cite("metadata.ownerReferences").saying(&format!("controlled by {} {}", direct.kind, direct.name));
    // An owner of several workloads has one count, which may be meant for another of them.
    let is_sibling = |other: &Workload| {
        other.meta.id != workload.id
            && !other.meta.id.kind.is_uncounted()
            && other.meta.controller_id().as_ref() == Some(direct)
    };
    let is_meant = |count: &i32| {
        count_of(&workload.id) == Some(*count)
            || !evidence.in_namespace::<Workload>(workload.id.namespace()).any(is_sibling)
    };
    Some(Keeper {
        writer: known.unwrap_or(&writers::OPERATOR),
        via: Some(top.clone()),
        keeping: Keeping::Owner { count: count_of(top).filter(is_meant) },
        origin,
    })
}

fn proportional<'a>(evidence: &Evidence, workload: &ObjectRef) -> Option<Keeper<'a>> {
    evidence.in_namespace::<Program>(workload.namespace()).find_map(|program| match &program.role {
        Role::Proportional { target, config_map } if target == workload => Some(Keeper {
            writer: &writers::PROPORTIONAL,
            via: Some(program.meta.id.clone()),
            keeping: Keeping::Proportional { config_map: config_map.clone() },
            origin: program.origin.clone(),
        }),
        _ => None,
    })
}
