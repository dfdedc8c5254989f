//! Recognises a parsed record by its fields.

use super::{ClusterId, Context, prefix, time};
use crate::base::tree::{Cursor, Node, Value};
use crate::base::{Kind, Moment, Source, instant};
use crate::evidence::Collector;
use crate::read::decode::{self, Provenance, listed_kind};
use crate::read::harvest::Harvest;
use crate::read::logs::nodes::visibility;
use crate::read::{Native, audit, logs, reshape, saved};

/// Fields that hold many records.
pub const BATCHES: [&str; 12] = [
    "items",
    "events",
    "logEvents",
    "records",
    "results",
    "hits",
    "tables",
    "rows",
    "entries",
    "logs",
    "result",
    "values",
];

/// Fields that hold one record, as text or as JSON. Dots lead into maps.
const CARRIERS: [&str; 19] = [
    "jsonPayload",
    "textPayload",
    "_source",
    "kubernetes.audit",
    "properties",
    "@message",
    "log",
    "log_s",
    "line",
    "Line",
    "MESSAGE",
    "Message",
    "message",
    "content",
    "body",
    "_raw",
    "event",
    "object",
    "data",
];

/// Whether a table with this column holds records.
pub fn is_telling_column(column: &str) -> bool {
    let first_key = column.split('.').next().unwrap_or(column);
    let is_carrier = CARRIERS.contains(&first_key) && !matches!(column, "MESSAGE" | "event" | "object" | "data");
    let is_yaml = column.contains(": ") || column.ends_with(':');
    !is_yaml && (is_carrier || audit::is_telling_field(first_key))
}

/// Calls `read` with what the fields of a list, or of any other envelope, tell of the records in it.
pub fn under(fields: Option<&Node<'_>>, outer: Context<'_>, read: impl FnOnce(Context<'_>)) {
    let Some(fields) = fields.map(Node::cursor) else { return read(outer) };
    let cluster = ClusterId::of(fields);
    let cluster = cluster.as_ref().or(outer.cluster);
    read(Context { time: time::of(fields).or(outer.time), cluster, list: Some(fields), ..outer });
}

pub fn record(mut node: Node<'_>, context: Context<'_>, harvest: &mut Harvest) {
    let Some(mut context) = context.inside(harvest) else { return };
    context.line = node.cursor().line().unwrap_or(context.line);
    match std::mem::take(&mut node.value) {
        Value::Text(text) => carried_text(&text, context, harvest),
        Value::List(items) => list(items, context, harvest),
        value @ Value::Map(_) => map(Node { value, ..node }, context, harvest),
        _ => {}
    }
}

fn carried_text(text: &str, context: Context<'_>, harvest: &mut Harvest) {
    if context.admits(text) {
        super::line(text, Context { is_quoted: true, ..context }, harvest);
    }
}

fn list(items: Vec<Node<'_>>, context: Context<'_>, harvest: &mut Harvest) {
    let first = items.first().map(Node::cursor);
    let columns = context.list.map(|table| table.at("columns")).filter(|columns| columns.exists());
    if let Some(bytes) = items.iter().map(|item| item.cursor().parse()).collect::<Option<Vec<u8>>>() {
        // journald writes a message that has colours or is not UTF-8 as numbers.
        carried_text(&String::from_utf8_lossy(&bytes), context, harvest);
    } else if first.is_some_and(|cell| cell.at("field").exists() && cell.at("value").exists()) {
        // A row of CloudWatch Logs Insights.
        let cells = items.iter().map(Node::cursor);
        let cells = cells.filter_map(|cell| Some((cell.at("field").text()?, reshape::text(cell.at("value").text()?))));
        record(reshape::row(cells), context, harvest);
    } else if let Some(columns) = columns.filter(|_| !matches!(items[0].value, Value::List(_))) {
        // A row of the Log Analytics API.
        let names = columns.items().map(|column| column.at("name").text().unwrap_or_default());
        record(reshape::row(names.zip(items)), Context { list: None, ..context }, harvest);
    } else {
        // Loki's API gives pairs of a time and a line.
        let time = first.and_then(Cursor::text).filter(|_| items.len() == 2).and_then(instant::parse).or(context.time);
        let context = Context { time, ..context };
        for item in items {
            record(item, context, harvest);
        }
    }
}

fn map(mut node: Node<'_>, outer: Context<'_>, harvest: &mut Harvest) {
    if saved::is_note(node.cursor()) {
        return saved::read(node, outer, harvest);
    }
    let cluster = ClusterId::of(node.cursor());
    let context = Context { cluster: cluster.as_ref().or(outer.cluster), ..outer };
    if is_object(node.cursor(), context) {
        return object(node, context, harvest);
    }
    let context = Context { time: time::of(node.cursor()).or(context.time), ..context };
    if audit::is_record(node.cursor()) {
        return audit::record(node, context, harvest);
    }
    if let Some(batch) = take_batch(&mut node) {
        if batch.cursor().items().next().is_none() {
            cover_empty_list(node.cursor(), context, harvest);
        }
        return record(batch, Context { list: Some(node.cursor()), ..context }, harvest);
    }
    if is_decision(node.cursor(), context, harvest) {
        return context.tap(Native::Decision(&node));
    }
    if is_log_line(node.cursor()) {
        return logs::json(node.cursor(), Context { time: outer.time.or(context.time), ..context }, harvest);
    }
    if let Some(carried) = CARRIERS.iter().find_map(|path| reshape::take(&mut node, path)) {
        record(carried, Context { list: None, ..context }, harvest);
    }
}

fn take_batch<'a>(node: &mut Node<'a>) -> Option<Node<'a>> {
    let holds_many = |key: &&&str| {
        matches!(node.cursor().at(key).node().map(|node| &node.value), Some(Value::List(_) | Value::Map(_)))
    };
    let key = BATCHES.iter().find(holds_many);
    let is_list = listed_kind(node.cursor()).is_some();
    let empty = || Node { value: Value::List(Vec::new()), ..Node::default() };
    key.and_then(|key| reshape::take(node, key)).or_else(|| is_list.then(empty))
}

