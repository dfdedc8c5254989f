//! What a new node of each group would be like.

use std::cell::OnceCell;

use itertools::Itertools;

use crate::base::Text;
use crate::controllers::nodes::expander::Offer;
use crate::controllers::nodes::groups::{Membership, pool_of};
use crate::controllers::nodes::host::HOSTNAME;
use crate::controllers::nodes::requests::Amounts;
use crate::objects::{Form, Pod};
use crate::rules::node::scene::Scene;

/// How many differing nodes of one group are tried.
const TEMPLATES_TRIED: usize = 32;

/// The nodes that a new one of each group might be a copy of.
pub struct Templates<'a> {
    /// The status's groups in their order or, without one, the pools that the nodes' labels name.
    pub groups: Vec<(Text, Vec<usize>)>,
    demands: OnceCell<Vec<Demand<'a>>>,
}

/// The pending pods that fit a new node of one group, and the room on such a node.
#[derive(Clone, Default)]
struct Demand<'a> {
    pods: usize,
    requested: Amounts<'a>,
    room: Amounts<'a>,
}

impl<'a> Demand<'a> {
    fn on(scene: &Scene<'a>, template: usize) -> Self {
        let is_waiting = |pod: &&Pod| pod.awaits_node() && !scene.settings.is_expendable(pod);
        let mut demand = Self::default();
        for pod in scene.evidence.all::<Pod>().filter(is_waiting) {
            let Some(spec) = &pod.spec else { continue };
            if let Ok(room) = scene.cluster().try_on_copy(pod, spec, template, scene.settings) {
                demand.pods += 1;
                demand.requested.add(&Amounts::scheduled(spec));
                demand.room = room;
            }
        }
        demand
    }
}

impl<'a> Templates<'a> {
    pub fn of(scene: &Scene<'a>) -> Self {
        let usable = (0..scene.nodes.len()).filter(|&place| {
            let node = scene.nodes[place];
            node.meta.form != Form::Row && !node.is_unready() && node.node_pool().is_none()
        });
        let name_of = |place: usize| match scene.groups.memberships[place] {
            Membership::In(group, _) => Some(scene.groups[group].name.as_str()),
            _ => pool_of(scene.nodes[place]).filter(|_| scene.groups.is_empty()),
        };
        let mut members = usable.filter_map(|place| Some((name_of(place)?, place))).into_group_map();
        let names = match &*scene.groups {
            [] => members.keys().copied().sorted().collect_vec(),
            groups => groups.iter().map(|group| group.name.as_str()).collect(),
        };
        let shape = |place: &usize| {
            let node = scene.nodes[*place];
            let names = [Some(node.name()), node.name().split('.').next()];
            let is_shared = |(key, value): &(&str, &str)| *key != HOSTNAME && !names.contains(&Some(value));
            (node.meta.labels.iter().filter(is_shared).collect_vec(), &node.taints)
        };
        let distinct = |name: &str| {
            let places = members.remove(name).unwrap_or_default().into_iter();
            (name.into(), places.unique_by(shape).take(TEMPLATES_TRIED).collect())
        };
        Self { groups: names.into_iter().map(distinct).collect(), demands: OnceCell::new() }
    }

    /// What the expander weighs for a group: every pending pod that would fit there, not only the one asked about.
    pub fn offer<'t>(&'t self, scene: &Scene<'a>, name: &str) -> Option<Offer<'t>> {
        let demand =
            |(_, nodes): &(Text, Vec<usize>)| nodes.first().map(|&node| Demand::on(scene, node)).unwrap_or_default();
        let place = self.groups.iter().position(|(group, _)| group == name)?;
        let Demand { pods, requested, room } =
            self.demands.get_or_init(|| self.groups.iter().map(demand).collect())[place].clone();
        let (group, nodes) = &self.groups[place];
        let allocatable = Amounts::of(&scene.nodes[*nodes.first()?].allocatable);
        Some(Offer { group, pods, requested, room, allocatable })
    }
}
