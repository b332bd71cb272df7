//! Where Discord's events go.

use std::sync::Arc;

use serenity::all::{Event, Ready};
use tracing::{info, warn};

use super::{bot::Bot, catch_up::CatchUp, inbox::Inbox, interactions, login};
use crate::util::text;

/// serenity passes on an event that it cannot parse as an unknown one. These we cannot do without.
const NEEDED_EVENTS: [&str; 4] = [
    "READY",
    "GUILD_CREATE",
    "MESSAGE_CREATE",
    "INTERACTION_CREATE",
];

/// Hands what the gateway hears to the part that deals with it.
pub struct Router {
    bot: Arc<Bot>,
    inbox: Arc<Inbox>,
    catch_up: Arc<CatchUp>,
}

impl Router {
    pub fn new(bot: Arc<Bot>, inbox: Arc<Inbox>, catch_up: Arc<CatchUp>) -> Self {
        Self {
            bot,
            inbox,
            catch_up,
        }
    }

    /// Nothing here waits, so events are dealt with in the order that they came.
    pub fn route(&self, event: Event) {
        let directory = &self.bot.directory;
        match event {
            Event::Ready(event) => self.ready(&event.ready),
            Event::GuildCreate(event) => {
                directory.learn_guild(&event.guild);
                self.catch_up.guild_arrived(&event.guild);
            }
            Event::GuildDelete(event) => self.catch_up.guild_went(&event.guild),
            Event::GuildRoleCreate(event) => directory.learn_role(&event.role),
            Event::ChannelUpdate(event) => {
                directory.learn_channel(&event.channel);
            }
            Event::ThreadCreate(event) => {
                directory.learn_channel(&event.thread);
            }
            Event::MessageCreate(event) => {
                self.catch_up.heard(event.message.id);
                self.inbox.receive(event.message);
            }
            Event::InteractionCreate(event) => {
                let handling = interactions::handle(self.bot.clone(), event.interaction);
                self.bot.tasks.spawn(handling);
            }
            Event::Unknown(event) if NEEDED_EVENTS.contains(&event.kind.as_str()) => {
                let kind = event.kind;
                warn!("A {kind} event from Discord could not be read. Upgrade llamero.");
            }
            _ => {}
        }
    }

    /// A heartbeat of a working session was acknowledged.
    pub async fn pulse(&self) {
        self.catch_up.move_mark().await;
    }

    fn ready(&self, ready: &Ready) {
        let servers = text::plural(ready.guilds.len(), "server");
        info!("Online as {}, in {servers}.", self.bot.me.name);
        login::forget_failures(self.bot.store());
        self.catch_up.session_began(&ready.guilds);
    }
}
