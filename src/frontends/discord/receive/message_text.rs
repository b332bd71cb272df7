//! What one message says, as a model should read it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::{
    domain::ids::{ChannelId, RoleId},
    frontends::discord::{
        bot::Bot,
        directory::Role,
        payload::{Body, Extra, ExtraKind, Message, User},
    },
    util::text,
};

/// A user, a role, a channel or a custom emoji.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<(?<kind>@!?|@&|#|a?(?<emoji>:\w+:))(?<id>[0-9]{1,19})>").expect("valid")
});

/// The account name, which is unique, so that nobody can pass for another by a nickname.
pub fn name(user: &User) -> String {
    text::label(&user.name)
}

/// All that people see of a message, but for its files: what it forwards, and then its own.
pub fn content(bot: &Bot, message: &Message) -> String {
    content_with(bot, message, &message.body.extras)
}

/// The same for a request, which is without the previews of its links. They are the words of a
/// page, and whether they have come yet is chance.
pub fn request(bot: &Bot, message: &Message) -> String {
    let extras = message.body.extras.iter();
    let own = extras.filter(|extra| extra.kind != ExtraKind::LinkPreview);
    content_with(bot, message, own)
}

fn content_with<'a>(
    bot: &Bot,
    message: &Message,
    extras: impl IntoIterator<Item = &'a Extra>,
) -> String {
    let mut parts = Vec::new();
    for forward in &message.forwards {
        parts.push(quote("Forwarded", &words(bot, forward, &forward.extras)));
    }
    parts.push(words(bot, &message.body, extras));
    parts.join("\n").trim().to_owned()
}

/// The extras are quoted, so that a link in one does not pass for one that was typed.
fn words<'a>(bot: &Bot, body: &Body, extras: impl IntoIterator<Item = &'a Extra>) -> String {
    let mut parts = vec![with_names(bot, &body.content, &body.mentions)];
    for extra in extras {
        let title = match extra.kind {
            ExtraKind::Embed => "Embed",
            ExtraKind::LinkPreview => "Link preview",
            ExtraKind::Components => "Panel",
            ExtraKind::Poll => "Poll",
            ExtraKind::Sticker => "Sticker",
        };
        parts.push(quote(title, &with_names(bot, &extra.text, &body.mentions)));
    }
    parts.join("\n").trim().to_owned()
}

pub fn thread_title(name: &str) -> String {
    quote("Title of this thread", name)
}

pub fn has_forwards(message: &Message) -> bool {
    !message.forwards.is_empty()
}

/// Whether its [`content`] has words that are not its author's: a forward, or a link's preview.
pub fn repeats_others(message: &Message) -> bool {
    has_forwards(message) || message.body.has(ExtraKind::LinkPreview)
}

pub fn quote(title: &str, text: &str) -> String {
    let quoted = text.replace('\n', "\n> ");
    format!("[{title}]\n> {quoted}")
}

/// Mentions as names, which cost a few tokens where an id costs twenty.
fn with_names(bot: &Bot, content: &str, users: &[User]) -> String {
    let replacement = |mention: &Captures| name_mention(bot, mention, users);
    let named = MENTION.replace_all(content.trim(), replacement);
    named.trim().to_owned()
}

/// A leading mention of the bot only calls it, and is dropped.
fn name_mention(bot: &Bot, mention: &Captures, users: &[User]) -> String {
    if let Some(emoji) = mention.name("emoji") {
        return emoji.as_str().to_owned();
    }
    let id: u64 = mention["id"].parse().unwrap_or_default();
    let is_leading = mention.get_match().start() == 0;
    match &mention["kind"] {
        "#" => match bot.directory.channel_name(ChannelId(id)) {
            Some(name) => format!("#{}", text::label(&name)),
            None => "#channel".to_owned(),
        },
        "@&" => match bot.directory.role(RoleId(id)) {
            Some(Role { is_ours: true, .. }) if is_leading => String::new(),
            Some(role) => format!("@{}", text::label(&role.name)),
            None => "@role".to_owned(),
        },
        _ if is_leading && id == bot.me.id.0 => String::new(),
        _ => match users.iter().find(|user| user.id.0 == id) {
            Some(user) => format!("@{}", name(user)),
            None => "@someone".to_owned(),
        },
    }
}
