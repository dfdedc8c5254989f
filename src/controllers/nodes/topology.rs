//! The filters that depend on where other pods run: affinity, anti-affinity and topology spread.
//!
//! The pods of each term are counted by domain when the term is first met, and the counts follow every move. So trying
//! a pod on a node takes no longer in a large cluster.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::fit::{Misfit, unselected};
use super::host::{HOSTNAME, Host, Resident, State};
use super::settings::EmptiedNode;
use super::terms::{Query, Terms};
use crate::objects::nodes::{Placement, Spread};

#[derive(Debug, Default)]
pub struct Topology<'a> {
    terms: Terms<'a>,
    censuses: Vec<Census<'a>>,
    census_of: HashMap<(Query<'a>, Counted), usize>,
    /// By resident, the censuses that count it.
    counted_in: HashMap<usize, Vec<usize>>,
    terrains: Vec<Terrain<'a>>,
}

/// Whom the census of a term counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Counted {
    Matching,
    /// Those who have the term.
    Holders,
    /// The matching pods on this terrain.
    Spread(usize),
}

/// How many of some pods each domain has.
#[derive(Debug)]
struct Census<'a> {
    key: &'a str,
    counted: Counted,
    pods: Counts<&'a str>,
    /// How many domains have each number of pods, from 1 up.
    sizes: Counts<usize>,
}

/// The nodes that a spread takes into account. Most workloads share one.
#[derive(Debug)]
struct Terrain<'a> {
    placement: &'a Placement,
    spread: &'a Spread,
    hosts: Counts<&'a str>,
}

/// No count is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Counts<K>(BTreeMap<K, usize>);

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Comes,
    Goes,
}

/// The censuses that decide where one pod may run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Neighbourhood {
    near: Vec<usize>,
    away: Vec<usize>,
    /// Each with the most pods that a domain may have, to take this one.
    even: Vec<(usize, usize)>,
}

impl<'a> Topology<'a> {
    pub fn new(terms: Terms<'a>) -> Self {
        Self { terms, ..Self::default() }
    }

