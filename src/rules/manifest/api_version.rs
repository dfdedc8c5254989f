use itertools::Itertools;

use super::full_name;
use crate::base::Kind;
use crate::objects::Meta;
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
    /// What else differs in the successor.
    difference: Option<&'static str>,
}

pub fn removal(kind: &Kind, version: &str) -> Option<Removal> {
    let (release, successor, difference) = match (kind, version) {
        (Kind::Hpa, "autoscaling/v2beta2") => ("1.26", "autoscaling/v2", None),
        (Kind::Hpa, "autoscaling/v2beta1") => (
            "1.25",
            "autoscaling/v2",
            Some(
                "Metrics change too: targetAverageUtilization: 70 becomes target: {type: Utilization, averageUtilization: 70}.",
            ),
        ),
        (Kind::Hpa, "autoscaling/v2alpha1") => ("1.8", "autoscaling/v2", Some("Metrics have another shape there.")),
        (Kind::Hpa, "extensions/v1beta1") => ("1.6", "autoscaling/v2", Some("The spec has another shape there.")),
        (
            Kind::Deployment | Kind::DaemonSet | Kind::ReplicaSet | Kind::StatefulSet,
            "extensions/v1beta1" | "apps/v1beta1" | "apps/v1beta2",
        ) => ("1.16", "apps/v1", Some("It needs spec.selector, which cannot be changed later.")),
        (Kind::Pdb, "policy/v1beta1") => {
            ("1.25", "policy/v1", Some("There an empty selector matches every pod of the namespace, not none."))
        }
        (Kind::CronJob, "batch/v1beta1") => ("1.25", "batch/v1", None),
        (Kind::CronJob, "batch/v2alpha1") => ("1.21", "batch/v1", None),
        (Kind::ApiService, "apiregistration.k8s.io/v1beta1") => ("1.22", "apiregistration.k8s.io/v1", None),
        (_, "scheduling.k8s.io/v1beta1") if kind.as_str() == "PriorityClass" => ("1.22", "scheduling.k8s.io/v1", None),
        _ => return None,
    };
    Some(Removal { release, successor, difference })
}

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let objects = case.family.ids().filter(|id| id.kind != Kind::Pod).flat_map(|id| case.evidence.objects_named(id));
    let findings = objects.filter_map(|object| finding(case, object.meta()));
    out.findings.extend(findings.unique_by(|finding| finding.subject.clone()));
}

fn finding(case: &Case<'_>, meta: &Meta) -> Option<Finding> {
    let Removal { release, successor, difference } = removal(&meta.id.kind, &meta.api_version)?;
    let (id, version) = (&meta.id, &meta.api_version);
    let fix = Fix::new(format!("Write apiVersion: {successor} in the manifest."));
    let summary = format!("Kubernetes {release} and later refuse {}, because {version} was removed.", full_name(id));
    let finding = API_VERSION_REMOVED
        .finding(id, summary)
        .fact("apiVersion", version.as_str())
        .fact("removedIn", release)
        .cite(meta.cite("apiVersion"))
        .fix(difference.into_iter().fold(fix, Fix::caution));
    // A cluster that runs the object took it in, so the refusal is still to come.
    let is_running = case.mode != Mode::Lint
        && (case.evidence.objects_named(id).any(|object| !object.meta().is_manifest())
            || !case.evidence.events_of(id).is_empty());
    Some(if is_running { finding.severity(Severity::Warning).aside() } else { finding })
}
