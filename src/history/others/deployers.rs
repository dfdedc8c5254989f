//! What deploys an object, and the count that it restores.

use itertools::Itertools;

use crate::base::{Confidence, Known, ObjectRef, Origin, may_be_same};
use crate::evidence::{Evidence, Family};
use crate::history::writers::{self, Writer};
use crate::objects::Object;
use crate::objects::writers::Application;

#[derive(Clone, Copy, Debug)]
pub struct Managed<'a> {
    pub application: &'a Application,
    pub confidence: Confidence,
}

pub fn application_of<'a>(evidence: &'a Evidence, id: &ObjectRef) -> Option<Managed<'a>> {
    let metas = evidence.objects_named(id).map(Object::meta).collect_vec();
    let tracked = metas.iter().find_map(|meta| Application::named_by(meta));
    let managed = |application: &'a Application| {
        let is_named = tracked == Some(&application.meta.id.name);
        let is_here = may_be_same(application.destination.as_deref(), id.namespace());
        let confidence = match application.resources.as_slice() {
            [] if is_named && is_here => Confidence::Confirmed,
            // A manifest is not labelled until Argo CD applies it.
            [] if is_here && metas.iter().any(|meta| meta.is_manifest()) => Confidence::Likely,
            resources if (is_named || is_here) && resources.contains(id) => Confidence::Confirmed,
            _ => return None,
        };
        Some(Managed { application, confidence })
    };
    let candidates = evidence.all::<Application>().filter_map(managed).max_set_by_key(|managed| managed.confidence);
    let is_namesake = |managed: &&Managed<'_>| managed.application.meta.id.name == id.name;
    match candidates.as_slice() {
        [only] => Some(*only),
        several => several.iter().find(is_namesake).copied(),
    }
}

/// The count that a deploy restores.
pub fn manifest_count(family: &Family<'_>) -> Known<i32> {
    declared_count(family).map(|(count, _)| count)
}

/// The same, with its place: in any manifest that has one or, where none was seen, in the last one applied.
pub fn declared_count(family: &Family<'_>) -> Known<(i32, Origin)> {
    let manifests = family.workloads().filter(|workload| workload.meta.is_manifest());
    let manifests = manifests.sorted_by_key(|manifest| manifest.replicas.is_absent());
    let manifests =
        manifests.map(|manifest| manifest.replicas.map(|count| (count, manifest.meta.cite("spec.replicas"))));
    let applied = family.last_applied();
    let applied = applied.map(|it| it.replicas.map_or(Known::Absent, |count| Known::Is((count, it.origin.clone()))));
    manifests.chain(applied).find(|count| !count.is_unknown()).unwrap_or_default()
}

/// Argo CD renders charts too, so an Application counts before any mark.
pub fn deployer_of(evidence: &Evidence, id: &ObjectRef) -> Option<&'static Writer> {
    let marks = evidence.objects_named(id).flat_map(|object| writers::marked_on(object.meta()));
    let marked = || marks.map(|(writer, _)| writer).find(|writer| writer.cause.is_deploy());
    application_of(evidence, id).map(|_| &writers::ARGO_CD).or_else(marked)
}
