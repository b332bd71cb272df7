//! rmcp's streamable HTTP transport, with the login's token added and streamed answers mended.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use rmcp::{
    model::{ClientJsonRpcMessage, ClientRequest, ServerJsonRpcMessage},
    transport::{
        DynamicTransportError, StreamableHttpClientTransport,
        streamable_http_client::{
            AuthRequiredError, SseError, StreamableHttpClient, StreamableHttpClientTransportConfig,
            StreamableHttpError, StreamableHttpPostResponse,
        },
    },
};
use rmcp_reqwest::{
    StatusCode,
    header::{HeaderName, HeaderValue},
    redirect::{Action, Attempt, Policy},
};
use sse_stream::Sse;

use super::{
    failure::{self, Denial},
    login::Login,
    mend,
    session::Notices,
};
use crate::util::secrets::Secret;

const MAX_REDIRECTS: usize = 10;
const NO_SUCH_SESSION: &str = "Bad Request: No valid session ID";

type Error = StreamableHttpError<rmcp_reqwest::Error>;
type Events = BoxStream<'static, Result<Sse, SseError>>;
type Headers = HashMap<HeaderName, HeaderValue>;

/// Makes the HTTP requests of one connection.
#[derive(Clone)]
pub struct Client {
    http: rmcp_reqwest::Client,
    login: Option<Login>,
    notices: Arc<Notices>,
}

