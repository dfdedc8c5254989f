//! Pod metrics, APIServices and VerticalPodAutoscalers.

use crate::base::time::parse_duration;
use crate::base::tree::Cursor;
use crate::base::{Kind, ObjectRef};
use crate::objects::Meta;
use crate::objects::hpa::{ApiService, Outage, PodMetrics, Vpa, VpaPolicy};
use crate::read::decode::meta::{condition_of, resource_list, target, text};

pub fn pod_metrics(meta: Meta, document: Cursor<'_>) -> PodMetrics {
    let usage = |entry: Cursor<'_>| (text(entry.at("name")).unwrap_or_default(), resource_list(entry.at("usage")));
    PodMetrics {
        meta,
        time: document.at("timestamp").moment(),
        window: document.at("window").text().and_then(parse_duration),
        containers: document.at("containers").items().map(usage).collect(),
    }
}

pub fn api_service(meta: Meta, document: Cursor<'_>) -> ApiService {
    let service = document.path("spec.service");
    let named = |name| ObjectRef::new(Kind::new("Service"), service.at("namespace").text(), name);
    let available = condition_of(document, "Available");
    let unavailable = available.as_ref().filter(|available| available.holds == Some(false));
    let outage = unavailable.map(|unavailable| match unavailable.reason.as_str() {
        "ServiceNotFound" => Outage::NoService,
        "MissingEndpoints" | "EndpointsNotFound" => Outage::NoReadyPod,
        "FailedDiscoveryCheck" => Outage::Unreachable,
        reason => Outage::Other(reason.into()),
    });
    ApiService { meta, service: service.at("name").text().map(named), available, outage }
}

pub fn vpa(meta: Meta, document: Cursor<'_>) -> Vpa {
    let spec = document.at("spec");
    // YAML reads a bare `Off` as false.
    let is_off = |mode: Cursor<'_>| mode.text().map(|mode| matches!(mode, "Off" | "false"));
    let policy = |entry: Cursor<'_>| {
        let resources = entry.at("controlledResources");
        VpaPolicy {
            container: text(entry.at("containerName")).unwrap_or_default(),
            is_off: is_off(entry.at("mode")) == Some(true),
            resources: resources.exists().then(|| resources.items().filter_map(text).collect()),
        }
    };
    Vpa {
        meta,
        target: target(spec.at("targetRef"), None),
        acts: spec.path("updatePolicy.updateMode").known(is_off).or_default_to(false).map(|is_off| !is_off),
        policies: spec.path("resourcePolicy.containerPolicies").items().map(policy).collect(),
    }
}
