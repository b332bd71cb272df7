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

/// What this process knows of each open post.
#[derive(Default)]
pub struct Showing(Mutex<HashMap<String, OpenPost>>);

#[derive(Default)]
struct OpenPost {
    /// What its messages show, which spares needless edits.
    messages: HashMap<MessageId, Piece>,
    broken_uploads: u32,
}

impl Showing {
    pub fn shows(&self, post: &str, message: MessageId, piece: &Piece) -> bool {
        let posts = self.0.lock();
        let shown = posts.get(post).and_then(|open| open.messages.get(&message));
        shown == Some(piece)
    }

    pub fn remember(&self, post: &str, message: MessageId, piece: &Piece) {
        let mut posts = self.0.lock();
        let open = posts.entry(post.to_owned()).or_default();
        open.messages.insert(message, piece.clone());
    }

    pub fn forget(&self, post: &str, message: MessageId) {
        if let Some(open) = self.0.lock().get_mut(post) {
            open.messages.remove(&message);
        }
    }

    /// Returns how many of the post's uploads have broken off, with this one.
    pub fn count_broken_upload(&self, post: &str) -> u32 {
        let mut posts = self.0.lock();
        let open = posts.entry(post.to_owned()).or_default();
        open.broken_uploads += 1;
        open.broken_uploads
    }

    pub fn forget_post(&self, post: &str) {
        self.0.lock().remove(post);
    }
}
