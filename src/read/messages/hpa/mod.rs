//! What the HPA controller says, in events, conditions and logs.

pub mod failure;
mod phrases;
pub mod scale;

use super::Said;
use crate::base::{Kind, Moment};
use crate::objects::hpa::{
    Ability, Activity, Direction, HpaMessage, HpaStatus, Limited, MetricId, Reported, RescaleReason, SourceType,
};
use crate::objects::{Condition, Message};

pub fn parse(said: &Said<'_>, text: &str) -> Option<Message> {
    if said.subject.kind != Kind::Hpa {
        return None;
    }
    let message = match said.reason {
        "SuccessfulRescale" => {
            let (size, reason) = text.strip_prefix("New size: ")?.split_once("; reason:")?;
            HpaMessage::Rescaled { from: None, to: size.parse().ok()?, reason: rescale_reason(reason) }
        }
        "FailedUpdateStatus" if scale::is_conflict(text) => HpaMessage::StatusConflict,
        reason => {
            // The warning about one metric says nothing of the others.
            let is_partial = failure::is_partial(text).filter(|_| reason == "FailedComputeMetricsReplicas");
            HpaMessage::Failed { failure: failure::parse(reason, text)?, is_partial }
        }
    };
    Some(Message::Hpa(message))
}

pub fn rescale_reason(text: &str) -> RescaleReason {
    match text.trim() {
        "" => RescaleReason::Blank,
        "All metrics below target" => RescaleReason::AllBelowTarget,
        "Current number of replicas above Spec.MaxReplicas" => RescaleReason::AboveMaximum,
        "Current number of replicas below Spec.MinReplicas" | "Current number of replicas must be greater than 0" => {
            RescaleReason::BelowMinimum
        }
        text => text
            .strip_suffix(" above target")
            .map_or(RescaleReason::Unstated, |metric| RescaleReason::AboveTarget(metric_named(metric))),
    }
}

/// From the controller's name for a metric, such as `cpu resource utilization (percentage of request)`.
fn metric_named(text: &str) -> MetricId {
    match text.split_whitespace().collect::<Vec<_>>().as_slice() {
        [name, "resource", ..] => MetricId::new(SourceType::Resource, name),
        [name, "container", "resource", ..] => MetricId::new(SourceType::ContainerResource, name),
        ["CPU", "utilization", ..] => MetricId::new(SourceType::Resource, "cpu"),
        ["pods", "metric", name, ..] => MetricId::new(SourceType::Pods, name),
        // An Object metric with an average target is called external too.
        ["external", "metric", name, ..] => MetricId { source: None, name: name.split('(').next().map(Into::into) },
        [_, "metric", name, ..] => MetricId::new(SourceType::Object, name),
        _ => MetricId::default(),
    }
}

/// The meaning of an HPA's conditions. Their reasons decide, since old releases pair some with the wrong message.
pub fn status(conditions: &[Condition], last_scale: Option<Moment>) -> HpaStatus {
    fn read<T>(all: &[Condition], name: &str, meaning: fn(&Condition) -> Option<T>) -> Option<Box<Reported<T>>> {
        let condition = Condition::named(all, name)?;
        Some(Box::new(Reported { meaning: meaning(condition)?, condition: condition.clone() }))
    }
    HpaStatus {
        last_scale,
        ability: read(conditions, HpaStatus::ABILITY, ability),
        activity: read(conditions, HpaStatus::ACTIVITY, activity),
        limited: read(conditions, HpaStatus::LIMITED, limited),
    }
}

fn ability(condition: &Condition) -> Option<Ability> {
    Some(match condition.reason.as_str() {
        "SucceededGetScale" => Ability::ScaleRead,
        "SucceededRescale" => Ability::Rescaled,
        "ReadyForNewScale" => Ability::Ready,
        "ScaleDownStabilized" => Ability::Stabilized(Direction::Down),
        "ScaleUpStabilized" => Ability::Stabilized(Direction::Up),
        "BackoffDownscale" | "BackoffUpscale" | "BackoffBoth" => Ability::Pausing,
        reason => Ability::Failed(failure::parse(reason, &condition.message)?),
    })
}

fn activity(condition: &Condition) -> Option<Activity> {
    Some(match condition.reason.as_str() {
        "ValidMetricFound" => Activity::Computed,
        "ScalingDisabled" => Activity::Disabled,
        reason => Activity::Failed(failure::parse(reason, &condition.message)?),
    })
}

fn limited(condition: &Condition) -> Option<Limited> {
    Some(match condition.reason.as_str() {
        _ if condition.holds == Some(false) => Limited::No,
        "TooFewReplicas" => Limited::ByMinimum,
        "TooManyReplicas" => Limited::ByMaximum,
        "ScaleUpLimit" => Limited::ByRate(Direction::Up),
        "ScaleDownLimit" => Limited::ByRate(Direction::Down),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_a_metric() {
        for (text, source, name) in [
            ("cpu resource utilization (percentage of request)", Some(SourceType::Resource), "cpu"),
            ("cpu container resource utilization (percentage of request)", Some(SourceType::ContainerResource), "cpu"),
            ("memory resource", Some(SourceType::Resource), "memory"),
            ("pods metric http_requests", Some(SourceType::Pods), "http_requests"),
            ("Ingress metric hits", Some(SourceType::Object), "hits"),
            ("external metric lag(&LabelSelector{MatchLabels:map[string]string{a: b,},})", None, "lag"),
        ] {
            let reason = rescale_reason(&format!(" {text} above target"));
            assert_eq!(reason, RescaleReason::AboveTarget(MetricId { source, name: Some(name.into()) }));
        }
        assert_eq!(["", "cpu reso"].map(rescale_reason), [RescaleReason::Blank, RescaleReason::Unstated]);
    }
}
