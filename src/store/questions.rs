//! Questions that wait for a person's answer. Their turns let others go first meanwhile.

use jiff::Timestamp;

use super::{
    Change, Db, Result,
    sql::{Json, json},
};
use crate::domain::{
    asking::{OpenQuestion, Resolution},
    identity::Address,
    ids::{QuestionId, RunId, TurnId},
    outbox::OutboxItem,
    request::Mode,
};

impl Db<'_> {
    /// Records and posts the question, unless the run has asked it before. Returns when it lapses.
    pub fn pose(
        &self,
        run: RunId,
        turn: TurnId,
        key: &str,
        question: &OpenQuestion,
    ) -> Result<(QuestionId, Timestamp)> {
        let sql = "SELECT id, question FROM questions WHERE run = ? AND key = ?";
        let earlier = self.optional_row(sql, (run, key), |row| {
            Ok((row.get(0)?, json::<OpenQuestion>(row, 1)?.expires))
        })?;
        if let Some(earlier) = earlier {
            return Ok(earlier);
        }
        let sql =
            "INSERT INTO questions (run, turn, key, question) VALUES (?, ?, ?, ?) RETURNING id";
        let id = self.value(sql, (run, turn, key, Json(question)))?;
        self.post_question(id, question.clone(), None)?;
        Ok((id, question.expires))
    }

    pub fn turn_of_question(&self, id: QuestionId) -> Result<Option<TurnId>> {
        self.optional_value("SELECT turn FROM questions WHERE id = ?", [id])
    }

    /// None once it is resolved.
    pub fn unresolved(&self, id: QuestionId) -> Result<Option<OpenQuestion>> {
        let sql = "SELECT question FROM questions WHERE id = ? AND resolution IS NULL";
        self.optional_row(sql, [id], |row| json(row, 0))
    }

    /// None while it is open.
    pub fn resolution(&self, id: QuestionId) -> Result<Option<Resolution>> {
        self.row(
            "SELECT resolution FROM questions WHERE id = ?",
            [id],
            |row| json(row, 0),
        )
    }

    /// Only the first resolution counts.
    pub fn resolve(&self, id: QuestionId, resolution: Resolution) -> Result<()> {
        let Some(question) = self.unresolved(id)? else {
            return Ok(());
        };
        let sql = "UPDATE questions SET resolution = ? WHERE id = ?";
        self.execute(sql, (Json(&resolution), id))?;
        self.post_question(id, question, Some(resolution))
    }

    /// The turns at this address that wait for their person, who has not yet answered.
    pub fn parked_turns(&self, address: Address) -> Result<Vec<TurnId>> {
        let sql = "
            SELECT turn FROM questions JOIN turns ON turns.id = turn
            WHERE is_waiting AND resolution IS NULL AND address = ?";
        self.rows(sql, [Json(address)], |row| row.get(0))
    }

    /// Whether a turn that went ahead of this one is still at work.
    pub fn is_overtaken(&self, turn: TurnId, address: Address) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM turns
                WHERE address = ? AND state = 'running' AND id != ? AND mode != ?
                    AND id NOT IN (SELECT turn FROM questions WHERE is_waiting)
            )";
        self.value(sql, (Json(address), turn, Json(Mode::Background)))
    }

    /// Ends the wait, with the question lapsed if it was still open.
    pub fn stop_waiting(&self, id: QuestionId) -> Result<()> {
        self.resolve(id, Resolution::Lapsed)?;
        self.execute("UPDATE questions SET is_waiting = 0 WHERE id = ?", [id])
    }

    /// Ends the run's waits for the questions whose keys start like this.
    pub fn withdraw_questions(&self, run: RunId, key_start: &str) -> Result<()> {
        let sql = "SELECT id FROM questions WHERE run = ? AND is_waiting AND instr(key, ?) = 1";
        for id in self.rows(sql, (run, key_start), |row| row.get(0))? {
            self.stop_waiting(id)?;
        }
        Ok(())
    }

    fn post_question(
        &self,
        id: QuestionId,
        question: OpenQuestion,
        resolution: Option<Resolution>,
    ) -> Result<()> {
        let address = question.address;
        self.announce(Change::Work(address));
        self.post(
            address,
            &OutboxItem::Question {
                id,
                question,
                resolution,
            },
        )
    }
}
