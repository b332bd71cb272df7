//! A running `llamero run`, seen from its HTTP port.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use reqwest::{Client, Method, header::HeaderMap};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use super::check::{excerpt, text, until_some};
use super::discord::GENERAL;
use super::home::Home;
use super::process::Process;

/// The token of `desk`, which is an owner's key.
pub const DESK: &str = "token-of-the-desk-key";
/// The token of `guest`, which is a member's key.
pub const GUEST: &str = "token-of-the-guest-key";
/// The token of the hook `uptime`, which posts in [`GENERAL`].
pub const UPTIME: &str = "token-of-the-uptime-hook";
pub const CHAT: &str = "/v1/chat/completions";

const PATIENCE: Duration = Duration::from_secs(30);

/// A home that listens on a free port, with two keys and a hook.
pub fn listening_home() -> Home {
    let home = Home::new();
    home.set(json!({"http": {
        "listen": "127.0.0.1:0",
        "keys": {"desk": {"token": DESK, "rank": "owner"}, "guest": {"token": GUEST}},
        "hooks": {"uptime": {"token": UPTIME, "channel_id": GENERAL, "prompt": "Find out why."}},
    }}));
    home
}

/// A request whose messages are the user's and the assistant's in turn.
pub fn chat(texts: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages: Vec<_> = roles
        .zip(texts)
        .map(|(role, text)| json!({"role": role, "content": text}))
        .collect();
    json!({"model": "llamero", "messages": messages})
}

pub fn with(mut request: Value, field: &str, value: Value) -> Value {
    request[field] = value;
    request
}

pub fn streamed(texts: &[&str]) -> Value {
    with(chat(texts), "stream", json!(true))
}

pub fn of_messages(messages: Value) -> Value {
    with(chat(&[]), "messages", messages)
}

pub struct Api {
    /// As `host:port`.
    pub address: String,
    client: Client,
    runtime: Runtime,
}

impl Api {
    /// Waits until the process has logged where it listens.
    #[track_caller]
    pub fn of(process: &Process) -> Self {
        let address = until_some("the address in the log", || {
            let log = process.log();
            let (_, rest) = log.split_once("Listening on http://")?;
            Some(rest.split_once('\n')?.0.to_owned())
        });
        // The runtime runs only during a request, so it could not look after idle connections.
        let client = Client::builder().no_proxy().pool_max_idle_per_host(0);
        Self {
            address,
            client: client.timeout(PATIENCE).build().unwrap(),
            runtime: Builder::new_current_thread().enable_all().build().unwrap(),
        }
    }

    pub fn get(&self, path: &str, token: &str) -> Response {
        self.send("GET", path, token, Vec::new())
    }

    pub fn post(&self, path: &str, token: &str, body: &Value) -> Response {
        self.send("POST", path, token, body.to_string())
    }

    /// An empty token sends no `Authorization`.
    pub fn send(
        &self,
        method: &str,
        path: &str,
        token: &str,
        body: impl Into<Vec<u8>>,
    ) -> Response {
        self.runtime
            .block_on(self.exchange(method, path, token, body.into()))
    }

    /// Posts all the bodies at once. The responses are in the same order.
    pub fn post_together(&self, path: &str, token: &str, bodies: &[Value]) -> Vec<Response> {
        let post = |body: &Value| self.exchange("POST", path, token, body.to_string().into());
        self.runtime
            .block_on(futures_util::future::join_all(bodies.iter().map(post)))
    }

    async fn exchange(&self, method: &str, path: &str, token: &str, body: Vec<u8>) -> Response {
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        let url = format!("http://{}{path}", self.address);
        let mut request = self.client.request(method, url).body(body);
        if !token.is_empty() {
            request = request.bearer_auth(token);
        }
        let response = request.send().await.unwrap();
        Response {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.text().await.unwrap(),
        }
    }

    /// Opens a connection and sends exactly this. Dropping it hangs up.
    pub fn connect(&self, sent: &str) -> Connection {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        Connection {
            stream,
            received: Vec::new(),
        }
    }

    /// Posts without waiting for the response.
    pub fn begin(&self, path: &str, token: &str, body: &Value) -> Connection {
        let body = body.to_string();
        self.connect(&format!("{}{body}", head(path, token, body.len())))
    }
}

/// The start of a POST, up to its body.
pub fn head(path: &str, token: &str, length: usize) -> String {
    format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\
         Content-Length: {length}\r\n\r\n"
    )
}

pub struct Connection {
    stream: TcpStream,
    received: Vec<u8>,
}

impl Connection {
    /// Reads until this has come. Returns everything so far.
    #[track_caller]
    pub fn receives(&mut self, part: &str) -> String {
        loop {
            let so_far = String::from_utf8_lossy(&self.received).into_owned();
            if so_far.contains(part) {
                return so_far;
            }
            let mut buffer = [0; 4096];
            let count = self.stream.read(&mut buffer).unwrap_or(0);
            assert!(count > 0, "expected {part:?} in:\n{}", excerpt(&so_far));
            self.received.extend_from_slice(&buffer[..count]);
        }
    }

    /// Whether the server closes it before the test's patience ends.
    pub fn gets_closed(&mut self) -> bool {
        match self.stream.read_to_end(&mut self.received) {
            Ok(_) => true,
            Err(error) => error.kind() == std::io::ErrorKind::ConnectionReset,
        }
    }
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Response {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", excerpt(&self.body));
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body)
            .unwrap_or_else(|error| panic!("{error} in:\n{}", excerpt(&self.body)))
    }

    /// The message of an error with this status.
    #[track_caller]
    pub fn error(self, status: u16) -> String {
        text(&self.is(status).json()["error"]["message"]).to_owned()
    }

    /// The text of a completion.
    #[track_caller]
    pub fn answer(self) -> String {
        text(&self.is(200).json()["choices"][0]["message"]["content"]).to_owned()
    }

    /// The JSON of a stream's events.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        let lines = self.body.lines();
        let data = lines.filter_map(|line| line.strip_prefix("data: "));
        data.filter(|data| *data != "[DONE]")
            .map(|data| serde_json::from_str(data).unwrap())
            .collect()
    }

    /// What a whole stream's pieces add up to.
    #[track_caller]
    pub fn streamed(&self) -> String {
        assert!(self.body.ends_with("data: [DONE]\n\n"), "{}", self.body);
        let piece = |event: &Value| text(&event["choices"][0]["delta"]["content"]).to_owned();
        self.events().iter().map(piece).collect()
    }
}
