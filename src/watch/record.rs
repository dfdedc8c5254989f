//! One update from the cluster: redacted, stamped, and with the little that the store needs to know of it.

use std::hash::BuildHasher;

use serde_json::{Value as Json, json};

use crate::archive::redact;
use crate::base::{Kind, ObjectRef, Text};
use crate::objects::Workload;
use crate::objects::writers::Program;
use crate::read::json;
use crate::read::saved::{self, Stamp};

#[derive(Clone, Debug)]
pub struct Record {
    /// For an event, its subject.
    pub id: ObjectRef,
    pub what: What,
    pub stamp: Stamp,
    /// Its resource's place in the watchlist.
    pub feed: usize,
    /// A hash of all but what changes routinely.
    pub essence: u64,
    pub line: Box<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum What {
    Event {
        name: Text,
    },
    Object {
        /// What it scales, or the workload that it is a part of.
        parent: Option<ObjectRef>,
        /// If that is its own.
        count: Option<i32>,
        is_program: bool,
    },
}

impl Record {
    /// `None` for what bears on no count.
    pub fn of(document: &str, stamp: Stamp, feed: usize) -> Option<Self> {
        let (node, _) = json::first_value(document, 0).ok()?;
        let (mut kept, seen) = redact::object(&node)?;
        let essence = essence(&kept);
        let (id, what) = if let Some(object) = seen.objects.first() {
            let (meta, is_program) =
                (object.meta(), seen.objects.iter().any(|object| object.downcast::<Program>().is_some()));
            if meta.id.kind == Kind::CronJob && !is_program {
                return None;
            }
            let mut counted = seen.objects.iter().filter(|object| saved::has_own_count(object.as_ref()));
            let count = counted.find_map(|object| object.downcast::<Workload>()?.desired());
            // An operator's workload heads its own family.
            let parent = object.parent().filter(|_| count.is_none() || object.target().is_some());
            stamp_on(&mut kept, stamp)?;
            (meta.id.clone(), What::Object { parent, count, is_program })
        } else {
            (seen.events.first()?.subject.clone(), What::Event { name: kept["metadata"]["name"].as_str()?.into() })
        };
        Some(Self { id, what, stamp, feed, essence, line: kept.to_string().into() })
    }

    pub fn count(&self) -> Option<i32> {
        if let What::Object { count, .. } = self.what { count } else { None }
    }

    pub fn parent(&self) -> Option<&ObjectRef> {
        if let What::Object { parent, .. } = &self.what { parent.as_ref() } else { None }
    }
}

fn essence(document: &Json) -> u64 {
    const ROUTINE: [(&str, &str); 4] = [
        ("metadata", "resourceVersion"),
        ("metadata", "managedFields"),
        ("status", "currentMetrics"),
        ("status", "lastActiveTime"),
    ];
    let mut document = document.clone();
    for (section, key) in ROUTINE {
        document.get_mut(section).and_then(Json::as_object_mut).map(|fields| fields.remove(key));
    }
    foldhash::quality::FixedState::default().hash_one(document)
}

/// An object that was once applied from a recording has stamps of its own.
fn stamp_on(document: &mut Json, stamp: Stamp) -> Option<()> {
    let metadata = document.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata.entry("annotations").or_insert_with(|| json!({})).as_object_mut()?;
    annotations.retain(|key, _| !Stamp::is_key(key));
    annotations.extend(stamp.annotations().map(|(key, time)| (key.to_owned(), json!(time))));
    Some(())
}
