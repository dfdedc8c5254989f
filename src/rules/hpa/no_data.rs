use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Autoscaler;
use super::api::Api;
use super::trouble::Trouble;
use crate::base::{Confidence, shell, words};
use crate::objects::hpa::{Metric, MetricFailure, MetricId, MetricsApi};
use crate::objects::writers::ScaledObject;
use crate::report::{Finding, Fix, Rule, rule};
use crate::rules::workload::{PODS_NOT_CREATED, PODS_NOT_READY};

rule! {
    /// The metrics API answers, but has nothing for these pods or this metric.
    ///
    /// ## Why
    ///
    /// metrics-server has samples only of running pods on nodes that it can scrape. An adapter offers only the series
    /// that its rules produce, under exactly that name and those labels.
    ///
    /// ## Example
    ///
    /// ```text
    /// unable to get external metric shop/queue_depth/nil: no metrics returned from external metrics API
    /// ```
    ///
    /// ## Fix
    ///
    /// Ask the API yourself, with `kubectl top pods` or `kubectl get --raw`. For CPU and memory, get the pods running,
    /// or look for `Failed to scrape node` in metrics-server's log. For other metrics, check the adapter's rules.
    pub static NO_METRIC_DATA = "hpa-no-metric-data", Error;
}

/// A request of 0 draws the same message as a lack of samples: `lacks_request` says that it was found.
pub fn check(autoscaler: &Autoscaler<'_>, lacks_request: bool, earlier: &[Finding]) -> Vec<Finding> {
    let reported =
        autoscaler.failing_metrics().filter(|(_, _, cause)| !(lacks_request && **cause == MetricFailure::NoKnownPods));
    let mut findings: Vec<_> =
        reported.filter_map(|(trouble, id, cause)| reported_by(autoscaler, trouble, id, cause, earlier)).collect();
    // CPU and memory come from one sample, and fail together.
    findings.dedup_by(|a, b| a.summary == b.summary);
    if findings.is_empty() {
        findings.extend(autoscaler.metrics().iter().find_map(|metric| unlisted_container(autoscaler, metric)));
    }
    findings
}

fn reported_by(
    autoscaler: &Autoscaler<'_>,
    trouble: &Trouble,
    id: &MetricId,
    cause: &MetricFailure,
    earlier: &[Finding],
) -> Option<Finding> {
    let api = Api::serving(autoscaler, id);
    let mut unread = autoscaler.metrics().iter().filter(|metric| metric.id.may_be(id) && !metric.is_read());
    let in_spec = unread.next();
    let id = in_spec.filter(|_| id.name.is_none() && unread.next().is_none()).map_or(id, |metric| &metric.id);
    let misnamed = in_spec.and_then(|metric| unlisted_container(autoscaler, metric));
    let is_stated = matches!(cause, MetricFailure::NoSuchContainer(_));
    if let Some(finding) = misnamed.filter(|_| is_stated || trouble.is_lack_of_samples()) {
        let confidence = if is_stated { Confidence::Confirmed } else { Confidence::Likely };
        return Some(trouble.backs(Finding { confidence, ..finding }, autoscaler.case));
    }
    if api.fault_behind(cause).is_some() {
        return None;
    }
    if let Some(finding) = id.resource().and_then(|resource| unmeasured_resource(autoscaler, trouble, resource)) {
        return Some(trouble.backs(finding, autoscaler.case));
    }
    let (because, advice) = reason(trouble, api.kind, id, cause)?;
    let summary =
        format!("{}, because {because}.", autoscaler.consequence(Some(trouble), |metric| metric.id.may_be(id)));
    let mut finding = autoscaler.finding(&NO_METRIC_DATA, summary).fact("metric", id.name.as_deref());
    match cause {
        MetricFailure::Other(error) => finding = finding.say(format!("The controller says: {error}")),
        MetricFailure::NoSamples | MetricFailure::NoSuchMetric | MetricFailure::NotFound => {
            let state = if trouble.active == Some(true) { "is up, and answers" } else { "was up, and answered" };
            finding = finding.say(format!("The API itself {state}."));
        }
        _ => {}
    }
    if api.kind == MetricsApi::Resource && trouble.is_lack_of_samples() {
        finding.explained_by = cause_in_pods(autoscaler, earlier);
        if *cause == MetricFailure::NoKnownPods {
            finding = finding.at_most(Confidence::Likely);
        } else if trouble.may_be_warm_up() && trouble.count > 0 {
            finding = finding.at_most(Confidence::Likely).say("New pods have none for their first minute or so.");
        }
    }
    let command = match cause {
        MetricFailure::NoPods | MetricFailure::NoReadyPods | MetricFailure::NoSuchContainer(_) => {
            autoscaler.on_pods(&["get", "pods"])
        }
        _ => ask(autoscaler, api, id),
    };
    Some(trouble.backs(finding.fix(Fix::new(advice).run(command)), autoscaler.case))
}

