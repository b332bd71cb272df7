//! The forms in which a guided model is offered an agent's tools.

use crate::{
    agent::{
        calls::delegation_tools,
        decide::call_form::CallForm,
        team::toolset::{OfferedTool, Toolset},
    },
    config::PermissionMode,
    domain::{message::ToolSpec, tool_names},
    util::text::terms,
};

const MAX_UNLISTED_TOOLS: usize = 6;

/// Like `built_in`, with those of its servers' tools that are listed or fit these words.
pub fn all(toolset: &Toolset, words: &str) -> Vec<CallForm> {
    let stems = terms::of_action(words);
    let remote = &toolset.help.tools;
    let fitting = remote
        .search(&stems)
        .map(|(tool, _)| tool)
        .filter(|tool| !tool.is_listed);
    let listed = remote.all.iter().filter(|tool| tool.is_listed);
    let chosen = listed.chain(fitting.take(MAX_UNLISTED_TOOLS));
    let mut forms = built_in(toolset);
    forms.extend(chosen.flat_map(|tool| of_tool(toolset, &tool.spec)));
    forms
}

/// The agent's built-in tools and its subagents.
pub fn built_in(toolset: &Toolset) -> Vec<CallForm> {
    let mut forms = of_tools(toolset, |_| true);
    let agents = &toolset.help.agents;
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
    chosen
        .flat_map(|tool| of_tool(toolset, &tool.spec))
        .collect()
}

fn of_tool(toolset: &Toolset, spec: &ToolSpec) -> Vec<CallForm> {
    let form = |name| CallForm::of(spec, name);
    match spec.name.as_str() {
        name if tool_names::ON_DEMAND.contains(&name) => Vec::new(),
        // A small model that can write a plan does so in place of the work.
        tool_names::TODO_WRITE if toolset.agent.mode != PermissionMode::Plan => Vec::new(),
        tool_names::FIND_HELP
            if !toolset.help.agents.has_unlisted() && !toolset.help.skills.has_unlisted() =>
        {
            Vec::new()
        }
        tool_names::ASK_USER_QUESTION | tool_names::SHOW_MORE => Vec::new(),
        tool_names::REMEMBER => vec![
            form("save_note")
                .described_as("Keep a fact, such as: Tom has a red bike.")
                .asking_for(&["text"]),
            form("delete_note")
                .described_as("Forget the note that contains this word.")
                .asking_for(&["replaces"])
                .fixing("text", ""),
        ],
        tool_names::SCHEDULE => vec![
            form("remind")
                .described_as(
                    "Post text to the person later. when: the message's own words for the time, \
                     in English.",
                )
                .asking_for(&["text", "when"])
                .fixing("action", "remind"),
            form("do_later")
                .described_as("Have yourself carry out text later, such as looking something up.")
                .asking_for(&["text", "when"])
                .fixing("action", "job"),
            form("list_reminders")
                .described_as("Show what is scheduled, with each one's id.")
                .asking_for(&[])
                .fixing("action", "list"),
            form("move_reminder")
                .described_as("Give one another time. List them first to get its id.")
                .asking_for(&["id", "when"])
                .fixing("action", "change"),
            form("cancel_reminder")
                .described_as("Cancel one. List them first to get its id.")
                .asking_for(&["id"])
                .fixing("action", "cancel"),
        ],
        name => vec![form(short_name(toolset, name))],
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
