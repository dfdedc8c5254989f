//! Whether one of Karpenter's pools can make a node for a pod.

use super::fit::Misfit;
use super::host::HOSTNAME;
use super::requests::Amounts;
use crate::base::{Operator, Requirement};
use crate::objects::PodSpec;
use crate::objects::nodes::{NodePool, NodeTerm};

/// Why no node of a pool could take the pod. Whether an instance type is large enough, only the cloud knows.
pub fn misfit<'a>(spec: &'a PodSpec, pool: &'a NodePool) -> Option<Misfit<'a>> {
    let constraints = spec.placement.constraints();
    let is_met = |term: &NodeTerm| {
        term.labels.0.iter().all(|wanted| can_meet(pool, wanted)) && term.fields.0.iter().all(accepts_new_name)
    };
    let terms = constraints.node_affinity.as_slice();
    (constraints.node_selector.0.iter().find(|wanted| !can_meet(pool, wanted)).map(Misfit::Selector))
        .or_else(|| (!terms.is_empty() && !terms.iter().any(is_met)).then_some(Misfit::NodeAffinity(terms)))
        .or_else(|| spec.placement.repelled_by(&pool.taints).map(Misfit::Taint))
}

/// A new node's name is none that a pod could know.
fn accepts_new_name(wanted: &Requirement) -> bool {
    wanted.accepts(Some(""))
}

fn can_meet(pool: &NodePool, wanted: &Requirement) -> bool {
    if wanted.key == HOSTNAME {
        return accepts_new_name(wanted);
    }
    let offered = || pool.requirements.0.iter().filter(|offer| offer.key == wanted.key);
    if offered().next().is_none() {
        return wanted.accepts(None) || is_provided(&wanted.key);
    }
    let all = || offered().chain([wanted]);
    let Some(listing) = all().find(|requirement| requirement.operator == Operator::In) else { return true };
    listing.values.iter().any(|value| all().all(|requirement| requirement.accepts(Some(value))))
}

/// Whether Karpenter or its cloud may set this label on a node whose pool does not name it.
fn is_provided(label: &str) -> bool {
    const WELL_KNOWN: [&str; 6] = ["arch", "os", "instance-type", "windows-build", "zone", "region"];
    let Some((domain, name)) = label.split_once('/') else { return false };
    domain.contains("karpenter")
        || domain.ends_with("kubernetes.io") && WELL_KNOWN.contains(&name)
        || ["k8s.aws", ".aws.com", "azure.com"].iter().any(|end| domain.ends_with(end))
        // EKS Auto Mode shares its domain with managed node groups.
        || domain == "eks.amazonaws.com" && !name.starts_with("nodegroup")
}

/// The resource of which the pool's limits leave too little for the pod.
pub fn exceeded_limit<'a>(spec: &'a PodSpec, pool: &'a NodePool) -> Option<&'a str> {
    let (limits, used, wanted) = (Amounts::of(&pool.limits), Amounts::of(&pool.resources), Amounts::scheduled(spec));
    let mut limited = pool.limits.iter().map(|(name, _)| name);
    limited.find(|name| {
        let wanted =
            if matches!(*name, "cpu" | "memory" | "nodes") { wanted.get(name).max(1) } else { wanted.get(name) };
        wanted > 0 && used.get(name).saturating_add(wanted) > limits.get(name)
    })
}
