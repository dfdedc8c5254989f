//! Nodes and their pods, on which removals and new nodes are tried out.

use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::Itertools;

use super::drain::{is_daemon, is_mirror, must_move};
use super::fit::{Misfit, Wish};
use super::requests::{Amounts, CPU, MEMORY, PODS};
use super::settings::EmptiedNode;
use super::topology::Topology;
use crate::base::{Labels, ObjectRef};
use crate::objects::nodes::{Node, NodeTerm, Placement, Taint};
use crate::objects::{Pod, PodSpec};

const HOSTNAME: &str = "kubernetes.io/hostname";
/// Not a valid name, so that nothing selects it.
const NEW_NODE_NAME: &str = "(new)";

#[derive(Debug)]
pub struct Cluster<'a> {
    pub(super) hosts: Vec<Host<'a>>,
    pub(super) residents: Vec<Resident<'a>>,
    pub(super) topology: Topology<'a>,
    /// The nodes that each bound claim can reach.
    pub(super) reaches: HashMap<&'a ObjectRef, &'a [NodeTerm]>,
    /// Where the last pod found room. The next search starts there, which keeps a cluster's worth of them linear.
    cursor: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Host<'a> {
    pub node: &'a Node,
    pub free: Amounts<'a>,
    pub residents: Vec<usize>,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Present,
    Emptied(EmptiedNode),
    /// A copy of the node, as its group would make it.
    New,
}

#[derive(Clone, Debug)]
pub(super) struct Resident<'a> {
    pub pod: &'a Pod,
    pub placement: &'a Placement,
    pub requests: Amounts<'a>,
    pub home: Option<usize>,
}

impl<'a> Resident<'a> {
    fn new(pod: &'a Pod, spec: &'a PodSpec) -> Self {
        Self { pod, placement: &spec.placement, requests: Amounts::scheduled(spec), home: None }
    }
}

impl<'a> Host<'a> {
    fn new(node: &'a Node, state: State) -> Self {
        let mut free = Amounts::of(&node.allocatable);
        if node.allocatable.get(PODS).value().is_none() {
            *free.slot(PODS) = i64::MAX;
        }
        Self { node, free, residents: Vec::new(), state }
    }

    pub fn name(&self) -> &'a str {
        if self.state == State::New { NEW_NODE_NAME } else { self.node.name() }
    }

    pub fn label(&self, key: &str) -> Option<&'a str> {
        if self.state == State::New && key == HOSTNAME { Some(NEW_NODE_NAME) } else { self.node.meta.labels.get(key) }
    }

    /// A new node has its group's taints, and none of those that tell of one node's condition.
    pub fn taints(&self) -> impl Iterator<Item = &'a Taint> + use<'a> {
        let is_new = self.state == State::New;
        self.node.taints.iter().filter(move |taint| !(is_new && Taint::is_passing(&taint.key)))
    }
}

/// A pod that no other node takes.
#[derive(Clone, Debug)]
pub struct Stranded<'a> {
    pub pod: &'a Pod,
    /// How many nodes refuse it for each reason, the nearest miss first.
    pub misfits: Vec<(Misfit<'a>, usize)>,
    /// It would fit, had other pods of its node not taken the place.
    pub fits_alone: bool,
}

impl<'a> Cluster<'a> {
    /// Nodes are known by their place in `nodes`.
    pub fn new(
        nodes: impl Iterator<Item = (&'a Node, impl IntoIterator<Item = &'a Pod>)>,
        reaches: HashMap<&'a ObjectRef, &'a [NodeTerm]>,
        namespaces: HashMap<&'a str, &'a Labels>,
    ) -> Self {
        let topology = Topology::default();
        let mut cluster = Self { hosts: Vec::new(), residents: Vec::new(), topology, reaches, cursor: 0 };
        for (place, (node, pods)) in nodes.enumerate() {
            cluster.hosts.push(Host::new(node, State::Present));
            for resident in pods.into_iter().filter_map(|pod| Some(Resident::new(pod, pod.spec.as_ref()?))) {
                cluster.residents.push(resident);
                cluster.rehouse(cluster.residents.len() - 1, Some(place));
            }
        }
        Self { topology: Topology::of(&cluster.residents, namespaces), ..cluster }
    }

