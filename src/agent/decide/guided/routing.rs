//! Picks the handler and the kind for one request.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    clauses, english,
    examples::{self, KINDS},
    handlers::{self, Handler},
    hints::{self, Hint},
    reading::own_words,
    tool_fit,
};
use crate::{
    agent::{
        context::{last_exchange::LastExchange, lessons::Lessons},
        decide::{attempt::Attempt, decision},
        error::RunError,
    },
    domain::{
        reading::{Kind, Part},
        step,
    },
    tools::ConversationFiles,
    util::text::terms,
};

/// What a long message asks for stands at its start or its end.
const MAX_MESSAGE_TOKENS: usize = 200;
const MAX_CHOICE_TOKENS: usize = 64;

/// Routes the requests of one message.
pub struct Router<'a> {
    pub attempt: &'a Attempt<'a>,
    /// Chat comes first, unless the agent's only handler is itself.
    pub handlers: Vec<Handler>,
    lessons: Lessons,
}

/// One request, and what bears on whom it is for.
pub struct Routed<'a> {
    pub words: &'a str,
    /// What the model is shown of them.
    pub english: &'a str,
    pub hints: &'a [Hint<'a>],
    pub last: Option<&'a LastExchange>,
}

impl<'a> Router<'a> {
    pub async fn new(
        attempt: &'a Attempt<'a>,
        last: Option<&LastExchange>,
    ) -> Result<Self, RunError> {
        let Attempt {
            team,
            toolset,
            task,
            ..
        } = attempt;
        let lessons = attempt.surroundings.lessons(toolset).await?;
        let handlers = if attempt.routes() {
            let taught = lessons.for_message(&task.words);
            handlers::for_message(team, toolset, &task.words, last, &taught).await
        } else {
            vec![handlers::itself(toolset)]
        };
        Ok(Self {
            attempt,
            handlers,
            lessons,
        })
    }

    /// The handler that an owner has named for these very words.
    pub fn taught_for(&self, words: &str) -> Option<&Handler> {
        handlers::taught(&self.handlers, self.lessons.for_exactly(words)?)
    }

    /// A choice that cannot be read counts as chat, or as a question, which changes nothing.
    pub async fn route(
        &self,
        words: &str,
        last: Option<&LastExchange>,
    ) -> Result<(&Handler, Kind), RunError> {
        let english = &self.in_english(own_words(words)).await?;
        let hints = &hints::of(self.attempt, &self.handlers, [words, english]).await?;
        let routed = Routed {
            words,
            english,
            hints,
            last,
        };
        if let Some(taught) = self.taught_for(words) {
            let (_, kind) = self.pick(&routed, |it| it.name == taught.name).await?;
            return Ok((taught, by_grammar(taught, kind, english)));
        }

        let (mut handler, mut kind) = self.pick(&routed, |_| true).await?;
        // What has been read already needs nobody to read it.
        if kind == Kind::Question && handler.is_catch_all() && !self.attached_names().is_empty() {
            return Ok((&self.handlers[0], kind));
        }
        if self.is_last_resort(handler, kind, &routed).await? {
            let first = handler;
            (handler, kind) = self.pick(&routed, |it| it.name != first.name).await?;
        }
        kind = by_grammar(handler, kind, english);
        let better = self.better_handler(handler, kind, &routed).await?;
        Ok((better.unwrap_or(handler), kind))
    }

    /// Without servers, nothing is matched by English words, and they stay as they are.
    pub async fn in_english(&self, words: &str) -> Result<String, RunError> {
        if self.handlers.iter().any(|handler| handler.has_servers) {
            english::of(&self.attempt.connection, words).await
        } else {
            Ok(words.to_owned())
        }
    }

    /// For a part that built-in tools could not do. None if no such handler does it either.
    pub async fn with_servers_for(&self, part: &Part) -> Result<Option<&Handler>, RunError> {
        let had_servers =
            handlers::named(&self.handlers, &part.handler).is_none_or(|it| it.has_servers);
        if had_servers || !self.handlers.iter().any(|it| it.has_servers) {
            return Ok(None);
        }
        let model = &self.attempt.connection;
        let english = &self.in_english(own_words(&part.words)).await?;
        let routed = Routed {
            words: &part.words,
            english,
            hints: &[],
            last: None,
        };
        let (handler, _) = self.pick(&routed, |it| it.has_servers).await?;
        let fits = handler.has_servers
            && tool_fit::fits(model, english, &handler.description).await? == Some(true);
        Ok(fits.then_some(handler))
    }

