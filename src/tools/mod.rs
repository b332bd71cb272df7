//! What a model can call, and the policy on who may. It knows nothing of the loop that calls it.

mod arguments;
pub mod asking;
mod bash;
mod calculate;
mod channel;
mod conversation_files;
pub mod documents;
mod edit;
pub mod excerpt;
pub mod guidance;
mod locate;
mod memory;
pub mod notes;
mod paths;
pub mod photo;
pub mod policy;
pub mod reach;
mod read;
pub mod remote;
pub mod schedule;
mod search;
pub mod signature;
mod skill;
mod spellings;
mod summarize;
pub mod table;
mod todo;
mod web;

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::guidance::{CallForm, Purpose};
pub use self::{
    arguments::spec_of,
    conversation_files::ConversationFiles,
    locate::{Located, Name, locate},
    spellings::respelled,
    web::search_web,
};
use crate::{
    config::{Agent, Config, DocumentFolder},
    documents::{Library, reader::Reader},
    domain::{
        effect::Effect,
        event::EventReporter,
        identity::Limits,
        message::ToolSpec,
        platform::Platform,
        request::{Request, Turn},
        step::{CallOutcome, Source},
        target::Target,
    },
    model::TokenBudget,
    skills::{Skill, Skills},
    store::{Store, StoreError},
    util::{logging, sandbox},
};

/// Something that a model can call.
#[async_trait]
pub trait Tool: Send + Sync {
    /// The name, description and schema that the model is shown.
    fn spec(&self) -> ToolSpec;

    /// What the call would do, for the policy to judge. An error refuses it without asking anyone.
    fn intent(&self, _call: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Read, ""))
    }

    /// The sort of message for which guided mode chooses it.
    fn purpose(&self) -> Option<&'static Purpose> {
        None
    }

    /// The ways in which a guided model may call it. None if only code does.
    fn forms(&self, whole: CallForm) -> Vec<CallForm> {
        vec![whole]
    }

    /// Whether its MCP server says that it changes nothing or, where a server says nothing, its
    /// name does. That guides choices and reports, and grants no right.
    fn seems_to_read(&self) -> bool {
        false
    }

    /// Whether a call that a restart has interrupted is simply made again.
    fn outlasts_a_restart(&self) -> bool {
        false
    }

    /// Carries out a call that the policy has allowed.
    async fn run(&self, call: &Call) -> ToolResult;
}

/// [`Tool::intent`] off the async thread, since it may follow a path onto a stalled disk.
pub async fn intent_of(tool: &Arc<dyn Tool>, call: &Call) -> Result<Intent, ToolError> {
    let (tool, call) = (tool.clone(), call.clone());
    crate::util::files::off_thread(move || tool.intent(&call)).await
}

/// What a call would do, and to what.
#[derive(Clone, Debug)]
pub struct Intent {
    pub effect: Effect,
    /// What a pattern such as `Bash(git *)` is matched against.
    pub target: Target,
    /// It takes something away, so even an owner is asked.
    pub removes: bool,
    /// Its server's settings let members make it unasked.
    pub is_open_to_members: bool,
}

impl Intent {
    pub fn new(effect: Effect, target: impl Into<Target>) -> Self {
        Self {
            effect,
            target: target.into(),
            removes: false,
            is_open_to_members: false,
        }
    }
}

/// What a call gives back to the model. Plain text converts into the output of a call that worked.
pub struct Output {
    pub text: String,
    pub outcome: CallOutcome,
    /// A sentence for the person that can stand as the whole answer.
    pub confirmation: Option<String>,
    /// The passages of documents that the text shows.
    pub sources: Vec<Source>,
    /// Saved among the conversation's files, and shown to a model that sees.
    pub images: Vec<PathBuf>,
    /// What a server sent, if the text puts it otherwise.
    pub sent: Option<String>,
    /// If the text is too long, it is summarised with an eye to this, and not shortened.
    pub summary_focus: Option<String>,
}

impl Output {
    pub fn new(outcome: CallOutcome, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            outcome,
            confirmation: None,
            sources: Vec::new(),
            images: Vec::new(),
            sent: None,
            summary_focus: None,
        }
    }

    /// The output of a call that worked, in words for the model and for the person.
    pub fn confirmed(text: impl Into<String>, confirmation: impl Into<String>) -> Self {
        Self {
            confirmation: Some(confirmation.into()),
            ..Self::from(text)
        }
    }
}

