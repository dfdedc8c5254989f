use itertools::Itertools;
use jiff::SignedDuration;

use super::Keda;
use super::fallback::{FALLBACK, Fallback};
use crate::base::{Confidence, Kind, Origin, shell};
use crate::history::Cause;
use crate::objects::writers::{Fault, KedaMessage, ScaledObject, Trigger, WriterMessage};
use crate::objects::{Event, Message};
use crate::report::{Block, Finding, Fix, Severity, rule};
use crate::rules::hpa;

rule! {
    /// A ScaledObject cannot read its trigger.
    ///
    /// ## Why
    ///
    /// KEDA cannot reach the queue or server, may not log in, or refuses the trigger's settings. Without a fallback
    /// the count stays where it is. `Active=False` and the HPA's `<unknown>` are side effects, and do not mean that
    /// there is no work.
    ///
    /// ## Example
    ///
    /// ```text
    /// Warning  KEDAScalerFailed  error establishing connection to RabbitMQ: username or password not allowed
    /// ```
    ///
    /// ## Fix
    ///
    /// Go by the error: start the trigger's server, or correct its address or the Secret of its TriggerAuthentication.
    pub static TRIGGER_FAILING = "keda-trigger-failing", Error;
}

/// Many polls, so that an error this old is no longer being repeated.
const STALE: SignedDuration = SignedDuration::from_mins(10);

pub fn check(keda: &Keda<'_>) -> Vec<Finding> {
    let error = last_error(keda);
    let fallback = Fallback::of(keda);
    let failing = failing(keda, error.as_ref(), fallback.as_ref());
    let fallback = fallback.map(|fallback| fallback.finding(keda, error.as_ref(), failing.is_some()));
    let findings = failing.into_iter().chain(fallback);
    findings.map(|finding| if finding.is_over() { finding } else { with_symptoms(finding, keda) }).collect()
}

pub struct Error<'a> {
    event: &'a Event,
    text: &'a str,
    /// `cannot read its trigger`
    problem: String,
    advice: &'static str,
}

/// A trigger's own error comes first: KEDA follows it with a general one.
fn last_error<'a>(keda: &Keda<'a>) -> Option<Error<'a>> {
    const MEND_TRIGGER: &str =
        "Go by the error: the trigger's server may be down, or its address, settings or login may be wrong.";
    let of_trigger = |message: &'a KedaMessage| match message {
        KedaMessage::TriggerFailed { trigger, error, .. } => {
            Some((error, cannot_read(keda, trigger.as_deref()), MEND_TRIGGER))
        }
        _ => None,
    };
    let general = |message: &'a KedaMessage| match message {
        KedaMessage::CheckFailed { error } => {
            Some((error, "was refused by KEDA".to_owned(), "Correct what the error names."))
        }
        KedaMessage::WriteFailed { error } => {
            Some((error, "could not write the count".to_owned(), "Read KEDA's log for what refused the write."))
        }
        _ => None,
    };
    let (event, (text, problem, advice)) = keda.last_said(of_trigger).or_else(|| keda.last_said(general))?;
    Some(Error { event, text, problem, advice })
}

/// Whether KEDA has reported an error of a trigger, and not only of the object as a whole.
pub fn blames_a_trigger(keda: &Keda<'_>) -> bool {
    keda.said.iter().any(|(_, message)| matches!(message, KedaMessage::TriggerFailed { .. }))
        || keda.observed().is_some_and(|object| object.failures > Some(0) || object.fault == Some(Fault::Trigger))
}

pub fn cannot_read(keda: &Keda<'_>, named: Option<&str>) -> String {
    let only = keda
        .object
        .and_then(|object| object.triggers.iter().filter(|trigger| !trigger.is_resource()).exactly_one().ok());
    let name = only.map(|only| only.scaler.as_str()).or(named);
    name.map_or("cannot read a trigger".to_owned(), |name| format!("cannot read its {name} trigger"))
}

