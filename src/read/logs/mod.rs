//! Controllers' logs: one parser per emitter, over lines whose header and wrappers are already taken apart.

mod controller_manager;
mod emitters;
pub mod fields;
pub mod gke_hpa;
pub(super) mod header;
mod hpa;
mod keda;
mod known_messages;
pub mod nodes;
pub(super) mod pairs;
mod replacements;
pub mod writers;

use std::borrow::Cow;

use emitters::Candidate;
pub(super) use emitters::Emitters;
pub(super) use hpa::OLD_SIZE;
pub(super) use known_messages::KnownMessages;
pub(super) use replacements::Replacements;

use super::Native;
use super::envelope::{self, Context};
use super::harvest::Harvest;
use super::messages::Said;
use crate::base::time::Basis;
use crate::base::tree::{Cursor, Node, Value};
use crate::base::{Moment, ObjectRef, SourceName, instant, url};
use crate::evidence::Collector;
use crate::objects::{Carrier, Message};

/// A line of klog, zap or logrus, in text or JSON.
#[derive(Clone, Debug)]
pub struct LogLine<'a> {
    pub source: &'a SourceName,
    pub number: Option<u64>,
    /// The header's time, which a wrapper's dates if need be.
    pub time: Option<Moment>,
    /// Without the header; of a structured line, the unquoted message alone.
    pub message: Cow<'a, str>,
    /// Structured values, unquoted. `{"namespace": "a", "name": "b"}` reads `a/b`; other nested values stay JSON.
    pub fields: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl LogLine<'_> {
    pub fn field(&self, key: &str) -> Option<&str> {
        debug_assert!(fields::is_read(key), "{key} is missing from the fields that archives keep");
        self.fields.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_ref())
    }

    /// The loggers of KEDA, and the releases of Karpenter, do not agree on the case of their keys.
    pub fn field_in_any_case(&self, key: &str) -> Option<&str> {
        let alike = || self.fields.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
        self.field(key).or_else(|| alike().map(|(_, value)| value.as_ref()))
    }

    /// Keeps what a controller's line that is no event says of its subject.
    fn record(&self, subject: ObjectRef, message: Message, text: &str, out: &mut Collector) {
        Said::once(subject, "", text, self.time, Carrier::ControllerLog).record_as(
            message,
            self.source,
            self.number,
            out,
        );
    }

    /// Reports quote a scaler's errors, and are shared.
    fn mask_urls(&mut self) {
        for text in self.fields.iter_mut().map(|(_, value)| value).chain([&mut self.message]) {
            if let Cow::Owned(masked) = url::masked(text) {
                *text = masked.into();
            }
        }
    }
}

/// One program's log.
pub struct Emitter {
    /// Every line that `parse` accepts holds one of these, so that all others are skipped unparsed. In a structured
    /// klog line of level `I`, only the message counts. They have no quotes, slashes or other characters that an
    /// envelope may escape.
    pub needles: &'static [&'static str],
    /// Returns whether the line was this program's. Lines arrive on any thread, in any order.
    pub parse: fn(&LogLine<'_>, &mut Collector) -> bool,
}

