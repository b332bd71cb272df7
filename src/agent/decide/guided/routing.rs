//! Picks the handler and the kind for one request.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    at_hand::titles,
    english,
    examples::{self, KINDS},
    handlers::{self, Handler, Work},
    hints::{self, Hint},
    joints,
    reading::own_words,
    server::which,
    tool_fit,
};
use crate::{
    agent::{
        context::{
            last_exchange::LastExchange,
            lessons::Lessons,
            on_demand::Sum,
            prefetch::{mentions, wording::Inquiry},
        },
        decide::{attempt::Attempt, decision},
        error::RunError,
    },
    config::GENERAL_PURPOSE,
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
struct Routed<'a> {
    words: &'a str,
    /// What the model is shown of them.
    english: &'a str,
    hints: &'a [Hint<'a>],
    last: Option<&'a LastExchange>,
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
        let english = &if self.handlers.iter().any(|handler| handler.has_servers) {
            english::of(&self.attempt.connection, own_words(words)).await?
        } else {
            own_words(words).to_owned()
        };
        let hints = &hints::of(self.attempt, &self.handlers, [words, english]).await?;
        let routed = Routed {
            words,
            english,
            hints,
            last,
        };
        if let Some(taught) = self.taught_for(words) {
            let (_, kind) = self.pick(&routed, |it| it.name == taught.name).await?;
            return Ok((taught, kind));
        }

        let (mut handler, mut kind) = self.pick(&routed, |_| true).await?;
        if self.is_last_resort(handler, &routed).await? {
            (handler, kind) = self.pick(&routed, |it| !it.is_catch_all()).await?;
        }
        if self.is_for_chat(handler, kind, &routed).await? {
            handler = &self.handlers[0];
        }
        Ok((handler, kind))
    }

    /// For a part that built-in tools could not do. None if no such handler does it either.
    pub async fn with_servers_for(&self, part: &Part) -> Result<Option<&Handler>, RunError> {
        let had_servers =
            handlers::named(&self.handlers, &part.handler).is_none_or(|it| it.has_servers);
        if had_servers || !self.handlers.iter().any(|it| it.has_servers) {
            return Ok(None);
        }
        let model = &self.attempt.connection;
        let english = &english::of(model, own_words(&part.words)).await?;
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
        let kind = match kind {
            Some((Kind::Conditional, ..)) if supposes(routed.english) => Kind::Question,
            Some((kind, ..)) => *kind,
            None => Kind::Question,
        };
        Ok((handler.unwrap_or(chat), kind))
    }

    /// A small model would try to feed the cat with a shell command. So words that name neither a
    /// file nor that handler's work get a second look.
    async fn is_last_resort(
        &self,
        handler: &Handler,
        routed: &Routed<'_>,
    ) -> Result<bool, RunError> {
        let words = routed.words;
        let last_handler = routed.last.and_then(|last| last.handler.as_deref());
        if !handler.is_catch_all() || last_handler == Some(GENERAL_PURPOSE) {
            return Ok(false);
        }
        let names_its_work = !which::stems(words).is_disjoint(&which::stems(&handler.description));
        if names_its_work || !mentions::files(words).is_empty() || words.contains('`') {
            return Ok(false);
        }
        let fits = tool_fit::fits(&self.attempt.connection, words, &handler.description);
        Ok(fits.await? == Some(false))
    }

    /// Whether the words need no handler after all.
    async fn is_for_chat(
        &self,
        handler: &Handler,
        kind: Kind,
        routed: &Routed<'_>,
    ) -> Result<bool, RunError> {
        let Routed { words, hints, .. } = *routed;
        let names_no_thing = hints.iter().all(|hint| hint.is_faint);
        let now = self.attempt.surroundings.now();
        let counts_days = || matches!(Sum::of(words, &now), Some(Sum::Days(..)));
        Ok(match kind {
            // What has been read already needs nobody to read it.
            Kind::Question if handler.is_catch_all() && !self.attached_names().is_empty() => true,
            // Dates need neither a calendar nor the web to be counted.
            Kind::Question if hints.is_empty() && counts_days() => true,
            // The web knows nothing of the owner's own affairs, and a server little of what would be.
            Kind::Question
                if handler.searches_the_web() || names_no_thing && supposes(routed.english) =>
            {
                titles::picked(self.attempt, own_words(words))
                    .await?
                    .is_some()
            }
            // A remark may report that a known thing is done with.
            Kind::Remark => {
                let is_about_a_thing = hints.iter().any(|hint| hint.handler.name == handler.name);
                !is_about_a_thing && !matches!(handler.work, Work::Tools(_) | Work::Skill(_))
            }
            Kind::Question | Kind::Request | Kind::Conditional | Kind::Prohibition => false,
        })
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
            let name = last.handler.as_deref().unwrap_or_default();
            let handler =
                handlers::of_agent(handlers, name).or_else(|| handlers::named(handlers, name));
            let name = &handler.unwrap_or(&handlers[0]).name;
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

/// Whether the words set a scene and then ask about it, with nothing to be done.
fn supposes(words: &str) -> bool {
    let is_question = |words| Inquiry::of(words).is_some_and(|it| it.is_question());
    let Some((scene, rest)) = joints::cuts(words).pop() else {
        return false;
    };
    // A question mark alone may soften an order.
    let opens_by_asking = is_question(rest.trim_end_matches('?'));
    is_question(words) && opens_by_asking && !is_question(scene)
}
