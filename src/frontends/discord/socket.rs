//! One connection to Discord's gateway: the handshake, heartbeats and resuming.
//!
//! serenity parses the events, but its own client is not used. When the network drops during a resume
//! it spins without yielding, a stalled dial is never retried, and it logs in again without backoff.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use serenity::all::{self as api, GatewayIntents};
use tokio::{
    net::TcpStream,
    time::{Instant, Interval, MissedTickBehavior, interval_at, timeout},
};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{
        Message,
        protocol::{CloseFrame, frame::coding::CloseCode},
    },
};
use url::Url;

use super::LoginError;
use crate::util::{secrets::Secret, text};

const DISPATCH: u64 = 0;
const HEARTBEAT: u64 = 1;
const IDENTIFY: u64 = 2;
const RESUME: u64 = 6;
const RECONNECT: u64 = 7;
const INVALID_SESSION: u64 = 9;
const ACKNOWLEDGED: u64 = 11;

const HELLO_WITHIN: Duration = Duration::from_secs(10);
const READY_WITHIN: Duration = Duration::from_mins(1);

type Stream = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// What lets a new connection carry on where the last one ended.
pub struct Session {
    id: Value,
    pub url: Option<Url>,
    sequence: Value,
}

pub enum SocketEvent {
    Event(Box<api::Event>),
    /// A heartbeat of a working session was acknowledged.
    Pulse,
}

pub enum Ending {
    /// Connect again, and resume if there is a session.
    Lost(String),
    /// Connect again, and log in afresh.
    Expired,
    Refused(LoginError),
}

pub struct Socket {
    stream: Stream,
    beats: Interval,
    acknowledged: bool,
    opened: Instant,
    /// READY or RESUMED has come.
    pub is_live: bool,
}

