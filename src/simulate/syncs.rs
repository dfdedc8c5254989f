//! The table of syncs: what the HPA reads, wants and gets.

use itertools::{Itertools, chain};
use jiff::SignedDuration;

use super::model::Autoscaler;
use super::run::{Run, Sync};
use crate::base::time;
use crate::controllers::hpa::{Pacing, Step};
use crate::objects::hpa::{Direction, Limited};
use crate::report::Block;

const ROWS_SHOWN: usize = 24;

/// A row for each time at which either run differs from its sync before.
pub fn table(autoscaler: &Autoscaler<'_>, run: &Run, baseline: Option<&Run>) -> Block {
    let metrics = autoscaler.meters.iter().map(|meter| format!("{} / {}", meter.metric.id, meter.at(0).target()));
    let counts = chain!(["WANTS", "GETS"], baseline.map(|_| "TODAY"), ["HELD BY"]);
    let header = chain!(["SYNC", "PODS"].map(str::to_owned), metrics, counts.map(str::to_owned)).collect_vec();

    let syncs = chain!([run], baseline).flat_map(|run| &run.syncs);
    let times = syncs.map(|sync| sync.elapsed).sorted().dedup().collect_vec();
    let shown = times.iter().take(ROWS_SHOWN);
    let mut rows = shown.filter_map(|&elapsed| row(autoscaler, elapsed, run, baseline)).collect_vec();
    if times.len() > ROWS_SHOWN {
        let blanks = vec![String::new(); header.len() - 2];
        let more = format!("{} more; -v lists every change", times.len() - ROWS_SHOWN);
        rows.push(chain!(["…".to_owned()], blanks, [more]).collect());
    }
    Block::Table { header, rows }
}

fn row(autoscaler: &Autoscaler<'_>, elapsed: SignedDuration, run: &Run, baseline: Option<&Run>) -> Option<Vec<String>> {
    let sync = in_force(run, elapsed)?;
    let readings = autoscaler.meters.iter().zip(&sync.readings).map(|(meter, reading)| {
        let reading = reading.filter(|_| sync.decision.step != Step::Disabled);
        reading.map_or("<unknown>".to_owned(), |reading| meter.at(reading).now())
    });
    let today = baseline.map(|today| Some(in_force(today, elapsed)?.decision.replicas));
    let counts = chain!([sync.wants(), Some(sync.decision.replicas)], today);
    let counts = counts.map(|count| count.map_or("-".to_owned(), |count| count.to_string()));
    // To the second, since syncs that follow each other would round to one time.
    let time = format!("{elapsed:#}").replace(' ', "");
    Some(chain!([time, sync.pods.to_string()], readings, counts, [held_by(autoscaler, sync)]).collect())
}

fn in_force(run: &Run, elapsed: SignedDuration) -> Option<&Sync> {
    run.syncs[..run.syncs.partition_point(|sync| sync.elapsed <= elapsed)].last()
}

fn held_by(autoscaler: &Autoscaler<'_>, sync: &Sync) -> String {
    let pacing = &autoscaler.settings.pacing;
    match sync.decision.step {
        Step::Disabled => "the HPA is off at 0".to_owned(),
        step if step == Step::AboveMaximum || sync.is_at_maximum() => "maxReplicas".to_owned(),
        step if step == Step::BelowMinimum || sync.is_at_minimum() => "minReplicas".to_owned(),
        Step::MetricsFailed => "a failing metric".to_owned(),
        Step::Computed { limited: Limited::ByRate(_), .. } if *pacing == Pacing::Classic => {
            "the default limit: twice the count, or 4".to_owned()
        }
        Step::Computed { limited: Limited::ByRate(direction), .. } => format!("the scale-{direction} policy"),
        Step::Computed { proposed, stabilized, .. } if proposed != stabilized => {
            let direction = Direction::of(stabilized, proposed);
            format!("the {} scale-{direction} window", time::span(pacing.window(direction)))
        }
        _ => String::new(),
    }
}
