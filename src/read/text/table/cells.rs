//! Cuts a row into its cells: by the gaps between them, by the header's columns, or word by word.

use itertools::Itertools;

use crate::read::text::lines::Line;
use crate::read::text::values::{
    between_gaps, first_word, is_count, is_name, is_name_or_mask, leading_time, shown, typed_name,
};

const TWO_WORD_TITLES: [&str; 11] = [
    "NOMINATED NODE",
    "READINESS GATES",
    "MIN AVAILABLE",
    "MAX UNAVAILABLE",
    "ALLOWED DISRUPTIONS",
    "NODE SELECTOR",
    "SYNC STATUS",
    "HEALTH STATUS",
    "LAST SCHEDULE",
    "CREATED AT",
    "TRIGGERED BY",
];

pub struct Header<'a> {
    pub titles: Vec<&'a str>,
    /// Where each title starts in its line.
    starts: Vec<usize>,
}

pub struct Row<'a> {
    pub line: u32,
    cells: Vec<(&'a str, &'a str)>,
}

impl<'a> Header<'a> {
    pub fn parse(line: &Line<'a>) -> Option<Self> {
        if !matches!(first_word(line.text).0, "NAME" | "NAMESPACE" | "POD") {
            return None;
        }
        let (mut header, mut rest) = (Self { titles: Vec::new(), starts: Vec::new() }, line.text);
        while !rest.is_empty() {
            let title = TWO_WORD_TITLES.into_iter().find(|title| rest.starts_with(title)).unwrap_or(first_word(rest).0);
            header.titles.push(title);
            header.starts.push(line.text.len() - rest.len());
            rest = rest[title.len()..].trim_start();
        }
        let is_title = |title: &&str| !title.split('(').next().unwrap_or_default().contains(char::is_lowercase);
        (header.titles.len() > 1 && header.has("NAME") && header.titles.iter().all(is_title)).then_some(header)
    }

    pub fn has(&self, title: &str) -> bool {
        self.titles.contains(&title)
    }

    pub fn row(&self, line: &Line<'a>) -> Option<Row<'a>> {
        let row = |cells: Vec<&'a str>| Row::new(line.number, self.titles.iter().copied().zip(cells).collect());
        let is_full = |cells: &Vec<&str>| cells.len() == self.titles.len();
        let by_gaps = || Some(between_gaps(line.text)).filter(is_full).and_then(row);
        // Words are matched from the left, so an age in its place vouches for those before it.
        let reaches_age = |cells: &Vec<&str>| self.titles.iter().take(cells.len()).contains(&"AGE");
        let by_words = || Some(words(line.text)).filter(|cells| is_full(cells) || reaches_age(cells)).and_then(row);
        by_gaps()
            .or_else(|| self.under_titles(line.text).and_then(row))
            .or_else(|| self.scaled_object(line))
            .or_else(by_words)
    }

    /// A ScaledObject's row whose blank cells went with its alignment. A lone number may be either bound, so it is left.
    fn scaled_object(&self, line: &Line<'a>) -> Option<Row<'a>> {
        let (words, leading) =
            (words(line.text), self.titles.iter().position(|title| *title == "SCALETARGETNAME")? + 1);
        let (names, rest) = words.split_at_checked(leading)?;
        let conditions =
            self.titles.iter().copied().filter(|title| ["READY", "ACTIVE", "FALLBACK", "PAUSED"].contains(title));
        let states = rest.iter().copied().filter(|word| matches!(*word, "True" | "False" | "Unknown")).collect_vec();
        let bounds = match rest.iter().take_while(|word| is_count(word)).count() {
            0 => vec![("MIN", ""), ("MAX", "")],
            1 => Vec::new(),
            _ => vec![("MIN", rest[0]), ("MAX", rest[1])],
        };
        // Without its kind, a row's words would be one column early.
        let has_kind = names.iter().rev().nth(1).is_some_and(|kind| kind.contains("/v"));
        if !has_kind || states.len() != conditions.clone().count() {
            return None;
        }
        let cells = self.titles.iter().copied().zip(names.iter().copied()).chain(bounds).chain(conditions.zip(states));
        Row::new(line.number, cells.filter(|(title, _)| self.has(title)).collect())
    }

    /// The cells of an aligned row, of which some may be blank.
    fn under_titles(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let ends = self.starts.iter().skip(1).copied().chain([usize::MAX]);
        let cells = self.starts.iter().zip(ends).map(|(&start, end)| {
            let cell = text.get(start.min(text.len())..end.min(text.len()))?;
            let fits =
                (end >= text.len() || cell.ends_with("  ")) && (!cell.starts_with(' ') || cell.trim().is_empty());
            fits.then(|| cell.trim())
        });
        cells.collect::<Option<Vec<_>>>().filter(|cells| cells.iter().filter(|cell| !cell.is_empty()).count() > 1)
    }

    /// Whether a line that is no row was meant as one.
    pub fn is_damaged_row(&self, line: &Line<'_>) -> bool {
        let (name, rest) = first_word(line.text);
        let is_cell = |word: &str| is_count(word) || word.contains('/');
        !line.follows_blank
            && (is_name(name) || typed_name(name).is_some())
            && rest.split_whitespace().take(self.titles.len()).take(2).any(is_cell)
    }
}

impl<'a> Row<'a> {
    /// `None` unless every cell looks like what its title promises.
    pub fn new(line: u32, cells: Vec<(&'a str, &'a str)>) -> Option<Self> {
        cells.iter().all(|(title, cell)| fits(title, cell)).then_some(Self { line, cells })
    }

    /// As printed, even if that is `<none>`.
    pub fn cell(&self, title: &str) -> Option<&'a str> {
        self.cells.iter().find(|(name, _)| *name == title).map(|(_, cell)| *cell)
    }

    pub fn get(&self, title: &str) -> Option<&'a str> {
        self.cell(title).and_then(shown)
    }

