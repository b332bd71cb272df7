//! Which handlers have a thing or a tool that a message names.

use itertools::Itertools;

use super::{
    handlers::{Handler, Work},
    server::which::{self, Match},
};
use crate::{
    agent::{
        context::known::{Freshness, Known},
        decide::attempt::Attempt,
        team::remote_tools::RemoteTools,
    },
    domain::thing::Thing,
    store::StoreError,
    tools::remote::naming,
    util::text,
};

const MAX_HINTS: usize = 2;

/// A handler, and a thing of its servers'.
pub struct Hint<'a> {
    pub handler: &'a Handler,
    /// Such as "the bed Runner beans".
    pub thing: String,
    /// The words have only part of its name, which may be chance.
    pub is_faint: bool,
}

/// `wordings` are the person's own words, and those in English.
pub async fn of<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
    wordings: [&str; 2],
) -> Result<Vec<Hint<'a>>, StoreError> {
    let [_, english] = wordings;
    let mut hints = Vec::new();
    for handler in handlers
        .iter()
        .filter(|it| it.has_servers && handlers.len() > 1)
    {
        let (agent, server) = match &handler.work {
            Work::Subagent(agent) => (agent.as_ref(), None),
            Work::Server(server) => (attempt.agent, server.as_deref()),
            _ => continue,
        };
        let known = attempt
            .surroundings
            .known(agent, Freshness::ForHints)
            .await?;
        let known = known.on(server);
        let mut wordings = wordings.into_iter().dedup();
        let tools = RemoteTools::of(agent, attempt.team.resources(agent));
        let by_a_tool = || {
            Some(Hint {
                handler,
                thing: named_tool(&tools, server, english)?,
                is_faint: false,
            })
        };
        let hint = wordings.find_map(|words| by_a_thing(handler, &known, words));
        hints.extend(hint.or_else(by_a_tool));
    }
    hints.truncate(MAX_HINTS);
    Ok(hints)
}

fn by_a_thing<'a>(handler: &'a Handler, known: &Known, words: &str) -> Option<Hint<'a>> {
    let candidates = which::candidates(known, words);
    Some(Hint {
        handler,
        thing: named_thing(&candidates, words)?,
        is_faint: !candidates.iter().any(Match::has_whole_label),
    })
}

fn named_thing(candidates: &[Match], words: &str) -> Option<String> {
    if let Some(thing) = which::plainly_named(candidates.to_vec(), words) {
        return Some(format!("the {} {}", noun(thing), text::label(&thing.label)));
    }
    let (thing, its_trait) = which::by_trait(candidates, words)?;
    Some(format!("a {} of {}", noun(thing), text::label(its_trait)))
}

/// A curt order may name no thing, and only a word of what a tool does.
fn named_tool(tools: &RemoteTools, server: Option<&str>, words: &str) -> Option<String> {
    if !which::is_short(words) || words.trim_end().ends_with('?') {
        return None;
    }
    let mut said = which::stems(words);
    said.retain(|stem| !naming::is_verb(stem));
    let fitting = tools.fitting(words);
    let mut own = fitting.filter(|tool| server.is_none() || tool.server.as_deref() == server);
    let action = tools.action_of(&own.next()?.spec.name)?;
    let shared = which::stems(action).intersection(&said).count();
    (shared > 0 && shared + 2 >= said.len()).then(|| format!("the tool {action}"))
}

fn noun(thing: &Thing) -> &str {
    if thing.noun.is_empty() {
        "thing"
    } else {
        &thing.noun
    }
}
