use itertools::Itertools;
use jiff::SignedDuration;
use serde_json::json;

use super::Autoscaler;
use crate::base::{Confidence, Moment, Origin};
use crate::history::writers::{self, Writer};
use crate::history::{Caught, Cause, Change};
use crate::objects::hpa::{Hpa, HpaMessage, RescaleReason};
use crate::objects::{Event, Message, Outcome, Part, Verb, Write};
use crate::report::{Bounds, Finding, changes, rule};

rule! {
    /// Someone moved `minReplicas` or `maxReplicas`, and the count followed.
    ///
    /// ## Why
    ///
    /// The HPA brings a count that is outside its bounds inside them at the next sync, without metrics, windows or
    /// rate limits. The events then name the HPA, though the decision was that of whoever edited it.
    ///
    /// ## Example
    ///
    /// ```text
    /// Normal  SuccessfulRescale  New size: 10; reason: Current number of replicas below Spec.MinReplicas
    /// ```
    ///
    /// ## Fix
    ///
    /// If it was not meant, set the bound back.
    pub static BOUNDS_CHANGED = "hpa-bounds-changed", Info;
}

/// A tightened bound acts at the next sync; a lowered minimum waits for the stabilization window.
const FOLLOWS_WITHIN: SignedDuration = SignedDuration::from_mins(6);
const NEXT_SYNC: SignedDuration = SignedDuration::from_secs(45);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    Min,
    Max,
}

impl Bound {
    fn field(self) -> &'static str {
        self.pick("minReplicas", "maxReplicas")
    }

    fn value_in(self, hpa: &Hpa) -> Option<i32> {
        self.pick(hpa.minimum(), hpa.maximum())
    }

    fn pick<T>(self, of_min: T, of_max: T) -> T {
        if self == Self::Min { of_min } else { of_max }
    }
}

/// One bound taking a new value.
struct Edit {
    bound: Bound,
    old: Option<i32>,
    new: i32,
    time: Option<Moment>,
    who: Option<String>,
    writer: Option<&'static Writer>,
    origin: Origin,
    confidence: Confidence,
}

/// The bounds as each audited write left them, without repeats.
fn audited<'a>(autoscaler: &Autoscaler<'a>) -> impl Iterator<Item = (&'a Write, (i32, i32))> {
    let states = autoscaler.case.evidence.hpa_states(autoscaler.id);
    let bounds = states.filter_map(|(write, hpa)| Some((write, hpa.bounds()?)));
    bounds.dedup_by(|a, b| a.1 == b.1)
}

/// For charts.
pub fn over_time(autoscaler: &Autoscaler<'_>) -> Vec<Bounds> {
    let subject = &autoscaler.case.family.root;
    let bounds = |since, (min, max)| Bounds { subject: subject.clone(), since, min, max };
    let mut all = audited(autoscaler).map(|(write, pair)| bounds(Some(write.time), pair)).collect_vec();
    if all.is_empty() {
        all.extend(autoscaler.hpa.as_ref().and_then(Hpa::bounds).map(|pair| bounds(None, pair)));
    }
    all
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let case = autoscaler.case;
    let own = case
        .history
        .changes
        .iter()
        .filter(|change| change.may_be_by_hpa(autoscaler.id) && change.time.is_some())
        .collect_vec();
    let followed = |edit: Edit| {
        let time = edit.time?.earliest();
        let next = own.get(own.partition_point(|change| change.time.map(Moment::latest) < Some(time)))?;
        (next.time?.at.duration_since(time) <= FOLLOWS_WITHIN && follows(next, &edit)).then_some((edit, *next))
    };
    let (edit, change) =
        audited_edits(autoscaler).into_iter().rev().find_map(followed).or_else(|| traced(autoscaler))?;
    // A scheduled scaler's edits have a rule of their own, and KEDA's only mirror its ScaledObject.
    if edit.writer.is_some_and(|writer| matches!(writer.cause, Cause::CronHpa | Cause::Keda)) {
        return None;
    }
    let (field, old, new) = (edit.bound.field(), edit.old, edit.new);
    let values = old.map_or_else(|| format!("to {new}"), |old| format!("from {old} to {new}"));
    let act = match &edit.who {
        Some(who) => format!("{who} moved {field} {values}"),
        None => format!("{field} was moved {values}"),
    };
    let summary = format!("{act}, and the HPA took {} to {}.", autoscaler.scaled(), change.to?);
    let is_latest = case.history.changes.last().is_some_and(|last| std::ptr::eq(last, change));
    // A bound that has moved again since is someone's later decision.
    let observed = autoscaler.hpa.as_ref().filter(|hpa| !hpa.meta.is_manifest());
    let last_audited = || audited(autoscaler).last().map(|(_, (min, max))| edit.bound.pick(min, max));
    let in_force = observed.and_then(|hpa| edit.bound.value_in(hpa)).or_else(last_audited);
    let undo = old
        .filter(|_| in_force.is_none_or(|value| value == new))
        .map(|old| autoscaler.patch(format!("Set {field} back to {old}."), &json!({field: old})).labelled("To undo"));
    let finding = autoscaler.finding(&BOUNDS_CHANGED, summary).at_most(edit.confidence).active(is_latest);
    let when = case.that_was(edit.time.or(change.time))?;
    Some(
        finding
            .fact("field", field)
            .fact("from", old)
            .fact("to", new)
            .say(when)
            .cite(edit.origin)
            .cite_all(change.evidence.first())
            .fixes(undo),
    )
}

