use std::fmt;
use std::sync::Arc;

use serde::Serialize;

/// Ends the name of a source that is no file.
pub const LIVE: &str = " (live)";

/// A file's name as the user gave it, or a description of a live request. Shared by all of its records.
pub type SourceName = Arc<str>;

/// Where a fact was seen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Origin {
    pub source: SourceName,
    /// From 1. Live answers have no lines.
    pub line: Option<u64>,
    /// From 1, in characters. Known only where one field of a manifest is cited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// A few words of what it says there: never a whole record, which may hold secrets.
    pub excerpt: Box<str>,
}

impl Origin {
    const EXCERPT_BYTES: usize = 320;

    pub fn new(source: &SourceName, line: Option<u64>, excerpt: &str) -> Self {
        Self { source: source.clone(), line, column: None, excerpt: Self::shorten(excerpt) }
    }

    /// The same place, with other words.
    pub fn saying(&self, excerpt: &str) -> Self {
        Self { source: self.source.clone(), excerpt: Self::shorten(excerpt), ..*self }
    }

    pub fn shorten(excerpt: &str) -> Box<str> {
        if excerpt.len() <= Self::EXCERPT_BYTES {
            return excerpt.into();
        }
        format!("{}…", &excerpt[..excerpt.floor_char_boundary(Self::EXCERPT_BYTES)]).into()
    }

    /// The place, and what it says there.
    pub fn quoted(&self) -> String {
        format!("{self}: {}", self.excerpt)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.source),
            None => f.write_str(&self.source),
        }
    }
}

pub fn live_source(name: impl fmt::Display) -> SourceName {
    format!("{name}{LIVE}").into()
}

/// The byte of a line at which an [`Origin::column`] stands.
pub fn column_offset(line: &str, column: u32) -> Option<usize> {
    line.char_indices().nth(usize::try_from(column).ok()?.checked_sub(1)?).map(|(offset, _)| offset)
}
