use itertools::Itertools;

use super::time_zone::with_zone;
use super::{Scaler, exclusions};
use crate::base::{Text, words};
use crate::controllers::cron::{Dialect, Refusal, Schedule};
use crate::objects::writers::{CronHpa, Job, JobOutcome};
use crate::report::{Block, Finding, Fix, Mode, Replacement, Severity, rule};
use crate::rules::Case;
use crate::rules::writers::set;

rule! {
    /// A schedule that is refused, or does not mean what it seems to.
    ///
    /// ## Why
    ///
    /// The API server accepts any text. Alibaba's, Baidu's and Tencent's controllers read the first field as seconds,
    /// so an ordinary five-field line runs every hour. They refuse 7 for Sunday, ranges that wrap around, and years.
    /// `@date` drops its year, and an entry of `excludeDates` works only if it starts with `* * *`.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// schedule: "30 8 * * *"   # 8 minutes and 30 seconds past every hour
    /// ```
    ///
    /// ## Fix
    ///
    /// Write six fields: second, minute, hour, day of month, month, and day of week from 0 to 6.
    pub static SCHEDULE_INVALID = "cronhpa-schedule-invalid", Error;
}

pub fn check(scaler: &Scaler<'_>) -> Vec<Finding> {
    let Some((object, dialect)) = scaler.object.zip(scaler.dialect()) else { return Vec::new() };
    let check = Check { scaler, object, dialect };
    let (misread, others): (Vec<_>, Vec<_>) =
        scaler.jobs().partition(|job| dialect.misreads(&job.schedule) && scaler.schedule(job).is_some());
    // A diagnostic points at one line; an answer says one thing once.
    let together = if scaler.case.mode == Mode::Lint { 1 } else { usize::MAX };
    let findings = misread.chunks(together).filter_map(|jobs| check.five_fields(jobs));
    let findings = findings.chain(others.into_iter().filter_map(|job| check.job(job))).chain(check.clashes());
    let findings = findings.chain(exclusions::check(scaler, object));
    findings.map(|finding| finding.at_most(scaler.certainty())).collect()
}

struct Check<'a> {
    scaler: &'a Scaler<'a>,
    object: &'a CronHpa,
    dialect: Dialect,
}

