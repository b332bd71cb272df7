//! The record, as plain text for people.

use std::{path::Path, time::Duration};

use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    agent::{self, AgentRegistry, AgentResources, ToolAvailability, Toolset},
    config::Agent,
    domain::{
        run::{Run, Usage},
        step::{self, Source, Step},
    },
    store::UsageRow,
    tools::ConversationFiles,
    util::{text, time},
};

const MAX_FOOTER_CHARACTERS: usize = 200;
const MAX_SOURCE_CHARACTERS: usize = 40;
const MAX_SKILLS_IN_A_ROW: usize = 12;
const BAR_CELLS: u128 = 20;

/// How a run ended, in one word.
pub fn status(run: &Run) -> &'static str {
    match &run.outcome {
        Some(outcome) => outcome.status.as_str(),
        None => "running",
    }
}

fn elapsed(run: &Run) -> Duration {
    time::between(run.started, run.ended.unwrap_or_else(Timestamp::now))
}

/// The tokens of all the runs, and the time of the first.
pub fn cost(runs: &[Run]) -> String {
    let tokens = text::short_count(runs.iter().map(|run| run.usage.tokens()).sum());
    let length = runs.first().map(elapsed).unwrap_or_default();
    format!("{tokens} tokens · {}", time::short(length))
}

/// Who ran, what was prefetched, what the turn's own run called, and what it cost. None for a plain
/// answer.
pub fn footer(runs: &[Run], own_steps: &[Step], all_steps: &[Step]) -> Option<String> {
    let subagents = runs.iter().skip(1).map(|run| run.agent.clone());
    let read = step::read_sources(all_steps);
    let own_calls = step::calls(own_steps).filter(|call| agent::asked_agent(call).is_none());
    let names = subagents
        .chain(read.map(source_label))
        .chain(own_calls.map(|call| call.name.clone()))
        .unique()
        .join(", ");
    if names.is_empty() {
        return None;
    }
    let names = text::clip(&text::one_line(&names), MAX_FOOTER_CHARACTERS);
    Some(format!("{names} · {}", cost(runs)))
}

/// Without its scheme, an address is no link to preview. Where a conversation's files lie is
/// nobody's business.
fn source_label(source: &Source) -> String {
    let path = Path::new(&source.name);
    let name = match source.name.split_once("://") {
        Some((_scheme, rest)) => rest.to_owned(),
        None if path.is_absolute() => ConversationFiles::given_name(path),
        None => source.name.clone(),
    };
    text::clip(&text::label(&name), MAX_SOURCE_CHARACTERS)
}

/// One tree of runs, each with a bar that shows when it ran.
pub fn trace(runs: &[Run]) -> String {
    let Some(root) = runs.first() else {
        return "There is no run to show.".to_owned();
    };
    let start = |run: &Run| time::between(root.started, run.started);
    let end = |run: &Run| start(run) + elapsed(run);
    let whole = runs.iter().map(end).max().unwrap_or_default();

    let title = format!("run {}", root.id);
    let header = [&title, "model", "status", "in", "out", "time", ""];
    let mut rows = vec![header.map(str::to_owned)];
    for (branch, run) in text::tree(runs, |run| (run.id, run.parent)) {
        rows.push([
            format!("{branch}{}", run.agent),
            run.model.clone(),
            status(run).to_owned(),
            run.usage.prompt_tokens.to_string(),
            run.usage.output_tokens.to_string(),
            time::short(elapsed(run)),
            bar(start(run), end(run), whole),
        ]);
    }

    let total: Usage = runs.iter().map(|run| run.usage).sum();
    rows.push([
        "total".to_owned(),
        String::new(),
        String::new(),
        total.prompt_tokens.to_string(),
        total.output_tokens.to_string(),
        time::short(whole),
        String::new(),
    ]);
    text::columns(&rows)
}

/// Draws the part of `whole` between `start` and `end`, with at least one cell.
fn bar(start: Duration, end: Duration, whole: Duration) -> String {
    let whole = whole.as_millis().max(1);
    let first_cell = (start.as_millis() * BAR_CELLS / whole).min(BAR_CELLS - 1);
    let end_cell = (end.as_millis() * BAR_CELLS).div_ceil(whole);
    let filled = first_cell..end_cell.max(first_cell + 1);
    (0..BAR_CELLS)
        .map(|cell| if filled.contains(&cell) { '█' } else { '·' })
        .collect()
}

/// Tokens and model time for each agent, model and person, and their total.
pub fn usage(all: &[UsageRow]) -> String {
    if all.is_empty() {
        return "Nothing has run in that time.".to_owned();
    }
    let total = UsageRow {
        agent: "total".to_owned(),
        model: String::new(),
        user: String::new(),
        runs: all.iter().map(|row| row.runs).sum(),
        usage: all.iter().map(|row| row.usage).sum(),
    };

    let header = ["agent", "model", "user", "runs", "in", "out", "model time"];
    let mut rows = vec![header.map(str::to_owned)];
    for row in all.iter().chain([&total]) {
        rows.push([
            row.agent.clone(),
            row.model.clone(),
            row.user.clone(),
            row.runs.to_string(),
            row.usage.prompt_tokens.to_string(),
            row.usage.output_tokens.to_string(),
            time::short(Duration::from_millis(row.usage.model_ms())),
        ]);
    }
    text::columns(&rows)
}

/// Each agent's model, window, tools, servers and skills.
pub fn agents(registry: &AgentRegistry) -> String {
    let header = [
        "agent", "model", "window", "calling", "servers", "skills", "tools",
    ];
    let mut rows = vec![header.map(str::to_owned)];
    for agent in registry.config.agents() {
        let toolset = Toolset::without_servers(registry, agent, ToolAvailability::ALL);
        rows.push([
            agent.name.clone(),
            agent.model.name.clone(),
            agent.model.window.to_string(),
            agent.model.tool_calling.as_str().to_owned(),
            server_names(registry, agent),
            skill_names(registry, agent),
            tool_names(&toolset),
        ]);
    }
    let table = text::columns(&rows);
    match counted_skills(registry).as_str() {
        "" => table,
        names => format!("{table}\nSkills: {names}"),
    }
}

fn server_names(registry: &AgentRegistry, agent: &Agent) -> String {
    let servers = &registry.resources(agent).servers;
    list(servers.iter().map(|server| server.settings.name.as_str()))
}

/// Many agents share a collection's skills, so a long list is only counted.
fn skill_names(registry: &AgentRegistry, agent: &Agent) -> String {
    let skills = registry.resources(agent).all_skills();
    let names: Vec<_> = skills.map(|skill| skill.name.as_str()).collect();
    if names.len() > MAX_SKILLS_IN_A_ROW {
        return text::plural(names.len(), "skill");
    }
    list(names)
}

/// The names of the skills that some row only counts.
fn counted_skills(registry: &AgentRegistry) -> String {
    let resources = registry.config.agents().map(|it| registry.resources(it));
    let counted = resources.filter(|it| it.all_skills().count() > MAX_SKILLS_IN_A_ROW);
    let skills = counted.flat_map(AgentResources::all_skills);
    skills.map(|skill| &skill.name).unique().join(", ")
}

fn tool_names(toolset: &Toolset) -> String {
    let tools = toolset.tools().filter(|tool| tool.is_listed);
    let mut names: Vec<&str> = tools.map(|tool| tool.spec.name.as_str()).collect();
    if !toolset.delegates().is_empty() {
        names.push("Agent");
    }
    list(names)
}

fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let list = names.into_iter().join(",");
    if list.is_empty() {
        "-".to_owned()
    } else {
        list
    }
}
