//! Events as `describe`, `get events` and `kubectl events` print them.

mod columns;
mod row;
mod subject;

pub use subject::scaled_by_keda;

use itertools::Itertools;
pub use row::Row;

use super::Item;
use super::command::Verb;
use super::lines::Line;
use super::paste::Paste;
use crate::base::{Kind, ObjectRef, Source};
use crate::evidence::NAMELESS;
use crate::objects::Carrier;
use crate::read::messages::Said;

/// The most lines that one message is taken to be wrapped over.
const LONGEST_WRAP: usize = 6;
/// Bounds the work on a line of a log.
const MOST_TITLES: usize = 14;

/// A table of events outside a whole `describe`.
pub fn read(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    if let Some(rows) = columns::rows(lines) {
        let length = 1 + rows.len();
        paste.out.cover(Source::Events, None);
        attribute(rows, None, paste);
        return Some(length);
    }
    lines.first().filter(|first| starts(first))?;
    let described = paste.command.described();
    Some(read_of(described.as_ref(), lines, paste).max(1))
}

pub fn starts(line: &Line<'_>) -> bool {
    is_heading(line) || is_header(line) || Row::parse(line).is_some()
}

pub fn is_heading(line: &Line<'_>) -> bool {
    matches!(line.field(), Some(("Events", "" | "<none>"))) || line.text == "No events."
}

pub fn is_header(line: &Line<'_>) -> bool {
    let starts = ["Type", "FirstSeen", "LAST", "FIRST", "NAMESPACE"].iter().any(|title| line.text.starts_with(title));
    starts && has_title(line, "type") && has_event_titles(line)
}

/// Conditions have a reason and a message too, and a status.
fn has_event_titles(line: &Line<'_>) -> bool {
    has_title(line, "reason") && has_title(line, "message") && !has_title(line, "status")
}

fn has_title(line: &Line<'_>, title: &str) -> bool {
    line.text.split_whitespace().take(MOST_TITLES).any(|word| word.eq_ignore_ascii_case(title))
}

/// Reads a block of events. Rows that do not name their subject are about `described`.
pub fn read_of(described: Option<&ObjectRef>, lines: &[Line<'_>], paste: &mut Paste<'_>) -> usize {
    let mut length = usize::from(lines.first().is_some_and(is_heading));
    length += usize::from(lines.get(length).is_some_and(is_header));
    let has_heading = length > 0;
    let mut rows = Vec::<Row>::new();
    while let Some(line) = lines.get(length) {
        if let Some(row) = Row::parse(line) {
            // After a gap, rows without a title of their own may be quoted from anywhere.
            if line.follows_blank && !rows.is_empty() && !lines[length - 1].follows_blank {
                break;
            }
            rows.push(row);
        } else if let Some(row) = rows.last_mut().filter(|_| is_wrapped(&lines[length..], &lines[length - 1])) {
            row.continue_with(line);
        } else if !line.is_ruler() && !line.is_ellipsis() {
            break;
        }
        length += 1;
    }
    if described.is_some() || !rows.is_empty() || (has_heading && length > 1) {
        paste.out.cover(Source::Events, None);
    }
    attribute(rows, described, paste);
    length
}

/// Whether the first line is the rest of a message: unbroken text leads from it to another row.
fn is_wrapped(lines: &[Line<'_>], previous: &Line<'_>) -> bool {
    let is_text = |line: &&Line<'_>| {
        !line.follows_blank && !line.is_ellipsis() && !is_heading(line) && !super::describe::interrupts(line)
    };
    let mut unbroken = lines.iter().take(LONGEST_WRAP).take_while(is_text);
    unbroken
        .next()
        .is_some_and(|first| first.indent() > previous.indent() + 8 || unbroken.any(|line| Row::parse(line).is_some()))
}

fn attribute(rows: Vec<Row>, described: Option<&ObjectRef>, paste: &mut Paste<'_>) {
    let told = rows.iter().filter(|row| row.kind.is_none() && row.name.is_none()).filter_map(subject::in_message);
    // The events of a `describe` have one subject; those of `get` may have any.
    let of_block = told.unique().exactly_one().ok().filter(|_| paste.command.verb != Verb::Get);
    let of_keda = subject::kind_of_keda(&rows);
    for row in rows {
        if let Some(mixture) = paste.command.mixture_of(&Kind::Event).filter(|_| row.namespace.is_none()) {
            paste.skip(row.line, mixture);
            continue;
        }
        let by_emitter =
            subject::kind_by_emitter(&row).map(|kind| if kind == Kind::ScaledObject { of_keda.clone() } else { kind });
        let kind = row.kind.clone().or(by_emitter);
        let fits = |id: &ObjectRef| kind.as_ref().is_none_or(|kind| *kind == id.kind);
        let subject = match (&row.kind, &row.name) {
            (Some(kind), Some(name)) => Some(ObjectRef::new(kind.clone(), None, name)),
            (Some(_), None) => subject::in_message(&row),
            (None, Some(name)) => {
                let by_emitter = kind.clone().map(|kind| ObjectRef::new(kind, None, name));
                by_emitter.or_else(|| subject::in_message(&row))
            }
            (None, None) => described.cloned().or_else(|| subject::in_message(&row)).or(of_block.clone().filter(fits)),
        };
        match (subject, kind) {
            (Some(id), _) => {
                let asked = || paste.command.namespace_of(&Kind::Event).or(paste.command.namespace_of(&id.kind));
                let namespace = row.namespace.as_deref().or(id.namespace()).or_else(asked);
                let id = ObjectRef::new(id.kind.clone(), namespace, &id.name);
                row.record(id, paste);
            }
            (None, Some(kind)) => paste.add_stray_event(kind, row),
            (None, None) => paste.skip(row.line, NAMELESS),
        }
    }
}

impl Row {
    pub fn record(&self, subject: ObjectRef, paste: &mut Paste<'_>) {
        let said = Said {
            emitter: self.emitter.as_deref(),
            first: self.first,
            count: self.count,
            ..Said::once(subject, &self.reason, &self.message, self.last, Carrier::Table)
        };
        (paste.tap)(self.line, Item::Event(&said));
        said.record(paste.source, Some(self.line.into()), paste.out);
    }
}
