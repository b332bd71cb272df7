//! The one way that messages get into a channel.
//!
//! `show` makes Discord match what a post should look like, so streaming, finishing and recovering
//! after a crash are all the same call.
//!
//! A message is on the disk, with its nonce, before it is sent, and its id is stored after. One
//! without an id may therefore have arrived, and is looked for before it is sent again.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use serde_json::json;

use super::{
    piece::Piece,
    post::{Post, Showing},
};
use crate::{
    domain::{
        ids::{ChannelId, MessageId, UserId},
        outbox::SentPiece,
        platform::PlatformError,
    },
    engine::{Bookkeeping, StoreError},
    frontends::discord::{
        connect::rest::{self, Rest},
        payload::Message,
        receive::history::Pages,
        snowflake,
    },
};

const SUPPRESS_EMBEDS: u64 = 1 << 2;
const NONCE_LENGTH: usize = 20;
/// How far Discord's clock may be behind ours.
const CLOCK_SKEW: Duration = Duration::from_secs(5);
/// How far a channel is searched for a message that may have arrived.
const MAX_SEARCHED_PAGES: usize = 10;
/// A file that never gets through must not hold up its channel for ever. An outage uses up no
/// tries, since it already fails the search for the last one.
const MAX_UPLOAD_TRIES: u32 = 3;

/// Sends, edits and deletes the messages of posts, and sends none twice.
pub struct MessageSender {
    rest: Arc<Rest>,
    books: Bookkeeping,
    me: UserId,
    showing: Showing,
}

impl MessageSender {
    pub fn new(rest: Arc<Rest>, books: Bookkeeping, me: UserId) -> Self {
        Self {
            rest,
            books,
            me,
            showing: Showing::default(),
        }
    }

    /// Makes the post consist of exactly these pieces.
    pub async fn show(&self, post: Post<'_>, pieces: &[Piece]) -> Result<(), PlatformError> {
        let shown = self.try_to_show(post, pieces).await;
        if let Err(PlatformError::Refused(rest::BROKEN_UPLOAD, why)) = &shown {
            let tries = self.showing.count_broken_upload(post.name);
            if tries < MAX_UPLOAD_TRIES {
                return Err(PlatformError::Temporary(why.clone()));
            }
        }
        shown
    }

    async fn try_to_show(&self, post: Post<'_>, pieces: &[Piece]) -> Result<(), PlatformError> {
        let mut sent = self.books.pieces(post.name, post.channel).await?;
        self.confirm_arrived(post, &mut sent).await?;
        for (position, piece) in pieces.iter().enumerate() {
            let existing = sent.get(position).and_then(|sent| sent.message);
            let is_shown = match existing {
                Some(message) => self.edit(post, message, piece).await?,
                None => false,
            };
            if !is_shown {
                self.send(post, &mut sent, position, piece).await?;
            }
        }
        if sent.len() > pieces.len() {
            let surplus = sent.split_off(pieces.len());
            self.delete(post.channel, &surplus).await?;
            self.record(post, &sent).await?;
        }
        Ok(())
    }

    /// The post will not change again.
    pub fn settle(&self, name: &str) {
        self.showing.forget_post(name);
    }

    /// For when the store itself has failed.
    pub async fn say_unrecorded(&self, channel: ChannelId, text: &str) {
        let piece = Piece::text(text);
        let _ = self.create(channel, &piece, &new_nonce(), None).await;
    }

    pub async fn typing(&self, channel: ChannelId) {
        let _ = self.rest.typing(channel).await;
    }

    /// Stores the ids of the messages that arrived without our hearing of it.
    async fn confirm_arrived(
        &self,
        post: Post<'_>,
        sent: &mut [SentPiece],
    ) -> Result<(), PlatformError> {
        for position in 0..sent.len() {
            if sent[position].message.is_some() {
                continue;
            }
            if let Some(found) = self.find(post, sent, position).await? {
                sent[position].message = Some(found);
                self.record(post, sent).await?;
            }
        }
        Ok(())
    }

