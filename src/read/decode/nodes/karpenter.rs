//! NodePools and NodeClaims.

use jiff::SignedDuration;

use super::placement::texts;
use crate::base::time::parse_duration;
use crate::base::tree::Cursor;
use crate::base::{Portion, Requirement, Selector};
use crate::objects::nodes::{DisruptionBudget, NodeClaim, NodePool};
use crate::objects::{Form, Meta};
use crate::read::decode::meta::{equalities, requirements, resource_list, text};

pub fn pool(meta: Meta, document: Cursor<'_>) -> NodePool {
    let spec = document.at("spec");
    let (disruption, template) = (spec.at("disruption"), spec.at("template"));
    let labels = equalities(template.path("metadata.labels"));
    let own_name = Requirement::equals(NodePool::LABEL, &meta.id.name);
    NodePool {
        removes_only_empty: disruption.at("consolidationPolicy").text() == Some("WhenEmpty"),
        consolidate_after: disruption.at("consolidateAfter").text().map_or(Some(SignedDuration::ZERO), parse_duration),
        budgets: disruption.at("budgets").items().filter_map(budget).collect(),
        limits: resource_list(spec.at("limits")),
        resources: resource_list(document.path("status.resources")),
        requirements: Selector(
            requirements(template.path("spec.requirements")).chain(labels).chain([own_name]).collect(),
        ),
        taints: super::taints(template.path("spec.taints")),
        weight: spec.at("weight").parse().unwrap_or(0),
        is_unready: super::condition_of(document, "Ready").is_some_and(|ready| ready.holds == Some(false)),
        meta,
    }
}

fn budget(entry: Cursor<'_>) -> Option<DisruptionBudget> {
    Some(DisruptionBudget {
        nodes: Portion::parse(entry.at("nodes").text()?),
        reasons: texts(entry.at("reasons")),
        window: text(entry.at("schedule")).zip(entry.at("duration").text().and_then(parse_duration)),
    })
}

pub fn claim(meta: Meta, document: Cursor<'_>) -> NodeClaim {
    let status = document.at("status");
    let node = text(status.at("nodeName"));
    let is_unregistered = super::condition_of(document, "Registered")
        .map_or(meta.form == Form::Row && node.is_none(), |registered| registered.holds != Some(true));
    let failure = super::condition_of(document, "Launched")
        .filter(|launched| launched.holds != Some(true) && launched.reason != "AwaitingReconciliation");
    let launch_error = failure.map(|launched| launched.message).filter(|error| !error.is_empty());
    NodeClaim { meta, node, is_unregistered, launch_error, last_pod_event: status.at("lastPodEventTime").moment() }
}
