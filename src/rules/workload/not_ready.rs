use foldhash::HashSet;
use itertools::Itertools;
use jiff::SignedDuration;

use crate::base::{Confidence, Kind, Moment, ObjectRef, shell, words};
use crate::objects::nodes::NodeMessage;
use crate::objects::{Event, Message, Meta, Phase, Pod, Stall, WorkloadMessage};
use crate::report::{Block, Finding, Fix, Mode, Severity, rule};
use crate::rules::{Case, node};

rule! {
    /// The count is right, but pods are pending, crashing or unready.
    ///
    /// ## Why
    ///
    /// `READY 1/3` is not a scale-down: three pods exist, and two do not serve. A crash or a failed probe restarts a
    /// container and leaves the number of pods alone.
    ///
    /// ## Example
    ///
    /// ```text
    /// NAME                   READY   STATUS             RESTARTS
    /// web-5d9c7b6f4d-x4mtq   0/1     CrashLoopBackOff   7
    /// ```
    ///
    /// ## Fix
    ///
    /// For a pending pod, `kubectl whyscale pod/NAME` says why it gets no node. For a crashing one, read
    /// `kubectl logs --previous`.
    pub static PODS_NOT_READY = "pods-not-ready", Warning;
}

/// Pods this young are most likely still starting.
const START_UP: SignedDuration = SignedDuration::from_mins(2);
const SHOWN: usize = 4;

/// The most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Trouble {
    Crashing,
    Waiting,
    Unscheduled,
    Unready,
}

struct Troubled<'a> {
    trouble: Trouble,
    /// `CrashLoopBackOff: app last ended with OOMKilled`
    state: String,
    pod: &'a Meta,
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    from_objects(case).or_else(|| from_events(case))
}

/// Warnings outlive their cause, so without the objects it is only known that pods were in trouble.
fn from_events(case: &Case<'_>) -> Option<Finding> {
    let (family, root) = (&case.family, &case.family.root);
    if family.observed_count().is_some() {
        return None;
    }
    let deleted = family.events().filter_map(|event| match &event.message {
        Message::Workload(WorkloadMessage::PodDeleted { pod }) => Some(pod),
        _ => None,
    });
    let deleted: HashSet<_> = deleted.collect();
    let is_judged = |id: &ObjectRef| {
        case.evidence.get::<Pod>(id).is_some_and(|pod| id != root || pod.phase != Some(Phase::Pending))
    };
    let pods = family.ids_of(Kind::Pod).filter(|id| !deleted.contains(&id.name) && !is_judged(id));
    let last_warning = |pod| {
        // A node autoscaler only answers the scheduler.
        let last = case
            .evidence
            .events_of(pod)
            .iter()
            .rfind(|event| !matches!(event.message, Message::Node(NodeMessage { by: Some(_), .. })))?;
        Some((last, complaint(last)?)).filter(|_| case.is_in_window(last.last))
    };
    let warnings = pods.filter_map(last_warning).collect_vec();
    let (last, why) = warnings.iter().max_by_key(|(event, _)| event.last)?;
    let is_unscheduled = matches!(last.message, Message::Workload(WorkloadMessage::Unschedulable { .. }));
    let what = if is_unscheduled { "could not be scheduled" } else { "was not ready" };
    let pod =
        if last.subject == *root { format!("Pod {root}") } else { format!("Pod {} of {root}", last.subject.name) };
    let others = (warnings.len() > 1).then(|| format!("{} in all had warnings.", words::count(warnings.len(), "pod")));
    let finding = PODS_NOT_READY
        .finding(root, format!("{pod} {what}, and may still not be."))
        .at_most(Confidence::Possible)
        .active(None)
        .say(format!("Its last warning says: {why}"))
        .show(others.map(Block::Text))
        .related(warnings.iter().map(|(event, _)| &event.subject).filter(|pod| *pod != root).take(SHOWN))
        .cite(last.origin.clone())
        .fix(Fix::new("Look at it now.").labelled("To see why").run(shell::kubectl_on(&last.subject, "describe", &[])));
    Some(if case.history.is_uneventful() { finding } else { finding.aside() })
}

fn complaint(event: &Event) -> Option<&str> {
    match &event.message {
        Message::Workload(WorkloadMessage::Unschedulable { why, .. } | WorkloadMessage::Unhealthy { why }) => Some(why),
        _ => None,
    }
}

