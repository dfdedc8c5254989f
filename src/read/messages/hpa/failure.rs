//! Why a sync failed. Errors nest, so the head names the metric and the tail the cause.

use itertools::Itertools;

use super::phrases::{after, is_elided, unelided, whole_word_after};
use super::scale;
use crate::base::{Text, word_after};
use crate::objects::hpa::{Failure, MetricFailure, MetricId, SourceType};

/// From the reason and text of a warning or a condition.
pub fn parse(reason: &str, text: &str) -> Option<Failure> {
    Some(match reason {
        "FailedGetScale" => scale::reading(text),
        "FailedRescale" | "FailedUpdateScale" => scale::writing(text),
        "SelectorRequired" | "InvalidSelector" => Failure::BadSelector,
        "AmbiguousSelector" => shared_pods(text),
        "FailedComputeMetricsReplicas" | "FailedComputeReplicas" | "FailedGetMetrics" | "InvalidMetricSourceType" => {
            computing(text, None)
        }
        _ => computing(text, Some(SourceType::named(reason.strip_prefix("FailedGet")?.strip_suffix("Metric")?)?)),
    })
}

pub fn computing(text: &str, source: Option<SourceType>) -> Failure {
    if text.contains("pods by selector ") {
        return shared_pods(text);
    }
    if text.contains("selector is required") || text.contains("couldn't convert selector") {
        return Failure::BadSelector;
    }
    let named = metric(text);
    Failure::Metric(MetricId { source: source.or(named.source), name: named.name }, cause(text))
}

/// Whether other metrics were read, from the error with which the controller gave up a sync.
pub fn is_partial(error: &str) -> Option<bool> {
    let Some(tally) = after(error, "invalid metrics (") else {
        // Releases that keep no tally give up at the first metric that fails.
        return error.starts_with("failed to get ").then_some(false);
    };
    let (invalid, all) = tally.split_once(')')?.0.split_once(" invalid out of ")?;
    Some(invalid != all)
}

/// The names count only if their list is whole.
fn shared_pods(text: &str) -> Failure {
    let list = after(text, "multiple HPAs: [").and_then(|rest| rest.split_once(']')).map_or("", |(list, _)| list);
    let names = list.split_whitespace().filter_map(|path| path.rsplit('/').next());
    Failure::SharedPods(names.map(Text::from).sorted().collect())
}

/// The first that a message holds decides.
const SOURCES: [(&str, SourceType); 5] = [
    ("container metric value", SourceType::ContainerResource),
    ("resource metric value", SourceType::Resource),
    ("unable to get external metric ", SourceType::External),
    ("object metric value", SourceType::Object),
    ("pods metric value", SourceType::Pods),
];

fn metric(text: &str) -> MetricId {
    let mut heads = ["cpu", "memory"].into_iter().cartesian_product(["utilization", "resource", "usage"]);
    let in_head =
        || heads.find(|(name, next)| text.contains(&format!("failed to get {name} {next}"))).map(|(name, _)| name);
    let resource = whole_word_after(text, "metrics for resource ").or_else(in_head);
    let resource = resource.or(requested(text)).or(text.contains("get CPU ").then_some("cpu"));
    let path = word_after(text, "unable to get external metric ");
    let external = path.and_then(|path| path.split('/').next_tuple()).map(|(_namespace, name, _selector)| name);
    let custom = whole_word_after(text, "unable to get metric ");
    let source = SOURCES.into_iter().find(|(phrase, _)| text.contains(phrase)).map(|(_, source)| source);
    MetricId { source, name: external.or(custom).or(resource).map(Text::from) }
}

