//! `key="value" count=3`, as klog, logrus and the legacy audit log write it.

use std::borrow::Cow;

pub type Pairs<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// The pairs up to the first text that is none.
pub fn parse(mut text: &str) -> Pairs<'_> {
    let mut pairs = Vec::with_capacity(8);
    while let Some((key, rest)) = key(text.trim_start()) {
        let Some((value, rest)) = value(rest) else { break };
        pairs.push((key.into(), value));
        text = rest;
    }
    pairs
}

fn key(text: &str) -> Option<(&str, &str)> {
    let (key, rest) = text.split_at(memchr::memchr2(b'=', b'"', text.as_bytes())?);
    Some((key, rest.strip_prefix('=')?))
}

fn value(text: &str) -> Option<(Cow<'_, str>, &str)> {
    if text.starts_with('"') {
        return quoted(text).or_else(|| cut_prose(text));
    }
    if let Some(lines) = text.strip_prefix("<\n").or_else(|| text.strip_prefix("<\r\n")) {
        let (lines, rest) = lines.split_once("\n >")?;
        return Some((itertools::join(lines.lines().map(str::trim), " ").into(), rest));
    }
    let (value, rest) = text.split_at(end_of_bare_value(text));
    Some((value.into(), rest))
}

/// What is left of a message on a line that was cut, marked as cut. Of a name, which has no spaces, a part is no use.
fn cut_prose(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let closed = format!("{}…\"", text.trim_end().trim_end_matches('\\'));
    let (prose, _) = quoted(&closed).filter(|(value, _)| value.contains(' '))?;
    Some((prose.into_owned().into(), ""))
}

/// A list or a struct may have spaces inside its brackets.
fn end_of_bare_value(text: &str) -> usize {
    let mut depth = 0_usize;
    let is_end = |byte| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        byte == b' ' && depth == 0
    };
    text.bytes().position(is_end).unwrap_or(text.len())
}

/// The Go string that `text` starts with, and the text after it.
pub fn quoted(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let mut rest = text.strip_prefix('"')?;
    let mut unescaped = String::new();
    loop {
        let (plain, marked) = rest.split_at(memchr::memchr2(b'"', b'\\', rest.as_bytes())?);
        if let Some(after) = marked.strip_prefix('"') {
            return Some((if unescaped.is_empty() { plain.into() } else { (unescaped + plain).into() }, after));
        }
        let (character, after) = escape(&marked[1..])?;
        unescaped.push_str(plain);
        unescaped.push(character);
        rest = after;
    }
}

fn escape(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    let (letter, rest) = (characters.next()?, characters.as_str());
    let digits = match letter {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        'n' => return Some(('\n', rest)),
        't' => return Some(('\t', rest)),
        'r' => return Some(('\r', rest)),
        _ => return Some((letter, rest)),
    };
    let (code, rest) = rest.split_at_checked(digits)?;
    Some((char::from_u32(u32::from_str_radix(code, 16).ok()?).unwrap_or(char::REPLACEMENT_CHARACTER), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_value() {
        let pairs = parse("a=\"say \\\"x\\\" \\u00e9\" list=[p q] n=3 err=<\n\tone\n\ttwo\n > empty=\"\" cut=\"ab");
        let pairs: Vec<_> = pairs.iter().map(|(key, value)| (key.as_ref(), value.as_ref())).collect();
        assert_eq!(pairs, [("a", "say \"x\" é"), ("list", "[p q]"), ("n", "3"), ("err", "one two"), ("empty", "")]);
    }

    #[test]
    fn a_cut_message_is_marked() {
        assert_eq!(parse(r#"err="no \"cpu\"#), [("err".into(), "no \"cpu…".into())]);
    }
}
