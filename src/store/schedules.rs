//! Reminders and jobs, each with its next firing.

use jiff::Timestamp;

use super::{
    Change, Db, Result,
    sql::{Json, Time, json},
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
                next: row.get::<_, Time>(1)?.0,
                schedule: json(row, 2)?,
            })
        })
    }

    pub fn next_firing(&self) -> Result<Option<Timestamp>> {
        Ok(self
            .value::<Option<Time>>("SELECT min(next) FROM schedules", [])?
            .map(|time| time.0))
    }

    pub fn add_schedule(&self, next: Timestamp, schedule: &Schedule) -> Result<i64> {
        self.announce(Change::Schedules);
        self.value(
            "INSERT INTO schedules (next, entry) VALUES (?, ?) RETURNING id",
            (Time(next), Json(schedule)),
        )
    }

    /// Moves it to `next`, or with None removes it. Returns false if it is gone.
    pub fn reschedule(&self, id: i64, next: Option<Timestamp>) -> Result<bool> {
        let changed = match next {
            Some(next) => self.run(
                "UPDATE schedules SET next = ? WHERE id = ?",
                (Time(next), id),
            )?,
            None => self.run("DELETE FROM schedules WHERE id = ?", [id])?,
        };
        Ok(changed > 0)
    }
}
