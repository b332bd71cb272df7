//! The start of a routing request: the handlers, the kinds, and examples of choosing among them.
//!
//! The request does not share the chat's start: shown as turns of their own, examples route far
//! better than any instruction after the conversation. They are made from what the handlers say of
//! themselves, so an owner need write none.

use itertools::Itertools;
use serde_json::{Value, json};

use super::handlers::{self, Handler};
use crate::{
    agent::{
        decide::decision::Decision,
        team::toolset::{Section, Toolset},
    },
    domain::{lesson::Lesson, reading::Kind},
    util::text,
};

const MAX_EXAMPLES_EACH: usize = 3;
const MAX_BEFORE_CHARACTERS: usize = 150;

/// What the model calls each kind, and what it is told of it.
pub const KINDS: [(Kind, &str, &str); 5] = [
    (Kind::Question, "ask", "wants to know or see something"),
    (Kind::Request, "do", "wants something done or changed"),
    (
        Kind::Conditional,
        "if",
        "wants something done only if something else is so",
    ),
    (
        Kind::Prohibition,
        "dont",
        "says that something must not be done, or must stay as it is",
    ),
    (Kind::Remark, "say", "only comments, greets or thanks"),
];

/// A small model repeats what it saw last, so each other example is followed by one of these.
const FOR_CHAT: [(&str, Kind); 11] = [
    ("Good to hear from you.", Kind::Remark),
    ("Why do leaves turn brown?", Kind::Question),
    ("Write a polite note to the neighbours.", Kind::Request),
    (
        "[Attached: minutes.pdf]\nWho chaired the meeting?",
        Kind::Question,
    ),
    ("Mondays always wear me out.", Kind::Remark),
    ("Walk the dog for me.", Kind::Request),
    (
        "[Before, for chat: Who was Ada Lovelace?]\nSay that more simply.",
        Kind::Request,
    ),
    (
        "Suppose it snowed in May, would the roses survive?",
        Kind::Question,
    ),
    ("Perfect, cheers.", Kind::Remark),
    (
        "[Attached: https://example.org/ferries]\nWhen does the last one leave? https://example.org/ferries",
        Kind::Question,
    ),
    ("Wie viele Beine hat eine Spinne?", Kind::Question),
];

const AFTER_LESSONS: &str = "How deep is the sea?";

pub fn routing(toolset: &Toolset, handlers: &[Handler]) -> Decision {
    let handlers = &handlers[..handlers.partition_point(|handler| !handler.is_shortlisted)];
    let persona = toolset
        .sections
        .iter()
        .filter(|(section, _)| *section == Section::Persona);
    let persona = persona.map(|(_, text)| format!("{text}\n\n")).join("");
    let kinds = KINDS
        .iter()
        .map(|(_, name, meaning)| format!("{name}: {meaning}"))
        .join("\n");
    let of_handlers = of_handlers(handlers);
    let Some(chat) = handlers.first().filter(|_| handlers.len() > 1) else {
        let of_chat = FOR_CHAT.iter().filter(|(_, kind)| *kind != Kind::Request);
        let all = of_handlers
            .into_iter()
            .map(|(message, _, kind)| (message, kind));
        let all = all.interleave(of_chat.map(|(message, kind)| ((*message).to_owned(), *kind)));
        let examples = all.map(|(message, kind)| (message, json!({"kind": name_of(kind)})));
        return Decision::new(
            "Kind of message",
            &format!("{persona}Say what kind each message is.\n{kinds}"),
            examples,
        );
    };

    let lines = handlers.iter().map(Handler::line).join("\n");
    let instruction =
        format!("{persona}Say who should handle each message:\n{lines}\n\nAnd its kind:\n{kinds}");
    let for_chat = FOR_CHAT.map(|(message, kind)| (message.to_owned(), chat, kind));
    let all = of_handlers.into_iter().interleave(for_chat);
    Decision::new(
        "Routing",
        &instruction,
        all.map(|(message, to, kind)| (message, choice(to, kind))),
    )
}

/// Each lesson as an example. Unless the last is like the message, one for chat follows, or a small
/// model would repeat its handler.
pub fn of_lessons(
    handlers: &[Handler],
    lessons: &[&Lesson],
    message: &str,
) -> Vec<(String, Value)> {
    let example = |lesson: &&Lesson| {
        let handler = handlers::taught(handlers, lesson)?;
        let kind = handlers::kind_of_example(&lesson.words);
        Some((lesson.words.clone(), choice(handler, kind)))
    };
    let mut examples: Vec<_> = lessons.iter().filter_map(example).collect();
    if lessons
        .last()
        .is_some_and(|last| last.likeness(message) == 0)
    {
        examples.push((
            AFTER_LESSONS.to_owned(),
            choice(&handlers[0], Kind::Question),
        ));
    }
    examples
}

fn choice(handler: &Handler, kind: Kind) -> Value {
    json!({"to": handler.name, "kind": name_of(kind)})
}

fn name_of(kind: Kind) -> &'static str {
    KINDS
        .iter()
        .find(|(other, ..)| *other == kind)
        .map_or("", |(_, name, _)| name)
}

/// The handlers' own examples in turn, and then requests of theirs in the shapes of other kinds.
fn of_handlers(handlers: &[Handler]) -> Vec<(String, &Handler, Kind)> {
    let mut examples = Vec::new();
    for round in 0..MAX_EXAMPLES_EACH {
        for handler in handlers {
            let own = handler.examples.get(round);
            examples.extend(own.map(|(message, kind)| (message.clone(), handler, *kind)));
        }
    }
    let requests = examples
        .iter()
        .filter(|(_, _, kind)| *kind == Kind::Request);
    let requests: Vec<_> = requests
        .map(|(message, to, _)| (message.clone(), *to))
        .collect();
    let of_servers: Vec<_> = requests.iter().filter(|(_, to)| to.has_servers).collect();
    let mut models = if of_servers.is_empty() {
        requests.iter().collect()
    } else {
        of_servers
    }
    .into_iter()
    .cycle();
    for (shape, kind) in [
        ("Please do not {}.", Kind::Prohibition),
        ("If there is time, {}.", Kind::Conditional),
        ("Could you {}?", Kind::Request),
        ("Did you {}?", Kind::Question),
    ] {
        if let Some((message, to)) = models.next() {
            examples.push((shape.replace("{}", &as_clause(message)), to, kind));
        }
    }
    if let Some((_, to)) = models.next().filter(|(_, to)| to.has_servers) {
        let hint = hint(&to.name, "the unit Old Ben");
        examples.push((format!("{hint}\nGet Old Ben going"), to, Kind::Request));
    }
    if let Some((message, to)) = models.next() {
        let before = before(&to.name, message);
        examples.push((format!("{before}\nThe other one too."), to, Kind::Request));
    }
    examples
}

fn as_clause(sentence: &str) -> String {
    let mut letters = sentence.trim_end_matches('.').chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_lowercase)
        .chain(letters)
        .collect()
}

/// How a message is told of the one before it.
pub fn before(handler: &str, message: &str) -> String {
    let message = text::clip(&text::one_line(message), MAX_BEFORE_CHARACTERS);
    format!("[Before, for {handler}: {message}]")
}

/// How a message is told who has a thing that it names.
pub fn hint(handler: &str, thing: &str) -> String {
    format!("[{handler} has {thing}]")
}