/// Whether the count went to a bound that it had been beyond, or left one that had held it.
fn follows(change: &Change, edit: &Edit) -> bool {
    let is_raised = edit.old.map(|old| edit.new > old);
    let is_tightened = is_raised == Some(edit.bound == Bound::Min);
    let is_same_way = change.is_up().is_none_or(|is_up| Some(is_up) == is_raised);
    is_same_way && if is_tightened { change.to == Some(edit.new) } else { change.from == edit.old }
}

fn audited_edits(autoscaler: &Autoscaler<'_>) -> Vec<Edit> {
    let steps = audited(autoscaler)
        .tuple_windows()
        .filter(|(_, (write, _))| write.part == Part::Main && write.verb != Verb::Create);
    let edits = steps.flat_map(|((_, old), (write, new))| {
        let moved =
            [(Bound::Min, old.0, new.0), (Bound::Max, old.1, new.1)].into_iter().filter(|(_, old, new)| old != new);
        moved.map(|(bound, old, new)| Edit { old: Some(old), ..by_write(write, bound, new, Confidence::Confirmed) })
    });
    edits.collect()
}

fn by_write(write: &Write, bound: Bound, new: i32, confidence: Confidence) -> Edit {
    let (who, writer) = (changes::user(&Caught::of(write).actor), writers::of_write(write));
    let (time, origin) = (Some(Moment::dated(write.time)), write.origin.clone());
    Edit { bound, old: None, new, time, who, writer, origin, confidence }
}

/// Without the bodies of the writes: a rescale to a bound, just after something edited the HPA.
fn traced<'a>(autoscaler: &Autoscaler<'a>) -> Option<(Edit, &'a Change)> {
    let (evidence, changes) = (autoscaler.case.evidence, &autoscaler.case.history.changes);
    let (bound, new, time) = evidence.events_of(autoscaler.id).iter().rev().find_map(rescale_to_bound)?;
    let place = changes.iter().rposition(|change| change.to == Some(new) && change.may_be_by_hpa(autoscaler.id))?;
    let (before, change) = (changes[..place].last(), &changes[place]);
    let is_just_before =
        |then: Moment| then.shifted(-then.slack - time.slack).at <= time.at && then.is_near(time, NEXT_SYNC);
    // If the count had just been put outside the bounds, or is again and again, it was the count that moved.
    let is_answer = before.is_some_and(|before| before.cause != Cause::Hpa && before.time.is_some_and(is_just_before));
    if is_answer || change.count > 1 {
        return None;
    }
    let is_edit = |write: &&Write| write.part == Part::Main && write.outcome == Outcome::Done;
    let mut writes = evidence.writes_to(autoscaler.id).iter().filter(is_edit);
    let edit = match writes.rfind(|write| is_just_before(Moment::dated(write.time))) {
        Some(write) => (write.verb != Verb::Create).then(|| by_write(write, bound, new, Confidence::Likely)),
        None => by_metadata(autoscaler.hpa.as_ref()?, bound, new, is_just_before),
    };
    Some((edit?, change))
}

fn rescale_to_bound(event: &Event) -> Option<(Bound, i32, Moment)> {
    let Message::Hpa(HpaMessage::Rescaled { to, reason, .. }) = &event.message else { return None };
    let bound = match reason {
        RescaleReason::BelowMinimum => Bound::Min,
        RescaleReason::AboveMaximum => Bound::Max,
        _ => return None,
    };
    Some((bound, *to, event.last?))
}

/// From a managedFields entry of the right time, or a last apply that had another value.
fn by_metadata(hpa: &Hpa, bound: Bound, new: i32, is_just_before: impl Fn(Moment) -> bool + Copy) -> Option<Edit> {
    if hpa.meta.created.is_none_or(is_just_before) || bound.value_in(hpa) != Some(new) {
        return None;
    }
    let applied = hpa.applied_bounds.as_ref();
    let old = applied.and_then(|applied| bound.pick(Some(applied.minimum()), applied.max)).filter(|old| *old != new);
    let owners = hpa.bound_owners.iter().filter(|owner| bound.pick(owner.owns_min, owner.owns_max));
    let owner = owners.map(|owner| &owner.entry).find(|owner| owner.time.is_some_and(is_just_before));
    let origin = owner.map(|owner| &owner.origin).or(old.and(applied).map(|applied| &applied.origin))?.clone();
    let writer = owner.and_then(writers::of_field_owner);
    let who = writer.map(|writer| {
        if writer.is_run_by_hand { format!("someone, with {},", writer.name) } else { writer.name.to_owned() }
    });
    let time = owner.and_then(|owner| owner.time);
    Some(Edit { bound, old, new, time, who, writer, origin, confidence: Confidence::Likely })
}
