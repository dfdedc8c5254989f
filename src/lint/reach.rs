//! Which files can change each other's findings, so that the others need not be judged together again and again.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::file::File;
use crate::base::{Kind, Labels, Selector};
use crate::objects::policy::Budget;
use crate::objects::{Bare, Object, Pod, Workload};

/// The files that one bears on.
#[derive(Clone, Copy)]
pub struct Reach {
    /// Shared with those that a name or a selector ties it to, directly or through others.
    pub group: usize,
    pub breadth: Breadth,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    /// Its group alone.
    Group,
    /// Any other group, each by itself, as a quota or a LimitRange does.
    Each,
    /// All others together, as an Argo CD Application or a budget that sums their pods does.
    All,
}

type Label<'a> = (&'a str, &'a str);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tie<'a> {
    Name(&'a str),
    Label(Label<'a>),
}

/// Of each file.
pub fn reaches(files: &[File]) -> Vec<Reach> {
    let objects = || files.iter().flat_map(|file| &file.objects).map(AsRef::as_ref);
    let carriers = objects().flat_map(pod_labels).counts();
    // Labels such as `app.kubernetes.io/part-of` would tie everything, and one of its demands is enough for a selector.
    let selected_by = |object| {
        let carried = |labels: &Vec<_>| labels.iter().filter_map(|label| carriers.get(label)).sum::<usize>();
        selector(object).into_iter().flat_map(demands).min_by_key(carried).unwrap_or_default()
    };
    let selected: HashSet<_> = objects().flat_map(selected_by).collect();
    let ties_of = |object| {
        let labels = pod_labels(object).filter(|label| selected.contains(label)).chain(selected_by(object));
        names(object).map(Tie::Name).chain(labels.map(Tie::Label))
    };
    let ties = files.iter().map(|file| file.objects.iter().map(AsRef::as_ref).flat_map(ties_of).collect());
    let reach = |(file, group): (&File, usize)| Reach {
        group,
        breadth: file.objects.iter().map(AsRef::as_ref).map(breadth).max().unwrap_or(Breadth::Group),
    };
    files.iter().zip(groups(&ties.collect_vec())).map(reach).collect()
}

/// For each file, the first that its ties lead to.
fn groups(ties: &[Vec<Tie<'_>>]) -> Vec<usize> {
    let mut holders = HashMap::<_, Vec<_>>::default();
    for (file, ties) in ties.iter().enumerate() {
        for tie in ties {
            holders.entry(tie).or_default().push(file);
        }
    }
    let mut groups = vec![None; ties.len()];
    for first in 0..ties.len() {
        let mut reached = vec![first];
        while let Some(file) = reached.pop() {
            if groups[file].is_none() {
                groups[file] = Some(first);
                reached.extend(ties[file].iter().filter_map(|tie| holders.remove(tie)).flatten());
            }
        }
    }
    groups.into_iter().flatten().collect()
}

fn breadth(object: &dyn Object) -> Breadth {
    if matches!(object.meta().id.kind, Kind::ResourceQuota | Kind::LimitRange | Kind::Namespace) {
        return Breadth::Each;
    }
    let is_plain = object.target().is_some()
        || object.downcast::<Workload>().is_some()
        || object.downcast::<Pod>().is_some()
        || object.downcast::<Budget>().is_some()
        || object.downcast::<Bare>().is_some();
    let has_all_ties = selector(object).is_none_or(|selector| demands(selector).next().is_some());
    if is_plain && has_all_ties { Breadth::Group } else { Breadth::All }
}

/// Its own, and those of what it scales, belongs to or takes its template from.
fn names(object: &dyn Object) -> impl Iterator<Item = &str> {
    let borrowed = object.downcast::<Workload>().and_then(|workload| Some(&workload.workload_ref.as_ref()?.0));
    let targets = object.target().into_iter().chain(borrowed).map(|target| target.name.as_str());
    let owner = object.meta().controller.get().map(|owner| owner.name.as_str());
    targets.chain(owner).chain([object.meta().id.name.as_str()])
}

fn pod_labels(object: &dyn Object) -> impl Iterator<Item = Label<'_>> {
    let of_template = object.downcast::<Workload>().and_then(|workload| Some(&workload.template.as_ref()?.labels));
    of_template.or(object.downcast::<Pod>().map(|pod| &pod.meta.labels)).into_iter().flat_map(Labels::iter)
}

fn selector(object: &dyn Object) -> Option<&Selector> {
    let of_workload = object.downcast::<Workload>().map(|workload| &workload.selector);
    of_workload.or(object.downcast::<Budget>().map(|budget| &budget.selector))?.as_ref()
}

/// Lists of labels. A pod that it selects has one of each.
fn demands(selector: &Selector) -> impl Iterator<Item = Vec<Label<'_>>> {
    selector.listings().map(|it| it.values.iter().map(|value| (it.key.as_str(), value.as_str())).collect())
}
