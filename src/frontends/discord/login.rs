//! Who we are on Discord, and logging in without wearing out the token.

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serenity::{
    all::{self as api, ApplicationFlags, Permissions},
    http::{Http, LightMethod, Request, Route},
};
use tracing::{error, info, warn};
use url::Url;

use super::rest;
use crate::{
    config::Gateway,
    domain::{ids::UserId, platform::PlatformError},
    engine::Engine,
    store::{Logins, Store, StoreError},
    util::time,
};

const FREE_LOGINS: u32 = 3;

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    /// Only the owner can mend this, so starting again is pointless.
    #[error("{0}")]
    Setup(String),
    #[error("{0}")]
    Other(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl LoginError {
    pub(super) fn bad_token() -> Self {
        Self::Setup(
            "Discord refused the token. In the developer portal, open Bot, press Reset Token, and put the \
            new one in .env as DISCORD_BOT_TOKEN."
                .to_owned(),
        )
    }

    pub(super) fn missing_intent() -> Self {
        Self::Setup(
            "The bot may not read messages. In the developer portal, open Bot, and under Privileged Gateway \
            Intents turn on Message Content Intent."
                .to_owned(),
        )
    }
}

pub struct Identity {
    pub id: UserId,
    pub name: String,
    pub owners: Vec<UserId>,
    pub invite: String,
    pub(super) gateway_url: Url,
}

/// serenity's own type demands a field of team members that Discord no longer documents.
#[derive(Deserialize)]
struct Application {
    id: api::ApplicationId,
    flags: Option<ApplicationFlags>,
    #[serde(default)]
    owner: Value,
    #[serde(default)]
    team: Value,
}

impl Application {
    /// A team's read-only members cannot see the token, so they do not own the bot.
    fn owners(&self) -> Vec<UserId> {
        const ACCEPTED: u8 = 2;
        let is_owner = |member: &&Value| {
            member["membership_state"] == ACCEPTED && member["role"] != "read_only"
        };
        let users = match self.team["members"].as_array() {
            Some(members) => members
                .iter()
                .filter(is_owner)
                .map(|member| &member["user"])
                .collect(),
            None => vec![&self.owner],
        };
        users
            .iter()
            .filter_map(|user| user["id"].as_str()?.parse().ok())
            .map(UserId)
            .collect()
    }
}

/// Checks the token and the intent over REST, which costs no login.
pub async fn identify(gateway: &Gateway) -> Result<(Http, Identity), LoginError> {
    let http = rest::client(
        gateway,
        gateway
            .token
            .as_ref()
            .map_err(|why| LoginError::Setup(why.clone()))?,
    );
    let application = http.fire::<Application>(Request::new(
        Route::Oauth2ApplicationCurrent,
        LightMethod::Get,
    ));
    let asked = tokio::try_join!(application, http.get_current_user(), http.get_gateway());
    let (application, user, address) = asked.map_err(|error| match rest::sort(&error) {
        PlatformError::Refused(rest::UNAUTHORIZED, _) => LoginError::bad_token(),
        failure => LoginError::Other(format!(
            "{failure} at {}. Check the network.",
            gateway
                .api_url
                .as_ref()
                .map_or("discord.com", |url| url.as_str())
        )),
    })?;
    let content = ApplicationFlags::GATEWAY_MESSAGE_CONTENT
        | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
    if application
        .flags
        .is_some_and(|flags| !flags.intersects(content))
    {
        return Err(LoginError::missing_intent());
    }
    http.set_application_id(application.id);
    let needed = Permissions::VIEW_CHANNEL
        | Permissions::SEND_MESSAGES
        | Permissions::ATTACH_FILES
        | Permissions::READ_MESSAGE_HISTORY
        | Permissions::CREATE_PUBLIC_THREADS
        | Permissions::SEND_MESSAGES_IN_THREADS;
    let invite = format!(
        "https://discord.com/oauth2/authorize?client_id={}&scope=bot+applications.commands&permissions={}",
        application.id,
        needed.bits()
    );
    let gateway_url = address
        .url
        .parse()
        .map_err(|_| LoginError::Other("The gateway's address is no URL.".to_owned()))?;
    let (id, name) = (UserId(user.id.get()), user.name.clone());
    Ok((
        http,
        Identity {
            id,
            name,
            owners: application.owners(),
            invite,
            gateway_url,
        },
    ))
}

/// Waits out earlier failures, and then for the network.
pub async fn log_in(engine: &Engine) -> Result<(Http, Identity), LoginError> {
    wait_out_failures(&engine.store).await;
    let mut wait = Duration::from_secs(1);
    loop {
        match identify(&engine.config().gateway).await {
            Ok((http, me)) => {
                info!("To add the bot to a server, open {}", me.invite);
                return Ok((http, me));
            }
            Err(LoginError::Other(why)) => warn!("{why} Trying again in {}.", time::short(wait)),
            Err(refusal) => {
                count_attempt(&engine.store).await;
                return Err(refusal);
            }
        }
        tokio::time::sleep(wait).await;
        wait = (wait * 2).min(Duration::from_mins(1));
    }
}

pub async fn wait_out_failures(store: &Store) {
    let Logins { failures, last } = store.read(|db| db.logins()).await.unwrap_or_default();
    let wait = backoff(failures).saturating_sub(time::between(last, Timestamp::now()));
    if !wait.is_zero() {
        warn!(
            "The last {failures} logins failed, and Discord resets a token after 1,000 a day. Waiting {} before \
             the next.",
            time::short(wait)
        );
        tokio::time::sleep(wait).await;
    }
}

/// A login counts as failed until READY clears the count.
pub async fn count_attempt(store: &Store) {
    let count = store.write(|db| {
        db.set_logins(Logins {
            failures: db.logins()?.failures + 1,
            last: Timestamp::now(),
        })
    });
    if let Err(failure) = count.await {
        error!("{failure}");
    }
}

fn backoff(failures: u32) -> Duration {
    failures
        .checked_sub(FREE_LOGINS)
        .map_or(Duration::ZERO, |extra| {
            Duration::from_secs(5 << extra.min(8)).min(Duration::from_mins(15))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_loop_stays_far_below_a_thousand_logins_a_day() {
        let mut spent = Duration::ZERO;
        let logins = (0..10_000)
            .take_while(|failures| {
                (
                    spent += backoff(*failures),
                    spent < Duration::from_hours(24),
                )
                    .1
            })
            .count();
        assert!(logins < 120, "{logins}");
        assert_eq!(backoff(2), Duration::ZERO);
    }
}
