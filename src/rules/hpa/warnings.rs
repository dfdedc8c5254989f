//! Gathers the controller's failures from an HPA's conditions, warnings and audited status, and judges which still hold.
//!
//! A warning outlives its cause by an hour, and a condition that a sync did not reach keeps its old value.

use std::mem::discriminant;

use itertools::Itertools;
use jiff::SignedDuration;

use super::trouble::{REPEATED_WITHIN, Trouble};
use crate::base::time::Basis;
use crate::base::{Moment, ObjectRef, Origin, may_be_same};
use crate::evidence::Evidence;
use crate::objects::hpa::{Ability, Activity, Failure, Hpa, HpaMessage, Metric, MetricFailure, RescaleReason};
use crate::objects::{Carrier, Event, Message, Outcome, Part, Verb};

/// Three reports missed in a row.
const SILENCE_THAT_ENDS: SignedDuration = SignedDuration::from_mins(15);
/// Failures further apart than this, on average, have many good syncs between them.
const SPORADIC: SignedDuration = SignedDuration::from_mins(2);
const MOST_KINDS: usize = 32;

/// The conditions' failure, then the events', newest first.
pub fn troubles(evidence: &Evidence, id: &ObjectRef, hpa: Option<&Hpa>, target: Option<&ObjectRef>) -> Vec<Trouble> {
    let mut troubles = Vec::from_iter(hpa.and_then(from_conditions));
    let mut later_rescale = None;
    // The conditions that were seen are the later word.
    let audited = from_audit_log(evidence, id).filter(|_| hpa.is_none_or(|hpa| !hpa.status.shows_health()));
    for event in events(evidence, id, hpa, target, audited.as_ref()).into_iter().rev() {
        let (failure, is_partial) = match &event.message {
            Message::Hpa(HpaMessage::Failed { failure, is_partial }) => (failure, *is_partial),
            Message::Hpa(HpaMessage::Rescaled { reason, .. }) => {
                later_rescale = later_rescale.or(Some(reason));
                continue;
            }
            _ => continue,
        };
        let is_disproved = later_rescale.is_some_and(|reason| disproves(reason, failure));
        let has_grown = !is_disproved && matches!(later_rescale, Some(RescaleReason::AboveTarget(_)));
        let is_partial = has_grown.then_some(true).or(is_partial);
        let is_fresh = !is_disproved && !is_silent(evidence, event);
        let is_fuller = |known: &Trouble| is_fresh && says_more(failure, &known.failure);
        if let Some(known) = troubles.iter_mut().find(|known| is_repeat(&known.failure, failure) || is_fuller(known)) {
            if is_fuller(known) {
                (known.failure, known.origin) = (failure.clone(), event.origin.clone());
            }
            known.is_partial = known.is_partial.or(is_partial.filter(|_| is_fresh || !known.may_hold()));
            count_warning(known, event, failure);
        } else if troubles.len() < MOST_KINDS {
            let is_over = is_disproved || troubles.iter().any(|later| replaces(&later.failure, failure));
            let active = if is_over { Some(false) } else { still_holds(evidence, hpa, event, failure) };
            let mut trouble = Trouble { is_partial, ..Trouble::new(failure.clone(), event.origin.clone(), active) };
            count_warning(&mut trouble, event, failure);
            troubles.push(trouble);
        }
    }
    troubles
}

/// Oldest first, without those of an earlier HPA of the same name. The errors in a log name the target.
fn events<'a>(
    evidence: &'a Evidence,
    id: &ObjectRef,
    hpa: Option<&Hpa>,
    target: Option<&ObjectRef>,
    audited: Option<&'a Event>,
) -> Vec<&'a Event> {
    let uid = hpa.and_then(|hpa| hpa.meta.uid.as_ref());
    let is_own = |event: &&Event| may_be_same(event.subject_uid.as_ref(), uid);
    let of_target = target.filter(|target| *target != id).into_iter().flat_map(|target| evidence.events_of(target));
    let is_no_later = |a: &&Event, b: &&Event| a.last.map(|last| last.at) <= b.last.map(|last| last.at);
    let own = evidence.events_of(id).iter().filter(is_own);
    own.merge_by(of_target, is_no_later).merge_by(audited, is_no_later).collect()
}

