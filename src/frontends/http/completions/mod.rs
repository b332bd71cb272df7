//! `POST /v1/chat/completions`: `request` and `content` read OpenAI's form of a chat, and `reply`
//! writes the answer in it.

mod content;
mod reply;
mod request;

use std::{collections::BTreeMap, sync::Arc};

use axum::{Extension, body::Body, extract::State, response::Response};
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::spawn_blocking,
};

use self::{reply::Completion, request::CompletionRequest};
use super::{auth::Caller, body, error::ApiError, models};
use crate::{
    config::Key,
    domain::identity::Rank,
    engine::{Chat, ChatError, EngineHandle},
};

const MAX_BODY_BYTES: usize = 20 * 1024 * 1024;
const MAX_OPEN_FOR_A_MEMBER: usize = 20;
const MAX_OPEN_FOR_AN_OWNER: usize = 128;

/// Bounds how many requests each key has open, so that none can take all the connections.
#[derive(Default)]
pub struct OpenRequests(Mutex<BTreeMap<(String, Rank), Arc<Semaphore>>>);

impl OpenRequests {
    /// The request counts until the permit is dropped.
    fn enter(&self, key: &Key) -> Result<OwnedSemaphorePermit, ApiError> {
        let limit = match key.rank {
            Rank::Member => MAX_OPEN_FOR_A_MEMBER,
            Rank::Owner => MAX_OPEN_FOR_AN_OWNER,
        };
        let mut by_key = self.0.lock();
        let entry = by_key.entry((key.name.clone(), key.rank));
        let permits = entry.or_insert_with(|| Arc::new(Semaphore::new(limit)));
        let permit = permits.clone().try_acquire_owned();
        permit.map_err(|_| ApiError::TooManyOpen(limit))
    }
}

/// When the client hangs up, this future or the response is dropped, and that stops the turn.
pub async fn create(
    Caller(key): Caller,
    State(engine): State<EngineHandle>,
    Extension(open_requests): Extension<Arc<OpenRequests>>,
    body: Body,
) -> Result<Response, ApiError> {
    let permit = open_requests.enter(&key)?;
    let bytes = body::read(body, MAX_BODY_BYTES).await?;
    // Decoding a few images would hold up every other turn.
    let parsed = spawn_blocking(move || CompletionRequest::parse(&bytes)).await;
    let request = parsed.map_err(|_| ChatError::Stopped)??;

    let chat = Chat {
        agent: models::subagent(&engine, &key, &request.model)?,
        key,
        instructions: request.instructions,
        earlier: request.earlier,
        text: request.text,
        attachments: request.attachments,
        streams: request.streams,
        wanted: request.wanted,
    };
    let completion = Completion::new(request.model, engine.chat(chat).await?, permit);
    if request.streams {
        Ok(completion.stream(request.streams_usage))
    } else {
        completion.whole().await
    }
}
