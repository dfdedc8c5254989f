//! From a total load to what the HPA reads of it.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use jiff::SignedDuration;

use super::load::{self, Load, Series};
use crate::base::{ObjectRef, Quantity, Text, shell, words};
use crate::controllers::hpa::{Aim, Gauge, Proposal, Tolerance, admitted_request, milli, specs_in_force};
use crate::evidence::Family;
use crate::objects::hpa::{Activity, Failure, Hpa, Metric};
use crate::objects::writers::ScaledObject;

/// One metric, and the load that it sees.
#[derive(Clone, Debug)]
pub struct Meter<'a> {
    pub metric: &'a Metric,
    pub aim: Aim,
    /// Of one pod, for a utilization target.
    request: i64,
    demand: Demand,
}

#[derive(Clone, Debug)]
enum Demand {
    /// A load that the pods share.
    Shared(Series),
    /// A reading that more pods do not lower.
    InEachPod(i64),
    Unreadable,
}

/// One for each of the HPA's metrics: under its load, or else as it is today, or else idle.
pub fn all<'a>(
    family: &Family<'_>,
    hpa: &'a Hpa,
    load: &Load,
    is_week: bool,
    assumptions: &mut Vec<String>,
) -> Result<Vec<Meter<'a>>> {
    let id = &hpa.meta.id;
    // KEDA's cron triggers are metrics too. Where their windows were seen, those stand for them.
    let has_windows = family.all::<ScaledObject>().next().is_some();
    let metrics = hpa.metrics.iter().filter(|metric| !(has_windows && is_cron_trigger(metric))).collect_vec();
    if let Some(name) = load.names().find(|name| !metrics.iter().any(|metric| is_named(metric, name))) {
        let has_names = metrics.iter().all(|metric| metric.id.name.is_some());
        ensure!(has_names, "--load: a table does not name the metrics of HPA {id}: give it as YAML, or --live");
        ensure!(!metrics.is_empty(), "--load: HPA {id} has only cron triggers");
        bail!("--load: HPA {id} has no metric {name}, only {}", words::list(metrics.into_iter().map(name_of)));
    }
    let meter = |metric| {
        let (idle, name) = (Meter::idle(family, id, metric, assumptions)?, name_of(metric));
        if let Some(series) = load.of(&name) {
            return Ok(Meter { demand: Demand::Shared(series.clone()), ..idle });
        }
        let today = idle.as_today(hpa);
        let is_needed = !is_week && load.is_empty();
        ensure!(today.is_some() || !is_needed, "today's load is not known: give one, such as --load {name}=VALUE");
        let (demand, assumption) = today.unwrap_or_else(|| (idle.demand.clone(), format!("{} is idle", metric.id)));
        assumptions.push(assumption);
        Ok(Meter { demand, ..idle })
    };
    metrics.into_iter().map(meter).collect()
}

/// KEDA names a trigger's metric by its place and type: `s0-cron-…`.
fn is_cron_trigger(metric: &Metric) -> bool {
    let parts = metric.id.name.as_ref().and_then(|name| name.strip_prefix('s')?.split_once("-cron-"));
    parts.is_some_and(|(place, _)| place.parse::<u32>().is_ok())
}

impl<'a> Meter<'a> {
    fn idle(family: &Family<'_>, hpa: &ObjectRef, metric: &'a Metric, assumptions: &mut Vec<String>) -> Result<Self> {
        let name = &metric.id;
        let aim = Aim::of(metric).with_context(|| format!("HPA {hpa} has no valid target for {name}"))?;
        let request = if matches!(aim, Aim::Utilization(_)) { request(family, metric, assumptions) } else { Some(0) };
        let request = request.with_context(|| {
            let lack = format!("a pod's request for {name} is missing or was not seen");
            format!("{lack}, so its utilization cannot be worked out; {} says more", shell::whyscale(None, hpa, &[]))
        })?;
        Ok(Self { metric, aim, request, demand: Demand::Shared(Series::new()) })
    }

    /// What the HPA's status shows, and the assumption that it stays so.
    fn as_today(&self, hpa: &Hpa) -> Option<(Demand, String)> {
        let (name, pods) = (&self.metric.id, hpa.current_replicas.filter(|pods| *pods > 0)?);
        let Some(gauge @ Gauge { reading, .. }) = Gauge::of(self.metric) else {
            let activity = &hpa.status.activity.as_ref()?.meaning;
            let has_tried = matches!(activity, Activity::Computed | Activity::Failed(Failure::Metric(..)));
            let is_failing = has_tried && self.metric.current.is_absent();
            return is_failing.then(|| (Demand::Unreadable, format!("{name} keeps failing")));
        };
        // A process needs most of its memory whatever its share of the load.
        if name.resource() == Some("memory") {
            return Some((Demand::InEachPod(reading), format!("{name} stays at today's {} in each pod", gauge.now())));
        }
        let total = if matches!(self.aim, Aim::Share(_)) { gauge.total(pods) } else { self.total(reading, pods) };
        let assumption = match total {
            0 => format!("{name} stays idle"),
            _ => format!("{name} stays at today's {} in all", self.show_total(total)),
        };
        Some((Demand::Shared(vec![(SignedDuration::ZERO, total)]), assumption))
    }

