//! Every quantity in a family's specs, with where it stands.

use super::{Spec, full_name, pods, snapshots, templates};
use crate::base::{Origin, Quantity};
use crate::controllers::admission::{self, Side};
use crate::objects::hpa::{Hpa, Metric, MetricId, SourceType};
use crate::objects::policy::{Limit, LimitList, LimitRange, Quota};
use crate::objects::{Container, Meta, PodSpec, Resources};
use crate::report::{Finding, Fix, Rule};
use crate::rules::Case;

pub const CORE: i128 = 1000;

pub struct Amount<'a> {
    pub meta: &'a Meta,
    /// `memory`, `nvidia.com/gpu`, or a metric's name.
    pub resource: &'a str,
    pub quantity: &'a Quantity,
    pub place: Place<'a>,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// Without a container, of the pod as a whole.
    Pod {
        spec: &'a PodSpec,
        container: Option<&'a Container>,
        resources: &'a Resources,
        side: Side,
    },
    Range {
        index: usize,
        limit: &'a Limit,
        list: LimitList,
    },
    Quota {
        key: &'a str,
    },
    Target {
        metric: &'a Metric,
        path: &'a str,
    },
    Tolerance {
        rules_path: &'a str,
    },
}

/// What a resource is measured in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Cores,
    Bytes,
    /// Whole devices, such as GPUs.
    Devices,
    Other,
}

pub fn all<'a>(case: &Case<'a>) -> Vec<Amount<'a>> {
    let mut ranges: Vec<&LimitRange> = snapshots(case).collect();
    if case.is_asked_alone() && case.family.workload().is_some() {
        ranges.extend(case.family.limit_ranges());
    }
    let of_pods = templates(case).chain(pods(case)).flat_map(of_pod);
    let of_policies = ranges.into_iter().flat_map(of_range).chain(snapshots(case).flat_map(of_quota));
    of_pods.chain(snapshots(case).flat_map(of_hpa)).chain(of_policies).collect()
}

fn of_pod(Spec { meta, pod: spec }: Spec<'_>) -> impl Iterator<Item = Amount<'_>> {
    let holders = spec.containers.iter().map(|container| (Some(container), &container.resources));
    holders.chain([(None, &spec.resources)]).flat_map(move |(container, resources)| {
        Side::BOTH.into_iter().flat_map(move |side| {
            let place = Place::Pod { spec, container, resources, side };
            side.of(resources).iter().map(move |(resource, quantity)| Amount { meta, resource, quantity, place })
        })
    })
}

fn of_range(range: &LimitRange) -> impl Iterator<Item = Amount<'_>> {
    range.limits.iter().enumerate().flat_map(move |(index, limit)| {
        limit.lists().into_iter().flat_map(move |(list, amounts)| {
            let place = Place::Range { index, limit, list };
            amounts.iter().map(move |(resource, quantity)| Amount { meta: &range.meta, resource, quantity, place })
        })
    })
}

fn of_quota(quota: &Quota) -> impl Iterator<Item = Amount<'_>> {
    quota.hard.iter().map(|(key, quantity)| {
        let resource = admission::resource_of(key);
        Amount { meta: &quota.meta, resource, quantity, place: Place::Quota { key } }
    })
}

fn of_hpa(hpa: &Hpa) -> impl Iterator<Item = Amount<'_>> {
    let targets = hpa.metrics.iter().flat_map(move |metric| {
        metric.target.amounts().map(move |written| Amount {
            meta: &hpa.meta,
            resource: metric.id.name.as_deref().unwrap_or("metric"),
            quantity: &written.value,
            place: Place::Target { metric, path: &written.path },
        })
    });
    let tolerances = hpa.scaling_rules().filter_map(|(direction, rules)| {
        let place = Place::Tolerance { rules_path: &rules.path };
        Some(Amount { meta: &hpa.meta, resource: direction.field(), quantity: rules.tolerance.as_ref()?, place })
    });
    targets.chain(tolerances)
}

