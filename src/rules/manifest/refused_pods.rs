//! Templates that the API server accepts, though a LimitRange or a quota will refuse their pods.

use itertools::Itertools;

use super::amount::prose;
use super::count::{lowest_count, minimum_origin};
use super::room::{quotas, tightest_quota};
use super::wording::will_refuse_pods;
use super::{MAX_UNREACHABLE, REQUEST_EXCEEDS_LIMIT, Spec, pods, templates};
use crate::base::{Confidence, Kind, Origin, Quantity, words};
use crate::controllers::admission::{self, Breach, Side};
use crate::objects::policy::{Limit, LimitList, LimitRange, Quota};
use crate::objects::{Container, Meta};
use crate::report::{Finding, Fix, Severity};
use crate::rules::together::together;
use crate::rules::workload::PODS_NOT_CREATED;
use crate::rules::{Case, Diagnosis};

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let is_told = |finding: &Finding| [&PODS_NOT_CREATED, &REQUEST_EXCEEDS_LIMIT].contains(&finding.rule);
    let spec = templates(case).next().or_else(|| pods(case).find(|spec| spec.meta.is_manifest()));
    let Some(spec) = spec.filter(|_| !out.findings.iter().any(is_told)) else { return };
    let ranges = case.family.limit_ranges();
    let of_ranges = ranges.iter().flat_map(|range| outside_range(spec, range, &ranges));
    let of_quotas = quotas(case).flat_map(|quota| unstated(spec, quota, &ranges));
    for finding in of_ranges.chain(of_quotas).chain(over_quota(case, spec)) {
        out.findings.push(if spec.meta.is_manifest() {
            finding
        } else {
            // Its pods predate the policy, or a webhook mends them.
            case.as_risk(finding.severity(Severity::Warning).at_most(Confidence::Possible))
        });
    }
}

fn refusal(spec: Spec<'_>, field: Origin, policy: &Meta, policy_path: &str, fault: &str) -> Finding {
    PODS_NOT_CREATED
        .finding(&spec.meta.id, will_refuse_pods(&spec.meta.id, fault))
        .at_most(together(spec.meta, policy))
        .related([&policy.id])
        .cite(field)
        .cite(policy.cite(policy_path))
}

/// Whose amounts a LimitRange's entry bounds: each container's, or with `None` the pod's.
fn holders<'a>(spec: Spec<'a>, limit: &Limit) -> Vec<Option<&'a Container>> {
    match limit.applies_to.as_str() {
        "Container" => spec.pod.containers.iter().map(Some).collect(),
        "Pod" => vec![None],
        _ => Vec::new(),
    }
}

fn outside_range(spec: Spec<'_>, range: &LimitRange, ranges: &[&LimitRange]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, limit) in range.limits.iter().enumerate() {
        let bounds =
            limit.lists().into_iter().flat_map(|(list, amounts)| amounts.iter().map(move |bound| (list, bound)));
        for ((list, (resource, bound)), container) in bounds.cartesian_product(holders(spec, limit)) {
            let amount = |side: Side| match container {
                Some(container) => side.milli(container, resource, ranges),
                None => admission::pod_total(spec.pod, side, resource, ranges),
            };
            let Some(breach) = admission::breach(list, bound, amount) else { continue };
            let (side, fault) = (breach.side, describe(breach, list, resource, bound));
            let (holder, path) = match container {
                Some(container) => (format!("container {}", container.name), spec.pod.path_of(container)),
                None => ("the pod".to_owned(), format!("{}.containers", spec.pod.path)),
            };
            let path = format!("{}.{resource}", side.path(&path));
            let policy_path = LimitRange::path_of(index, list, resource);
            let goal = match list {
                LimitList::Min => format!("{bound} or more"),
                LimitList::Max => format!("{bound} or less"),
                _ => format!("at most {bound} times the request"),
            };
            let finding =
                refusal(spec, spec.meta.cite(&path), &range.meta, &policy_path, &format!("{holder} has {fault}"))
                    .fact("resource", resource)
                    .fix(Fix::new(format!(
                        "Set the {side} to {goal}, or change the {list} of LimitRange {}.",
                        range.meta.id
                    )));
            findings.push(finding);
        }
    }
    findings
}

fn describe(Breach { side, milli }: Breach, list: LimitList, resource: &str, bound: &Quantity) -> String {
    let demand = match list {
        LimitList::Min => format!("a LimitRange's minimum is {bound}"),
        LimitList::Max => format!("a LimitRange's maximum is {bound}"),
        _ => format!("a LimitRange demands one of at most {bound} times its request"),
    };
    let name = prose(resource);
    match milli {
        0 => format!("no {name} {side}, and {demand}"),
        _ => format!("a {name} {side} of {}, and {demand}", Quantity::readable(resource, milli)),
    }
}

/// A quota on CPU or memory demands that every container state its share, unless the pod states its own.
fn unstated(spec: Spec<'_>, quota: &Quota, ranges: &[&LimitRange]) -> Vec<Finding> {
    if Side::BOTH.iter().any(|side| side.of(&spec.pod.resources).iter().next().is_some()) {
        return Vec::new();
    }
    let counted = quota.hard.iter().filter_map(|(key, _)| Some((key, admission::counted_by(key)?)));
    let demanded = counted.filter(|(_, (_, resource))| matches!(*resource, "cpu" | "memory")).collect_vec();
    let findings = spec.pod.containers.iter().filter_map(|container| {
        let lacks =
            |(_, (side, resource)): &&(&str, (Side, &str))| side.admitted(container, resource, ranges).is_absent();
        let lacking = demanded.iter().filter(lacks).collect_vec();
        let (key, (side, _)) = lacking.first()?;
        let wanted =
            words::list(lacking.iter().map(|(_, (side, resource))| format!("a {} {side}", prose(resource))).unique());
        let fault = format!("ResourceQuota {} demands {wanted} of container {}", quota.meta.id.name, container.name);
        let path = side.path(&spec.pod.path_of(container));
        // A LimitRange that was not seen may supply it.
        let finding =
            refusal(spec, spec.meta.cite(&path), &quota.meta, &Quota::path_of(key), &fault).at_most(Confidence::Likely);
        let fix = Fix::new(format!("Give the container {wanted}, or set a default in a LimitRange."));
        Some(finding.fact("container", container.name.as_str()).fix(fix))
    });
    findings.collect()
}

fn over_quota(case: &Case<'_>, spec: Spec<'_>) -> Option<Finding> {
    let wanted = case.family.workload().and_then(|workload| lowest_count(case.evidence, workload)).unwrap_or(1);
    let room = tightest_quota(case, spec)
        .filter(|room| spec.meta.is_manifest() && !room.counts_others() && room.pods < wanted)?;
    let quota = &room.quota.meta;
    let fault =
        format!("it needs {}, and ResourceQuota {} has room for {}", words::pods(wanted), quota.id.name, room.pods);
    let minimum = minimum_origin(&case.family);
    let field = if minimum.is_some() { spec.meta.origin.clone() } else { spec.meta.cite("spec.replicas") };
    let finding = refusal(spec, field, quota, &Quota::path_of(room.key), &fault)
        .cite_all(&minimum)
        .related(case.family.ids_of(Kind::Hpa))
        .explains(&MAX_UNREACHABLE);
    Some(finding.fact("resource", room.key).say(room.sum()).fix(room.raise_for(wanted, "or run fewer or smaller pods")))
}
