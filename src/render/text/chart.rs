//! A step chart of one workload's count.

use itertools::Itertools;
use jiff::Timestamp;

use crate::base::Moment;
use crate::render::times::TimeColumn;
use crate::report::ChangeRow;

const MOST_ROWS: usize = 8;
const MOST_COLUMNS: usize = 80;

/// The counts that one column passes through.
#[derive(Clone, Copy)]
struct Column {
    enters: i32,
    leaves: i32,
    low: i32,
    high: i32,
}

/// Nothing where fewer than two counts have a time.
pub fn draw(changes: &[ChangeRow], times: &TimeColumn<'_>, width: usize) -> Option<Vec<String>> {
    let steps = changes
        .iter()
        .filter_map(|change| change.point().map(|(moment, to)| (moment, change.from, to)))
        .sorted_by_key(|step| step.0.at)
        .collect_vec();
    let (first, last) = times.period.unwrap_or((steps.first()?.0, steps.last()?.0));
    let levels = levels(steps.iter().flat_map(|&(_, from, to)| from.into_iter().chain([to])))?;
    let label_width = levels.iter().map(|level| level.to_string().len()).max()?;
    let columns = width.saturating_sub(label_width + 4).clamp(16, MOST_COLUMNS);
    let place = |time: Timestamp| {
        let (part, whole) =
            (time.duration_since(first.at).as_millis(), last.at.duration_since(first.at).as_millis().max(1));
        2 + usize::try_from(part * i128::try_from(columns - 6).unwrap_or(0) / whole).unwrap_or(0)
    };

    // A change may start from a count that the one before did not leave.
    let counts =
        steps.iter().flat_map(|&(moment, from, to)| from.into_iter().chain([to]).map(move |count| (moment, count)));
    let placed = counts.dedup_by(|a, b| a.1 == b.1).map(|(moment, count)| (place(moment.at), count)).collect_vec();
    let plot = plot(placed[0].1, &placed[1..], columns);

    let row_of = |count: i32| levels.partition_point(|level| *level < count).min(levels.len() - 1);
    let rows = levels.iter().enumerate().rev().map(|(row, level)| {
        let line: String = plot
            .iter()
            .map(|column| glyph(row, [column.enters, column.leaves, column.low, column.high].map(row_of)))
            .collect();
        format!("{level:>label_width$} ┤{line}")
    });
    Some(rows.chain([axis(first, last, times, label_width + 4, columns - 4)]).collect())
}

/// `steps` are each change's column and new count.
fn plot(mut count: i32, steps: &[(usize, i32)], columns: usize) -> Vec<Column> {
    let mut pending = steps.iter().peekable();
    let mut plot = Vec::new();
    for at in 0..columns {
        let mut column = Column { enters: count, leaves: count, low: count, high: count };
        // Changes that fall together take a column each while there is room, so that a quick undo shows.
        let is_crowded = steps.len() > columns / 2 || at + 1 == columns;
        while let Some(&(_, to)) = pending.next_if(|(column, _)| *column <= at) {
            (count, column) = (to, Column { leaves: to, low: column.low.min(to), high: column.high.max(to), ..column });
            if !is_crowded {
                break;
            }
        }
        plot.push(column);
    }
    plot
}

/// Every count that occurs or, if they are many, even steps from the lowest to the highest.
fn levels(counts: impl Iterator<Item = i32>) -> Option<Vec<i32>> {
    let counts = counts.sorted_unstable().dedup().collect_vec();
    let (low, high) = (i64::from(*counts.first()?), i64::from(*counts.last()?));
    if counts.len() <= MOST_ROWS {
        return (counts.len() > 1).then_some(counts);
    }
    let last = i64::try_from(MOST_ROWS - 1).ok()?;
    (0..=last).map(|step| i32::try_from(low + (high - low) * step / last).ok()).collect()
}

fn glyph(row: usize, [enters, leaves, low, high]: [usize; 4]) -> char {
    if !(low..=high).contains(&row) {
        return ' ';
    }
    match (row == enters, row == leaves, row < high, row > low) {
        (true, true, true, true) => '┼',
        (true, true, true, false) => '┴',
        (true, true, false, true) => '┬',
        (true, true, false, false) => '─',
        (true, false, true, true) => '┤',
        (true, false, true, false) => '┘',
        (true, false, false, _) => '┐',
        (false, true, true, true) => '├',
        (false, true, true, false) => '└',
        (false, true, false, _) => '┌',
        (false, false, ..) => '│',
    }
}

fn axis(first: Moment, last: Moment, times: &TimeColumn<'_>, margin: usize, width: usize) -> String {
    let (start, end) = (times.cell(first), times.cell(last));
    let room = width.saturating_sub(start.len());
    if start == end || room <= end.len() {
        format!("{:margin$}{start}", "")
    } else {
        format!("{:margin$}{start}{end:>room$}", "")
    }
}
