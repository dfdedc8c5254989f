//! A request and a limit in units of different families, which looks wrong and is not.

use super::amount::{Amount, Place, Unit};
use crate::base::Quantity;
use crate::controllers::admission::Side;
use crate::report::{Finding, rule};
use crate::rules::hpa::{METRICS_API_UNAVAILABLE, MISSING_REQUEST, NO_METRIC_DATA, NOT_YET_SYNCED, TARGET_NOT_FOUND};
use crate::rules::{Case, Diagnosis};

rule! {
    /// Decimal and binary units stand side by side (`200M`, `100Mi`), which is harmless.
    ///
    /// ## Why
    ///
    /// `M` is a million bytes and `Mi` is 1,048,576, so `200M` is 4.6% less than `200Mi`. Kubernetes compares values,
    /// not spellings. The mix is often blamed for an HPA's `<unknown>`, but an HPA never reads limits.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// requests: {memory: 100Mi}
    /// limits: {memory: 200M}
    /// ```
    ///
    /// ## Fix
    ///
    /// None is needed. One kind of unit is easier to compare.
    pub static MIXED_UNITS = "quantity-mixed-units", Info;
}

pub fn check(amount: &Amount<'_>) -> Option<Finding> {
    let ((request, size), limit) = (harmless_mixture(amount)?, amount.quantity);
    let summary = format!("In {}, the request of {request} beside the limit of {limit} is harmless.", amount.holder());
    let finding = amount.finding(&MIXED_UNITS, summary).fact("request", request.text());
    Some(finding.say(format!("{size}: Kubernetes compares values, not spellings.")).aside())
}

/// A common belief blames `<unknown>` on such a mixture, so there it is a cleared suspect in place of a note. Returns
/// whether that is so here.
pub fn rule_out_mixtures(case: &Case<'_>, amounts: &[Amount<'_>], out: &mut Diagnosis) -> bool {
    let causes = [&MISSING_REQUEST, &METRICS_API_UNAVAILABLE, &NO_METRIC_DATA, &NOT_YET_SYNCED, &TARGET_NOT_FOUND];
    let is_unknown = out.findings.iter().any(|finding| !finding.is_over() && causes.contains(&finding.rule));
    if !(is_unknown && case.is_asked_alone()) {
        return false;
    }
    if let Some((limit, (request, size))) = amounts.iter().find_map(|it| Some(it.quantity).zip(harmless_mixture(it))) {
        let because = format!("both are valid ({size}), and an HPA never reads limits");
        out.rule_out(format!("{limit} beside {request}"), because);
    }
    true
}

/// For a limit that is at or above its request, with one of them decimal and the other binary: the request, and
/// `500M is 477Mi`.
fn harmless_mixture<'a>(amount: &Amount<'a>) -> Option<(&'a Quantity, String)> {
    let Place::Pod { resources, side: Side::Limit, .. } = amount.place else { return None };
    let (request, limit) = (resources.requests.get(amount.resource).value()?, amount.quantity);
    let (decimal, binary) = if limit.is_decimal() { (limit, request) } else { (request, limit) };
    let is_mixed = amount.unit() == Unit::Bytes && decimal.is_decimal() && binary.is_binary();
    let size = Quantity::bytes(decimal.milli().ok()?);
    (is_mixed && request.milli().ok()? <= limit.milli().ok()?).then(|| (request, format!("{decimal} is {size}")))
}
