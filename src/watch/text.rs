//! A watch on a terminal: a line for each change, and under it what is newly wrong.

use std::collections::VecDeque;
use std::io::{self, Write};

use itertools::Itertools;

use crate::base::time::Clock;
use crate::base::{ObjectRef, words};
use crate::history::Cause;
use crate::render::Style;
use crate::render::text::fix_row;
use crate::render::text::page::{Line, Page, Row, prose};
use crate::report::{ChangeRow, Finding, Report, Rule, Severity, Tone};
use crate::rules::tells_change;

/// Bounds the memory of what was said. A finding that drops out is said again.
const REMEMBERED: usize = 256;

pub struct Ticker {
    style: Style,
    said: VecDeque<(ObjectRef, &'static Rule)>,
    has_named_audit_log: bool,
}

impl Ticker {
    pub fn new(style: Style) -> Self {
        Self { style, said: VecDeque::new(), has_named_audit_log: false }
    }

    pub fn print(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let Some((last, earlier)) = report.changes.split_last() else {
            let rows = report.gaps.iter().map(|gap| ("To see".to_owned(), vec![Line::Command(gap.how_to_get.clone())]));
            let line = format!("{}  {}", report.clock.time(report.clock.now), report.verdict);
            return self.write(&line, None, &rows.collect_vec(), out);
        };
        for change in earlier {
            self.change(change, &[], &report.clock, out)?;
        }
        // Findings are of the present, so they go under the last.
        let news = self.news(&last.subject, &report.findings);
        self.change(last, &news, &report.clock, out)
    }

    fn change(&mut self, change: &ChangeRow, news: &[&Finding], clock: &Clock, out: &mut dyn Write) -> io::Result<()> {
        let bounds = change.earliest.zip(change.latest);
        let when = |(from, to)| prose("When", format!("between {} and {}", clock.time(from), clock.time(to)));
        let mut rows = Vec::from_iter(bounds.map(when));
        if change.cause == Cause::Unknown && !std::mem::replace(&mut self.has_named_audit_log, true) {
            rows.push(prose("By whom", "Where no writer is named, only the audit log can say."));
        }
        for finding in news {
            if !tells_change(finding, &change.evidence) {
                rows.push(prose(&words::capitalised(Tone::of(finding, false).word()), finding.summary.clone()));
            }
            rows.extend(finding.fixes.first().map(fix_row));
        }
        if self.style.is_verbose {
            rows.extend(change.evidence.iter().map(|origin| prose("Source", origin.excerpt.to_string())));
        }
        let time = bounds.map(|(_, latest)| latest).or(change.time).unwrap_or(clock.now);
        let line = format!("{}  {}", clock.time(time), change.summary);
        self.write(&line, Some(&change.confidence.to_string()), &rows, out)
    }

    fn write(&self, headline: &str, tag: Option<&str>, rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
        let mut page = Page::new(self.style);
        page.headline(None, headline, tag);
        page.close_rows(rows);
        out.write_all(page.finish().as_bytes())
    }

    /// A finding is said once, and again only after it has gone away.
    fn news<'a>(&mut self, subject: &ObjectRef, findings: &'a [Finding]) -> Vec<&'a Finding> {
        let matters = |finding: &&Finding| {
            finding.stands()
                && finding.explained_by.is_none()
                && (finding.severity > Severity::Info || self.style.is_verbose)
        };
        let standing = findings.iter().filter(matters).collect_vec();
        self.said.retain(|(id, rule)| id != subject || standing.iter().any(|finding| finding.rule == *rule));
        let is_new = |finding: &&Finding| !self.said.contains(&(subject.clone(), finding.rule));
        let news = standing.into_iter().filter(is_new).collect_vec();
        self.said.extend(news.iter().map(|finding| (subject.clone(), finding.rule)));
        self.said.drain(..self.said.len().saturating_sub(REMEMBERED));
        news
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::super::explain::{Explainer, one_by_one};
    use super::*;
    use crate::base::Kind;
    use crate::evidence::{Collector, Query};

    #[test]
    fn a_burst_has_a_line_for_each_change_and_its_findings_under_the_last() {
        let lines = [("listed", 1, 3), ("updated", 2, 5), ("updated", 3, 0)].map(|(how, version, count)| {
            let metadata = json!({
                "name": "db", "namespace": "shop", "uid": "1", "resourceVersion": version.to_string(), "generation": version,
                "annotations": {format!("whyscale/{how}"): Timestamp::from_second(version * 10).unwrap()},
            });
            json!({"kind": "StatefulSet", "metadata": metadata, "spec": {"replicas": count}}).to_string()
        });
        let explainer = Explainer { query: Query::default(), background: Collector::default(), ignored: Vec::new() };
        let (id, since) = (ObjectRef::new(Kind::StatefulSet, Some("shop"), "db"), Timestamp::from_second(20).unwrap());
        let burst = explainer.changes(&id, since, lines.iter().map(String::as_str)).unwrap();
        let shape = |one: Report| (one.changes.iter().map(|change| change.to).collect_vec(), one.findings.len());
        assert_eq!(one_by_one(&burst).map(shape).collect_vec(), [(vec![Some(5)], 0), (vec![Some(0)], 1)]);

        let mut out = Vec::new();
        Ticker::new(Style { width: 100, is_verbose: false, has_colour: false }).print(&burst, &mut out).unwrap();
        let text = String::from_utf8(out).unwrap();
        let places = ["from 3 to 5", "from 5 to 0", "To undo"].map(|words| text.find(words).unwrap());
        assert!(places.is_sorted() && text.matches("To undo").count() == 1, "{text}");
    }
}
