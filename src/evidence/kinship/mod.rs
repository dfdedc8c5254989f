//! Which object belongs to which: pods to their controllers, autoscalers to their targets.
//!
//! Owner references decide. Where none was seen, the names that controllers generate are the next best thing.

mod names;
mod targets;

pub use names::{HPA_NAMESAKES, Naming, maker_of_pod, maker_of_set, makers};

use foldhash::HashMap;

use self::names::{POD_MAKERS, is_ordinal, is_random};
use super::Evidence;
use crate::base::{Kind, Known, ObjectRef};
use crate::objects::writers::ScaledObject;
use crate::objects::{Message, Object, WorkloadMessage};

/// A pod's metrics are three steps from their CronJob's or Deployment's head; anything much longer is a cycle.
pub const LONGEST_CHAIN: usize = 6;

#[derive(Debug, Default)]
pub struct Kinship {
    parents: HashMap<ObjectRef, ObjectRef>,
    members: HashMap<ObjectRef, Vec<ObjectRef>>,
}

impl Kinship {
    pub fn of(evidence: &Evidence) -> Self {
        let mut kinship = Self::default();
        let told = told_by_events(evidence);
        let mut pending: Vec<_> = evidence.records.keys().chain(told.keys()).cloned().collect();
        while let Some(id) = pending.pop() {
            if kinship.parents.contains_key(&id) {
                continue;
            }
            let parent = match stated_parent(evidence, &id) {
                Known::Is(parent) => Some(parent),
                Known::Absent => None,
                Known::Unknown => told.get(&id).cloned().or_else(|| parent_by_name(evidence, &id)),
            };
            if let Some(parent) = parent.filter(|parent| *parent != id) {
                pending.push(parent.clone());
                kinship.parents.insert(id, parent);
            }
        }
        let inferred = targets::infer(evidence, &kinship);
        kinship.parents.extend(inferred);

        let mut members = HashMap::<ObjectRef, Vec<ObjectRef>>::default();
        for id in kinship.parents.keys() {
            members.entry(kinship.root_of(id).clone()).or_default().push(id.clone());
        }
        for family in members.values_mut() {
            family.sort_unstable();
        }
        Self { members, ..kinship }
    }

    pub fn parent_of(&self, id: &ObjectRef) -> Option<&ObjectRef> {
        self.parents.get(id)
    }

    pub fn parents(&self) -> impl Iterator<Item = &ObjectRef> {
        self.parents.values()
    }

    pub fn root_of<'a>(&'a self, id: &'a ObjectRef) -> &'a ObjectRef {
        let chain = std::iter::successors(Some(id), |id| self.parents.get(id));
        chain
            .take(LONGEST_CHAIN + 1)
            .enumerate()
            .last()
            .filter(|(steps, _)| *steps < LONGEST_CHAIN)
            .map_or(id, |(_, root)| root)
    }

    /// In order, without the root.
    pub fn members_of(&self, root: &ObjectRef) -> &[ObjectRef] {
        self.members.get(root).map_or(&[], Vec::as_slice)
    }
}

fn stated_parent(evidence: &Evidence, id: &ObjectRef) -> Known<ObjectRef> {
    if id.kind == Kind::PodMetrics {
        return Known::Is(id.sibling(Kind::Pod, &id.name));
    }
    let audited = evidence.writes_to(id).iter().rev().filter_map(|write| write.hpa.as_deref()?.target());
    if let Some(target) = evidence.objects_named(id).filter_map(Object::target).chain(audited).next() {
        return Known::Is(target.id(id));
    }
    let mut controllers = evidence.objects_named(id).map(|object| &object.meta().controller);
    match controllers.find(|controller| !controller.is_unknown()) {
        Some(Known::Is(owner)) if id.kind.is_part_of(&owner.kind) => {
            Known::Is(id.sibling(owner.kind.clone(), &owner.name))
        }
        Some(_) => Known::Absent,
        None => Known::Unknown,
    }
}

fn told_by_events(evidence: &Evidence) -> HashMap<ObjectRef, ObjectRef> {
    let links = evidence.events().iter().filter_map(|event| {
        let (kind, name) = match &event.message {
            Message::Workload(WorkloadMessage::Resized { replica_set, .. }) => (Kind::ReplicaSet, replica_set),
            Message::Workload(
                WorkloadMessage::PodCreated { pod }
                | WorkloadMessage::PodDeleted { pod }
                | WorkloadMessage::PodScaledDown { pod },
            ) => (Kind::Pod, pod),
            _ => return event.target().map(|target| (event.subject.clone(), target)),
        };
        Some((event.subject.sibling(kind, name), event.subject.clone()))
    });
    links.collect()
}

fn parent_by_name(evidence: &Evidence, id: &ObjectRef) -> Option<ObjectRef> {
    if id.kind == Kind::ScaledObject {
        let hpa = ScaledObject::default_hpa(id);
        let namesake = Some(id.sibling(Kind::Deployment, &id.name)).filter(|id| evidence.records.contains_key(id));
        return evidence.objects_named(&hpa).find_map(Object::target).map(|target| target.id(id)).or(namesake);
    }
    let (stem, suffix) = id.name.rsplit_once('-')?;
    let known = |kinds: &[Kind]| {
        kinds.iter().map(|kind| id.sibling(kind.clone(), stem)).find(|parent| evidence.records.contains_key(parent))
    };
    match id.kind {
        Kind::ReplicaSet if maker_of_set(&id.name).is_some() => {
            known(&Kind::SET_MAKERS).or_else(|| Some(id.sibling(Kind::Deployment, stem)))
        }
        Kind::Pod if is_random(suffix) => {
            known(&POD_MAKERS).or_else(|| maker_of_set(stem).map(|_| id.sibling(Kind::ReplicaSet, stem)))
        }
        Kind::Hpa => ScaledObject::by_name_of(id).filter(|scaled| evidence.records.contains_key(scaled)),
        Kind::Pod if is_ordinal(suffix) => known(&[Kind::StatefulSet]),
        _ => None,
    }
}
