mod outlook;
mod remedy;

use std::fmt::Display;

use itertools::Itertools;

use super::trouble::Trouble;
use super::{Autoscaler, vpa};
use crate::base::{Confidence, Kind, Origin, Quantity, Text, may_be_same};
use crate::controllers::admission;
use crate::controllers::admission::Side;
use crate::controllers::hpa::{admitted_faults, request_faults};
use crate::objects::hpa::{Metric, MetricFailure, MetricId, SourceType};
use crate::objects::{Container, Meta, Pod, PodSpec};
use crate::report::{Finding, Mode, rule};
use crate::rules::Case;

rule! {
    /// A container has no request for a utilization metric, or all are zero.
    ///
    /// ## Why
    ///
    /// Utilization is usage over requests, summed over every container and sidecar of every pod that the selector
    /// matches. One missing request fails the whole metric. The pods decide, and not the template: an injected
    /// sidecar counts, and so does a pod that was made before the template was mended.
    ///
    /// ## Example
    ///
    /// ```text
    /// failed to get cpu utilization: missing request for cpu in container proxy of Pod web-5d9c7b6f4d-x4mtq
    /// ```
    ///
    /// ## Fix
    ///
    /// Give the container a request; a limit alone serves as one. Or measure only the main container, with a
    /// `ContainerResource` metric, or use an `averageValue` target, which needs no requests.
    pub static MISSING_REQUEST = "hpa-missing-request", Error;
}

/// One container's want of one request.
struct Lack<'a> {
    /// Controllers up to 1.25 do not name it, and a paste may end before its name does.
    container: Option<Text>,
    resource: &'a str,
    metric: Option<&'a Metric>,
    /// It has a request, but the pod's add up to 0.
    is_zero: bool,
    /// The field in the template, if that has the same fault.
    in_template: Option<Origin>,
    in_pods: Vec<&'a Pod>,
    trouble: Option<&'a Trouble>,
}

impl Lack<'_> {
    fn holds(&self) -> bool {
        self.trouble.is_none_or(Trouble::may_hold)
    }

    /// Whether the two differ only in their resource.
    fn is_like(&self, other: &Self) -> bool {
        (&self.container, self.is_zero, &self.in_template, self.holds())
            == (&other.container, other.is_zero, &other.in_template, other.holds())
    }

    /// The container, as the template has it.
    fn listed<'a>(&self, autoscaler: &Autoscaler<'a>) -> Option<&'a Container> {
        autoscaler.template()?.1.containers.iter().find(|listed| Some(&listed.name) == self.container.as_ref())
    }

    /// Whether the pod lacks one of the template's containers. An injector only adds some.
    fn predates_template(&self, autoscaler: &Autoscaler<'_>) -> bool {
        let pod = self.in_pods.first().and_then(|pod| pod.spec.as_ref());
        autoscaler.template().zip(pod).is_some_and(|((_, template), pod)| {
            template.containers.iter().any(|listed| pod.containers.iter().all(|own| own.name != listed.name))
        })
    }

    /// The request that the template has gained since the pods were made.
    fn mended<'a>(&self, autoscaler: &Autoscaler<'a>) -> Option<&'a Quantity> {
        admission::request(self.listed(autoscaler)?, self.resource, &[]).value().filter(|_| self.in_template.is_none())
    }

    /// The pod that the controller named.
    fn reported_pod(&self) -> Option<&Text> {
        match self.trouble?.metric()?.1 {
            MetricFailure::MissingRequest { pod, .. } => pod.as_ref(),
            _ => None,
        }
    }
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Vec<Finding> {
    let mut lacks = autoscaler.metrics().iter().flat_map(|metric| seen(autoscaler, metric)).collect_vec();
    for (trouble, id, cause) in autoscaler.failing_metrics() {
        add_report(autoscaler, &mut lacks, trouble, id, cause);
    }
    let lacks = lacks.iter().unique_by(|lack| (&lack.container, lack.resource, &lack.in_template)).collect_vec();
    // One fix gives a container all that it lacks, so that its pods restart once.
    let findings = lacks.iter().map(|lack| {
        let finding = finding(autoscaler, lack, &lacks);
        let is_first = lacks.iter().find(|other| other.is_like(lack)).is_some_and(|first| std::ptr::eq(*first, *lack));
        if is_first { finding } else { Finding { explained_by: Some(&MISSING_REQUEST), ..finding } }
    });
    findings.collect()
}

