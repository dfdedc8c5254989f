use super::{ROLLOUT_NOT_SCALE_DOWN, autoscalers, that_was};
use crate::base::{Confidence, Kind, Source, words};
use crate::history::others::{is_suspended, rerun};
use crate::history::{Cause, Change, Current};
use crate::objects::hpa::Hpa;
use crate::report::{Finding, Fix, Severity, changes, rule};
use crate::rules::Case;

rule! {
    /// The desired count was set to 0.
    ///
    /// ## Why
    ///
    /// Some client wrote `spec.replicas: 0`. The deployment controller, which the events name, only carried that out:
    /// it never writes the count. Only the audit log names the user, and its last write is often not the one: a dry
    /// run, a refused request and a request for what already was change nothing.
    ///
    /// ## Example
    ///
    /// ```text
    /// Normal  ScalingReplicaSet  deployment-controller  Scaled down replica set web-5d9c7b6f4d from 3 to 0
    /// ```
    ///
    /// ## Fix
    ///
    /// Scale it up with `--current-replicas=0`, which does nothing if someone else already has. If a program set the
    /// 0, change that program's settings first, or it will set it again.
    pub static SCALED_TO_ZERO = "scaled-to-zero", Warning;
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let history = &case.history;
    let now = history.current.as_ref();
    let is_at_zero = now.is_some_and(|now| now.count == 0);
    if is_at_zero && history.ends_outside_window {
        return now.map(|now| outside_window(case, now));
    }
    // Of a workload at 0, only the last change can be the one that put it there.
    let mut candidates = history.changes.iter().rev().take(if is_at_zero { 1 } else { usize::MAX });
    match (candidates.find(|change| change.to == Some(0)), now) {
        (Some(change), Some(now)) if now.count != 0 => {
            (change.cause != Cause::Created).then(|| undone(case, change, now))
        }
        (Some(change), _) => Some(still_there(case, change)),
        (None, Some(now)) if is_at_zero => Some(unexplained(case, now)),
        (None, _) => None,
    }
}

fn told(case: &Case<'_>, change: &Change) -> Finding {
    let is_meant = change.cause.parks() || matches!(change.cause, Cause::Created | Cause::Hpa);
    SCALED_TO_ZERO
        .finding(&case.family.root, changes::sentence(change))
        .severity(if is_meant { Severity::Info } else { Severity::Warning })
        .related(&change.actor.via)
        .fact("from", change.from)
        .cite_all(&change.evidence)
}

fn still_there(case: &Case<'_>, change: &Change) -> Finding {
    let observed = case.history.current.as_ref().filter(|now| now.is_observed);
    let is_log_alone = case.evidence.coverage().iter().all(|read| read.source == Source::ControllerLog);
    let state = if observed.is_some() {
        format!("It is still at 0{}.", outlook(case))
    } else if case.family.root.kind == Kind::StatefulSet && is_log_alone {
        "This log would not show it being scaled up again.".to_owned()
    } else {
        "No later change is recorded.".to_owned()
    };
    // The 0 itself is certain once it has been seen, whoever may have set it.
    let confidence = if observed.is_some() { change.confidence.max(Confidence::Likely) } else { change.confidence };
    let mut finding = told(case, change)
        .at_most(confidence)
        .active(observed.map(|_| true))
        .say(format!("{}{state}", that_was(case, change)))
        .cite_all(observed.map(|now| &now.origin))
        .explains(&ROLLOUT_NOT_SCALE_DOWN);
    if change.cause == Cause::Unknown && change.is_through_scale {
        finding = finding.say("It likely came through /scale, as kubectl scale does: nobody owns spec.replicas now.");
    }
    if let Some(instead) = change.writer.and_then(|writer| writer.stand_in) {
        return finding.fix(Fix::new(instead));
    }
    let advice = change.writer.filter(|writer| !writer.is_person()).and_then(|writer| writer.advice);
    let undo = scale_up(case, change.from);
    finding.fix(match (advice, &change.actor.via) {
        (Some(advice), _) => undo.caution(format!("It will not last by itself. {advice}")),
        (None, Some(via)) if is_suspended(case.evidence, via) => undo,
        (None, Some(via)) if via.kind == Kind::CronJob => {
            undo.caution(format!("CronJob {} will scale it down again at its next run.", via.name))
        }
        (None, _) => repeater(case, change)
            .map(|who| changes::as_sentence(&format!("{who} has taken it to 0 before, and may do so again.")))
            .into_iter()
            .fold(undo, Fix::caution),
    })
}

