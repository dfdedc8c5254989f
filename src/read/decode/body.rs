//! What a request's and a response's bodies say of `spec.replicas`.

use crate::base::tree::{Cursor, Value};
use crate::objects::{Part, Requested, Verb};

/// AKS puts a string in the place of a body that is too big, and an error's response is a Status.
pub fn object(body: Cursor<'_>) -> Option<Cursor<'_>> {
    let is_status = body.at("kind").text() == Some("Status");
    (matches!(body.node()?.value, Value::Map(_)) && !is_status).then_some(body)
}

/// The count that a whole object has. A Scale omits a zero.
pub fn count(body: Cursor<'_>, part: Part) -> Option<i32> {
    let replicas = object(body)?.path("spec.replicas");
    if part == Part::Scale && !replicas.exists() { Some(0) } else { replicas.parse() }
}

/// A server-side apply sends a whole manifest, and any other patch only what changes.
pub fn is_manifest(patch: Cursor<'_>) -> bool {
    patch.at("apiVersion").exists() && patch.at("kind").exists()
}

/// Of an entry of `managedFields`.
pub fn owns_replicas(entry: Cursor<'_>) -> bool {
    entry.path("fieldsV1.f:spec.f:replicas").exists()
}

pub fn requested(body: Cursor<'_>, verb: Verb, part: Part) -> Requested {
    if verb == Verb::Delete || matches!(part, Part::Status | Part::Eviction) {
        return Requested::Untouched;
    }
    let requested = match (body.node().map(|node| &node.value), verb) {
        (Some(Value::List(_)), _) => body.items().filter_map(operation).last().unwrap_or(Requested::Untouched),
        (Some(Value::Map(_)), Verb::Create | Verb::Update) => {
            count(body, part).map_or(Requested::Untouched, Requested::Set)
        }
        (Some(Value::Map(_)), _) if is_logged(body) => merged(body.at("spec")),
        _ => Requested::Unknown,
    };
    if part == Part::Scale && requested == Requested::Removed { Requested::Set(0) } else { requested }
}

fn merged(spec: Cursor<'_>) -> Requested {
    match spec.entries().find(|(key, _)| *key == "replicas").map(|(_, value)| value) {
        Some(value) if matches!(value.node().map(|node| &node.value), Some(Value::Null)) => Requested::Removed,
        Some(value) => set_to(value),
        None => Requested::Untouched,
    }
}

/// One step of a JSON patch, if it touches the count.
fn operation(step: Cursor<'_>) -> Option<Requested> {
    let count = way_to_count(step.at("path"))?.iter().fold(step.at("value"), |value, key| value.at(key));
    match step.at("op").text()? {
        "add" | "replace" if count.exists() => Some(set_to(count)),
        "add" | "replace" | "remove" => Some(Requested::Removed),
        "test" => None,
        _ => Some(Requested::Unknown),
    }
}

fn set_to(count: Cursor<'_>) -> Requested {
    count.parse().map_or(Requested::Unknown, Requested::Set)
}

/// GKE may log a patch's type and nothing else.
pub fn is_logged(patch: Cursor<'_>) -> bool {
    patch.entries().any(|(key, _)| key != "@type")
}

/// The keys that lead on from a JSON pointer to the count, if that lies under it.
pub fn way_to_count(path: Cursor<'_>) -> Option<&'static [&'static str]> {
    const WHOLE_WAY: &[&str] = &["spec", "replicas"];
    let taken = ["", "/spec", "/spec/replicas"].iter().position(|pointer| Some(*pointer) == path.text())?;
    Some(&WHOLE_WAY[taken..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::json;

    #[test]
    fn every_kind_of_body() {
        use Requested::{Removed, Set, Unknown, Untouched};
        for (body, verb, part, expected) in [
            (r#"{"spec":{"replicas":0}}"#, Verb::Patch, Part::Scale, Set(0)),
            (r#"{"kind":"Scale","spec":{}}"#, Verb::Update, Part::Scale, Set(0)),
            (r#"{"spec":{}}"#, Verb::Patch, Part::Scale, Untouched),
            (r#"{"spec":{"replicas":null}}"#, Verb::Patch, Part::Main, Removed),
            (r#"{"spec":{"replicas":null}}"#, Verb::Patch, Part::Scale, Set(0)),
            (r#"{"metadata":{"annotations":{"a":"{\"replicas\":9}"}}}"#, Verb::Patch, Part::Main, Untouched),
            (r#"[{"op":"test","path":"/spec/replicas","value":2}]"#, Verb::Patch, Part::Main, Untouched),
            (r#"[{"op":"replace","path":"/spec/replicas","value":5}]"#, Verb::Patch, Part::Main, Set(5)),
            (r#"[{"op":"replace","path":"/spec","value":{"paused":true}}]"#, Verb::Patch, Part::Main, Removed),
            (r#"[{"op":"remove","path":"/spec/replicas"}]"#, Verb::Patch, Part::Main, Removed),
            (r#""skipped-too-big-size-object""#, Verb::Update, Part::Scale, Unknown),
            (r#"{"@type":"k8s.io/Patch"}"#, Verb::Patch, Part::Main, Unknown),
        ] {
            let (node, _) = json::first_value(body, 1).unwrap();
            assert_eq!(requested(node.cursor(), verb, part), expected, "{body}");
        }
    }
}
