//! Finds pods and workloads by label or by name, so that no family has to search its whole namespace.

use std::sync::OnceLock;

use foldhash::HashMap;
use itertools::{Either, Itertools};

use super::Evidence;
use crate::base::{Labels, ObjectRef, Requirement, Selector, Text};
use crate::objects::policy::Budget;
use crate::objects::{Object, Pod, Workload};

/// Each index is built when it is first asked for, and holds places in the list of objects.
#[derive(Debug, Default)]
pub struct Lookup {
    pods_by_label: OnceLock<ByLabel>,
    workloads_by_label: OnceLock<ByLabel>,
    workloads_by_name: OnceLock<HashMap<Text, Vec<usize>>>,
    budgets_by_workload: OnceLock<HashMap<ObjectRef, Vec<usize>>>,
}

/// By namespace, key and value.
type ByLabel = HashMap<(Option<Text>, Text, Text), Vec<usize>>;

impl Evidence {
    pub fn pods_matching(&self, namespace: Option<&str>, selector: &Selector) -> Vec<&Pod> {
        self.matching(&self.lookup.pods_by_label, |pod: &Pod| Some(&pod.meta.labels), namespace, selector)
    }

    /// By the labels of their pod templates.
    pub fn workloads_matching(&self, namespace: Option<&str>, selector: &Selector) -> Vec<&Workload> {
        let index = &self.lookup.workloads_by_label;
        self.matching(index, |workload: &Workload| Some(&workload.template.as_ref()?.labels), namespace, selector)
    }

    /// Of any kind, in any namespace.
    pub fn workloads_named(&self, name: &str) -> impl Iterator<Item = &Workload> {
        let index = self.lookup.workloads_by_name.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::default();
            for (place, workload) in self.placed::<Workload>() {
                index.entry(workload.meta.id.name.clone()).or_default().push(place);
            }
            index
        });
        self.at(index.get(name).map_or(&[], Vec::as_slice))
    }

    /// Those whose selectors match its pod template.
    pub fn budgets_of(&self, workload: &ObjectRef) -> impl Iterator<Item = &Budget> + use<'_> {
        let index = self.lookup.budgets_by_workload.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::default();
            for (place, budget) in self.placed::<Budget>() {
                let Some(selector) = &budget.selector else { continue };
                for workload in self.workloads_matching(budget.meta.id.namespace(), selector) {
                    index.entry(workload.meta.id.clone()).or_default().push(place);
                }
            }
            index
        });
        self.at(index.get(workload).map_or(&[], Vec::as_slice))
    }

    /// Tests only the objects that meet the selector's rarest requirement.
    fn matching<T: Object>(
        &self,
        index: &OnceLock<ByLabel>,
        labels_of: fn(&T) -> Option<&Labels>,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Vec<&T> {
        let index = index.get_or_init(|| self.by_label(labels_of));
        let meeting = |requirement: &Requirement| {
            let label = |value: &Text| (namespace.map(Text::from), requirement.key.clone(), value.clone());
            requirement.values.iter().filter_map(|value| index.get(&label(value))).collect_vec()
        };
        let candidates = match selector
            .listings()
            .map(meeting)
            .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>())
        {
            Some(lists) => Either::Left(
                lists.into_iter().kmerge().dedup().filter_map(|&place| self.seen.objects[place].downcast()),
            ),
            None => Either::Right(self.in_namespace(namespace)),
        };
        candidates.filter(|object| labels_of(object).is_some_and(|labels| selector.matches(labels))).collect()
    }

    fn by_label<T: Object>(&self, labels_of: fn(&T) -> Option<&Labels>) -> ByLabel {
        let mut index = ByLabel::default();
        for (place, object) in self.placed::<T>() {
            for (key, value) in labels_of(object).into_iter().flat_map(Labels::iter) {
                index.entry((object.meta().id.namespace.clone(), key.into(), value.into())).or_default().push(place);
            }
        }
        index
    }

    fn placed<T: Object>(&self) -> impl Iterator<Item = (usize, &T)> {
        let places = self.best_by_namespace::<T>().iter().flat_map(|(_, places)| places);
        places.filter_map(|&place| Some((place, self.seen.objects[place].downcast()?)))
    }
}
