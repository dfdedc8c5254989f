//! A ReplicaSet logs its size for every pod that it replaces. Only a size that differs from the one before is news.

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use crate::base::ObjectRef;
use crate::objects::{Event, Message, WorkloadMessage};

/// Another kube-controller-manager cannot take the lead and lose it again in less, so has seen nothing in between.
const PAUSE: SignedDuration = SignedDuration::from_secs(15);
/// Lines are not written quite in the order of their times.
const DISORDER: SignedDuration = SignedDuration::from_secs(1);
/// Fewer lines than this are not worth dropping.
const FEW: usize = 1 << 12;

/// Follows one stream, in the order of its lines.
#[derive(Default)]
pub struct Replacements {
    /// Since the stream last paused or went back in time.
    sizes: HashMap<ObjectRef, i32>,
    latest: Option<Timestamp>,
    seen: usize,
}

impl Replacements {
    pub fn is_repeat(&mut self, event: &Event) -> bool {
        let (Message::Workload(WorkloadMessage::Reconciling { have, need }), Some(time)) = (&event.message, event.last)
        else {
            return false;
        };
        let step = self.latest.replace(time.at).map(|before| time.at.duration_since(before));
        if step.is_some_and(|step| !(-DISORDER..PAUSE).contains(&step)) {
            self.sizes = HashMap::default();
        }
        self.seen += 1;
        let before = self.sizes.insert(event.subject.clone(), *need);
        self.seen > FEW && before == Some(*need) && (1..*need).contains(have)
    }
}
