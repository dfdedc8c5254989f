//! A failure that the controller reported, with whether it still holds.

use jiff::SignedDuration;

use super::Autoscaler;
use crate::base::time::span;
use crate::base::{Moment, Origin};
use crate::objects::hpa::{Failure, MetricFailure, MetricId};
use crate::report::{Finding, Fix};
use crate::rules::{Case, Diagnosis};

/// New pods, and objects applied in the wrong order, fail a few syncs as a matter of course.
const SYNCS_OF_WARM_UP: u32 = 8;

/// A lasting failure is reported at least this often, even once its events are throttled.
pub const REPEATED_WITHIN: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug)]
pub struct Trouble {
    pub failure: Failure,
    pub origin: Origin,
    pub active: Option<bool>,
    /// Whether the controller is known to read other metrics beside the one that fails.
    pub is_partial: Option<bool>,
    /// Whether its warnings are too few for most syncs to have failed.
    pub is_sporadic: bool,
    /// Of its warnings.
    pub first: Option<Moment>,
    pub last: Option<Moment>,
    pub count: u32,
}

impl Trouble {
    /// Before any of its warnings is counted.
    pub fn new(failure: Failure, origin: Origin, active: Option<bool>) -> Self {
        Self { failure, origin, active, is_partial: None, is_sporadic: false, first: None, last: None, count: 0 }
    }

    pub fn metric(&self) -> Option<(&MetricId, &MetricFailure)> {
        match &self.failure {
            Failure::Metric(id, cause) => Some((id, cause)),
            _ => None,
        }
    }

    pub fn may_hold(&self) -> bool {
        self.active != Some(false)
    }

    pub fn is_lack_of_samples(&self) -> bool {
        use MetricFailure::{NoKnownPods, NoPods, NoReadyPods, NoSamples};
        matches!(self.metric(), Some((_, NoSamples | NoReadyPods | NoKnownPods | NoPods)))
    }

    /// Whether pods that have just started would cause it. Samples that match no pod point at requests of 0 instead.
    pub fn may_be_warm_up(&self) -> bool {
        self.is_lack_of_samples() && self.is_brief() && !matches!(self.metric(), Some((_, MetricFailure::NoKnownPods)))
    }

    pub fn is_brief(&self) -> bool {
        self.count <= SYNCS_OF_WARM_UP
    }

    /// `17 failures in 2h25m`, for one that comes and goes.
    fn tally(&self) -> Option<String> {
        let (first, last) = self.first.zip(self.last).filter(|_| self.is_sporadic)?;
        Some(format!("{} failures in {}", self.count, span(first.age(last.at))))
    }

    /// Gives a finding this failure's evidence and time.
    pub fn backs(&self, finding: Finding, case: &Case<'_>) -> Finding {
        let finding = finding.cite(self.origin.clone()).active(self.active);
        let when = self.last.map(|last| format!(" {}", case.clock.when(last))).unwrap_or_default();
        match (self.active, self.first.zip(self.last)) {
            _ if self.may_hold()
                && let Some(tally) = self.tally() =>
            {
                finding.say(format!("It comes and goes: {tally}, the last{when}."))
            }
            (None, _) => {
                finding.say(format!("The failure was last reported{when}; whether it still holds was not seen."))
            }
            (Some(false), _) => {
                let fixes = vec![Fix::new(format!("None is needed now: the failure was last reported{when}."))];
                Finding { fixes, ..finding.aside() }
            }
            (Some(true), Some((first, last))) if !self.is_brief() && first.at < last.at => {
                finding.note("Since", format!("at least {} ago", span(first.age(case.clock.now))))
            }
            (Some(true), _) => finding,
        }
    }
}

impl Autoscaler<'_> {
    /// The failures that are not known to be over.
    pub fn holding(&self) -> impl Iterator<Item = &Trouble> {
        self.troubles.iter().filter(|trouble| trouble.may_hold())
    }

    /// The failures of metrics whose cause is stated, but for short ones that are over.
    pub fn failing_metrics(&self) -> impl Iterator<Item = (&Trouble, &MetricId, &MetricFailure)> {
        let matters = |trouble: &&Trouble| trouble.may_hold() || !trouble.is_brief();
        let troubles = self.troubles.iter().filter(matters).filter(|trouble| !trouble.failure.is_unstated());
        troubles.filter_map(|trouble| trouble.metric().map(|(id, cause)| (trouble, id, cause)))
    }

    /// Whether the controller says why this metric fails now.
    pub fn has_stated_cause(&self, metric: &MetricId) -> bool {
        self.failing_metrics().any(|(trouble, failing, _)| trouble.may_hold() && failing.may_be(metric))
    }

    /// People take any warning in `describe` for a current one.
    pub fn rule_out_old_warnings(&self, out: &mut Diagnosis) {
        let Some(last) = self.troubles.iter().filter_map(|trouble| trouble.last).max() else { return };
        if self.holding().next().is_none() {
            let state = if last.age(self.case.clock.now) < REPEATED_WITHIN { "over for now" } else { "old" };
            let when = self.case.clock.when(last);
            out.rule_out("the HPA's warnings", format!("they are {state}; the last was {when}"));
        }
    }
}
