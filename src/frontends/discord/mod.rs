//! The Discord front end: admit a message, show progress, send the outbox. It knows nothing of
//! models or tools.
//!
//! In: [`connect`] keeps a socket open, and [`router`] hands each event on: a message to
//! [`receive`], a command or a button to [`commands`]. [`payload`] reads whatever Discord sends.
//!
//! Out: [`send`] has a worker for each address, which posts the outbox and the live view of
//! running turns.

mod bot;
mod commands;
mod connect;
mod directory;
mod payload;
mod platform;
mod ranks;
mod receive;
mod router;
mod send;
mod snowflake;

use std::{pin::pin, sync::Arc};

pub use self::connect::identity::{Identity, LoginError, identify};
#[cfg(fuzzing)]
pub use self::send::split::split;
use self::{
    bot::Bot,
    connect::rest::Rest,
    connect::{gateway, login},
    platform::DiscordPlatform,
    receive::{catch_up::CatchUp, inbox::Inbox},
    router::Router,
    send::delivery::Delivery,
};
use crate::engine::{EngineHandle, upkeep::instance_lock::InstanceLock};

/// Runs the bot until `stop` resolves, or Discord refuses it for good.
pub async fn serve(
    engine: &EngineHandle,
    instance_lock: &InstanceLock,
    stop: impl Future<Output = ()>,
) -> Result<(), LoginError> {
    let mut stop = pin!(stop);
    let (rest, me) = tokio::select! {
        login = login::log_in(engine) => login?,
        () = &mut stop => return Ok(()),
    };
    serve_as(me, rest, engine, instance_lock, stop).await
}

async fn serve_as(
    me: Identity,
    rest: Rest,
    engine: &EngineHandle,
    instance_lock: &InstanceLock,
    stop: impl Future<Output = ()>,
) -> Result<(), LoginError> {
    let bot = Arc::new(Bot::new(engine.clone(), rest, me));
    let inbox = Inbox::new(bot.clone());
    let catch_up = CatchUp::begin(bot.clone(), inbox.clone()).await?;

    // This settles who the owners are, so nothing may be delivered before it.
    let platform = Arc::new(DiscordPlatform::new(bot.clone()));
    let owners = bot.me.owners.clone();
    engine.attach_platform(platform, owners).await?;
    let _delivery = Delivery::start(bot.clone()).await?;

    let router = Router::new(bot.clone(), inbox, catch_up.clone());
    let ended = gateway::run(&bot, &router, instance_lock, stop).await;
    catch_up.move_mark().await;
    bot.tasks.stop().await;
    ended
}
