//! Quantities that look wrong and are not.

use super::amount::{Amount, MEBIBYTE, Place, Unit};
use super::snapshots;
use crate::base::{Confidence, Origin, Quantity};
use crate::controllers::admission::Side;
use crate::objects::hpa::{Hpa, Metric};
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

rule! {
    /// A value such as `145881770666m` is thousandths of a byte.
    ///
    /// ## Why
    ///
    /// Kubernetes prints a quantity exactly, and uses `m` for one that is not a whole number: an average over three
    /// pods, or `1.2Gi`. The value is right, and only hard to read.
    ///
    /// ## Example
    ///
    /// ```text
    /// TARGETS: 145881770666m/500Mi   (139Mi of 500Mi)
    /// ```
    ///
    /// ## Fix
    ///
    /// None is needed. In a manifest, a whole number of `Mi` reads back as it was written.
    pub static MILLI_DISPLAY = "quantity-milli-display", Info;
}

pub fn mixed_units(amount: &Amount<'_>) -> Option<Finding> {
    let ((request, size), limit) = (harmless_mixture(amount)?, amount.quantity);
    let summary = format!("In {}, the request of {request} beside the limit of {limit} is harmless.", amount.holder());
    let finding = amount.finding(&MIXED_UNITS, summary).fact("request", request.text());
    Some(finding.say(format!("{size}: Kubernetes compares values, not spellings.")).aside())
}

/// A common belief blames `<unknown>` on such a mixture, so there it is a cleared suspect in place of a note. Returns
/// whether that is so here.
pub fn rule_out_mixtures(case: &Case<'_>, amounts: &[Amount<'_>], out: &mut Diagnosis) -> bool {
    let causes = [&MISSING_REQUEST, &METRICS_API_UNAVAILABLE, &NO_METRIC_DATA, &NOT_YET_SYNCED, &TARGET_NOT_FOUND];
    let is_unknown = out.findings.iter().any(|finding| finding.active != Some(false) && causes.contains(&finding.rule));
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
    let is_mixed = amount.unit() == Unit::Bytes && decimal.is_decimal() && binary.suffix().ends_with('i');
    let size = Quantity::bytes(decimal.milli().ok()?);
    (is_mixed && request.milli().ok()? <= limit.milli().ok()?).then(|| (request, format!("{decimal} is {size}")))
}

pub fn milli_display(amount: &Amount<'_>) -> Option<Finding> {
    let (summary, bytes) = in_thousandths(amount.quantity).filter(|_| amount.unit() == Unit::Bytes)?;
    Some(amount.finding(&MILLI_DISPLAY, summary).fact("bytes", bytes).aside())
}

/// What a large amount of memory in `m` comes to, in words and in bytes.
fn in_thousandths(quantity: &Quantity) -> Option<(String, u64)> {
    let milli = quantity.milli().ok().filter(|milli| *milli >= MEBIBYTE && quantity.suffix() == "m")?;
    let summary = format!("{quantity} is {}, in thousandths of a byte.", Quantity::bytes(milli));
    Some((summary, u64::try_from(milli / 1000).ok()?))
}

pub fn odd_readings(case: &Case<'_>, out: &mut Diagnosis) {
    let mut metrics = snapshots::<Hpa>(case).flat_map(|hpa| hpa.metrics.iter().map(move |metric| (&hpa.meta, metric)));
    let odd_reading = metrics.find_map(|(meta, metric)| {
        let confidence = counts_bytes(metric)?;
        let reading = metric.current.get()?;
        let value = reading.average_value.as_ref()?;
        let (summary, bytes) = in_thousandths(value)?;
        let summary =
            if confidence == Confidence::Possible { format!("If this is memory, {summary}") } else { summary };
        let origin = Origin::new(&meta.origin.source, reading.line.or(meta.origin.line), value.text());
        let finding = MILLI_DISPLAY.finding(&meta.id, summary).fact("bytes", bytes).fact("value", value.text());
        Some(finding.at_most(confidence).cite(origin).aside())
    });
    out.findings.extend(odd_reading);
}

/// A table may not name its metric, and then only the target's unit hints at what it counts.
fn counts_bytes(metric: &Metric) -> Option<Confidence> {
    if let Some(name) = &metric.id.name {
        return (name == "memory").then_some(Confidence::Confirmed);
    }
    match metric.target.average_value.as_ref()?.value.suffix() {
        "" => Some(Confidence::Possible),
        unit => unit.ends_with(['i', 'M', 'G']).then_some(Confidence::Confirmed),
    }
}
