//! The word that stands before a finding, in every format.

use itertools::Itertools;

use super::{Finding, Severity};
use crate::base::words;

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
            _ if finding.is_over() => Self::Earlier,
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

    /// `2 errors and 1 note`: the findings of the given tones, hedged.
    pub fn tally(findings: &[Finding], tones: &[Self]) -> Option<String> {
        let counts = findings.iter().counts_by(Self::hedged);
        let tally = words::list(tones.iter().filter_map(|tone| {
            let noun = if *tone == Self::Possible { "possible problem" } else { tone.word() };
            Some(words::count(*counts.get(tone)?, noun))
        }));
        Some(tally).filter(|tally| !tally.is_empty())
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
