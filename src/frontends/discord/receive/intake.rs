//! Decides whether a message is a request, an edit of one or a word to stop one, and hands it to
//! the engine.

use std::time::Duration;

use tracing::{debug, info, warn};

use super::{attachments, message_text, request_text::compose, submit};
use crate::{
    domain::{
        identity::{Mention, Person, PersonId, Place},
        ids::ChannelId,
        platform::PlatformError,
        request::{Mode, Request},
    },
    engine::StoreError,
    frontends::discord::{
        bot::Bot,
        connect::rest,
        payload::{Message, User},
        ranks, snowflake,
    },
    util::{text, time},
};

const NO_WORDS: &str = "(No words, only a mention.)";
const MAX_THREAD_TITLE_LENGTH: usize = 48;
/// An older request whose thread cannot be opened is answered in the channel.
const THREAD_TRIED_FOR: Duration = Duration::from_mins(30);
const STOP_WORDS: [&str; 2] = ["stop", "cancel"];
/// It says that a message has been seen, which stays true, so it need not be taken off again.
const WAITING: &str = "👀";
const UNTITLED_THREAD: &str = "Conversation";

/// Submits the message if it is a request. It is safe to consider a message again.
pub async fn consider(bot: &Bot, message: &Message) -> Result<(), PlatformError> {
    let id = message.id;
    let channel_id = message.channel_id;
    let in_guild = message.guild_id.is_some();
    let channel = bot.directory.channel(channel_id, in_guild).await?;
    let rules = bot.engine.config().gateway.rules(&channel.place);
    let is_summoned = channel.place.is_dm() || addresses_the_bot(bot, message);
    let is_for_the_bot = is_summoned || channel.is_ours || !rules.require_mention;
    if message.is_edited && bot.engine.is_open(id).await? {
        return take_edit(bot, message, channel.place, is_for_the_bot).await;
    }
    if take_as_stop(bot, message, channel.place, is_for_the_bot).await? || !is_for_the_bot {
        return Ok(());
    }
    if bot.books.was_seen(id).await? {
        return Ok(());
    }

    let held_roles = message.author_roles.as_deref();
    let person = ranks::person(bot, &message.author, held_roles, &channel.place).await?;
    let Some(person) = person else {
        if is_summoned {
            log_stranger(&message.author);
        }
        bot.books.mark_seen(id).await?;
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
    mark_if_waiting(bot, message, request.place);
    submit::until_stored(bot, channel_id, request, attachments).await;
    Ok(())
}

/// An edit that takes the mention away withdraws the request.
async fn take_edit(
    bot: &Bot,
    message: &Message,
    place: Place,
    is_for_the_bot: bool,
) -> Result<(), PlatformError> {
    // The bot's role may not be known yet, and its message that was replied to may be gone.
    let may_be_meant = !message.body.mention_roles.is_empty() || message.referenced_id.is_some();
    if !is_for_the_bot && !may_be_meant {
        return Ok(bot.engine.delete(message.id).await?);
    }
    let held_roles = message.author_roles.as_deref();
    let Some(person) = ranks::person(bot, &message.author, held_roles, &place).await? else {
        return Ok(());
    };
    let mut request = request_of(bot, message, person, place).await?;
    let attachments = attachments::download(message).await;
    if request.text.is_empty() && attachments.is_empty() {
        NO_WORDS.clone_into(&mut request.text);
    }
    Ok(bot.engine.edit(request, attachments).await?)
}

/// Whether the message was only a word to stop, from someone with something to stop. In a hurry,
/// nobody adds the mention.
async fn take_as_stop(
    bot: &Bot,
    message: &Message,
    place: Place,
    is_for_the_bot: bool,
) -> Result<bool, StoreError> {
    let is_for_someone_else = !is_for_the_bot && message.referenced_id.is_some();
    if is_for_someone_else || !message.body.attachments.is_empty() {
        return Ok(false);
    }
    let said = message_text::request(bot, message);
    let said = said.replace(&format!("@{}", bot.me.name), "");
    let word = said.trim_matches(|c: char| !c.is_alphanumeric() && c != '@');
    if !STOP_WORDS
        .iter()
        .any(|stop| word.eq_ignore_ascii_case(stop))
    {
        return Ok(false);
    }
    let person = PersonId::Discord(message.author.id);
    bot.engine
        .stop_by_message(person, place.address, message.id)
        .await
}

/// Shows that a message has been seen, if a turn is ahead of it. The bot may lack the permission.
fn mark_if_waiting(bot: &Bot, message: &Message, place: Place) {
    let running = bot.engine.progress_at(place.address);
    if running.iter().all(|turn| turn.background) {
        return;
    }
    let rest = bot.rest.clone();
    let channel = message.channel_id;
    let id = message.id;
    bot.tasks.spawn(async move {
        if let Err(failure) = rest.react(channel, id, WAITING).await {
            debug!("Message {id} waits without a reaction: {failure}.");
        }
    });
}

fn addresses_the_bot(bot: &Bot, message: &Message) -> bool {
    let mentions_it = message.body.mentions.iter().any(|user| bot.is_me(user));
    // People often pick the bot's role of the same name.
    let mentions_its_role = message
        .body
        .mention_roles
        .iter()
        .filter_map(|role| bot.directory.role(*role))
        .any(|role| role.is_ours);
    let parent = message.referenced.as_ref();
    let replies_to_it = parent.is_some_and(|parent| bot.is_me(&parent.author));
    mentions_it || mentions_its_role || replies_to_it
}

fn log_stranger(user: &User) {
    let name = message_text::name(user);
    let id = user.id;
    info!(
        "Ignored {name}, a stranger. To let them in, use /access add, or put {id} under \
         gateway.allow.users."
    );
}

async fn request_of(
    bot: &Bot,
    message: &Message,
    person: Person,
    place: Place,
) -> Result<Request, PlatformError> {
    let composed = compose(bot, message, place).await?;
    let mut request = Request::new(person, place, Mode::Talk, composed.text);
    request.message = Some(message.id);
    request.at = snowflake::time_of(message.id);
    request.shared |= composed.quotes_others;
    let people = message.body.mentions.iter().filter(|user| !user.is_bot);
    let mention = |user: &User| Mention {
        user: user.id,
        name: message_text::name(user),
    };
    request.mentions = people.map(mention).collect();
    Ok(request)
}

/// None if the bot may not, and so answers in the channel.
async fn open_thread(
    bot: &Bot,
    message: &Message,
    text: &str,
) -> Result<Option<Place>, PlatformError> {
    let channel = message.channel_id;
    let thread = match bot
        .rest
        .start_thread(message, &thread_title(bot, text))
        .await
    {
        Ok(thread) => bot.directory.learn_channel(&thread)?,
        Err(PlatformError::Refused(rest::THREAD_EXISTS, _)) => {
            // A thread has the id of the message that it starts from.
            let id = ChannelId(message.id.0);
            bot.directory.channel(id, true).await?
        }
        Err(refusal @ PlatformError::Refused(..)) => {
            warn!(
                "No thread could be opened in channel {channel}: {refusal}. Give the bot Create \
                 Public Threads."
            );
            return Ok(None);
        }
        // Threads alone may be what is failing, and the channel's other messages wait behind this.
        Err(_) if snowflake::time_of(message.id) < time::ago(THREAD_TRIED_FOR) => return Ok(None),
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
