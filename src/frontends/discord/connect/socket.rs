//! One connection to Discord's gateway: the handshake, heartbeats and resuming.
//!
//! serenity's own client is not used. When the network drops during a resume it spins without
//! yielding, a stalled dial is never retried, and it logs in again without backoff.

use std::{error::Error, time::Duration};

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use serenity::all::GatewayIntents;
use tokio::{
    net::TcpStream,
    time::{Instant, Interval, MissedTickBehavior, interval_at, timeout},
};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async,
    tungstenite::{
        Message,
        protocol::{CloseFrame, frame::coding::CloseCode},
    },
};
use tracing::warn;
use url::Url;

use super::identity::LoginError;
use crate::{
    frontends::discord::payload::{self, Event},
    util::{secrets::Secret, text},
};

// What a frame is.
const DISPATCH: u64 = 0;
const HEARTBEAT: u64 = 1;
const IDENTIFY: u64 = 2;
const RESUME: u64 = 6;
const RECONNECT: u64 = 7;
const INVALID_SESSION: u64 = 9;
const ACKNOWLEDGED: u64 = 11;

// Why Discord closed the connection.
const NOT_AUTHENTICATED: u16 = 4003;
const AUTHENTICATION_FAILED: u16 = 4004;
const INVALID_SEQUENCE: u16 = 4007;
const SESSION_TIMED_OUT: u16 = 4009;
const INVALID_SHARD: u16 = 4010;
const SHARDING_REQUIRED: u16 = 4011;
const INVALID_VERSION: u16 = 4012;
const INVALID_INTENTS: u16 = 4013;
const DISALLOWED_INTENTS: u16 = 4014;

const HELLO_WITHIN: Duration = Duration::from_secs(10);
const READY_WITHIN: Duration = Duration::from_mins(1);
const CLOSE_WITHIN: Duration = Duration::from_secs(1);
const MIN_HEARTBEAT_INTERVAL: Duration = Duration::from_millis(10);
const MAX_HEARTBEAT_INTERVAL: Duration = Duration::from_mins(10);

type Stream = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// What lets a new connection carry on where the last one ended.
pub struct Session {
    id: Value,
    /// Where Discord wants it to be resumed.
    pub url: Option<Url>,
    sequence: Value,
}

/// What a socket has to tell.
pub enum SocketEvent {
    Event(Box<Event>),
    /// A heartbeat of a working session was acknowledged.
    Pulse,
}

/// Why a connection is over, by what is to be done next.
pub enum Ending {
    /// Connect again, and resume if there is a session.
    Lost(String),
    /// Connect again, and log in afresh.
    Expired,
    /// Give up.
    Refused(LoginError),
}

impl Ending {
    fn lost(why: &str) -> Self {
        Self::Lost(why.to_owned())
    }

    fn failed(error: impl Error) -> Self {
        Self::Lost(text::root_cause(&error))
    }

    fn closed_with(code: u16) -> Self {
        match code {
            AUTHENTICATION_FAILED => Self::Refused(LoginError::bad_token()),
            DISALLOWED_INTENTS => Self::Refused(LoginError::missing_intent()),
            INVALID_SHARD | SHARDING_REQUIRED | INVALID_VERSION | INVALID_INTENTS => {
                Self::Refused(LoginError::Setup(format!(
                    "Discord refused the connection with code {code}. Upgrade llamero, and keep \
                     it in under 2,500 servers."
                )))
            }
            NOT_AUTHENTICATED | INVALID_SEQUENCE | SESSION_TIMED_OUT => Self::Expired,
            _ => Self::Lost(format!("it was closed with code {code}")),
        }
    }
}

/// A connection that Discord has greeted.
pub struct Socket {
    stream: Stream,
    heartbeats: Interval,
    is_acknowledged: bool,
    opened: Instant,
    /// READY or RESUMED has come.
    pub is_live: bool,
}

