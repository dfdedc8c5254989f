use super::Autoscaler;
use crate::base::{Confidence, Kind, Origin};
use crate::history::Cause;
use crate::objects::hpa::{Activity, Hpa};
use crate::report::{Finding, Fix, Mode, Severity, rule};
use crate::rules::workload::{REPLICAS_PINNED, SCALED_TO_ZERO};

rule! {
    /// The target is at 0, so the HPA does nothing.
    ///
    /// ## Why
    ///
    /// An HPA takes a count of 0 to mean that someone has switched the workload off, and leaves it there whatever
    /// `minReplicas` says. It reads no metric meanwhile, so they all show `<unknown>`.
    ///
    /// ## Example
    ///
    /// ```text
    /// ScalingActive  False  ScalingDisabled  scaling is disabled since the replica count of the target is zero
    /// ```
    ///
    /// ## Fix
    ///
    /// Scale the workload to any count above 0, and the HPA takes over again.
    pub static DISABLED_AT_ZERO = "hpa-disabled-at-zero", Warning;
}

pub fn is_at_zero(autoscaler: &Autoscaler<'_>) -> bool {
    proof(autoscaler).is_some()
}

/// Where the 0 was seen, and whether that was in the present. The workload's word outranks the HPA's.
fn proof(autoscaler: &Autoscaler<'_>) -> Option<(Origin, bool)> {
    let hpa = autoscaler.hpa.as_ref();
    // With a minimum of 0 it wakes the workload, unless it says otherwise.
    let may_wake = hpa.and_then(Hpa::minimum) == Some(0) && autoscaler.activity() != Some(&Activity::Disabled);
    if autoscaler.id.kind != Kind::Hpa || may_wake {
        return None;
    }
    if autoscaler.case.mode == Mode::Lint {
        let workload = autoscaler.workloads.iter().find(|workload| workload.desired() == Some(0))?;
        return Some((workload.meta.cite("spec.replicas"), true));
    }
    let stated = hpa.and_then(stated).map(|origin| (origin, true));
    match &autoscaler.case.history.current {
        Some(now) if now.is_observed && now.count > 0 => None,
        Some(now) if now.count == 0 && (now.is_observed || autoscaler.current().is_none()) => {
            stated.or(Some((now.origin.clone(), now.is_observed)))
        }
        _ => stated,
    }
}

fn stated(hpa: &Hpa) -> Option<Origin> {
    if let Some(activity) = &hpa.status.activity {
        return (activity.meaning == Activity::Disabled).then(|| activity.condition.cite(&hpa.meta));
    }
    (hpa.synced_count() == Some(0)).then(|| hpa.meta.origin.clone())
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let (case, hpa) = (autoscaler.case, autoscaler.hpa.as_ref());
    let (origin, is_present) = proof(autoscaler)?;
    let last = case.history.changes.last().filter(|last| last.to == Some(0));
    // KEDA takes a workload to 0 and back by itself.
    if case.evidence.scaled_object_behind(autoscaler.id).is_some() || last.is_some_and(|last| last.cause == Cause::Keda)
    {
        return None;
    }
    let min = hpa.and_then(Hpa::minimum).filter(|min| *min > 0);
    let despite = min.map(|min| format!(", even with minReplicas {min}")).unwrap_or_default();
    let stands = if is_present { "is" } else { "was last seen" };
    let summary = format!("{} {stands} at 0, and an HPA leaves a workload at 0 alone{despite}.", autoscaler.scaled());
    let count = min.unwrap_or(1);
    let fix = match &autoscaler.target {
        _ if case.mode == Mode::Lint => Fix::new("Remove replicas, unless the workload is meant to stay off."),
        Some(target) => Fix::new(format!("Scale it to {count}; the HPA then takes over.")).scale(target, 0, count),
        None => Fix::new("Scale its target to 1 or more; the HPA then takes over."),
    };
    let is_stated = case.mode == Mode::Lint || autoscaler.activity().is_some() || case.history.current.is_some();
    let is_meant = last.is_some_and(|last| last.cause.parks());
    let finding = autoscaler
        .finding(&DISABLED_AT_ZERO, summary)
        .severity(if is_meant { Severity::Info } else { Severity::Warning })
        .at_most(if is_stated { Confidence::Confirmed } else { Confidence::Likely })
        // A 0 that only a change shows is no surer than that change.
        .at_most(last.filter(|_| !is_present).map_or(Confidence::Confirmed, |last| last.confidence))
        .active(is_present.then_some(true))
        .cite(origin)
        .label("the HPA will not start it")
        .fix(fix);
    if case.mode == Mode::Lint {
        return Some(finding.explains(&SCALED_TO_ZERO).explains(&REPLICAS_PINNED));
    }
    let finding = finding.say("It reads no metric meanwhile: each shows <unknown>, or an old reading.");
    // Who set the 0 is the answer, where that is known.
    Some(match last.filter(|last| last.confidence > Confidence::Possible) {
        Some(_) => Finding { explained_by: Some(&SCALED_TO_ZERO), ..finding },
        None => finding.explains(&SCALED_TO_ZERO),
    })
}
