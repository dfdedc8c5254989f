//! An envelope's own time.

use jiff::Timestamp;

use crate::base::instant;
use crate::base::tree::Cursor;

/// When a record was written, before when it was shipped.
const FIELDS: [&str; 9] =
    ["timestamp", "time", "@timestamp", "TimeGenerated", "__REALTIME_TIMESTAMP", "__time__", "ts", "date", "Time"];

pub fn of(envelope: Cursor<'_>) -> Option<Timestamp> {
    FIELDS.iter().find_map(|field| instant::parse(envelope.at(field).text()?))
}
