//! One source's view of a change.

use super::writers::Writer;
use crate::base::{Confidence, Moment, ObjectRef, Origin};
use crate::objects::Event;

/// Weaker than an audited write: it joins the change that it fits, and makes a new one only where none does.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub first: Option<Moment>,
    pub last: Option<Moment>,
    pub count: u32,
    /// It is one change, at some time from `first` to `last`.
    pub is_bounded: bool,
    pub from: Option<i32>,
    pub to: i32,
    /// `None` where the source saw only the effect.
    pub writer: Option<&'static Writer>,
    /// The object that made the write: an HPA, a CronHPA, a ScaledObject.
    pub via: Option<ObjectRef>,
    /// As [`super::Change::why`]. Without a writer, what else may have happened.
    pub why: Option<String>,
    pub confidence: Confidence,
    pub origin: Origin,
}

impl Sighting {
    /// One change at one time.
    pub fn at(time: Option<Moment>, from: Option<i32>, to: i32, origin: Origin) -> Self {
        Self {
            first: time,
            last: time,
            count: 1,
            is_bounded: false,
            from,
            to,
            writer: None,
            via: None,
            why: None,
            confidence: Confidence::Confirmed,
            origin,
        }
    }

    /// An event that states a new count.
    pub fn of(event: &Event, from: Option<i32>, to: i32) -> Self {
        let last = Self::at(event.last, from, to, event.origin.clone());
        // Only the last message of a combined event is known.
        if event.is_combined { last } else { Self { first: event.first, count: event.count, ..last } }
    }

    pub fn by(self, writer: &'static Writer, via: &ObjectRef) -> Self {
        Self { writer: Some(writer), via: Some(via.clone()), ..self }
    }
}
