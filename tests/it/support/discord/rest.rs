//! The REST routes, the record of calls, and injected faults.

use std::collections::HashMap;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Multipart, Path, Query, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::world::{Kind, World};
use super::{BOT, GUILD, Shared, TOKEN, dm, oddities, payload};
use crate::support::check::text;
use crate::support::server::hang_up;

/// The status of a fault whose answer ends half-way.
const BREAKS_OFF: u16 = 206;

pub type Files = Vec<(String, Vec<u8>)>;

/// An HTTP status, Discord's own error code, and a message.
#[derive(Clone, Copy)]
pub struct Refusal(pub u16, pub u32, pub &'static str);

impl Refusal {
    pub fn invalid(why: &'static str) -> Self {
        Self(400, 50_035, why)
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    /// Such as `POST /channels/1/messages`.
    pub route: String,
    pub body: Value,
    /// 0 if the connection was dropped.
    pub status: u16,
}

/// A failure of the next call that matches, which by default is any new message.
pub struct Fault {
    refusal: Refusal,
    method: &'static str,
    path: String,
    applied: bool,
    pub(super) times: usize,
}

impl Fault {
    pub fn status(status: u16) -> Self {
        Self::code(status, if status == 403 { 50_013 } else { 0 })
    }

    /// With one of Discord's own error codes.
    pub fn code(status: u16, code: u32) -> Self {
        let message = match code {
            50_013 => "Missing Permissions",
            50_083 => "Thread is archived",
            _ => "Injected fault",
        };
        let refusal = Refusal(status, code, message);
        Self {
            refusal,
            method: "POST",
            path: "/messages".into(),
            applied: false,
            times: 1,
        }
    }

    pub fn dropped_connection() -> Self {
        Self::status(0)
    }

    pub fn broken_answer() -> Self {
        Self::status(BREAKS_OFF)
    }

    /// Strikes only calls that carry a file.
    pub fn on_uploads(self) -> Self {
        self.on("UPLOAD", "")
    }

    /// Strikes calls with this method whose path contains `path`.
    pub fn on(self, method: &'static str, path: &str) -> Self {
        Self {
            method,
            path: path.into(),
            ..self
        }
    }

    /// The call takes effect, and only its response is lost.
    pub fn applied(self) -> Self {
        Self {
            applied: true,
            ..self
        }
    }

    pub fn always(self) -> Self {
        Self {
            times: usize::MAX,
            ..self
        }
    }
}

pub async fn download(
    State(world): State<Shared>,
    Path((id, index, _)): Path<(u64, usize, String)>,
) -> Response {
    let mut world = world.lock().unwrap();
    if let Some((refusal, _)) = world.fault("GET", "/attachments") {
        return StatusCode::from_u16(refusal.0).unwrap().into_response();
    }
    let message = world
        .channels
        .values()
        .find_map(|channel| channel.messages.get(&id));
    message
        .map(|message| message.files[index].1.clone())
        .ok_or(StatusCode::NOT_FOUND)
        .into_response()
}

pub async fn serve(
    State(world): State<Shared>,
    query: Query<HashMap<String, String>>,
    request: Request,
) -> Response {
    let method = request.method().to_string();
    let path = request
        .uri()
        .path()
        .trim_start_matches("/api/v10")
        .replace("%40", "@");
    let authorised = request
        .headers()
        .get("authorization")
        .is_some_and(|value| *value == format!("Bot {TOKEN}"))
        || ["/interactions", "/webhooks"]
            .iter()
            .any(|open| path.starts_with(open))
        || path == "/gateway";
    let Some((body, files)) = read(request).await else {
        hang_up()
    };

    let mut world = world.lock().unwrap();
    let mut fault = world.fault(&method, &path);
    if fault.is_none() && !files.is_empty() {
        fault = world.fault("UPLOAD", &path);
    }
    let mut result = match fault {
        _ if !authorised => Err(Refusal(401, 0, "401: Unauthorized")),
        Some((refusal, false)) => Err(refusal),
        Some((refusal, true)) => world
            .route(&method, &path, &query, &body, files)
            .and(Err(refusal)),
        None => world.route(&method, &path, &query, &body, files),
    };
    if let Ok(json) = &mut result
        && world.gateway.is_odd
    {
        oddities::spoil(json);
    }
    let status = result.as_ref().map_or_else(
        |refusal| refusal.0,
        |json| if json.is_null() { 204 } else { 200 },
    );
    world.calls.push(Call {
        route: format!("{method} {path}"),
        body,
        status,
    });
    drop(world);

    let Ok(status) = StatusCode::from_u16(status) else {
        hang_up()
    };
    match result {
        Ok(Value::Null) => status.into_response(),
        Ok(json) => Json(json).into_response(),
        Err(Refusal(BREAKS_OFF, ..)) => broken_answer(),
        Err(Refusal(429, ..)) => {
            let body = json!({"message": "You are being rate limited.", "retry_after": 0.05, "global": false});
            (
                status,
                [("retry-after", "1"), ("x-ratelimit-reset-after", "0.05")],
                Json(body),
            )
                .into_response()
        }
        Err(Refusal(_, code, message)) => {
            (status, Json(json!({"code": code, "message": message}))).into_response()
        }
    }
}

/// It promises more bytes than it has.
fn broken_answer() -> Response {
    let start = futures_util::stream::iter([Ok::<_, std::io::Error>(r#"[{"id": "1"#)]);
    ([("content-length", "9000")], Body::from_stream(start)).into_response()
}

/// `None` if the client went away in the middle.
async fn read(request: Request) -> Option<(Value, Files)> {
    let parse = |bytes: &[u8]| serde_json::from_slice(bytes).unwrap_or_default();
    if !request
        .headers()
        .get("content-type")
        .is_some_and(|kind| kind.as_bytes().starts_with(b"multipart"))
    {
        return Some((
            parse(&Bytes::from_request(request, &()).await.ok()?),
            Vec::new(),
        ));
    }
    let mut body = Value::Null;
    let mut files = Vec::new();
    let mut form = Multipart::from_request(request, &()).await.ok()?;
    while let Some(field) = form.next_field().await.ok()? {
        match field.file_name().map(String::from) {
            Some(name) => files.push((name, field.bytes().await.ok()?.into())),
            None => body = parse(&field.bytes().await.ok()?),
        }
    }
    Some((body, files))
}

impl World {
    fn fault(&mut self, method: &str, path: &str) -> Option<(Refusal, bool)> {
        let strikes = |fault: &&mut Fault| {
            fault.times > 0 && fault.method == method && path.contains(&fault.path)
        };
        let fault = self.faults.iter_mut().find(strikes)?;
        fault.times -= 1;
        Some((fault.refusal, fault.applied))
    }

    fn route(
        &mut self,
        method: &str,
        path: &str,
        query: &HashMap<String, String>,
        body: &Value,
        files: Files,
    ) -> Result<Value, Refusal> {
        let id = |text: &str| text.parse::<u64>().unwrap_or(0);
        let segments: Vec<_> = path.split('/').skip(1).collect();
        Ok(match (method, &segments[..]) {
            ("GET", ["gateway"] | ["gateway", "bot"]) => json!({
                "url": self.gateway_url.clone().unwrap_or_else(|| format!("ws://{}", self.address)), "shards": 1,
                "session_start_limit": self.gateway.login_limit.clone().unwrap_or_else(|| oddities::login_limit(1000, 0)),
            }),
            ("GET", ["users", "@me"]) => payload::user(BOT),
            ("GET", ["users", "@me", "guilds"]) => json!([{
                "id": GUILD.to_string(), "name": "The Pasture", "owner": false, "features": [],
                "permissions": payload::PERMISSIONS,
            }]),
            ("POST", ["users", "@me", "channels"]) => {
                self.channel(dm(id(text(&body["recipient_id"]))))?.json()
            }
            ("GET", ["users", user]) => payload::user(id(user)),
            ("GET", ["oauth2", "applications", "@me"] | ["applications", "@me"]) => {
                self.application()
            }
            ("GET", ["applications", .., "commands"]) => self.commands.clone().into(),
            ("PUT", ["applications", .., "commands"]) => self.register(body)?,
            ("GET", ["guilds", _]) => self.guild(),
            ("GET", ["guilds", _, list @ ("channels" | "roles")]) => self.guild()[list].take(),
            ("GET", ["guilds", _, "threads", "active"]) => {
                json!({"threads": self.guild()["threads"], "members": []})
            }
            ("GET", ["guilds", _, "members", user]) => self.member(id(user)),
            ("GET", ["channels", channel]) => self.channel(id(channel))?.json(),
            ("POST", ["channels", channel, "typing"]) => {
                self.channel(id(channel)).map(|_| Value::Null)?
            }
            ("GET", ["channels", channel, "messages"]) => self.history(id(channel), query)?,
            ("POST", ["channels", channel, "messages"]) => self.create(id(channel), body, files)?,
            ("GET", ["channels", channel, "messages", message]) => {
                self.message(self.find(id(channel), id(message))?)
            }
            ("PATCH", ["channels", channel, "messages", message]) => {
                self.edit(id(channel), id(message), body, files)?
            }
            ("DELETE", ["channels", channel, "messages", message]) => {
                self.find(id(channel), id(message))?;
                self.delete(id(channel), id(message));
                Value::Null
            }
            (
                "PUT",
                [
                    "channels",
                    channel,
                    "messages",
                    message,
                    "reactions",
                    _,
                    "@me",
                ],
            ) => self.find(id(channel), id(message)).map(|_| Value::Null)?,
            ("POST", ["channels", channel, "messages", message, "threads"]) => {
                self.start_thread(id(channel), id(message), text(&body["name"]))?
            }
            ("POST", ["interactions", _, token, "callback"]) => {
                self.acknowledge(id(token), body, files)?
            }
            ("POST", ["webhooks", _, token]) => self.follow_up(id(token), body, files)?,
            ("PATCH", ["webhooks", _, token, "messages", "@original"]) => {
                self.edit_original(id(token), body, files)?
            }
            _ => return Err(Refusal(404, 0, "The fake has no such route")),
        })
    }

    /// Newest first, as Discord gives them.
    fn history(&self, channel: u64, query: &HashMap<String, String>) -> Result<Value, Refusal> {
        let number = |key: &str| query.get(key).and_then(|value| value.parse::<u64>().ok());
        let Ok(limit @ 1..=100) = usize::try_from(number("limit").unwrap_or(50)) else {
            return Err(Refusal::invalid("limit: must be between 1 and 100"));
        };
        let public = self
            .channel(channel)?
            .messages
            .values()
            .filter(|message| !message.private);
        let mut page: Vec<_> = match number("after") {
            Some(after) => public
                .filter(|message| message.id > after)
                .take(limit)
                .collect(),
            None => public
                .rev()
                .filter(|message| number("before").is_none_or(|id| message.id < id))
                .take(limit)
                .collect(),
        };
        page.sort_by_key(|message| std::cmp::Reverse(message.id));
        Ok(page
            .into_iter()
            .map(|message| self.message(message))
            .collect())
    }

    fn start_thread(&mut self, parent: u64, message: u64, name: &str) -> Result<Value, Refusal> {
        self.find(parent, message)?;
        if !matches!(self.channels[&parent].kind, Kind::Text) {
            return Err(Refusal(
                400,
                50_024,
                "Cannot execute action on this channel type",
            ));
        }
        if self.channels.contains_key(&message) {
            return Err(Refusal(
                400,
                160_004,
                "A thread has already been created for this message",
            ));
        }
        if !(1..=100).contains(&name.chars().count()) {
            return Err(Refusal::invalid(
                "name: must be between 1 and 100 in length",
            ));
        }
        let thread = self.open(
            Some(message),
            Kind::Thread {
                parent,
                private: false,
                owner: BOT,
            },
            name,
        );
        Ok(self.channels[&thread].json())
    }
}