    /// As the cluster stands.
    pub fn neighbourhood(
        &mut self,
        own: &Resident<'a>,
        hosts: &[Host<'a>],
        residents: &[Resident<'a>],
    ) -> Neighbourhood {
        let (pod, constraints) = (own.pod, own.placement.constraints());
        let mut found = Neighbourhood { near: Vec::new(), away: Vec::new(), even: Vec::new() };
        for query in constraints.affinity.iter().map(|term| Query::new(term, pod)) {
            let census = self.census(&query, Counted::Matching, hosts, residents);
            // The first of a set of pods that attract each other may start anywhere.
            let is_first = self.censuses[census].pods.0.is_empty() && self.terms.matches(&query, pod);
            found.near.extend((!is_first).then_some(census));
        }
        let avoided = constraints.anti_affinity.iter().map(|term| (Query::new(term, pod), Counted::Matching));
        let repelling = self.terms.repelling(pod).map(|query| (query.clone(), Counted::Holders));
        for (query, counted) in avoided.chain(repelling).collect_vec() {
            found.away.push(self.census(&query, counted, hosts, residents));
        }
        found.away.sort_by_key(|&census| (self.censuses[census].key, census));
        for spread in &constraints.spread {
            let (query, terrain) = (Query::new(&spread.term, pod), self.terrain(own.placement, spread, hosts));
            let census = self.census(&query, Counted::Spread(terrain), hosts, residents);
            let least = self.censuses[census].least(self.terrains[terrain].hosts.0.len(), spread.min_domains);
            let itself = usize::from(self.terms.matches(&query, pod));
            found.even.push((census, least.saturating_add(spread.max_skew).saturating_sub(itself)));
        }
        found
    }

    pub fn misfit(&self, neighbourhood: &Neighbourhood, host: &Host<'a>) -> Option<Misfit<'a>> {
        let key = |census: &usize| self.censuses[*census].key;
        let count = |census: &usize| host.label(key(census)).map(|domain| self.censuses[*census].pods.get(&domain));
        let lonely = || neighbourhood.near.iter().find(|census| count(census).unwrap_or(0) == 0);
        let crowded = || neighbourhood.away.iter().find(|census| count(census).unwrap_or(0) > 0);
        let skewed =
            || neighbourhood.even.iter().find(|(census, most)| count(census).is_none_or(|count| count > *most));
        (lonely().map(|census| Misfit::Affinity { topology_key: key(census) }))
            .or_else(|| crowded().map(|census| Misfit::AntiAffinity { topology_key: key(census) }))
            .or_else(|| skewed().map(|(census, _)| Misfit::Spread { topology_key: key(census) }))
    }

    /// The counts in domains wider than a node: all that the verdict on one node takes from the others. `None` under an
    /// affinity, as a node may then come to take the pod by gaining pods.
    pub fn wide_counts(&self, neighbourhood: &Neighbourhood) -> Option<Vec<Counts<&'a str>>> {
        let all = neighbourhood.away.iter().chain(neighbourhood.even.iter().map(|(census, _)| census));
        let wide = all.map(|&census| &self.censuses[census]).filter(|census| census.key != HOSTNAME);
        neighbourhood.near.is_empty().then(|| wide.map(|census| census.pods.clone()).collect())
    }

    pub fn count_resident(&mut self, place: usize, host: &Host<'a>, change: Change) {
        for &census in self.counted_in.get(&place).into_iter().flatten() {
            self.censuses[census].count(host, &self.terrains, change);
        }
    }

    /// With its residents.
    pub fn count_host(&mut self, host: &Host<'a>, change: Change) {
        for terrain in &mut self.terrains {
            terrain.count(host, change);
        }
        for &place in &host.residents {
            self.count_resident(place, host, change);
        }
    }

    fn census(&mut self, query: &Query<'a>, counted: Counted, hosts: &[Host<'a>], residents: &[Resident<'a>]) -> usize {
        if let Some(&known) = self.census_of.get(&(query.clone(), counted)) {
            return known;
        }
        let mut members =
            if counted == Counted::Holders { self.terms.holding(query) } else { self.terms.matching(query, residents) };
        members.retain(|&place| !matches!(counted, Counted::Spread(_)) || residents[place].pod.meta.deleted.is_none());
        let (id, key) = (self.censuses.len(), query.term.topology_key.as_str());
        let mut census = Census { key, counted, pods: Counts::default(), sizes: Counts::default() };
        for place in members {
            self.counted_in.entry(place).or_default().push(id);
            if let Some(home) = residents[place].home {
                census.count(&hosts[home], &self.terrains, Change::Comes);
            }
        }
        self.censuses.push(census);
        self.census_of.insert((query.clone(), counted), id);
        id
    }

    fn terrain(&mut self, placement: &'a Placement, spread: &'a Spread, hosts: &[Host<'a>]) -> usize {
        let mut new = Terrain { placement, spread, hosts: Counts::default() };
        self.terrains.iter().position(|known| known.is_like(&new)).unwrap_or_else(|| {
            for host in hosts {
                new.count(host, Change::Comes);
            }
            self.terrains.push(new);
            self.terrains.len() - 1
        })
    }
}

impl<'a> Census<'a> {
    fn count(&mut self, host: &Host<'a>, terrains: &[Terrain<'a>], change: Change) {
        let domain = match self.counted {
            Counted::Spread(terrain) => terrains[terrain].domain_of(host),
            _ => host.label(self.key),
        };
        let Some(domain) = domain else { return };
        let before = self.pods.get(&domain);
        self.pods.change(domain, change);
        for (size, change) in [(before, Change::Goes), (self.pods.get(&domain), Change::Comes)] {
            if size > 0 {
                self.sizes.change(size, change);
            }
        }
    }

    /// The pods in the emptiest of this many domains.
    fn least(&self, domains: usize, min_domains: usize) -> usize {
        let are_all_occupied = self.pods.0.len() >= domains && domains >= min_domains;
        self.sizes.0.keys().next().copied().filter(|_| are_all_occupied).unwrap_or(0)
    }
}

impl<'a> Terrain<'a> {
    fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.placement.constraints().spread.iter().map(|spread| spread.term.topology_key.as_str())
    }

    fn is_like(&self, other: &Self) -> bool {
        let marks = |terrain: &Self| {
            let (placement, spread) = (terrain.placement, terrain.spread);
            let constraints = placement.constraints();
            let selection = spread.honours_affinity.then_some((&constraints.node_selector, &constraints.node_affinity));
            (&spread.term.topology_key, selection, spread.honours_taints.then_some(&placement.tolerations))
        };
        marks(self) == marks(other) && self.keys().eq(other.keys())
    }

    fn domain_of(&self, host: &Host<'a>) -> Option<&'a str> {
        let is_tainted = || {
            host.state == State::Emptied(EmptiedNode::Tainted) || self.placement.repelled_by(host.taints()).is_some()
        };
        let is_left_out = host.state == State::Emptied(EmptiedNode::Gone)
            || self.keys().any(|key| host.label(key).is_none())
            || self.spread.honours_affinity && unselected(self.placement.constraints(), host).is_some()
            || self.spread.honours_taints && is_tainted();
        host.label(&self.spread.term.topology_key).filter(|_| !is_left_out)
    }

    fn count(&mut self, host: &Host<'a>, change: Change) {
        if let Some(domain) = self.domain_of(host) {
            self.hosts.change(domain, change);
        }
    }
}

impl<K: Ord + Copy> Counts<K> {
    fn get(&self, key: &K) -> usize {
        self.0.get(key).copied().unwrap_or(0)
    }

    fn change(&mut self, key: K, change: Change) {
        match (change, self.get(&key)) {
            (Change::Comes, count) => self.0.insert(key, count + 1),
            (Change::Goes, 0 | 1) => self.0.remove(&key),
            (Change::Goes, count) => self.0.insert(key, count - 1),
        };
    }
}
