//! What a handler must know of the conversation to understand a follow-up.

use super::ellipsis;
use crate::{
    agent::agent_run::AgentRun,
    config::Agent,
    domain::{message::PastMessage, request::Request},
    store::StoreError,
    util::text,
};

const MAX_MESSAGE_CHARACTERS: usize = 400;
const MAX_ANSWER_CHARACTERS: usize = 800;
const NO_WORDS: &str = "(No words, only what is attached.)";

/// The conversation's previous message, and what came of it.
pub struct LastExchange {
    pub message: String,
    pub answer: String,
    /// The last subagent that worked on it.
    pub subagent: Option<String>,
}

impl LastExchange {
    /// None for the first message, and for a run that is part of no conversation.
    pub async fn of(agent_run: &AgentRun) -> Result<Option<Self>, StoreError> {
        let Some(conversation) = agent_run.conversation() else {
            return Ok(None);
        };
        if let Some(replayed) = Self::in_history(agent_run.request()) {
            return Ok(Some(replayed));
        }
        let read = agent_run.store().read(move |db| {
            let Some(turn) = db.last_turn(conversation)? else {
                return Ok(None);
            };
            let runs = db.runs_of(turn.id)?;
            let outcome = runs.first().and_then(|run| run.outcome.clone());
            let subagent = runs.iter().rfind(|run| run.depth == 1);
            Ok(Some(Self {
                message: turn.request.text,
                answer: outcome.map(|outcome| outcome.text).unwrap_or_default(),
                subagent: subagent.map(|run| run.agent.clone()).or(turn.request.agent),
            }))
        });
        read.await
    }

    /// The last one among the messages that came with the request.
    fn in_history(request: &Request) -> Option<Self> {
        request
            .history
            .windows(2)
            .rev()
            .find_map(|pair| match pair {
                [
                    PastMessage::User { text: message, .. },
                    PastMessage::Assistant { text: answer },
                ] => Some(Self {
                    message: message.clone(),
                    answer: answer.clone(),
                    subagent: None,
                }),
                _ => None,
            })
    }

    fn was_for(&self, agent: &Agent) -> bool {
        self.subagent.as_ref() == Some(&agent.name)
    }

    /// Unless it is marked as finished, a small model does it all over again.
    pub fn as_background(&self) -> String {
        let message = text::clip(&text::one_line(&self.message), MAX_MESSAGE_CHARACTERS);
        let answer = text::clip(&text::one_line(&self.answer), MAX_ANSWER_CHARACTERS);
        format!("(Before this I said \"{message}\", which is done, and you answered \"{answer}\")")
    }
}

/// A subagent's task: the person's own words, with what it needs to understand them.
pub fn task(agent: &Agent, last_exchange: Option<&LastExchange>, words: &str) -> String {
    let mut lines = Vec::new();
    let carries_on = last_exchange.is_some_and(|last| last.was_for(agent));
    let knows_last_exchange = carries_on && agent.keeps_history;
    if !knows_last_exchange {
        lines.extend(last_exchange.map(LastExchange::as_background));
    }
    if words.trim().is_empty() {
        lines.push(NO_WORDS.to_owned());
    } else {
        lines.push(words.to_owned());
    }
    if carries_on {
        lines.extend(ellipsis::spelled_out(words));
    }
    lines.join("\n")
}
