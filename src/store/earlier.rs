//! Earlier answers that a new run follows on from.

use jiff::Timestamp;
use rusqlite::Row;

use super::{
    Db, Result,
    sql::{Json, timestamp},
};
use crate::domain::{
    request::Request,
    run::{NO_REPLY, Status},
};

/// What a run that has ended answered.
pub struct EarlierAnswer {
    pub text: String,
    pub at: Timestamp,
    /// Its turn had the words of someone who is not an owner.
    pub shared: bool,
}

fn read_answer(row: &Row) -> Result<EarlierAnswer> {
    Ok(EarlierAnswer {
        text: row.get(0)?,
        at: timestamp(row, 1)?,
        shared: row.get(2)?,
    })
}

impl Db<'_> {
    /// The latest answer that was posted for the same job.
    pub fn last_answer_to(&self, job: &Request) -> Result<Option<EarlierAnswer>> {
        let sql = "
            SELECT answer, ended, shared FROM turns JOIN runs ON turn = turns.id AND depth = 0
            WHERE user = ? AND address = ? AND state = 'ended' AND status = ? AND answer != ?
                AND request ->> '$.limits.scheduled'
                AND request ->> '$.person.name' = ? AND request ->> 'text' = ?
            ORDER BY created DESC LIMIT 1";
        let params = (
            job.person.id,
            Json(job.place.address),
            Json(Status::Done),
            NO_REPLY,
            &job.person.name,
            &job.text,
        );
        self.optional_row(sql, params, read_answer)
    }
}
