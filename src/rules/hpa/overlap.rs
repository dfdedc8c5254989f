use itertools::Itertools;

use super::trouble::Trouble;
use super::{Autoscaler, MISSING_REQUEST};
use crate::base::words::list_some;
use crate::base::{Confidence, Kind, ObjectRef, Origin};
use crate::controllers::hpa::Aim;
use crate::objects::Workload;
use crate::objects::hpa::{MetricFailure, MetricId};
use crate::report::{Finding, Fix, Severity, changes, rule};

rule! {
    /// The target's selector also matches another workload's pods.
    ///
    /// ## Why
    ///
    /// The HPA measures every pod that its target's selector matches, whoever owns it. A canary's or a Job's usage
    /// goes into the average, and one such pod without a request fails the metric, even after it has completed.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// selector: {matchLabels: {app: web}}    # Deployment web
    /// labels: {app: web, track: canary}      # the pods of Deployment web-canary
    /// ```
    ///
    /// ## Fix
    ///
    /// Change the other pods' labels, or add a label to the target's selector that only its own pods have.
    pub static SELECTOR_OVERLAP = "hpa-selector-overlap", Warning;
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    if !autoscaler.metrics().is_empty() && !autoscaler.metrics().iter().any(Aim::needs_pods) {
        return None;
    }
    let (evidence, rivals) = (autoscaler.case.evidence, rivals(autoscaler));
    let foreign = autoscaler.pods.iter().map(|pod| &pod.meta).filter(|pod| !autoscaler.is_own(&pod.id)).collect_vec();
    let failing = foreign_failure(autoscaler);
    let named = rivals.iter().map(|rival| &rival.meta.id).chain(foreign.iter().map(|pod| &pod.id));
    let owners = named.chain(failing.as_ref().map(|(_, _, pod)| pod)).map(|id| evidence.root_of(id));
    let others = owners.filter(|owner| owner.kind != Kind::Pod || rivals.is_empty()).unique().collect_vec();
    let first = *others.first()?;
    let whose = list_some(others.iter().copied().map(changes::named), 2);
    let whose = if first.kind == Kind::Pod { whose } else { format!("the pods of {whose}") };

    let target = autoscaler.workloads.iter().find(|workload| workload.selector.is_some());
    let finding = |summary: String| {
        autoscaler
            .finding(&SELECTOR_OVERLAP, summary)
            .at_most(if foreign.is_empty() { Confidence::Likely } else { Confidence::Confirmed })
            .related(others.iter().copied())
            .fact("selector", autoscaler.selector().map(ToString::to_string))
            .cite_all(&target.map(|target| target.meta.cite("spec.selector")))
            .cite_all(&rivals.first().copied().and_then(labels_of))
            .cite_all(foreign.first().map(|pod| &pod.origin))
            .label("too wide")
            .fix(fix(autoscaler, first))
    };
    let Some((trouble, metric, _)) = &failing else {
        let summary =
            format!("{} also measures {whose}, since its target's selector matches them.", autoscaler.named());
        return Some(finding(summary).say(
            "Every matching pod counts, whoever owns it, so their usage goes into the average. \
             One without a request fails a percentage target altogether.",
        ));
    };
    let consequence = autoscaler.consequence(Some(trouble), |other| other.id.may_be(metric));
    let summary = format!("{consequence}, because its selector also matches {whose}, with no {metric} request.");
    let why = "Every matching pod counts, whoever owns it. One without a request fails the metric, even once finished.";
    Some(trouble.backs(finding(summary).severity(Severity::Error).say(why).explains(&MISSING_REQUEST), autoscaler.case))
}

/// A metric that fails now for want of a request in another workload's pod, and that pod.
fn foreign_failure<'a>(autoscaler: &'a Autoscaler<'_>) -> Option<(&'a Trouble, &'a MetricId, ObjectRef)> {
    autoscaler.failing_metrics().find_map(|(trouble, metric, cause)| match cause {
        MetricFailure::MissingRequest { pod: Some(pod), .. } if trouble.may_hold() && autoscaler.is_foreign(pod) => {
            Some((trouble, metric, autoscaler.id.sibling(Kind::Pod, pod)))
        }
        _ => None,
    })
}

/// The other workloads whose pods will match.
fn rivals<'a>(autoscaler: &Autoscaler<'a>) -> Vec<&'a Workload> {
    let Some(selector) = autoscaler.selector() else { return Vec::new() };
    let lender = autoscaler.workloads.iter().find_map(|target| target.workload_ref.as_ref());
    let is_rival = |other: &&Workload| {
        !autoscaler.is_own(&other.meta.id)
            && other.desired() != Some(0)
            && lender.is_none_or(|(lender, _)| lender.name != other.meta.id.name)
    };
    autoscaler
        .case
        .evidence
        .workloads_matching(autoscaler.id.namespace(), selector)
        .into_iter()
        .filter(is_rival)
        .collect()
}

fn labels_of(workload: &Workload) -> Option<Origin> {
    let template = workload.template.as_ref().and(workload.meta.id.kind.template_path())?;
    Some(workload.meta.cite(&format!("{template}.metadata.labels")))
}

fn fix(autoscaler: &Autoscaler<'_>, other: &ObjectRef) -> Fix {
    let selector = autoscaler.selector().map_or("the selector".to_owned(), ToString::to_string);
    let whose =
        if other.kind == Kind::Pod { "such pods".to_owned() } else { format!("the pods of {}", changes::named(other)) };
    Fix::new(format!("Label {whose} so that {selector} does not match them.")).caution(if other.kind.is_scalable() {
        "If that workload's own selector uses those labels, it has to be created anew: a selector cannot be edited."
    } else {
        "The pods that exist keep their labels: delete the finished ones."
    })
}
