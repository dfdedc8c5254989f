//! The autoscalers' checks on one node, redone from the objects.

use foldhash::HashMap;
use itertools::Itertools;
use jiff::SignedDuration;

use super::examined::Examined;
use super::pools;
use super::scene::Scene;
use super::sight::Unseen;
use crate::base::{Confidence, Kind, Known};
use crate::controllers::nodes::cluster::Stranded;
use crate::controllers::nodes::drain::{self, Evictee, SCALE_DOWN_DISABLED};
use crate::controllers::nodes::groups::Membership;
use crate::controllers::nodes::karpenter::{self, DO_NOT_DISRUPT, PoolSize};
use crate::controllers::nodes::settings::EmptiedNode;
use crate::objects::nodes::{Hold, Node, PodHold};
use crate::objects::{Form, Pod, Workload};

/// Until then a NotReady node counts as still starting, and is not examined.
const START_UP: SignedDuration = SignedDuration::from_mins(15);

pub type PoolSizes<'a> = HashMap<&'a str, PoolSize>;

#[derive(Debug, Default)]
pub struct Computed<'a> {
    pub holds: Vec<(Hold, Confidence)>,
    /// The reasons behind each [`Hold::NoPlace`]; `None` if the pods were not tried elsewhere.
    pub stranded: Option<Vec<Stranded<'a>>>,
    pub unseen: Vec<Unseen>,
}

pub fn pool_sizes<'a>(scene: &Scene<'a>) -> PoolSizes<'a> {
    let mut sizes = PoolSizes::default();
    for (node, pool) in scene.nodes.iter().filter_map(|node| Some((node, node.node_pool()?))) {
        let size = sizes.entry(pool).or_default();
        size.nodes += 1;
        size.disrupted += usize::from(node.is_unready() || node.leaving_taint().is_some());
    }
    sizes
}

impl<'a> Computed<'a> {
    /// Unless `is_thorough`, the pods of a node that stays anyway are not tried elsewhere.
    pub fn of(node: &Examined<'_, 'a>, sizes: &PoolSizes<'_>, is_thorough: bool) -> Self {
        let mut computed = Self::default();
        match node.object.filter(|object| object.meta.form != Form::Row) {
            Some(object) if node.is_karpenters() => computed.karpenter(node, object, sizes),
            Some(_) if node.scene.is_karpenter_alone() => {
                return Self { holds: vec![(Hold::NoGroup, Confidence::Likely)], ..computed };
            }
            Some(object) => computed.cluster_autoscaler(node, object),
            None => {
                computed.group_minimum(node);
                computed.unseen.push(Unseen::Node);
            }
        }
        let is_candidate = computed.holds.is_empty();
        computed.evictions(node);
        if is_candidate || is_thorough {
            computed.places(node);
        }
        // Without an autoscaler, blockers are still worth knowing, but their absence removes nothing.
        let is_unmanaged = computed.holds.is_empty() && node.scene.proof_of_absence().is_some();
        computed.hold_if(is_unmanaged, Hold::NoGroup, Confidence::Likely);
        computed
    }

    fn hold_if(&mut self, is_held: bool, hold: Hold, confidence: Confidence) {
        self.holds.extend(is_held.then_some((hold, confidence)));
    }

    /// A name may be enough to tell the group, so this holds for a table's row too.
    fn group_minimum(&mut self, node: &Examined<'_, 'a>) {
        let (Membership::In(group, confidence), false) = (node.membership(), node.is_karpenters()) else { return };
        let group = &node.scene.groups[group];
        let size_and_min = group.size_and_min();
        self.unseen.extend(size_and_min.is_none().then_some(Unseen::Group));
        self.hold_if(group.is_at_min(), Hold::GroupAtMin { size_and_min }, confidence);
    }