/// Reads a line of text, with or without a header.
pub(super) fn text(line: &str, context: Context<'_>, harvest: &mut Harvest) {
    let searched = header::routine_message(line.as_bytes()).unwrap_or(line.as_bytes());
    let mut found = context.stream.job.emitters().found_in(searched).peekable();
    if found.peek().is_none() && context.time.is_none() && header::is_klog(line) {
        return;
    }
    let (mut time, body) = header::split(line);
    if found.peek().is_none() {
        return pass(header::best_time(time, context.time), harvest);
    }
    let tail;
    let (message, fields) = if let Some((message, rest)) = pairs::quoted(body) {
        (message, pairs::parse(rest))
    } else if header::is_logfmt(body) {
        let mut fields = pairs::parse(body);
        let mut take = |key: &str| fields.iter().position(|(name, _)| name == key).map(|at| fields.remove(at).1);
        time = take("time").or_else(|| take("ts")).and_then(|time| instant::parse(&time)).map(Moment::dated);
        (take("msg").unwrap_or_default(), fields)
    } else if (body.contains('\t') || body.contains(" {\"")) && !header::is_klog(line) {
        // zap's console format: the logger, perhaps the caller, the message, and JSON. A terminal makes spaces of its tabs.
        let (words, json) = body.find("\t{").or_else(|| body.find(" {\"")).map_or((body, ""), |gap| body.split_at(gap));
        tail = super::json::first_value(json, 0).map(|(node, _)| node).unwrap_or_default();
        let mut fields = fields_of(tail.cursor());
        fields.extend(words.split_once('\t').map(|(logger, _)| ("logger".into(), logger.into())));
        (words.rsplit('\t').next().unwrap_or_default().into(), fields)
    } else {
        (body.into(), Vec::new())
    };
    let (source, number, time) = (context.stream.source, Some(context.line), header::best_time(time, context.time));
    if emit(LogLine { source, number, time, message, fields }, found, context, harvest) {
        context.tap(Native::LogLine(line));
    }
}

/// Reads a line that is a JSON object.
pub(super) fn json(line: Cursor<'_>, context: Context<'_>, harvest: &mut Harvest) {
    let time = envelope::time::of(line).or(context.time).map(Moment::dated);
    let message = line.at("msg").or(line.at("message")).text().unwrap_or_default();
    let texts = line.node().into_iter().flat_map(Node::entries);
    let texts = itertools::join(texts.flat_map(|(key, value)| [key, value.cursor().text().unwrap_or_default()]), " ");
    let mut found = context.stream.job.emitters().found_in(texts.as_bytes()).peekable();
    if found.peek().is_none() {
        return pass(time, harvest);
    }
    let (source, number) = (context.stream.source, Some(context.line));
    let parsed = LogLine { source, number, time, message: message.into(), fields: fields_of(line) };
    if emit(parsed, found, context, harvest) && context.is_tapped() {
        context.tap(Native::LogLine(&serde_json::to_string(&line.node()).unwrap_or_default()));
    }
}

fn fields_of<'a>(map: Cursor<'a>) -> pairs::Pairs<'a> {
    let text = |value: Cursor<'a>| match (&value.node()?.value, value.at("name").text(), value.at("namespace").text()) {
        (Value::Null, ..) => None,
        (Value::Map(fields), Some(name), Some(space)) if fields.len() == 2 && !space.is_empty() => {
            Some(format!("{space}/{name}").into())
        }
        (Value::Map(fields), Some(name), space) if fields.len() == 1 + usize::from(space.is_some()) => {
            Some(name.into())
        }
        (Value::Map(_) | Value::List(_), ..) => serde_json::to_string(value.node()?).ok().map(Cow::from),
        _ => value.text().map(Cow::from),
    };
    let entries = map.node().into_iter().flat_map(Node::entries);
    entries.filter_map(|(key, value)| Some((key.as_ref().into(), text(value.cursor())?))).collect()
}

/// Even a line that says nothing of use shows how far the log reaches.
fn pass(time: Option<Moment>, harvest: &mut Harvest) {
    if let Some(time) = time.filter(|time| time.basis == Basis::Dated) {
        harvest.saw_log_line_at(time.at);
    }
}

/// Returns whether some emitter took the line.
fn emit(
    mut line: LogLine<'_>,
    mut found: impl Iterator<Item = Candidate>,
    context: Context<'_>,
    harvest: &mut Harvest,
) -> bool {
    pass(line.time, harvest);
    line.mask_urls();
    let out = harvest.of(context.cluster);
    let known = out.events.len();
    let Some(taker) = found.find(|candidate| (candidate.emitter.parse)(&line, out)) else { return false };
    if let Some(carrier) = out.events.get(known).map(|event| event.carrier) {
        out.cover(carrier.source(), None);
    }
    harvest.has_other_programs |= taker.is_other_program;
    true
}
