//! The public Rust API: a third front end, beside Discord and the terminal.

use std::{fmt, path::Path};

use parking_lot::Mutex;

use crate::{
    config::{AgentDefinition, Config, SettingsError},
    domain::{approval::Verdict, event::Event},
    engine::{Answer, EngineHandle},
    util::listeners::Subscription,
};

/// A home's settings, read and checked.
#[derive(Clone, Debug)]
pub struct Settings(Config);

impl Settings {
    /// Reads a `settings.yaml` and the home around it.
    ///
    /// # Errors
    /// If anything in it is wrong. The error lists every problem.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, SettingsError> {
        Config::load(file.as_ref(), Vec::new()).map(Self)
    }

    /// Adds a subagent, in place of any of the same name in the files.
    ///
    /// # Errors
    /// If the definition is wrong, or the files have become so.
    pub fn with_agent(mut self, agent: AgentDefinition) -> Result<Self, SettingsError> {
        self.0.from_rust.push(agent);
        Config::load(&self.0.file, self.0.from_rust).map(Self)
    }
}

/// The agents of one home, ready to be asked with an owner's rights. It needs a Tokio runtime.
///
/// Calls that need approval are denied; `permissions` in the settings can allow them.
pub struct Runtime {
    engine: EngineHandle,
    /// Listeners stay for as long as the runtime.
    subscriptions: Mutex<Vec<Subscription>>,
}

/// A request could not be made or stored. A model that fails gives an [`Answer`] that says so.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Runtime {
    /// Opens the home's database.
    ///
    /// # Errors
    /// If the database is damaged, too new or cannot be written.
    pub async fn start(settings: Settings) -> Result<Self, Error> {
        match EngineHandle::start(settings.0).await {
            Ok(engine) => Ok(Self {
                engine,
                subscriptions: Mutex::default(),
            }),
            Err(error) => Err(Error(error.to_string())),
        }
    }

    /// Calls `listener` with every later event, in order. It must not block, nor add a listener.
    pub fn on_event(&self, listener: impl Fn(&Event) + Send + Sync + 'static) {
        let subscription = self.engine.subscribe(listener);
        self.subscriptions.lock().push(subscription);
    }

    /// Asks the orchestrator, in a fresh conversation. Dropping the future stops the work.
    ///
    /// # Errors
    /// If the prompt is empty or over 10 MiB, or the database fails.
    pub async fn ask(&self, prompt: &str) -> Result<Answer, Error> {
        self.converse(None, prompt).await
    }

    /// Asks one subagent directly.
    ///
    /// # Errors
    /// As [`ask`](Self::ask), and if there is no such agent.
    pub async fn ask_agent(&self, agent: &str, prompt: &str) -> Result<Answer, Error> {
        self.converse(Some(agent), prompt).await
    }

    /// Ends all work, and waits until every MCP server has stopped.
    pub async fn shutdown(self) {
        self.engine.stop().await;
    }

    async fn converse(&self, agent: Option<&str>, prompt: &str) -> Result<Answer, Error> {
        let request = self.engine.local_request(agent, prompt).map_err(Error)?;
        let answer = self.engine.converse(request, Verdict::Deny, |_| ()).await;
        answer.map_err(Error)
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.engine.abandon();
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Runtime")
            .field(&self.engine.config().file)
            .finish()
    }
}
