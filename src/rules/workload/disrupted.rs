use itertools::Itertools;

use crate::base::{Confidence, Kind, Moment, ObjectRef, Origin, words};
use crate::history::{Caught, writers};
use crate::objects::{Disruption, Event, Message, Outcome, Part, Pod, Verb, Workload, WorkloadMessage, Write};
use crate::report::{Block, Finding, Fix, Severity, changes, rule};
use crate::rules::Case;

rule! {
    /// The count is right, but pods were evicted, preempted or deleted.
    ///
    /// ## Why
    ///
    /// A drain, a node autoscaler, a pod of higher priority, a node under pressure or a plain `kubectl delete` takes
    /// pods away. Their controller makes new ones, and the desired count never moves.
    ///
    /// ## Example
    ///
    /// ```text
    /// Warning  Evicted  pod/web-5d9c7b6f4d-x4mtq  The node was low on resource: memory.
    /// ```
    ///
    /// ## Fix
    ///
    /// A PodDisruptionBudget limits evictions, a PriorityClass preemption, and requests that match real use keep the
    /// kubelet from choosing the pod.
    pub static PODS_DISRUPTED = "pods-disrupted", Info;
}

const SHOWN: usize = 4;

struct Loss<'a> {
    pod: &'a ObjectRef,
    /// `None` where only its replacement shows that it went.
    how: Option<Disruption>,
    user: Option<String>,
    time: Option<Moment>,
    origin: Origin,
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let root = &case.family.root;
    let recorded = case.family.ids_of(Kind::Pod).filter_map(|pod| loss(case, pod));
    let pods_of = case.family.ids_of(Kind::Pod).into_group_map_by(|pod| case.evidence.parent_of(pod));
    let inferred =
        case.family.replica_sets().filter_map(|set| Some(replaced(case, set, pods_of.get(&Some(&set.meta.id))?)));
    let losses = recorded
        .chain(inferred.flatten())
        .unique_by(|loss| loss.pod)
        .filter(|loss| case.is_in_window(loss.time))
        .sorted_by_key(|loss| loss.time)
        .collect_vec();
    let last = losses.last()?;
    let what = match losses.len() {
        many @ 2.. if losses.iter().all(|loss| fate(loss) == fate(last)) => {
            format!("{} of {root} were {}", words::count(many, "pod"), fate(last))
        }
        1 => format!("Pod {} of {root} was {}", last.pod.name, fate(last)),
        many => format!("{} of {root} were taken away, the last {}", words::count(many, "pod"), fate(last)),
    };
    let rows = losses.iter().rev().take(SHOWN).rev().map(|loss| vec![loss.pod.name.to_string(), fate(loss)]);
    let when = last.time.map(|time| format!("That was {}. ", case.clock.when(time))).unwrap_or_default();
    let is_voluntary = matches!(last.how, None | Some(Disruption::Evicted { .. } | Disruption::Deleted));
    let finding = PODS_DISRUPTED
        .finding(root, format!("{what}."))
        .severity(if is_voluntary { Severity::Info } else { Severity::Warning })
        .at_most(if last.how.is_some() { Confidence::Confirmed } else { Confidence::Likely })
        .active(None)
        .say(format!("{when}This does not change the desired count: the controller makes a new pod."))
        .show((losses.len() > 1).then(|| Block::table(&["POD", "WAS"], rows)))
        .related(losses.iter().rev().take(SHOWN).map(|loss| loss.pod))
        .fact("pods", losses.len())
        .cite_all(losses.iter().rev().take(SHOWN).map(|loss| &loss.origin))
        .fixes(last.how.as_ref().and_then(|how| remedy(case, how)));
    let is_superseded = case
        .history
        .rescales()
        .next_back()
        .is_some_and(|change| change.place().map(|time| time.at) >= last.time.map(|time| time.at));
    Some(if is_superseded { finding.aside() } else { finding })
}