/// A list without items shows that there was nothing, which is evidence too.
fn cover_empty_list(list: Cursor<'_>, context: Context<'_>, harvest: &mut Harvest) {
    let Some(kind) = listed_kind(list).map(Kind::new) else { return };
    let is_audit = kind == Kind::Event && list.at("apiVersion").text().is_some_and(|it| it.starts_with("audit."));
    let source = if is_audit { Source::AuditLog } else { Source::of_kind(&kind) };
    harvest.of(context.cluster).cover(source, None);
}

fn is_object(document: Cursor<'_>, context: Context<'_>) -> bool {
    let has_name = decode::meta::name(document).exists();
    let has_kind = || document.at("kind").exists() || context.list.and_then(decode::implied_by).is_some();
    has_name && has_kind() && !document.at("auditID").exists() || decode::event::is_event(document)
}

fn object(mut node: Node<'_>, context: Context<'_>, harvest: &mut Harvest) {
    // GKE logs each occurrence of an event, with the time in the envelope alone.
    if let Some(time) = context.time
        && decode::event::is_event(node.cursor())
        && !decode::event::has_time(node.cursor())
    {
        for key in ["firstTimestamp", "lastTimestamp"] {
            reshape::set(&mut node, key, Node { value: Value::Moment(Moment::dated(time)), ..Node::default() });
        }
    }
    if let Some((kind, version)) =
        context.list.and_then(decode::implied_by).filter(|_| !node.cursor().at("kind").exists())
    {
        reshape::set(&mut node, "kind", reshape::text(kind.to_owned()));
        reshape::set(&mut node, "apiVersion", reshape::text(version.to_owned()));
    }
    if decode::document(&node, Provenance::new(context.stream.source), harvest.of(context.cluster)) {
        context.tap(Native::Object(&node));
    }
}

/// Reads the entry if it is from one of the logs in which GKE's autoscalers record their decisions.
fn is_decision(entry: Cursor<'_>, context: Context<'_>, harvest: &mut Harvest) -> bool {
    let (source, line, mut seen) = (context.stream.source, Some(context.line), Collector::default());
    let is_decision = logs::gke_hpa::decision(entry, source, line, context.time.map(Moment::dated), &mut seen)
        || visibility::read(entry, source, line, &mut seen);
    if is_decision {
        harvest.of(context.cluster).merge(seen);
    }
    is_decision
}

/// Shippers add a level to their envelopes too, but then the message is a whole line with a header of its own.
fn is_log_line(record: Cursor<'_>) -> bool {
    let has_logger = ["level", "logger", "caller", "ts"].iter().any(|key| record.at(key).exists());
    let is_message = |text: &str| prefix::split(text).is_none_or(|split| !split.prefix.is_empty());
    record.at("msg").exists() || has_logger && record.at("message").text().is_some_and(is_message)
}
