use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::Kind;

/// A class of evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    AuditLog,
    Events,
    Objects,
    Metrics,
    ControllerLog,
    AutoscalerLog,
    AutoscalerStatus,
}

impl Source {
    /// `audit log`, for a sentence.
    pub fn noun(self) -> String {
        self.to_string().replace('-', " ")
    }

    /// What a list of this kind is.
    pub fn of_kind(kind: &Kind) -> Self {
        match kind {
            Kind::Event => Self::Events,
            Kind::PodMetrics => Self::Metrics,
            _ => Self::Objects,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AuditLog => "audit-log",
            Self::Events => "events",
            Self::Objects => "objects",
            Self::Metrics => "metrics",
            Self::ControllerLog => "controller-log",
            Self::AutoscalerLog => "autoscaler-log",
            Self::AutoscalerStatus => "autoscaler-status",
        })
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Evidence that would improve the answer and was not seen.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gap {
    pub source: Source,
    /// What is unknown for want of it.
    pub summary: String,
    /// Shell that pastes as it is. Advice goes in `#` comment lines.
    pub how_to_get: String,
}

impl Gap {
    pub fn new(source: Source, summary: impl Into<String>, how_to_get: impl Into<String>) -> Self {
        Self { source, summary: summary.into(), how_to_get: how_to_get.into() }
    }
}