/// What the pods show or, where none was seen, the template.
fn seen<'a>(autoscaler: &'a Autoscaler<'a>, metric: &'a Metric) -> Vec<Lack<'a>> {
    let Some(resource) = metric.utilization_of() else { return Vec::new() };
    if metric.is_read() && !autoscaler.has_stated_cause(&metric.id) {
        return Vec::new();
    }
    let lack = |container: &Container, is_zero| Lack {
        container: Some(container.name.clone()),
        resource,
        metric: Some(metric),
        is_zero,
        in_template: None,
        in_pods: Vec::new(),
        trouble: None,
    };
    let ranges = autoscaler.case.family.limit_ranges();
    let templates =
        autoscaler.workloads.iter().filter_map(|workload| Some((&workload.meta, &workload.template.as_ref()?.spec)));
    let templates = templates.take(if autoscaler.case.mode == Mode::Lint { usize::MAX } else { 1 });
    let in_templates = templates.flat_map(|(meta, spec)| {
        let faults = admitted_faults(spec, metric, &ranges);
        faults.into_iter().map(move |(container, is_zero)| {
            let origin = cite_fault(meta, spec, container, resource, is_zero);
            Lack { in_template: Some(origin), ..lack(container, is_zero) }
        })
    });
    let mut lacks = in_templates.collect_vec();

    let pods = autoscaler.pods.iter().filter_map(|pod| Some((*pod, pod.spec.as_ref()?))).collect_vec();
    let faulty = pods.iter().map(|(pod, spec)| {
        (*pod, request_faults(spec, metric, |container| container.resources.requests.get(resource)))
    });
    let faulty = faulty.collect_vec();
    // Zeros fail the metric only if no pod has more.
    let is_all_zero = faulty.iter().all(|(_, faults)| !faults.is_empty());
    for (pod, faults) in faulty {
        for (container, is_zero) in faults.into_iter().filter(|(_, is_zero)| is_all_zero || !is_zero) {
            match lacks.iter_mut().find(|known| known.container.as_ref() == Some(&container.name)) {
                Some(known) => known.in_pods.push(pod),
                None => lacks.push(Lack { in_pods: vec![pod], ..lack(container, is_zero) }),
            }
        }
    }
    lacks.retain(|lack| pods.is_empty() || !lack.in_pods.is_empty());
    lacks
}

fn add_report<'a>(
    autoscaler: &'a Autoscaler<'a>,
    lacks: &mut Vec<Lack<'a>>,
    trouble: &'a Trouble,
    id: &MetricId,
    cause: &'a MetricFailure,
) {
    let is_told = |lack: &&mut Lack<'_>| match cause {
        _ if !trouble.may_hold() => false,
        MetricFailure::MissingRequest { resource, container, .. } => {
            lack.resource == *resource && may_be_same(lack.container.as_ref(), container.as_ref())
        }
        MetricFailure::NoKnownPods => lack.is_zero && id.name.as_deref().is_none_or(|name| name == lack.resource),
        _ => false,
    };
    let told = lacks.iter_mut().filter(is_told).map(|lack| lack.trouble = Some(trouble)).count();
    if let (0, MetricFailure::MissingRequest { resource, container, .. }) = (told, cause) {
        let metric = autoscaler.metrics().iter().find(|metric| metric.utilization_of() == Some(resource));
        let (container, trouble) = (container.clone(), Some(trouble));
        // What the controller reports comes before what was only seen.
        let place = lacks.iter().take_while(|lack| lack.trouble.is_some()).count();
        let lack =
            Lack { container, resource, metric, is_zero: false, in_template: None, in_pods: Vec::new(), trouble };
        lacks.insert(place, lack);
    }
}

