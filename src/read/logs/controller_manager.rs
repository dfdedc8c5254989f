//! kube-controller-manager's log, and the event lines that every controller built on client-go writes.

use itertools::Itertools;

use super::{Emitter, LogLine, pairs};
use crate::base::{Kind, ObjectRef};
use crate::evidence::Collector;
use crate::objects::{Carrier, Message, Refusal, WorkloadMessage};
use crate::read::messages::nodes::is_cluster_autoscalers;
use crate::read::messages::{Said, workload};

const OLD_EVENT: &str = "Event(v1.ObjectReference{";

pub const EMITTERS: &[Emitter] = &[
    Emitter { needles: &["Event occurred", OLD_EVENT], parse: event },
    Emitter { needles: &["Too many replicas", "Too few replicas"], parse: reconciling },
    Emitter { needles: &[" related ReplicaSets"], parse: only_replica_set },
    Emitter { needles: &[" for scale down"], parse: deletion },
    Emitter { needles: &[" has been deleted"], parse: workload_deleted },
    Emitter { needles: &[" failed with pods ", "requeuing: pods ", "StatefulSet, requeuing"], parse: refused },
];

/// These only put names to the pods that `Too many replicas` has counted, which matters to a question about a pod.
pub const POD_DELETIONS: Emitter = Emitter { needles: &["Deleting pod", " deleting pod "], parse: deletion };

fn event(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let Some(mut said) = structured_event(line).or_else(|| old_event(line)) else { return false };
    // The cluster autoscaler logs its events in the same way.
    if is_cluster_autoscalers(&said) {
        said.carrier = Carrier::AutoscalerLog;
    }
    out.cover(said.carrier.source(), None);
    said.record(line.source, line.number, out);
    true
}

fn structured_event<'a>(line: &'a LogLine<'_>) -> Option<Said<'a>> {
    let kind = line.field("kind").filter(|_| line.message == "Event occurred")?;
    let subject = ObjectRef::from_path(Kind::new(kind), line.field("object")?);
    Some(Said::once(subject, line.field("reason")?, line.field("message")?, line.time, Carrier::ControllerLog))
}

/// `Event(v1.ObjectReference{Kind:"Deployment", Namespace:"shop", …}): type: 'Normal' reason: 'R' TEXT`
fn old_event<'a>(line: &'a LogLine<'_>) -> Option<Said<'a>> {
    let (reference, rest) = line.message.strip_prefix(OLD_EVENT)?.split_once("}): type: '")?;
    let (reason, text) = rest.split_once(" reason: '")?.1.split_once("' ")?;
    let field = |key: &str| {
        let quoted = reference.split(", ").find_map(|field| field.strip_prefix(key)?.strip_prefix(':'))?;
        pairs::quoted(quoted).map(|_| quoted.trim_matches('"'))
    };
    let subject = ObjectRef::new(Kind::new(field("Kind")?), field("Namespace"), field("Name")?);
    Some(Said { subject_uid: field("UID"), ..Said::once(subject, reason, text, line.time, Carrier::ControllerLog) })
}

/// ReplicaSets and ReplicationControllers share their code, and so the key `replicaSet`.
fn owner_kind(line: &LogLine<'_>) -> Kind {
    match line.field("logger") {
        Some(logger) if logger.starts_with("replication") => Kind::ReplicationController,
        _ => Kind::ReplicaSet,
    }
}

fn reconciling(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let read = || {
        let (is_surplus, rest) = match line.message.strip_prefix("Too many replicas") {
            Some(rest) => (true, rest),
            None => (false, line.message.strip_prefix("Too few replicas")?),
        };
        let action = if is_surplus { "deleting" } else { "creating" };
        // Up to 1.18: `… for ReplicaSet shop/web-5d9, need 0, deleting 3`.
        let words = rest.split([' ', ',']).filter(|word| !word.is_empty()).collect_array();
        let (subject, need, step) = if let Some(["for", kind, path, "need", need, _, step]) = words {
            (ObjectRef::from_path(Kind::new(kind), path), need, step)
        } else {
            (
                ObjectRef::from_path(owner_kind(line), line.field("replicaSet")?),
                line.field("need")?,
                line.field(action)?,
            )
        };
        let text =
            [&line.message[..line.message.len() - rest.len()], ": need ", need, ", ", action, " ", step].concat();
        let (need, step): (i32, i32) = (need.parse().ok()?, step.parse().ok()?);
        let have = if is_surplus { need.checked_add(step)? } else { need.checked_sub(step)? };
        Some((subject, WorkloadMessage::Reconciling { have, need }, text))
    };
    record(read(), line, out)
}

