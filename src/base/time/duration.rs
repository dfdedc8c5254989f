//! Durations, read and written as kubectl does.

use jiff::SignedDuration;

use crate::base::Quantity;

/// A duration in kubectl's or Go's units: `90s`, `1h30m`, `7d`.
pub fn parse_duration(text: &str) -> Option<SignedDuration> {
    parse_units(text).map(|(duration, _)| duration)
}

/// The duration, and the size of its last unit.
pub fn parse_units(text: &str) -> Option<(SignedDuration, SignedDuration)> {
    const UNITS: [(&str, f64); 7] =
        [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86400.0), ("w", 604_800.0), ("y", 31_536_000.0)];
    const LONGEST: f64 = 200.0 * 31_536_000.0;
    let (mut rest, mut total, mut last_unit) = (text, 0.0, None);
    while !rest.is_empty() {
        let (number, tail) = Quantity::split(rest);
        let (name, size) = UNITS.iter().find(|(name, _)| tail.starts_with(name))?;
        total += number.parse::<f64>().ok()? * size;
        (rest, last_unit) = (&tail[name.len()..], Some(*size));
    }
    let last_unit = last_unit.filter(|_| total <= LONGEST)?;
    Some((SignedDuration::from_secs_f64(total), SignedDuration::from_secs_f64(last_unit)))
}

const ONE_UNIT_FROM: u64 = 10;

/// `5s`, `4m27s`, `3h`, `6d3h`: two units at most, and one from ten upwards.
pub fn span(duration: SignedDuration) -> String {
    const UNITS: [(&str, u64); 4] = [("d", 86400), ("h", 3600), ("m", 60), ("s", 1)];
    let seconds = duration.as_secs().unsigned_abs();
    let place = UNITS.iter().position(|(_, size)| seconds >= *size).unwrap_or(UNITS.len() - 1);
    let (name, size) = UNITS[place];
    match UNITS.get(place + 1).map(|(name, smaller)| (name, seconds % size / smaller)) {
        Some((smaller, rest)) if rest > 0 && seconds / size < ONE_UNIT_FROM => {
            format!("{}{name}{rest}{smaller}", seconds / size)
        }
        _ => format!("{}{name}", seconds / size),
    }
}

/// To the nearest hour, where [`span`] would drop the minutes.
pub fn rounded(duration: SignedDuration) -> SignedDuration {
    if (ONE_UNIT_FROM..24).contains(&duration.as_hours().unsigned_abs()) {
        duration.round(jiff::Unit::Hour).unwrap_or(duration)
    } else {
        duration
    }
}
