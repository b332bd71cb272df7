//! Requests to a connected server, and what it tells us unasked.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use rmcp::{
    ClientHandler, Peer, RoleClient, ServiceError,
    model::{
        ClientCapabilities, ClientConfig, ClientRequest, CustomRequest, ElicitRequestParams,
        ElicitResult, ElicitationCapability, ErrorData, FormElicitationCapability, Implementation,
        ProgressNotificationParam, ProtocolVersion, ServerPeerInfo,
    },
    service::{NotificationContext, PeerRequestOptions, RequestContext, RequestHandle},
};
use serde_json::{Map, Value, json};
use tokio::{
    sync::broadcast,
    time::{Instant, sleep},
};

use super::{
    failure::{self, RequestError},
    requester::{Calls, Nobody, Requester},
};
use crate::util::text;

/// Progress keeps a request alive for at most this many of its timeouts.
const MAX_TIMEOUTS: u32 = 10;
/// How often a server may answer that the request must be made again.
const MAX_ROUNDS: usize = 20;
const PAUSE_BETWEEN_ROUNDS: Duration = Duration::from_millis(250);
const MAX_PAGES: usize = 1000;
const MAX_PROGRESS_CHARS: usize = 60;
const KEPT_REPORTS: usize = 64;

/// What a server has told us unasked.
pub struct Notices {
    progress: broadcast::Sender<ProgressNotificationParam>,
    calls: Calls,
    /// From when the list of tools that we have is out of date.
    tools_expire: Mutex<Option<Instant>>,
}

impl Notices {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            progress: broadcast::Sender::new(KEPT_REPORTS),
            calls: Calls::default(),
            tools_expire: Mutex::default(),
        })
    }

    pub fn tools_changed(&self) {
        self.tools_expire_in(Duration::ZERO);
    }

    pub fn tools_expire_in(&self, lifetime: Duration) {
        let new = Instant::now().checked_add(lifetime);
        let mut expiry = self.tools_expire.lock();
        *expiry = expiry.iter().copied().chain(new).min();
    }

    /// Whether the tools are due to be listed again. The caller is then to do that.
    pub fn take_tools_expired(&self) -> bool {
        let mut expiry = self.tools_expire.lock();
        expiry.take_if(|at| *at <= Instant::now()).is_some()
    }
}

/// Our end of the protocol. It offers a server elicitation by forms, and no roots or sampling.
pub struct Handler {
    /// The revision to offer in `initialize`.
    pub version: ProtocolVersion,
    pub notices: Arc<Notices>,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let identity = Implementation::new("llamero", env!("CARGO_PKG_VERSION"));
        let mut capabilities = ClientCapabilities::default();
        let by_forms = ElicitationCapability::new().with_form(FormElicitationCapability::default());
        capabilities.elicitation = Some(by_forms);
        let mut greeting = ClientConfig::new(capabilities, identity);
        greeting.protocol_version = self.version.clone();
        greeting
    }

    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let answer = self.notices.calls.ask(json!(question)).await;
        serde_json::from_value(answer)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    async fn on_progress(
        &self,
        report: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        // It fails only if no request is waiting.
        let _ = self.notices.progress.send(report);
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.notices.tools_changed();
    }
}

/// A server that has shaken hands. Results are plain JSON, so that they can be read leniently.
#[derive(Clone)]
pub struct Session {
    pub peer: Peer<RoleClient>,
    /// What it said of itself in the handshake.
    pub info: Arc<ServerPeerInfo>,
    pub notices: Arc<Notices>,
}

impl Session {
    /// Whether it speaks 2026-07-28 or later, which has no `initialize` and no `ping`.
    pub fn is_stateless(&self) -> bool {
        !self.info.protocol_version.has_initialize()
    }

    /// Gives up when the server is silent for `patience`. Giving up, or dropping the future,
    /// cancels the request at the server.
    pub async fn request(
        &self,
        method: &str,
        params: Value,
        patience: Duration,
        requester: &dyn Requester,
    ) -> Result<Value, RequestError> {
        let mut answered = params.clone();
        for _ in 0..MAX_ROUNDS {
            let result = self.send(method, answered, patience, requester).await?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            answered = with_answers(params.clone(), &result, requester).await?;
            sleep(PAUSE_BETWEEN_ROUNDS).await;
        }
        Err(RequestError::Endless)
    }

