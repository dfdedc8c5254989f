//! Argo CD, Flux, Flagger and kube-green.

use super::listed;
use crate::base::tree::Cursor;
use crate::base::{Kind, Known, ObjectRef, url};
use crate::evidence::Collector;
use crate::objects::writers::{Application, Canary, FluxResource, IgnoredReplicas, SleepFilter, SleepInfo, Sync};
use crate::objects::{Meta, group_of};
use crate::read::decode::body::way_to_count;
use crate::read::decode::meta::{selector, target, text};

pub fn application(meta: Meta, document: Cursor<'_>) -> Application {
    let (spec, status) = (document.at("spec"), document.at("status"));
    let automated = spec.path("syncPolicy.automated");
    let is_enabled = automated.at("enabled").parse() != Some(false);
    let ignored = listed(spec.at("ignoreDifferences")).enumerate();
    let heal_attempts = status.path("operationState.operation.sync.autoHealAttemptsCount").parse().unwrap_or(0);
    Application {
        destination: text(spec.path("destination.namespace")),
        source: listed(spec.at("source").or(spec.at("sources"))).next().and_then(source),
        heals_itself: match automated.at("selfHeal").known(Cursor::parse::<bool>) {
            Known::Absent => Known::Is(false),
            heals => heals.map(|heals| heals && is_enabled),
        },
        heal_attempts,
        ignored: ignored.filter_map(|(index, rule)| ignored_replicas(rule, index, &meta)).collect(),
        sync_options: listed(spec.path("syncPolicy.syncOptions")).filter_map(text).collect(),
        resources: listed(status.at("resources")).filter_map(resource).collect(),
        last_sync: sync(status.at("operationState"), heal_attempts > 0, &meta),
        meta,
    }
}

fn source(source: Cursor<'_>) -> Option<String> {
    let url = url::address(source.at("repoURL").text()?);
    let part = source.at("path").or(source.at("chart")).text();
    Some(part.map(|path| format!("{path} in {url}")).unwrap_or(url))
}

fn ignored_replicas(rule: Cursor<'_>, index: usize, application: &Meta) -> Option<IgnoredReplicas> {
    type Covers = fn(Cursor<'_>) -> bool;
    const WAYS: [(&str, Covers); 3] = [
        ("jsonPointers", |pointer| way_to_count(pointer).is_some()),
        ("jqPathExpressions", |path| {
            matches!(path.text(), Some(".spec.replicas" | ".spec.replicas?" | ".spec?.replicas?" | ".spec"))
        }),
        ("managedFieldsManagers", |manager| manager.text() == Some("kube-controller-manager")),
    ];
    let path = WAYS.iter().find_map(|(key, covers)| {
        let place = listed(rule.at(key)).position(covers)?;
        Some(format!("spec.ignoreDifferences.{index}.{key}.{place}"))
    })?;
    let kind = rule.at("kind").text().filter(|kind| *kind != "*").map(Kind::new);
    let needed = kind.as_ref().filter(|kind| kind.is_scalable()).and_then(Kind::api_version).map(group_of);
    let is_matched = |needed: &str| match rule.at("group").known(Cursor::text) {
        // Argo CD reads it as a glob.
        Known::Is(group) => group.contains(['*', '?', '[', '{']) || group == needed,
        Known::Unknown => true,
        Known::Absent => false,
    };
    Some(IgnoredReplicas {
        kind,
        name: text(rule.at("name")),
        namespace: text(rule.at("namespace")),
        missing_group: needed.filter(|needed| !needed.is_empty() && !is_matched(needed)),
        index,
        origin: application.cite(&path),
    })
}

fn resource(entry: Cursor<'_>) -> Option<ObjectRef> {
    Some(ObjectRef::new(Kind::new(entry.at("kind").text()?), entry.at("namespace").text(), entry.at("name").text()?))
}

/// Whether this is the message of a resource that a sync left as it was.
pub fn is_unchanged(message: &str) -> bool {
    message.ends_with("unchanged")
}

fn sync(operation: Cursor<'_>, is_self_heal: bool, application: &Meta) -> Option<Sync> {
    let is_configured = |entry: &Cursor<'_>| entry.at("message").text().is_none_or(|text| !is_unchanged(text));
    operation.exists().then(|| Sync {
        started: operation.at("startedAt").moment(),
        finished: operation.at("finishedAt").moment(),
        is_self_heal,
        configured: listed(operation.path("syncResult.resources")).filter(is_configured).filter_map(resource).collect(),
        origin: application.cite("status.operationState.startedAt"),
    })
}

pub fn flux(meta: Meta, document: Cursor<'_>) -> FluxResource {
    let spec = document.at("spec");
    let is_helm = meta.api_group().starts_with("helm.");
    let rules = if is_helm { spec.path("driftDetection.ignore") } else { spec.at("ignore") };
    let mut ignored = listed(rules).flat_map(|rule| listed(rule.at("paths")));
    FluxResource {
        interval: text(spec.at("interval")),
        is_suspended: spec.at("suspend").parse() == Some(true),
        corrects_drift: (!is_helm || spec.path("driftDetection.mode").text() == Some("enabled"))
            && !ignored.any(|path| way_to_count(path).is_some()),
        meta,
    }
}

pub fn canary(meta: Meta, document: Cursor<'_>, out: &mut Collector) -> Option<Meta> {
    let Some(workload) = target(document.path("spec.targetRef"), Some(Kind::Deployment)) else { return Some(meta) };
    out.add(Canary { workload: workload.id(&meta.id), meta });
    None
}

pub fn sleep_info(meta: Meta, document: Cursor<'_>) -> SleepInfo {
    let spec = document.at("spec");
    let switches = [(Kind::Deployment, "suspendDeployments"), (Kind::StatefulSet, "suspendStatefulSets")];
    let suspended = switches.into_iter().filter(|(_, key)| spec.at(key).parse() != Some(false));
    SleepInfo {
        weekdays: text(spec.at("weekdays")).unwrap_or_else(|| "*".into()),
        sleep_at: text(spec.at("sleepAt")).unwrap_or_default(),
        wake_at: text(spec.at("wakeUpAt")),
        zone: text(spec.at("timeZone")),
        suspended: suspended.map(|(kind, _)| kind).collect(),
        excluded: sleep_filter(spec.at("excludeRef")),
        included: sleep_filter(spec.at("includeRef")),
        meta,
    }
}

fn sleep_filter(entries: Cursor<'_>) -> SleepFilter {
    // kube-green passes over a name that lacks its group or its kind.
    let workload = |entry: Cursor<'_>| {
        entry.at("apiVersion").text().filter(|version| version.starts_with("apps/"))?;
        Some((Kind::new(entry.at("kind").text()?), text(entry.at("name"))?))
    };
    let selectors = listed(entries).filter_map(|entry| selector(entry.at("matchLabels")));
    SleepFilter {
        workloads: listed(entries).filter_map(workload).collect(),
        labels: selectors.flat_map(|selector| selector.0).collect(),
    }
}
