//! Reminders and jobs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::identity::{Person, Place};

/// Something that is to happen at a set time, once or by a cron line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Schedule {
    /// Made in a conversation. Without `job`, the text is simply posted.
    Chat {
        person: Person,
        place: Place,
        text: String,
        job: bool,
        cron: Option<String>,
        zone: String,
        shared: bool,
    },
    /// Stands for a file in `schedules/`, so that a firing missed while down is noticed.
    File {
        name: String,
        cron: String,
        zone: String,
    },
}

/// A schedule with its id and its next firing.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredSchedule {
    pub id: i64,
    pub next: Timestamp,
    pub schedule: Schedule,
}
