//! Works out what an event is about when its table has lost the heading that says so.

use super::Row;
use crate::base::{Kind, ObjectRef, stem, word_after};
use crate::evidence::maker_of_pod;
use crate::read::messages::workload::{POD_CREATED, POD_DELETED, SET_WORDS};
use crate::read::messages::writers::keda_target;
use crate::read::text::values::is_name;

/// Controllers name what they make after its owner, so a message about a ReplicaSet or a pod gives the owner away.
pub fn in_message(row: &Row) -> Option<ObjectRef> {
    let after = |marker| word_after(&row.message, marker);
    let id = if row.reason == "ScalingReplicaSet" {
        SET_WORDS.into_iter().find_map(|(kind, words)| Some(ObjectRef::new(kind, None, stem(after(words)?)?)))
    } else if let Some(name) = after(" in StatefulSet ") {
        Some(ObjectRef::new(Kind::StatefulSet, None, name))
    } else if let Some(pod) = after("Successfully assigned ") {
        Some(ObjectRef::from_path(Kind::Pod, pod))
    } else {
        let pod = after(POD_CREATED).or(after(POD_DELETED)).or(after("Error creating: pods \""))?;
        Some(ObjectRef::new(row.kind.clone().or_else(|| kind_by_emitter(row))?, None, maker_of_pod(pod)?))
    };
    id.filter(|id| is_name(&id.name))
}

pub fn scaled_by_keda(row: &Row) -> Option<ObjectRef> {
    row.reason.starts_with("KEDAScaleTarget").then(|| keda_target(&row.message))?
}

/// KEDA reports a failing trigger alike for both of its kinds, so only the other rows can tell them apart.
pub fn kind_of_keda(rows: &[Row]) -> Kind {
    let is_of_job = |row: &Row| row.reason.starts_with("ScaledJob") || row.reason.starts_with("KEDAJob");
    if rows.iter().any(is_of_job) { Kind::ScaledJob } else { Kind::ScaledObject }
}

/// The kind that an emitter reports on, if there is only one. KEDA has several names, so its reasons count too.
pub fn kind_by_emitter(row: &Row) -> Option<Kind> {
    if ["KEDAScale", "KEDAJob", "ScaledObject", "ScaledJob"].iter().any(|start| row.reason.starts_with(start)) {
        return Some(Kind::ScaledObject);
    }
    Some(match row.emitter.as_deref()? {
        "horizontal-pod-autoscaler" => Kind::Hpa,
        "cron-horizontal-pod-autoscaler" | "CronHorizontalPodAutoscaler" => Kind::CronHorizontalPodAutoscaler,
        "keda-operator" => Kind::ScaledObject,
        "rollouts-controller" => Kind::Rollout,
        "default-scheduler" => Kind::Pod,
        "cluster-autoscaler" if matches!(row.reason.as_str(), "TriggeredScaleUp" | "NotTriggerScaleUp") => Kind::Pod,
        "cluster-autoscaler" if is_of_node_removal(row) => Kind::Node,
        "karpenter" if matches!(row.reason.as_str(), "FailedScheduling" | "Nominated") => Kind::Pod,
        "karpenter"
            if ["Nodeclaim ", "Cannot disrupt NodeClaim"].iter().any(|start| row.message.starts_with(start)) =>
        {
            Kind::NodeClaim
        }
        "karpenter" if matches!(row.reason.as_str(), "Unconsolidatable" | "DisruptionBlocked") => Kind::Node,
        controller => Kind::of_controller(controller)?,
    })
}

/// cluster-autoscaler gives the same reasons to the pods that it evicts, and to its own ConfigMap.
fn is_of_node_removal(row: &Row) -> bool {
    let is_of_other = row.message.contains("pod") || row.message.starts_with("Scale-down:");
    matches!(row.reason.as_str(), "ScaleDown" | "ScaleDownFailed") && !is_of_other
}
