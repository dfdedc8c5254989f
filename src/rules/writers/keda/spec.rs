//! Faults in a ScaledObject's spec. Those that its HPA would show are left to the HPA's rules, where it was seen.

use itertools::Itertools;

use super::{Keda, TRIGGER_FAILING, failing};
use crate::base::{Kind, Known, shell};
use crate::controllers::cron::Window;
use crate::controllers::hpa::admitted_faults;
use crate::controllers::keda::hpa_minimum;
use crate::objects::hpa::{Hpa, Metric, MetricId, MetricTarget, SourceType};
use crate::objects::writers::{KedaMessage, ScaledObject, Trigger, scaled_object_of};
use crate::report::{Finding, Fix, changes};
use crate::rules::together::of_rivals;
use crate::rules::{hpa, manifest};

pub fn check(keda: &Keda<'_>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(missing_target(keda));
    let Some(object) = keda.object else { return findings };
    let windows = object.triggers.iter().filter_map(|trigger| refused_window(keda, object, trigger)).collect_vec();
    if !keda.case.family.all::<Hpa>().any(|hpa| is_own(hpa, object)) {
        let requests = object.triggers.iter().filter_map(|trigger| missing_request(keda, trigger));
        let faults = bounds(keda, object).into_iter().chain(rival(keda, object)).chain(requests);
        // These make KEDA refuse the object. A trigger's own fault is a second problem.
        let is_only_refused = windows.is_empty() && !failing::blames_a_trigger(keda);
        findings.extend(faults.map(|fault| if is_only_refused { fault.explains(&TRIGGER_FAILING) } else { fault }));
    }
    // Once it runs, KEDA's own error says the same.
    if keda.observed().is_none() {
        findings.extend(windows);
    }
    findings
}

fn is_own(hpa: &Hpa, object: &ScaledObject) -> bool {
    hpa.meta.id == object.hpa || scaled_object_of(&hpa.meta).as_ref() == Some(&object.meta.id)
}

fn missing_target(keda: &Keda<'_>) -> Option<Finding> {
    let evidence = keda.case.evidence;
    let target = keda.object.and_then(|object| Some((object, object.target.as_ref()?.id(keda.id))));
    let is_found = target.as_ref().is_some_and(|(object, target)| {
        evidence.objects_named(target).next().is_some() || evidence.get::<Hpa>(&object.hpa).is_some()
    });
    let is_listed = target.as_ref().is_some_and(|(_, target)| evidence.has_all(&target.kind, target.namespace()));
    let is_over = |error| {
        keda.observed().is_some_and(|object| object.holds("Ready") == Some(true))
            || keda.has_said_since(error, |message| matches!(message, KedaMessage::Scaled { .. } | KedaMessage::Ready))
    };
    let said = keda.last_said(|message| (*message == KedaMessage::TargetMissing).then_some(()));
    let said = said.filter(|(error, ())| !is_over(error));
    if is_found || (!is_listed && said.is_none()) {
        return None;
    }
    let name = keda.name();
    let summary = match &target {
        Some((_, target)) if is_listed => format!("{name} targets {}, which does not exist.", changes::named(target)),
        Some((_, target)) => format!("{name} cannot find its target, {}.", changes::named(target)),
        None => format!("{name} cannot find its target."),
    };
    let fix = Fix::new("Correct scaleTargetRef, whose kind defaults to Deployment. It must be one of these.");
    let finding = hpa::TARGET_NOT_FOUND
        .finding(keda.id, summary)
        .active(target.is_some().then_some(true))
        .cite_all(&target.map(|(object, _)| object.meta.cite("spec.scaleTargetRef.name")))
        .cite_all(said.map(|(event, ())| &event.origin))
        .fix(fix.run(shell::kubectl(keda.id.namespace(), ["get", "deploy,sts"])));
    Some(finding)
}

fn bounds(keda: &Keda<'_>, object: &ScaledObject) -> Option<Finding> {
    // KEDA checks a written minimum as its HPA would have it, so a 0 counts as 1.
    let min = object.min.map(hpa_minimum).or_default_to(0)?;
    let (field, problem, fix) = match (object.max_count(), object.idle.value()) {
        (Some(0), _) if min > 0 => (
            "maxReplicaCount",
            "maxReplicaCount must be at least 1".to_owned(),
            "Raise the maximum, or pause it to stop the workload.",
        ),
        (Some(max), _) if min > max => (
            "minReplicaCount",
            format!("minReplicaCount is above maxReplicaCount, {max}"),
            "Lower the minimum or raise the maximum.",
        ),
        (_, Some(idle)) if idle >= min => (
            "idleReplicaCount",
            format!("idleReplicaCount must be below minReplicaCount, {min}"),
            "Remove idleReplicaCount, or raise the minimum.",
        ),
        _ if object.has_only_resource_triggers() && object.min.value() == Some(0) => (
            "minReplicaCount",
            "CPU and memory cannot start a workload at 0".to_owned(),
            "Set minReplicaCount: 1, or add a trigger of another type.",
        ),
        _ => return None,
    };
    let finding = manifest::HPA_SPEC_INVALID.finding(keda.id, format!("KEDA refuses {}: {problem}.", keda.name()));
    Some(finding.cite(object.meta.cite(&format!("spec.{field}"))).fix(Fix::new(fix)))
}

