//! What a rule found.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{Block, Fix, Rule};
use crate::base::{Confidence, ObjectRef, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Working as designed.
    Info,
    /// It will surprise or cost.
    Warning,
    /// Scaling is broken.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub confidence: Confidence,
    /// Whether it still holds; `None` if unknown.
    pub active: Option<bool>,
    pub subject: ObjectRef,
    pub related: Vec<ObjectRef>,
    pub summary: String,
    pub facts: BTreeMap<&'static str, serde_json::Value>,
    /// The first is where a diagnostic points.
    pub evidence: Vec<Origin>,
    pub fixes: Vec<Fix>,
    /// The rule whose finding tells the same problem, usually as its cause. This is then no second one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explained_by: Option<&'static Rule>,
    #[serde(skip)]
    pub detail: Vec<Block>,
    /// A few words under the carets of a diagnostic.
    #[serde(skip)]
    pub label: Option<String>,
    /// Rules whose findings in the same family are symptoms of this one.
    #[serde(skip)]
    pub explains: Vec<&'static Rule>,
    /// Worth knowing, but never the answer to "why?".
    #[serde(skip)]
    pub is_aside: bool,
    /// If it is the answer and no finding is a problem, the answer opens by saying so.
    #[serde(skip)]
    pub is_harmless: bool,
    /// Whether it pairs objects of which each environment may have one of its own.
    #[serde(skip)]
    pub is_of_rivals: bool,
}

impl Finding {
    pub(super) fn new(rule: &'static Rule, subject: ObjectRef, summary: String) -> Self {
        Self {
            rule,
            severity: rule.severity,
            confidence: Confidence::Confirmed,
            active: Some(true),
            subject,
            related: Vec::new(),
            summary,
            facts: BTreeMap::new(),
            evidence: Vec::new(),
            fixes: Vec::new(),
            explained_by: None,
            detail: Vec::new(),
            label: None,
            explains: Vec::new(),
            is_aside: false,
            is_harmless: false,
            is_of_rivals: false,
        }
    }

    pub fn is_over(&self) -> bool {
        self.active == Some(false)
    }

    /// Neither resolved nor merely possible.
    pub fn stands(&self) -> bool {
        !self.is_over() && self.confidence > Confidence::Possible
    }

    /// More than a note, and not known to be over.
    pub fn is_problem(&self) -> bool {
        self.severity > Severity::Info && !self.is_over()
    }

    /// The subject, and what is related to it.
    pub fn objects(&self) -> impl Iterator<Item = &ObjectRef> {
        std::iter::once(&self.subject).chain(&self.related)
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Lowers the confidence to this, if it is higher.
    pub fn at_most(self, confidence: Confidence) -> Self {
        Self { confidence: self.confidence.min(confidence), ..self }
    }

    pub fn active(self, active: impl Into<Option<bool>>) -> Self {
        Self { active: active.into(), ..self }
    }

    pub fn related<'a>(mut self, ids: impl IntoIterator<Item = &'a ObjectRef>) -> Self {
        self.related.extend(ids.into_iter().filter(|id| **id != self.subject).cloned());
        self
    }

    pub fn fact(mut self, name: &'static str, value: impl Into<serde_json::Value>) -> Self {
        self.facts.insert(name, value.into());
        self
    }

    pub fn cite(mut self, origin: Origin) -> Self {
        if !self.evidence.contains(&origin) {
            self.evidence.push(origin);
        }
        self
    }

    pub fn cite_all<'a>(self, origins: impl IntoIterator<Item = &'a Origin>) -> Self {
        origins.into_iter().cloned().fold(self, Self::cite)
    }

    pub fn fix(self, fix: Fix) -> Self {
        self.fixes([fix])
    }

    pub fn fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.fixes.extend(fixes);
        self
    }

    /// Adds a sentence of reason, under the summary.
    pub fn say(self, text: impl Into<String>) -> Self {
        self.show([Block::Text(text.into())])
    }

    /// Adds a labelled line after the fixes, such as `Then`.
    pub fn note(self, label: &'static str, text: impl Into<String>) -> Self {
        self.show([Block::Note { label, text: text.into() }])
    }

    pub fn show(mut self, blocks: impl IntoIterator<Item = Block>) -> Self {
        self.detail.extend(blocks);
        self
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn explains(mut self, symptom: &'static Rule) -> Self {
        self.explains.push(symptom);
        self
    }

    pub fn aside(self) -> Self {
        Self { is_aside: true, ..self }
    }
}
