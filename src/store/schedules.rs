//! Reminders and jobs, each with its next firing.

use jiff::Timestamp;

use super::{
    Change, Db, Result,
    sql::{Json, Time, json, timestamp},
};
use crate::domain::schedule::{Schedule, StoredSchedule};

impl Db<'_> {
    /// Soonest first.
    pub fn schedules(&self) -> Result<Vec<StoredSchedule>> {
        self.schedules_due_by(Timestamp::MAX)
    }

    pub fn schedules_due_by(&self, time: Timestamp) -> Result<Vec<StoredSchedule>> {
        let sql = "SELECT id, next, entry FROM schedules WHERE next <= ? ORDER BY next, id";
        self.rows(sql, [Time(time)], |row| {
            Ok(StoredSchedule {
                id: row.get(0)?,
                next: timestamp(row, 1)?,
                schedule: json(row, 2)?,
            })
        })
    }

    pub fn next_firing(&self) -> Result<Option<Timestamp>> {
        let next: Option<Time> = self.value("SELECT min(next) FROM schedules", [])?;
        Ok(next.map(|Time(time)| time))
    }

    /// Returns its id.
    pub fn add_schedule(&self, next: Timestamp, schedule: &Schedule) -> Result<i64> {
        self.announce(Change::Schedules);
        let sql = "INSERT INTO schedules (next, entry) VALUES (?, ?) RETURNING id";
        self.value(sql, (Time(next), Json(schedule)))
    }

    /// Returns false if it is gone.
    pub fn replace_schedule(&self, stored: &StoredSchedule) -> Result<bool> {
        self.announce(Change::Schedules);
        let sql = "UPDATE schedules SET next = ?, entry = ? WHERE id = ?";
        let params = (Time(stored.next), Json(&stored.schedule), stored.id);
        Ok(self.execute_counting(sql, params)? > 0)
    }

    /// Moves it to `next`, or with None removes it. Returns false if it is gone.
    pub fn reschedule(&self, id: i64, next: Option<Timestamp>) -> Result<bool> {
        let changed = match next {
            Some(next) => {
                let sql = "
                    UPDATE schedules SET last_due = next, next = ?, undelivered = NULL, skipped = NULL
                    WHERE id = ?";
                self.execute_counting(sql, (Time(next), id))?
            }
            None => self.execute_counting("DELETE FROM schedules WHERE id = ?", [id])?,
        };
        Ok(changed > 0)
    }
}
