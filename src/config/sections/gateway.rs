//! Discord: the token, who is let in, and how each channel behaves.

use std::{collections::HashMap, sync::Arc, time::Duration};

use url::Url;

use crate::{
    config::{
        agents::{self, Agent, definitions::ORCHESTRATOR, discovery},
        file::{ChannelFile, GatewayFile, GatewayProvider, WatchFile},
        problem::KeyLocation,
        syntax::{env::Env, values},
    },
    domain::{
        identity::Place,
        ids::{ChannelId, GuildId, RoleId, UserId},
    },
    util::secrets::Secret,
};

const DEFAULT_TOKEN: &str = "${DISCORD_BOT_TOKEN}";
const DEFAULT_CATCH_UP: Duration = Duration::from_hours(6);
const WHERE_THE_TOKEN_IS: &str =
    "The token is on the Bot page of your application in Discord's developer portal.";

/// The settings under `gateway`. Matching any of `users`, `roles`, `channels` or `guilds` makes
/// someone a member.
#[derive(Clone, Debug)]
pub struct Gateway {
    /// False for `provider: none`.
    pub uses_discord: bool,
    /// Or why there is none, which matters only to commands that go online.
    pub token: Result<Secret, String>,
    /// Empty means the application's.
    pub owners: Vec<UserId>,
    pub users: Vec<UserId>,
    pub roles: Vec<RoleId>,
    pub channels: Vec<ChannelId>,
    pub guilds: Vec<GuildId>,
    rules: HashMap<ChannelId, ChannelRules>,
    /// How far back to look for missed messages.
    pub catch_up: Duration,
    /// A proxy or a test server, used in place of Discord.
    pub api_url: Option<Url>,
}

/// How the bot behaves in one channel.
#[derive(Clone, Debug)]
pub struct ChannelRules {
    /// A subagent that answers in place of the orchestrator.
    pub agent: Option<String>,
    pub require_mention: bool,
    /// Whether each request gets a thread.
    pub auto_thread: bool,
    pub watch: Option<Arc<Watch>>,
}

/// The bots and webhooks whose messages in a channel start a turn.
#[derive(Debug)]
pub struct Watch {
    pub authors: Vec<UserId>,
    pub prompt: String,
    /// None is the orchestrator.
    pub agent: Option<String>,
}

impl Gateway {
    /// Whether any channel watches this bot or webhook.
    pub fn watches(&self, author: UserId) -> bool {
        let mut watches = self.rules.values().filter_map(|rules| rules.watch.as_ref());
        watches.any(|watch| watch.authors.contains(&author))
    }

    /// A thread follows its channel unless it has an entry of its own.
    pub fn rules(&self, place: &Place) -> ChannelRules {
        for channel in [place.channel(), place.parent].into_iter().flatten() {
            if let Some(rules) = self.rules.get(&channel) {
                return rules.clone();
            }
        }
        ChannelRules {
            agent: None,
            require_mention: true,
            auto_thread: false,
            watch: None,
        }
    }

    pub(in crate::config) fn resolve(
        file: &GatewayFile,
        subagents: &[Arc<Agent>],
        at: &KeyLocation,
        env: &Env,
    ) -> Self {
        let allow = &file.allow;
        let at_allow = at.key("allow");
        Self {
            uses_discord: file.provider != Some(GatewayProvider::None),
            token: token(file.token.as_deref().unwrap_or(DEFAULT_TOKEN), env),
            owners: values::ids(&file.owners, &at.key("owners"), env, UserId),
            users: values::ids(&allow.users, &at_allow.key("users"), env, UserId),
            roles: values::ids(&allow.roles, &at_allow.key("roles"), env, RoleId),
            channels: values::ids(&allow.channels, &at_allow.key("channels"), env, ChannelId),
            guilds: values::ids(&allow.guilds, &at_allow.key("guilds"), env, GuildId),
            rules: rules_by_channel(file, subagents, at, env),
            catch_up: values::duration(file.catch_up.as_ref(), &at.key("catch_up"))
                .unwrap_or(DEFAULT_CATCH_UP),
            api_url: api_url(file, at, env),
        }
    }
}

