//! Who is an owner, a member or a stranger.

use super::Engine;
use crate::{
    domain::{
        approval::Verdict,
        identity::{Admitted, Person, Place, Rank},
        ids::{ApprovalId, RoleId, UserId},
    },
    store::{Store, StoreError},
};

impl Engine {
    pub fn owners(&self) -> Vec<UserId> {
        let listed = self.config().gateway.owners.clone();
        if listed.is_empty() {
            self.application_owners.get().cloned().unwrap_or_default()
        } else {
            listed
        }
    }

    /// None is a stranger. `roles` is awaited only if a role could make the difference.
    pub async fn rank<E: From<StoreError>>(
        &self,
        user: UserId,
        place: &Place,
        roles: impl Future<Output = Result<Vec<RoleId>, E>>,
    ) -> Result<Option<Rank>, E> {
        if self.owners().contains(&user) {
            return Ok(Some(Rank::Owner));
        }
        let (config, mut admitted) = (self.config(), self.store.read(|db| db.admitted()).await?);
        let allow = &config.gateway;
        admitted.extend(
            allow
                .users
                .iter()
                .copied()
                .map(Admitted::User)
                .chain(allow.roles.iter().copied().map(Admitted::Role)),
        );
        let by_place = |guild| {
            allow.guilds.contains(&guild)
                || [place.channel(), place.parent]
                    .iter()
                    .flatten()
                    .any(|id| allow.channels.contains(id))
        };
        let member = match place.guild {
            _ if admitted.contains(&Admitted::User(user)) => true,
            None => false,
            // The @everyone role has the guild's id, and is on nobody's list.
            Some(guild)
                if by_place(guild) || admitted.contains(&Admitted::Role(RoleId(guild.0))) =>
            {
                true
            }
            Some(_)
                if admitted
                    .iter()
                    .all(|entry| matches!(entry, Admitted::User(_))) =>
            {
                false
            }
            Some(_) => roles
                .await?
                .into_iter()
                .any(|role| admitted.contains(&Admitted::Role(role))),
        };
        Ok(member.then_some(Rank::Member))
    }

    /// Gives a verdict on a call, or says why it does not count.
    pub async fn decide(
        &self,
        person: &Person,
        id: ApprovalId,
        verdict: Verdict,
    ) -> Result<Option<&'static str>, StoreError> {
        if !person.is_owner() {
            return Ok(Some("Only an owner can decide this."));
        }
        let decided = self.store.write(move |db| db.decide(id, verdict)).await?;
        Ok(decided
            .is_none()
            .then_some("That has already been decided."))
    }
}

/// Why a verdict did not count. All but `Store` are meant for the person who gave it.
#[derive(Debug, thiserror::Error)]
pub enum DecideError {
    #[error("Only an owner can decide this.")]
    NotAnOwner,
    #[error("That has already been decided.")]
    AlreadyDecided,
    #[error(transparent)]
    Store(#[from] StoreError),
}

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
