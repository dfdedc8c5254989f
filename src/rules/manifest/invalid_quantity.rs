use super::amount::{Amount, Place, Unit};
use super::{is_placeholder, will_refuse};
use crate::base::{Confidence, Quantity};
use crate::report::{Finding, Fix, Replacement, rule};

rule! {
    /// A value is not a quantity (`200MB`, `1gi`), is negative, or is a fraction of a GPU.
    ///
    /// ## Why
    ///
    /// A quantity is a number and one suffix, with no space: `m`, `k`, `M`, `G`, `T` or `Ki`, `Mi`, `Gi`, `Ti`. Case
    /// matters, and there is no `B`. The API server refuses the whole object, and its message names no field.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// requests:
    ///   memory: 200MB
    /// ```
    ///
    /// ## Fix
    ///
    /// Write `200M` or `200Mi`. `lint --fix` makes the edit where the spelling has one meaning.
    pub static QUANTITY_INVALID = "quantity-invalid", Error;
}

pub fn check(amount: &Amount<'_>) -> Option<Finding> {
    // What a cluster holds, it has accepted: anything else there is a cut or a redaction.
    if !amount.meta.is_manifest() {
        return None;
    }
    let (text, unit) = (amount.quantity.text(), amount.unit());
    let (fault, fix) = match amount.quantity.milli() {
        Err(_) if is_placeholder(text) => {
            ("a placeholder", Fix::new("Fill it in before the manifest is applied or checked."))
        }
        Err(_) => ("not a quantity", respell(amount)),
        Ok(_) if matches!(amount.place, Place::Target { .. }) => return None,
        Ok(..0) => ("negative", Fix::new("Write an amount of 0 or more.")),
        Ok(milli) if unit == Unit::Devices && milli % 1000 != 0 => {
            ("not a whole number", Fix::new(format!("Write a whole number: {} cannot be divided.", amount.resource)))
        }
        Ok(_) => return None,
    };
    let summary = will_refuse(amount.holder(), format!("{}, \"{text}\", is {fault}", amount.name()));
    let finding = amount.finding(&QUANTITY_INVALID, summary).fix(fix);
    Some(if is_placeholder(text) { finding.at_most(Confidence::Possible) } else { finding })
}

fn respell(amount: &Amount<'_>) -> Fix {
    let old = amount.quantity.text();
    match meanings(old, amount.unit()).as_slice() {
        [new] => {
            amount.rewrite(new).replacing(Replacement { field: amount.origin(), old: old.into(), new: new.clone() })
        }
        [binary, decimal] => Fix::new(format!("Write {binary}, or {decimal} for powers of 1000.")),
        _ => Fix::new(match amount.unit() {
            Unit::Cores => "Write cores or thousandths of one, such as 2 or 250m.",
            Unit::Bytes => "Write a number and a suffix, such as 256Mi or 1.5Gi.",
            Unit::Devices => "Write a whole number.",
            Unit::Other => "Write a number, with no suffix or one such as m or k.",
        }),
    }
}

/// The valid quantities that a misspelling may stand for.
fn meanings(text: &str, unit: Unit) -> Vec<String> {
    let (number, suffix) = Quantity::split(text.trim());
    if number.parse::<f64>().is_err() {
        return Vec::new();
    }
    let suffix = suffix.trim_start();
    let suffixes = match (unit, suffix.to_ascii_lowercase().as_str()) {
        (Unit::Cores, "core" | "cores" | "cpu" | "cpus" | "vcpu" | "vcpus") | (Unit::Bytes, "b" | "bytes") => {
            vec![String::new()]
        }
        (Unit::Cores, "mcpu" | "millicore" | "millicores") => vec!["m".to_owned()],
        (Unit::Cores | Unit::Other, "m") if suffix == "m" => vec!["m".to_owned()],
        (Unit::Other, "k") => vec!["k".to_owned()],
        (Unit::Bytes | Unit::Other, lower) => byte_suffixes(lower, suffix),
        _ => Vec::new(),
    };
    let spellings = suffixes.iter().map(|suffix| format!("{number}{suffix}"));
    spellings.filter(|spelling| Quantity::parse(spelling).milli().is_ok()).collect()
}

fn byte_suffixes(lower: &str, written: &str) -> Vec<String> {
    let Some(("k" | "m" | "g" | "t" | "p", rest)) = lower.split_at_checked(1) else { return Vec::new() };
    let letter = lower[..1].to_ascii_uppercase();
    let (binary, decimal) = (format!("{letter}i"), letter.replace('K', "k"));
    match rest {
        "i" | "ib" => vec![binary],
        "b" => vec![decimal],
        "" if written == letter => vec![decimal],
        // To Docker and the JVM, `1g` is a power of 1024.
        "" => vec![binary, decimal],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelling_has_the_meanings_that_people_give_it() {
        for (text, unit, expected) in [
            ("200MB", Unit::Bytes, "200M"),
            ("1gi", Unit::Bytes, "1Gi"),
            ("1.5GiB", Unit::Bytes, "1.5Gi"),
            ("512 Mi", Unit::Bytes, "512Mi"),
            ("64KB", Unit::Bytes, "64k"),
            ("1g", Unit::Bytes, "1Gi 1G"),
            ("512 m", Unit::Bytes, "512Mi 512M"),
            ("1,5Gi", Unit::Bytes, ""),
            ("1Мi", Unit::Bytes, ""),
            ("2 cores", Unit::Cores, "2"),
            ("500 m", Unit::Cores, "500m"),
            ("500MB", Unit::Cores, ""),
            ("2K", Unit::Other, "2k"),
            ("MB", Unit::Bytes, ""),
        ] {
            assert_eq!(meanings(text, unit).join(" "), expected, "{text}");
        }
    }
}
