//! What scheduled scalers do: each one's cron dialect, when its jobs run, and what a run does.
//!
//! The controllers all use a fork of one Go library, which is stricter than cron and skips what a clock change skips.
//! So the fields are checked here, in that library's terms, and `croner` then searches the calendar.

mod dialect;
mod downscaler;
mod field;
mod job;
mod schedule;
mod window;
mod wording;

pub use dialect::{Dialect, Refusal};
pub use downscaler::{next_uptime, sleep_schedule};
pub use job::{
    Bounds, Reach, excludes, excluding_entry, has_time_of_day, is_spent, is_spent_job, next_run, run_on_hpa, runs_once,
    schedule_of, schedule_of_exclusion, whole_days,
};
pub use schedule::{Schedule, offsets_that_fit};
pub use window::{Window, WindowError};
