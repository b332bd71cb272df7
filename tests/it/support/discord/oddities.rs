//! What the real Discord does now and then, and threads as people open them.

use serde_json::{Value, json};

use super::message::{Message, Post};
use super::world::Kind;
use super::{Discord, RANDOM};

/// Fields of Discord's objects that llamero has no use for.
const UNREAD_FIELDS: &str = "avatar avatar_decoration_data collectibles colors discriminator \
    entitlements flags locale member_count mention_everyone nsfw \
    permissions pinned position reactions thread_metadata timestamp tts verification_level version";

/// Gives every object that has an id each of those fields, with a value that fits none.
pub(super) fn spoil(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(spoil),
        Value::Object(fields) => {
            fields.values_mut().for_each(spoil);
            if fields.contains_key("id") {
                for field in UNREAD_FIELDS.split_whitespace() {
                    fields.insert(field.to_owned(), json!([-1, null]));
                }
            }
        }
        _ => {}
    }
}

pub(super) fn login_limit(remaining: u32, reset_after_ms: u32) -> Value {
    json!({"total": 1000, "remaining": remaining, "reset_after": reset_after_ms})
}

impl Discord {
    pub fn spoil_unread_fields(&self) {
        self.world().gateway.is_odd = true;
    }

    pub fn limit_logins(&self, remaining: u32, reset_after_ms: u32) {
        self.world().gateway.login_limit = Some(login_limit(remaining, reset_after_ms));
    }

    /// Sends any event over the gateway.
    pub fn send_event(&self, name: &str, data: &Value) {
        self.world().gateway.dispatch(name, data, 0);
    }

    /// Opens a thread on a message, as its author.
    pub fn new_thread_on(&self, starter: &Message, title: &str) -> u64 {
        let kind = Kind::Thread {
            parent: starter.channel,
            private: false,
            owner: starter.author,
        };
        self.world().open(Some(starter.id), kind, title)
    }

    /// Opens a thread whose first message has the thread's id, as in a forum.
    pub fn new_forum_post(&self, title: &str, post: Post) -> u64 {
        let mut message = post.at(RANDOM).into_message();
        message.channel = self.new_thread_on(&message, title);
        self.world().publish(message).channel
    }
}
