//! Audit records to [`Write`]s: one small value for each request that bears on a count, and no bodies.

mod body;
mod caller;
mod glance;
mod request;
mod shapes;
mod sightings;

use std::fmt::Write as _;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::Finder;

pub(super) use caller::Callers;
pub(super) use glance::{Glance, glued_record};
use request::Request;
pub(super) use sightings::FirstSightings;

use super::decode::meta::text;
use super::decode::{self, Provenance};
use super::envelope::{Context, time};
use super::harvest::Harvest;
use super::{Native, json, reshape};
use crate::base::tree::{Cursor, Node};
use crate::base::{Kind, ObjectRef, Origin, Source, Text};
use crate::objects::hpa::Hpa;
use crate::objects::{Form, Meta, Outcome, Part, Requested, Verb, Write};

/// Whether only audit records have this field.
pub(super) fn is_telling_field(key: &str) -> bool {
    matches!(key, "auditID" | "AuditId" | "requestURI" | "RequestUri" | "objectRef" | "ObjectRef" | "protoPayload")
}

pub(super) fn is_record(record: Cursor<'_>) -> bool {
    record.node().is_some_and(|node| node.entries().iter().any(|(key, _)| is_telling_field(key)))
}

/// Whether some text, in any envelope, seems to hold an audit record.
pub(super) fn is_mentioned(text: &[u8]) -> bool {
    first_mention(text).is_some()
}

