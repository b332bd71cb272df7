//! The record, as text for people.

use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    agent::{self, AgentRegistry, ToolAvailability, Toolset},
    domain::{
        run::{Run, Usage},
        step::{self, Source, Step},
    },
    store::UsageRow,
    util::{
        text::{self, columns, short_count},
        time,
    },
};

const MAX_FOOTER_CHARACTERS: usize = 200;
const MAX_SOURCE_CHARACTERS: usize = 40;
const BAR: u128 = 20;

pub fn status(run: &Run) -> &'static str {
    run.outcome
        .as_ref()
        .map_or("running", |outcome| outcome.status.as_str())
}

fn elapsed(run: &Run) -> Duration {
    time::between(run.started, run.ended.unwrap_or_else(Timestamp::now))
}

pub fn cost(runs: &[Run]) -> String {
    let tokens = runs.iter().map(|run| run.usage.tokens()).sum();
    format!(
        "{} tokens · {}",
        short_count(tokens),
        time::short(runs.first().map(elapsed).unwrap_or_default())
    )
}

/// Who ran, what the turn's own run read and called, and what it cost. None for a plain answer.
pub fn footer(runs: &[Run], own_steps: &[Step]) -> Option<String> {
    let subagents = runs.iter().skip(1).map(|run| run.agent.clone());
    let read = step::sources(own_steps).filter(|source| source.failure.is_none());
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

/// In backticks, a name is neither markup nor a link to preview.
fn source_label(source: &Source) -> String {
    let name = source
        .name
        .split_once("://")
        .map_or(&*source.name, |(_, rest)| rest);
    format!(
        "`{}`",
        text::clip(&text::label(name), MAX_SOURCE_CHARACTERS)
    )
}

/// One tree of runs, each with a bar that shows when it ran.
pub fn trace(runs: &[Run]) -> String {
    let Some(root) = runs.first() else {
        return "There is no run to show.".to_owned();
    };
    let end = |run: &Run| time::between(root.started, run.started) + elapsed(run);
    let whole = runs.iter().map(end).max().unwrap_or_default();
    let row = |(branch, run): (String, &Run)| {
        let from = (time::between(root.started, run.started).as_millis() * BAR
            / whole.as_millis().max(1))
        .min(BAR - 1);
        let to = (end(run).as_millis() * BAR)
            .div_ceil(whole.as_millis().max(1))
            .max(from + 1);
        let bar = (0..BAR)
            .map(|cell| {
                if (from..to).contains(&cell) {
                    '█'
                } else {
                    '·'
                }
            })
            .collect();
        let Usage {
            prompt_tokens,
            output_tokens,
            ..
        } = run.usage;
        [
            format!("{branch}{}", run.agent),
            run.model.clone(),
            status(run).to_owned(),
            prompt_tokens.to_string(),
            output_tokens.to_string(),
            time::short(elapsed(run)),
            bar,
        ]
    };
    let total: Usage = runs.iter().map(|run| run.usage).sum();
    let mut rows = vec![
        [
            &format!("run {}", root.id),
            "model",
            "status",
            "in",
            "out",
            "time",
            "",
        ]
        .map(str::to_owned),
    ];
    rows.extend(
        text::tree(runs, |run| (run.id, run.parent))
            .into_iter()
            .map(row),
    );
    rows.push(
        [
            "total",
            "",
            "",
            &total.prompt_tokens.to_string(),
            &total.output_tokens.to_string(),
            &time::short(whole),
            "",
        ]
        .map(str::to_owned),
    );
    columns(&rows)
}

pub fn usage(all: &[UsageRow]) -> String {
    if all.is_empty() {
        return "Nothing has run in that time.".to_owned();
    }
    let row = |[agent, model, user]: [&str; 3], runs: u32, usage: Usage| {
        let seconds = time::short(Duration::from_millis(usage.model_ms()));
        [
            agent,
            model,
            user,
            &runs.to_string(),
            &usage.prompt_tokens.to_string(),
            &usage.output_tokens.to_string(),
            &seconds,
        ]
        .map(str::to_owned)
    };
    let mut rows =
        vec![["agent", "model", "user", "runs", "in", "out", "model time"].map(str::to_owned)];
    rows.extend(
        all.iter()
            .map(|one| row([&one.agent, &one.model, &one.user], one.runs, one.usage)),
    );
    rows.push(row(
        ["total", "", ""],
        all.iter().map(|one| one.runs).sum(),
        all.iter().map(|one| one.usage).sum(),
    ));
    columns(&rows)
}

/// Each agent's model, window, tools, servers and skills.
pub fn agents(registry: &AgentRegistry) -> String {
    let list = |names: Vec<&str>| {
        if names.is_empty() {
            "-".to_owned()
        } else {
            names.join(",")
        }
    };
    let mut rows = vec![
        [
            "agent", "model", "window", "calling", "servers", "skills", "tools",
        ]
        .map(str::to_owned),
    ];
    for agent in registry.config.agents() {
        let (resources, toolset) = (
            registry.resources(agent),
            Toolset::without_servers(registry, agent, ToolAvailability::DISCORD),
        );
        let tools = toolset
            .tools
            .iter()
            .map(|tool| tool.spec.name.as_str())
            .chain((!toolset.delegates.is_empty()).then_some("Agent"));
        let skills = resources.skills.iter().chain(
            resources
                .preloaded
                .iter()
                .filter(|skill| !resources.skills.contains(skill)),
        );
        rows.push([
            agent.name.clone(),
            agent.model.name.clone(),
            agent.model.window.to_string(),
            agent.model.tool_calling.as_str().to_owned(),
            list(
                resources
                    .servers
                    .iter()
                    .map(|server| server.settings.name.as_str())
                    .collect(),
            ),
            list(skills.map(|skill| skill.name.as_str()).collect()),
            list(tools.collect()),
        ]);
    }
    columns(&rows)
}
