//! Single facts about the whole installation.

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Db, Result, sql::Json};
use crate::domain::ids::{MessageId, UserId};

/// A time in which no model is to be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    /// None means until `resume`.
    pub until: Option<Timestamp>,
}

impl Pause {
    fn is_over(self) -> bool {
        self.until.is_some_and(|until| until <= Timestamp::now())
    }
}

/// How many logins there were since one reached READY, and when the last of all was.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Logins {
    pub failures: u32,
    pub last: Timestamp,
}

impl Db<'_> {
    /// The pause that is in force, if any.
    pub fn pause(&self) -> Result<Option<Pause>> {
        match self.fact::<Pause>("pause")? {
            Some(pause) if pause.is_over() => Ok(None),
            pause => Ok(pause),
        }
    }

    pub fn set_pause(&self, pause: Option<Pause>) -> Result<()> {
        self.set_fact("pause", pause)
    }

    pub fn logins(&self) -> Result<Logins> {
        Ok(self.fact("logins")?.unwrap_or_default())
    }

    pub fn set_logins(&self, logins: Logins) -> Result<()> {
        self.set_fact("logins", logins)
    }

    /// Who owned the Discord application at the last login. None before the first.
    pub fn application_owners(&self) -> Result<Option<Vec<UserId>>> {
        self.fact("application_owners")
    }

    pub fn set_application_owners(&self, owners: &[UserId]) -> Result<()> {
        self.set_fact("application_owners", owners)
    }

    /// Every Discord message from before this time has been dealt with. None before the first
    /// start.
    pub fn caught_up_to(&self) -> Result<Option<Timestamp>> {
        self.fact("caught_up_to")
    }

    /// The time never moves back.
    pub fn set_caught_up_to(&self, time: Timestamp) -> Result<()> {
        let known = self.caught_up_to()?.unwrap_or(time);
        self.set_fact("caught_up_to", known.max(time))
    }

    /// The newest message that was heard before the time of [`Self::caught_up_to`].
    pub(super) fn newest_settled(&self) -> Result<Option<MessageId>> {
        self.fact("newest_settled")
    }

    /// It never moves back.
    pub fn set_newest_settled(&self, message: MessageId) -> Result<()> {
        self.set_fact("newest_settled", self.newest_settled()?.max(Some(message)))
    }

    /// After a restore, messages up to this one count as seen, since it is not known which were.
    pub(super) fn seen_up_to(&self) -> Result<Option<MessageId>> {
        self.fact("seen_up_to")
    }

    pub(super) fn set_seen_up_to(&self, message: MessageId) -> Result<()> {
        self.set_fact("seen_up_to", message)
    }

    pub(super) fn last_firing(&self) -> Result<Option<Timestamp>> {
        self.fact("last_firing")
    }

    /// Records that the schedules which were due by then are firing.
    pub fn set_last_firing(&self, time: Timestamp) -> Result<()> {
        self.note_progress();
        self.set_fact("last_firing", time)
    }

    pub(super) fn progress(&self) -> Result<u64> {
        Ok(self.fact("progress")?.unwrap_or_default())
    }

    pub(super) fn set_progress(&self, progress: u64) -> Result<()> {
        self.set_fact("progress", progress)
    }

    /// Whether this is a backup on which no bot has started yet.
    pub fn is_backup(&self) -> Result<bool> {
        Ok(self.fact("is_backup")?.unwrap_or_default())
    }

    pub fn set_is_backup(&self, is_backup: bool) -> Result<()> {
        self.set_fact("is_backup", is_backup)
    }

    /// A fact that was set to null counts as unset.
    fn fact<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let sql = "SELECT value FROM meta WHERE key = ?";
        match self.optional_value(sql, [key])? {
            Some(Json(value)) => Ok(value),
            None => Ok(None),
        }
    }

    fn set_fact(&self, key: &str, value: impl Serialize) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO meta VALUES (?, ?)";
        self.execute(sql, (key, Json(value)))
    }
}
