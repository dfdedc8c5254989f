use super::{PODS_NOT_READY, ROLLOUT_NOT_SCALE_DOWN, ROLLOUT_STUCK};
use crate::base::{Confidence, Kind, Moment, ObjectRef, Origin, shell, words};
use crate::objects::{Message, Refusal, WorkloadMessage};
use crate::report::{Block, Finding, Fix, rule};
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
    let Some((refusal, time, origin)) = last_refusal(case) else { return short_of_pods(case) };
    let shortfall =
        case.family.observed_count().and_then(|(workload, wanted)| Some((workload.status.replicas?, wanted)));
    let summary = match shortfall.filter(|(has, wanted)| has < wanted) {
        Some((has, wanted)) => {
            format!("{root} wants {} and has {has}, because {}.", words::pods(wanted), cause(refusal))
        }
        None => format!("{root} could not create pods, because {}.", cause(refusal)),
    };
    let words = Some(detail(refusal).trim_end_matches('.')).filter(|words| !words.is_empty());
    let said = words.map(|words| format!("The API server says: {words}."));
    let when = time.map(|time| format!("The last refusal was {}.", case.clock.when(time)));
    let reason = said.into_iter().chain(when).reduce(|said, when| format!("{said} {when}"));
    let finding = PODS_NOT_CREATED
        .finding(root, summary)
        .active(is_still_refused(case))
        .show(reason.map(Block::Text))
        .cite(origin)
        .fix(remedy(root, refusal))
        .explains(&ROLLOUT_STUCK)
        .explains(&ROLLOUT_NOT_SCALE_DOWN);
    let has_unready_pods =
        case.family.observed_count().is_some_and(|(workload, _)| workload.status.ready < workload.status.replicas);
    Some(if has_unready_pods { finding } else { finding.explains(&PODS_NOT_READY) })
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

fn last_refusal<'a>(case: &Case<'a>) -> Option<(&'a Refusal, Option<Moment>, Origin)> {
    let events = case.family.events().filter_map(|event| match &event.message {
        Message::Workload(WorkloadMessage::CreateRefused(refusal)) => Some((refusal, event.last, event.origin.clone())),
        _ => None,
    });
    let in_window = events.filter(|(_, time, _)| time.is_none_or(|time| case.window.contains(time.at)));
    let conditions = case.family.workloads().chain(case.family.replica_sets()).filter_map(|workload| {
        Some((workload.status.refusal.as_ref()?, None, workload.condition("ReplicaFailure")?.cite(&workload.meta)))
    });
    conditions.chain(in_window).max_by_key(|(refusal, time, _)| (!detail(refusal).is_empty(), time.map(|time| time.at)))
}

/// Warnings outlive their cause, so the counts decide.
fn is_still_refused(case: &Case<'_>) -> Option<bool> {
    if case.history.current.as_ref().is_some_and(|now| now.count == 0) {
        return Some(false);
    }
    let (workload, wanted) = case.family.observed_count()?;
    let status = &workload.status;
    Some(
        status.refusal.is_some()
            || status.replicas? < wanted
            || (workload.meta.id.kind == Kind::Deployment && status.updated.is_some_and(|updated| updated < wanted)),
    )
}

fn cause(refusal: &Refusal) -> String {
    match refusal {
        Refusal::QuotaFull { quota, .. } => format!("the quota {quota} is full"),
        Refusal::QuotaNeedsResources { quota, .. } => {
            format!("the quota {quota} demands requests or limits that they lack")
        }
        Refusal::LimitRange(_) => "a LimitRange refuses their resources".to_owned(),
        Refusal::PodSecurity(_) => "Pod Security admission refuses them".to_owned(),
        Refusal::Admission { by, .. } => format!("{by} refuses them"),
        Refusal::MissingServiceAccount(name) => format!("their service account {name} does not exist"),
        Refusal::Other(_) => "the API server refuses them".to_owned(),
    }
}

fn detail(refusal: &Refusal) -> &str {
    match refusal {
        Refusal::QuotaFull { detail, .. }
        | Refusal::QuotaNeedsResources { detail, .. }
        | Refusal::Admission { detail, .. }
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
        Refusal::Admission { by, .. } => {
            Fix::new(format!("Change the pod template as {by} demands, or mend it if it is down."))
        }
        Refusal::MissingServiceAccount(name) => Fix::new("Create it, or correct serviceAccountName.")
            .run(kubectl(&["create", "serviceaccount", name]))
            .caution("The new account has no rights until a role is bound to it."),
        Refusal::Other(_) => Fix::new("Read the refusals in full:").run(kubectl(&[
            "get",
            "events",
            "--field-selector=reason=FailedCreate",
        ])),
    }
}
