//! Whom owners have let in with `/access`, and what they have allowed with "Always".

use super::{
    Db, Result,
    sql::{Json, json},
};
use crate::domain::identity::{Admitted, PersonId};

impl Db<'_> {
    pub fn admitted(&self) -> Result<Vec<Admitted>> {
        self.rows("SELECT who FROM members ORDER BY who", [], |row| {
            json(row, 0)
        })
    }

    pub fn admit(&self, who: Admitted) -> Result<()> {
        self.run("INSERT OR IGNORE INTO members VALUES (?)", [Json(who)])
            .map(drop)
    }

    /// A user's grants go too.
    pub fn revoke(&self, who: Admitted) -> Result<()> {
        if let Admitted::User(user) = who {
            self.run("DELETE FROM grants WHERE user = ?", [user])?;
        }
        self.run("DELETE FROM members WHERE who = ?", [Json(who)])
            .map(drop)
    }

    pub fn grants(&self) -> Result<Vec<(PersonId, String)>> {
        self.rows(
            "SELECT user, tool FROM grants ORDER BY user, tool",
            [],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    pub fn is_granted(&self, user: PersonId, tool: &str) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM grants WHERE user = ? AND tool = ?)",
            (user, tool),
        )
    }

    pub(super) fn grant(&self, user: PersonId, tool: &str) -> Result<()> {
        self.run("INSERT OR IGNORE INTO grants VALUES (?, ?)", (user, tool))
            .map(drop)
    }
}
