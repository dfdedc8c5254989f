//! Limit ranges, quotas and disruption budgets.

use super::meta::{resource_list, selector, text};
use crate::base::tree::{Cursor, Value};
use crate::base::{Kind, Portion, Selector};
use crate::evidence::Collector;
use crate::objects::Meta;
use crate::objects::policy::{Budget, Limit, LimitList, LimitRange, Quota};

pub fn decode(meta: Meta, document: Cursor<'_>, out: &mut Collector) -> Option<Meta> {
    let (spec, status) = (document.at("spec"), document.at("status"));
    match meta.id.kind {
        Kind::LimitRange => out.add(LimitRange { meta, limits: spec.at("limits").items().map(limit).collect() }),
        Kind::ResourceQuota => out.add(Quota {
            meta,
            hard: resource_list(spec.at("hard").or(status.at("hard"))),
            used: resource_list(status.at("used")),
            is_scoped: [spec.at("scopes"), spec.path("scopeSelector.matchExpressions")]
                .iter()
                .any(|scopes| scopes.items().next().is_some()),
        }),
        Kind::Pdb => out.add(budget(meta, spec, status)),
        _ => return Some(meta),
    }
    None
}

fn budget(meta: Meta, spec: Cursor<'_>, status: Cursor<'_>) -> Budget {
    let (min, max) = (spec.at("minAvailable"), spec.at("maxUnavailable"));
    let is_text = |amount: Cursor<'_>| amount.node().is_some_and(|node| matches!(node.value, Value::Text(_)));
    let selector = selector(spec.at("selector"));
    let has_empty_selector = selector.as_ref().is_some_and(Selector::is_empty);
    Budget {
        selector: selector.filter(|_| !(has_empty_selector && meta.api_version == "policy/v1beta1")),
        has_empty_selector,
        meta,
        min_available: min.text().map(Portion::parse),
        max_unavailable: max.text().map(Portion::parse),
        has_text_amount: is_text(min) || is_text(max),
        has_no_amount: spec.is_whole() && !min.or(max).exists(),
        frees_unready_pods: spec.at("unhealthyPodEvictionPolicy").text() == Some("AlwaysAllow"),
        disruptions_allowed: status.at("disruptionsAllowed").parse(),
        current_healthy: status.at("currentHealthy").parse(),
        desired_healthy: status.at("desiredHealthy").parse(),
        expected_pods: status.at("expectedPods").parse(),
    }
}

fn limit(entry: Cursor<'_>) -> Limit {
    let list = |list: LimitList| resource_list(entry.at(list.key()));
    Limit {
        applies_to: text(entry.at("type")).unwrap_or_default(),
        min: list(LimitList::Min),
        max: list(LimitList::Max),
        default_limit: list(LimitList::Default),
        default_request: list(LimitList::DefaultRequest),
        max_ratio: list(LimitList::MaxRatio),
    }
}
