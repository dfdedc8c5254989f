//! The spine of history: audited writes in order, each taking its `from` from the one before.
//!
//! A record holds no old value, and a 200 may have changed nothing, so only this walk can tell a change.

use jiff::{SignedDuration, Timestamp};

use super::writers::{self, Writer};
use super::{Actor, Cause, Change};
use crate::base::{Confidence, Kind, Moment, Origin, Text};
use crate::evidence::Family;
use crate::objects::{Outcome, Part, Requested, Verb, Write, agent};

/// How far the clocks of two API servers, or a write and its effect, may lie apart.
pub(super) const SKEW: SignedDuration = SignedDuration::from_secs(5);

/// Who made an audited request, and when.
#[derive(Clone, Debug)]
pub struct Caught {
    pub time: Timestamp,
    pub actor: Actor,
    pub origin: Origin,
}

impl Caught {
    pub fn of(write: &Write) -> Self {
        Self { time: write.time, actor: actor(write, writers::of_write(write)), origin: write.origin.clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub request: Caught,
    pub asked_for: Option<i32>,
    pub miss: Miss,
}

/// Why a request changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Miss {
    DryRun,
    Refused(u16),
    AlreadyThere,
}

#[derive(Debug, Default)]
pub struct Spine<'a> {
    pub changes: Vec<Change>,
    pub attempts: Vec<Attempt>,
    pub deletions: Vec<Caught>,
    /// Writes that may have changed the count: their bodies, outcome or predecessor were not logged.
    pub unsure: Vec<&'a Write>,
    /// The last write that shows the count, unless a later one may have changed it.
    pub last_seen: Option<(&'a Write, i32)>,
}

pub fn spine<'a>(family: &Family<'a>) -> Spine<'a> {
    let mut spine = Spine::default();
    for write in in_order(family.evidence.writes_to(&family.root)) {
        spine.take(write);
    }
    spine
}

/// By time, except that resource versions overrule the clocks of writes that lie close together.
fn in_order(writes: &[Write]) -> Vec<&Write> {
    let mut ordered: Vec<&Write> = Vec::with_capacity(writes.len());
    for write in writes {
        let is_newer = |other: &&&Write| {
            write.time.duration_since(other.time) <= SKEW
                && write.resource_version.is_some_and(|version| other.resource_version > Some(version))
        };
        let overtaken =
            if write.outcome == Outcome::Done { ordered.iter().rev().take_while(is_newer).count() } else { 0 };
        ordered.insert(ordered.len() - overtaken, write);
    }
    ordered
}

impl<'a> Spine<'a> {
    fn take(&mut self, write: &'a Write) {
        match (write.outcome, write.verb, write.part) {
            (Outcome::Done, Verb::Delete, _) => {
                self.deletions.push(Caught::of(write));
                self.last_seen = None;
            }
            (_, Verb::Delete, _) | (_, _, Part::Eviction) => {}
            (_, _, Part::Status) => self.last_seen = self.last_seen.or(write.result.map(|count| (write, count))),
            _ if writers::is_follower(write) => {}
            (Outcome::DryRun, ..) => self.miss(write, Miss::DryRun),
            (Outcome::Refused(code), ..) => self.miss(write, Miss::Refused(code)),
            (Outcome::Unknown, ..) if write.requested == Requested::Untouched => {}
            (Outcome::Unknown, ..) => {
                self.last_seen = self.last_seen.filter(|(_, count)| requested_count(write) == Some(*count));
                self.unsure.push(write);
            }
            (Outcome::Done, ..) => self.take_done(write),
        }
    }

