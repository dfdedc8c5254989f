//! Tables, old logs and manifests often leave the namespace out. Such a record joins only a unique match.

use foldhash::HashMap;

use super::Collector;
use crate::base::words::stem;
use crate::base::{Kind, ObjectRef, Text};

pub fn fill_in(seen: &mut Collector) {
    // Twice, as a record that has just found its namespace may pass it on: a CronHPA through its HPA.
    for _ in 0..2 {
        if !seen.ids().any(lacks_namespace) {
            return;
        }
        let homes = Homes::of(seen);
        for object in &mut seen.objects {
            if lacks_namespace(&object.meta().id) {
                let by_target = || homes.of_named(object.target().map(|target| (&target.kind, &*target.name))?);
                let home = homes.of_object(&object.meta().id).or_else(by_target);
                object.meta_mut().id.namespace = home;
            }
        }
        let events = seen.events.iter_mut().map(|event| &mut event.subject);
        for id in events.chain(&mut seen.mentions).filter(|id| lacks_namespace(id)) {
            id.namespace = homes.of_object(id);
        }
    }
}

fn lacks_namespace(id: &ObjectRef) -> bool {
    id.namespace.is_none() && !id.kind.is_cluster_scoped()
}

/// The one namespace in which each name was seen; `None` if in several.
struct Homes(HashMap<(Kind, Text), Option<Text>>);

impl Homes {
    fn of(seen: &Collector) -> Self {
        let targets = seen.objects.iter().filter_map(|object| Some(object.target()?.id(&object.meta().id)));
        let owners = seen.objects.iter().filter_map(|object| object.meta().controller_id());
        let mut homes = Self::of_each(seen.ids().cloned().chain(targets).chain(owners));
        // Newer controllers' logs name only the ReplicaSets of a Deployment.
        let sets = seen.ids().filter(|id| id.kind == Kind::ReplicaSet);
        let makers = sets.filter_map(|set| Some(set.sibling(Kind::Deployment, stem(&set.name)?)));
        for (maker, home) in Self::of_each(makers).0 {
            homes.0.entry(maker).or_insert(home);
        }
        homes
    }

    fn of_each(ids: impl Iterator<Item = ObjectRef>) -> Self {
        let mut homes = HashMap::<_, Option<Text>>::default();
        for id in ids.filter(|id| id.namespace.is_some()) {
            let home = homes.entry((id.kind, id.name)).or_insert_with(|| id.namespace.clone());
            if *home != id.namespace {
                *home = None;
            }
        }
        Self(homes)
    }

    fn of_named(&self, (kind, name): (&Kind, &str)) -> Option<Text> {
        self.0.get(&(kind.clone(), name.into()))?.clone()
    }

    /// By the object's own name, or else by the name of what would have made it.
    fn of_object(&self, id: &ObjectRef) -> Option<Text> {
        let (parent, grandparent) = (stem(&id.name), stem(&id.name).and_then(stem));
        let makers = match id.kind {
            Kind::ReplicaSet => vec![(Kind::Deployment, parent)],
            Kind::Hpa => vec![(Kind::Deployment, Some(&*id.name)), (Kind::StatefulSet, Some(&*id.name))],
            Kind::Pod | Kind::PodMetrics => vec![
                (Kind::Pod, Some(&*id.name)),
                (Kind::ReplicaSet, parent),
                (Kind::StatefulSet, parent),
                (Kind::ReplicationController, parent),
                (Kind::Deployment, grandparent),
            ],
            _ => Vec::new(),
        };
        let mut names = [(id.kind.clone(), Some(&*id.name))].into_iter().chain(makers);
        names.find_map(|(kind, name)| self.0.get(&(kind, name?.into())))?.clone()
    }
}
