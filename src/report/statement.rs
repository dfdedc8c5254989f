//! An answer that is no finding: "nothing is wrong", or a count of nodes.

use super::{Block, Finding, Fix, Rule};
use crate::base::{Confidence, Origin};

#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub summary: String,
    pub confidence: Option<Confidence>,
    pub detail: Vec<Block>,
    pub fixes: Vec<Fix>,
    pub evidence: Vec<Origin>,
    /// As [`Finding::is_harmless`].
    pub is_harmless: bool,
    /// The rule and the summary of the finding that it retells.
    pub retells: Option<(&'static Rule, String)>,
    /// Whether it says who created the workload.
    pub tells_creation: bool,
}

impl Statement {
    pub fn is_made_from(&self, finding: &Finding) -> bool {
        self.retells.as_ref().is_some_and(|(rule, summary)| *rule == finding.rule && *summary == finding.summary)
    }

    pub fn new(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..Self::default() }
    }
}

impl From<&Finding> for Statement {
    fn from(finding: &Finding) -> Self {
        let Finding { summary, confidence, detail, fixes, evidence, is_harmless, .. } = finding.clone();
        let retells = Some((finding.rule, summary.clone()));
        Self {
            summary,
            confidence: Some(confidence),
            detail,
            fixes,
            evidence,
            is_harmless,
            retells,
            tells_creation: false,
        }
    }
}
