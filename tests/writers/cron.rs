//! The cron dialects, and what a job does.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use kubectl_whyscale::controllers::cron::Dialect::{self, Keda, MinutesFirst, SecondsFirst};
use kubectl_whyscale::controllers::cron::{Bounds, Refusal, Schedule, Window, offsets_that_fit, run_on_hpa};
use kubectl_whyscale::objects::writers::CronWindow;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn at(text: &str) -> Timestamp {
    format!("{text}Z").parse().unwrap()
}

/// The next runs after a time, in UTC.
fn runs(dialect: Dialect, text: &str, zone: &str, after: &str, number: usize) -> Vec<String> {
    let (schedule, zone) = (dialect.parse(text).unwrap(), TimeZone::get(zone).unwrap());
    let times = std::iter::successors(Some(at(after)), |time| schedule.next_after(*time, &zone));
    times.skip(1).take(number).map(|time| time.strftime("%m-%d %H:%M:%S").to_string()).collect()
}

#[test]
fn a_job_on_an_hpa_follows_every_row_of_the_table() {
    let bounds = |(min, max, replicas)| Bounds { min, max, replicas };
    for (before, size, after) in [
        ((1, 10, 5), 5, (1, 10, 5)),
        ((1, 10, 5), 4, (1, 10, 5)),
        ((1, 10, 5), 6, (6, 10, 6)),
        ((5, 10, 5), 4, (4, 10, 5)),
        ((5, 10, 5), 11, (11, 11, 11)),
        ((11, 11, 11), 2, (2, 11, 11)),
        ((2, 10, 9), 8, (2, 10, 9)),
    ] {
        assert_eq!(run_on_hpa(bounds(before), size), Some(bounds(after)), "{before:?}, size {size}");
        assert_eq!(run_on_hpa(bounds(before), 0), None);
    }
}

#[test]
fn every_dialect_skips_a_time_that_the_clock_skips_and_repeats_one_that_it_repeats() {
    for (dialect, text) in [(SecondsFirst, "0 30 2 * * *"), (MinutesFirst, "30 2 * * *"), (Keda, "30 2 * * *")] {
        let spring = runs(dialect, text, "Europe/Berlin", "2026-03-27T12:00:00", 2);
        assert_eq!(spring, ["03-28 01:30:00", "03-30 00:30:00"], "{dialect:?}");
        let autumn = runs(dialect, text, "Europe/Berlin", "2026-10-24T12:00:00", 3);
        assert_eq!(autumn, ["10-25 00:30:00", "10-25 01:30:00", "10-26 01:30:00"], "{dialect:?}");
    }
    assert_eq!(
        runs(SecondsFirst, "0 0 8 * * *", "America/New_York", "2026-03-07T00:00:00", 2),
        ["03-07 13:00:00", "03-08 12:00:00"]
    );
}

#[test]
fn five_fields_lack_the_weekday_and_not_the_seconds() {
    let start = "2026-05-31T22:30:00";
    assert_eq!(runs(SecondsFirst, "30 8 * * *", "UTC", start, 2), ["05-31 23:08:30", "06-01 00:08:30"]);
    assert_eq!(runs(SecondsFirst, "0 9 * * 1-5", "UTC", start, 2), ["05-31 23:09:00", "01-01 00:09:00"]);
    assert_eq!(runs(SecondsFirst, "*/5 * * * *", "UTC", start, 1), ["05-31 22:30:05"]);
    assert_eq!(runs(MinutesFirst, "30 8 * * *", "UTC", start, 1), ["06-01 08:30:00"]);
}

