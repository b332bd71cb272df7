//! A request's text: the message, after what its author had before their eyes.

use itertools::Itertools;

use super::{links, message_text};
use crate::{
    domain::{
        identity::Place,
        ids::{ChannelId, MessageId},
        message_link,
        platform::PlatformError,
    },
    engine::StoreError,
    frontends::discord::{bot::Bot, payload::Message},
    util::text,
};

/// How much is quoted of an answer that the model still has.
const POINTER_LENGTH: usize = 300;
const MAX_LINKS: usize = 3;
const UNREAD_LINK: &str = "(It is gone, or not everyone here may see it.)";

/// Text for a model, and whose words are in it.
pub struct Composed {
    pub text: String,
    /// It may carry the words of someone who is not an owner.
    pub quotes_others: bool,
}

pub async fn compose(
    bot: &Bot,
    message: &Message,
    place: Place,
) -> Result<Composed, PlatformError> {
    let mut parts = thread_opening(bot, message, place).await?;
    match &message.referenced {
        Some(parent) if bot.is_me(&parent.author) => {
            parts.push(quote_the_bot(bot, parent, place).await?);
        }
        Some(parent) => parts.push(quote_a_person(bot, "Replying to", parent)),
        None => {}
    }
    parts.extend(linked_messages(bot, message, place).await);
    parts.push(Composed {
        text: message_link::bracketed(&message_text::request(bot, message)),
        quotes_others: message_text::has_forwards(message),
    });
    let text = parts.iter().map(|part| &part.text).join("\n");
    Ok(Composed {
        text: text.trim().to_owned(),
        quotes_others: parts.iter().any(|part| part.quotes_others),
    })
}

/// Only links that the author typed. Any other could have been planted.
async fn linked_messages(bot: &Bot, message: &Message, place: Place) -> Vec<Composed> {
    let typed = message_link::all_in(&message.body.content);
    let mut parts = Vec::new();
    for link in typed.unique().take(MAX_LINKS).collect_vec() {
        let linked = links::fetch(bot, link, message.author.id, place).await;
        parts.push(match linked {
            Some(linked) => quote_a_person(bot, "Linked message from", &linked),
            None => Composed {
                text: message_text::quote("Linked message", UNREAD_LINK),
                quotes_others: false,
            },
        });
    }
    parts
}

/// A thread's title and the message that it started from, for the first request in it.
async fn thread_opening(
    bot: &Bot,
    message: &Message,
    place: Place,
) -> Result<Vec<Composed>, PlatformError> {
    // A private thread is no forum's post, and starts from no message.
    let Some(parent) = place.parent.filter(|_| !place.private_thread) else {
        return Ok(Vec::new());
    };
    let id = message.id;
    let thread = bot.directory.channel(message.channel_id, true).await?;
    let was_asked_here = bot.books.has_request_before(place.address, id);
    // A thread that the bot opened started from a request.
    if thread.is_ours || was_asked_here.await? {
        return Ok(Vec::new());
    }

    let owners = bot.engine.owners();
    let mut parts = vec![Composed {
        text: message_text::thread_title(&thread.name),
        quotes_others: !thread.opener.is_some_and(|opener| owners.contains(&opener)),
    }];
    if let Some(starter) = starter(bot, message, parent).await? {
        parts.push(quote_a_person(bot, "This thread started from", &starter));
    }
    Ok(parts)
}

/// A thread has the id of the message that it started from. That lies in the thread's channel or,
/// for a forum's post, in the thread itself. None if there is none, or the request has it anyway.
async fn starter(
    bot: &Bot,
    request: &Message,
    parent: ChannelId,
) -> Result<Option<Message>, PlatformError> {
    let thread = request.channel_id;
    let id = MessageId(thread.0);
    let quoted = request.referenced.as_ref();
    if request.id == id || quoted.is_some_and(|quoted| quoted.id == id) {
        return Ok(None);
    }
    for channel in [parent, thread] {
        match bot.rest.message(channel, id).await {
            Ok(starter) => return Ok(Some(starter)),
            Err(PlatformError::Refused(..)) => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(None)
}

/// An answer that the model still has needs only pointing to. Any other may repeat a member's
/// words.
async fn quote_the_bot(bot: &Bot, answer: &Message, place: Place) -> Result<Composed, StoreError> {
    let mut said = message_text::content(bot, answer);
    let words = answer.body.content.clone();
    let known = bot.books.own_answer(place, words).await?;
    if known.is_recent {
        said = text::clip(&said, POINTER_LENGTH);
    }
    Ok(Composed {
        text: message_text::quote("Replying to you", &said),
        quotes_others: !known.is_for_owners,
    })
}

/// `relation` comes before their name.
fn quote_a_person(bot: &Bot, relation: &str, message: &Message) -> Composed {
    let title = format!("{relation} {}", message_text::name(&message.author));
    let is_an_owners = bot.engine.owners().contains(&message.author.id);
    Composed {
        text: message_text::quote(&title, &message_text::content(bot, message)),
        quotes_others: !is_an_owners || message_text::repeats_others(message),
    }
}