/// The list has the ReplicaSet itself too: as `["a/b"]`, as `[a/b]`, or in JSON as a list of maps.
fn only_replica_set(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let read = || {
        let path = if let Some(rest) = line.message.strip_prefix("Found 1 related ReplicaSets for ReplicaSet ") {
            rest.split_once(':')?.0
        } else {
            let related = line.field("relatedReplicaSets")?.strip_prefix('[')?.strip_suffix(']')?;
            let has_several =
                if related.starts_with('{') { related.contains("},") } else { related.contains([',', ' ']) };
            line.field("replicaSet").filter(|_| !related.is_empty() && !has_several)?
        };
        let text = "Found no other related ReplicaSet".to_owned();
        Some((ObjectRef::from_path(Kind::ReplicaSet, path), WorkloadMessage::OnlyReplicaSet, text))
    };
    record(read(), line, out)
}

fn deletion(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let read = || {
        let words: Vec<_> = line.message.split(' ').take(10).collect();
        let pod_at = |path| ObjectRef::from_path(Kind::Pod, path);
        let (owner, pod) = match words[..] {
            ["Deleting", "pod"] => {
                let pod = pod_at(line.field("pod")?);
                (pod.sibling(owner_kind(line), line.field("controller")?), pod)
            }
            ["Controller", owner, "deleting", "pod", pod] => {
                (pod_at(pod).sibling(Kind::ReplicaSet, owner), pod_at(pod))
            }
            ["Pod", "of", "StatefulSet", "is", "terminating", "for", "scale", "down"] => {
                (ObjectRef::from_path(Kind::StatefulSet, line.field("statefulSet")?), pod_at(line.field("pod")?))
            }
            ["StatefulSet", set, "terminating", "Pod", pod, "for", "scale", "down"] => {
                (ObjectRef::from_path(Kind::StatefulSet, set), pod_at(pod))
            }
            _ => return None,
        };
        let pod = pod.name;
        if owner.kind == Kind::StatefulSet {
            let text = format!("Pod {pod} is terminating for scale down");
            return Some((owner, WorkloadMessage::PodScaledDown { pod }, text));
        }
        // Jobs and DaemonSets write the same line.
        let is_replicated = line.field("logger").is_none_or(|logger| logger.starts_with("replica"));
        let text = format!("Deleting pod {pod}");
        is_replicated.then_some((owner, WorkloadMessage::PodDeleted { pod }, text))
    };
    record(read(), line, out)
}

fn workload_deleted(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let read = || {
        let words: Vec<_> = line.message.split(' ').take(6).collect();
        let (kind, path) = match words[..] {
            ["Deployment", "has", "been", "deleted"] => (Kind::Deployment, line.field("deployment")?),
            ["Deployment", path, "has", "been", "deleted"] => (Kind::Deployment, path),
            ["StatefulSet", "has", "been", "deleted"] => (Kind::StatefulSet, line.field("key")?),
            ["StatefulSet", "has", "been", "deleted", path] => (Kind::StatefulSet, path),
            _ => return None,
        };
        let text = format!("{kind} has been deleted");
        Some((ObjectRef::from_path(kind, path), WorkloadMessage::Deleted, text))
    };
    record(read(), line, out)
}

/// At the default verbosity, the error that ends a sync is the only trace of a refused pod.
fn refused(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let read = || {
        let error = line.field("err").unwrap_or(&line.message);
        let (owner, why) = if let Some((sync, why)) = error.split_once("\" failed with ") {
            let path = sync.strip_prefix("sync \"").or_else(|| sync.strip_prefix("Sync \""))?;
            (ObjectRef::from_path(owner_kind(line), path), why)
        } else if let Some((sync, why)) = error.split_once(", requeuing: ") {
            (ObjectRef::from_path(Kind::StatefulSet, sync.split_once("rror syncing StatefulSet ")?.1), why)
        } else {
            let key = line.field("key").filter(|_| line.message == "Error syncing StatefulSet, requeuing")?;
            (ObjectRef::from_path(Kind::StatefulSet, key), error)
        };
        // The line does not give the verb, and these refuse nothing but a creation.
        let refusal = workload::refusal(why);
        let is_of_creation = matches!(
            refusal,
            Refusal::QuotaFull { .. }
                | Refusal::QuotaNeedsResources { .. }
                | Refusal::LimitRange(_)
                | Refusal::PodSecurity(_)
                | Refusal::MissingServiceAccount(_)
        );
        (is_of_creation && why.starts_with("pods "))
            .then(|| (owner, WorkloadMessage::CreateRefused(refusal), why.to_owned()))
    };
    record(read(), line, out)
}

fn record(read: Option<(ObjectRef, WorkloadMessage, String)>, line: &LogLine<'_>, out: &mut Collector) -> bool {
    let Some((subject, message, text)) = read else { return false };
    line.record(subject, Message::Workload(message), &text, out);
    true
}
