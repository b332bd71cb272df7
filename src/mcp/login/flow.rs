//! One login: from finding the authorization server to saving the tokens.

use std::collections::HashMap;

use itertools::Itertools;
use jiff::Timestamp;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, CredentialStore,
    InMemoryCredentialStore,
};
use url::form_urlencoded;

use super::{
    Login,
    record::{self, Client, Grant, Record},
    redirect::{self, Listener, Visitor},
};
use crate::{
    config,
    mcp::{
        connection::Connection,
        failure::{self, Denial},
    },
    util::{logging, secrets::Secrets},
};

const MAX_REASON_CHARS: usize = 400;

/// What the owner may say about a login. Most servers need none of it.
#[derive(Default)]
pub struct Options {
    /// A client that the owner has registered, or the address of its metadata document.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// The port of the redirect address.
    pub port: Option<u16>,
    /// Asked for in place of what the server suggests.
    pub scopes: Vec<String>,
}

/// A login that waits for the owner to visit its link. Errors are whole sentences.
pub struct PendingLogin {
    pub link: String,
    login: Login,
    listener: Listener,
    manager: AuthorizationManager,
    /// Where the manager puts the tokens. An older login stays until this one has worked.
    store: InMemoryCredentialStore,
    challenge: Option<String>,
    metadata: AuthorizationMetadata,
    client: Client,
}

impl PendingLogin {
    pub async fn begin(
        settings: &config::Server,
        login: Login,
        options: Options,
    ) -> Result<Self, String> {
        // It is better to learn now than after the browser that nothing can be saved.
        drop(record::lock(&login.file).await?);
        let store = InMemoryCredentialStore::new();
        let mut manager = login.manager(&store).await.map_err(|e| undiscovered(&e))?;
        let (challenge, metadata) = discover(settings, &manager).await?;
        manager.set_metadata(metadata.clone());

        // A damaged record is about to be replaced.
        let Record {
            grant: mut previous,
            missing_scopes,
        } = Record::load(&login.file).await.unwrap_or_default();
        // What one authorization server gave means nothing to another, and must not reach it.
        previous.take_if(|grant| !is_same_server(&grant.metadata, &metadata));

        let mut scopes = options.scopes.clone();
        if scopes.is_empty() {
            scopes = manager.select_initial_scopes(&[]).await;
            scopes.extend(missing_scopes);
            if let Some(previous) = &previous {
                scopes.extend_from_slice(&previous.credentials.granted_scopes);
            }
        }
        let scopes: Vec<&str> = scopes.iter().map(String::as_str).unique().collect();

        let owners_client = owners_client(&options, previous);
        let usual_port = owners_client.as_ref().map(|client| client.port);
        let listener = listen(options.port.or(usual_port).unwrap_or(0)).await?;
        let port = listener.port;
        let client = match owners_client {
            Some(client) => Client { port, ..client },
            None => register(&mut manager, port, &scopes).await?,
        };
        if let Some(secret) = &client.secret {
            let mut secrets = Secrets::default();
            secrets.add(secret);
            logging::hide(&secrets);
        }
        let configured = manager.configure_client(client.config());
        configured.map_err(|error| undiscovered(&error))?;
        let link = manager.get_authorization_url(&scopes).await;
        Ok(Self {
            link: link.map_err(|error| undiscovered(&error))?,
            login,
            listener,
            manager,
            store,
            challenge,
            metadata,
            client,
        })
    }

    /// The next browser to come to the redirect address. Nothing is lost if this is dropped.
    pub async fn next_visitor(&mut self) -> Visitor {
        self.listener.next_visitor().await
    }

    /// Whether this is the address that the link ended at, be it with a yes or a no.
    pub fn is_answered_by(&self, address: &str) -> bool {
        let expected = query(&self.link).remove("state");
        let answer = query(address);
        let has_verdict = answer.contains_key("code") || answer.contains_key("error");
        has_verdict && answer.get("state") == expected.as_ref()
    }

    /// Trades the code in that address for tokens, and saves them.
    pub async fn finish(self, address: &str) -> Result<(), String> {
        let answer = query(address);
        let field = |name: &str| answer.get(name).map(String::as_str);
        let (Some(code), Some(state)) = (field("code"), field("state")) else {
            let reasons = ["error", "error_description"].into_iter().filter_map(field);
            let reason = failure::excerpt(&reasons.format(": ").to_string(), MAX_REASON_CHARS);
            return Err(format!(
                "The login was refused ({reason}). Run this again, and allow access."
            ));
        };
        let exchange = async {
            self.manager
                .exchange_code_for_token_with_issuer(code, state, field("iss"))
                .await?;
            let saved = self.store.load().await?;
            saved.ok_or(AuthError::AuthorizationRequired)
        };
        let credentials = exchange.await.map_err(|error| no_token(&error))?;
        let grant = Grant {
            made_at: Timestamp::now(),
            challenge: self.challenge,
            metadata: self.metadata,
            client: self.client,
            credentials,
        };
        let record = Record {
            grant: Some(grant),
            ..Record::default()
        };
        let lock = record::lock(&self.login.file).await?;
        record.save(&self.login.file, lock).await
    }
}

