//! The lines of one `describe` up to its events, cut into sections.
//!
//! Sections are found by their headings, so they survive a copy that lost its indentation.

use itertools::Itertools;

use super::interrupts;
use crate::read::logs::header;
use crate::read::text::command::Command;
use crate::read::text::draft::{Draft, condition};
use crate::read::text::events;
use crate::read::text::lines::{Line, starts_paragraph};
use crate::read::text::values::{first_word, leading_time, shown};

#[rustfmt::skip]
const HEADINGS: &[&str] = &[
    "Namespace", "Labels", "Annotations", "CreationTimestamp", "Controlled By", "Controllers", "Selector", "Conditions",
    "API Version", "Kind", "Metadata", "Spec", "Status",
    "Replicas", "StrategyType", "MinReadySeconds", "RollingUpdateStrategy", "Update Strategy", "Pods Status",
    "Pod Template", "OldReplicaSets", "NewReplicaSet", "Volume Claims", "Image(s)", "Node-Selector",
    "Desired Number of Nodes Scheduled", "Parallelism", "Schedule", "Concurrency Policy", "Suspend",
    "Priority", "Priority Class Name", "PriorityClassName", "Service Account", "Node", "Start Time", "IP", "IPs",
    "NominatedNodeName", "Init Containers", "Containers", "Ephemeral Containers", "Readiness Gates", "Volumes",
    "QoS Class", "Node-Selectors", "Tolerations", "Topology Spread Constraints",
    "Reference", "Metrics", "Target CPU utilization", "Current CPU utilization", "Min replicas", "Max replicas",
    "Behavior",
    "Roles", "Role", "Taints", "Unschedulable", "Lease", "Addresses", "Capacity", "Allocatable", "System Info",
    "PodCIDR", "PodCIDRs", "ProviderID", "Non-terminated Pods", "Allocated resources",
    "Min available", "Max unavailable", "Scopes",
    "Last Schedule Time", "Active Jobs", "Resources",
];
/// Headings without a colon, by their first words.
const TITLES: [&str; 4] = ["Resource Used Hard", "Type Resource Min Max", "Data", "BinaryData"];

fn heading<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let Some((key, value)) = line.field() else {
        let is_title = |title: &&str| {
            let words = line.text.split_whitespace();
            title.split(' ').eq(words.take(title.split(' ').count().max(2)))
        };
        return TITLES.into_iter().find(is_title).map(|title| (title, ""));
    };
    // `Deployment pods:`, after the kind of an HPA's target.
    if key.ends_with(" pods") && value.contains("current /") {
        return Some(("pods", value));
    }
    HEADINGS.contains(&key).then_some((key, value))
}

pub fn is_heading(line: &Line<'_>) -> bool {
    heading(line).is_some()
}

#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub key: &'a str,
    pub value: &'a str,
    pub line: u32,
    /// Where its value starts.
    column: usize,
    pub body: &'a [Line<'a>],
}

#[derive(Clone)]
pub struct Sheet<'a> {
    pub lines: &'a [Line<'a>],
    following: &'a [Line<'a>],
    sections: Vec<Section<'a>>,
    /// The indentation of its headings.
    pub margin: usize,
    /// Whether nothing was left out, so that what it does not show is absent.
    pub is_whole: bool,
}

impl<'a> Sheet<'a> {
    /// Takes the lines that belong to the first. `is_uncut` says that none is missing before it or was filtered out.
    pub fn new(lines: &'a [Line<'a>], is_uncut: bool) -> Self {
        // Selecting text often misses the indentation of its first line.
        let margin = lines.get(1).filter(|_| super::starts(lines)).unwrap_or(&lines[0]).indent();
        let (lines, following) = lines.split_at(length(lines, margin));
        let is_whole =
            is_uncut && following.first().is_some_and(events::is_heading) && !lines.iter().any(Line::is_ellipsis);
        Self { lines, following, sections: sections(lines, margin), margin, is_whole }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn line(&self) -> u32 {
        self.lines[0].number
    }

    fn template_start(&self) -> Option<usize> {
        self.sections.iter().position(|section| section.key == "Pod Template")
    }

    /// The sections from `Pod Template` on, where some headings have a second meaning.
    pub fn template(&self) -> Option<Self> {
        Some(Self { sections: self.sections[self.template_start()? + 1..].to_vec(), ..self.clone() })
    }

    pub fn section(&self, key: &str) -> Option<&Section<'a>> {
        let end = self.template_start().filter(|_| matches!(key, "Labels" | "Annotations"));
        self.sections[..end.unwrap_or(self.sections.len())].iter().find(|section| section.key == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.section(key).is_some()
    }

    pub fn value(&self, key: &str) -> Option<&'a str> {
        shown(self.section(key)?.value)
    }

    /// Sets each path to the value under its heading.
    pub fn copy(&self, draft: &mut Draft, fields: &[(&str, &str)]) {
        for (key, path) in fields {
            if let Some(section) = self.section(key) {
                draft.on(section.line).set(path, shown(section.value));
            }
        }
    }

    /// Whether one of its first events has this word.
    pub fn is_followed_by(&self, word: &str) -> bool {
        self.following.iter().take(4).any(|line| line.text.contains(word))
    }

    /// Labels, annotations or a node selector: `key=value` or `key: value`, whose value may go on below.
    pub fn pairs(&self, key: &str) -> Option<Draft> {
        let section = self.section(key)?;
        let has_long_values = key == "Annotations";
        let mut pairs = Vec::<(&str, String)>::new();
        let first = shown(section.value).map(|text| (section.column, text));
        for (column, text) in first.into_iter().chain(section.body.iter().map(|line| (line.indent(), line.text))) {
            match (pair(text).filter(|_| !has_long_values || column <= section.column), pairs.last_mut()) {
                (Some((name, value)), _) => pairs.push((name, value.to_owned())),
                (None, Some((_, value))) if has_long_values => {
                    value.extend([if value.is_empty() { "" } else { "\n" }, text]);
                }
                (None, _) => {}
            }
        }
        Some(Draft::of(section.line, pairs.iter().map(|(name, value)| (*name, value.as_str()))).whole(self.is_whole))
    }

    /// `Type Status [times] [Reason [Message]]`
    pub fn conditions(&self) -> Option<Vec<Draft>> {
        Some(condition_rows(self.section("Conditions")?.body, is_condition))
    }
}

