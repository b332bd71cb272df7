//! Asks the model who should handle a message, and which part of it each should get.
//!
//! The request is one of its own, and does not share the chat's start: shown as turns of their
//! own, the examples route far better than any instruction after the conversation.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    handlers::{Handler, Work},
    last_exchange::LastExchange,
    parts,
};
use crate::{
    agent::{
        context::vision,
        decide::{
            attempt::{Attempt, Said},
            repair,
        },
        error::RunError,
        team::toolset::{Section, Toolset},
    },
    domain::{
        message::{Message, Prompt},
        step,
    },
    model::TokenBudget,
    tools::ConversationFiles,
    util::text,
};

const MAX_HANDLERS: usize = 3;
const MAX_EXAMPLES_EACH: usize = 3;
/// What a long message asks for stands at its start or its end.
const MAX_MESSAGE_TOKENS: usize = 200;
const MAX_BEFORE_CHARACTERS: usize = 150;
const MAX_CHOICE_TOKENS: usize = 96;
const MIN_OWN_WORDS: usize = 4;

/// A small model repeats what it saw last, so each other example is followed by one of these.
const FOR_CHAT: [&str; 10] = [
    "Hey, good to see you!",
    "Which river flows through Cairo?",
    "[Attached: https://example.org/menu]\nDo they have anything vegan? https://example.org/menu",
    "[Before, for chat: My bike is red.]\nWhich colour did I say?",
    "Call me a taxi.",
    "Say thank you in Finnish.",
    "[Attached: letters/bank.txt]\nCheck letters/bank.txt: what is the deadline?",
    "I started running this year.",
    "Who painted the Mona Lisa?",
    "[Attached: scores.xlsx]\nWho has the most points?",
];

#[derive(Deserialize)]
struct Route {
    to: Vec<String>,
}

/// A handler, and the person's own words for it.
pub type Share<'a> = (&'a Handler, String);

/// The request up to the message: the handlers, and examples of choosing among them.
pub fn start(toolset: &Toolset, handlers: &[Handler]) -> Prompt {
    let handlers = &handlers[..handlers.partition_point(|handler| !handler.is_shortlisted)];
    let lines = handlers.iter().map(Handler::line).join("\n");
    let instruction = format!("Say who should handle each message.\n{lines}");
    let system = toolset.system_message(|section| section == Section::Persona, &instruction);

    let mut messages = vec![system];
    let for_chat = FOR_CHAT.map(|message| (message.to_owned(), vec![&handlers[0]]));
    for (message, chosen) in examples(handlers).into_iter().interleave(for_chat) {
        let names: Vec<_> = chosen.iter().map(|handler| &handler.name).collect();
        messages.push(Message::user(repair::defuse(&message)));
        messages.push(Message::Assistant(json!({"to": names}).to_string()));
    }
    Prompt {
        without_thinking: true,
        ..Prompt::plain(messages)
    }
}

/// The handlers' own examples, and from those one for two handlers and one of a follow-up.
fn examples(handlers: &[Handler]) -> Vec<(String, Vec<&Handler>)> {
    let mut examples = Vec::new();
    for handler in handlers {
        let own = handler.examples.iter().take(MAX_EXAMPLES_EACH);
        examples.extend(own.map(|message| (message.clone(), vec![handler])));
    }
    let mut orders = examples
        .iter()
        .filter(|(message, _)| message.ends_with('.'));
    let one = orders.next();
    let other = orders.find(|(_, to)| one.is_some_and(|(_, first)| first[0].name != to[0].name));
    if let (Some((one, first)), Some((other, second))) = (one, other) {
        let both = format!("{} and {}", other.trim_end_matches('.'), one.to_lowercase());
        examples.push((both, vec![second[0], first[0]]));
    }
    if let Some((message, to)) = examples.first() {
        let before = before(&to[0].name, message);
        examples.push((format!("{before}\nAnd the one after that?"), to.clone()));
    }
    examples
}

fn before(handler: &str, message: &str) -> String {
    let message = text::one_line(without_opening_quotes(message));
    let message = text::clip(&message, MAX_BEFORE_CHARACTERS);
    format!("[Before, for {handler}: {message}]")
}

/// Who gets which words of the message. A choice that cannot be read counts as chat.
pub async fn share_out<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
    last_exchange: Option<&LastExchange>,
) -> Result<Vec<Share<'a>>, RunError> {
    let words = &attempt.task.words;
    if let Some(only) = only_possible_handler(attempt, handlers).await {
        return Ok(vec![(only, words.clone())]);
    }
    let message = as_shown(attempt, handlers, last_exchange);
    let prompt = start(attempt.toolset, handlers).followed_by(repair::defuse(&message));
    let chosen = pick_handlers(attempt, prompt.clone(), handlers).await?;
    if chosen.len() <= 1 {
        let only = chosen.first().copied().unwrap_or(&handlers[0]);
        return Ok(vec![(only, words.clone())]);
    }
    split(attempt, prompt, chosen).await
}

