//! Controllers' logs: one parser per emitter, over lines whose header and wrappers are already taken apart.

mod controller_manager;
pub(super) mod header;
pub mod nodes;
pub(super) mod pairs;
mod replacements;
pub mod writers;

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};
use itertools::Itertools;

pub(super) use replacements::Replacements;

use super::Native;
use super::envelope::{self, Context};
use super::harvest::Harvest;
use super::messages::hpa;
use crate::base::time::Basis;
use crate::base::tree::{Cursor, Node, Value};
use crate::base::{Kind, Moment, Source, SourceName};
use crate::evidence::{Collector, Query};
use crate::objects::Carrier;

/// A line of klog, zap or logrus, in text or JSON.
#[derive(Clone, Debug)]
pub struct LogLine<'a> {
    pub source: &'a SourceName,
    pub number: Option<u64>,
    /// The wrapper's time if it has one, else the header's.
    pub time: Option<Moment>,
    /// Without the header; of a structured line, the unquoted message alone.
    pub message: Cow<'a, str>,
    /// Structured values, unquoted. `{"namespace": "a", "name": "b"}` reads `a/b`; other nested values stay JSON.
    pub fields: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl LogLine<'_> {
    pub fn field(&self, key: &str) -> Option<&str> {
        self.fields.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_ref())
    }
}

/// One program's log.
pub struct Emitter {
    /// Every line that `parse` accepts holds one of these, so that all others are skipped unparsed. They have no
    /// quotes, slashes or other characters that an envelope may escape.
    pub needles: &'static [&'static str],
    /// Returns whether the line was this program's. Lines arrive on any thread, in any order.
    pub parse: fn(&LogLine<'_>, &mut Collector) -> bool,
}

const HPA: Emitter = Emitter { needles: hpa::LOG_NEEDLES, parse: hpa::from_log };

fn of_controller_manager() -> impl Iterator<Item = &'static Emitter> {
    controller_manager::EMITTERS.iter().chain([&HPA])
}

fn of_other_programs() -> impl Iterator<Item = &'static Emitter> {
    writers::EMITTERS.iter().chain(nodes::EMITTERS)
}

/// The emitters that a query needs, and one search for all of their needles.
pub(super) struct Emitters {
    /// For each needle. Those of kube-controller-manager come first.
    owners: Vec<&'static Emitter>,
    of_controller_manager: usize,
    needles: AhoCorasick,
}

impl Emitters {
    pub fn for_query(query: &Query) -> &'static Self {
        static USUAL: LazyLock<Emitters> = LazyLock::new(|| Emitters::new(None));
        static FOR_PODS: LazyLock<Emitters> = LazyLock::new(|| Emitters::new(Some(&controller_manager::POD_DELETIONS)));
        if query.kind() == Some(Kind::Pod) { &FOR_PODS } else { &USUAL }
    }

    fn new(pod_deletions: Option<&'static Emitter>) -> Self {
        let own = of_controller_manager().chain(pod_deletions).collect_vec();
        let all = own.iter().copied().chain(of_other_programs());
        let (owners, needles): (Vec<_>, Vec<&str>) =
            all.flat_map(|emitter| emitter.needles.iter().map(move |needle| (emitter, *needle))).unzip();
        Self {
            owners,
            of_controller_manager: own.iter().map(|emitter| emitter.needles.len()).sum(),
            needles: AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .build(needles)
                .expect("the needles are few and short"),
        }
    }

    pub fn may_be_of_other_program(&self, line: &[u8]) -> bool {
        self.found_in(line).last().is_some_and(|needle| *needle >= self.of_controller_manager)
    }

    /// The needles in a text, in the order in which their emitters are tried.
    fn found_in(&self, text: &[u8]) -> Vec<usize> {
        // One needle may start inside another.
        let next = |start| self.needles.find(Input::new(text).range(start..));
        let found = std::iter::successors(next(0), |found| next(found.start() + 1));
        let found = found.map(|found| found.pattern().as_usize());
        found.sorted_unstable().dedup_by(|a, b| std::ptr::eq(self.owners[*a], self.owners[*b])).collect()
    }
}

/// Reads a line of text, with or without a header.
pub(super) fn text(line: &str, context: Context<'_>, harvest: &mut Harvest) {
    let found = context.stream.job.emitters().found_in(line.as_bytes());
    let has_no_date = context.time.is_none() && header::is_klog(line);
    if found.is_empty() && has_no_date {
        return;
    }
    let (mut time, body) = header::split(line);
    if found.is_empty() {
        return pass(header::best_time(time, context.time), harvest);
    }
    let tail;
    let (message, fields) = if let Some((message, rest)) = pairs::quoted(body) {
        (message, pairs::parse(rest))
    } else if header::is_logfmt(body) {
        let mut fields = pairs::parse(body);
        let mut take = |key: &str| fields.iter().position(|(name, _)| name == key).map(|at| fields.remove(at).1);
        time = take("time").or_else(|| take("ts")).and_then(|time| envelope::time::parse(&time)).map(Moment::dated);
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
    if emit(&LogLine { source, number, time, message, fields }, &found, context, harvest) {
        context.tap(Native::LogLine(line));
    }
}

/// Reads a line that is a JSON object.
pub(super) fn json(line: Cursor<'_>, context: Context<'_>, harvest: &mut Harvest) {
    let time = envelope::time::of(line).or(context.time).map(Moment::dated);
    let message = line.at("msg").or(line.at("message")).text().unwrap_or_default();
    let texts = line.node().into_iter().flat_map(Node::entries);
    let texts = itertools::join(texts.flat_map(|(key, value)| [key, value.cursor().text().unwrap_or_default()]), " ");
    let found = context.stream.job.emitters().found_in(texts.as_bytes());
    if found.is_empty() {
        return pass(time, harvest);
    }
    let (source, number) = (context.stream.source, Some(context.line));
    let parsed = LogLine { source, number, time, message: message.into(), fields: fields_of(line) };
    if emit(&parsed, &found, context, harvest) && context.is_tapped() {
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
fn emit(line: &LogLine<'_>, found: &[usize], context: Context<'_>, harvest: &mut Harvest) -> bool {
    pass(line.time, harvest);
    let (emitters, out) = (context.stream.job.emitters(), harvest.of(context.cluster));
    let known = out.events.len();
    let Some(&needle) = found.iter().find(|needle| (emitters.owners[**needle].parse)(line, out)) else { return false };
    let is_autoscalers = out.events.get(known).map(|event| event.carrier == Carrier::AutoscalerLog);
    if let Some(is_autoscalers) = is_autoscalers {
        out.cover(if is_autoscalers { Source::AutoscalerLog } else { Source::ControllerLog }, None);
    }
    harvest.has_other_programs |= needle >= emitters.of_controller_manager;
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_needle_hides_another() {
        let emitters = Emitters::new(Some(&controller_manager::POD_DELETIONS));
        for owner in &emitters.owners {
            for needle in owner.needles {
                let found = emitters.found_in(needle.as_bytes());
                assert!(found.iter().any(|place| std::ptr::eq(emitters.owners[*place], *owner)), "{needle}");
            }
        }
    }
}
