//! A week of schedules against the HPA: each fight, and each hour without a floor.

use itertools::{Itertools, chain};
use jiff::{SignedDuration, Timestamp};

use super::model::Model;
use super::run::Run;
use super::schedules::Effect;
use crate::base::time::{self, Clock};
use crate::base::words;
use crate::history::Cause;
use crate::report::{Block, Fight, Simulation, Statement, Unfloored};

const ROWS_SHOWN: usize = 16;

/// Jobs that write to the workload, and whose count the HPA or KEDA moves before the next job.
pub fn fights(run: &Run) -> Vec<Fight> {
    let next_changes = run.jobs.iter().skip(1).map(|next| next.changes).chain([run.changes.len()]);
    let fights = run.jobs.iter().zip(next_changes).filter_map(|(ran, until)| {
        let Effect::Scale(size) = ran.run.effect else { return None };
        let undos = run.changes[ran.changes..until]
            .iter()
            .take_while(|change| matches!(change.cause, Cause::Hpa | Cause::Keda))
            .collect_vec();
        let (undone_at, undone_to) = (undos.first()?.time?.at, undos.last()?.to?);
        let undoer = undos.last()?.writer?.name;
        Some(Fight { time: ran.run.time, job: ran.run.job.clone(), size, undone_at, undone_to, undoer })
    });
    fights.collect()
}

/// After a job that asks for more than the quietest one, until the next; and while KEDA rests at 0.
pub fn without_floor(model: &Model<'_>, run: &Run) -> Vec<Unfloored> {
    let sizes = run.jobs.iter().filter_map(|ran| ran.run.floor);
    let quietest = sizes.minmax().into_option().filter(|(low, high)| low < high).map(|(low, _)| low);
    let ends = run.jobs.iter().skip(1).map(|next| next.run.time).chain([model.end]);
    let after_jobs = run.jobs.iter().zip(ends).filter_map(|(ran, to)| {
        let wanted = ran.run.floor.filter(|size| Some(*size) > quietest && *size > ran.floor)?;
        Some(Unfloored { from: ran.run.time, to, wanted, floor: ran.floor })
    });
    let counts = std::iter::once((model.start, model.replicas))
        .chain(run.changes.iter().filter_map(|change| Some((change.time?.at, change.to?))));
    let spans = counts
        .chain([(model.end, 0)])
        .tuple_windows()
        .filter(|((from, count), (to, _))| *count == 0 && from < to && model.keda.is_some());
    let at_rest = spans.map(|((from, _), (to, _))| Unfloored { from, to, wanted: 1, floor: 0 });
    after_jobs.chain(at_rest).sorted_by_key(|span| span.from).collect()
}

pub fn statement(
    model: &Model<'_>,
    run: &Run,
    baseline: Option<&Run>,
    simulation: &Simulation,
    clock: &Clock,
) -> Statement {
    let overall = format!("Over the next week {} would {}.", model.subject, outcome(model, run));
    let (summary, rest) = match simulation.fights.first() {
        Some(Fight { job, size, undone_to, undoer, .. }) => {
            let undoing = format!("{undoer} takes {} to {undone_to}", model.subject);
            (format!("The {} that job {job} sets would not last: {undoing}.", words::pods(*size)), Some(overall))
        }
        None => (overall, None),
    };
    let today = baseline.map(|today| format!("With today's settings it would {}.", outcome(model, today)));
    let start = format!("The week starts at {}.", clock.date_time(model.start));
    let detail = chain!(rest, today, [start]).map(Block::Text).chain(table(model, simulation, clock)).collect();
    Statement { detail, ..Statement::new(summary) }
}

/// What happens on several days at one time of day is one row.
fn table(model: &Model<'_>, simulation: &Simulation, clock: &Clock) -> Option<Block> {
    let happenings = happenings(model, simulation);
    let alike = happenings.iter().into_group_map_by(|(time, text)| (clock.format(*time, "%H:%M"), text));
    let rows = alike.into_iter().sorted_by_key(|(_, days)| days[0].0).map(|((time, text), days)| {
        let days = days.iter().map(|(day, _)| clock.format(*day, "%a")).unique().collect_vec();
        let days = if days.len() == 7 { "daily".to_owned() } else { days.join(",") };
        vec![format!("{days} {time}"), text.clone()]
    });
    let mut rows = rows.collect_vec();
    if rows.len() > ROWS_SHOWN {
        let more = format!("{} more; -o json lists them all", rows.len() - ROWS_SHOWN);
        rows.splice(ROWS_SHOWN.., [vec!["…".to_owned(), more]]);
    }
    let header = [&format!("WHEN ({})", clock.format(model.start, "%Z")), "WHAT HAPPENS"];
    (!rows.is_empty()).then(|| Block::table(&header, rows))
}

/// In order, and one for each time.
fn happenings(model: &Model<'_>, simulation: &Simulation) -> Vec<(Timestamp, String)> {
    let fights = simulation.fights.iter().map(|Fight { time, job, size, undone_at, undone_to, undoer }| {
        let when = match undone_at.duration_since(*time) {
            delay if delay <= model.sync_period => "at its next sync".to_owned(),
            delay => format!("{} later", time::span(delay)),
        };
        (*time, format!("job {job} sets {size}; {undoer} takes it to {undone_to} {when}"))
    });
    let without_floor = simulation.without_floor.iter().map(|&Unfloored { from, to, wanted, floor }| {
        let length = time::span(to.duration_since(from));
        match floor {
            0 => (from, format!("no pod runs for {length}")),
            _ => (from, format!("the floor is {floor}, not {wanted}, for {length}")),
        }
    });
    let at_once = fights.chain(without_floor).sorted_by_key(|(time, _)| *time).chunk_by(|(time, _)| *time);
    at_once.into_iter().map(|(time, told)| (time, told.map(|(_, text)| text).join("; "))).collect()
}

fn outcome(model: &Model<'_>, run: &Run) -> String {
    let (fights, without_floor) = (fights(run), without_floor(model, run));
    let undoers = words::list(fights.iter().map(|fight| fight.undoer).unique());
    let undone = (!fights.is_empty())
        .then(|| format!("have {} undone by {undoers}", words::count(fights.len(), "scheduled change")));
    let total: SignedDuration = without_floor.iter().map(|span| span.to.duration_since(span.from)).sum();
    let hours = if total.as_hours() > 0 { words::count(total.as_hours(), "hour") } else { time::span(total) };
    let state = if without_floor.iter().all(|span| span.floor == 0) {
        "at 0"
    } else {
        "free to fall below what its schedule asks for"
    };
    let unfloored = (!total.is_zero()).then(|| format!("spend {hours} {state}"));
    let is_calm = undone.is_none() && unfloored.is_none();
    words::list([run.range(model.replicas)].into_iter().chain(undone).chain(unfloored))
        + if is_calm { ", and no autoscaler would undo its schedule" } else { "" }
}
