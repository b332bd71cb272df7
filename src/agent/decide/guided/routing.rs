//! Picks the handler and the kind for one request.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    examples::{self, KINDS},
    handlers::{self, Handler, Work},
    plan,
    reading::own_words,
    server::which,
};
use crate::{
    agent::{
        context::{
            known::{Freshness, Known},
            last_exchange::LastExchange,
            on_demand::Sum,
            prefetch::mentions,
        },
        decide::{attempt::Attempt, connection::ModelConnection, decision},
        error::RunError,
    },
    config::GENERAL_PURPOSE,
    domain::{reading::Kind, step, thing::Thing},
    tools::ConversationFiles,
    util::text::{self, terms},
};

/// What a long message asks for stands at its start or its end.
const MAX_MESSAGE_TOKENS: usize = 200;
const MAX_CHOICE_TOKENS: usize = 64;
const MAX_HINTS: usize = 2;

/// A choice that cannot be read counts as chat, or as a question, which changes nothing.
pub async fn route<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
    words: &str,
    last: Option<&LastExchange>,
) -> Result<(&'a Handler, Kind), RunError> {
    let hints = hints(attempt, handlers, words).await?;
    let (mut handler, mut kind) = pick(attempt, handlers, words, &hints, last, None).await?;
    let is_follow_up = last.is_some_and(|last| last.handler.as_deref() == Some(GENERAL_PURPOSE));
    if handler.is_catch_all()
        && handlers.len() > 1
        && !is_follow_up
        && !is_plainly_for(&attempt.connection, handler, words).await?
    {
        (handler, kind) = pick(attempt, handlers, words, &hints, last, Some(handler)).await?;
    }

    // What has been read already needs nobody to read it, and dates need no calendar to be counted.
    let has_text = !attached_names(attempt).is_empty();
    let counts_days =
        matches!(Sum::of(attempt.agent_run, words), Some(Sum::Days(..))) && hints.is_empty();
    if kind == Kind::Question && (handler.is_catch_all() && has_text || counts_days) {
        handler = &handlers[0];
    }

    // A remark may report that a known thing is done with. Anything else that wants nothing is talk.
    let is_about_a_thing = hints.iter().any(|(with, _)| with.name == handler.name);
    let is_own_work = matches!(handler.work, Work::Tools(_) | Work::Skill(_));
    let is_talk = kind == Kind::Remark && !is_own_work && !is_about_a_thing;
    Ok((if is_talk { &handlers[0] } else { handler }, kind))
}

async fn pick<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
    words: &str,
    hints: &[(&Handler, String)],
    last: Option<&LastExchange>,
    ruled_out: Option<&Handler>,
) -> Result<(&'a Handler, Kind), RunError> {
    let prompt = |last| {
        let text = message(attempt, handlers, words, hints, last);
        let decision = examples::routing(attempt.toolset, handlers);
        decision.prompt(&text, form(handlers, ruled_out), MAX_CHOICE_TOKENS)
    };
    let model = &attempt.connection;
    let says_enough = terms::of_subject(words).len() > 1;
    // Words that found a handler by themselves do so again, whatever came before them.
    let remembered = decision::remembered(model, &prompt(None));
    let decision = match remembered.filter(|it| says_enough && it["to"] != *handlers[0].name) {
        Some(decision) => decision,
        None if says_enough && !hints.is_empty() => decision::decide(model, &prompt(None)).await?,
        None => decision::decide(model, &prompt(last)).await?,
    };
    let named = decision["to"]
        .as_str()
        .and_then(|name| handlers::named(handlers, name));
    let kind = KINDS.iter().find(|(_, name, _)| decision["kind"] == *name);
    Ok((
        named.unwrap_or(&handlers[0]),
        kind.map_or(Kind::Question, |(kind, ..)| *kind),
    ))
}

