//! A request's text: the message, after the one that it replies to.

use serenity::all as api;

use super::{bot::Bot, readable};
use crate::{
    domain::{identity::Place, ids::UserId},
    store::StoreError,
    util::text,
};

/// How much is quoted of an answer that the model still has.
const POINTER_LENGTH: usize = 300;

/// Text for a model, and whose words are in it.
pub struct Composed {
    pub text: String,
    /// It may carry the words of someone who is not an owner.
    pub quotes_others: bool,
}

pub async fn compose(
    bot: &Bot,
    message: &api::Message,
    place: Place,
) -> Result<Composed, StoreError> {
    let own = Composed {
        text: readable::content(bot, message),
        quotes_others: readable::has_forwards(message),
    };
    let Some(parent) = &message.referenced_message else {
        return Ok(own);
    };
    let quote = if bot.is_me(&parent.author) {
        quote_the_bot(bot, parent, place).await?
    } else {
        quote_a_person(bot, parent)
    };
    let text = format!("{}\n{}", quote.text, own.text);
    Ok(Composed {
        text: text.trim().to_owned(),
        quotes_others: own.quotes_others || quote.quotes_others || readable::has_forwards(parent),
    })
}

/// An answer that the model still has needs only pointing to. Any other may repeat a member's
/// words.
async fn quote_the_bot(
    bot: &Bot,
    answer: &api::Message,
    place: Place,
) -> Result<Composed, StoreError> {
    let mut said = all_of(bot, answer);
    let words = answer.content.clone();
    let is_recent = bot
        .store()
        .read(move |db| db.said_recently(place.address, &words))
        .await?;
    if is_recent {
        said = text::clip(&said, POINTER_LENGTH);
    }
    Ok(Composed {
        text: readable::quote("Replying to you", &said),
        quotes_others: !is_recent && !place.is_dm(),
    })
}

fn quote_a_person(bot: &Bot, message: &api::Message) -> Composed {
    let title = format!("Replying to {}", readable::name(&message.author));
    let author = UserId(message.author.id.get());
    Composed {
        text: readable::quote(&title, &all_of(bot, message)),
        quotes_others: !bot.engine.owners().contains(&author),
    }
}

fn all_of(bot: &Bot, message: &api::Message) -> String {
    readable::with_embeds(readable::content(bot, message), &message.embeds)
}
