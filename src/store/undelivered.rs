//! What Discord has refused to post, and why.

use super::{Db, Result};
use crate::domain::ids::TurnId;

impl Db<'_> {
    /// The conversation does not hear of an answer that nobody saw.
    pub fn mark_answer_undelivered(&self, turn: TurnId, why: &str) -> Result<()> {
        let sql = "
            UPDATE turns SET undelivered = ?, news = iif(told_in IS NULL, NULL, news) WHERE id = ?";
        self.execute(sql, (why, turn))
    }

    /// It holds until the schedule next fires.
    pub fn mark_reminder_undelivered(&self, schedule: i64, why: &str) -> Result<()> {
        let sql = "UPDATE schedules SET undelivered = ? WHERE id = ?";
        self.execute(sql, (why, schedule))
    }

    /// None unless the schedule's last reminder was refused.
    pub fn why_reminder_was_undelivered(&self, schedule: i64) -> Result<Option<String>> {
        let sql = "SELECT undelivered FROM schedules WHERE id = ? AND undelivered IS NOT NULL";
        self.optional_value(sql, [schedule])
    }
}