    async fn pick(
        &self,
        routed: &Routed<'_>,
        is_offered: impl Fn(&Handler) -> bool,
    ) -> Result<(&Handler, Kind), RunError> {
        let chat = &self.handlers[0];
        let lessons = self.lessons.for_message(routed.words);
        let lessons = examples::of_lessons(&self.handlers, &lessons, routed.words);
        let decision =
            examples::routing(self.attempt.toolset, &self.handlers).with_examples(lessons);
        let form = self.form(is_offered);
        let prompt = |last| {
            let text = self.message(&Routed { last, ..*routed });
            decision
                .clone()
                .prompt(&text, form.clone(), MAX_CHOICE_TOKENS)
        };

        let model = &self.attempt.connection;
        let says_enough = terms::of_subject(routed.words).len() > 1;
        // Words that found a handler by themselves do so again, whatever came before them.
        let remembered = decision::remembered(model, &prompt(None));
        let choice = match remembered.filter(|it| says_enough && it["to"] != *chat.name) {
            Some(choice) => choice,
            None if says_enough && !routed.hints.is_empty() => {
                decision::decide(model, &prompt(None)).await?
            }
            None => decision::decide(model, &prompt(routed.last)).await?,
        };
        let handler = self.handlers.iter().find(|it| choice["to"] == *it.name);
        let kind = KINDS.iter().find(|(_, name, _)| choice["kind"] == *name);
        let kind = kind.map_or(Kind::Question, |(kind, ..)| *kind);
        Ok((handler.unwrap_or(chat), kind))
    }

    /// The one that had the message before.
    pub(super) fn last_handler(&self, routed: &Routed) -> Option<&Handler> {
        let name = routed.last?.handler.as_deref()?;
        handlers::of_agent(&self.handlers, name).or_else(|| handlers::named(&self.handlers, name))
    }

    /// The words, after their shortlist and a line on the message before and on what came with them.
    fn message(&self, routed: &Routed) -> String {
        let handlers = &self.handlers;
        let mut lines = Vec::new();
        let shortlisted = handlers.iter().filter(|handler| handler.is_shortlisted);
        let shortlist = shortlisted.map(Handler::line).join("\n");
        if !shortlist.is_empty() {
            lines.push(format!("[Also there for this message:\n{shortlist}]"));
        }
        if let Some(last) = routed.last {
            let name = &self.last_handler(routed).unwrap_or(&handlers[0]).name;
            lines.push(examples::before(name, own_words(&last.message)));
        }
        lines.extend(
            routed
                .hints
                .iter()
                .map(|hint| examples::hint(&hint.handler.name, &hint.thing)),
        );
        let attached = self.attached_names().join(", ");
        if !attached.is_empty() {
            lines.push(format!("[Attached: {attached}]"));
        }
        let budget = self
            .attempt
            .connection
            .window()
            .with_tokens(MAX_MESSAGE_TOKENS);
        lines.push(budget.ends_of(routed.english, "[…]"));
        lines.join("\n")
    }

    fn form(&self, is_offered: impl Fn(&Handler) -> bool) -> Value {
        let kind = json!({"enum": KINDS.map(|(_, name, _)| name)});
        if self.handlers.len() == 1 {
            return decision::form(&json!({"kind": kind}));
        }
        let offered = self.handlers.iter().filter(|handler| is_offered(handler));
        let names = offered.map(|handler| &handler.name).collect_vec();
        decision::form(&json!({"to": {"enum": names}, "kind": kind}))
    }

    fn attached_names(&self) -> Vec<String> {
        let attempt = self.attempt;
        let steps = attempt.journal.own_steps();
        let read = step::read_sources(&steps);
        let mut names: Vec<_> = read.map(|source| source.name.clone()).collect();
        if !attempt.task.attached.is_empty() {
            let files = attempt.request.files.iter();
            names.extend(files.map(|file| ConversationFiles::given_name(file)));
        }
        if !attempt.task.images.is_empty() {
            names.push("an image".to_owned());
        }
        names
    }
}

/// Grammar knows a condition better than a small model does, which would act at once. A question
/// may only suppose one. And a plain order forbids nothing.
fn by_grammar(handler: &Handler, kind: Kind, english: &str) -> Kind {
    let is_misread = kind == Kind::Prohibition && clauses::is_plain_order(english, &handler.verbs);
    let kind = if is_misread { Kind::Request } else { kind };
    match clauses::condition(english).filter(|_| kind.wants_action()) {
        Some((_, rest)) if english.ends_with('?') && !clauses::may_be_an_order(rest) => {
            Kind::Question
        }
        Some(_) if handler.has_servers => Kind::Conditional,
        _ => kind,
    }
}