fn finding(autoscaler: &Autoscaler<'_>, lack: &Lack<'_>, all: &[&Lack<'_>]) -> Finding {
    let together = all.iter().copied().filter(|other| other.is_like(lack)).collect_vec();
    let resource = together.iter().map(|lack| MetricId::new(SourceType::Resource, lack.resource)).join(" or ");
    let who = lack.container.as_ref().map_or("a container".to_owned(), |name| format!("container {name}"));
    let has = if lack.holds() { "has" } else { "had" };
    let fault = request_fault(&resource, lack.is_zero);
    let why =
        if lack.is_zero { "and nothing is a percentage of 0" } else { "so one missing request makes it <unknown>" };
    let fails = |metric: &Metric| all.iter().any(|lack| metric.utilization_of() == Some(lack.resource));
    let summary = format!("{}, because {who} {has} {fault}.", autoscaler.consequence(lack.trouble, fails));
    let default = lack.metric.filter(|metric| metric.is_default).map(|_| " An HPA without metrics scales on CPU.");
    let stuck = autoscaler.current().filter(|_| autoscaler.metrics().len() == 1 && lack.holds());
    let stuck = stuck.map(|count| format!(" It is stuck at {count}."));
    let more = default.into_iter().chain(stuck.as_deref()).join("");
    let finding = autoscaler
        .finding(&MISSING_REQUEST, summary)
        .at_most(confidence(autoscaler, lack))
        .fact("container", lack.container.as_deref())
        .fact("resource", lack.resource)
        .say(format!("Utilization is usage over requests, {why}.{more}"))
        .cite_all(&lack.in_template)
        .label(format!("HPA {} needs a {resource} request here", autoscaler.id.name));
    let finding = match lack.trouble {
        Some(trouble) => trouble.backs(finding, autoscaler.case),
        None => finding,
    };
    finding
        .cite_all(lack.in_pods.first().map(|pod| &pod.meta.origin))
        .show(outlook::table(autoscaler, lack))
        .fixes(remedy::fixes(autoscaler, lack, &together))
        .show(outlook::then(autoscaler, lack))
}

fn confidence(autoscaler: &Autoscaler<'_>, lack: &Lack<'_>) -> Confidence {
    if lack.trouble.is_some() || !lack.in_pods.is_empty() {
        Confidence::Confirmed
    } else {
        gets_no_default_request(autoscaler.case, autoscaler.template().map(|(_, spec)| spec), lack.metric, lack.is_zero)
    }
}

/// How sure it is that a template's pods have no request: a VPA or an unseen LimitRange may add one, unless it is 0.
pub(in crate::rules) fn gets_no_default_request(
    case: &Case<'_>,
    template: Option<&PodSpec>,
    metric: Option<&Metric>,
    is_zero: bool,
) -> Confidence {
    if is_zero {
        Confidence::Confirmed
    } else if metric.and_then(|metric| vpa::controlling(case, template, metric)).is_some() {
        Confidence::Possible
    } else if case.evidence.has_all(&Kind::LimitRange, case.family.root.namespace()) {
        Confidence::Confirmed
    } else {
        Confidence::Likely
    }
}

/// What a container has, in place of a request to divide by.
pub(in crate::rules) fn request_fault(resource: &impl Display, is_zero: bool) -> String {
    if is_zero { format!("a {resource} request of 0") } else { format!("no {resource} request") }
}

pub(in crate::rules) fn cite_fault(
    meta: &Meta,
    spec: &PodSpec,
    container: &Container,
    resource: &str,
    is_zero: bool,
) -> Origin {
    let path = spec.path_of(container);
    meta.cite(&if is_zero { format!("{}.{resource}", Side::Request.path(&path)) } else { format!("{path}.name") })
}
