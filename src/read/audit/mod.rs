//! Audit records to [`Write`]s: one small value for each request that bears on a count, and no bodies.

mod abridge;
mod caller;
mod glance;
mod native;
mod refusal;
mod request;
mod shapes;
mod sightings;
mod worth;
mod write;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use jiff::Timestamp;

pub(super) use abridge::abridged;
pub(super) use caller::Callers;
pub(super) use glance::Glance;
pub(super) use native::{glued_record, native_line};
pub use refusal::PodRefusal;
pub(super) use refusal::may_be_refusal;
use request::Request;
use shapes::Shape;
pub(super) use sightings::{FirstSightings, completed};
use worth::Worth;
pub use write::webhook_that_scaled;

use self::native::{BEFORE_REQUEST, BEFORE_RESPONSE};
use super::decode::meta::text;
use super::envelope::Context;
use super::harvest::Harvest;
use super::{Native, json, reshape};
use crate::base::tree::{Cursor, Node};
use crate::base::{Kind, Moment, Source, instant};
use crate::evidence::Collector;
use crate::objects::{Outcome, Verb, Write};

/// Whether only audit records have this field.
pub(super) fn is_telling_field(key: &str) -> bool {
    Shape::ALL.iter().any(|shape| shape.telling_field() == key)
        || matches!(key, "requestURI" | "RequestUri" | "objectRef" | "ObjectRef")
}

pub(super) fn is_record(record: Cursor<'_>) -> bool {
    record.node().is_some_and(|node| node.entries().iter().any(|(key, _)| is_telling_field(key)))
}

/// Whether some text, in any envelope, seems to hold an audit record.
pub(super) fn is_mentioned(text: &[u8]) -> bool {
    first_mention(text).is_some()
}

/// Where a field that tells the shape of a record first stands.
fn first_mention(text: &[u8]) -> Option<(usize, Shape)> {
    static FIELDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let fields = Shape::ALL.map(Shape::telling_field);
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(fields).expect("the fields are few and short")
    });
    FIELDS.find(text).map(|found| (found.start(), Shape::ALL[found.pattern().as_usize()]))
}

pub(super) fn legacy(line: &str, context: Context<'_>, harvest: &mut Harvest) {
    record(shapes::from_legacy(line), context, harvest);
}

/// A record that was cut inside its bodies, as CloudWatch cuts long ones, still says who asked for what. Its own
/// times are at its end, so the envelope must have one.
pub(super) fn salvage(text: &str, context: Context<'_>, harvest: &mut Harvest) {
    let body = text.find(BEFORE_REQUEST).or_else(|| text.find(BEFORE_RESPONSE));
    let ends = [text.find(BEFORE_RESPONSE), body].into_iter().flatten().filter(|_| context.time.is_some());
    for start in ends.map(|end| format!("{}}}", &text[..end])) {
        if let Ok((node, _)) = json::first_value(&start, 0) {
            return record(node, context, harvest);
        }
    }
}

pub(super) fn record(record: Node<'_>, context: Context<'_>, harvest: &mut Harvest) {
    let service = record.cursor().path("protoPayload.serviceName").text();
    if service.is_some_and(|service| service != "k8s.io") {
        return;
    }
    let mut node = shapes::native(record);
    let time_at = |key| node.cursor().at(key).text().and_then(instant::parse);
    let received = time_at("requestReceivedTimestamp");
    let time = time_at("stageTimestamp").or(received).or(context.time);
    if is_known_status(node.cursor(), time, context) {
        return;
    }
    shapes::parse_nested(&mut node);
    name_bodies(&mut node);
    let record = node.cursor();
    let request = request_of(record);
    let has_target = !request.resource.is_empty() || record.at("requestURI").exists();
    if !(has_target && request.verb.starts_with(char::is_alphabetic)) {
        return context.skip("an audit record without a verb, or with neither a URI nor an objectRef", harvest);
    }
    let out = harvest.of(context.cluster);
    out.cover(Source::AuditLog, time);
    if !context.stream.sieve.is_none_or(|sieve| sieve.is_in_scope(request.namespace)) {
        return;
    }
    let refusal = (request.resource == "pods").then(|| PodRefusal::of(record)).flatten();
    if refusal.is_none() && !request.may_matter() {
        return;
    }
    let Some(time) = time else {
        return context.skip("an audit record whose time is missing, or has day and month in doubt", harvest);
    };
    let is_kept = match refusal {
        Some(refusal) => {
            refusal.said(Moment::dated(time)).record(context.stream.source, Some(context.line), out);
            true
        }
        None => write::decode(record, &request, time, received, context)
            .is_some_and(|write| keep(write, &request, context, out)),
    };
    if is_kept && context.is_tapped() {
        for (key, time) in [("stageTimestamp", Some(time)), ("requestReceivedTimestamp", received)] {
            if let Some(time) = time {
                reshape::set(&mut node, key, reshape::text(time.to_string()));
            }
        }
        context.tap(Native::Audit(&node));
    }
}

fn keep(write: Write, request: &Request<'_>, context: Context<'_>, out: &mut Collector) -> bool {
    match worth::of(&write, context.stream.job.options.query) {
        Worth::Kept => {
            if (write.verb, write.outcome) == (Verb::Create, Outcome::Done) && write.result.is_some() {
                context.stream.job.sightings.note_creation(context.cluster, request, write.time);
            }
            out.writes.push(write);
            true
        }
        Worth::KeptIfFirst => context.stream.job.sightings.offer(context.cluster, request, write),
        Worth::Nothing => false,
    }
}

/// A table holds the bodies as text, which need not be parsed for a status that tells nothing new.
fn is_known_status(record: Cursor<'_>, time: Option<Timestamp>, context: Context<'_>) -> bool {
    let body = record.at("responseObject").text().filter(|body| body.starts_with('{'));
    context.stream.sieve.zip(body).is_some_and(|(sieve, body)| {
        sieve.sightings.has_earlier(context.cluster, &request_of(record), || time, body.as_bytes())
    })
}

/// Elastic's pipeline removes `metadata` from the bodies, without which an HPA cannot be decoded.
fn name_bodies(record: &mut Node<'_>) {
    let Some(name) = text(record.cursor().path("objectRef.name")) else { return };
    let bodies = reshape::entries_mut(record).into_iter().flatten().filter(|(key, _)| key.ends_with("Object"));
    for (_, body) in bodies.filter(|(_, body)| body.cursor().path("spec.scaleTargetRef").exists()) {
        if !body.cursor().at("metadata").exists() {
            reshape::set(body, "metadata", reshape::map([("name", Some(reshape::text(name.to_string())))]));
        }
    }
}

/// Of the object that a record's request is about.
pub fn kind_of(record: Cursor<'_>) -> Kind {
    request_of(record).kind()
}

/// `objectRef` and the URI say the same, and some exports keep only one. A creation's name may be in its bodies alone.
fn request_of(record: Cursor<'_>) -> Request<'_> {
    let field = |path| record.path(path).text().filter(|text| !text.is_empty());
    let from_uri = Request::new(field("verb").unwrap_or_default(), field("requestURI").unwrap_or_default());
    let name = field("objectRef.name").or(from_uri.name);
    Request {
        group: field("objectRef.apiGroup").unwrap_or(from_uri.group),
        namespace: field("objectRef.namespace").or(from_uri.namespace),
        resource: field("objectRef.resource").unwrap_or(from_uri.resource),
        name: name.or_else(|| field("responseObject.metadata.name")).or_else(|| field("requestObject.metadata.name")),
        subresource: field("objectRef.subresource").or(from_uri.subresource),
        ..from_uri
    }
}
