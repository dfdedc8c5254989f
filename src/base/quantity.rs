//! Kubernetes quantities, read exactly.

use std::fmt;

use super::{Text, words};

const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// Why the API server would refuse a quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuantityError {
    /// Not a number followed by a suffix, such as `200MB`.
    Format,
    /// The letters are allowed, but not in this order or case, such as `200mi`.
    Suffix,
}

/// An amount as it was written, valid or not: the spelling is evidence too.
#[derive(Clone, Debug)]
pub struct Quantity {
    text: Text,
    milli: Result<i128, QuantityError>,
}

impl Quantity {
    /// In thousandths of a byte.
    pub const MEBIBYTE: i128 = 1000 << 20;

    pub fn parse(text: &str) -> Self {
        Self { text: text.into(), milli: parse_milli(text.trim_matches(' ')) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Thousandths, rounded away from zero as the controllers round them.
    pub fn milli(&self) -> Result<i128, QuantityError> {
        self.milli
    }

    /// What follows the number: `Mi`, `m`, `e3`, or nothing.
    pub fn suffix(&self) -> &str {
        Self::split(self.text.trim().trim_start_matches(['+', '-'])).1
    }

    /// An unsigned amount's number, and what follows it.
    pub fn split(text: &str) -> (&str, &str) {
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()))
    }

    /// In powers of 1000.
    pub fn is_decimal(&self) -> bool {
        matches!(self.suffix(), "k" | "M" | "G" | "T")
    }

    /// Thousandths of a resource's unit as a person would write them, to about three digits: `139Mi`, `200m`, `2.5`.
    pub fn readable(resource: &str, milli: i128) -> String {
        match resource {
            "cpu" => Self::cores(milli),
            _ if Self::counts_bytes(resource) => Self::bytes(milli),
            _ => Self::number(milli),
        }
    }

    /// An extended resource, such as `nvidia.com/gpu`.
    pub fn counts_devices(resource: &str) -> bool {
        resource.contains('/') && !resource.contains("kubernetes.io/")
    }

    pub fn counts_bytes(resource: &str) -> bool {
        matches!(resource, "memory" | "storage" | "ephemeral-storage") || resource.starts_with("hugepages-")
    }

    /// Like [`Self::readable`], for a sentence, in which a bare `2` would say nothing.
    pub fn in_words(resource: &str, milli: i128) -> String {
        if resource == "cpu" && milli % 1000 == 0 {
            words::count(milli / 1000, "core")
        } else {
            Self::readable(resource, milli)
        }
    }

    /// Thousandths of a core, exactly: `200m`, `1500m`, `2`.
    pub fn cores(milli: i128) -> String {
        if milli % 1000 == 0 { (milli / 1000).to_string() } else { format!("{milli}m") }
    }

    /// Thousandths of a byte, to about three digits: `139Mi`, `1.5Gi`, `512`, `0.2`. It is a valid quantity.
    pub fn bytes(milli: i128) -> String {
        let units = BINARY.iter().zip(1..).map(|(name, power)| (name, 1000 << (10 * power)));
        let Some((name, size)) = units.take_while(|(_, size)| milli.unsigned_abs() >= *size).last() else {
            return Self::number(milli);
        };
        let thousandths = milli / (size / 1000).cast_signed();
        let step = if thousandths.abs() < 10_000 {
            10
        } else if thousandths.abs() < 100_000 {
            100
        } else {
            1000
        };
        format!("{}{name}", Self::number((thousandths + thousandths.signum() * step / 2) / step * step))
    }

    /// Thousandths as an exact decimal: `12.5`.
    pub fn number(milli: i128) -> String {
        let (sign, size) = (if milli < 0 { "-" } else { "" }, milli.unsigned_abs());
        format!("{sign}{}.{:03}", size / 1000, size % 1000).trim_end_matches('0').trim_end_matches('.').to_owned()
    }

    /// Whether its unit is one of `Ki`, `Mi` and so on.
    pub fn is_binary(&self) -> bool {
        self.suffix().ends_with('i')
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn parse_milli(text: &str) -> Result<i128, QuantityError> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (number, suffix) = Quantity::split(unsigned);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if text.is_empty() || fraction.contains('.') {
        return Err(QuantityError::Format);
    }
    let (factor, exponent) = scale_of(suffix)?;
    let digits = whole.bytes().chain(fraction.bytes());
    let mantissa = digits.fold(0_u128, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
    let shift = i64::from(exponent) + 3 - i64::try_from(fraction.len()).unwrap_or(0);
    let power = 10_u128.saturating_pow(shift.unsigned_abs().try_into().unwrap_or(u32::MAX));
    let scaled = mantissa.saturating_mul(factor);
    let size = if shift < 0 { scaled.div_ceil(power) } else { scaled.saturating_mul(power) };
    // The API server caps an amount with a binary suffix at 2^63 - 1.
    let most = if factor > 1 { i128::from(i64::MAX) * 1000 } else { i128::MAX };
    let size = i128::try_from(size).map_or(most, |size| size.min(most));
    Ok(if text.starts_with('-') { -size } else { size })
}

/// A suffix as a binary factor and a power of ten.
fn scale_of(suffix: &str) -> Result<(u128, i32), QuantityError> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    if let Some((_, bits)) = BINARY.iter().zip((10..).step_by(10)).find(|(name, _)| **name == suffix) {
        return Ok((1 << bits, 0));
    }
    if let Some((_, exponent)) = DECIMAL.iter().zip((-9..).step_by(3)).find(|(name, _)| **name == suffix) {
        return Ok((1, exponent));
    }
    if let Some(exponent) = suffix.strip_prefix(['e', 'E']).and_then(|digits| digits.parse().ok()) {
        return Ok((1, exponent));
    }
    let tail = suffix.trim_start_matches(|c| "eEinumkKMGTP".contains(c));
    let is_number = tail.strip_prefix(['+', '-']).unwrap_or(tail).bytes().all(|byte| byte.is_ascii_digit());
    Err(if is_number { QuantityError::Suffix } else { QuantityError::Format })
}
