//! Peels a record until an audit record, a log line or an object is left.
//!
//! There is no parser per provider. An envelope is any map with a field that is known to carry records, and it may
//! add a time and a cluster. What it carries is text or JSON, and is peeled in turn.

mod cluster;
mod fields;
pub mod pieces;
mod prefix;
pub mod time;

use jiff::Timestamp;

pub use cluster::ClusterId;
pub use fields::{BATCHES, is_telling_column, record, under};

use super::cut::{Stream, line_breaks};
use super::harvest::Harvest;
use super::limits::{self, Limit};
use super::{Native, Tapped, audit, colours, logs};
use crate::base::instant;
use crate::base::tree::Cursor;
use crate::evidence::Skipped;
use prefix::{Form, Split};

/// What the envelopes around a record have told of it.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub stream: Stream<'a>,
    pub line: u64,
    pub time: Option<Timestamp>,
    pub cluster: Option<&'a ClusterId>,
    /// The fields of the list that this is an item of.
    list: Option<Cursor<'a>>,
    /// Whether the text was a string in an envelope, so that its lines are not the file's.
    is_quoted: bool,
    depth: usize,
}

impl<'a> Context<'a> {
    pub fn new(stream: Stream<'a>, line: u64) -> Self {
        Self { stream, line, time: None, cluster: None, list: None, is_quoted: false, depth: 0 }
    }

    pub fn damaged(self, harvest: &mut Harvest) {
        self.skip("a damaged or cut record", harvest);
    }

    pub fn skip(self, reason: impl Into<String>, harvest: &mut Harvest) {
        harvest.unplaced.skip(Skipped::new(self.stream.source, Some(self.line), reason));
    }

    fn admits(self, record: &str) -> bool {
        self.stream.sieve.is_none_or(|sieve| sieve.admits(record.as_bytes(), self.cluster))
    }

    pub fn is_tapped(self) -> bool {
        let options = self.stream.job.options;
        options.tap.is_some()
            && options.cluster.zip(self.cluster).is_none_or(|(name, cluster)| cluster.answers_to(name))
    }

    pub fn tap(self, record: Native<'_>) {
        if let Some(tap) = self.stream.job.options.tap.filter(|_| self.is_tapped()) {
            tap.see(Tapped { source: self.stream.source, line: self.line, time: self.time, record });
        }
    }

    fn refuse(self, limit: Limit, harvest: &mut Harvest) {
        harvest.refuse(limit.passed_at(self.stream.source, Some(self.line)));
    }

    /// One envelope further in, unless that is past the limit.
    fn inside(self, harvest: &mut Harvest) -> Option<Self> {
        if self.depth >= limits::ENVELOPES {
            self.refuse(Limit::Envelopes, harvest);
            return None;
        }
        Some(Self { depth: self.depth + 1, ..self })
    }

    fn first_line(self) -> u32 {
        u32::try_from(self.line).unwrap_or_default()
    }
}

/// Whether a line looks like a log's or an export's, rather than like prose or the output of `kubectl get`.
pub fn is_record(line: &str) -> bool {
    prefix::split(line).is_some()
        || line.get(..logs::header::ISO_TIME.len()).is_some_and(|start| prefix::time(start).is_some())
}

/// Reads a line of a file, or the text that an envelope carries.
pub fn line(text: &str, mut context: Context<'_>, harvest: &mut Harvest) {
    let joined = pieces::joined(text);
    let text = joined.as_deref().unwrap_or(text);
    let text = colours::removed_from(text);
    let mut rest = text.trim_start_matches(['\0', '\u{feff}']).trim();
    // `aws logs filter-log-events --output text` has the time last.
    if let Some((fields, time)) = rest.strip_prefix("EVENTS\t").and_then(|fields| fields.rsplit_once('\t')) {
        (rest, context.time) = (fields, instant::parse(time));
    }
    if starts_list(rest.as_bytes()) {
        rest = json_value(rest, context, harvest);
    }
    // GKE removes klog's header. What looks like one inside the message is none.
    if context.is_quoted && (rest.starts_with('"') || rest.starts_with("Event(")) {
        return logs::text(rest, context, harvest);
    }
    while !rest.is_empty() {
        let Some(Split { prefix, form, record }) = prefix::split(rest) else {
            let (time, message) = prefix::time(rest).map_or((None, rest), |(time, message)| (Some(time), message));
            return logs::text(message.trim_start(), Context { time: time.or(context.time), ..context }, harvest);
        };
        let cluster = prefix::cluster(prefix);
        let time = prefix::time(prefix).map(|(time, _)| time).or(context.time);
        let context = Context { time, cluster: cluster.as_ref().or(context.cluster), ..context };
        rest = match form {
            Form::Json if !prefix.is_empty() && !context.admits(record) => "",
            Form::Json => json_value(record, context, harvest),
            Form::LegacyAudit | Form::Log => {
                let (record, rest) = record.split_at(end_among_tabs(record));
                if form == Form::Log {
                    logs::text(record, context, harvest);
                } else {
                    audit::legacy(record, context, harvest);
                }
                rest
            }
        }
        .trim_start();
    }
}

