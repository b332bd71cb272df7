//! Who is an owner, a member or a stranger, and who may decide on a call.

pub mod before_login;
pub mod passes;
pub mod revocation;

use super::Engine;
use crate::{
    config::Gateway,
    domain::{
        approval::Verdict,
        asking::Resolution,
        identity::{Admitted, Person, Place, Rank},
        ids::{ApprovalId, QuestionId, RoleId, UserId},
    },
    store::{Store, StoreError},
};

/// Why a verdict did not count. All but `Store` are meant for the person who gave it.
#[derive(Debug, thiserror::Error)]
pub enum DecideError {
    #[error("Only an owner can decide this.")]
    NotAnOwner,
    #[error("That question is for somebody else.")]
    NotAsked,
    #[error("That has already been decided.")]
    AlreadyDecided,
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The owners in the settings or, if those name none, the application's as of the latest login.
pub fn owners(engine: &Engine) -> Vec<UserId> {
    let config = engine.config();
    if !config.gateway.owners.is_empty() {
        return config.gateway.owners.clone();
    }
    let current = engine.application_owners.get();
    let earlier = engine.earlier_application_owners.get();
    current.or(earlier).cloned().unwrap_or_default()
}

/// None is a stranger. `roles` is awaited only if a role could make the difference.
pub async fn rank<E: From<StoreError>>(
    engine: &Engine,
    user: UserId,
    place: &Place,
    roles: impl Future<Output = Result<Vec<RoleId>, E>>,
) -> Result<Option<Rank>, E> {
    if owners(engine).contains(&user) {
        return Ok(Some(Rank::Owner));
    }

    let config = engine.config();
    let mut admitted = engine.store.read(|db| db.admitted()).await?;
    admitted.extend(admitted_in_settings(&config.gateway));
    if admitted.contains(&Admitted::User(user)) {
        return Ok(Some(Rank::Member));
    }

    let Some(guild) = place.guild else {
        return Ok(None);
    };
    // The @everyone role has the guild's id, and is on nobody's list.
    let everyone = Admitted::Role(RoleId(guild.0));
    if admitted.contains(&everyone) || is_open_to_all(&config.gateway, place) {
        return Ok(Some(Rank::Member));
    }

    if admitted.iter().any(|who| matches!(who, Admitted::Role(_))) {
        for role in roles.await? {
            if admitted.contains(&Admitted::Role(role)) {
                return Ok(Some(Rank::Member));
            }
        }
    }
    Ok(None)
}

/// The users and roles under `gateway.allow`.
pub fn admitted_in_settings(gateway: &Gateway) -> Vec<Admitted> {
    let users = gateway.users.iter().copied().map(Admitted::User);
    let roles = gateway.roles.iter().copied().map(Admitted::Role);
    users.chain(roles).collect()
}

/// Whether `gateway.allow` lists the place's guild, its channel or its thread's channel.
fn is_open_to_all(gateway: &Gateway, place: &Place) -> bool {
    let is_guild_listed = place.guild.is_some_and(|id| gateway.guilds.contains(&id));
    let mut channels = place.channel().into_iter().chain(place.parent);
    is_guild_listed || channels.any(|id| gateway.channels.contains(&id))
}

/// Gives a verdict on a call that waits for approval.
pub async fn decide(
    store: &Store,
    person: &Person,
    id: ApprovalId,
    verdict: Verdict,
) -> Result<(), DecideError> {
    if !person.is_owner() {
        return Err(DecideError::NotAnOwner);
    }
    match store.write(move |db| db.decide(id, verdict)).await? {
        Some(_) => Ok(()),
        None => Err(DecideError::AlreadyDecided),
    }
}

/// Answers an agent's question with the option at this position.
pub async fn choose(
    store: &Store,
    person: &Person,
    id: QuestionId,
    option: usize,
) -> Result<(), DecideError> {
    let person = person.id;
    let chosen = store.write(move |db| {
        let Some(question) = db.unresolved(id)? else {
            return Ok(Err(DecideError::AlreadyDecided));
        };
        match question.options.get(option) {
            Some(option) if question.person.id == person => {
                db.resolve(id, Resolution::Answered(option.clone())).map(Ok)
            }
            _ => Ok(Err(DecideError::NotAsked)),
        }
    });
    chosen.await?
}
