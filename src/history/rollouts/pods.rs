//! Which way a ReplicaSet's pods went as its Deployment resized it.

use foldhash::HashMap;

use super::{AT_ONCE, Resize, are_near};
use crate::base::Kind;
use crate::evidence::Family;
use crate::objects::Event;

/// What each ReplicaSet of a Deployment said, oldest first.
pub struct Pods<'a>(HashMap<&'a str, &'a [Event]>);

impl<'a> Pods<'a> {
    pub fn of(family: &'a Family<'a>) -> Self {
        let ids = family.ids_of(Kind::ReplicaSet).filter(|_| family.root.kind == Kind::Deployment);
        Self(ids.map(|id| (id.name.as_str(), family.evidence.events_of(id))).collect())
    }

    pub fn went_against(&self, resize: &Resize) -> bool {
        self.moves_at(resize).any(|is_up| resize.is_up != Some(is_up))
    }

    pub fn only_followed(&self, resize: &Resize) -> bool {
        self.moves_at(resize).next().is_some() && !self.went_against(resize)
    }

    /// For each pod that came or went at that time: whether it came.
    fn moves_at(&self, resize: &Resize) -> impl Iterator<Item = bool> {
        let events = self.0.get(resize.replica_set.as_str()).copied().unwrap_or_default();
        let is_then = |event: &Event| event.last.is_some() && are_near(event.last, resize.time, AT_ONCE);
        let start = events.partition_point(|event| event.last < resize.time && !is_then(event));
        events[start..].iter().take_while(move |event| is_then(event)).filter_map(|event| Some(event.pod_move()?.1))
    }
}
