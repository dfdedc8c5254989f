//! Lets a caller see the records that were recognised, out of their envelopes, in order to save them.

use std::fmt;

use jiff::Timestamp;

use super::saved::Note;
use super::text::Item;
use crate::base::SourceName;
use crate::base::tree::Node;

/// Called from any thread, in any order. A record that is read twice is seen twice.
pub trait Tap: Sync {
    fn see(&self, tapped: Tapped<'_>);
}

impl fmt::Debug for dyn Tap + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tap")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tapped<'a> {
    pub source: &'a SourceName,
    pub line: u64,
    /// The envelope's. A log line that is written after it and a space reads as it did in the envelope.
    pub time: Option<Timestamp>,
    pub record: Native<'a>,
}

/// Nothing here is redacted.
#[derive(Clone, Copy, Debug)]
pub enum Native<'a> {
    /// An object or an event. An item of a typed list has been given its kind.
    Object(&'a Node<'a>),
    /// A record that was kept, in the shape of `audit.k8s.io`, with its `stageTimestamp`.
    Audit(&'a Node<'a>),
    /// An entry in which one of GKE's autoscalers records a decision.
    Decision(&'a Node<'a>),
    /// A line that a program's parser accepted, with its header; for a JSON line, as JSON.
    LogLine(&'a str),
    /// Part of a paste, other than its JSON, YAML and log lines.
    Pasted(Item<'a>),
    /// A note of `watch --record`.
    Note(&'a Note),
}
