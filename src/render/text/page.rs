//! Lays text out for a terminal. Everything passes through [`printable`] here, so evidence cannot steer it.

use std::fmt::Write;

use colored::{Color, Colorize};
use comfy_table::{Cell, ColumnConstraint, ContentArrangement, Table, Width, presets};
use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::base::printable;
use crate::render::Style;

const INDENT: &str = "  ";
const GUTTER: u16 = 3;
/// Below this, a labelled row puts its text under the label.
const NARROWEST_TEXT: usize = 36;

/// A line beside a label.
#[derive(Clone, Debug)]
pub enum Line {
    Prose(String),
    /// Never wrapped, so that it pastes as it is.
    Command(String),
}

pub type Row = (String, Vec<Line>);

pub fn prose(label: &str, text: impl Into<String>) -> Row {
    (label.to_owned(), vec![Line::Prose(text.into())])
}

#[derive(Debug)]
pub struct Page {
    style: Style,
    text: String,
}

impl Page {
    pub fn new(style: Style) -> Self {
        Self { style, text: String::new() }
    }

    pub fn finish(self) -> String {
        format!("{}\n", self.text.trim_end())
    }

    /// One empty line, however often it is asked for.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// A bold line, with a coloured word before it and a quiet one at the right edge.
    pub fn headline(&mut self, prefix: Option<(&str, Color)>, text: &str, tag: Option<&str>) {
        let lead = prefix.map(|(word, _)| format!("{word}: ")).unwrap_or_default();
        let lines = self.wrap(&format!("{lead}{text}"), tag.map_or(0, |tag| tag.len() + 2));
        for (place, line) in lines.iter().enumerate() {
            match prefix
                .filter(|_| place == 0)
                .and_then(|(word, colour)| Some((word, colour, line.strip_prefix(word)?)))
            {
                Some((word, colour, rest)) => self.push(format_args!("{}{}", word.color(colour).bold(), rest.bold())),
                None => self.push(format_args!("{}", line.bold())),
            }
            if let Some(tag) = tag.filter(|_| place + 1 == lines.len()) {
                let room = self.style.width.saturating_sub(display_width(line));
                self.push(format_args!("{}{}", " ".repeat(room.saturating_sub(tag.len()).max(1)), tag.dimmed()));
            }
            self.text.push('\n');
        }
    }

    pub fn paragraph(&mut self, text: &str) {
        for line in self.wrap(text, 0) {
            self.push(format_args!("{line}\n"));
        }
    }

    pub fn quiet(&mut self, text: &str) {
        for line in self.wrap(text, INDENT.len()) {
            self.push(format_args!("{INDENT}{}\n", line.dimmed()));
        }
    }

    /// Lines that are already laid out.
    pub fn drawing(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        for line in lines {
            self.push(format_args!("{}\n", format!("{INDENT}{}", printable(line.as_ref())).trim_end()));
        }
    }

    pub fn table<S: AsRef<str>>(&mut self, header: &[S], rows: &[Vec<String>]) {
        let clean = |row: &[String]| row.iter().map(|cell| printable(cell).into_owned()).collect::<Vec<_>>();
        let header: Vec<_> = header.iter().map(|cell| cell.as_ref().to_owned()).collect();
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.add_rows((!header.is_empty()).then_some(&header).into_iter().chain(rows).map(|row| clean(row)));

        let room = self.style.width - INDENT.len() + usize::from(GUTTER);
        let constraints: Vec<_> = (0..table.column_count()).map(|place| constraint(&table, place, room)).collect();
        for (column, constraint) in table.column_iter_mut().zip(constraints) {
            column.set_padding((0, GUTTER)).set_constraint(constraint);
        }
        table.set_width(room.try_into().unwrap_or(u16::MAX));
        self.gap();
        for (place, line) in table.lines().enumerate() {
            let line = line.trim_end();
            self.push(format_args!(
                "{INDENT}{}\n",
                if place == 0 && !header.is_empty() { line.dimmed() } else { line.normal() }
            ));
        }
        self.gap();
    }

    /// Labels in one column and their lines in another. A label that repeats is shown once, unless rows
    /// of several lines would then run together.
    pub fn rows(&mut self, rows: &[Row]) {
        self.gap();
        self.close_rows(rows);
    }

