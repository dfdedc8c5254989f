use super::{api_version, is_placeholder};
use crate::base::tree::{Cursor, Value};
use crate::base::{Kind, ObjectRef, Origin, SourceName};
use crate::report::{Finding, Fix, rule};

rule! {
    /// A workload, HPA or budget lacks its name, has an `apiVersion` and `kind` that no cluster serves, or a `replicas`
    /// that is no count.
    ///
    /// ## Why
    ///
    /// kubectl and the API server refuse it. Such slips survive in a chart's HPA template, which nobody renders until
    /// autoscaling is switched on. Only `lint` reports them, since the object never reaches a cluster.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// kind: HorizontalPodAutoscaler
    /// metadata:
    ///   namespace: shop   # and no name
    /// ```
    ///
    /// ## Fix
    ///
    /// Add or correct the field. The object's other faults may show only then.
    pub static MANIFEST_INVALID = "manifest-invalid", Error;
}

/// The built-in kinds that bear on scaling, and their current versions.
const SERVED: [(&str, &str); 9] = [
    ("Deployment", "apps/v1"),
    ("StatefulSet", "apps/v1"),
    ("DaemonSet", "apps/v1"),
    ("ReplicaSet", "apps/v1"),
    ("ReplicationController", "v1"),
    ("Pod", "v1"),
    ("HorizontalPodAutoscaler", "autoscaling/v2"),
    ("HorizontalPodAutoscaler", "autoscaling/v1"),
    ("PodDisruptionBudget", "policy/v1"),
];

const NO_KIND: &str = "object";

/// Looks at a document, or the items of a List, since what has no name or kind cannot be evidence.
pub fn invalid_headers(document: Cursor<'_>, source: &SourceName) -> Vec<Finding> {
    match document.at("kind").text() {
        Some("List") => document.at("items").items().flat_map(|item| invalid_headers(item, source)).collect(),
        // Helm values have kinds too, but no spec beside them.
        kind if document.at("spec").exists() => check(document, kind.unwrap_or(NO_KIND), source).into_iter().collect(),
        _ => Vec::new(),
    }
}

fn check(object: Cursor<'_>, kind: &str, source: &SourceName) -> Option<Finding> {
    let (metadata, version) = (object.at("metadata"), object.at("apiVersion").text());
    // The group of a custom resource has a dot.
    if is_placeholder(kind) || version.is_some_and(|version| version.contains('.') || is_placeholder(version)) {
        return None;
    }
    let name = metadata.at("name").or(metadata.at("generateName")).text().filter(|name| !name.is_empty());
    let current = SERVED.iter().find(|(known, _)| *known == kind).map(|(_, version)| *version);
    let was_served =
        |version| SERVED.contains(&(kind, version)) || api_version::removal(&Kind::new(kind), version).is_some();
    let (field, fault, fix) = match (current, version, name) {
        (None, Some(version), _) if kind == NO_KIND && is_misspelt(kind, version) => {
            ("apiVersion", "it has no kind".into(), "Add kind.".into())
        }
        (None, Some(version), _) if is_misspelt(kind, version) => {
            let (meant, _) = SERVED.iter().min_by_key(|(known, _)| strsim::levenshtein(known, kind))?;
            ("kind", format!("{version} has no such kind"), format!("Write kind: {meant}, if that was meant."))
        }
        (Some(current), None, Some(_)) => {
            ("kind", "it has no apiVersion".into(), format!("Add apiVersion: {current}."))
        }
        (Some(current), Some(version), _) if !was_served(version) => {
            ("apiVersion", format!("{version} has no such kind"), format!("Write apiVersion: {current}."))
        }
        (Some(_), Some(_), None) => ("kind", "it has no name".into(), "Add metadata.name.".into()),
        (Some(_), Some(_), Some(_)) if Kind::new(kind).is_scalable() => {
            let fault = format!("replicas cannot be {}", refused_count(object.path("spec.replicas"))?);
            ("spec.replicas", fault, "Write a whole number of 0 or more, without quotes.".into())
        }
        _ => return None,
    };
    let (place, key) = (object.path(field), field.trim_start_matches("spec."));
    let origin = Origin::new(source, place.line(), &format!("{key}: {}", place.text()?));
    let id = ObjectRef::new(Kind::new(kind), metadata.at("namespace").text(), name.unwrap_or_default());
    let finding = MANIFEST_INVALID.finding(&id, format!("The API server will refuse this {kind}: {fault}."));
    Some(finding.cite(origin).fix(Fix::new(fix)))
}

/// As it is written.
fn refused_count(count: Cursor<'_>) -> Option<String> {
    match &count.node()?.value {
        Value::Text(text) if is_placeholder(text) || text.contains(char::is_uppercase) => None,
        Value::Text(text) => Some(format!("\"{text}\"")),
        _ => count.text().filter(|_| count.parse::<i32>() < Some(0)).map(str::to_owned),
    }
}

/// With a spec, the groups `apps` and `autoscaling` have no other kinds.
fn is_misspelt(kind: &str, version: &str) -> bool {
    version.starts_with("apps/") || (version.starts_with("autoscaling/") && kind != "Scale")
}