impl Check<'_> {
    fn five_fields(&self, jobs: &[&Job]) -> Option<Finding> {
        let first = jobs.first()?;
        let in_words = |text: &str| self.dialect.parse(text).map(|schedule| schedule.in_words()).unwrap_or_default();
        let repairs = jobs
            .iter()
            .filter_map(|job| Some((job.schedule_path(), self.dialect.repaired(&job.schedule)?)))
            .collect_vec();
        let rows = jobs.iter().map(|job| {
            let meant = self.dialect.repaired(&job.schedule).map(|meant| in_words(&meant)).unwrap_or_default();
            vec![job.name.to_string(), job.schedule.to_string(), meant, in_words(&job.schedule)]
        });
        let summary = format!(
            "{} reads \"{}\" seconds first, so job {} runs {}.",
            self.scaler.name(),
            first.schedule,
            first.name,
            in_words(&first.schedule)
        );
        let finding = self
            .finding(first, summary)
            .severity(Severity::Warning)
            .label("five fields: the first is the second, not the minute");
        let table = (jobs.len() > 1).then(|| Block::table(&["JOB", "SCHEDULE", "READS LIKE", "RUNS"], rows));
        Some(finding.show(table).fixes(with_zone(self.scaler, rewrite(self.scaler.case, self.object, &repairs))))
    }

    fn job(&self, job: &Job) -> Option<Finding> {
        let name = self.scaler.job_name(Some(&job.name));
        let now = self.scaler.case.clock.now;
        Some(match (self.dialect.parse(&job.schedule), job.status.as_ref()) {
            (Err(refusal), _) => self.refused(job, &refusal),
            (Ok(_), Some(status)) if let Some(JobOutcome::NotRegistered { detail }) = &status.outcome => {
                let finding = self.finding(job, format!("{name} never runs: the controller refused it ({detail})."));
                finding.cite(status.origin.clone()).fix(Fix::new("Correct what the controller names."))
            }
            (Ok(Schedule::Never), _) => {
                let instead =
                    if self.scaler.is_alibaba() { "it runs every 10 minutes instead" } else { "it never runs" };
                let finding = self.finding(job, format!("{name} is set for a day that no year has, so {instead}."));
                finding.fix(Fix::new("Give it a real date, or delete the job."))
            }
            (Ok(schedule @ Schedule::Date { written, .. }), status) if job.last_run().is_none() => {
                // A manifest carries no date of its own, and a job that is registered waits for its first match.
                let since = status.and_then(|status| status.time?.timestamp()).unwrap_or(now);
                let zone = &self.scaler.zone.as_ref()?.zone;
                let next = zone.to_datetime(schedule.next_after(since, zone)?);
                let summary = format!(
                    "{name} is dated {}, but @date drops the year: it runs on {}.",
                    written.date(),
                    next.date()
                );
                let finding = (next.year() != written.year()).then(|| self.finding(job, summary))?;
                finding
                    .severity(Severity::Warning)
                    .fix(Fix::new("Delete the job, and add it within a year of its date."))
            }
            _ => return None,
        })
    }

    fn refused(&self, job: &Job, refusal: &Refusal) -> Finding {
        let name = self.scaler.job_name(Some(&job.name));
        let finding = self
            .finding(job, format!("{name} never runs: its schedule \"{}\" is refused, as {refusal}.", job.schedule));
        let finding = finding.cite_all(job.status.as_ref().map(|status| &status.origin));
        let Some(repaired) = self.dialect.repaired(&job.schedule) else {
            let seconds = if self.dialect == Dialect::SecondsFirst { "second, " } else { "" };
            return finding.fix(Fix::new(format!(
                "Write {seconds}minute, hour, day of month, month, and day of week from 0 to 6."
            )));
        };
        let field = self.object.meta.cite(&job.schedule_path());
        let replacement = Replacement { field, old: job.schedule.to_string(), new: repaired.clone() };
        let fix = rewrite(self.scaler.case, self.object, &[(job.schedule_path(), repaired)]).replacing(replacement);
        finding.fixes(with_zone(self.scaler, fix))
    }

    /// Jobs that share a name or a time.
    fn clashes(&self) -> impl Iterator<Item = Finding> {
        let name = self.scaler.name();
        let renamed = self.scaler.jobs().duplicates_by(|job| &job.name).map(move |job| {
            let finding = self.finding(job, format!("{name} has two jobs named {}, and keeps only one.", job.name));
            finding.fix(Fix::new("Give each job its own name."))
        });
        let time = |job: &Job| job.schedule.split_whitespace().map(Text::from).collect_vec();
        let retimed =
            self.scaler.jobs().unique_by(move |job| (time(job), job.size)).duplicates_by(move |job| time(job)).map(
                |job| {
                    let summary = format!(
                        "{} runs in the same second as a job of another size, and either may win.",
                        self.scaler.job_name(Some(&job.name))
                    );
                    self.finding(job, summary).severity(Severity::Warning).fix(Fix::new("Give each job its own time."))
                },
            );
        renamed.chain(retimed)
    }

    fn finding(&self, job: &Job, summary: String) -> Finding {
        let finding = SCHEDULE_INVALID.finding(self.scaler.id, summary).related([&self.scaler.case.family.root]);
        finding
            .fact("job", job.name.as_str())
            .fact("schedule", job.schedule.as_str())
            .cite(self.object.meta.cite(&job.schedule_path()))
    }
}

/// Replaces the text at each path.
pub fn rewrite(case: &Case<'_>, object: &CronHpa, repairs: &[(String, String)]) -> Fix {
    if repairs.is_empty() {
        return Fix::new("Write six fields: second, minute, hour, day of month, month and day of week.");
    }
    let fix = Fix::new(format!("Write {}.", words::list(repairs.iter().map(|(_, new)| format!("\"{new}\"")))));
    set(case, fix, &object.meta, repairs)
}
