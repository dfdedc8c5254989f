//! From what the store holds to reports, through the same history and rules as every other command.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::base::{Gap, ObjectRef, SourceName, live_source};
use crate::evidence::cluster::ClusterFacts;
use crate::evidence::{Collector, Evidence, Present, Query, SubjectError};
use crate::history::observed::{self, Step};
use crate::platform::doctor_command;
use crate::read;
use crate::read::saved::{self, Seen};
use crate::report::{ChangeRow, Lead, Report, Rule, Statement};
use crate::rules::{self, Question};

pub fn source() -> SourceName {
    live_source("the watch")
}

pub struct Explainer {
    pub query: Query,
    /// The cluster's facts, what was listed and what was refused.
    pub background: Collector,
    pub ignored: Vec<&'static Rule>,
}

impl Explainer {
    /// The changes that were seen since a time, unless the query is about something else.
    pub fn changes<'a>(
        &self,
        workload: &ObjectRef,
        since: Timestamp,
        lines: impl Iterator<Item = &'a str>,
    ) -> Option<Report> {
        let evidence = Some(self.evidence(lines)).filter(|evidence| self.is_about(workload, evidence))?;
        let mut report = self.answer(&evidence, vec![workload.clone()]);
        let (new, old): (Vec<_>, Vec<_>) =
            observed::steps(&evidence.family(workload)).into_iter().partition(|step| step.stamp.at >= since);
        report
            .changes
            .retain(|row| !cites(row, &old) && (cites(row, &new) || new.iter().any(|step| was_missed(row, step))));
        Some(saying(report.changes.last()?.summary.clone(), report))
    }

    /// That a workload is gone, unless the query is about something else.
    pub fn deletion<'a>(&self, workload: &ObjectRef, lines: impl Iterator<Item = &'a str>) -> Option<Report> {
        let is_wanted = self.is_about(workload, &self.evidence(lines));
        is_wanted.then(|| self.notice(format!("{} {workload} was deleted.", workload.kind), Vec::new()))
    }

    pub fn gap(&self, gap: Gap) -> Report {
        self.notice(gap.summary.clone(), vec![gap])
    }

    pub fn missed(&self, from: Timestamp, to: Timestamp) -> Report {
        let report = self.gap(saved::missed(&[(from, to)], &self.doctor()));
        let (from, to) = (report.clock.time(from), report.clock.time(to));
        saying(format!("Changes from {from} to {to} may have been missed."), report)
    }

    pub fn doctor(&self) -> String {
        doctor_command(self.query.namespace.as_deref(), self.cluster())
    }

    pub fn cluster(&self) -> &ClusterFacts {
        &self.background.cluster
    }

    /// How many workloads the query is about.
    pub fn subjects<'a>(&self, lines: impl Iterator<Item = &'a str>) -> Result<usize, SubjectError> {
        let evidence = self.evidence(lines);
        let subjects = match evidence.subjects(&self.query) {
            // One may yet be created.
            Err(SubjectError::NotFound { .. }) if self.query.name.is_none() => Vec::new(),
            found => found?,
        };
        let has_count = |id: &&ObjectRef| evidence.objects_named(id).any(saved::has_own_count);
        Ok(subjects.iter().map(|id| evidence.root_of(id)).unique().filter(has_count).count())
    }

    fn notice(&self, verdict: String, gaps: Vec<Gap>) -> Report {
        saying(verdict, Report { gaps, ..self.answer(&self.evidence(std::iter::empty()), Vec::new()) })
    }

    fn is_about(&self, workload: &ObjectRef, evidence: &Evidence) -> bool {
        evidence.subjects(&self.query).is_ok_and(|found| found.iter().any(|id| evidence.root_of(id) == workload))
    }

    fn evidence<'a>(&self, lines: impl Iterator<Item = &'a str>) -> Evidence {
        let mut seen = self.background.clone();
        let source = source();
        lines.filter_map(|line| read::answer(&source, line.as_bytes()).ok()).for_each(|more| seen.merge(more));
        Evidence::build(seen, Present::Exactly(Timestamp::now()))
    }

    fn answer(&self, evidence: &Evidence, subjects: Vec<ObjectRef>) -> Report {
        // A second after a change, its pods are never ready.
        let ignored = self.ignored.iter().copied().chain([&rules::workload::PODS_NOT_READY]).collect();
        rules::answer(evidence, &Question { ignored, ..Question::explain(subjects, TimeZone::system()) })
    }
}

/// A report for each change. The findings, which are of the present, go with the last.
pub fn one_by_one(burst: &Report) -> impl Iterator<Item = Report> {
    let mut last = burst.clone();
    let earlier = last.changes.drain(..burst.changes.len().saturating_sub(1)).collect_vec();
    let blank = Report { findings: Vec::new(), ..last.clone() };
    let alone = move |row: ChangeRow| saying(row.summary.clone(), Report { changes: vec![row], ..blank.clone() });
    earlier.into_iter().map(alone).chain([last])
}

fn saying(verdict: String, report: Report) -> Report {
    Report { lead: Lead::Statement(Statement::new(verdict.clone())), verdict, ..report }
}

fn cites(row: &ChangeRow, steps: &[Step<'_>]) -> bool {
    steps.iter().any(|step| row.evidence.contains(&step.origin()))
}

/// Whether other records tell of it, in the break before a list.
fn was_missed(row: &ChangeRow, step: &Step<'_>) -> bool {
    let times = row.moment.zip(step.stamp.after).filter(|_| step.stamp.how == Seen::Listed);
    times.is_some_and(|(time, after)| time.latest() >= after && time.at <= step.stamp.at)
}
