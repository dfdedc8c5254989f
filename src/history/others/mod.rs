//! Scheduled scalers, KEDA, GitOps tools and the programs that keep a count: their own accounts of their changes, and
//! what their objects add to changes that they did not report.

mod deployers;
mod downscaler;
mod gitops;
mod keda;
mod keepers;
mod kept;
mod scheduled;
mod scripts;
mod suspects;
mod timed;
mod zone;

pub use deployers::{Managed, application_of, declared_count, deployer_of, manifest_count};
pub use downscaler::{Downscaling, EXCLUDE};
pub use keda::why as why_keda;
pub use keepers::{Keeper, Keeping, keepers};
pub use kept::is_reversal;
pub use scheduled::is_through_hpa;
pub use scripts::{Rerun, is_suspended, rerun};
pub use suspects::{Suspect, suspects};
pub use zone::{Zone, ZoneSource, controllers};

use super::writers::{self, Writer};
use super::{Cause, Change, PROMPTLY, Sighting, coincide, precedes_comparably};
use crate::base::{Confidence, ObjectRef, Origin};
use crate::evidence::{Evidence, Family};
use crate::objects::writers::{JobOutcome, KedaMessage, Scaler, WriterMessage};
use crate::objects::{Event, Message};

pub fn sightings(family: &Family<'_>) -> Vec<Sighting> {
    let jobs = scheduled::Schedules::of(family);
    let sighting = |(event, message): (&Event, &WriterMessage)| match message {
        _ if message.is_no_op() => None,
        WriterMessage::Job { job, outcome: JobOutcome::Scaled { from, to } } => {
            Some(jobs.sighting(event, job.as_deref(), *from, *to))
        }
        WriterMessage::Keda(KedaMessage::Scaled { from, to, step, .. }) => Some(Sighting {
            why: Some(keda::why(step)),
            ..Sighting::of(event, *from, *to).by(&writers::KEDA, &event.subject)
        }),
        WriterMessage::Canary { is_parked: true, .. } => {
            Some(Sighting::of(event, None, 0).by(&writers::FLAGGER, &event.subject))
        }
        WriterMessage::Scaled { by, from, to, why } => Some(Sighting {
            writer: Some(writer_of(*by)),
            why: why.as_ref().map(ToString::to_string),
            // The line comes before the write, which may have failed.
            confidence: Confidence::Likely,
            ..Sighting::of(event, *from, *to)
        }),
        _ => None,
    };
    messages(family.events()).filter_map(sighting).collect()
}

/// Names the writer where its objects' state or timing points to it, and adds the object behind each write and its
/// reason. Labels alone name nobody: see [`suspects`].
pub fn explain(family: &Family<'_>, changes: &mut [Change]) {
    if changes.is_empty() {
        return;
    }
    scheduled::Schedules::of(family).explain(changes);
    timed::explain(family, changes);
    keda::explain(family, changes);
    kept::explain(family, changes);
    scripts::explain(family, changes);
    gitops::explain(family, changes);
}

/// These programs' events among others.
pub fn messages<'a>(
    events: impl IntoIterator<Item = &'a Event>,
) -> impl Iterator<Item = (&'a Event, &'a WriterMessage)> {
    events.into_iter().filter_map(|event| match &event.message {
        Message::Writer(message) => Some((event, message)),
        _ => None,
    })
}

fn writer_of(scaler: Scaler) -> &'static Writer {
    match scaler {
        Scaler::CronHpa => &writers::CRON_HPA,
        Scaler::Downscaler => &writers::DOWNSCALER,
        Scaler::Keda => &writers::KEDA,
        Scaler::Knative => &writers::KNATIVE,
        Scaler::Proportional => &writers::PROPORTIONAL,
        Scaler::Rollouts => &writers::ROLLOUTS,
    }
}

/// Gives a change to the writer that circumstances point to.
fn infer(change: &mut Change, writer: &'static Writer, via: Option<&ObjectRef>, origin: &Origin) {
    let was_doubted = change.cause == Cause::Unknown && change.why.take().is_some();
    // That a scaler was about to write this count rules out a rollout. A deploy may well start one.
    if was_doubted && !writer.cause.is_deploy() {
        change.confidence = Confidence::Likely;
    }
    change.attribute(writer);
    change.actor.via = via.cloned();
    change.confidence = change.confidence.min(Confidence::Likely);
    change.cite(origin);
}

/// Whether the object was created only after the change, which it then cannot have made.
pub fn came_after(evidence: &Evidence, object: &ObjectRef, change: &Change) -> bool {
    let created = evidence.objects_named(object).filter_map(|object| object.meta().created).min();
    precedes_comparably(change.place(), created, PROMPTLY)
}

/// A program made it that the table does not know.
fn is_by_a_stranger(change: &Change) -> bool {
    change.cause == Cause::Controller && change.writer.is_none()
}
