//! All that has really been seen and done in a conversation. Calls and answers are held against it.

use super::{agent_run::AgentRun, team::toolset::Toolset};
use crate::{
    domain::{
        effect::Effect,
        message::PastMessage,
        step::{self, CallOutcome, CallResult, Step},
    },
    store::StoreError,
};

/// How many of the conversation's latest turns count.
const MAX_TURNS: u32 = 30;

/// The journals of a conversation's runs, subagents' too, and what people wrote in it.
pub struct Evidence {
    /// The steps of this run and of those below it.
    pub own: Vec<Step>,
    /// Those of every other run.
    pub others: Vec<Step>,
    /// What people wrote or attached.
    messages: Vec<String>,
}

impl Evidence {
    pub async fn gather(agent_run: &AgentRun) -> Result<Self, StoreError> {
        let run = agent_run.run.id;
        let conversation = agent_run.context.turn.conversation;
        let read = agent_run.store().read(move |db| {
            let requests = db.latest_requests(conversation, MAX_TURNS)?;
            // What a parent hands to a background run is a model's words.
            let of_people = requests.iter().filter(|request| request.chain.is_empty());
            Ok(Self {
                own: db.steps_from_run_down(run)?,
                others: db.steps_beside(run, conversation, MAX_TURNS)?,
                messages: of_people.map(|request| request.whole_text()).collect(),
            })
        });
        read.await
    }

    /// Leaves out this call's reply and what came after it, which its model had not seen.
    pub fn before_call(mut self, id: &str) -> Self {
        let makes_it = |step: &Step| {
            let mut calls = step.as_reply().into_iter().flat_map(|reply| &reply.calls);
            calls.any(|call| call.id == id)
        };
        let end = self.own.iter().position(makes_it);
        self.own.truncate(end.unwrap_or(self.own.len()));
        self
    }

    /// Whether this run was shown what a server, a file or a page says.
    pub fn has_looked(&self) -> bool {
        let brought_facts = |result: &CallResult| {
            let is_source = matches!(
                result.effect,
                Some(Effect::Read | Effect::Remote { .. } | Effect::Shell)
            );
            is_source && result.outcome == CallOutcome::Worked
        };
        let mut results = self.own.iter().filter_map(Step::as_result);
        step::read_sources(&self.own).next().is_some() || results.any(brought_facts)
    }

    /// This run's tasks as they were shown, with the time and the days that they mean.
    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.own.iter().flat_map(|step| match step {
            Step::Input { heading, text, .. } | Step::Joined { heading, text, .. } => {
                vec![heading.as_str(), text]
            }
            _ => Vec::new(),
        })
    }

    /// Every text that came from a person, a tool or the owner's files, and not from a model.
    pub fn texts<'a>(&'a self, toolset: &'a Toolset) -> impl Iterator<Item = &'a str> {
        let standing = toolset.sections.iter().map(|(_, text)| text);
        let written = self.messages.iter().chain(standing).map(String::as_str);
        written.chain(self.own.iter().chain(&self.others).flat_map(shown_by))
    }
}

fn shown_by(step: &Step) -> Vec<&str> {
    match step {
        Step::Notes { text, .. } | Step::Prefetched { text, .. } | Step::Briefing { text, .. } => {
            vec![text]
        }
        // A caller keeps no results, so its history is all that there is.
        Step::Replayed { messages } => messages.iter().map(PastMessage::text).collect(),
        Step::Finished(result) => {
            // An error may only repeat what the model had made up.
            let has_output = result.outcome == CallOutcome::Worked
                || result.outcome == CallOutcome::Failed && result.effect == Some(Effect::Shell);
            has_output
                .then_some(result.text.as_str())
                .into_iter()
                .collect()
        }
        _ => Vec::new(),
    }
}
