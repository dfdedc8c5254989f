use itertools::Itertools;

use super::full_name;
use super::hpa_spec::v2_target;
use crate::base::{Kind, words};
use crate::objects::hpa::{Hpa, Metric, Shape, TargetType};
use crate::objects::policy::Budget;
use crate::objects::{Object, Workload};
use crate::report::{Finding, Fix, Mode, Severity, rule};
use crate::rules::{Case, Diagnosis};

rule! {
    /// An object has an API version that current clusters no longer serve.
    ///
    /// ## Why
    ///
    /// An upgrade keeps the stored object, but the next apply of its manifest fails with `no matches for kind`. The
    /// rule knows the removed versions of workloads, HPAs, disruption budgets and priority classes.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// apiVersion: autoscaling/v2beta2   # removed in 1.26
    /// kind: HorizontalPodAutoscaler
    /// ```
    ///
    /// ## Fix
    ///
    /// Write the current version. Some need other changes too, which the finding names.
    pub static API_VERSION_REMOVED = "api-version-removed", Error;
}

pub struct Removal {
    /// The first Kubernetes release without it.
    release: &'static str,
    successor: &'static str,
}

pub fn removal(kind: &Kind, version: &str) -> Option<Removal> {
    let release = match (kind, version) {
        (Kind::Hpa, "autoscaling/v2beta2") => "1.26",
        (Kind::Hpa, "autoscaling/v2beta1") | (Kind::Pdb, "policy/v1beta1") | (Kind::CronJob, "batch/v1beta1") => "1.25",
        (Kind::Hpa, "autoscaling/v2alpha1") => "1.8",
        (Kind::Hpa, "extensions/v1beta1") => "1.6",
        (
            Kind::Deployment | Kind::DaemonSet | Kind::ReplicaSet | Kind::StatefulSet,
            "extensions/v1beta1" | "apps/v1beta1" | "apps/v1beta2",
        ) => "1.16",
        (Kind::CronJob, "batch/v2alpha1") => "1.21",
        (Kind::ApiService, "apiregistration.k8s.io/v1beta1") => "1.22",
        (_, "scheduling.k8s.io/v1beta1") if kind.as_str() == "PriorityClass" => {
            return Some(Removal { release: "1.22", successor: "scheduling.k8s.io/v1" });
        }
        _ => return None,
    };
    Some(Removal { release, successor: kind.api_version()? })
}

/// What else this object must change for the successor.
fn difference(object: &dyn Object) -> Option<String> {
    if let Some(workload) = object.downcast::<Workload>() {
        let lacks_selector = workload.selector.is_none() && workload.meta.id.kind != Kind::CronJob;
        return lacks_selector.then(|| "It then needs spec.selector, which cannot be changed later.".to_owned());
    }
    if let Some(budget) = object.downcast::<Budget>() {
        let warning = "There its empty selector matches every pod of the namespace, not none.";
        return budget.has_empty_selector.then(|| warning.to_owned());
    }
    let hpa = object.downcast::<Hpa>()?;
    match Shape::of(&hpa.meta.api_version) {
        Some(Shape::V2) => None,
        None => Some("The spec has another shape there.".to_owned()),
        _ => {
            let mut metrics = hpa.metrics.iter().filter(|metric| !metric.is_default).peekable();
            metrics.peek()?;
            Some(format!("Metrics have another shape there.{}", metrics.filter_map(new_shape).format("")))
        }
    }
}

/// A sentence, with a space before it, on the fields that differ.
fn new_shape(metric: &Metric) -> Option<String> {
    let id = &metric.id;
    let described = metric.described.as_ref().map(|_| "its old target as describedObject".to_owned());
    let name = id.name.as_ref().filter(|_| id.resource().is_none()).map(|name| format!("metric: {{name: {name}}}"));
    let fields = words::list(described.into_iter().chain(name).chain([target_of(metric)?]));
    Some(format!(" The one for {id} takes {fields}."))
}

fn target_of(Metric { target, .. }: &Metric) -> Option<String> {
    let percent = target.utilization.as_ref().map(|percent| v2_target(TargetType::Utilization, percent.value));
    let average = target.average_value.as_ref().map(|average| v2_target(TargetType::AverageValue, &average.value));
    percent.or(average).or(target.value.as_ref().map(|total| v2_target(TargetType::Value, &total.value)))
}

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let objects = case.family.ids().filter(|id| id.kind != Kind::Pod).flat_map(|id| case.evidence.objects_named(id));
    let findings = objects.filter_map(|object| finding(case, object));
    out.findings.extend(findings.unique_by(|finding| finding.subject.clone()));
}

fn finding(case: &Case<'_>, object: &dyn Object) -> Option<Finding> {
    let meta = object.meta();
    let Removal { release, successor } = removal(&meta.id.kind, &meta.api_version)?;
    let (id, version) = (&meta.id, &meta.api_version);
    let fix = Fix::new(format!("Write apiVersion: {successor} in the manifest."));
    let summary = format!("Kubernetes {release} and later refuse {}, because {version} was removed.", full_name(id));
    let finding = API_VERSION_REMOVED
        .finding(id, summary)
        .fact("apiVersion", version.as_str())
        .fact("removedIn", release)
        .cite(meta.cite("apiVersion"))
        .fix(difference(object).into_iter().fold(fix, Fix::caution));
    // A cluster that runs the object took it in, so the refusal is still to come.
    let is_running = case.mode != Mode::Lint
        && (case.evidence.objects_named(id).any(|object| !object.meta().is_manifest())
            || !case.evidence.events_of(id).is_empty());
    Some(if is_running { finding.severity(Severity::Warning).aside() } else { finding })
}
