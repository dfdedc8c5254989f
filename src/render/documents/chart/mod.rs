//! Replicas over time as SVG: a step line in the colour of whoever set each count, within the HPA's bounds.

mod scales;

use std::cmp::Reverse;

use itertools::Itertools;
use maud::{Markup, html};

use self::scales::{BOTTOM, HEIGHT, LEFT, RIGHT, Scales, TOP, WIDTH};
use crate::base::{Moment, ObjectRef, printable, words};
use crate::render::telling::counts;
use crate::render::times::TimeColumn;
use crate::report::{Bounds, ChangeRow, Report};

const MOST_CHARTS: usize = 12;
/// As many as page.css has. Further writers share a grey.
const COLOURS: usize = 7;
/// A writer with more changes gets no dots, which would only hide its line.
const MOST_DOTS: usize = 80;
/// With more changes the line is drawn thin.
const DENSE: usize = 200;

/// A change that has a place on the chart.
#[derive(Clone, Copy)]
struct Point<'a> {
    change: &'a ChangeRow,
    moment: Moment,
    to: i32,
}

/// One chart for each of the workloads that changed most.
pub fn charts(report: &Report) -> Markup {
    let points =
        report.changes.iter().filter_map(|change| change.point().map(|(moment, to)| Point { change, moment, to }));
    let points = points.sorted_by_key(|point| (&point.change.subject, point.moment.at)).collect_vec();
    let is_alone = report.subjects.len() <= 1;
    let series = points.chunk_by(|a, b| a.change.subject == b.change.subject);
    // One count is no curve; among many workloads, neither is one step.
    let series = series.filter(|points| points.len() > 1 || (is_alone && points[0].change.from.is_some()));
    let series = series.sorted_by_key(|points| Reverse(points.len())).collect_vec();
    let (shown, hidden) = series.split_at(series.len().min(MOST_CHARTS));
    let writers = by_writer(shown.iter().copied().flatten().copied(), |point| point).into_iter().map(|(who, _)| who);
    let page = Page { report, times: TimeColumn::of(report), coloured: writers.take(COLOURS).collect() };
    html! {
        @for points in shown { (page.figure(points)) }
        @if !hidden.is_empty() { p.quiet { "Not charted: " (words::count(hidden.len(), "quieter workload")) "." } }
    }
}

/// The busiest writer first.
fn by_writer<'a, T>(items: impl Iterator<Item = T>, point: impl Fn(&T) -> &Point<'a>) -> Vec<(&'a str, Vec<T>)> {
    let groups = items.into_group_map_by(|item| point(item).change.who.as_str());
    groups.into_iter().sorted_by_key(|(who, items)| (Reverse(items.len()), *who)).collect()
}

/// What all charts of a page share, so that a writer has one colour throughout.
struct Page<'a> {
    report: &'a Report,
    times: TimeColumn<'a>,
    coloured: Vec<&'a str>,
}

