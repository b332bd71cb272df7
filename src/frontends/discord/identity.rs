//! Who we are on Discord.

use serde::Deserialize;
use serde_json::Value;
use serenity::{
    all::{self as api, ApplicationFlags, Permissions},
    http::{Http, LightMethod, Request, Route},
};
use url::Url;

use super::rest;
use crate::{
    config::Gateway,
    domain::{ids::UserId, platform::PlatformError},
    store::StoreError,
};

/// The state of a team member who has taken up the invitation.
const ACCEPTED: u8 = 2;

/// Why the bot could not go online, or stay there.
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
        let why = "Discord refused the token. In the developer portal, open Bot, press Reset \
            Token, and put the new one in .env as DISCORD_BOT_TOKEN.";
        Self::Setup(why.to_owned())
    }

    pub(super) fn missing_intent() -> Self {
        let why = "The bot may not read messages. In the developer portal, open Bot, and under \
            Privileged Gateway Intents turn on Message Content Intent.";
        Self::Setup(why.to_owned())
    }

    fn of_request(error: &serenity::Error, gateway: &Gateway) -> Self {
        match rest::classify(error) {
            PlatformError::Refused(rest::UNAUTHORIZED, _) => Self::bad_token(),
            failure => {
                let host = gateway.api_url.as_ref().map_or("discord.com", Url::as_str);
                Self::Other(format!("{failure} at {host}. Check the network."))
            }
        }
    }
}

/// The bot's account, and what Discord says of its application.
pub struct Identity {
    pub id: UserId,
    pub name: String,
    /// The application's owner, or its team.
    pub owners: Vec<UserId>,
    /// The link that adds the bot to a server.
    pub invite: String,
    pub(super) gateway_url: Url,
}

/// Checks the token and the intent over REST, which costs no login.
pub async fn identify(gateway: &Gateway) -> Result<(Http, Identity), LoginError> {
    let token = gateway.token.clone().map_err(LoginError::Setup)?;
    let http = rest::client(gateway, &token);
    let application_request = Request::new(Route::Oauth2ApplicationCurrent, LightMethod::Get);
    let answers = tokio::try_join!(
        http.fire::<Application>(application_request),
        http.get_current_user(),
        http.get_gateway(),
    );
    let (application, user, address) =
        answers.map_err(|error| LoginError::of_request(&error, gateway))?;

    if !application.may_read_messages() {
        return Err(LoginError::missing_intent());
    }
    let Ok(gateway_url) = address.url.parse() else {
        let why = "The gateway's address is no URL.";
        return Err(LoginError::Other(why.to_owned()));
    };
    http.set_application_id(application.id);
    let identity = Identity {
        id: UserId(user.id.get()),
        name: user.name.clone(),
        owners: application.owners(),
        invite: application.invite(),
        gateway_url,
    };
    Ok((http, identity))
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
    fn may_read_messages(&self) -> bool {
        let message_content = ApplicationFlags::GATEWAY_MESSAGE_CONTENT
            | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
        self.flags
            .is_none_or(|flags| flags.intersects(message_content))
    }

    fn owners(&self) -> Vec<UserId> {
        let Some(members) = self.team["members"].as_array() else {
            return user_id(&self.owner).into_iter().collect();
        };
        members
            .iter()
            .filter(|member| member["membership_state"] == ACCEPTED)
            // A read-only member cannot see the token, and so does not own the bot.
            .filter(|member| member["role"] != "read_only")
            .filter_map(|member| user_id(&member["user"]))
            .collect()
    }

    fn invite(&self) -> String {
        let needed = Permissions::VIEW_CHANNEL
            | Permissions::SEND_MESSAGES
            | Permissions::ATTACH_FILES
            | Permissions::READ_MESSAGE_HISTORY
            | Permissions::CREATE_PUBLIC_THREADS
            | Permissions::SEND_MESSAGES_IN_THREADS;
        format!(
            "https://discord.com/oauth2/authorize?client_id={}&scope=bot+applications.commands\
             &permissions={}",
            self.id,
            needed.bits()
        )
    }
}

fn user_id(user: &Value) -> Option<UserId> {
    let id = user["id"].as_str()?;
    id.parse().ok().map(UserId)
}