/// The first that a message holds decides.
const TAILS: [(&str, MetricFailure); 18] = [
    // An API that answers 500 quotes its own error, which may read like any of the others.
    ("has prevented the request from succeeding", MetricFailure::ApiDown),
    ("no metrics returned matched known pods", MetricFailure::NoKnownPods),
    ("did not receive metrics for", MetricFailure::NoReadyPods),
    ("no pods returned by selector", MetricFailure::NoPods),
    ("no metrics returned from", MetricFailure::NoSamples),
    ("metrics obtained for", MetricFailure::NoSamples),
    ("could not find the metric", MetricFailure::NoSuchMetric),
    ("could not find the descriptor for metric", MetricFailure::NoSuchMetric),
    ("the server could not find the requested resource", MetricFailure::NotFound),
    ("no custom metrics API", MetricFailure::ApiAbsent),
    ("metrics.k8s.io) registered", MetricFailure::ApiAbsent),
    ("no known available metric versions found", MetricFailure::ApiAbsent),
    ("the server is currently unable to handle", MetricFailure::ApiDown),
    ("unable to return a response in the time allotted", MetricFailure::ApiDown),
    ("no endpoints available for service", MetricFailure::ApiDown),
    ("error trying to reach service", MetricFailure::ApiDown),
    ("API: Unauthorized", MetricFailure::ApiForbidden(None)),
    ("asked for the client to provide credentials (get", MetricFailure::ApiForbidden(None)),
];

fn cause(text: &str) -> MetricFailure {
    let known = || TAILS.into_iter().find(|(tail, _)| text.contains(tail)).map(|(_, cause)| cause);
    missing_request(text)
        .or_else(|| missing_container(text))
        .or_else(known)
        .or_else(|| forbidden(text))
        .unwrap_or_else(|| other(text))
}

fn missing_request(text: &str) -> Option<MetricFailure> {
    let wordings = ["missing request for ", "missing pod-level request for ", "do not have request for "];
    let rest = wordings.into_iter().find_map(|wording| after(text, wording))?;
    let pod = word_after(rest, " Pod ").or(word_after(rest, " in pod ")).filter(|pod| !is_elided(pod));
    Some(MetricFailure::MissingRequest {
        resource: requested(text)?.into(),
        container: whole_word_after(rest, " container ").map(Text::from),
        pod: pod.and_then(|path| path.rsplit('/').next()).map(Text::from),
    })
}

/// The resource whose request is missing. Old wordings end with it, and its first letter tells which it is.
fn requested(text: &str) -> Option<&str> {
    let written = word_after(text, "request for ").map(unelided).filter(|written| !written.is_empty())?;
    Some(["cpu", "memory"].into_iter().find(|whole| whole.starts_with(written)).unwrap_or(written))
}

fn missing_container(text: &str) -> Option<MetricFailure> {
    let (head, _) = text.split_once(" not present in metrics for pod").or(text.split_once(" not found in Pod"))?;
    Some(MetricFailure::NoSuchContainer(head.rsplit_once("container ")?.1.into()))
}

/// An adapter may itself be forbidden something, such as a Secret, which is no refusal of the controller.
fn forbidden(text: &str) -> Option<MetricFailure> {
    let (_, why) = text.split_once(" is forbidden:").filter(|(what, _)| what.contains(".metrics.k8s.io"))?;
    Some(MetricFailure::ApiForbidden(Some(whole_word_after(why, "User ")?.into())))
}

