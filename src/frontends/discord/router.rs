//! Where Discord's events go.

use std::sync::Arc;

use tracing::info;

use super::{
    bot::Bot,
    commands::interactions,
    payload::Event,
    receive::{catch_up::CatchUp, inbox::Inbox, recheck},
};
use crate::{domain::ids::GuildId, util::text};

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
            Event::Ready { guilds } => self.ready(&guilds),
            Event::GuildArrived(guild) => {
                directory.learn_guild(&guild);
                self.catch_up.guild_arrived(&guild);
            }
            Event::GuildUnavailable(guild) => self.catch_up.await_guild(guild),
            Event::GuildLeft(guild) => self.catch_up.stop_awaiting(guild),
            Event::Role(role) => directory.learn_role(&role),
            Event::Channel(channel) => {
                // Without its guild it is not noted, and will be fetched when it is needed.
                let _ = directory.learn_channel(&channel);
            }
            // On to the inbox, once any messages that were missed have gone there.
            Event::MessageCreated(message) => self.catch_up.heard(message),
            Event::MessageUpdated(message) => self.inbox.receive_update(message),
            Event::MessagesDeleted { channel, messages } => {
                for message in messages {
                    self.inbox.receive_deletion(channel, message);
                }
            }
            Event::Interaction(interaction) => {
                let handling = interactions::handle(self.bot.clone(), interaction);
                self.bot.tasks.spawn(handling);
            }
            Event::Other => {}
        }
    }

    /// A heartbeat of a working session was acknowledged.
    pub async fn pulse(&self) {
        self.catch_up.move_mark().await;
    }

    fn ready(&self, guilds: &[GuildId]) {
        let servers = text::plural(guilds.len(), "server");
        info!("Online as {}, in {servers}.", self.bot.me.name);
        self.bot.books.forget_failed_logins();
        self.catch_up.session_began(guilds);
        let recheck = recheck::open_messages(self.bot.clone());
        self.bot.tasks.spawn(recheck);
    }
}