/// Who made this change, if they have also made an earlier one to 0. A CronJob that will is named in their place.
fn repeater(case: &Case<'_>, change: &Change) -> Option<String> {
    let who = changes::user(&change.actor).filter(|_| rerun(case.evidence, &case.family.root, 0).is_none())?;
    let is_own = |other: &&Change| other.to == Some(0) && changes::user(&other.actor).as_ref() == Some(&who);
    let own = case.history.rescales().filter(is_own);
    (Change::occurrences(own) > 1).then_some(who)
}

fn undone(case: &Case<'_>, change: &Change, now: &Current) -> Finding {
    let advice = change.writer.and_then(|writer| writer.advice).unwrap_or("There is nothing to undo.");
    let back = if now.is_observed { "is back" } else { "was last seen back" };
    told(case, change)
        .at_most(change.confidence)
        .active(false)
        .say(format!("{}It {back} at {}.", that_was(case, change), now.count))
        .fix(Fix::new(advice))
}

fn unexplained(case: &Case<'_>, now: &Current) -> Finding {
    let root = &case.family.root;
    let applied = case.family.last_applied().filter(|applied| applied.replicas == Some(0));
    let finding = match applied {
        Some(applied) => SCALED_TO_ZERO
            .finding(root, format!("{root} is at 0, as its last applied manifest says."))
            .severity(Severity::Info)
            .cite(applied.origin.clone()),
        None => SCALED_TO_ZERO
            .finding(root, format!("{root} is set to 0 replicas."))
            .say(format!("Nothing that was read shows when, or by whom{}.", unaided(case))),
    };
    finding.active(now.is_observed.then_some(true)).cite(now.origin.clone()).fix(scale_up(case, None))
}

fn outside_window(case: &Case<'_>, now: &Current) -> Finding {
    let root = &case.family.root;
    SCALED_TO_ZERO
        .finding(root, format!("{root} is set to 0 replicas, by a change that --since or --until leaves out."))
        .active(now.is_observed.then_some(true))
        .cite(now.origin.clone())
        .fix(Fix::new("Ask again without them, to see who set it and how to undo that."))
}

fn outlook(case: &Case<'_>) -> &'static str {
    let hpa_stops = |id| case.evidence.get::<Hpa>(id).is_some_and(|hpa| hpa.minimum() > Some(0));
    match autoscalers(&case.family).as_slice() {
        [only] if hpa_stops(only) => ", and its HPA leaves a workload at 0 alone",
        _ => unaided(case),
    }
}

fn unaided(case: &Case<'_>) -> &'static str {
    let has_none = autoscalers(&case.family).is_empty()
        && case.evidence.has_all(&Kind::Hpa, case.family.root.namespace())
        && case.evidence.cluster().is_live;
    if has_none { ", and no autoscaler will bring it back" } else { "" }
}

fn scale_up(case: &Case<'_>, before: Option<i32>) -> Fix {
    let family = &case.family;
    let applied = family.last_applied().and_then(|applied| applied.replicas);
    let manifests = family.workloads().filter_map(|workload| workload.replicas.value());
    let minimum = family.all::<Hpa>().filter_map(Hpa::minimum);
    let earlier = case.history.changes.iter().rev().filter_map(|change| change.to).take(2);
    let known =
        before.into_iter().chain(earlier).chain(applied).chain(manifests).chain(minimum).find(|count| *count > 0);
    let count = known.unwrap_or(1);
    let fix = Fix::new(format!("Scale it to {}.", words::pods(count)))
        .labelled(if before.is_some() { "To undo" } else { "To start it" })
        .scale(&family.root, 0, count);
    if known.is_some() { fix } else { fix.caution("Its earlier count is unknown; it may need more than 1.") }
}