    pub fn series(&self) -> &[(SignedDuration, i64)] {
        match &self.demand {
            Demand::Shared(series) => series,
            Demand::InEachPod(_) | Demand::Unreadable => &[],
        }
    }

    /// Before its first value, a series has that value.
    pub fn total_at(&self, elapsed: SignedDuration) -> i64 {
        let place = self.series().partition_point(|(since, _)| *since <= elapsed);
        self.series().get(place.saturating_sub(1)).map_or(0, |(_, total)| *total)
    }

    /// Whether KEDA polls it too, and does not leave it to the HPA.
    pub fn is_polled(&self) -> bool {
        self.metric.id.resource().is_none()
    }

    pub fn is_failing_trigger(&self) -> bool {
        self.is_polled() && matches!(self.demand, Demand::Unreadable)
    }

    /// Whether more pods lower its reading.
    pub fn is_divided(&self) -> bool {
        matches!(self.demand, Demand::Shared(_)) && !matches!(self.aim, Aim::Value(_))
    }

    pub fn propose(&self, elapsed: SignedDuration, pods: i32, tolerance: Tolerance) -> Option<Proposal> {
        let (total, sharers) = (self.total_at(elapsed), pods.max(1));
        let value = match (&self.demand, self.aim) {
            (Demand::Unreadable, _) => return None,
            (Demand::InEachPod(reading), _) => *reading,
            (_, Aim::Utilization(_) | Aim::Average(_)) => {
                self.aim.reading(total.into(), i128::from(self.request) * i128::from(sharers), sharers)?
            }
            (_, Aim::Value(_) | Aim::Share(_)) => total,
        };
        Some(self.aim.propose_for_value(value, pods, pods, tolerance))
    }

    /// The total load at which `pods` show this reading.
    pub fn total(&self, reading: i64, pods: i32) -> i64 {
        match self.aim {
            Aim::Utilization(_) => reading.saturating_mul(self.request).saturating_mul(pods.into()) / 100,
            Aim::Average(_) | Aim::Share(_) => reading.saturating_mul(pods.into()),
            Aim::Value(_) => reading,
        }
    }

    pub fn show_total(&self, total: i64) -> String {
        Quantity::readable(self.metric.id.resource().unwrap_or_default(), total.into())
    }

    pub fn at(&self, reading: i64) -> Gauge<'a> {
        Gauge { metric: self.metric, aim: self.aim, reading }
    }

    pub fn aim_at(&mut self, value: &str) -> Result<()> {
        let hint = || format!("--target: {} is a percentage of requests, such as 70%", self.metric.id);
        self.aim = match self.aim {
            Aim::Utilization(_) => Aim::Utilization(value.trim_end_matches('%').parse().ok().with_context(hint)?),
            Aim::Average(_) => Aim::Average(load::amount(value)?),
            Aim::Value(_) => Aim::Value(load::amount(value)?),
            Aim::Share(_) => Aim::Share(load::amount(value)?),
        };
        ensure!(self.aim.target() > 0, "--target must be above 0");
        Ok(())
    }
}

pub fn name_of(metric: &Metric) -> Text {
    let name = metric.id.name.clone().unwrap_or_else(|| "metric".into());
    metric.container.as_ref().map_or(name.clone(), |container| format!("{container}/{name}").into())
}

pub fn is_named(metric: &Metric, name: &str) -> bool {
    name_of(metric).eq_ignore_ascii_case(name)
}

/// The running pods', which have what admission added; else the template's; else what the HPA's status implies.
fn request(family: &Family<'_>, metric: &Metric, assumptions: &mut Vec<String>) -> Option<i64> {
    let resource = metric.utilization_of()?;
    let ranges = family.limit_ranges();
    let pods = family.measured_pods(family.selector());
    let implied = || {
        let reading = metric.current.get()?;
        milli(reading.average_value.as_ref()?)?.saturating_mul(100).checked_div(reading.utilization?.into())
    };
    let specs = specs_in_force(&pods, family.template());
    let requests: Vec<_> = specs.iter().map(|spec| admitted_request(spec, metric, &ranges)).collect::<Option<_>>()?;
    // The HPA divides the sum of the usage by the sum of the requests.
    let mean = requests.iter().copied().fold(0, i64::saturating_add).checked_div(requests.len().try_into().ok()?);
    let request = match mean {
        Some(mean) if !requests.iter().all_equal() => {
            let request = Quantity::in_words(resource, mean.into());
            assumptions.push(format!("each pod requests {request} {}, the mean of today's, which differ", metric.id));
            Some(mean)
        }
        Some(mean) => Some(mean),
        None => implied().inspect(|request| {
            let request = Quantity::in_words(resource, (*request).into());
            assumptions.push(format!("a pod requests about {request} {}, going by a rounded percentage", metric.id));
        }),
    };
    request.filter(|request| *request > 0)
}
