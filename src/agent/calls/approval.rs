//! Asks an owner about a call, and waits for the verdict.

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    agent::agent_run::AgentRun,
    domain::{
        approval::{Question, Verdict},
        event::{EventKind, Wait},
        ids::{ApprovalId, MessageId, RunId},
        message::ToolCall,
        outbox::OutboxItem,
    },
    store::{self, Db, StoreError},
    tools::ToolError,
    util::time,
};

const APPROVAL_TIME: Duration = Duration::from_mins(5);

/// The plain question about a call of this run.
pub fn question(agent_run: &AgentRun, call: ToolCall, offer_always: bool) -> Question {
    let request = agent_run.request();
    Question {
        agent: agent_run.agent().name.clone(),
        requester: request.person.clone(),
        origin: request.place.address,
        call,
        target: None,
        wording: None,
        offer_always,
        expires: time::from_now(APPROVAL_TIME),
    }
}

/// Succeeds if an owner approves the call.
pub async fn require(agent_run: &AgentRun, question: Question) -> Result<(), ToolError> {
    match verdict(agent_run, question).await? {
        Verdict::Approve | Verdict::Always => Ok(()),
        Verdict::Deny => Err(ToolError::Denied(
            "This call needs an owner's approval, and was denied.",
        )),
        Verdict::Lapsed => Err(ToolError::Denied(
            "No owner approved this call in time, so it counts as denied.",
        )),
    }
}

/// Asks once, however often the run is resumed.
async fn verdict(agent_run: &AgentRun, question: Question) -> Result<Verdict, StoreError> {
    let store = agent_run.store();
    let run = agent_run.run.id;
    let message = agent_run.request().message;
    let (id, expires) = store
        .write(move |db| ask_once(db, run, &question, message))
        .await?;

    agent_run.emit_wait(Wait::Approval);
    let time_left = time::between(Timestamp::now(), expires);
    let answered = tokio::time::timeout(time_left, store.until(move |db| db.verdict(id))).await;
    agent_run.emit(EventKind::Thinking);
    match answered {
        Ok(verdict) => verdict,
        Err(_elapsed) => store.write(move |db| let_lapse(db, id)).await,
    }
}

/// The question's id, and when it lapses.
fn ask_once(
    db: &Db,
    run: RunId,
    question: &Question,
    reply_to: Option<MessageId>,
) -> store::Result<(ApprovalId, Timestamp)> {
    if let Some(earlier) = db.approval_for(run, &question.call.id)? {
        return Ok(earlier);
    }
    if question.address() != question.origin {
        let tool = &question.call.name;
        let text = format!("`{tool}` needs an owner's approval. I have asked.");
        db.post(question.origin, &OutboxItem::Notice { text, reply_to })?;
    }
    Ok((db.ask(run, question)?, question.expires))
}

/// An owner may have decided in the last moment.
fn let_lapse(db: &Db, id: ApprovalId) -> store::Result<Verdict> {
    db.decide(id, Verdict::Lapsed)?;
    Ok(db.verdict(id)?.unwrap_or(Verdict::Lapsed))
}
