//! Finds where JSON starts and ends among other text.

use super::Format;
use super::lines::Line;
use super::paste::Paste;

pub fn read(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    if !starts_json(lines.first()?) {
        return None;
    }
    let mut depth = 0_isize;
    let belongs = |line: &&Line<'_>| {
        let is_json = if depth > 0 { continues_json(line) } else { starts_json(line) };
        depth += depth_change(line.text);
        is_json
    };
    let length = lines.iter().take_while(belongs).count();
    paste.hand_over(Format::Json, &lines[..length]);
    Some(length)
}

fn starts_json(line: &Line<'_>) -> bool {
    let inside = |text: &str, bracket: char, next: char| {
        text.strip_prefix(bracket).map(str::trim_start).is_some_and(|rest| rest.is_empty() || rest.starts_with(next))
    };
    inside(line.text, '{', '"') || inside(line.text, '[', '{')
}

fn continues_json(line: &Line<'_>) -> bool {
    line.text.starts_with(['"', '{', '}', ']'])
        || line.text == "["
        || serde_json::from_str::<serde::de::IgnoredAny>(line.text.trim_end_matches(',')).is_ok()
}

fn depth_change(line: &str) -> isize {
    let (mut change, mut is_quoted, mut bytes) = (0, false, line.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_quoted = !is_quoted,
            b'{' | b'[' if !is_quoted => change += 1,
            b'}' | b']' if !is_quoted => change -= 1,
            _ => {}
        }
    }
    change
}
