//! The Discord front end: admit a message, show progress, send the outbox. It knows nothing of
//! models or tools.
//!
//! In: `gateway` keeps a `socket` open, and `router` hands each event on. A message waits in the
//! `inbox` until `intake` makes a request of it. Commands and buttons go to `interactions`.
//! Whatever comes from Discord, over the socket or from `rest`, is read by `payload`.
//!
//! Out: `delivery` has a worker for each address, which posts the `outbox` and the `live` view of
//! running turns, both through the one `sender`.

mod abridged;
mod approval;
mod attachments;
mod bot;
mod buttons;
mod catch_up;
mod compose;
mod delivery;
mod directory;
mod gateway;
mod identity;
mod inbox;
mod intake;
mod interactions;
mod live;
mod login;
mod markup;
mod menu;
mod outbox;
mod pages;
mod payload;
mod piece;
mod platform;
mod post;
mod ranks;
mod readable;
mod recheck;
mod responder;
mod rest;
mod router;
mod sender;
mod snowflake;
mod socket;
mod split;
mod submit;
mod transport;
mod watch;

use std::{pin::pin, sync::Arc};

pub use self::identity::{Identity, LoginError, identify};
#[cfg(fuzzing)]
pub use self::split::split;
use self::{
    bot::Bot, catch_up::CatchUp, delivery::Delivery, inbox::Inbox, platform::DiscordPlatform,
    rest::Rest, router::Router,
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
