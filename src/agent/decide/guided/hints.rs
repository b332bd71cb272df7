//! Which handlers have a thing or a tool that a message names.

use itertools::Itertools;

use super::{
    handlers::{Handler, Work},
    server::{
        facts,
        which::{self, Match},
    },
};
use crate::{
    agent::{
        context::known::{Freshness, Known},
        decide::attempt::Attempt,
        team::remote_tools::RemoteTools,
    },
    config::Agent,
    domain::thing::Thing,
    store::StoreError,
    tools::remote::naming,
    util::text::{self, search_words, terms},
    when,
};

const MAX_HINTS: usize = 2;

/// A handler, and a thing of its servers'.
pub struct Hint<'a> {
    pub handler: &'a Handler,
    /// Such as "the bed Runner beans".
    pub thing: String,
    grounds: Grounds,
}

/// What of the handler's the words have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grounds {
    Name,
    /// Only part of a thing's name, which may be chance.
    PartOfAName,
    /// Words of its description.
    Field,
}

impl Hint<'_> {
    pub fn is_faint(&self) -> bool {
        self.grounds != Grounds::Name
    }

    pub fn is_for_a_thing_of(&self, handler: &Handler) -> bool {
        self.handler.name == handler.name && self.grounds != Grounds::Field
    }
}

/// `wordings` are the person's own words, and those in English.
pub async fn of<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
    wordings: [&str; 2],
) -> Result<Vec<Hint<'a>>, StoreError> {
    let [_, english] = wordings;
    let mut hints = Vec::new();
    for (handler, agent, server) in with_servers(attempt, handlers) {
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
                grounds: Grounds::Name,
            })
        };
        let hint = wordings.find_map(|words| by_a_thing(handler, &known, words));
        hints.extend(
            hint.or_else(by_a_tool)
                .or_else(|| by_its_field(handler, agent, english)),
        );
    }
    hints.truncate(MAX_HINTS);
    Ok(hints)
}

/// The first handler that has a thing on a day that the words name.
pub async fn by_day<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
    words: &str,
) -> Result<Option<&'a Handler>, StoreError> {
    let now = attempt.surroundings.now();
    let mentions = when::mentions(words, &now);
    let Some(day) = mentions.iter().find(|it| it.has_day) else {
        return Ok(None);
    };
    for (handler, agent, server) in with_servers(attempt, handlers) {
        let known = attempt
            .surroundings
            .known(agent, Freshness::ForHints)
            .await?;
        if known
            .on(server)
            .things()
            .any(|thing| facts::is_on(thing, day.moment.date(), &now))
        {
            return Ok(Some(handler));
        }
    }
    Ok(None)
}

/// Each with the agent whose servers it uses, and the server if it has only one of them.
fn with_servers<'a: 'b, 'b>(
    attempt: &Attempt<'b>,
    handlers: &'a [Handler],
) -> Vec<(&'a Handler, &'b Agent, Option<&'a str>)> {
    let to_choose_from = handlers
        .iter()
        .filter(|it| it.has_servers && handlers.len() > 1);
    let with_agent = |handler: &'a Handler| match &handler.work {
        Work::Subagent(agent) => Some((handler, agent.as_ref(), None)),
        Work::Server(server) => Some((handler, attempt.agent, server.as_deref())),
        _ => None,
    };
    to_choose_from.filter_map(with_agent).collect()
}

/// Two words that stand together in its description too, such as "seed store".
fn by_its_field<'a>(handler: &'a Handler, agent: &Agent, words: &str) -> Option<Hint<'a>> {
    let said = search_words::of_text(words).join(" ");
    let described = search_words::of_text(&agent.description);
    let mut pairs = described
        .iter()
        .tuple_windows()
        .map(|(one, other)| format!("{one} {other}"));
    let field =
        pairs.find(|pair| terms::stands_in(&said, pair) && which::stems(pair).len() == 2)?;
    matches!(handler.work, Work::Subagent(_)).then(|| Hint {
        handler,
        thing: format!("the {field}"),
        grounds: Grounds::Field,
    })
}

fn by_a_thing<'a>(handler: &'a Handler, known: &Known, words: &str) -> Option<Hint<'a>> {
    let candidates = which::candidates(known, words);
    Some(Hint {
        handler,
        thing: named_thing(&candidates, words)?,
        grounds: if candidates.iter().any(Match::has_whole_label) {
            Grounds::Name
        } else {
            Grounds::PartOfAName
        },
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
