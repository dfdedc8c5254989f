//! The answer for a subject in which no rule finds anything.

use super::remade_pods;
use crate::base::{Confidence, Kind, Moment, ObjectRef, Source, Window, shell, words};
use crate::evidence::Family;
use crate::history::{Caught, Cause, Change, deletion, moves};
use crate::objects::Carrier;
use crate::report::{Block, Fix, Statement, changes};
use crate::rules::Context;

pub fn last_word(context: &Context<'_>, subject: &ObjectRef, changes: &[&Change]) -> Statement {
    let last = changes.last().copied();
    let last_move = || last.filter(|last| last.cause != Cause::Created).or_else(|| moves(changes).pop());
    (without_count(context, subject).map(|statement| gone(context, subject).unwrap_or(statement)))
        .or_else(|| deleted(context, subject))
        .or_else(|| deleted_in_log(context, subject, last))
        .or_else(|| gone(context, subject))
        .or_else(|| last_move().map(|last| changed(context, last)))
        .unwrap_or_else(|| unchanged(context, subject, last))
}

fn without_count(context: &Context<'_>, subject: &ObjectRef) -> Option<Statement> {
    let (summary, how) = match subject.kind {
        Kind::DaemonSet => (
            format!("{subject} is a DaemonSet: it has no replica count, and runs one pod on each node that suits it."),
            "Its pods come and go with nodes, their labels and their taints, against its nodeSelector, affinity and tolerations.",
        ),
        Kind::Job => (
            format!(
                "{subject} is a Job: it has no replica count, and runs up to spec.parallelism pods until spec.completions succeed."
            ),
            "It has no running pods once it has finished or failed, or while spec.suspend is true.",
        ),
        Kind::CronJob => (
            format!("{subject} is a CronJob: it has no replica count, and starts a Job at each time in spec.schedule."),
            "Each Job's spec.parallelism sets its pods, and spec.concurrencyPolicy whether Jobs overlap.",
        ),
        Kind::Pod if context.evidence.objects_named(subject).any(|pod| pod.meta().controller.is_absent()) => {
            (format!("Pod {subject} has no controller, so nothing scales or replaces it."), "It was created directly.")
        }
        Kind::Pod => (
            format!("The evidence does not show what controls pod {subject}."),
            "Add the pod as YAML or JSON, or --live.",
        ),
        _ => return None,
    };
    Some(Statement { detail: vec![Block::Text(how.to_owned())], ..Statement::new(summary) })
}

fn deleted(context: &Context<'_>, subject: &ObjectRef) -> Option<Statement> {
    let last = deletion::final_deletion(context.evidence, subject);
    let deletion = Caught::of(last.filter(|last| context.window.contains(last.time))?);
    let who = changes::user(&deletion.actor)?;
    let when = context.clock.when(Moment::dated(deletion.time));
    Some(Statement {
        confidence: Some(Confidence::Confirmed),
        detail: vec![Block::Text(format!("That was {when}. The log does not show it being created again."))],
        evidence: vec![deletion.origin],
        ..Statement::new(changes::as_sentence(&format!("{who} deleted {subject}.")))
    })
}

fn deleted_in_log(context: &Context<'_>, subject: &ObjectRef, last: Option<&Change>) -> Option<Statement> {
    let family = context.evidence.family(subject);
    let (time, origin) = deletion::logged_deletions(&family).next_back()?;
    let is_last_sign = family.observed_count().is_none()
        && last.and_then(Change::place).is_none_or(|changed| changed.at < time.at)
        && context.window.contains(time.at);
    is_last_sign.then(|| Statement {
        confidence: Some(Confidence::Confirmed),
        detail: vec![Block::Text(format!(
            "That was {}. It may have been created again since.",
            context.clock.when(time)
        ))],
        evidence: vec![origin.clone()],
        ..Statement::new(format!("{subject} was deleted."))
    })
}

/// Events outlive their object.
fn gone(context: &Context<'_>, subject: &ObjectRef) -> Option<Statement> {
    let evidence = context.evidence;
    let is_missing = evidence.cluster().is_live && evidence.objects_named(subject).next().is_none();
    let listing = evidence.listing(&subject.kind, subject.namespace()).filter(|_| is_missing)?;
    Some(Statement {
        confidence: Some(Confidence::Confirmed),
        detail: vec![Block::Text("Only records of it remain.".to_owned())],
        evidence: vec![listing.origin.clone()],
        ..Statement::new(format!("{subject} no longer exists."))
    })
}