impl Socket {
    pub async fn open(mut url: Url) -> Result<Self, Ending> {
        url.set_query(Some("v=10&encoding=json"));
        let (stream, interval) = match timeout(HELLO_WITHIN, dial(&url)).await {
            Ok(dialled) => dialled?,
            Err(_) => return Err(Ending::lost("it does not answer")),
        };
        let opened = Instant::now();
        let mut heartbeats = interval_at(opened + interval, interval);
        heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            stream,
            heartbeats,
            is_acknowledged: true,
            opened,
            is_live: false,
        })
    }

    /// Asks for a new session, which counts as a login.
    pub async fn identify(&mut self, token: &Secret) -> Result<(), Ending> {
        let intents = GatewayIntents::GUILDS
            | GatewayIntents::GUILD_MESSAGES
            | GatewayIntents::DIRECT_MESSAGES
            | GatewayIntents::MESSAGE_CONTENT;
        let data = json!({
            "token": token.0,
            "intents": intents.bits(),
            "properties": {"os": std::env::consts::OS, "browser": "llamero", "device": "llamero"},
        });
        self.send(IDENTIFY, data).await
    }

    pub async fn resume(&mut self, token: &Secret, session: &Session) -> Result<(), Ending> {
        let data = json!({"token": token.0, "session_id": session.id, "seq": session.sequence});
        self.send(RESUME, data).await
    }

    /// Keeps the connection alive and the session current until there is something to act on.
    pub async fn next(&mut self, session: &mut Option<Session>) -> Result<SocketEvent, Ending> {
        loop {
            let frame = tokio::select! {
                // An acknowledgement that has already arrived must count.
                biased;
                frame = read(&mut self.stream) => frame?,
                _ = self.heartbeats.tick() => {
                    self.heartbeat_due(session.as_ref()).await?;
                    continue;
                }
            };
            match frame["op"].as_u64() {
                Some(DISPATCH) => {
                    self.follow(&frame, session);
                    let name = frame["t"].as_str().unwrap_or_default();
                    if let Some(event) = Event::read(name, &frame["d"]) {
                        return Ok(SocketEvent::Event(Box::new(event)));
                    }
                    warn!("A {name} event from Discord lacks an id, and is passed over.");
                }
                Some(HEARTBEAT) => self.send_heartbeat(session.as_ref()).await?,
                Some(ACKNOWLEDGED) => {
                    self.is_acknowledged = true;
                    if self.is_live {
                        return Ok(SocketEvent::Pulse);
                    }
                }
                // Its data says whether the session can be resumed.
                Some(INVALID_SESSION) if frame["d"] != true => return Err(Ending::Expired),
                Some(RECONNECT | INVALID_SESSION) => {
                    return Err(Ending::lost("it asked for a new one"));
                }
                _ => {}
            }
        }
    }

    /// Ends the session, so that the bot shows as offline at once. Dropping the socket leaves it
    /// resumable.
    pub async fn close(mut self) {
        let goodbye = CloseFrame {
            code: CloseCode::Normal,
            reason: "".into(),
        };
        let _ = timeout(CLOSE_WITHIN, self.stream.close(Some(goodbye))).await;
    }

    async fn heartbeat_due(&mut self, session: Option<&Session>) -> Result<(), Ending> {
        if !self.is_acknowledged {
            return Err(Ending::lost("it does not acknowledge heartbeats"));
        }
        if !self.is_live && self.opened.elapsed() > READY_WITHIN {
            return Err(Ending::Expired);
        }
        self.is_acknowledged = false;
        self.send_heartbeat(session).await
    }

    async fn send_heartbeat(&mut self, session: Option<&Session>) -> Result<(), Ending> {
        let sequence = match session {
            Some(session) => session.sequence.clone(),
            None => Value::Null,
        };
        self.send(HEARTBEAT, sequence).await
    }

    /// Notes what an event says of the session.
    fn follow(&mut self, frame: &Value, session: &mut Option<Session>) {
        let kind = &frame["t"];
        if kind == "READY" {
            let url = frame["d"]["resume_gateway_url"].as_str();
            *session = Some(Session {
                id: frame["d"]["session_id"].clone(),
                url: url.and_then(|url| url.parse().ok()),
                sequence: Value::Null,
            });
        }
        if let Some(session) = session
            && frame["s"].is_u64()
        {
            session.sequence = frame["s"].clone();
        }
        if kind == "READY" || kind == "RESUMED" {
            self.is_live = true;
            // Otherwise `health` would fail until the first interval is over.
            if self.is_acknowledged {
                self.heartbeats.reset_immediately();
            }
        }
    }

    async fn send(&mut self, op: u64, data: Value) -> Result<(), Ending> {
        let frame = json!({"op": op, "d": data});
        let message = Message::text(frame.to_string());
        self.stream.send(message).await.map_err(Ending::failed)
    }
}

/// Connects, and reads from the greeting how often heartbeats are wanted.
async fn dial(url: &Url) -> Result<(Stream, Duration), Ending> {
    let (mut stream, _) = connect_async(url.as_str()).await.map_err(Ending::failed)?;
    let hello = read(&mut stream).await?;
    let Some(milliseconds) = hello["d"]["heartbeat_interval"].as_u64() else {
        return Err(Ending::lost("it sent no greeting"));
    };
    let wanted = Duration::from_millis(milliseconds);
    let interval = wanted.clamp(MIN_HEARTBEAT_INTERVAL, MAX_HEARTBEAT_INTERVAL);
    Ok((stream, interval))
}

async fn read(stream: &mut Stream) -> Result<Value, Ending> {
    while let Some(message) = stream.next().await {
        match message.map_err(Ending::failed)? {
            Message::Text(frame) => return Ok(payload::parse(&frame).unwrap_or_default()),
            Message::Close(Some(frame)) => return Err(Ending::closed_with(frame.code.into())),
            Message::Close(None) => break,
            _ => {}
        }
    }
    Err(Ending::lost("it was closed"))
}
