//! What agents and servers can do, in words for their owner.

use itertools::Itertools;

use crate::{
    agent::{AgentRegistry, Toolset},
    domain::{message::ToolSpec, tool_names},
    mcp::{Listing, RemoteTool},
    tools::remote::{self, naming},
    util::text::{self, terms},
};

const MAX_DESCRIPTION_CHARS: usize = 70;
/// A description is in every prompt of the orchestrator.
const MAX_DESCRIBED: usize = 10;

/// What a server's tools do or, if they are many, what most of them are about.
pub fn drafted_description(name: &str, listing: &Listing) -> String {
    let tools = listing.tools.iter().map(|tool| tool.name.as_str());
    if listing.tools.is_empty() {
        return format!("Reads what {name} has.");
    }
    if listing.tools.len() <= MAX_DESCRIBED {
        let action = |tool| naming::with_verb_first(terms::words_of_name(tool)).join(" ");
        return format!("Uses {name}: {}.", tools.map(action).join(", "));
    }
    let counts = tools.map(naming::noun).filter(|it| !it.is_empty()).counts();
    let commonest = counts
        .into_iter()
        .sorted_by(|one, other| other.1.cmp(&one.1).then_with(|| one.0.cmp(&other.0)));
    let nouns = commonest
        .map(|(noun, _)| noun)
        .take(MAX_DESCRIBED)
        .join(", ");
    format!("Uses {name}, for anything about: {nouns}.")
}

/// A table of a server's tools, under their own names.
pub fn of_listing(listing: &Listing) -> String {
    let row = |tool: &RemoteTool| row(&tool.name, effect_of_remote(tool, listing), &tool.spec);
    text::columns(&listing.tools.iter().map(row).collect_vec())
}

/// A table of all that an agent can call.
pub fn of_agent(registry: &AgentRegistry, toolset: &Toolset) -> String {
    let servers = registry.resources(&toolset.agent).servers.iter();
    let listings = servers.map(|server| server.known_listing()).collect_vec();
    let effect = |name: &str| {
        let of_remote = listings.iter().find_map(|listing| {
            let tool = listing.tools.iter().find(|tool| tool.spec.name == name)?;
            Some(effect_of_remote(tool, listing))
        });
        of_remote.unwrap_or_else(|| effect_of_built_in(name))
    };
    let specs = toolset.tools().map(|tool| &tool.spec);
    let mut rows = specs
        .map(|it| row(&it.name, effect(&it.name), it))
        .collect_vec();
    rows.extend(toolset.delegates().iter().map(|agent| {
        let name = tool_names::ask_tool(&agent.name);
        [
            format!("  {name}"),
            "delegates".to_owned(),
            brief(&agent.description),
        ]
    }));
    let name = &toolset.agent.name;
    if rows.is_empty() {
        return format!("{name} has no tools.");
    }
    format!("{name}\n{}", text::columns(&rows))
}

fn row(name: &str, effect: &str, spec: &ToolSpec) -> [String; 3] {
    [
        format!("  {name}"),
        effect.to_owned(),
        brief(&spec.description),
    ]
}

fn brief(description: &str) -> String {
    text::clip(&text::one_line(description), MAX_DESCRIPTION_CHARS)
}

fn effect_of_remote(tool: &RemoteTool, listing: &Listing) -> &'static str {
    if tool.read_only {
        "reads"
    } else if naming::sounds_like_removing(&tool.name) {
        "removes"
    } else if remote::seems_to_read(tool, listing) {
        "seems to read"
    } else {
        "changes"
    }
}

fn effect_of_built_in(name: &str) -> &'static str {
    match name {
        tool_names::BASH => "runs commands",
        tool_names::WRITE | tool_names::EDIT | tool_names::REMEMBER | tool_names::SCHEDULE => {
            "changes"
        }
        tool_names::SEND_FILE | tool_names::ASK_USER_QUESTION | tool_names::TODO_WRITE => "posts",
        _ => "reads",
    }
}
