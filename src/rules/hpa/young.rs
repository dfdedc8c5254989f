use jiff::SignedDuration;

use super::Autoscaler;
use super::trouble::Trouble;
use crate::base::time::span;
use crate::base::{Confidence, Source, shell};
use crate::controllers::hpa::SYNC_PERIOD;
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

const SURELY_UNSYNCED: SignedDuration = SignedDuration::from_secs(5);
pub const FIRST_SAMPLE: SignedDuration = SignedDuration::from_secs(90);

const ASK_AGAIN: &str = "If <unknown> outlasts a minute or two, ask again.";

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let hpa = autoscaler.hpa.as_ref().filter(|_| autoscaler.unread_metrics().count() == autoscaler.metrics().len())?;
    let has_status = autoscaler.current().is_some() || autoscaler.has_conditions();
    let finding = if autoscaler.holding().next().is_some() {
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
    // A table hides the conditions, so a row looks the same once the controller has failed to read the target.
    let is_row = hpa.meta.form != Form::Observed && hpa.desired_replicas.is_none();
    let (summary, confidence) = match autoscaler.case.age_of(hpa.meta.created) {
        age if is_row && age.is_none_or(|age| is_sync_due(autoscaler, age)) => return None,
        Some(age) if age <= FIRST_SAMPLE => (
            format!("{named} is only {} old, and the controller has not looked at it yet.", span(age)),
            if age <= SURELY_UNSYNCED { Confidence::Confirmed } else { Confidence::Likely },
        ),
        Some(age) => return Some(neglected(autoscaler, age).at_most(by_status_alone)),
        None => (format!("the controller had not yet looked at {named} when this was saved."), by_status_alone),
    };
    let finding = waiting(autoscaler, &summary).at_most(confidence);
    Some(finding.say(format!("<unknown> and REPLICAS 0 are an empty status, not a fault. {ASK_AGAIN}")))
}

/// By the default period, or because an HPA that is no older has had its first sync.
fn is_sync_due(autoscaler: &Autoscaler<'_>, age: SignedDuration) -> bool {
    /// Comparing each HPA with all others would make a scan quadratic.
    const MOST_COMPARED: usize = 64;
    let mut others = autoscaler.case.evidence.in_namespace::<Hpa>(autoscaler.id.namespace()).take(MOST_COMPARED);
    let has_synced_sooner = |other: &Hpa| {
        other.current_replicas > Some(0) && autoscaler.case.age_of(other.meta.created).is_some_and(|its| its <= age)
    };
    age >= SYNC_PERIOD || age > SURELY_UNSYNCED && others.any(has_synced_sooner)
}

/// The controller has tried, and has no complaint but that there are no samples yet.
fn warming_up(autoscaler: &Autoscaler<'_>, hpa: &Hpa) -> Option<Finding> {
    if autoscaler.is_all_pending() || !autoscaler.holding().all(Trouble::may_be_warm_up) {
        return None;
    }
    let ages: Vec<_> =
        autoscaler.pods.iter().map(|pod| autoscaler.case.age_of(pod.meta.created)).collect::<Option<_>>()?;
    let (what, age) = match ages.into_iter().max() {
        Some(oldest) => ("its pods are", oldest),
        None => ("it is", autoscaler.case.age_of(hpa.meta.created)?),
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
