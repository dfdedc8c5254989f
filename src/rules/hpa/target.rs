//! The first step of a sync: finding the target. Its refusals are told apart here too.

use serde_json::json;

use super::lookalike::lookalike;
use super::trouble::Trouble;
use super::{Autoscaler, refused};
use crate::base::{Confidence, Kind, Known, shell};
use crate::objects::hpa::{Ability, Failure};
use crate::objects::{Object, Target, Workload, group_of};
use crate::report::{Finding, Fix, rule};

rule! {
    /// `scaleTargetRef` names nothing that can be scaled.
    ///
    /// ## Why
    ///
    /// The controller looks its target up by API group, kind and name, in the HPA's own namespace. The API server
    /// checks none of them when the HPA is created. `REPLICAS 0` is then an empty status, and not a count.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// scaleTargetRef:
    ///   apiVersion: extensions/v1beta1   # no Deployments since Kubernetes 1.16
    ///   kind: Deployment
    ///   name: web
    /// ```
    ///
    /// ## Fix
    ///
    /// Correct the reference, or delete an HPA whose workload is gone.
    pub static TARGET_NOT_FOUND = "hpa-target-not-found", Error;
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    autoscaler.holding().find_map(|trouble| reported(autoscaler, trouble)).or_else(|| foreseen(autoscaler))
}

fn reported(autoscaler: &Autoscaler<'_>, trouble: &Trouble) -> Option<Finding> {
    let target = autoscaler.target.as_ref();
    let is_scalable = target.is_some_and(|id| id.kind.is_scalable());
    let snapshots = target.into_iter().flat_map(|id| autoscaler.case.evidence.objects_named(id));
    let seen = snapshots.map(Object::meta).find(|meta| !meta.is_manifest());
    let finding = match &trouble.failure {
        // A custom resource without a scale is "not found" too.
        Failure::TargetNotFound(_) if seen.is_some() && !is_scalable => unscalable(autoscaler),
        Failure::TargetNotFound(_) if seen.is_some() => missing(autoscaler)
            .at_most(Confidence::Likely)
            .say("One of that name was seen, though: it may be newer than this failure, or in another namespace."),
        Failure::TargetNotFound(_) if target.is_some_and(|id| matches!(id.kind, Kind::Other(_))) => missing(autoscaler)
            .at_most(Confidence::Likely)
            .say("A custom resource without a /scale draws the same error."),
        Failure::TargetNotFound(_) => missing(autoscaler),
        Failure::KindNotServed { group: Some(group), .. }
            if !is_scalable && seen.is_some_and(|seen| seen.api_group() == *group && !group.is_empty()) =>
        {
            refused::new_kind(autoscaler)
        }
        Failure::KindNotServed { kind, group } => {
            let kind = written_kind(autoscaler).or(kind.as_deref());
            let group = group.as_deref().or_else(|| reference(autoscaler)?.api_group().or_default_to(""));
            misspelt_kind(autoscaler, kind)
                .unwrap_or_else(|| wrong_group(autoscaler, kind.map(Kind::new).as_ref(), group))
        }
        Failure::NoScale if is_scalable => not_served(autoscaler),
        Failure::NoScale => unscalable(autoscaler),
        Failure::ScaleUnreadable(None) if let Some(finding) = foreseen(autoscaler).filter(Finding::stands) => finding,
        Failure::ScaleUnreadable(None) if autoscaler.workloads.is_empty() => missing(autoscaler)
            .at_most(Confidence::Likely)
            .say("The controller cannot read it. This output does not say why, but that is the usual cause."),
        Failure::ScaleUnreadable(refusal) => {
            refused::by_error(autoscaler, "the HPA cannot read its scale", refusal.as_ref())
        }
        Failure::ScaleUnwritable(refusal) => {
            refused::by_error(autoscaler, "the HPA's writes are refused", refusal.as_ref())
        }
        Failure::BadSelector => refused::no_selector(autoscaler),
        Failure::WriteConflict(_) | Failure::SharedPods(_) | Failure::Metric(..) => return None,
    };
    Some(trouble.backs(finding, autoscaler.case))
}

