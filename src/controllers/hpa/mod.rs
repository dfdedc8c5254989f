//! The HorizontalPodAutoscaler controller, in its own integer and floating-point arithmetic.
//!
//! Each metric makes a [`Proposal`]; [`Controller::sync`] then turns the proposals into a count. What the real
//! controller remembers between syncs is explicit state of the [`Controller`], so it can be stepped through time.

mod gauge;
mod pods;
mod proposal;
mod settings;
mod sync;

pub use gauge::{Gauge, Term};
pub use pods::{
    admitted_faults, admitted_request, counted_containers, pod_request, request_faults, specs_in_force, standing, usage,
};
pub use proposal::{Aim, Proposal, Sample, Standing, Tolerance};
pub use settings::{Pace, Pacing, SYNC_PERIOD, Settings};
pub use sync::{Controller, Decision, Step, leader};

use crate::base::Quantity;

/// The controller counts in thousandths, in 64 bits.
pub fn milli(quantity: &Quantity) -> Option<i64> {
    quantity.milli().ok().map(narrow)
}

/// Whether a count is so far above the maximum that a wrong unit is behind it, and not a load.
pub fn is_beyond_reason(wanted: i32, max: i32) -> bool {
    wanted / 20 > max
}

fn narrow(wide: i128) -> i64 {
    i64::try_from(wide).unwrap_or(if wide < 0 { i64::MIN } else { i64::MAX })
}

#[expect(clippy::cast_precision_loss, reason = "the controller loses the same precision")]
fn float(number: i64) -> f64 {
    number as f64
}

#[expect(clippy::cast_possible_truncation, reason = "it drops the fraction, and saturates")]
fn count(number: f64) -> i32 {
    number as i32
}