/// The error finishes the sentence "it is skipped: …".
pub fn transport(
    url: &str,
    headers: &BTreeMap<String, Secret>,
    login: Option<&Login>,
    notices: &Arc<Notices>,
) -> Result<StreamableHttpClientTransport<Client>, String> {
    let mut parsed = Headers::new();
    for (name, value) in headers {
        let (Ok(parsed_name), Ok(parsed_value)) = (name.parse(), value.0.parse()) else {
            return Err(format!(
                "its header `{name}` has characters that HTTP forbids."
            ));
        };
        parsed.insert(parsed_name, parsed_value);
    }
    install_crypto();
    let http = rmcp_reqwest::Client::builder()
        // Reusing a connection whose stream was not read to its end stalls.
        .pool_max_idle_per_host(0)
        .redirect(Policy::custom(judge_redirect))
        .build()
        .map_err(|error| {
            let cause = failure::cause(&error);
            format!("HTTP cannot be set up ({cause}). Install the system's CA certificates.")
        })?;
    let client = Client {
        http,
        login: login.cloned(),
        notices: notices.clone(),
    };
    let config = StreamableHttpClientTransportConfig::with_uri(url)
        .custom_headers(parsed)
        .reinit_on_expired_session(true);
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

/// Without a default provider rmcp's clients panic.
pub fn install_crypto() {
    // An error means that there already is one.
    #[expect(
        deprecated,
        reason = "serenity already needs ring, and a second crypto library would need cmake"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Other redirects would lose the message, or take the headers to another host.
fn judge_redirect(attempt: Attempt) -> Action {
    let keeps_body = matches!(
        attempt.status(),
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
    );
    let visited = attempt.previous();
    let origin = attempt.url().origin();
    let same_origin = visited.iter().all(|url| url.origin() == origin);
    if keeps_body && same_origin && visited.len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// Whether the owner gave the server a key, which takes the place of a login.
pub fn has_authorization(headers: &BTreeMap<String, Secret>) -> bool {
    let mut names = headers.keys();
    names.any(|name| name.eq_ignore_ascii_case("authorization"))
}

pub fn denial(error: &DynamicTransportError) -> Option<Denial> {
    match error.error.downcast_ref::<Error>()? {
        Error::AuthRequired(refusal) => Some(Denial::Unknown {
            challenge: refusal.www_authenticate_header.clone(),
        }),
        Error::InsufficientScope(_) => Some(Denial::TooFewRights),
        Error::Auth(error) => Some(Denial::Unusable(failure::cause(error))),
        _ => None,
    }
}

/// Whether the server answered, but with something other than a message of the protocol.
pub fn is_odd_answer(error: &DynamicTransportError) -> bool {
    matches!(
        error.error.downcast_ref::<Error>(),
        Some(Error::UnexpectedServerResponse(_) | Error::ResponseBodyTooLarge { .. })
    )
}

impl Client {
    /// Sends with the login's token, and once more with a new token if that one is refused.
    async fn authorized<T, F>(&self, send: impl Fn(Option<String>) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let attempt = async |token| send(token).await.map_err(recognise_bare_401);
        let Some(login) = &self.login else {
            return attempt(None).await;
        };
        let token = login.access_token().await?;
        let mut outcome = attempt(token.clone()).await;
        let is_refused = matches!(outcome, Err(Error::AuthRequired(_)));
        if is_refused
            && let Some(refused) = token
            && let Some(fresh) = login.renew(refused).await?
        {
            outcome = attempt(Some(fresh)).await;
        }
        match outcome {
            Err(Error::InsufficientScope(refusal)) => {
                if let Some(scopes) = &refusal.required_scope {
                    login.note_missing_scopes(scopes).await;
                }
                Err(Error::InsufficientScope(refusal))
            }
            other => other,
        }
    }
}

/// rmcp knows a 401 only by its `WWW-Authenticate` header, which older servers leave out.
fn recognise_bare_401(error: Error) -> Error {
    match error {
        Error::UnexpectedServerResponse(words) if words.starts_with("HTTP 401") => {
            Error::AuthRequired(AuthRequiredError::new(String::new()))
        }
        other => other,
    }
}

/// Servers that follow the TypeScript SDK's example answer an unknown session with these words,
/// and not with 404. They would refuse every call from their restart until ours.
fn recognise_lost_session(
    response: StreamableHttpPostResponse,
) -> Result<StreamableHttpPostResponse, Error> {
    match &response {
        StreamableHttpPostResponse::Json(ServerJsonRpcMessage::Error(refusal), _)
            if refusal.error.message.starts_with(NO_SUCH_SESSION) =>
        {
            Err(Error::SessionExpired)
        }
        _ => Ok(response),
    }
}

fn mended(events: Events) -> Events {
    let mend_event = |mut event: Sse| {
        event.data = event.data.map(|data| mend::message(&data).into_owned());
        event
    };
    events.map_ok(mend_event).boxed()
}

impl StreamableHttpClient for Client {
    type Error = rmcp_reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        mut headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        // Newer servers route by this header, which rmcp sends only once it knows them to be new.
        if let ClientJsonRpcMessage::Request(sent) = &message
            && matches!(sent.request, ClientRequest::InitializeRequest(_))
        {
            let name = HeaderName::from_static("mcp-method");
            headers.insert(name, HeaderValue::from_static("initialize"));
        }
        let post = |token| {
            let message = message.clone();
            let headers = headers.clone();
            self.http
                .post_message(uri.clone(), message, session.clone(), token, headers)
        };
        let mut outcome = self.authorized(post).await;
        if session.is_some() {
            outcome = outcome.and_then(recognise_lost_session);
        }
        match outcome {
            Ok(StreamableHttpPostResponse::Sse(events, session)) => {
                Ok(StreamableHttpPostResponse::Sse(mended(events), session))
            }
            Err(Error::SessionExpired) => {
                // The server has probably been restarted, perhaps as a new version.
                self.notices.tools_changed();
                Err(Error::SessionExpired)
            }
            other => other,
        }
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        let get = |token| {
            let last_event = last_event.clone();
            let headers = headers.clone();
            self.http
                .get_stream(uri.clone(), session.clone(), last_event, token, headers)
        };
        self.authorized(get).await.map(mended)
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        // No renewal: the process may exit before a rotated refresh token is saved.
        let token = match &self.login {
            Some(login) => login.stored_access_token().await,
            None => None,
        };
        self.http.delete_session(uri, session, token, headers).await
    }
}
