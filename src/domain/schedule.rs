//! Reminders and jobs.

use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use super::{
    identity::{Mention, Person, PersonId, Place},
    repeat::Repeat,
};
use crate::util::time;

/// Something that is to happen at a set time, once or again and again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Schedule {
    /// Made in a conversation. Without `job`, the text is simply posted.
    Chat {
        person: Person,
        place: Place,
        text: String,
        job: bool,
        /// It has this, or `repeat`, or neither.
        cron: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        repeat: Option<Box<Repeat>>,
        zone: String,
        shared: bool,
        /// Whom a reminder pings, if not the person who made it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        recipient: Option<Mention>,
    },
    /// Stands for a file in `schedules/`, so that a firing missed while down is noticed.
    File {
        name: String,
        cron: String,
        zone: String,
    },
}

impl Schedule {
    pub fn is_made_by(&self, who: PersonId) -> bool {
        matches!(self, Self::Chat { person, .. } if person.id == who)
    }

    /// Whether this person has made it, or it is for them.
    pub fn concerns(&self, who: PersonId) -> bool {
        let is_for_them = matches!(
            self,
            Self::Chat { recipient: Some(recipient), .. } if PersonId::Discord(recipient.user) == who
        );
        is_for_them || self.is_made_by(who)
    }

    /// The zone on whose clocks it is read.
    pub fn zone(&self) -> TimeZone {
        let (Self::Chat { zone, .. } | Self::File { zone, .. }) = self;
        time::zone(zone).unwrap_or_else(|_| TimeZone::system())
    }

    /// None if it does not repeat, or no longer does.
    pub fn next_after(&self, after: Timestamp) -> Option<Timestamp> {
        let cron = match self {
            Self::Chat {
                repeat: Some(repeat),
                ..
            } => return repeat.next_after(after, &self.zone()),
            Self::Chat { cron, .. } => cron.as_ref()?,
            Self::File { cron, .. } => cron,
        };
        time::next_cron(cron, &after.to_zoned_datetime(self.zone())).ok()
    }
}

/// A schedule with its id and its next firing.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredSchedule {
    pub id: i64,
    pub next: Timestamp,
    pub schedule: Schedule,
}
