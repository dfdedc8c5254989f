//! Where each field of a document stands, kept only so that findings can point at it.
//!
//! Every manifest and workload has one, so it is laid out flat: a tree of its own would be most of a run's memory.

use std::sync::Arc;

use super::LAST_APPLIED;
use crate::base::Origin;
use crate::base::tree::{Node, Position};

const NEVER_CITED: [&str; 14] = [
    "managedFields",
    LAST_APPLIED,
    "env",
    "envFrom",
    "args",
    "command",
    "data",
    "volumeMounts",
    "ports",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "securityContext",
    "openAPIV3Schema",
];

#[derive(Clone, Debug)]
pub struct Outline {
    /// In the document's order, each followed by all that is inside it.
    fields: Arc<[Field]>,
    /// Each field's key and value, end to end.
    text: Arc<str>,
}

/// A map's entry, or with no key a list's item.
#[derive(Clone, Copy, Debug)]
struct Field {
    position: Position,
    start: u32,
    key_bytes: u16,
    value_bytes: u16,
    /// How many fields are inside it, at any depth.
    inner: u32,
}

impl Outline {
    pub fn of(document: &Node<'_>) -> Self {
        let (mut fields, mut text) = (Vec::new(), String::new());
        flatten(document, &mut fields, &mut text);
        Self { fields: fields.into(), text: text.into() }
    }

    /// The field at a dotted path, or the nearest that exists.
    pub(super) fn cite(&self, object: &Origin, path: &str) -> Option<Origin> {
        let (mut inner, mut rest, mut nearest, mut last_key) = (&*self.fields, path, None, None);
        while let Some((field, inside, tail)) = self.step(inner, rest) {
            last_key = Some(self.words(field).0).filter(|key| !key.is_empty()).or(last_key);
            (inner, rest, nearest) = (inside, tail, Some(field));
        }
        let (Position { line, column }, (_, value)) = (nearest?.position, self.words(nearest?));
        Some(Origin {
            line: (line > 0).then_some(line.into()).or(object.line),
            column: (column > 0).then_some(column),
            ..object.saying(format!("{}: {value}", last_key?).trim_end())
        })
    }

    /// Follows the first part of a path. Keys may hold dots, as `nvidia.com/gpu` does; of equal keys, the last counts.
    fn step<'f, 'p>(&self, mut fields: &'f [Field], path: &'p str) -> Option<(&'f Field, &'f [Field], &'p str)> {
        let siblings = std::iter::from_fn(|| {
            let (field, rest) = fields.split_first()?;
            let (inside, after) = rest.split_at_checked(field.inner as usize)?;
            fields = after;
            Some((field, inside))
        });
        let named = siblings.enumerate().filter_map(|(index, (field, inside))| {
            let rest = match self.words(field) {
                ("", _) => path.strip_prefix(&index.to_string())?,
                (key, _) => path.strip_prefix(key)?,
            };
            Some((field, inside, if rest.is_empty() { rest } else { rest.strip_prefix('.')? }))
        });
        named.last()
    }

    /// A field's key and value.
    fn words(&self, field: &Field) -> (&str, &str) {
        let (key, rest) = self.text[field.start as usize..].split_at(field.key_bytes.into());
        (key, &rest[..field.value_bytes.into()])
    }
}

fn flatten(parent: &Node<'_>, fields: &mut Vec<Field>, text: &mut String) {
    let entries = parent.entries().iter().map(|(key, node)| (key.as_ref(), node));
    let items = parent.cursor().items().filter_map(|item| Some(("", item.node()?)));
    for (key, node) in entries.filter(|(key, _)| !NEVER_CITED.contains(key)).chain(items) {
        let Ok(start) = text.len().try_into() else { return };
        let (key_bytes, value_bytes) = (append(text, key), append(text, node.cursor().text().unwrap_or_default()));
        let place = fields.len();
        fields.push(Field { position: node.position, start, key_bytes, value_bytes, inner: 0 });
        flatten(node, fields, text);
        fields[place].inner = (fields.len() - place - 1).try_into().unwrap_or(u32::MAX);
    }
}

/// Appends more than any excerpt shows, and returns how many bytes that was.
fn append(text: &mut String, words: &str) -> u16 {
    const LONGEST: u16 = 512;
    let kept = &words[..words.floor_char_boundary(LONGEST.into())];
    text.push_str(kept);
    kept.len().try_into().unwrap_or(LONGEST)
}
