//! What people paste: the output of kubectl, among prompts and prose.
//!
//! One pass offers each line to the readers in turn. A reader takes it only if it has the shape of kubectl's output,
//! and says how many lines follow from it. None relies on alignment, which web pages and chats destroy.

mod abridged;
mod answers;
mod autoscaler_status;
mod clean;
mod command;
mod contexts;
mod describe;
mod draft;
mod events;
mod json;
mod lines;
mod marks;
mod metric;
mod paste;
mod stamps;
mod table;
mod values;
mod wrapping;
mod yaml;

use command::Command;
pub use contexts::asks_several_contexts;
use lines::Line;
pub use lines::shortens_yaml;
use paste::Paste;
pub use stamps::is_stamped_output;
pub use yaml::{CONDITION_START, PARTS, is_nested_key, starts_flow};

use crate::base::SourceName;
use crate::base::tree::Node;
use crate::evidence::Collector;
use crate::objects::Form;
use crate::read::messages::Said;

/// A piece of a paste that another reader parses.
#[derive(Clone, Copy, Debug)]
pub struct Foreign<'a> {
    pub format: Format,
    pub text: &'a str,
    /// Of the piece in its file, from 1.
    pub first_line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One or more values.
    Json,
    /// One document.
    Yaml,
    /// Lines that are nothing else. They may be a log or prose, so one that is not understood is no fault.
    Log,
}

/// What a paste showed, for a caller that saves evidence.
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    /// Shortened YAML has no form of its own.
    Object(&'a Node<'a>, Option<Form>),
    Event(&'a Said<'a>),
    /// The status of cluster-autoscaler.
    Status(&'a str),
}

/// Is given each item with its line.
pub type Tap<'a> = &'a dyn Fn(u32, Item<'_>);

/// Reads the piece that starts at the first line, and returns how many lines it has.
type Reader = fn(&[Line<'_>], &mut Paste<'_>) -> Option<usize>;

const READERS: [Reader; 11] = [
    yaml::refuse_diff,
    autoscaler_status::read,
    describe::read,
    describe::refuse_run_on,
    events::read,
    table::read,
    answers::read_empty,
    answers::read_outage,
    yaml::read_flow,
    yaml::read,
    json::read,
];

/// Whether this is the header of kubectl's events, whose last title a table of log records has too.
pub fn is_events_header(line: &str) -> bool {
    events::is_header(&Line::of(line))
}

/// Whether a line is the first of a table, a `describe` or a YAML document.
fn starts_output(line: &Line<'_>) -> bool {
    table::is_header(line) || events::is_header(line) || yaml::starts(line) || line.key() == Some("Name")
}

/// Reads the output of kubectl in `text`, and hands every other piece to `foreign`. `tap` sees each item undecoded.
pub fn read(
    text: &str,
    source: &SourceName,
    out: &mut Collector,
    tap: Tap<'_>,
    foreign: &mut dyn FnMut(Foreign<'_>, &mut Collector),
) {
    let mut cleaned = clean::clean(text);
    stamps::remove(&mut cleaned);
    marks::remove(&mut cleaned);
    let cleaned = wrapping::unwrap(cleaned);
    let lines = lines::split(&cleaned);
    let mut paste = Paste::new(source, tap, out, foreign);
    let withheld = contexts::withheld(&lines);
    let (mut place, mut unread_from) = (0, 0);
    while let Some(line) = lines.get(place) {
        let taken = if let Some(output) = withheld.get(&place) {
            paste.skip(line.number, &output.reason);
            Some(output.lines)
        } else if let Some(command) = Command::parse(line.text) {
            paste.command = command;
            Some(1)
        } else {
            READERS.iter().find_map(|read| read(&lines[place..], &mut paste))
        };
        if let Some(taken) = taken {
            paste.hand_over(Format::Log, &lines[unread_from..place]);
            place += taken;
            unread_from = place;
        } else {
            // What follows prose, or another program's prompt, is no longer the command's output.
            if !line.is_ellipsis() && !line.is_notice() {
                paste.command = Command::default();
            }
            place += 1;
        }
    }
    paste.hand_over(Format::Log, &lines[unread_from..]);
    paste.finish();
}