/// From the spec, for an HPA that is not known to have read its target.
fn foreseen(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let has_read =
        autoscaler.current().is_some() || autoscaler.ability().is_some_and(|said| !matches!(said, Ability::Failed(_)));
    let (reference, id) = reference(autoscaler).zip(autoscaler.target.as_ref()).filter(|_| !has_read)?;
    let evidence = autoscaler.case.evidence;
    let group = reference.api_group().or_default_to("");
    let finding = match (&id.kind, group) {
        _ if let Some(finding) = misspelt_kind(autoscaler, written_kind(autoscaler)) => finding,
        (kind, None | Some("" | "apps" | "batch" | "extensions")) if kind.is_uncounted() || *kind == Kind::Pod => {
            unscalable(autoscaler).cite(autoscaler.cite("spec.scaleTargetRef.kind")?)
        }
        // Current API servers refuse a manifest without a group outright, which is another rule's to say.
        (Kind::Deployment | Kind::StatefulSet | Kind::ReplicaSet, Some(group @ ("" | "extensions")))
            if !(group.is_empty() && autoscaler.hpa.as_ref()?.meta.is_manifest()) =>
        {
            wrong_group(autoscaler, Some(&id.kind), Some(group)).at_most(Confidence::Likely)
        }
        _ if evidence.objects_named(id).next().is_some() || !evidence.writes_to(id).is_empty() => return None,
        _ if evidence.has_all(&id.kind, id.namespace()) => missing(autoscaler),
        _ => {
            let (near, hpa) = (lookalike(autoscaler)?, autoscaler.named());
            let summary = if near.name == id.name {
                format!("{hpa} targets {} {id}, but the input has {} {near}.", id.kind, near.kind)
            } else {
                format!("{hpa} targets {} {}, which is not in the input.", id.kind, id.name)
            };
            let label = format!("is this the right {}?", suspect_field(autoscaler).1);
            Finding { summary, ..missing(autoscaler) }.label(label).at_most(Confidence::Possible)
        }
    };
    Some(finding)
}

fn reference<'a>(autoscaler: &'a Autoscaler<'_>) -> Option<&'a Target> {
    autoscaler.hpa.as_ref()?.target.as_ref()
}

fn written_kind<'a>(autoscaler: &'a Autoscaler<'_>) -> Option<&'a str> {
    autoscaler.hpa.as_ref()?.target_kind.as_deref()
}

fn does_nothing(autoscaler: &Autoscaler<'_>, because: &str) -> Finding {
    autoscaler.finding(&TARGET_NOT_FOUND, format!("{} does nothing, because {because}.", autoscaler.named()))
}

fn target_named(autoscaler: &Autoscaler<'_>) -> String {
    autoscaler.target.as_ref().map_or("its target".to_owned(), |id| format!("its target, {} {},", id.kind, id.name))
}

fn missing(autoscaler: &Autoscaler<'_>) -> Finding {
    let finding = does_nothing(autoscaler, &format!("{} does not exist", target_named(autoscaler)));
    finding.cite_all(&autoscaler.cite(suspect_field(autoscaler).0)).label("no such workload").fix(repoint(autoscaler))
}

/// The path and the name of the field in which the target differs from what was probably meant.
fn suspect_field(autoscaler: &Autoscaler<'_>) -> (&'static str, &'static str) {
    match lookalike(autoscaler).zip(autoscaler.target.as_ref()) {
        Some((near, target)) if near.namespace != target.namespace => ("metadata.namespace", "namespace"),
        Some((near, target)) if near.name == target.name => ("spec.scaleTargetRef.kind", "kind"),
        _ => ("spec.scaleTargetRef.name", "name"),
    }
}

fn repoint(autoscaler: &Autoscaler<'_>) -> Fix {
    match lookalike(autoscaler) {
        Some(near) if near.namespace != autoscaler.id.namespace => {
            Fix::new(format!("Put the HPA in the namespace of {near}: it can scale nothing outside its own."))
        }
        Some(near) => {
            let is_same_kind = autoscaler.target.as_ref().is_some_and(|target| target.kind == near.kind);
            let mut reference = json!({"kind": near.kind, "name": near.name});
            let seen = autoscaler.case.evidence.get::<Workload>(near).map(|workload| &workload.meta.api_version);
            if let Some(version) = seen.filter(|version| !is_same_kind && !version.is_empty()) {
                reference["apiVersion"] = version.as_str().into();
            }
            let summary = format!("If {} {} was meant, point the HPA at it.", near.kind, near.name);
            autoscaler.patch(summary, &json!({"scaleTargetRef": reference}))
        }
        None => Fix::new("Correct scaleTargetRef, or delete the HPA if its workload is gone.")
            .run(shell::kubectl(autoscaler.id.namespace(), ["get", "deploy,sts"])),
    }
}

