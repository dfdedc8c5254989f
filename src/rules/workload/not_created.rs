use jiff::SignedDuration;

use super::not_ready::is_recent;
use super::{PODS_NOT_READY, ROLLOUT_NOT_SCALE_DOWN, ROLLOUT_STUCK};
use crate::base::{Confidence, Kind, Moment, ObjectRef, Origin, Source, shell, words};
use crate::history::precedes;
use crate::objects::{Carrier, Message, Refusal, Workload, WorkloadMessage};
use crate::report::{Block, Finding, Fix, Severity, rule};
use crate::rules::Case;

rule! {
    /// The count is right, but quota, a LimitRange or admission refuses the pods.
    ///
    /// ## Why
    ///
    /// The API server checks each pod as it is created, not the workload. The refusal is an event on the ReplicaSet
    /// or StatefulSet; a Deployment shows only the condition `ReplicaFailure`.
    ///
    /// ## Example
    ///
    /// ```text
    /// Warning  FailedCreate  Error creating: pods "web-5d9c7b6f4d-x4mtq" is forbidden: exceeded quota: team
    /// ```
    ///
    /// ## Fix
    ///
    /// Raise the quota or free some of it, or change the pod so that the rule accepts it. The controller retries by
    /// itself, with a delay that grows to about 16 minutes.
    pub static PODS_NOT_CREATED = "pods-not-created", Error;
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let root = &case.family.root;
    let Some(refused) = last_refusal(case) else {
        return short_of_pods(case).or_else(|| without_pods(case));
    };
    let is_active =
        is_still_refused(case).or_else(|| (was_accepted_since(case, &refused) || has_ceased(case)).then_some(false));
    let Refused { refusal, time, origin, .. } = refused;
    let summary = format!("{}, because {}.", consequence(case), cause(refusal));
    let words = Some(detail(refusal).trim_end_matches('.')).filter(|words| !words.is_empty());
    let said = words.map(|words| format!("The API server says: {words}."));
    let when = time.map(|time| format!("The last refusal was {}.", case.clock.when(time)));
    let reason = said.into_iter().chain(when).reduce(|said, when| format!("{said} {when}"));
    let finding = PODS_NOT_CREATED
        .finding(root, summary)
        .active(is_active)
        .show(reason.map(Block::Text))
        .cite(origin)
        .fix(remedy(root, refusal))
        .explains(&ROLLOUT_STUCK)
        .explains(&ROLLOUT_NOT_SCALE_DOWN);
    if matches!(refusal, Refusal::Transient(_)) && is_active != Some(true) {
        return Some(finding.severity(Severity::Warning).at_most(Confidence::Possible));
    }
    let has_unready_pods =
        case.family.observed_count().is_some_and(|(workload, _)| workload.status.ready < workload.status.replicas);
    Some(if has_unready_pods { finding } else { finding.explains(&PODS_NOT_READY) })
}

fn consequence(case: &Case<'_>) -> String {
    let root = &case.family.root;
    let seen = case.family.observed_count().and_then(|(workload, wanted)| {
        let status = &workload.status;
        if let Some(has) = status.replicas.filter(|has| *has < wanted) {
            return Some(format!("{root} wants {} and has {has}", words::pods(wanted)));
        }
        let updated = held_rollout(workload, wanted).filter(|_| !workload.is_paused && status.has_old_pods())?;
        let serving = status.available.map(|available| format!(", with {available} available in all"));
        let new = words::count(wanted, "new pod");
        Some(format!("The rollout of {root} is stuck at {updated} of {new}{}", serving.unwrap_or_default()))
    });
    seen.unwrap_or_else(|| format!("{root} could not create pods"))
}

