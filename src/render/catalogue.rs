//! The rules' own pages, which are their doc comments.

use itertools::Itertools;
use serde_json::json;

use super::Style;
use super::text::page::Page;
use crate::report::{Rule, SCHEMA_VERSION};

pub fn list(rules: &[&Rule], style: Style) -> String {
    let mut page = Page::new(style);
    let rows =
        rules.iter().map(|rule| vec![rule.name.to_owned(), rule.severity.to_string(), rule.says().replace('`', "")]);
    page.table(&["RULE", "SEVERITY", "SAYS"], &rows.collect_vec());
    page.quiet("kubectl whyscale rules RULE explains one.");
    page.finish()
}

pub fn page(rule: &Rule, style: Style) -> String {
    let mut page = Page::new(style);
    page.headline(None, rule.name, Some(&rule.severity.to_string()));
    for (place, part) in rule.page().split("```").enumerate() {
        if place % 2 == 1 {
            page.drawing(part.lines().skip(1));
            continue;
        }
        for paragraph in part.split("\n\n").map(str::trim).filter(|paragraph| !paragraph.is_empty()) {
            if let Some(heading) = paragraph.strip_prefix("## ") {
                page.gap();
                page.headline(None, heading, None);
            } else {
                let lines = paragraph.lines().collect_vec();
                for item in lines.chunk_by(|_, next| !next.starts_with("- ")) {
                    page.paragraph(&item.join(" "));
                }
            }
        }
    }
    page.finish()
}

pub fn json(rules: &[&Rule]) -> String {
    let rules = rules
        .iter()
        .map(|rule| json!({"rule": rule.name, "severity": rule.severity, "says": rule.says(), "page": rule.page()}));
    format!("{:#}\n", json!({"schemaVersion": SCHEMA_VERSION, "rules": rules.collect_vec()}))
}

pub fn markdown(rules: &[&Rule]) -> String {
    let index = rules
        .iter()
        .map(|rule| format!("| [`{0}`](#{0}) | {1} | {2} |", rule.name, rule.severity, rule.says()))
        .join("\n");
    let pages =
        rules.iter().map(|rule| format!("## {}\n\n{}", rule.name, rule.page().replace("\n## ", "\n### "))).join("\n\n");
    let about = "This page is the output of `kubectl whyscale rules -o markdown`. A finding's severity may differ from its rule's usual one.";
    format!("# Rules\n\n{about}\n\n| Rule | Severity | Says |\n|---|---|---|\n{index}\n\n{pages}\n")
}
