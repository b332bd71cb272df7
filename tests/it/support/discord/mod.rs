//! A fake Discord with one guild: enough of the gateway and of REST v10 for llamero.

mod gateway;
mod interactions;
mod message;
mod oddities;
mod payload;
mod rest;
mod world;

use std::fmt::Write;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::{Router, routing};
use serde_json::Value;

pub use self::message::{Message, Post, member, owner, stranger};
pub use self::rest::{Call, Fault};
use self::world::{Kind, World};
use super::server::Server;

/// The part before the first dot is the bot's id in base64, as in a real token.
pub const TOKEN: &str = "MTAwMDAwMDAwMDAwMDAwMDAx.fake.token-for-tests-only";
pub const BOT: u64 = 100_000_000_000_000_001;
/// Olive owns the application.
pub const OWNER: u64 = 100_000_000_000_000_002;
/// Mel is in a new home's `gateway.allow.users`.
pub const MEMBER: u64 = 100_000_000_000_000_003;
/// Stan is in the guild, and nothing more.
pub const STRANGER: u64 = 100_000_000_000_000_004;
pub const OTHER_BOT: u64 = 100_000_000_000_000_005;
pub const GUILD: u64 = 200_000_000_000_000_001;
/// The role that Discord manages for the bot, under the same name.
pub const BOT_ROLE: u64 = 200_000_000_000_000_002;
pub const GENERAL: u64 = 300_000_000_000_000_001;
pub const RANDOM: u64 = 300_000_000_000_000_002;

/// The channel in which a user and the bot talk privately.
pub const fn dm(user: u64) -> u64 {
    user + 300_000_000_000_000_000
}

type Shared = Arc<Mutex<World>>;

pub struct Discord {
    world: Shared,
    server: Server,
}