/// Terminals, dashboards and people cut long messages, and the cause comes last.
fn other(text: &str) -> MetricFailure {
    /// How the wrappers of a cause begin, and all that GKE says at times.
    const OPENINGS: [&str; 7] = [
        "the HPA was",
        "invalid metrics",
        "unable to get",
        "unable to fetch",
        "failed to get",
        "missing request",
        "No recommendation",
    ];
    let answer = after(text, " API:");
    let last = answer.or(text.rsplit(':').next()).unwrap_or(text).trim();
    let is_in_selector = after(text, "&LabelSelector{").is_some_and(|rest| !rest.contains("}:"));
    let is_wrapper =
        is_in_selector || OPENINGS.iter().any(|opening| last.starts_with(opening) || opening.starts_with(last));
    if answer.is_none() && is_wrapper || is_elided(last) || TAILS.iter().any(|(tail, _)| tail.starts_with(last)) {
        return MetricFailure::Unstated;
    }
    MetricFailure::Other(answer.or(after(text, "replica count:")).unwrap_or(text).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_wording_of_a_missing_request() {
        for (tail, container, pod) in [
            ("cpu", None, None),
            ("cp...", None, None),
            ("cpu in container pro", None, None),
            ("cpu in container pro...", None, None),
            ("cpu in container pro [...]", None, None),
            ("cpu in container proxy of P", Some("proxy"), None),
            ("cpu in container proxy of Pod web-1", Some("proxy"), Some("web-1")),
            ("cpu on container proxy in pod shop/web-1", Some("proxy"), Some("web-1")),
        ] {
            let text = format!("failed to get cpu utilization: missing request for {tail}");
            let cause = MetricFailure::MissingRequest {
                resource: "cpu".into(),
                container: container.map(Text::from),
                pod: pod.map(Text::from),
            };
            let expected = Failure::Metric(MetricId::new(SourceType::Resource, "cpu"), cause);
            assert_eq!(parse("FailedGetResourceMetric", &text), Some(expected));
        }
    }

    #[test]
    fn the_head_names_the_metric_and_the_tail_the_cause() {
        let text = "invalid metrics (1 invalid out of 2), first error is: failed to get lag external metric value: \
            unable to get external metric shop/lag/nil: no metrics returned from external metrics API";
        let expected = Failure::Metric(MetricId::new(SourceType::External, "lag"), MetricFailure::NoSamples);
        assert_eq!(parse("FailedComputeMetricsReplicas", text), Some(expected));
        assert_eq!(parse("FailedUpdateStatus", text), None);
        assert_eq!(
            cause("failed to get container metrics: container app not present in metrics for pod shop/web-1"),
            MetricFailure::NoSuchContainer("app".into())
        );
    }

    #[test]
    fn a_metric_s_name_is_whole_or_unknown_wherever_the_message_is_cut() {
        for (text, whole) in [
            ("unable to get external metric shop/queue/nil: no metrics", "queue"),
            ("unable to get metric hits: no metrics", "hits"),
            ("unable to get metrics for resource memory: no metrics", "memory"),
            ("missing request for memory in container app", "memory"),
        ] {
            assert_eq!(metric(text).name.as_deref(), Some(whole));
            for cut in (0..text.len()).flat_map(|end| [text[..end].to_owned(), format!("{}...", &text[..end])]) {
                assert!(metric(&cut).name.is_none_or(|name| name == whole), "{cut}");
            }
        }
    }

    #[test]
    fn a_message_that_ends_before_its_cause_states_none() {
        for text in [
            "",
            "the HPA was unable to compute the replica count: No recommendation",
            "the HPA was unable to [...]",
            "the HPA was unable to compute the replica count: failed to g",
            "failed to get cpu utilization: unable to get metrics for resource cpu: unable to fetch met",
            "unable to fetch metrics from resource metrics API: the server could not",
            "unable to fetch metrics from custom metrics API: no custom met",
            "unable to get external metric shop/lag/&LabelSelector{MatchLabels:map[string]string{a: b",
            "failed to get cpu utilization: missing request for ...",
        ] {
            assert_eq!(cause(text), MetricFailure::Unstated, "{text}");
        }
        let error = "unable to fetch metrics";
        assert_eq!(cause(&format!("from custom metrics API: {error}")), MetricFailure::Other(error.into()));
    }

    #[test]
    fn an_adapter_s_own_troubles_are_not_the_controller_s() {
        let answered = |error: &str| cause(&format!("unable to fetch metrics from external metrics API: {error}"));
        assert_eq!(
            answered("lag.external.metrics.k8s.io is forbidden: User \"bob\" cannot list"),
            MetricFailure::ApiForbidden(Some("bob".into()))
        );
        for error in ["secrets \"key\" is forbidden: User \"keda\" cannot get", "prometheus said 401 Unauthorized"] {
            assert_eq!(answered(error), MetricFailure::Other(error.into()));
        }
        let quoted = "an error on the server (\"the server could not find the requested resource (post reviews)\") \
            has prevented the request from succeeding";
        assert_eq!(answered(quoted), MetricFailure::ApiDown);
    }
}
