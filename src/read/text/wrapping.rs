//! Joins the lines that a terminal broke at its edge, and those of a command that ends in a backslash.
//!
//! The rows of a table may all be as wide as the widest, so width alone proves nothing: a paragraph counts as wrapped
//! only where its widest lines are followed by what can be nothing but their rest.

use itertools::Itertools;

use super::clean::Cleaned;
use super::command::Command;
use super::lines::Line;
use super::{describe, events, table};

const NARROWEST_TERMINAL: usize = 60;

pub fn unwrap(lines: Vec<Cleaned>) -> Vec<Cleaned> {
    let paragraphs = lines.chunk_by(|a, b| a.text.is_empty() == b.text.is_empty());
    let glues = paragraphs.flat_map(|paragraph| {
        let edge = edge(paragraph);
        std::iter::once(None).chain(paragraph.iter().tuple_windows().map(move |(line, next)| glue(line, next, edge)))
    });
    let mut joined = Vec::<Cleaned>::with_capacity(lines.len());
    for (glue, line) in glues.collect_vec().into_iter().zip(lines) {
        match joined.last_mut().zip(glue) {
            Some((start, spaces)) => start.text.extend([" ".repeat(spaces), line.text]),
            None => joined.push(line),
        }
    }
    joined
}

fn width(line: &Cleaned) -> usize {
    line.text.chars().count() + line.padding
}

/// The width of the terminal, if that broke lines of this paragraph.
fn edge(paragraph: &[Cleaned]) -> Option<usize> {
    let edge = paragraph.iter().map(width).max().filter(|edge| *edge >= NARROWEST_TERMINAL)?;
    // Some terminals pad every line.
    paragraph.iter().find(|line| width(line) < edge)?;
    let full = paragraph.iter().tuple_windows().filter(|(line, _)| width(line) + 1 >= edge);
    let breaks = full.map(|(line, next)| (line.line(), next.line()));
    let is_broken_header = |(line, next): (Line<'_>, Line<'_>)| {
        let is_titles = !next.text.contains(|c: char| c.is_lowercase() || c.is_numeric()) && !next.is_ruler();
        table::is_header(&line) && is_titles && !starts_anew(&next)
    };
    // One row that runs into other text may be the last before the author's own words.
    let mut broken_rows = breaks.clone().filter(|(line, next)| is_row(line) && is_remnant(next));
    (broken_rows.nth(1).is_some() || breaks.clone().any(is_broken_header)).then_some(edge)
}

/// How many spaces stand between a line and the next, if that is its rest.
fn glue(line: &Cleaned, next: &Cleaned, edge: Option<usize>) -> Option<usize> {
    if line.text.ends_with(" \\") && line.line().indent() == 0 && Command::parse(&line.text).is_some() {
        return Some(1);
    }
    match edge? - width(line) {
        0 if !starts_anew(&next.line()) => Some(line.padding),
        // Copying drops a space in the last column.
        1 if is_remnant(&next.line()) => Some(line.padding + 1),
        _ => None,
    }
}

fn is_row(line: &Line<'_>) -> bool {
    events::Row::parse(line).is_some() || describe::is_condition(line)
}

fn starts_anew(line: &Line<'_>) -> bool {
    is_row(line) || events::is_heading(line) || describe::is_heading(line) || describe::interrupts(line)
}

fn is_remnant(line: &Line<'_>) -> bool {
    line.indent() <= 1 && !starts_anew(line)
}
