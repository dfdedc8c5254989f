//! What every question about nodes looks up, indexed once.

use std::cell::{OnceCell, RefCell, RefMut};

use foldhash::HashMap;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::defaults::Disproof;
use super::grouping::Groups;
use super::sight::Sight;
use super::testimony::Testimony;
use super::tuning;
use crate::base::{Confidence, Kind, ObjectRef, Origin, Source};
use crate::controllers::nodes::budgets::Budgets;
use crate::controllers::nodes::cluster::Cluster;
use crate::controllers::nodes::settings::Settings;
use crate::evidence::Evidence;
use crate::evidence::cluster::Platform;
use crate::objects::nodes::{
    Claim, Installation, Node, NodeClaim, Program, Saying, Status, Version, Volume, status_id,
};
use crate::objects::{Bare, Pod};
use crate::platform::shows_autoscaler;
use crate::report::Finding;
use crate::rules::Context;

/// The release assumed when nothing hints at one.
const USUAL_VERSION: Version = Version { minor: 34, patch: 0 };

pub struct Scene<'a> {
    context: Context<'a>,
    pub now: Timestamp,
    /// In the order of their names. Elsewhere a node is known by its place here.
    pub nodes: Vec<&'a Node>,
    pub settings: Settings<'a>,
    /// The cloud that runs cluster-autoscaler for its users, unless they run their own.
    pub cloud: Option<Platform>,
    pub is_version_seen: bool,
    pub status: Option<&'a Status>,
    pub groups: Groups<'a>,
    pub budgets: Budgets<'a>,
    pub sight: Sight,
    pub testimony: &'a Testimony<'a>,
    /// The autoscaler that shows, if the other does not.
    pub sole_autoscaler: Option<Program>,
    /// Whether anything shows that a node autoscaler runs here, or is installed.
    pub shows_autoscaler: bool,
    /// By their node's name.
    pub claims: HashMap<&'a str, &'a NodeClaim>,
    /// By [`Program`], what stops it, once `health` has looked.
    pub halts: [OnceCell<Option<Finding>>; 2],

    /// The pods that an autoscaler takes notice of, by their node's name.
    pods: PodsByNode<'a>,
    /// Those that cluster-autoscaler does not see.
    expendable: PodsByNode<'a>,
    cluster: OnceCell<RefCell<Cluster<'a>>>,
    disproof: OnceCell<Option<Disproof>>,
}

impl<'a> std::ops::Deref for Scene<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

impl<'a> Scene<'a> {
    pub fn of(context: Context<'a>, testimony: &'a Testimony<'a>) -> Self {
        let evidence = context.evidence;
        let nodes = evidence.all::<Node>().sorted_by_key(|node| node.name()).collect_vec();
        let statuses = evidence.all::<Status>().flat_map(|status| evidence.snapshots::<Status>(&status.meta.id));
        let status = statuses.max_by_key(|status| status.time);

        let installation = Installation::cluster_autoscaler(evidence.all());
        let announced =
            testimony.latest(|message| if let Saying::Started(version) = message { Some(*version) } else { None });
        let seen = installation.and_then(|found| found.version).or(announced.map(|(version, _)| version));
        let cloud =
            evidence.cluster().platform.filter(|platform| installation.is_none() && tuning::is_hosted_on(*platform));
        let settings = Settings {
            version: seen.unwrap_or_else(|| assumed_version(&nodes, status)),
            installation,
            logged: &testimony.flags,
            preset: tuning::preset(cloud, &nodes),
        };

        let sight = Sight::of(evidence, &nodes, status);
        let groups = Groups::of(evidence, status, &nodes, sight.nodes.is_some());
        let autoscalers = [
            (!groups.is_empty() || shows_autoscaler(evidence, Program::ClusterAutoscaler))
                .then_some(Program::ClusterAutoscaler),
            shows_autoscaler(evidence, Program::Karpenter).then_some(Program::Karpenter),
        ];
        let [pods, expendable] = pods_by_node(evidence, &nodes, settings);
        Self {
            sole_autoscaler: autoscalers.into_iter().flatten().exactly_one().ok(),
            shows_autoscaler: autoscalers != [None, None] || evidence.all::<Installation>().next().is_some(),
            pods,
            expendable,
            context,
            now: evidence.now(),
            nodes,
            settings,
            cloud,
            is_version_seen: seen.is_some(),
            status,
            groups,
            budgets: Budgets::new(evidence.all()),
            sight,
            testimony,
            claims: evidence.all::<NodeClaim>().filter_map(|claim| Some((claim.node.as_deref()?, claim))).collect(),
            halts: [OnceCell::new(), OnceCell::new()],
            cluster: OnceCell::new(),
            disproof: OnceCell::new(),
        }
    }

    /// The time of day after this wait.
    pub fn time_in(&self, wait: SignedDuration) -> String {
        self.clock.time(self.now.checked_add(wait).unwrap_or(self.now))
    }

    pub fn place_of(&self, node: &str) -> Option<usize> {
        find(&self.nodes, node)
    }

