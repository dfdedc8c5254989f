//! One field of a cron expression.

use itertools::Itertools;

use super::Refusal;

pub struct Field {
    pub name: &'static str,
    min: u32,
    max: u32,
    /// Of its values, from `min`.
    words: &'static [&'static str],
}

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
pub const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

pub const FIELDS: [Field; 6] = [
    Field { name: "second", min: 0, max: 59, words: &[] },
    Field { name: "minute", min: 0, max: 59, words: &[] },
    Field { name: "hour", min: 0, max: 23, words: &[] },
    Field { name: "day of month", min: 1, max: 31, words: &[] },
    Field { name: "month", min: 1, max: 12, words: &MONTHS },
    Field { name: "day of week", min: 0, max: 6, words: &WEEKDAYS },
];

impl Field {
    /// The values that it matches, in order.
    pub fn values(&self, text: &str) -> Result<Vec<u32>, Refusal> {
        let items: Vec<_> =
            text.split(',').filter(|item| !item.is_empty()).map(|item| self.item(item)).try_collect()?;
        let values = items.into_iter().flatten().sorted_unstable().dedup().collect_vec();
        if values.is_empty() { Err(self.unreadable(text)) } else { Ok(values) }
    }

    /// The values in a notation that every parser reads alike.
    pub fn spell(&self, values: &[u32]) -> String {
        let is_every = |step: usize| values.iter().copied().eq((self.min..=self.max).step_by(step));
        match values {
            _ if is_every(1) => "*".to_owned(),
            [first, second, _, ..] if is_every((second - first) as usize) => format!("*/{}", second - first),
            _ => values.iter().join(","),
        }
    }

    /// The field as it was surely meant, where it calls Sunday 7 or has a range that wraps around.
    pub fn repaired(&self, text: &str) -> String {
        let is_sunday = |value| self.words == WEEKDAYS && value == 7;
        let repair = |item: &str| {
            let (start, end) = item.split_once('-').unwrap_or((item, item));
            let (start, end) = (self.value(start)?, self.value(end)?);
            let range = |start: u32, end: u32| if start == end { start.to_string() } else { format!("{start}-{end}") };
            match (is_sunday(start), is_sunday(end)) {
                (true, true) => Some("0".to_owned()),
                (true, false) => Some(range(0, end)),
                (false, true) if start <= 1 => Some("0-6".to_owned()),
                (false, true) => Some(format!("{},0", range(start, 6))),
                _ => (start > end).then(|| format!("{},{}", range(start, self.max), range(self.min, end))),
            }
        };
        text.split(',').map(|item| repair(item).unwrap_or_else(|| item.to_owned())).join(",")
    }

    fn item(&self, item: &str) -> Result<impl Iterator<Item = u32> + use<>, Refusal> {
        let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
        let value = |text| self.value(text).ok_or_else(|| self.unreadable(item));
        let (start, end) = match range.split_once('-') {
            _ if matches!(range, "*" | "?") => (self.min, self.max),
            Some((start, end)) => (value(start)?, value(end)?),
            None if step.is_some() => (value(range)?, self.max),
            None => (value(range)?, value(range)?),
        };
        let step = step.map_or(Some(1), |step| step.parse().ok()).filter(|step| *step > 0);
        let step = step.ok_or_else(|| self.unreadable(item))?;
        if start < self.min || start.max(end) > self.max {
            return Err(Refusal::OutOfRange { field: self.name, item: item.into(), min: self.min, max: self.max });
        }
        if start > end {
            return Err(Refusal::Wraps { field: self.name, item: item.into() });
        }
        Ok((start..=end).step_by(step))
    }

    fn value(&self, text: &str) -> Option<u32> {
        let named = (self.min..).zip(self.words).find(|(_, word)| word.eq_ignore_ascii_case(text));
        named.map(|(value, _)| value).or_else(|| text.parse().ok())
    }

    fn unreadable(&self, item: &str) -> Refusal {
        Refusal::Unreadable { field: self.name, item: item.into() }
    }
}
