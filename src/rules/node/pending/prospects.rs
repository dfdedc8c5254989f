//! Each group's prospects of giving a pod a node, as far as the objects show them.

use itertools::Itertools;

use super::templates::Templates;
use crate::base::{Confidence, Origin, Quantity, Text};
use crate::controllers::nodes::fit::Misfit;
use crate::controllers::nodes::groups::{POOL_LABELS, is_same_group, label_in, names_pool, pool_in};
use crate::controllers::nodes::provisioning;
use crate::controllers::nodes::requests::Amounts;
use crate::objects::nodes::{Closure, GroupStatus, NodePool, Program, Refusal};
use crate::objects::{Pod, PodSpec};
use crate::rules::node::computed::unseen_for_placing;
use crate::rules::node::scene::Scene;
use crate::rules::node::testimony::Remark;

#[derive(Clone, Debug, Default)]
pub struct Outlook<'a> {
    pub prospects: Vec<Prospect<'a>>,
    /// Whether these are all the groups, with their limits.
    pub is_whole: bool,
    /// Whether the log shows which groups were tried and which were skipped.
    pub is_logged: bool,
    /// The group that the autoscaler has chosen to grow for the pod.
    pub chosen: Option<(&'a str, Remark<'a>)>,
    /// An answer of the autoscaler that lists no group.
    pub unexplained: Option<Origin>,
    /// Whether this rests on words of the autoscaler that may be out of date.
    pub is_stale: bool,
}

impl<'a> Outlook<'a> {
    /// The group of this name, which is added if it is new.
    pub fn entry(&mut self, remark: Remark<'_>, name: &str) -> &mut Prospect<'a> {
        let place = self.prospects.iter().position(|prospect| prospect.is_named(name)).unwrap_or_else(|| {
            self.prospects.push(Prospect::told(remark, Some(name)));
            self.prospects.len() - 1
        });
        &mut self.prospects[place]
    }
}

#[derive(Clone, Debug)]
pub struct Prospect<'a> {
    pub by: Program,
    pub name: Option<Text>,
    /// What to call it.
    pub label: Option<Text>,
    /// An event counts groups without naming them.
    pub groups: usize,
    pub fit: Fit<'a>,
    pub closure: Option<Closure>,
    /// `3 of 10`
    pub size: Option<String>,
    /// Whether it is known to have some.
    pub has_nodes: bool,
    pub origins: Vec<Origin>,
}

#[derive(Clone, Debug)]
pub enum Fit<'a> {
    Yes(Confidence),
    No(Misfit<'a>),
    /// In the autoscaler's words.
    Refused(Refusal),
    Unknown,
}

impl<'a> Prospect<'a> {
    fn named(by: Program, name: Option<&str>) -> Self {
        Self {
            by,
            name: name.map(Into::into),
            label: name.map(|name| label_in(name).into()),
            groups: 1,
            fit: Fit::Unknown,
            closure: None,
            size: None,
            has_nodes: false,
            origins: Vec::new(),
        }
    }

    pub fn told(remark: Remark<'_>, name: Option<&str>) -> Self {
        let by = remark.by.unwrap_or(Program::ClusterAutoscaler);
        Self { origins: vec![remark.origin().clone()], ..Self::named(by, name) }
    }

    pub fn of_group(scene: &Scene<'_>, group: &GroupStatus) -> Self {
        let size_and_max = group.target.zip(group.max);
        let nodes = scene.node_count();
        let cluster_limit = scene.settings.max_nodes().filter(|most| nodes >= *most);
        let at_max = group.is_at_max().then_some(Closure::AtMax);
        let at_limit = cluster_limit.map(|most| Closure::ClusterLimit(format!("--max-nodes-total={most}").into()));
        Self {
            closure: at_limit.or(group.trouble.clone()).or(at_max),
            size: size_and_max.map(|(size, max)| format!("{size} of {max}")),
            has_nodes: group.target > Some(0),
            origins: vec![group.origin.clone()],
            label: Some(scene.groups.label(&group.name).into()),
            ..Self::named(Program::ClusterAutoscaler, Some(&group.name))
        }
    }

