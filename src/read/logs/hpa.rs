//! The HPA controller's own lines in the log of kube-controller-manager.

use super::{Emitter, LogLine};
use crate::base::{Kind, ObjectRef};
use crate::evidence::Collector;
use crate::objects::Message;
use crate::objects::hpa::{HpaMessage, RescaleReason};
use crate::read::messages::hpa::{failure, rescale_reason, scale};

const RESCALED: &str = "Successfully rescaled";
const RESCALED_UNSTRUCTURED: &str = "Successful rescale of ";
pub const OLD_SIZE: &str = ", old size: ";
const COMPUTING: &str = "failed to compute desired number of replicas based on listed metrics for ";
const READING: &str = "failed to query scale subresource for ";
const WRITING: &str = "failed to rescale ";

pub const EMITTER: Emitter =
    Emitter { needles: &[RESCALED, RESCALED_UNSTRUCTURED, COMPUTING, READING, WRITING], parse };

fn parse(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let Some((subject, message, text)) = rescale(line).or_else(|| error(line)) else { return false };
    line.record(subject, Message::Hpa(message), &text, out);
    true
}

fn rescale(line: &LogLine<'_>) -> Option<(ObjectRef, HpaMessage, String)> {
    let (hpa, from, to, reason) = if line.message == RESCALED {
        (line.field("HPA")?, line.field("currentReplicas")?, line.field("desiredReplicas")?, line.field("reason"))
    } else {
        let (hpa, rest) = line.message.strip_prefix(RESCALED_UNSTRUCTURED)?.split_once(OLD_SIZE)?;
        let (from, rest) = rest.split_once(", new size: ")?;
        let (to, reason) = rest.split_once(", reason:")?;
        (hpa, from, to, Some(reason.trim()))
    };
    let text = format!("Rescaled {hpa} from {from} to {to}: {}", reason.unwrap_or_default());
    let reason = reason.map_or(RescaleReason::Unstated, rescale_reason);
    let message = HpaMessage::Rescaled { from: from.parse().ok(), to: to.parse().ok()?, reason };
    Some((ObjectRef::from_path(Kind::Hpa, hpa), message, text))
}

/// Errors name the target, as `Kind/namespace/name`, and not the HPA.
fn error(line: &LogLine<'_>) -> Option<(ObjectRef, HpaMessage, String)> {
    let text = line.field("err").unwrap_or(&line.message);
    let (step, rest) =
        [COMPUTING, READING, WRITING].into_iter().find_map(|step| Some((step, text.strip_prefix(step)?)))?;
    let (target, error) = rest.split_once(": ")?;
    let (kind, path) = target.split_once('/')?;
    let failure = match step {
        COMPUTING => failure::computing(error, None),
        READING => scale::reading(error),
        _ => scale::writing(error),
    };
    let message = HpaMessage::Failed { failure, is_partial: failure::is_partial(error) };
    Some((ObjectRef::from_path(Kind::new(kind), path), message, error.to_owned()))
}