    /// Goes by the text, because nonces last only minutes, and fetched messages may lack theirs.
    async fn find(
        &self,
        post: Post<'_>,
        sent: &[SentPiece],
        position: usize,
    ) -> Result<Option<MessageId>, PlatformError> {
        let wanted = &sent[position];
        let earlier = &sent[..position];
        let newest_earlier = earlier.iter().filter_map(|piece| piece.message).max();
        let is_wanted = |message: &Message| {
            let parent = message.referenced_id;
            // A reply to a deleted message arrives as no reply.
            let replies_as_asked = parent.is_none() || parent == post.reply_at(position);
            let is_in_order = Some(message.id) > newest_earlier;
            let is_mine = message.author.id == self.me;
            is_mine && is_in_order && replies_as_asked && has_text(message, &wanted.text)
        };

        let since = wanted.at.checked_sub(CLOCK_SKEW).unwrap_or(wanted.at);
        let first = snowflake::first_id_at(since);
        let mut pages = Pages::new(&self.rest, post.channel, first, MAX_SEARCHED_PAGES);
        let mut found = None;
        loop {
            let page = match pages.next().await {
                Ok(Some(page)) => page,
                Ok(None) | Err(PlatformError::Refused(..)) => return Ok(found),
                Err(failure) => return Err(failure),
            };
            if let Some(newest) = page.into_iter().rfind(is_wanted) {
                found = Some(newest.id);
            }
        }
    }

    /// Sends a piece as a new message.
    async fn send(
        &self,
        post: Post<'_>,
        sent: &mut Vec<SentPiece>,
        position: usize,
        piece: &Piece,
    ) -> Result<(), PlatformError> {
        let nonce = match sent.get(position) {
            // An unconfirmed message keeps its nonce, in case it did arrive.
            Some(earlier) if earlier.message.is_none() => earlier.nonce.clone(),
            _ => new_nonce(),
        };
        let unconfirmed = SentPiece {
            nonce: nonce.clone(),
            message: None,
            text: piece.text.clone(),
            at: Timestamp::now(),
        };
        match sent.get_mut(position) {
            Some(earlier) => *earlier = unconfirmed,
            None => sent.push(unconfirmed),
        }
        self.record(post, sent).await?;

        let reply_to = post.reply_at(position);
        let message = self.create(post.channel, piece, &nonce, reply_to).await?;
        let id = message.id;
        sent[position].message = Some(id);
        self.record(post, sent).await?;

        // For a known nonce, Discord returns the earlier message as it stands.
        if has_text(&message, &piece.text) {
            self.showing.remember(post.name, id, piece);
        } else {
            self.edit(post, id, piece).await?;
        }
        Ok(())
    }

    async fn create(
        &self,
        channel: ChannelId,
        piece: &Piece,
        nonce: &str,
        reply_to: Option<MessageId>,
    ) -> Result<Message, PlatformError> {
        let mut body = piece.body();
        body["nonce"] = nonce.into();
        body["enforce_nonce"] = true.into();
        body["flags"] = SUPPRESS_EMBEDS.into();
        if let Some(parent) = reply_to {
            let mut reply = body.clone();
            reply["message_reference"] =
                json!({"message_id": parent.to_string(), "fail_if_not_exists": false});
            match self
                .rest
                .create_message(channel, piece.content(&reply))
                .await
            {
                // It can still go as a plain message.
                Err(PlatformError::Refused(rest::REPLY_NEEDS_HISTORY, _)) => {}
                result => return result,
            }
        }
        self.rest
            .create_message(channel, piece.content(&body))
            .await
    }

    /// Returns false if the message can no longer be edited, and must be sent anew.
    async fn edit(
        &self,
        post: Post<'_>,
        message: MessageId,
        piece: &Piece,
    ) -> Result<bool, PlatformError> {
        if self.showing.shows(post.name, message, piece) {
            return Ok(true);
        }
        // Whether a failed edit took effect is not known.
        self.showing.forget(post.name, message);
        let body = piece.body();
        let content = piece.content(&body);
        match self.rest.edit_message(post.channel, message, content).await {
            Ok(()) => {
                self.showing.remember(post.name, message, piece);
                Ok(true)
            }
            Err(PlatformError::Refused(rest::UNKNOWN_MESSAGE | rest::ARCHIVED_THREAD, _)) => {
                Ok(false)
            }
            Err(failure) => Err(failure),
        }
    }

    /// A message that Discord refuses to delete is left where it is.
    async fn delete(&self, channel: ChannelId, pieces: &[SentPiece]) -> Result<(), PlatformError> {
        for piece in pieces {
            let Some(message) = piece.message else {
                continue;
            };
            match self.rest.delete_message(channel, message).await {
                Ok(()) | Err(PlatformError::Refused(..)) => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    async fn record(&self, post: Post<'_>, sent: &[SentPiece]) -> Result<(), StoreError> {
        self.books.set_pieces(post.name, post.channel, sent).await
    }
}

/// Discord trims what it is sent.
fn has_text(message: &Message, text: &str) -> bool {
    message.body.content.trim() == text.trim()
}

fn new_nonce() -> String {
    let characters = (0..NONCE_LENGTH).map(|_| fastrand::alphanumeric());
    characters.collect()
}
