//! Nearly all of a workload's body is its pod template and its managed fields. To search for their end is many times
//! faster than to parse up to it, and is sure in a record that is laid out as the API server writes it.

use std::sync::LazyLock;

use itertools::Itertools;
use memchr::memmem::Finder;

use super::glance::{glued_record, is_native};

/// The API server's own order of keys, for the kinds whose spec starts with the count.
const WORKLOADS: [&str; 3] = [
    r#"{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"#,
    r#"{"kind":"ReplicaSet","apiVersion":"apps/v1","metadata":{"#,
    r#"{"kind":"StatefulSet","apiVersion":"apps/v1","metadata":{"#,
];

/// None can occur inside a string, where quotes are escaped.
struct Marks {
    request: Finder<'static>,
    response: Finder<'static>,
    after_bodies: Finder<'static>,
    managed_fields: Finder<'static>,
    count: Finder<'static>,
}

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks {
    request: Finder::new(r#","requestObject":"#),
    response: Finder::new(r#","responseObject":"#),
    after_bodies: Finder::new(r#","requestReceivedTimestamp":"#),
    managed_fields: Finder::new(r#","managedFields":["#),
    count: Finder::new(r#"},"spec":{"replicas":"#),
});

/// The record with only the metadata and the count of each workload in it. `None` where there is any doubt.
pub fn abridged(record: &str) -> Option<String> {
    if !is_native(record.as_bytes()) {
        return None;
    }
    let (before, response) = split_at_only(record, &MARKS.response)?;
    let (key, response) = response.split_at(MARKS.response.needle().len());
    if !is_workload(response) || glued_record(record.as_bytes()).is_some() {
        return None;
    }
    let (response, tail) = split_at_only(response, &MARKS.after_bodies)?;
    let (head, request) = before.split_at(MARKS.request.find(before.as_bytes())? + MARKS.request.needle().len());
    // A patch is logged as its sender wrote it.
    let is_rewritten = is_workload(request) && !head.contains(r#""verb":"patch""#);
    let [metadata, count, end] = if is_rewritten { essence(request)? } else { [request, "", ""] };
    let [own_metadata, own_count, own_end] = essence(response)?;
    Some([head, metadata, count, end, key, own_metadata, own_count, own_end, tail].concat())
}

fn is_workload(body: &str) -> bool {
    WORKLOADS.iter().any(|start| body.starts_with(start))
}

fn split_at_only<'a>(text: &'a str, mark: &Finder<'_>) -> Option<(&'a str, &'a str)> {
    Some(text.split_at(mark.find_iter(text.as_bytes()).exactly_one().ok()?))
}

/// The pieces of a body that are kept.
fn essence(body: &str) -> Option<[&str; 3]> {
    let (metadata, spec) = body.split_at(MARKS.count.find(body.as_bytes())?);
    let metadata = &metadata[..MARKS.managed_fields.find(metadata.as_bytes()).unwrap_or(metadata.len())];
    let start = MARKS.count.needle().len();
    Some([metadata, &spec[..start + spec[start..].find([',', '}'])?], "}}"])
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: &str = r#""name":"web","managedFields":[{}]},"spec":{"replicas":3,"template":{}},"status":{}}"#;
    const SHORT: &str = r#""name":"web"},"spec":{"replicas":3}}"#;

    fn record(verb: &str, request: &str, response: &str) -> String {
        let start = WORKLOADS[0];
        format!(
            r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","verb":"{verb}","requestObject":{start}{request},"responseObject":{start}{response},"requestReceivedTimestamp":"t"}}"#
        )
    }

    #[test]
    fn the_count_and_a_patch_stay() {
        assert_eq!(abridged(&record("update", LONG, LONG)), Some(record("update", SHORT, SHORT)));
        assert_eq!(abridged(&record("patch", LONG, LONG)), Some(record("patch", LONG, SHORT)));
    }

    #[test]
    fn doubt_leaves_the_record_whole() {
        let whole = record("update", LONG, LONG);
        let cut = &whole[..whole.find(r#""template""#).unwrap()];
        let forged = record("patch", r#""name":"web"},"responseObject":{}}"#, LONG);
        for text in [[cut, &whole].concat(), forged, whole[..whole.len() - 1].to_owned()] {
            assert_eq!(abridged(&text), None, "{text}");
        }
    }
}
