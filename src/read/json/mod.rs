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
    let mut open = Open { lines, entries: Vec::with_capacity(64) };
    open.start("".into());
    let mut parser = serde_json::Deserializer::from_str(text);
    Builder { open: &mut open, within }.deserialize(&mut parser)?;
    open.place_last();
    let node = open.entries.pop().map(|(_, node)| node).unwrap_or_default();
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

/// The entries and items of all open maps and lists, so that each is allocated once, at its size. Values are set in
/// place: to hand them back through the parser takes longer than to parse them.
struct Open<'a> {
    lines: Lines<'a>,
    entries: Entries<'a>,
}

impl<'a> Open<'a> {
    fn start(&mut self, key: Cow<'a, str>) {
        self.entries.push((key, Node { value: Value::Null, position: self.lines.position() }));
    }

    /// Gives the entry that was started last its value.
    fn set(&mut self, value: Value<'a>) {
        if let Some((_, node)) = self.entries.last_mut() {
            node.value = value;
        }
    }

    /// An item has no key to stand on, so takes the line of its text or of its first entry.
    fn place_last(&mut self) {
        if let Some((_, node)) = self.entries.last_mut() {
            node.position = match &node.value {
                Value::List(_) => node.position,
                _ => node.entries().first().map_or_else(|| self.lines.position(), |(_, first)| first.position),
            };
        }
    }
}

struct Builder<'b, 'a> {
    open: &'b mut Open<'a>,
    within: Within,
}

impl<'a> Builder<'_, 'a> {
    #[expect(clippy::unnecessary_wraps, reason = "a visitor returns a result")]
    fn found<E>(self, value: Value<'a>) -> Result<(), E> {
        self.open.set(value);
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Builder<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.found(Value::Bool(flag))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        let digit = usize::try_from(number).ok().filter(|digit| *digit < 10).map(|digit| &"0123456789"[digit..=digit]);
        self.found(Value::Number(digit.map_or_else(|| number.to_string().into(), Cow::from)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.found(Value::Number(number.to_string().into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.found(Value::Number(number.to_string().into()))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<(), E> {
        self.open.lines.advance_to(text);
        self.found(Value::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.found(Value::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        let first = self.open.entries.len();
        loop {
            self.open.start("".into());
            if list.next_element_seed(Builder { open: self.open, within: self.within })?.is_none() {
                break;
            }
            self.open.place_last();
        }
        self.open.entries.pop();
        let items = self.open.entries.drain(first..).map(|(_, item)| item).collect();
        self.found(Value::List(items))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let (first, mut within) = (self.open.entries.len(), self.within);
        while let Some(Key(key)) = map.next_key()? {
            if let Cow::Borrowed(key) = key {
                self.open.lines.advance_to(key);
            }
            let inside = within.at(&key);
            within = within.after(&key);
            self.open.start(key);
            match inside {
                Some(within) => map.next_value_seed(Builder { open: self.open, within })?,
                None => self.open.set(map.next_value().map(|IgnoredAny| Value::PartialMap(Vec::new()))?),
            }
        }
        let entries = self.open.entries.split_off(first);
        self.found(Value::Map(entries))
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