    /// Every page of a list.
    pub async fn pages(
        &self,
        method: &str,
        patience: Duration,
    ) -> Result<Vec<Value>, RequestError> {
        let mut pages = Vec::new();
        let mut params = json!({});
        for _ in 0..MAX_PAGES {
            let page = self.request(method, params, patience, &Nobody).await?;
            let cursor = page["nextCursor"].as_str().unwrap_or_default().to_owned();
            pages.push(page);
            if cursor.is_empty() {
                return Ok(pages);
            }
            params = json!({"cursor": cursor});
        }
        Err(RequestError::Endless)
    }

    async fn send(
        &self,
        method: &str,
        params: Value,
        patience: Duration,
        requester: &dyn Requester,
    ) -> Result<Value, RequestError> {
        let mut reports = self.notices.progress.subscribe();
        let mut questions = self.notices.calls.join();
        if method != "tools/call" {
            questions.close();
        }
        let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        let options = PeerRequestOptions::no_options();
        let handle = self.peer.send_cancellable_request(request, options).await?;
        let mut unanswered = Unanswered(None);
        let handle = unanswered.0.insert(handle);
        let limit = patience.saturating_mul(MAX_TIMEOUTS);
        let mut silence = Box::pin(sleep(patience));
        let mut overrun = Box::pin(sleep(limit));
        let answer = loop {
            tokio::select! {
                biased;
                answer = &mut handle.rx => break answer,
                Some((question, way_back)) = questions.recv() => {
                    // Another call's question is not for this person.
                    questions.close();
                    tokio::select! {
                        answer = &mut handle.rx => break answer,
                        reply = requester.elicit(&question) => {
                            questions = self.notices.calls.join();
                            let _ = way_back.send(reply);
                        }
                    }
                    // The time that a person takes is not the server's.
                    silence.set(sleep(patience));
                    overrun.set(sleep(limit));
                }
                () = &mut overrun => return Err(RequestError::Overran(limit)),
                report = reports.recv() => {
                    if let Ok(report) = report && report.progress_token == handle.progress_token {
                        silence.set(sleep(patience));
                        requester.show_progress(&describe(&report));
                    }
                }
                () = &mut silence => return Err(RequestError::TimedOut(patience)),
            }
        };
        unanswered.0 = None;
        let result = answer.unwrap_or(Err(ServiceError::TransportClosed))?;
        serde_json::to_value(result).map_err(|error| RequestError::Unreadable(error.to_string()))
    }
}

/// Cancels the request that it still holds when it is dropped.
struct Unanswered(Option<RequestHandle<RoleClient>>);

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let Some(handle) = self.0.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(handle.cancel(Some("It timed out or was stopped.".to_owned())));
        }
    }
}

/// The parameters for another round.
async fn with_answers(
    mut params: Value,
    result: &Value,
    requester: &dyn Requester,
) -> Result<Value, RequestError> {
    let mut answers = Map::new();
    for (key, question) in result["inputRequests"].as_object().into_iter().flatten() {
        let answer = match question["method"].as_str().unwrap_or_default() {
            "elicitation/create" => requester.elicit(&question["params"]).await,
            "roots/list" => json!({"roots": []}),
            other => return Err(RequestError::Unsupported(text::label(other))),
        };
        answers.insert(key.clone(), answer);
    }
    if !answers.is_empty() {
        params["inputResponses"] = answers.into();
    }
    if let Some(state) = result["requestState"].as_str() {
        params["requestState"] = state.into();
    }
    Ok(params)
}

fn describe(report: &ProgressNotificationParam) -> String {
    let message = report.message.as_deref().unwrap_or_default();
    let message = text::one_line(&failure::excerpt(message, MAX_PROGRESS_CHARS));
    match report.total {
        Some(total) if total > 0.0 => {
            let percent = (100.0 * report.progress / total).clamp(0.0, 100.0);
            format!("{percent:.0}% {message}").trim_end().to_owned()
        }
        _ if message.is_empty() => format!("{:.0} done", report.progress),
        _ => message,
    }
}
