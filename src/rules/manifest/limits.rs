use std::cmp::Ordering;

use super::amount::{Amount, Place, Unit};
use super::wording::will_refuse_pods;
use super::{WRONG_UNIT, will_refuse};
use crate::base::{Confidence, Known, Quantity};
use crate::controllers::admission::{self, Side, exceeds};
use crate::objects::policy::{Limit, LimitList};
use crate::objects::{Container, ResourceList, Resources};
use crate::report::{Finding, Fix, Severity, rule};
use crate::rules::together::together;
use crate::rules::{Case, workload};

rule! {
    /// A request is above its limit, or for a GPU differs from it.
    ///
    /// ## Why
    ///
    /// The API server refuses the object. Where the limit is a LimitRange's default, it accepts the workload and
    /// refuses each pod. Values count, not spellings: `1Gi` is above `1G`.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// requests: {memory: 1Gi}
    /// limits: {memory: 1G}
    /// ```
    ///
    /// ## Fix
    ///
    /// Raise the limit or lower the request. A lower request makes an HPA's utilization read higher.
    pub static REQUEST_EXCEEDS_LIMIT = "request-exceeds-limit", Error;
}

pub fn check(case: &Case<'_>, amount: &Amount<'_>) -> Option<Finding> {
    match amount.place {
        Place::Pod { container, resources, side: Side::Request, .. } => {
            own_limit(amount, resources).or_else(|| default_limit(case, amount, container?))
        }
        Place::Range { limit, list, .. } if amount.meta.is_manifest() => out_of_order(amount, limit, list),
        _ => None,
    }
}

/// A wrong unit that is behind every request above its limit is the one problem.
pub fn blame(finding: Finding, exceeded: &[Finding]) -> Finding {
    let is_of_same_amounts = |other: &Finding| {
        other.subject == finding.subject
            && ["container", "resource"].iter().all(|fact| other.facts.get(fact) == finding.facts.get(fact))
    };
    let is_cause = finding.rule == &WRONG_UNIT && finding.severity == Severity::Error && !exceeded.is_empty();
    if is_cause && exceeded.iter().all(is_of_same_amounts) { finding.explains(&REQUEST_EXCEEDS_LIMIT) } else { finding }
}

/// The harm of an amount that is too large or too small, if that makes the API server refuse its manifest.
pub fn refusal_for(amount: &Amount<'_>, is_too_large: bool) -> Option<&'static str> {
    let crosses = |list: &ResourceList| match list.get(amount.resource) {
        Known::Is(other) if is_too_large => exceeds(amount.quantity, other),
        Known::Is(other) => exceeds(other, amount.quantity),
        _ => false,
    };
    match amount.place {
        _ if !amount.meta.is_manifest() => None,
        Place::Pod { resources, side, .. } if is_too_large == (side == Side::Request) => {
            crosses(if is_too_large { &resources.limits } else { &resources.requests })
                .then_some("the request exceeds the limit, and the API server will refuse the manifest")
        }
        Place::Range { limit, list, .. } => {
            let side = if is_too_large { Ordering::Greater } else { Ordering::Less };
            let is_crossed = limit.beyond(list, side).any(|(_, amounts)| crosses(amounts));
            is_crossed.then_some("its amounts are out of order, and the API server will refuse the manifest")
        }
        _ => None,
    }
}

fn refused(amount: &Amount<'_>, fault: &str) -> Finding {
    let summary = will_refuse(amount.holder(), format!("{}, {}, {fault}", amount.name(), amount.quantity));
    amount.finding(&REQUEST_EXCEEDS_LIMIT, summary)
}

fn own_limit(amount: &Amount<'_>, resources: &Resources) -> Option<Finding> {
    let (request, limit) = (amount.quantity, resources.limits.get(amount.resource));
    let must_be_equal = amount.unit() == Unit::Devices || amount.resource.starts_with("hugepages-");
    let equalise = || Fix::new(format!("Give {} the same request and limit, or only a limit.", amount.resource));
    Some(match limit {
        _ if !amount.meta.is_manifest() => return None,
        Known::Absent if must_be_equal => refused(amount, "has no limit").label("needs an equal limit").fix(equalise()),
        Known::Is(limit) if must_be_equal && limit.milli().ok()? != request.milli().ok()? => {
            refused(amount, &format!("differs from its limit of {limit}"))
                .label(format!("must be {limit}"))
                .fix(equalise())
        }
        Known::Is(limit) if exceeds(request, limit) => {
            let size = limit.milli().ok().filter(|_| amount.unit() == Unit::Bytes && limit.is_decimal());
            let label = size.map(|size| format!("{limit} is only {}", Quantity::bytes(size)));
            Finding { label, ..refused(amount, &format!("is above its limit of {limit}")) }
                .fix(Fix::new(format!("Raise the limit to {request} or more, or lower the request.")))
        }
        _ => return None,
    })
}

fn default_limit(case: &Case<'_>, amount: &Amount<'_>, container: &Container) -> Option<Finding> {
    if !container.resources.limits.get(amount.resource).is_absent() {
        return None;
    }
    let (range, limit) = case
        .family
        .limit_ranges()
        .into_iter()
        .find_map(|range| Some((range, admission::limit(container, amount.resource, &[range]).value()?)))?;
    if !exceeds(amount.quantity, limit) {
        return None;
    }
    let (id, request) = (&amount.meta.id, amount.quantity);
    let fault = format!("{}, {request}, is above the default limit of {limit}", amount.name());
    let finding = amount
        .finding(&REQUEST_EXCEEDS_LIMIT, will_refuse_pods(id, &fault))
        .at_most(together(amount.meta, &range.meta))
        .related([&range.meta.id])
        .cite(range.meta.origin.clone())
        .label("with no limit of its own, it gets the LimitRange's")
        .fix(Fix::new(format!("Give the container a limit of its own, of {request} or more, or lower the request.")))
        .explains(&workload::PODS_NOT_CREATED);
    let has_struck = case.family.workloads().any(|workload| workload.status.refusal.is_some());
    Some(if has_struck { finding } else { case.as_risk(finding.at_most(Confidence::Likely)) })
}

fn out_of_order(amount: &Amount<'_>, limit: &Limit, list: LimitList) -> Option<Finding> {
    let higher = limit.beyond(list, Ordering::Greater);
    let mut bounds = higher.filter_map(|(name, amounts)| Some((name, amounts.get(amount.resource).value()?)));
    let (name, bound) = bounds.find(|(_, bound)| exceeds(amount.quantity, bound))?;
    let fix = Fix::new("Keep min, defaultRequest, default and max in this order, from low to high.");
    Some(refused(amount, &format!("is above the {name} of {bound}")).fix(fix))
}