/// The end of "… cannot autoscale, because", and what to do.
fn reason(trouble: &Trouble, api: MetricsApi, id: &MetricId, cause: &MetricFailure) -> Option<(String, &'static str)> {
    let has = if trouble.may_hold() { "has" } else { "had" };
    Some(match cause {
        MetricFailure::NoPods => (format!("its selector {has} no pods to measure"), "Find out why it has no pods."),
        MetricFailure::NoReadyPods => (
            format!("no ready pod {has} a sample of {id}"),
            "Get the pods ready. If they are, see whether the metrics API has samples of them.",
        ),
        MetricFailure::NoSuchContainer(name) => (
            format!("a pod {has} no running container {name}, which its metric names"),
            "Check the container's name in the HPA. If it is right, look for a pod in which it has crashed.",
        ),
        MetricFailure::NoKnownPods => (
            format!("the {api} {has} no sample of its pods, or their requests for {id} are all 0"),
            "Check that the pods are measured, and request more than 0.",
        ),
        MetricFailure::NoSamples if api == MetricsApi::Resource => (
            format!("the {api} {has} no sample of its pods"),
            "If the pods are running, look for \"Failed to scrape node\" in metrics-server's log.",
        ),
        MetricFailure::NoSamples | MetricFailure::NoSuchMetric | MetricFailure::NotFound => (
            format!("the {api} {has} no data for {id}"),
            "Check the metric's name and labels, the adapter's rules, and that the adapter reaches its source.",
        ),
        MetricFailure::Other(_) => {
            (format!("{id} cannot be read"), "Mend what the error names. To ask the API yourself:")
        }
        _ => return None,
    })
}

fn unmeasured_resource(autoscaler: &Autoscaler<'_>, trouble: &Trouble, resource: &str) -> Option<Finding> {
    if MetricsApi::samples(resource) {
        return None;
    }
    let summary = format!(
        "{}, because {resource} is a metric of type Resource, and only CPU and memory are measured so.",
        autoscaler.consequence(Some(trouble), |metric| metric.id.resource() == Some(resource))
    );
    let fix = autoscaler.edit("Make it a Pods or External metric, which an adapter serves.");
    Some(autoscaler.finding(&NO_METRIC_DATA, summary).fact("metric", resource).fix(fix))
}

/// The rule that has found why no pod runs, if none does.
pub fn cause_in_pods(autoscaler: &Autoscaler<'_>, earlier: &[Finding]) -> Option<&'static Rule> {
    let has_no_pods = autoscaler.is_all_pending()
        || autoscaler.workloads.first().is_some_and(|workload| workload.status.serving() == Some(0));
    let standing = earlier.iter().filter(|finding| has_no_pods && finding.stands());
    standing.map(|finding| finding.rule).find(|rule| [&PODS_NOT_CREATED, &PODS_NOT_READY].contains(rule))
}

/// The request that the controller makes, or as near to it as is known.
fn ask(autoscaler: &Autoscaler<'_>, api: Api<'_>, id: &MetricId) -> String {
    const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    let (namespace, root) = (autoscaler.id.namespace(), api.path());
    let is_plain = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:@|".contains(c));
    match (api.kind, namespace.filter(is_plain).zip(id.name.as_deref().filter(is_plain))) {
        (MetricsApi::Resource, _) => autoscaler.on_pods(&["top", "pods", "--containers"]),
        (MetricsApi::External, Some((namespace, name))) => {
            let query = selector_of(autoscaler, name)
                .map(|selector| format!("?labelSelector={}", utf8_percent_encode(&selector, IN_QUERY)));
            let path = format!("{root}/namespaces/{namespace}/{name}{}", query.unwrap_or_default());
            shell::kubectl(None, ["get", "--raw", &path])
        }
        _ => shell::kubectl(None, ["get", "--raw", &root]),
    }
}

/// Where the spec's was not seen, KEDA's is known: it names the ScaledObject, and KEDA refuses a request without it.
fn selector_of(autoscaler: &Autoscaler<'_>, metric: &str) -> Option<String> {
    let hpa = autoscaler.hpa.as_ref();
    let written = hpa.and_then(|hpa| hpa.external_selectors.iter().find(|(name, _)| name == metric));
    let kedas = || {
        let object = autoscaler.case.evidence.scaled_object_behind(autoscaler.id)?;
        Some(format!("{}={}", ScaledObject::NAME_LABEL, object.name))
    };
    written.map(|(_, selector)| selector.to_string()).filter(|selector| !selector.is_empty()).or_else(kedas)
}

/// A webhook may yet add the container to the pods.
fn unlisted_container(autoscaler: &Autoscaler<'_>, metric: &Metric) -> Option<Finding> {
    let name = metric.container.as_ref().filter(|_| !metric.is_read())?;
    let of_pods = autoscaler.pods.iter().filter_map(|pod| pod.spec.as_ref());
    let specs: Vec<_> = of_pods.chain(autoscaler.template().map(|(_, spec)| spec)).collect();
    let containers = || specs.iter().flat_map(|spec| spec.lasting_containers());
    if specs.is_empty() || containers().any(|container| container.name == *name) {
        return None;
    }
    let names = words::list(specs[0].lasting_containers().map(|container| &container.name));
    let consequence = autoscaler.consequence(None, |other| other.container == metric.container);
    let summary = format!("{consequence}, because its metric names container {name}, which its pods lack.");
    Some(
        autoscaler
            .finding(&NO_METRIC_DATA, summary)
            .at_most(Confidence::Possible)
            .fact("container", name.as_str())
            .cite(autoscaler.cite(&format!("{}.containerResource.container", metric.path))?)
            .label("no such container")
            .fix(autoscaler.edit(format!("Name one of the pods' containers: {names}."))),
    )
}
