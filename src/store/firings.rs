//! Reminders that have fired, and can still be snoozed.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    Db, Result,
    sql::{Json, Time, json, now},
};
use crate::{
    domain::{ids::FiringId, schedule::Schedule},
    util::time,
};

const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

impl Db<'_> {
    pub fn add_firing(&self, reminder: &Schedule) -> Result<FiringId> {
        self.forget_firings_before(time::ago(KEPT_FOR))?;
        let sql = "INSERT INTO firings (at, entry) VALUES (?, ?) RETURNING id";
        self.value(sql, (now(), Json(reminder)))
    }

    /// The reminder as it was then. None once it has been snoozed or marked as done.
    pub fn firing(&self, id: FiringId) -> Result<Option<Schedule>> {
        let sql = "SELECT entry FROM firings WHERE id = ?";
        self.optional_row(sql, [id], |row| json(row, 0))
    }

    pub fn remove_firing(&self, id: FiringId) -> Result<()> {
        self.execute("DELETE FROM firings WHERE id = ?", [id])
    }

    pub(super) fn forget_firings_before(&self, cutoff: Timestamp) -> Result<()> {
        self.execute("DELETE FROM firings WHERE at < ?", [Time(cutoff)])
    }
}
