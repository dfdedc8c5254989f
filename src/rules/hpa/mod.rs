//! Why an HPA decided as it did, or could not decide.
//!
//! The checks follow the steps of a sync: the target, its pods, the metrics, then the count. A step that fails ends
//! the sync, and leaves what the later steps once wrote in the status; so it ends the checks too.

mod all_clear;
mod api;
mod at_bound;
mod autoscaler;
mod baseline;
mod blocked;
mod bounds_changed;
mod conditions;
mod conflict;
mod consequence;
mod disabled;
mod duplicate;
mod flapping;
mod lookalike;
mod metrics_api;
mod missing_request;
mod no_data;
mod of_request;
mod overlap;
mod paced;
mod refused;
mod rollout_spike;
mod selected;
mod snapshot;
mod steady;
mod stray;
mod sum;
mod target;
mod target_type;
mod trouble;
mod unknown;
mod unready;
mod vpa;
mod warnings;
mod working;
mod young;

pub use at_bound::{AT_MAX_REPLICAS, AT_MIN_REPLICAS};
pub use baseline::BASELINE_ABOVE_TARGET;
pub use blocked::SCALE_DOWN_BLOCKED;
pub use bounds_changed::BOUNDS_CHANGED;
pub use disabled::DISABLED_AT_ZERO;
pub use duplicate::DUPLICATE;
pub use flapping::FLAPPING;
pub use metrics_api::METRICS_API_UNAVAILABLE;
pub use missing_request::MISSING_REQUEST;
pub(in crate::rules) use missing_request::{cite_fault, gets_no_default_request, request_fault};
pub use no_data::NO_METRIC_DATA;
pub use of_request::UTILIZATION_OF_REQUEST;
pub use overlap::SELECTOR_OVERLAP;
pub use paced::{RATE_LIMITED, STABILIZING};
pub use refused::SCALE_REFUSED;
pub use rollout_spike::ROLLOUT_SPIKE;
pub use steady::{HELD_BY_METRIC, HOLDING_STEADY};
pub use target::TARGET_NOT_FOUND;
pub use target_type::TARGET_TYPE;
pub use unready::UNREADY_PODS;
pub use vpa::VPA_CONFLICT;
pub use young::NOT_YET_SYNCED;

use self::autoscaler::Autoscaler;
use self::sum::Sum;
use super::{Case, Diagnosis};
use crate::report::{Finding, Mode, Rule};

pub static RULES: &[&Rule] = &[
    &AT_MIN_REPLICAS,
    &AT_MAX_REPLICAS,
    &STABILIZING,
    &RATE_LIMITED,
    &HOLDING_STEADY,
    &HELD_BY_METRIC,
    &SCALE_DOWN_BLOCKED,
    &DISABLED_AT_ZERO,
    &MISSING_REQUEST,
    &METRICS_API_UNAVAILABLE,
    &NO_METRIC_DATA,
    &NOT_YET_SYNCED,
    &TARGET_NOT_FOUND,
    &DUPLICATE,
    &SELECTOR_OVERLAP,
    &UTILIZATION_OF_REQUEST,
    &BOUNDS_CHANGED,
    &ROLLOUT_SPIKE,
    &BASELINE_ABOVE_TARGET,
    &TARGET_TYPE,
    &UNREADY_PODS,
    &SCALE_REFUSED,
    &FLAPPING,
    &VPA_CONFLICT,
];

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let autoscalers = Autoscaler::all_in(case);
    let duplicate = duplicate::check(&autoscalers);
    let is_contested = duplicate.as_ref().is_some_and(Finding::stands);
    out.findings.extend(duplicate);
    out.findings.extend(metrics_api::check_alone(case));
    if autoscalers.is_empty() {
        out.findings.extend(stray::check(case, &out.findings));
    }
    for autoscaler in &autoscalers {
        if case.mode != Mode::Lint {
            out.bounds.extend(bounds_changed::over_time(autoscaler));
            out.findings.extend(bounds_changed::check(autoscaler));
            out.findings.extend(flapping::check(autoscaler));
            out.findings.extend(rollout_spike::check(autoscaler));
        }
        follow_sync(autoscaler, is_contested, out);
    }
}