    fn cluster_autoscaler(&mut self, node: &Examined<'_, 'a>, object: &Node) {
        let (scene, settings) = (node.scene, node.scene.settings);
        self.group_minimum(node);
        match node.membership() {
            Membership::In(..) => {}
            Membership::Outside(confidence) => self.holds.push((Hold::NoGroup, confidence)),
            Membership::Unknown if scene.proof_of_absence().is_some() => {}
            Membership::Unknown => {
                self.unseen.push(if scene.status.is_some() { Unseen::Group } else { Unseen::Status });
            }
        }
        let is_starting =
            object.is_unready() && object.meta.created.is_some_and(|created| created.age(scene.now) < START_UP);
        let is_annotated = object.meta.annotations.get(SCALE_DOWN_DISABLED) == Some("true");
        let sure = Confidence::Confirmed;
        self.hold_if(is_starting, Hold::Unsettled("it is still starting (NotReady, and under 15m old)"), sure);
        self.hold_if(!settings.scales_down(), Hold::ScaleDownOff, sure);
        self.hold_if(is_annotated, Hold::Annotated, sure);
        self.hold_if(object.is_unready() && !settings.scales_down_unready(), Hold::UnreadyDisabled, sure);
        match &node.utilization {
            Some(sum) => {
                self.hold_if(sum.keeps_node(settings), Hold::AboveThreshold(sum.share()), scene.trust_in_settings());
            }
            None if scene.sight.pods.is_some() => self.unseen.push(Unseen::Node),
            None => {}
        }
    }

    fn karpenter(&mut self, node: &Examined<'_, 'a>, object: &Node, sizes: &PoolSizes<'_>) {
        let (scene, sure) = (node.scene, Confidence::Confirmed);
        let is_starting = object.meta.labels.get("karpenter.sh/registered").is_some()
            && object.meta.labels.get("karpenter.sh/initialized").is_none();
        self.hold_if(is_starting, Hold::Unsettled("it is not initialized yet"), sure);
        self.hold_if(object.meta.annotations.get(DO_NOT_DISRUPT) == Some("true"), Hold::DoNotDisrupt, sure);
        let Some(pool) = node.pool() else {
            if scene.evidence.has_all(&Kind::NodePool, None) {
                self.holds.push((Hold::NoGroup, sure));
            } else {
                self.unseen.push(Unseen::NodePool);
            }
            let is_spent = node.pool_id().is_some_and(|pool| pools::spent_budget(scene, &pool).is_some());
            self.hold_if(is_spent, Hold::PoolBudget, Confidence::Likely);
            return;
        };
        let (name, is_empty) = (&pool.meta.id.name, node.movers().next().is_none());
        self.hold_if(pool.consolidate_after.is_none(), Hold::ConsolidationOff { pool: name.clone() }, sure);
        self.hold_if(pool.removes_only_empty && !is_empty, Hold::NotEmpty { pool: name.clone() }, sure);
        let size = sizes.get(name.as_str()).copied().unwrap_or_default();
        let is_spent = karpenter::spent_budget(pool, size, is_empty, scene.now).is_some();
        self.hold_if(is_spent, Hold::PoolBudget, if scene.evidence.is_now_exact() { sure } else { Confidence::Likely });
    }

    fn evictions(&mut self, node: &Examined<'_, 'a>) {
        let scene = node.scene;
        let is_karpenters = node.is_karpenters();
        for &pod in node.pods {
            let budgets = scene.budgets.covering(pod);
            let holds = if is_karpenters {
                karpenter::holds(pod, &budgets, scene.now)
            } else {
                let controller = controller_count(scene, pod);
                drain::holds(&Evictee { pod, budgets: &budgets, controller, settings: scene.settings, now: scene.now })
            };
            let culprit = || Some(pod.meta.id.clone());
            self.holds
                .extend(holds.into_iter().map(|why| (Hold::Pod { why, culprit: culprit() }, trust(scene, pod, why))));
        }
        if scene.sight.pods.is_none() {
            self.unseen.push(Unseen::Pods);
        }
        // A manifest has no status, and so does not say what it allows.
        let is_unread =
            |pod: &'a Pod| scene.budgets.covering(pod).iter().any(|budget| budget.disruptions_allowed.is_none());
        let mut movers = node.movers();
        if movers.any(|pod| scene.sight.budgets.is_none() || is_unread(pod)) {
            self.unseen.push(Unseen::Budgets);
        }
    }

