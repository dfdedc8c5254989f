//! The parts of a pod spec that decide where it can run, and whether it can leave.

use crate::base::tree::Cursor;
use crate::base::{Selector, Text};
use crate::objects::nodes::{
    Constraints, Effect, HostPort, LocalVolume, NodeTerm, Placement, PodTerm, Spread, Toleration,
};
use crate::read::decode::meta::{equalities, requirements, selector, text};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const DEFAULT_GRACE_SECONDS: u32 = 30;

pub fn placement(spec: Cursor<'_>) -> Placement {
    let constraints = constraints(spec);
    Placement {
        tolerations: spec.at("tolerations").items().map(toleration).collect(),
        constraints: (constraints != Constraints::default()).then(|| Box::new(constraints)),
        priority: spec.at("priority").parse().unwrap_or(0),
        grace_seconds: spec.at("terminationGracePeriodSeconds").parse().unwrap_or(DEFAULT_GRACE_SECONDS),
        is_whole: spec.is_whole(),
    }
}

fn constraints(spec: Cursor<'_>) -> Constraints {
    let (affinity, volumes) = (spec.at("affinity"), spec.at("volumes"));
    let pod_terms = |kind| affinity.at(kind).at(REQUIRED).items().filter_map(pod_term).collect();
    let ports = spec.at("containers").items().flat_map(|container| container.at("ports").items());
    Constraints {
        node_selector: Selector(equalities(spec.at("nodeSelector")).collect()),
        node_affinity: node_terms(affinity.at("nodeAffinity").at(REQUIRED)),
        affinity: pod_terms("podAffinity"),
        anti_affinity: pod_terms("podAntiAffinity"),
        spread: spec.at("topologySpreadConstraints").items().filter_map(spread).collect(),
        host_ports: ports.filter_map(host_port).collect(),
        claims: volumes.items().filter_map(|volume| text(volume.path("persistentVolumeClaim.claimName"))).collect(),
        local_volumes: volumes.items().filter_map(local_volume).collect(),
        scheduling_gates: spec.at("schedulingGates").items().filter_map(|gate| text(gate.at("name"))).collect(),
        claims_devices: spec.at("resourceClaims").items().next().is_some(),
    }
}

pub fn texts(list: Cursor<'_>) -> Vec<Text> {
    list.items().filter_map(text).collect()
}

pub fn effect(entry: Cursor<'_>) -> Option<Effect> {
    Some(match entry.at("effect").text()? {
        "NoSchedule" => Effect::NoSchedule,
        "PreferNoSchedule" => Effect::PreferNoSchedule,
        "NoExecute" => Effect::NoExecute,
        _ => return None,
    })
}

fn toleration(entry: Cursor<'_>) -> Toleration {
    let takes_any_value = entry.at("operator").text() == Some("Exists");
    Toleration {
        key: text(entry.at("key")).unwrap_or_default(),
        value: (!takes_any_value).then(|| text(entry.at("value")).unwrap_or_default()),
        effect: effect(entry),
    }
}

pub fn node_terms(node_selector: Cursor<'_>) -> Vec<NodeTerm> {
    let term = |entry: Cursor<'_>| NodeTerm {
        labels: Selector(requirements(entry.at("matchExpressions")).collect()),
        fields: Selector(requirements(entry.at("matchFields")).collect()),
    };
    node_selector.at("nodeSelectorTerms").items().map(term).collect()
}

fn pod_term(entry: Cursor<'_>) -> Option<PodTerm> {
    Some(PodTerm {
        selector: selector(entry.at("labelSelector"))?,
        topology_key: text(entry.at("topologyKey"))?,
        namespaces: texts(entry.at("namespaces")),
        namespace_selector: selector(entry.at("namespaceSelector")),
        shared_labels: texts(entry.at("matchLabelKeys")),
    })
}

fn spread(entry: Cursor<'_>) -> Option<Spread> {
    if entry.at("whenUnsatisfiable").text() == Some("ScheduleAnyway") {
        return None;
    }
    Some(Spread {
        term: pod_term(entry)?,
        max_skew: entry.at("maxSkew").parse()?,
        min_domains: entry.at("minDomains").parse().unwrap_or(1),
        honours_affinity: entry.at("nodeAffinityPolicy").text() != Some("Ignore"),
        honours_taints: entry.at("nodeTaintsPolicy").text() == Some("Honor"),
    })
}

fn host_port(entry: Cursor<'_>) -> Option<HostPort> {
    Some(HostPort {
        port: entry.at("hostPort").parse().filter(|port| *port > 0)?,
        protocol: entry.at("protocol").text().unwrap_or("TCP").into(),
        address: text(entry.at("hostIP")).filter(|address| !matches!(address.as_str(), "" | "0.0.0.0")),
    })
}

fn local_volume(volume: Cursor<'_>) -> Option<LocalVolume> {
    let (is_host_path, empty_dir) = (volume.at("hostPath").exists(), volume.at("emptyDir"));
    (is_host_path || empty_dir.exists()).then(|| LocalVolume {
        name: text(volume.at("name")).unwrap_or_default(),
        is_host_path,
        is_in_memory: empty_dir.at("medium").text() == Some("Memory"),
    })
}