impl<T: Into<String>> From<T> for Output {
    fn from(text: T) -> Self {
        Self::new(CallOutcome::Worked, text)
    }
}

/// Why a call gave no output.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The model is told, and the run goes on. The text should say what to do next.
    #[error("{0}")]
    Tell(String),
    /// The tool does not exist, or the arguments do not fit it.
    #[error("{0}")]
    Invalid(String),
    /// The rules or an owner did not let it run, for this reason.
    #[error("{0}")]
    Denied(&'static str),
    /// The run cannot go on.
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

/// What [`Tool::run`] returns.
pub type ToolResult = Result<Output, ToolError>;

/// The run that a tool works for.
#[derive(Clone)]
pub struct Context {
    pub config: Arc<Config>,
    pub store: Store,
    pub library: Arc<Library>,
    pub turn: Turn,
    pub agent: Arc<Agent>,
    /// What its parent has handed over. None for the turn's own run.
    pub handed_over: Option<String>,
    pub conversation_files: ConversationFiles,
    pub platform: Option<Arc<dyn Platform>>,
    pub events: EventReporter,
}

impl Context {
    /// The words of the run's task.
    pub fn task(&self) -> &str {
        self.handed_over.as_ref().unwrap_or(&self.turn.request.text)
    }

    /// The text without any secret in it.
    pub fn mask(&self, text: &str) -> String {
        // The log also knows the tokens that were issued since the settings were read.
        logging::masked(&self.config.secrets.mask(text))
    }

    pub fn reader(&self) -> Reader {
        self.library.reader(&self.config)
    }

    pub fn may_leave_workspace(&self) -> bool {
        self.config.allow_traversal && self.turn.request.person.is_owner()
    }

    /// Whether an owner asks, and nobody else will see the answer.
    pub fn is_owner_alone(&self) -> bool {
        let Request { person, place, .. } = &self.turn.request;
        // A schedule file has an owner's rights, but may post to anyone's DM.
        let is_own_dm = place.is_dm() && person.on_discord().is_some();
        person.is_owner() && (is_own_dm || place.channel().is_none())
    }

    /// Records that the words of someone who is not an owner have come into view.
    pub async fn mark_shared(&self) -> Result<(), StoreError> {
        let turn = self.turn.id;
        self.store.write(move |db| db.mark_shared(turn)).await
    }
}

/// One call of a tool, with all that the tool needs to carry it out.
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
    /// The arguments, as the struct that the tool gave to [`spec_of`].
    pub fn parse<A: DeserializeOwned>(&self) -> Result<A, ToolError> {
        A::deserialize(&self.arguments)
            .map_err(|error| format!("The arguments cannot be used: {error}.").into())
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

/// The built-in tools that could work here, made afresh for one run. `all_skills` has the
/// preloaded ones too.
pub fn built_ins(
    config: &Config,
    agent: &Agent,
    loadable: &Skills,
    all_skills: Vec<Arc<Skill>>,
    in_channel: bool,
) -> Vec<Arc<dyn Tool>> {
    let mut tools: Vec<Arc<dyn Tool>> = vec![
        Arc::new(read::Read),
        Arc::new(search::Glob),
        Arc::new(search::Grep),
        Arc::new(edit::Write),
        Arc::new(edit::Edit),
    ];
    if !config.sandboxed || sandbox::probe().is_ok() {
        tools.push(Arc::new(bash::Bash::new(all_skills)));
    }
    if config
        .document_folders(agent)
        .iter()
        .any(DocumentFolder::exists)
    {
        tools.push(Arc::new(documents::SearchDocuments));
    }
    tools.push(Arc::new(todo::TodoWrite));
    if !loadable.is_empty() {
        tools.push(Arc::new(skill::LoadSkill(loadable.clone())));
    }
    tools.push(Arc::new(web::WebFetch));
    if config.searxng_url.is_some() {
        tools.push(Arc::new(web::WebSearch));
    }
    tools.push(Arc::new(memory::Remember));
    tools.push(Arc::new(memory::Recall));
    if in_channel {
        tools.push(Arc::new(channel::ReadChannel));
    }
    tools.push(Arc::new(channel::SendFile));
    tools.push(Arc::new(schedule::Scheduler));
    tools.push(Arc::new(table::QueryTable));
    tools.push(Arc::new(calculate::Calculate));
    tools.push(Arc::new(summarize::Summarize));
    tools
}