fn follow_sync(autoscaler: &Autoscaler<'_>, is_contested: bool, out: &mut Diagnosis) {
    let stop = target::check(autoscaler);
    let is_stopped = stop.as_ref().is_some_and(|stop| autoscaler.has_scale_failed() || stop.stands());
    out.findings.extend(stop);
    if is_stopped {
        return;
    }
    if disabled::is_at_zero(autoscaler) {
        out.findings.extend(disabled::check(autoscaler));
        return;
    }
    out.findings.extend(overlap::check(autoscaler));
    out.findings.extend(vpa::check(autoscaler));
    if is_contested {
        return;
    }
    if !explain_failing_metrics(autoscaler, out) {
        autoscaler.rule_out_old_warnings(out);
        explain_count(autoscaler, out);
        conflict::explain(autoscaler, out);
    }
    out.findings.extend(target_type::check(autoscaler));
    let unmeasured = autoscaler.metrics().iter().filter(|metric| metric.current.is_unknown());
    out.findings.extend(unmeasured.filter_map(|metric| of_request::tiny_request(autoscaler, metric)));
}

/// Returns whether a metric fails now.
fn explain_failing_metrics(autoscaler: &Autoscaler<'_>, out: &mut Diagnosis) -> bool {
    let mut causes = missing_request::check(autoscaler);
    causes.extend(metrics_api::check(autoscaler));
    let holds = |finding: &Finding| !finding.is_over();
    let waiting = young::check(autoscaler);
    if waiting.is_none() {
        let lacks_request = causes.iter().any(|cause| *cause.rule == MISSING_REQUEST && cause.stands());
        causes.extend(no_data::check(autoscaler, lacks_request, &out.findings));
    }
    causes.extend(waiting);
    if !causes.iter().any(holds) {
        causes.extend(unknown::unexplained(autoscaler, &out.findings));
    }
    let main_cause = causes.iter_mut().find(|cause| holds(cause)).map(|cause| {
        cause.detail.extend(blocked::table(autoscaler));
        cause.rule
    });
    if main_cause.is_some() && autoscaler.case.mode != Mode::Lint {
        metrics_api::rule_out(autoscaler, &causes, out);
    }
    out.findings.extend(causes);
    out.findings.extend(blocked::check(autoscaler).map(|blocked| Finding { explained_by: main_cause, ..blocked }));
    main_cause.is_some() && !autoscaler.is_computing()
}

fn explain_count(autoscaler: &Autoscaler<'_>, out: &mut Diagnosis) {
    let Some(sum) = Sum::of(autoscaler) else {
        out.findings.extend(conditions::check(autoscaler).or_else(|| at_bound::at_zero(autoscaler)));
        out.all_clear = all_clear::out_of_bounds(autoscaler).or(out.all_clear.take());
        return;
    };
    let finding = at_bound::check(&sum)
        .or_else(|| paced::stated(&sum))
        .or_else(|| unready::check(&sum))
        .or_else(|| paced::suspected(&sum))
        .or_else(|| steady::check(&sum));
    if finding.is_none() {
        out.all_clear = all_clear::on_target(&sum).or_else(|| all_clear::caught_up(&sum)).or(out.all_clear.take());
    }
    let baseline = baseline::check(&sum);
    // A higher maximum is then no fix.
    let finding = finding.map(|finding| match &baseline {
        Some(cause) if cause.stands() => Finding { fixes: cause.fixes.clone(), ..finding },
        _ => finding,
    });
    out.findings.extend(baseline.into_iter().chain(finding));
    out.findings.extend(of_request::check(&sum));
}