fn token(written: &str, env: &Env) -> Result<Secret, String> {
    let expanded = env
        .expand_secret(written)
        .map_err(|error| format!("There is no Discord token: {error} {WHERE_THE_TOKEN_IS}"))?;
    let token = expanded.trim_start_matches("Bot ");
    if token.is_empty() || !token.chars().all(|c| c.is_ascii_graphic()) {
        return Err(format!(
            "The Discord token is empty or has spaces or odd characters in it. Copy it again. \
            {WHERE_THE_TOKEN_IS}"
        ));
    }
    Ok(Secret(token.to_owned()))
}

fn api_url(file: &GatewayFile, at: &KeyLocation, env: &Env) -> Option<Url> {
    let at = at.key("api_url");
    let url = at.ok(env.expand(file.api_url.as_ref()?))?;
    at.ok(values::url(&url))
}

fn rules_by_channel(
    file: &GatewayFile,
    subagents: &[Arc<Agent>],
    at: &KeyLocation,
    env: &Env,
) -> HashMap<ChannelId, ChannelRules> {
    let mut by_channel = HashMap::new();
    for (written_id, channel) in &file.channels {
        let at = at.key("channels").key(written_id);
        let rules = channel_rules(channel, subagents, &at, env);
        if let Some(id) = values::id(written_id, &at, env) {
            by_channel.insert(ChannelId(id), rules);
        }
    }
    by_channel
}

fn channel_rules(
    file: &ChannelFile,
    subagents: &[Arc<Agent>],
    at: &KeyLocation,
    env: &Env,
) -> ChannelRules {
    let agent = answering_agent(file.agent.as_ref(), subagents, &at.key("agent"), env);
    let mut watch = None;
    if let Some(written) = &file.watch {
        let at = at.key("watch");
        let own_agent = match &written.agent {
            Some(name) => answering_agent(Some(name), subagents, &at.key("agent"), env),
            None => agent.clone(),
        };
        watch = Some(Arc::new(watch_of(written, own_agent, &at, env)));
    }
    ChannelRules {
        agent,
        require_mention: file.require_mention.unwrap_or(true),
        auto_thread: file.auto_thread,
        watch,
    }
}

fn watch_of(file: &WatchFile, agent: Option<String>, at: &KeyLocation, env: &Env) -> Watch {
    if file.authors.0.is_empty() {
        at.key("authors").error(
            "is missing. List the ids of the bots or webhooks to watch. A webhook's id is the \
            number in its URL.",
        );
    }
    let prompt = file.prompt.as_deref().unwrap_or_default().trim();
    if prompt.is_empty() {
        at.key("prompt")
            .error("is missing. Say what to do about each alert, such as: Find out why.");
    }
    Watch {
        authors: values::ids(&file.authors, &at.key("authors"), env, UserId),
        prompt: prompt.to_owned(),
        agent,
    }
}

/// The name is kept even if it is wrong, so that the orchestrator does not answer instead.
pub(in crate::config) fn answering_agent(
    name: Option<&String>,
    subagents: &[Arc<Agent>],
    at: &KeyLocation,
    env: &Env,
) -> Option<String> {
    let name = name?;
    if name == ORCHESTRATOR {
        return None;
    }
    match agents::check_subagent(name, subagents) {
        Ok(()) => {}
        // A broken Markdown agent must cost only itself.
        Err(_) if has_markdown_file(name, env) => at.skip(format!(
            "`{name}` is skipped, so nothing is answered here. Mend its file."
        )),
        Err(message) => at.error(message),
    }
    Some(name.clone())
}

fn has_markdown_file(agent: &str, env: &Env) -> bool {
    let file_name = format!("{agent}.md");
    let paths = discovery::find(&env.home);
    paths.iter().any(|path| path.file.ends_with(&file_name))
}
