//! Reads a message once: its parts, and for each its handler and its kind. Nothing else decides
//! what a message is.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    examples::{self, KINDS},
    handlers::{self, Handler, Work},
    joints, routes,
    server::which,
};
use crate::{
    agent::{
        agent_run::AgentRun,
        answer::changes::Changes,
        context::{
            known::{Freshness, Known},
            last_exchange::LastExchange,
            vision,
        },
        decide::{attempt::Attempt, classify, repair},
        error::RunError,
    },
    domain::{
        message::Prompt,
        reading::{Kind, Part},
        step::{self, Step},
    },
    tools::ConversationFiles,
    util::text::{self, terms},
};

const MAX_PARTS: usize = 5;
/// What a long message asks for stands at its start or its end.
const MAX_MESSAGE_TOKENS: usize = 200;
/// A longer message is a text with one request about it.
const MAX_CUT_BYTES: usize = 400;
const MAX_CHOICE_TOKENS: usize = 64;
const MIN_OWN_WORDS: usize = 4;
const MAX_HINTS: usize = 2;
const NO_WORDS: &str = "(No words, only what is attached.)";

const CUTTING: &str = "A message may ask for several separate things. Copy its first request. If \
    all of it belongs to one request, copy all of it.";
/// A message, and its first request.
const CUTS: [(&str, &str); 8] = [
    ("Feed the cat and call the plumber.", "Feed the cat"),
    (
        "Pack socks and shirts for the trip.",
        "Pack socks and shirts for the trip.",
    ),
    (
        "The soup is ready, take it off the stove.",
        "The soup is ready, take it off the stove.",
    ),
    ("Wash the car. Is it going to rain?", "Wash the car."),
    (
        "When the paint is dry, hang the picture.",
        "When the paint is dry, hang the picture.",
    ),
    (
        "Look up the train times, then tell Ann.",
        "Look up the train times",
    ),
    ("Invite Ann. No, I mean Bo.", "Invite Ann. No, I mean Bo."),
    (
        "Cancel the taxi and the hotel bookings.",
        "Cancel the taxi and the hotel bookings.",
    ),
];

/// The parts that are still to be handled, and the steps of the first of them so far.
pub fn open_parts(steps: &[Step]) -> (&[Part], &[Step]) {
    let after = |is_it: fn(&Step) -> bool| steps.iter().rposition(is_it).map_or(0, |it| it + 1);
    let since_reading = &steps[after(|step| matches!(step, Step::Reading { .. }))..];
    let start = after(|step| matches!(step, Step::Reading { .. } | Step::PartDone { .. }));
    let done = step::said_of_parts(since_reading).count();
    (
        step::parts(steps).get(done..).unwrap_or_default(),
        &steps[start..],
    )
}

/// Stores a reading, unless the latest covers all that was said. Returns the handlers that it names.
pub async fn bring_up_to_date(attempt: &Attempt<'_>) -> Result<Vec<Handler>, RunError> {
    let agent_run = attempt.agent_run;
    let steps = attempt.journal.own_steps();
    let mut last = LastExchange::of(agent_run).await?;
    let handlers = if routes(agent_run) {
        handlers::for_message(
            agent_run,
            attempt.toolset,
            &attempt.task.words,
            last.as_ref(),
        )
        .await
    } else {
        vec![handlers::itself(attempt.toolset)]
    };

    let read_at = steps
        .iter()
        .rposition(|step| matches!(step, Step::Reading { .. }));
    let unread = &steps[read_at.unwrap_or(0)..];
    let (open, since) = open_parts(&steps);
    let has_open_calls = step::has_calls(since) && !open.is_empty();
    if read_at.is_some() && (!step::has_joined(unread) || has_open_calls) {
        return Ok(handlers);
    }
    let parts = if read_at.is_none() && Changes::in_steps(&steps).has_changed_something() {
        // A native model has acted, and nothing may be done twice.
        Vec::new()
    } else if read_at.is_none() || !step::has_calls(&steps) {
        read(attempt, &handlers, &attempt.task.words, last).await?
    } else {
        let earlier = step::parts(&steps).last();
        last = earlier.map(|part| LastExchange::under_way(&part.words, Some(&part.handler)));
        let words = joined_words(unread);
        let new = if words.is_empty() {
            Vec::new()
        } else {
            read(attempt, &handlers, &words, last).await?
        };
        [open, &new].concat()
    };
    attempt.journal.append(Step::Reading { parts }).await?;
    Ok(handlers)
}

