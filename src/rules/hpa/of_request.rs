use itertools::Itertools;

use super::{Autoscaler, Sum, at_bound};
use crate::base::{Origin, Quantity};
use crate::controllers::admission;
use crate::controllers::admission::Side;
use crate::controllers::hpa::{Aim, Term, admitted_request, counted_containers};
use crate::objects::hpa::Metric;
use crate::objects::{ContainerRole, Meta, PodSpec};
use crate::report::{Finding, Fix, rule};

rule! {
    /// Utilization is measured against requests, so it differs from what limits or `kubectl top` suggest.
    ///
    /// ## Why
    ///
    /// The HPA divides usage by the pods' requests, and never reads limits. A pod that is far from its limit can be
    /// well above 100%.
    ///
    /// ## Example
    ///
    /// ```text
    /// 341Mi is 44% of a 768Mi limit, and 133% of a 256Mi request
    /// ```
    ///
    /// ## Fix
    ///
    /// Set the request to what a pod normally uses, or give the target as an `averageValue`.
    pub static UTILIZATION_OF_REQUEST = "hpa-utilization-of-request", Info;
}

/// A target this many times below the limit was probably meant as a share of the limit.
const TRICKLE: i128 = 20;
const SET_THE_REQUEST: &str = "Set the request to what a pod normally uses, or give the target as an averageValue.";

pub fn check(sum: &Sum<'_>) -> Option<Finding> {
    let Term { gauge, .. } =
        sum.leader().filter(|leader| leader.gauge.reading > 100 || at_bound::is_at_maximum(sum))?;
    let (resource, (workload, spec)) = (gauge.metric.utilization_of()?, sum.autoscaler.template()?);
    let request = i128::from(sum.request_of_one_pod(gauge)?);
    let limit = sum.of_one_pod(|spec| limit_of(sum.autoscaler, spec, gauge.metric)).filter(|limit| *limit > request)?;
    let usage = request * i128::from(gauge.reading) / 100;
    let of_limit = (usage * 100).checked_div(limit).filter(|percent| *percent < gauge.aim.target().into())?;
    let [usage, request, limit] = [usage, request, limit].map(|amount| Quantity::in_words(resource, amount));
    let summary = format!(
        "{}% is {usage} against a request of {request}. The HPA never reads the limit of {limit}, of which it is {of_limit}%.",
        gauge.reading,
    );
    let finding = sum.finding(&UTILIZATION_OF_REQUEST, summary).fact("resource", resource).aside();
    let fix = Fix::new(SET_THE_REQUEST);
    Some(finding.cite_all(&cite_request(&workload.meta, spec, gauge.metric)).fix(fix))
}

/// Of the containers that the metric counts. None counts where the pod has a request of its own.
fn limit_of(autoscaler: &Autoscaler<'_>, spec: &PodSpec, metric: &Metric) -> Option<i128> {
    let (resource, ranges) = (metric.utilization_of()?, autoscaler.case.family.limit_ranges());
    let limit = |container| admission::limit(container, resource, &ranges).value()?.milli().ok();
    counted_containers(spec, metric).map(limit).fold_options(0, i128::saturating_add)
}

/// In the first container that the metric counts, a main one before a sidecar.
fn cite_request(workload: &Meta, spec: &PodSpec, metric: &Metric) -> Option<Origin> {
    let container = counted_containers(spec, metric).min_by_key(|container| container.role != ContainerRole::Main)?;
    Some(workload.cite(&format!("{}.{}", Side::Request.path(&spec.path_of(container)), metric.utilization_of()?)))
}

/// Before any reading: a request so far below its limit that a utilization target is reached at a trickle.
pub fn tiny_request(autoscaler: &Autoscaler<'_>, metric: &Metric) -> Option<Finding> {
    let (resource, (workload, spec)) = (metric.utilization_of()?, autoscaler.template()?);
    let request = admitted_request(spec, metric, &autoscaler.case.family.limit_ranges())?;
    let limit = limit_of(autoscaler, spec, metric)?;
    let percent = Aim::of(metric)?.target();
    // Usage is measured in whole thousandths, rounded up.
    let threshold = u128::try_from(i128::from(request) * i128::from(percent))
        .ok()
        .filter(|_| request > 0)?
        .div_ceil(100)
        .cast_signed();
    if threshold * TRICKLE > limit {
        return None;
    }
    let [threshold, request, limit] =
        [threshold, request.into(), limit].map(|amount| Quantity::in_words(resource, amount));
    let summary = format!(
        "{} aims for {threshold} of {} per pod: {percent}% of its request of {request}, not of its limit of {limit}.",
        autoscaler.named(),
        metric.id,
    );
    let finding = autoscaler.finding(&UTILIZATION_OF_REQUEST, summary).fact("resource", resource).aside();
    let finding = finding.cite(cite_request(&workload.meta, spec, metric)?);
    Some(finding.label("utilization is a percentage of this").fix(Fix::new(SET_THE_REQUEST)))
}
