//! A ReplicaSet logs its size for every pod that it replaces. Only a size that differs from the one before is news.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use jiff::{SignedDuration, Timestamp};

use crate::objects::{Event, Message, WorkloadMessage};

/// Another kube-controller-manager cannot take the lead and lose it again in less, so has seen nothing in between.
const PAUSE: SignedDuration = SignedDuration::from_secs(15);
/// Lines are not written quite in the order of their times.
const DISORDER: SignedDuration = SignedDuration::from_secs(1);
/// Fewer lines than this are not worth dropping.
const FEW: usize = 1 << 12;

/// Keeps the map small, as it is searched for every line between blocks that flush the cache.
type SetHash = u64;

/// Follows one stream, in the order of its lines.
#[derive(Default)]
pub struct Replacements {
    /// Since the stream last paused, went back in time, or told of a deletion.
    sizes: HashMap<SetHash, i32>,
    latest: Option<Timestamp>,
    seen: usize,
}

impl Replacements {
    pub fn is_repeat(&mut self, event: &Event) -> bool {
        let set = FixedState::default().hash_one(&event.subject);
        match event.message {
            Message::Workload(WorkloadMessage::Deleted) => self.sizes = HashMap::default(),
            // It matters only as a ReplicaSet empties.
            Message::Workload(WorkloadMessage::OnlyReplicaSet) => {
                return self.seen > FEW && self.sizes.get(&set) != Some(&0);
            }
            _ => {}
        }
        let (Message::Workload(WorkloadMessage::Reconciling { have, need }), Some(time)) = (&event.message, event.last)
        else {
            return false;
        };
        let step = self.latest.replace(time.at).map(|before| time.at.duration_since(before));
        if step.is_some_and(|step| !(-DISORDER..PAUSE).contains(&step)) {
            self.sizes = HashMap::default();
        }
        self.seen += 1;
        let before = self.sizes.insert(set, *need);
        let is_replacement = (1..*need).contains(have) || (*have, *need) == (0, 1);
        self.seen > FEW && before == Some(*need) && is_replacement
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Kind, Moment, ObjectRef};
    use crate::evidence::Collector;
    use crate::objects::Carrier;
    use crate::read::messages::Said;

    fn line(second: i64, have: i32, need: i32) -> Event {
        let (mut out, time) = (Collector::default(), Timestamp::from_second(second).ok().map(Moment::dated));
        let said = Said::once(ObjectRef::from_path(Kind::ReplicaSet, "a/b"), "", "", time, Carrier::ControllerLog);
        said.record_as(Message::Workload(WorkloadMessage::Reconciling { have, need }), &"log".into(), None, &mut out);
        out.events.remove(0)
    }

    #[test]
    fn only_a_replacement_in_an_unbroken_log_is_a_repeat() {
        for (second, have, need, is_repeat) in [
            (101, 2, 3, true),
            (101, 3, 4, false),
            (101, 5, 3, false),
            (101, 0, 3, false),
            (130, 2, 3, false),
            (90, 2, 3, false),
        ] {
            let mut replacements = Replacements { seen: FEW, ..Replacements::default() };
            assert!(!replacements.is_repeat(&line(100, 2, 3)));
            assert_eq!(replacements.is_repeat(&line(second, have, need)), is_repeat, "{second} {have} {need}");
        }
    }
}