fn first_mention(text: &[u8]) -> Option<usize> {
    static FIELDS: LazyLock<[Finder<'_>; 3]> =
        LazyLock::new(|| ["auditID", "protoPayload", "AuditId"].map(Finder::new));
    FIELDS.iter().find_map(|field| field.find(text))
}

pub(super) fn legacy(line: &str, context: Context<'_>, harvest: &mut Harvest) {
    record(shapes::from_legacy(line), context, harvest);
}

/// A record that was cut inside its bodies, as CloudWatch cuts long ones, still says who asked for what. Its own
/// times are at its end, so the envelope must have one.
pub(super) fn salvage(text: &str, context: Context<'_>, harvest: &mut Harvest) {
    let body = text.find(r#","requestObject":"#).or_else(|| text.find(r#","responseObject":"#));
    let ends = [text.find(r#","responseObject":"#), body].into_iter().flatten().filter(|_| context.time.is_some());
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
    name_bodies(&mut node);
    let record = node.cursor();
    let time_at = |key| record.at(key).text().and_then(time::parse);
    let received = time_at("requestReceivedTimestamp");
    let time = time_at("stageTimestamp").or(received).or(context.time);
    let request = request_of(record);
    let has_target = !request.resource.is_empty() || record.at("requestURI").exists();
    if !(has_target && request.verb.starts_with(char::is_alphabetic)) {
        return context.skip("an audit record without a verb, or with neither a URI nor an objectRef", harvest);
    }
    let out = harvest.of(context.cluster);
    out.cover(Source::AuditLog, time);
    if !context.stream.sieve.is_none_or(|sieve| sieve.is_in_scope(request.namespace)) || !request.may_matter() {
        return;
    }
    let Some(time) = time else {
        return context.skip("an audit record whose time is missing, or has day and month in doubt", harvest);
    };
    let Some(write) = write(record, &request, time, received, context) else { return };
    let is_kept = match worth(&write, context) {
        Worth::Kept => {
            out.writes.push(write);
            true
        }
        Worth::KeptIfFirst => context.stream.job.sightings.offer(context.cluster, &request, write),
        Worth::Nothing => false,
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

fn write(
    record: Cursor<'_>,
    request: &Request<'_>,
    time: Timestamp,
    received: Option<Timestamp>,
    context: Context<'_>,
) -> Option<Write> {
    let (sent, answer) = (record.at("requestObject"), record.at("responseObject"));
    let code = record.path("responseStatus.code").parse();
    let (part, outcome) = (request.part()?, outcome(record, request, code));
    let verb = match request.writing_verb()? {
        Verb::Patch if body::is_manifest(sent) || request.parameter("force").is_some() => Verb::Apply,
        verb => verb,
    };
    let stored = body::object(answer).filter(|_| verb != Verb::Delete && part != Part::Eviction);
    // A status is written as the whole object, so its request shows the count too.
    let shown = stored.or_else(|| body::object(sent).filter(|_| part == Part::Status && verb == Verb::Update));
    let subject = ObjectRef::new(request.kind(), request.namespace, request.name?);
    let mut write = Write {
        subject_uid: text(answer.path("metadata.uid").or(record.path("objectRef.uid"))),
        time,
        request: identity(record, received, time),
        verb: if code == Some(201) && part == Part::Main { Verb::Create } else { verb },
        part,
        outcome,
        caller: context.stream.job.callers.of(record, request),
        requested: body::requested(sent, verb, part),
        result: shown.and_then(|object| body::count(object, part)),
        resource_version: stored.and_then(|object| object.path("metadata.resourceVersion").parse()),
        mutated_by: mutating_webhook(record.at("annotations")),
        hpa: None,
        origin: Origin::new(context.stream.source, Some(context.line), ""),
        subject,
    };
    write.origin = write.origin.saying(&excerpt(&write, request));
    if write.subject.kind == Kind::Hpa && outcome == Outcome::Done {
        let whole = shown.or_else(|| body::object(sent).filter(|_| matches!(verb, Verb::Create | Verb::Update)));
        write.hpa = whole.and_then(|object| hpa(object, &write)).map(Box::new);
    }
    Some(write)
}

fn outcome(record: Cursor<'_>, request: &Request<'_>, code: Option<u16>) -> Outcome {
    let options = record.at("requestObject");
    let is_dry_run = request.parameter("dryRun").is_some_and(|value| !value.is_empty())
        || options.at("dryRun").or(options.path("deleteOptions.dryRun")).items().next().is_some();
    let is_complete = record.at("stage").text().is_none_or(|stage| stage == "ResponseComplete");
    match code {
        Some(code @ 400..500) => Outcome::Refused(code),
        _ if is_dry_run => Outcome::DryRun,
        Some(200..300) if is_complete => Outcome::Done,
        // A query may have left the status out.
        None if body::object(record.at("responseObject")).is_some() => Outcome::Done,
        _ => Outcome::Unknown,
    }
}

/// A client may choose its audit ID, so the time counts too: to the second, as some exports round it.
fn identity(record: Cursor<'_>, received: Option<Timestamp>, time: Timestamp) -> u64 {
    let hasher = foldhash::quality::FixedState::default();
    match record.at("auditID").text() {
        Some(id) => hasher.hash_one((id, received.map(Timestamp::as_second))),
        None => hasher.hash_one((received.unwrap_or(time), record.path("user.username").text())),
    }
}

/// The first webhook whose patch touched the count.
fn mutating_webhook(annotations: Cursor<'_>) -> Option<Text> {
    let mut patches = annotations.node()?.entries().iter().filter(|(key, _)| key.get(6..13) == Some("webhook"));
    patches.find_map(|(_, note)| {
        let note = note.cursor().text().filter(|note| note.contains("/spec/replicas"))?;
        text(json::first_value(note, 0).ok()?.0.cursor().at("webhook"))
    })
}

fn hpa(object: Cursor<'_>, write: &Write) -> Option<Hpa> {
    let provenance = Provenance { form: Some(Form::Observed), ..Provenance::new(&write.origin.source) };
    let meta = decode::meta::decode(object.node()?, Kind::Hpa, object.at("apiVersion").text(), provenance)?;
    Some(decode::hpa::hpa(
        Meta { id: write.subject.clone(), origin: write.origin.clone(), outline: None, ..meta },
        object,
    ))
}

/// `patch deployments/web/scale by ana: replicas 0`
fn excerpt(write: &Write, request: &Request<'_>) -> String {
    let mut words = format!("{} {}/{}", request.verb, request.resource, write.subject.name);
    words.extend(request.subresource.into_iter().flat_map(|subresource| ["/", subresource]));
    words.extend([" by ", &write.caller.user]);
    // Writing to a string cannot fail.
    let _ = match (write.requested, write.result) {
        (Requested::Set(count), _) | (_, Some(count)) => write!(words, ": replicas {count}"),
        (Requested::Removed, None) => write!(words, ": replicas removed"),
        _ => Ok(()),
    };
    let _ = match write.outcome {
        Outcome::DryRun => write!(words, " (dry run)"),
        Outcome::Refused(code) => write!(words, " (refused: {code})"),
        Outcome::Done | Outcome::Unknown => Ok(()),
    };
    words
}

enum Worth {
    Kept,
    KeptIfFirst,
    Nothing,
}

fn worth(write: &Write, context: Context<'_>) -> Worth {
    let kind = &write.subject.kind;
    let is_kept = match write.part {
        Part::Scale | Part::Eviction => true,
        Part::Status if write.outcome != Outcome::Done => false,
        Part::Status => match &write.hpa {
            Some(hpa) if hpa.current_replicas.unwrap_or(0) != hpa.desired_replicas.unwrap_or(0) => true,
            None if write.result.is_none() => false,
            _ => return Worth::KeptIfFirst,
        },
        Part::Main if *kind == Kind::Pod => {
            !caller::tends_pods(&write.caller.user, write.caller.user_agent.as_deref().unwrap_or_default())
        }
        // Who paused it, or moved its bounds. KEDA itself only adds labels and finalizers.
        Part::Main if *kind == Kind::ScaledObject => !write.caller.user.ends_with("keda-operator"),
        Part::Main if kind.is_scalable() || *kind == Kind::Hpa => true,
        // A custom resource is known to have a count only by its bodies, or by the user's asking about it.
        Part::Main => {
            let asked = &context.stream.job.options.query.type_word;
            let is_asked = matches!(kind, Kind::Other(_)) && asked.as_ref().is_some_and(|word| kind.answers_to(word));
            is_asked || write.result.is_some() || matches!(write.requested, Requested::Set(_))
        }
    };
    if is_kept { Worth::Kept } else { Worth::Nothing }
}