/// A table of Deployments shows neither conditions nor how many pods exist, but a table of ReplicaSets does.
fn short_of_pods(case: &Case<'_>) -> Option<Finding> {
    let root = &case.family.root;
    case.family.observed_count().filter(|(workload, _)| workload.status.replicas.is_none())?;
    let (set, has, wanted) = case
        .family
        .replica_sets()
        .find_map(|set| Some((set, set.status.replicas?, set.desired()?)).filter(|(_, has, wanted)| has < wanted))?;
    let summary = format!("{root} is short of pods: ReplicaSet {} has made {has} of {wanted}.", set.meta.id.name);
    let finding = PODS_NOT_CREATED
        .finding(root, summary)
        .at_most(Confidence::Likely)
        .say("A quota, a LimitRange or admission is the usual cause.")
        .cite(set.meta.origin.clone())
        .fix(Fix::new("Read its events.").labelled("To see why").run(shell::kubectl_on(&set.meta.id, "describe", &[])));
    Some(if set.status.ready < Some(has) { finding } else { finding.explains(&PODS_NOT_READY) })
}

/// With no refusal in sight. A workload that has some of its pods may just be growing.
fn without_pods(case: &Case<'_>) -> Option<Finding> {
    let root = &case.family.root;
    let (workload, wanted) =
        case.family.observed_count().filter(|(_, wanted)| *wanted > 0 && root.kind.is_scalable())?;
    let status = &workload.status;
    // A status that was trimmed by hand also reads as zeros.
    let has_none = status.replicas == Some(0)
        && status.ready.max(status.available) <= Some(0)
        && workload.condition("Available").is_none_or(|available| available.holds != Some(true))
        && case.family.ids_of(Kind::Pod).next().is_none();
    let changed = case.history.changes.last().and_then(|change| change.time).or(workload.meta.created);
    if !has_none || workload.meta.deleted.is_some() || changed.is_some_and(|time| is_recent(case, time)) {
        return None;
    }
    let finding = PODS_NOT_CREATED
        .finding(root, format!("{root} wants {} and has none.", words::pods(wanted)))
        .severity(Severity::Warning)
        .at_most(Confidence::Possible)
        .say("Unless it has only just changed, something refuses its pods, or its controller is not running.")
        .cite(workload.meta.origin.clone())
        .fix(read_refusals(root, "Look for refusals:"));
    Some(finding)
}

struct Refused<'a> {
    /// Whose pods.
    owner: &'a ObjectRef,
    refusal: &'a Refusal,
    time: Option<Moment>,
    origin: Origin,
}

/// The latest of those that say the most.
fn last_refusal<'a>(case: &Case<'a>) -> Option<Refused<'a>> {
    let events = case.family.events().filter_map(|event| {
        let Message::Workload(WorkloadMessage::CreateRefused(refusal)) = &event.message else { return None };
        Some(Refused { owner: &event.subject, refusal, time: event.last, origin: event.origin.clone() })
    });
    let in_window = events.filter(|refused| case.is_in_window(refused.time));
    let conditions = case.family.workloads().chain(case.family.replica_sets()).filter_map(|workload| {
        let origin = workload.condition("ReplicaFailure")?.cite(&workload.meta);
        Some(Refused { owner: &workload.meta.id, refusal: workload.status.refusal.as_ref()?, time: None, origin })
    });
    conditions.chain(in_window).max_by_key(|Refused { refusal, time, .. }| {
        (!detail(refusal).is_empty(), !matches!(refusal, Refusal::Transient(_)), time.map(|time| time.at))
    })
}

/// What refuses one pod refuses them all, so a later pod shows that it has stopped. Not so a full quota, which lets one
/// in whenever another goes.
fn was_accepted_since(case: &Case<'_>, refused: &Refused<'_>) -> bool {
    let mut events = case.evidence.events_of(refused.owner).iter();
    let made = events.rfind(|event| matches!(event.message, Message::Workload(WorkloadMessage::PodCreated { .. })));
    let times = made.and_then(|made| made.last).zip(refused.time);
    !matches!(refused.refusal, Refusal::QuotaFull { .. })
        && times.is_some_and(|(made, refused)| precedes(refused, made, SignedDuration::ZERO))
}

/// A controller that is refused keeps trying, and an audit log that showed one try would show the next.
fn has_ceased(case: &Case<'_>) -> bool {
    const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(20);
    let refusals = case
        .family
        .events()
        .filter(|event| matches!(event.message, Message::Workload(WorkloadMessage::CreateRefused(_))));
    let last = refusals.max_by_key(|event| (event.last.map(|last| last.at), event.carrier));
    let end = case.evidence.end_of(Source::AuditLog);
    let tried = last.filter(|last| last.carrier == Carrier::AuditLog).and_then(|last| last.last);
    tried.zip(end).is_some_and(|(tried, end)| tried.age(end) > LONGEST_BACKOFF)
}