/// The AWS CLI's text output has a page of messages on one line, between tabs.
fn end_among_tabs(record: &str) -> usize {
    let starts_record = |rest: &str| logs::header::is_klog(rest) || rest.starts_with("{\"kind\"");
    let mut tabs = memchr::memchr_iter(b'\t', record.as_bytes());
    tabs.find(|tab| starts_record(&record[tab + 1..])).unwrap_or(record.len())
}

/// Reads a JSON value, and any further items of its list.
pub fn json(text: &str, context: Context<'_>, harvest: &mut Harvest) {
    let mut rest = json_value(text, context, harvest);
    while let Some(next) = rest.trim_start().strip_prefix(',') {
        rest = json_value(next, context, harvest);
    }
    if !rest.trim().is_empty() {
        context.damaged(harvest);
    }
}

/// Returns the text after the value.
fn json_value<'t>(text: &'t str, context: Context<'_>, harvest: &mut Harvest) -> &'t str {
    let parse = if context.is_quoted { super::json::first_value_on } else { super::json::first_value };
    if let Some(short) = context.stream.sieve.and_then(|_| audit::abridged(text))
        && let Ok((node, "")) = super::json::first_value_on(&short, context.first_line())
    {
        record(node, context, harvest);
        return "";
    }
    match parse(text, context.first_line()) {
        Ok((node, rest)) => {
            record(node, context, harvest);
            return rest;
        }
        Err(error) if super::json::is_too_deep(&error) => context.refuse(Limit::Nesting, harvest),
        Err(error) => {
            // serde_json places a line break inside a string on the line after it.
            let lines_in = error.line().saturating_sub(1 + usize::from(error.column() == 0));
            let lines_in = if context.is_quoted { 0 } else { lines_in as u64 };
            let last = line_breaks(text.trim_end().as_bytes());
            Context { line: context.line + lines_in.min(last), ..context }.damaged(harvest);
            let (damaged, rest) = text.split_at(audit::glued_record(text.as_bytes()).unwrap_or(text.len()));
            audit::salvage(damaged, context, harvest);
            return rest;
        }
    }
    ""
}

/// Reads YAML documents. Of a list that is damaged or cut, the items before the damage still count.
pub fn yaml(text: &str, context: Context<'_>, harvest: &mut Harvest) {
    let mut read = |text| super::yaml::documents(text, context.first_line(), |node| record(node, context, harvest));
    let Err(error) = read(text) else { return };
    let sound_lines = u64::from(error.line).saturating_sub(context.line);
    let sound: usize = text.split_inclusive('\n').zip(0..=sound_lines).map(|(line, _)| line.len()).sum();
    let last_item = text[..sound].rfind("\n- ").filter(|_| text.contains("\nitems:") || text.starts_with("- "));
    last_item.and_then(|end| read(&text[..end]).ok());

    let context = Context { line: error.line.into(), ..context };
    if error.is_past_limit {
        context.refuse(Limit::Yaml(error.message), harvest);
    } else {
        context.skip(format!("YAML that is damaged or cut ({})", error.message), harvest);
    }
}

/// Whether a line starts a JSON list of records, and not a prefix such as `[pod/web]`.
pub fn starts_list(line: &[u8]) -> bool {
    matches!(line, [b'[', b'{' | b'[' | b'"', ..])
}
