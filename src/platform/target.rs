//! What a command should ask for: whose records, and from when.

use itertools::Itertools;
use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};

use super::command::Command;
use crate::base::{Kind, ObjectRef, Window, shell};
use crate::evidence::Evidence;
use crate::evidence::cluster::ClusterFacts;
use crate::objects::Workload;

/// Log engines charge by what they scan.
const USUAL_REACH: SignedDuration = SignedDuration::from_hours(24);
/// Reaches the write before a change, which holds the count that it changed from.
const MARGIN: SignedDuration = SignedDuration::from_hours(1);
const MOST_AUTOSCALERS: usize = 3;

pub struct Target<'a> {
    pub evidence: &'a Evidence,
    pub subject: Option<&'a ObjectRef>,
    pub window: Window,
}

impl<'a> Target<'a> {
    pub fn cluster(&self) -> &'a ClusterFacts {
        self.evidence.cluster()
    }

    pub fn namespace(&self) -> Option<&'a str> {
        self.subject.map_or(self.cluster().invocation.namespace.as_deref(), ObjectRef::namespace)
    }

    pub fn is_about_all_nodes(&self) -> bool {
        self.cluster().invocation.subject.as_deref().is_some_and(|word| Kind::Node.answers_to(word))
    }

    /// The subject's workload and its autoscalers, whose writes explain the count. Empty without a subject.
    pub fn objects(&self) -> Vec<ObjectRef> {
        let Some(family) = self.subject.map(|subject| self.evidence.family(subject)) else { return Vec::new() };
        let hpas = family.ids_of(Kind::Hpa).take(MOST_AUTOSCALERS);
        std::iter::once(&family.root).chain(hpas).unique().cloned().collect()
    }

    pub fn names(&self) -> Vec<String> {
        self.objects().into_iter().map(|id| id.name.into()).unique().collect()
    }

    /// `--since`; else a day, or as far back as the workload's last sign of a change.
    pub fn since(&self) -> Timestamp {
        let before = |time: Timestamp, span| time.checked_sub(span).unwrap_or(time);
        let usual = before(self.window.until.unwrap_or(self.evidence.now()), USUAL_REACH);
        let reach = self.last_touched().map_or(usual, |touched| usual.min(before(touched, MARGIN)));
        rounded(self.window.since.unwrap_or(reach), RoundMode::Floor)
    }

    pub fn until(&self) -> Option<Timestamp> {
        self.window.until.map(|until| rounded(until, RoundMode::Ceil))
    }

    /// For a command that needs an end.
    pub fn end(&self) -> Timestamp {
        self.until().unwrap_or_else(|| rounded(self.evidence.now(), RoundMode::Ceil))
    }

    /// A ReplicaSet's managedFields date its last resize. Status is rewritten for other reasons too.
    fn last_touched(&self) -> Option<Timestamp> {
        let family = self.evidence.family(self.subject?);
        let owners = family.all::<Workload>().flat_map(|workload| workload.field_owners.iter().flatten());
        owners.filter(|owner| owner.subresource.is_none()).filter_map(|owner| owner.time?.timestamp()).max()
    }

    /// `kubectl`, aimed at the same cluster as this run.
    pub fn kubectl(&self, words: &'static str) -> Command {
        Command::new("kubectl").args(&self.cluster().invocation.flags).words(words)
    }

    /// One of this tool's commands, on the same subject and cluster.
    pub fn whyscale(&self, command: Option<&'static str>) -> Command {
        let is_everywhere = self.subject.is_none() && self.namespace().is_none() && self.cluster().is_live;
        let subject = self.subject.map(ObjectRef::typed_name).or_else(|| self.cluster().invocation.subject.clone());
        Command::new("kubectl whyscale")
            .args(command)
            .args(subject)
            .options("-n", self.namespace())
            .args(is_everywhere.then_some("-A"))
            .args(&self.cluster().invocation.flags)
    }

    /// The question again, with all the evidence that it had.
    pub fn ask_again(&self) -> Command {
        self.cluster().same_evidence(true).fold(self.whyscale(None), |again, (flag, value)| match value {
            Some(value) => again.option(flag, value),
            None => again.arg(flag),
        })
    }
}

fn rounded(time: Timestamp, mode: RoundMode) -> Timestamp {
    time.round(TimestampRound::new().smallest(Unit::Minute).mode(mode)).unwrap_or(time)
}

pub fn doctor(namespace: Option<&str>, cluster: &ClusterFacts) -> Command {
    Command::new("kubectl whyscale").arg("doctor").args(shell::scope(namespace)).args(&cluster.invocation.flags)
}
