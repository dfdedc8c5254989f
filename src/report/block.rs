//! A piece of an explanation, free of any output format. All of it is plain text.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    /// A sentence or two.
    Text(String),
    /// The header may be empty. The last column wraps.
    Table {
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Note {
        label: &'static str,
        text: String,
    },
}

impl Block {
    /// The label of a note that only points to `-v`.
    pub const POINTER: &str = "More";

    /// Reasons go before the fixes, and notes after them.
    pub fn is_reason(&self) -> bool {
        !matches!(self, Self::Note { .. })
    }

    pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self::Table { header: header.iter().map(ToString::to_string).collect(), rows: rows.into_iter().collect() }
    }
}