    pub fn pods_on(&self, node: &str) -> &[&'a Pod] {
        self.pods.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn expendable_on(&self, node: &str) -> &[&'a Pod] {
        self.expendable.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn volume_of(&self, claim: &Claim) -> Option<&'a Volume> {
        self.evidence.get(&ObjectRef::new(Kind::PersistentVolume, None, claim.volume.as_ref()?))
    }

    /// Whether it is known which nodes can reach each of the pod's volumes.
    pub fn shows_volumes_of(&self, pod: &Pod) -> bool {
        pod.spec.iter().flat_map(|spec| &spec.placement.constraints().claims).all(|name| {
            let claim = self.evidence.get::<Claim>(&pod.meta.id.sibling(Kind::PersistentVolumeClaim, name));
            claim.is_some_and(|claim| claim.volume.is_none() || self.volume_of(claim).is_some())
        })
    }

    /// The model on which removals and new nodes are tried, which is built when first needed.
    pub fn cluster(&self) -> RefMut<'_, Cluster<'a>> {
        let build = || {
            let nodes = self.nodes.iter().map(|node| (*node, self.pods_on(node.name()).iter().copied()));
            let claims = self.evidence.all::<Claim>();
            let reaches = claims.filter_map(|claim| Some((&claim.meta.id, self.volume_of(claim)?.reach.as_slice())));
            let namespaces = self.evidence.all::<Bare>().filter(|object| object.meta.id.kind == Kind::Namespace);
            let labels = namespaces.map(|namespace| (namespace.meta.id.name.as_str(), &namespace.meta.labels));
            RefCell::new(Cluster::new(nodes, reaches.collect(), labels.collect()))
        };
        self.cluster.get_or_init(build).borrow_mut()
    }

    /// What the log has against the default flags.
    pub fn disproof(&self) -> Option<&Disproof> {
        self.disproof.get_or_init(|| Disproof::in_log(self)).as_ref()
    }

    /// The most that can be claimed of something that cluster-autoscaler's flags or release could change.
    pub fn trust_in_settings(&self) -> Confidence {
        if self.settings.are_flags_seen() && self.is_version_seen { Confidence::Confirmed } else { Confidence::Likely }
    }

    /// The most that can be claimed of any verdict, as each presumes an autoscaler.
    pub fn trust_in_presence(&self) -> Confidence {
        if self.shows_autoscaler { Confidence::Confirmed } else { Confidence::Likely }
    }

    /// What shows that no autoscaler runs, which only a live cluster can.
    pub fn proof_of_absence(&self) -> Option<Origin> {
        let evidence = self.evidence;
        let is_absent = !self.shows_autoscaler && evidence.cluster().is_live && !self.is_status_refused();
        let pods = evidence.listing(&Kind::Pod, None).filter(|_| is_absent)?;
        Some(pods.origin.saying("no pod of cluster-autoscaler or Karpenter, and no status ConfigMap"))
    }

    /// Whether Karpenter runs, and a cluster-autoscaler beside it would have been seen.
    pub fn is_karpenter_alone(&self) -> bool {
        self.sole_autoscaler == Some(Program::Karpenter) && self.sight.pods.is_some() && !self.is_status_refused()
    }

    /// cluster-autoscaler's Deployment, or else its status.
    pub fn autoscaler_id(&self) -> ObjectRef {
        let installed = self.settings.installation.map(|found| self.evidence.root_of(&found.meta.id));
        installed.cloned().unwrap_or_else(|| self.status_id())
    }

    /// The status ConfigMap, seen or not.
    pub fn status_id(&self) -> ObjectRef {
        self.status.map_or_else(status_id, |status| status.meta.id.clone())
    }

    fn is_status_refused(&self) -> bool {
        self.evidence.gaps().iter().any(|gap| gap.source == Source::AutoscalerStatus)
    }

    /// A file may hold only some, and an autoscaler that is starting has counted none.
    pub fn node_count(&self) -> usize {
        self.status.and_then(|status| status.registered).unwrap_or(0).max(self.nodes.len())
    }
}

type PodsByNode<'a> = HashMap<&'a str, Vec<&'a Pod>>;

/// Those that count, and the expendable ones.
fn pods_by_node<'a>(evidence: &'a Evidence, nodes: &[&Node], settings: Settings<'_>) -> [PodsByNode<'a>; 2] {
    let [mut counted, mut expendable] = <[PodsByNode<'a>; 2]>::default();
    for pod in evidence.all::<Pod>().filter(|pod| pod.spec.is_some() && !pod.is_finished()) {
        let Some(node) = pod.node.get() else { continue };
        let is_karpenters = || find(nodes, node).is_some_and(|place| nodes[place].node_pool().is_some());
        let pods = if settings.is_expendable(pod) && !is_karpenters() { &mut expendable } else { &mut counted };
        pods.entry(node.as_str()).or_default().push(pod);
    }
    [counted, expendable]
}

fn find(nodes: &[&Node], name: &str) -> Option<usize> {
    nodes.binary_search_by_key(&name, |node| node.name()).ok()
}

/// The autoscaler is meant to match the cluster's release, and the form of its status changed in 1.30.
fn assumed_version(nodes: &[&Node], status: Option<&Status>) -> Version {
    let minor = nodes.iter().filter_map(|node| node.kubelet).max().unwrap_or(USUAL_VERSION).minor;
    let minor = status.map_or(minor, |status| if status.is_yaml { minor.max(30) } else { minor.min(29) });
    Version { minor, patch: 0 }
}
