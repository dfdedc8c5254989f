//! The count that a workload's specs guarantee.

use crate::base::{Known, Origin};
use crate::controllers::keda::hpa_minimum;
use crate::evidence::{Evidence, Family};
use crate::objects::hpa::{DEFAULT_MINIMUM, Hpa};
use crate::objects::writers::ScaledObject;
use crate::objects::{Meta, Workload};

/// The fewest pods that it runs while it runs any. `None` if that is unknown.
pub fn lowest_count(evidence: &Evidence, workload: &Workload) -> Option<i32> {
    let written = workload.desired().filter(|_| workload.has_count());
    match autoscaler_minimum(&evidence.family(&workload.meta.id)) {
        Some((_, min, _)) if workload.has_count() && written != Some(0) => {
            min.or_default_to(DEFAULT_MINIMUM).map(hpa_minimum)
        }
        _ => written,
    }
}

/// With its holder and its path. KEDA's counts before that of the HPA that KEDA makes.
fn autoscaler_minimum<'a>(family: &Family<'a>) -> Option<(&'a Meta, Known<i32>, &'static str)> {
    let keda = family.all::<ScaledObject>().map(|scaled| (&scaled.meta, scaled.min, "spec.minReplicaCount"));
    keda.chain(family.all::<Hpa>().map(|hpa| (&hpa.meta, hpa.min, "spec.minReplicas"))).next()
}

/// The field that [`lowest_count`] comes from, or the object that leaves it to its default.
pub fn count_origin(family: &Family<'_>, workload: &Workload) -> Origin {
    minimum_origin(family).unwrap_or_else(|| cite((&workload.meta, workload.replicas, "spec.replicas")))
}

/// [`count_origin`], where an autoscaler gives the count.
pub fn minimum_origin(family: &Family<'_>) -> Option<Origin> {
    autoscaler_minimum(family).map(cite)
}

fn cite((meta, count, path): (&Meta, Known<i32>, &str)) -> Origin {
    if count.get().is_some() { meta.cite(path) } else { meta.origin.clone() }
}
