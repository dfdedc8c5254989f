//! Where records as the API server writes them start and end.

pub const BEFORE_REQUEST: &str = r#","requestObject":"#;
pub const BEFORE_RESPONSE: &str = r#","responseObject":"#;

pub const NATIVE_START: &[u8] = br#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":""#;

/// A line that is cut is not, so that it is parsed and reported.
pub fn is_native(record: &[u8]) -> bool {
    record.starts_with(NATIVE_START) && record.trim_ascii_end().ends_with(b"}")
}

/// Where a second record starts on the first line: after a file that was joined without its last line break, or after
/// a record that a crash cut short.
pub fn glued_record(text: &[u8]) -> Option<usize> {
    first_break(text).filter(|end| text[end - 1] != b'\n')
}

/// The first line of `text`, if it is one whole record as the API server writes it.
pub fn native_line(text: &[u8]) -> Option<NativeLine<'_>> {
    let line = &text[..text.starts_with(NATIVE_START).then(|| first_break(text))??];
    line.ends_with(b"}\n").then_some(NativeLine(line))
}

#[derive(Clone, Copy)]
pub struct NativeLine<'a>(pub &'a [u8]);

/// The start of the second line, or of a record before that. Records have few capitals, so one pass finds both.
fn first_break(text: &[u8]) -> Option<usize> {
    const CAPITAL_AT: usize = r#"{"kind":""#.len();
    let first = if text.starts_with(&NATIVE_START[..=CAPITAL_AT]) { CAPITAL_AT + 1 } else { 0 };
    let mut places = memchr::memchr2_iter(b'\n', NATIVE_START[CAPITAL_AT], &text[first..]).map(|place| first + place);
    places.find_map(|place| match text[place] {
        b'\n' => Some(place + 1),
        _ => place.checked_sub(CAPITAL_AT).filter(|start| text[*start..].starts_with(NATIVE_START)),
    })
}
