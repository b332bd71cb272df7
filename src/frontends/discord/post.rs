//! A post is a named row of messages, such as one answer.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::piece::Piece;
use crate::domain::ids::{ChannelId, MessageId};

/// Names a row of messages in a channel.
#[derive(Clone, Copy)]
pub struct Post<'a> {
    pub name: &'a str,
    pub channel: ChannelId,
    pub reply_to: Option<MessageId>,
}

impl Post<'_> {
    /// Only the first message replies.
    pub fn reply_at(self, position: usize) -> Option<MessageId> {
        let request = self.reply_to?;
        // A thread that starts from the request has its id, and cannot reply to it.
        let started_this_thread = request.0 == self.channel.0;
        if position > 0 || started_this_thread {
            return None;
        }
        Some(request)
    }
}

/// What each open post's messages show, as far as this process knows. It spares needless edits.
#[derive(Default)]
pub struct Showing(Mutex<HashMap<String, HashMap<MessageId, Piece>>>);

impl Showing {
    pub fn shows(&self, post: &str, message: MessageId, piece: &Piece) -> bool {
        let posts = self.0.lock();
        let shown = posts.get(post).and_then(|messages| messages.get(&message));
        shown == Some(piece)
    }

    pub fn remember(&self, post: &str, message: MessageId, piece: &Piece) {
        let mut posts = self.0.lock();
        let messages = posts.entry(post.to_owned()).or_default();
        messages.insert(message, piece.clone());
    }

    pub fn forget(&self, post: &str, message: MessageId) {
        if let Some(messages) = self.0.lock().get_mut(post) {
            messages.remove(&message);
        }
    }

    pub fn forget_post(&self, post: &str) {
        self.0.lock().remove(post);
    }
}