    pub fn of_pool(pool: &'a NodePool, spec: Option<&'a PodSpec>) -> Self {
        let exceeded = spec.and_then(|spec| provisioning::exceeded_limit(spec, pool));
        let size = exceeded.or(pool.limits.iter().map(|(name, _)| name).next()).map(|name| {
            let amount = |list| Quantity::readable(name, Amounts::of(list).get(name).into());
            format!("{} of {} {name}", amount(&pool.resources), amount(&pool.limits))
        });
        let fit = |spec| provisioning::misfit(spec, pool).map_or(Fit::Yes(Confidence::Likely), Fit::No);
        Self {
            fit: spec.map_or(Fit::Unknown, fit),
            closure: pool.is_unready.then_some(Closure::PoolNotReady).or(exceeded.map(|_| Closure::AtLimits)),
            size,
            origins: vec![pool.meta.cite("spec.limits")],
            ..Self::named(Program::Karpenter, Some(&pool.meta.id.name))
        }
    }

    pub fn is_ruled_out(&self) -> bool {
        matches!(self.fit, Fit::No(_) | Fit::Refused(_))
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        if let Fit::Refused(refusal) = &self.fit { Some(refusal) } else { None }
    }

    pub fn is_failing(&self) -> bool {
        self.closure.as_ref().is_some_and(Closure::is_failure)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.as_deref().is_some_and(|own| is_same_group(own, name))
    }

    pub fn is_untried(&self) -> bool {
        matches!(self.fit, Fit::Unknown)
    }
}

pub fn of<'a>(scene: &Scene<'a>, templates: &Templates<'a>, pod: Option<&'a Pod>) -> Outlook<'a> {
    let spec = pod.and_then(|pod| pod.spec.as_ref());
    let groups = templates.groups.iter().enumerate().map(|(place, (name, nodes))| {
        let mut prospect = scene.groups.get(place).map_or_else(
            || Prospect::named(Program::ClusterAutoscaler, Some(name)),
            |group| Prospect::of_group(scene, group),
        );
        prospect.fit = pod.zip(spec).map_or(Fit::Unknown, |(pod, spec)| fit(scene, pod, spec, name, nodes));
        prospect.origins.extend(nodes.first().map(|&node| scene.nodes[node].meta.origin.clone()));
        prospect
    });
    let pools = scene.evidence.all::<NodePool>().sorted_by_key(|pool| std::cmp::Reverse(pool.weight));
    let pools = pools.map(|pool| Prospect::of_pool(pool, spec)).collect_vec();
    let is_whole = !scene.groups.is_empty() || !pools.is_empty();
    let groups = groups.filter(|_| !scene.groups.is_empty() || pools.is_empty()).collect_vec();
    Outlook { prospects: groups.into_iter().chain(pools).collect(), is_whole, ..Outlook::default() }
}

fn fit<'a>(scene: &Scene<'a>, pod: &'a Pod, spec: &'a PodSpec, group: &str, templates: &[usize]) -> Fit<'a> {
    if templates.is_empty() {
        // Nothing is known of an empty group but its name, which may show that the pod asks for another pool.
        let selector = &spec.placement.constraints().node_selector;
        let mut pools = selector.0.iter().filter(|wanted| POOL_LABELS.contains(&wanted.key.as_str()));
        let other =
            pools.find(|wanted| pool_in(group).is_some() && !wanted.values.iter().any(|pool| names_pool(group, pool)));
        return other.map_or(Fit::Unknown, |wanted| Fit::No(Misfit::Selector(wanted)));
    }
    let misfits = templates
        .iter()
        .filter_map(|&node| scene.cluster().try_on_copy(pod, spec, node, scene.settings).err())
        .collect_vec();
    if misfits.len() == templates.len() {
        return Misfit::nearest(misfits).map_or(Fit::Unknown, Fit::No);
    }
    let is_all_seen = unseen_for_placing(scene, pod).next().is_none() && scene.sight.pods.is_some();
    // The autoscaler copies any one node of the group.
    Fit::Yes(if misfits.is_empty() && is_all_seen { Confidence::Confirmed } else { Confidence::Likely })
}