/// An edit is no new message.
fn joined_words(steps: &[Step]) -> String {
    let mut messages = steps.iter().filter_map(|step| match step {
        Step::Joined {
            words,
            is_edit: false,
            ..
        } => Some(words),
        _ => None,
    });
    messages.join("\n")
}

/// Whether all of the attempt's task is for the subagent that is working on the message before it.
pub async fn goes_to(attempt: &Attempt<'_>, subagent: &AgentRun) -> Result<bool, RunError> {
    let name = &subagent.agent().name;
    let words = &attempt.task.words;
    let last = LastExchange::under_way(&subagent.request().text, Some(name));
    let handlers =
        handlers::for_message(attempt.agent_run, attempt.toolset, words, Some(&last)).await;
    let parts = read(attempt, &handlers, words, Some(last)).await?;
    let its_own = handlers::of_agent(&handlers, name);
    Ok(parts
        .iter()
        .all(|part| its_own.is_some_and(|handler| handler.name == part.handler)))
}

async fn read(
    attempt: &Attempt<'_>,
    handlers: &[Handler],
    message: &str,
    mut last: Option<LastExchange>,
) -> Result<Vec<Part>, RunError> {
    let message = if message.trim().is_empty() {
        NO_WORDS
    } else {
        message
    };
    let whole = |handler: &Handler, kind| {
        let words = message.to_owned();
        Ok(vec![Part {
            words,
            handler: handler.name.clone(),
            kind,
        }])
    };
    if let Some(seer) = one_that_sees(attempt, handlers).await {
        return whole(seer, Kind::Question);
    }
    match (handlers, attempt.task.kind) {
        ([only], Some(kind)) => return whole(only, kind),
        // Only among a server's tools does the kind decide what is offered.
        ([only], None) if !only.has_servers => return whole(only, Kind::Request),
        _ => {}
    }

    let mut parts = Vec::<Part>::new();
    for words in cut(attempt, message).await? {
        let (handler, kind) = route(attempt, handlers, words, last.as_ref()).await?;
        last = Some(LastExchange::under_way(words, Some(&handler.name)));
        let words = attempt.agent_run.mask(words);
        parts.push(Part {
            words,
            handler: handler.name.clone(),
            kind,
        });
    }
    // Talk is answered as a whole, and a remark beside a request only explains it.
    let is_chat = |part: &Part| part.handler == handlers[0].name && handlers.len() > 1;
    if parts.len() > 1 && parts.iter().all(is_chat) {
        let wants_action = parts.iter().any(|part| part.kind.wants_action());
        return whole(
            &handlers[0],
            if wants_action {
                Kind::Request
            } else {
                Kind::Question
            },
        );
    }
    if parts.iter().any(|part| part.kind != Kind::Remark) {
        parts.retain(|part| part.kind != Kind::Remark);
    }
    Ok(parts)
}

async fn one_that_sees<'a>(attempt: &Attempt<'_>, handlers: &'a [Handler]) -> Option<&'a Handler> {
    if attempt.task.images.is_empty() || attempt.connection.abilities.vision {
        return None;
    }
    let seer = vision::delegate_that_sees(attempt.agent_run, attempt.toolset).await?;
    handlers::of_agent(handlers, &seer.name)
}

/// The message's separate requests. The model can only pick among the person's own words.
async fn cut<'a>(attempt: &Attempt<'_>, message: &'a str) -> Result<Vec<&'a str>, RunError> {
    let has_text_in_it =
        message.len() > MAX_CUT_BYTES || message.contains("```") || own_words(message) != message;
    if has_text_in_it {
        return Ok(vec![message]);
    }
    let mut parts = Vec::new();
    let mut rest = message.trim();
    while parts.len() + 1 < MAX_PARTS {
        let cuts = joints::cuts(rest);
        let firsts = cuts.iter().map(|(first, _)| text::one_line(first));
        let choices: Vec<_> = firsts.chain([text::one_line(rest)]).collect();
        let examples = CUTS.map(|(message, first)| (message.to_owned(), json!({"first": first})));
        let start = classify::with_examples(CUTTING.to_owned(), examples);
        let picked =
            classify::pick(attempt, start, &text::one_line(rest), "first", &choices).await?;
        let Some((first, after)) = picked.and_then(|position| cuts.get(position)) else {
            break;
        };
        parts.push(*first);
        rest = after;
    }
    parts.push(rest);
    Ok(parts)
}

