//! `describe` of disruption budgets, quotas, limit ranges and ConfigMaps.

use itertools::Itertools;

use super::sheet::{Sheet, field};
use crate::read::text::draft::{Draft, Shown};
use crate::read::text::lines::{self, Line};

pub fn budget(sheet: &Sheet<'_>, draft: &mut Draft) {
    const FIELDS: [(&str, &str); 3] = [
        ("Min available", "spec.minAvailable"),
        ("Max unavailable", "spec.maxUnavailable"),
        ("Selector", "spec.selector"),
    ];
    sheet.copy(draft, &FIELDS);
    let Some(status) = sheet.section("Status") else { return };
    draft.on(status.line).set("status.disruptionsAllowed", field(sheet.lines, "Allowed disruptions"));
    draft.set("status.currentHealthy", field(sheet.lines, "Current"));
    draft.set("status.desiredHealthy", field(sheet.lines, "Desired"));
    draft.set("status.expectedPods", field(sheet.lines, "Total"));
}

/// The cells of the rows under a title.
fn rows<'a>(sheet: &Sheet<'a>, title: &str) -> impl Iterator<Item = (u32, Vec<&'a str>)> + use<'a> {
    let body = sheet.section(title).map_or(&[][..], |section| section.body);
    body.iter().filter(|line| !line.is_ruler()).map(|line| (line.number, line.text.split_whitespace().collect()))
}

pub fn quota(sheet: &Sheet<'_>, draft: &mut Draft) {
    let amounts = rows(sheet, "Resource Used Hard").filter_map(|(_, cells)| match cells[..] {
        [resource, used, hard] if used.starts_with(|c: char| c.is_ascii_digit()) => Some([resource, used, hard]),
        _ => None,
    });
    draft.set_quota(sheet.line(), amounts);
    draft.set("spec.scopes", sheet.value("Scopes").map(|scopes| scopes.split(", ").collect_vec()));
}

pub fn limit_range(sheet: &Sheet<'_>, draft: &mut Draft) {
    const COLUMNS: [&str; 5] = ["min", "max", "defaultRequest", "default", "maxLimitRequestRatio"];
    let rows = rows(sheet, "Type Resource Min Max").filter(|(_, cells)| cells.len() == COLUMNS.len() + 2).collect_vec();
    let limits = rows.chunk_by(|(_, a), (_, b)| a[0] == b[0]).map(|rows| {
        let (line, first) = &rows[0];
        let column = |place: usize| {
            let amounts = rows.iter().map(|(_, cells)| (cells[1], cells[place + 2]));
            Draft::of(*line, amounts.filter(|(_, amount)| *amount != "-")).whole(true)
        };
        Draft::of(*line, COLUMNS.iter().enumerate().map(|(place, key)| (*key, column(place)))).with("type", first[0])
    });
    draft.set("spec.limits", limits.collect_vec());
}

/// Each entry is `key:`, a line of dashes, and the text.
pub fn config_map(sheet: &Sheet<'_>, draft: &mut Draft) {
    let Some(data) = sheet.section("Data") else { return };
    let is_start = |pair: &[Line<'_>]| pair[0].text.ends_with(':') && pair[1].text == "----";
    let starts = data.body.windows(2).positions(is_start).chain([data.body.len()]);
    let entries = starts.tuple_windows().map(|(start, end)| {
        let key = &data.body[start];
        let unindented = |line: &Line<'_>| line.indent().min(sheet.margin);
        let text = data.body[start + 2..end]
            .iter()
            .map(|line| Line { whole: line.whole.get(unindented(line)..).unwrap_or(line.text), ..*line });
        let text = lines::join(&text.collect_vec());
        (key.text.trim_end_matches(':'), text.as_str().node(key.number + 1))
    });
    draft.set("data", Draft::of(data.line, entries));
}