impl Socket {
    pub async fn open(mut url: Url) -> Result<Self, Ending> {
        url.set_query(Some("v=10&encoding=json"));
        let greeted = timeout(HELLO_WITHIN, async {
            let (mut stream, _) = tokio_tungstenite::connect_async(url.as_str())
                .await
                .map_err(|error| lost(&error))?;
            let every = read(&mut stream).await?["d"]["heartbeat_interval"].as_u64();
            Ok((
                stream,
                every.ok_or_else(|| Ending::Lost("it sent no greeting".to_owned()))?,
            ))
        });
        let (stream, every) = greeted
            .await
            .map_err(|_| Ending::Lost("it does not answer".to_owned()))??;
        let (opened, every) = (
            Instant::now(),
            Duration::from_millis(every.clamp(10, 600_000)),
        );
        let mut beats = interval_at(opened + every, every);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            stream,
            beats,
            acknowledged: true,
            opened,
            is_live: false,
        })
    }

    pub async fn enter(
        &mut self,
        Secret(token): &Secret,
        session: Option<&Session>,
    ) -> Result<(), Ending> {
        if let Some(Session { id, sequence, .. }) = session {
            return self
                .send(
                    RESUME,
                    json!({"token": token, "session_id": id, "seq": sequence}),
                )
                .await;
        }
        let intents = GatewayIntents::GUILDS
            | GatewayIntents::GUILD_MESSAGES
            | GatewayIntents::DIRECT_MESSAGES
            | GatewayIntents::MESSAGE_CONTENT;
        let properties =
            json!({"os": std::env::consts::OS, "browser": "llamero", "device": "llamero"});
        self.send(
            IDENTIFY,
            json!({"token": token, "intents": intents.bits(), "properties": properties}),
        )
        .await
    }

    /// Keeps the connection alive and the session current until there is something to act on.
    pub async fn next(&mut self, session: &mut Option<Session>) -> Result<SocketEvent, Ending> {
        loop {
            let frame = tokio::select! {
                // An acknowledgement that has already arrived must count.
                biased;
                frame = read(&mut self.stream) => frame?,
                _ = self.beats.tick() => self.beat_due()?,
            };
            match frame["op"].as_u64() {
                Some(DISPATCH) => {
                    self.follow(&frame, session);
                    match serde_json::from_value(frame) {
                        Ok(event) => return Ok(SocketEvent::Event(event)),
                        Err(error) => tracing::debug!("An event made no sense: {error}"),
                    }
                }
                Some(HEARTBEAT) => {
                    self.send(
                        HEARTBEAT,
                        session
                            .as_ref()
                            .map_or(Value::Null, |known| known.sequence.clone()),
                    )
                    .await?;
                }
                Some(ACKNOWLEDGED) => {
                    self.acknowledged = true;
                    if self.is_live {
                        return Ok(SocketEvent::Pulse);
                    }
                }
                Some(INVALID_SESSION) if frame["d"] != true => return Err(Ending::Expired),
                Some(RECONNECT | INVALID_SESSION) => {
                    return Err(Ending::Lost("it asked for a new one".to_owned()));
                }
                _ => {}
            }
        }
    }

    /// Ends the session, so that the bot shows as offline at once. Dropping the socket leaves it resumable.
    pub async fn close(mut self) {
        let goodbye = CloseFrame {
            code: CloseCode::Normal,
            reason: "".into(),
        };
        let _ = timeout(Duration::from_secs(1), self.stream.close(Some(goodbye))).await;
    }

    /// Our own timer asks for a heartbeat as Discord would.
    fn beat_due(&mut self) -> Result<Value, Ending> {
        if !std::mem::take(&mut self.acknowledged) {
            Err(Ending::Lost(
                "it does not acknowledge heartbeats".to_owned(),
            ))
        } else if !self.is_live && self.opened.elapsed() > READY_WITHIN {
            Err(Ending::Expired)
        } else {
            Ok(json!({"op": HEARTBEAT}))
        }
    }

    fn follow(&mut self, frame: &Value, session: &mut Option<Session>) {
        if frame["t"] == "READY" {
            let url = frame["d"]["resume_gateway_url"]
                .as_str()
                .and_then(|url| url.parse().ok());
            *session = Some(Session {
                id: frame["d"]["session_id"].clone(),
                url,
                sequence: Value::Null,
            });
        }
        if let Some(session) = session.as_mut().filter(|_| frame["s"].is_u64()) {
            session.sequence = frame["s"].clone();
        }
        if frame["t"] == "READY" || frame["t"] == "RESUMED" {
            self.is_live = true;
            // Otherwise `health` would fail until the first interval is over.
            if self.acknowledged {
                self.beats.reset_immediately();
            }
        }
    }

    async fn send(&mut self, op: u64, data: Value) -> Result<(), Ending> {
        self.stream
            .send(Message::text(json!({"op": op, "d": data}).to_string()))
            .await
            .map_err(|error| lost(&error))
    }
}

async fn read(stream: &mut Stream) -> Result<Value, Ending> {
    loop {
        match stream
            .next()
            .await
            .transpose()
            .map_err(|error| lost(&error))?
        {
            Some(Message::Text(frame)) => {
                return Ok(serde_json::from_str(&frame).unwrap_or_default());
            }
            Some(Message::Close(Some(CloseFrame { code, .. }))) => {
                return Err(closed_with(code.into()));
            }
            Some(Message::Close(None)) | None => {
                return Err(Ending::Lost("it was closed".to_owned()));
            }
            Some(_) => {}
        }
    }
}

fn closed_with(code: u16) -> Ending {
    match code {
        4004 => Ending::Refused(LoginError::bad_token()),
        4014 => Ending::Refused(LoginError::missing_intent()),
        4010..=4013 => Ending::Refused(LoginError::Setup(format!(
            "Discord refused the connection with code {code}. Upgrade llamero, and keep it in under 2,500 servers."
        ))),
        4003 | 4007 | 4009 => Ending::Expired,
        _ => Ending::Lost(format!("it was closed with code {code}")),
    }
}

fn lost(error: &dyn std::error::Error) -> Ending {
    Ending::Lost(text::root_cause(error))
}
