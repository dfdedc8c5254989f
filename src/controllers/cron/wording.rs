//! A schedule in plain words.

use croner::Cron;
use itertools::Itertools;
use jiff::SignedDuration;

use super::Schedule;
use crate::base::time;

impl Schedule {
    /// `at 08:00 on Mon-Fri`
    pub fn in_words(&self) -> String {
        match self {
            Self::Calendar(pattern) => hourly_in_words(pattern).unwrap_or_else(|| {
                let words = shortened(&pattern.describe());
                let is_time_only = words.strip_prefix("at ").is_some_and(|time| !time.contains(' '));
                if is_time_only { format!("{words} daily") } else { words }
            }),
            Self::Date { written, .. } => written.strftime("at %H:%M on %-d %b").to_string(),
            Self::Every(period) => format!("every {}", time::span(*period)),
            Self::Never => "never".to_owned(),
        }
    }
}

/// What a five-field line becomes, and so worth saying well: `every hour, 8m30s past`.
fn hourly_in_words(pattern: &Cron) -> Option<String> {
    let (second, minute, "*", days) = pattern.as_str().splitn(4, ' ').collect_tuple()? else { return None };
    let past = SignedDuration::from_secs(minute.parse::<i64>().ok()? * 60 + second.parse::<i64>().ok()?);
    let at_midnight = shortened(&format!("0 0 0 {days}").parse::<Cron>().ok()?.describe());
    Some(
        at_midnight.replacen("at 00:00", &format!("every hour, {} past", time::span(past)), 1).replace(", 0s past", ""),
    )
}

fn shortened(description: &str) -> String {
    const SHORTER: [(&str, &str); 5] = [
        ("Monday, Tuesday, Wednesday, Thursday, and Friday", "Mon-Fri"),
        (", on ", " on "),
        ("At every", "every"),
        ("Every", "every"),
        ("At ", "at "),
    ];
    let description = description.trim_end_matches('.').to_owned();
    let words = SHORTER.iter().fold(description, |words, (long, short)| words.replace(long, short));
    let days = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
    days.iter().fold(words, |words, day| words.replace(day, &day[..3]))
}
