//! What the HPA comes to under a load.

use itertools::Itertools;
use jiff::SignedDuration;
use serde_json::json;

use super::meter::Meter;
use super::model::{Autoscaler, Model};
use super::run::{Run, Sync};
use super::syncs;
use crate::base::{time, words};
use crate::controllers::hpa::{Step, is_beyond_reason};
use crate::objects::hpa::Limited;
use crate::report::{Block, Fix, Statement};
use crate::rules::writers::move_to_scaled_object;

pub fn statement(model: &Model<'_>, run: &Run, baseline: Option<&Run>) -> Statement {
    let Some(autoscaler) = &model.autoscaler else { return Statement::default() };
    let is_series = autoscaler.meters.iter().any(|meter| meter.series().len() > 1);
    let outcome = |run| if is_series { over_time(model, run) } else { settled(model, run) };
    let mut statement = match baseline {
        None => Statement::new(format!("{} would {}.", model.subject, outcome(run))),
        Some(today) => Statement {
            detail: vec![Block::Text(format!("With today's it would {}.", outcome(today)))],
            ..Statement::new(format!("With these settings {} would {}.", model.subject, outcome(run)))
        },
    };
    statement.detail.push(syncs::table(autoscaler, run, baseline));
    advise_on_maximum(&mut statement, model, autoscaler, run, baseline);
    statement
}

/// What to do about a maximum that holds the count back.
fn advise_on_maximum(
    statement: &mut Statement,
    model: &Model<'_>,
    autoscaler: &Autoscaler<'_>,
    run: &Run,
    baseline: Option<&Run>,
) {
    let held = run.syncs.iter().filter(|sync| sync.is_at_maximum());
    let Some(Step::Computed { leader, proposed: needed, .. }) =
        held.max_by_key(|sync| sync.wants()).map(|sync| sync.decision.step)
    else {
        return;
    };
    let max = autoscaler.settings.max;
    if let Some(meter) = autoscaler.meters.get(leader).filter(|meter| !meter.is_divided()) {
        let text = format!("Unless more pods lower {}, a higher maximum would only be reached too.", meter.metric.id);
        statement.detail.push(Block::Text(text));
        return;
    }
    // The patch goes to the HPA as it is today, whose maximum it must not lower.
    let todays_max = baseline.and_then(|today| today.bounds.first()).map_or(max, |bounds| bounds.max);
    if is_beyond_reason(needed, max.max(todays_max)) {
        statement.detail.push(Block::Text("Check the units: 1400m is 1.4 cores, and 1400 is 1,400.".to_owned()));
    } else if needed > todays_max {
        let fix = Fix::new(format!("Raise maxReplicas to {needed}.")).labelled("To fit");
        let mut fix = fix.patch(&autoscaler.id, &json!({"spec": {"maxReplicas": needed}}));
        if let Some(scaled) = model.keda.as_ref().map(|keda| &keda.id).or(autoscaler.scaled_object.as_ref()) {
            move_to_scaled_object(&mut fix, scaled);
        }
        statement.fixes.push(fix.caution("Change the manifest too."));
    }
    let capacity =
        |meter: &Meter<'_>| format!("{} {}", meter.show_total(meter.total(meter.aim.target(), max)), meter.metric.id);
    let capacities = words::list(autoscaler.meters.iter().filter(|meter| meter.is_divided()).map(capacity));
    let stay = if max == 1 { "stays" } else { "stay" };
    let text = format!("{} {stay} on target up to {capacities} in all.", words::pods(max));
    statement.detail.extend((!capacities.is_empty()).then_some(Block::Note { label: "Room", text }));
}

/// The end of a sentence that starts `shop/web would`.
fn settled(model: &Model<'_>, run: &Run) -> String {
    let (start, end) = (model.replicas, run.changes.last().and_then(|last| last.to).unwrap_or(model.replicas));
    let elapsed = run.changes.last().and_then(|change| change.time).map(|time| time.at.duration_since(model.start));
    let after = match elapsed {
        None => String::new(),
        Some(SignedDuration::ZERO) => " at the next sync".to_owned(),
        Some(elapsed) => format!(" after {}", time::span(elapsed)),
    };
    let verb = if run.changes.is_empty() { "stay at" } else { "reach" };
    match run.syncs.last().map(|last| (last.decision.step, last.is_at_maximum())) {
        Some((Step::Disabled, _)) if run.changes.is_empty() && model.keda.is_none() => {
            "stay at 0: an HPA leaves a workload at 0 alone".to_owned()
        }
        Some((Step::Computed { proposed, .. }, true)) => {
            format!("{verb} its maximum of {end}{after}, {} short of the {proposed} it needs", proposed - end)
        }
        Some((Step::MetricsFailed, _)) if run.syncs.iter().flat_map(|sync| &sync.readings).all(Option::is_none) => {
            format!("{verb} {}{after}: no metric can be read", words::pods(end))
        }
        Some((Step::MetricsFailed, _)) => {
            format!("{verb} {}{after}: it cannot shrink while a metric fails", words::pods(end))
        }
        Some((Step::Computed { proposed: 0, limited: Limited::ByMinimum, .. }, _)) => {
            format!("{verb} its minimum of {end}{after}: it is idle")
        }
        Some((Step::Computed { proposed, limited: Limited::ByMinimum, .. }, _)) => {
            format!("{verb} its minimum of {end}{after}, though it needs only {proposed}")
        }
        Some((Step::Computed { proposed, limited: Limited::ByRate(_), .. }, _)) => {
            format!("still be at {end} after a day, held by its policy, though it needs {proposed}")
        }
        _ if start == end => format!("stay at {}", words::pods(end)),
        _ => format!("go from {start} to {}{after}", words::pods(end)),
    }
}

fn over_time(model: &Model<'_>, run: &Run) -> String {
    if run.changes.is_empty() && run.syncs.iter().all(|sync| sync.wants().is_none()) {
        return settled(model, run);
    }
    let is_short = |sync: &Sync| sync.wants() > Some(sync.decision.replicas);
    let lasting = run.syncs.iter().rev().take_while(|sync| is_short(sync)).last();
    let passing = run.syncs.iter().tuple_windows().filter(|(sync, _)| is_short(sync));
    let passing: SignedDuration = passing.map(|(sync, next)| next.elapsed - sync.elapsed).sum();
    let lack = match lasting.map(|first| first.elapsed) {
        Some(SignedDuration::ZERO) => "be short of pods throughout".to_owned(),
        Some(since) => format!("be short of pods from {} on", time::span(since)),
        None if passing.is_zero() => "never be short of pods".to_owned(),
        None => format!("be short of pods for {}", time::span(passing)),
    };
    let changes = (!run.changes.is_empty()).then(|| format!(" in {}", words::count(run.changes.len(), "change")));
    format!("{}{}, and {lack}", run.range(model.replicas), changes.unwrap_or_default())
}
