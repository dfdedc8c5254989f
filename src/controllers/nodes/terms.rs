//! Which pods an affinity or spread term means, found without trying it on every pod.

use foldhash::HashMap;
use itertools::Either;

use super::host::Resident;
use crate::base::{Labels, Operator};
use crate::objects::Pod;
use crate::objects::nodes::PodTerm;

type Label<'a> = (&'a str, &'a str);

/// A term, with what it takes from the pod that has it. Replicas share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query<'a> {
    pub term: &'a PodTerm,
    namespace: &'a str,
    shared_values: Vec<Option<&'a str>>,
}

impl<'a> Query<'a> {
    pub fn new(term: &'a PodTerm, owner: &'a Pod) -> Self {
        let shared_values = term.shared_labels.iter().map(|key| owner.meta.labels.get(key)).collect();
        Self { term, namespace: namespace_of(owner), shared_values }
    }
}

fn namespace_of(pod: &Pod) -> &str {
    pod.meta.id.namespace().unwrap_or_default()
}

/// Residents are known by their place, which stays wherever they move.
#[derive(Debug, Default)]
pub struct Terms<'a> {
    namespaces: HashMap<&'a str, &'a Labels>,
    /// Only by the labels that some term demands.
    by_label: HashMap<Label<'a>, Vec<usize>>,
    /// Who has each anti-affinity term, under the rarest label that it demands.
    repellers: HashMap<Option<Label<'a>>, HashMap<Query<'a>, Vec<usize>>>,
}

impl<'a> Terms<'a> {
    pub fn of(residents: &[Resident<'a>], namespaces: HashMap<&'a str, &'a Labels>) -> Self {
        let mut terms = Self { namespaces, ..Self::default() };
        for constraints in residents.iter().map(|resident| resident.placement.constraints()) {
            let spreads = constraints.spread.iter().map(|spread| &spread.term);
            let all = constraints.affinity.iter().chain(&constraints.anti_affinity).chain(spreads);
            terms.by_label.extend(all.flat_map(demanded).map(|label| (label, Vec::new())));
        }
        for (place, resident) in residents.iter().enumerate() {
            for label in resident.pod.meta.labels.iter() {
                terms.by_label.entry(label).and_modify(|places| places.push(place));
            }
        }
        for (place, resident) in residents.iter().enumerate() {
            for term in &resident.placement.constraints().anti_affinity {
                let alike = terms.repellers.entry(terms.rarest(term)).or_default();
                alike.entry(Query::new(term, resident.pod)).or_default().push(place);
            }
        }
        terms
    }

    pub fn matches(&self, query: &Query<'_>, pod: &Pod) -> bool {
        let mut shared = query.term.shared_labels.iter().zip(&query.shared_values);
        self.covers(query, namespace_of(pod))
            && query.term.selector.matches(&pod.meta.labels)
            && shared.all(|(key, value)| value.is_none() || pod.meta.labels.get(key) == *value)
    }

    pub fn matching(&self, query: &Query<'a>, residents: &[Resident<'a>]) -> Vec<usize> {
        let candidates = match self.rarest(query.term) {
            Some(label) => Either::Left(self.by_label[&label].iter().copied()),
            None => Either::Right(0..residents.len()),
        };
        candidates.filter(|&place| self.matches(query, residents[place].pod)).collect()
    }

    /// The anti-affinity terms that mean this pod.
    pub fn repelling(&self, pod: &'a Pod) -> impl Iterator<Item = &Query<'a>> {
        let labels = pod.meta.labels.iter().map(Some).chain([None]);
        labels
            .filter_map(|label| self.repellers.get(&label))
            .flat_map(HashMap::keys)
            .filter(|query| self.matches(query, pod))
    }

    /// Those who have this anti-affinity term.
    pub fn holding(&self, query: &Query<'a>) -> Vec<usize> {
        self.repellers.get(&self.rarest(query.term)).and_then(|alike| alike.get(query)).cloned().unwrap_or_default()
    }

    fn rarest(&self, term: &'a PodTerm) -> Option<Label<'a>> {
        let indexed = demanded(term).filter_map(|label| Some((self.by_label.get(&label)?.len(), label)));
        indexed.min().map(|(_, label)| label)
    }

    fn covers(&self, query: &Query<'_>, namespace: &str) -> bool {
        let PodTerm { namespaces, namespace_selector, .. } = query.term;
        let label = |key: &str| match key {
            "kubernetes.io/metadata.name" => Some(namespace),
            _ => self.namespaces.get(namespace)?.get(key),
        };
        match namespace_selector {
            None if namespaces.is_empty() => namespace == query.namespace,
            _ if namespaces.iter().any(|listed| listed == namespace) => true,
            Some(selector) => selector.first_unmet(label).is_none(),
            None => false,
        }
    }
}

/// The labels that every pod of a term has.
fn demanded(term: &PodTerm) -> impl Iterator<Item = Label<'_>> {
    term.selector.0.iter().filter_map(|wanted| match (wanted.operator, wanted.values.as_slice()) {
        (Operator::In, [value]) => Some((wanted.key.as_str(), value.as_str())),
        _ => None,
    })
}
