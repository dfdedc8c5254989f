//! What kubectl says in place of a table.

use super::draft::{Draft, condition};
use super::lines::Line;
use super::paste::Paste;
use super::values::is_name;
use crate::base::{Kind, ObjectRef, Origin, Source};
use crate::evidence::Listing;
use crate::objects::Form;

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
