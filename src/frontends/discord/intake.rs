//! Decides whether a message is a request, and hands it to the engine.

use serde_json::json;
use serenity::all as api;
use tracing::{error, info, warn};

use super::{attachments, bot::Bot, compose::compose, ranks, readable, rest, snowflake};
use crate::{
    domain::{
        identity::{Person, Place},
        ids::{ChannelId, MessageId, RoleId},
        platform::PlatformError,
        request::{Mode, Request},
    },
    store::StoreError,
    util::text,
};

const NO_WORDS: &str = "(No words, only a mention or a sticker.)";
const NOT_STORED: &str = "I could not store your message, so I will not answer it. The owner will \
    find the reason in the log.";
const MAX_THREAD_TITLE_LENGTH: usize = 48;
const UNTITLED_THREAD: &str = "Conversation";

/// Submits the message if it is a request. It is safe to consider a message again.
pub async fn consider(bot: &Bot, message: &api::Message) -> Result<(), PlatformError> {
    let id = MessageId(message.id.get());
    let channel_id = ChannelId(message.channel_id.get());
    let in_guild = message.guild_id.is_some();
    let channel = bot.directory.channel(channel_id, in_guild).await?;
    let rules = bot.engine.config().gateway.rules(&channel.place);
    let is_summoned = channel.place.is_dm() || addresses_the_bot(bot, message);
    let is_for_the_bot = is_summoned || channel.is_ours || !rules.require_mention;
    if !is_for_the_bot {
        return Ok(());
    }
    if bot.store().read(move |db| db.was_seen(id)).await? {
        return Ok(());
    }

    let held_roles = message.member.as_ref().map(|member| &member.roles[..]);
    let person = ranks::person(bot, &message.author, held_roles, &channel.place).await?;
    let Some(person) = person else {
        if is_summoned {
            log_stranger(&message.author);
        }
        bot.store().write(move |db| db.mark_seen(id)).await?;
        return Ok(());
    };
    let mut request = request_of(bot, message, person, channel.place).await?;
    request.agent = rules.agent;
    // Asked before anything is downloaded or opened, so that a flood costs neither. A failure is
    // left for `submit` to report.
    let admitted = bot.engine.admit(request.clone()).await;
    if matches!(admitted, Ok(None)) {
        return Ok(());
    }

    let attachments = attachments::download(message).await;
    if request.text.is_empty() && attachments.is_empty() {
        if !is_summoned {
            return Ok(());
        }
        NO_WORDS.clone_into(&mut request.text);
    }
    if rules.auto_thread && channel.takes_threads {
        let thread = open_thread(bot, message, &request.text).await?;
        request.place = thread.unwrap_or(channel.place);
    }
    if let Err(error) = bot.engine.submit(request, attachments).await {
        error!("{error}");
        bot.sender.say_unrecorded(channel_id, NOT_STORED).await;
    }
    Ok(())
}

fn addresses_the_bot(bot: &Bot, message: &api::Message) -> bool {
    let mentions_it = message.mentions.iter().any(|user| bot.is_me(user));
    // People often pick the bot's role of the same name.
    let mentions_its_role = message
        .mention_roles
        .iter()
        .filter_map(|role| bot.directory.role(RoleId(role.get())))
        .any(|role| role.is_ours);
    let parent = message.referenced_message.as_ref();
    let replies_to_it = parent.is_some_and(|parent| bot.is_me(&parent.author));
    mentions_it || mentions_its_role || replies_to_it
}

fn log_stranger(user: &api::User) {
    let name = readable::name(user);
    let id = user.id;
    info!(
        "Ignored {name}, a stranger. To let them in, use /access add, or put {id} under \
         gateway.allow.users."
    );
}

async fn request_of(
    bot: &Bot,
    message: &api::Message,
    person: Person,
    place: Place,
) -> Result<Request, StoreError> {
    let composed = compose(bot, message, place).await?;
    let mut request = Request::new(person, place, Mode::Talk, composed.text);
    request.message = Some(MessageId(message.id.get()));
    request.at = snowflake::time_of(message.id);
    request.shared |= composed.quotes_others;
    Ok(request)
}

/// None if the bot may not, and so answers in the channel.
async fn open_thread(
    bot: &Bot,
    message: &api::Message,
    text: &str,
) -> Result<Option<Place>, PlatformError> {
    let channel = message.channel_id;
    let body = json!({"name": thread_title(bot, text)});
    let http = &bot.http;
    let create = || http.create_thread_from_message(channel, message.id, &body, None);
    let thread = match rest::retrying(create).await {
        Ok(thread) => bot.directory.learn_channel(&thread),
        Err(PlatformError::Refused(rest::THREAD_EXISTS, _)) => {
            // A thread has the id of the message that it starts from.
            let id = ChannelId(message.id.get());
            bot.directory.channel(id, true).await?
        }
        Err(refusal @ PlatformError::Refused(..)) => {
            warn!(
                "No thread could be opened in channel {channel}: {refusal}. Give the bot Create \
                 Public Threads."
            );
            return Ok(None);
        }
        Err(failure) => return Err(failure),
    };
    Ok(Some(thread.place))
}

fn thread_title(bot: &Bot, text: &str) -> String {
    let masked = bot.engine.config().secrets.mask(text);
    let title = text::clip(&text::one_line(&masked), MAX_THREAD_TITLE_LENGTH);
    if title.is_empty() {
        UNTITLED_THREAD.to_owned()
    } else {
        title
    }
}
