use jiff::SignedDuration;

use super::Autoscaler;
use super::trouble::Trouble;
use crate::base::time::span;
use crate::base::{Confidence, Source, shell};
use crate::objects::Form;
use crate::objects::hpa::Hpa;
use crate::report::{Finding, Fix, Severity, rule};

rule! {
    /// `<unknown>` on an HPA, or on pods, too young to have metrics.
    ///
    /// ## Why
    ///
    /// The controller first looks at an HPA 15 seconds after its creation. Until then the status is empty, which
    /// kubectl prints as `<unknown>` and `REPLICAS 0`. New pods take up to a minute more to be measured.
    ///
    /// ## Example
    ///
    /// ```text
    /// NAME   TARGETS              MINPODS   MAXPODS   REPLICAS   AGE
    /// web    cpu: <unknown>/70%   1         5         0          4s
    /// ```
    ///
    /// ## Fix
    ///
    /// Look again in a minute.
    pub static NOT_YET_SYNCED = "hpa-not-yet-synced", Info;
}

/// The first sync comes after 15 seconds, unless a flag says otherwise.
const SURELY_UNSYNCED: SignedDuration = SignedDuration::from_secs(5);
pub const FIRST_SAMPLE: SignedDuration = SignedDuration::from_secs(90);

const ASK_AGAIN: &str = "If <unknown> outlasts a minute or two, ask again.";

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let hpa = autoscaler.hpa.as_ref().filter(|_| autoscaler.unread_metrics().count() == autoscaler.metrics().len())?;
    let has_status =
        autoscaler.current().is_some() || autoscaler.ability().is_some() || autoscaler.activity().is_some();
    let finding = if autoscaler.troubles.iter().any(Trouble::may_hold) {
        warming_up(autoscaler, hpa)
    } else if !has_status && !hpa.metrics.is_empty() {
        never_synced(autoscaler, hpa)
    } else {
        None
    };
    Some(finding?.cite(hpa.meta.origin.clone()))
}

fn never_synced(autoscaler: &Autoscaler<'_>, hpa: &Hpa) -> Option<Finding> {
    let named = autoscaler.named();
    // `describe` ends with the events, so a paste without them may have lost its conditions too.
    let is_whole = hpa.meta.form == Form::Observed || autoscaler.case.evidence.has_read(Source::Events);
    let by_status_alone = if is_whole { Confidence::Likely } else { Confidence::Possible };
    let (summary, confidence) = match autoscaler.age_of(hpa.meta.created) {
        Some(age) if age <= FIRST_SAMPLE => (
            format!("{named} is only {} old, and the controller has not looked at it yet.", span(age)),
            if age <= SURELY_UNSYNCED { Confidence::Confirmed } else { Confidence::Likely },
        ),
        // A table hides the conditions, which may name a failure.
        _ if hpa.meta.form != Form::Observed && hpa.desired_replicas.is_none() => return None,
        Some(age) => return Some(neglected(autoscaler, age).at_most(by_status_alone)),
        None => (format!("the controller had not yet looked at {named} when this was saved."), by_status_alone),
    };
    let finding = waiting(autoscaler, &summary).at_most(confidence);
    Some(finding.say(format!("<unknown> and REPLICAS 0 are an empty status, not a fault. {ASK_AGAIN}")))
}

/// The controller has tried, and has no complaint but that there are no samples yet.
fn warming_up(autoscaler: &Autoscaler<'_>, hpa: &Hpa) -> Option<Finding> {
    let mut holding = autoscaler.troubles.iter().filter(|trouble| trouble.may_hold());
    if autoscaler.is_all_pending() || !holding.all(|trouble| trouble.is_lack_of_samples() && trouble.is_brief()) {
        return None;
    }
    let ages: Vec<_> = autoscaler.pods.iter().map(|pod| autoscaler.age_of(pod.meta.created)).collect::<Option<_>>()?;
    let (what, age) = match ages.into_iter().max() {
        Some(oldest) => ("its pods are", oldest),
        None => ("it is", autoscaler.age_of(hpa.meta.created)?),
    };
    let summary = format!("{} has no metrics yet, because {what} only {} old.", autoscaler.named(), span(age));
    (age <= FIRST_SAMPLE).then(|| waiting(autoscaler, &summary).at_most(Confidence::Likely).say(ASK_AGAIN))
}

fn waiting(autoscaler: &Autoscaler<'_>, summary: &str) -> Finding {
    let watch = shell::kubectl_on(autoscaler.id, "get", &["--watch"]);
    let fix = Fix::new("Wait for the first reading.").labelled("To watch").run(watch);
    autoscaler.finding(&NOT_YET_SYNCED, summary).fix(fix)
}

fn neglected(autoscaler: &Autoscaler<'_>, age: SignedDuration) -> Finding {
    let summary = format!("{} is {} old, and the controller has never looked at it.", autoscaler.named(), span(age));
    let fix = Fix::new("Check that kube-controller-manager runs, with its horizontalpodautoscaling controller on. Its lease names the leader:")
        .run(shell::kubectl(Some("kube-system"), ["get", "leases"]));
    autoscaler.finding(&NOT_YET_SYNCED, summary).severity(Severity::Warning).fix(fix)
}
