//! What the workload controllers, the scheduler and the kubelet say about counts and pods.

use super::Said;
use super::nodes::KARPENTERS_REFUSAL;
use crate::base::{Kind, Text};
use crate::objects::{Disruption, Message, Refusal, WorkloadMessage};

/// What each kind calls a ReplicaSet that it resizes.
pub const SET_WORDS: [(Kind, &str); 2] = [(Kind::Deployment, "replica set "), (Kind::Rollout, "ReplicaSet ")];
pub const POD_CREATED: &str = "Created pod: ";
pub const POD_DELETED: &str = "Deleted pod: ";

pub fn parse(said: &Said<'_>, text: &str) -> Option<Message> {
    let is_pod = said.subject.kind == Kind::Pod;
    let disrupted = |how| Some(WorkloadMessage::Disrupted(how));
    let evicted_by = |program: &str| disrupted(Disruption::Evicted { by: Some(program.into()) });
    let message = match said.reason {
        "ScalingReplicaSet" => resized(text),
        "ReplicationControllerScaled" => controller_resized(text),
        "SuccessfulCreate" => {
            pod_named(text, POD_CREATED, "create Pod ").map(|pod| WorkloadMessage::PodCreated { pod })
        }
        "SuccessfulDelete" => {
            pod_named(text, POD_DELETED, "delete Pod ").map(|pod| WorkloadMessage::PodDeleted { pod })
        }
        "RecreatingFailedPod" | "RecreatingTerminatedPod" => {
            text.rsplit_once(" Pod ").map(|(_, pod)| WorkloadMessage::PodFailed { pod: pod.into() })
        }
        "FailedCreate" if !is_pod => Some(WorkloadMessage::CreateRefused(refusal(text))),
        _ if !is_pod => None,
        "TaintManagerEviction" if text.starts_with("Marking for deletion") => disrupted(Disruption::NodeLost),
        "Evicted" if text.starts_with("Evicted pod") => evicted_by("Karpenter"),
        reason if let Some(how) = disruption(reason, text) => disrupted(how),
        "EvictedByVPA" => evicted_by("the VPA updater"),
        "ScaleDown" if text.starts_with("deleting pod for node scale down") => evicted_by("cluster-autoscaler"),
        _ if text.ends_with("by sigs.k8s.io/descheduler") => evicted_by("the descheduler"),
        // Karpenter borrows this reason, with a text of its own.
        "FailedScheduling" if !text.starts_with(KARPENTERS_REFUSAL) => {
            Some(WorkloadMessage::Unschedulable { why: text.into(), suits_no_node: super::nodes::suits_no_node(text) })
        }
        "BackOff" | "Unhealthy" | "Failed" | "FailedMount" | "FailedCreatePodSandBox" => {
            Some(WorkloadMessage::Unhealthy { why: text.into() })
        }
        _ => None,
    };
    message.map(Message::Workload)
}

/// By the reason of an event, of a pod's status or of its condition DisruptionTarget.
pub fn disruption(reason: &str, text: &str) -> Option<Disruption> {
    Some(match reason {
        "Preempted" | "PreemptionByScheduler" | "PreemptionByKubeScheduler" => Disruption::Preempted,
        "DeletionByTaintManager" | "DeletionByDeviceTaintManager" | "DeletionByPodGC" => Disruption::NodeLost,
        "TerminationByKubelet" if text.contains("node shutdown") => Disruption::NodeLost,
        "Evicted" | "TerminationByKubelet" => {
            Disruption::NodePressure(text.split(". ").next()?.trim_end_matches(['.', ' ']).into())
        }
        _ => return None,
    })
}

/// `to 0` up to 1.24, `to 0 from 1` up to 1.31, then `from 1 to 0`. Argo Rollouts adds `(revision 2)`.
fn resized(text: &str) -> Option<WorkloadMessage> {
    /// What may follow a message that is quoted in prose.
    const PUNCTUATION: [char; 4] = ['"', '`', '.', ','];
    let (direction, rest) = text.strip_prefix("Scaled ")?.split_once(' ')?;
    let words: Vec<_> = SET_WORDS.iter().find_map(|(_, words)| rest.strip_prefix(words))?.split_whitespace().collect();
    let number_after =
        |word| words.windows(2).skip(1).find(|pair| pair[0] == word)?[1].trim_end_matches(PUNCTUATION).parse().ok();
    Some(WorkloadMessage::Resized {
        replica_set: (*words.first()?).into(),
        from: number_after("from"),
        to: number_after("to")?,
        is_up: direction == "up",
    })
}

/// An OpenShift DeploymentConfig's: `Scaled replication controller "web-3" from 3 to 0`.
fn controller_resized(text: &str) -> Option<WorkloadMessage> {
    let (name, counts) = text.strip_prefix("Scaled replication controller \"")?.split_once("\" from ")?;
    let (from, to) = counts.split_once(" to ")?;
    let (from, to) = (from.parse().ok()?, to.trim().parse().ok()?);
    Some(WorkloadMessage::Resized { replica_set: name.into(), from: Some(from), to, is_up: to > from })
}

