//! Where the router's first pick is one that a small model is often wrong about, it gets a second
//! look.

use serde_json::json;

use super::{
    at_hand::titles,
    clauses,
    handlers::{Handler, Work},
    hints::{self, Hint},
    reading::own_words,
    routing::{Routed, Router},
    server::which,
    tool_fit,
};
use crate::{
    agent::{
        context::{on_demand::Sum, prefetch::mentions},
        decide::decision::Decision,
        error::RunError,
    },
    domain::reading::Kind,
    tools::guidance::REMINDING,
    when,
};

const PLACING: &str = "Say where the answer to each question is found.";
const TEXTBOOK: &str = "textbook";
const PLACES: [&str; 3] = ["news", TEXTBOOK, "web page"];
const PLACED: [(&str, &str); 5] = [
    ("Who won the match last night?", "news"),
    ("How many bones has a human?", TEXTBOOK),
    ("When does the bakery on Mill Road open?", "web page"),
    ("Who painted The Night Watch?", TEXTBOOK),
    ("What does a Pixel 9 cost?", "web page"),
];

impl Router<'_> {
    /// Whether the handler was picked only for want of a better one.
    pub(super) async fn is_last_resort(
        &self,
        handler: &Handler,
        kind: Kind,
        routed: &Routed<'_>,
    ) -> Result<bool, RunError> {
        let Routed { words, english, .. } = *routed;
        let last_handler = self.last_handler(routed);
        if handler.names_its_work(english) {
            return Ok(false);
        }
        // A reminder that has neither its word nor a time could only be made up.
        if handler.is_for(&REMINDING) {
            let has_time = english.contains(|c: char| c.is_ascii_digit())
                || !when::mentions(english, &self.attempt.surroundings.now()).is_empty();
            let was_with_a_server = last_handler.is_some_and(|it| it.has_servers);
            return Ok(kind.wants_action() && !has_time && was_with_a_server);
        }
        // A small model would try to feed the cat with a shell command.
        let names_a_file = !mentions::files(words).is_empty() || words.contains('`');
        if !handler.is_catch_all()
            || last_handler.is_some_and(Handler::is_catch_all)
            || names_a_file
        {
            return Ok(false);
        }
        let fits = tool_fit::fits(&self.attempt.connection, words, &handler.description);
        Ok(fits.await? == Some(false))
    }

    /// The handler that can answer better, or more quickly, than the one that was picked.
    pub(super) async fn better_handler(
        &self,
        handler: &Handler,
        kind: Kind,
        routed: &Routed<'_>,
    ) -> Result<Option<&Handler>, RunError> {
        let chat = &self.handlers[0];
        Ok(match kind {
            Kind::Question if self.is_answered_at_hand(handler, routed).await? => Some(chat),
            // An empty list of reminders does not mean that a day is free.
            Kind::Question
                if handler.is_for(&REMINDING) && !handler.names_its_work(routed.english) =>
            {
                hints::by_day(self.attempt, &self.handlers, routed.english).await?
            }
            // A remark may report that a known thing is done with.
            Kind::Remark => {
                let is_about_a_thing = routed
                    .hints
                    .iter()
                    .any(|hint| hint.is_for_a_thing_of(handler));
                let has_tools = matches!(handler.work, Work::Tools(_) | Work::Skill(_));
                (!is_about_a_thing && !has_tools).then_some(chat)
            }
            _ => None,
        })
    }

    /// Whether chat can answer the question: from a sum, a document or its learning.
    async fn is_answered_at_hand(
        &self,
        handler: &Handler,
        routed: &Routed<'_>,
    ) -> Result<bool, RunError> {
        let Routed {
            words,
            english,
            hints,
            ..
        } = *routed;
        // Dates need neither a calendar nor the web to be counted.
        let now = self.attempt.surroundings.now();
        if hints.is_empty() && matches!(Sum::of(words, &now), Some(Sum::Days(..))) {
            return Ok(true);
        }
        // The web knows nothing of the owner's own affairs, and a server little of what would be.
        let supposes = hints.iter().all(Hint::is_faint) && clauses::condition(english).is_some();
        if (handler.searches_the_web() || supposes)
            && titles::picked(self.attempt, own_words(words))
                .await?
                .is_some()
        {
            return Ok(true);
        }
        // Where the person says to search, that stands.
        let is_plain_question = english.ends_with('?') && !handler.names_its_work(english);
        Ok(handler.searches_the_web()
            && is_plain_question
            && !which::refers_back(english)
            && self.is_common_knowledge(english).await?)
    }

    async fn is_common_knowledge(&self, question: &str) -> Result<bool, RunError> {
        let examples =
            PLACED.map(|(question, place)| (question.to_owned(), json!({"source": place})));
        let decision = Decision::new("Where the answer is", PLACING, examples);
        let picked = decision.pick(&self.attempt.connection, question, "source", &PLACES);
        Ok(picked.await?.map(|position| PLACES[position]) == Some(TEXTBOOK))
    }
}
