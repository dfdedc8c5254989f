//! What is simulated: the workload's autoscalers as the evidence shows them, and what has to be assumed.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::Scenario;
use super::keda::Keda;
use super::meter::{self, Meter};
use super::schedules::{self, Effect, JobRun};
use crate::base::{Kind, ObjectRef, Origin, time, words};
use crate::controllers::hpa::{Pace, Pacing, SYNC_PERIOD, Settings};
use crate::evidence::Family;
use crate::history::deletion;
use crate::objects::Object;
use crate::objects::hpa::{Direction, Hpa};
use crate::objects::writers::{Trigger, scaled_object_of};

#[derive(Clone, Debug)]
pub struct Model<'a> {
    pub subject: ObjectRef,
    pub origin: Origin,
    pub start: Timestamp,
    pub end: Timestamp,
    pub sync_period: SignedDuration,
    pub replicas: i32,
    pub autoscaler: Option<Autoscaler<'a>>,
    pub keda: Option<Keda>,
    /// In order of time.
    pub jobs: Vec<JobRun>,
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Autoscaler<'a> {
    pub id: ObjectRef,
    /// KEDA rebuilds the HPA from it, whether or not it was seen.
    pub scaled_object: Option<ObjectRef>,
    pub settings: Settings,
    pub meters: Vec<Meter<'a>>,
}

impl<'a> Model<'a> {
    pub fn of(family: &Family<'a>, scenario: &Scenario, is_week: bool, duration: SignedDuration) -> Result<Self> {
        let (root, start) = (&family.root, family.evidence.now());
        let end = start.checked_add(duration)?;
        // A manifest of one that was deleted asks what it would do once it is back.
        let standing = deletion::standing_hpas(family).collect_vec();
        let hpas = family.all::<Hpa>().max_set_by_key(|hpa| standing.contains(&&hpa.meta.id));
        let hpas = hpas.into_iter().filter(|hpa| hpa.meta.is_manifest() || standing.contains(&&hpa.meta.id));
        let Ok(hpa) = hpas.at_most_one() else { bail!("several HPAs target {root}, which stops them all") };
        let keda = Keda::of(family, is_week)?;
        let mut assumptions = vec!["load spreads evenly".to_owned(), "pods are ready at once".to_owned()];
        assumptions.push(format!("a sync every {}", time::span(scenario.sync_period)));
        let jobs = if is_week { schedules::job_runs(family, start, end, &mut assumptions)? } else { Vec::new() };
        if !is_week && schedules::exist(family) {
            assumptions.push("no schedule runs (--week runs them)".to_owned());
        }
        if let Some(key) = keda.iter().flat_map(|keda| &keda.object.triggers).find_map(Trigger::activation_key) {
            assumptions.push(format!("any load wakes it, whatever its {key}"));
        }

        let seen = family.observed_count().map(|(_, count)| count).or_else(|| hpa?.synced_count());
        let replicas = scenario.replicas.or(seen).unwrap_or_else(|| {
            let assumed = first_count(family, hpa, keda.as_ref());
            assumptions.push(format!("it starts with {}", words::pods(assumed)));
            assumed
        });

        let autoscaler = match hpa {
            Some(hpa) => Some(Autoscaler::of(family, hpa, scenario, is_week, &mut assumptions)?),
            None => keda.as_ref().map(Autoscaler::implied_by),
        };
        ensure!(
            autoscaler.is_some() || !jobs.is_empty(),
            "the evidence shows no HPA, ScaledObject or CronHPA job for {root}"
        );
        if let Some(job) = jobs.iter().find(|job| autoscaler.is_none() && !matches!(job.effect, Effect::Scale(_))) {
            bail!("CronHPA {} targets an HPA that was not seen: give it with -f, or --live", job.scaler);
        }
        let failing = autoscaler.iter().flat_map(|autoscaler| &autoscaler.meters).find(|it| it.is_failing_trigger());
        if let Some((meter, keda)) = failing.zip(keda.as_ref().filter(|keda| keda.has_fallback())) {
            let (id, name) = (&keda.id, meter::name_of(meter.metric));
            bail!(
                "{name} is failing, so ScaledObject {id} may use its fallback: give a load, such as --load {name}=VALUE"
            );
        }
        ensure!(
            hpa.is_some() || scenario.load.is_empty(),
            "--load needs the HPA, which has the metrics' targets; none was found for {root}"
        );
        if keda.as_ref().is_some_and(|keda| keda.has_other_triggers) && hpa.is_none() {
            assumptions.push("triggers other than cron are idle".to_owned());
        }
        let objects = family.ids().flat_map(|id| family.evidence.objects_named(id)).map(Object::meta);
        let cited = hpa.map(Object::meta).into_iter().chain(objects).next().context("no object was read")?;
        Ok(Self {
            subject: root.clone(),
            origin: cited.origin.clone(),
            start,
            end,
            sync_period: scenario.sync_period,
            replicas,
            autoscaler,
            keda,
            jobs,
            assumptions,
        })
    }
}

/// What the workload would have once its manifests are applied.
fn first_count(family: &Family<'_>, hpa: Option<&Hpa>, keda: Option<&Keda>) -> i32 {
    let written = family.workloads().find_map(|workload| workload.replicas.value());
    written.or(keda.map(Keda::min)).or(hpa.and_then(Hpa::minimum)).unwrap_or(Kind::DEFAULT_COUNT)
}

/// Whether a slow policy still counts the HPA's last rescale, whose size the status does not keep.
fn is_within_a_period(hpa: &Hpa, pacing: &Pacing, now: Timestamp) -> bool {
    let paces = [Direction::Up, Direction::Down].into_iter().filter_map(|direction| pacing.pace(direction));
    let longest = paces.map(Pace::longest_period).max().filter(|period| *period > SYNC_PERIOD);
    hpa.status.last_scale.zip(longest).is_some_and(|(last, period)| last.age(now) < period)
}

impl<'a> Autoscaler<'a> {
    fn implied_by(keda: &Keda) -> Self {
        Self {
            id: keda.hpa.clone(),
            scaled_object: Some(keda.id.clone()),
            settings: keda.hpa_settings(),
            meters: Vec::new(),
        }
    }

    fn of(
        family: &Family<'a>,
        hpa: &'a Hpa,
        scenario: &Scenario,
        is_week: bool,
        assumptions: &mut Vec<String>,
    ) -> Result<Self> {
        let id = hpa.meta.id.clone();
        let settings = Settings::of(hpa).filter(|settings| settings.min <= settings.max);
        let settings = settings.with_context(|| format!("HPA {id} has no valid minReplicas and maxReplicas here"))?;
        ensure!(hpa.has_all_metrics, "the evidence does not show every metric of HPA {id}: give it as YAML, or --live");
        if hpa.behavior.is_unknown() {
            assumptions.push("the HPA has no behavior".to_owned());
        }
        if is_within_a_period(hpa, &settings.pacing, family.evidence.now()) {
            assumptions.push("its last rescale no longer counts against its policies".to_owned());
        }
        let meters = meter::all(family, hpa, &scenario.load, is_week, assumptions)?;
        Ok(Self { id, scaled_object: scaled_object_of(&hpa.meta), settings, meters })
    }
}
