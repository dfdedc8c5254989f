//! One row of events. Every layout has `Normal` or `Warning` in it, and what stands before that tells them apart:
//!
//! ```text
//! describe          TYPE REASON AGE FROM MESSAGE
//! describe to 1.7   FIRST LAST COUNT FROM [SUBOBJECT] TYPE REASON MESSAGE
//! get, events       [NAMESPACE] LAST TYPE REASON OBJECT MESSAGE
//! get -o wide       [NAMESPACE] LAST TYPE REASON OBJECT [SUBOBJECT] SOURCE MESSAGE FIRST COUNT NAME
//! get, 1.12, 1.13   as the last two, with a KIND for the OBJECT
//! get to 1.11       [NAMESPACE] LAST FIRST COUNT NAME KIND [SUBOBJECT] TYPE REASON SOURCE MESSAGE
//! ```

use crate::base::{Kind, Moment, Text};
use crate::read::decode::event;
use crate::read::text::lines::Line;
use crate::read::text::values::{between_gaps, first_word, is_name, leading_time, time, typed_name};

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub line: u32,
    pub namespace: Option<Text>,
    pub kind: Option<Kind>,
    pub name: Option<Text>,
    pub emitter: Option<Text>,
    pub reason: Text,
    pub message: String,
    pub first: Option<Moment>,
    pub last: Option<Moment>,
    pub count: u32,
}

/// No layout has more words before the type.
const LATEST_TYPE: usize = 18;

impl Row {
    pub fn parse(line: &Line<'_>) -> Option<Self> {
        let tails = std::iter::successors(Some(line.text), |text| Some(first_word(text).1));
        let tail = tails.take(LATEST_TYPE).find(|tail| matches!(first_word(tail).0, "Normal" | "Warning"))?;
        let before = line.text[..line.text.len() - tail.len()].trim_end();
        let (reason, after) = first_word(first_word(tail).1);
        let mut row = Self { line: line.number, reason: reason.into(), count: 1, ..Self::default() };
        let is_aligned = has_gap(line.text);
        if before.is_empty() && reason.starts_with(char::is_uppercase) {
            match row.take_age(after) {
                Some(after) => row.take_source_and_message(after, is_aligned),
                None => row.take_without_age(line, after)?,
            }
            return Some(row);
        }
        let before = row.take_age(before).or_else(|| {
            let (namespace, rest) = first_word(before);
            row.namespace = Some(Some(namespace).filter(|word| is_name(word))?.into());
            row.take_age(rest)
        })?;
        if before.is_empty() { row.take_object(after, is_aligned) } else { row.take_old(before, after, is_aligned) }?;
        Some(row)
    }

