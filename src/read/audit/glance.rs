//! The verb and the URI of an audit record, found without parsing it. Any doubt about them gives no glance at all.

use std::borrow::Cow;
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::caller;
use super::native::{NATIVE_START, NativeLine, glued_record, is_native};
use super::request::Request;
use super::shapes::{self, Shape};

pub struct Glance<'a> {
    verb: &'a [u8],
    /// Without the query. Empty for a request that is plainly of no interest.
    path: Cow<'a, [u8]>,
}

impl<'a> Glance<'a> {
    const ROUTINE: Self = Self { verb: b"", path: Cow::Borrowed(b"") };

    pub fn at(record: &'a [u8]) -> Option<Self> {
        if !is_native(record) {
            return Self::at_wrapped(record);
        }
        glued_record(record).is_none().then(|| Self::at_line(NativeLine(record)))?
    }

    pub fn at_line(NativeLine(line): NativeLine<'a>) -> Option<Self> {
        Self::at_native(line).or_else(|| Self::at_wrapped(line))
    }

    /// A record that is laid out exactly as the API server writes it has both in its first bytes.
    fn at_native(line: &'a [u8]) -> Option<Self> {
        const UUID_BYTES: usize = 36;
        let rest = line.get(NATIVE_START.len()..)?;
        let rest = rest.strip_prefix(b"Metadata").or_else(|| rest.strip_prefix(b"Request"))?;
        let rest = rest.strip_prefix(b"Response").unwrap_or(rest);
        let rest = rest.strip_prefix(br#"","auditID":""#)?.get(UUID_BYTES..)?.strip_prefix(br#"","stage":""#)?;
        let rest = rest.strip_prefix(b"ResponseComplete").or_else(|| Some(until_quote(rest)?.1))?;
        let (uri, rest) = until_quote(rest.strip_prefix(br#"","requestURI":""#)?)?;
        let rest = rest.strip_prefix(br#"","verb":""#)?;
        let is_read = rest.starts_with(b"get\"") || rest.starts_with(b"list\"") || rest.starts_with(b"watch\"");
        if is_read || ROUTINE_PATHS.iter().any(|start| uri.starts_with(start)) {
            return Some(Self::ROUTINE);
        }
        let (verb, rest) = until_quote(rest)?;
        let is_by_controller = || {
            let (user, _) = until_quote(rest.strip_prefix(br#"","user":{"username":""#)?)?;
            Some(caller::tends_pods(str::from_utf8(user).ok()?, ""))
        };
        let in_namespace = uri.strip_prefix(b"/api/v1/namespaces/").and_then(|path| path.get(path.find_byte(b'/')?..));
        let is_routine = in_namespace.is_some_and(|path| path.starts_with(b"/pods/"))
            && (verb == b"patch" || verb == b"delete" && is_by_controller() == Some(true));
        if is_routine { Some(Self::ROUTINE) } else { Self::new(verb, uri) }
    }

    /// In any envelope, spacing or order of keys, if the text holds one record and has each key once.
    fn at_wrapped(record: &'a [u8]) -> Option<Self> {
        static KEYS: LazyLock<[[Finder<'_>; 2]; 3]> =
            LazyLock::new(|| Shape::ALL.map(|shape| shape.uri_and_verb_fields().map(Finder::new)));
        let (_, shape) = super::first_mention(record).filter(|(start, _)| !may_have_company(record, *start))?;
        let [uri_key, verb_key] = &KEYS[shape as usize];
        let (uri, verb) = (only_value(record, uri_key)?, only_value(record, verb_key)?);
        if shape == Shape::Google {
            let uri = shapes::google_path(str::from_utf8(uri).ok()?);
            let Glance { path, .. } = Glance::new(b"", uri.as_bytes())?;
            return Some(Self {
                verb: shapes::verb_of_method(verb.to_str().ok()?.strip_prefix("io.k8s.")?).as_bytes(),
                path: path.into_owned().into(),
            });
        }
        Self::new(verb, uri)
    }

    fn new(verb: &'a [u8], uri: &'a [u8]) -> Option<Self> {
        let mut path = Cow::from(&uri[..memchr::memchr(b'?', uri).unwrap_or(uri.len())]);
        if memchr::memchr2(b'\\', b'%', &path).is_some() {
            // Azure escapes slashes. Any other escape is left to the parser.
            let is_slash = |after: &[u8]| matches!(after, [] | [b'/', ..]);
            if path.contains(&b'%') || !path.split_str("\\").skip(1).all(is_slash) {
                return None;
            }
            path.to_mut().retain(|byte| *byte != b'\\');
        }
        (verb.iter().all(u8::is_ascii_alphabetic) && path.starts_with(b"/")).then_some(Self { verb, path })
    }

    /// Quicker than to take the path apart, and errs only towards yes.
    pub fn may_be_in(&self, namespace: &Finder<'_>) -> bool {
        static ANY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("/namespaces/"));
        ANY.find(&self.path).is_none_or(|start| self.path[start + ANY.needle().len()..].starts_with(namespace.needle()))
    }

    /// Whether `judge` accepts the request, or it is not text.
    pub fn with_request(&self, judge: impl FnOnce(&Request<'_>) -> bool) -> bool {
        !self.path.is_empty()
            && match (self.verb.to_str(), self.path.to_str()) {
                (Ok(verb), Ok(path)) => judge(&Request::new(verb, path)),
                _ => true,
            }
    }
}

/// Heartbeats, which every leader and every node writes every few seconds, and events.
const ROUTINE_PATHS: [&[u8]; 3] = [b"/apis/coordination.k8s.io/", b"/api/v1/nodes/", b"/apis/events.k8s.io/"];

fn until_quote(text: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr(b'"', text).map(|quote| text.split_at(quote))
}

/// A record in a list, or between tabs, may have a log line beside it. One that is cut must be reported.
fn may_have_company(record: &[u8], first_mention: usize) -> bool {
    memchr::memchr(b'[', &record[..first_mention]).is_some()
        || memchr::memchr(b'\t', record).is_some()
        || record.trim_ascii_end().ends_with(b"]")
}

/// The text after the only `KEY:`, in YAML or in JSON that is quoted any number of times.
fn only_value<'a>(record: &'a [u8], key: &Finder<'_>) -> Option<&'a [u8]> {
    let is_quoting = |c: char| matches!(c, '\\' | '"' | ' ');
    let mut values = key.find_iter(record).filter_map(|start| {
        let after = record[start + key.needle().len()..].trim_start_with(is_quoting);
        Some(after.strip_prefix(b":")?.trim_start_with(|c| c == ' ' || c == '\\'))
    });
    let value = values.next().filter(|_| values.next().is_none())?;
    let value = value.strip_prefix(b"\"").unwrap_or(value);
    let value = value[..value.find_byteset(b"\"\r\n")?].trim_end_with(|c| c == '\\');
    Some(value).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_scale_of_web(record: &str) -> Option<bool> {
        let is_it = |request: &Request<'_>| {
            (request.verb, request.name, request.subresource) == ("patch", Some("web"), Some("scale"))
        };
        Glance::at(record.as_bytes()).map(|glance| glance.with_request(is_it))
    }

    #[test]
    fn sees_through_envelopes() {
        for record in [
            r#"{"auditID": "1", "verb" : "patch", "requestURI": "/apis/apps/v1/namespaces/a/deployments/web/scale?x"}"#,
            r#"{"log":"{\"auditID\":\"1\",\"requestURI\":\"\/apis\/apps\/v1\/namespaces\/a\/deployments\/web\/scale\",\"verb\":\"patch\"}"}"#,
            "protoPayload:\n  methodName: io.k8s.apps.v1.deployments.scale.patch\n  resourceName: apps/v1/namespaces/a/deployments/web/scale\n",
        ] {
            assert_eq!(is_scale_of_web(record), Some(true), "{record}");
        }
    }

    #[test]
    fn leaves_doubt_to_the_parser() {
        for record in [
            r#"{"auditID":"1","requestObject":{"verb":"get"},"verb":"patch","requestURI":"/api/v1/pods"}"#,
            r#"{"auditID":"1","verb":"patch","requestURI":"/apis/apps/v1/namespaces/\u0061/deployments/web/scale"}"#,
            r#"{"auditID":"1","verb":"\u0070atch","requestURI":"/api/v1/pods"}"#,
            r#"{"events":[{"auditID":"1","verb":"get","requestURI":"/api/v1/pods"},{"message":"I0102"}]}"#,
            r#"{"kind":"Widget","spec":{"verb":"get","requestURI":"/api/v1/pods"}}"#,
        ] {
            assert_eq!(is_scale_of_web(record), None, "{record}");
        }
    }
}
