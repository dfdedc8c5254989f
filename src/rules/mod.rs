//! What the evidence means. No I/O, no parsing, no clock.
//!
//! Each folder lists its rules, and has a `check` that looks at one family, or for nodes at the whole cluster.

mod catalogue;
mod engine;
pub mod hpa;
pub mod manifest;
pub mod node;
mod silence;
mod symptoms;
mod timeline;
mod together;
mod verdict;
pub mod workload;
pub mod writers;

pub use catalogue::{catalogue, named};
pub use engine::{Question, answer};
pub use silence::{IGNORE_ANNOTATION, ignored_by, ignored_in};
pub use verdict::tells_change;

use itertools::Itertools;
use jiff::SignedDuration;

use crate::base::time::{Basis, Clock};
use crate::base::{Gap, Moment, ObjectRef, Source, Window, shell};
use crate::evidence::{Evidence, Family};
use crate::history::{Change, History};
use crate::objects::Pod;
use crate::platform;
use crate::report::{Block, Bounds, Finding, Fix, Mode, RuledOut, Statement};

/// What every check may look at.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub evidence: &'a Evidence,
    pub clock: &'a Clock,
    pub mode: Mode,
    /// `--since` and `--until`.
    pub window: Window,
    /// What the user named; in a scan, the head of every family in scope.
    pub asked: &'a [ObjectRef],
}

impl<'a> Context<'a> {
    /// Whether the answer is about one subject and no other.
    pub fn is_asked_alone(&self) -> bool {
        self.mode == Mode::Explain && self.asked.len() == 1
    }

    /// What has no time may lie inside.
    pub fn is_in_window(&self, time: Option<Moment>) -> bool {
        time.is_none_or(|time| self.window.contains(time.at))
    }

    /// How old something is, where that is known: the present of a file may lie long after its last date.
    pub fn age_of(&self, moment: Option<Moment>) -> Option<SignedDuration> {
        let moment = moment.filter(|moment| moment.basis == Basis::Age || self.evidence.is_now_exact())?;
        Some(moment.age(self.clock.now))
    }

    /// Whether a change is so recent that whoever asks now asks about it.
    pub fn is_soon_after(&self, change: &Change) -> bool {
        change.time.is_some_and(|time| time.age(self.clock.now) <= SignedDuration::from_mins(15))
    }

    /// A gap, with this platform's command to close it.
    pub fn gap(&self, source: Source, subject: Option<&ObjectRef>, summary: impl Into<String>) -> Gap {
        Gap::new(source, summary, platform::how_to_get(self.evidence, source, subject, self.window))
    }

    /// A risk that has not struck yet does not say why the count is what it is.
    pub fn as_risk(&self, finding: Finding) -> Finding {
        if self.mode == Mode::Explain { finding.aside() } else { finding }
    }

    /// Why the scheduler last refused a pod. Its condition is kept current, and an event may be old.
    pub fn why_unscheduled(&self, id: &ObjectRef) -> Option<&'a str> {
        let condition = self.evidence.get::<Pod>(id).and_then(Pod::unscheduled).map(|it| it.message.as_str());
        let told = || self.evidence.last_scheduling_refusal(id).map(|(why, _)| why);
        condition.filter(|why| !why.is_empty()).or_else(told).filter(|why| !why.is_empty())
    }

    /// Whether a fix for this object gets a command. What is only a manifest is changed in its file.
    pub fn can_edit(&self, id: &ObjectRef) -> bool {
        let evidence = self.evidence;
        let is_manifest = evidence.objects_named(id).next().is_some_and(|best| best.meta().is_manifest());
        self.mode != Mode::Lint && (!is_manifest || evidence.is_recorded(id))
    }

    /// Gives a fix a merge patch, if [`Self::can_edit`].
    pub fn patch(&self, fix: Fix, id: &ObjectRef, patch: &serde_json::Value) -> Fix {
        if self.can_edit(id) { fix.patch(id, patch) } else { fix }
    }

    /// `That was at 03:10:00 UTC, 5m ago.`
    pub fn that_was(&self, time: Option<Moment>) -> Option<String> {
        time.map(|time| format!("That was {}.", self.clock.when(time)))
    }

    /// The command that asks about another object, of the same evidence.
    pub fn ask_about(&self, summary: &str, id: &ObjectRef, flags: &[&str]) -> Fix {
        let cluster = self.evidence.cluster();
        let flags = flags
            .iter()
            .copied()
            .chain(cluster.same_evidence(false).flat_map(|(flag, value)| [flag].into_iter().chain(value)))
            .collect_vec();
        let fix = Fix::new(summary).run(shell::whyscale(None, id, &flags));
        if cluster.invocation.had_pipe { fix.caution(platform::SAVE_THE_PIPE) } else { fix }
    }
}

/// One family under examination.
#[derive(Debug)]
pub struct Case<'a> {
    pub context: Context<'a>,
    pub family: Family<'a>,
    /// Only what lies in the window, though each `from` was worked out from all of it.
    pub history: History,
}

impl<'a> std::ops::Deref for Case<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

/// What the checks conclude.
#[derive(Debug, Default)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    pub ruled_out: Vec<RuledOut>,
    pub gaps: Vec<Gap>,
    /// The answer where no finding is one: "nothing is wrong".
    pub all_clear: Option<Statement>,
    /// The answer whatever was found, since it sums the findings up: the table of nodes.
    pub overview: Option<Statement>,
    /// Those of an autoscaler that was asked about, to show with whichever finding answers.
    pub settings: Vec<Block>,
    pub bounds: Vec<Bounds>,
}

impl Diagnosis {
    fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.ruled_out.extend(other.ruled_out);
        self.gaps.extend(other.gaps);
        self.settings.extend(other.settings);
        self.bounds.extend(other.bounds);
        self.all_clear = other.all_clear.or(self.all_clear.take());
        self.overview = other.overview.or(self.overview.take());
    }

    pub fn rule_out(&mut self, suspect: impl Into<String>, because: impl Into<String>) {
        self.ruled_out.push(RuledOut { suspect: suspect.into(), because: because.into() });
    }
}
