//! Single facts about the whole installation.

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Db, Result, sql::Json};
use crate::domain::ids::UserId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    /// None means until `resume`.
    pub until: Option<Timestamp>,
}

/// Logins since the last one that reached READY.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Logins {
    pub failures: u32,
    pub last: Timestamp,
}

impl Db<'_> {
    pub fn pause(&self) -> Result<Option<Pause>> {
        Ok(self
            .fact::<Pause>("pause")?
            .filter(|pause| pause.until.is_none_or(|until| until > Timestamp::now())))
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

    /// Every Discord message from before this time has been dealt with. None before the first start.
    pub fn caught_up_to(&self) -> Result<Option<Timestamp>> {
        self.fact("caught_up_to")
    }

    pub fn set_caught_up_to(&self, time: Timestamp) -> Result<()> {
        self.set_fact(
            "caught_up_to",
            self.caught_up_to()?.map_or(time, |known| known.max(time)),
        )
    }

    fn fact<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(self
            .maybe::<Json<Option<T>>>("SELECT value FROM meta WHERE key = ?", [key])?
            .and_then(|value| value.0))
    }

    fn set_fact(&self, key: &str, value: impl Serialize) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO meta VALUES (?, ?)",
            (key, Json(value)),
        )
        .map(drop)
    }
}