fn rival(keda: &Keda<'_>, object: &ScaledObject) -> Option<Finding> {
    let family = &keda.case.family;
    // Of two ScaledObjects, the later one reports.
    let earlier = family.all::<ScaledObject>().map(|other| &other.meta).take_while(|other| other.id != *keda.id);
    let hpas = family.all::<Hpa>().filter(|hpa| scaled_object_of(&hpa.meta).is_none()).map(|hpa| &hpa.meta);
    let rival = hpas.chain(earlier).next().filter(|_| family.root.kind != Kind::Hpa)?;
    let name = changes::named(&rival.id);
    let finding = hpa::DUPLICATE
        .finding(
            keda.id,
            format!("{} and {name} both scale {}, and KEDA makes an HPA of its own.", keda.name(), family.root),
        )
        .related([&rival.id, &family.root])
        .cite(object.meta.cite("spec.scaleTargetRef.name"))
        .cite(rival.origin.clone())
        .fix(Fix::new(format!("Move the metrics of {name} into the triggers of {}, then delete {name}.", keda.name())));
    // A paused ScaledObject has no HPA, which is how people move between the two.
    object
        .pauses
        .iter()
        .all(|pause| !pause.is_whole())
        .then(|| of_rivals(finding, keda.case.mode, &[&object.meta, rival]))
}

fn missing_request(keda: &Keda<'_>, trigger: &Trigger) -> Option<Finding> {
    let (workload, resource) =
        (keda.case.family.workload().filter(|_| trigger.is_utilization)?, trigger.scaler.as_str());
    let spec = &workload.template.as_ref()?.spec;
    let ranges = keda.case.family.limit_ranges();
    let metric = metric_of(trigger);
    let faults = admitted_faults(spec, &metric, &ranges);
    let (&(container, is_zero), measure) = (faults.first()?, &metric.id);
    let (lack, wanted) = (hpa::request_fault(measure, is_zero), if is_zero { " above 0" } else { "" });
    let summary = format!("{} cannot autoscale, because container {} has {lack}.", workload.meta.id, container.name);
    let finding = hpa::MISSING_REQUEST
        .finding(keda.id, summary)
        .at_most(hpa::gets_no_default_request(keda.case, Some(spec), Some(&metric), is_zero))
        .related([&workload.meta.id])
        .fact("container", container.name.as_str())
        .fact("resource", resource)
        .label(format!("{} measures {measure} against this container's request", keda.name()))
        .cite(hpa::cite_fault(&workload.meta, spec, container, resource, is_zero))
        .cite_all(&keda.object.map(|object| object.meta.cite(&format!("{}.type", trigger.path))));
    Some(finding.fix(Fix::new(format!("Give container {} a {measure} request{wanted}.", container.name))))
}

/// What KEDA's HPA measures for a CPU or memory trigger.
fn metric_of(trigger: &Trigger) -> Metric {
    Metric {
        id: MetricId::new(SourceType::Resource, &trigger.scaler),
        written_type: None,
        blocks: Vec::new(),
        container: trigger.container.clone(),
        described: None,
        target: MetricTarget::default(),
        current: Known::Unknown,
        path: trigger.path.clone(),
        is_default: false,
    }
}

fn refused_window(keda: &Keda<'_>, object: &ScaledObject, trigger: &Trigger) -> Option<Finding> {
    let error = Window::of(trigger.window.as_ref()?).err()?;
    let key = error.key();
    let finding = TRIGGER_FAILING
        .finding(keda.id, format!("KEDA refuses the {key} of a cron trigger in {}: {error}.", keda.name()))
        .cite(object.meta.cite(&format!("{}.metadata.{key}", trigger.path)))
        .fix(Fix::new(
            "Give the trigger a timezone, a start and an end of five fields each, and desiredReplicas above 0.",
        ));
    Some(finding)
}
