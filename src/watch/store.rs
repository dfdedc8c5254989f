//! What a watch remembers: the latest of each object, and a bounded window of each workload's past.
//!
//! Records are held as the redacted lines that a recording holds, so both tell the same story, and are decoded again
//! only for the workload that has changed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::{SignedDuration, Timestamp};

use super::record::{Record, What};
use crate::base::{ObjectRef, Text};
use crate::evidence::LONGEST_CHAIN;
use crate::read::saved::Seen;

/// How many counts of one workload, and how many events of one object.
pub const WINDOW: usize = 32;
/// An HPA's readings move at every sync, and would be most of a recording.
const ROUTINE_INTERVAL: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, Default)]
pub struct Store {
    namespaces: BTreeMap<Option<Text>, Namespace>,
    /// Programs that scale, which may do so in any namespace.
    programs: BTreeSet<ObjectRef>,
}

#[derive(Debug, Default)]
struct Namespace {
    objects: BTreeMap<ObjectRef, Object>,
    /// By subject, oldest first.
    events: BTreeMap<ObjectRef, VecDeque<Record>>,
}

#[derive(Debug)]
struct Object {
    latest: Record,
    /// Whether the latest shows a new count, or may hide one.
    is_turn: bool,
    past: VecDeque<Box<str>>,
    saved: Timestamp,
}

/// What a record added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Novelty {
    Routine,
    WorthSaving,
    /// A workload's count has changed, or may have.
    Count,
}

impl Store {
    pub fn add(&mut self, record: Record) -> Novelty {
        if matches!(record.what, What::Object { is_program: true, .. }) {
            self.programs.insert(record.id.clone());
        }
        let namespace = self.namespaces.entry(record.id.namespace.clone()).or_default();
        if matches!(record.what, What::Event { .. }) {
            namespace.add_event(record)
        } else {
            namespace.add_object(record)
        }
    }

    /// Forgets the object or the event that a record is of.
    pub fn remove(&mut self, record: &Record) {
        let Some(namespace) = self.namespaces.get_mut(&record.id.namespace) else { return };
        if let What::Object { .. } = record.what {
            namespace.objects.remove(&record.id);
            self.programs.remove(&record.id);
        } else if let Some(events) = namespace.events.get_mut(&record.id) {
            events.retain(|event| event.what != record.what);
            if events.is_empty() {
                namespace.events.remove(&record.id);
            }
        }
        if namespace.objects.is_empty() && namespace.events.is_empty() {
            self.namespaces.remove(&record.id.namespace);
        }
    }

    /// The latest record of everything.
    pub fn latest(&self) -> impl Iterator<Item = &Record> {
        self.namespaces.values().flat_map(|namespace| {
            namespace.objects.values().map(|object| &object.latest).chain(namespace.events.values().flatten())
        })
    }

    /// All that may bear on a workload: everything in its namespace but other workloads' families.
    pub fn around<'a>(&'a self, workload: &'a ObjectRef) -> impl Iterator<Item = &'a str> {
        let own = self.namespaces.get(&workload.namespace).into_iter().flat_map(move |namespace| {
            let is_near = move |id: &&ObjectRef| {
                let head = namespace.head_of(id);
                head == workload
                    || !head.kind.is_scalable()
                        && namespace.objects.get(head).is_some_and(|head| head.latest.count().is_none())
            };
            let objects = namespace.objects.iter().filter(move |(id, _)| is_near(id));
            let objects = objects.flat_map(|(_, object)| object.past.iter().chain([&object.latest.line]));
            let events = namespace.events.iter().filter(move |(id, _)| is_near(id));
            objects.chain(events.flat_map(|(_, events)| events).map(|event| &event.line))
        });
        let programs = self.programs.iter().filter(move |id| *id != workload);
        let programs =
            programs.filter_map(|id| Some(&self.namespaces.get(&id.namespace)?.objects.get(id)?.latest.line));
        own.chain(programs).map(AsRef::as_ref)
    }
}