/// The failure in the last status that an audit log has, unless the HPA has since been given other work.
fn from_audit_log(evidence: &Evidence, id: &ObjectRef) -> Option<Event> {
    let done = evidence.writes_to(id).iter().rev().filter(|write| write.outcome == Outcome::Done);
    let of_this_life = done.take_while(|write| !matches!(write.verb, Verb::Create | Verb::Delete));
    let mut shown = of_this_life.filter_map(|write| Some((write, write.hpa_left()?))).peekable();
    let (_, latest) = *shown.peek()?;
    let (write, hpa) = shown.find(|(write, _)| write.part == Part::Status)?;
    let is_alike = hpa.target == latest.target
        && hpa.metrics.iter().map(|metric| &metric.id).eq(latest.metrics.iter().map(|metric| &metric.id));
    let Trouble { failure, origin, .. } = from_conditions(hpa).filter(|_| is_alike)?;
    let time = Some(Moment::dated(write.time));
    Some(Event {
        subject: id.clone(),
        subject_uid: hpa.meta.uid.clone(),
        message: Message::Hpa(HpaMessage::Failed {
            failure,
            is_partial: hpa.metrics.iter().any(Metric::is_read).then_some(true),
        }),
        first: time,
        last: time,
        count: 1,
        is_combined: false,
        carrier: Carrier::Status,
        origin: Origin { line: write.origin.line, ..origin },
    })
}

/// An event counts one wording, and a message that names a pod has many.
fn is_sporadic(event: &Event, failure: &Failure) -> bool {
    use MetricFailure::{ApiDown, NoReadyPods, NoSamples, NoSuchMetric};
    let period = || event.first?.age(event.last?.at).checked_div(i32::try_from(event.count).ok()?);
    matches!(failure, Failure::Metric(_, ApiDown | NoReadyPods | NoSamples | NoSuchMetric))
        && period().is_some_and(|period| period > SPORADIC)
}

fn count_warning(known: &mut Trouble, event: &Event, failure: &Failure) {
    known.is_sporadic = (known.is_sporadic || known.count == 0) && is_sporadic(event, failure);
    let is_line = event.carrier == Carrier::ControllerLog;
    known.count = if is_line { known.count.saturating_add(1) } else { known.count.max(event.count) };
    known.first = [known.first, event.first].into_iter().flatten().min();
    known.last = known.last.or(event.last);
}

fn from_conditions(hpa: &Hpa) -> Option<Trouble> {
    let (ability, activity) = (hpa.status.ability.as_ref(), hpa.status.activity.as_ref());
    let (failure, condition) = match (ability.map(|said| &said.meaning), activity.map(|said| &said.meaning)) {
        (Some(Ability::Failed(failure)), _) => (failure, &ability?.condition),
        (_, Some(Activity::Failed(failure))) => (failure, &activity?.condition),
        _ => return None,
    };
    // A rescale in the last sync corrected the bounds, and never reached the failing step.
    let is_fresh = ability.is_none_or(|ability| ability.meaning != Ability::Rescaled);
    Some(Trouble::new(failure.clone(), condition.cite(&hpa.meta), is_fresh.then_some(true)))
}

/// Whether both are failures to read the scale, to write it, or to read one metric.
fn is_of_one_step(a: &Failure, b: &Failure) -> bool {
    use Failure::{KindNotServed, NoScale, ScaleUnreadable, ScaleUnwritable, TargetNotFound, WriteConflict};
    let is_of_reading =
        |failure| matches!(failure, &(TargetNotFound(_) | KindNotServed { .. } | NoScale | ScaleUnreadable(_)));
    match (a, b) {
        (Failure::Metric(a, _), Failure::Metric(b, _)) => a.may_be(b),
        (ScaleUnwritable(_) | WriteConflict(_), ScaleUnwritable(_) | WriteConflict(_)) => true,
        _ => is_of_reading(a) && is_of_reading(b),
    }
}

