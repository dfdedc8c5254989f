//! What the evidence means. No I/O, no parsing, no clock.
//!
//! Each folder lists its rules, and has a `check` that looks at one family, or for nodes at the whole cluster.

mod engine;
pub mod hpa;
pub mod manifest;
pub mod node;
mod verdict;
pub mod workload;
pub mod writers;

pub use engine::{IGNORE_ANNOTATION, Question, answer, ignored_by};
pub use verdict::tells_change;

use jiff::SignedDuration;

use crate::base::time::{Basis, Clock};
use crate::base::{Gap, Moment, ObjectRef, Source, Window};
use crate::evidence::{Evidence, Family};
use crate::history::{Change, History};
use crate::platform;
use crate::report::{Block, Bounds, Finding, Mode, Rule, RuledOut, Statement};

pub fn catalogue() -> impl Iterator<Item = &'static Rule> {
    let listed = |rules: &'static [&'static Rule]| rules.iter().copied();
    [workload::RULES, hpa::RULES, manifest::RULES]
        .into_iter()
        .flat_map(listed)
        .chain(writers::rules())
        .chain(listed(node::RULES))
}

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

impl Context<'_> {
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

pub fn named(name: &str) -> anyhow::Result<&'static Rule> {
    const TYPOS: usize = 3;
    let distance = |rule: &Rule| strsim::levenshtein(rule.name, name);
    let similar = catalogue().filter(|rule| distance(rule) <= TYPOS || rule.name.contains(name));
    match similar.min_by_key(|rule| distance(rule)) {
        Some(rule) if rule.name == name => Ok(rule),
        nearest => {
            let guess = nearest.map(|rule| format!(" Did you mean {}?", rule.name)).unwrap_or_default();
            anyhow::bail!("no rule is named {name}.{guess} `kubectl whyscale rules` lists them")
        }
    }
}
