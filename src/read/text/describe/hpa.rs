//! `describe hpa`, in the layouts of autoscaling/v1 and v2.

use itertools::Itertools;

use super::sheet::{Section, Sheet, condition_rows, field, is_condition};
use crate::base::word_after;
use crate::objects::hpa::HpaStatus;
use crate::read::text::draft::{Absent, Draft};
use crate::read::text::lines::Line;
use crate::read::text::metric::{Metric, scale_target, set_metrics};
use crate::read::text::values::{first_word, is_count, labelled, typed_name};

/// No other kind has these.
pub const CONDITIONS: [&str; 3] = [HpaStatus::ABILITY, HpaStatus::ACTIVITY, HpaStatus::LIMITED];

/// Whether these lines start in the middle of an HPA's `describe`.
pub fn starts_part(lines: &[Line<'_>]) -> bool {
    let Some(first) = lines.first() else { return false };
    match first.field() {
        Some(("Metrics", legend)) => legend.contains("current / target"),
        Some(("Reference", target)) => typed_name(target).is_some() && target.starts_with(char::is_uppercase),
        Some(("Min replicas", count)) => is_count(count) && lines.get(1).and_then(Line::key) == Some("Max replicas"),
        Some(("Conditions", "")) => lines.iter().take(4).any(is_own_condition),
        Some((key, counts))
            if key.ends_with(" pods")
                && key.starts_with(char::is_uppercase)
                && labelled(counts, "desired").is_some() =>
        {
            true
        }
        _ => is_own_condition(first),
    }
}

fn is_own_condition(line: &Line<'_>) -> bool {
    CONDITIONS.contains(&first_word(line.text).0) && is_condition(line)
}

pub fn fill(sheet: &Sheet<'_>, draft: &mut Draft) {
    sheet.copy(draft, &[("Min replicas", "spec.minReplicas"), ("Max replicas", "spec.maxReplicas")]);
    if let Some(reference) = sheet.section("Reference") {
        draft.set("spec.scaleTargetRef", scale_target(reference.line, reference.value));
    }
    if let Some(pods) = sheet.section("pods") {
        draft.on(pods.line).set("status.currentReplicas", labelled(pods.value, "current"));
        draft.set("status.desiredReplicas", labelled(pods.value, "desired"));
    }
    let metrics = metrics(sheet).unwrap_or_default();
    // A line that was cut or left out still stands for a metric.
    let is_listed = |line: &&Line<'_>| {
        line.is_ellipsis() || line.text.starts_with(['"', '“', '<']) || line.text.starts_with("resource ")
    };
    let listed = sheet.section("Metrics").map_or(0, |section| section.body.iter().filter(is_listed).count());
    draft.set("spec.hiddenMetrics", (listed > metrics.len()).then_some("some"));
    set_metrics(draft, metrics);
    match sheet.section("Behavior") {
        Some(section) => behavior(section, draft),
        // The layout of v1 keeps it in an annotation.
        None => drop(draft.set("spec.behavior", (sheet.is_whole && sheet.has("Metrics")).then_some(Absent))),
    }
    let conditions = condition_rows(sheet.lines, is_own_condition);
    draft.set("status.conditions", Some(conditions).filter(|rows| !rows.is_empty() || sheet.is_whole));
}

fn metrics(sheet: &Sheet<'_>) -> Option<Vec<Metric>> {
    if let Some(target) = sheet.section("Target CPU utilization") {
        let current = sheet.value("Current CPU utilization").unwrap_or_default();
        return Some(vec![Metric::of_cpu(target.line, current, target.value)?]);
    }
    let metric = |line: &Line<'_>| {
        let (label, values) = line.text.rsplit_once(':')?;
        Metric::of_field(line.number, label, values)
    };
    Some(sheet.section("Metrics")?.body.iter().filter_map(metric).collect())
}

fn behavior(section: &Section<'_>, draft: &mut Draft) {
    let starts_direction = |line: &Line<'_>| line.text.starts_with("Scale ");
    let is_disabled = |line: &Line<'_>| line.field() == Some(("Select Policy", "Disabled"));
    let shows_down = section.body.iter().any(|line| line.text == "Scale Down:");
    for lines in section.body.chunk_by(|_, next| !starts_direction(next)) {
        let path = match lines[0].text {
            "Scale Up:" => "spec.behavior.scaleUp",
            "Scale Down:" => "spec.behavior.scaleDown",
            _ => continue,
        };
        let cut = lines.iter().position(Line::is_ellipsis);
        // Where the cut may have taken the second heading, what follows it is of either direction.
        let (is_cut, lines) = (cut.is_some(), &lines[..cut.filter(|_| !shows_down).unwrap_or(lines.len())]);
        let mut rules = Draft::new(lines[0].number).with("selectPolicy", field(lines, "Select Policy"));
        match lines.iter().find(|line| line.key() == Some("Stabilization Window")) {
            Some(line) => rules
                .on(line.number)
                .set("stabilizationWindowSeconds", line.field().map(|(_, value)| first_word(value).0)),
            // Its window may be what was left out, and matters unless nothing moves at all.
            None if is_cut && !lines.iter().any(is_disabled) => continue,
            None => rules.set("stabilizationWindowSeconds", Absent),
        };
        let policies = Some(lines.iter().filter_map(policy).collect_vec()).filter(|shown| !shown.is_empty());
        draft.set(path, rules.with("policies", policies));
    }
}

/// `- Type: Pods  Value: 1  Period: 30 seconds`
fn policy(line: &Line<'_>) -> Option<Draft> {
    let after = |label| word_after(line.text, label);
    let fields = [("type", after("Type:")?), ("value", after("Value:")?), ("periodSeconds", after("Period:")?)];
    Some(Draft::of(line.number, fields))
}
