//! Which PodDisruptionBudgets cover a pod, and what they allow.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use crate::base::{Labels, Portion, Size};
use crate::objects::Pod;
use crate::objects::policy::Budget;

type Covering<'a> = Rc<[&'a Budget]>;

#[derive(Debug, Default)]
pub struct Budgets<'a> {
    by_namespace: HashMap<Option<&'a str>, Vec<&'a Budget>>,
    /// Replicas share their labels, so each workload is matched once.
    matched: RefCell<HashMap<(Option<&'a str>, &'a Labels), Covering<'a>>>,
}

impl<'a> Budgets<'a> {
    pub fn new(budgets: impl Iterator<Item = &'a Budget>) -> Self {
        let mut all = Self::default();
        for budget in budgets {
            all.by_namespace.entry(budget.meta.id.namespace()).or_default().push(budget);
        }
        all
    }

    pub fn covering(&self, pod: &'a Pod) -> Covering<'a> {
        let (namespace, labels) = (pod.meta.id.namespace(), &pod.meta.labels);
        let find = || {
            let budgets = self.by_namespace.get(&namespace).into_iter().flatten().copied();
            budgets.filter(|budget| budget.selector.as_ref().is_some_and(|selector| selector.matches(labels))).collect()
        };
        self.matched.borrow_mut().entry((namespace, labels)).or_insert_with(find).clone()
    }
}

pub fn is_exhausted(budget: &Budget) -> bool {
    budget.disruptions_allowed.is_some_and(|allowed| allowed < 1)
}

/// Whether the budget's own policy lets the pod go, however little it allows.
pub fn is_waived(budget: &Budget, pod: &Pod) -> bool {
    budget.frees_unready_pods && pod.is_ready() == Some(false)
}

/// Whether the eviction API lets the pod go at no cost to the budget: by its policy, or as the others are enough.
pub fn is_free_to_evict(budget: &Budget, pod: &Pod) -> bool {
    let has_enough = budget.desired_healthy > Some(0) && budget.current_healthy >= budget.desired_healthy;
    is_waived(budget, pod) || has_enough && pod.is_ready() == Some(false)
}

/// Whether the API server takes it as a budget's amount.
pub fn is_valid(amount: &Portion) -> bool {
    matches!(amount.size(), Some(Size::Number(_) | Size::Percent(..=100)))
}

/// How many of this many healthy pods may be evicted. `None` if its amounts are unknown or invalid.
pub fn evictions_from(budget: &Budget, pods: i32) -> Option<u64> {
    let pods = u64::try_from(pods).ok()?;
    let count = |amount: &Portion| amount.of(pods).filter(|_| is_valid(amount));
    match (&budget.min_available, &budget.max_unavailable) {
        (Some(minimum), None) => Some(pods.saturating_sub(count(minimum)?)),
        (None, Some(maximum)) => Some(count(maximum)?.min(pods)),
        // The controller then expects no pods, and of none it lets none go.
        _ => budget.has_no_amount.then_some(0),
    }
}

/// Whether some number of healthy pods would let one be evicted.
pub fn can_allow(budget: &Budget) -> bool {
    evictions_from(budget, i32::MAX) > Some(0)
}
