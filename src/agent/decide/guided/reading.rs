//! Reads a message once: its parts, and for each its handler and its kind. [`cutting`] finds
//! the parts, and the [`Router`] picks the other two.

use itertools::Itertools;

use super::{
    cutting,
    handlers::{self, Handler},
    routing::Router,
    server::which,
};
use crate::{
    agent::{
        answer::changes::Changes, context::last_exchange::LastExchange, decide::attempt::Attempt,
        error::RunError,
    },
    config::Agent,
    domain::{
        reading::{Kind, Part},
        step::{self, Step},
    },
};

const MIN_OWN_WORDS: usize = 4;
const NO_WORDS: &str = "(No words, only what is attached.)";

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

fn last_reading(steps: &[Step]) -> Option<usize> {
    steps
        .iter()
        .rposition(|step| matches!(step, Step::Reading { .. }))
}

/// Whether there are words to read now. A part that has made calls is finished first.
pub fn is_behind(steps: &[Step]) -> bool {
    let (open, since) = open_parts(steps);
    let is_in_a_part = step::has_calls(since) && !open.is_empty();
    last_reading(steps).is_none_or(|read_at| step::has_joined(&steps[read_at..]) && !is_in_a_part)
}

/// Stores a reading, unless the latest covers all that was said. Returns the handlers that it names.
pub async fn bring_up_to_date(attempt: &Attempt<'_>) -> Result<Vec<Handler>, RunError> {
    let steps = attempt.journal.own_steps();
    let mut last = attempt.surroundings.last_exchange().await?;
    let router = Router::new(attempt, last.as_ref()).await?;
    if !is_behind(&steps) {
        return Ok(router.handlers);
    }
    let read_at = last_reading(&steps);
    let unread = &steps[read_at.unwrap_or(0)..];
    let (open, _) = open_parts(&steps);
    let parts = if read_at.is_none() && Changes::in_steps(&steps).has_changed_something() {
        // A native model has acted, and nothing may be done twice.
        Vec::new()
    } else if read_at.is_none() || !step::has_calls(&steps) {
        read(&router, &attempt.task.words, last).await?
    } else {
        let earlier = step::parts(&steps).last();
        last = earlier.map(|part| LastExchange::under_way(&part.words, Some(&part.handler)));
        let words = joined_words(unread);
        let new = if words.is_empty() {
            Vec::new()
        } else {
            read(&router, &words, last).await?
        };
        [open, &new].concat()
    };
    attempt.journal.append(Step::Reading { parts }).await?;
    Ok(router.handlers)
}

/// Gives the first of the open parts to a handler with servers, if one fits it. Its own had no tool.
pub async fn try_another_handler(attempt: &Attempt<'_>, open: &[Part]) -> Result<bool, RunError> {
    let router = Router::new(attempt, None).await?;
    let Some(handler) = router.with_servers_for(&open[0]).await? else {
        return Ok(false);
    };
    let mut parts = open.to_vec();
    parts[0].handler.clone_from(&handler.name);
    attempt.journal.append(Step::Reading { parts }).await?;
    Ok(true)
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
pub async fn goes_to(
    attempt: &Attempt<'_>,
    subagent: &Agent,
    message_before: &str,
) -> Result<bool, RunError> {
    let name = &subagent.name;
    let words = &attempt.task.words;
    let last = LastExchange::under_way(message_before, Some(name));
    let router = Router::new(attempt, Some(&last)).await?;
    let parts = read(&router, words, Some(last)).await?;
    let its_own = handlers::of_agent(&router.handlers, name);
    Ok(parts
        .iter()
        .all(|part| its_own.is_some_and(|handler| handler.name == part.handler)))
}

async fn read(
    router: &Router<'_>,
    message: &str,
    mut last: Option<LastExchange>,
) -> Result<Vec<Part>, RunError> {
    let attempt = router.attempt;
    let handlers = &router.handlers[..];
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
    for words in cutting::requests(router, message).await? {
        // Told of the part before, a small model gives the next to the same handler.
        let stands_alone =
            !parts.is_empty() && which::stems(&words).len() > 1 && !which::refers_back(&words);
        let before = last.as_ref().filter(|_| !stands_alone);
        let (handler, kind) = router.route(&words, before).await?;
        last = Some(LastExchange::under_way(&words, Some(&handler.name)));
        let words = attempt.mask(&words);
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
    let seer = attempt
        .surroundings
        .delegate_that_sees(attempt.toolset)
        .await?;
    handlers::of_agent(handlers, &seer.name)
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