fn failing(keda: &Keda<'_>, error: Option<&Error<'_>>, fallback: Option<&Fallback>) -> Option<Finding> {
    let unready = keda.observed().filter(|object| object.fault.is_some());
    let unready = unready.and_then(|object| Some((object.condition("Ready")?, object)));
    let counted = keda.observed().filter(|object| object.failures > Some(0));
    let active = match error {
        _ if unready.is_some() || counted.is_some() => Some(true),
        Some(_) if fallback.is_some() => Some(true),
        Some(error) => has_stopped(keda, error).then_some(false),
        None => return None,
    };
    let is_trigger = unready.is_none_or(|(_, object)| object.fault == Some(Fault::Trigger));
    let problem = match error {
        Some(error) => error.problem.clone(),
        None if is_trigger => cannot_read(keda, None),
        None => "is not ready".to_owned(),
    };
    let is_lasting = |message: &KedaMessage| {
        matches!(
            message,
            KedaMessage::TriggerFailed { was_cut_off: false, .. }
                | KedaMessage::CheckFailed { .. }
                | KedaMessage::WriteFailed { .. }
        )
    };
    let may_be_harmless = active.is_none() && !keda.said.iter().any(|(_, message)| is_lasting(message));
    let summary = match active {
        _ if may_be_harmless => {
            format!("{} had a read of a trigger cut off, which any edit of it may cause.", keda.name())
        }
        Some(false) => format!("{} had an error, which has stopped.", keda.name()),
        _ if let Some(fallback) = fallback => format!("{} {problem}{}.", keda.name(), fallback.outcome(keda)),
        _ => format!("{} {problem}{}.", keda.name(), outcome(keda, error, is_trigger)),
    };
    let stated = unready.filter(|(ready, _)| error.is_none() && !ready.message.is_empty());
    let finding = TRIGGER_FAILING
        .finding(keda.id, summary)
        .active(active)
        .at_most(if error.is_some() || is_trigger { Confidence::Confirmed } else { Confidence::Likely })
        .show(stated.map(|(ready, _)| Block::Text(format!("KEDA says: {}", ready.message))))
        .cite_all(&unready.map(|(ready, object)| ready.cite(&object.meta)))
        .cite_all(&counted.map(cite_failures));
    if may_be_harmless {
        let advice = "If it goes on between edits, see why the trigger's server answers slowly.";
        let finding = finding.severity(Severity::Warning).at_most(Confidence::Possible);
        return Some(Finding { fixes: vec![Fix::new(advice)], ..with_error(finding, keda, error) });
    }
    Some(match fallback {
        Some(fallback) => fallback.tell(keda, error, finding).explains(&FALLBACK),
        None => with_error(finding, keda, error),
    })
}

pub fn cite_failures(object: &ScaledObject) -> Origin {
    object.meta.cite("status.health").saying(&format!("numberOfFailures: {}", object.failures.unwrap_or_default()))
}

/// Where the status shows no failure: whether something shows that the error is over.
fn has_stopped(keda: &Keda<'_>, error: &Error<'_>) -> bool {
    let is_stale = error.event.last.is_some_and(|last| last.age(keda.case.clock.now) > STALE);
    let is_only_trigger_active =
        |object: &ScaledObject| object.holds("Active") == Some(true) && object.triggers.len() <= 1;
    // KEDA may call an object ready between two failures of its trigger.
    let is_of_set_up =
        matches!(error.event.message, Message::Writer(WriterMessage::Keda(KedaMessage::CheckFailed { .. })));
    keda.observed().is_some_and(|object| is_stale || is_only_trigger_active(object))
        || keda.has_said_since(error.event, |message| matches!(message, KedaMessage::Scaled { .. }))
        || (is_stale || is_of_set_up) && keda.has_said_since(error.event, |message| *message == KedaMessage::Ready)
}

/// `, so shop/web is stuck at 2`
fn outcome(keda: &Keda<'_>, error: Option<&Error<'_>>, is_trigger: bool) -> String {
    let began = error.and_then(|error| error.event.first.or(error.event.last));
    let rescaled = keda.case.history.rescales().next_back().filter(|last| {
        last.cause == Cause::Hpa
            && last.time.zip(began).is_some_and(|(time, began)| time.basis == began.basis && time.at > began.at)
    });
    // A fallback or another trigger may still move it.
    let may_move = keda.object.is_none_or(|object| object.fallback.is_some() || object.triggers.len() != 1);
    match keda.count() {
        _ if keda.id.kind == Kind::ScaledJob => ", so it may start no Jobs".to_owned(),
        _ if is_trigger && keda.object.is_some_and(|object| object.triggers.len() > 1) => {
            format!(", so {} cannot scale down", keda.workload())
        }
        _ if let Some(to) = rescaled.and_then(|last| last.to) => {
            let guess = if keda.object.is_none() { ", which may be its fallback count" } else { "" };
            format!(". Its HPA has since set {to}{guess}")
        }
        Some(count) if may_move => format!(", so {} may be stuck at {count}", keda.workload()),
        None if may_move => ", so it may not scale".to_owned(),
        Some(count) => format!(", so {} is stuck at {count}", keda.workload()),
        None => ", so it does not scale".to_owned(),
    }
}

pub fn with_error(finding: Finding, keda: &Keda<'_>, error: Option<&Error<'_>>) -> Finding {
    let finding = finding.related([&keda.case.family.root]);
    let Some(error) = error else {
        let describe = shell::kubectl_on(keda.id, "describe", &[]);
        return finding.fix(Fix::new("Read the error in its events, and correct what that names.").run(describe));
    };
    let when = error.event.last.map(|last| format!(", {}", keda.case.clock.when(last))).unwrap_or_default();
    finding
        .say(format!("The last error{when}: {}", error.text))
        .fact("error", error.text)
        .cite(error.event.origin.clone())
        .fix(Fix::new(error.advice))
}

fn with_symptoms(finding: Finding, keda: &Keda<'_>) -> Finding {
    // With a trigger of its own to blame, the HPA's failure to read that trigger's metric is no second problem.
    let has_resource_trigger = keda.object.is_some_and(|object| object.triggers.iter().any(Trigger::is_resource));
    let finding = finding.explains(&hpa::NO_METRIC_DATA).explains(&hpa::SCALE_DOWN_BLOCKED);
    if has_resource_trigger { finding } else { finding.explains(&hpa::METRICS_API_UNAVAILABLE) }
}