fn from_objects(case: &Case<'_>) -> Option<Finding> {
    let root = &case.family.root;
    let pods =
        case.family.all::<Pod>().filter(|pod| pod.is_active() && !pod.meta.is_manifest() && pod.meta.id != *root);
    let mut troubled = pods.filter_map(|pod| troubled(case, pod)).collect_vec();
    troubled.sort_by(|a, b| (a.trouble, &a.state).cmp(&(b.trouble, &b.state)));
    let observed = case.family.observed_count();
    let counts = observed.and_then(|(workload, wanted)| {
        Some((workload.status.serving()?, workload.status.replicas.unwrap_or(wanted), wanted))
    });
    let summary = match counts {
        Some((ready, existing, wanted)) if ready < wanted.min(existing) => {
            format!("{root} has {ready} of {} ready; its desired count is not the problem.", words::pods(wanted))
        }
        _ if troubled.is_empty() || observed.is_some_and(|(_, wanted)| wanted == 0) => return None,
        _ => format!("{root} has {} not ready.", words::count(troubled.len(), "pod")),
    };
    let cited = || troubled.iter().take(SHOWN).map(|troubled| troubled.pod);
    let finding = PODS_NOT_READY
        .finding(root, summary)
        .show((!troubled.is_empty()).then(|| table(&troubled)))
        .related(cited().map(|pod| &pod.id))
        .cite_all(cited().map(|pod| &pod.origin))
        .cite_all(observed.map(|(workload, _)| &workload.meta.origin))
        .fix(next_step(case, troubled.first()));
    Some(if are_starting(case, &troubled) {
        finding.severity(Severity::Info).say("They are new, and may only be starting.").aside()
    } else {
        finding.explains(&node::POD_PDB)
    })
}

/// Whether pods that were asked for then are most likely still starting.
pub fn is_recent(case: &Case<'_>, time: Moment) -> bool {
    case.age_of(Some(time)).is_some_and(|age| age < START_UP)
}

fn are_starting(case: &Case<'_>, troubled: &[Troubled<'_>]) -> bool {
    let is_young = |time| is_recent(case, time);
    if troubled.is_empty() {
        return case.history.changes.last().and_then(|change| change.time).is_some_and(is_young);
    }
    troubled.iter().all(|troubled| troubled.trouble == Trouble::Unready && troubled.pod.created.is_some_and(is_young))
}

/// One row for each state.
fn table(troubled: &[Troubled<'_>]) -> Block {
    let mut alike = troubled.chunk_by(|a, b| a.state == b.state);
    let row = |pods: &[Troubled<'_>]| {
        vec![words::list_some(pods.iter().map(|each| &each.pod.id.name), 1), pods[0].state.clone()]
    };
    let mut rows = alike.by_ref().take(SHOWN).map(row).collect_vec();
    let more = alike.flatten().count();
    rows.extend((more > 0).then(|| vec![format!("and {more} more"), String::new()]));
    Block::table(&["POD", "STATE"], rows)
}

fn troubled<'a>(case: &Case<'_>, pod: &'a Pod) -> Option<Troubled<'a>> {
    if pod.is_ready().unwrap_or(pod.phase != Some(Phase::Pending) && pod.reason.is_none()) {
        return None;
    }
    let said = case.evidence.events_of(&pod.meta.id).iter().rev().find_map(complaint);
    let container =
        pod.troubled_containers.iter().max_by_key(|container| (container.restarts, container.waiting.is_some()));
    let waiting = container.and_then(|container| container.waiting.as_deref()).or(pod.reason.as_deref());
    let is_unplaced = pod.awaits_node() && waiting.is_none();
    let exit = container
        .and_then(|container| Some(format!("{} last ended with {}", container.name, container.last_exit.as_ref()?)));
    let (trouble, state, detail) = match waiting {
        _ if pod.unscheduled().is_some() || is_unplaced => {
            (Trouble::Unscheduled, "Pending", case.why_unscheduled(&pod.meta.id).or(said))
        }
        Some(reason) => match Stall::of(reason) {
            Stall::Crashing => (Trouble::Crashing, reason, exit.as_deref()),
            Stall::Starting => (Trouble::Unready, reason, said),
            Stall::Other => (Trouble::Waiting, reason, said),
        },
        None => (Trouble::Unready, "not ready", said),
    };
    let state = [state].into_iter().chain(detail.filter(|detail| !detail.is_empty())).join(": ");
    Some(Troubled { trouble, state, pod: &pod.meta })
}

fn next_step(case: &Case<'_>, worst: Option<&Troubled<'_>>) -> Fix {
    let Some(Troubled { trouble, pod, .. }) = worst else {
        let selector = case.family.selector();
        return Fix::new("Look at its pods.").labelled("To see why").run(shell::kubectl_selecting(
            case.family.root.namespace(),
            &["get", "pods"],
            selector,
        ));
    };
    let (pod, fix) = (&pod.id, |summary| Fix::new(summary).labelled("To see why"));
    match trouble {
        // Without --ignore-errors, kubectl stops at the first container that never restarted.
        Trouble::Crashing => fix("Read the log of the last crash.").run(shell::kubectl_on(
            pod,
            "logs",
            &["--all-containers", "--previous", "--ignore-errors"],
        )),
        Trouble::Unscheduled if case.mode != Mode::Explain || !case.asked.contains(pod) => {
            fix("Ask why it gets no node.").run(shell::whyscale(None, pod, &[]))
        }
        _ => fix("Read the pod's events.").run(shell::kubectl_on(pod, "describe", &[])),
    }
}
