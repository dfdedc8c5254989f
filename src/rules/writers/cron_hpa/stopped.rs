use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::Scaler;
use crate::base::{Confidence, Kind, ObjectRef, Origin, shell};
use crate::controllers::cron::next_run;
use crate::evidence::Family;
use crate::history::Cause;
use crate::history::others::{ZoneSource, controllers};
use crate::objects::writers::{Job, JobOutcome, Vendor};
use crate::objects::{Form, Pod};
use crate::report::{Finding, Fix, Mode, Severity, rule};
use crate::rules::writers::text;

rule! {
    /// The controller is not running, so no job does.
    ///
    /// ## Why
    ///
    /// One Deployment runs the jobs of every CronHPA in the cluster. While it is at 0 or crashing, each CronHPA keeps
    /// its last status and looks healthy. Runs that it misses are not made up. Where the controller was not seen to be
    /// down, the signs are a status that was never written, or a run that is long overdue. A CronHPA that was saved
    /// before that run looks the same.
    ///
    /// ## Example
    ///
    /// ```text
    /// NAME                            READY   UP-TO-DATE   AVAILABLE   AGE
    /// kubernetes-cronhpa-controller   0/0     0            0           90d
    /// ```
    ///
    /// ## Fix
    ///
    /// Start or repair the controller in `kube-system`, and scale by hand for the runs that were lost.
    pub static CONTROLLER_STOPPED = "cronhpa-controller-stopped", Error;
}

const NOT_MADE_UP: &str = "A missed run is not made up: scale by hand for it.";

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    scaler.jobs().next().filter(|_| scaler.case.mode != Mode::Lint)?;
    let missed = MissedRun::of(scaler);
    let finding = match outage(scaler) {
        // A file that was saved before a run looks as if it had missed that.
        Some(outage) => stopped(scaler, outage, missed.as_ref().filter(|_| is_fresh(scaler))),
        None => unregistered(scaler).or_else(|| Some(overdue(scaler, &missed?)))?,
    };
    Some(finding.related([&scaler.case.family.root]))
}

/// Whether the CronHPA shows the present: it is not from a file, nor from an archive that is older than `--now`.
fn is_fresh(scaler: &Scaler<'_>) -> bool {
    let cluster = scaler.case.evidence.cluster();
    cluster.is_live
        && cluster.captured.map_or(cluster.invocation.files.is_empty(), |captured| scaler.case.clock.now <= captured)
}

fn stopped(
    scaler: &Scaler<'_>,
    Outage { controller, is_at_zero, origin }: Outage,
    missed: Option<&MissedRun<'_>>,
) -> Finding {
    let (state, fix) = if is_at_zero {
        let start = Fix::new("Start the controller.")
            .scale(&controller, 0, 1)
            .caution("That resumes every CronHPA in the cluster: ask first why it was stopped.");
        ("is scaled to 0", start)
    } else {
        let explain = shell::whyscale(None, &controller, &[]);
        ("has no ready pod", Fix::new("Find out why it is not ready.").labelled("To see why").run(explain))
    };
    let summary = format!("No job of {} runs, because its controller {controller} {state}.", scaler.name());
    // Until a run is missed, its pod may only be restarting, or another installation may do its work.
    let confidence = if missed.is_some() { Confidence::Confirmed } else { Confidence::Likely };
    CONTROLLER_STOPPED
        .finding(scaler.id, summary)
        .at_most(confidence)
        .fact("controller", controller.to_string())
        .show(text(
            missed.map(|missed| format!("Job {} was due {}. {NOT_MADE_UP}", missed.job.name, missed.when(scaler))),
        ))
        .cite(origin)
        .fix(fix)
}

/// Alibaba's controller writes each job's status as soon as it sees it. From a file, people cut the status.
fn unregistered(scaler: &Scaler<'_>) -> Option<Finding> {
    const GRACE: SignedDuration = SignedDuration::from_mins(5);
    let case = scaler.case;
    let meta = &scaler.object.filter(|_| scaler.is_alibaba() && is_fresh(scaler))?.meta;
    let is_unnoticed = scaler.jobs().all(|job| job.status.is_none()) && scaler.runs.is_empty();
    (is_unnoticed && meta.created?.age(case.clock.now) > GRACE).then(|| {
        let summary = format!("No job of {} runs: no controller has written its status.", scaler.name());
        with_search(CONTROLLER_STOPPED.finding(scaler.id, summary).cite(meta.origin.clone()))
    })
}

fn with_search(finding: Finding) -> Finding {
    let list = shell::kubectl(Some(Vendor::CONTROLLER_NAMESPACE), ["get", "deploy"]);
    let search = Fix::new("See that the CronHPA controller is there and ready, then read its log.").run(list);
    finding.at_most(Confidence::Likely).fix(search)
}

