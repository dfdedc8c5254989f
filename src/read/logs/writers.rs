//! The logs of the CronHPA controller, the downscaler and other programs that write replicas.

use itertools::Itertools;

use super::{Emitter, LogLine, keda};
use crate::base::{Kind, ObjectRef, Text};
use crate::evidence::Collector;
use crate::objects::Message;
use crate::objects::writers::{JobOutcome, Scaler, WriterMessage};
use crate::read::messages::writers::failure_of;

pub const EMITTERS: &[Emitter] = &[
    Emitter { needles: &["caledObject", "caledobject"], parse: keda::parse },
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
            let outcome = JobOutcome::Failed { target, size: None, failure: failure_of(&line.message), detail };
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

pub(super) fn record(line: &LogLine<'_>, subject: ObjectRef, message: WriterMessage, out: &mut Collector) {
    let text = line.field("error").map_or(line.message.to_string(), |error| format!("{}: {error}", line.message));
    line.record(subject, Message::Writer(message), &text, out);
}
