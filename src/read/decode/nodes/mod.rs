//! Nodes, volumes, and the objects of node autoscalers.

mod installation;
mod karpenter;
mod placement;
pub mod status;

pub use placement::placement;

use super::meta::{condition_of, resource_list, text};
use crate::base::tree::Cursor;
use crate::base::{Kind, ObjectRef, Operator, Requirement, Selector};
use crate::evidence::Collector;
use crate::evidence::cluster::Platform;
use crate::objects::Meta;
use crate::objects::nodes::{Claim, ListedPod, MachineGroup, Node, NodeTerm, Priorities, Taint, Version, Volume};
use crate::platform::recognise::from_version;
use crate::read::yaml;

pub fn decode(meta: Meta, document: Cursor<'_>, out: &mut Collector) -> Option<Meta> {
    let spec = document.at("spec");
    let is_karpenter = matches!(meta.api_group(), "karpenter.sh" | "");
    match meta.id.kind {
        Kind::Node => out.add(node(meta, document)),
        Kind::PersistentVolume => out.add(Volume { reach: reach(&meta, spec), meta }),
        Kind::PersistentVolumeClaim => out.add(Claim { meta, volume: text(spec.at("volumeName")) }),
        Kind::NodePool if is_karpenter && spec.exists() => out.add(karpenter::pool(meta, document)),
        Kind::NodeClaim if is_karpenter => out.add(karpenter::claim(meta, document)),
        Kind::ConfigMap => return config_map(meta, document.at("data"), out),
        Kind::Deployment | Kind::Pod => {
            let pod_spec = document.path(meta.id.kind.pod_spec_path());
            return Some(installation::note(meta, pod_spec, out));
        }
        _ if meta.id.kind.as_str() == "MachineDeployment" => {
            out.add(machine_group(&meta, spec));
            return Some(meta);
        }
        _ => return Some(meta),
    }
    None
}

fn machine_group(meta: &Meta, spec: Cursor<'_>) -> MachineGroup {
    let [min, max] = ["min", "max"].map(|end| {
        meta.annotations.get(&format!("cluster.x-k8s.io/cluster-api-autoscaler-node-group-{end}-size"))?.parse().ok()
    });
    MachineGroup { meta: Meta { outline: None, ..meta.clone() }, size: spec.at("replicas").parse(), min, max }
}

fn node(meta: Meta, document: Cursor<'_>) -> Node {
    let (spec, status) = (document.at("spec"), document.at("status"));
    let listed_pod = |row: Cursor<'_>| {
        let id = ObjectRef::new(Kind::Pod, row.at("namespace").text(), row.at("name").text()?);
        Some(ListedPod { id, requests: resource_list(row.at("requests")) })
    };
    let kubelet = status.path("nodeInfo.kubeletVersion").text();
    Node {
        meta,
        taints: taints(spec.at("taints")),
        is_cordoned: spec.at("unschedulable").parse() == Some(true),
        provider_id: text(spec.at("providerID")),
        allocatable: resource_list(status.at("allocatable")),
        ready: condition_of(document, "Ready"),
        kubelet: kubelet.and_then(Version::parse),
        is_gke_release: kubelet.and_then(from_version) == Some(Platform::Gke),
        listed_pods: status.at("pods").items().filter_map(listed_pod).collect(),
        requested: resource_list(status.at("requested")),
    }
}

fn taints(list: Cursor<'_>) -> Vec<Taint> {
    let taint = |entry: Cursor<'_>| {
        let value = text(entry.at("value")).unwrap_or_default();
        Some(Taint { key: text(entry.at("key"))?, value, effect: placement::effect(entry)? })
    };
    list.items().filter_map(taint).collect()
}

/// Old volumes name their zones in a label, joined by `__`.
fn reach(volume: &Meta, spec: Cursor<'_>) -> Vec<NodeTerm> {
    const ZONE: &str = "topology.kubernetes.io/zone";
    let terms = placement::node_terms(spec.path("nodeAffinity.required"));
    match volume.labels.get(ZONE).or(volume.labels.get("failure-domain.beta.kubernetes.io/zone")) {
        Some(zones) if terms.is_empty() => {
            let values = zones.split("__").map(Into::into).collect();
            let labels = Selector(vec![Requirement { key: ZONE.into(), operator: Operator::In, values }]);
            vec![NodeTerm { labels, fields: Selector::default() }]
        }
        _ => terms,
    }
}

fn config_map(meta: Meta, data: Cursor<'_>, out: &mut Collector) -> Option<Meta> {
    if let Some(text) = data.at("status").text()
        && status::read_config_map(&meta, text, data.at("status").line(), out)
    {
        return None;
    }
    match data.at("priorities").text() {
        Some(text) if meta.id.name == Priorities::NAME => {
            out.add(Priorities { meta, patterns: priorities(text).unwrap_or_default() });
            None
        }
        _ => Some(meta),
    }
}

/// The autoscaler ignores the whole map if any part of it is broken.
fn priorities(text: &str) -> Option<Vec<(i64, regex::Regex)>> {
    let mut map = None;
    yaml::documents(text, 1, |document| map = Some(document)).ok()?;
    let map = map?;
    let pairs = map.cursor().entries().flat_map(|(priority, list)| list.items().map(move |item| (priority, item)));
    pairs.map(|(priority, pattern)| Some((priority.parse().ok()?, pattern.parse()?))).collect()
}
