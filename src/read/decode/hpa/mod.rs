//! HorizontalPodAutoscalers in every API version, VPAs, pod metrics and metrics APIServices.

mod bounds;
mod metric;
mod misfits;
mod surroundings;
mod v1;

use itertools::chain;

use self::misfits::Misfits;
use super::meta::{conditions, target, text};
use crate::base::tree::Cursor;
use crate::base::{Kind, Known, Quantity, Text};
use crate::evidence::Collector;
use crate::objects::Meta;
use crate::objects::hpa::{
    Behavior, Direction, Hpa, Limited, Metric, Policy, PolicyUnit, ScalingRules, Selection, Shape,
};
use crate::read::messages;

pub fn decode(meta: Meta, document: Cursor<'_>, out: &mut Collector) -> Option<Meta> {
    match meta.id.kind {
        Kind::Hpa => out.add(whole(meta, document)),
        Kind::Vpa => out.add(surroundings::vpa(meta, document)),
        Kind::PodMetrics => out.add(surroundings::pod_metrics(meta, document)),
        Kind::ApiService => out.add(surroundings::api_service(meta, document)),
        _ => return Some(meta),
    }
    None
}

/// From the body of an audit record. Those are many, so only what is of use is kept: the spec, the readings, the
/// health, and the limit on a rescale.
pub fn hpa(meta: Meta, document: Cursor<'_>) -> Hpa {
    let mut hpa = Hpa { applied_bounds: None, bound_owners: Vec::new(), ..whole(meta, document) };
    let (is_rescale, status) = (hpa.is_rescaling(), &mut hpa.status);
    status.last_scale = None;
    status.limited.take_if(|limited| !is_rescale || limited.meaning == Limited::No);
    let conditions = chain!(
        status.ability.iter_mut().map(|said| &mut said.condition),
        status.activity.iter_mut().map(|said| &mut said.condition),
        status.limited.iter_mut().map(|said| &mut said.condition),
    );
    for condition in conditions.filter(|condition| condition.holds == Some(true)) {
        condition.message = Text::default();
    }
    hpa
}

fn whole(meta: Meta, document: Cursor<'_>) -> Hpa {
    let (spec, status, shape) =
        (document.at("spec"), document.at("status"), Shape::of(&meta.api_version).unwrap_or(Shape::V2));
    let annotated = v1::Annotated::of(document);
    // `describe` of a v1 HPA gives its CPU target in the shape of v2, and all else in annotations.
    let is_annotated = shape == Shape::V1 || meta.api_version.is_empty() && annotated.is_any();
    let mut metrics = if is_annotated { annotated.metrics() } else { Vec::new() };
    let mut readings = if is_annotated { annotated.readings() } else { Known::Unknown };
    let mut has_all_metrics = !is_annotated || annotated.has_all_metrics();
    if shape != Shape::V1 {
        metrics.extend(metric::list(spec.at("metrics"), shape, "spec.metrics"));
        has_all_metrics &= !spec.at("metrics").known(Some).is_unknown() && !spec.at("hiddenMetrics").exists();
        if readings.get().is_none() {
            readings = metric::readings(status.at("currentMetrics"), shape);
        }
    }
    if metrics.is_empty() && has_all_metrics {
        metrics.push(Metric { is_default: true, ..metric::cpu_utilization(80, "spec") });
    }
    if !meta.is_manifest() {
        metric::pair(&mut metrics, readings);
    }
    metrics.shrink_to_fit();
    let conditions = conditions(status.at("conditions").or(annotated.conditions()));
    let misfits = if meta.is_manifest() { Misfits::of(spec, shape) } else { Misfits::default() };
    Hpa {
        target: target(spec.at("scaleTargetRef"), None),
        target_kind: text(spec.path("scaleTargetRef.kind")),
        min: spec.at("minReplicas").known(Cursor::parse),
        max: spec.at("maxReplicas").known(Cursor::parse),
        metrics,
        has_all_metrics,
        external_selectors: if is_annotated {
            annotated.external_selectors()
        } else {
            metric::external_selectors(spec.at("metrics"), shape)
        },
        behavior: if shape == Shape::V2 && !is_annotated {
            behavior(spec.at("behavior"), "spec.behavior")
        } else {
            annotated.behavior()
        },
        applied_bounds: bounds::applied(document, &meta).map(Box::new),
        bound_owners: bounds::owners(document, &meta),
        stray_fields: misfits.stray,
        mistyped_fields: misfits.mistyped,
        current_replicas: status.at("currentReplicas").parse(),
        desired_replicas: status.at("desiredReplicas").parse(),
        status: messages::hpa::status(&conditions, status.at("lastScaleTime").moment()),
        meta,
    }
}

pub fn behavior(place: Cursor<'_>, path: &str) -> Known<Box<Behavior>> {
    let rules = |direction: Direction| {
        let rules = place.at(direction.field());
        rules.exists().then(|| ScalingRules {
            path: format!("{path}.{}", direction.field()),
            window_seconds: rules.at("stabilizationWindowSeconds").parse(),
            selection: rules.at("selectPolicy").text().map(|name| match name {
                "Max" => Selection::Max,
                "Min" => Selection::Min,
                "Disabled" => Selection::Disabled,
                _ => Selection::Invalid(name.into()),
            }),
            policies: rules.at("policies").exists().then(|| rules.at("policies").items().map(policy).collect()),
            tolerance: rules.at("tolerance").text().map(Quantity::parse),
        })
    };
    let is_cut = |policy: Cursor<'_>| {
        !policy.is_whole() && ["type", "value", "periodSeconds"].iter().any(|key| !policy.at(key).exists())
    };
    let is_shown = !place.entries().flat_map(|(_, rules)| rules.at("policies").items()).any(is_cut);
    let (up, down) = (rules(Direction::Up), rules(Direction::Down));
    let is_partial = !place.is_whole() && (up.is_none() || down.is_none());
    place.known(|_| is_shown.then(|| Box::new(Behavior { up, down, is_partial })))
}

fn policy(entry: Cursor<'_>) -> Policy {
    Policy {
        unit: match entry.at("type").text() {
            Some("Pods") => PolicyUnit::Pods,
            Some("Percent") => PolicyUnit::Percent,
            _ => PolicyUnit::Invalid(text(entry.at("type")).unwrap_or_default()),
        },
        value: entry.at("value").parse().unwrap_or(0),
        period_seconds: entry.at("periodSeconds").parse().unwrap_or(0),
    }
}
