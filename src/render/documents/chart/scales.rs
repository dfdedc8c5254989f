//! Where times and counts lie on a chart, and which of them get a label.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::Point;
use crate::base::Moment;
use crate::base::time::{Basis, Clock};
use crate::report::{Bounds, Simulation};

pub const WIDTH: i32 = 900;
pub const HEIGHT: i32 = 280;
pub const LEFT: i32 = 48;
pub const RIGHT: i32 = WIDTH - 76;
pub const TOP: i32 = 12;
pub const BOTTOM: i32 = HEIGHT - 44;

const MOST_TICKS: i64 = 6;
const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
#[rustfmt::skip]
const TIME_STEPS: [i64; 21] = [
    1, 2, 5, 10, 15, 30, MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE,
    HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 30 * DAY,
];

pub struct Scales {
    start: Moment,
    end: Moment,
    /// The count at the top. The bottom is zero.
    ceiling: i64,
}

impl Scales {
    /// `points` are in order, and at least one.
    pub fn new(points: &[Point<'_>], bounds: &[&Bounds], simulation: Option<&Simulation>) -> Self {
        let (first, last) = match simulation {
            Some(run) => run.period(),
            None => (points[0].moment, points[points.len() - 1].moment),
        };
        let margin = (last.at.duration_since(first.at) / 20).max(SignedDuration::from_secs(2));
        let counts = points.iter().flat_map(|point| point.change.from.into_iter().chain([point.to]));
        let highest = i64::from(counts.chain(bounds.iter().map(|bounds| bounds.min)).max().unwrap_or(0)).max(1);
        // A maximum far above all that happened would flatten the line.
        let maxima = bounds.iter().map(|bounds| i64::from(bounds.max)).filter(|max| *max <= highest * 4);
        Self { start: first.shifted(-margin), end: last.shifted(margin), ceiling: maxima.fold(highest, i64::max) }
    }

    pub fn x(&self, time: Timestamp) -> i32 {
        let since_start = |time: Timestamp| time.duration_since(self.start.at).as_millis();
        between(LEFT, RIGHT, since_start(time), since_start(self.end.at))
    }

    pub fn y(&self, count: i32) -> i32 {
        between(BOTTOM, TOP, count.into(), self.ceiling.into())
    }

    pub fn holds(&self, count: i32) -> bool {
        i64::from(count) <= self.ceiling
    }

    pub fn count_ticks(&self) -> impl Iterator<Item = i32> {
        let mut steps = (0..10).flat_map(|power| [1, 2, 5].map(|step| step * 10_i64.pow(power)));
        let step = steps.find(|step| self.ceiling <= step * MOST_TICKS).unwrap_or(self.ceiling);
        (0..=self.ceiling / step).filter_map(move |place| (place * step).try_into().ok())
    }

    /// Round times on the clock that the labels show; for ages, round ages.
    pub fn time_ticks(&self, clock: &Clock) -> Vec<Moment> {
        let (start, end) = (self.start.at.as_second() + 1, self.end.at.as_second());
        let least = (end - start) / MOST_TICKS + 1;
        let step = TIME_STEPS.into_iter().find(|step| *step >= least).unwrap_or((least / DAY + 1) * DAY);
        let shift = match self.start.basis {
            Basis::Dated => clock.zone.to_offset(self.start.at).seconds().into(),
            Basis::Clock => 0,
            Basis::Age => -clock.now.as_second(),
        };
        let end = if self.start.basis == Basis::Age { end.min(clock.now.as_second()) } else { end };
        let first = start + (-start - shift).rem_euclid(step);
        let seconds =
            std::iter::successors(Some(first), |second| Some(second + step)).take_while(|second| *second <= end);
        seconds
            .filter_map(|second| Some(Moment { at: Timestamp::from_second(second).ok()?, ..self.start }))
            .collect_vec()
    }
}

/// The place that lies `part` of `whole` along the way, and never beyond its ends.
fn between(from: i32, to: i32, part: i128, whole: i128) -> i32 {
    let whole = whole.max(1);
    from + i32::try_from(i128::from(to - from) * part.clamp(0, whole) / whole).unwrap_or(0)
}
