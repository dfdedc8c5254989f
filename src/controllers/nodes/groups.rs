//! Which group of the autoscaler's status each node is in.
//!
//! The autoscaler asks the cloud. From outside, the link is in how each platform names its groups and nodes, and
//! failing that in the groups' sizes.

use itertools::Itertools;

use crate::base::{Confidence, stem};
use crate::objects::nodes::{GroupStatus, Node};

/// The labels that name a node's pool on each platform.
pub const POOL_LABELS: [&str; 9] = [
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "alibabacloud.com/nodepool-id",
    "instance-group-id",
    "kops.k8s.io/instancegroup",
    "node.kubernetes.io/instancegroup",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    /// By its place in the status.
    In(usize, Confidence),
    Outside(Confidence),
    Unknown,
}

impl Membership {
    pub fn group(self) -> Option<usize> {
        if let Self::In(group, _) = self { Some(group) } else { None }
    }
}

pub fn pool_of(node: &Node) -> Option<&str> {
    POOL_LABELS.iter().find_map(|label| node.meta.labels.get(label))
}

/// Each node's membership. Sizes decide only if `are_all_nodes`.
pub fn assign(nodes: &[&Node], groups: &[GroupStatus], are_all_nodes: bool) -> Vec<Membership> {
    let mut memberships = nodes.iter().map(|node| by_name(node, groups)).collect_vec();
    if are_all_nodes {
        by_size(nodes, groups, &mut memberships);
    }
    let open = unfilled(groups, &memberships);
    let are_names_telling = open.iter().all(|&place| is_managed_name(&groups[place].name));
    for (node, membership) in nodes.iter().zip(&mut memberships).filter(|(_, known)| **known == Membership::Unknown) {
        if open.is_empty() && groups.iter().all(|group| group.registered.is_some()) {
            *membership = Membership::Outside(Confidence::Confirmed);
        } else if are_names_telling && pool_of(node).is_some() {
            *membership = Membership::Outside(Confidence::Likely);
        }
    }
    memberships
}

fn by_name(node: &Node, groups: &[GroupStatus]) -> Membership {
    let strength = |group: &GroupStatus| {
        let is_exact = names_node(&group.name, node);
        let is_named = is_exact || pool_of(node).is_some_and(|pool| names_pool(&group.name, pool));
        // Of `web` and `web-2`, the longer is the better match.
        is_named.then_some((is_exact, if is_exact { group.name.len() } else { 0 }))
    };
    let matches = groups.iter().enumerate().filter_map(|(place, group)| Some((place, strength(group)?)));
    match matches.max_set_by_key(|(_, strength)| *strength).as_slice() {
        [(place, _)] => Membership::In(*place, Confidence::Confirmed),
        [] => Membership::Unknown,
        // One pool with a group for each zone.
        several => {
            let zone = node.meta.labels.get("topology.kubernetes.io/zone");
            let in_zone = several.iter().find(|(place, _)| zone.is_some_and(|zone| groups[*place].name.contains(zone)));
            in_zone.map_or(Membership::In(several[0].0, Confidence::Possible), |(place, _)| {
                Membership::In(*place, Confidence::Likely)
            })
        }
    }
}

/// The last part of a GKE group's URL, or of a MachineDeployment's path.
fn short_name(group: &str) -> &str {
    group.rsplit('/').next().unwrap_or(group)
}

/// What to call a group of which only the name is known.
pub fn label_in(group: &str) -> &str {
    pool_in(group).unwrap_or_else(|| short_name(group))
}

fn names_node(group: &str, node: &Node) -> bool {
    let short = short_name(group);

    if group.starts_with("MachineDeployment/") || group.starts_with("MachineSet/") {
        let machine = node.meta.annotations.get("cluster.x-k8s.io/machine");
        return machine.and_then(|machine| machine.strip_prefix(short)).is_some_and(|rest| rest.starts_with('-'));
    }
    let mut provider_path = node.provider_id.as_deref().unwrap_or_default().split('/');
    short.strip_suffix("-grp").is_some_and(|start| stem(node.name()) == Some(start))
        || short.ends_with("-vmss") && node.name().starts_with(short)
        || provider_path.any(|part| part == "virtualMachineScaleSets") && provider_path.next() == Some(short)
}

