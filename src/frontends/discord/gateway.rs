//! Staying connected to Discord, and where its events go.

use std::{sync::Arc, time::Duration};

use serenity::all::Event;
use tracing::{debug, info, warn};

use super::{
    Bot, LoginError, interactions, login,
    socket::{Ending, Session, Socket, SocketEvent},
};
use crate::{
    engine::instance_lock::InstanceLock,
    store::Logins,
    util::{secrets::Secret, text, time},
};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const AFTER_EXPIRY: Duration = Duration::from_secs(2);
const MAX_BACKOFF: Duration = Duration::from_secs(30);

pub async fn run(
    bot: &Arc<Bot>,
    instance_lock: &InstanceLock,
    stop: impl Future<Output = ()>,
) -> Result<(), LoginError> {
    let config = bot.engine.config();
    let token = config.gateway.token.clone().map_err(LoginError::Setup)?;
    let pinned = config.gateway.api_url.is_some();
    let mut line = Line {
        bot,
        instance_lock,
        token,
        pinned,
        session: None,
        socket: None,
    };
    bot.tasks.spawn(interactions::register(bot.clone()));
    let ended = tokio::select! {
        refusal = line.keep() => Err(refusal),
        () = stop => Ok(()),
    };
    instance_lock.report(false);
    if let Some(socket) = line.socket {
        socket.close().await;
    }
    ended
}

struct Line<'a> {
    bot: &'a Arc<Bot>,
    instance_lock: &'a InstanceLock,
    token: Secret,
    /// Behind `api_url`, a session's own address might be the real Discord's.
    pinned: bool,
    session: Option<Session>,
    socket: Option<Socket>,
}

impl Line<'_> {
    /// Connects again and again, until only the owner can help.
    async fn keep(&mut self) -> LoginError {
        let mut wait = FIRST_WAIT;
        loop {
            let Err(ending) = self.connect().await;
            self.instance_lock.report(false);
            let was_live = self.socket.take().is_some_and(|socket| socket.is_live);
            wait = if was_live {
                FIRST_WAIT
            } else {
                (wait * 2).min(MAX_BACKOFF)
            };
            match ending {
                Ending::Refused(error) => return error,
                // Logins have a backoff of their own.
                Ending::Expired => (self.session, wait) = (None, AFTER_EXPIRY),
                // Discord does this several times a day.
                Ending::Lost(why) if was_live => debug!("The connection to Discord ended: {why}."),
                Ending::Lost(why) => {
                    warn!(
                        "There is no connection to Discord: {why}. Trying again in {}.",
                        time::short(wait)
                    );
                    // The session's own server may be the one that is gone.
                    self.session
                        .iter_mut()
                        .for_each(|session| session.url = None);
                }
            }
            tokio::time::sleep(wait).await;
        }
    }

    async fn connect(&mut self) -> Result<std::convert::Infallible, Ending> {
        let (bot, store) = (self.bot, &self.bot.engine.store);
        if self.session.is_none() {
            login::wait_out_failures(store).await;
        }
        let own_url = self
            .session
            .as_ref()
            .and_then(|session| session.url.clone())
            .filter(|_| !self.pinned);
        let socket = self
            .socket
            .insert(Socket::open(own_url.unwrap_or_else(|| bot.me.gateway_url.clone())).await?);
        if self.session.is_none() {
            login::count_attempt(store).await;
        }
        socket.enter(&self.token, self.session.as_ref()).await?;
        loop {
            match socket.next(&mut self.session).await? {
                SocketEvent::Event(event) => bot.route(*event),
                SocketEvent::Pulse => {
                    self.instance_lock.report(true);
                    bot.catch_up.record(bot).await;
                }
            }
        }
    }
}

impl Bot {
    /// Nothing here waits, so events are dealt with in the order that they came.
    fn route(self: &Arc<Self>, event: Event) {
        match event {
            Event::Ready(event) => {
                info!(
                    "Online as {}, in {}.",
                    self.me.name,
                    text::plural(event.ready.guilds.len(), "server")
                );
                self.engine
                    .store
                    .write_behind(|db| db.set_logins(Logins::default()));
                self.catch_up
                    .new_session(self, event.ready.guilds.iter().map(|guild| guild.id));
            }
            Event::GuildCreate(event) => {
                self.directory.learn_guild(&event.guild);
                self.catch_up.guild(self, &event.guild);
            }
            Event::GuildDelete(event) => self
                .catch_up
                .await_guild(event.guild.id, event.guild.unavailable),
            Event::GuildRoleCreate(event) => self.directory.learn_role(&event.role),
            Event::ChannelUpdate(event) => drop(self.directory.learn_channel(&event.channel)),
            Event::ThreadCreate(event) => drop(self.directory.learn_channel(&event.thread)),
            Event::MessageCreate(event) => {
                self.catch_up.heard(event.message.id);
                self.receive(event.message);
            }
            Event::InteractionCreate(event) => self
                .tasks
                .spawn(interactions::handle(self.clone(), event.interaction)),
            Event::Unknown(event) if NEEDED.contains(&event.kind.as_str()) => {
                warn!(
                    "A {} event from Discord could not be read. Upgrade llamero.",
                    event.kind
                );
            }
            _ => {}
        }
    }
}

/// serenity passes on an event that it cannot parse as an unknown one.
const NEEDED: [&str; 4] = [
    "READY",
    "GUILD_CREATE",
    "MESSAGE_CREATE",
    "INTERACTION_CREATE",
];
