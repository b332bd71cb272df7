//! A Discord message as text for a model, with what it quotes, forwards and attaches.

use std::{sync::LazyLock, time::Duration};

use futures_util::future::join_all;
use regex::{Captures, Regex};
use serenity::all as api;

use super::Bot;
use crate::{
    files::MIB,
    ids::{ChannelId, RoleId, UserId},
    runtime::{Attachment, LARGEST_ATTACHMENT},
    text,
};

const MOST_ATTACHMENTS: usize = 10;

/// The account name, which is unique, so that nobody can pass for another by a nickname.
pub fn name(user: &api::User) -> String {
    text::label(&user.name)
}

impl Bot {
    /// The text, and whether it carries the words of anyone who is not an owner.
    pub fn compose(&self, message: &api::Message) -> (String, bool) {
        let quote = |title: &str, text: String| format!("[{title}]\n> {}", text.replace('\n', "\n> "));
        let with_embeds = |text: String, embeds: &[api::Embed]| {
            let parts = embeds.iter().flat_map(|embed| [&embed.title, &embed.description]).flatten();
            parts.fold(text, |all, part| format!("{all}\n{part}"))
        };
        let (mut parts, mut others) = (Vec::new(), !message.message_snapshots.is_empty());
        if let Some(parent) = &message.referenced_message {
            let (author, text) = (UserId(parent.author.id.get()), self.readable(&parent.content, &parent.mentions));
            others |= author != self.me.id && !self.core.owners().contains(&author);
            parts.push(if author == self.me.id {
                quote("Replying to you", text::clip(&text, 300))
            } else {
                quote(&format!("Replying to {}", name(&parent.author)), with_embeds(text, &parent.embeds))
            });
        }
        let forwards = message.message_snapshots.iter();
        parts.extend(forwards.map(|forward| {
            quote("Forwarded", with_embeds(self.readable(&forward.content, &forward.mentions), &forward.embeds))
        }));
        parts.push(self.readable(&message.content, &message.mentions));
        (parts.join("\n").trim().to_owned(), others)
    }

    /// Mentions as names, which cost a few tokens where an id costs twenty. A leading mention of the bot is dropped.
    pub fn readable(&self, content: &str, users: &[api::User]) -> String {
        static MENTION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"<(@!?|@&|#|a?(:\w+:))([0-9]{1,19})>").expect("valid"));
        let named = MENTION.replace_all(content.trim(), |found: &Captures| {
            let id: u64 = found[3].parse().unwrap_or_default();
            let (name, is_me) = match (&found[1], found.get(2)) {
                (_, Some(emoji)) => return emoji.as_str().to_owned(),
                ("#", _) => {
                    return format!(
                        "#{}",
                        text::label(
                            &self.directory.channel_name(ChannelId(id)).unwrap_or_else(|| "channel".to_owned())
                        )
                    );
                }
                ("@&", _) => self.directory.role(RoleId(id)).unwrap_or_else(|| ("role".to_owned(), false)),
                _ => (
                    users.iter().find(|user| user.id.get() == id).map_or_else(|| "someone".to_owned(), name),
                    id == self.me.id.0,
                ),
            };
            if is_me && found.get_match().start() == 0 { String::new() } else { format!("@{}", text::label(&name)) }
        });
        named.trim().to_owned()
    }
}

/// The attachments of the message, of its forwards, and of the person's message that it replies to.
pub async fn download(message: &api::Message) -> Vec<Attachment> {
    let quoted = message.referenced_message.iter().flat_map(|parent| &parent.attachments);
    let all = message
        .attachments
        .iter()
        .chain(message.message_snapshots.iter().flat_map(|forward| &forward.attachments))
        .chain(quoted);
    let one = async |(n, file): (usize, &api::Attachment)| {
        let content = if n < MOST_ATTACHMENTS {
            fetch(file).await
        } else {
            Err(format!("I take {MOST_ATTACHMENTS} files at a time"))
        };
        Attachment { name: file.filename.clone(), content }
    };
    join_all(all.enumerate().map(one).collect::<Vec<_>>()).await
}

/// serenity's own download has no limit on size or time.
async fn fetch(file: &api::Attachment) -> Result<Vec<u8>, String> {
    static CLIENT: LazyLock<reqwest::Client> =
        LazyLock::new(|| reqwest::Client::builder().timeout(Duration::from_mins(1)).build().unwrap_or_default());
    let failed = |error: reqwest::Error| {
        format!("it could not be downloaded ({}); please send it again", text::root_cause(&error.without_url()))
    };
    let mut bytes = Vec::new();
    if u64::from(file.size) <= LARGEST_ATTACHMENT {
        let mut response =
            CLIENT.get(&file.url).send().await.and_then(reqwest::Response::error_for_status).map_err(failed)?;
        while bytes.len() as u64 <= LARGEST_ATTACHMENT {
            let Some(chunk) = response.chunk().await.map_err(failed)? else { return Ok(bytes) };
            bytes.extend_from_slice(&chunk);
        }
    }
    Err(format!("it is too large; the limit is {} MiB", LARGEST_ATTACHMENT / MIB))
}