    fn places(&mut self, node: &Examined<'_, 'a>) {
        let scene = node.scene;
        let movers = node.movers().collect_vec();
        let (Some(place), false) = (node.place, movers.is_empty()) else { return };
        let Some(sight) = scene.sight.nodes else { return self.unseen.push(Unseen::OtherNodes) };
        self.unseen.extend(movers.iter().flat_map(|pod| unseen_for_placing(scene, pod)).unique());

        let stranded = scene.cluster().stranded_by_removing(place, emptied(node));
        // The status counts the nodes, so a file that has as many has them all.
        let sight =
            if scene.status.is_some_and(|status| status.registered.is_some()) { Confidence::Confirmed } else { sight };
        for lost in &stranded {
            let is_sure = !lost.fits_alone && !node.is_karpenters() && scene.sight.pods.is_some();
            let confidence = if is_sure { sight.min(scene.trust_in_settings()) } else { Confidence::Likely };
            self.holds.push((Hold::NoPlace { pod: Some(lost.pod.meta.id.clone()) }, confidence));
        }
        let is_listed = |pod: &Pod| stranded.iter().any(|lost| lost.pod.meta.id == pod.meta.id);
        let refused = movers.iter().filter(|pod| node.cannot_place(pod) && !is_listed(pod));
        self.holds.extend(refused.map(|pod| (Hold::NoPlace { pod: Some(pod.meta.id.clone()) }, Confidence::Likely)));
        self.stranded = Some(stranded);
    }
}

pub fn emptied(node: &Examined<'_, '_>) -> EmptiedNode {
    if node.is_karpenters() { EmptiedNode::Gone } else { node.scene.settings.emptied_node() }
}

fn controller_count(scene: &Scene<'_>, pod: &Pod) -> Known<Option<i32>> {
    let Some(id) = pod.meta.controller_id() else { return Known::Unknown };
    match scene.evidence.get::<Workload>(&id) {
        Some(controller) => Known::Is(controller.desired()),
        None if scene.evidence.has_all(&id.kind, id.namespace()) => Known::Absent,
        None => Known::Unknown,
    }
}

fn trust(scene: &Scene<'_>, pod: &Pod, why: PodHold) -> Confidence {
    match why {
        PodHold::KubeSystem if scene.sight.budgets.is_none() => Confidence::Possible,
        _ if depends_on_flags(pod, why) => scene.trust_in_settings(),
        _ => Confidence::Confirmed,
    }
}

pub fn depends_on_flags(pod: &Pod, why: PodHold) -> bool {
    match why {
        PodHold::KubeSystem | PodHold::LocalStorage | PodHold::ControllerGone => true,
        PodHold::Unreplicated => !pod.meta.controller.is_absent(),
        _ => false,
    }
}

/// What has a say in where the pod fits, and was not seen.
pub fn unseen_for_placing(scene: &Scene<'_>, pod: &Pod) -> impl Iterator<Item = Unseen> + use<> {
    let placement = pod.spec.as_ref().map(|spec| &spec.placement);
    let gaps = [
        (Unseen::Volumes, !scene.shows_volumes_of(pod)),
        (Unseen::Devices, placement.is_some_and(|placement| placement.constraints().claims_devices)),
        (Unseen::Pods, placement.is_some_and(|placement| !placement.is_whole)),
    ];
    gaps.into_iter().filter_map(|(unseen, is_unseen)| is_unseen.then_some(unseen))
}
