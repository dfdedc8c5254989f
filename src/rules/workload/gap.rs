//! What it would take to settle who changed the count, or whether anyone did.

use itertools::Itertools;

use super::{autoscalers, is_at_zero, rollout};
use crate::base::{Confidence, Gap, Kind, ObjectRef, Source};
use crate::history::{Cause, Change, writers};
use crate::objects::{Carrier, Event, Message, Outcome, Part, Requested, Verb, WorkloadMessage, Write};
use crate::rules::{Case, Context};

pub fn check(case: &Case<'_>, has_findings: bool) -> Option<Gap> {
    let (history, root) = (&case.history, &case.family.root);
    let audit_log = |summary: &str| Some(case.gap(Source::AuditLog, (case.asked.len() == 1).then_some(root), summary));
    let is_nameless = |change: &Change| {
        change.actor.user.is_none()
            && change.writer.is_none_or(|writer| writer.is_run_by_hand || change.confidence == Confidence::Possible)
    };
    // First pods are most likely the creation, and matter only where there is nothing else to tell.
    let has_more = has_findings || history.changes.len() > 1 || is_autoscaled(case);
    let skipped = usize::from(has_more && history.changes.first().is_some_and(Change::is_opening));
    let mut rescales = history.changes[skipped..].iter().filter(|change| change.cause != Cause::Created);
    if rescales.any(is_nameless) || (is_at_zero(case) && history.changes.is_empty()) {
        audit_log(&[why_nameless(case)].into_iter().chain(other_stories(case)).join(" "))
    } else if may_hide_changes(case) || rollout::is_in_doubt(case) {
        audit_log("Only the audit log can say for sure whether the count changed.")
    } else {
        // A custom kind's count is unknown also after a body that removes it.
        let lacks_bodies = case.evidence.writes_to(root).iter().any(|write| write.requested == Requested::Unknown);
        let is_bodiless = (lacks_bodies && history.rescales().any(|change| change.to.is_none()))
            || (!case.evidence.has_read(Source::Events) && last_bodiless_write(case, root).is_some());
        let summary = "The audit log has no request bodies here, so it shows who wrote but not what. Events would.";
        is_bodiless.then(|| case.gap(Source::Events, Some(root), summary))
    }
}

/// An HPA's log may speak of its target without naming the HPA.
fn is_autoscaled(case: &Case<'_>) -> bool {
    !autoscalers(&case.family).is_empty() || case.family.events().any(|event| matches!(event.message, Message::Hpa(_)))
}

/// The last update of the whole workload of which the audit log shows neither the request nor the result.
pub fn last_bodiless_write<'a>(context: &Context<'a>, workload: &ObjectRef) -> Option<&'a Write> {
    context.evidence.writes_to(workload).iter().rfind(|write| {
        (write.outcome, write.part, write.requested, write.result)
            == (Outcome::Done, Part::Main, Requested::Unknown, None)
            && !matches!(write.verb, Verb::Create | Verb::Delete)
            && !writers::is_follower(write)
            && context.window.contains(write.time)
    })
}

/// Of a workload that reports no new count, such as a StatefulSet, deleted pods are the only sign.
fn may_hide_changes(case: &Case<'_>) -> bool {
    let mut events = case.evidence.events_of(&case.family.root).iter();
    !case.evidence.has_read(Source::AuditLog)
        && autoscalers(&case.family).is_empty()
        && events.any(|event| matches!(event.message, Message::Workload(WorkloadMessage::PodDeleted { .. })))
        && case.family.root.kind.is_scalable()
}

fn why_nameless(case: &Case<'_>) -> &'static str {
    if case.evidence.has_read(Source::AuditLog) {
        "The audit log that was read lacks the write. It may cover other times or only one API server, or its policy may leave out /scale."
    } else {
        "Only the audit log can say who changed the count."
    }
}

/// Rare stories that leave the very events of a scale. Nothing points to them, so they lower no confidence.
fn other_stories(case: &Case<'_>) -> Option<&'static str> {
    const CUT: &str = "The events also fit a rollout whose other steps were cut from the list.";
    const CUT_OR_ORPHANED: &str = "The events also fit a rollout whose other steps were cut from the list, or a \
        Deployment that was deleted with --cascade=orphan and created again.";
    let family = &case.family;
    let has_second_source =
        family.replica_sets().next().is_some() || family.events().any(|event| event.carrier == Carrier::ControllerLog);
    if family.root.kind != Kind::Deployment || has_second_source {
        return None;
    }
    let is_resize = |event: &&Event| matches!(event.message, Message::Workload(WorkloadMessage::Resized { .. }));
    let oldest = case.evidence.events_of(&family.root).iter().find(is_resize)?;

    let mut inferred = case.history.changes.iter().filter(|change| change.is_inferred()).peekable();
    inferred.peek()?;
    if let Some((deployment, _)) = family.observed_count() {
        // Its count vouches for the end of the list, but not for the start, nor for what was worked out from sums.
        let is_at_edge = |change: &Change| change.time.is_none() || change.start() <= oldest.last;
        return (deployment.revision() != Some(1) && inferred.any(is_at_edge)).then_some(CUT);
    }
    let may_adopt_pods = |change: &Change| change.from != Some(0) && change.to != Some(0);
    Some(if oldest.subject_uid.is_none() && inferred.any(may_adopt_pods) { CUT_OR_ORPHANED } else { CUT })
}