impl Discord {
    pub fn new() -> Self {
        let world = Arc::new(Mutex::new(World::new()));
        let router = Router::new()
            .route("/", routing::get(gateway::connect))
            .route(
                "/attachments/{message}/{index}/{name}",
                routing::get(rest::download),
            )
            .fallback(rest::serve)
            .with_state(Arc::clone(&world));
        let server = Server::new(router);
        world.lock().unwrap().address = server.address.to_string();
        Self { world, server }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Posts as a person, whether or not the bot is online.
    pub fn post(&self, post: Post) -> Message {
        self.world().publish(post.into_message())
    }

    /// Gives a person's message the text and the mentions of `post`.
    pub fn edit(&self, message: &Message, post: Post) {
        let new = post.into_message();
        self.world().publish(Message {
            text: new.text,
            pings: new.pings,
            edited: true,
            ..message.clone()
        });
    }

    /// Whether the bot has put a reaction on the message.
    pub fn has_reacted_to(&self, message: &Message) -> bool {
        let route = format!(
            "PUT /channels/{}/messages/{}/reactions",
            message.channel, message.id
        );
        let calls = &self.world().calls;
        calls
            .iter()
            .any(|call| call.route.starts_with(&route) && call.status == 204)
    }

    pub fn delete(&self, message: &Message) {
        self.world().delete(message.channel, message.id);
    }

    /// Deletes a message, and loses the event.
    pub fn delete_unheard(&self, message: &Message) {
        let mut world = self.world();
        let channel = world.channels.get_mut(&message.channel).unwrap();
        channel.messages.remove(&message.id);
    }

    pub fn new_channel(&self) -> u64 {
        self.world().open(None, Kind::Text, "channel")
    }

    pub fn delete_channel(&self, channel: u64) {
        self.world().channels.remove(&channel);
    }

    /// Opens a thread as the owner.
    pub fn new_thread(&self, parent: u64, private: bool) -> u64 {
        self.world().open(
            None,
            Kind::Thread {
                parent,
                private,
                owner: OWNER,
            },
            "thread",
        )
    }

    /// The channel that a thread belongs to.
    pub fn parent(&self, channel: u64) -> Option<u64> {
        if let Kind::Thread { parent, .. } = self.world().channels[&channel].kind {
            Some(parent)
        } else {
            None
        }
    }

    pub fn set_roles(&self, user: u64, roles: &[u64]) {
        self.world().roles.insert(user, roles.into());
    }

    /// Hands the application to a team, in which [`MEMBER`] would be read-only.
    pub fn set_team(&self, users: &[u64]) {
        self.world().team = users.into();
    }

    /// The bot's messages in a channel as they stand, oldest first.
    pub fn posts(&self, channel: u64) -> Vec<Message> {
        self.posts_after(channel, 0)
    }

    pub fn posts_after(&self, channel: u64, id: u64) -> Vec<Message> {
        let world = self.world();
        let messages = world.channels[&channel]
            .messages
            .range(id..)
            .map(|(_, message)| message);
        messages
            .filter(|message| message.author == BOT)
            .cloned()
            .collect()
    }

    /// The bot's messages, anywhere, that show `text`.
    pub fn showing(&self, text: &str) -> Vec<Message> {
        self.matching(|message| message.author == BOT && message.text.contains(text))
    }

    pub fn with_button(&self, label: &str) -> Vec<Message> {
        self.matching(|message| message.button(label).is_some())
    }

    /// What people see, channel by channel.
    pub fn transcript(&self) -> String {
        let mut transcript = String::new();
        for channel in self
            .world()
            .channels
            .values()
            .filter(|channel| !channel.messages.is_empty())
        {
            writeln!(transcript, "== {}", channel.name).unwrap();
            for message in channel.messages.values() {
                writeln!(transcript, "{message}").unwrap();
            }
        }
        transcript
    }

    /// Every REST call so far.
    pub fn calls(&self) -> Vec<Call> {
        self.world().calls.clone()
    }

    pub fn call_count(&self) -> usize {
        self.world().calls.len()
    }

    /// Every body that was sent, including what was later edited away.
    pub fn ever_sent(&self) -> String {
        self.world()
            .calls
            .iter()
            .map(|call| call.body.to_string())
            .collect()
    }

    /// The slash commands that the bot has registered.
    pub fn commands(&self) -> Vec<Value> {
        self.world().commands.clone()
    }

    /// When each READY was sent.
    pub fn logins(&self) -> Vec<Instant> {
        self.world().gateway.logins.clone()
    }

    pub fn resumes(&self) -> usize {
        self.world().gateway.resumes
    }

    pub fn inject(&self, fault: Fault) {
        self.world().faults.push(fault);
    }

    /// How many injected faults have yet to strike.
    pub fn pending_faults(&self) -> usize {
        self.world()
            .faults
            .iter()
            .filter(|fault| fault.times > 0)
            .count()
    }

    pub fn clear_faults(&self) {
        self.world().faults.clear();
    }

    /// What Discord does after a few minutes.
    pub fn forget_nonces(&self) {
        self.world().nonces.clear();
    }

    /// Closes the gateway connection. A resumed session replays what was missed; a lost one does
    /// not.
    pub fn disconnect(&self, resumable: bool) {
        self.world().gateway.disconnect(resumable);
    }

    /// Sets the heartbeat interval of future connections, and whether heartbeats are acknowledged.
    pub fn heartbeats(&self, interval_ms: u32, acknowledged: bool) {
        let gateway = &mut self.world().gateway;
        (gateway.heartbeat_ms, gateway.deaf) = (interval_ms, !acknowledged);
    }

    /// Cuts every connection, and refuses new ones.
    pub fn go_down(&self) {
        self.server.stop();
    }

    pub fn come_back(&self) {
        self.server.start();
    }

    pub fn stall_next_connection(&self) {
        self.world().gateway.stalls = 1;
    }

    /// From now on, answers each login with "invalid session".
    pub fn reject_logins(&self) {
        self.world().gateway.rejects_logins = true;
    }

    pub fn move_gateway(&self, url: &str) {
        self.world().gateway_url = Some(url.to_owned());
    }

    /// Turns off the Message Content switch of the developer portal.
    pub fn withhold_message_content(&self) {
        self.world().gateway.content_withheld = true;
    }

    fn matching(&self, keep: impl Fn(&Message) -> bool) -> Vec<Message> {
        let world = self.world();
        let all = world
            .channels
            .values()
            .flat_map(|channel| channel.messages.values());
        let mut found: Vec<_> = all.filter(|message| keep(message)).cloned().collect();
        found.sort_by_key(|message| message.id);
        found
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}
