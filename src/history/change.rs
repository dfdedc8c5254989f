//! One change of a workload's desired count.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::others::Suspect;
use super::writers::{self, Writer};
use crate::base::{Confidence, Kind, Moment, ObjectRef, Origin, Text};
use crate::objects::FieldOwner;

#[derive(Clone, Debug)]
pub struct Change {
    pub subject: ObjectRef,
    /// The best estimate; for repeats, of the last.
    pub time: Option<Moment>,
    /// Bounds on a time that is not exact; for repeats, `earliest` is the first.
    pub earliest: Option<Moment>,
    pub latest: Option<Moment>,
    /// Repeats that cannot be told apart.
    pub count: u32,
    pub from: Option<i32>,
    pub to: Option<i32>,
    pub cause: Cause,
    pub actor: Actor,
    pub writer: Option<&'static Writer>,
    /// A few words on what drove it: `CPU 100%, target 50%`, `job scale-down, 22:00 Asia/Shanghai`.
    /// Where the cause is unknown, they say instead why there may have been no change.
    pub why: Option<String>,
    /// Where the cause is unknown: who may have made it, the likeliest first.
    pub suspects: Vec<Suspect>,
    /// The request removed `replicas`, and the API server put in 1.
    pub is_reset_to_default: bool,
    /// Nobody owns the field now, as after a scale to 0 through `/scale`.
    pub is_through_scale: bool,
    /// Of the counts and the cause together.
    pub confidence: Confidence,
    pub evidence: Vec<Origin>,
}

impl Change {
    /// A change of which nothing is known yet but that it happened.
    pub fn new(subject: &ObjectRef, confidence: Confidence, origin: Origin) -> Self {
        Self {
            subject: subject.clone(),
            time: None,
            earliest: None,
            latest: None,
            count: 1,
            from: None,
            to: None,
            cause: Cause::Unknown,
            actor: Actor::default(),
            writer: None,
            why: None,
            suspects: Vec::new(),
            is_reset_to_default: false,
            is_through_scale: false,
            confidence,
            evidence: vec![origin],
        }
    }

    /// How many changes these stand for, with their repeats.
    pub fn occurrences<'a>(changes: impl IntoIterator<Item = &'a Self>) -> u32 {
        changes.into_iter().fold(0, |sum, change| sum.saturating_add(change.count))
    }

    /// Names the program that made it. A creation stays one.
    pub fn attribute(&mut self, writer: &'static Writer) {
        self.writer = Some(writer);
        self.actor.tool = Some(writer.tool.into());
        if self.cause != Cause::Created {
            self.cause = writer.cause;
        }
    }

    /// Names the program behind an entry of managedFields, known or not.
    pub(super) fn attribute_to_manager(&mut self, owner: &FieldOwner) {
        if let Some(writer) = writers::of_field_owner(owner) {
            return self.attribute(writer);
        }
        self.actor.tool = Some(owner.manager.clone());
        if self.cause != Cause::Created {
            self.cause = Cause::Controller;
        }
    }

    pub fn cite(&mut self, origin: &Origin) {
        if !self.evidence.contains(origin) {
            self.evidence.push(origin.clone());
        }
    }

    /// A first filling that nothing attributes: a scale-up from 0 reads the same as a creation.
    pub fn may_be_creation(&self) -> bool {
        self.is_filling()
            && self.confidence == Confidence::Possible
            && self.to.is_some()
            && self.why.is_none()
            && (self.count > 1 || self.earliest.is_none())
    }

    /// Whether it is, or may be, nothing but the creation.
    pub fn is_opening(&self) -> bool {
        self.cause == Cause::Created || (self.may_be_creation() && self.count == 1)
    }

    /// For choosing advice, never for naming a culprit.
    pub fn likeliest_writer(&self) -> Option<&'static Writer> {
        self.writer.or(self.suspects.first().map(|suspect| suspect.writer))
    }

    pub fn is_up(&self) -> Option<bool> {
        Some(self.to? > self.from?)
    }

    /// The earliest that it, or the first of its repeats, can have happened.
    pub fn start(&self) -> Option<Moment> {
        self.earliest.or(self.time)
    }

    /// Its place in order, also where only bounds are known.
    pub fn place(&self) -> Option<Moment> {
        self.time.or(self.latest)
    }

    /// Whether this HPA may have made it. A record of the controller need not say which did.
    pub fn may_be_by_hpa(&self, id: &ObjectRef) -> bool {
        self.cause == Cause::Hpa && self.actor.via.as_ref().is_none_or(|via| via == id || id.kind != Kind::Hpa)
    }

    /// A single change that only its effects show.
    pub fn is_inferred(&self) -> bool {
        (self.cause, self.confidence, self.count) == (Cause::Unknown, Confidence::Likely, 1)
    }

    /// A rise from nothing, by nobody known.
    pub fn is_filling(&self) -> bool {
        self.cause == Cause::Unknown && self.from.unwrap_or(0) == 0 && self.to != Some(0)
    }

    /// Only an audit log names a user.
    pub fn is_audited(&self) -> bool {
        self.actor.user.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Created,
    Hpa,
    CronHpa,
    Keda,
    /// kubectl scale, edit or patch; a console.
    Manual,
    /// kubectl apply or replace; Terraform.
    Apply,
    Helm,
    GitOps,
    Downscaler,
    /// Any other program.
    Controller,
    Unknown,
}

impl Cause {
    /// Whether it restores a manifest's number.
    pub fn is_deploy(self) -> bool {
        matches!(self, Self::Apply | Self::Helm | Self::GitOps)
    }

    pub fn is_autoscaler(self) -> bool {
        matches!(self, Self::Hpa | Self::CronHpa | Self::Keda)
    }

    /// Whether it writes only where the count differs from the one that it last read. A CronHPA's job writes at its
    /// time, whatever it finds.
    pub fn writes_only_changes(self) -> bool {
        matches!(self, Self::Hpa | Self::Keda | Self::Downscaler)
    }

    /// Whether it takes a workload to 0 by design, to start it again later.
    pub fn parks(self) -> bool {
        matches!(self, Self::CronHpa | Self::Keda | Self::Downscaler)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Actor {
    /// Who authenticated. Only an audit log says.
    pub user: Option<Text>,
    pub tool: Option<Text>,
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub impersonated: Option<Text>,
    /// The person behind a shared user name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub person: Option<Text>,
    /// The object behind the write, such as an HPA or a CronJob.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<ObjectRef>,
}

/// The changes that moved a count. A creation did only where a namesake had another, and a first filling did not.
pub fn moves<'a>(changes: &[&'a Change]) -> Vec<&'a Change> {
    let (mut counts, mut opened) = (HashMap::default(), HashSet::default());
    let is_move = |change: &&'a Change| {
        let before = counts.insert(&change.subject, change.to);
        let is_first_opening = change.is_opening() && opened.insert(&change.subject);
        match change.cause {
            Cause::Created => before.is_some_and(|before| before != change.to),
            _ => !is_first_opening,
        }
    };
    changes.iter().copied().filter(is_move).collect()
}
