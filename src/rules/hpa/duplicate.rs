use itertools::{Itertools, chain};

use super::Autoscaler;
use super::trouble::Trouble;
use super::warnings;
use crate::base::words::list;
use crate::base::{Confidence, Kind, ObjectRef, shell};
use crate::objects::hpa::{Failure, Metric};
use crate::report::{Finding, Fix, Mode, rule};
use crate::rules::together::of_rivals;
use crate::rules::workload::REPLICA_FIGHT;

rule! {
    /// Several HPAs control the same pods.
    ///
    /// ## Why
    ///
    /// Current controllers stop every HPA whose pods another HPA also selects, with the reason AmbiguousSelector.
    /// Up to Kubernetes 1.25 each wrote its own count in turn. A KEDA ScaledObject brings an HPA of its own.
    ///
    /// ## Example
    ///
    /// ```text
    /// ScalingActive  False  AmbiguousSelector  pods by selector app=web are controlled by multiple HPAs: […]
    /// ```
    ///
    /// ## Fix
    ///
    /// Keep one HPA, and give it all the metrics: it takes the highest count that any of them asks for.
    pub static DUPLICATE = "hpa-duplicate", Error;
}

pub fn check(autoscalers: &[Autoscaler<'_>]) -> Option<Finding> {
    autoscalers.iter().find_map(|autoscaler| reported(autoscaler, autoscalers)).or_else(|| seen(autoscalers))
}

fn reported(autoscaler: &Autoscaler<'_>, all: &[Autoscaler<'_>]) -> Option<Finding> {
    autoscaler.holding().find_map(|trouble| {
        let Failure::SharedPods(names) = &trouble.failure else { return None };
        let ids = names.iter().map(|name| autoscaler.id.sibling(Kind::Hpa, name)).collect_vec();
        let finding = finding(autoscaler, &ids, all).say("The controller stops them all, and reads no metric.");
        let explained_by = ids.iter().any(|other| tells_it_first(autoscaler, other)).then_some(&DUPLICATE);
        Some(trouble.backs(Finding { explained_by, ..finding }, autoscaler.case))
    })
}

/// HPAs whose target was not seen are examined one by one, and in a scan the first speaks for all.
fn tells_it_first(autoscaler: &Autoscaler<'_>, other: &ObjectRef) -> bool {
    let (case, evidence) = (autoscaler.case, autoscaler.case.evidence);
    let is_shared = |trouble: &Trouble| trouble.may_hold() && matches!(trouble.failure, Failure::SharedPods(_));
    other < autoscaler.id
        && evidence.parent_of(other).is_none()
        && case.asked.contains(other)
        && warnings::troubles(evidence, other, evidence.get(other), None).iter().any(is_shared)
}

fn seen(autoscalers: &[Autoscaler<'_>]) -> Option<Finding> {
    // Events outlive a deleted HPA, so only objects count.
    let seen = autoscalers.iter().filter_map(|autoscaler| Some((autoscaler, autoscaler.hpa.as_ref()?)));
    let seen = seen.unique_by(|(autoscaler, _)| autoscaler.id).collect_vec();
    let [(first, _), .., (last, _)] = seen.as_slice() else { return None };
    let is_audited_only = seen.iter().any(|(other, _)| first.case.evidence.objects_named(other.id).next().is_none());
    let rivals = seen.iter().map(|(_, hpa)| &hpa.meta).collect_vec();
    let ids = seen.iter().map(|(autoscaler, _)| autoscaler.id.clone()).collect_vec();
    let reference = last.cite("spec.scaleTargetRef.name");
    let others = seen.iter().rev().skip(1).map(|(_, hpa)| &hpa.meta.origin);
    Some(
        of_rivals(finding(last, &ids, autoscalers), first.case.mode, &rivals)
            .at_most(if is_audited_only { Confidence::Likely } else { Confidence::Confirmed })
            .active((!is_audited_only).then_some(true))
            .say("Current controllers stop them all; up to Kubernetes 1.25 they overwrite each other.")
            .cite_all(reference.iter().chain(others))
            .label(format!("HPA {} scales this too", first.id.name)),
    )
}

fn finding(autoscaler: &Autoscaler<'_>, ids: &[ObjectRef], all: &[Autoscaler<'_>]) -> Finding {
    let names = ids.iter().map(|id| id.name.as_str()).collect_vec();
    let culprits = match names.len() {
        0 => "several HPAs control its pods".to_owned(),
        number => format!("{number} HPAs control its pods: {}", list(&names)),
    };
    // An HPA that the controller has stopped has no readings.
    let is_running = |one: &Autoscaler<'_>| one.metrics().iter().any(Metric::is_read) && one.holding().next().is_none();
    let effect = if all.iter().all(is_running) { "may be pulled both ways" } else { "cannot autoscale" };
    let summary = format!("{} {effect}, because {culprits}.", autoscaler.scaled());
    let evidence = autoscaler.case.evidence;
    let has_other_target = |id: &ObjectRef| evidence.parent_of(id).is_some() && !all.iter().any(|own| own.id == id);
    let compare = shell::kubectl(autoscaler.id.namespace(), chain(["get", "hpa", "-o", "yaml"], names.clone()));
    let fix = match ids.iter().filter(|id| evidence.scaled_object_behind(id).is_none()).exactly_one() {
        _ if ids.iter().any(has_other_target) => {
            Fix::new("They scale different workloads whose selectors overlap. Give each workload a label of its own.")
                .caution("A selector cannot be changed in place: the workload has to be created anew.")
        }
        Ok(own) if autoscaler.case.mode != Mode::Lint => Fix::new(format!(
            "Add the metrics of HPA {} to the ScaledObject as triggers, then delete that HPA.",
            own.name
        ))
        .edit(own, "delete", &[])
        .caution("Without those triggers, its metrics no longer count."),
        _ if autoscaler.case.mode == Mode::Lint => Fix::new("Keep one HPA, and give it all the metrics."),
        _ => Fix::new("Keep one HPA, give it all the metrics, and delete the rest. To compare them:").run(compare),
    };
    autoscaler.finding(&DUPLICATE, summary).related(ids).fact("hpas", names).explains(&REPLICA_FIGHT).fix(fix)
}