/// Whether a group's name is one that a platform derives from this pool's.
pub fn names_pool(group: &str, pool: &str) -> bool {
    let numbered = |rest: &str| rest.len() > 8 && rest.bytes().all(|byte| byte.is_ascii_hexdigit());
    group == pool
        || pool_in(group) == Some(pool)
        || group.strip_prefix(pool).is_some_and(|rest| rest.starts_with('.') || numbered(rest.trim_start_matches('-')))
}

/// The pool in `eks-POOL-UUID`, `eksctl-CLUSTER-nodegroup-POOL-NodeGroup-ID` or `aks-POOL-NUMBER-vmss`.
pub fn pool_in(group: &str) -> Option<&str> {
    const UUID_PARTS: usize = 5;
    if let Some(rest) = group.strip_prefix("eks-") {
        let pool = rest.rsplitn(UUID_PARTS + 1, '-').nth(UUID_PARTS)?;
        return (rest.len() - pool.len() == "-01234567-0123-0123-0123-0123456789ab".len()).then_some(pool);
    }
    if let Some(rest) = group.strip_prefix("eksctl-") {
        return Some(rest.split_once("-nodegroup-")?.1.split_once("-NodeGroup-")?.0);
    }
    stem(group.strip_prefix("aks-")?.strip_suffix("-vmss")?)
}

/// Whether a node of this group would have been recognised by name.
fn is_managed_name(group: &str) -> bool {
    pool_in(group).is_some() || group.ends_with("-grp") || group.starts_with("cce-ig-")
}

/// Pairs the nodes of one pool with the only unmatched group of their number, as on ACK, whose names share nothing.
fn by_size(nodes: &[&Node], groups: &[GroupStatus], memberships: &mut [Membership]) {
    let open = unfilled(groups, memberships);
    let is_worker = |node: &Node| {
        node.node_pool().is_none() && node.meta.labels.get("node-role.kubernetes.io/control-plane").is_none()
    };
    let unmatched =
        (0..nodes.len()).filter(|&place| memberships[place] == Membership::Unknown && is_worker(nodes[place]));
    let pools = unmatched.into_group_map_by(|&place| pool_of(nodes[place]));
    for members in pools.values() {
        let as_large = open.iter().filter(|&&group| groups[group].registered == Some(members.len()));
        let is_alone = pools.values().filter(|other| other.len() == members.len()).count() == 1;
        if let Ok(&group) = as_large.exactly_one()
            && is_alone
            && !(is_managed_name(&groups[group].name) && pool_of(nodes[members[0]]).is_some())
        {
            for &member in members {
                memberships[member] = Membership::In(group, Confidence::Likely);
            }
        }
    }
}

/// The groups that have more nodes than were matched to them.
fn unfilled(groups: &[GroupStatus], memberships: &[Membership]) -> Vec<usize> {
    let matched = memberships.iter().filter_map(|membership| membership.group()).counts();
    (0..groups.len())
        .filter(|place| groups[*place].registered.is_none_or(|size| size > *matched.get(place).unwrap_or(&0)))
        .collect()
}

/// Some records give a group's whole URL or path, and others its end.
pub fn is_same_group(a: &str, b: &str) -> bool {
    short_name(a) == short_name(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_is_not_mistaken_for_one_with_a_longer_name() {
        for (group, pool, expected) in [
            ("eks-web-2-48d61fcb-c512-8382-42e7-cdc5ae4f63dd", "web-2", true),
            ("eks-web-2-48d61fcb-c512-8382-42e7-cdc5ae4f63dd", "web", false),
            ("eksctl-prod-nodegroup-ng-1-NodeGroup-1A2B3C", "ng-1", true),
            ("aks-general2-52641274-vmss", "general", false),
            ("aks-general2-52641274-vmss", "general2", true),
            ("web-20200611083015000000000007", "web", true),
            ("web-2", "web", false),
            ("nodes.k8s.example.com", "nodes", true),
            ("cce-ig-a1b2", "cce-ig-a1b2", true),
        ] {
            assert_eq!(names_pool(group, pool), expected, "{group} {pool}");
        }
    }
}
