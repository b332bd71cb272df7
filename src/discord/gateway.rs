//! The gateway connection, and where its events go.
//!
//! serenity gives each event a task. They start in order on a single-threaded runtime, so each
//! handler does its bookkeeping before its first await.

use std::{
    sync::{Arc, Once},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use serenity::all::{
    self as api, ClientBuilder, ConnectionStage, Context, EventHandler, GatewayError, GatewayIntents, ShardManager,
};
use tracing::{info, warn};

use super::{Bot, LoginError, interactions, rest};
use crate::{
    runtime::presence::{PULSE_LASTS, Presence},
    store::Logins,
};

pub async fn run(bot: &Arc<Bot>, presence: &Presence, stop: impl Future<Output = ()>) -> Result<(), LoginError> {
    let config = bot.core.config();
    let http =
        rest::client(&config.gateway, config.gateway.token.as_ref().map_err(|why| LoginError::Setup(why.clone()))?);
    let intents = GatewayIntents::GUILDS
        | GatewayIntents::GUILD_MESSAGES
        | GatewayIntents::DIRECT_MESSAGES
        | GatewayIntents::MESSAGE_CONTENT;
    let builder = ClientBuilder::new_with_http(http, intents)
        .event_handler(Handler { bot: bot.clone(), registered: Once::new() });
    let mut stop = std::pin::pin!(stop);
    let mut client = tokio::select! {
        client = builder.into_future() => client.map_err(|error| LoginError::Other(error.to_string()))?,
        () = &mut stop => return Ok(()),
    };
    // If its own lookup fails, serenity falls back to the real Discord, whatever `api_url` says.
    client.ws_url.lock().await.clone_from(&bot.me.gateway_url);
    let shards = client.shard_manager.clone();
    let ended = tokio::select! {
        ended = client.start() => ended,
        () = pulse(bot, &shards, presence) => Ok(()),
        () = stop => Ok(()),
    };
    presence.report(false);
    let _ = tokio::time::timeout(Duration::from_secs(2), shards.shutdown_all()).await;
    ended.map_err(|error| match error {
        serenity::Error::Gateway(GatewayError::InvalidAuthentication) => LoginError::bad_token(),
        serenity::Error::Gateway(GatewayError::DisallowedGatewayIntents) => LoginError::missing_intent(),
        other => LoginError::Other(format!("The connection to Discord failed: {other}.")),
    })
}

/// Reports on the connection for `health`. serenity replaces one whose heartbeats go unanswered.
async fn pulse(bot: &Bot, shards: &ShardManager, presence: &Presence) {
    let (mut was_well, mut renewed) = (false, Instant::now());
    loop {
        tokio::time::sleep(Duration::from_secs(if was_well { 2 } else { 1 })).await;
        let well = shards
            .runners
            .lock()
            .await
            .values()
            .any(|shard| shard.stage == ConnectionStage::Connected && shard.latency.is_some());
        if was_well && !well {
            warn!("The connection to Discord is lost. Reconnecting.");
        }
        if well != was_well || renewed.elapsed() > PULSE_LASTS / 3 {
            presence.report(well);
            bot.catch_up.record(bot).await;
            (was_well, renewed) = (well, Instant::now());
        }
    }
}

struct Handler {
    bot: Arc<Bot>,
    registered: Once,
}

#[async_trait]
impl EventHandler for Handler {
    async fn ready(&self, _: Context, ready: api::Ready) {
        let bot = &self.bot;
        info!("Online as {}, in {}.", bot.me.name, crate::text::plural(ready.guilds.len(), "server"));
        bot.core.store.write_behind(|db| db.set_logins(Logins::default()));
        bot.catch_up.new_session(bot, ready.guilds.iter().map(|guild| guild.id));
        self.registered.call_once(|| bot.tasks.spawn(interactions::register(bot.clone())));
    }

    async fn guild_create(&self, _: Context, guild: api::Guild, _: Option<bool>) {
        self.bot.directory.learn_guild(&guild);
        self.bot.catch_up.guild(&self.bot, &guild);
    }

    async fn guild_role_create(&self, _: Context, role: api::Role) {
        self.bot.directory.learn_role(&role);
    }

    async fn channel_update(&self, _: Context, _: Option<api::GuildChannel>, channel: api::GuildChannel) {
        self.bot.directory.learn_channel(&channel);
    }

    async fn thread_create(&self, _: Context, thread: api::GuildChannel) {
        self.bot.directory.learn_channel(&thread);
    }

    async fn message(&self, _: Context, message: api::Message) {
        self.bot.catch_up.heard(message.id);
        self.bot.receive(message);
    }

    async fn interaction_create(&self, _: Context, interaction: api::Interaction) {
        self.bot.tasks.spawn(interactions::handle(self.bot.clone(), interaction));
    }
}
