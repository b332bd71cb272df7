//! Who we are on Discord.

use serde_json::Value;
use serenity::{
    all::{ApplicationFlags, Permissions},
    http::{LightMethod, Route},
};
use url::Url;

use super::{
    rest::{self, Rest},
    transport::Transport,
};
use crate::{
    config::Gateway,
    domain::{ids::UserId, platform::PlatformError},
    engine::StoreError,
    frontends::discord::payload::{self, User},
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
    pub(in crate::frontends::discord) fn bad_token() -> Self {
        let why = "Discord refused the token. In the developer portal, open Bot, press Reset \
            Token, and put the new one in .env as DISCORD_BOT_TOKEN.";
        Self::Setup(why.to_owned())
    }

    pub(in crate::frontends::discord) fn missing_intent() -> Self {
        let why = "The bot may not read messages. In the developer portal, open Bot, and under \
            Privileged Gateway Intents turn on Message Content Intent.";
        Self::Setup(why.to_owned())
    }

    fn of_request(failure: PlatformError, gateway: &Gateway) -> Self {
        match failure {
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
    pub(in crate::frontends::discord) gateway_url: Url,
}

/// Checks the token and the intent over REST, which costs no login.
pub async fn identify(gateway: &Gateway) -> Result<(Rest, Identity), LoginError> {
    let token = gateway.token.clone().map_err(LoginError::Setup)?;
    let transport = Transport::new(&token, gateway.api_url.as_ref());
    let get = |route| transport.once(rest::bare(LightMethod::Get, route));
    let failed = |failure| LoginError::of_request(failure, gateway);
    let answers = tokio::try_join!(
        get(Route::Oauth2ApplicationCurrent),
        get(Route::UserMe),
        get(Route::Gateway),
    );
    let (application, user, address) = answers.map_err(failed)?;
    let application = rest::needed(Application::read(&application)).map_err(failed)?;
    let user = rest::needed(User::read(&user)).map_err(failed)?;

    if !application.may_read_messages {
        return Err(LoginError::missing_intent());
    }
    let Ok(gateway_url) = address["url"].as_str().unwrap_or_default().parse() else {
        let why = "The gateway's address is no URL.";
        return Err(LoginError::Other(why.to_owned()));
    };
    let identity = Identity {
        id: user.id,
        name: user.name,
        invite: application.invite(),
        owners: application.owners,
        gateway_url,
    };
    Ok((Rest::new(transport, application.id.into()), identity))
}

/// What the developer portal holds.
struct Application {
    id: u64,
    may_read_messages: bool,
    owners: Vec<UserId>,
}

impl Application {
    fn read(json: &Value) -> Option<Self> {
        let message_content = ApplicationFlags::GATEWAY_MESSAGE_CONTENT
            | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
        let flags = json["flags"].as_u64();
        Some(Self {
            id: payload::id(&json["id"])?,
            may_read_messages: flags.is_none_or(|flags| flags & message_content.bits() != 0),
            owners: owners(json),
        })
    }

    fn invite(&self) -> String {
        let needed = Permissions::VIEW_CHANNEL
            | Permissions::SEND_MESSAGES
            | Permissions::ATTACH_FILES
            | Permissions::ADD_REACTIONS
            | Permissions::ADD_REACTIONS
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

fn owners(application: &Value) -> Vec<UserId> {
    let user_id = |user: &Value| payload::id(&user["id"]).map(UserId);
    let Some(members) = application["team"]["members"].as_array() else {
        return user_id(&application["owner"]).into_iter().collect();
    };
    members
        .iter()
        .filter(|member| member["membership_state"] == ACCEPTED)
        // A read-only member cannot see the token, and so does not own the bot.
        .filter(|member| member["role"] != "read_only")
        .filter_map(|member| user_id(&member["user"]))
        .collect()
}
