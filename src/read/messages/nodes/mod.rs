//! What cluster-autoscaler and Karpenter say in events, and the wordings that their logs share with those.

pub mod karpenter;
pub mod reasons;

pub use karpenter::KARPENTERS_REFUSAL;
pub use reasons::suits_no_node;

use super::Said;
use crate::base::{Kind, word_after};
use crate::objects::Message;
use crate::objects::nodes::{Closure, NodeMessage, Program, Saying};

pub fn parse(said: &Said<'_>, text: &str) -> Option<Message> {
    let from = |by, says: Option<Saying>| Some(Message::Node(NodeMessage { by, says: says? }));
    let is_scheduled = said.reason == "Scheduled" && said.subject.kind == Kind::Pod;
    from(Some(Program::ClusterAutoscaler), cluster_autoscaler(said, text))
        .or_else(|| from(Some(Program::Karpenter), karpenter::event(said, text)))
        .or_else(|| from(None, is_scheduled.then_some(Saying::Scheduled)))
}

pub fn is_cluster_autoscalers(said: &Said<'_>) -> bool {
    // Not all that it says of a scale-down is parsed here: a pod's eviction is, with what else befalls pods.
    let is_own_kind = matches!(said.subject.kind, Kind::Pod | Kind::Node | Kind::ConfigMap);
    is_own_kind && said.reason.starts_with("Scale") || cluster_autoscaler(said, said.text).is_some()
}

fn cluster_autoscaler(said: &Said<'_>, text: &str) -> Option<Saying> {
    Some(match (&said.subject.kind, said.reason) {
        (Kind::Pod, "TriggeredScaleUp") => Saying::Triggered { group: word_after(text, "[{")?.into() },
        (Kind::Pod, "NotTriggerScaleUp") => {
            Saying::NotTriggered(reasons::rejections(text.split_once(':').map_or("", |(_, list)| list)))
        }
        (Kind::Pod, "FailedScaleUp") => Saying::GrowthFailed { error: text.into() },
        (Kind::Node, "ScaleDown") => Saying::Removing { node: None },
        (Kind::Node, "ScaleDownFailed") => Saying::RemovalFailed { why: text.into() },
        (Kind::ConfigMap, "ScaleDown" | "ScaleDownEmpty") => Saying::Removing { node: Some(removed(text)?.into()) },
        (Kind::ConfigMap, "ScaledUpGroup") => Saying::Growing { group: word_after(text, "group ")?.into() },
        (Kind::ConfigMap, "FailedToScaleUpGroup") => {
            let (group, error) = text.strip_prefix("Scale-up failed for group ")?.split_once(": ")?;
            backoff(group, Some(error))
        }
        (Kind::ConfigMap, "ScaleUpTimedOut") => backoff(word_after(text, "to group ")?, Some(text)),
        (Kind::ConfigMap, "DeleteUnregistered" | "DeleteUnregisteredFailed") => Saying::NeverJoined { group: None },
        (Kind::ConfigMap, "MaxNodesTotalReached") => Saying::ClusterFull { limit: text.into() },
        (Kind::ConfigMap, "ClusterUnhealthy") => Saying::Halted,
        _ => return None,
    })
}

pub fn backoff(group: &str, error: Option<&str>) -> Saying {
    Saying::Closed { group: group.into(), why: Closure::Backoff { error: error.map(Into::into) } }
}

/// The node of `Scale-down: removing [empty] node N`.
pub fn removed(text: &str) -> Option<&str> {
    word_after(text.strip_prefix("Scale-down: removing ")?, "node ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_node_is_named_with_or_without_quotes() {
        assert_eq!(removed("Scale-down: removing empty node \"a\""), Some("a"));
        assert_eq!(removed("Scale-down: removing node a, utilization: {0.1}, pods to reschedule: x/y"), Some("a"));
    }
}
