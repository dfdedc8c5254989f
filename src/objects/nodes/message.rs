//! What node autoscalers say. Times inside a message count from the message's own, as a log may have no year or zone.

use jiff::SignedDuration;

use super::{Program, Version};
use crate::base::{ObjectRef, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct NodeMessage {
    /// `None` for the scheduler.
    pub by: Option<Program>,
    pub says: Saying,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Saying {
    // About a node.
    Kept(Hold),
    BelowThreshold(Share),
    /// The search for other places for its pods begins.
    Simulating,
    Unneeded {
        lasted: Option<SignedDuration>,
    },
    /// The node is named where the event is about another object.
    Removing {
        node: Option<Text>,
    },
    /// Pods are still to be evicted, as at the start of every removal.
    Draining {
        words: Text,
    },
    RemovalFailed {
        why: Text,
    },
    /// Of a NodeClaim, also while its machine starts.
    Nodeless,

    // About a pod.
    /// It fits on no existing node, whether it is pending or its node is being examined.
    NoPlace,
    Unschedulable,
    /// It has a node, so what was said before is over.
    Scheduled,
    PassedOver(Excuse),
    DoesNotFit {
        group: Text,
        why: Refusal,
    },
    NotTriggered(Vec<Rejection>),
    Triggered {
        group: Text,
    },

    // About a group.
    Closed {
        group: Text,
        why: Closure,
    },
    FitsNoPod {
        group: Text,
    },
    /// The cloud was asked for more nodes. It may yet refuse.
    Growing {
        group: Text,
    },
    /// Of the group that was last asked to grow.
    GrowthFailed {
        error: Text,
    },
    /// Machines did not become nodes in time, and are given up.
    NeverJoined {
        group: Option<Text>,
    },

    // About the autoscaler.
    Started(Version),
    Flag {
        name: Text,
        value: Text,
    },
    /// An error that ends the program, or its loop before anything is decided.
    Broken {
        error: Text,
    },
    Cooldown(Cooldown),
    /// Nodes that were found unremovable are left alone for this long.
    Recheck {
        after: SignedDuration,
    },
    /// This many nodes were left alone, for reasons that an earlier loop logged.
    NotRechecked {
        nodes: usize,
    },
    /// Too many nodes are unready.
    Halted,
    /// The cluster as a whole may not grow.
    ClusterFull {
        limit: Text,
    },
}

/// Why a node stays.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    NoGroup,
    GroupAtMin {
        size_and_min: Option<(usize, usize)>,
    },
    /// Removing it would take the cluster below its minimum of cores, memory or GPUs.
    ClusterAtMin,
    /// `scale-down-disabled`.
    Annotated,
    /// `--scale-down-enabled=false`.
    ScaleDownOff,
    UnreadyDisabled,
    AboveThreshold(Share),
    /// The pod or budget to blame, where one is named.
    Pod {
        why: PodHold,
        culprit: Option<ObjectRef>,
    },
    NoPlace {
        pod: Option<ObjectRef>,
    },

    // Karpenter's.
    DoNotDisrupt,
    ConsolidationOff {
        pool: Text,
    },
    NotEmpty {
        pool: Text,
    },
    /// Also on a NodePool.
    PoolBudget,
    /// A state that passes by itself, in a few words.
    Unsettled(&'static str),
    /// No cheaper arrangement exists, in Karpenter's words.
    NotWorthIt {
        words: Text,
        needs_spot_gate: bool,
    },
    /// Any other reason against consolidation, in its words.
    Declined {
        words: Text,
    },
}

/// Why an autoscaler will not evict a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PodHold {
    NotSafeToEvict,
    UntilCompletion,
    DoNotDisrupt,
    LocalStorage,
    KubeSystem,
    Unreplicated,
    ControllerGone,
    TooFewReplicas,
    Budget,
    /// The eviction API refuses a pod that several budgets cover.
    SeveralBudgets,
}

/// Requests over allocatable, for the resource where that is highest.
#[derive(Clone, Debug, PartialEq)]
pub struct Share {
    /// The oldest logs do not name it.
    pub resource: Option<Text>,
    pub ratio: f64,
}

/// Why a group may not grow, whatever the pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Closure {
    AtMax,
    /// A Karpenter NodePool's `limits`.
    AtLimits,
    ClusterLimit(Text),
    Backoff {
        error: Option<Text>,
    },
    Unhealthy,
    /// The oldest releases have one wording for those two.
    UnhealthyOrBackoff,
    /// Karpenter's NodeClaims get no machine.
    LaunchFailed {
        error: Text,
    },
    /// Karpenter ignores a NodePool whose NodeClass is not ready.
    PoolNotReady,
}

impl Closure {
    /// What the cloud answered.
    pub fn error(&self) -> Option<&Text> {
        match self {
            Self::Backoff { error } => error.as_ref(),
            Self::LaunchFailed { error } => Some(error),
            _ => None,
        }
    }

    /// Whether something went wrong, as against a limit that someone has set.
    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::AtMax | Self::AtLimits | Self::ClusterLimit(_))
    }

    /// For a table's cell.
    pub fn brief(&self) -> &'static str {
        match self {
            Self::AtMax | Self::AtLimits => "full",
            Self::ClusterLimit(_) => "cluster full",
            Self::Backoff { .. } => "backing off",
            Self::Unhealthy => "unhealthy",
            Self::UnhealthyOrBackoff => "unhealthy or backing off",
            Self::LaunchFailed { .. } => "failing",
            Self::PoolNotReady => "not ready",
        }
    }
}

/// Why an autoscaler does not try a pending pod on its groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excuse {
    TooNew,
    Expendable,
    Preempting,
    FitsExistingNode,
    FitsComingNode,
}

/// Why some groups get no new node for a pod.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    pub groups: usize,
    pub name: Option<Text>,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Closed(Closure),
    Refused(Refusal),
}

/// Why a pod would not fit on a group's new node.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub obstacle: Obstacle,
    /// The resources that it names as too few.
    pub lacking: Vec<Text>,
    pub words: Text,
}

/// A later one comes nearer to why the pod waits: the first only say that it is meant for other nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Unexplained,
    Labels,
    Taint,
    VolumeZone,
    Other,
    /// None of a NodePool's both suits the pod and is on offer.
    InstanceType,
    Size,
    /// A volume claim that is missing or unbound, which rules out every node.
    Claim,
}

/// The three happenings that each pause scale-down, as how long ago they were.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cooldown {
    pub is_running: Option<bool>,
    /// Pending pods that should fit on the existing nodes pause it too.
    pub is_for_pending_pods: bool,
    pub since_add: Option<SignedDuration>,
    pub since_delete: Option<SignedDuration>,
    pub since_failure: Option<SignedDuration>,
}
