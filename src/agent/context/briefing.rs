//! What an agent's servers have for one task: their prompts, the things that may be meant, the
//! tools that fit, and which of them are down.

use itertools::Itertools;

use super::{
    known::{Freshness, Known},
    last_exchange::LastExchange,
};
use crate::{
    agent::{agent_run::AgentRun, team::toolset::Toolset},
    domain::{step::Step, thing::Thing},
    store::StoreError,
    util::text::terms,
};

const MAX_NAMED_THINGS: usize = 8;
/// A list this short, such as that of a family's calendars, is likely needed for any task.
const MAX_THINGS_OF_A_SHORT_LIST: usize = 3;
/// All prompts together may take one of this many parts of the window.
const SHARES_OF_WINDOW: usize = 5;

/// None if the agent has no servers, or they have nothing for these words.
pub async fn gather(
    agent_run: &AgentRun,
    toolset: &Toolset,
    words: &str,
) -> Result<Option<Step>, StoreError> {
    let agent = agent_run.agent();
    let servers = &agent_run.registry.resources(agent).servers;
    if servers.is_empty() {
        return Ok(None);
    }
    let stems = terms::of_subject(words);
    // Most of what is said in a conversation is not for its servers, and need not wait for them.
    let is_conversation = agent_run.conversation().is_some();
    let mut known = Known::default();
    if is_conversation {
        known = Known::of(agent_run, agent, Freshness::ForHints).await?;
    }
    if !is_conversation || !known.search(&stems, 1).is_empty() {
        known = Known::of(agent_run, agent, Freshness::ForUse).await?;
    }
    let recent = LastExchange::of_agent(agent_run).await?;
    let named = known.search(&stems, MAX_NAMED_THINGS);

    let mut parts = prompts(agent_run, &known, words);
    let has_prompts = !parts.is_empty();
    let mut likely = named.clone();
    if !is_conversation {
        parts.extend(servers.iter().filter_map(|server| {
            let folder = server.settings.folder.as_ref()?;
            Some(format!(
                "[The server {} works in {}]",
                server.settings.name, folder.path
            ))
        }));
        likely.extend(of_short_lists(&known));
        // A prompt has listed those without an id already.
        likely.retain(|thing| thing.id.is_some() || !has_prompts);
        parts.extend(listed(
            "Your last task here was about",
            &recent.things(&known),
        ));
    }
    parts.extend(listed("Known things, of which some may be meant", &likely));

    let nouns = named.iter().take(1).map(|thing| thing.noun.as_str());
    let last_tools = recent
        .calls
        .iter()
        .filter_map(|call| toolset.choices.tools.action_of(&call.name));
    let about = [words].into_iter().chain(nouns).chain(last_tools).join(" ");
    parts.extend(
        toolset
            .choices
            .tool_lines(&about)
            .map(|lines| format!("[These may fit the next message]\n{lines}")),
    );

    let failed = servers.iter().filter(|server| server.failure().is_some());
    let down: Vec<_> = failed.map(|server| server.settings.name.clone()).collect();
    parts.extend(down.iter().map(|server| {
        format!("[The server {server} is down. Say so if you need it, and do not guess what it would say.]")
    }));
    let text = agent_run.mask(&parts.join("\n\n"));
    Ok((!text.is_empty()).then_some(Step::Briefing { text, down }))
}

/// Each whole if it fits, so that the host has it cached for the next task.
fn prompts(agent_run: &AgentRun, known: &Known, words: &str) -> Vec<String> {
    let findings = known.findings.iter();
    let prompts = findings.filter_map(|(server, finding)| Some((server, finding.prompt.as_ref()?)));
    let prompts: Vec<_> = prompts.collect();
    let budget = agent_run.window().part(SHARES_OF_WINDOW * prompts.len());
    let shown = prompts.into_iter().map(|(server, prompt)| {
        let text = prompt
            .if_it_fits(budget)
            .unwrap_or_else(|| prompt.within(budget, words, ""));
        format!("[The server {server} says]\n{text}")
    });
    shown.collect()
}

fn of_short_lists(known: &Known) -> impl Iterator<Item = &Thing> {
    let findings = known.findings.iter().map(|(_, finding)| finding);
    let short = findings.filter(|finding| {
        finding.arguments.is_some() && finding.things.all.len() <= MAX_THINGS_OF_A_SHORT_LIST
    });
    short
        .flat_map(|finding| &finding.things.all)
        .take(MAX_NAMED_THINGS)
}

fn listed(heading: &str, things: &[&Thing]) -> Option<String> {
    let lines = things.iter().map(ToString::to_string).unique().join("\n");
    (!lines.is_empty()).then(|| format!("[{heading}]\n{lines}"))
}
