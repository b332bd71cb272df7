//! Staying connected to Discord.

use std::{convert::Infallible, sync::Arc, time::Duration};

use tracing::{debug, warn};
use url::Url;

use super::{
    identity::LoginError,
    login,
    socket::{Ending, Session, Socket, SocketEvent},
};
use crate::{
    engine::upkeep::instance_lock::InstanceLock,
    frontends::discord::{bot::Bot, commands::menu, router::Router},
    util::{secrets::Secret, time},
};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const MAX_WAIT: Duration = Duration::from_secs(30);
/// It does not grow, because logins have a backoff of their own.
const WAIT_AFTER_EXPIRY: Duration = Duration::from_secs(2);

/// Routes Discord's events until `stop` resolves, or Discord refuses the bot for good.
pub async fn run(
    bot: &Arc<Bot>,
    router: &Router,
    instance_lock: &InstanceLock,
    stop: impl Future<Output = ()>,
) -> Result<(), LoginError> {
    let config = bot.engine.config();
    let mut connection = Connection {
        bot,
        router,
        instance_lock,
        token: config.gateway.token.clone().map_err(LoginError::Setup)?,
        is_proxied: config.gateway.api_url.is_some(),
        session: None,
        socket: None,
    };
    let registrar = bot.clone();
    let registration = async move { menu::register(&registrar).await };
    bot.tasks.spawn(registration);

    let ended = tokio::select! {
        refusal = connection.keep_up() => Err(refusal),
        () = stop => Ok(()),
    };
    instance_lock.report(false);
    if let Some(socket) = connection.socket {
        socket.close().await;
    }
    ended
}

/// One socket after another, and the session that passes between them.
struct Connection<'a> {
    bot: &'a Bot,
    router: &'a Router,
    instance_lock: &'a InstanceLock,
    token: Secret,
    /// Behind `api_url`, a session's own address might be the real Discord's.
    is_proxied: bool,
    session: Option<Session>,
    socket: Option<Socket>,
}

impl Connection<'_> {
    /// Connects again and again, until only the owner can help.
    async fn keep_up(&mut self) -> LoginError {
        let mut wait = FIRST_WAIT;
        loop {
            let Err(ending) = self.connect_and_listen().await;
            self.instance_lock.report(false);
            let was_live = self.socket.as_ref().is_some_and(|socket| socket.is_live);
            self.socket = None;
            match ending {
                Ending::Refused(error) => return error,
                Ending::Expired => {
                    wait = WAIT_AFTER_EXPIRY;
                    self.session = None;
                }
                // Discord does this several times a day.
                Ending::Lost(why) if was_live => {
                    wait = FIRST_WAIT;
                    debug!("The connection to Discord ended: {why}.");
                }
                Ending::Lost(why) => {
                    wait = (wait * 2).min(MAX_WAIT);
                    let delay = time::short(wait);
                    warn!("There is no connection to Discord: {why}. Trying again in {delay}.");
                    // The session's own server may be the one that is gone.
                    if let Some(session) = &mut self.session {
                        session.url = None;
                    }
                }
            }
            tokio::time::sleep(wait).await;
        }
    }

    async fn connect_and_listen(&mut self) -> Result<Infallible, Ending> {
        let books = &self.bot.books;
        if self.session.is_none() {
            login::wait_out_failures(books).await;
            let allowed = login::wait_for_allowance(&self.bot.rest, books).await;
            allowed.map_err(|failure| Ending::Lost(failure.to_string()))?;
        }
        let socket = Socket::open(self.url()).await?;
        let socket = self.socket.insert(socket);
        if let Some(session) = &self.session {
            socket.resume(&self.token, session).await?;
        } else {
            login::count_attempt(books).await;
            socket.identify(&self.token).await?;
        }

        loop {
            match socket.next(&mut self.session).await? {
                SocketEvent::Event(event) => self.router.route(*event),
                SocketEvent::Pulse => {
                    self.instance_lock.report(true);
                    self.router.pulse().await;
                }
            }
        }
    }

    fn url(&self) -> Url {
        match &self.session {
            Some(Session { url: Some(url), .. }) if !self.is_proxied => url.clone(),
            _ => self.bot.me.gateway_url.clone(),
        }
    }
}
