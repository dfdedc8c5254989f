//! JSON as a tree with line numbers.

mod within;

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use self::within::Within;
use crate::base::tree::{Entries, Node, Position, Value};

/// Parses the value that `text` starts with, and returns it with the text after it.
///
/// `first_line` is the line of the file on which `text` starts; with 0, nodes have no lines.
pub fn first_value(text: &str, first_line: u32) -> serde_json::Result<(Node<'_>, &str)> {
    parse(text, Lines::counted(text, first_line), Within::Document)
}

/// Like [`first_value`], for text that was a string on one line of the file.
pub(super) fn first_value_on(text: &str, line: u32) -> serde_json::Result<(Node<'_>, &str)> {
    parse(text, Lines::fixed(line), Within::Document)
}

/// Parses the body of an audit record, which a table holds as a string.
pub(super) fn audit_body(text: &str) -> serde_json::Result<Node<'_>> {
    parse(text, Lines::fixed(0), Within::AuditBody).map(|(body, _)| body)
}

fn parse<'a>(text: &'a str, lines: Lines<'a>, within: Within) -> serde_json::Result<(Node<'a>, &'a str)> {
    let mut shared = Shared { lines, entries: Vec::with_capacity(64) };
    let mut parser = serde_json::Deserializer::from_str(text);
    let node = Builder { shared: &mut shared, within }.deserialize(&mut parser)?;
    let end = parser.into_iter::<IgnoredAny>().byte_offset();
    Ok((node, text.get(end..).unwrap_or_default()))
}

/// serde_json has no code for this error.
pub fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

/// serde_json does not say where a key is, but a key that it borrows shows that by its address.
struct Lines<'a> {
    text: &'a [u8],
    /// Where the first line break that has not been counted is.
    next_break: Option<usize>,
    line: u32,
}

impl<'a> Lines<'a> {
    fn fixed(line: u32) -> Self {
        Self { text: &[], next_break: None, line }
    }

    fn counted(text: &'a str, first_line: u32) -> Self {
        let text = text.as_bytes();
        Self { text, next_break: memchr::memchr(b'\n', text).filter(|_| first_line > 0), line: first_line }
    }

    fn advance_to(&mut self, borrowed: &str) {
        let offset = borrowed.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        while let Some(end) = self.next_break.filter(|end| *end < offset) {
            self.line = self.line.saturating_add(1);
            self.next_break = memchr::memchr(b'\n', &self.text[end + 1..]).map(|length| end + 1 + length);
        }
    }

    fn position(&self) -> Position {
        Position { line: self.line, column: 0 }
    }
}

struct Shared<'a> {
    lines: Lines<'a>,
    /// The entries of all open maps, so that each is allocated once, at its size.
    entries: Entries<'a>,
}

struct Builder<'b, 'a> {
    shared: &'b mut Shared<'a>,
    within: Within,
}

impl<'a> Builder<'_, 'a> {
    fn node(&self, value: Value<'a>) -> Node<'a> {
        Node { value, position: self.shared.lines.position() }
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'_, 'a> {
    type Value = Node<'a>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Node<'a>, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Builder<'_, 'a> {
    type Value = Node<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Node<'a>, E> {
        Ok(self.node(Value::Null))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node<'a>, E> {
        Ok(self.node(Value::Bool(flag)))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node<'a>, E> {
        let digit = usize::try_from(number).ok().filter(|digit| *digit < 10).map(|digit| &"0123456789"[digit..=digit]);
        Ok(self.node(Value::Number(digit.map_or_else(|| number.to_string().into(), Cow::from))))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node<'a>, E> {
        Ok(self.node(Value::Number(number.to_string().into())))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Node<'a>, E> {
        Ok(self.node(Value::Number(number.to_string().into())))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Node<'a>, E> {
        self.shared.lines.advance_to(text);
        Ok(self.node(Value::Text(text.into())))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node<'a>, E> {
        Ok(self.node(Value::Text(text.to_owned().into())))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Node<'a>, A::Error> {
        let position = self.shared.lines.position();
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(Builder { shared: self.shared, within: self.within })? {
            items.push(item);
        }
        Ok(Node { value: Value::List(items), position })
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Node<'a>, A::Error> {
        let (first, mut within) = (self.shared.entries.len(), self.within);
        while let Some(Key(key)) = map.next_key()? {
            if let Cow::Borrowed(key) = key {
                self.shared.lines.advance_to(key);
            }
            let position = self.shared.lines.position();
            let value = match within.at(&key) {
                Some(within) => map.next_value_seed(Builder { shared: self.shared, within })?.value,
                None => map.next_value().map(|IgnoredAny| Value::PartialMap(Vec::new()))?,
            };
            within = within.after(&key, &value);
            self.shared.entries.push((key, Node { value, position }));
        }
        let entries: Entries<'a> = self.shared.entries.drain(first..).collect();
        let position = entries.first().map_or_else(|| self.shared.lines.position(), |(_, first)| first.position);
        Ok(Node { value: Value::Map(entries), position })
    }
}

/// A string that is borrowed unless it has escapes.
#[derive(serde::Deserialize)]
pub(super) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_know_their_lines() {
        let (node, rest) = first_value("{\n \"a\": [\n  {\"b\": 1}\n ],\n \"c\": 2.50\n} more", 10).unwrap();
        let document = node.cursor();
        assert_eq!(document.at("a").line(), Some(11));
        assert_eq!(document.at("a").items().next().unwrap().at("b").line(), Some(12));
        assert_eq!((document.at("c").line(), document.at("c").text()), (Some(14), Some("2.5")));
        assert_eq!(rest, " more");
    }

    #[test]
    fn a_field_set_keeps_the_fields_of_spec() {
        let (node, _) = first_value(r#"{"fieldsV1":{"f:spec":{"f:replicas":{}},"f:status":{"f:x":{}}}}"#, 1).unwrap();
        let fields = node.cursor().at("fieldsV1");
        assert!(fields.path("f:spec.f:replicas").exists());
        assert!(!fields.path("f:spec.f:paused").exists());
        assert!(!fields.at("f:status").is_whole());
    }

    #[test]
    fn depth_is_told_from_damage() {
        assert!(is_too_deep(&first_value(&"[".repeat(crate::read::limits::NESTING + 1), 1).unwrap_err()));
        assert!(!is_too_deep(&first_value("[[", 1).unwrap_err()));
    }
}
