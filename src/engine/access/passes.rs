//! The console's links and sessions. They lie in the database, because `llamero console` is another process and
//! a restart should sign nobody out.

use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::{
    store::{Pass, Store, StoreError},
    util::time,
};

const LINK_LASTS: Duration = Duration::from_mins(5);
pub const SESSION_LASTS: Duration = Duration::from_hours(7 * 24);
const TOKEN_BYTES: u32 = 32;

/// Issues and checks the tokens that open the console.
#[derive(Clone)]
pub struct Passes {
    store: Store,
}

impl Passes {
    pub(in crate::engine) fn new(store: Store) -> Self {
        Self { store }
    }

    /// The path of a link that works once, for five minutes.
    pub async fn new_link(&self) -> Result<String, StoreError> {
        let token = random_token();
        let link = hash(&token);
        let expires = time::from_now(LINK_LASTS);
        let store = &self.store;
        store
            .write(move |db| db.add_pass(Pass::Link, &link, expires))
            .await?;
        Ok(format!("/sign-in/{token}"))
    }

    /// Ends every session, and every link that has not been used.
    pub async fn revoke_all(&self) -> Result<(), StoreError> {
        self.store.write_durably(|db| db.remove_all_passes()).await
    }

    /// Spends a link's token, and returns a session's. None if the link is no good.
    pub async fn redeem(&self, link_token: &str) -> Result<Option<String>, StoreError> {
        // Strangers' guesses must not get onto the thread that turns wait for.
        if !self.has(Pass::Link, link_token).await? {
            return Ok(None);
        }
        let link = hash(link_token);
        let token = random_token();
        let session = hash(&token);
        let exchange = self.store.write_durably(move |db| {
            if !db.remove_pass(Pass::Link, &link)? {
                return Ok(None);
            }
            db.add_pass(Pass::Session, &session, time::from_now(SESSION_LASTS))?;
            Ok(Some(token))
        });
        exchange.await
    }

    pub async fn may_look(&self, token: &str) -> Result<bool, StoreError> {
        Ok(self.may_act(token).await? || self.has(Pass::ReadOnlySession, token).await?)
    }

    pub async fn may_act(&self, token: &str) -> Result<bool, StoreError> {
        self.has(Pass::Session, token).await
    }

    pub async fn end_session(&self, token: &str) -> Result<(), StoreError> {
        let session = hash(token);
        let end = self.store.write_durably(move |db| {
            db.remove_pass(Pass::ReadOnlySession, &session)?;
            db.remove_pass(Pass::Session, &session)
        });
        end.await?;
        Ok(())
    }

    async fn has(&self, kind: Pass, token: &str) -> Result<bool, StoreError> {
        let hash = hash(token);
        self.store.look(move |db| db.has_pass(kind, &hash)).await
    }
}

fn random_token() -> String {
    oauth2::CsrfToken::new_random_len(TOKEN_BYTES).into_secret()
}

fn hash(token: &str) -> String {
    format!("{:x}", Sha256::digest(token))
}
