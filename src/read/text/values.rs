//! Names, times and lists as kubectl prints them.

use jiff::Timestamp;

use crate::base::instant::GoTime;
use crate::base::{Kind, Moment};

/// Whether an object could have this name.
pub fn is_name(word: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    // Authors mask parts of names with capitals or underscores.
    word.len() <= 253
        && word.starts_with(is_edge)
        && word.ends_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '_'))
}

/// A name, or what an author wrote over one: `REDACTED`, `<my-app>`, `web-***`.
pub fn is_name_or_mask(word: &str) -> bool {
    let is_capitals = word.len() >= 3 && word.chars().all(|c| c.is_ascii_uppercase() || matches!(c, '-' | '_'));
    let is_bracketed = word
        .strip_prefix('<')
        .and_then(|word| word.strip_suffix('>'))
        .is_some_and(|inner| is_name(&inner.to_ascii_lowercase()));
    let is_starred = word.contains("***") && is_name(&word.replace('*', "x"));
    let is_title = word.starts_with("NAME") || word.starts_with('-');
    is_name(word) || (is_capitals && !is_title) || (is_bracketed && shown(word).is_some()) || is_starred
}

pub fn is_count(word: &str) -> bool {
    word.parse::<u32>().is_ok()
}

/// `Deployment/web` or `deployment.apps/web`.
pub fn typed_name(word: &str) -> Option<(Kind, &str)> {
    let (kind, name) = word.split_once('/')?;
    let is_type = kind.starts_with(|c: char| c.is_ascii_alphabetic())
        && kind.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
    (is_type && is_name_or_mask(name)).then(|| (Kind::from_word(kind), name))
}

/// The value, unless it is one of kubectl's words for having none.
pub fn shown(value: &str) -> Option<&str> {
    (!matches!(value, "" | "<none>" | "<unset>" | "<nil>" | "<unknown>" | "<invalid>" | "N/A")).then_some(value)
}

/// The first word, and what follows it without leading space.
pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The cells of a row that has kept its gaps.
pub fn between_gaps(text: &str) -> Vec<&str> {
    text.split('\t').flat_map(|part| part.split("  ")).map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

/// An age or a date at the start of `text`, and the rest. `<unknown>` stands where a time would, and is none.
pub fn leading_time(text: &str) -> Option<(Option<Moment>, &str)> {
    let (word, rest) = first_word(text);
    if matches!(word, "<unknown>" | "<invalid>") {
        return Some((None, rest));
    }
    if word.len() == "Mon,".len() && word.ends_with(',') {
        let after = after_words(rest, 5);
        let time = Timestamp::strptime("%d %b %Y %H:%M:%S %z", rest[..rest.len() - after.len()].trim_end()).ok()?;
        return Some((Some(Moment::dated(time)), after));
    }
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    if let Some(moment) = Moment::from_age(word).or_else(|| word.parse().ok().map(Moment::dated)) {
        return Some((Some(moment), rest));
    }
    // Go's layout ends in the zone's name.
    Some((Some(Moment::dated(GoTime::parse(text)?.instant)), after_words(text, 4)))
}

fn after_words(text: &str, words: usize) -> &str {
    (0..words).fold(text, |rest, _| first_word(rest).1)
}

pub fn time(text: &str) -> Option<Moment> {
    leading_time(text)?.0
}

/// The number before `label` in `3 desired | 2 updated` or `25% max surge, …`.
pub fn labelled<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let mut parts = text.split(['|', '/', ',']).map(|part| first_word(part.trim()));
    parts.find(|(_, name)| *name == label).map(|(number, _)| number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layout_of_a_date() {
        let expected = Some(Moment::dated("2021-07-05T07:30:02Z".parse().unwrap()));
        for text in ["Mon, 05 Jul 2021 09:30:02 +0200", "2021-07-05 09:30:02 +0200 CEST", "2021-07-05T07:30:02Z"] {
            assert_eq!(leading_time(&format!("{text}  rest")), Some((expected, "rest")), "{text}");
        }
        assert_eq!(leading_time("Yes, it is"), None);
    }
}
