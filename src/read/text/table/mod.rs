//! The tables of `kubectl get` and `kubectl top`, with or without their header.

mod cells;
mod layouts;
mod rows;

use cells::{Header, Row};

use super::command::Command;
use super::draft::Draft;
use super::lines::Line;
use super::paste::Paste;
use super::values::{time, typed_name};
use crate::base::{Kind, ObjectRef};
use crate::objects::Form;

pub fn is_header(line: &Line<'_>) -> bool {
    Header::parse(line).is_some()
}

/// Whether a line is a header, or a row whose cells give its kind away.
pub fn starts(line: &Line<'_>) -> bool {
    is_header(line) || layouts::recognise(line, &Command::default()).is_some()
}

pub fn read(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let (first, rest) = lines.split_first()?;
    let Some(header) = Header::parse(first) else {
        let (kind, row) = layouts::recognise(first, &paste.command)?;
        add(Some(&kind), &[row], paste);
        return Some(1);
    };
    let kind = layouts::kind_of(&header, &paste.command);
    let (mut rows, mut length) = (Vec::new(), 1);
    for line in rest {
        match header.row(line) {
            Some(row) => rows.push(row),
            None if line.is_ellipsis() || line.is_ruler() => {}
            None if kind.is_some() && header.is_damaged_row(line) => {
                paste.skip(line.number, "a table row that is cut short or does not fit its header");
            }
            None => break,
        }
        length += 1;
    }
    add(kind.as_ref(), &rows, paste);
    Some(length)
}

fn add(kind: Option<&Kind>, rows: &[Row<'_>], paste: &mut Paste<'_>) {
    // `top pods --containers` has a row for each container.
    let same_pod = |a: &Row<'_>, b: &Row<'_>| {
        a.get("POD").is_some() && ["NAMESPACE", "POD"].iter().all(|it| a.get(it) == b.get(it))
    };
    for rows in rows.chunk_by(same_pod) {
        let row = &rows[0];
        let Some(cell) = row.get("POD").or(row.get("NAME")) else { continue };
        let named = typed_name(cell).or_else(|| Some((kind?.clone(), cell)));
        // Nothing is known of other kinds' columns.
        let Some((kind, name)) = named.filter(|(kind, _)| kind.plural().is_some()) else { continue };
        if let Some(mixture) = paste.command.mixture_of(&kind).filter(|_| row.get("NAMESPACE").is_none()) {
            paste.skip(row.line, mixture);
            continue;
        }
        let namespace = row.get("NAMESPACE").or(paste.command.namespace_of(&kind));
        let id = ObjectRef::new(kind, namespace, name);
        let mut draft = Draft::new(row.line).with("metadata.creationTimestamp", row.get("AGE").and_then(time));
        rows::fill(&id, rows, &mut draft);
        paste.add(id, Form::Row, row.line, draft);
    }
}