/// Knocks without a token, and follows the server's challenge to its authorization server.
async fn discover(
    settings: &config::Server,
    manager: &AuthorizationManager,
) -> Result<(Option<String>, AuthorizationMetadata), String> {
    let name = &settings.name;
    let failure = match Connection::open(settings, None).await {
        Ok((connection, _)) => {
            connection.close().await;
            None
        }
        Err(failure) => Some(failure),
    };
    let challenge = match failure.as_ref().and_then(|failure| failure.denial.clone()) {
        Some(Denial::Unknown { challenge }) => Some(challenge),
        _ => None,
    };
    // A server may list its tools to anyone, and want a login only for calls.
    let found = manager.resolve_metadata_from_challenge(challenge.as_deref());
    match (found.await, failure) {
        (Ok(found), _) if challenge.is_some() || found.source.is_discovered() => {
            Ok((challenge, found.metadata))
        }
        (_, Some(failure)) if challenge.is_none() => {
            Err(format!("The MCP server {name} failed: {}", failure.why))
        }
        (Err(error), _) => Err(undiscovered(&error)),
        (Ok(_), _) => Err(format!(
            "The MCP server {name} works without a login, and offers none."
        )),
    }
}

fn is_same_server(one: &AuthorizationMetadata, other: &AuthorizationMetadata) -> bool {
    one.issuer == other.issuer && one.token_endpoint == other.token_endpoint
}

/// The client that the owner names now, or else named last time.
fn owners_client(options: &Options, previous: Option<Grant>) -> Option<Client> {
    if let Some(id) = &options.client_id {
        return Some(Client {
            id: id.clone(),
            secret: options.client_secret.clone(),
            port: 0,
            is_owners: true,
        });
    }
    let mut client = previous?.client;
    if !client.is_owners {
        return None;
    }
    if options.client_secret.is_some() {
        client.secret.clone_from(&options.client_secret);
    }
    Some(client)
}

async fn listen(port: u16) -> Result<Listener, String> {
    Listener::bind(port).await.map_err(|error| {
        format!("Cannot listen on port {port} ({error}). Free it, or choose another with `--port`.")
    })
}

async fn register(
    manager: &mut AuthorizationManager,
    port: u16,
    scopes: &[&str],
) -> Result<Client, String> {
    let address = redirect::address(port);
    let registered = manager.register_client("llamero", &address, scopes).await;
    let config = registered.map_err(|error| {
        let reason = reason(&error);
        format!(
            "llamero could not register itself with the server ({reason}). Register an OAuth app \
             there with the redirect address {address}, and run this again with `--client-id ID \
             --port {port}`. If the server takes a key instead, put that under `headers`."
        )
    })?;
    Ok(Client {
        id: config.client_id,
        secret: config.client_secret,
        port,
        is_owners: false,
    })
}

fn undiscovered(error: &AuthError) -> String {
    let reason = reason(error);
    format!(
        "The server offers no login that llamero can use ({reason}). Check its `url`. If it takes \
         a key instead, put that under `headers`."
    )
}

fn no_token(error: &AuthError) -> String {
    let advice = match error {
        AuthError::AuthorizationServerMismatch { .. }
        | AuthError::AuthorizationServerMissingIssuer { .. } => {
            "The answer may be an impostor's, so it was not used. Tell whoever runs the server."
        }
        _ => "Run this again. If you gave a client id, check it and its secret.",
    };
    format!("The login gave no token ({}). {advice}", reason(error))
}

fn reason(error: &AuthError) -> String {
    let mut words = error.to_string();
    if let Some(source) = std::error::Error::source(error) {
        words = format!("{words}: {}", failure::cause(source));
    }
    failure::excerpt(&words, MAX_REASON_CHARS)
}

/// The parameters of an address, also of one that was pasted in quotes or without its scheme.
fn query(address: &str) -> HashMap<String, String> {
    let address = address.trim().trim_matches(['"', '\'', '<', '>']);
    let (_, query) = address.split_once('?').unwrap_or_default();
    let query = query.split('#').next().unwrap_or_default();
    let pairs = form_urlencoded::parse(query.as_bytes());
    pairs.into_owned().collect()
}
