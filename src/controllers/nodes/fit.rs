//! The scheduler's filters: whether one node takes one pod.

use super::cluster::Cluster;
use super::host::{Host, Resident, State};
use super::topology::Neighbourhood;
use crate::base::{Kind, Requirement};
use crate::objects::nodes::{Constraints, NodeTerm, Taint};

/// Why a node does not take a pod. The filters run in this order, so a later one is a nearer miss.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit<'a> {
    Selector(&'a Requirement),
    NodeAffinity(&'a [NodeTerm]),
    Volume { claim: &'a str, is_zonal: bool },
    Cordoned,
    Unready,
    Taint(&'a Taint),
    Resource { name: &'a str, wanted: i64, free: i64 },
    HostPort(u16),
    Affinity { topology_key: &'a str },
    AntiAffinity { topology_key: &'a str },
    Spread { topology_key: &'a str },
}

impl Misfit<'_> {
    fn stage(&self) -> u8 {
        match self {
            Self::Selector(_) | Self::NodeAffinity(_) => 0,
            Self::Volume { .. } => 1,
            Self::Cordoned | Self::Unready => 2,
            Self::Taint(_) => 3,
            Self::Resource { .. } => 4,
            Self::HostPort(_) | Self::Affinity { .. } | Self::AntiAffinity { .. } | Self::Spread { .. } => 5,
        }
    }

    pub fn nearest(misfits: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut tally = Tally::default();
        for misfit in misfits {
            tally.add(misfit);
        }
        tally.nearest_first().into_iter().next().map(|(misfit, _)| misfit)
    }
}

/// Counts equal reasons. A lack of one resource is one reason, with the most that is free.
#[derive(Clone, Debug, Default)]
pub(super) struct Tally<'a>(Vec<(Misfit<'a>, usize)>);

impl<'a> Tally<'a> {
    /// Gives the reason's place.
    pub fn add(&mut self, misfit: Misfit<'a>) -> usize {
        let same = self.0.iter().position(|(known, _)| match (known, &misfit) {
            (Misfit::Resource { name, .. }, Misfit::Resource { name: other, .. }) => name == other,
            (known, misfit) => known == misfit,
        });
        let Some(place) = same else {
            self.0.push((misfit, 1));
            return self.0.len() - 1;
        };
        let (known, count) = &mut self.0[place];
        *count += 1;
        if let (Misfit::Resource { free: most, .. }, Misfit::Resource { free, .. }) = (known, misfit) {
            *most = free.max(*most);
        }
        place
    }

    /// With one node fewer for this reason. `None` for a resource, as that node may be the one with the most free.
    pub fn without(mut self, place: usize) -> Option<Self> {
        let (misfit, count) = &mut self.0[place];
        *count -= 1;
        (!matches!(misfit, Misfit::Resource { .. })).then_some(self)
    }

    pub fn nearest_first(mut self) -> Vec<(Misfit<'a>, usize)> {
        self.0.retain(|(_, count)| *count > 0);
        self.0.sort_by_key(|(misfit, count)| std::cmp::Reverse((misfit.stage(), *count)));
        self.0
    }
}

/// What one pod needs, worked out once for all the nodes that it is tried on.
pub(super) struct Wish<'c, 'a> {
    cluster: &'c Cluster<'a>,
    pub resident: &'c Resident<'a>,
    constraints: &'a Constraints,
    volumes: Vec<(&'a str, &'a [NodeTerm])>,
    pub neighbourhood: &'c Neighbourhood,
}

impl<'c, 'a> Wish<'c, 'a> {
    pub fn of(cluster: &'c Cluster<'a>, resident: &'c Resident<'a>, neighbourhood: &'c Neighbourhood) -> Self {
        let constraints = resident.placement.constraints();
        let reach = |claim: &str| {
            cluster.reaches.get(&resident.pod.meta.id.sibling(Kind::PersistentVolumeClaim, claim)).copied()
        };
        let volumes = constraints.claims.iter().filter_map(|claim| Some((claim.as_str(), reach(claim)?))).collect();
        Self { cluster, resident, constraints, volumes, neighbourhood }
    }

    pub fn is_met_by(&self, host: &Host<'a>) -> bool {
        host.state == State::Present && self.misfit(host).is_none()
    }

    pub fn misfit(&self, host: &Host<'a>) -> Option<Misfit<'a>> {
        unselected(self.constraints, host)
            .or_else(|| self.unreachable_volume(host))
            .or_else(|| self.closed(host))
            .or_else(|| self.resident.placement.repelled_by(host.taints()).map(Misfit::Taint))
            .or_else(|| self.lacking_resource(host))
            .or_else(|| self.taken_port(host))
            .or_else(|| self.cluster.topology.misfit(self.neighbourhood, host))
    }

    fn unreachable_volume(&self, host: &Host<'a>) -> Option<Misfit<'a>> {
        let (claim, reach) = self.volumes.iter().find(|(_, reach)| !matches_any(reach, host))?;
        let names_zone = |key: &str| key.ends_with("/zone") || key.ends_with("/region");
        let is_zonal =
            reach.iter().all(|term| term.fields.0.is_empty() && term.labels.0.iter().all(|it| names_zone(&it.key)));
        Some(Misfit::Volume { claim, is_zonal })
    }

    /// A node that has the taint for its condition is left to the pod's tolerations.
    fn closed(&self, host: &Host<'a>) -> Option<Misfit<'a>> {
        let (node, placement) = (host.node, self.resident.placement);
        let is_tolerated = |key| node.taint(key).is_some_and(|taint| placement.repelled_by([taint]).is_none());
        if host.state == State::New {
            None
        } else if node.is_cordoned && !is_tolerated("node.kubernetes.io/unschedulable") {
            Some(Misfit::Cordoned)
        } else {
            node.is_unready().then_some(Misfit::Unready)
        }
    }

    fn lacking_resource(&self, host: &Host<'a>) -> Option<Misfit<'a>> {
        let name = self.resident.requests.first_beyond(&host.free)?;
        Some(Misfit::Resource { name, wanted: self.resident.requests.get(name), free: host.free.get(name).max(0) })
    }

    fn taken_port(&self, host: &Host<'a>) -> Option<Misfit<'a>> {
        let neighbours = host.residents.iter().map(|&place| &self.cluster.residents[place]);
        let taken = neighbours.flat_map(|neighbour| &neighbour.placement.constraints().host_ports);
        let clash = self.constraints.host_ports.iter().find(|port| taken.clone().any(|other| port.clashes_with(other)));
        clash.map(|port| Misfit::HostPort(port.port))
    }
}

/// The node selector and the required node affinity.
pub(super) fn unselected<'a>(constraints: &'a Constraints, host: &Host<'_>) -> Option<Misfit<'a>> {
    let unmet = constraints.node_selector.first_unmet(|key| host.label(key));
    let terms = constraints.node_affinity.as_slice();
    unmet.map(Misfit::Selector).or_else(|| (!matches_any(terms, host)).then_some(Misfit::NodeAffinity(terms)))
}

/// No terms allow every node; an empty term matches none.
fn matches_any(terms: &[NodeTerm], host: &Host<'_>) -> bool {
    let matches = |term: &NodeTerm| {
        !(term.labels.is_empty() && term.fields.is_empty())
            && term.labels.first_unmet(|key| host.label(key)).is_none()
            && term.fields.first_unmet(|_| Some(host.name())).is_none()
    };
    terms.is_empty() || terms.iter().any(matches)
}