fn wrong_group(autoscaler: &Autoscaler<'_>, kind: Option<&Kind>, group: Option<&str>) -> Finding {
    let kind = kind.or(autoscaler.target.as_ref().map(|target| &target.kind));
    let is_unstated = reference(autoscaler).is_some_and(|reference| reference.api_version == Known::Absent);
    let because = match (kind, group) {
        _ if is_unstated => "its scaleTargetRef has no apiVersion".to_owned(),
        (_, None) => "the API group in its scaleTargetRef has no such kind".to_owned(),
        (Some(kind), Some("")) => format!("it looks for its {kind} in the core API group, which has none"),
        (Some(kind), Some(group)) => format!("it looks for its {kind} in the API group {group}, which has none"),
        (None, Some(group)) => format!("it looks for its target in the API group {group}, which has no such kind"),
    };
    let right = kind.and_then(api_version_of);
    let fix = match right.filter(|right| Some(group_of(right)) != group) {
        Some(version) => set_api_version(autoscaler, version),
        None => Fix::new("Correct the group or the kind in scaleTargetRef, or install its definition.")
            .run(shell::kubectl(None, ["api-resources"])),
    };
    let finding = does_nothing(autoscaler, &because).cite_all(&autoscaler.cite("spec.scaleTargetRef.apiVersion"));
    finding.label("the group counts, though the version does not").fix(fix)
}

fn api_version_of(kind: &Kind) -> Option<&'static str> {
    kind.api_version().filter(|_| kind.is_scalable())
}

fn set_api_version(autoscaler: &Autoscaler<'_>, version: &str) -> Fix {
    let patch = json!({"scaleTargetRef": {"apiVersion": version}});
    autoscaler.patch(format!("Set scaleTargetRef.apiVersion to {version}."), &patch)
}

/// The controller knows a kind by its exact name, or all in lower case.
fn misspelt_kind(autoscaler: &Autoscaler<'_>, written: Option<&str>) -> Option<Finding> {
    let (written, kind) = written.zip(written.map(Kind::new).filter(Kind::is_scalable))?;
    if written == kind.as_str() || written == kind.as_str().to_ascii_lowercase() {
        return None;
    }
    let finding = does_nothing(autoscaler, &format!("its target's kind is spelt {written}, not {kind}"));
    let fix = autoscaler.patch(format!("Write kind: {kind}."), &json!({"scaleTargetRef": {"kind": kind}}));
    Some(finding.cite_all(&autoscaler.cite("spec.scaleTargetRef.kind")).label("the capitals count").fix(fix))
}

/// The kind has a scale, so the controller asked in the wrong place, or for an object that is not there.
fn not_served(autoscaler: &Autoscaler<'_>) -> Finding {
    let version = autoscaler.target.as_ref().and_then(|target| api_version_of(&target.kind));
    let written = reference(autoscaler).and_then(|reference| reference.api_version.get());
    let finding = does_nothing(autoscaler, &format!("{} cannot be found", target_named(autoscaler)));
    if written.is_some_and(|written| Some(written.as_str()) == version) {
        return finding.fix(repoint(autoscaler));
    }
    finding
        .say("Either scaleTargetRef has an API version that is no longer served, or there is no such workload.")
        .fixes(version.map(|version| set_api_version(autoscaler, version)))
}

fn unscalable(autoscaler: &Autoscaler<'_>) -> Finding {
    does_nothing(autoscaler, &format!("{} has no replica count to set", target_named(autoscaler)))
        .label("this kind has no /scale")
        .fix(Fix::new("Point the HPA at a Deployment, a StatefulSet or another kind with a scale, or delete it."))
}
