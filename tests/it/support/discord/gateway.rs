//! The gateway websocket: one session at a time, which can be resumed.

use std::time::Instant;

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message as Frame, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use serde_json::{Value, json};
use tokio::sync::mpsc::{self, UnboundedSender};

use super::world::World;
use super::{BOT, GUILD, Shared, TOKEN, oddities, payload};
use crate::support::check::text;

pub const GUILDS: u64 = 1;
pub const GUILD_MESSAGES: u64 = 1 << 9;
pub const DIRECT_MESSAGES: u64 = 1 << 12;
const MESSAGE_CONTENT: u64 = 1 << 15;

struct Session {
    intents: u64,
    /// The event at index `n` has sequence number `n + 1`.
    events: Vec<Frame>,
    socket: Option<UnboundedSender<Frame>>,
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a quirk of its own")]
pub struct Gateway {
    session: Option<Session>,
    pub logins: Vec<Instant>,
    pub resumes: usize,
    pub heartbeat_ms: u32,
    pub deaf: bool,
    pub content_withheld: bool,
    pub rejects_logins: bool,
    /// Takes the place of a full allowance of logins.
    pub login_limit: Option<Value>,
    /// Events and REST answers have odd values where llamero does not read.
    pub is_odd: bool,
    /// How many more connections get no greeting.
    pub stalls: usize,
}

impl Gateway {
    pub fn dispatch(&mut self, name: &str, data: &Value, intent: u64) {
        let Some(session) = self
            .session
            .as_mut()
            .filter(|session| session.intents & intent == intent)
        else {
            return;
        };
        let mut event = json!({"op": 0, "t": name, "s": session.events.len() + 1, "d": data});
        if intent == GUILD_MESSAGES && session.intents & MESSAGE_CONTENT == 0 {
            event["d"]["content"] = "".into();
        }
        if self.is_odd {
            oddities::spoil(&mut event["d"]);
        }
        let frame = Frame::text(event.to_string());
        session.events.push(frame.clone());
        if let Some(socket) = &session.socket {
            let _ = socket.send(frame);
        }
    }

    fn greet(&mut self, socket: &UnboundedSender<Frame>) {
        match self.stalls {
            0 => drop(socket.send(op(10, &json!({"heartbeat_interval": self.heartbeat_ms})))),
            _ => self.stalls -= 1,
        }
    }

    pub fn disconnect(&mut self, resumable: bool) {
        if let Some(socket) = self
            .session
            .as_mut()
            .and_then(|session| session.socket.take())
        {
            let _ = socket.send(close(4000));
        }
        self.session.take_if(|_| !resumable);
    }
}

pub async fn connect(State(world): State<Shared>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(|socket| converse(world, socket))
}

async fn converse(world: Shared, mut socket: WebSocket) {
    let (sender, mut outgoing) = mpsc::unbounded_channel();
    world.lock().unwrap().gateway.greet(&sender);
    loop {
        tokio::select! {
            Some(frame) = outgoing.recv() => drop(socket.send(frame).await),
            incoming = socket.recv() => match incoming {
                Some(Ok(Frame::Text(frame))) => {
                    world.lock().unwrap().hear(&serde_json::from_str(&frame).unwrap(), &sender);
                }
                Some(Ok(_)) => {}
                _ => return,
            },
        }
    }
}

impl World {
    fn hear(&mut self, frame: &Value, socket: &UnboundedSender<Frame>) {
        let send = |frame| drop(socket.send(frame));
        let data = &frame["d"];
        let gateway = &mut self.gateway;
        let intents = data["intents"].as_u64().unwrap_or(0);
        match frame["op"].as_u64() {
            Some(1) if !gateway.deaf => send(op(11, &Value::Null)),
            Some(2 | 6) if text(&data["token"]).trim_start_matches("Bot ") != TOKEN => {
                send(close(4004));
            }
            Some(2) if gateway.content_withheld && intents & MESSAGE_CONTENT != 0 => {
                send(close(4014));
            }
            Some(2) if gateway.rejects_logins => send(op(9, &json!(false))),
            Some(2) => {
                gateway.session = Some(Session {
                    intents,
                    events: Vec::new(),
                    socket: Some(socket.clone()),
                });
                gateway.logins.push(Instant::now());
                let ready = json!({
                    "v": 10, "user": payload::user(BOT), "session_id": gateway.logins.len().to_string(),
                    "resume_gateway_url": format!("ws://{}", self.address), "shard": [0, 1],
                    "guilds": [{"id": GUILD.to_string(), "unavailable": true}],
                    "application": {"id": BOT.to_string(), "flags": 1 << 19},
                });
                gateway.dispatch("READY", &ready, 0);
                let guild = self.guild();
                self.gateway.dispatch("GUILD_CREATE", &guild, GUILDS);
            }
            Some(6) => match &mut gateway.session {
                Some(session) if text(&data["session_id"]).parse() == Ok(gateway.logins.len()) => {
                    let seen = usize::try_from(data["seq"].as_u64().unwrap_or(0)).unwrap();
                    session.events.iter().skip(seen).cloned().for_each(send);
                    session.socket = Some(socket.clone());
                    gateway.resumes += 1;
                    gateway.dispatch("RESUMED", &json!({}), 0);
                }
                _ => send(op(9, &json!(false))),
            },
            _ => {}
        }
    }
}

fn op(code: u8, data: &Value) -> Frame {
    Frame::text(json!({"op": code, "d": data, "s": null, "t": null}).to_string())
}

fn close(code: u16) -> Frame {
    Frame::Close(Some(CloseFrame {
        code,
        reason: "".into(),
    }))
}
