//! Earlier answers that a new run follows on from.

use jiff::Timestamp;
use rusqlite::Row;

use super::{
    Db, Result,
    sql::{Json, timestamp},
};
use crate::domain::{
    ids::{ConversationId, RunId},
    request::Request,
    run::{NO_REPLY, Status},
};

/// What a run that has ended answered.
pub struct EarlierAnswer {
    pub run: RunId,
    pub text: String,
    pub at: Timestamp,
    /// Its turn had the words of someone who is not an owner.
    pub shared: bool,
}

fn read_answer(row: &Row) -> Result<EarlierAnswer> {
    Ok(EarlierAnswer {
        run: row.get(0)?,
        text: row.get(1)?,
        at: timestamp(row, 2)?,
        shared: row.get(3)?,
    })
}

impl Db<'_> {
    /// The latest answer that was posted for the same job.
    pub fn last_answer_to(&self, job: &Request) -> Result<Option<EarlierAnswer>> {
        let sql = "
            SELECT runs.id, answer, ended, shared
            FROM turns JOIN runs ON turn = turns.id AND depth = 0
            WHERE user = ? AND address = ? AND state = 'ended' AND status = ? AND answer != ?
                AND request ->> '$.limits.scheduled' AND undelivered IS NULL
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

    /// What the agent has answered in the turns of a conversation that still stand, newest first.
    /// A job or alert that stayed quiet has left nothing to follow on from.
    pub fn answers_of(
        &self,
        agent: &str,
        conversation: ConversationId,
        most: u32,
    ) -> Result<Vec<EarlierAnswer>> {
        let sql = "
            SELECT runs.id, answer, ended, shared FROM turns JOIN runs ON turn = turns.id
            WHERE conversation = ? AND state != 'undone'
                AND NOT (request ->> '$.limits.scheduled' AND state = 'ended' AND news IS NULL)
                AND agent = ? AND status IN (?, ?) AND answer != ?
            ORDER BY turns.id DESC, runs.id DESC LIMIT ?";
        let [done, partial] = [Status::Done, Status::Partial].map(Json);
        let params = (conversation, agent, done, partial, NO_REPLY, most);
        self.rows(sql, params, read_answer)
    }
}
