//! How much of the cluster was seen. A live list is known to be whole; a file can only look so.

use itertools::Itertools;

use crate::base::{Confidence, Gap, Kind, ObjectRef, Source, words};
use crate::evidence::Evidence;
use crate::objects::nodes::{Node, Status};
use crate::objects::policy::Budget;
use crate::objects::{Form, Pod};
use crate::rules::Context;

pub const STATUS_GAP: &str = "The autoscaler's status, which has the groups and their limits.";

/// How sure it is that every object of a kind was seen; `None` if some evidently were not.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    pub nodes: Option<Confidence>,
    pub pods: Option<Confidence>,
    pub budgets: Option<Confidence>,
}

impl Sight {
    pub fn of(evidence: &Evidence, nodes: &[&Node], status: Option<&Status>) -> Self {
        let placed = || evidence.all::<Pod>().filter(|pod| pod.spec.is_some() && pod.node.get().is_some());
        let hosts = placed().filter_map(|pod| pod.node.get()).unique().collect_vec();
        let is_node = |name: &str| evidence.get::<Node>(&ObjectRef::new(Kind::Node, None, name)).is_some();

        let has_all_nodes = nodes.iter().all(|node| node.meta.form != Form::Row)
            && match status.and_then(|status| status.registered) {
                Some(registered) => nodes.len() >= registered,
                None => nodes.len() > 1 && hosts.iter().all(|name| is_node(name)),
            };
        // The pods of one namespace, or of one node, are what `-n` and `--field-selector` give.
        let has_all_pods = !placed().map(|pod| &pod.meta.id.namespace).all_equal()
            && (hosts.len() > 1 || nodes.len() == 1 && has_all_nodes);
        let mut budgets = evidence.all::<Budget>().peekable();
        let has_budgets = budgets.peek().is_some() && budgets.all(|budget| budget.meta.form != Form::Row);

        let judge = |kind, looks_whole: bool| {
            let of_files = (looks_whole && !evidence.cluster().is_live).then_some(Confidence::Likely);
            evidence.has_all(&kind, None).then_some(Confidence::Confirmed).or(of_files)
        };
        Self {
            nodes: judge(Kind::Node, has_all_nodes),
            pods: judge(Kind::Pod, has_all_pods),
            budgets: judge(Kind::Pdb, has_budgets),
        }
    }
}

/// What a verdict on a node would need, and was not seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unseen {
    Node,
    Pods,
    OtherNodes,
    Budgets,
    Volumes,
    Devices,
    NodePool,
    Status,
    Group,
}

impl Unseen {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Node => "the node's object",
            Self::Pods => "the cluster's pods",
            Self::OtherNodes => "the other nodes",
            Self::Budgets => "the PodDisruptionBudgets",
            Self::Volumes => "its pods' volumes",
            Self::Devices => "the devices that its pods claim",
            Self::NodePool => "its NodePool",
            Self::Status => "the autoscaler's status",
            Self::Group => "its group",
        }
    }

    /// Like [`Self::noun`], in an answer about several nodes.
    fn plural(self) -> &'static str {
        match self {
            Self::Node => "the nodes' objects",
            Self::Volumes => "the pods' volumes",
            Self::Devices => "the devices that the pods claim",
            Self::NodePool => "the NodePools",
            Self::Group => "the nodes' groups",
            _ => self.noun(),
        }
    }

    /// One gap for each source that would close some of these.
    pub fn gaps(unseen: &[Self], context: &Context<'_>, subject: Option<&ObjectRef>) -> Vec<Gap> {
        let source = |unseen: &&Self| match unseen {
            Self::Status => Source::AutoscalerStatus,
            Self::Group | Self::Devices => Source::AutoscalerLog,
            _ => Source::Objects,
        };
        let by_source = unseen.iter().sorted().dedup().into_group_map_by(source).into_iter().sorted();
        let gap = |(source, unseen): (Source, Vec<&Self>)| {
            let nouns = words::list(
                unseen.iter().map(|unseen| if subject.is_some() { unseen.noun() } else { unseen.plural() }),
            );
            let summary = match source {
                Source::AutoscalerStatus => STATUS_GAP.to_owned(),
                Source::AutoscalerLog => format!("The autoscaler's log, which alone can tell about {nouns}."),
                _ => format!("{}, which would show every blocker.", words::capitalised(&nouns)),
            };
            context.gap(source, subject, summary)
        };
        by_source.map(gap).collect()
    }
}
