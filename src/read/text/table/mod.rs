//! The tables of `kubectl get` and `kubectl top`, with or without their header.

mod cells;
mod layouts;
mod rows;

use cells::{Header, Row};

use super::command::Command;
use super::draft::{Draft, condition};
use super::lines::Line;
use super::paste::Paste;
use super::values::{is_name, time, typed_name};
use crate::base::{Kind, ObjectRef, Origin, Source};
use crate::evidence::Listing;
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

/// `No resources found`, which proves an absence if the command asked for everything.
pub fn read_empty(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let line = lines.first()?;
    let place = line.text.strip_prefix("No resources found").or(line.text.strip_prefix("No events found"))?;
    let named = place.strip_prefix(" in ").and_then(|rest| rest.trim_end_matches('.').strip_suffix(" namespace"));
    // Older releases print it before a refusal too.
    let is_refused = lines.get(1).is_some_and(Line::is_error);
    let command = std::mem::take(&mut paste.command);
    for kind in command.kinds.iter().filter(|_| command.lists_all() && !is_refused) {
        let namespace = named.filter(|name| is_name(name)).or(command.namespace_of(kind));
        if *kind == Kind::Event {
            paste.out.cover(Source::Events, None);
        } else if namespace.is_some() || command.spans_namespaces || kind.is_cluster_scoped() {
            paste.out.listings.push(Listing {
                kind: kind.clone(),
                namespace: namespace.filter(|_| !kind.is_cluster_scoped()).map(Into::into),
                origin: Origin::new(paste.source, Some(line.number.into()), line.text),
            });
        }
    }
    Some(1)
}

/// What `kubectl top` prints when the API server cannot reach the metrics API.
pub fn read_outage(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let line = lines.first()?;
    let message = line.text.strip_prefix("Error from server (ServiceUnavailable):")?.trim();
    if !["(get pods.metrics.k8s.io)", "(get nodes.metrics.k8s.io)"].iter().any(|request| message.ends_with(request)) {
        return None;
    }
    let available = condition(line.number, "Available", "False").with("reason", "ServiceUnavailable");
    let draft = Draft::new(line.number).with("status.conditions", vec![available.with("message", message)]);
    paste.add(ObjectRef::new(Kind::ApiService, None, "v1beta1.metrics.k8s.io"), Form::Row, line.number, draft);
    Some(1)
}