    fn take_done(&mut self, write: &'a Write) {
        let after = count_after(write);
        let before = self.last_seen.map(|(_, count)| count);
        let change = |from, confidence| Change { from, to: after, ..change_by(write, confidence) };
        let is_silent = write.requested == Requested::Untouched;
        match (before, after) {
            _ if write.verb == Verb::Create => {
                self.changes.push(Change { cause: Cause::Created, ..change(None, Confidence::Confirmed) });
            }
            (_, None) if is_silent => return,
            // Nobody writes to /scale but to change the count, though they may ask for what it already is.
            (_, None) if write.part == Part::Scale || write.requested == Requested::Removed => {
                self.changes.push(change(before, Confidence::Likely));
            }
            (_, None) => self.unsure.push(write),
            (Some(before), Some(after)) if before == after => {
                if write.is_pointed() {
                    self.miss(write, Miss::AlreadyThere);
                }
            }
            (Some(_), Some(after))
                if is_silent
                    && write.mutated_by.is_none()
                    && !(write.verb == Verb::Apply && after == Kind::DEFAULT_COUNT) =>
            {
                self.changes.push(self.change_before(write, after));
            }
            (Some(_), Some(_)) => self.changes.push(change(before, Confidence::Confirmed)),
            (None, Some(_)) if is_silent => {}
            (None, Some(_)) => match certainty_without_predecessor(write) {
                Some(confidence) => self.changes.push(change(None, confidence)),
                None => self.unsure.push(write),
            },
        }
        self.last_seen = after.map(|count| (write, count));
    }

    /// A write that left the count alone shows that it had changed: the log lacks the write that did it.
    fn change_before(&self, witness: &Write, to: i32) -> Change {
        Change {
            earliest: self.last_seen.map(|(write, _)| Moment::dated(write.time)),
            latest: Some(Moment::dated(witness.time)),
            from: self.last_seen.map(|(_, count)| count),
            to: Some(to),
            ..Change::new(&witness.subject, Confidence::Confirmed, witness.origin.clone())
        }
    }

    fn miss(&mut self, write: &Write, miss: Miss) {
        let asked_for = requested_count(write);
        let would_change = asked_for.is_some() && asked_for != self.last_seen.map(|(_, count)| count);
        if write.part == Part::Scale || would_change || (miss == Miss::AlreadyThere && asked_for.is_some()) {
            self.attempts.push(Attempt { request: Caught::of(write), asked_for, miss });
        }
    }
}

pub(super) fn requested_count(write: &Write) -> Option<i32> {
    match write.requested {
        Requested::Set(count) => Some(count),
        Requested::Removed => write.subject.kind.default_count(),
        Requested::Unknown | Requested::Untouched => None,
    }
}

/// The response is trusted first, as a webhook may have altered the request.
pub fn count_after(write: &Write) -> Option<i32> {
    write.result.or(requested_count(write))
}

/// Whether the first write in a log changed the count. One that sends the whole object says nothing either way.
fn certainty_without_predecessor(write: &Write) -> Option<Confidence> {
    match writers::of_write(write).map(|writer| writer.cause) {
        Some(cause) if cause.writes_only_changes() => Some(Confidence::Confirmed),
        _ if write.is_pointed() => Some(Confidence::Likely),
        _ => None,
    }
}

pub(super) fn change_by(write: &Write, confidence: Confidence) -> Change {
    let mut change = Change::new(&write.subject, confidence, write.origin.clone());
    change.is_reset_to_default = match write.requested {
        Requested::Removed => count_after(write).is_some(),
        Requested::Untouched => write.verb == Verb::Apply,
        Requested::Unknown | Requested::Set(_) => false,
    };
    let is_altered = write.result.is_some() && write.result != requested_count(write);
    let webhook = write.mutated_by.as_ref().map(|webhook| format!("the webhook {webhook}"));
    change.why = match write.requested {
        _ if !is_altered => None,
        Requested::Set(asked) => {
            Some(format!("it asked for {asked}, and {} changed that", webhook.as_deref().unwrap_or("admission")))
        }
        _ => webhook.map(|webhook| format!("{webhook} altered the request")),
    };
    credit(&mut change, write);
    change
}

pub(super) fn credit(change: &mut Change, write: &Write) {
    let writer = writers::of_write(write);
    change.time = Some(Moment::dated(write.time));
    change.actor = Actor { via: change.actor.via.take(), ..actor(write, writer) };
    match writer {
        Some(writer) => change.attribute(writer),
        None if change.cause == Cause::Unknown => change.cause = Cause::Controller,
        None => {}
    }
}

fn actor(write: &Write, writer: Option<&Writer>) -> Actor {
    let caller = &write.caller;
    let named_itself = || caller.user_agent.as_deref().map(agent::program_of).map(Text::from);
    Actor {
        user: Some(caller.user.clone()).filter(|user| !user.is_empty()),
        tool: writer.map(|writer| writer.tool.into()).or_else(named_itself).or_else(|| caller.field_manager.clone()),
        impersonated: caller.impersonated.clone(),
        person: caller.person.clone(),
        via: None,
    }
}
