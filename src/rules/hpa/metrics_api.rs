use itertools::Itertools;

use super::api::{Api, Fault};
use super::trouble::Trouble;
use super::{Autoscaler, MISSING_REQUEST};
use crate::base::{Confidence, Kind, shell, words};
use crate::objects::hpa::{ApiService, Hpa, Metric, MetricsApi, Outage};
use crate::report::{Finding, Fix, rule};
use crate::rules::{Case, Diagnosis};

rule! {
    /// The resource, custom or external metrics API is absent or down.
    ///
    /// ## Why
    ///
    /// Kubernetes serves no metrics itself. CPU and memory come from metrics-server, and other metrics from an
    /// adapter, each registered as an APIService. Without an answer, an HPA keeps the count that it has.
    ///
    /// ## Example
    ///
    /// ```text
    /// unable to fetch metrics from resource metrics API: the server is currently unable to handle the request
    /// ```
    ///
    /// ## Fix
    ///
    /// If it is absent, install it. If it is down, the APIService's condition says why: `MissingEndpoints` means no
    /// ready pod, and `FailedDiscoveryCheck` that the API server cannot reach the pod, or gets an error from it.
    pub static METRICS_API_UNAVAILABLE = "hpa-metrics-api-unavailable", Error;
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Vec<Finding> {
    let reported = autoscaler.failing_metrics().filter_map(|(trouble, id, failure)| {
        let api = Api::serving(autoscaler, id);
        Some((api, api.fault_behind(failure)?, Some(trouble)))
    });
    // With a reading, or another stated cause, the API has answered.
    let is_unaccounted = |metric: &&Metric| !metric.is_read() && !autoscaler.has_stated_cause(&metric.id);
    let probed = autoscaler.metrics().iter().filter(is_unaccounted).filter_map(|metric| {
        let api = Api::of(autoscaler.case, metric.api()?);
        Some((api, api.fault()?, None))
    });
    let (current, past): (Vec<_>, Vec<_>) =
        reported.partition(|(_, _, trouble)| trouble.is_some_and(Trouble::may_hold));
    let outages = current.into_iter().chain(probed).chain(past).unique_by(|(api, ..)| api.kind);
    outages.map(|(api, fault, trouble)| finding(autoscaler, api, &fault, trouble)).collect()
}

fn finding(autoscaler: &Autoscaler<'_>, api: Api<'_>, fault: &Fault, trouble: Option<&Trouble>) -> Finding {
    let verb = if trouble.is_none_or(Trouble::may_hold) { "is" } else { "was" };
    let state = match fault {
        Fault::Absent => "not installed",
        Fault::AbsentOrLacking => "not installed, or without this metric",
        Fault::Refusing(_) => "refusing the controller",
        Fault::Down => "down",
    };
    let is_served = |metric: &Metric| metric.api() == Some(api.kind);
    let summary = format!("{}, because the {} {verb} {state}.", autoscaler.consequence(trouble, is_served), api.kind);
    let finding = described(autoscaler.finding(&METRICS_API_UNAVAILABLE, summary), api, fault);
    let Some(trouble) = trouble else {
        return finding.cite_all(&autoscaler.cite("spec.metrics")).at_most(Confidence::Likely);
    };
    let finding = trouble.backs(finding, autoscaler.case);
    if trouble.may_hold() && api.is_up() && !matches!(fault, Fault::Refusing(_)) {
        let doubt = "Its APIService is available, though: it has just come up, or fails only at times.";
        return finding.at_most(Confidence::Likely).say(doubt);
    }
    finding
}

/// A metrics APIService that is down, where no HPA was seen to suffer from it.
pub fn check_alone(case: &Case<'_>) -> Option<Finding> {
    let root = Some(&case.family.root).filter(|root| root.kind == Kind::ApiService)?;
    let service = case.evidence.get::<ApiService>(root)?;
    let api = Api::of(case, MetricsApi::ALL.into_iter().find(|api| service.serves(*api))?);
    let fault = api.fault().filter(|_| case.evidence.all::<Hpa>().next().is_none())?;
    let summary = format!("The {} is down, so no HPA can scale on its metrics.", api.kind);
    Some(described(METRICS_API_UNAVAILABLE.finding(root, summary), api, &fault))
}

/// A missing request looks just like a broken metrics-server, and people restart the wrong thing.
pub fn rule_out(autoscaler: &Autoscaler<'_>, causes: &[Finding], out: &mut Diagnosis) {
    let measured = autoscaler.pods.iter().filter(|pod| autoscaler.sample_of(pod).is_some()).count();
    if measured > 0 && causes.iter().all(|cause| *cause.rule == MISSING_REQUEST) {
        out.rule_out("the metrics API", format!("it answers for {}", words::count(measured, "pod")));
    }
}

fn described(finding: Finding, api: Api<'_>, fault: &Fault) -> Finding {
    let finding = finding.fact("api", api.kind.group()).fix(fix(api, fault));
    if matches!(fault, Fault::AbsentOrLacking) {
        return finding.at_most(Confidence::Likely).say("It answered 404, which can mean either.");
    }
    let why = match api.outage() {
        Some(Outage::NoReadyPod) => "Its Service has no ready pod. ".to_owned(),
        Some(Outage::NoService) => "Its APIService points at a Service that does not exist. ".to_owned(),
        Some(Outage::Unreachable) => "The API server cannot reach its pod, or gets an error from it. ".to_owned(),
        Some(Outage::Other(reason)) if !reason.is_empty() => format!("Its APIService says {reason}. "),
        _ => String::new(),
    };
    let down = api.service.filter(|service| service.outage.is_some());
    let origin = down.and_then(|service| Some(service.available.as_ref()?.cite(&service.meta)));
    let reach = format!("That API comes from {}, and every HPA that reads it is affected.", api.provider());
    finding.say(format!("{why}{reach}")).cite_all(&origin)
}

fn fix(api: Api<'_>, fault: &Fault) -> Fix {
    let (provider, group) = (api.provider(), api.kind.group());
    match (fault, api.outage(), api.service.and_then(|service| service.service.as_ref())) {
        // A cluster has one adapter for each API, so a second must not be installed on a guess.
        (Fault::AbsentOrLacking, ..) => {
            let otherwise = "Otherwise check the metric's name, and the rules of the adapter shown.";
            Fix::new(format!("If this finds nothing, install {provider}. {otherwise}")).run(api.kubectl("get"))
        }
        (Fault::Absent, ..) | (_, Some(Outage::NoService), _) => {
            Fix::new(format!("Install {provider}. Afterwards this shows it as available:")).run(api.kubectl("get"))
        }
        (Fault::Refusing(user), ..) => Fix::new(match user.as_deref() {
            None | Some("system:anonymous") => {
                format!("Have {provider} trust the API server's front-proxy certificate.")
            }
            Some(user) => format!("Give {user} a ClusterRole that may get and list everything in {group}."),
        }),
        (_, Some(Outage::NoReadyPod | Outage::Unreachable), Some(backend)) => {
            let logs = ["logs", &format!("service/{}", backend.name), "--all-containers", "--tail=20"];
            Fix::new("Read the log of the pod behind it.").run(shell::kubectl(backend.namespace(), logs))
        }
        _ => Fix::new("See why: the condition Available names the cause.").run(api.kubectl("describe")),
    }
}
