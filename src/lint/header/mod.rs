//! What the API server refuses before any rule could see the object.

mod kinds;
mod names;
mod selector;

use itertools::Itertools;

use crate::base::tree::{Cursor, Value};
use crate::base::{Confidence, Kind, ObjectRef, Origin, SourceName};
use crate::objects;
use crate::read::decode::{implied_by, listed_kind, meta};
use crate::report::{Finding, Fix};
use crate::rules::manifest::{
    HPA_SPEC_INVALID, MANIFEST_INVALID, full_name, is_unfilled, is_unfilled_count, unquote, will_refuse,
};
use crate::rules::{IGNORE_ANNOTATION, ignored_in};

const FIELD: &str = "field";

/// Looks at a document, or the items of a List, since what has no name or kind cannot be evidence.
/// A fault that its object silences is marked as over: the object still counts.
pub fn faults(document: Cursor<'_>, source: &SourceName) -> Vec<Finding> {
    if let Some(lost) = run_together(document, source) {
        return vec![lost];
    }
    match document.at("kind").text() {
        _ if listed_kind(document).is_some() => {
            // The items of a typed list need no kind of their own.
            let is_whole = |item: &Cursor<'_>| implied_by(document).is_none() || item.at("kind").exists();
            document.at("items").items().filter(is_whole).flat_map(|item| faults(item, source)).collect()
        }
        // Helm values have kinds too, but no spec beside them.
        kind if document.at("spec").exists() || misplaced_spec(document).is_some() => {
            check(document, kind.unwrap_or(kinds::NO_KIND), source).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// As after `cat a.yaml b.yaml`. Of equal keys the last counts, so the first object is lost without a word.
fn run_together(document: Cursor<'_>, source: &SourceName) -> Option<Finding> {
    let entries = document.node()?.entries();
    let first_two = |key: &str| {
        entries.iter().filter(|(name, _)| name == key).map(|(_, value)| value.cursor()).next_tuple::<(_, _)>()
    };
    let ((kind, next_kind), (metadata, _), (_, next_version)) =
        (first_two("kind")?, first_two("metadata")?, first_two("apiVersion")?);
    let id = ObjectRef::new(Kind::new(kind.text()?), metadata.at("namespace").text(), metadata.at("name").text()?);
    let summary =
        format!("{} will never be applied: with no --- after it, the next object replaces it.", full_name(&id));
    let origin = Origin::new(source, next_version.line(), &format!("apiVersion: {}", next_version.text()?));
    let fix = Fix::new(format!("Put a line of --- above this {}.", next_kind.text()?));
    Some(MANIFEST_INVALID.finding(&id, summary).cite(origin).fix(fix))
}

/// A patch has no spec either, so only one that went astray is a fault.
fn misplaced_spec(object: Cursor<'_>) -> Option<Fault> {
    const FIELDS: [&str; 7] = ["replicas", "selector", "template", "scaleTargetRef", "targetRef", "hard", "limits"];
    const MOVE: &str = "Move spec out of metadata, to the same depth as kind.";
    if object.at("spec").exists() || !names::bears_on_scaling(object) {
        return None;
    }
    let is_flat = FIELDS.iter().any(|key| object.at(key).exists());
    let slips = [
        ("metadata.spec", MOVE),
        ("metadata.labels.spec", MOVE),
        ("metadata.annotations.spec", MOVE),
        ("Spec", "Write spec."),
    ];
    let mut slips = slips.into_iter().chain(is_flat.then_some(("spec", "Indent the fields that belong under spec.")));
    let (path, fix) = slips.find(|(path, _)| field(object, path).is_some_and(|spec| spec.text().is_none()))?;
    Some(Fault::new(path, "it has no spec", fix))
}

/// Even one without a value.
fn field<'a>(object: Cursor<'a>, path: &str) -> Option<Cursor<'a>> {
    let (holder, key) = path.rsplit_once('.').map_or((object, path), |(above, key)| (object.path(above), key));
    holder.entries().find_map(|(name, value)| (name == key).then_some(value))
}

fn is_custom(object: Cursor<'_>) -> bool {
    object.at("apiVersion").text().is_some_and(objects::is_custom)
}

pub fn is_about_namespace(finding: &Finding) -> bool {
    is_about(finding, "metadata.namespace")
}

pub fn is_about_labels(finding: &Finding) -> bool {
    is_about(finding, selector::PATH)
}

fn is_about(finding: &Finding, field: &str) -> bool {
    finding.rule == &MANIFEST_INVALID && finding.facts.get(FIELD).is_some_and(|path| path == field)
}

/// Why an object is refused.
struct Fault {
    path: String,
    reason: String,
    fix: String,
    confidence: Confidence,
}

impl Fault {
    fn new(path: impl Into<String>, reason: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { path: path.into(), reason: reason.into(), fix: fix.into(), confidence: Confidence::Confirmed }
    }
}

fn check(object: Cursor<'_>, kind: &str, source: &SourceName) -> Option<Finding> {
    let (metadata, version) = (object.at("metadata"), object.at("apiVersion").text());
    if is_unfilled(kind) || version.is_some_and(is_unfilled) {
        return None;
    }
    let name = meta::name(object).text().filter(|name| !name.is_empty());
    let id = ObjectRef::new(Kind::new(kind), metadata.at("namespace").text(), name.unwrap_or_default());
    let Fault { path, reason, fix, confidence } = match version {
        None => kinds::fault(kind, None, name.is_some()),
        Some(_) if is_custom(object) => misplaced_spec(object).or_else(|| names::fault(object)),
        Some(_) => kinds::fault(kind, version, name.is_some())
            .or_else(|| misplaced_spec(object))
            .or_else(|| {
                refused_count(object).filter(|_| kinds::current_version(kind).is_some() && id.kind.is_scalable())
            })
            .or_else(|| names::fault(object))
            .or_else(|| kinds::has_selector(kind).then(|| selector::fault(object))?),
    }?;
    let (place, key) = (field(object, &path)?, path.rsplit('.').next()?);
    let origin = Origin::new(source, place.line(), format!("{key}: {}", place.text().unwrap_or_default()).trim_end());
    let origin = Origin { column: Some(place.node()?.position.column), ..origin };
    let finding = MANIFEST_INVALID.finding(&id, will_refuse(format!("this {kind}"), reason));
    let finding = if object.at("spec").exists() { finding } else { finding.explains(&HPA_SPEC_INVALID) };
    let is_silenced =
        ignored_in(metadata.at("annotations").at(IGNORE_ANNOTATION).text()).contains(&MANIFEST_INVALID.name);
    Some(finding.at_most(confidence).active(!is_silenced).fact(FIELD, path.as_str()).cite(origin).fix(Fix::new(fix)))
}

fn refused_count(workload: Cursor<'_>) -> Option<Fault> {
    const PATH: &str = "spec.replicas";
    let count = workload.path(PATH);
    let written = match &count.node()?.value {
        Value::Text(text) if is_unfilled_count(text) => return None,
        Value::Text(text) => format!("\"{text}\""),
        _ => count.text().filter(|_| count.parse::<i32>() < Some(0))?.to_owned(),
    };
    let fix = unquote(count.text()?).unwrap_or("Write a whole number of 0 or more, without quotes.".into());
    Some(Fault::new(PATH, format!("replicas cannot be {written}"), fix))
}
