//! Builds a document in Kubernetes' shape from text that shows only part of it.

use crate::base::Moment;
use crate::base::tree::{Entries, Node, Position, Value};

/// A map in which whatever has not been set is unknown.
#[derive(Clone, Debug)]
pub struct Draft {
    entries: Entries<'static>,
    first_line: u32,
    /// Given to what is set next.
    line: u32,
    is_whole: bool,
}

impl Draft {
    pub fn new(line: u32) -> Self {
        Self { entries: Vec::new(), first_line: line, line, is_whole: false }
    }

    /// A map from keys that may hold dots, such as labels.
    pub fn of<K: Into<String>>(line: u32, pairs: impl IntoIterator<Item = (K, impl Shown)>) -> Self {
        let entries = pairs.into_iter().filter_map(|(key, value)| Some((key.into().into(), value.node(line)?)));
        Self { entries: entries.collect(), ..Self::new(line) }
    }

    /// Says whether what has not been set is absent.
    pub fn whole(self, is_whole: bool) -> Self {
        Self { is_whole, ..self }
    }

    pub fn on(&mut self, line: u32) -> &mut Self {
        self.line = line;
        self
    }

    pub fn set(&mut self, path: &str, value: impl Shown) -> &mut Self {
        if let Some(node) = value.node(self.line) {
            insert(&mut self.entries, path, node);
        }
        self
    }

    pub fn with(mut self, path: &str, value: impl Shown) -> Self {
        self.set(path, value);
        self
    }

    /// Adds what only `other` shows.
    pub fn fill_from(&mut self, other: Self) {
        fill(&mut self.entries, other.entries);
    }

    pub fn into_node(self) -> Node<'static> {
        at(self.first_line, if self.is_whole { Value::Map(self.entries) } else { Value::PartialMap(self.entries) })
    }

    /// A terminating pod does not show since when.
    pub fn set_deletion(&mut self, status: &str) -> &mut Self {
        self.set("metadata.deletionTimestamp", Moment::from_age("0s").filter(|_| status.starts_with("Terminating")))
    }

    /// From each resource of a quota, with what is used of it and what may be.
    pub fn set_quota<'a>(&mut self, line: u32, amounts: impl Iterator<Item = [&'a str; 3]>) -> &mut Self {
        let (used, hard): (Vec<_>, Vec<_>) =
            amounts.map(|[resource, used, hard]| ((resource, used), (resource, hard))).unzip();
        self.set("status.used", Self::of(line, used)).set("status.hard", Self::of(line, hard))
    }
}

fn at(line: u32, value: Value<'static>) -> Node<'static> {
    Node { value, position: Position { line, column: 0 } }
}

fn insert(entries: &mut Entries<'static>, path: &str, node: Node<'static>) {
    let Some((key, rest)) = path.split_once('.') else { return entries.push((path.to_owned().into(), node)) };
    let existing = entries.iter_mut().rev().find(|(name, _)| name == key).map(|(_, child)| &mut child.value);
    if let Some(Value::Map(inner) | Value::PartialMap(inner)) = existing {
        return insert(inner, rest, node);
    }
    let (line, mut inner) = (node.position.line, Vec::new());
    insert(&mut inner, rest, node);
    entries.push((key.to_owned().into(), at(line, Value::PartialMap(inner))));
}

fn fill(entries: &mut Entries<'static>, others: Entries<'static>) {
    for (key, other) in others {
        match (entries.iter_mut().find(|(name, _)| *name == key), other) {
            (Some((_, Node { value: Value::PartialMap(inner), .. })), Node { value: Value::PartialMap(more), .. }) => {
                fill(inner, more);
            }
            (Some(_), _) => {}
            (None, other) => entries.push((key, other)),
        }
    }
}

/// Something that text can show of a field. `None` shows nothing, and leaves the field unknown.
pub trait Shown {
    fn node(self, line: u32) -> Option<Node<'static>>;
}

/// The text shows that the object lacks the field.
pub struct Absent;

impl Shown for Absent {
    fn node(self, line: u32) -> Option<Node<'static>> {
        Some(at(line, Value::Null))
    }
}

impl Shown for &str {
    fn node(self, line: u32) -> Option<Node<'static>> {
        Some(at(line, Value::Text(self.to_owned().into())))
    }
}

impl Shown for Moment {
    fn node(self, line: u32) -> Option<Node<'static>> {
        Some(at(line, Value::Moment(self)))
    }
}

impl Shown for Draft {
    fn node(self, _: u32) -> Option<Node<'static>> {
        Some(self.into_node())
    }
}

impl Shown for Node<'static> {
    fn node(self, _: u32) -> Option<Node<'static>> {
        Some(self)
    }
}

impl<T: Shown> Shown for Option<T> {
    fn node(self, line: u32) -> Option<Node<'static>> {
        self?.node(line)
    }
}

impl<T: Shown> Shown for Vec<T> {
    fn node(self, line: u32) -> Option<Node<'static>> {
        Some(at(line, Value::List(self.into_iter().filter_map(|item| item.node(line)).collect())))
    }
}

/// `ownerReferences` with one controller.
pub fn controlled_by(line: u32, kind: &str, name: &str) -> Vec<Draft> {
    vec![Draft::of(line, [("kind", kind), ("name", name), ("controller", "true")])]
}

pub fn condition(line: u32, name: &str, status: &str) -> Draft {
    Draft::of(line, [("type", name), ("status", status)])
}
