//! Calls that wait for an owner's word.

use jiff::Timestamp;

use super::{
    Db, Result,
    sql::{Json, json},
};
use crate::domain::{
    approval::{Question, Verdict},
    ids::{ApprovalId, RunId},
    outbox::OutboxItem,
};

impl Db<'_> {
    /// The approval that was asked for this call, and when it lapses.
    pub fn approval_for(&self, run: RunId, call: &str) -> Result<Option<(ApprovalId, Timestamp)>> {
        let sql = "SELECT id, question FROM approvals WHERE run = ? AND call = ?";
        Ok(self
            .rows(sql, (run, call), |row| {
                Ok((row.get(0)?, json::<Question>(row, 1)?.expires))
            })?
            .pop())
    }

    pub fn ask(&self, run: RunId, question: &Question) -> Result<ApprovalId> {
        let sql = "INSERT INTO approvals (run, call, question) VALUES (?, ?, ?) RETURNING id";
        let id = self.value(sql, (run, &question.call.id, Json(question)))?;
        self.post(
            question.address(),
            &OutboxItem::Approval {
                id,
                question: question.clone(),
                verdict: None,
            },
        )?;
        Ok(id)
    }

    pub fn verdict(&self, id: ApprovalId) -> Result<Option<Verdict>> {
        Ok(self
            .value::<Json<_>>("SELECT verdict FROM approvals WHERE id = ?", [id])?
            .0)
    }

    /// Records the first verdict, and returns the question if this was it.
    pub fn decide(&self, id: ApprovalId, verdict: Verdict) -> Result<Option<Question>> {
        let open = self.maybe::<Json<Question>>(
            "SELECT question FROM approvals WHERE id = ? AND verdict IS NULL",
            [id],
        )?;
        let Some(Json(question)) = open else {
            return Ok(None);
        };
        let verdict = match verdict {
            _ if Timestamp::now() > question.expires => Verdict::Lapsed,
            Verdict::Always if !question.offer_always => Verdict::Approve,
            verdict => verdict,
        };
        self.run(
            "UPDATE approvals SET verdict = ? WHERE id = ?",
            (Json(verdict), id),
        )?;
        if verdict == Verdict::Always {
            self.grant(question.requester.id, &question.call.name)?;
        }
        self.post(
            question.address(),
            &OutboxItem::Approval {
                id,
                question: question.clone(),
                verdict: Some(verdict),
            },
        )?;
        Ok(Some(question))
    }

    pub(super) fn withdraw_approvals(&self, run: RunId) -> Result<()> {
        let open = self.rows(
            "SELECT id FROM approvals WHERE run = ? AND verdict IS NULL",
            [run],
            |row| row.get(0),
        )?;
        open.into_iter()
            .try_for_each(|id| self.decide(id, Verdict::Lapsed).map(drop))
    }
}