    /// `5s`, or `5s (x4 over 20s)`.
    fn take_age<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (last, rest) = leading_age(text)?;
        (self.first, self.last) = (last, last);
        let Some((repeats, rest)) = rest.strip_prefix("(x").and_then(|rest| rest.split_once(')')) else {
            return Some(rest);
        };
        let (count, first) = repeats.split_once(" over ")?;
        (self.count, self.first) = (count.parse().ok()?, time(first));
        Some(rest.trim_start())
    }

    /// People drop the age. Gaps around the reason then tell a row from a sentence.
    fn take_without_age(&mut self, line: &Line<'_>, text: &str) -> Option<()> {
        let is_row = matches!(between_gaps(line.text)[..], [_, reason, _, ..] if self.reason == reason);
        if !is_row || !self.reason.chars().all(char::is_alphanumeric) {
            return None;
        }
        if typed_name(first_word(text).0).is_some() {
            return self.take_object(text, true);
        }
        self.take_source_and_message(text, true);
        Some(())
    }

    fn take_object(&mut self, text: &str, is_aligned: bool) -> Option<()> {
        let (object, rest) = first_word(text);
        match typed_name(object) {
            Some((kind, name)) => (self.kind, self.name) = (Some(kind), Some(name.into())),
            None => self.kind = Some(kind_cell(object)?),
        }
        match self.take_wide_columns(rest) {
            Some(rest) => self.take_source_and_message(without_subobject(rest), is_aligned),
            None => rest.clone_into(&mut self.message),
        }
        Some(())
    }

    /// `FIRST COUNT NAME`, from the end.
    fn take_wide_columns<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let last_word = |text: &'a str| text.trim_end().rsplit_once(char::is_whitespace);
        let (rest, event_name) = last_word(text)?;
        let (rest, count) = last_word(rest)?;
        let (rest, first) = last_word(rest)?;
        let (name, count, (first, _)) = (subject_of_event(event_name)?, count.parse().ok()?, leading_age(first)?);
        (self.count, self.first) = (count, first);
        self.name.get_or_insert(name.into());
        Some(rest.trim_end())
    }

    /// The layouts with two times and a count, of which one time has been read.
    fn take_old(&mut self, before: &str, after: &str, is_aligned: bool) -> Option<()> {
        let (other, rest) = leading_age(before)?;
        // Releases differ in which comes first.
        (self.first, self.last) = (self.last.min(other), self.last.max(other));
        let (count, rest) = first_word(rest);
        self.count = count.parse().ok()?;
        let (name, rest) = first_word(rest);
        if let Some(kind) = kind_cell(first_word(rest).0).filter(|_| is_name(name)) {
            (self.kind, self.name) = (Some(kind), Some(subject_of_event(name).unwrap_or(name).into()));
            self.take_source_and_message(after, is_aligned);
        } else {
            self.emitter = Some(name.trim_matches(['{', '}', ',']).into());
            after.clone_into(&mut self.message);
        }
        Some(())
    }

    /// The source is `kubelet`, `kubelet, node-1`, `{kubelet node-1}` or blank.
    fn take_source_and_message(&mut self, text: &str, is_aligned: bool) {
        let (word, rest) = first_word(text);
        let has_host = word.ends_with(',') || (word.starts_with('{') && !word.ends_with('}'));
        let message = if has_host { first_word(rest).1 } else { rest };
        let is_source = if is_aligned {
            has_gap(&text[..text.len() - message.len()])
        } else {
            word.starts_with(|c: char| c.is_ascii_lowercase() || c == '{')
        };
        self.emitter = is_source.then(|| word.trim_matches(['{', '}', ',']).into());
        if is_source { message } else { text }.clone_into(&mut self.message);
    }

    /// A terminal breaks a line anywhere; an editor breaks it between words, and indents the rest.
    pub fn continue_with(&mut self, line: &Line<'_>) {
        if line.indent() > 0 {
            self.message.push(' ');
        }
        self.message.push_str(line.text);
    }
}

/// A time, or what an author wrote over one: `..`, `xx`, `<age>`.
fn leading_age(text: &str) -> Option<(Option<Moment>, &str)> {
    let (word, rest) = first_word(text);
    let is_blotted = word.len() > 1 && word.chars().all(|c| matches!(c, '.' | '…' | '*' | 'x' | 'X' | '?'));
    let is_bracketed = word.starts_with('<') && word.ends_with('>');
    if is_blotted || is_bracketed { Some((None, rest)) } else { leading_time(text) }
}

fn has_gap(text: &str) -> bool {
    text.contains("  ") || text.contains('\t')
}

fn kind_cell(word: &str) -> Option<Kind> {
    let is_kind = word.starts_with(|c: char| c.is_ascii_uppercase()) && word.chars().all(|c| c.is_ascii_alphanumeric());
    is_kind.then(|| Kind::new(word))
}

fn without_subobject(text: &str) -> &str {
    Some(first_word(text)).filter(|(word, _)| word.starts_with("spec.")).map_or(text, |(_, rest)| rest)
}

pub fn subject_of_event(name: &str) -> Option<&str> {
    event::split_name(name).map(|(subject, _)| subject)
}
