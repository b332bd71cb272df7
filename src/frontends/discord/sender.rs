//! The one way that messages get into a channel.
//!
//! A post is a named row of messages. `show` makes Discord match what the post should look like,
//! so streaming, finishing and recovering after a crash are all the same call.

use std::{collections::HashMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use serenity::{all as api, http::Http};

use super::rest;
use crate::{
    domain::{
        ids::{ChannelId, MessageId, UserId},
        outbox::SentPiece,
        platform::PlatformError,
    },
    store::{Db, Store},
};

const SUPPRESS_EMBEDS: u64 = 1 << 2;
/// How far Discord's clock may be behind ours.
const SKEW: Duration = Duration::from_secs(5);
/// How many hundred messages are searched for one that may have arrived.
const SEARCHED_PAGES: usize = 10;

/// One message.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    pub text: String,
    pub buttons: Vec<Button>,
    pub file: Option<(String, Arc<[u8]>)>,
    /// The only person whom it may notify.
    pub ping: Option<UserId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Button {
    pub id: String,
    pub label: &'static str,
    pub style: api::ButtonStyle,
}

impl Piece {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Every body that goes to Discord starts here, so none can lack `allowed_mentions`.
    pub fn body(&self) -> Value {
        let buttons: Vec<_> = self
            .buttons
            .iter()
            .map(|b| json!({"type": 2, "style": b.style, "label": b.label, "custom_id": b.id}))
            .collect();
        let rows = if buttons.is_empty() {
            json!([])
        } else {
            json!([{"type": 1, "components": buttons}])
        };
        let users = Vec::from_iter(self.ping.map(|user| user.to_string()));
        let files = Vec::from_iter(
            self.file
                .as_ref()
                .map(|(name, _)| json!({"id": 0, "filename": name})),
        );
        let mentions = json!({"parse": [], "users": users, "replied_user": false});
        json!({"content": self.text, "components": rows, "attachments": files, "allowed_mentions": mentions})
    }

    pub fn files(&self) -> Vec<api::CreateAttachment> {
        self.file
            .iter()
            .map(|(name, bytes)| api::CreateAttachment::bytes(bytes.to_vec(), name))
            .collect()
    }
}

#[derive(Clone, Copy)]
pub struct Post<'a> {
    pub name: &'a str,
    pub channel: ChannelId,
    pub reply_to: Option<MessageId>,
}

pub struct MessageSender {
    http: Arc<Http>,
    store: Store,
    me: UserId,
    /// What each open post's messages show, as far as this process knows.
    showing: Mutex<HashMap<String, HashMap<MessageId, Piece>>>,
}

impl MessageSender {
    pub fn new(http: Arc<Http>, store: Store, me: UserId) -> Self {
        Self {
            http,
            store,
            me,
            showing: Mutex::default(),
        }
    }

    pub async fn show(&self, post: Post<'_>, pieces: &[Piece]) -> Result<(), PlatformError> {
        let (name, channel) = (post.name.to_owned(), post.channel);
        let mut sent = self.store.read(move |db| db.pieces(&name, channel)).await?;
        // A thread that starts from the request has its id, and cannot reply to it.
        let reply_to = |position: usize| {
            post.reply_to
                .filter(|message| position == 0 && message.0 != channel.0)
        };
        for position in 0..sent.len() {
            if sent[position].message.is_none()
                && let Some(found) = self
                    .find(channel, &sent, position, reply_to(position))
                    .await?
            {
                sent[position].message = Some(found);
                self.record(post, &sent, false).await?;
            }
        }
        for (position, piece) in pieces.iter().enumerate() {
            if let Some(message) = sent.get(position).and_then(|sent| sent.message)
                && self.edit(post, message, piece).await?
            {
                continue;
            }
            // An unconfirmed message keeps its nonce, in case it did arrive.
            let nonce = sent
                .get(position)
                .filter(|old| old.message.is_none())
                .map_or_else(new_nonce, |old| old.nonce.clone());
            sent.splice(
                position..sent.len().min(position + 1),
                [SentPiece {
                    nonce,
                    message: None,
                    text: piece.text.clone(),
                    at: Timestamp::now(),
                }],
            );
            self.record(post, &sent, true).await?;
            let message = self
                .create(channel, piece, &sent[position].nonce, reply_to(position))
                .await?;
            let id = MessageId(message.id.get());
            sent[position].message = Some(id);
            self.record(post, &sent, false).await?;
            // For a known nonce, Discord returns the earlier message as it stands.
            if message.content.trim() == piece.text.trim() {
                self.remember(post, id, piece);
            } else {
                self.edit(post, id, piece).await.map(drop)?;
            }
        }
        if sent.len() > pieces.len() {
            for surplus in sent
                .split_off(pieces.len())
                .iter()
                .filter_map(|sent| sent.message)
            {
                if let Err(failure @ PlatformError::Temporary(_)) = rest::retrying(|| {
                    self.http
                        .delete_message(rest::channel(channel), surplus.0.into(), None)
                })
                .await
                {
                    return Err(failure);
                }
            }
            self.record(post, &sent, false).await?;
        }
        Ok(())
    }

