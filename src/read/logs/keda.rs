//! The log of KEDA's operator.

use super::LogLine;
use super::writers::record;
use crate::base::{Kind, ObjectRef, Text};
use crate::evidence::Collector;
use crate::objects::writers::{KedaMessage, KedaStep, WriterMessage};
use crate::read::messages::hpa::scale::CONFLICT;
use crate::read::messages::writers::trigger_failed;

pub fn parse(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let Some(subject) = scaled_object(line) else { return false };
    match keda_message(line) {
        Some(message) => record(line, subject, WriterMessage::Keda(message), out),
        None => out.mention(subject),
    }
    true
}

fn scaled_object(line: &LogLine<'_>) -> Option<ObjectRef> {
    if let Some(name) = line.field_in_any_case("scaledObject.Name") {
        return Some(ObjectRef::new(Kind::ScaledObject, line.field_in_any_case("scaledObject.Namespace"), name));
    }
    let is_about_one = ["controller", "controllerKind", "reconciler kind", "type"]
        .iter()
        .any(|key| line.field(key).is_some_and(|kind| kind.eq_ignore_ascii_case("ScaledObject")));
    is_about_one.then_some(ObjectRef::new(Kind::ScaledObject, line.field("namespace"), line.field("name")?))
}

fn keda_message(line: &LogLine<'_>) -> Option<KedaMessage> {
    let number = |key| line.field_in_any_case(key).and_then(|number| number.parse::<i32>().ok());
    let (from, to) = (number("Original Replicas Count"), number("New Replicas Count"));
    // The line has no kind, so KEDA's default stands in until the ScaledObject is seen.
    let target = line.field_in_any_case("scaleTarget.Name").or(line.field_in_any_case("Deployment.Name"));
    let target = target.map(|name| (Kind::Deployment, name.into()));
    let scaled = |from, to, step| Some(KedaMessage::Scaled { target, from, to, step });
    let error = || Some(Text::from(line.field("error")?));
    // KEDA 1 scaled only Deployments.
    let text = line.message.to_ascii_lowercase().replace(" deployment", " scaletarget");
    let says = |words: &str| text.contains(words);

    if says("successfully updated scaletarget") {
        scaled(from, to?, KedaStep::Activated { triggers: None })
    } else if says("successfully set scaletarget replicas count to scaledobject fallback") {
        scaled(from, to?, KedaStep::FellBack)
    } else if says("successfully set scaletarget replicas count") {
        scaled(from, to?, if from.is_some() && from < to { KedaStep::RaisedToMinimum } else { KedaStep::Deactivated })
    } else if says("successfully scaled scaletarget to 0 replicas") {
        scaled(None, 0, KedaStep::Deactivated)
    } else if says("to paused replica") {
        scaled(number("currentReplicas"), number("pausedReplicas").or(number("paused replicas"))?, KedaStep::Paused)
    } else if says("successfully restored scaletarget") {
        scaled(None, number("replicaCount")?, KedaStep::Restored)
    } else if says("suppressing error") {
        Some(KedaMessage::FellBack(true))
    } else if ["error getting scale decision", "error getting metric", "error getting scalers", "error resolving auth"]
        .into_iter()
        .any(says)
    {
        let trigger = line.field("scaler").or(line.field("trigger"));
        // Newer versions name the Go type, as in `rabbitMQScaler`.
        let trigger = trigger.map(|name| name.trim_end_matches("Scaler").to_ascii_lowercase().into());
        Some(trigger_failed(trigger, line.field("error")?))
    } else if says("scaletargetref specification") || says("failed to ensure hpa") {
        Some(KedaMessage::CheckFailed { error: error()? })
    } else if says("reconciler error") {
        error().filter(|error| !is_of_bookkeeping(error)).map(|error| KedaMessage::CheckFailed { error })
    } else if says("initializing scaling logic") {
        Some(KedaMessage::Ready)
    } else {
        None
    }
}

/// A lost race, a shutdown or a failed write of the ScaledObject itself, which the next attempt mends.
fn is_of_bookkeeping(error: &str) -> bool {
    [CONFLICT, "already exists", "context canceled", "rate limiter", "scaledobjects", "ScaledObject.keda.sh"]
        .iter()
        .any(|words| error.contains(words))
}
