//! Whom owners have let in with `/access`, and what they have allowed with "Always".

use super::{
    Db, Result,
    sql::{Json, json},
};
use crate::domain::identity::{Admitted, PersonId};

impl Db<'_> {
    pub fn admitted(&self) -> Result<Vec<Admitted>> {
        let sql = "SELECT who FROM members ORDER BY who";
        self.rows(sql, [], |row| json(row, 0))
    }

    pub fn admit(&self, who: Admitted) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO members VALUES (?)", [Json(who)])
    }

    /// A user's grants go too.
    pub fn revoke(&self, who: Admitted) -> Result<()> {
        if let Admitted::User(user) = who {
            self.execute("DELETE FROM grants WHERE user = ?", [user])?;
        }
        self.execute("DELETE FROM members WHERE who = ?", [Json(who)])
    }

    /// Each person with each tool that they have been allowed for good.
    pub fn grants(&self) -> Result<Vec<(PersonId, String)>> {
        let sql = "SELECT user, tool FROM grants ORDER BY user, tool";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn is_granted(&self, user: PersonId, tool: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM grants WHERE user = ? AND tool = ?)";
        self.value(sql, (user, tool))
    }

    pub(super) fn grant(&self, user: PersonId, tool: &str) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO grants VALUES (?, ?)", (user, tool))
    }
}
