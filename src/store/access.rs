//! What rights depend on: whom owners have let in with `/access`, what they have allowed with
//! "Always", and what people have done.

use std::time::Duration;

use super::{
    Db, Result,
    sql::{Json, Time, json, now},
};
use crate::{
    domain::identity::{Address, Admitted, PersonId},
    util::time,
};

/// Longer than any limit looks back.
const FIRINGS_KEPT: Duration = Duration::from_hours(1);
/// How far back the source of a quoted answer is looked for.
const MAX_SEARCHED_TURNS: u32 = 200;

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

    /// Records that the person has fired a schedule by hand.
    pub fn count_firing(&self, user: PersonId) -> Result<()> {
        let sql = "DELETE FROM firings_by_hand WHERE at < ?";
        self.execute(sql, [Time(time::ago(FIRINGS_KEPT))])?;
        self.execute("INSERT INTO firings_by_hand VALUES (?, ?)", (user, now()))
    }

    /// Whether this text is from an answer here that had only owners' words to go on.
    pub fn answered_owners_alone(&self, address: Address, text: &str) -> Result<bool> {
        let sql = "
            WITH latest AS (
                SELECT turns.id, state, shared
                FROM conversations JOIN turns ON conversation = conversations.id
                WHERE conversations.address = ?
                ORDER BY conversations.id DESC, turns.id DESC LIMIT ?
            )
            SELECT EXISTS (
                SELECT 1 FROM latest JOIN runs ON turn = latest.id
                WHERE state = 'ended' AND NOT shared AND instr(answer, ?)
            )";
        self.value(sql, (Json(address), MAX_SEARCHED_TURNS, text))
    }

    pub(super) fn grant(&self, user: PersonId, tool: &str) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO grants VALUES (?, ?)", (user, tool))
    }
}
