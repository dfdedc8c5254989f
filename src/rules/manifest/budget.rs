//! Disruption budgets that no drain can get past.

use itertools::Itertools;

use super::count::{count_origin, lowest_count};
use super::full_name;
use crate::base::{Confidence, Kind, ObjectRef, words};
use crate::controllers::nodes::budgets::{can_allow, evictions_from};
use crate::evidence::Evidence;
use crate::objects::Workload;
use crate::objects::policy::Budget;
use crate::report::{Finding, Fix, rule};
use crate::rules::together::{of_rivals, together};
use crate::rules::{Case, Diagnosis, node};

rule! {
    /// A PodDisruptionBudget can never allow an eviction at the workload's lowest count, or several cover one pod.
    ///
    /// ## Why
    ///
    /// Node autoscalers, drains and upgrades all evict pods, and wait for ever on such a budget. The lowest count is
    /// the autoscaler's minimum, or else `replicas`. Percentages round up, so `minAvailable: 60%` of 2 pods is both.
    /// A budget with neither amount allows nothing.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// minAvailable: 1   # and the Deployment has 1 replica
    /// ```
    ///
    /// ## Fix
    ///
    /// Write `maxUnavailable: 1`, which holds at any count, or run more pods. Keep one budget for each pod.
    pub static PDB_BLOCKS_EVICTION = "pdb-blocks-eviction", Warning;
}

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let Some(workload) = case.family.workload() else { return };
    let Some(lowest) = lowest_count(case.evidence, workload).filter(|count| *count > 0) else { return };
    let budgets = case.evidence.budgets_of(&workload.meta.id).collect_vec();
    let blocking = budgets.iter().filter_map(|budget| blocking(case, budget, workload, lowest));
    out.findings.extend(blocking.chain(overlapping(case, workload, &budgets)).map(|finding| case.as_risk(finding)));
}

/// Whether it allows no eviction from this many healthy pods.
fn blocks(budget: &Budget, pods: i32) -> bool {
    evictions_from(budget, pods) == Some(0)
}

/// The workloads that it covers and that run pods, each with its lowest count. `None` if one is unknown.
fn covered<'a>(evidence: &'a Evidence, budget: &Budget) -> Option<Vec<(&'a ObjectRef, i32)>> {
    let workloads = evidence.workloads_matching(budget.meta.id.namespace(), budget.selector.as_ref()?);
    let heads = workloads.into_iter().filter(|it| it.has_count() && evidence.root_of(&it.meta.id) == &it.meta.id);
    let counts = heads.map(|head| Some((&head.meta.id, lowest_count(evidence, head)?)));
    counts.filter(|count| !matches!(count, Some((_, ..1)))).collect()
}

fn blocking(case: &Case<'_>, budget: &Budget, workload: &Workload, own_count: i32) -> Option<Finding> {
    let covers_unseen_pods = budget.disruptions_allowed > Some(0) && workload.status.replicas == Some(own_count);
    // More pods never make a budget stricter, so most budgets need no search for the others that they cover.
    if covers_unseen_pods || !blocks(budget, own_count) {
        return None;
    }
    let (meta, covered) = (&budget.meta, covered(case.evidence, budget)?);
    let pods = covered.iter().fold(0_i32, |sum, (_, count)| sum.saturating_add(*count));
    let is_spokesman = covered.first()?.0 == &workload.meta.id || case.is_asked_alone();
    if !is_spokesman || !blocks(budget, pods) {
        return None;
    }
    let names = words::list_some(covered.iter().map(|(id, _)| &id.name), 3);
    let is_absolute = !can_allow(budget);
    let when = if is_absolute { String::new() } else { format!(" at {}", words::pods(pods)) };
    let summary = format!("{} allows no eviction from {names}{when}, so node drains will hang.", full_name(&meta.id));
    let is_sure = is_absolute || case.evidence.has_all(&Kind::Deployment, meta.id.namespace());
    let finding = PDB_BLOCKS_EVICTION
        .finding(&meta.id, summary)
        .at_most(if is_sure { Confidence::Confirmed } else { Confidence::Likely })
        .at_most(together(meta, &workload.meta))
        .related(covered.iter().map(|(id, _)| *id))
        .fact("replicas", pods)
        .fix(loosen(budget, pods))
        .explains(&node::POD_PDB);
    let Some((field, amount)) = budget.amounts().next() else {
        return Some(finding.cite(meta.cite("spec")).say("It has neither minAvailable nor maxUnavailable."));
    };
    let finding = finding.fact(field, amount.text()).cite(meta.cite(&format!("spec.{field}")));
    Some(if is_absolute {
        finding
    } else {
        finding
            .cite(count_origin(&case.family, workload))
            .label(format!("the lowest count is {pods}, and all must stay"))
    })
}

fn loosen(budget: &Budget, pods: i32) -> Fix {
    let mut fix =
        Fix::new(if budget.has_no_amount { "Add maxUnavailable: 1." } else { "Write maxUnavailable: 1 instead." });
    if !budget.meta.is_manifest() {
        fix = fix.allow_one_eviction(&budget.meta.id);
    }
    if pods == 1 { fix.caution("With one pod, each eviction is a short outage. To avoid that, run two.") } else { fix }
}

fn overlapping(case: &Case<'_>, workload: &Workload, budgets: &[&Budget]) -> Option<Finding> {
    let [first, second, ..] = budgets else { return None };
    let (id, names) = (&workload.meta.id, words::list_some(budgets.iter().map(|budget| &budget.meta.id.name), 3));
    let summary =
        format!("PodDisruptionBudgets {names} cover the same pods of {id}, so the API server refuses to evict them.");
    let finding = PDB_BLOCKS_EVICTION
        .finding(id, summary)
        .at_most(together(&first.meta, &workload.meta).min(together(&second.meta, &workload.meta)))
        .related(budgets.iter().map(|budget| &budget.meta.id))
        .cite(second.meta.cite("spec.selector"))
        .cite(first.meta.cite("spec.selector"))
        .label(format!("{} selects these pods too", first.meta.id.name))
        .fix(Fix::new("Narrow the selectors, or remove a budget, so that each pod has one."));
    Some(of_rivals(finding, case.mode, &[&first.meta, &second.meta]))
}
