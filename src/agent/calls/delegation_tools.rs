//! The tools through which a model is offered subagents.

use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    agent::team::roster::Roster,
    config::Agent,
    domain::{
        message::{ToolCall, ToolSpec},
        tool_names,
    },
    tools::spec_of,
};

/// A tool each routes best, until the list gets too long to read.
const MAX_TOOLS: usize = 12;

/// The arguments of a subagent's own tool.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    pub prompt: String,
}

/// The arguments of the one tool for all subagents.
#[derive(Deserialize, JsonSchema)]
pub struct SharedArguments {
    pub subagent_type: String,
    #[serde(flatten)]
    #[expect(dead_code, reason = "only for the schema, and read by itself")]
    task: Arguments,
}

/// The tools on offer for these subagents.
pub fn specs(agents: &Roster<Agent>) -> Vec<ToolSpec> {
    let listed: Vec<_> = agents.listed().cloned().collect();
    if listed.len() > MAX_TOOLS {
        let spec = if agents.has_unlisted() {
            open_spec(&listed)
        } else {
            shared_spec(&listed)
        };
        return vec![spec];
    }
    let mut specs: Vec<_> = listed.iter().map(|agent| own_spec(agent)).collect();
    if agents.has_unlisted() {
        specs.push(open_spec(&[]));
    }
    specs
}

pub fn own_spec(agent: &Agent) -> ToolSpec {
    spec_of::<Arguments>(&tool_names::ask_tool(&agent.name), &describe(agent))
}

/// The one tool for all of these subagents, and no others.
fn shared_spec(agents: &[Arc<Agent>]) -> ToolSpec {
    let mut spec = spec_listing("Hand a task to a helper.", agents);
    let names = agents.iter().map(|agent| agent.name.as_str());
    spec.parameters["properties"]["subagent_type"]["enum"] = names.collect();
    spec
}

/// The one tool for these subagents, and for any that a shortlist names.
pub fn open_spec(agents: &[Arc<Agent>]) -> ToolSpec {
    spec_listing(
        "Hand a task to a helper that is suggested or found.",
        agents,
    )
}

fn spec_listing(opening: &str, agents: &[Arc<Agent>]) -> ToolSpec {
    let line = |agent: &Arc<Agent>| format!("\n{}: {}", agent.name, describe(agent));
    let lines = agents.iter().map(line).join("");
    spec_of::<SharedArguments>(tool_names::AGENT, &format!("{opening}{lines}"))
}

fn describe(agent: &Agent) -> String {
    if agent.examples.is_empty() {
        return agent.description.clone();
    }
    let examples = agent.examples.join(" / ");
    format!("{} For example: {examples}", agent.description)
}

/// A call that hands this task to this subagent.
pub fn call_to(agent: &Agent, task: &str) -> ToolCall {
    ToolCall::new(tool_names::ask_tool(&agent.name), json!({"prompt": task}))
}

/// Both forms are understood, whichever is on offer.
pub fn is_delegation(tool: &str, agents: &[Arc<Agent>]) -> bool {
    !agents.is_empty() && tool_names::is_agent_tool(tool) || named(tool, agents).is_some()
}

/// The subagent whose own tool has this name.
pub fn named<'a>(tool: &str, agents: &'a [Arc<Agent>]) -> Option<&'a Arc<Agent>> {
    let tool = tool_names::spelled(tool);
    agents
        .iter()
        .find(|agent| tool_names::ask_tool(&agent.name) == tool)
}

/// The name of the subagent that a call of either form asks for, as tools spell it.
pub fn asked_agent(call: &ToolCall) -> Option<String> {
    if tool_names::is_agent_tool(&call.name) {
        call.arguments["subagent_type"]
            .as_str()
            .map(tool_names::spelled)
    } else {
        tool_names::asked_by(&call.name)
    }
}