    /// The pods that would have nowhere to go if this node alone were removed. The cluster stays as it is.
    pub fn stranded_by_removing(&mut self, node: usize, emptied: EmptiedNode) -> Vec<Stranded<'a>> {
        let movers = self.empty(node, emptied);
        let homeless = movers.iter().copied().filter(|&mover| !self.find_home(mover)).collect_vec();
        let misfits = |cluster: &Self, mover: usize| {
            let wish = Wish::of(cluster, &cluster.residents[mover]);
            let others = cluster.hosts.iter().filter(|host| host.state == State::Present);
            others.map(|host| wish.misfit(host)).collect::<Option<Vec<_>>>().map(Misfit::tally)
        };
        let crowded = homeless.iter().map(|&mover| misfits(self, mover).unwrap_or_default()).collect_vec();
        for &mover in &movers {
            self.rehouse(mover, None);
        }
        let stranded = homeless.iter().zip(crowded).map(|(&mover, crowded)| {
            let alone = misfits(self, mover);
            Stranded { pod: self.residents[mover].pod, fits_alone: alone.is_none(), misfits: alone.unwrap_or(crowded) }
        });
        let stranded = stranded.collect();
        self.restore(node, &movers);
        stranded
    }

    /// Moves the node's pods for good, if every one finds a place.
    pub fn remove(&mut self, node: usize, emptied: EmptiedNode) -> bool {
        let movers = self.empty(node, emptied);
        let is_removed = movers.iter().all(|&mover| self.find_home(mover));
        if !is_removed {
            self.restore(node, &movers);
        }
        is_removed
    }

    /// Tries a pending pod on a copy of a node that has only its DaemonSet and mirror pods. Gives the room that such a
    /// node has.
    pub fn try_on_copy(&mut self, pod: &'a Pod, spec: &'a PodSpec, node: usize) -> Result<Amounts<'a>, Misfit<'a>> {
        let mut copy = Host::new(self.hosts[node].node, State::New);
        for &place in &self.hosts[node].residents {
            let resident = &self.residents[place];
            if is_daemon(resident.pod) || is_mirror(resident.pod) {
                copy.free.subtract(&resident.requests);
                copy.residents.push(place);
            }
        }
        self.hosts.push(copy.clone());
        let misfit = Wish::of(self, &Resident::new(pod, spec)).misfit(&copy);
        self.hosts.pop();
        misfit.map_or(Ok(copy.free), Err)
    }

    /// Takes the movable pods off a node, and lists them largest first, as those are the hardest to place. One that
    /// must be near others comes after them.
    fn empty(&mut self, node: usize, emptied: EmptiedNode) -> Vec<usize> {
        let movers = self.hosts[node].residents.iter().copied().filter(|&place| must_move(self.residents[place].pod));
        let size = |place: &usize| [CPU, MEMORY].map(|resource| self.residents[*place].requests.get(resource));
        let follows = |place: &usize| !self.residents[*place].placement.constraints().affinity.is_empty();
        let movers = movers.sorted_by_cached_key(|place| (follows(place), Reverse(size(place)), *place)).collect_vec();
        self.hosts[node].state = State::Emptied(emptied);
        for &mover in &movers {
            self.rehouse(mover, None);
        }
        movers
    }

    fn restore(&mut self, node: usize, movers: &[usize]) {
        self.hosts[node].state = State::Present;
        for &mover in movers {
            self.rehouse(mover, Some(node));
        }
    }

    fn find_home(&mut self, mover: usize) -> bool {
        let wish = Wish::of(self, &self.residents[mover]);
        let takes =
            |place: &usize| self.hosts[*place].state == State::Present && wish.misfit(&self.hosts[*place]).is_none();
        let home = (self.cursor..self.hosts.len()).chain(0..self.cursor).find(takes);
        self.cursor = home.unwrap_or(self.cursor);
        self.rehouse(mover, home);
        home.is_some()
    }

    fn rehouse(&mut self, mover: usize, home: Option<usize>) {
        let resident = &mut self.residents[mover];
        if let Some(old) = std::mem::replace(&mut resident.home, home) {
            self.hosts[old].free.add(&resident.requests);
            self.hosts[old].residents.retain(|place| *place != mover);
        }
        if let Some(new) = home {
            self.hosts[new].free.subtract(&resident.requests);
            self.hosts[new].residents.push(mover);
        }
    }
}
