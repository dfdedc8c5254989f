//! One native record to what may be kept of it.

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Map, Value as Json, json};

use super::shape::{self, Shape};
use super::{allowed, programs};
use crate::base::tree::{Cursor, Node, Value};
use crate::base::{Kind, url};
use crate::evidence::Collector;
use crate::objects::Form;
use crate::objects::nodes::status_id;
use crate::read::audit::PodRefusal;
use crate::read::decode::nodes::status;
use crate::read::decode::{self, Provenance, body};
use crate::read::messages::Said;
use crate::read::saved::{self, PARTIAL, TAG};
use crate::read::text::Item;
use crate::read::{self, Native, json, logs};

/// A line of JSON, or `None` for a record that bears on nothing. `time` is its envelope's.
pub fn record(record: Native<'_>, time: Option<Timestamp>) -> Option<String> {
    let pasted = |tag: &str, shown: Json| format!(r#"{{"{TAG}":"{tag}","shown":{shown}}}"#);
    Some(match record {
        Native::Object(node) => object(node)?.0.to_string(),
        Native::Audit(node) => audit(node.cursor())?.to_string(),
        Native::Decision(node) => timed(allowed::DECISION.copy(node.cursor())?, time).to_string(),
        Native::LogLine(line) => timed(json!({"log": log_line(line)}), time).to_string(),
        Native::Pasted(Item::Object(node, form)) => pasted(saved::tag_of(form), marked_object(node, form)?.0),
        Native::Pasted(Item::Event(said)) => pasted(saved::EVENT_ROW, event_row(said)?),
        Native::Pasted(Item::Status(text)) => autoscaler_status(text)?.to_string(),
        Native::Note(note) => serde_json::to_string(note).ok()?,
    })
}

/// An object or an event, and what it decodes to.
pub fn object(node: &Node<'_>) -> Option<(Json, Collector)> {
    let (mut kept, seen) = marked_object(node, None)?;
    drop_marks(&mut kept);
    Some((kept, seen))
}

/// What it decodes to chooses its allow-list.
fn marked_object(node: &Node<'_>, form: Option<Form>) -> Option<(Json, Collector)> {
    let (document, mut seen) = (node.cursor(), Collector::default());
    decode::document(node, Provenance { form, ..Provenance::new(&"".into()) }, &mut seen);
    if decode::event::is_event(document) {
        return Some((allowed::EVENT.copy(document).filter(|_| !seen.events.is_empty())?, seen));
    }
    let body = seen.objects.iter().find_map(|object| allowed::body_of(object.as_ref()));
    let mut kept = joined(document, [allowed::IDENTITY].into_iter().chain(body));
    for object in &seen.objects {
        programs::restore_settings(object.as_ref(), document, &mut kept);
    }
    // Such an object would pass for a manifest if nothing of its status were kept.
    let is_observed = seen.objects.iter().any(|object| object.meta().form == Form::Observed);
    if form.is_none() && is_observed && !decode::meta::has_server_metadata(document) {
        let status = kept.as_object_mut()?.entry("status").or_insert_with(|| json!({}));
        if let Some(status) = status.as_object_mut() {
            status.insert("redacted".into(), true.into());
        }
    }
    (!seen.objects.is_empty()).then_some((kept, seen))
}

fn joined(document: Cursor<'_>, shapes: impl IntoIterator<Item = Shape>) -> Json {
    let fields = shapes.into_iter().filter_map(|shape| match shape.copy(document)? {
        Json::Object(fields) => Some(fields),
        _ => None,
    });
    fields.flatten().collect::<Map<_, _>>().into()
}

fn timed(mut record: Json, time: Option<Timestamp>) -> Json {
    if let Some((fields, time)) = record.as_object_mut().zip(time) {
        fields.insert("time".into(), json!(time));
    }
    record
}

fn audit(record: Cursor<'_>) -> Option<Json> {
    let mut kept = allowed::AUDIT.copy(record)?;
    if let Some(PodRefusal { pod, text, .. }) = PodRefusal::of(record) {
        kept["responseStatus"]["status"] = PodRefusal::STATUS.into();
        kept["responseStatus"]["message"] = url::masked(text).into();
        kept["requestObject"] = json!({"metadata": {"generateName": pod}});
        drop_marks(&mut kept);
        return Some(kept);
    }
    let is_hpa = read::audit::kind_of(record) == Kind::Hpa;
    let bodies = ["requestObject", "responseObject"].map(|key| Some((key, audit_body(record.at(key), is_hpa)?)));
    let webhooks = Some(shape::map(record.at("annotations"), webhook)).filter(|notes| *notes != json!({}));
    let more = bodies.into_iter().chain([webhooks.map(|notes| ("annotations", notes))]).flatten();
    kept.as_object_mut()?.extend(more.map(|(key, value)| (key.to_owned(), value)));
    drop_marks(&mut kept);
    Some(kept)
}

fn audit_body(body: Cursor<'_>, is_hpa: bool) -> Option<Json> {
    if matches!(body.node()?.value, Value::List(_)) {
        return Some(body.items().filter_map(patch_step).collect());
    }
    if is_hpa && body.path("spec.scaleTargetRef").exists() {
        return Some(joined(body, [allowed::IDENTITY, allowed::POLICY]));
    }
    let kept = allowed::AUDIT_BODY.copy(body)?;
    // A patch that left the count alone must not pass for one that was not logged.
    let has_lost_all = kept == json!({}) && body::is_logged(body);
    Some(if has_lost_all { json!({"spec": {}}) } else { kept })
}

/// Of a JSON patch, if it can reach the count.
fn patch_step(step: Cursor<'_>) -> Option<Json> {
    let shape = match body::way_to_count(step.at("path"))? {
        [] => Shape::Whole,
        [_] => Shape::Fields(&[("replicas", Shape::Whole)]),
        _ => allowed::AUDIT_BODY,
    };
    Some(json!({"op": step.at("op").text()?, "path": step.at("path").text()?, "value": shape.copy(step.at("value"))}))
}

/// A mutating webhook's note holds its whole patch.
fn webhook(key: &str, note: Cursor<'_>) -> Option<Json> {
    let name = read::audit::webhook_that_scaled(key, note)?;
    Some(json!({"webhook": name, "patch": [{"path": "/spec/replicas"}]}).to_string().into())
}

/// Parts that the reader passed over are partial maps, which only pasted records can say.
fn drop_marks(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(drop_marks),
        Json::Object(fields) => {
            fields.remove(PARTIAL);
            fields.values_mut().for_each(drop_marks);
        }
        _ => {}
    }
}

