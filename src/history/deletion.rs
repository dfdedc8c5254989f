//! Whether an object is gone.

use itertools::Itertools;

use super::LAG;
use super::audit::count_after;
use crate::base::{Kind, Moment, ObjectRef, Origin};
use crate::evidence::{Evidence, Family};
use crate::objects::{Message, Outcome, Part, Verb, WorkloadMessage, Write};

/// When a controller's log says that the workload was deleted, oldest first.
pub fn logged_deletions<'a>(family: &Family<'a>) -> impl DoubleEndedIterator<Item = (Moment, &'a Origin)> + use<'a> {
    let events = family.evidence.events_of(&family.root).iter();
    let deletions = events.filter(|event| event.message == Message::Workload(WorkloadMessage::Deleted));
    deletions.filter_map(|event| Some((event.last?, &event.origin)))
}

/// The audited deletion of an object, unless it has been back since.
pub fn final_deletion<'a>(evidence: &'a Evidence, id: &ObjectRef) -> Option<&'a Write> {
    let done = || evidence.writes_to(id).iter().filter(|write| write.outcome == Outcome::Done);
    let last = done().rfind(|write| matches!(write.verb, Verb::Create | Verb::Delete))?;
    if last.verb != Verb::Delete {
        return None;
    }
    // An object is still written to while its finalizers run, but is soon no longer scaled.
    let counts =
        || done().filter(|write| write.part != Part::Status).filter_map(|write| Some((write, count_after(write)?)));
    let is_later = |write: &Write| write.time.duration_since(last.time) > LAG;
    let is_rescaled = counts().tuple_windows().any(|((_, from), (write, to))| from != to && is_later(write))
        || done().any(|write| write.part == Part::Scale && is_later(write));
    let mut births = evidence.objects_named(id).filter_map(|object| object.meta().created);
    let is_back = births.any(|born| born.latest() > last.time) || is_rescaled;
    (!is_back).then_some(last)
}

/// Those that no audited deletion has ended.
pub fn standing_hpas<'a>(family: &'a Family<'_>) -> impl Iterator<Item = &'a ObjectRef> {
    family.ids_of(Kind::Hpa).filter(|id| final_deletion(family.evidence, id).is_none())
}