/// Warnings outlive their cause, so the counts decide.
fn is_still_refused(case: &Case<'_>) -> Option<bool> {
    if case.history.count() == Some(0) {
        return Some(false);
    }
    let (workload, wanted) = case.family.observed_count()?;
    let status = &workload.status;
    Some(status.refusal.is_some() || status.replicas? < wanted || held_rollout(workload, wanted).is_some())
}

/// How many new pods a rollout has, if it lacks some and its conditions do not deny that they are refused.
fn held_rollout(workload: &Workload, wanted: i32) -> Option<i32> {
    let status = &workload.status;
    let may_be_refused = status.refusal.is_some() || status.conditions.is_empty();
    status.updated.filter(|updated| workload.meta.id.kind == Kind::Deployment && may_be_refused && *updated < wanted)
}

fn cause(refusal: &Refusal) -> String {
    match refusal {
        Refusal::QuotaFull { quota, .. } => format!("ResourceQuota {quota} is full"),
        Refusal::QuotaNeedsResources { quota, .. } => {
            format!("ResourceQuota {quota} demands requests or limits that they lack")
        }
        Refusal::LimitRange(_) => "a LimitRange refuses their resources".to_owned(),
        Refusal::PodSecurity(_) => "Pod Security admission refuses them".to_owned(),
        Refusal::Admission { by, .. } => format!("{by} refuses them"),
        Refusal::WebhookDown { name, .. } => format!("the API server's call to the webhook {name} fails"),
        Refusal::Transient(_) => "of an error that usually passes".to_owned(),
        Refusal::MissingServiceAccount(name) => format!("their service account {name} does not exist"),
        Refusal::Other(_) => "the API server refuses them".to_owned(),
    }
}

fn detail(refusal: &Refusal) -> &str {
    match refusal {
        Refusal::QuotaFull { detail, .. }
        | Refusal::QuotaNeedsResources { detail, .. }
        | Refusal::Admission { detail, .. }
        | Refusal::WebhookDown { detail, .. }
        | Refusal::Transient(detail)
        | Refusal::LimitRange(detail)
        | Refusal::PodSecurity(detail)
        | Refusal::Other(detail) => detail,
        Refusal::MissingServiceAccount(_) => "service account not found",
    }
}

fn remedy(root: &ObjectRef, refusal: &Refusal) -> Fix {
    let kubectl = |words: &[&str]| shell::kubectl(root.namespace(), words);
    match refusal {
        Refusal::QuotaFull { quota, .. } => Fix::new("Raise the quota, or free some of it. To see what is used:")
            .run(kubectl(&["describe", "quota", quota])),
        Refusal::QuotaNeedsResources { quota, .. } => {
            Fix::new("Give every container the requests and limits that the quota counts:")
                .run(kubectl(&["describe", "quota", quota]))
        }
        Refusal::LimitRange(_) => Fix::new("Bring the containers' requests and limits within the range:")
            .run(kubectl(&["describe", "limitrange"])),
        Refusal::PodSecurity(_) => Fix::new("Set the pod template's securityContext as the message demands."),
        Refusal::Admission { by, .. } => Fix::new(format!("Change the pod template as {by} demands.")),
        Refusal::WebhookDown { .. } => Fix::new("Mend the webhook: look at its pods, its Service and its certificate."),
        Refusal::MissingServiceAccount(name) => Fix::new("Create it, or correct serviceAccountName.")
            .run(kubectl(&["create", "serviceaccount", name]))
            .caution("The new account has no rights until a role is bound to it."),
        Refusal::Transient(_) | Refusal::Other(_) => read_refusals(root, "Read the refusals in full:"),
    }
}

fn read_refusals(root: &ObjectRef, summary: &str) -> Fix {
    Fix::new(summary).run(shell::kubectl(root.namespace(), ["get", "events", "--field-selector=reason=FailedCreate"]))
}
