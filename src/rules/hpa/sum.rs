//! The controller's sum, redone from the readings in an HPA's status.

use itertools::Itertools;

use super::Autoscaler;
use crate::base::{Confidence, Origin, words};
use crate::controllers::hpa::{Aim, Gauge, Term, Tolerance, admitted_request, specs_in_force};
use crate::objects::PodSpec;
use crate::objects::hpa::{Hpa, Limited};
use crate::report::{Finding, Rule};

pub struct Sum<'a> {
    pub autoscaler: &'a Autoscaler<'a>,
    pub hpa: &'a Hpa,
    /// The count that the sync found, and the one that it left. A table shows only the first.
    pub current: i32,
    pub desired: Option<i32>,
    pub tolerance: Tolerance,
    /// One for each metric that has a reading.
    pub terms: Vec<Term<'a>>,
}

impl<'a> Sum<'a> {
    /// `None` unless the last sync got as far as a count.
    pub fn of(autoscaler: &'a Autoscaler<'a>) -> Option<Self> {
        let sum =
            Self::of_readings(autoscaler).filter(|_| !autoscaler.has_stopped() && !autoscaler.is_out_of_bounds())?;
        (!sum.terms.is_empty() || autoscaler.is_computing()).then_some(sum)
    }

    /// Whatever became of the sync.
    pub fn of_readings(autoscaler: &'a Autoscaler<'a>) -> Option<Self> {
        let (hpa, current) = (autoscaler.hpa.as_ref()?, autoscaler.current()?);
        let tolerance = Tolerance::of(hpa.behavior());
        let terms = Term::all_of(hpa, current);
        Some(Self { autoscaler, hpa, current, desired: hpa.desired_replicas, tolerance, terms })
    }

    /// The metric that asks for the most pods.
    pub fn leader(&self) -> Option<Term<'a>> {
        Term::leading(&self.terms)
    }

    pub fn proposed(&self) -> Option<i32> {
        self.leader().map(|leader| leader.proposal.replicas)
    }

    /// The proposal, within the bounds.
    pub fn wanted(&self) -> Option<i32> {
        self.hpa.bounded(self.proposed()?)
    }

    /// Whether every metric is in it.
    pub fn is_whole(&self) -> bool {
        self.hpa.has_all_metrics && self.terms.len() == self.hpa.metrics.len()
    }

    /// The count after the sync.
    pub fn count(&self) -> i32 {
        self.desired.unwrap_or(self.current)
    }

    pub fn limited(&self) -> Option<Limited> {
        self.hpa.status.limited.as_ref().map(|limited| limited.meaning)
    }

    /// Whether the workload has since been seen at a count that this status does not know of.
    pub fn is_overtaken(&self) -> bool {
        // Beside a snapshot, a recorded count stands only if it is the later.
        let case = self.autoscaler.case;
        let latest = case.history.current.as_ref().filter(|_| case.family.observed_count().is_some());
        latest.is_some_and(|now| now.count != self.count() && now.count != self.current)
    }

    /// A finding that cites the status. A metric that was not shown could change the sum.
    pub fn finding(&self, rule: &'static Rule, summary: impl AsRef<str>) -> Finding {
        let is_sure = self.is_whole() || self.limited().is_some();
        let finding = self.autoscaler.finding(rule, summary).cite(self.origin());
        let finding = finding.at_most(if is_sure { Confidence::Confirmed } else { Confidence::Possible });
        match self.autoscaler.case.history.current.as_ref().filter(|_| self.is_overtaken()) {
            Some(now) if now.is_observed => finding.active(None),
            // The records run on past the snapshot.
            Some(_) => finding.active(false),
            None => finding.active(true),
        }
    }

    pub fn origin(&self) -> Origin {
        let line = self.leader().and_then(|leader| leader.gauge.metric.current.get()?.line);
        let readings = self.terms.iter().map(|term| term.gauge).join("; ");
        let excerpt = format!("{}, {readings}", words::count(self.current, "replica"));
        self.hpa.meta.cite_line(line, excerpt.trim_end_matches(", "))
    }

    /// What a utilization is a percentage of. Pods decide, since they may have containers that the template lacks.
    pub fn request_of_one_pod(&self, gauge: Gauge<'_>) -> Option<i64> {
        let ranges = self.autoscaler.case.family.limit_ranges();
        self.of_one_pod(|spec| admitted_request(spec, gauge.metric, &ranges))
    }

    /// A figure that all running pods share, injected containers included; or the template's, where none was seen.
    pub fn of_one_pod<T: PartialEq>(&self, figure: impl Fn(&PodSpec) -> Option<T>) -> Option<T> {
        let specs = specs_in_force(&self.autoscaler.pods, self.autoscaler.template().map(|(_, spec)| spec));
        specs.into_iter().map(figure).all_equal_value().ok()?
    }

    pub fn name_of(&self, term: &Term<'_>) -> String {
        let is_nameless = term.gauge.metric.id.name.is_none() && self.hpa.metrics.len() == 1;
        match term.gauge.aim {
            Aim::Utilization(_) if is_nameless => "utilization".to_owned(),
            _ => self.autoscaler.name_of(term.gauge.metric),
        }
    }

    pub fn may_shrink(&self) -> bool {
        self.hpa.minimum().is_none_or(|min| self.current > min)
    }
}
