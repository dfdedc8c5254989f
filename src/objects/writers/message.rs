//! What these programs say in events and logs.

use crate::base::{Kind, ObjectRef, Text};

#[derive(Clone, Debug, PartialEq)]
pub enum WriterMessage {
    /// On a scheduled scaler; from its log, on the target. Failure events do not name the job.
    Job { job: Option<Text>, outcome: JobOutcome },
    /// On a ScaledObject.
    Keda(KedaMessage),
    /// On a workload.
    Scaled { by: Scaler, from: Option<i32>, to: i32, why: Option<Text> },
    /// On a workload: kube-downscaler's event, which has no counts.
    Downscaler { is_down: bool },
    /// On a Canary: Flagger parked its Deployment at 0, or woke it for a release.
    Canary { deployment: Text, is_parked: bool },
    /// On an Application: a sync began.
    SyncStarted,
    /// On a Kustomization or HelmRelease: Flux changed these objects.
    Reconciled(Vec<ObjectRef>),
}

impl WriterMessage {
    /// What the event's subject scales, where the message says.
    pub fn parent(&self, subject: &ObjectRef) -> Option<ObjectRef> {
        let (kind, name) = match self {
            Self::Keda(KedaMessage::Scaled { target: Some((kind, name)), .. }) => (kind.clone(), name),
            Self::Job { outcome: JobOutcome::Skipped { hpa, .. }, .. } => (Kind::Hpa, hpa),
            Self::Canary { deployment, .. } => (Kind::Deployment, deployment),
            _ => return None,
        };
        Some(subject.sibling(kind, name))
    }

    /// The count that the event's subject gave to a workload.
    pub fn new_count(&self) -> Option<i32> {
        match self {
            Self::Keda(KedaMessage::Scaled { to, .. }) | Self::Job { outcome: JobOutcome::Scaled { to, .. }, .. } => {
                Some(*to).filter(|_| !self.is_no_op())
            }
            _ => None,
        }
    }

    /// Whether it tells of setting the count that there already was.
    pub fn is_no_op(&self) -> bool {
        match self {
            Self::Keda(KedaMessage::Scaled { from, to, .. })
            | Self::Job { outcome: JobOutcome::Scaled { from, to }, .. }
            | Self::Scaled { from, to, .. } => *from == Some(*to),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobOutcome {
    /// It wrote the count, even where that was already right.
    Scaled {
        from: Option<i32>,
        to: i32,
    },
    /// The HPA's workload had `size` pods or more. The HPA's minimum may have been lowered all the same.
    Skipped {
        hpa: Text,
        current: i32,
        size: i32,
    },
    /// By this entry of `excludeDates`.
    Excluded {
        entry: Text,
    },
    /// It succeeded, in words that are not known.
    Done,
    Failed {
        target: Option<(Kind, Text)>,
        size: Option<i32>,
        failure: Failure,
        detail: Text,
    },
    /// The controller refused its schedule or its target's reference.
    NotRegistered {
        detail: Text,
    },
    /// A sweep ran it off schedule.
    Rerun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The target could not be read: it is missing, or forbidden to the controller.
    TargetUnread,
    /// The target is an HPA, whose own workload could not be read.
    WorkloadUnread,
    UnknownKind,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KedaMessage {
    /// KEDA's own write. Between the minimum and the maximum, its HPA does the scaling.
    Scaled {
        target: Option<(Kind, Text)>,
        from: Option<i32>,
        to: i32,
        step: KedaStep,
    },
    TriggerFailed {
        /// KEDA itself ended the read, as it does at every edit of the object.
        was_cut_off: bool,
        trigger: Option<Text>,
        error: Text,
    },
    /// KEDA cannot set the ScaledObject up.
    CheckFailed {
        error: Text,
    },
    /// Its `scaleTargetRef` names nothing that can be scaled.
    TargetMissing,
    /// The API server refused KEDA's write.
    WriteFailed {
        error: Text,
    },
    Paused(bool),
    FellBack(bool),
    /// KEDA has set it up. A trigger may still fail.
    Ready,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KedaStep {
    Activated {
        triggers: Option<Text>,
    },
    Deactivated,
    RaisedToMinimum,
    /// Up to 2.14 it wrote the fallback count itself.
    FellBack,
    Paused,
    /// To the count from before the ScaledObject, which was deleted.
    Restored,
}

/// A program that says that it writes a count, in a record that names only the workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaler {
    CronHpa,
    Downscaler,
    /// Known by an event whose ScaledObject has no name.
    Keda,
    Knative,
    Proportional,
    Rollouts,
}
