//! The logs of KEDA, the CronHPA controller, the downscaler and other programs that write replicas.

use itertools::Itertools;

use super::{Emitter, LogLine};
use crate::base::{Kind, ObjectRef, Source, Text};
use crate::evidence::Collector;
use crate::objects::writers::{Failure, JobOutcome, KedaMessage, KedaStep, Scaler, WriterMessage};
use crate::objects::{Carrier, Message};
use crate::read::messages::Said;
use crate::read::messages::writers::trigger_failed;

pub const EMITTERS: &[Emitter] = &[
    Emitter { needles: &["caledObject", "caledobject"], parse: keda },
    Emitter {
        needles: &[
            "has been scaled successfully",
            "source target",
            "(uptime:",
            "Scaling deployment",
            "Scaling from",
            "Replicas are not as expected",
        ],
        parse: announcement,
    },
];

fn keda(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let Some(subject) = scaled_object(line) else { return false };
    match keda_message(line) {
        Some(message) => record(line, subject, WriterMessage::Keda(message), out),
        None => out.mention(subject),
    }
    true
}

/// KEDA's loggers do not agree on the case of their keys.
fn field<'a>(line: &'a LogLine<'_>, key: &str) -> Option<&'a str> {
    line.fields.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.as_ref())
}

fn scaled_object(line: &LogLine<'_>) -> Option<ObjectRef> {
    if let Some(name) = field(line, "scaledObject.Name") {
        return Some(ObjectRef::new(Kind::ScaledObject, field(line, "scaledObject.Namespace"), name));
    }
    let is_about_one = ["controller", "controllerKind", "reconciler kind", "type"]
        .iter()
        .any(|key| line.field(key).is_some_and(|kind| kind.eq_ignore_ascii_case("ScaledObject")));
    is_about_one.then_some(ObjectRef::new(Kind::ScaledObject, line.field("namespace"), line.field("name")?))
}

fn keda_message(line: &LogLine<'_>) -> Option<KedaMessage> {
    let number = |key| field(line, key).and_then(|number| number.parse::<i32>().ok());
    let (from, to) = (number("Original Replicas Count"), number("New Replicas Count"));
    // The line has no kind, so KEDA's default stands in until the ScaledObject is seen.
    let target = field(line, "scaleTarget.Name").or(field(line, "Deployment.Name"));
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
    [
        "Operation cannot be fulfilled",
        "already exists",
        "context canceled",
        "rate limiter",
        "scaledobjects",
        "ScaledObject.keda.sh",
    ]
    .iter()
    .any(|words| error.contains(words))
}

/// A line that is printed just before a write, or that says why there was none.
fn announcement(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let Some((subject, message)) = announced(line) else { return false };
    record(line, subject, message, out);
    true
}

fn announced(line: &LogLine<'_>) -> Option<(ObjectRef, WriterMessage)> {
    let scaled = |by, from: &str, to: &str, why: Option<String>| {
        Some(WriterMessage::Scaled { by, from: from.parse().ok(), to: to.parse().ok()?, why: why.map(Text::from) })
    };
    let words = line.message.split_whitespace().collect_vec();
    Some(match words[..] {
        [kind, name, "in", "namespace", namespace, "has", "been", "scaled", _, "job:", job, "replicas:", to, ..] => (
            ObjectRef::new(Kind::new(kind), Some(namespace), name),
            scaled(Scaler::CronHpa, "", to, Some(format!("job {job}")))?,
        ),
        ["failed", "to", "find" | "found", "source", "target", kind, name, "in", namespace, "namespace"] => {
            let (target, detail) = (Some((Kind::new(kind), name.into())), line.message.as_ref().into());
            let outcome = JobOutcome::Failed { target, size: None, failure: Failure::TargetUnread, detail };
            (ObjectRef::new(Kind::new(kind), Some(namespace), name), WriterMessage::Job { job: None, outcome })
        }
        ["Scaling", "down" | "up", kind, path, "from", from, "to", to, "replicas", "(uptime:", ..] => {
            let settings = line.message.split_once('(')?.1.trim_end().trim_end_matches(')').split(", ");
            let schedule = settings.filter(|setting| !matches!(*setting, "uptime: always" | "downtime: never"));
            let why = Some(schedule.map(|setting| setting.replacen(": ", " ", 1)).join(", "));
            (
                ObjectRef::from_path(Kind::new(kind), path),
                scaled(Scaler::Downscaler, from, to, why.filter(|why| !why.is_empty()))?,
            )
        }
        ["Scaling", "deployment", name, "to", to, "replicas"] => {
            let why = line.field("rollout").map(|rollout| format!("Rollout {rollout} took over"));
            (ObjectRef::new(Kind::Deployment, line.field("namespace"), name), scaled(Scaler::Rollouts, "", to, why)?)
        }
        ["Scaling", "from", from, "to", to] => {
            let deployment = format!("{}-deployment", line.field("knative.dev/key")?);
            (ObjectRef::from_path(Kind::Deployment, &deployment), scaled(Scaler::Knative, from, to, None)?)
        }
        ["Replicas", "are", "not", "as", "expected", ":", "updating", target, "from", from, "to", to] => {
            let (kind, name) = target.split_once('/')?;
            let why = Some("the number of nodes or cores".to_owned());
            (ObjectRef::new(Kind::from_word(kind), None, name), scaled(Scaler::Proportional, from, to, why)?)
        }
        _ => return None,
    })
}

fn record(line: &LogLine<'_>, subject: ObjectRef, message: WriterMessage, out: &mut Collector) {
    out.cover(Source::ControllerLog, None);
    let text = line.field("error").map_or(line.message.to_string(), |error| format!("{}: {error}", line.message));
    let said = Said::once(subject, "", &text, line.time, Carrier::ControllerLog);
    said.record_as(Message::Writer(message), line.source, line.number, out);
}
