//! One node under examination, with what the rules ask about it again and again.

use super::point::{Point, Standing};
use super::scene::Scene;
use crate::base::{Kind, ObjectRef, Origin, may_be_same};
use crate::controllers::nodes::drain::must_move;
use crate::controllers::nodes::groups::Membership;
use crate::controllers::nodes::settings::Settings;
use crate::controllers::nodes::utilization::Utilization;
use crate::objects::Pod;
use crate::objects::nodes::{GroupStatus, Node, NodePool, Program, Share, Taint, Version};
use crate::report::Rule;

/// One node, with as much of its object as was seen.
pub struct Examined<'s, 'a> {
    pub scene: &'s Scene<'a>,
    pub id: &'s ObjectRef,
    pub place: Option<usize>,
    pub object: Option<&'a Node>,
    pub pods: &'s [&'a Pod],
    pub utilization: Option<Utilization<'a>>,
}

impl<'s, 'a> Examined<'s, 'a> {
    pub fn new(scene: &'s Scene<'a>, id: &'s ObjectRef) -> Self {
        let place = scene.place_of(&id.name);
        let (object, pods) = (place.map(|place| scene.nodes[place]), scene.pods_on(&id.name));
        let utilization = object.and_then(|node| {
            let summed = || Utilization::of(node, pods, scene.settings, scene.now);
            match scene.sight.pods {
                Some(_) => summed(),
                None => Utilization::described(node).or_else(|| summed().filter(|_| !pods.is_empty())),
            }
        });
        Self { scene, id, place, object, pods, utilization }
    }

    pub fn origin(&self) -> Option<&'a Origin> {
        self.object.map(|node| &node.meta.origin)
    }

    /// Cites the node, for this part of it.
    pub fn excerpt(&self, excerpt: &str) -> Option<Origin> {
        self.origin().map(|origin| origin.saying(excerpt))
    }

    /// `NODE stays because BRIEF.`
    pub fn stays(&self, rule: &'static Rule, standing: Standing, brief: impl Into<String>) -> Point {
        let brief = brief.into();
        Point { finding: rule.finding(self.id, format!("{} stays because {brief}.", self.id)), standing, brief }
    }

    pub fn membership(&self) -> Membership {
        self.place.map_or(Membership::Unknown, |place| self.scene.groups.memberships[place])
    }

    pub fn group(&self) -> Option<&'s GroupStatus> {
        self.scene.groups.get(self.membership().group()?)
    }

    pub fn is_karpenters(&self) -> bool {
        self.pool_id().is_some()
    }

    pub fn pool_id(&self) -> Option<ObjectRef> {
        Some(ObjectRef::new(Kind::NodePool, None, self.object?.node_pool()?))
    }

    pub fn pool(&self) -> Option<&'a NodePool> {
        self.scene.evidence.get(&self.pool_id()?)
    }

    /// Whether the utilization counts all of its pods, and not only those that were seen.
    pub fn is_sum_whole(&self) -> bool {
        self.scene.sight.pods.is_some() || self.object.is_some_and(|node| !node.requested.amounts.is_empty())
    }

    /// Whether this node's autoscaler is known to be the release that refuses a native sidecar, and the pod has one.
    pub fn cannot_place(&self, pod: &Pod) -> bool {
        self.scene.is_version_seen && !self.is_karpenters() && self.scene.settings.cannot_place(pod)
    }

    /// Its share once the native sidecars that 1.28 cannot place count too, if that would keep it.
    pub fn share_with_sidecars(&self) -> Option<Share> {
        let node = self.object.filter(|_| self.pods.iter().any(|pod| self.cannot_place(pod)))?;
        let later = Settings { version: Version { minor: 29, patch: 0 }, ..self.scene.settings };
        Utilization::of(node, self.pods, later, self.scene.now)
            .filter(|sum| sum.keeps_node(later))
            .map(|sum| sum.share())
    }

    /// The pod of this name on it, which a log may give without its namespace.
    pub fn own_pod(&self, id: &ObjectRef) -> Option<&'a Pod> {
        self.pods.iter().copied().find(|pod| is_same_pod(&pod.meta.id, id))
    }

    /// The same, on any node.
    pub fn pod(&self, id: &ObjectRef) -> Option<&'a Pod> {
        self.own_pod(id).or_else(|| self.scene.evidence.get(id))
    }

    /// The pods that need another node before it can go.
    pub fn movers(&self) -> impl Iterator<Item = &'a Pod> {
        self.pods.iter().copied().filter(|pod| must_move(pod))
    }

    /// Whether no autoscaler but Karpenter would judge it.
    pub fn is_left_to_karpenter(&self) -> bool {
        self.is_karpenters() || self.scene.sole_autoscaler == Some(Program::Karpenter)
    }

    pub fn cite_taint(&self, taint: &Taint) -> Option<Origin> {
        self.excerpt(&format!("taint {taint}"))
    }
}

pub fn is_same_pod(a: &ObjectRef, b: &ObjectRef) -> bool {
    a.name == b.name && may_be_same(a.namespace(), b.namespace())
}
