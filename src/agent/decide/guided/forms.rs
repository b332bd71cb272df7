//! The forms in which a guided model is offered an agent's tools.

use crate::{
    agent::{
        calls::delegation_tools,
        team::toolset::{OfferedTool, Toolset},
    },
    config::PermissionMode,
    domain::tool_names,
    tools::guidance::CallForm,
    util::text::terms,
};

const MAX_UNLISTED_TOOLS: usize = 6;

/// Like `built_in`, with those of its servers' tools that are listed or fit these words.
pub fn all(toolset: &Toolset, words: &str) -> Vec<CallForm> {
    let stems = terms::of_action(words);
    let remote = &toolset.choices.tools;
    let fitting = remote
        .search(&stems)
        .map(|(tool, _)| tool)
        .filter(|tool| !tool.is_listed);
    let listed = remote.all.iter().filter(|tool| tool.is_listed);
    let chosen = listed.chain(fitting.take(MAX_UNLISTED_TOOLS));
    let mut forms = built_in(toolset);
    forms.extend(chosen.flat_map(|tool| of_tool(toolset, tool)));
    forms
}

/// The agent's built-in tools and its subagents.
pub fn built_in(toolset: &Toolset) -> Vec<CallForm> {
    let mut forms = of_tools(toolset, |_| true);
    let agents = &toolset.choices.agents;
    let own_specs = agents
        .listed()
        .map(|agent| delegation_tools::own_spec(agent));
    let for_unlisted = agents
        .has_unlisted()
        .then(|| delegation_tools::open_spec(&[]));
    for spec in own_specs.chain(for_unlisted) {
        forms.push(CallForm::of(&spec, &spec.name));
    }
    forms
}

/// The forms of the chosen built-in tools.
pub fn of_tools(toolset: &Toolset, is_chosen: impl Fn(&OfferedTool) -> bool) -> Vec<CallForm> {
    let chosen = toolset.built_ins.iter().filter(|tool| is_chosen(tool));
    chosen.flat_map(|tool| of_tool(toolset, tool)).collect()
}

fn of_tool(toolset: &Toolset, offered: &OfferedTool) -> Vec<CallForm> {
    let spec = &offered.spec;
    let choices = &toolset.choices;
    match spec.name.as_str() {
        // A small model that can write a plan does so in place of the work.
        tool_names::TODO_WRITE if toolset.agent.mode != PermissionMode::Plan => Vec::new(),
        // Code picks among a server's tools.
        tool_names::FIND_HELP
            if !choices.agents.has_unlisted() && !choices.skills.has_unlisted() =>
        {
            Vec::new()
        }
        name => offered
            .tool
            .forms(CallForm::of(spec, short_name(toolset, name))),
    }
}

/// The name without its server, unless another tool would then have the same.
fn short_name<'a>(toolset: &Toolset, name: &'a str) -> &'a str {
    let short = tool_names::without_server(name);
    let clashes = |other: &OfferedTool| {
        other.spec.name != name && tool_names::without_server(&other.spec.name) == short
    };
    if toolset.tools().any(clashes) {
        name
    } else {
        short
    }
}
