//! One chat request, as the model saw it.

use std::fmt::Write;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde_json::Value;

use super::UNNAMED;
use crate::support::check::{items, text};

#[derive(Clone)]
pub struct Request(Arc<Record>);

pub struct Record {
    pub agent: String,
    pub body: Value,
    /// The whole prompt as a chat template lays it out: the system message, the tools, the turns.
    pub text: String,
    pub arrived: Instant,
    pub first_token: OnceLock<Instant>,
    /// The reply as the server's cache holds it, or `None` if the client hung up first.
    pub(super) outcome: OnceLock<Option<String>>,
}

impl Deref for Request {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.0
    }
}

impl Request {
    pub(super) fn new(body: Value, arrived: Instant) -> Self {
        let (system, turns) =
            items(&body["messages"]).split_at(usize::from(body["messages"][0]["role"] == "system"));
        let mut prompt: String = system.iter().map(render).collect();
        let agent = prompt
            .split_once("Your name is ")
            .and_then(|(_, rest)| rest.split_once('.'));
        let agent = agent.map_or(UNNAMED, |(name, _)| name).to_owned();
        for tool in items(&body["tools"]) {
            writeln!(prompt, "{tool}").unwrap();
        }
        prompt.extend(turns.iter().map(render));
        Self(Arc::new(Record {
            agent,
            body,
            text: prompt,
            arrived,
            first_token: OnceLock::new(),
            outcome: OnceLock::new(),
        }))
    }

    pub fn model(&self) -> &str {
        text(&self.body["model"])
    }

    /// `num_ctx`, or Ollama's default.
    pub fn window(&self) -> u64 {
        self.body["options"]["num_ctx"].as_u64().unwrap_or(4096)
    }

    /// The prompt tokens that the host counts and reports.
    pub fn tokens(&self) -> u64 {
        self.text.len() as u64 / 4
    }

    pub fn messages(&self) -> &[Value] {
        items(&self.body["messages"])
    }

    pub fn system(&self) -> String {
        self.said_by("system").concat()
    }

    /// The tool results, oldest first.
    pub fn results(&self) -> Vec<String> {
        self.said_by("tool")
    }

    pub fn said_by(&self, role: &str) -> Vec<String> {
        self.messages()
            .iter()
            .filter(|message| message["role"] == role)
            .map(content)
            .collect()
    }

    /// Everything since the model last spoke.
    pub fn news(&self) -> String {
        let is_news = |message: &&Value| message["role"] == "user" || message["role"] == "tool";
        let mut news: Vec<_> = self
            .messages()
            .iter()
            .rev()
            .take_while(is_news)
            .map(content)
            .collect();
        news.reverse();
        news.join("\n")
    }

    /// The names of the tools on offer, sorted.
    pub fn tools(&self) -> Vec<&str> {
        let mut names: Vec<_> = items(&self.body["tools"])
            .iter()
            .map(|tool| text(&tool["function"]["name"]))
            .collect();
        names.sort_unstable();
        names
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools().contains(&tool)
    }

    /// A tool's `description` and `parameters`.
    #[track_caller]
    pub fn tool(&self, name: &str) -> &Value {
        let mut functions = items(&self.body["tools"])
            .iter()
            .map(|tool| &tool["function"]);
        functions
            .find(|function| function["name"] == name)
            .unwrap_or_else(|| panic!("{name} is not on offer"))
    }

    pub fn images(&self) -> Vec<&str> {
        self.messages()
            .iter()
            .flat_map(|message| items(&message["images"]))
            .map(text)
            .collect()
    }

    pub fn is_warm_up(&self) -> bool {
        self.body["options"]["num_predict"] == 1 || self.body["max_tokens"] == 1
    }

    pub fn is_summary(&self) -> bool {
        self.messages()
            .last()
            .is_some_and(|last| last["role"] == "user" && content(last).contains("Summarise"))
    }

    /// The schema that the reply is held to, or null.
    pub fn schema(&self) -> &Value {
        let of_openai = &self.body["response_format"]["json_schema"]["schema"];
        self.body.get("format").unwrap_or(of_openai)
    }

    pub fn is_decision(&self) -> bool {
        !self.schema().is_null()
    }

    pub fn is_for_a_reply(&self) -> bool {
        !self.is_warm_up() && !self.is_summary() && !self.is_decision()
    }

    pub fn hung_up(&self) -> bool {
        self.outcome.get() == Some(&None)
    }

    /// What a prefix cache holds once this request has been answered.
    pub fn cached(&self) -> String {
        format!(
            "{}{}",
            self.text,
            self.outcome
                .get()
                .and_then(Option::as_deref)
                .unwrap_or_default()
        )
    }

    /// Whether each call is followed at once by its result, and no result stands alone.
    pub fn pairs_calls_with_results(&self) -> bool {
        let owed = self.messages().iter().try_fold(0_usize, |owed, message| {
            if message["role"] == "tool" {
                owed.checked_sub(1)
            } else {
                (owed == 0).then(|| items(&message["tool_calls"]).len())
            }
        });
        owed == Some(0)
    }
}

fn content(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
        whole => text(whole).into(),
    }
}

pub(super) fn render(message: &Value) -> String {
    let mut turn = format!("<{}>{}", text(&message["role"]), content(message));
    for call in items(&message["tool_calls"]) {
        let name = text(&call["function"]["name"]);
        let arguments = &call["function"]["arguments"];
        write!(
            turn,
            "{name}{}",
            arguments
                .as_str()
                .map_or_else(|| arguments.to_string(), String::from)
        )
        .unwrap();
    }
    turn + "\n"
}
