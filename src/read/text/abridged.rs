//! YAML that shows only part of an object.

use itertools::Itertools;

use super::draft::Draft;
use super::lines::{self, Line};
use super::paste::{Fragment, Paste};
use super::yaml::{starts_conditions, yaml_key};
use super::{Item, describe};
use crate::base::tree::{Node, Value};
use crate::base::{Kind, ObjectRef};
use crate::read::decode::{self, Provenance};
use crate::read::yaml;

/// Where the author has written `...`, no field is known to be absent.
pub fn read_abridged(lines: &[Line<'_>], paste: &mut Paste<'_>) {
    read_partial(lines, paste, |node, paste| {
        (paste.tap)(lines[0].number, Item::Object(node, None));
        decode::document(node, Provenance::new(paste.source), paste.out);
    });
}

/// The end of an object, without its kind. Only the conditions of some kinds give that away.
pub fn read_status(lines: &[Line<'_>], paste: &mut Paste<'_>) {
    let is_of_hpa = |line: &Line<'_>| {
        yaml_key(line) == Some("type") && line.field().is_some_and(|(_, name)| describe::HPA_CONDITIONS.contains(&name))
    };
    let kind = if lines.iter().any(is_of_hpa) {
        Kind::Hpa
    } else if lines.iter().any(describe::has_deployments_reason) {
        Kind::Deployment
    } else if lines.iter().any(describe::has_scaled_objects_reason) {
        Kind::ScaledObject
    } else {
        return;
    };
    let (line, kept) = (lines[0].number, lines.iter().filter(|line| !line.is_ellipsis()).copied().collect_vec());
    read_partial(&kept, paste, |node, paste| {
        let (document, metadata) = (node.cursor(), node.cursor().at("metadata"));
        let id =
            metadata.at("name").text().map(|name| ObjectRef::new(kind.clone(), metadata.at("namespace").text(), name));
        let parts = ["spec", "status"].map(|key| (key, document.at(key).node().map(Node::owned_copy)));
        let conditions = starts_conditions(&lines[0]).then(|| node.owned_copy());
        let draft = Draft::of(line, parts).with("status.conditions", conditions);
        paste.add_fragment(Fragment { kind: kind.clone(), id, line, draft });
    });
}

fn read_partial(lines: &[Line<'_>], paste: &mut Paste<'_>, take: impl Fn(&Node<'_>, &mut Paste<'_>)) {
    let result = yaml::documents(&lines::join(lines), lines[0].number, |mut node| {
        make_partial(&mut node);
        take(&node, paste);
    });
    if let Err(error) = result {
        paste.skip(error.line, &format!("shortened YAML that does not parse ({})", error.message));
    }
}

fn make_partial(node: &mut Node<'_>) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(make_partial),
        Value::Map(entries) => {
            // What stood under a key may be all that was left out.
            entries.retain(|(_, child)| !matches!(child.value, Value::Null));
            for (_, child) in entries.iter_mut() {
                make_partial(child);
            }
            node.value = Value::PartialMap(std::mem::take(entries));
        }
        _ => {}
    }
}