fn changed(context: &Context<'_>, last: &Change) -> Statement {
    let scope = if context.window.until.is_some() { "before --until" } else { "seen" };
    let when = changes::when(last, context.clock).map(|when| match last.count {
        1 => format!("That was {when}, and is the last change {scope}."),
        _ => format!("The last change {scope} was {when}."),
    });
    Statement {
        confidence: Some(last.confidence),
        detail: when.into_iter().map(Block::Text).collect(),
        evidence: last.evidence.clone(),
        ..Statement::new(changes::sentence(last))
    }
}

fn unchanged(context: &Context<'_>, subject: &ObjectRef, creation: Option<&Change>) -> Statement {
    let evidence = context.evidence;
    let family = evidence.family(subject);
    let observed = family.observed_count();
    let hidden = super::gap::last_bodiless_write(context, subject)
        .filter(|_| family.events().all(|event| event.carrier == Carrier::AuditLog));
    let is_unreported = !reports_count(&subject.kind)
        && (subject.kind.is_scalable() || observed.is_some())
        && !evidence.has_read(Source::AuditLog)
        && observed.is_none_or(|(workload, _)| workload.meta.generation != Some(1));
    let summary = match observed {
        None if hidden.is_some() => format!("The audit log does not show whether the count of {subject} changed."),
        None if is_unreported => format!("These records do not show whether the count of {subject} changed."),
        Some((_, count)) if is_unreported => {
            format!(
                "{subject} is at {}. These records do not show whether that changed.",
                words::count(count, "replica")
            )
        }
        Some((_, count)) => {
            format!("{subject} is at {}, and the evidence shows no change to that.", words::count(count, "replica"))
        }
        None => format!("The evidence shows no change to the count of {subject}."),
    };
    let told_creation = creation.filter(|creation| hidden.is_none() && creation.actor.user.is_some());
    let caveat = match hidden {
        Some(write) => format!(
            "The last write that may have changed it came from {}, {}.",
            changes::requester(&Caught::of(write)),
            context.clock.when(Moment::dated(write.time))
        ),
        None => told_creation.map_or_else(|| reach(context, &family, creation), changes::sentence),
    };
    let evidence = observed.map(|(workload, _)| workload.meta.cite("spec.replicas")).into_iter().collect();
    let mut statement = Statement { detail: vec![Block::Text(caveat)], evidence, ..Statement::new(summary) };
    statement.tells_creation = told_creation.is_some();
    statement.detail.splice(..0, remade_pods(context, &family).map(Block::Text));
    if let Some(hpa) = unseen_hpa(context, &family) {
        let name = changes::named(hpa);
        statement.detail.push(Block::Text(format!("{name} targets it, and whether that works now was not seen.")));
        let look = Fix::new("Ask the cluster about the HPA.").labelled("To find out");
        statement.fixes.push(look.run(shell::whyscale(None, hpa, &[])));
    }
    statement
}

/// A broken HPA changes nothing either.
fn unseen_hpa<'a>(context: &Context<'_>, family: &'a Family<'_>) -> Option<&'a ObjectRef> {
    let evidence = context.evidence;
    deletion::standing_hpas(family).filter(|id| **id != family.root && !evidence.cluster().is_live).find(|id| {
        evidence.objects_named(id).all(|hpa| hpa.meta().is_manifest())
            && family.workload().is_none_or(|workload| !workload.meta.is_manifest())
    })
}

/// How far back the records would have shown a change.
fn reach(context: &Context<'_>, family: &Family<'_>, creation: Option<&Change>) -> String {
    let kind = &family.root.kind;
    let is_untouched = family.observed_count().is_some_and(|(workload, _)| workload.meta.generation == Some(1));
    let text = match creation {
        Some(_) => "The records reach back to its creation.",
        None if context.window != Window::default() => "Only the time between --since and --until was looked at.",
        None if is_untouched => "Its spec has not changed since it was created: it is still at generation 1.",
        None if context.evidence.has_read(Source::AuditLog) => {
            "An earlier change would lie before the start of the audit log."
        }
        None if family.workload().is_some_and(|workload| workload.meta.is_manifest()) => {
            "A manifest says what is meant, not what happened. Add --live, or events."
        }
        None if !reports_count(kind) => {
            return format!("A {kind} reports no event for a new count, so a change may show only in the audit log.");
        }
        None if !context.evidence.has_read(Source::Events) => {
            "No events were read, which would show a change in the last hour."
        }
        None => "Events last about an hour, so an earlier change would show only in the audit log.",
    };
    text.to_owned()
}

/// Whether a new count leaves an event on an object of this kind.
fn reports_count(kind: &Kind) -> bool {
    matches!(kind, Kind::Deployment | Kind::Rollout | Kind::DeploymentConfig | Kind::Hpa | Kind::ScaledObject)
}