impl<'a> Section<'a> {
    /// The value beside the heading and those below it, with their lines.
    pub fn items(&self) -> impl Iterator<Item = (u32, &'a str)> + use<'a> {
        let below = self.body.iter().filter(|line| !line.is_ellipsis()).map(|line| (line.number, line.text));
        shown(self.value).map(|value| (self.line, value)).into_iter().chain(below)
    }

    /// The value of a `Key: value` below the heading.
    pub fn field(&self, key: &str) -> Option<&'a str> {
        field(self.body, key)
    }
}

pub fn field<'a>(lines: &[Line<'a>], key: &str) -> Option<&'a str> {
    lines.iter().filter_map(Line::field).find(|(name, _)| *name == key).map(|(_, value)| value)
}

fn pair(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && !"./_-".contains(c))?);
    let value = rest.strip_prefix([':', '=']).filter(|_| !name.is_empty() && !rest.starts_with("://"))?;
    Some((name, value.trim()))
}

pub fn is_condition(line: &Line<'_>) -> bool {
    matches!(first_word(first_word(line.text).1).0, "True" | "False" | "Unknown")
}

/// The wanted rows, each with the lines that an editor wrapped its message on to.
pub fn condition_rows(lines: &[Line<'_>], is_wanted: fn(&Line<'_>) -> bool) -> Vec<Draft> {
    let row = |(place, line): (usize, &Line<'_>)| {
        let continues = |next: &&Line<'_>| {
            let is_message = next.indent() > line.indent() || next.text.starts_with(char::is_lowercase);
            is_message && !next.follows_blank && !is_condition(next)
        };
        let rest = lines[place + 1..].iter().take_while(continues);
        condition_row(line.number, &std::iter::once(line).chain(rest).map(|line| line.text).join(" "))
    };
    lines.iter().enumerate().filter(|(_, line)| is_wanted(line)).map(row).collect()
}

fn condition_row(line: u32, text: &str) -> Draft {
    let (name, rest) = first_word(text);
    let (status, mut rest) = first_word(rest);
    let mut row = condition(line, name, status);
    for key in ["lastHeartbeatTime", "lastTransitionTime"] {
        if let Some((time, tail)) = leading_time(rest) {
            row.set(key, time);
            rest = tail;
        }
    }
    let (reason, message) = first_word(rest);
    row.with("reason", shown(reason)).with("message", shown(message))
}

fn length(lines: &[Line<'_>], margin: usize) -> usize {
    // A ConfigMap's data may look like anything.
    let mut is_in_data = false;
    let belongs = |&place: &usize| {
        let line = &lines[place];
        is_in_data |= line.text == "====";
        if !is_in_data && events::starts(line) && (line.indent() <= margin || !events::is_heading(line)) {
            return false;
        }
        if line.indent() > margin {
            return true;
        }
        if events::is_heading(line) || Command::parse(line.text).is_some() {
            return false;
        }
        if is_in_data || is_heading(line) || line.is_ellipsis() || is_condition(line) {
            return true;
        }
        // Without indentation, a volume's `Name:` is told from the next object's by what follows it.
        let is_other = if line.key() == Some("Name") { super::starts(&lines[place..]) } else { interrupts(line) };
        !is_other && !is_log(line) && !starts_paragraph(lines, place)
    };
    1 + (1..lines.len()).take_while(belongs).count()
}

/// No line of a `describe` starts with a date, or with klog's header.
fn is_log(line: &Line<'_>) -> bool {
    header::is_klog(line.text) || header::has_shape(line.text, "0000") && line.text.contains(':')
}

fn sections<'a>(lines: &'a [Line<'a>], margin: usize) -> Vec<Section<'a>> {
    let is_indented = lines.iter().any(|line| line.indent() > margin);
    let (mut starts, mut is_in_template, mut is_in_data) = (Vec::new(), false, false);
    for (place, line) in lines.iter().enumerate() {
        let is_outer = line.indent() <= margin || place == 0;
        let found = match heading(line) {
            known if is_in_data => known.filter(|(key, _)| *key == "BinaryData"),
            Some(known) if is_outer || (is_in_template && line.indent() <= margin + 2) => Some(known),
            _ if place == 0 || (is_outer && is_indented) => line.field(),
            _ => None,
        };
        if let Some((key, value)) = found {
            is_in_template |= key == "Pod Template";
            is_in_data = key == "Data";
            starts.push((place, key, value));
        }
    }
    let ends = starts.iter().skip(1).map(|(place, ..)| *place).chain([lines.len()]);
    let section = |(&(place, key, value), end): (&(usize, &'a str, &'a str), usize)| Section {
        key,
        value,
        line: lines[place].number,
        column: if value.is_empty() { usize::MAX } else { lines[place].whole.len() - value.len() },
        body: &lines[place + 1..end],
    };
    starts.iter().zip(ends).map(section).collect()
}
