//! What an agent last did in this conversation, which a follow-up refers to.

use itertools::Itertools;

use super::known::Known;
use crate::{
    agent::agent_run::AgentRun,
    domain::{
        message::ToolCall,
        step::{self, CallOutcome},
        thing::Thing,
    },
    store::StoreError,
    util::text::terms,
};

/// A longer result is a list, and says nothing of which thing was meant.
const MAX_TELLING_RESULT_BYTES: usize = 300;
const MAX_THINGS: usize = 8;

/// An agent's last exchange.
#[derive(Default)]
pub struct Recent {
    /// Its task, as a guided model read it.
    pub message: String,
    pub answer: String,
    /// Those that worked.
    pub calls: Vec<ToolCall>,
    /// The calls' arguments and their short results, in lower case.
    touched: String,
}

impl Recent {
    pub async fn of(agent_run: &AgentRun) -> Result<Self, StoreError> {
        let agent = agent_run.agent().name.clone();
        let conversation = agent_run.context.turn.conversation;
        let read = agent_run.store().read(move |db| {
            let Some(last) = db.answers_of(&agent, conversation, 1)?.pop() else {
                return Ok(Self::default());
            };
            let steps = db.steps_of(last.run)?;
            let mut recent = Self {
                message: step::parts(&steps).iter().map(|part| &part.words).join(" "),
                answer: last.text,
                ..Self::default()
            };
            for (call, result) in step::finished_calls(&steps) {
                if result.outcome == CallOutcome::Worked {
                    let is_short = result.text.len() <= MAX_TELLING_RESULT_BYTES;
                    let text = if is_short { result.text.as_str() } else { "" };
                    recent.touched += &format!("{} {text}\n", call.arguments).to_lowercase();
                    recent.calls.push(call.clone());
                }
            }
            Ok(recent)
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
