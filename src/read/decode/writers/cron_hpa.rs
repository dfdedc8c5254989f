//! Every vendor's scheduled scaler, in one shape.

use super::listed;
use crate::base::tree::Cursor;
use crate::base::{ObjectRef, Origin, Text, url};
use crate::evidence::Collector;
use crate::objects::writers::{CronHpa, Exclusion, Failure, Job, JobOutcome, JobStatus, Vendor};
use crate::objects::{Carrier, Meta};
use crate::read::decode::meta::{target, text};
use crate::read::messages::Said;
use crate::read::messages::writers::job_outcome;

pub fn decode(meta: Meta, document: Cursor<'_>, out: &mut Collector) {
    let vendor = Vendor::of_group(meta.api_group());
    let spec = document.at("spec");
    let list_key = ["jobs", "crons", "rules"].into_iter().find(|key| spec.at(key).exists());
    let mut jobs = Vec::new();
    if let Some(key) = list_key.filter(|_| vendor != Vendor::Unknown) {
        let shared = exclusions(spec, "spec");
        jobs.extend(listed(spec.at(key)).enumerate().map(|(index, entry)| job(entry, key, index, &shared)));
    }
    for condition in listed(document.path("status.conditions")) {
        // A condition outlives an edit of its job until the controller catches up.
        let is_of = |job: &&mut Job| {
            condition.at("name").text() == Some(&job.name)
                && condition.at("schedule").text().is_none_or(|schedule| schedule == job.schedule)
        };
        if let Some(job) = jobs.iter_mut().find(is_of) {
            job.status = status(condition, &meta, out);
        }
    }
    let reference = spec.at(vendor.target_key());
    let target = target(reference, None);
    let elsewhere = reference
        .at("namespace")
        .text()
        .filter(|there| vendor == Vendor::Tencent && meta.id.namespace().is_some_and(|here| here != *there));
    let distant_target = target
        .as_ref()
        .zip(elsewhere)
        .map(|(target, there)| ObjectRef { namespace: Some(there.into()), ..target.id(&meta.id) });
    let wished_zone =
        ["timeZone", "timezone"].iter().find_map(|key| Some((text(spec.at(key))?, meta.cite(&format!("spec.{key}")))));
    out.add(CronHpa {
        target: target.filter(|_| elsewhere.is_none()),
        distant_target,
        vendor,
        jobs,
        wished_zone,
        meta,
    });
}

fn job(entry: Cursor<'_>, list_key: &str, index: usize, shared: &[Exclusion]) -> Job {
    let path = format!("spec.{list_key}.{index}");
    let size_key = if entry.at("targetReplicas").exists() { "targetReplicas" } else { "targetSize" };
    Job {
        name: text(entry.at("name").or(entry.at("ruleName"))).unwrap_or_else(|| (index + 1).to_string().into()),
        schedule: text(entry.at("schedule")).unwrap_or_default(),
        size: entry.at(size_key).parse(),
        min: entry.at("minSize").parse(),
        max: entry.at("maxSize").parse(),
        runs_once: entry.at("runOnce").parse() == Some(true),
        is_disabled: entry.at("disable").parse() == Some(true),
        exclusions: [shared, &exclusions(entry, &path)].concat(),
        path,
        size_key,
        status: None,
    }
}

fn exclusions(holder: Cursor<'_>, path: &str) -> Vec<Exclusion> {
    let entries = listed(holder.at("excludeDates")).enumerate();
    let exclusion =
        |(index, entry)| Some(Exclusion { schedule: text(entry)?, path: format!("{path}.excludeDates.{index}") });
    entries.filter_map(exclusion).collect()
}

/// The message is that of the run's event, which it outlives, so it is kept as that event too.
fn status(condition: Cursor<'_>, meta: &Meta, out: &mut Collector) -> Option<JobStatus> {
    let (state, message) = (condition.at("state").text()?, condition.at("message"));
    let (words, time) = (&*url::masked(message.text().unwrap_or_default()), condition.at("lastProbeTime").moment());
    let line = message.or(condition.at("state")).line();
    let outcome = job_outcome(words).map(|(_, outcome)| outcome).or_else(|| match state {
        "Succeed" => Some(JobOutcome::Done),
        "Failed" => {
            Some(JobOutcome::Failed { target: None, size: None, failure: Failure::Other, detail: Text::from(words) })
        }
        _ => None,
    });
    if !words.is_empty() {
        Said::once(meta.id.clone(), state, words, time, Carrier::Status).record(&meta.origin.source, line, out);
    }
    let origin = Origin::new(&meta.origin.source, line, if words.is_empty() { state } else { words });
    Some(JobStatus { outcome, time, origin })
}
