//! A scheduled scaler whose jobs cannot be read.

use super::Scaler;
use crate::base::shell;
use crate::report::{Finding, Fix, rule};

rule! {
    /// A scheduled scaler of an unknown vendor, whose jobs were not read.
    ///
    /// ## Why
    ///
    /// Vendors share the names of these kinds, and differ in their fields and their cron. The same line means a day to
    /// one and an hour to another, so only a known API group is interpreted.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// apiVersion: autoscaling.example.com/v1
    /// kind: CronHPA
    /// ```
    ///
    /// ## Fix
    ///
    /// Read its jobs with its vendor's manual at hand.
    pub static UNKNOWN_VENDOR = "cronhpa-unknown-vendor", Info;
}

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    let object = scaler.object.filter(|_| scaler.dialect().is_none())?;
    let group = Some(object.meta.api_group()).filter(|group| !group.is_empty())?;
    let summary = format!("{} is of the group {group}, whose schedules this tool cannot read.", scaler.name());
    let finding = UNKNOWN_VENDOR.finding(scaler.id, summary).cite(object.meta.cite("apiVersion"));
    let finding =
        finding.fix(Fix::new("Read its jobs.").labelled("Its jobs").run(shell::kubectl_on(scaler.id, "describe", &[])));
    Some(if scaler.case.asked.contains(scaler.id) { finding } else { finding.aside() })
}