async fn only_possible_handler<'a>(
    attempt: &Attempt<'_>,
    handlers: &'a [Handler],
) -> Option<&'a Handler> {
    if let [chat] = handlers {
        return Some(chat);
    }
    if attempt.task.images.is_empty() || attempt.connection.abilities.vision {
        return None;
    }
    let seer = vision::delegate_that_sees(attempt.agent_run, attempt.toolset).await?;
    handler_of(handlers, &seer.name)
}

fn handler_of<'a>(handlers: &'a [Handler], subagent: &str) -> Option<&'a Handler> {
    let is_it = |handler: &&Handler| match &handler.work {
        Work::Subagent(agent) => agent.name == subagent,
        _ => false,
    };
    handlers.iter().find(is_it)
}

/// The message, after its shortlist and a word on the one before it and on what came with it.
fn as_shown(attempt: &Attempt, handlers: &[Handler], last: Option<&LastExchange>) -> String {
    let mut lines = Vec::new();
    let shortlisted = handlers.iter().filter(|handler| handler.is_shortlisted);
    let shortlist = shortlisted.map(Handler::line).join("\n");
    if !shortlist.is_empty() {
        lines.push(format!("[Also there for this message:\n{shortlist}]"));
    }
    if let Some(last) = last {
        let subagent = last.subagent.as_deref();
        let handler = subagent.and_then(|name| handler_of(handlers, name));
        lines.push(before(&handler.unwrap_or(&handlers[0]).name, &last.message));
    }
    let attached = attached_names(attempt).join(", ");
    if !attached.is_empty() {
        lines.push(format!("[Attached: {attached}]"));
    }
    let words = without_opening_quotes(&attempt.task.words);
    lines.push(message_budget(attempt).ends_of(words, "[…]"));
    lines.join("\n")
}

/// What a message replies to, or its thread's title, would sway the choice. It stays where the
/// person's own words say too little without it.
fn without_opening_quotes(message: &str) -> &str {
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

fn message_budget(attempt: &Attempt) -> TokenBudget {
    attempt.connection.window().with_tokens(MAX_MESSAGE_TOKENS)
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

async fn pick_handlers<'a>(
    attempt: &Attempt<'_>,
    prompt: Prompt,
    handlers: &'a [Handler],
) -> Result<Vec<&'a Handler>, RunError> {
    let names: Vec<_> = handlers.iter().map(|handler| &handler.name).collect();
    let to = json!({
        "type": "array",
        "items": {"enum": names},
        "minItems": 1,
        "maxItems": MAX_HANDLERS,
    });
    let schema = json!({"type": "object", "properties": {"to": to}, "required": ["to"]});
    let prompt = prompt.held_to(schema).limited_to(MAX_CHOICE_TOKENS);
    let Said::Usable(route) = attempt.ask_for_json::<Route>(&prompt).await? else {
        return Ok(Vec::new());
    };
    let by_name = |name: &String| handlers.iter().find(|handler| handler.name == *name);
    let chosen = route.to.iter().unique().filter_map(by_name);
    Ok(chosen.take(MAX_HANDLERS).collect())
}

/// Given all of a two-part message, a handler may take the other's part as an argument. A part
/// that is not the person's own words is not trusted.
async fn split<'a>(
    attempt: &Attempt<'_>,
    mut prompt: Prompt,
    chosen: Vec<&'a Handler>,
) -> Result<Vec<Share<'a>>, RunError> {
    let names: Vec<_> = chosen.iter().map(|handler| &handler.name).collect();
    let fields: Value = names
        .iter()
        .map(|name| (*name, json!({"type": "string"})))
        .collect();
    let schema = json!({"type": "object", "properties": fields, "required": names});
    prompt
        .messages
        .push(Message::Assistant(json!({"to": names}).to_string()));
    let prompt = prompt
        .followed_by("For each of them, copy its part of that message word for word.")
        .held_to(schema)
        .limited_to(2 * MAX_MESSAGE_TOKENS);
    let words = &attempt.task.words;
    let mut by_handler = HashMap::<String, String>::new();
    // A part of an abridged message would lack its middle.
    if message_budget(attempt).holds(words)
        && let Said::Usable(answer) = attempt.ask_for_json(&prompt).await?
    {
        by_handler = answer;
    }

    let copy_for =
        |handler: &&Handler| by_handler.get(&handler.name).map_or("", |part| part.trim());
    let mut copies: Vec<&str> = chosen.iter().map(copy_for).collect();
    if let [one, other] = copies[..]
        && !copies.iter().all(|copy| parts::is_part_of(words, copy))
        && let Some(halves) = parts::halves(words, [one, other])
    {
        copies = halves.to_vec();
    }
    let own_words = copies.into_iter().map(|copy| {
        if parts::is_part_of(words, copy) {
            parts::as_sentence(&attempt.agent_run.mask(copy))
        } else {
            attempt.agent_run.mask(words)
        }
    });
    Ok(chosen.into_iter().zip(own_words).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opening_quotes_are_left_out_unless_the_words_need_them() {
        let quotes = "[Title of this thread]\n> Garden\n[Replying to ann]\n> Is it dry?\n";
        let enough = format!("{quotes}Water the beans now.");
        assert_eq!(without_opening_quotes(&enough), "Water the beans now.");
        let too_little = format!("{quotes}Check this.");
        assert_eq!(without_opening_quotes(&too_little), too_little);
    }
}
