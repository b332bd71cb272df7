//! Discord: the token, who is let in, and how each channel behaves.

use std::{collections::HashMap, sync::Arc, time::Duration};

use url::Url;

use super::{
    agents::Agent,
    definitions::{FOLDERS, ORCHESTRATOR},
    env::Env,
    file::GatewayFile,
    problem::KeyLocation,
    values,
};
use crate::{
    domain::{
        identity::Place,
        ids::{ChannelId, GuildId, RoleId, UserId},
    },
    util::{secrets::Secret, text},
};

#[derive(Clone, Debug)]
pub struct Gateway {
    /// Or why there is none, which matters only to commands that go online.
    pub token: Result<Secret, String>,
    /// Empty means the application's.
    pub owners: Vec<UserId>,
    pub users: Vec<UserId>,
    pub roles: Vec<RoleId>,
    pub channels: Vec<ChannelId>,
    pub guilds: Vec<GuildId>,
    rules: HashMap<ChannelId, ChannelRules>,
    pub catch_up: Duration,
    pub api_url: Option<Url>,
}

#[derive(Clone, Debug)]
pub struct ChannelRules {
    pub agent: Option<String>,
    pub require_mention: bool,
    pub auto_thread: bool,
}

impl Gateway {
    /// A thread follows its channel unless it has an entry of its own.
    pub fn rules(&self, place: &Place) -> ChannelRules {
        let listed = [place.channel(), place.parent]
            .into_iter()
            .flatten()
            .find_map(|id| self.rules.get(&id));
        listed.cloned().unwrap_or(ChannelRules {
            agent: None,
            require_mention: true,
            auto_thread: false,
        })
    }

    pub(super) fn resolve(
        file: &GatewayFile,
        subagents: &[Arc<Agent>],
        at: &KeyLocation,
        env: &Env,
    ) -> Self {
        let rules = file.channels.iter().filter_map(|(id, rules)| {
            let at = at.key("channels").key(id);
            let agent = rules.agent.clone().filter(|name| name != ORCHESTRATOR);
            if let Some(name) = agent
                .as_ref()
                .filter(|name| !subagents.iter().any(|agent| agent.name == **name))
            {
                let known = text::suggest(name, subagents.iter().map(|agent| &agent.name));
                // A broken Markdown agent must cost only itself.
                if FOLDERS
                    .iter()
                    .any(|folder| env.home.join(folder).join(format!("{name}.md")).exists())
                {
                    at.key("agent").skip(format!(
                        "`{name}` is skipped, so nothing works in this channel. Mend its file."
                    ));
                } else {
                    at.key("agent")
                        .error(format!("`{name}` is not a subagent. {known}"));
                }
            }
            let rules = ChannelRules {
                agent,
                require_mention: rules.require_mention.unwrap_or(true),
                auto_thread: rules.auto_thread,
            };
            Some((ChannelId(values::id(id, &at, env)?), rules))
        });
        let allow = at.key("allow");
        Self {
            token: token(file.token.as_deref().unwrap_or("${DISCORD_BOT_TOKEN}"), env),
            owners: values::ids(&file.owners, &at.key("owners"), env, UserId),
            users: values::ids(&file.allow.users, &allow.key("users"), env, UserId),
            roles: values::ids(&file.allow.roles, &allow.key("roles"), env, RoleId),
            channels: values::ids(&file.allow.channels, &allow.key("channels"), env, ChannelId),
            guilds: values::ids(&file.allow.guilds, &allow.key("guilds"), env, GuildId),
            rules: rules.collect(),
            catch_up: values::duration(file.catch_up.as_ref(), &at.key("catch_up"))
                .unwrap_or(Duration::from_hours(6)),
            api_url: file.api_url.as_ref().and_then(|url| {
                at.key("api_url")
                    .ok(env.expand(url).and_then(|url| values::url(&url)))
            }),
        }
    }
}

fn token(text: &str, env: &Env) -> Result<Secret, String> {
    const WHERE: &str =
        "The token is on the Bot page of your application in Discord's developer portal.";
    let token = env
        .expand_secret(text)
        .map_err(|error| format!("There is no Discord token: {error} {WHERE}"))?;
    match token.trim_start_matches("Bot ") {
        token if !token.is_empty() && token.chars().all(|c| c.is_ascii_graphic()) => {
            Ok(Secret(token.to_owned()))
        }
        _ => Err(format!(
            "The Discord token is empty or has spaces or odd characters in it. Copy it again. {WHERE}"
        )),
    }
}
