//! Changes, put into words.

use jiff::Timestamp;
use serde::Serialize;

use crate::base::time::{Basis, Clock};
use crate::base::{Confidence, Kind, Moment, ObjectRef, Origin, may_be_same, words};
use crate::history::others::Suspect;
use crate::history::{Actor, Caught, Cause, Change};
use crate::objects::service_account;

pub const UNKNOWN_WRITER: &str = "an unknown writer";

#[derive(Clone, Debug, Serialize)]
pub struct ChangeRow {
    pub subject: ObjectRef,
    pub time: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earliest: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_one")]
    pub count: u32,
    pub from: Option<i32>,
    pub to: Option<i32>,
    pub cause: Cause,
    pub actor: Option<Actor>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suspects: Vec<Suspect>,
    pub confidence: Confidence,
    pub summary: String,
    pub evidence: Vec<Origin>,
    /// Its time, also where that is only an age.
    #[serde(skip)]
    pub moment: Option<Moment>,
    /// As [`Change::place`].
    #[serde(skip)]
    pub place: Option<Moment>,
    /// For repeats, the first; for a change without a time, its bounds.
    #[serde(skip)]
    pub bounds: (Option<Moment>, Option<Moment>),
    /// As [`Change::is_opening`].
    #[serde(skip)]
    pub is_opening: bool,
    /// A table's cells: `HPA checkout`, and `CPU 100%, target 50%`.
    #[serde(skip)]
    pub who: String,
    #[serde(skip)]
    pub why: String,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_one(count: &u32) -> bool {
    *count == 1
}

impl ChangeRow {
    /// Whether the next change starts from this one's count. If not, something happened in between.
    pub fn leads_to(&self, next: &Self) -> bool {
        may_be_same(self.to, next.from)
    }

