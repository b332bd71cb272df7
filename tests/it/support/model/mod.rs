//! A model host that follows scripts and records what it is asked. It speaks Ollama's API and,
//! under `/v1`, the `OpenAI` one.

mod host;
mod reply;
mod request;
mod stream;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

pub use self::reply::{Gate, Reply, call, delegate, refuse, say, wait};
pub use self::request::Request;
use super::check::{Yaml, merge};
use super::server::Server;

/// The orchestrator of a new home.
pub const MAIN: &str = "main";
/// Any agent whose system prompt is not a `persona`, such as the built-in ones.
pub const UNNAMED: &str = "unnamed";

pub const MODEL: &str = "llama:8b";
pub const TINY: &str = "tiny:1b";
pub const VISION: &str = "eye:4b";

/// What every request for a summary is answered with.
pub const SUMMARY: &str = "They talked about llamas.";

type Habit = Box<dyn FnMut(&Request) -> Reply + Send>;

struct Installed {
    capabilities: Vec<&'static str>,
    trained_length: u64,
    /// Merged into what `/api/show` says.
    shown: Value,
}

#[derive(Default)]
struct Host {
    installed: BTreeMap<String, Installed>,
    /// The `num_ctx` of each model in memory.
    loaded: BTreeMap<String, u64>,
    reloads: usize,
    spills: bool,
    scripts: HashMap<String, VecDeque<Reply>>,
    habits: HashMap<String, Habit>,
    /// Every chat request that was not refused.
    requests: Vec<Request>,
    refusals: Vec<String>,
    /// The path and `Authorization` header of every request of any kind.
    hits: Vec<(String, String)>,
    /// Each is a few words that mean the same to an embedding model.
    topics: Vec<&'static str>,
    embedded: Vec<String>,
    most_at_once: usize,
    open: Vec<Request>,
}

/// The name under which an agent's decisions are scripted.
fn chooser(agent: &str) -> String {
    format!("{agent} choosing")
}

pub struct Model {
    host: Arc<Mutex<Host>>,
    server: Server,
}

impl Model {
    pub fn new() -> Self {
        let host = Arc::default();
        let model = Self {
            server: Server::new(host::router(Arc::clone(&host))),
            host,
        };
        model.install(MODEL, &["tools", "thinking"], 131_072);
        model.install(TINY, &["tools", "thinking"], 131_072);
        model.install(VISION, &["tools", "vision"], 131_072);
        model
    }

    /// The same routes are also served under `/proxied`.
    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn install(&self, name: &str, capabilities: &[&'static str], trained_length: u64) {
        let capabilities = [&["completion"], capabilities].concat();
        self.host().installed.insert(
            name.into(),
            Installed {
                capabilities,
                trained_length,
                shown: json!({}),
            },
        );
    }

    /// Changes what `/api/show` says of a model.
    pub fn describe(&self, name: &str, changes: impl Yaml) {
        merge(
            &mut self.host().installed.get_mut(name).unwrap().shown,
            changes.value(),
        );
    }

    /// From now on, reports that half of each loaded model is outside GPU memory.
    pub fn spill(&self) {
        self.host().spills = true;
    }

    /// Installs an embedding model, to which the words of each topic mean the same.
    pub fn install_embedder(&self, name: &str, topics: &[&'static str]) {
        self.install(name, &["embedding"], 512);
        self.host().topics = topics.to_vec();
    }

    /// Every text that was embedded.
    pub fn embedded(&self) -> Vec<String> {
        self.host().embedded.clone()
    }

    pub fn go_down(&self) {
        self.server.stop();
    }

    pub fn come_back(&self) {
        self.server.start();
    }

    /// Replaces the agent's next replies. When they run out it follows its habit, or says "Plain
    /// words from NAME."
    pub fn script(&self, agent: &str, replies: impl IntoIterator<Item = Reply>) {
        self.host()
            .scripts
            .insert(agent.into(), replies.into_iter().collect());
    }

    /// Sets how the agent replies when it has no script.
    pub fn habit(&self, agent: &str, habit: impl FnMut(&Request) -> Reply + Send + 'static) {
        self.host().habits.insert(agent.into(), Box::new(habit));
    }

    /// Replaces the agent's next replies to requests that are held to a schema. When they run out
    /// it follows its habit of choosing, or says what cannot be read.
    pub fn choose(&self, agent: &str, choices: impl IntoIterator<Item = Value>) {
        let replies = choices.into_iter().map(|choice| say(&choice.to_string()));
        self.script(&chooser(agent), replies);
    }

    pub fn habit_of_choosing(
        &self,
        agent: &str,
        habit: impl FnMut(&Request) -> Reply + Send + 'static,
    ) {
        self.habit(&chooser(agent), habit);
    }

    /// The requests that were held to a schema, without warm-ups.
    pub fn decisions(&self) -> Vec<Request> {
        self.matching(|request| request.is_decision() && !request.is_warm_up())
    }

    /// Every chat request, warm-ups and summaries included.
    pub fn all(&self) -> Vec<Request> {
        self.host().requests.clone()
    }

    /// The requests of all agents, without warm-ups, summaries and decisions.
    pub fn requests(&self) -> Vec<Request> {
        self.matching(Request::is_for_a_reply)
    }

    pub fn of(&self, agent: &str) -> Vec<Request> {
        self.matching(|request| request.agent == agent && request.is_for_a_reply())
    }

    #[track_caller]
    pub fn first(&self, agent: &str) -> Request {
        self.of(agent)
            .into_iter()
            .next()
            .unwrap_or_else(|| panic!("{agent} made no request"))
    }

    #[track_caller]
    pub fn last(&self, agent: &str) -> Request {
        self.of(agent)
            .pop()
            .unwrap_or_else(|| panic!("{agent} made no request"))
    }

    pub fn warm_ups(&self) -> Vec<Request> {
        self.matching(Request::is_warm_up)
    }

    pub fn summaries(&self) -> Vec<Request> {
        self.matching(Request::is_summary)
    }

    /// Whether any request held this text.
    pub fn heard(&self, text: &str) -> bool {
        self.host()
            .requests
            .iter()
            .any(|request| request.text.contains(text))
    }

    /// Empties the record of requests, which a long benchmark cannot afford to keep.
    pub fn forget(&self) {
        self.host().requests.clear();
    }

    /// The errors that Ollama itself would have given, as opposed to scripted ones.
    pub fn refusals(&self) -> Vec<String> {
        self.host().refusals.clone()
    }

    /// The path and `Authorization` header of every request of any kind.
    pub fn hits(&self) -> Vec<(String, String)> {
        self.host().hits.clone()
    }

    pub fn hit_count(&self) -> usize {
        self.host().hits.len()
    }

    pub fn loaded(&self) -> Vec<String> {
        self.host().loaded.keys().cloned().collect()
    }

    /// How often a model in memory was loaded again because `num_ctx` changed.
    pub fn reloads(&self) -> usize {
        self.host().reloads
    }

    /// The largest number of chat requests that were open together.
    pub fn most_at_once(&self) -> usize {
        self.host().most_at_once
    }

    fn matching(&self, keep: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.host()
            .requests
            .iter()
            .filter(|request| keep(request))
            .cloned()
            .collect()
    }

    fn host(&self) -> MutexGuard<'_, Host> {
        self.host
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}
