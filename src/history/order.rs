//! Compares times that are rounded, may be missing, and may count from different clocks.

use jiff::SignedDuration;

use crate::base::Moment;
use crate::base::time::Basis;

/// Whether one time lies before another by more than their rounding and a margin, wherever they were placed.
pub fn precedes(earlier: Moment, later: Moment, margin: SignedDuration) -> bool {
    earlier.at < later.at && !earlier.is_near(later, margin)
}

/// As [`precedes`], but never between an age and a date. A log's clock passes for a date.
pub fn precedes_comparably(earlier: Option<Moment>, later: Option<Moment>, margin: SignedDuration) -> bool {
    earlier.zip(later).is_some_and(|(a, b)| are_comparable(a, b) && precedes(a, b, margin))
}

/// As [`precedes_comparably`], but not between a log's clock and a date either, as its zone may be any.
pub fn precedes_on_one_clock(earlier: Option<Moment>, later: Option<Moment>, margin: SignedDuration) -> bool {
    earlier.zip(later).is_some_and(|(a, b)| a.basis == b.basis && precedes(a, b, margin))
}

/// An age that nothing dates cannot be compared with a date.
pub fn are_comparable(a: Moment, b: Moment) -> bool {
    (a.basis == Basis::Age) == (b.basis == Basis::Age)
}

/// Records without a time were at least saved together.
pub fn are_near(a: Option<Moment>, b: Option<Moment>, margin: SignedDuration) -> bool {
    a.zip(b).is_none_or(|(a, b)| a.is_near(b, margin))
}

/// Whether both times are known, by one clock, and at most `margin` apart.
pub fn coincide(a: Option<Moment>, b: Option<Moment>, margin: SignedDuration) -> bool {
    a.zip(b).is_some_and(|(a, b)| a.basis == b.basis && a.is_near(b, margin))
}
