//! The console's links and sessions. Only their hashes are stored, so a copy of the database lets
//! nobody in.

use jiff::Timestamp;

use super::{
    Db, Result,
    sql::{Time, now},
};

/// What a pass is good for.
#[derive(Clone, Copy, Debug)]
pub enum Pass {
    /// To be exchanged once for a session.
    Link,
    /// A session from before the console could act, which still cannot.
    ReadOnlySession,
    Session,
}

impl Pass {
    fn as_str(self) -> &'static str {
        match self {
            Self::Link => "link",
            Self::ReadOnlySession => "session",
            Self::Session => "acting_session",
        }
    }
}

impl Db<'_> {
    /// Also forgets those that have expired.
    pub fn add_pass(&self, kind: Pass, hash: &str, expires: Timestamp) -> Result<()> {
        self.execute("DELETE FROM console_passes WHERE expires <= ?", [now()])?;
        let sql = "INSERT INTO console_passes VALUES (?, ?, ?)";
        self.execute(sql, (hash, kind.as_str(), Time(expires)))
    }

    pub fn has_pass(&self, kind: Pass, hash: &str) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM console_passes WHERE hash = ? AND kind = ? AND expires > ?
            )";
        self.value(sql, (hash, kind.as_str(), now()))
    }

    /// Returns whether it was still good.
    pub fn remove_pass(&self, kind: Pass, hash: &str) -> Result<bool> {
        let sql = "DELETE FROM console_passes WHERE hash = ? AND kind = ? AND expires > ?";
        Ok(self.execute_counting(sql, (hash, kind.as_str(), now()))? > 0)
    }

    pub fn remove_all_passes(&self) -> Result<()> {
        self.execute("DELETE FROM console_passes", [])
    }
}
