//! One try at getting a run's next step from its model.

use serde_json::{Value, json};
use tracing::info;

use super::{
    connection::ModelConnection,
    repair::{self, Reading, ReplyParser},
    surroundings::Surroundings,
};
use crate::{
    agent::{
        agent_run::AgentRun,
        error::RunError,
        journal::Journal,
        moves,
        prompt::render::{self, History, PromptPrefix},
        task::Task,
        team::{registry::AgentRegistry, shortlist, toolset::Toolset},
    },
    config::Agent,
    domain::{
        event::EventKind,
        message::{Message, Prompt, ToolCall},
        request::Request,
        step::{Reply, Step},
    },
    model::{Completion, ModelError},
    tools,
    util::coerce,
};

/// More than this in one reply is a model stuck in a loop.
const MAX_CALLS: usize = 64;

/// What deciding a run's next step can draw on. The run itself is kept back, so that a decider
/// reaches no database, and writes nothing but the journal.
pub struct Attempt<'a> {
    agent_run: &'a AgentRun,
    pub agent: &'a Agent,
    pub team: &'a AgentRegistry,
    pub toolset: &'a Toolset,
    /// What the whole turn serves. The task may be only a part of it.
    pub request: &'a Request,
    pub task: &'a Task,
    pub journal: &'a Journal,
    pub surroundings: Surroundings<'a>,
    pub connection: ModelConnection<'a>,
}

/// A reply that cannot be used.
#[derive(Debug, PartialEq, Eq)]
pub enum Slip {
    Empty,
    MalformedCall,
    /// The length limit ended the reply among its calls.
    CutOffCall,
    /// The host could not pass it on, for this reason.
    Garbled(String),
    /// What should have been a choice cannot be read as one.
    NoChoice,
}

/// What came of asking the model.
pub enum Said<T> {
    Usable(T),
    Slip(Slip),
}

impl<'a> Attempt<'a> {
    pub fn new(
        agent_run: &'a AgentRun,
        toolset: &'a Toolset,
        journal: &'a Journal,
        task: &'a Task,
        connection: ModelConnection<'a>,
    ) -> Self {
        Self {
            agent_run,
            agent: agent_run.agent(),
            team: &agent_run.registry,
            toolset,
            request: agent_run.request(),
            task,
            journal,
            surroundings: Surroundings::of(agent_run),
            connection,
        }
    }

    /// Whether its messages may be mere talk, so that each needs a handler.
    pub fn routes(&self) -> bool {
        self.agent_run.routes()
    }

    /// Whether it answers a job or an alert, which need not have an answer.
    pub fn may_stay_quiet(&self) -> bool {
        self.agent_run.may_stay_quiet()
    }

    /// The text without any secret in it.
    pub fn mask(&self, text: &str) -> String {
        self.agent_run.mask(text)
    }

    /// Takes back what people have seen of a reply as it came.
    pub fn withdraw_shown_text(&self) {
        if self.agent_run.streams {
            self.agent_run.emit(EventKind::TextDiscarded);
        }
    }

    pub fn report_false_claim(&self) {
        info!(
            "The model of {} claimed what was not done.",
            self.agent.name
        );
        self.agent_run.emit(EventKind::FalseClaim);
        self.withdraw_shown_text();
    }

    /// The journal, after this prefix.
    pub fn prompt(&self, prefix: &PromptPrefix) -> Prompt {
        render::build(prefix, &History::of(&self.journal.entries()))
    }

    /// Whether a reply with calls would still leave a turn for the answer.
    pub fn has_turns_for_a_call(&self) -> bool {
        moves::turns_used(&self.journal.own_steps()) + 1 < self.agent.max_turns
    }

    /// Asks for a reply in the model's own words. People may watch it come.
    pub async fn reply_to(&self, prompt: &Prompt) -> Result<Said<Reply>, RunError> {
        let mut stream = TextStream::new(self.agent_run);
        let sent = self
            .connection
            .send(prompt, &mut |chunk| stream.push(chunk))
            .await;
        let completion = match sent {
            Err(RunError::Model(ModelError::Garbled(why))) => {
                return Ok(Said::Slip(Slip::Garbled(why)));
            }
            sent => sent?,
        };
        let is_tool = |name: &str| {
            let is_listed = prompt.tools.iter().any(|spec| spec.name == name);
            is_listed
                || !prompt.tools.is_empty() && self.toolset.knows(self.toolset.real_name(name))
        };
        let reading = stream
            .parser
            .finish(is_tool, |markup| was_sent(prompt, markup));
        self.read(reading, completion)
    }