/// StatefulSets have a wording of their own, whose verb newer releases capitalise.
fn pod_named(text: &str, replica_set_prefix: &str, stateful_set_prefix: &str) -> Option<Text> {
    let of_stateful_set = || {
        let (prefix, rest) = text.split_at_checked(stateful_set_prefix.len())?;
        prefix.eq_ignore_ascii_case(stateful_set_prefix).then_some(rest)
    };
    text.strip_prefix(replica_set_prefix).or_else(of_stateful_set)?.split_whitespace().next().map(Into::into)
}

/// From a Progressing condition: `ReplicaSet "web-5d9" has successfully progressed.`, `Created new replica set "web-5d9"`.
pub fn replica_set_in(text: &str) -> Option<Text> {
    let (words, rest) = text.split_once('"')?;
    (words == "ReplicaSet " || words.ends_with("d new replica set ")).then_some(rest.split_once('"')?.0.into())
}

/// Also for the message of a ReplicaFailure condition.
pub fn refusal(text: &str) -> Refusal {
    const TRANSIENT: [&str; 3] = ["try again", "object is being deleted", "status unknown for quota"];
    let after = |marker| text.split_once(marker).map(|(_, rest): (&str, &str)| rest.trim());
    let detail = after("is forbidden:").or(after("failed error:")).or(after("Error creating:")).unwrap_or(text);
    let quoted = |rest: &str| rest.split(['"', '\'']).nth(1).unwrap_or_default().to_owned();
    if let Some((quota, detail)) = after("exceeded quota:").map(|rest| rest.split_once(',').unwrap_or((rest, ""))) {
        Refusal::QuotaFull { quota: quota.into(), detail: detail.trim().into() }
    } else if let Some((quota, detail)) = after("failed quota:").and_then(|rest| rest.split_once(':')) {
        Refusal::QuotaNeedsResources { quota: quota.into(), detail: detail.trim().into() }
    } else if detail.contains(" usage per ") || detail.contains("limit to request ratio") {
        Refusal::LimitRange(detail.into())
    } else if detail.contains("violates PodSecurity") {
        Refusal::PodSecurity(detail.into())
    } else if let Some(rest) = after("failed calling webhook").or(after("failed calling admission webhook")) {
        Refusal::WebhookDown { name: quoted(rest).into(), detail: detail.into() }
    } else if let Some(rest) = after("admission webhook") {
        Refusal::Admission { by: format!("the webhook {}", quoted(rest)).into(), detail: detail.into() }
    } else if let Some(rest) = after("ValidatingAdmissionPolicy") {
        Refusal::Admission { by: format!("the admission policy {}", quoted(rest)).into(), detail: detail.into() }
    } else if let Some(account) =
        after("error looking up service account").and_then(|rest| rest.split([':', '/']).nth(1))
    {
        Refusal::MissingServiceAccount(account.into())
    } else if TRANSIENT.iter().any(|words| detail.contains(words)) {
        Refusal::Transient(detail.into())
    } else {
        Refusal::Other(detail.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shutdown_is_no_pressure() {
        let of = |text| disruption("TerminationByKubelet", text);
        assert_eq!(of("Pod was terminated in response to imminent node shutdown."), Some(Disruption::NodeLost));
        assert_eq!(
            of("The node was low on resource: memory. Container app was using 2Gi. "),
            Some(Disruption::NodePressure("The node was low on resource: memory".into()))
        );
    }

    #[test]
    fn every_wording_of_a_resize() {
        let resize = |from| Some(WorkloadMessage::Resized { replica_set: "to".into(), from, to: 0, is_up: false });
        assert_eq!(resized("Scaled down replica set to to 0"), resize(None));
        assert_eq!(resized("Scaled down replica set to to 0 from 3"), resize(Some(3)));
        assert_eq!(resized("Scaled down replica set to from 3 to 0"), resize(Some(3)));
        assert_eq!(resized("Scaled down ReplicaSet to (revision 2) from 3 to 0"), resize(Some(3)));
        assert_eq!(controller_resized("Scaled replication controller \"to\" from 3 to 0"), resize(Some(3)));
        assert_eq!(resized("Scaled down replica set to to 0 from 3\"."), resize(Some(3)));
        assert_eq!(resized("Scaled down replica set to from 3 t"), None);
    }

    #[test]
    fn refusals_name_their_cause() {
        let forbidden = |why: &str| refusal(&format!("Error creating: pods \"web-1\" is forbidden: {why}"));
        assert_eq!(
            forbidden("exceeded quota: team, requested: pods=1"),
            Refusal::QuotaFull { quota: "team".into(), detail: "requested: pods=1".into() }
        );
        assert_eq!(
            forbidden("error looking up service account shop/web: serviceaccount \"web\" not found"),
            Refusal::MissingServiceAccount("web".into())
        );
        assert!(matches!(forbidden("maximum cpu usage per Container is 1, but limit is 2"), Refusal::LimitRange(_)));
        assert!(matches!(
            refusal("Error creating: admission webhook \"gate\" denied the request: no"),
            Refusal::Admission { by, .. } if by == "the webhook gate"
        ));
    }
}
