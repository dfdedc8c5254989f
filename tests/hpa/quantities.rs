use kubectl_whyscale::base::{Quantity, QuantityError};
use proptest::prelude::*;

use crate::common::testdata;

fn milli(text: &str) -> Result<i128, QuantityError> {
    Quantity::parse(text).milli()
}

#[test]
fn the_parser_agrees_with_a_real_api_server() {
    let table = std::fs::read_to_string(testdata("cases/lint/quantities.tsv")).unwrap();
    for row in table.lines().filter(|row| !row.starts_with('#')) {
        let [spelling, outcome, detail] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let ours = milli(&serde_json::from_str::<String>(spelling).unwrap());
        match (outcome, detail) {
            ("refused", "format") => assert_eq!(ours, Err(QuantityError::Format), "{row}"),
            ("refused", "suffix") => assert_eq!(ours, Err(QuantityError::Suffix), "{row}"),
            ("refused", _) => assert!(ours.unwrap() < 0, "{row}"),
            // The server holds the right value, but has no suffix to print it with, and drops the exponent.
            _ if spelling == "\"1000E\"" => assert_eq!(ours, milli("1e21")),
            _ => assert_eq!(ours.unwrap(), milli(detail).unwrap(), "{row}"),
        }
    }
}

#[test]
fn amounts_read_as_people_write_them() {
    for (resource, text, shown) in [
        ("memory", "145881770666m", "139Mi"),
        ("memory", "1288490188800m", "1.2Gi"),
        ("memory", "200M", "191Mi"),
        ("memory", "200m", "0.2"),
        ("cpu", "0.2", "200m"),
        ("cpu", "2000m", "2"),
        ("requests", "22500m", "22.5"),
        ("requests", "0", "0"),
        ("requests", "100", "100"),
    ] {
        assert_eq!(Quantity::readable(resource, milli(text).unwrap()), shown);
    }
}

proptest! {
    #[test]
    fn nothing_panics(text in r"[+-]?[0-9.]{0,60}[eE]?[+-]?[0-9]{0,12}[inumkKMGTPE]{0,2}|\PC{0,12}") {
        if let Ok(amount) = milli(&text) {
            prop_assert!(milli(&Quantity::bytes(amount)).is_ok());
        }
    }

    #[test]
    fn spellings_of_one_amount_are_equal(number in 0_i128..1_000_000_000) {
        prop_assert_eq!(milli(&format!("{number}Mi")), milli(&format!("{}Ki", number * 1024)));
        prop_assert_eq!(milli(&format!("{number}k")), milli(&format!("{number}e3")));
        prop_assert_eq!(milli(&Quantity::number(number)), Ok(number));
        prop_assert_eq!(milli(&Quantity::cores(number)), Ok(number));
    }

    #[test]
    fn fractions_round_away_from_zero(nano in 1_i128..1_000_000_000_000) {
        let up = (nano + 999_999) / 1_000_000;
        prop_assert_eq!(milli(&format!("{nano}n")), Ok(up));
        prop_assert_eq!(milli(&format!("-{nano}n")), Ok(-up));
    }

    #[test]
    fn shown_bytes_are_within_one_percent(amount in 0_i128..1 << 70) {
        prop_assert!((milli(&Quantity::bytes(amount)).unwrap() - amount).abs() * 100 <= amount);
    }
}

#[test]
fn an_unnamed_reading_may_be_bytes_only_if_its_target_may() {
    let is_bytes = |target| {
        let row = format!(
            "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\nweb Deployment/web 1500000334m/{target} 1 9 3 9d\n"
        );
        crate::common::report("hpa/web", row).to_string().contains("thousandths of a byte")
    };
    assert_eq!(["2Mi", "80", "1500k"].map(is_bytes), [true, true, false]);
}
