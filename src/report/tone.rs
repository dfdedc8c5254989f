//! The word that stands before a finding, in every format.

use super::{Finding, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tone {
    Error,
    Warning,
    Possible,
    Note,
    /// No second problem.
    Related,
    /// It is over.
    Earlier,
}

impl Tone {
    /// For a finding that is shown with its confidence. One that leads has no cause to stand beside.
    pub fn of(finding: &Finding, is_lead: bool) -> Self {
        match finding.severity {
            _ if finding.active == Some(false) => Self::Earlier,
            _ if finding.explained_by.is_some() && !is_lead => Self::Related,
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Info => Self::Note,
        }
    }

    /// Where nothing else would show that it is in doubt.
    pub fn hedged(finding: &Finding) -> Self {
        match Self::of(finding, false) {
            Self::Error | Self::Warning if !finding.stands() => Self::Possible,
            tone => tone,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Possible => "possible",
            Self::Note => "note",
            Self::Related => "related",
            Self::Earlier => "earlier",
        }
    }
}
