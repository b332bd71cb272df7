//! Finds what came of a schedule. Each query spells its conditions as its index does.

use jiff::Timestamp;

use super::{
    Db, Result,
    sql::{Json, Time},
};
use crate::domain::{
    identity::{Address, PersonId},
    ids::TurnId,
    request::Request,
};

impl Db<'_> {
    /// The time that the schedule last moved on from.
    pub fn last_due(&self, schedule: i64) -> Result<Option<Timestamp>> {
        let sql = "SELECT last_due FROM schedules WHERE id = ? AND last_due IS NOT NULL";
        let due = self.optional_value(sql, [schedule])?;
        Ok(due.map(|Time(time)| time))
    }

    /// It holds until the schedule is next due.
    pub fn mark_skipped(&self, schedule: i64, why: &str) -> Result<()> {
        self.execute(
            "UPDATE schedules SET skipped = ? WHERE id = ?",
            (why, schedule),
        )
    }

    /// None unless the job that was last due did not begin.
    pub fn why_skipped(&self, schedule: i64) -> Result<Option<String>> {
        let sql = "SELECT skipped FROM schedules WHERE id = ? AND skipped IS NOT NULL";
        self.optional_value(sql, [schedule])
    }

    /// Whether one of the schedule's reminders is still to be delivered there.
    pub fn is_reminder_in_outbox(&self, schedule: i64, address: Address) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM outbox WHERE address = ? AND mail ->> 'schedule' = ?)";
        self.value(sql, (Json(address), schedule))
    }

    /// Whether the same job is still waiting or at work.
    pub fn is_job_open(&self, job: &Request) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM turns INDEXED BY jobs_open
                WHERE state IN ('queued', 'running') AND is_job
                    AND address = ? AND request ->> '$.person.name' = ? AND request ->> 'text' = ?
                    AND user = ? AND request ->> 'agent' IS ?
            )";
        let address = Json(job.place.address);
        let params = (
            address,
            &job.person.name,
            &job.text,
            job.person.id,
            &job.agent,
        );
        self.value(sql, params)
    }

    /// The latest turn of the job in this file, whatever its prompt was then.
    pub fn last_turn_of_file(&self, name: &str) -> Result<Option<TurnId>> {
        let sql = "
            SELECT id FROM turns INDEXED BY job_turns_by_name
            WHERE request ->> '$.limits.scheduled' AND json_array_length(request, '$.chain') = 0
                AND user = ? AND request ->> '$.person.name' = ?
            ORDER BY id DESC LIMIT 1";
        self.optional_value(sql, (PersonId::Local, name))
    }

    /// The latest turn of a job that was made in a conversation.
    pub fn last_turn_of_job(
        &self,
        person: PersonId,
        address: Address,
        text: &str,
    ) -> Result<Option<TurnId>> {
        let sql = "
            SELECT id FROM turns INDEXED BY job_turns_by_text
            WHERE request ->> '$.limits.scheduled' AND json_array_length(request, '$.chain') = 0
                AND user = ?1 AND address = ?2
                AND substr(request ->> 'text', 1, 80) = substr(?3, 1, 80)
                AND request ->> 'text' = ?3
            ORDER BY id DESC LIMIT 1";
        self.optional_value(sql, (person, Json(address), text))
    }
}
