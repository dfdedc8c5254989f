//! One document in Kubernetes' shape, whatever it was read from: YAML, JSON, describe text or a table row.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::{Known, Moment};

/// Line and column, from 1. Zero where unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Node<'a> {
    pub value: Value<'a>,
    /// Of the key, for a map's entry.
    pub position: Position,
}

pub type Entries<'a> = Vec<(Cow<'a, str>, Node<'a>)>;

#[derive(Clone, Debug, Default)]
pub enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    /// As JSON spells it.
    Number(Cow<'a, str>),
    Text(Cow<'a, str>),
    /// An age or a time that a text format has already read.
    Moment(Moment),
    List(Vec<Node<'a>>),
    /// A key that is not here is absent. Of equal keys, the last counts.
    Map(Entries<'a>),
    /// A key that is not here is unknown; one that is here with `Null` is absent.
    PartialMap(Entries<'a>),
}

impl<'a> Node<'a> {
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor(Known::Is(self))
    }

    pub fn entries(&self) -> &[(Cow<'a, str>, Self)] {
        match &self.value {
            Value::Map(entries) | Value::PartialMap(entries) => entries,
            _ => &[],
        }
    }

    /// A copy that outlives the input.
    pub fn owned_copy(&self) -> Node<'static> {
        let own = |text: &str| Cow::Owned(text.to_owned());
        let entries = || self.entries().iter().map(|(key, node)| (own(key), node.owned_copy())).collect();
        let value = match &self.value {
            Value::Null => Value::Null,
            Value::Bool(flag) => Value::Bool(*flag),
            Value::Number(text) => Value::Number(own(text)),
            Value::Text(text) => Value::Text(own(text)),
            Value::Moment(moment) => Value::Moment(*moment),
            Value::List(items) => Value::List(items.iter().map(Node::owned_copy).collect()),
            Value::Map(_) => Value::Map(entries()),
            Value::PartialMap(_) => Value::PartialMap(entries()),
        };
        Node { value, position: self.position }
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Number(text) => match text.parse::<serde_json::Number>() {
                Ok(number) => number.serialize(serializer),
                Err(_) => serializer.serialize_str(text),
            },
            Value::Text(text) => serializer.serialize_str(text),
            Value::Moment(moment) => moment.timestamp().serialize(serializer),
            Value::List(items) => serializer.collect_seq(items),
            Value::Map(entries) | Value::PartialMap(entries) => {
                serializer.collect_map(entries.iter().map(|(key, node)| (key, node)))
            }
        }
    }
}

/// A place in a document, which may hold a value, be absent or be unknown. Stepping never fails.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a>(Known<&'a Node<'a>>);

impl<'a> Cursor<'a> {
    pub fn at(self, key: &str) -> Self {
        self.step(key.as_bytes())
    }

    fn step(self, key: &[u8]) -> Self {
        Self(self.0.and_then(|node| match node.entries().iter().rev().find(|(name, _)| name.as_bytes() == key) {
            Some((_, Node { value: Value::Null, .. })) => Known::Absent,
            Some((_, child)) => Known::Is(child),
            None if matches!(node.value, Value::Map(_)) => Known::Absent,
            None => Known::Unknown,
        }))
    }

    /// Several steps: `spec.template.spec`.
    pub fn path(self, keys: &str) -> Self {
        keys.as_bytes().split(|byte| *byte == b'.').fold(self, Self::step)
    }

    /// This place if it holds a value, else the other: for fields with two names.
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    pub fn node(self) -> Option<&'a Node<'a>> {
        self.0.value()
    }

    pub fn exists(self) -> bool {
        self.node().is_some()
    }

    /// Whether a key that is missing here is known to be absent.
    pub fn is_whole(self) -> bool {
        !matches!(self.0, Known::Unknown | Known::Is(Node { value: Value::PartialMap(_), .. }))
    }

    /// Reads the value here, keeping absent and unknown apart. A value that `read` refuses is unknown.
    pub fn known<T>(self, read: impl FnOnce(Self) -> Option<T>) -> Known<T> {
        self.0.and_then(|_| read(self).map_or(Known::Unknown, Known::Is))
    }

    /// Any scalar, as text.
    pub fn text(self) -> Option<&'a str> {
        match &self.node()?.value {
            Value::Text(text) | Value::Number(text) => Some(text),
            Value::Bool(flag) => Some(if *flag { "true" } else { "false" }),
            _ => None,
        }
    }

    pub fn parse<T: std::str::FromStr>(self) -> Option<T> {
        self.text()?.parse().ok()
    }

    pub fn moment(self) -> Option<Moment> {
        match self.node()?.value {
            Value::Moment(moment) => Some(moment),
            _ => self.parse().map(Moment::dated),
        }
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.node().map(|node| &node.value) {
            Some(Value::List(items)) => items.as_slice(),
            _ => &[],
        };
        items.iter().map(Node::cursor)
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.node().map(Node::entries).unwrap_or_default();
        let is_overridden = |place: usize, key: &str| entries[place + 1..].iter().any(|(later, _)| later == key);
        let last = entries.iter().enumerate().filter(move |(place, (key, _))| !is_overridden(*place, key));
        last.map(|(_, (key, node))| (key.as_ref(), node.cursor()))
    }

    pub fn line(self) -> Option<u64> {
        self.node().map(|node| node.position.line.into()).filter(|line| *line > 0)
    }
}
