//! The file that holds one login. Whatever passes through here is masked from then on.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    time::Duration,
};

use jiff::Timestamp;
use oauth2::TokenResponse;
use rmcp::transport::auth::{AuthorizationMetadata, OAuthClientConfig, StoredCredentials};
use serde::{Deserialize, Serialize};

use super::redirect;
use crate::util::{files, logging, secrets::Secrets};

const RENEWAL_MARGIN_SECONDS: u64 = 30;
const LOCK_POLL: Duration = Duration::from_millis(50);
/// Masking anything shorter would damage ordinary text.
const MIN_SECRET_BYTES: usize = 6;

/// All that is kept about one server.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub grant: Option<Grant>,
    /// What the server has asked for beyond the grant.
    #[serde(default)]
    pub missing_scopes: BTreeSet<String>,
}

/// What a login gave, and all that is needed to renew it.
#[derive(Serialize, Deserialize)]
pub struct Grant {
    /// A renewal leaves this as it is.
    pub made_at: Timestamp,
    /// The `WWW-Authenticate` header that led to the authorization server.
    pub challenge: Option<String>,
    pub metadata: AuthorizationMetadata,
    pub client: Client,
    pub credentials: StoredCredentials,
}

/// Who llamero is to an authorization server.
#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub secret: Option<String>,
    /// Of its redirect address.
    pub port: u16,
    /// The owner registered it by hand, so the next login uses it again.
    pub is_owners: bool,
}

impl Client {
    pub fn config(&self) -> OAuthClientConfig {
        let mut config = OAuthClientConfig::new(&self.id, redirect::address(self.port));
        config.client_secret.clone_from(&self.secret);
        config
    }
}

impl Grant {
    pub fn access_token(&self) -> Option<String> {
        let tokens = self.credentials.token_response.as_ref()?;
        Some(tokens.access_token().secret().clone())
    }

    pub fn is_renewable(&self) -> bool {
        let tokens = self.credentials.token_response.as_ref();
        tokens.is_some_and(|tokens| tokens.refresh_token().is_some())
    }

    pub fn expires_soon(&self) -> bool {
        let tokens = self.credentials.token_response.as_ref();
        let lifetime = tokens.and_then(TokenResponse::expires_in);
        let (Some(lifetime), Some(received)) = (lifetime, self.credentials.token_received_at)
        else {
            return false;
        };
        let lifetime = lifetime.as_secs();
        let now = Timestamp::now().as_second().unsigned_abs();
        let margin = RENEWAL_MARGIN_SECONDS.min(lifetime / 2);
        now.saturating_sub(received) >= lifetime - margin
    }
}

impl Record {
    /// [`Self::read`], off the async thread.
    pub async fn load(file: &Path) -> Result<Self, String> {
        let file = file.to_owned();
        files::off_thread(move || Self::read(&file)).await
    }

    /// A missing file counts as an empty record.
    pub fn read(file: &Path) -> Result<Self, String> {
        let path = file.display();
        let bytes = match fs::read(file) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => return Err(format!("{path} cannot be read: {error}")),
        };
        // The parser's own words might quote a token.
        let record: Self = serde_json::from_slice(&bytes).or(Err(format!("{path} is damaged")))?;
        logging::hide(&record.secrets());
        Ok(record)
    }

    /// Holds the [`lock`] until it has written, even if the caller is stopped. The file gets mode
    /// 600, whatever it had.
    pub async fn save(self, file: &Path, lock: File) -> Result<(), String> {
        logging::hide(&self.secrets());
        let target = file.to_owned();
        let write = move || -> io::Result<()> {
            let mut draft = tempfile::NamedTempFile::new_in(folder_of(&target))?;
            draft.write_all(&serde_json::to_vec_pretty(&self)?)?;
            draft.as_file().sync_all()?;
            draft.persist(target)?;
            drop(lock);
            Ok(())
        };
        let written = files::off_thread(write).await;
        written.map_err(|error| files::unwritable(file, &error))
    }

    pub fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        let Some(grant) = &self.grant else {
            return secrets;
        };
        let mut values = vec![grant.client.secret.as_deref()];
        if let Some(tokens) = &grant.credentials.token_response {
            let id_token = tokens.extra_fields().0.get("id_token");
            values.push(Some(tokens.access_token().secret()));
            values.push(tokens.refresh_token().map(|token| token.secret().as_str()));
            values.push(id_token.and_then(|token| token.as_str()));
        }
        for value in values.into_iter().flatten() {
            if value.len() >= MIN_SECRET_BYTES {
                secrets.add(value);
            }
        }
        secrets
    }
}

/// Keeps other tasks and processes from changing the record, until the result is dropped.
pub async fn lock(file: &Path) -> Result<File, String> {
    let unwritable = |error: io::Error| files::unwritable(folder_of(file), &error);
    let record = file.to_owned();
    let lock = files::off_thread(move || open_lock(&record)).await;
    let lock = lock.map_err(unwritable)?;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
            Err(TryLockError::Error(error)) => return Err(unwritable(error)),
        }
    }
}

/// Not the record's own file, which every write replaces.
fn open_lock(record: &Path) -> io::Result<File> {
    files::private_folder(folder_of(record))?;
    File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(record.with_extension("lock"))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
