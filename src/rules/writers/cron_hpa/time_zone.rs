use super::Scaler;
use crate::base::{Confidence, shell, time};
use crate::history::others::{Zone, ZoneSource};
use crate::objects::writers::{CronHpa, Vendor};
use crate::report::{Finding, Fix, Mode, Severity, rule};

rule! {
    /// Jobs run in the controller's time zone, which is not the one that they seem to expect.
    ///
    /// ## Why
    ///
    /// A CronHPA has no field for a zone. Its controller reads every schedule by its own `TZ`, which Alibaba's
    /// installer sets to `Asia/Shanghai`, and which means UTC when it is unset. Where the controller was not seen, the
    /// offset follows from the time of the last run.
    ///
    /// ## Example
    ///
    /// ```text
    /// schedule: 0 0 20 * * *      lastProbeTime: 2026-05-12T12:00:00Z
    /// ```
    ///
    /// ## Fix
    ///
    /// Write the schedules in the controller's zone. Changing its `TZ` moves every CronHPA in the cluster.
    pub static TIME_ZONE = "cronhpa-time-zone", Info;
}

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    let (object, zone) = (scaler.object?, scaler.zone.as_ref()?);
    scaler.dialect()?;
    let finding = wished(scaler, object, zone).or_else(|| unlike_the_readers(scaler, zone))?;
    let finding = finding.fact("zone", zone.origin().map(|_| zone.name.as_str())).cite_all(zone.origin());
    Some(finding.related([&scaler.case.family.root]))
}

/// Once the answer names the zone, the note stays for `-v` and scripts.
pub fn mark_as_told(scaler: &Scaler<'_>, findings: &mut [Finding]) {
    let is_note =
        |finding: &&mut Finding| *finding.rule == TIME_ZONE && finding.subject == *scaler.id && finding.is_aside;
    for note in findings.iter_mut().filter(is_note) {
        note.explained_by = Some(&TIME_ZONE);
    }
}

fn wished(scaler: &Scaler<'_>, object: &CronHpa, zone: &Zone) -> Option<Finding> {
    let (wished, origin) = object.wished_zone.as_ref()?;
    let now = scaler.case.clock.now;
    let is_same = time::zone(wished).is_some_and(|wished| wished.to_offset(now) == zone.zone.to_offset(now));
    if is_same && zone.origin().is_some() {
        return None;
    }
    let actual = zone.origin().map(|_| format!(", {}", zone.name)).unwrap_or_default();
    let summary = format!(
        "{} asks for {wished}, but has no such field: its jobs run in the controller's zone{actual}.",
        scaler.name()
    );
    let finding = TIME_ZONE.finding(scaler.id, summary).severity(Severity::Warning).at_most(Confidence::Likely);
    Some(finding.cite(origin.clone()).fix(Fix::new("Write the schedules in the controller's zone.")))
}

fn unlike_the_readers(scaler: &Scaler<'_>, zone: &Zone) -> Option<Finding> {
    let clock = scaler.case.clock;
    if scaler.case.mode == Mode::Lint || zone.origin().is_none() {
        return None;
    }
    let (job, run) = scaler.jobs().find_map(|job| {
        let schedule = scaler.schedule(job)?;
        let run = schedule.next_after(clock.now, &zone.zone)?;
        (schedule.next_after(clock.now, &clock.zone) != Some(run)).then_some((job, run))
    })?;
    let (written, here) = (zone.zone.to_datetime(run).strftime("%H:%M"), clock.format(run, "%H:%M %Z"));
    let summary = format!("{} runs on {} time: {written} in job {} is {here}.", scaler.name(), zone.name, job.name);
    let how = match zone.source {
        ZoneSource::LastRun(_) => "That is the controller's zone, as the time of the last run shows.",
        _ => "That is the controller's zone: a CronHPA has none of its own.",
    };
    let look = look_up(scaler).filter(|_| matches!(zone.source, ZoneSource::LastRun(_)));
    let finding = TIME_ZONE.finding(scaler.id, summary).say(how).cite(scaler.object?.meta.cite(&job.schedule_path()));
    Some(finding.fixes(look).aside())
}

/// For a fix that makes a schedule keep to its hours: the fix with a word on their zone, and how to learn that.
pub fn with_zone(scaler: &Scaler<'_>, fix: Fix) -> Vec<Fix> {
    const WHOSE: &str = "The hours are in the controller's time zone";
    let Some(zone) = &scaler.zone else { return vec![fix] };
    if zone.origin().is_some() {
        return vec![fix.caution(format!("{WHOSE}, {}.", zone.name))];
    }
    let fix = fix.caution(format!("{WHOSE}, which was not seen and may be {}.", zone.name));
    [fix].into_iter().chain(look_up(scaler).filter(|_| scaler.case.mode != Mode::Lint)).collect()
}

fn look_up(scaler: &Scaler<'_>) -> Option<Fix> {
    let controller = format!("deploy/{}", scaler.vendor().controller()?);
    let command = shell::kubectl(Some(Vendor::CONTROLLER_NAMESPACE), ["set", "env", &controller, "--list"]);
    Some(Fix::new("See the controller's TZ.").labelled("Its TZ").run(command))
}
