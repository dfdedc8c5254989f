//! What the API server adds to a pod before it stores it, and what the pod then counts for.

use std::fmt;

use crate::base::{Known, Quantity};
use crate::objects::policy::{Limit, LimitList, LimitRange};
use crate::objects::{Container, ContainerRole, PodSpec, ResourceList, Resources};

/// The request that a pod made from this template's container will have: its own, else its limit, else a
/// LimitRange's default.
pub fn request<'a>(container: &'a Container, resource: &str, ranges: &[&'a LimitRange]) -> Known<&'a Quantity> {
    let own = or_else(container.resources.requests.get(resource), || container.resources.limits.get(resource));
    or_else(own, || defaulted(ranges, Side::Request, resource))
}

/// The limit that it will have: its own, else a LimitRange's default.
pub fn limit<'a>(container: &'a Container, resource: &str, ranges: &[&'a LimitRange]) -> Known<&'a Quantity> {
    or_else(container.resources.limits.get(resource), || defaulted(ranges, Side::Limit, resource))
}

fn or_else<T>(own: Known<T>, fallback: impl FnOnce() -> Known<T>) -> Known<T> {
    if own.is_absent() { fallback() } else { own }
}

fn defaulted<'a>(ranges: &[&'a LimitRange], side: Side, resource: &str) -> Known<&'a Quantity> {
    let mut limits = ranges.iter().flat_map(|range| &range.limits);
    limits.find_map(|limit| default_in(limit, side, resource)).map_or(Known::Absent, |(_, amount)| Known::Is(amount))
}

/// What this entry gives a container that states no request or limit, and the list that it comes from.
pub fn default_in<'a>(limit: &'a Limit, side: Side, resource: &str) -> Option<(LimitList, &'a Quantity)> {
    let of_limit = [(LimitList::Default, &limit.default_limit), (LimitList::Max, &limit.max)];
    let of_request =
        [(LimitList::DefaultRequest, &limit.default_request), of_limit[0], of_limit[1], (LimitList::Min, &limit.min)];
    let lists = if side == Side::Request { of_request.as_slice() } else { &of_limit };
    let found = lists.iter().find_map(|(list, amounts)| Some((*list, amounts.get(resource).value()?)));
    found.filter(|_| limit.applies_to == "Container")
}

/// The resource that a quota's key counts.
pub fn resource_of(key: &str) -> &str {
    counted_by(key).map_or(key, |(_, resource)| resource)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Request,
    Limit,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Request, Self::Limit];

    /// Its key under `resources`.
    pub fn field(self) -> &'static str {
        match self {
            Self::Request => "requests",
            Self::Limit => "limits",
        }
    }

    pub fn of(self, resources: &Resources) -> &ResourceList {
        match self {
            Self::Request => &resources.requests,
            Self::Limit => &resources.limits,
        }
    }

    /// [`request`] or [`limit`].
    pub fn admitted<'a>(
        self,
        container: &'a Container,
        resource: &str,
        ranges: &[&'a LimitRange],
    ) -> Known<&'a Quantity> {
        match self {
            Self::Request => request(container, resource, ranges),
            Self::Limit => limit(container, resource, ranges),
        }
    }

    /// [`Self::admitted`] in thousandths, where none is 0. `None` if it is unknown or invalid.
    pub fn milli(self, container: &Container, resource: &str, ranges: &[&LimitRange]) -> Option<i128> {
        self.admitted(container, resource, ranges).map(Quantity::milli).or_default_to(Ok(0))?.ok()
    }

    /// For `Meta::cite`, from the path of a container or a pod's spec.
    pub fn path(self, holder: &str) -> String {
        format!("{holder}.resources.{}", self.field())
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.field().trim_end_matches('s'))
    }
}

/// What one pod counts for, in thousandths. `None` where an amount is unknown or invalid.
pub fn pod_total(spec: &PodSpec, side: Side, resource: &str, ranges: &[&LimitRange]) -> Option<i128> {
    if let Known::Is(own) = side.of(&spec.resources).get(resource) {
        return own.milli().ok();
    }
    containers_peak(spec, |container| side.milli(container, resource, ranges))
}

/// The lasting containers together, or the largest init step beside the sidecars before it, if that is more.
pub fn containers_peak(spec: &PodSpec, amount: impl Fn(&Container) -> Option<i128>) -> Option<i128> {
    let (mut lasting, mut peak) = (0_i128, 0);
    for container in &spec.containers {
        let running = lasting.saturating_add(amount(container)?);
        peak = peak.max(running);
        if container.role != ContainerRole::Init {
            lasting = running;
        }
    }
    Some(peak)
}

/// The amount that breaks a bound of a LimitRange, in thousandths. One that is not set is 0.
#[derive(Clone, Copy, Debug)]
pub struct Breach {
    pub side: Side,
    pub milli: i128,
}

/// The LimitRanger's test of a request and a limit against one bound, from this list.
pub fn breach(list: LimitList, bound: &Quantity, amount: impl Fn(Side) -> Option<i128>) -> Option<Breach> {
    let (edge, request, limit) = (bound.milli().ok()?, amount(Side::Request)?, amount(Side::Limit)?);
    let (is_broken, side, milli) = match list {
        LimitList::Min => (request < edge, Side::Request, request),
        LimitList::Max => (limit == 0 || limit > edge, Side::Limit, limit),
        LimitList::MaxRatio => {
            (limit == 0 || limit.saturating_mul(1000) > request.saturating_mul(edge), Side::Limit, limit)
        }
        LimitList::DefaultRequest | LimitList::Default => return None,
    };
    is_broken.then_some(Breach { side, milli })
}

/// What a quota's key counts of a pod's resources: `limits.memory`, `requests.cpu`, or `cpu` for short.
pub fn counted_by(key: &str) -> Option<(Side, &str)> {
    match key.split_once('.') {
        Some(("requests", resource)) => Some((Side::Request, resource)),
        Some(("limits", resource)) => Some((Side::Limit, resource)),
        _ if matches!(key, "cpu" | "memory" | "ephemeral-storage") || key.starts_with("hugepages-") => {
            Some((Side::Request, key))
        }
        _ => None,
    }
}

/// How much of a quota's key one pod takes, in thousandths.
pub fn quota_share(spec: &PodSpec, key: &str, ranges: &[&LimitRange]) -> Option<i128> {
    if matches!(key, "pods" | "count/pods") {
        return Some(1000);
    }
    let (side, resource) = counted_by(key)?;
    pod_total(spec, side, resource, ranges)
}

/// Whether a request is above its limit, which the API server refuses.
pub fn exceeds(request: &Quantity, limit: &Quantity) -> bool {
    matches!((request.milli(), limit.milli()), (Ok(request), Ok(limit)) if request > limit && limit >= 0)
}
