//! Tables, old logs and manifests often leave the namespace out. Such a record joins a unique match, or
//! else goes where `-n` says.

use foldhash::HashMap;
use itertools::Itertools;

use super::kinship::{HPA_NAMESAKES, makers};
use super::{Collector, Naming};
use crate::base::{Kind, ObjectRef, Source, Text};
use crate::objects::{Carrier, Event, Message};

pub fn fill_in(seen: &mut Collector) {
    join_matches(seen);
    let Some(asked) = seen.cluster.invocation.namespace.as_deref().map(Text::from) else { return };
    // A paste or a manifest is of the namespace that its user chose; a controller's log is of them all.
    let rows = seen.events.iter_mut().filter(|event| event.carrier.source() == Source::Events);
    let objects = seen.objects.iter_mut().map(|object| &mut object.meta_mut().id);
    for id in objects.chain(rows.map(|row| &mut row.subject)).filter(|id| lacks_namespace(id)) {
        id.namespace = Some(asked.clone());
    }
    join_matches(seen);
}

fn join_matches(seen: &mut Collector) {
    // A record that has just found its namespace may pass it on: a workload to its HPA, and that to a CronHPA.
    for _ in 0..3 {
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

/// The workloads that a name implies. Newer controllers' logs name only ReplicaSets, and metrics only pods.
fn workloads_of(id: &ObjectRef) -> impl Iterator<Item = ObjectRef> {
    makers(id).into_iter().filter(|maker| id.kind == Kind::ReplicaSet || Naming::of(&id.name, maker) == Naming::Fits)
}

/// A scaler's name need not be its workload's, so it goes where all the workloads of its table of events are.
fn scalers_in_tables(seen: &Collector) -> impl Iterator<Item = ObjectRef> {
    let rows = seen.events.iter().filter(|event| event.carrier == Carrier::Table);
    rows.into_group_map_by(|row| &row.origin.source).into_values().flat_map(|rows| {
        let workloads = rows.iter().map(|row| &row.subject).filter(|id| id.kind.is_scalable());
        let namespace = workloads.map(|id| &id.namespace).all_equal_value().ok().cloned().flatten();
        let of_scalers = rows.into_iter().filter(|row| matches!(row.message, Message::Hpa(_) | Message::Writer(_)));
        let unplaced = of_scalers.map(|row| &row.subject).filter(|id| lacks_namespace(id));
        unplaced.map(move |id| ObjectRef { namespace: namespace.clone(), ..id.clone() })
    })
}

/// The one namespace in which each name was seen; `None` if in several.
struct Homes(HashMap<(Kind, Text), Option<Text>>);

impl Homes {
    fn of(seen: &Collector) -> Self {
        let targets = seen.objects.iter().filter_map(|object| Some(object.target()?.id(&object.meta().id)));
        let owners = seen.objects.iter().filter_map(|object| object.meta().controller_id());
        let told = seen.events.iter().filter_map(Event::target);
        let mut homes = Self::of_each(seen.ids().cloned().chain(targets).chain(owners).chain(told));
        let implied = Self::of_each(seen.ids().filter(|id| id.namespace.is_some()).flat_map(workloads_of));
        for (name, home) in implied.0.into_iter().chain(Self::of_each(scalers_in_tables(seen)).0) {
            homes.0.entry(name).or_insert(home);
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
        let namesakes: &[Kind] = match id.kind {
            Kind::Hpa => &HPA_NAMESAKES,
            Kind::PodMetrics => &[Kind::Pod],
            _ => &[],
        };
        let own = [&id.kind].into_iter().chain(namesakes).map(|kind| (kind.clone(), id.name.clone()));
        let mut names = own.chain(makers(id).into_iter().map(|maker| (maker.kind, maker.name)));
        names.find_map(|name| self.0.get(&name))?.clone()
    }
}