impl Page<'_> {
    fn colour(&self, who: &str) -> String {
        self.coloured.iter().position(|known| *known == who).map_or("other".to_owned(), |place| format!("w{place}"))
    }

    fn figure(&self, points: &[Point<'_>]) -> Markup {
        let subject = &points[0].change.subject;
        let bounds = self.bounds_of(subject);
        let scales = Scales::new(points, &bounds, self.report.simulation.as_ref());
        let nexts = points.iter().skip(1).map(Some).chain([None]);
        let writers = by_writer(points.iter().zip(nexts), |(point, _)| point);
        let name = format!("Replicas of {}", printable(&subject.to_string()));
        let (listed, unlisted) = writers.split_at(writers.len().min(COLOURS + 3));
        html! {
            figure {
                figcaption { (name) }
                div.scrolls {
                    svg.dense[points.len() > DENSE] viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(name) {
                        (bands(&bounds, &scales))
                        (self.axes(&scales))
                        @if let Some(from) = points[0].change.from {
                            path.line.other d={ "M" (LEFT) " " (scales.y(from)) "H" (scales.x(points[0].moment.at)) } {}
                        }
                        // The rarest writer is drawn last, on top.
                        @for (who, steps) in &writers { g class=(self.colour(who)) { (self.line(steps, &scales)) } }
                    }
                }
                ul.legend {
                    @for (who, steps) in listed {
                        li { i class=(self.colour(who)) {} (printable(who)) " " span { (words::count(steps.len(), "change")) } }
                    }
                    @if !unlisted.is_empty() { li { i.other {} (words::count(unlisted.len(), "more writer")) } }
                    @if !bounds.is_empty() { li { i.band {} "the HPA's bounds" } }
                    @if points.iter().tuple_windows().any(|(point, next)| is_broken(point, Some(next))) {
                        li { i.unseen {} "changed unseen" }
                    }
                }
            }
        }
    }

    fn bounds_of(&self, subject: &ObjectRef) -> Vec<&Bounds> {
        let own = self.report.bounds.iter().filter(|bounds| bounds.subject == *subject);
        own.sorted_by_key(|bounds| bounds.since).dedup_by(|a, b| (a.min, a.max) == (b.min, b.max)).collect()
    }

    fn axes(&self, scales: &Scales) -> Markup {
        html! {
            @for count in scales.count_ticks() {
                path.grid d={ "M" (LEFT) " " (scales.y(count)) "H" (RIGHT) } {}
                text.count x=(LEFT - 8) y=(scales.y(count)) { (count) }
            }
            @for moment in scales.time_ticks(&self.report.clock) {
                path.grid d={ "M" (scales.x(moment.at)) " " (BOTTOM) "v5" } {}
                text.time x=(scales.x(moment.at)) y=(BOTTOM + 19) { (self.times.cell(moment)) }
            }
            text.time x=(i32::midpoint(LEFT, RIGHT)) y=(HEIGHT - 4) { (self.times.header()) }
        }
    }

    /// Each step rises or falls to its count, and holds it until the next.
    fn line(&self, steps: &[(&Point<'_>, Option<&Point<'_>>)], scales: &Scales) -> Markup {
        let end = |next: Option<&Point<'_>>| next.map_or(RIGHT, |next| scales.x(next.moment.at));
        let solid = steps.iter().map(|&(point, next)| {
            let x = scales.x(point.moment.at);
            let from = scales.y(point.change.from.unwrap_or(point.to));
            format!("M{x} {from}V{}H{}", scales.y(point.to), if is_broken(point, next) { x } else { end(next) })
        });
        let mut unseen = steps.iter().filter(|(point, next)| is_broken(point, *next)).map(|&(point, next)| {
            let until = next.and_then(|next| next.change.from).unwrap_or(point.to);
            format!("M{} {}L{} {}", scales.x(point.moment.at), scales.y(point.to), end(next), scales.y(until))
        });
        html! {
            path.line d=(solid.unique().join("")) {}
            path.line.unseen d=(unseen.join("")) {}
            @for (Point { change, moment, to }, _) in steps.iter().filter(|_| steps.len() <= MOST_DOTS) {
                circle cx=(scales.x(moment.at)) cy=(scales.y(*to)) r="4" {
                    title { (self.times.cell(*moment)) "  " (counts(change)) "\n" (printable(&change.summary)) }
                }
            }
        }
    }
}

fn is_broken(point: &Point<'_>, next: Option<&Point<'_>>) -> bool {
    next.is_some_and(|next| !point.change.leads_to(next.change))
}

/// Each pair of bounds lasts until the next starts. The last is labelled.
fn bands(bounds: &[&Bounds], scales: &Scales) -> Markup {
    let start = |bounds: &Bounds| bounds.since.map_or(LEFT, |since| scales.x(since));
    let ends = bounds.iter().skip(1).map(|next| next.since.map_or(RIGHT, |_| start(next))).chain([RIGHT]);
    html! {
        @for (bounds, end) in bounds.iter().zip(ends).filter(|(bounds, end)| start(bounds) < *end) {
            @let (x, top, bottom) = (start(bounds), scales.y(bounds.max), scales.y(bounds.min));
            path.band d={ "M" (x) " " (top) "H" (end) "V" (bottom) "H" (x) "Z" } {}
            path.bound d={ "M" (x) " " (bottom) "H" (end) @if scales.holds(bounds.max) { "M" (x) " " (top) "H" (end) } } {}
        }
        @if let Some(last) = bounds.last() {
            @let top = scales.y(last.max).max(TOP);
            text.limit x=(RIGHT + 6) y=(top) { "max " (last.max) @if !scales.holds(last.max) { " ↑" } }
            text.limit x=(RIGHT + 6) y=(scales.y(last.min).max(top + 14)) { "min " (last.min) }
        }
    }
}
