//! Finds where YAML starts and ends among other text.

use super::abridged::{read_abridged, read_status};
use super::command::Command;
use super::lines::Line;
use super::paste::Paste;
use super::{Format, describe};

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

pub fn starts_conditions(line: &Line<'_>) -> bool {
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
