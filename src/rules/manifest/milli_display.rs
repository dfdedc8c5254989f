//! Memory that Kubernetes prints in thousandths of a byte.

use super::amount::{Amount, Unit};
use super::snapshots;
use crate::base::{Confidence, Quantity};
use crate::objects::hpa::{Hpa, Metric};
use crate::report::{Finding, rule};
use crate::rules::{Case, Diagnosis};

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

pub fn check(amount: &Amount<'_>) -> Option<Finding> {
    let (summary, bytes) = in_thousandths(amount.quantity).filter(|_| amount.unit() == Unit::Bytes)?;
    Some(amount.finding(&MILLI_DISPLAY, summary).fact("bytes", bytes).aside())
}

/// What a large amount of memory in `m` comes to, in words and in bytes.
fn in_thousandths(quantity: &Quantity) -> Option<(String, u64)> {
    let milli = quantity.milli().ok().filter(|milli| *milli >= Quantity::MEBIBYTE && quantity.suffix() == "m")?;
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
        let origin = meta.cite_line(reading.line, value.text());
        let finding = MILLI_DISPLAY.finding(&meta.id, summary).fact("bytes", bytes).fact("value", value.text());
        Some(finding.at_most(confidence).cite(origin).aside())
    });
    out.findings.extend(odd_reading);
}

/// A table may not name its metric, and then only the target's unit hints at what it counts.
fn counts_bytes(metric: &Metric) -> Option<Confidence> {
    if let Some(name) = &metric.id.name {
        return Quantity::counts_bytes(name).then_some(Confidence::Confirmed);
    }
    match metric.target.average_value.as_ref()?.value.suffix() {
        "" => Some(Confidence::Possible),
        unit => unit.ends_with(['i', 'M', 'G']).then_some(Confidence::Confirmed),
    }
}
