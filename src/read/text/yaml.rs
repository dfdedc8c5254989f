//! Finds where YAML starts and ends among other text.

use itertools::Itertools;

use super::command::Command;
use super::draft::Draft;
use super::lines::{self, Line};
use super::paste::{Fragment, Paste};
use super::{Format, Item, describe};
use crate::base::tree::{Node, Value};
use crate::base::{Kind, ObjectRef};
use crate::read::decode::{self, Provenance};
use crate::read::yaml;

const TOP_KEYS: [&str; 7] = ["apiVersion", "kind", "metadata", "spec", "status", "items", "data"];

/// The first lines of the parts of an object that are pasted by themselves.
pub const PARTS: [&str; 2] = ["spec:", "status:"];

/// The key of a line of YAML, as Kubernetes spells keys.
pub fn yaml_key<'a>(line: &Line<'a>) -> Option<&'a str> {
    let key = line.key()?;
    let key = key.strip_prefix("- ").unwrap_or(key);
    (key.starts_with(|c: char| c.is_ascii_lowercase()) && !key.contains(' ')).then_some(key)
}

pub fn starts(line: &Line<'_>) -> bool {
    yaml_key(line).is_some_and(|key| TOP_KEYS[..3].contains(&key))
}

fn starts_part(line: &Line<'_>) -> bool {
    PARTS.contains(&line.text) || starts_conditions(line)
}

/// kubectl sorts keys, so a condition starts with one of its times.
pub const CONDITION_START: &str = "- lastTransitionTime: ";

fn starts_conditions(line: &Line<'_>) -> bool {
    line.text.starts_with(CONDITION_START)
}

pub fn read(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let first = lines.first().filter(|first| starts(first) || starts_part(first))?;
    // Selecting text often misses the indentation of its first line.
    let has_value = first.field().is_some_and(|(key, value)| !value.is_empty() && !key.starts_with('-'));
    let second = lines.get(1).filter(|second| has_value && starts(second));
    let margin = second.unwrap_or(first).indent();
    let document = &lines[..yaml_length(lines, margin)];
    let rest = &lines[document.len()..];
    if rest.first().is_some_and(|next| !next.follows_blank && is_changed(next)) {
        return Some(document.len() + skip_diff(rest, paste));
    }
    if !document.iter().any(|line| yaml_key(line) == Some("kind")) || document.len() < 3 {
        read_status(document, paste);
        return Some(document.len());
    }
    if is_flattened(document) {
        paste.skip(
            first.number,
            "YAML that has lost its indentation (copy it again from the file, or from a code block)",
        );
        return Some(flattened_length(lines).max(document.len()));
    }
    let padded = format!("{}{}", " ".repeat(margin), first.text);
    let kept = document[1..].iter().filter(|line| !line.is_ellipsis()).copied();
    let kept: Vec<_> = [Line { whole: &padded, ..*first }].into_iter().chain(kept).collect();
    let is_abridged = lines.iter().take(document.len() + 1).any(|line| line.is_ellipsis() && !line.follows_blank);
    if kept.len() == document.len() && !is_abridged {
        paste.hand_over(Format::Yaml, &kept);
    } else {
        read_abridged(&kept, paste);
    }
    Some(document.len())
}

/// A diff mixes two versions of an object, and shows neither whole.
pub fn refuse_diff(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let first = lines.first()?;
    let is_added = first.text.strip_prefix('+').is_some_and(|added| starts(&Line::of(added)));
    (first.text.starts_with("@@ -") || is_added).then(|| skip_diff(lines, paste))
}

/// A field that a diff adds or removes.
fn is_changed(line: &Line<'_>) -> bool {
    line.whole.strip_prefix(['+', '-']).is_some_and(|field| {
        yaml_key(&Line::of(field)).is_some() && (line.whole.starts_with('+') || field.starts_with("  "))
    })
}

fn skip_diff(lines: &[Line<'_>], paste: &mut Paste<'_>) -> usize {
    paste.skip(lines[0].number, "a diff (give the whole object instead)");
    let belongs =
        |line: &&Line<'_>| line.whole.starts_with([' ', '+', '-', '@']) && Command::parse(line.text).is_none();
    1 + lines[1..].iter().take_while(belongs).count()
}

fn yaml_length(lines: &[Line<'_>], margin: usize) -> usize {
    let is_list = lines[0].text.starts_with('-');
    let (mut length, mut keys) = (1, Vec::from_iter(yaml_key(&lines[0])));
    for (place, line) in lines.iter().enumerate().skip(1) {
        // These count only if more of the document follows: a root prompt looks like a comment.
        if line.text.starts_with('#') || (line.is_ellipsis() && line.indent() <= margin) {
            continue;
        }
        let is_item = line.text.starts_with("- ") && (is_list || !line.follows_blank);
        if line.indent() < margin
            || (line.follows_blank && describe::starts(&lines[place..]) && line.indent() <= margin)
        {
            break;
        }
        if line.indent() == margin && !is_item {
            match yaml_key(line) {
                Some(key) if TOP_KEYS.contains(&key) && !keys.contains(&key) => keys.push(key),
                Some(key) if !TOP_KEYS.contains(&key) && !line.follows_blank => {}
                _ => break,
            }
        }
        length = place + 1;
    }
    length
}

fn is_flattened(document: &[Line<'_>]) -> bool {
    document.windows(2).any(|pair| {
        matches!(pair[0].text, "metadata:" | "spec:")
            && pair[1].indent() <= pair[0].indent()
            && pair[0].indent() == document[0].indent()
            && is_nested_key(pair[1].text)
    })
}

/// Without indentation, a nested `apiVersion` cannot be told from the next document's.
fn flattened_length(lines: &[Line<'_>]) -> usize {
    let continues = |line: &&Line<'_>| {
        (yaml_key(line).is_some() || line.text.starts_with("- ")) && !(line.follows_blank && starts(line))
    };
    1 + lines[1..].iter().take_while(continues).count()
}

/// Where the author has written `...`, no field is known to be absent.
fn read_abridged(lines: &[Line<'_>], paste: &mut Paste<'_>) {
    read_partial(lines, paste, |node, paste| {
        (paste.tap)(lines[0].number, Item::Object(node, None));
        decode::document(node, Provenance::new(paste.source), paste.out);
    });
}

/// The end of an object, without its kind. Only the conditions of some kinds give that away.
fn read_status(lines: &[Line<'_>], paste: &mut Paste<'_>) {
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

/// Whether a line has no indentation, and a key that never stands at the top of an object.
pub fn is_nested_key(line: &str) -> bool {
    let line = Line::of(line);
    line.indent() == 0 && yaml_key(&line).is_some_and(|key| !TOP_KEYS.contains(&key))
}

/// Whether these two lines open a document of `-o kyaml`: braces like JSON's, and keys without quotes.
pub fn starts_flow(first: &str, second: &str) -> bool {
    first.trim() == "{" && yaml_key(&Line::of(second)).is_some()
}

pub fn read_flow(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let [first, second, ..] = lines else { return None };
    if !starts_flow(first.text, second.text) {
        return None;
    }
    let inside = lines[1..].iter().take_while(|line| line.indent() > first.indent()).count();
    let length = 1 + inside + usize::from(lines.get(1 + inside).is_some_and(|last| last.text == "}"));
    paste.hand_over(Format::Yaml, &lines[..length]);
    Some(length)
}