impl Namespace {
    fn add_object(&mut self, record: Record) -> Novelty {
        let (stamp, has_count) = (record.stamp, record.count().is_some());
        let Some(object) = self.objects.get_mut(&record.id) else {
            let object = Object { latest: record, is_turn: has_count, past: VecDeque::new(), saved: stamp.at };
            self.objects.insert(object.latest.id.clone(), object);
            let is_new = stamp.how == Seen::Created || stamp.after.is_some();
            return if has_count && is_new { Novelty::Count } else { Novelty::WorthSaving };
        };
        let is_listed = stamp.how == Seen::Listed;
        let is_turn = has_count
            && (record.count() != object.latest.count() || is_listed && record.essence != object.latest.essence);
        let is_routine = !is_listed
            && record.essence == object.latest.essence
            && stamp.at.duration_since(object.saved) < ROUTINE_INTERVAL;
        if is_routine {
            // A turn keeps the stamp by which it is cited.
            if !object.is_turn {
                object.latest = record;
            }
            return Novelty::Routine;
        }
        let previous = std::mem::replace(&mut object.latest, record);
        // What a list may hide is judged from the last snapshot before it.
        if object.is_turn || is_turn && is_listed {
            object.past.push_back(previous.line);
        }
        if object.past.len() > WINDOW {
            object.past.pop_front();
        }
        (object.is_turn, object.saved) = (is_turn, stamp.at);
        if is_turn { Novelty::Count } else { Novelty::WorthSaving }
    }

    fn add_event(&mut self, record: Record) -> Novelty {
        let events = self.events.entry(record.id.clone()).or_default();
        let previous = events.iter().position(|event| event.what == record.what).and_then(|place| events.remove(place));
        let is_known = previous.is_some_and(|previous| previous.essence == record.essence);
        events.push_back(record);
        if events.len() > WINDOW {
            events.pop_front();
        }
        if is_known { Novelty::Routine } else { Novelty::WorthSaving }
    }

    fn head_of<'a>(&'a self, id: &'a ObjectRef) -> &'a ObjectRef {
        let chain = std::iter::successors(Some(id), |id| self.objects.get(id)?.latest.parent());
        chain.take(LONGEST_CHAIN).last().unwrap_or(id)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::read::saved::Stamp;

    fn record(document: &serde_json::Value, how: Seen, second: i64) -> Record {
        let stamp = Stamp { how, at: Timestamp::from_second(second).unwrap(), after: None };
        Record::of(&document.to_string(), stamp, 0).unwrap()
    }

    fn workload(name: &str, count: i64, how: Seen) -> Record {
        let metadata = json!({"name": name, "namespace": "shop", "uid": "1"});
        record(&json!({"kind": "StatefulSet", "metadata": metadata, "spec": {"replicas": count}}), how, count)
    }

    fn event(number: i64) -> Record {
        let event = json!({
            "metadata": {"name": format!("db.{number}")},
            "involvedObject": {"kind": "StatefulSet", "namespace": "shop", "name": "db"},
            "reason": "SuccessfulCreate",
            "message": format!("create Pod db-{number} in StatefulSet db successful"),
        });
        record(&event, Seen::Created, number)
    }

    #[test]
    fn memory_does_not_grow_with_time() {
        let mut store = Store::default();
        for number in 1..500 {
            assert_eq!(store.add(workload("db", number, Seen::Created)), Novelty::Count);
            store.add(event(number));
            store.add(workload("other", number, Seen::Updated));
        }
        let id = workload("db", 0, Seen::Listed).id;
        assert_eq!(store.around(&id).count(), 2 * WINDOW + 1);

        let all: Vec<_> = store.latest().cloned().collect();
        for record in &all {
            store.remove(record);
        }
        assert!(store.namespaces.is_empty());
    }

    #[test]
    fn a_list_that_shows_the_same_is_no_change() {
        let mut store = Store::default();
        assert_eq!(store.add(workload("db", 3, Seen::Listed)), Novelty::WorthSaving);
        assert_eq!(store.add(workload("db", 3, Seen::Listed)), Novelty::WorthSaving);
        assert_eq!(store.add(workload("db", 3, Seen::Updated)), Novelty::Routine);
        assert_eq!(store.add(workload("db", 4, Seen::Listed)), Novelty::Count);
    }
}