    /// Like [`Self::rows`], straight under the line before.
    pub fn close_rows(&mut self, rows: &[Row]) {
        let widest = rows.iter().map(|(label, _)| display_width(label)).max().unwrap_or(0);
        let is_stacked = self.style.width < INDENT.len() + widest + usize::from(GUTTER) + NARROWEST_TEXT;
        let margin = INDENT.len() + if is_stacked { INDENT.len() } else { widest + usize::from(GUTTER) };
        for (place, (label, lines)) in rows.iter().enumerate() {
            // A sentence under no label would read as more of the one before.
            let is_item =
                |lines: &[Line]| matches!(lines, [Line::Prose(text) | Line::Command(text)] if !text.ends_with('.'));
            let is_repeat =
                rows[..place].last().is_some_and(|before| before.0 == *label && is_item(&before.1) && is_item(lines));
            let mut start = (!is_repeat).then(|| format!("{INDENT}{}", printable(label)));
            if let Some(label) = start.take_if(|_| is_stacked) {
                self.push(format_args!("{}\n", label.bold()));
            }
            let lines = lines.iter().flat_map(|line| match line {
                Line::Prose(text) => self.wrap(text, margin).into_iter().map(|line| line.normal()).collect::<Vec<_>>(),
                Line::Command(command) => command.lines().map(|line| printable(line).as_ref().cyan()).collect(),
            });
            for line in lines.collect::<Vec<_>>() {
                let start = start.take().unwrap_or_default();
                self.push(format_args!(
                    "{}{}{line}\n",
                    start.bold(),
                    " ".repeat(margin.saturating_sub(display_width(&start)))
                ));
            }
        }
        self.gap();
    }

    fn wrap(&self, text: &str, margin: usize) -> Vec<String> {
        wrap(text, self.style.width.saturating_sub(margin))
    }

    fn push(&mut self, text: std::fmt::Arguments<'_>) {
        self.text.write_fmt(text).expect("a String takes any text");
    }
}

/// Names are copied from tables, so only prose may wrap; a table of long names is wider than the page.
fn constraint(table: &Table, place: usize, room: usize) -> ColumnConstraint {
    let cells: Vec<_> = table.column_cells_iter(place).flatten().map(Cell::content).collect();
    if cells.iter().all(|cell| display_width(cell) <= room / 4) {
        return ColumnConstraint::ContentWidth;
    }
    let is_last = table.column(place + 1).is_none();
    let words = cells.iter().flat_map(|cell| cell.split(' ')).map(display_width);
    let narrowest = words.fold(if is_last { 20 } else { 12 }, usize::max) + usize::from(GUTTER);
    ColumnConstraint::LowerBoundary(Width::Fixed(narrowest.try_into().unwrap_or(u16::MAX)))
}

/// Breaks at spaces only, which keeps names and flags whole.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = Options::new(width.max(NARROWEST_TEXT / 2))
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&printable(text), options).into_iter().map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(width: usize) -> Page {
        colored::control::set_override(false);
        Page::new(Style { width, is_verbose: false, has_colour: false })
    }

    #[test]
    fn wide_characters_keep_columns_straight() {
        let mut page = page(60);
        page.table(&["WHO", "TO"], &[vec!["运维".into(), "1".into()], vec!["ana".into(), "2".into()]]);
        assert_eq!(page.finish(), "  WHO    TO\n  运维   1\n  ana    2\n");
    }

    #[test]
    fn a_label_shows_where_each_longer_row_starts() {
        let mut page = page(60);
        let longer = ("Fix".to_owned(), vec![Line::Prose("c".into()), Line::Command("d".into())]);
        page.rows(&[prose("Fix", "a"), prose("Fix", "b"), longer, prose("Fix", "e")]);
        assert_eq!(page.finish(), "  Fix   a\n        b\n  Fix   c\n        d\n  Fix   e\n");
    }

    #[test]
    fn a_narrow_page_wraps_prose_and_never_a_command() {
        let mut page = page(40);
        let command = "kubectl -n shop scale deploy/cart --current-replicas=0 --replicas=3";
        let prose = "This sentence is far too long for one line of it.";
        page.rows(&[("To undo".into(), vec![Line::Command(command.into()), Line::Prose(prose.into())])]);
        assert_eq!(
            page.finish(),
            format!("  To undo\n    {command}\n    This sentence is far too long for\n    one line of it.\n")
        );
    }
}
