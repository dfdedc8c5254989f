//! Pods that every other node refused. Without this memory, one replica on each node would be tried on each node.

use foldhash::HashMap;

use super::cluster::Cluster;
use super::fit::{Tally, Wish};
use super::host::State;
use super::requests::Amounts;
use super::topology::{Counts, Neighbourhood};
use crate::objects::nodes::Placement;

/// Bounds the work and memory where pods differ only in what [`Situation`] leaves out.
const MOST_ALIKE: usize = 8;

/// With a pod's placement, all that a node's answer depends on beside the node itself, which only ever fills up.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Situation<'a> {
    namespace: Option<&'a str>,
    requests: Amounts<'a>,
    neighbourhood: Neighbourhood,
    wide_counts: Vec<Counts<&'a str>>,
}

impl<'a> Situation<'a> {
    pub fn of(cluster: &Cluster<'a>, wish: &Wish<'_, 'a>) -> Option<Self> {
        Some(Self {
            namespace: wish.resident.pod.meta.id.namespace(),
            requests: wish.resident.requests.clone(),
            neighbourhood: wish.neighbourhood.clone(),
            wide_counts: cluster.topology.wide_counts(wish.neighbourhood)?,
        })
    }
}

#[derive(Debug)]
pub struct Refusal<'a> {
    placement: &'a Placement,
    /// The pod's own node, which was not asked.
    home: usize,
    pub tally: Tally<'a>,
    /// By node, the place of its reason in the tally.
    reasons: Vec<Option<u8>>,
}

impl<'a> Refusal<'a> {
    /// Tries a pod of `home` on every other node. `None` if one takes it.
    pub fn of(home: usize, cluster: &Cluster<'a>, wish: &Wish<'_, 'a>) -> Option<Self> {
        let (mut tally, mut reasons) = (Tally::default(), Vec::new());
        for host in &cluster.hosts {
            let reason = if host.state == State::Present { Some(tally.add(wish.misfit(host)?)) } else { None };
            reasons.push(reason.and_then(|place| place.try_into().ok()));
        }
        Some(Self { placement: wish.resident.placement, home, tally, reasons })
    }

    /// The tally for a like pod of another node, for which the two nodes change places.
    pub fn tally_for(&self, node: usize, cluster: &Cluster<'a>, wish: &Wish<'_, 'a>) -> Option<Tally<'a>> {
        let mut tally = self.tally.clone();
        if node != self.home {
            tally = tally.without(self.reasons[node]?.into())?;
            tally.add(wish.misfit(&cluster.hosts[self.home])?);
        }
        Some(tally)
    }
}

#[derive(Debug, Default)]
pub struct Refusals<'a>(HashMap<Situation<'a>, Vec<Refusal<'a>>>);

impl<'a> Refusals<'a> {
    pub fn remember(&mut self, situation: Situation<'a>, refusal: Refusal<'a>) {
        let alike = self.0.entry(situation).or_default();
        if alike.len() < MOST_ALIKE {
            alike.push(refusal);
        }
    }

    /// What shows that no node takes the pod.
    pub fn recall(&self, cluster: &Cluster<'a>, wish: &Wish<'_, 'a>) -> Option<&Refusal<'a>> {
        if self.0.is_empty() {
            return None;
        }
        let own = wish.resident.placement;
        self.0.get(&Situation::of(cluster, wish)?)?.iter().find(|known| {
            (&known.placement.tolerations, known.placement.constraints()) == (&own.tolerations, own.constraints())
                && !wish.is_met_by(&cluster.hosts[known.home])
        })
    }
}