    /// `2/3`
    pub fn fraction(&self, title: &str) -> Option<(&'a str, &'a str)> {
        fraction(self.get(title)?)
    }
}

pub fn fraction(cell: &str) -> Option<(&str, &str)> {
    cell.split_once('/').filter(|(part, whole)| is_count(part) && is_count(whole))
}

fn fits(title: &str, cell: &str) -> bool {
    let is_blank = shown(cell).is_none();
    match title {
        "NAME" => is_name_or_mask(cell) || typed_name(cell).is_some(),
        "NAMESPACE" => is_name_or_mask(cell) || cell.is_empty(),
        "POD" => is_name(cell),
        "AGE" => leading_time(cell).is_some(),
        "REFERENCE" => cell.contains('/'),
        "DESIRED" | "UP-TO-DATE" | "MINPODS" | "MAXPODS" | "MIN" | "MAX" | "ALLOWED DISRUPTIONS" => {
            is_blank || is_count(cell)
        }
        "RESTARTS" => is_count(first_word(cell).0),
        "CPU(cores)" | "MEMORY(bytes)" => is_blank || cell.starts_with(|c: char| c.is_ascii_digit()),
        _ => true,
    }
}

/// Words, with those joined that kubectl prints in one cell: `cpu: 2% / 70%, 5/10 (avg) + 1 more...`, `3 (2m ago)`.
pub fn words(text: &str) -> Vec<&str> {
    let (mut cells, mut rest, mut start, mut is_bracketed) = (Vec::new(), text, 0, false);
    while !rest.is_empty() {
        let (word, tail) = first_word(rest);
        let next = first_word(tail).0;
        is_bracketed = (is_bracketed || word.starts_with('(')) && !word.contains(')');
        let is_joined = is_bracketed
            || word.ends_with([',', ':'])
            || matches!(word, "/" | "+")
            || matches!(next, "/" | "+" | "more...")
            || next.starts_with('(');
        if !is_joined || tail.is_empty() {
            cells.push(&text[start..text.len() - rest.len() + word.len()]);
            start = text.len() - tail.len();
        }
        rest = tail;
    }
    cells
}
