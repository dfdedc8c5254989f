//! Whose cron is it? The same five fields mean a day to one controller and an hour to another.

use std::fmt;

use croner::parser::CronParser;
use itertools::Itertools;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use super::Schedule;
use super::field::FIELDS;
use crate::base::{Moment, Text, time, words};
use crate::objects::writers::Vendor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Six fields. Five are accepted too, and lack the day of the week, not the seconds.
    SecondsFirst,
    /// Five fields, as in a CronJob.
    MinutesFirst,
    /// Five fields, and no `@` forms.
    Keda,
}

/// Why the controller refuses a schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    FieldCount { found: usize, wanted: usize },
    OutOfRange { field: &'static str, item: Text, min: u32, max: u32 },
    Wraps { field: &'static str, item: Text },
    Unreadable { field: &'static str, item: Text },
    Descriptor,
    ZonePrefix,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FieldCount { found, wanted } => write!(f, "it has {}, not {wanted}", words::count(*found, "field")),
            Self::OutOfRange { field, item, min, max } => write!(f, "the {field} is {item}, outside {min} to {max}"),
            Self::Wraps { field, item } => write!(f, "the {field} is {item}, and a range may not wrap around"),
            Self::Unreadable { field, item } => write!(f, "the {field} is {item}, which this controller cannot read"),
            Self::Descriptor => f.write_str("this controller cannot read that @ form"),
            Self::ZonePrefix => f.write_str("a schedule cannot name a time zone"),
        }
    }
}

impl Dialect {
    pub fn of(vendor: Vendor) -> Option<Self> {
        match vendor {
            Vendor::Alibaba | Vendor::Baidu | Vendor::Tencent => Some(Self::SecondsFirst),
            Vendor::Huawei | Vendor::TkeStack => Some(Self::MinutesFirst),
            Vendor::Unknown => None,
        }
    }

    pub fn parse(self, text: &str) -> Result<Schedule, Refusal> {
        if text.starts_with("TZ=") || text.starts_with("CRON_TZ=") {
            return Err(Refusal::ZonePrefix);
        }
        if text.starts_with('@') {
            return self.descriptor(text).ok_or(Refusal::Descriptor);
        }
        self.calendar(&self.six_fields(text)?)
    }

    /// Whether it is an ordinary five-field line, in which this dialect takes the minutes for seconds.
    pub fn misreads(self, text: &str) -> bool {
        self == Self::SecondsFirst && !text.starts_with('@') && text.split_whitespace().count() == 5
    }

    /// What a schedule that is refused or misread was meant to say, where this dialect can say it.
    pub fn repaired(self, text: &str) -> Option<String> {
        let mut fields = text.split_whitespace().collect_vec();
        match (self, &fields[..]) {
            (Self::SecondsFirst, [_, _, _, _, _]) => fields.insert(0, "0"),
            (Self::SecondsFirst, [_, _, _, _, _, _, "*" | "?"]) => fields.truncate(6),
            (Self::MinutesFirst | Self::Keda, ["0", _, _, _, _, _]) => drop(fields.remove(0)),
            _ => {}
        }
        let kinds = FIELDS.get(FIELDS.len().checked_sub(fields.len())?..)?;
        let repaired = fields.iter().zip(kinds).map(|(text, field)| field.repaired(text)).join(" ");
        Some(repaired).filter(|repaired| repaired != text && self.parse(repaired).is_ok())
    }

    fn six_fields(self, text: &str) -> Result<[&str; 6], Refusal> {
        let mut fields = text.split_whitespace().collect_vec();
        let (found, wanted) = (fields.len(), if self == Self::SecondsFirst { 6 } else { 5 });
        match (self, found) {
            (Self::SecondsFirst, 5) => fields.push("*"),
            (Self::SecondsFirst, _) => {}
            _ => fields.insert(0, "0"),
        }
        fields.try_into().map_err(|_| Refusal::FieldCount { found, wanted })
    }

    fn calendar(self, texts: &[&str; 6]) -> Result<Schedule, Refusal> {
        let values: Vec<_> = FIELDS.iter().zip(texts).map(|(field, text)| field.values(text)).try_collect()?;
        // Later versions of the library no longer count `*/2` as a star.
        let is_star = |item: &str| {
            item.starts_with(['*', '?']) && (self == Self::SecondsFirst || matches!(&item[1..], "" | "/1"))
        };
        let needs_both_days = [texts[3], texts[5]].iter().any(|text| text.split(',').any(is_star));
        let (days, months) = (&values[3], &values[4]);
        let first_date =
            |month: &u32| Date::new(Moment::PLACEHOLDER_YEAR, (*month).try_into().ok()?, days[0].try_into().ok()?).ok();
        if needs_both_days && months.iter().find_map(first_date).is_none() {
            return Ok(Schedule::Never);
        }
        let mut spelled = FIELDS.iter().zip(&values).map(|(field, values)| field.spell(values)).collect_vec();
        if !needs_both_days && (spelled[3] == "*" || spelled[5] == "*") {
            (spelled[3], spelled[5]) = ("*".to_owned(), "*".to_owned());
        }
        let pattern = CronParser::builder().dom_and_dow(needs_both_days).build().parse(&spelled.join(" "));
        let unreadable = |_| Refusal::Unreadable { field: "schedule", item: texts.join(" ").into() };
        Ok(Schedule::Calendar(Box::new(pattern.map_err(unreadable)?)))
    }

    fn descriptor(self, text: &str) -> Option<Schedule> {
        let calendar = |text: &str| Self::SecondsFirst.parse(text).ok();
        match text.split_once(' ').unwrap_or((text, "")) {
            _ if self == Self::Keda => None,
            ("@yearly" | "@annually", "") => calendar("0 0 0 1 1 *"),
            ("@monthly", "") => calendar("0 0 0 1 * *"),
            ("@weekly", "") => calendar("0 0 0 * * 0"),
            ("@daily" | "@midnight", "") => calendar("0 0 0 * * *"),
            ("@hourly", "") => calendar("0 0 * * * *"),
            // Go knows no unit above the hour.
            ("@every", period) if !period.contains(['d', 'w', 'y']) => {
                Some(Schedule::Every(SignedDuration::from_secs(time::parse_duration(period)?.as_secs().max(1))))
            }
            ("@date", date) if self == Self::SecondsFirst => {
                let date = DateTime::strptime("%Y-%m-%d %H:%M:%S", date).ok()?;
                let Schedule::Calendar(yearly) = calendar(&date.strftime("%S %M %H %d %m *").to_string())? else {
                    return None;
                };
                Some(Schedule::Date { written: date, yearly })
            }
            _ => None,
        }
    }
}
