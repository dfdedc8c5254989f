//! The specs in a family, as manifests and the cluster show them.

use itertools::Itertools;

use crate::base::ObjectRef;
use crate::objects::{Form, Meta, Object, Pod, PodSpec, Workload};
use crate::rules::Case;

/// A pod's spec or a template's, with the object that holds it.
#[derive(Clone, Copy)]
pub struct Spec<'a> {
    pub meta: &'a Meta,
    pub pod: &'a PodSpec,
}

/// Every view of the workload's template, best first.
pub fn templates<'a>(case: &Case<'a>) -> impl Iterator<Item = Spec<'a>> + use<'a> {
    views::<Workload>(case, &case.family.root)
        .filter_map(|workload| Some(Spec { meta: &workload.meta, pod: &workload.template.as_ref()?.spec }))
}

pub fn pods<'a>(case: &Case<'a>) -> impl Iterator<Item = Spec<'a>> {
    let active = case.family.all::<Pod>().filter(|pod| pod.is_active());
    active.filter_map(|pod| Some(Spec { meta: &pod.meta, pod: pod.spec.as_ref()? }))
}

/// Every view of every member of a type.
pub fn snapshots<'a, T: Object>(case: &Case<'a>) -> impl Iterator<Item = &'a T> {
    case.family.ids().flat_map(|id| views(case, id))
}

/// Without older versions, as a recording holds: what was wrong in them may have been mended since.
pub fn views<'a, T: Object>(case: &Case<'a>, id: &ObjectRef) -> impl Iterator<Item = &'a T> + use<'a, T> {
    case.evidence.snapshots::<T>(id).dedup_by(|_, older| older.meta().form == Form::Observed)
}
