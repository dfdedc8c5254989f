//! What one audit record says was written, by whom, and with what result.

use std::fmt::Write as _;
use std::hash::BuildHasher;

use jiff::Timestamp;

use super::request::Request;
use crate::base::tree::Cursor;
use crate::base::{Kind, ObjectRef, Origin, Text};
use crate::objects::hpa::Hpa;
use crate::objects::{Form, Meta, Outcome, Part, Requested, Verb, Write};
use crate::read::decode::meta::text;
use crate::read::decode::{self, Provenance, body};
use crate::read::envelope::Context;
use crate::read::json;

pub fn decode(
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
    write.origin.excerpt = Origin::shorten(&excerpt(&write, request));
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
    annotations.entries().find_map(|(key, note)| webhook_that_scaled(key, note))
}

/// The webhook that an audit annotation names, if it notes a patch of the count.
pub fn webhook_that_scaled(key: &str, note: Cursor<'_>) -> Option<Text> {
    let note = note.text().filter(|note| key.get(6..13) == Some("webhook") && note.contains("/spec/replicas"))?;
    text(json::first_value(note, 0).ok()?.0.cursor().at("webhook"))
}

fn hpa(object: Cursor<'_>, write: &Write) -> Option<Hpa> {
    let provenance = Provenance { form: Some(Form::Observed), ..Provenance::new(&write.origin.source) };
    let meta = decode::meta::without_outline(object.node()?, Kind::Hpa, object.at("apiVersion").text(), provenance)?;
    Some(decode::hpa::hpa(Meta { id: write.subject.clone(), origin: write.origin.clone(), ..meta }, object))
}

/// `patch deployments/web/scale by ana: replicas 0`
fn excerpt(write: &Write, request: &Request<'_>) -> String {
    let mut words = String::with_capacity(160);
    words.extend([request.verb, " ", request.resource, "/", &write.subject.name]);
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
