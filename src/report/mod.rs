//! The answer as data. Its serialisation is `-o json`.

mod block;
pub mod changes;
mod finding;
mod fix;
mod rule;
mod simulation;
mod statement;
mod tone;

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

pub use block::Block;
pub use changes::ChangeRow;
pub use finding::{Finding, Severity};
pub use fix::{Fix, Replacement};
pub use rule::Rule;
pub(crate) use rule::rule;
pub use simulation::{Fight, Simulation, Unfloored};
pub use statement::Statement;
pub use tone::Tone;

use crate::base::time::Clock;
use crate::base::{Gap, ObjectRef, SourceName, shell};
use crate::evidence::{Coverage, Skipped};

pub const SCHEMA_VERSION: u32 = 1;

/// Which question a report answers. It decides what leads, never what is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Explain,
    Scan,
    Timeline,
    Lint,
    Simulate,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: u32,
    /// One sentence.
    pub verdict: String,
    pub changes: Vec<ChangeRow>,
    /// Worst first.
    pub findings: Vec<Finding>,
    pub ruled_out: Vec<RuledOut>,
    pub coverage: Vec<Coverage>,
    pub gaps: Vec<Gap>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
    /// For lint: why each file that could not be checked was not.
    #[serde(skip)]
    pub unreadable: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulation: Option<Simulation>,
    #[serde(skip)]
    pub lead: Lead,
    /// Whether the lead sums up the findings, which then need no listing.
    #[serde(skip)]
    pub is_overview: bool,
    /// For lint: the lines that findings cite, by file and line number.
    #[serde(skip)]
    pub cited_lines: BTreeMap<(SourceName, u64), String>,
    #[serde(skip)]
    pub mode: Mode,
    #[serde(skip)]
    pub clock: Clock,
    /// The heads of the families that were examined.
    #[serde(skip)]
    pub subjects: Vec<ObjectRef>,
    /// HPAs' bounds, for charts.
    #[serde(skip)]
    pub bounds: Vec<Bounds>,
}

/// What the verdict is the first line of.
#[derive(Clone, Debug)]
pub enum Lead {
    /// An index into the findings.
    Finding(usize),
    Statement(Statement),
}

/// An HPA's minimum and maximum, from a time on (or throughout).
#[derive(Clone, Debug)]
pub struct Bounds {
    pub subject: ObjectRef,
    pub since: Option<Timestamp>,
    pub min: i32,
    pub max: i32,
}

/// A suspect that the evidence clears.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuledOut {
    /// `a rollout`
    pub suspect: String,
    /// `one ReplicaSet, still revision 1`
    pub because: String,
}

impl fmt::Display for RuledOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.suspect, self.because)
    }
}

impl Serialize for RuledOut {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("summary", self.to_string())])
    }
}

impl Report {
    pub fn lead_finding(&self) -> Option<&Finding> {
        match self.lead {
            Lead::Finding(place) => self.findings.get(place),
            Lead::Statement(_) => None,
        }
    }

    /// Whether it is about more than one subject.
    pub fn is_survey(&self) -> bool {
        self.mode == Mode::Scan || self.subjects.len() > 1
    }

    /// The gaps as a reader wants them: neighbours that one command fills are one.
    pub fn gaps_by_command(&self) -> Vec<Gap> {
        let runs = self.gaps.chunk_by(|a, b| a.how_to_get == b.how_to_get);
        runs.map(|run| Gap { summary: run.iter().map(|gap| &gap.summary).join(" "), ..run[0].clone() }).collect()
    }

    /// Makes every suggested command reach the cluster that was read, as the user who read it.
    pub fn aimed(mut self, flags: &[String]) -> Self {
        let stated = match &mut self.lead {
            Lead::Statement(statement) => statement.fixes.as_mut_slice(),
            Lead::Finding(_) => &mut [],
        };
        self.findings.iter_mut().flat_map(|finding| &mut finding.fixes).chain(stated).for_each(|fix| fix.aim(flags));
        for gap in &mut self.gaps {
            gap.how_to_get = shell::aimed(&gap.how_to_get, flags);
        }
        self
    }

    /// Whether `--fail-on` trips: a finding this bad that is neither resolved nor merely possible.
    pub fn fails_at(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= severity && finding.stands())
    }

    pub fn changes_one_subject(&self) -> bool {
        self.changes.iter().map(|change| &change.subject).all_equal()
    }

    /// Whether its changes are one curve, and the answer.
    pub fn is_one_timeline(&self) -> bool {
        self.mode == Mode::Timeline && self.changes_one_subject()
    }
}
