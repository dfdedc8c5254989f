//! What `simulate` adds to a report, whose changes are then predictions.

use jiff::Timestamp;
use serde::Serialize;

use super::ChangeRow;
use crate::base::{Moment, Text};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Simulation {
    pub from: Timestamp,
    pub to: Timestamp,
    pub assumptions: Vec<String>,
    /// The changes under today's settings, where others were tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Vec<ChangeRow>>,
    pub fights: Vec<Fight>,
    pub without_floor: Vec<Unfloored>,
}

/// A job's count that the HPA undoes.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fight {
    pub time: Timestamp,
    pub job: Text,
    pub size: i32,
    pub undone_at: Timestamp,
    pub undone_to: i32,
    /// For the text; the changes name it in JSON.
    #[serde(skip)]
    pub undoer: &'static str,
}

/// A time in which nothing keeps the count as high as a schedule means it to be.
#[derive(Clone, Debug, Serialize)]
pub struct Unfloored {
    pub from: Timestamp,
    pub to: Timestamp,
    pub wanted: i32,
    pub floor: i32,
}

impl Simulation {
    pub fn period(&self) -> (Moment, Moment) {
        (Moment::dated(self.from), Moment::dated(self.to))
    }
}
