//! Reaching a server, and finding the revision of the protocol that it speaks.

use std::time::{Duration, Instant};

use rmcp::{
    RoleClient,
    model::{ErrorCode, ProtocolVersion},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
};
use tokio::time::timeout;

use super::{
    failure::{self, Denial, Failure},
    http,
    login::Login,
    mend,
    process::Process,
    session::{Handler, Notices},
};
use crate::config::{self, Transport};

/// A server that does not know `server/discover` may never answer it.
const GUESS_TIMEOUT: Duration = Duration::from_secs(10);

/// rmcp's end of a connection. Dropping it hangs up.
pub type Client = RunningService<RoleClient, Handler>;

/// A connection in the making.
pub struct Handshake<'a> {
    pub settings: &'a config::Server,
    pub login: Option<&'a Login>,
    /// Kept here so that its last words outlive a failed attempt.
    pub process: Option<Process>,
}

enum HandshakeError {
    NotStarted(String),
    Failed(Box<ClientInitializeError>),
}

impl Handshake<'_> {
    pub async fn perform(&mut self) -> Result<Client, Failure> {
        let client = self.negotiate().await;
        client.map_err(|error| error.explain(self.settings))
    }

    /// `initialize` comes first, because older Python servers die of anything else.
    async fn negotiate(&mut self) -> Result<Client, HandshakeError> {
        let began = Instant::now();
        let refusal = match self.connect(ProtocolVersion::LATEST_WITH_INITIALIZE).await {
            Err(HandshakeError::Failed(error)) if is_refusal(&error) => error,
            outcome => return outcome,
        };
        if let Some(version) = named_version(&refusal) {
            return self.connect(version).await;
        }
        // This is a guess. If it fails, the refusal says more, unless a login is wanted.
        let patience = began.elapsed() * 2 + GUESS_TIMEOUT;
        match timeout(patience, self.connect(ProtocolVersion::LATEST)).await {
            Ok(Ok(client)) => Ok(client),
            Ok(Err(HandshakeError::Failed(error))) if denial(&error).is_some() => {
                Err(HandshakeError::Failed(error))
            }
            Ok(Err(_)) | Err(_) => Err(HandshakeError::Failed(refusal)),
        }
    }

    async fn connect(&mut self, version: ProtocolVersion) -> Result<Client, HandshakeError> {
        let lifecycle = if version.has_initialize() {
            ClientLifecycleMode::Initialize
        } else {
            let preferred_versions = vec![version.clone()];
            ClientLifecycleMode::Discover { preferred_versions }
        };
        let notices = Notices::new();
        let handler = Handler {
            version,
            notices: notices.clone(),
        };
        // One that refused must be gone before the next wants its files and ports.
        if let Some(previous) = self.process.take() {
            previous.stop().await;
        }
        let client = match &self.settings.transport {
            Transport::Stdio {
                command,
                args,
                env,
                cwd,
            } => {
                let process = Process::spawn(command, args, env, cwd).await;
                let process = process.map_err(HandshakeError::NotStarted)?;
                let Some((output, input)) = self.process.insert(process).take_pipes() else {
                    return Err(HandshakeError::NotStarted("it has no pipes.".to_owned()));
                };
                let pipes = (mend::lines(output), input);
                handler.serve_with_lifecycle(pipes, lifecycle).await
            }
            Transport::Http { url, headers } => {
                let transport = http::transport(url, headers, self.login, &notices);
                let transport = transport.map_err(HandshakeError::NotStarted)?;
                handler.serve_with_lifecycle(transport, lifecycle).await
            }
        };
        client.map_err(|error| HandshakeError::Failed(Box::new(error)))
    }
}

/// Whether the server is there and said no, so that another revision is worth a try.
fn is_refusal(error: &ClientInitializeError) -> bool {
    match error {
        ClientInitializeError::JsonRpcError(_)
        | ClientInitializeError::UncorrelatedErrorResponse { .. } => true,
        ClientInitializeError::TransportError { error, .. } => http::is_odd_answer(error),
        _ => false,
    }
}

/// The newest revision that both we know and the refusal names.
fn named_version(refusal: &ClientInitializeError) -> Option<ProtocolVersion> {
    let ClientInitializeError::JsonRpcError(error) = refusal else {
        return None;
    };
    let supported = error.data.as_ref()?["supported"].as_array()?;
    ProtocolVersion::KNOWN_VERSIONS
        .iter()
        .filter(|known| supported.iter().any(|named| named == known.as_str()))
        .max_by_key(|known| known.as_str())
        .cloned()
}

impl HandshakeError {
    fn explain(self, settings: &config::Server) -> Failure {
        let error = match self {
            Self::NotStarted(why) => return why.into(),
            Self::Failed(error) => *error,
        };
        if let Some(denial) = denial(&error) {
            return Failure::denied(denial, settings);
        }
        let cause = match &error {
            // rmcp does not give it as the source, and its own message names Rust types.
            ClientInitializeError::TransportError { error, .. } => failure::cause(&*error.error),
            other => failure::cause(other),
        };
        let why = match &settings.transport {
            _ if is_version_mismatch(&error) => format!(
                "it speaks no revision of MCP that llamero knows ({cause}). Update the older one."
            ),
            Transport::Http { url, .. } => {
                let hint = if url.trim_end_matches('/').ends_with("/sse") {
                    " If it speaks only legacy SSE, use the bridge `npx mcp-remote URL`."
                } else {
                    ""
                };
                format!(
                    "{url} did not complete the handshake ({cause}). Check its `url` and \
                     `headers`.{hint}"
                )
            }
            Transport::Stdio { .. } if is_refusal(&error) => {
                format!("it refused the handshake ({cause}). Check its `args` and `env`.")
            }
            Transport::Stdio { .. } => "it stopped or talked nonsense before it was ready. Check \
                its `command`, `args` and `env`."
                .to_owned(),
        };
        why.into()
    }
}

fn denial(error: &ClientInitializeError) -> Option<Denial> {
    match error {
        ClientInitializeError::TransportError { error, .. } => http::denial(error),
        _ => None,
    }
}

fn is_version_mismatch(error: &ClientInitializeError) -> bool {
    match error {
        ClientInitializeError::NoCompatibleProtocolVersion { .. } => true,
        ClientInitializeError::JsonRpcError(error) => {
            error.code == ErrorCode::UNSUPPORTED_PROTOCOL_VERSION
        }
        _ => false,
    }
}