    /// Where a chart has it, and at which count.
    pub fn point(&self) -> Option<(Moment, i32)> {
        self.place.zip(self.to)
    }
}

impl From<Change> for ChangeRow {
    fn from(change: Change) -> Self {
        let rounded = change.time.filter(|time| time.slack.as_secs() > 1);
        let bound = |stated: Option<Moment>, end: fn(Moment) -> Timestamp| {
            stated.map_or_else(|| rounded.filter(|time| time.timestamp().is_some()).map(end), Moment::timestamp)
        };
        Self {
            summary: sentence(&change),
            who: who(&change).unwrap_or_else(|| "unknown".to_owned()),
            why: why(&change),
            time: change.time.and_then(Moment::timestamp),
            earliest: bound(change.earliest, Moment::earliest),
            latest: bound(change.latest, Moment::latest),
            moment: change.time,
            place: change.place(),
            bounds: (change.earliest, change.latest),
            is_opening: change.is_opening(),
            actor: Some(change.actor).filter(|actor| *actor != Actor::default()),
            suspects: change.suspects,
            subject: change.subject,
            count: change.count,
            from: change.from,
            to: change.to,
            cause: change.cause,
            confidence: change.confidence,
            evidence: change.evidence,
        }
    }
}

/// `oncall@example.com scaled shop/web from 3 to 0 with kubectl scale.`
pub fn sentence(change: &Change) -> String {
    let subject = match change.subject.kind {
        Kind::Hpa | Kind::ScaledObject => "its target".to_owned(),
        _ => change.subject.to_string(),
    };
    let is_creation = change.cause == Cause::Created;
    let counts = match (change.from, change.to) {
        (_, Some(to)) if is_creation => format!(" at {}", words::count(to, "replica")),
        (Some(from), Some(to)) => format!(" from {from} to {to}"),
        (None, Some(to)) => format!(" to {to}"),
        (_, None) => String::new(),
    };
    let verb = if is_creation { "created" } else { "scaled" };
    let times = if change.count > 1 { format!(", {} times", change.count) } else { String::new() };
    let why = change.why.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
    let with = means(change).map(|means| format!(" with {means}")).unwrap_or_default();
    match (who(change), change.confidence) {
        (Some(who), Confidence::Possible) => {
            format!("{subject} was {verb}{counts}{times}, possibly by {who}{with}{why}.")
        }
        (Some(who), _) if is_only_a_tool(change) => format!("{subject} was {verb}{counts} with {who}{times}{why}."),
        (Some(who), _) => format!("{} {verb} {subject}{counts}{with}{times}{why}.", as_sentence(&who)),
        (None, _) if change.may_be_creation() => {
            format!("{subject} may have been scaled{counts}{times}, or created then.")
        }
        (None, Confidence::Possible) => format!("{subject} may have been {verb}{counts}{times}{why}."),
        (None, _) => format!("{subject} was {verb}{counts}{times}{why}."),
    }
}

/// Capitalises text that starts with [`who`], unless that is a name, which keeps its case.
pub fn as_sentence(text: &str) -> String {
    let starts_with_words = ["the ", "a ", "an ", "service account "].iter().any(|start| text.starts_with(start));
    if starts_with_words { words::capitalised(text) } else { text.to_owned() }
}

/// `at 07:37:08 UTC, 5s ago`, or the bounds that are known; for repeats, of the last.
pub fn when(change: &Change, clock: &Clock) -> Option<String> {
    let bound = |moment: Moment| match moment.basis {
        Basis::Dated => clock.time(moment.at),
        Basis::Clock | Basis::Age => clock.when(moment).trim_start_matches("at ").to_owned(),
    };
    match (change.time, change.earliest, change.latest) {
        (Some(time), ..) => Some(clock.when(time)),
        (_, Some(earliest), Some(latest)) if latest.basis == Basis::Dated => {
            Some(format!("between {} and {}", bound(earliest), bound(latest)))
        }
        (_, _, Some(latest)) if latest.at < clock.now => Some(format!("no later than {}", bound(latest))),
        (_, earliest, _) => earliest.map(|earliest| format!("after {}", bound(earliest))),
    }
}

/// The person where a person chose, else the object or program that did.
pub fn who(change: &Change) -> Option<String> {
    let via = change.actor.via.as_ref().map(named);
    let program = change.writer.map(|writer| writer.name.to_owned());
    if change.writer.is_some_and(|writer| !writer.is_run_by_hand) {
        return via.filter(|_| change.cause.is_autoscaler()).or(program);
    }
    via.or_else(|| user(&change.actor)).or(program).or_else(|| change.actor.tool.as_ref().map(ToString::to_string))
}

/// `alice@example.com (as bob@example.com)`
pub fn user(actor: &Actor) -> Option<String> {
    let user = actor.user.as_deref()?;
    let account = service_account(user).map(|(namespace, name)| format!("service account {namespace}/{name}"));
    let user = account.unwrap_or_else(|| user.to_owned());
    Some(match (&actor.person, &actor.impersonated) {
        (_, Some(other)) => format!("{user} (as {other})"),
        (Some(person), None) => format!("{person} (as {user})"),
        (None, None) => user,
    })
}

pub fn requester(request: &Caught) -> String {
    user(&request.actor).unwrap_or_else(|| "an unnamed user".to_owned())
}

/// `HPA web`
pub fn named(object: &ObjectRef) -> String {
    let noun = match &object.kind {
        Kind::CronHorizontalPodAutoscaler => "CronHPA",
        kind => kind.noun(),
    };
    format!("{noun} {}", object.name)
}

/// managedFields name a tool that someone ran, and not the someone.
fn is_only_a_tool(change: &Change) -> bool {
    change.actor.user.is_none()
        && change.actor.via.is_none()
        && change.writer.is_some_and(|writer| writer.is_run_by_hand)
}

/// The tool, where [`who`] is not the tool itself.
fn means(change: &Change) -> Option<&str> {
    match change.writer {
        _ if change.actor.user.is_none() && change.actor.via.is_none() => None,
        Some(writer) => writer.is_run_by_hand.then_some(writer.name),
        None => change.actor.tool.as_deref(),
    }
}

fn why(change: &Change) -> String {
    let parts = [
        (change.cause == Cause::Created).then_some("created"),
        means(change).filter(|_| change.cause != Cause::Created),
        change.may_be_creation().then_some("or created then"),
        change.is_reset_to_default.then_some("replicas removed"),
        change.why.as_deref(),
    ];
    itertools::join(parts.into_iter().flatten(), ", ")
}