/// A small model would try to feed the cat with a shell command. So words that name neither a
/// file nor the handler's work get a second look.
async fn is_plainly_for(
    model: &ModelConnection<'_>,
    handler: &Handler,
    words: &str,
) -> Result<bool, RunError> {
    let own = which::stems(&handler.description);
    let names_its_work = which::stems(words).iter().any(|stem| own.contains(stem));
    if names_its_work || !mentions::files(words).is_empty() || words.contains('`') {
        return Ok(true);
    }
    Ok(plan::fits(model, words, &handler.description).await? != Some(false))
}

/// The handlers that have a thing which the words name, each with a line that says so.
async fn hints<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
    words: &str,
) -> Result<Vec<(&'a Handler, String)>, RunError> {
    let agent_run = attempt.agent_run;
    let mut hints = Vec::new();
    for handler in handlers
        .iter()
        .filter(|it| it.has_servers && handlers.len() > 1)
    {
        let known = match &handler.work {
            Work::Subagent(agent) => Known::of(agent_run, agent, Freshness::ForHints).await?,
            Work::Server(server) => Known::of(agent_run, agent_run.agent(), Freshness::ForHints)
                .await?
                .on(server.as_deref()),
            _ => continue,
        };
        let noun = |thing: &Thing| {
            if thing.noun.is_empty() {
                "thing".to_owned()
            } else {
                thing.noun.clone()
            }
        };
        let of_trait = which::by_trait(&known, words)
            .map(|(thing, its)| format!("a {} of {}", noun(thing), text::label(its)));
        let of_label = which::plainly_named(&known, words)
            .map(|thing| format!("the {} {}", noun(thing), text::label(&thing.label)));
        hints.extend(
            of_label
                .or(of_trait)
                .map(|what| (handler, examples::hint(&handler.name, &what))),
        );
    }
    hints.truncate(MAX_HINTS);
    Ok(hints)
}

/// The message, after its shortlist and a word on the one before it and on what came with it.
fn message(
    attempt: &Attempt,
    handlers: &[Handler],
    words: &str,
    hints: &[(&Handler, String)],
    last: Option<&LastExchange>,
) -> String {
    let mut lines = Vec::new();
    let shortlisted = handlers.iter().filter(|handler| handler.is_shortlisted);
    let shortlist = shortlisted.map(Handler::line).join("\n");
    if !shortlist.is_empty() {
        lines.push(format!("[Also there for this message:\n{shortlist}]"));
    }
    if let Some(last) = last {
        let name = last.handler.as_deref().unwrap_or_default();
        let handler =
            handlers::of_agent(handlers, name).or_else(|| handlers::named(handlers, name));
        lines.push(examples::before(
            &handler.unwrap_or(&handlers[0]).name,
            own_words(&last.message),
        ));
    }
    lines.extend(hints.iter().map(|(_, line)| line.clone()));
    let attached = attached_names(attempt).join(", ");
    if !attached.is_empty() {
        lines.push(format!("[Attached: {attached}]"));
    }
    let budget = attempt.connection.window().with_tokens(MAX_MESSAGE_TOKENS);
    lines.push(budget.ends_of(own_words(words), "[…]"));
    lines.join("\n")
}

fn form(handlers: &[Handler], ruled_out: Option<&Handler>) -> Value {
    let kind = json!({"enum": KINDS.map(|(_, name, _)| name)});
    if handlers.len() == 1 {
        return decision::form(&json!({"kind": kind}));
    }
    let names = handlers.iter().map(|handler| &handler.name);
    let names: Vec<_> = names
        .filter(|name| ruled_out.is_none_or(|it| it.name != **name))
        .collect();
    decision::form(&json!({"to": {"enum": names}, "kind": kind}))
}

fn attached_names(attempt: &Attempt) -> Vec<String> {
    let steps = attempt.journal.own_steps();
    let read = step::read_sources(&steps);
    let mut names: Vec<_> = read.map(|source| source.name.clone()).collect();
    if !attempt.task.attached.is_empty() {
        let files = attempt.agent_run.request().files.iter();
        names.extend(files.map(|file| ConversationFiles::given_name(file)));
    }
    if !attempt.task.images.is_empty() {
        names.push("an image".to_owned());
    }
    names
}
