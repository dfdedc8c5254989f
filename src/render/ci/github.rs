//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use itertools::Itertools;

use super::place::Repository;
use super::{closing_notes, level, message, open_findings};
use crate::base::printable;
use crate::report::{Report, Severity};

pub fn github(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let repository = Repository::current();
    for finding in open_findings(report) {
        let command = match level(finding) {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "notice",
        };
        let place = repository.place_of(finding);
        let place = place.iter().flat_map(|place| {
            let (line, column) =
                (place.line.map(|line| line.to_string()), place.column.map(|column| column.to_string()));
            [("file", Some(place.path.clone())), ("line", line), ("col", column)]
        });
        let mut properties = place
            .chain([("title", Some(finding.rule.name.to_owned()))])
            .filter_map(|(name, value)| Some(format!("{name}={}", property(&value?))));
        writeln!(out, "::{command} {}::{}", properties.join(","), data(&message(finding)))?;
    }
    // A verdict may start with a name from the evidence, and a line that starts with :: is a command.
    let mut summary = std::iter::once(report.verdict.as_str()).chain(closing_notes(report));
    summary.try_for_each(|line| writeln!(out, "whyscale: {}", printable(line).replace("##[", "## [")))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}