#[test]
fn a_star_in_either_day_field_makes_both_count() {
    // 1 May 2026 is a Friday.
    let days = |dialect, text| runs(dialect, text, "UTC", "2026-05-01T12:00:00", 3).join(" ").replace(" 00:00:00", "");
    assert_eq!(days(SecondsFirst, "0 0 0 13 * MON"), "05-04 05-11 05-13");
    assert_eq!(days(SecondsFirst, "0 0 0 */2 * mon"), "05-11 05-25 06-01");
    assert_eq!(days(MinutesFirst, "0 0 */2 * mon"), "05-03 05-04 05-05");
    assert_eq!(days(SecondsFirst, "0 0 0 1-31 * 1"), "05-02 05-03 05-04");
    assert_eq!(days(SecondsFirst, "0 0 0 ? * 1"), "05-04 05-11 05-18");
}

#[test]
fn descriptors_start_their_period() {
    for (text, next) in [
        ("@hourly", "05-09 11:00:00"),
        ("@midnight", "05-10 00:00:00"),
        ("@weekly", "05-10 00:00:00"),
        ("@monthly", "06-01 00:00:00"),
        ("@annually", "01-01 00:00:00"),
        ("@every 1h30m", "05-09 11:30:00"),
        ("@every 10ms", "05-09 10:00:01"),
        ("@date 2020-10-27 21:54:00", "10-27 21:54:00"),
    ] {
        assert_eq!(runs(SecondsFirst, text, "UTC", "2026-05-09T10:00:00", 1), [next], "{text}");
    }
    assert!(matches!(SecondsFirst.parse("0 0 0 30 2 *"), Ok(Schedule::Never)));
    assert!(matches!(SecondsFirst.parse("0 0 0 29 2 *"), Ok(Schedule::Calendar(_))));
}

#[test]
fn what_is_refused_is_repaired_only_where_its_meaning_is_plain() {
    for (text, repaired) in [
        ("0 0 8 * * 7", Some("0 0 8 * * 0")),
        ("0 0 8 * * 6-7", Some("0 0 8 * * 6,0")),
        ("0 0 8 * * 1-7", Some("0 0 8 * * 0-6")),
        ("0 0 8 * * fri-mon", Some("0 0 8 * * 5-6,0-1")),
        ("0 0 22-2 * * *", Some("0 0 22-23,0-2 * * *")),
        ("0 0 8 * * ? *", Some("0 0 8 * * ?")),
        ("0 9 * * MON", Some("0 0 9 * * MON")),
        ("0 9 * * 0", Some("0 0 9 * * 0")),
        ("0 0 8 * * * 2027", None),
        ("0 0 8 L * *", None),
        ("0 0 8 * * 5#3", None),
        ("0 */0 * * * *", None),
        ("0 0 1-2-3 * * *", None),
        ("0 0 24 * * *", None),
        ("TZ=UTC 0 8 * * *", None),
        ("@every 1d", None),
        ("@reboot", None),
        ("", None),
    ] {
        assert!(SecondsFirst.parse(text).is_err(), "{text}");
        assert_eq!(SecondsFirst.repaired(text).as_deref(), repaired, "{text}");
    }
    assert_eq!(Keda.parse("@daily").unwrap_err(), Refusal::Descriptor);
    assert_eq!(Keda.parse("0 0 8 * * *").unwrap_err(), Refusal::FieldCount { found: 6, wanted: 5 });
}

#[test]
fn schedules_read_as_plain_words() {
    for (text, words) in [
        ("0 0 8 * * 1-5", "at 08:00 on Mon-Fri"),
        ("0 30 20 * * *", "at 20:30 daily"),
        ("0 */15 * * * *", "every 15 minutes"),
        ("30 8 * * *", "every hour, 8m30s past"),
        ("@every 90s", "every 1m30s"),
    ] {
        assert_eq!(SecondsFirst.parse(text).unwrap().in_words(), words);
    }
}

#[test]
fn a_run_gives_away_the_offset() {
    let hours = |text, time| {
        offsets_that_fit(&SecondsFirst.parse(text).unwrap(), at(time))
            .map(|offset| offset.seconds() / 3600)
            .collect::<Vec<_>>()
    };
    assert_eq!(hours("0 51 15 * * 3", "2022-06-01T07:51:02"), [8]);
    assert!(hours("0 51 * * * *", "2022-06-01T07:51:02").len() > 1);
}

