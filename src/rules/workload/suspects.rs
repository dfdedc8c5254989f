//! Who did not change the count.

use foldhash::HashSet;
use itertools::Itertools;

use super::{PODS_NOT_CREATED, PODS_NOT_READY, ROLLOUT_STUCK, autoscalers, is_at_zero};
use crate::base::{Confidence, Kind};
use crate::history::{Attempt, Caught, Cause, Change, Miss};
use crate::objects::hpa::Hpa;
use crate::objects::{Carrier, Message, Outcome, Part, WorkloadMessage};
use crate::report::{Finding, changes};
use crate::rules::{Case, Diagnosis};

const ATTEMPTS_SHOWN: usize = 5;

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let last = case.history.changes.last();
    clear_attempts(case, out);
    clear_replica_set_scaling(case, out);
    // Beside missing or unready pods, these would read as causes of that.
    let is_about_pods = |finding: &Finding| {
        finding.stands()
            && !finding.is_aside
            && [&PODS_NOT_CREATED, &PODS_NOT_READY, &ROLLOUT_STUCK].contains(&finding.rule)
    };
    let is_open = |last: &Change| last.cause == Cause::Unknown && last.confidence > Confidence::Possible;
    if last.map_or(is_at_zero(case), is_open) && !out.findings.iter().any(is_about_pods) {
        clear_usual_suspects(case, last, out);
    }
}

/// Requests that look guilty in the log. Programs' retries and routine dry runs are noise.
fn clear_attempts(case: &Case<'_>, out: &mut Diagnosis) {
    let is_retry = |attempt: &Attempt| {
        attempt.miss == Miss::Refused(409)
            && attempt.request.actor.user.as_ref().is_some_and(|user| user.starts_with("system:"))
    };
    let culprits = case.history.rescales().filter_map(|change| change.actor.user.as_ref()).collect::<HashSet<_>>();
    let is_cleared = |attempt: &&Attempt| {
        !is_retry(attempt) && attempt.request.actor.user.as_ref().is_none_or(|user| !culprits.contains(user))
    };
    let latest = case
        .history
        .attempts
        .iter()
        .rev()
        .filter(is_cleared)
        .unique_by(|attempt| (&attempt.request.actor.user, attempt.miss));
    for attempt in latest.take(ATTEMPTS_SHOWN).collect_vec().into_iter().rev() {
        let what = match (attempt.miss, attempt.asked_for) {
            (Miss::DryRun, _) => "a dry run".to_owned(),
            (Miss::Refused(code), _) => format!("refused ({code})"),
            (Miss::AlreadyThere, Some(count)) => format!("asked for {count} when it already was"),
            (Miss::AlreadyThere, None) => "changed nothing, as no ReplicaSet moved".to_owned(),
        };
        let who = changes::requester(&attempt.request);
        out.rule_out(who, format!("{what}, at {}", case.clock.time(attempt.request.time)));
    }
}

fn clear_replica_set_scaling(case: &Case<'_>, out: &mut Diagnosis) {
    let writes = case.family.replica_set_writes();
    let scalings = writes.filter(|write| write.part == Part::Scale && write.outcome == Outcome::Done);
    let Some(last) = scalings.filter(|write| case.window.contains(write.time)).max_by_key(|write| write.time) else {
        return;
    };
    let who = changes::requester(&Caught::of(last));
    let when = case.clock.time(last.time);
    out.rule_out(who, format!("scaled ReplicaSet {} at {when}, which its owner undoes", last.subject.name));
}

fn clear_usual_suspects(case: &Case<'_>, last: Option<&Change>, out: &mut Diagnosis) {
    let family = &case.family;
    let to = last.map_or(Some(0), |last| last.to);
    if autoscalers(family).is_empty() && case.evidence.has_all(&Kind::Hpa, family.root.namespace()) {
        out.rule_out("an HPA", "none targets it");
    } else if to == Some(0) && family.all::<Hpa>().any(|hpa| hpa.minimum() > Some(0)) {
        out.rule_out("its HPA", "it never goes below minReplicas");
    }
    if let Some((workload, count)) = family.observed_count().filter(|_| family.root.kind == Kind::Deployment) {
        if workload.revision() == Some(1) {
            out.rule_out("a rollout", "one ReplicaSet, still revision 1");
        } else if Some(count) == to && count == 0 {
            out.rule_out("a rollout", "the Deployment itself is at 0, and a rollout leaves that count alone");
        }
    }
    let applied = family.last_applied().and_then(|applied| applied.replicas);
    if let Some(applied) = applied.filter(|applied| Some(*applied) != to) {
        out.rule_out("an apply", format!("the last one says {applied}"));
    }
    // A log's copy of an event does not name its source.
    let mut events =
        case.evidence.events_of(&family.root).iter().filter(|event| event.carrier != Carrier::ControllerLog);
    let has_resize_events =
        events.any(|event| matches!(event.message, Message::Workload(WorkloadMessage::Resized { .. })));
    if family.root.kind == Kind::Deployment && last.is_some() && has_resize_events {
        out.rule_out("deployment-controller", "the events name it, but it never sets the count");
    }
}
