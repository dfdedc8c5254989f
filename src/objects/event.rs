//! What a controller said about an object, whether in an API event, a log line or a pasted table.

use super::hpa::HpaMessage;
use super::nodes::NodeMessage;
use super::writers::WriterMessage;
use crate::base::{Moment, ObjectRef, Origin, Source, Text};

#[derive(Clone, Debug)]
pub struct Event {
    pub subject: ObjectRef,
    /// Tells an object from an earlier one of the same name.
    pub subject_uid: Option<Text>,
    pub message: Message,
    pub first: Option<Moment>,
    pub last: Option<Moment>,
    /// Repeats, of which only the first and the last have a time.
    pub count: u32,
    /// `(combined from similar events)`: the count and first time cover other messages too.
    pub is_combined: bool,
    pub carrier: Carrier,
    /// Its excerpt is the message's text.
    pub origin: Origin,
}

impl Event {
    /// What the subject scales, if the message names it.
    pub fn target(&self) -> Option<ObjectRef> {
        match &self.message {
            Message::Hpa(HpaMessage::Targets(target)) => Some(target.clone()),
            Message::Writer(message) => message.parent(&self.subject),
            _ => None,
        }
    }

    /// The pod that its controller made or deleted, and whether it made it.
    pub fn pod_move(&self) -> Option<(&Text, bool)> {
        match &self.message {
            Message::Workload(WorkloadMessage::PodCreated { pod }) => Some((pod, true)),
            Message::Workload(WorkloadMessage::PodDeleted { pod }) => Some((pod, false)),
            _ => None,
        }
    }

    /// The two fields of [`WorkloadMessage::Unschedulable`].
    pub fn scheduling_refusal(&self) -> Option<(&str, bool)> {
        let Message::Workload(WorkloadMessage::Unschedulable { why, suits_no_node }) = &self.message else {
            return None;
        };
        Some((why, *suits_no_node))
    }

    /// Whether this very message came more than once.
    pub fn is_repeated(&self) -> bool {
        self.count > 1 && !self.is_combined
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Carrier {
    /// A row of `kubectl get events` or `describe`.
    Table,
    /// A condition that repeats an event's message.
    Status,
    /// An Event object.
    Api,
    /// A line of kube-controller-manager or of another controller that writes replicas.
    ControllerLog,
    /// A line of a node autoscaler.
    AutoscalerLog,
    /// The API server's answer to a controller's request.
    AuditLog,
}

impl Carrier {
    pub fn source(self) -> Source {
        match self {
            Self::Table | Self::Api => Source::Events,
            Self::Status => Source::Objects,
            Self::ControllerLog => Source::ControllerLog,
            Self::AutoscalerLog => Source::AutoscalerLog,
            Self::AuditLog => Source::AuditLog,
        }
    }
}

/// A message's meaning, by who emits it.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Workload(WorkloadMessage),
    Hpa(HpaMessage),
    Writer(WriterMessage),
    Node(NodeMessage),
}

/// From the workload controllers, the scheduler and the kubelet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WorkloadMessage {
    /// A Deployment resized one of its ReplicaSets. The numbers are the ReplicaSet's, not the Deployment's.
    Resized {
        replica_set: Text,
        from: Option<i32>,
        to: i32,
        is_up: bool,
    },
    /// A ReplicaSet or ReplicationController found itself with `have` pods where it needs `need`.
    Reconciling {
        have: i32,
        need: i32,
    },
    /// A ReplicaSet that is shrinking found no other of its Deployment, so no rollout is under way.
    OnlyReplicaSet,
    PodCreated {
        pod: Text,
    },
    PodDeleted {
        pod: Text,
    },
    /// A StatefulSet's log says that this pod goes because the count fell.
    PodScaledDown {
        pod: Text,
    },
    /// A StatefulSet deletes this pod because it has stopped, and still wants it.
    PodFailed {
        pod: Text,
    },
    /// The controller's log says that the workload itself was deleted.
    Deleted,
    CreateRefused(Refusal),
    /// On a pod: something other than its controller took it away.
    Disrupted(Disruption),
    /// On a pod: the scheduler has no node for it.
    Unschedulable {
        why: Text,
        /// Whether no node got past the checks of labels and taints.
        suits_no_node: bool,
    },
    /// On a pod: a container crashes, cannot be pulled or fails a probe.
    Unhealthy {
        why: Text,
    },
}

/// Why the API server refused to create a pod, with the detail in its own words.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Refusal {
    QuotaFull {
        quota: Text,
        detail: Text,
    },
    QuotaNeedsResources {
        quota: Text,
        detail: Text,
    },
    LimitRange(Text),
    PodSecurity(Text),
    Admission {
        by: Text,
        detail: Text,
    },
    WebhookDown {
        name: Text,
        detail: Text,
    },
    MissingServiceAccount(Text),
    /// A conflict or a timeout, which the next try usually gets past.
    Transient(Text),
    Other(Text),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Disruption {
    /// Through the eviction API, by the named program if it is known.
    Evicted {
        by: Option<Text>,
    },
    Preempted,
    NodeLost,
    /// By the kubelet, with the first sentence of its reason.
    NodePressure(Text),
    Deleted,
}
