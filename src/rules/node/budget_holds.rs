//! A pod that its PodDisruptionBudgets keep on its node, put into words.

use super::catalogue::POD_PDB;
use super::pod_holds::Culprit;
use super::point::Point;
use crate::base::{ObjectRef, shell};
use crate::controllers::nodes::budgets::{can_allow, evictions_from, is_exhausted, is_waived};
use crate::controllers::nodes::drain::is_safe_to_evict;
use crate::objects::policy::Budget;
use crate::report::Fix;

impl<'a> Culprit<'_, '_, 'a> {
    fn budgets(&self) -> Vec<&'a Budget> {
        self.object.map(|pod| self.node.scene.budgets.covering(pod).to_vec()).unwrap_or_default()
    }

    fn list_budgets(&self, advice: &str, namespace: Option<&str>) -> Fix {
        let namespace = namespace.or(self.id.and_then(ObjectRef::namespace));
        Fix::new(advice).run(shell::kubectl(None, ["get", "pdb"].into_iter().chain(shell::scope(namespace))))
    }

    pub fn budget(&self, named: Option<&ObjectRef>) -> Point {
        let covering = self.budgets().into_iter().max_by_key(|budget| is_exhausted(budget));
        let budget = covering.or_else(|| self.node.scene.evidence.get(named?));
        let id = budget.map(|budget| &budget.meta.id).or(named);
        let does = id.map_or("is held by a PDB".to_owned(), |id| {
            format!("is held by PDB {}", if self.id.is_some() { id.name.to_string() } else { id.to_string() })
        });
        let look = |advice| self.list_budgets(advice, id.and_then(ObjectRef::namespace));
        let (reason, fix) = match budget {
            Some(budget) if is_exhausted(budget) => self.exhausted(budget),
            Some(_) => (
                "The budget allows an eviction now, but the autoscaler may have counted it for another node."
                    .to_owned(),
                look("Wait for the other idle nodes under this budget to go. Or let the budget allow more."),
            ),
            // cluster-autoscaler counts off the evictions that it has planned for other nodes.
            None if !self.node.is_left_to_karpenter() => (
                "The budget had no eviction left for it: it allowed none, or another idle node took the last."
                    .to_owned(),
                look("If it allows none, mend unready replicas, run one more, or loosen it. If it allows some, wait."),
            ),
            None => (
                "The budget allowed no eviction when the autoscaler looked.".to_owned(),
                look("Mend unready replicas, run one more, or loosen the budget."),
            ),
        };
        let spender = budget.and_then(|budget| self.spender_of(budget));
        let origin = budget.map(|budget| budget.meta.cite("status.disruptionsAllowed"));
        self.point(&POD_PDB, &does, &reason, [fix])
            .with(|finding| finding.related(id).related(spender).cite_all(&origin))
    }

    /// The pod's workload and its count, if some of its replicas are not ready.
    fn short_workload(&self) -> Option<(&'a ObjectRef, i32)> {
        let workload = self.workload()?;
        let (ready, desired) = workload.status.serving().zip(workload.desired())?;
        (ready < desired).then_some((&workload.meta.id, desired))
    }

    /// That workload, if the budget would allow an eviction were they all ready.
    fn spender_of(&self, budget: &Budget) -> Option<&'a ObjectRef> {
        let (id, desired) = self.short_workload().filter(|_| is_exhausted(budget))?;
        (evictions_from(budget, desired.max(budget.expected_pods.unwrap_or(0))) != Some(0)).then_some(id)
    }

    fn exhausted(&self, budget: &Budget) -> (String, Fix) {
        let setting = match (&budget.min_available, &budget.max_unavailable) {
            (Some(min), _) => format!(" (minAvailable: {min})"),
            (_, Some(max)) => format!(" (maxUnavailable: {max})"),
            _ => String::new(),
        };
        let despite = match self.object {
            Some(pod) if is_waived(budget, pod) => " cluster-autoscaler ignores its unhealthyPodEvictionPolicy.",
            Some(pod) if is_safe_to_evict(pod) => " safe-to-evict does not override a budget.",
            _ => "",
        };
        let reason = format!("The budget{setting} allows no eviction now.{despite}");
        let has_slack = evictions_from(budget, 1) > Some(0) && budget.max_unavailable.is_some();
        let fix = if has_slack || self.spender_of(budget).is_some() {
            Fix::new("Mend the replicas that are not ready: they use up the budget.").run(shell::kubectl_selecting(
                budget.meta.id.namespace(),
                &["get", "pods"],
                budget.selector.as_ref(),
            ))
        } else {
            // No number of replicas helps a budget that lets none be away, or wants all of them.
            let may_grow = can_allow(budget) && budget.max_unavailable.is_none();
            let instead = if may_grow { ", or run one more replica than the budget needs" } else { "" };
            let also = if self.short_workload().is_some() { " Mend the replicas that are not ready too." } else { "" };
            Fix::new(format!("Let one pod go at a time{instead}.{also}"))
                .allow_one_eviction(&budget.meta.id)
                .caution("It is one pod short during each eviction: with one replica, that is an outage.")
        };
        (reason, fix)
    }

    pub fn several_budgets(&self) -> Point {
        let budgets = self.budgets();
        let fix = self.list_budgets("Narrow the selectors, so that only one budget covers the pod.", None);
        let reason = "The API server refuses to evict a pod that several budgets cover.";
        let metas = budgets.iter().map(|budget| &budget.meta);
        self.point(&POD_PDB, "has more than one PDB", reason, [fix]).with(|finding| {
            finding.related(metas.clone().map(|meta| &meta.id)).cite_all(metas.map(|meta| &meta.origin))
        })
    }
}
