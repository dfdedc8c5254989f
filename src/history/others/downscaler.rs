//! What kube-downscaler has been told about a workload: by its annotations, its Namespace's, or the downscaler's flags.

use itertools::Itertools;

use super::{Keeper, Keeping};
use crate::base::{Kind, ObjectRef, Origin, instant};
use crate::evidence::Evidence;
use crate::history::writers;
use crate::objects::writers::{DownscalerSchedule, Hours, PARKED_FROM, Program, Role};
use crate::objects::{Meta, Object};

pub const EXCLUDE: &str = "downscaler/exclude";
const EXCLUDE_UNTIL: &str = "downscaler/exclude-until";

#[derive(Clone, Debug)]
pub struct Downscaling {
    pub schedule: Option<DownscalerSchedule>,
    /// The count that it will restore, while it holds the workload down.
    pub parked_from: Option<i32>,
    /// Whether an exclusion may overrule the schedule.
    pub may_be_excluded: bool,
}

/// The settings in one place.
struct Layer<'a> {
    schedule: DownscalerSchedule,
    holder: &'a ObjectRef,
    origin: Origin,
}

pub fn keeper<'a>(evidence: &Evidence, workload: &Meta) -> Option<Keeper<'a>> {
    let namespace = workload.id.namespace().map(|name| ObjectRef::new(Kind::Namespace, None, name));
    let namespace = namespace.iter().flat_map(|id| evidence.objects_named(id)).map(Object::meta);
    let holders = std::iter::once(workload).chain(namespace).collect_vec();
    let values = |key| holders.iter().filter_map(move |holder| holder.annotations.get(key));

    let parked_from = workload.annotations.get(PARKED_FROM).and_then(|count| count.parse::<i32>().ok());
    let is_excluded = values(EXCLUDE).any(|value| !value.eq_ignore_ascii_case("false"));
    if is_excluded && parked_from.is_none() {
        return None;
    }
    // Its flags may also leave this namespace out, so they count only for a workload that it has touched.
    let flags = parked_from.and_then(|_| in_flags(evidence));
    let layers = holders.iter().filter_map(|holder| in_annotations(holder)).chain(flags).collect_vec();
    // Each setting comes from the nearest place that has it.
    let settings = Hours::ALL.into_iter().filter_map(|hours| {
        layers.iter().find_map(|layer| layer.schedule.get(hours)).map(|value| (hours, value.into()))
    });
    let nearest = layers.first();
    let parked = || parked_from.map(|_| workload.cite(&format!("metadata.annotations.{PARKED_FROM}")));
    Some(Keeper {
        origin: nearest.map(|layer| layer.origin.clone()).or_else(parked)?,
        writer: writers::GO_DOWNSCALER.mark_on(workload).map_or(&writers::DOWNSCALER, |_| &writers::GO_DOWNSCALER),
        via: nearest.map(|layer| layer.holder).filter(|holder| **holder != workload.id).cloned(),
        keeping: Keeping::Downscaler(Downscaling {
            schedule: nearest.map(|_| DownscalerSchedule(settings.collect())),
            parked_from,
            may_be_excluded: is_excluded || values(EXCLUDE_UNTIL).any(|until| !has_passed(until, evidence)),
        }),
    })
}

fn has_passed(time: &str, evidence: &Evidence) -> bool {
    instant::parse(time.trim_end_matches('Z')).is_some_and(|time| time <= evidence.now())
}

fn in_annotations(holder: &Meta) -> Option<Layer<'_>> {
    let set = holder.annotations.iter().filter(|(_, value)| *value != "false").filter_map(|(key, value)| {
        let name = key.strip_prefix("downscaler/")?;
        Some((Hours::ALL.into_iter().find(|hours| hours.name() == name)?, value.into()))
    });
    let schedule = DownscalerSchedule(set.collect());
    let (hours, value) = schedule.0.first()?;
    let key = format!("downscaler/{}", hours.name());
    let origin = holder.cite(&format!("metadata.annotations.{key}")).saying(&format!("{key}: {value}"));
    Some(Layer { schedule, holder: &holder.id, origin })
}

fn in_flags(evidence: &Evidence) -> Option<Layer<'_>> {
    evidence.all::<Program>().find_map(|program| match &program.role {
        Role::Downscaler(schedule) if !schedule.0.is_empty() => {
            Some(Layer { schedule: schedule.clone(), holder: &program.meta.id, origin: program.origin.clone() })
        }
        _ => None,
    })
}
