//! Calls that wait for an owner's word.

use jiff::Timestamp;

use super::{
    Db, Result,
    sql::{Json, json},
};
use crate::domain::{
    approval::{Question, Verdict},
    ids::{ApprovalId, RunId, TurnId},
    outbox::OutboxItem,
};

impl Db<'_> {
    /// The approval that was asked for this call, and when it lapses.
    pub fn approval_for(&self, run: RunId, call: &str) -> Result<Option<(ApprovalId, Timestamp)>> {
        let sql = "SELECT id, question FROM approvals WHERE run = ? AND call = ?";
        self.optional_row(sql, (run, call), |row| {
            let question: Question = json(row, 1)?;
            Ok((row.get(0)?, question.expires))
        })
    }

    /// Records the question and posts it.
    pub fn ask(&self, run: RunId, question: &Question) -> Result<ApprovalId> {
        let sql = "INSERT INTO approvals (run, call, question) VALUES (?, ?, ?) RETURNING id";
        let id = self.value(sql, (run, &question.call.id, Json(question)))?;
        self.post_approval(id, question, None)?;
        Ok(id)
    }

    pub fn turn_of_approval(&self, id: ApprovalId) -> Result<Option<TurnId>> {
        let sql = "SELECT turn FROM approvals JOIN runs ON runs.id = run WHERE approvals.id = ?";
        self.optional_value(sql, [id])
    }

    /// None while the question is open.
    pub fn verdict(&self, id: ApprovalId) -> Result<Option<Verdict>> {
        let sql = "SELECT verdict FROM approvals WHERE id = ?";
        self.row(sql, [id], |row| json(row, 0))
    }

    /// Records the first verdict, and returns the question if this was it.
    pub fn decide(&self, id: ApprovalId, verdict: Verdict) -> Result<Option<Question>> {
        let Some(question) = self.open_question(id)? else {
            return Ok(None);
        };
        let verdict = if Timestamp::now() > question.expires {
            Verdict::Lapsed
        } else if verdict == Verdict::Always && !question.offer_always {
            Verdict::Approve
        } else {
            verdict
        };
        let sql = "UPDATE approvals SET verdict = ? WHERE id = ?";
        self.execute(sql, (Json(verdict), id))?;
        if verdict == Verdict::Always {
            self.grant(question.requester.id, &question.call.name)?;
        }
        self.post_approval(id, &question, Some(verdict))?;
        Ok(Some(question))
    }

    pub(super) fn withdraw_approvals(&self, run: RunId) -> Result<()> {
        let sql = "SELECT id FROM approvals WHERE run = ? AND verdict IS NULL";
        for id in self.rows(sql, [run], |row| row.get(0))? {
            self.decide(id, Verdict::Lapsed)?;
        }
        Ok(())
    }

    fn open_question(&self, id: ApprovalId) -> Result<Option<Question>> {
        let sql = "SELECT question FROM approvals WHERE id = ? AND verdict IS NULL";
        self.optional_row(sql, [id], |row| json(row, 0))
    }

    fn post_approval(
        &self,
        id: ApprovalId,
        question: &Question,
        verdict: Option<Verdict>,
    ) -> Result<()> {
        let item = OutboxItem::Approval {
            id,
            question: Box::new(question.clone()),
            verdict,
        };
        self.post(question.address(), &item)
    }
}