impl Amount<'_> {
    pub fn unit(&self) -> Unit {
        match (self.place, self.resource) {
            (Place::Range { list: LimitList::MaxRatio, .. }, _) => Unit::Other,
            (Place::Target { metric, .. }, _) if metric.id.resource().is_none() => Unit::Other,
            (_, "cpu") => Unit::Cores,
            (_, name) if Quantity::counts_bytes(name) || name.ends_with("/requests.storage") => Unit::Bytes,
            (_, name) if Quantity::counts_devices(name) => Unit::Devices,
            (Place::Quota { .. }, "pods") => Unit::Devices,
            _ => Unit::Other,
        }
    }

    pub fn origin(&self) -> Origin {
        let resource = self.resource;
        self.meta.cite(&match self.place {
            Place::Pod { spec, container, side, .. } => {
                let holder = container.map_or_else(|| spec.path.to_owned(), |container| spec.path_of(container));
                format!("{}.{resource}", side.path(&holder))
            }
            Place::Range { index, list, .. } => LimitRange::path_of(index, list, resource),
            Place::Quota { key } => Quota::path_of(key),
            Place::Target { path, .. } => path.to_owned(),
            Place::Tolerance { rules_path } => format!("{rules_path}.tolerance"),
        })
    }

    pub fn holder(&self) -> String {
        full_name(&self.meta.id)
    }

    /// `the memory limit of container app`
    pub fn name(&self) -> String {
        let resource = prose(self.resource);
        match self.place {
            Place::Pod { container: Some(container), side, .. } => {
                format!("the {resource} {side} of container {}", container.name)
            }
            Place::Pod { side, .. } => format!("the pod's {resource} {side}"),
            Place::Range { list, .. } => format!("the {list} for {resource}"),
            Place::Quota { key } => format!("the quota on {key}"),
            Place::Target { .. } => format!("the {resource} target"),
            Place::Tolerance { .. } => format!("the {resource} tolerance"),
        }
    }

    /// A finding that points at this amount.
    pub fn finding(&self, rule: &'static Rule, summary: String) -> Finding {
        let finding = rule.finding(&self.meta.id, summary).cite(self.origin());
        let finding = finding.fact("value", self.quantity.text()).fact("resource", self.resource);
        match self.place {
            Place::Pod { container: Some(container), side, .. } => {
                finding.fact("container", container.name.as_str()).fact("field", side.field())
            }
            Place::Pod { side, .. } => finding.fact("field", side.field()),
            Place::Range { list, .. } => finding.fact("field", list.key()),
            Place::Quota { key } => finding.fact("field", key),
            Place::Target { .. } | Place::Tolerance { .. } => finding,
        }
    }

    /// Advice to write another value, with the command where the object is in a cluster.
    pub fn rewrite(&self, value: &str) -> Fix {
        let (id, fix) = (&self.meta.id, Fix::new(format!("Write {value}.")));
        match self.place {
            _ if self.meta.is_manifest() => fix,
            Place::Pod { container: Some(container), resources, side, .. } if id.kind.keeps_pods() => {
                if self.would_invert(resources, side, value) {
                    let advice = format!("Write {value}, and keep the request at or below the limit.");
                    Fix::new(advice).edit(id, "edit", &[]).changing_pods_of(id)
                } else {
                    fix.set_resources(id, &container.name, &format!("--{}={}={value}", side.field(), self.resource))
                }
            }
            Place::Pod { .. } => Fix::new(format!("Write {value} in the manifest, and create the pods again.")),
            Place::Quota { key } => fix.patch(id, &serde_json::json!({"spec": {"hard": {key: value}}})),
            _ => fix.edit(id, "edit", &[]),
        }
    }

    /// Whether this value alone would put the request above the limit, which the API server refuses.
    fn would_invert(&self, resources: &Resources, changed: Side, value: &str) -> bool {
        let new = Quantity::parse(value);
        let [request, limit] = Side::BOTH
            .map(|side| if side == changed { Some(&new) } else { side.of(resources).get(self.resource).value() });
        request.zip(limit).is_some_and(|(request, limit)| admission::exceeds(request, limit))
    }
}

/// A resource's name in a sentence.
pub fn prose(resource: &str) -> String {
    MetricId::new(SourceType::Resource, resource).to_string()
}