/// A choice that cannot be read counts as chat, or as a question, which changes nothing.
async fn route<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
    words: &str,
    last: Option<&LastExchange>,
) -> Result<(&'a Handler, Kind), RunError> {
    let hints = hints(attempt, handlers, words).await?;
    let alone = request(attempt, handlers, words, &hints, None);
    let mut decision = attempt.remembered(&alone);
    // Words that found a handler by themselves do so again, whatever came before them.
    decision
        .take_if(|it| it["to"] == handlers[0].name.as_str() || terms::of_subject(words).len() < 2);
    if decision.is_none() {
        let names_a_thing = !hints.is_empty() && terms::of_subject(words).len() > 1;
        let prompt = request(
            attempt,
            handlers,
            words,
            &hints,
            last.filter(|_| !names_a_thing),
        );
        decision = attempt.decide(&prompt).await?;
    }
    let decision = decision.unwrap_or_default();
    let named = decision["to"]
        .as_str()
        .and_then(|name| handlers::named(handlers, name));
    let kind = KINDS.iter().find(|(_, name, _)| decision["kind"] == *name);
    let kind = kind.map_or(Kind::Question, |(kind, ..)| *kind);
    let handler = named.unwrap_or(&handlers[0]);

    // A remark may report that a known thing is done with. Anything else that wants nothing is talk.
    let is_about_a_thing = hints.iter().any(|(with, _)| with.name == handler.name);
    let is_talk = kind == Kind::Prohibition || kind == Kind::Remark && !is_about_a_thing;
    let is_own_work = matches!(handler.work, Work::Tools(_) | Work::Skill(_));
    Ok((
        if is_talk && !(is_own_work && kind == Kind::Remark) {
            &handlers[0]
        } else {
            handler
        },
        kind,
    ))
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
        if let Some(thing) = which::plainly_named(&known, words) {
            let noun = if thing.noun.is_empty() {
                "thing"
            } else {
                &thing.noun
            };
            hints.push((
                handler,
                format!(
                    "[{} has the {noun} {}]",
                    handler.name,
                    text::label(&thing.label)
                ),
            ));
        }
    }
    hints.truncate(MAX_HINTS);
    Ok(hints)
}

/// The message, after its shortlist and a word on the one before it and on what came with it.
fn request(
    attempt: &Attempt,
    handlers: &[Handler],
    words: &str,
    hints: &[(&Handler, String)],
    last: Option<&LastExchange>,
) -> Prompt {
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

    let names: Vec<_> = handlers.iter().map(|handler| &handler.name).collect();
    let mut fields =
        json!({"to": {"enum": names}, "kind": {"enum": KINDS.map(|(_, name, _)| name)}});
    if let Some(fields) = fields.as_object_mut().filter(|_| handlers.len() == 1) {
        fields.shift_remove("to");
    }
    let required: Value = fields
        .as_object()
        .into_iter()
        .flat_map(|it| it.keys().cloned())
        .collect();
    examples::routing_start(attempt.toolset, handlers)
        .followed_by(repair::defuse(&lines.join("\n")))
        .held_to(json!({"type": "object", "properties": fields, "required": required}))
        .limited_to(MAX_CHOICE_TOKENS)
}

/// What a message replies to, or its thread's title, would sway the choice. It stays where the
/// person's own words say too little without it.
pub fn own_words(message: &str) -> &str {
    let mut rest = message;
    while let Some((line, after)) = rest.split_once('\n') {
        let is_title = line.starts_with('[') && after.starts_with('>');
        if !is_title && !line.starts_with('>') {
            break;
        }
        rest = after;
    }
    let says_enough = !rest.starts_with('>') && rest.split_whitespace().count() >= MIN_OWN_WORDS;
    if says_enough { rest } else { message }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opening_quotes_are_left_out_unless_the_words_need_them() {
        let quotes = "[Title of this thread]\n> Garden\n[Replying to ann]\n> Is it dry?\n";
        let enough = format!("{quotes}Water the beans now.");
        assert_eq!(own_words(&enough), "Water the beans now.");
        let too_little = format!("{quotes}Check this.");
        assert_eq!(own_words(&too_little), too_little);
    }
}
