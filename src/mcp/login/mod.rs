//! OAuth logins to remote servers: made by `llamero login`, kept in the data folder, and renewed.

mod flow;
mod record;
mod redirect;

use std::{
    net::IpAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use itertools::Itertools;
use jiff::Timestamp;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore,
};
use sha2::{Digest, Sha256};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use tracing::{debug, warn};
use url::Url;

use self::record::{Grant, Record};
pub use self::{
    flow::{Options, PendingLogin},
    redirect::Visitor,
};
use super::{failure, http};
use crate::{
    config::{self, Transport},
    util::{files, secrets::Secrets},
};

/// The folder in the data folder that holds every token. No backup takes it unasked.
pub const FOLDER: &str = "logins";
const HASH_BYTES: usize = 8;
const LAST_RENEWAL_WAIT: Duration = Duration::from_secs(3);

/// The tokens and client secrets of every login, as they are now.
pub fn secrets(data_dir: &Path) -> Secrets {
    let mut secrets = Secrets::default();
    for file in files::entries(&data_dir.join(FOLDER)) {
        if let Ok(record) = Record::read(&file) {
            secrets.extend(&record.secrets());
        }
    }
    secrets
}

/// The place of one server's login, which need not have been made. Every process that shares the
/// data folder shares it.
#[derive(Clone)]
pub struct Login {
    url: String,
    file: PathBuf,
    renewals: TaskTracker,
}

impl Login {
    /// `None` for a stdio server, and for one with a key of its own.
    pub fn of(settings: &config::Server, data_dir: &Path) -> Option<Self> {
        let Transport::Http { url, headers } = &settings.transport else {
            return None;
        };
        if http::has_authorization(headers) {
            return None;
        }
        // A token must never follow a name to another address.
        let hash = Sha256::digest(format!("{}\n{url}", settings.name));
        let hash = hash[..HASH_BYTES].iter().map(|byte| format!("{byte:02x}"));
        let name = settings.name.chars().filter(char::is_ascii_alphanumeric);
        let file_name = format!("{}-{}.json", name.format(""), hash.format(""));
        Some(Self {
            url: url.clone(),
            file: data_dir.join(FOLDER).join(file_name),
            renewals: TaskTracker::new(),
        })
    }

    /// Returns whether there was a login to forget.
    pub async fn forget(&self) -> Result<bool, String> {
        let _lock = record::lock(&self.file).await?;
        match tokio::fs::remove_file(&self.file).await {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(files::unwritable(&self.file, &error)),
        }
    }

    pub(super) async fn made_at(&self) -> Option<Timestamp> {
        Some(self.grant().await?.made_at)
    }

    pub(super) async fn stored_access_token(&self) -> Option<String> {
        self.grant().await?.access_token()
    }

    async fn grant(&self) -> Option<Grant> {
        Record::load(&self.file).await.ok()?.grant
    }

    /// The token to send, renewed first if it is about to expire.
    pub(super) async fn access_token(&self) -> Result<Option<String>, AuthError> {
        let record = Record::load(&self.file).await;
        let record = record.map_err(AuthError::CredentialStoreError)?;
        let Some(grant) = record.grant else {
            return Ok(None);
        };
        match grant.access_token() {
            Some(token) if grant.expires_soon() => match self.renew(token.clone()).await {
                Ok(Some(fresh)) => Ok(Some(fresh)),
                // The old one may have a few seconds left.
                Ok(None) | Err(_) => Ok(Some(token)),
            },
            token => Ok(token),
        }
    }

    /// A token in place of `stale`, or `None` if only a new login can give one.
    pub(super) async fn renew(&self, stale: String) -> Result<Option<String>, AuthError> {
        // A task of its own, because a refresh token may work only once: if the caller were
        // stopped between the answer and the saving, the login would be lost.
        let login = self.clone();
        let renewal = self
            .renewals
            .spawn(async move { login.renew_under_lock(&stale).await });
        let outcome = renewal.await;
        outcome.map_err(|error| AuthError::InternalError(error.to_string()))?
    }

    /// Gives a renewal that is under way the time to save its tokens.
    pub(super) async fn finish_renewals(&self) {
        self.renewals.close();
        let _ = timeout(LAST_RENEWAL_WAIT, self.renewals.wait()).await;
    }

    async fn renew_under_lock(&self, stale: &str) -> Result<Option<String>, AuthError> {
        let unusable = AuthError::CredentialStoreError;
        let lock = record::lock(&self.file).await.map_err(unusable)?;
        let mut record = Record::load(&self.file).await.map_err(unusable)?;
        let Some(grant) = &mut record.grant else {
            return Ok(None);
        };
        let stored = grant.access_token();
        if stored.as_deref() != Some(stale) {
            // Another call or process came first.
            return Ok(stored);
        }
        if !grant.is_renewable() {
            return Ok(None);
        }
        match self.refresh(grant).await {
            Ok(()) => {}
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => {
                grant.credentials.token_response = None;
            }
            Err(error) => return Err(error),
        }
        let fresh = grant.access_token();
        record.save(&self.file, lock).await.map_err(unusable)?;
        Ok(fresh)
    }

    async fn refresh(&self, grant: &mut Grant) -> Result<(), AuthError> {
        let store = InMemoryCredentialStore::new();
        store.save(grant.credentials.clone()).await?;
        let mut manager = self.manager(&store).await?;
        // This teaches rmcp the server's own name for itself, which a refresh must repeat. The
        // endpoints stay those that the owner logged in to.
        let challenge = grant.challenge.as_deref();
        if let Err(error) = manager.resolve_metadata_from_challenge(challenge).await {
            debug!("Renewing without discovery: {}", failure::cause(&error));
        }
        manager.set_metadata(grant.metadata.clone());
        manager.configure_client(grant.client.config())?;
        manager.refresh_token().await?;
        let renewed = store.load().await?;
        grant.credentials = renewed.ok_or(AuthError::AuthorizationRequired)?;
        Ok(())
    }

    /// Keeps the scopes that the server missed, for the next login to ask for.
    pub(super) async fn note_missing_scopes(&self, scopes: &str) {
        let noting = async {
            let lock = record::lock(&self.file).await?;
            let mut record = Record::load(&self.file).await?;
            let scopes = scopes.split_whitespace().map(str::to_owned);
            record.missing_scopes.extend(scopes);
            record.save(&self.file, lock).await
        };
        if let Err(why) = noting.await {
            warn!("{why}");
        }
    }

    async fn manager(
        &self,
        store: &InMemoryCredentialStore,
    ) -> Result<AuthorizationManager, AuthError> {
        http::install_crypto();
        let url = Url::parse(&self.url)?;
        // Only a server on the owner's own network may point to other addresses on it.
        let mut manager = if is_on_private_network(&url).await {
            AuthorizationManager::new_allowing_private_addresses(url).await?
        } else {
            AuthorizationManager::new(url).await?
        };
        manager.set_credential_store(store.clone());
        Ok(manager)
    }
}

async fn is_on_private_network(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let Ok(mut addresses) = tokio::net::lookup_host((host, 0)).await else {
        return false;
    };
    addresses.all(|address| match address.ip() {
        IpAddr::V4(ip) => {
            let is_carrier_grade = matches!(ip.octets(), [100, 64..128, ..]);
            ip.is_private() || ip.is_loopback() || is_carrier_grade
        }
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback(),
    })
}