/// A line of text stays whole. In JSON, shippers add fields of their own, so only those that are read stay.
fn log_line(line: &str) -> Json {
    const NAMED: Shape = Shape::Fields(&[("name", Shape::Whole)]);
    const REFERENCE: Shape =
        Shape::Fields(&[("name namespace kind apiVersion uid", Shape::Whole), ("Node NodeClaim", NAMED)]);
    let field = |key: &str, value: Cursor<'_>| {
        let shape = if value.text().is_some() { Shape::Whole } else { REFERENCE };
        shape.copy(value).filter(|_| logs::fields::is_read(key))
    };
    match json::first_value(line, 0) {
        Ok((node, "")) if !node.entries().is_empty() => shape::map(node.cursor(), field),
        _ => url::masked(line).into(),
    }
}

fn event_row(said: &Said<'_>) -> Option<Json> {
    let mut seen = Collector::default();
    said.clone().record(&"".into(), None, &mut seen);
    (!seen.events.is_empty()).then(|| {
        json!({
            "involvedObject": said.subject,
            "source": {"component": said.emitter},
            "reason": said.reason,
            "message": url::masked(said.text),
            "firstTimestamp": said.first.map(shape::moment),
            "lastTimestamp": said.last.map(shape::moment),
            "count": said.count,
        })
    })
}

/// In its ConfigMap. Anything may follow it in a paste, so it ends with the last line that tells something.
fn autoscaler_status(text: &str) -> Option<Json> {
    let meaning = |text: &str| {
        let mut seen = Collector::default();
        status::read(text, &"".into(), None, &mut seen).then(|| format!("{:?}", seen.objects))
    };
    let whole = Some(meaning(text)?);
    let ends = text.match_indices('\n').map(|(end, _)| end).chain([text.len()]).collect_vec();
    let end = *ends.get(ends.partition_point(|&end| meaning(&text[..end]) != whole))?;
    let id = status_id();
    Some(json!({
        "apiVersion": "v1",
        "kind": id.kind,
        "metadata": {"name": id.name, "namespace": id.namespace},
        "data": {"status": url::masked(&text[..end])},
    }))
}