    /// The post will not change again.
    pub fn settle(&self, name: &str) {
        self.showing.lock().remove(name);
    }

    /// For when the store itself has failed.
    pub async fn say_unrecorded(&self, channel: ChannelId, text: &str) {
        let _ = self
            .create(channel, &Piece::text(text), &new_nonce(), None)
            .await;
    }

    pub async fn typing(&self, channel: ChannelId) {
        let _ = self.http.broadcast_typing(rest::channel(channel)).await;
    }

    async fn create(
        &self,
        channel: ChannelId,
        piece: &Piece,
        nonce: &str,
        mut reply_to: Option<MessageId>,
    ) -> Result<api::Message, PlatformError> {
        loop {
            let mut body = piece.body();
            (body["nonce"], body["enforce_nonce"], body["flags"]) =
                (nonce.into(), true.into(), SUPPRESS_EMBEDS.into());
            if let Some(message) = reply_to {
                body["message_reference"] =
                    json!({"message_id": message.to_string(), "fail_if_not_exists": false});
            }
            match rest::retrying(|| {
                self.http
                    .send_message(rest::channel(channel), piece.files(), &body)
            })
            .await
            {
                Err(PlatformError::Refused(rest::REPLY_NEEDS_HISTORY, _))
                    if reply_to.take().is_some() => {}
                result => return result,
            }
        }
    }

    /// Returns false if the message can no longer be edited, and must be sent anew.
    async fn edit(
        &self,
        post: Post<'_>,
        message: MessageId,
        piece: &Piece,
    ) -> Result<bool, PlatformError> {
        if self
            .showing
            .lock()
            .get(post.name)
            .and_then(|shown| shown.get(&message))
            == Some(piece)
        {
            return Ok(true);
        }
        // Whether a failed edit took effect is not known.
        self.showing
            .lock()
            .get_mut(post.name)
            .map(|shown| shown.remove(&message));
        let body = piece.body();
        match rest::retrying(|| {
            self.http.edit_message(
                rest::channel(post.channel),
                message.0.into(),
                &body,
                piece.files(),
            )
        })
        .await
        {
            Ok(_) => self.remember(post, message, piece),
            Err(PlatformError::Refused(rest::UNKNOWN_MESSAGE | rest::ARCHIVED_THREAD, _)) => {
                return Ok(false);
            }
            Err(failure) => return Err(failure),
        }
        Ok(true)
    }

    /// Looks for a message that may have arrived. Nonces last only minutes, and fetched messages may lack theirs.
    async fn find(
        &self,
        channel: ChannelId,
        sent: &[SentPiece],
        position: usize,
        reply_to: Option<MessageId>,
    ) -> Result<Option<MessageId>, PlatformError> {
        let SentPiece { text, at, .. } = &sent[position];
        let (first, mut found) = (rest::first_id_at(at.checked_sub(SKEW).unwrap_or(*at)), None);
        let newest_known = sent[..position]
            .iter()
            .filter_map(|piece| piece.message)
            .max();
        let look = |message: api::Message| {
            let id = Some(MessageId(message.id.get()));
            let replies_to = message
                .message_reference
                .and_then(|link| link.message_id)
                .map(|id| MessageId(id.get()));
            // A reply to a deleted message arrives as no reply.
            let in_place = id > newest_known && (replies_to == reply_to || replies_to.is_none());
            if in_place
                && message.author.id.get() == self.me.0
                && message.content.trim() == text.trim()
            {
                found = id;
            }
        };
        match rest::each_message(&self.http, channel, first, SEARCHED_PAGES, look).await {
            Err(failure @ PlatformError::Temporary(_)) => Err(failure),
            _ => Ok(found),
        }
    }

    fn remember(&self, post: Post<'_>, message: MessageId, piece: &Piece) {
        self.showing
            .lock()
            .entry(post.name.to_owned())
            .or_default()
            .insert(message, piece.clone());
    }

    async fn record(
        &self,
        post: Post<'_>,
        sent: &[SentPiece],
        before_sending: bool,
    ) -> Result<(), PlatformError> {
        let (name, channel, sent) = (post.name.to_owned(), post.channel, sent.to_vec());
        let change = move |db: &Db| db.set_pieces(&name, channel, &sent);
        Ok(if before_sending {
            self.store.write_durably(change).await
        } else {
            self.store.write(change).await
        }?)
    }
}

fn new_nonce() -> String {
    (0..20).map(|_| fastrand::alphanumeric()).collect()
}
