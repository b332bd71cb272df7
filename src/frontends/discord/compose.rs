//! A Discord message as text for a model, with what it quotes, forwards and attaches.

use std::{sync::LazyLock, time::Duration};

use futures_util::future::join_all;
use regex::{Captures, Regex};
use serenity::all as api;

use super::Bot;
use crate::{
    domain::{
        identity::Place,
        ids::{ChannelId, RoleId, UserId},
    },
    engine::{Attachment, MAX_ATTACHMENT_BYTES},
    store::StoreError,
    util::{files::MIB, text},
};

const MAX_ATTACHMENTS: usize = 10;

/// The account name, which is unique, so that nobody can pass for another by a nickname.
pub fn name(user: &api::User) -> String {
    text::label(&user.name)
}

fn quote(title: &str, text: &str) -> String {
    format!("[{title}]\n> {}", text.replace('\n', "\n> "))
}

fn with_embeds(text: String, embeds: &[api::Embed]) -> String {
    let parts = embeds
        .iter()
        .flat_map(|embed| [&embed.title, &embed.description])
        .flatten();
    parts.fold(text, |all, part| format!("{all}\n{part}"))
}

impl Bot {
    /// The text, and whether it carries the words of anyone who is not an owner.
    pub async fn compose(
        &self,
        message: &api::Message,
        place: Place,
    ) -> Result<(String, bool), StoreError> {
        let (text, forwards) = (self.content(message), |message: &api::Message| {
            !message.message_snapshots.is_empty()
        });
        let Some(parent) = &message.referenced_message else {
            return Ok((text, forwards(message)));
        };
        let (author, said) = (
            UserId(parent.author.id.get()),
            with_embeds(self.content(parent), &parent.embeds),
        );
        let (quoted, others) = if author == self.me.id {
            let words = parent.content.clone();
            // An answer that the model still has needs only pointing to. Any other may repeat a member's words.
            let recent = self
                .engine
                .store
                .read(move |db| db.said_recently(place.address, &words))
                .await?;
            (
                quote(
                    "Replying to you",
                    &if recent { text::clip(&said, 300) } else { said },
                ),
                !recent && !place.is_dm(),
            )
        } else {
            (
                quote(&format!("Replying to {}", name(&parent.author)), &said),
                !self.engine.owners().contains(&author),
            )
        };
        Ok((
            format!("{quoted}\n{text}").trim().to_owned(),
            others || forwards(message) || forwards(parent),
        ))
    }

    /// What a message forwards, and then its own words.
    pub fn content(&self, message: &api::Message) -> String {
        let forwards = message.message_snapshots.iter().map(|forward| {
            quote(
                "Forwarded",
                &with_embeds(
                    self.readable(&forward.content, &forward.mentions),
                    &forward.embeds,
                ),
            )
        });
        let own = self.readable(&message.content, &message.mentions);
        forwards
            .chain([own])
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned()
    }

    /// Mentions as names, which cost a few tokens where an id costs twenty. A leading mention of the bot is dropped.
    fn readable(&self, content: &str, users: &[api::User]) -> String {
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
                            &self
                                .directory
                                .channel_name(ChannelId(id))
                                .unwrap_or_else(|| "channel".to_owned())
                        )
                    );
                }
                ("@&", _) => self
                    .directory
                    .role(RoleId(id))
                    .unwrap_or_else(|| ("role".to_owned(), false)),
                _ => (
                    users
                        .iter()
                        .find(|user| user.id.get() == id)
                        .map_or_else(|| "someone".to_owned(), name),
                    id == self.me.id.0,
                ),
            };
            if is_me && found.get_match().start() == 0 {
                String::new()
            } else {
                format!("@{}", text::label(&name))
            }
        });
        named.trim().to_owned()
    }
}

/// The attachments of the message and of the one that it replies to, with those of their forwards.
pub async fn download(message: &api::Message) -> Vec<Attachment> {
    let mut all: Vec<&api::Attachment> = Vec::new();
    for message in [message]
        .into_iter()
        .chain(message.referenced_message.as_deref())
    {
        all.extend(&message.attachments);
        all.extend(
            message
                .message_snapshots
                .iter()
                .flat_map(|forward| &forward.attachments),
        );
    }
    let one = async |(n, file): (usize, &api::Attachment)| {
        let content = if n < MAX_ATTACHMENTS {
            fetch(file).await
        } else {
            Err(format!("I take {MAX_ATTACHMENTS} files at a time"))
        };
        Attachment {
            name: file.filename.clone(),
            content,
        }
    };
    join_all(all.into_iter().enumerate().map(one).collect::<Vec<_>>()).await
}

/// serenity's own download has no limit on size or time.
async fn fetch(file: &api::Attachment) -> Result<Vec<u8>, String> {
    static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
        reqwest::Client::builder()
            .timeout(Duration::from_mins(1))
            .build()
            .unwrap_or_default()
    });
    let failed = |error: reqwest::Error| {
        format!(
            "it could not be downloaded ({}); please send it again",
            text::root_cause(&error.without_url())
        )
    };
    let mut bytes = Vec::new();
    if u64::from(file.size) <= MAX_ATTACHMENT_BYTES {
        let mut response = CLIENT
            .get(&file.url)
            .send()
            .await
            .and_then(reqwest::Response::error_for_status)
            .map_err(failed)?;
        while bytes.len() as u64 <= MAX_ATTACHMENT_BYTES {
            let Some(chunk) = response.chunk().await.map_err(failed)? else {
                return Ok(bytes);
            };
            bytes.extend_from_slice(&chunk);
        }
    }
    Err(format!(
        "it is too large; the limit is {} MiB",
        MAX_ATTACHMENT_BYTES / MIB
    ))
}
