//! What the controller reads from pods: whether each counts, what it requests, and what it uses.

use jiff::{SignedDuration, Timestamp};

use super::{Standing, milli};
use crate::base::{Known, Quantity};
use crate::controllers::admission;
use crate::objects::hpa::{Metric, PodMetrics};
use crate::objects::policy::LimitRange;
use crate::objects::{Container, Phase, Pod, PodSpec};

/// `--horizontal-pod-autoscaler-cpu-initialization-period`
const CPU_START_UP: SignedDuration = SignedDuration::from_mins(5);
/// `--horizontal-pod-autoscaler-initial-readiness-delay`
const FIRST_READINESS: SignedDuration = SignedDuration::from_secs(30);

/// `window_start` is when the pod's sample began. A pod that is known only from a table counts by its READY column.
pub fn standing(
    pod: &Pod,
    value: Option<i64>,
    is_cpu: bool,
    window_start: Option<Timestamp>,
    now: Timestamp,
) -> Standing {
    match value {
        _ if pod.meta.deleted.is_some() || pod.phase == Some(Phase::Failed) => Standing::Ignored,
        _ if pod.phase == Some(Phase::Pending) => Standing::Unready,
        None => Standing::Missing,
        Some(_) if is_cpu && is_starting(pod, window_start, now) => Standing::Unready,
        Some(value) => Standing::Ready(value),
    }
}

/// Start-up burns CPU, so a sample counts only once the pod has been ready for all of it.
fn is_starting(pod: &Pod, window_start: Option<Timestamp>, now: Timestamp) -> bool {
    let Some(ready) = pod.condition("Ready") else { return true };
    let is_unready = ready.holds == Some(false);
    let Some((started, changed)) = pod.started.zip(ready.since) else { return is_unready };
    if started.shifted(CPU_START_UP).at > now {
        is_unready || window_start.is_some_and(|start| start < changed.at)
    } else {
        is_unready && started.shifted(FIRST_READINESS).at > changed.at
    }
}

/// The containers whose requests a metric divides by. None where the pod's own requests stand for theirs.
pub fn counted_containers<'a>(spec: &'a PodSpec, metric: &'a Metric) -> impl Iterator<Item = &'a Container> {
    let has_own = metric.id.resource().is_some_and(|resource| spec.resources.requests.get(resource).get().is_some());
    spec.lasting_containers()
        .filter(move |container| metric.container.as_ref().map_or(!has_own, |name| container.name == name))
}

/// What a metric divides by, given each container's request.
pub fn pod_request<'a>(
    spec: &'a PodSpec,
    metric: &'a Metric,
    request_of: impl Fn(&'a Container) -> Known<&'a Quantity>,
) -> Option<i64> {
    match spec.resources.requests.get(metric.id.resource()?) {
        Known::Is(own) if metric.container.is_none() => milli(own),
        _ => total(counted_containers(spec, metric).map(|container| request_of(container).value())),
    }
}

/// The specs of the running pods, which have what admission added; or the template's, where none was seen.
pub fn specs_in_force<'a>(pods: &[&'a Pod], template: Option<&'a PodSpec>) -> Vec<&'a PodSpec> {
    let specs: Vec<_> = pods.iter().filter(|pod| pod.is_active()).filter_map(|pod| pod.spec.as_ref()).collect();
    if specs.is_empty() { Vec::from_iter(template) } else { specs }
}

/// Like [`pod_request`], once admission has filled in the requests that the spec leaves out.
pub fn admitted_request(spec: &PodSpec, metric: &Metric, ranges: &[&LimitRange]) -> Option<i64> {
    let resource = metric.utilization_of()?;
    pod_request(spec, metric, |container| admission::request(container, resource, ranges))
}

/// The containers without a request; or the first, marked as such, if the requests add up to 0.
pub fn request_faults<'a>(
    spec: &'a PodSpec,
    metric: &'a Metric,
    request_of: impl Fn(&'a Container) -> Known<&'a Quantity> + Copy,
) -> Vec<(&'a Container, bool)> {
    let counted = counted_containers(spec, metric);
    if pod_request(spec, metric, request_of) == Some(0) {
        return counted.take(1).map(|container| (container, true)).collect();
    }
    counted.filter(|container| request_of(container).is_absent()).map(|container| (container, false)).collect()
}

/// Of one container, or of the whole pod.
pub fn usage(metrics: &PodMetrics, resource: &str, container: Option<&str>) -> Option<i64> {
    let mut counted =
        metrics.containers.iter().filter(|(name, _)| container.is_none_or(|wanted| name == wanted)).peekable();
    counted.peek()?;
    total(counted.map(|(_, usage)| usage.get(resource).value()))
}

/// Each amount is rounded up to a thousandth before they are added.
fn total<'a>(mut amounts: impl Iterator<Item = Option<&'a Quantity>>) -> Option<i64> {
    amounts.try_fold(0_i64, |sum, amount| Some(sum.saturating_add(milli(amount?)?)))
}

/// Like [`request_faults`], once admission has filled in the requests that the spec leaves out.
pub fn admitted_faults<'a>(
    spec: &'a PodSpec,
    metric: &'a Metric,
    ranges: &[&'a LimitRange],
) -> Vec<(&'a Container, bool)> {
    let Some(resource) = metric.id.resource() else { return Vec::new() };
    request_faults(spec, metric, |container| admission::request(container, resource, ranges))
}
