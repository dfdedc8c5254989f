//! One request in an audit log, without its bodies.

use std::sync::Arc;

use jiff::Timestamp;

use super::hpa::Hpa;
use crate::base::{ObjectRef, Origin, Text};

#[derive(Clone, Debug)]
pub struct Write {
    pub subject: ObjectRef,
    /// When the request completed; for a record of an earlier stage, when it was received.
    pub time: Timestamp,
    /// A hash of the audit ID and the received time: the same for every stage and copy of one request.
    pub request: u64,
    pub verb: Verb,
    pub part: Part,
    pub outcome: Outcome,
    pub caller: Arc<Caller>,
    pub requested: Requested,
    /// `spec.replicas` in the response. For [`Part::Status`] it was seen, not written.
    pub result: Option<i32>,
    /// The response's, which orders writes more surely than the clocks of several API servers.
    pub resource_version: Option<u64>,
    /// A mutating webhook that changed the request.
    pub mutated_by: Option<Text>,
    /// An HPA as this write left it: after a change to its spec, or a status that records a rescale.
    pub hpa: Option<Box<Hpa>>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Create,
    Update,
    Patch,
    /// A patch that is a server-side apply.
    Apply,
    Delete,
}

/// The subresource that was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Main,
    Scale,
    Status,
    Eviction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    DryRun,
    /// With this HTTP status.
    Refused(u16),
    /// A 5xx, a timeout, or only the `RequestReceived` stage.
    Unknown,
}

/// What the request's body says of `spec.replicas`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requested {
    /// The body was not logged.
    Unknown,
    /// The body does not mention it. A server-side apply may still reset it that way.
    Untouched,
    /// `replicas: null` or a JSON patch's `remove`, which means 1.
    Removed,
    Set(i32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Caller {
    /// Who authenticated. Nothing else here is verified.
    pub user: Text,
    pub impersonated: Option<Text>,
    /// The person behind a shared user name, such as an IAM session.
    pub person: Option<Text>,
    pub user_agent: Option<Text>,
    pub field_manager: Option<Text>,
    /// The pod whose service account token was used.
    pub pod: Option<Text>,
}

/// The namespace and name of a service account, from its user name.
pub fn service_account(user: &str) -> Option<(&str, &str)> {
    user.strip_prefix("system:serviceaccount:")?.split_once(':')
}

impl Write {
    /// The HPA as this write left it, if it went through.
    pub fn hpa_left(&self) -> Option<&Hpa> {
        self.hpa.as_deref().filter(|_| self.outcome == Outcome::Done)
    }

    /// Whether it may be about nothing but the count, unlike one that sends the whole object.
    pub fn is_pointed(&self) -> bool {
        self.part == Part::Scale || self.verb == Verb::Patch
    }
}