/// Whether a warning has what was cut off a later message about the same step.
fn says_more(warned: &Failure, known: &Failure) -> bool {
    let names_container = |failure: &Failure| match failure {
        Failure::Metric(_, MetricFailure::MissingRequest { container, .. }) => Some(container.is_some()),
        _ => None,
    };
    let adds_cause = known.is_unstated() && !warned.is_unstated();
    let adds_container = (names_container(known), names_container(warned)) == (Some(false), Some(true));
    is_of_one_step(known, warned) && (adds_cause || adds_container)
}

/// A warning that states no cause is taken for a repeat of one that does.
fn is_repeat(known: &Failure, warned: &Failure) -> bool {
    match (known, warned) {
        _ if warned.is_unstated() => is_of_one_step(known, warned),
        (Failure::Metric(a, cause), Failure::Metric(b, other)) => {
            a.may_be(b) && discriminant(cause) == discriminant(other)
        }
        _ => discriminant(known) == discriminant(warned),
    }
}

/// A sync has one outcome, except that each metric may fail in its own way.
fn replaces(later: &Failure, earlier: &Failure) -> bool {
    match (later, earlier) {
        (Failure::Metric(a, _), Failure::Metric(b, _)) => a.may_be(b),
        (Failure::ScaleUnwritable(_) | Failure::WriteConflict(_), Failure::Metric(..)) => false,
        _ => true,
    }
}

fn disproves(rescale: &RescaleReason, failure: &Failure) -> bool {
    match (rescale, failure) {
        (RescaleReason::AboveTarget(driver), Failure::Metric(metric, _)) => driver.may_be(metric),
        (RescaleReason::AllBelowTarget | RescaleReason::AboveTarget(_), _) => true,
        (_, Failure::Metric(..) | Failure::BadSelector | Failure::SharedPods(_)) => false,
        _ => true,
    }
}

/// For a warning that nothing later contradicts, and that the conditions do not repeat.
fn still_holds(evidence: &Evidence, hpa: Option<&Hpa>, event: &Event, failure: &Failure) -> Option<bool> {
    let is_recent = !is_silent(evidence, event);
    let concerned = hpa.into_iter().flat_map(|hpa| &hpa.metrics).filter(|metric| match failure {
        Failure::Metric(id, _) => metric.id.may_be(id),
        _ => true,
    });
    let readings = concerned.map(|metric| &metric.current).filter(|current| !current.is_unknown()).collect_vec();
    let is_unread = readings.iter().any(|current| current.is_absent());

    let status = hpa.map(|hpa| &hpa.status).filter(|status| status.shows_health());
    match status {
        // The conditions name one failure at most, so only another metric's can still stand beside them.
        Some(status) => {
            let is_disabled = status.activity.as_ref().is_some_and(|said| said.meaning == Activity::Disabled);
            Some(matches!(failure, Failure::Metric(..)) && is_unread && !is_disabled && is_recent)
        }
        None if is_unread => is_recent.then_some(true),
        None if !is_recent || !readings.is_empty() => Some(false),
        None => {
            let last = event.last.filter(|last| has_known_age(evidence, *last))?;
            (!is_sporadic(event, failure) || last.age(evidence.now()) <= REPEATED_WITHIN).then_some(true)
        }
    }
}

/// Whether it has not been repeated for long, by the present or else by the end of its source.
fn is_silent(evidence: &Evidence, event: &Event) -> bool {
    // A status is written only when it changes.
    event.last.filter(|_| event.carrier != Carrier::Status).is_some_and(|last| {
        let end =
            if has_known_age(evidence, last) { Some(evidence.now()) } else { evidence.end_of(event.carrier.source()) };
        end.is_some_and(|end| last.age(end) >= SILENCE_THAT_ENDS)
    })
}

/// `--now` is not enough: that a file lacks a repeat says nothing of the time since it was saved.
fn has_known_age(evidence: &Evidence, moment: Moment) -> bool {
    moment.basis == Basis::Age || evidence.cluster().is_live
}
