//! The owners' commands on settings, pauses and access.

use std::sync::Arc;

use super::{AccessChange, AccessList, CommandResult, Engine, Invocation, Refusal, Reply};
use crate::{
    domain::{
        identity::Admitted,
        ids::{RoleId, UserId},
    },
    engine::{
        access::{self, revocation},
        upkeep::{pause, reload},
    },
    util::{text, time},
};

/// What surrounds the id in a mention of a user or a role.
const MENTION_MARKS: [char; 5] = ['<', '@', '&', '!', '>'];

pub async fn reload(engine: &Arc<Engine>) -> CommandResult {
    match reload::reload(engine).await {
        Ok(registry) => {
            let warnings = registry.warnings.iter().map(ToString::to_string).collect();
            Ok(Reply::Reloaded { warnings })
        }
        Err(problems) => {
            let problems = text::fenced("", &problems.to_string());
            Err(format!("The old settings stay, because of this:\n{problems}").into())
        }
    }
}

pub async fn pause(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let length = match invocation.argument("duration") {
        Some(duration) => Some(time::duration(duration)?),
        None => None,
    };
    let hosts = &engine.services.hosts;
    let told = pause::pause(&engine.store, hosts, &engine.config(), length).await?;
    Ok(Reply::PauseChanged(told))
}

pub async fn resume(engine: &Engine) -> CommandResult {
    let told = pause::resume(&engine.store).await?;
    Ok(Reply::PauseChanged(told.to_owned()))
}

pub async fn add_access(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let mut changes = Vec::new();
    for who in named_in(invocation)? {
        engine.store.write_durably(move |db| db.admit(who)).await?;
        changes.push(AccessChange::Added(who));
    }
    Ok(Reply::AccessChanged(changes))
}

pub async fn revoke_access(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let in_settings = access::admitted_in_settings(&engine.config().gateway);
    let mut changes = Vec::new();
    for who in named_in(invocation)? {
        engine.store.write_durably(move |db| db.revoke(who)).await?;
        revocation::after_revoking(engine, who).await?;
        if in_settings.contains(&who) {
            changes.push(AccessChange::StillInSettings(who));
        } else {
            changes.push(AccessChange::Revoked(who));
        }
    }
    Ok(Reply::AccessChanged(changes))
}

/// The user and the role in the arguments, of which there must be at least one.
fn named_in(invocation: &Invocation) -> Result<Vec<Admitted>, Refusal> {
    let mut named = Vec::new();
    if let Some(id) = discord_id(invocation, "user")? {
        named.push(Admitted::User(UserId(id)));
    }
    if let Some(id) = discord_id(invocation, "role")? {
        named.push(Admitted::Role(RoleId(id)));
    }
    if named.is_empty() {
        return Err("Give a `user` or a `role`.".into());
    }
    Ok(named)
}

fn discord_id(invocation: &Invocation, name: &str) -> Result<Option<u64>, Refusal> {
    let Some(argument) = invocation.argument(name) else {
        return Ok(None);
    };
    match argument.trim_matches(MENTION_MARKS).parse() {
        Ok(id) => Ok(Some(id)),
        Err(_) => Err(format!("`{name}` must be a Discord id.").into()),
    }
}

pub async fn list_access(engine: &Engine) -> CommandResult {
    let config = engine.config();
    let added = engine.store.read(|db| db.admitted()).await?;
    let lasting_approvals = engine.store.read(|db| db.grants()).await?;
    Ok(Reply::Access(AccessList {
        owners: access::owners(engine),
        in_settings: access::admitted_in_settings(&config.gateway),
        channels: config.gateway.channels.clone(),
        guilds: config.gateway.guilds.clone(),
        added,
        lasting_approvals,
    }))
}