/// The audit log names who asked; the pod's events and status say why.
fn loss<'a>(case: &Case<'_>, pod: &'a ObjectRef) -> Option<Loss<'a>> {
    let is_removal = |write: &&Write| {
        write.outcome == Outcome::Done
            && (write.part == Part::Eviction || write.verb == Verb::Delete)
            && !writers::is_follower(write)
    };
    let request = case.evidence.writes_to(pod).iter().filter(is_removal).max_by_key(|write| write.time);
    let event = case.evidence.events_of(pod).iter().rev().find_map(|event| match &event.message {
        Message::Workload(WorkloadMessage::Disrupted(how)) => Some((how.clone(), event.last, event.origin.clone())),
        _ => None,
    });
    let status = || case.evidence.get::<Pod>(pod).and_then(from_status);
    let audited = || {
        let write = request?;
        let how = if write.part == Part::Eviction { Disruption::Evicted { by: None } } else { Disruption::Deleted };
        Some((how, Some(Moment::dated(write.time)), write.origin.clone()))
    };
    let (how, time, origin) = event.or_else(audited).or_else(status)?;
    Some(Loss {
        pod,
        how: Some(how),
        user: request.and_then(|write| changes::user(&Caught::of(write).actor)),
        time,
        origin,
    })
}

/// Pods that a ReplicaSet made, never deleted, and has since replaced. A delete or an eviction leaves no other trace.
fn replaced<'a>(case: &Case<'_>, set: &Workload, pods: &[&'a ObjectRef]) -> Vec<Loss<'a>> {
    /// From this many on, events are combined, and then dropped.
    const RELIABLE: usize = 10;
    let events = case.evidence.events_of(&set.meta.id);
    let is_creation = |event: &Event| matches!(event.message, Message::Workload(WorkloadMessage::PodCreated { .. }));
    // Where the ReplicaSet deleted pods itself, or is not the one of these events, the sum proves nothing.
    if !(1..RELIABLE).contains(&events.len())
        || !events.iter().all(|event| is_creation(event) && event.subject_uid == set.meta.uid)
    {
        return Vec::new();
    }
    let (present, missing): (Vec<_>, Vec<_>) =
        pods.iter().copied().partition(|pod| case.evidence.get::<Pod>(pod).is_some());
    let creation_of = |id: &ObjectRef| {
        events.iter().find(
            |event| matches!(&event.message, Message::Workload(WorkloadMessage::PodCreated { pod }) if *pod == id.name),
        )
    };
    let newest = present.iter().filter_map(|pod| creation_of(pod)).filter_map(|event| event.last).max();
    let is_complete = i32::try_from(present.len()).ok() == set.desired();
    let loss = |pod: &'a ObjectRef| {
        let creation = creation_of(pod).filter(|creation| is_complete && creation.last < newest)?;
        Some(Loss { pod, how: None, user: None, time: None, origin: creation.origin.clone() })
    };
    missing.into_iter().filter_map(loss).collect()
}

fn from_status(pod: &Pod) -> Option<(Disruption, Option<Moment>, Origin)> {
    let (how, target) = (pod.disruption.as_deref()?.clone(), pod.disruption_target());
    let origin = target.map_or_else(|| pod.meta.origin.clone(), |target| target.cite(&pod.meta));
    Some((how, target.and_then(|target| target.since), origin))
}

fn fate(loss: &Loss<'_>) -> String {
    let by = |named: Option<&str>| named.or(loss.user.as_deref()).map(|who| format!(" by {who}")).unwrap_or_default();
    let Some(how) = &loss.how else { return "deleted or evicted".to_owned() };
    match how {
        Disruption::Evicted { by: program } => format!("evicted{}", by(program.as_deref())),
        Disruption::Deleted => format!("deleted{}", by(None)),
        Disruption::Preempted => "preempted by a pod of higher priority".to_owned(),
        Disruption::NodeLost => "removed from a lost, tainted or shut-down node".to_owned(),
        Disruption::NodePressure(why) if why.is_empty() => "evicted by its node".to_owned(),
        Disruption::NodePressure(why) => format!("evicted by its node ({why})"),
    }
}

fn remedy(case: &Case<'_>, how: &Disruption) -> Option<Fix> {
    Some(Fix::new(match how {
        Disruption::Evicted { .. } if case.evidence.budgets_of(&case.family.root).next().is_some() => return None,
        Disruption::Evicted { .. } => "To limit how many pods go at once, give the workload a PodDisruptionBudget.",
        Disruption::Preempted => "Give the pods a higher PriorityClass, or add nodes.",
        Disruption::NodeLost => "Find out what happened to the node, and spread the pods over several.",
        Disruption::NodePressure(_) => {
            "Raise the pods' requests to their real use: a node first evicts pods that exceed theirs."
        }
        Disruption::Deleted => return None,
    }))
}