    fn read(&self, reading: Reading, completion: Completion) -> Result<Said<Reply>, RunError> {
        let (text, calls) = match reading {
            Reading::Calls(text, written) if completion.calls.is_empty() => {
                self.agent_run.emit(EventKind::Repaired);
                (text, written)
            }
            Reading::Broken(_) if completion.calls.is_empty() => {
                return Ok(Said::Slip(Slip::MalformedCall));
            }
            Reading::Text(text) | Reading::Calls(text, _) | Reading::Broken(text) => {
                (text, completion.calls)
            }
        };
        // Some parsers close an unfinished call and deliver it, with half a file as its argument.
        if completion.cut_off && !calls.is_empty() {
            return Ok(Said::Slip(Slip::CutOffCall));
        }
        if text.is_empty() && calls.is_empty() {
            let has_thought = !completion.thinking.is_empty() || !completion.text.trim().is_empty();
            if completion.cut_off && has_thought {
                return Err(self.thought_too_long());
            }
            // Ollama swallows a call to a tool that is not on offer, which looks just like this.
            return Ok(Said::Slip(Slip::Empty));
        }

        let mut reply = Reply::answer(self.agent_run.mask(&repair::restore(&text)));
        reply.cut_off = completion.cut_off;
        if !calls.is_empty() {
            let calls = calls.into_iter().take(MAX_CALLS);
            reply.calls = calls.map(|call| self.fit_to_store(call)).collect();
            reply.thinking = self.agent_run.mask(&completion.thinking);
        }
        Ok(Said::Usable(reply))
    }

    fn thought_too_long(&self) -> RunError {
        RunError::Other(format!(
            "The model {} used all the room for its reply on thinking, and never answered. Raise \
             `context_window` or its length limit, or lower `think`.",
            self.connection.model.name
        ))
    }

    /// The call without secrets, and in a shape that every host takes back.
    pub fn fit_to_store(&self, call: ToolCall) -> ToolCall {
        let call = shortlist::unwrapped(with_an_object(call));
        let ToolCall {
            id,
            name,
            mut arguments,
        } = with_an_object(call);
        coerce::each_text(&mut arguments, &mut |text| *text = repair::restore(text));
        self.agent_run.config().secrets.mask_json(&mut arguments);
        tools::respelled(ToolCall {
            id,
            name: self.agent_run.mask(self.toolset.real_name(&name)),
            arguments,
        })
    }

    /// The step that tells the model of its slip, and then gives it this advice. A guided choice
    /// needs none, since its schema says it all.
    pub fn correction(&self, slip: &Slip, advice: &str) -> Step {
        let (cause, told) = match slip {
            Slip::Empty => ("an empty reply", "Your reply was empty."),
            Slip::MalformedCall => (
                "a malformed call",
                "That was not a valid tool call, so nothing ran.",
            ),
            Slip::CutOffCall => (
                "a call that was cut off",
                "Your reply was too long and was cut off, so nothing ran. Do it in smaller steps.",
            ),
            Slip::Garbled(why) => (why.as_str(), "Your reply broke off."),
            Slip::NoChoice => (
                "a choice that cannot be read",
                "That was not a valid choice.",
            ),
        };
        info!("The model of {} slipped: {cause}", self.agent.name);
        self.agent_run.emit(EventKind::Repaired);
        let text = format!("{told} {advice}").trim_end().to_owned();
        Step::Correction {
            text,
            is_of_a_choice: advice.is_empty(),
        }
    }
}

/// Replaying anything but an object would fail every later request.
fn with_an_object(call: ToolCall) -> ToolCall {
    let arguments = match call.arguments {
        Value::String(text) => serde_json::from_str(&text).unwrap_or_default(),
        other => other,
    };
    ToolCall {
        id: call.id,
        name: call.name.trim().trim_start_matches("functions.").to_owned(),
        arguments: if arguments.is_object() {
            arguments
        } else {
            json!({})
        },
    }
}

/// Whether this markup came from a person or a tool, and so is only being quoted.
fn was_sent(prompt: &Prompt, markup: &str) -> bool {
    let markup = repair::defuse(markup);
    prompt.messages.iter().any(|message| match message {
        Message::User { text, .. } | Message::Tool { text, .. } => text.contains(&markup),
        Message::System(_) | Message::Assistant(_) | Message::Calls { .. } => false,
    })
}

/// Shows a reply as it comes, without markup or secrets.
struct TextStream<'a> {
    agent_run: &'a AgentRun,
    parser: ReplyParser,
    /// What may yet turn out to be the start of a secret.
    held_back: String,
    has_shown_text: bool,
}

impl<'a> TextStream<'a> {
    fn new(agent_run: &'a AgentRun) -> Self {
        Self {
            agent_run,
            parser: ReplyParser::default(),
            held_back: String::new(),
            has_shown_text: false,
        }
    }

    fn push(&mut self, chunk: &str) {
        let shown = self.parser.push(chunk);
        if shown.start_over {
            self.held_back.clear();
            self.has_shown_text = false;
        }
        self.held_back.push_str(&shown.text);
        let text = self.agent_run.config().secrets.release(&mut self.held_back);
        if !self.agent_run.streams || text.is_empty() {
            return;
        }
        // What an earlier reply showed stays up until there is something to replace it.
        if !self.has_shown_text {
            self.has_shown_text = true;
            self.agent_run.emit(EventKind::TextDiscarded);
        }
        self.agent_run.emit(EventKind::Text(text));
    }
}
