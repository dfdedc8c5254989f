//! A metric reads `<unknown>`, and no failure is known to be behind it.

use super::api::Api;
use super::trouble::Trouble;
use super::young::FIRST_SAMPLE;
use super::{
    Autoscaler, DISABLED_AT_ZERO, METRICS_API_UNAVAILABLE, MISSING_REQUEST, NO_METRIC_DATA, NOT_YET_SYNCED,
    SCALE_REFUSED, TARGET_NOT_FOUND, no_data,
};
use crate::base::Confidence;
use crate::controllers::hpa::Aim;
use crate::objects::hpa::{Goal, Metric, MetricsApi};
use crate::report::{Block, Finding, Fix, Rule};

/// What may be behind an `<unknown>`: its rule, the cause in words, and a note.
type Suspect = (&'static Rule, &'static str, &'static str);

/// The evidence shows a metric failing, and not why. The finding is of the likeliest suspect, and lists the others.
pub fn unexplained(autoscaler: &Autoscaler<'_>, earlier: &[Finding]) -> Option<Finding> {
    if autoscaler.is_out_of_bounds()
        || earlier.iter().any(|finding| [&TARGET_NOT_FOUND, &SCALE_REFUSED].contains(&finding.rule))
    {
        return None;
    }
    let unstated = autoscaler.holding().find(|trouble| trouble.failure.is_unstated());
    let warned = unstated.and_then(Trouble::metric).map(|(id, _)| id);
    let in_spec = || autoscaler.metrics().iter().find(|metric| warned.is_some_and(|id| id.may_be(&metric.id)));
    let metric = autoscaler.unread_metrics().next().or_else(in_spec);
    let name = metric.map(|metric| autoscaler.name_of(metric)).or(warned.map(ToString::to_string))?;
    let origin = unstated.map(|trouble| &trouble.origin).or(autoscaler.hpa.as_ref().map(|hpa| &hpa.meta.origin));

    if autoscaler.is_all_pending() && autoscaler.current().is_some() && metric.is_none_or(Aim::needs_pods) {
        let consequence = autoscaler.consequence(None, |metric| metric.id.resource().is_some());
        let summary = format!("{consequence}, because none of its pods runs to be measured.");
        let finding = autoscaler.finding(&NO_METRIC_DATA, summary).at_most(Confidence::Likely).cite_all(origin);
        let explained_by = no_data::cause_in_pods(autoscaler, earlier);
        return Some(Finding { explained_by, ..finding.fix(Fix::new("Find out why the pods are pending.")) });
    }
    let suspects = suspects(autoscaler, metric);
    let summary = format!("{} cannot read {name}, and this output does not say why.", autoscaler.named());
    let rows = suspects.iter().map(|&(_, cause, note)| vec![cause.to_owned(), note.to_owned()]);
    Some(
        autoscaler
            .finding(suspects.first()?.0, summary)
            .at_most(Confidence::Possible)
            .show([Block::table(&["IT MAY BE THAT", "NOTE"], rows)])
            .cite_all(origin)
            .fix(autoscaler.find_out()),
    )
}

/// Those that the evidence does not clear, the likeliest first.
fn suspects(autoscaler: &Autoscaler<'_>, metric: Option<&Metric>) -> Vec<Suspect> {
    let hpa = autoscaler.hpa.as_ref();
    let is_young = autoscaler.case.age_of(hpa.and_then(|hpa| hpa.meta.created)).is_some_and(|age| age <= FIRST_SAMPLE);
    let counts_none = hpa.is_some_and(|hpa| hpa.current_replicas == Some(0)) && autoscaler.ability().is_none();
    let is_empty = counts_none && autoscaler.workloads.iter().all(|workload| workload.meta.is_manifest());
    // A sync that fails only on a metric still records the count.
    let is_unreached =
        counts_none && !is_young && autoscaler.case.family.observed_count().is_some_and(|(_, count)| count > 0);
    let is_uncounted = hpa
        .is_some_and(|hpa| hpa.current_replicas.is_none() && !hpa.metrics.iter().any(Metric::is_read))
        && autoscaler.holding().next().is_none()
        && !autoscaler.has_conditions()
        && autoscaler.case.history.current.is_none();
    let api = metric.and_then(Metric::api);
    // CPU and memory come in one answer.
    let is_answer = |other: &Metric| other.is_read() && other.api() == api;
    let has_answered = api == Some(MetricsApi::Resource) && autoscaler.metrics().iter().any(is_answer);
    let may_be_down = !has_answered && !api.is_some_and(|api| Api::of(autoscaler.case, api).is_up());
    let may_lack_request = metric.is_none_or(|metric| may_lack_request(autoscaler, metric));
    let has_template = autoscaler.template().is_some();

    let (own_lacks, sidecar_lacks) = (may_lack_request && !has_template, may_lack_request && has_template);
    let all = [
        (is_young && is_empty, &NOT_YET_SYNCED, "the controller has not looked yet", "it usually has after 15s"),
        (is_young && !is_empty, &NOT_YET_SYNCED, "its pods are not measured yet", "new pods take a minute or so"),
        (is_empty, &TARGET_NOT_FOUND, "the target does not exist, or is at 0", "REPLICAS is 0"),
        (is_unreached, &TARGET_NOT_FOUND, "it does not reach its target", "REPLICAS is 0, yet there are pods"),
        (own_lacks, &MISSING_REQUEST, "a container has no request", "sidecars count too"),
        (may_be_down, &METRICS_API_UNAVAILABLE, "the metrics API is absent or down", "other HPAs would fail too"),
        (true, &NO_METRIC_DATA, "the API has no data for it", "new or pending pods, or a wrong metric name"),
        (sidecar_lacks, &MISSING_REQUEST, "an injected sidecar has no request", "the template is fine"),
        (is_uncounted, &DISABLED_AT_ZERO, "the target is at 0", "its count is not shown"),
    ];
    all.into_iter().filter_map(|(fits, rule, cause, note)| fits.then_some((rule, cause, note))).collect()
}

/// Pods that were seen with their containers have been checked already.
fn may_lack_request(autoscaler: &Autoscaler<'_>, metric: &Metric) -> bool {
    matches!(metric.goal(), Some(Goal::Utilization(_))) && !autoscaler.pods.iter().any(|pod| pod.spec.is_some())
}
