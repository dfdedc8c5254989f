//! Nearly all of a body is metadata, a pod template and managed fields. To search for their end is many times faster
//! than to parse up to it, and is sure in a record that is laid out as the API server writes it.

use std::sync::LazyLock;

use itertools::Itertools;
use memchr::memmem::Finder;

use super::native::{BEFORE_REQUEST, BEFORE_RESPONSE, glued_record, is_native};

/// The API server's own order of keys, for the kinds whose spec starts with the count.
const COUNTED: [&str; 4] = [
    r#"{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"#,
    r#"{"kind":"ReplicaSet","apiVersion":"apps/v1","metadata":{"#,
    r#"{"kind":"StatefulSet","apiVersion":"apps/v1","metadata":{"#,
    r#"{"kind":"Scale","apiVersion":"autoscaling/v1","metadata":{"#,
];
const HPA: &str = r#"{"kind":"HorizontalPodAutoscaler","apiVersion":"autoscaling/"#;

/// None can occur inside a string, where quotes are escaped.
struct Marks {
    request: Finder<'static>,
    response: Finder<'static>,
    after_bodies: Finder<'static>,
    /// Follows the name and the resource version.
    after_identity: Finder<'static>,
    managed_fields: Finder<'static>,
    spec: Finder<'static>,
}

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks {
    request: Finder::new(BEFORE_REQUEST),
    response: Finder::new(BEFORE_RESPONSE),
    after_bodies: Finder::new(r#","requestReceivedTimestamp":"#),
    after_identity: Finder::new(r#","creationTimestamp":"#),
    managed_fields: Finder::new(r#","managedFields":["#),
    spec: Finder::new(r#"},"spec":{"#),
});

/// The record with only the identity and the count of a workload in it, or with an HPA once. `None` where there is any
/// doubt.
pub fn abridged(record: &str) -> Option<String> {
    if !is_native(record.as_bytes()) {
        return None;
    }
    let (before, response) = split_at_only(record, &MARKS.response)?;
    let (key, response) = response.split_at(MARKS.response.needle().len());
    let is_hpa = response.starts_with(HPA);
    if !(is_hpa || is_counted(response)) || glued_record(record.as_bytes()).is_some() {
        return None;
    }
    let (response, tail) = split_at_only(response, &MARKS.after_bodies)?;
    let (head, request) = before.split_at(MARKS.request.find(before.as_bytes())? + MARKS.request.needle().len());
    // A patch is logged as its sender wrote it.
    let is_patch = head.contains(r#""verb":"patch""#);
    let request = match request {
        _ if !is_patch && is_counted(request) => ["{", count(metadata_and_spec(request)?.1)?, "}}"],
        _ if !is_patch && request.starts_with(HPA) => ["{}", "", ""],
        _ => [request, "", ""],
    };
    let (metadata, spec) = metadata_and_spec(response)?;
    let response = if is_hpa {
        [until(metadata, &MARKS.managed_fields), "},", spec, ""]
    } else {
        [until(metadata, &MARKS.after_identity), "},", count(spec)?, "}}"]
    };
    Some([&[head][..], &request, &[key], &response, &[tail]].concat().concat())
}

fn is_counted(body: &str) -> bool {
    COUNTED.iter().any(|start| body.starts_with(start))
}

fn split_at_only<'a>(text: &'a str, mark: &Finder<'_>) -> Option<(&'a str, &'a str)> {
    Some(text.split_at(mark.find_iter(text.as_bytes()).exactly_one().ok()?))
}

fn until<'a>(text: &'a str, mark: &Finder<'_>) -> &'a str {
    &text[..mark.find(text.as_bytes()).unwrap_or(text.len())]
}

/// What stands before and after the `},` that ends the metadata.
fn metadata_and_spec(body: &str) -> Option<(&str, &str)> {
    let (metadata, spec) = body.split_at(MARKS.spec.find(body.as_bytes())?);
    Some((metadata, &spec["},".len()..]))
}

/// `"spec":{"replicas":3`
fn count(spec: &str) -> Option<&str> {
    const START: &str = r#""spec":{"replicas":"#;
    Some(&spec[..START.len() + spec.strip_prefix(START)?.find([',', '}'])?])
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMED: &str = r#"{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"name":"web""#;

    fn long() -> String {
        format!(
            r#"{NAMED},"creationTimestamp":"t","labels":{{}}}},"spec":{{"replicas":3,"template":{{}}}},"status":{{}}}}"#
        )
    }

    fn record(verb: &str, request: &str, response: &str) -> String {
        format!(
            r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","verb":"{verb}","requestObject":{request},"responseObject":{response},"requestReceivedTimestamp":"t"}}"#
        )
    }

    #[test]
    fn the_count_and_a_patch_stay() {
        let (long, short) = (long(), format!(r#"{NAMED}}},"spec":{{"replicas":3}}}}"#));
        assert_eq!(
            abridged(&record("update", &long, &long)),
            Some(record("update", r#"{"spec":{"replicas":3}}"#, &short))
        );
        assert_eq!(abridged(&record("patch", &long, &long)), Some(record("patch", &long, &short)));
    }

    #[test]
    fn an_hpa_stays_once_without_its_managed_fields() {
        let hpa = |more: &str| format!(r#"{HPA}v2","metadata":{{"name":"web"{more}}},"spec":{{}},"status":{{}}}}"#);
        let long = hpa(r#","managedFields":[{}]"#);
        assert_eq!(abridged(&record("update", &long, &long)), Some(record("update", "{}", &hpa(""))));
    }

    #[test]
    fn doubt_leaves_the_record_whole() {
        let whole = record("update", &long(), &long());
        let cut = &whole[..whole.find(r#""template""#).unwrap()];
        let forged = record("patch", r#"{"responseObject":{},"responseObject":{}}"#, &long());
        for text in [[cut, &whole].concat(), forged, whole[..whole.len() - 1].to_owned()] {
            assert_eq!(abridged(&text), None, "{text}");
        }
    }
}
