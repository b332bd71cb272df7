//! One life of a server: from the handshake to its end.

use std::{collections::BTreeMap, io::ErrorKind, path::Path, process::Stdio, time::Duration};

use rmcp::{
    Peer, RoleClient, ServiceExt,
    model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion},
    service::RunningService,
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use rustix::process::Signal;
use tokio::{sync::Notify, time::timeout};

use super::{
    stderr::StderrTail,
    wire::{self, RemoteTool},
};
use crate::{
    config::{Server, Transport},
    util::{
        process::{self, ProcessGroup},
        secrets::Secret,
        text, time,
    },
};

/// How long a server gets to exit by itself, and again after SIGTERM.
const GRACE: Duration = Duration::from_millis(500);
const PING: Duration = Duration::from_secs(5);

type Client = RunningService<RoleClient, ClientConfig>;

struct Process {
    group: ProcessGroup,
    stderr: StderrTail,
}

pub struct Connection {
    client: Client,
    process: Option<Process>,
}

impl Connection {
    /// The error finishes the sentence "it is skipped: …".
    pub async fn open(settings: &Server) -> Result<(Self, Vec<RemoteTool>), String> {
        let mut process = None;
        let greeted = timeout(settings.startup_timeout, async {
            let client = match &settings.transport {
                Transport::Stdio {
                    command,
                    args,
                    env,
                    cwd,
                } => {
                    let child = &mut process.insert(spawn(command, args, env, cwd)?).group.child;
                    let pipes = child
                        .stdout
                        .take()
                        .zip(child.stdin.take())
                        .ok_or("it has no pipes.")?;
                    greeting().serve(pipes).await.map_err(|_| {
                        "it stopped or talked nonsense before it was ready.".to_owned()
                    })?
                }
                Transport::Http { url, headers } => greeting()
                    .serve(http(url, headers)?)
                    .await
                    .map_err(|error| http_failure(url, &error))?,
            };
            let tools = wire::list_tools(client.peer(), &settings.name).await?;
            Ok((client, tools))
        });
        let late = || {
            format!(
                "it was not ready within {}. Raise `startup_timeout` if it is only slow.",
                time::short(settings.startup_timeout)
            )
        };
        match greeted.await.unwrap_or_else(|_| Err(late())) {
            Ok((client, tools)) => Ok((Self { client, process }, tools)),
            Err(why) => Err(with_last_words(why, process.as_mut()).await),
        }
    }

    pub fn peer(&self) -> Peer<RoleClient> {
        self.client.peer().clone()
    }

    /// Waits until the server is no use any more, and says why.
    pub async fn failure(&mut self, suspect: &Notify) -> String {
        let peer = self.peer();
        let stuck = async {
            loop {
                suspect.notified().await;
                if timeout(PING, wire::answers_ping(&peer)).await != Ok(true) {
                    return "it stopped answering.".to_owned();
                }
            }
        };
        let exited = async {
            let Some(process) = &mut self.process else {
                return std::future::pending().await;
            };
            format!(
                "it exited ({}).",
                process
                    .group
                    .child
                    .wait()
                    .await
                    .map_or_else(|error| error.to_string(), |status| status.to_string())
            )
        };
        let why = tokio::select! { biased; why = exited => why, why = stuck => why };
        with_last_words(why, self.process.as_mut()).await
    }

    /// Closes its input, then asks it to stop, then kills its process group.
    pub async fn close(mut self) {
        let _ = self.client.close_with_timeout(GRACE).await;
        if let Some(Process { group, .. }) = &mut self.process {
            for signal in [Signal::TERM, Signal::KILL] {
                if timeout(GRACE, group.child.wait()).await.is_err() {
                    group.signal(signal);
                }
            }
            let _ = timeout(GRACE, group.child.wait()).await;
        }
    }
}

fn greeting() -> ClientConfig {
    let mut greeting = ClientConfig::new(
        ClientCapabilities::default(),
        Implementation::new("llamero", env!("CARGO_PKG_VERSION")),
    );
    // Older Python servers fail on anything but the plain handshake.
    greeting.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
    greeting
}

fn spawn(
    program: &str,
    args: &[String],
    env: &BTreeMap<String, Secret>,
    cwd: &Path,
) -> Result<Process, String> {
    let mut command = process::command(program);
    command
        .args(args)
        .envs(env.iter().map(|(name, value)| (name, &value.0)))
        .current_dir(cwd);
    let mut group = ProcessGroup::spawn(
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped()),
    )
    .map_err(|error| {
        let fix = match program {
            "npx" | "node" => "Install Node.js",
            "uvx" | "uv" => "Install uv",
            _ if program.contains(' ') => "Put its arguments under `args`",
            _ => "Install it",
        };
        match error.kind() {
            _ if !cwd.is_dir() => format!("its `cwd`, {}, is not a folder.", cwd.display()),
            ErrorKind::NotFound => {
                format!("the program `{program}` was not found. {fix}, or give its full path.")
            }
            _ => format!("the program `{program}` could not be started: {error}."),
        }
    })?;
    Ok(Process {
        stderr: StderrTail::follow(group.child.stderr.take()),
        group,
    })
}

fn http(
    url: &str,
    headers: &BTreeMap<String, Secret>,
) -> Result<impl rmcp::transport::Transport<RoleClient> + use<>, String> {
    // Without a default provider rmcp's client panics. An error means that there already is one.
    #[expect(
        deprecated,
        reason = "serenity already needs ring, and a second crypto library would need cmake"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let header = |(name, value): (&String, &Secret)| {
        name.parse()
            .ok()
            .zip(value.0.parse().ok())
            .ok_or_else(|| format!("its header `{name}` has characters that HTTP forbids."))
    };
    let headers = headers.iter().map(header).collect::<Result<_, _>>()?;
    let config = StreamableHttpClientTransportConfig::with_uri(url)
        .custom_headers(headers)
        .reinit_on_expired_session(true);
    Ok(StreamableHttpClientTransport::from_config(config))
}

fn http_failure(url: &str, error: &dyn std::error::Error) -> String {
    let legacy = if url.trim_end_matches('/').ends_with("/sse") {
        " If it speaks only legacy SSE, use the bridge `npx mcp-remote URL`."
    } else {
        ""
    };
    format!(
        "{url} did not complete the handshake ({}). Check its `url` and `headers`.{legacy}",
        text::clip(&text::root_cause(error), 300)
    )
}

async fn with_last_words(why: String, process: Option<&mut Process>) -> String {
    let Some(process) = process else { return why };
    match process.stderr.last_lines().await {
        lines if lines.is_empty() => why,
        lines => format!("{why} It said: {lines}"),
    }
}
