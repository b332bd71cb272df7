//! The few of a large team, of many skills and of many tools that fit one message, and the tool that finds more.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    remote_tools::RemoteTools,
    roster::{Described, Roster},
    signature,
};
use crate::{
    config::Agent,
    documents::ShortText,
    domain::{
        message::{ToolCall, ToolSpec},
        tool_names,
    },
    skills::Skill,
    tools::{
        Call, Tool, ToolResult,
        guidance::{self, Purpose},
        spec_of,
    },
    util::text::{self, terms},
};

const MAX_AGENTS: u32 = 5;
const MAX_SKILLS: u32 = 3;
const MAX_TOOLS: usize = 8;
const MAX_DESCRIPTION_CHARACTERS: usize = 200;

/// The subagents, skills and servers' tools that one agent may choose from.
pub struct Choices {
    pub agents: Roster<Agent>,
    pub skills: Roster<Skill>,
    pub tools: Arc<RemoteTools>,
}

/// Those of the unlisted ones that fit some words, the best first.
pub struct Shortlist {
    pub agents: Vec<Arc<Agent>>,
    pub skills: Vec<Arc<Skill>>,
}

impl Choices {
    /// Whether there are any that the fixed prompt does not name.
    pub fn has_unlisted(&self) -> bool {
        self.agents.has_unlisted() || self.skills.has_unlisted() || self.tools.has_unlisted()
    }

    /// A line for each of the unlisted tools that fit these words best. None if none does.
    pub fn tool_lines(&self, words: &str) -> Option<String> {
        let stems = terms::of_action(words);
        let found = self.tools.fitting(words).filter(|tool| !tool.is_listed);
        let best = found
            .take(MAX_TOOLS)
            .map(|tool| signature::line(&tool.spec, &stems));
        let lines = best.map(|line| format!("- {line}")).join("\n");
        (!lines.is_empty()).then(|| format!("Tools, for {}:\n{lines}", tool_names::USE_TOOL))
    }

    pub fn shortlist(&self, words: &str) -> Shortlist {
        Shortlist {
            agents: self.agents.search(words, MAX_AGENTS),
            skills: self.skills.search(words, MAX_SKILLS),
        }
    }
}

impl Shortlist {
    /// How it is shown before a message. None if nothing fits.
    pub fn offer(&self) -> Option<String> {
        let lists = self.lists()?;
        Some(format!(
            "[These may fit the next message. Use one only if it does.]\n{lists}"
        ))
    }

    fn lists(&self) -> Option<String> {
        let agents = list("Helpers, for the Agent tool:", &self.agents);
        let skills = list("Skills, for the Skill tool:", &self.skills);
        let lists = agents.into_iter().chain(skills).join("\n");
        (!lists.is_empty()).then_some(lists)
    }
}

/// A description cut to the length that a shortlist has room for.
pub fn brief(description: &str) -> String {
    text::clip(description, MAX_DESCRIPTION_CHARACTERS)
}

fn list<T: Described>(heading: &str, found: &[Arc<T>]) -> Option<String> {
    let line = |text: ShortText| format!("- {}: {}", text.name, brief(text.description));
    let lines = found.iter().map(|it| line(it.text())).join("\n");
    (!lines.is_empty()).then(|| format!("{heading}\n{lines}"))
}

/// Searches the subagents, skills and tools that the fixed prompt does not name.
pub struct FindHelp(pub Arc<Choices>);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// A few words for the subject, in the language of the descriptions.
    query: String,
}

#[async_trait]
impl Tool for FindHelp {
    fn spec(&self) -> ToolSpec {
        let description = if self.0.tools.has_unlisted() {
            "Search the many tools, helpers and skills that are not listed."
        } else {
            "Search the many helpers and skills that are not listed."
        };
        spec_of::<Arguments>(tool_names::FIND_HELP, description)
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::FINDING_HELP)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { query } = call.parse()?;
        let lists = [self.0.tool_lines(&query), self.0.shortlist(&query).lists()];
        let lists = lists
            .into_iter()
            .flatten()
            .reduce(|one, other| one + "\n" + &other);
        let nothing = || "None has those words. Try others, or do without.".to_owned();
        Ok(lists.unwrap_or_else(nothing).into())
    }
}

/// The one listed tool through which the others are called, since some templates swallow a call
/// to a tool that is not listed. The journal has only the call inside.
pub fn use_tool_spec(tools: &RemoteTools) -> ToolSpec {
    let unlisted = tools.all.iter().filter(|tool| !tool.is_listed);
    let servers = unlisted
        .filter_map(|tool| tool.server.as_ref())
        .dedup()
        .join(", ");
    let properties = json!({"name": {"type": "string"}, "arguments": {"type": "object"}});
    ToolSpec {
        name: tool_names::USE_TOOL.to_owned(),
        description: format!("Call a suggested or found tool of: {servers}."),
        parameters: json!({"type": "object", "properties": properties, "required": ["name", "arguments"]}),
    }
}

/// The call inside a call of `UseTool`. Any other stays as it is.
pub fn unwrapped(call: ToolCall) -> ToolCall {
    let Value::Object(outer) = &call.arguments else {
        return call;
    };
    let name = outer.get("name").and_then(Value::as_str);
    let Some(name) = name.filter(|_| call.name == tool_names::USE_TOOL) else {
        return call;
    };
    let beside_the_name = || {
        let others = outer.iter().filter(|(key, _)| *key != "name");
        others
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect::<Map<_, _>>()
            .into()
    };
    ToolCall {
        id: call.id.clone(),
        name: name.to_owned(),
        arguments: outer
            .get("arguments")
            .cloned()
            .unwrap_or_else(beside_the_name),
    }
}

/// The call as a model should write it that has only these tools listed.
pub fn as_listed(call: ToolCall, listed: &[ToolSpec]) -> ToolCall {
    let is_listed = |name: &str| listed.iter().any(|spec| spec.name == name);
    if !call.name.starts_with("mcp__") || is_listed(&call.name) || !is_listed(tool_names::USE_TOOL)
    {
        return call;
    }
    ToolCall {
        id: call.id,
        name: tool_names::USE_TOOL.to_owned(),
        arguments: json!({"name": call.name, "arguments": call.arguments}),
    }
}
