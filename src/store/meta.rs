//! Single facts about the whole installation.

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Db, Result, sql::Json};
use crate::domain::ids::UserId;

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
