//! The lines that the readers are offered.

use super::clean::Cleaned;

/// A line that is not blank.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub number: u32,
    /// With its indentation.
    pub whole: &'a str,
    pub text: &'a str,
    pub follows_blank: bool,
}

/// Whether a line of a YAML file stands for others. A comment, a bare word, and the `...` that ends a document,
/// are YAML's own.
pub fn shortens_yaml(line: &str) -> bool {
    let line = Line::of(line);
    let is_word = line.text.starts_with(char::is_alphabetic) && !line.text.ends_with("...");
    line.indent() > 0 && !is_word && !line.text.starts_with('#') && !line.text.starts_with("- ") && line.is_ellipsis()
}

impl<'a> Line<'a> {
    /// A text that is tried as a line, and has no number.
    pub fn of(whole: &'a str) -> Self {
        Self { number: 0, whole, text: whole.trim_start(), follows_blank: false }
    }

    pub fn is_error(&self) -> bool {
        ["error", "Error", "ERROR", "Unable to connect", "The connection to the server"]
            .iter()
            .any(|start| self.text.starts_with(start))
    }

    pub fn indent(&self) -> usize {
        self.whole.len() - self.text.len()
    }

    /// `Key:  value`, or `Key:` alone. A colon inside a word, as in `f:spec:` or a time, does not end the key.
    pub fn field(&self) -> Option<(&'a str, &'a str)> {
        let ends_key =
            |(place, _): &(usize, &str)| self.text[place + 1..].chars().next().is_none_or(char::is_whitespace);
        let (place, _) = self.text.match_indices(':').find(ends_key)?;
        Some((self.text[..place].trim_end(), self.text[place + 1..].trim_start()))
    }

    pub fn key(&self) -> Option<&'a str> {
        self.field().map(|(key, _)| key)
    }

    /// Stands for lines that the author left out.
    pub fn is_ellipsis(&self) -> bool {
        let inner = self.text.trim_matches(['[', ']', '(', ')', '<', '>', '#', ' ']);
        let dots = inner.chars().all(|c| matches!(c, '.' | '…' | ' ')) && inner.len() > 1;
        dots || ["snip", "snipped", "omitted", "truncated"].contains(&inner.trim_matches(['.', '-', ' ']))
    }

    /// The dashes under a header.
    pub fn is_ruler(&self) -> bool {
        self.text.contains(char::is_whitespace) && self.text.chars().all(|c| matches!(c, '-' | '—' | '–' | ' ' | '\t'))
    }

    /// What kubectl prints besides its answer.
    pub fn is_notice(&self) -> bool {
        const CLIENT_FILES: [&str; 6] =
            [" memcache.go:", " cached_discovery.go:", " request.go:", " warnings.go:", " gcp.go:", " azure.go:"];
        self.text.starts_with("Warning:")
            || CLIENT_FILES.iter().any(|file| self.text.contains(file))
            || self.announced_context().is_some()
    }

    /// The context that kubectl, kubectx or the AWS CLI says that it has made the current one.
    pub fn announced_context(&self) -> Option<&'a str> {
        const MARKS: [&str; 3] = ["Switched to context ", "Updated context ", "Added new context "];
        let text = self.text.trim_start_matches(['✔', ' ']);
        let name = MARKS.iter().find_map(|mark| text.strip_prefix(mark))?.split_whitespace().next()?;
        Some(name.trim_matches(['"', '.']))
    }
}

pub fn split(cleaned: &[Cleaned]) -> Vec<Line<'_>> {
    let blanks = std::iter::once(false).chain(cleaned.iter().map(|line| line.text.is_empty()));
    let lines = cleaned.iter().zip(blanks).map(|(line, follows_blank)| Line { follows_blank, ..line.line() });
    lines.filter(|line| !line.text.is_empty()).collect()
}

/// Whether a blank line sets this one apart. In text that was pasted double-spaced, none does.
pub fn starts_paragraph(lines: &[Line<'_>], place: usize) -> bool {
    let is_spaced = |place: usize| lines.get(place).is_some_and(|line| line.follows_blank);
    is_spaced(place) && !(is_spaced(place.saturating_sub(1)) && is_spaced(place + 1))
}

/// The lines as one text, with blank lines wherever their numbers leave a gap.
pub fn join<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>) -> String {
    let (mut text, mut last) = (String::new(), None);
    for line in lines {
        let breaks = last.map_or(0, |last| line.number - last);
        text.extend(std::iter::repeat_n("\n", breaks as usize).chain([line.whole]));
        last = Some(line.number);
    }
    text + "\n"
}
