//! What one message says, as a model should read it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serenity::all as api;

use super::{bot::Bot, directory::Role};
use crate::{
    domain::ids::{ChannelId, RoleId},
    util::text,
};

/// A user, a role, a channel or a custom emoji.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<(?<kind>@!?|@&|#|a?(?<emoji>:\w+:))(?<id>[0-9]{1,19})>").expect("valid")
});

/// The account name, which is unique, so that nobody can pass for another by a nickname.
pub fn name(user: &api::User) -> String {
    text::label(&user.name)
}

/// What a message forwards, and then its own words.
pub fn content(bot: &Bot, message: &api::Message) -> String {
    let mut parts = Vec::new();
    for forward in &message.message_snapshots {
        let words = with_names(bot, &forward.content, &forward.mentions);
        parts.push(quote("Forwarded", &with_embeds(words, &forward.embeds)));
    }
    parts.push(with_names(bot, &message.content, &message.mentions));
    parts.join("\n").trim().to_owned()
}

pub fn has_forwards(message: &api::Message) -> bool {
    !message.message_snapshots.is_empty()
}

pub fn quote(title: &str, text: &str) -> String {
    let quoted = text.replace('\n', "\n> ");
    format!("[{title}]\n> {quoted}")
}

pub fn with_embeds(mut text: String, embeds: &[api::Embed]) -> String {
    for embed in embeds {
        for part in embed.title.iter().chain(&embed.description) {
            text.push('\n');
            text.push_str(part);
        }
    }
    text
}

/// Mentions as names, which cost a few tokens where an id costs twenty.
fn with_names(bot: &Bot, content: &str, users: &[api::User]) -> String {
    let replacement = |mention: &Captures| name_mention(bot, mention, users);
    let named = MENTION.replace_all(content.trim(), replacement);
    named.trim().to_owned()
}

/// A leading mention of the bot only calls it, and is dropped.
fn name_mention(bot: &Bot, mention: &Captures, users: &[api::User]) -> String {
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
        _ => match users.iter().find(|user| user.id.get() == id) {
            Some(user) => format!("@{}", name(user)),
            None => "@someone".to_owned(),
        },
    }
}
