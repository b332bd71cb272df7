//! What a model can call, and the policy on who may. It knows nothing of the loop that calls it.

mod bash;
mod channel;
mod conversation_files;
mod edit;
mod html;
mod memory;
pub mod notes;
mod paths;
pub mod policy;
mod read;
mod remote;
pub mod sandbox;
pub mod schedule;
mod search;
mod skill;
mod todo;
mod web;
mod when;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

pub use self::{
    channel::{ChannelMessage, Platform, PlatformError},
    conversation_files::ConversationFiles,
    remote::Remote,
    web::search_web,
};
use crate::{
    config::{Agent, Config},
    domain::{
        effect::Effect, event::EventReporter, identity::Limits, message::ToolSpec, request::Turn,
        step::CallOutcome,
    },
    model::TokenBudget,
    skills::Skill,
    store::{Store, StoreError},
};

#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> ToolSpec;

    /// What the call would do, for the policy to judge. An error refuses it without asking anyone.
    fn intent(&self, _call: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Read, ""))
    }

    async fn run(&self, call: &Call) -> ToolResult;
}

#[derive(Clone, Debug)]
pub struct Intent {
    pub effect: Effect,
    /// What a pattern such as `Bash(git *)` is matched against.
    pub subject: String,
}

impl Intent {
    pub fn new(effect: Effect, subject: impl Into<String>) -> Self {
        Self {
            effect,
            subject: subject.into(),
        }
    }
}

pub struct Output {
    pub text: String,
    pub end: CallOutcome,
}

impl<T: Into<String>> From<T> for Output {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            end: CallOutcome::Worked,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The model is told, and the run goes on. The text should say what to do next.
    #[error("{0}")]
    Tell(String),
    #[error(transparent)]
    Fatal(#[from] StoreError),
}

impl From<String> for ToolError {
    fn from(text: String) -> Self {
        Self::Tell(text)
    }
}

impl From<&str> for ToolError {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

pub type ToolResult = Result<Output, ToolError>;

/// The run that a tool works for.
#[derive(Clone)]
pub struct Context {
    pub config: Arc<Config>,
    pub store: Store,
    pub turn: Turn,
    pub agent: Arc<Agent>,
    pub conversation_files: ConversationFiles,
    pub platform: Option<Arc<dyn Platform>>,
    pub events: EventReporter,
}

impl Context {
    pub fn may_leave_workspace(&self) -> bool {
        self.config.allow_traversal && self.turn.request.person.is_owner()
    }

    /// Records that the words of someone who is not an owner have come into view.
    pub async fn mark_shared(&self) -> Result<(), StoreError> {
        let turn = self.turn.id;
        self.store.write(move |db| db.mark_shared(turn)).await
    }
}

#[derive(Clone)]
pub struct Call {
    pub id: String,
    /// Already in the shape of the tool's schema.
    pub arguments: Value,
    pub context: Arc<Context>,
    /// A longer result is saved and shortened.
    pub budget: TokenBudget,
    pub limits: Limits,
}

impl Call {
    /// Empty if it was not given.
    pub fn text(&self, name: &str) -> &str {
        self.arguments[name].as_str().unwrap_or_default()
    }

    pub fn count(&self, name: &str) -> Option<usize> {
        let value = &self.arguments[name];
        value
            .as_u64()
            .or_else(|| value.as_str()?.parse().ok())?
            .try_into()
            .ok()
            .filter(|count| *count > 0)
    }

    /// Runs file work off the async threads.
    async fn blocking<T: Send + 'static>(
        &self,
        work: fn(&Self) -> Result<T, ToolError>,
    ) -> Result<T, ToolError> {
        let call = self.clone();
        tokio::task::spawn_blocking(move || work(&call))
            .await
            .map_err(|_| "The tool failed on this input.")?
    }
}

/// Each argument is `name`, with `#` in front for a whole number and `?` behind if it is optional.
pub fn spec(name: &str, description: &str, arguments: &[&str]) -> ToolSpec {
    let bare = |argument: &str| argument.trim_matches(['#', '?']).to_owned();
    let kind = |argument: &str| json!({"type": if argument.starts_with('#') { "integer" } else { "string" }});
    let properties: Value = arguments
        .iter()
        .map(|argument| (bare(argument), kind(argument)))
        .collect();
    let required: Value = arguments
        .iter()
        .filter(|argument| !argument.ends_with('?'))
        .map(|argument| bare(argument))
        .collect();
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters,
    }
}

/// The built-in tools that could work here, made afresh for one run.
pub fn built_ins(config: &Config, skills: &[Skill], in_discord: bool) -> Vec<Arc<dyn Tool>> {
    fn when(available: bool, tool: impl Tool + 'static) -> Option<Arc<dyn Tool>> {
        available.then(|| Arc::new(tool) as Arc<dyn Tool>)
    }
    let all = [
        when(true, read::Read),
        when(true, search::Glob),
        when(true, search::Grep),
        when(true, edit::Write),
        when(true, edit::Edit),
        when(
            !config.sandboxed || sandbox::probe().is_ok(),
            bash::Bash::default(),
        ),
        when(true, todo::TodoWrite),
        when(!skills.is_empty(), skill::LoadSkill(skills.to_vec())),
        when(true, web::WebFetch),
        when(config.searxng_url.is_some(), web::WebSearch),
        when(true, memory::Remember),
        when(true, memory::Recall),
        when(in_discord, channel::ReadChannel),
        when(true, channel::SendFile),
        when(true, schedule::Scheduler),
    ];
    all.into_iter().flatten().collect()
}