fn overdue(scaler: &Scaler<'_>, missed: &MissedRun<'_>) -> Finding {
    let (case, job) = (scaler.case, missed.job);
    let summary =
        format!("{} was due {}, and its status shows no run.", scaler.job_name(Some(&job.name)), missed.when(scaler));
    let finding =
        CONTROLLER_STOPPED.finding(scaler.id, summary).fact("job", job.name.as_str()).cite(missed.origin.clone());
    if is_fresh(scaler) {
        return with_search(finding.say(format!("Its controller has stopped or hangs. {NOT_MADE_UP}")));
    }
    let finding = finding
        .severity(Severity::Warning)
        .at_most(Confidence::Possible)
        .active(None)
        .say("Either its controller has stopped, or the CronHPA was saved before that time.")
        .fix(Fix::new("Ask the cluster whether it has run since.").labelled("To find out").run(shell::whyscale(
            None,
            scaler.id,
            &[],
        )));
    if case.asked.contains(scaler.id) { finding } else { finding.aside() }
}

/// A controller that was seen to have no pod at work.
struct Outage {
    controller: ObjectRef,
    is_at_zero: bool,
    origin: Origin,
}

/// One that runs is enough, where an old installation was left at 0 beside it.
fn outage(scaler: &Scaler<'_>) -> Option<Outage> {
    let evidence = scaler.case.evidence;
    let vendor = scaler.vendor();
    let installed = controllers(evidence, vendor).map(|program| program.meta.id.clone());
    // A table shows no program, and often no namespace.
    let name = vendor.controller()?;
    let stock = [Some(Vendor::CONTROLLER_NAMESPACE), None].map(|home| ObjectRef::new(Kind::Deployment, home, name));
    let families = installed.chain(stock).unique().map(|id| evidence.family(&id));
    let seen = families.filter(|family| family.observed_count().is_some() || family.all::<Pod>().next().is_some());
    seen.map(|family| Outage::of(&family, last_sign_of_life(scaler))).collect::<Option<Vec<_>>>()?.into_iter().next()
}

impl Outage {
    fn of(family: &Family<'_>, last_alive: Option<Timestamp>) -> Option<Self> {
        let (is_at_zero, origin) = match family.observed_count() {
            Some((deployment, 0)) => (true, deployment.meta.cite("spec.replicas")),
            Some((deployment, _)) => {
                deployment.status.serving().filter(|ready| *ready == 0)?;
                // A job that ran after the outage began shows that this snapshot is old.
                let began = deployment.condition("Available").filter(|available| available.holds == Some(false));
                if began.and_then(|available| available.since).is_some_and(|since| Some(since.at) < last_alive) {
                    return None;
                }
                (false, deployment.meta.cite("status"))
            }
            None => {
                let all_unready = family.all::<Pod>().all(|pod| pod.is_ready() == Some(false));
                (false, family.all::<Pod>().next().filter(|_| all_unready)?.meta.origin.clone())
            }
        };
        let home = family.root.namespace().unwrap_or(Vendor::CONTROLLER_NAMESPACE);
        Some(Self { controller: ObjectRef::new(Kind::Deployment, Some(home), &family.root.name), is_at_zero, origin })
    }
}

/// The first run that was due well after the controller's last sign of life.
struct MissedRun<'a> {
    job: &'a Job,
    due: Timestamp,
    origin: &'a Origin,
}

impl<'a> MissedRun<'a> {
    /// Only Alibaba's controller is known to record every run, and every start of its own.
    fn of(scaler: &Scaler<'a>) -> Option<Self> {
        let (object, zone) = (scaler.object.filter(|_| scaler.is_alibaba())?, scaler.zone.as_ref()?);
        // Longer than a late run takes to be swept up, plus what the zone may be off by.
        let margin = SignedDuration::from_mins(15)
            + SignedDuration::from_hours(match zone.source {
                ZoneSource::Controller(_) => 0,
                ZoneSource::LastRun(_) => 1,
                ZoneSource::Assumed => 24,
            });
        let since = last_sign_of_life(scaler).or(object.meta.created.map(|time| time.at))?.checked_add(margin).ok()?;
        let runs = scaler.jobs().filter_map(|job| {
            let origin = match &job.status {
                Some(status) if matches!(status.outcome, Some(JobOutcome::NotRegistered { .. })) => return None,
                Some(status) => &status.origin,
                // Anything less than the whole object may have lost its status.
                None => Some(&object.meta.origin).filter(|_| object.meta.form == Form::Observed)?,
            };
            Some(Self { job, due: next_run(job, &scaler.schedule(job)?, since, &zone.zone)?, origin })
        });
        runs.min_by_key(|run| run.due).filter(|run| scaler.case.clock.now.duration_since(run.due) > margin)
    }

    fn when(&self, scaler: &Scaler<'_>) -> String {
        let clock = scaler.case.clock;
        match scaler.zone.as_ref().and_then(|zone| zone.origin()) {
            Some(_) => format!("at {}", clock.time(self.due)),
            None => format!("around {}", clock.format(self.due, "%Y-%m-%d")),
        }
    }
}

/// Other records may be newer than the saved status.
fn last_sign_of_life(scaler: &Scaler<'_>) -> Option<Timestamp> {
    let case = scaler.case;
    let statuses = scaler.jobs().chain(scaler.peers_jobs()).map(|job| job.status.as_ref()?.time);
    let events = case.evidence.events_of(scaler.id).iter().map(|event| event.last);
    let writes = case.history.changes.iter().filter(|change| change.cause == Cause::CronHpa).map(|change| change.time);
    statuses.chain(events).chain(writes).flatten().map(|time| time.at).max()
}
