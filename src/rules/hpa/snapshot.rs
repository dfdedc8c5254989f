//! One view of an HPA from all the ways in which it was seen. The status always comes from a single one.

use itertools::Itertools;

use crate::base::{Known, ObjectRef};
use crate::controllers::hpa::Aim;
use crate::evidence::Evidence;
use crate::objects::hpa::{Hpa, HpaStatus, Metric};

/// The best snapshot, with what it does not show of the spec taken from the others.
pub fn merged(evidence: &Evidence, id: &ObjectRef) -> Option<Hpa> {
    let audited = last_audited(evidence, id);
    let snapshots = evidence.snapshots::<Hpa>(id).collect_vec();
    let has_status = |hpa: &&&Hpa| !hpa.meta.is_manifest() && !hpa.metrics.is_empty();
    let mut best = snapshots.iter().find(has_status).or(snapshots.first()).copied().or(audited.as_ref())?.clone();
    // A paste may hold only the lower half of `describe`.
    if let Some(described) = snapshots.first().filter(|_| best.status.ability.is_none()) {
        best.status = described.status.clone();
    }
    for other in snapshots.into_iter().chain(&audited) {
        fill_in(&mut best, other);
    }
    Some(best)
}

/// An audit log keeps a status only for rescales and changes of health, so its readings are not the current ones.
fn last_audited(evidence: &Evidence, id: &ObjectRef) -> Option<Hpa> {
    let (_, hpa) = evidence.hpa_states(id).next_back()?;
    let metrics = hpa.metrics.iter().map(|metric| Metric { current: Known::Unknown, ..metric.clone() }).collect();
    Some(Hpa { metrics, current_replicas: None, desired_replicas: None, status: HpaStatus::default(), ..hpa.clone() })
}

fn fill_in(hpa: &mut Hpa, other: &Hpa) {
    fn or<T: Clone>(field: &mut Known<T>, other: &Known<T>) {
        if field.is_unknown() {
            field.clone_from(other);
        }
    }
    or(&mut hpa.min, &other.min);
    or(&mut hpa.max, &other.max);
    or(&mut hpa.behavior, &other.behavior);
    hpa.meta.created = hpa.meta.created.or(other.meta.created);
    match (&mut hpa.target, &other.target) {
        (Some(own), Some(theirs)) if own.name == theirs.name => or(&mut own.api_version, &theirs.api_version),
        (own @ None, theirs) => own.clone_from(theirs),
        _ => {}
    }
    if hpa.external_selectors.is_empty() {
        hpa.external_selectors.clone_from(&other.external_selectors);
    }
    if hpa.metrics.is_empty() {
        (hpa.metrics, hpa.has_all_metrics) = (other.metrics.clone(), other.has_all_metrics);
    }
    for (place, metric) in hpa.metrics.iter_mut().enumerate().filter(|(_, metric)| metric.id.name.is_none()) {
        let target = Aim::of(metric).map(Aim::target);
        let fits = |named: &&Metric| named.id.may_be(&metric.id) && Aim::of(named).map(Aim::target) == target;
        let named =
            other.metrics.get(place).filter(fits).or_else(|| other.metrics.iter().filter(fits).exactly_one().ok());
        if let Some(named) = named {
            (metric.id, metric.container) = (named.id.clone(), named.container.clone());
        }
    }
}
