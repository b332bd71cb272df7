//! What a follow-up refers to: the last exchange, with its handler and its things.

use itertools::Itertools;

use super::known::Known;
use crate::{
    agent::agent_run::AgentRun,
    config::ORCHESTRATOR,
    domain::{
        message::{PastMessage, ToolCall},
        reading::Kind,
        request::{Request, Turn},
        step::{self, CallOutcome},
        thing::Thing,
    },
    store::{self, Db, StoreError},
    util::text::{self, terms},
};

const MAX_MESSAGE_CHARACTERS: usize = 400;
const MAX_ANSWER_CHARACTERS: usize = 800;
/// So many remarks, such as thanks, may stand between a message and its follow-up.
const MAX_REMARKS_BETWEEN: u32 = 2;
/// A longer result is a list, and says nothing of which thing was meant.
const MAX_TELLING_RESULT_BYTES: usize = 300;
const MAX_THINGS: usize = 8;

/// A message, and what came of it.
#[derive(Clone, Default)]
pub struct LastExchange {
    pub message: String,
    pub answer: String,
    /// The subagent that last worked on it, or else its handler in a guided reading.
    pub handler: Option<String>,
    /// Those of one agent's that worked.
    pub calls: Vec<ToolCall>,
    /// The calls' arguments and their short results, in lower case.
    touched: String,
    is_remark: bool,
}

impl LastExchange {
    /// One that is still being worked on.
    pub fn under_way(message: &str, handler: Option<&str>) -> Self {
        Self {
            message: message.to_owned(),
            handler: handler.map(str::to_owned),
            ..Self::default()
        }
    }

    /// None for the first message, and for a run that is part of no conversation.
    pub async fn of(agent_run: &AgentRun) -> Result<Option<Self>, StoreError> {
        let Some(conversation) = agent_run.conversation() else {
            return Ok(None);
        };
        if let Some(replayed) = Self::in_history(agent_run.request()) {
            return Ok(Some(replayed));
        }
        let read = agent_run.store().read(move |db| {
            let turns = db
                .last_turns(conversation, MAX_REMARKS_BETWEEN + 1)?
                .into_iter();
            turns
                .map(|turn| Self::of_turn(db, turn))
                .collect::<store::Result<Vec<_>>>()
        });
        let newest_first = read.await?;
        let with_a_subject = newest_first.iter().find(|exchange| !exchange.is_remark);
        Ok(with_a_subject.or(newest_first.first()).cloned())
    }

    /// The last one that this run's own agent had in the conversation. Empty if it had none.
    pub async fn of_agent(agent_run: &AgentRun) -> Result<Self, StoreError> {
        let agent = agent_run.agent().name.clone();
        let conversation = agent_run.context.turn.conversation;
        let read = agent_run.store().read(move |db| {
            let Some(last) = db.answers_of(&agent, conversation, 1)?.pop() else {
                return Ok(Self::default());
            };
            let steps = db.steps_of(last.run)?;
            let mut exchange = Self {
                message: step::parts(&steps).iter().map(|part| &part.words).join(" "),
                answer: last.text,
                ..Self::default()
            };
            for (call, result) in step::finished_calls(&steps) {
                if result.outcome == CallOutcome::Worked {
                    let is_short = result.text.len() <= MAX_TELLING_RESULT_BYTES;
                    let text = if is_short { result.text.as_str() } else { "" };
                    exchange.touched += &format!("{} {text}\n", call.arguments).to_lowercase();
                    exchange.calls.push(call.clone());
                }
            }
            Ok(exchange)
        });
        read.await
    }

    /// The things that its calls named.
    pub fn touched<'a>(&self, known: &'a Known) -> Vec<&'a Thing> {
        named_in(&self.touched, known)
    }

    /// Those, or else the things that its answer named.
    pub fn things<'a>(&self, known: &'a Known) -> Vec<&'a Thing> {
        let touched = self.touched(known);
        if touched.is_empty() {
            named_in(&self.answer.to_lowercase(), known)
        } else {
            touched
        }
    }

    fn of_turn(db: &Db, turn: Turn) -> store::Result<Self> {
        let runs = db.runs_of(turn.id)?;
        let steps = match runs.first() {
            Some(own) => db.steps_of(own.id)?,
            None => Vec::new(),
        };
        let parts = step::parts(&steps);
        let subagent = runs
            .iter()
            .rfind(|run| run.depth == 1)
            .map(|run| run.agent.clone());
        let read_as = parts.last().map(|part| part.handler.clone());
        let asked = turn.request.agent.filter(|agent| agent != ORCHESTRATOR);
        let outcome = runs.first().and_then(|run| run.outcome.clone());
        Ok(Self {
            message: turn.request.text,
            answer: outcome.map(|outcome| outcome.text).unwrap_or_default(),
            handler: subagent.or(read_as).or(asked),
            is_remark: runs.len() == 1 && matches!(parts, [only] if only.kind == Kind::Remark),
            ..Self::default()
        })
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
                    PastMessage::Assistant { text },
                ] => Some(Self {
                    answer: text.clone(),
                    ..Self::under_way(message, None)
                }),
                _ => None,
            })
    }

    /// Unless it is marked as finished, a small model does it all over again.
    pub fn as_background(&self) -> String {
        let message = text::clip(&text::one_line(&self.message), MAX_MESSAGE_CHARACTERS);
        let answer = text::clip(&text::one_line(&self.answer), MAX_ANSWER_CHARACTERS);
        format!("(Before this I said \"{message}\", which is done, and you answered \"{answer}\")")
    }
}

fn named_in<'a>(text: &str, known: &'a Known) -> Vec<&'a Thing> {
    if text.is_empty() {
        return Vec::new();
    }
    let is_named = |thing: &&Thing| {
        let mut names = thing.id.iter().map(|(_, id)| id).chain([&thing.label]);
        names.any(|name| terms::stands_in(text, &name.to_lowercase()))
    };
    let named = known.things().filter(is_named);
    named
        .unique_by(|thing| (&thing.label, &thing.noun))
        .take(MAX_THINGS)
        .collect()
}
