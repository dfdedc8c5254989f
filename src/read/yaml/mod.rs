//! YAML, read as kubectl reads it: with YAML 1.1's scalars, anchors and merge keys, and the last of equal keys counting.

mod scalar;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use foldhash::HashMap;
use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Span};

use crate::base::tree::{Entries, Node, Position, Value};

/// How deep lists and maps may nest, aliases included. The deepest schemas of custom resources reach about 40.
const MAX_DEPTH: usize = 200;
/// Aliases may repeat this many values, and [`COPIES_PER_VALUE`] more for each value that is written out.
const FREE_COPIES: usize = 400_000;
const COPIES_PER_VALUE: usize = 10;
/// A long text counts as one value for this many bytes.
const BYTES_PER_VALUE: usize = 64;

#[derive(Debug)]
pub struct YamlError {
    pub line: u32,
    pub message: String,
    /// As opposed to damaged.
    pub is_past_limit: bool,
}

enum Fault {
    Invalid(&'static str),
    PastLimit(String),
}

/// Calls `each` with every document of `text`, which starts at `first_line` of its file. Empty documents are left out.
pub fn documents<'a>(text: &'a str, first_line: u32, mut each: impl FnMut(Node<'a>)) -> Result<(), YamlError> {
    let mut builder = Builder { first_line, allowance: FREE_COPIES, ..Builder::default() };
    for step in Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false }) {
        let (event, span) = step.map_err(|error| YamlError {
            line: builder.position(error.marker()).line,
            message: describe(&error),
            is_past_limit: false,
        })?;
        let line = builder.position(&span.start).line;
        match builder.take(event, &span) {
            Ok(None | Some(Node { value: Value::Null, .. })) => {}
            Ok(Some(document)) => each(document),
            Err(Fault::Invalid(message)) => {
                return Err(YamlError { line, message: message.into(), is_past_limit: false });
            }
            Err(Fault::PastLimit(message)) => return Err(YamlError { line, message, is_past_limit: true }),
        }
    }
    Ok(())
}

/// kubectl takes two forms that YAML forbids, and the parser has no option for them.
fn describe(error: &ScanError) -> String {
    match error.kind() {
        ErrorKind::CommentNotSeparated => "a comment needs a space before its #".into(),
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => "a bare - in [ ] or { } needs quotes".into(),
        _ => error.info(),
    }
}

/// A finished value, with what it would cost to repeat it.
#[derive(Clone)]
struct Built<'a> {
    node: Node<'a>,
    size: usize,
    depth: usize,
}

/// A list or a map whose end has not come yet.
struct Open<'a> {
    built: Built<'a>,
    anchor: usize,
    /// In a map, the key that waits for its value.
    key: Option<Key<'a>>,
}

enum Key<'a> {
    Name(Cow<'a, str>, Position),
    Merge,
}

#[derive(Default)]
struct Builder<'a> {
    first_line: u32,
    open: Vec<Open<'a>>,
    anchors: HashMap<usize, Built<'a>>,
    /// How many more values may be copied.
    allowance: usize,
}

impl<'a> Builder<'a> {
    fn position(&self, marker: &Marker) -> Position {
        let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        Position {
            line: narrow(marker.line()).saturating_add(self.first_line.saturating_sub(1)),
            column: narrow(marker.col()).saturating_add(1),
        }
    }

    /// Returns the document that the event completes, if it does.
    fn take(&mut self, event: Event<'a>, span: &Span) -> Result<Option<Node<'a>>, Fault> {
        let position = self.position(&span.start);
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                if is_plain
                    && value == "<<"
                    && let Some(Open { built, key: key @ None, .. }) = self.open.last_mut()
                    && matches!(built.node.value, Value::Map(_))
                {
                    *key = Some(Key::Merge);
                    return Ok(None);
                }
                let size = 1 + value.len() / BYTES_PER_VALUE;
                self.earn(size);
                let value = scalar::read(value, is_plain, tag.as_deref());
                self.finish(Built { node: Node { value, position }, size, depth: 0 }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => self.start(Value::List(Vec::new()), position, anchor_id),
            Event::MappingStart { anchor_id, .. } => self.start(Value::Map(Vec::new()), position, anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match self.open.pop() {
                Some(Open { built, anchor, .. }) => self.finish(built, anchor),
                None => Ok(None),
            },
            Event::Alias { anchor_id, .. } => {
                let original = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or(Fault::Invalid("an alias stands inside the value that it names"))?;
                check_depth(self.open.len() + original.depth)?;
                self.allowance = spend(self.allowance, original.size)?;
                self.finish(original.clone(), 0)
            }
            Event::DocumentEnd { .. } => {
                self.anchors = HashMap::default();
                Ok(None)
            }
            _ => Ok(None),
        }
    }

    fn earn(&mut self, size: usize) {
        self.allowance = self.allowance.saturating_add(size.saturating_mul(COPIES_PER_VALUE));
    }

    fn start(&mut self, value: Value<'a>, position: Position, anchor: usize) -> Result<Option<Node<'a>>, Fault> {
        check_depth(self.open.len() + 1)?;
        self.earn(1);
        self.open.push(Open { built: Built { node: Node { value, position }, size: 1, depth: 1 }, anchor, key: None });
        Ok(None)
    }

    /// Puts a value into the list or map around it. One that has none around it is a document.
    fn finish(&mut self, built: Built<'a>, anchor: usize) -> Result<Option<Node<'a>>, Fault> {
        if anchor != 0 {
            self.allowance = spend(self.allowance, built.size)?;
            self.anchors.insert(anchor, built.clone());
        }
        let Built { node, size, depth } = built;
        let Some(Open { built: parent, key, .. }) = self.open.last_mut() else { return Ok(Some(node)) };
        parent.size += size;
        parent.depth = parent.depth.max(depth + 1);
        match (&mut parent.node.value, key.take()) {
            (Value::Map(_), None) => {
                *key = Some(Key::Name(scalar::key(node.value).map_err(Fault::Invalid)?, node.position));
            }
            (Value::Map(entries), Some(Key::Name(name, position))) => entries.push((name, Node { position, ..node })),
            (Value::Map(entries), Some(Key::Merge)) => merge(entries, node)?,
            (Value::List(items), _) => items.push(node),
            _ => {}
        }
        Ok(None)
    }
}

fn check_depth(depth: usize) -> Result<(), Fault> {
    if depth > MAX_DEPTH {
        Err(Fault::PastLimit(format!("lists and maps nest more than {MAX_DEPTH} deep")))
    } else {
        Ok(())
    }
}

fn spend(allowance: usize, size: usize) -> Result<usize, Fault> {
    allowance.checked_sub(size).ok_or_else(|| {
        Fault::PastLimit(format!(
            "aliases repeat more than {FREE_COPIES} values and {COPIES_PER_VALUE} times what is written out"
        ))
    })
}

/// kubectl merges where the `<<` stands, so merged keys override those above it. In a list, the first map wins.
fn merge<'a>(entries: &mut Entries<'a>, merged: Node<'a>) -> Result<(), Fault> {
    let maps = match merged.value {
        Value::List(maps) => maps,
        _ => vec![merged],
    };
    for map in maps.into_iter().rev() {
        let Value::Map(more) = map.value else {
            return Err(Fault::Invalid("`<<` merges only a map or a list of maps"));
        };
        entries.extend(more);
    }
    Ok(())
}
