//! Accepts connections, and keeps slow or many ones from crowding out the others.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io::{self, ErrorKind},
    net::SocketAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use axum::Router;
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use itertools::Itertools;
use tokio::{
    net::{TcpListener, TcpStream},
    task::{AbortHandle, JoinSet},
    time::{sleep, timeout},
};
use tracing::{debug, info, warn};

use super::auth::{self, TokenNumber};
use crate::engine::EngineHandle;

/// Well within the usual limit of 1,024 open files.
const MAX_CONNECTIONS: usize = 512;
/// For a request's headers, and for the silence between two requests.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// How long a client that was refused may go on sending.
const LINGER: Duration = Duration::from_secs(5);
const AFTER_ACCEPT_FAILURE: Duration = Duration::from_secs(1);

/// The address in `http.listen` cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("Cannot listen on {address}: {cause}. {}", advice(.cause))]
pub struct ListenError {
    address: String,
    cause: io::Error,
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        ErrorKind::AddrInUse => {
            "Stop the program that has this port, or choose another in `http.listen`."
        }
        ErrorKind::PermissionDenied => "Choose a port above 1023 in `http.listen`.",
        _ => "Put an address of this machine in `http.listen`, such as 127.0.0.1:8787.",
    }
}

/// A port that is ours. Clients wait there until it is served.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    pub async fn bind(address: &str) -> Result<Self, ListenError> {
        let failure = |cause| ListenError {
            address: address.to_owned(),
            cause,
        };
        let listener = TcpListener::bind(address).await.map_err(failure)?;
        let address = listener.local_addr().map_err(failure)?;
        Ok(Self { listener, address })
    }

    /// Dropping the future closes every connection.
    pub async fn serve(self, engine: &EngineHandle) -> Infallible {
        let routes = super::routes(engine);
        let mut connections = Connections::default();
        info!("Listening on http://{}", self.address);
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => connections.add(stream, &routes, engine),
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    warn!("An HTTP connection could not be accepted: {error}.");
                    sleep(AFTER_ACCEPT_FAILURE).await;
                }
            }
        }
    }
}

/// The connections that are being served.
#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    oldest_first: VecDeque<Connection>,
}

struct Connection {
    task: AbortHandle,
    /// The first token that a request on it had.
    token: Arc<OnceLock<TokenNumber>>,
}

impl Connections {
    fn add(&mut self, stream: TcpStream, routes: &Router, engine: &EngineHandle) {
        self.forget_closed();
        if self.oldest_first.len() >= MAX_CONNECTIONS
            && let Some(position) = self.least_deserving()
        {
            self.oldest_first[position].task.abort();
            self.oldest_first.remove(position);
        }
        let token = Arc::<OnceLock<_>>::default();
        let serving = serve_connection(stream, routes.clone(), engine.clone(), token.clone());
        let task = self.tasks.spawn(serving);
        self.oldest_first.push_back(Connection { task, token });
    }

    fn forget_closed(&mut self) {
        while self.tasks.try_join_next().is_some() {}
        self.oldest_first.retain(|open| !open.task.is_finished());
    }

    /// The newest connection of the token that has the most, as it is least likely to be at work.
    /// If the most have shown no token, the oldest of those, which is the slowest.
    fn least_deserving(&self) -> Option<usize> {
        let tokens = || self.oldest_first.iter().map(|open| open.token.get());
        let (commonest, _) = tokens().counts().into_iter().max_by_key(|(_, n)| *n)?;
        match commonest {
            Some(_) => tokens().rposition(|token| token == commonest),
            None => tokens().position(|token| token.is_none()),
        }
    }
}

async fn serve_connection(
    mut stream: TcpStream,
    routes: Router,
    engine: EngineHandle,
    token: Arc<OnceLock<TokenNumber>>,
) {
    // Otherwise a stream's small pieces would wait for one another.
    let _ = stream.set_nodelay(true);
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |request: Request<Incoming>| {
        if let Some(shown) = auth::token_number(request.headers(), &engine.config().http) {
            let _ = token.set(shown);
        }
        routes.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(&mut stream), service);
    if let Err(error) = connection.await {
        return debug!("An HTTP connection ended: {error}.");
    }

    // Closing on an unread body resets the connection, and the client would never see why.
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