#[test]
fn a_keda_window_is_open_from_its_start_to_its_end_across_a_clock_change() {
    let written = CronWindow {
        zone: "Europe/Berlin".into(),
        start: "0 22 * * *".into(),
        end: "0 6 * * *".into(),
        replicas: Some(4),
    };
    let window = Window::of(&written).unwrap();
    for (time, is_open, change) in [
        ("2026-03-28T20:59:59", false, "2026-03-28T21:00:00"),
        ("2026-03-28T21:00:00", true, "2026-03-29T04:00:00"),
        ("2026-03-29T04:00:00", false, "2026-03-29T20:00:00"),
    ] {
        assert_eq!((window.is_open(at(time)), window.next_change(at(time))), (is_open, Some(at(change))), "{time}");
    }
}

/// A field's text, and the values that it matches.
fn field(min: i8, max: i8) -> impl Strategy<Value = (String, Vec<i8>)> {
    let range = (min..=max, min..=max, 1..8_usize).prop_map(move |(a, b, step)| {
        let (start, end) = (a.min(b), a.max(b));
        (format!("{start}-{end}/{step}"), (start..=end).step_by(step).collect::<Vec<_>>())
    });
    let from = (min..=max, 1..20_usize)
        .prop_map(move |(start, step)| (format!("{start}/{step}"), (start..=max).step_by(step).collect()));
    let star = (1..4_usize).prop_map(move |step| (format!("*/{step}"), (min..=max).step_by(step).collect()));
    let one = (min..=max).prop_map(|value| (value.to_string(), vec![value]));
    prop::collection::vec(prop_oneof![range, from, star, one], 1..3).prop_map(|items| {
        let (texts, values): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        (texts.join(","), values.concat())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_next_run_is_the_first_minute_whose_clock_matches(
        minute in field(0, 59), hour in field(0, 23), day in field(1, 31), weekday in field(0, 6),
        zone in prop::sample::select(&["Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu"][..]),
        start in prop::sample::select(&["2026-03-27T00:00:00", "2026-04-03T00:00:00", "2026-10-23T00:00:00"][..]),
        later in 0..4000_i64,
    ) {
        const WEEK: i64 = 7 * 24 * 60;
        let (zone, start) = (TimeZone::get(zone).unwrap(), at(start) + SignedDuration::from_mins(later));
        let schedule = SecondsFirst.parse(&format!("0 {} {} {} * {}", minute.0, hour.0, day.0, weekday.0)).unwrap();
        let needs_both = day.0.contains('*') || weekday.0.contains('*');
        let expected = (1..=WEEK).map(|minutes| start + SignedDuration::from_mins(minutes)).find(|time| {
            let clock = zone.to_datetime(*time);
            let days = [day.1.contains(&clock.day()), weekday.1.contains(&clock.weekday().to_sunday_zero_offset())];
            minute.1.contains(&clock.minute()) && hour.1.contains(&clock.hour()) && if needs_both { days[0] && days[1] } else { days[0] || days[1] }
        });
        let next = schedule.next_after(start, &zone).filter(|next| *next <= start + SignedDuration::from_mins(WEEK));
        prop_assert_eq!(next, expected);
    }

    #[test]
    fn any_text_is_refused_with_a_reason_or_runs_in_the_future(
        text in r"(@every |@date )?(([-*?/,é]|[0-9]{1,2}|99999999999|mon|DEC|h){1,3} ){1,7}",
        dialect in prop::sample::select(&[SecondsFirst, MinutesFirst, Keda][..]),
    ) {
        let now = at("2026-05-09T10:00:00");
        match dialect.parse(text.trim_end()) {
            Ok(schedule) => prop_assert!(schedule.next_after(now, &TimeZone::UTC).is_none_or(|next| next > now)),
            Err(refusal) => prop_assert!(!refusal.to_string().is_empty()),
        }
        prop_assert!(dialect.repaired(&text).is_none_or(|repaired| dialect.parse(&repaired).is_ok()));
    }
}
