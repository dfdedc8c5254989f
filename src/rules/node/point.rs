//! The points that are made about a node.

use crate::base::Confidence;
use crate::report::{Finding, Fix};

/// Where a node stands, from the nearest to going to the furthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standing {
    Going,
    /// It could go, but something comes first that has no known end.
    Queued,
    Unknown,
    HeldByPod,
    Needed,
    Full,
    Forbidden,
    AtMinimum,
    Unmanaged,
}

#[derive(Clone, Debug)]
pub struct Point {
    pub standing: Standing,
    /// For a table's cell, without the node's name.
    pub brief: String,
    pub finding: Finding,
}

impl Point {
    pub fn new(standing: Standing, brief: impl Into<String>, finding: Finding) -> Self {
        Self { standing, brief: brief.into(), finding }
    }

    pub fn with(self, change: impl FnOnce(Finding) -> Finding) -> Self {
        Self { finding: change(self.finding), ..self }
    }

    pub fn fix(self, fix: Fix) -> Self {
        self.with(|finding| finding.fix(fix))
    }

    pub fn is_doubtful(&self) -> bool {
        self.finding.confidence == Confidence::Possible
    }

    pub fn at_most(self, confidence: Confidence) -> Self {
        self.with(|finding| finding.at_most(confidence))
    }
}
