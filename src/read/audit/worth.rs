//! Which writes bear on a count.

use jiff::{SignedDuration, Timestamp};

use super::caller;
use crate::base::Kind;
use crate::evidence::Query;
use crate::objects::agent::is_keda;
use crate::objects::{Condition, Outcome, Part, Requested, Write};

pub enum Worth {
    Kept,
    KeptIfFirst,
    Nothing,
}

pub fn of(write: &Write, query: &Query) -> Worth {
    let kind = &write.subject.kind;
    let is_kept = match write.part {
        Part::Scale | Part::Eviction => true,
        Part::Status if write.outcome != Outcome::Done => false,
        Part::Status => match &write.hpa {
            Some(hpa) if hpa.is_rescaling() => true,
            Some(hpa) if hpa.status.health().any(|condition| is_news(condition, write.time)) => true,
            None if write.result.is_none() => false,
            _ => return Worth::KeptIfFirst,
        },
        Part::Main if *kind == Kind::Pod => {
            !caller::tends_pods(&write.caller.user, write.caller.user_agent.as_deref().unwrap_or_default())
        }
        // Who paused it, or moved its bounds. KEDA itself only adds labels and finalizers.
        Part::Main if *kind == Kind::ScaledObject => !is_keda(&write.caller.user),
        Part::Main if kind.is_scalable() || *kind == Kind::Hpa => true,
        // A custom resource is known to have a count only by its bodies, or by the user's asking about it.
        Part::Main => {
            let is_asked = matches!(kind, Kind::Other(_)) && query.names(kind);
            is_asked || write.result.is_some() || matches!(write.requested, Requested::Set(_))
        }
    };
    if is_kept { Worth::Kept } else { Worth::Nothing }
}

/// A failure is kept, and so is the recovery that ends it. All other statuses then say that nothing has changed.
fn is_news(condition: &Condition, written: Timestamp) -> bool {
    condition.holds != Some(true) || condition.since.is_some_and(|since| has_just_turned(since.at, written))
}

/// With room for the controller's clock to differ from the API server's.
pub fn has_just_turned(transition: Timestamp, written: Timestamp) -> bool {
    written.duration_since(transition).abs() <= SignedDuration::from_mins(1)
}
