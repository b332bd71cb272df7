//! Requests from a program that waits for its answer, and brings the conversation's history along.
//!
//! Each has an address and a conversation of its own. Nobody could collect its answer later, so
//! its turn ends when the caller goes, and is not resumed after a restart.

mod continuation;
mod history;
mod json_answer;
mod retrieved;
mod schema_fit;
mod steady_text;

use std::{convert::Infallible, mem, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::{
    sync::{
        mpsc::{self, UnboundedReceiver, UnboundedSender},
        oneshot,
    },
    time::{sleep, timeout},
};

use self::{json_answer::Form, steady_text::SteadyText};
use super::local;
use crate::{
    agent::direct_request,
    config::{Config, Key},
    domain::{
        approval::Verdict,
        event::Event,
        identity::{Address, FrontEnd, Place},
        ids::{ConversationId, RunId, TurnId},
        outbox::OutboxItem,
        request::{Mode, Request},
        run::{Outcome, Status, Usage},
    },
    engine::{Attachment, Engine, intake},
    store::{self, Db, StoreError},
    tools::{ConversationFiles, policy::Decision},
};

/// How soon a turn stops after a reload has taken its key away.
const KEY_CHECK: Duration = Duration::from_secs(1);
/// A turn that is still queued cannot be stopped yet, so it is tried again.
const STOP_AGAIN: Duration = Duration::from_millis(20);

/// A message, and all that came before it.
pub struct Chat {
    pub key: Key,
    /// None is the orchestrator.
    pub agent: Option<String>,
    /// What the calling program asks of every answer.
    pub instructions: String,
    pub earlier: Vec<ChatMessage>,
    pub text: String,
    pub attachments: Vec<Attachment>,
    /// Whether the caller wants the answer as it is written.
    pub streams: bool,
    pub wanted: Wanted,
}

/// What kind of answer a caller wants.
#[derive(Clone)]
pub enum Wanted {
    Text,
    /// JSON that fits this schema.
    Json(Value),
    /// The rest of an answer that begins so.
    RestOf(String),
}

/// An earlier message, as the caller has sent it.
pub enum ChatMessage {
    User {
        text: String,
        attachments: Vec<Attachment>,
    },
    Assistant(String),
}

/// What the caller hears. Dropping the receiver stops the turn.
pub type ChatUpdates = UnboundedReceiver<ChatUpdate>;

/// News of a chat that has been accepted.
pub enum ChatUpdate {
    /// More of the answer. For a chat that does not stream, all of it.
    Text(String),
    /// Nothing follows this.
    Ended(Result<ChatEnd, ChatError>),
}

/// How a chat that has its answer ended.
pub struct ChatEnd {
    /// False if the agent ran out of turns, time or room.
    pub is_whole: bool,
    /// Of every run that worked on it.
    pub usage: Usage,
}

/// Why a chat has no answer.
#[derive(Debug, thiserror::Error)]
pub enum ChatError {
    #[error("This key has asked too much in the last minute, or too much is waiting. Try later.")]
    TooMany,
    #[error("llamero is paused. Try again once an owner has resumed it.")]
    Paused,
    #[error("The request was stopped before it had an answer.")]
    Stopped,
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Returns once the chat is accepted or refused.
pub async fn begin(engine: &Arc<Engine>, chat: Chat) -> Result<ChatUpdates, ChatError> {
    let (report_acceptance, acceptance) = oneshot::channel();
    let (caller, updates) = mpsc::unbounded_channel();
    // A task of its own, which tidies up whenever the caller goes.
    let serving = serve(engine.clone(), chat, report_acceptance, caller);
    engine.tasks.spawn(serving);
    acceptance.await.map_err(|_| ChatError::Stopped)??;
    Ok(updates)
}

async fn serve(
    engine: Arc<Engine>,
    chat: Chat,
    report_acceptance: oneshot::Sender<Result<(), ChatError>>,
    caller: UnboundedSender<ChatUpdate>,
) {
    let key = chat.key.clone();
    let address = Address::Http(key.id(), fastrand::u64(..));
    let wanted = chat.wanted.clone();
    let (agent, request) = (chat.agent.clone(), chat.text.clone());
    // Any other kind is known only once it is whole.
    let streams = chat.streams && matches!(wanted, Wanted::Text);
    let (pass_on, events) = mpsc::unbounded_channel();
    let _subscription = engine.services.events.subscribe(move |event: &Event| {
        if streams && event.address == address {
            let _ = pass_on.send(event.clone());
        }
    });

    let (conversation, turn) = match accept(&engine, chat, address).await {
        Ok(accepted) => accepted,
        Err(refusal) => {
            let _ = report_acceptance.send(Err(refusal));
            return;
        }
    };
    let _ = report_acceptance.send(Ok(()));

    let mut text = SteadyText::new(caller.clone());
    let answered = tokio::select! {
        answered = wait_for_answer(&engine, address, turn) => answered,
        never = text.follow(turn, events) => match never {},
        never = stop_once_unwanted(&engine, &key, address, &caller) => match never {},
    };
    let finishing = async {
        let (answer, run, mut end) = answered?;
        text.finish(&match wanted {
            Wanted::Text => answer,
            Wanted::RestOf(begun) => continuation::rest(&begun, &answer),
            Wanted::Json(schema) => {
                let form = Form {
                    schema,
                    agent,
                    request,
                };
                let (json, usage) = form.fill_in(&engine, conversation, run, &answer).await?;
                end.usage = end.usage + usage;
                json
            }
        });
        Ok(end)
    };
    let ended = tokio::select! {
        ended = finishing => ended,
        () = caller.closed() => return,
    };
    let _ = caller.send(ChatUpdate::Ended(ended));
}

async fn accept(
    engine: &Engine,
    mut chat: Chat,
    address: Address,
) -> Result<(ConversationId, TurnId), ChatError> {
    let mut request = empty_request(&chat.key, chat.agent.clone(), address);
    request.shared |= retrieved::is_in(&chat);
    if let Wanted::RestOf(begun) = &chat.wanted {
        let text = mem::replace(&mut chat.text, continuation::REQUEST.to_owned());
        let attachments = mem::take(&mut chat.attachments);
        chat.earlier.push(ChatMessage::User { text, attachments });
        chat.earlier.push(ChatMessage::Assistant(begun.clone()));
    }
    let candidate = request.clone();
    let admission = engine.store.write(move |db| {
        if db.pause()?.is_some() {
            return Ok(Err(ChatError::Paused));
        }
        if intake::exceeded_limit(db, &candidate)?.is_some() {
            return Ok(Err(ChatError::TooMany));
        }
        db.conversation(&candidate.place).map(Ok)
    });
    let conversation = admission.await??;

    let config = engine.config();
    let files = ConversationFiles::of(&config.data_dir, conversation);
    let reader = engine.services.library.reader(&config);
    let past = history::of(&request, &chat.instructions, chat.earlier, &files, &reader);
    request.history = past.await;
    let (words, mut attached) = retrieved::split(&chat.text);
    if let Wanted::Json(schema) = &chat.wanted {
        attached.push_str(&json_answer::notice(schema));
    }
    request.text = words;
    request.attached = config.secrets.mask(&attached);
    let Some(turn) = intake::submit(engine, request, chat.attachments).await? else {
        let store = &engine.store;
        store.write(move |db| empty_outbox(db, address)).await?;
        return Err(ChatError::TooMany);
    };
    Ok((conversation, turn))
}

fn empty_request(key: &Key, agent: Option<String>, address: Address) -> Request {
    let mut request = Request::new(key.person(), Place::at(address), Mode::Talk, String::new());
    request.agent = agent;
    request.limits.dont_ask = true;
    request.limits.unattended = true;
    request
}

/// Whether the rules would let a chat of this key's with this subagent begin.
pub fn may_ask(config: &Config, key: &Key, subagent: &str) -> bool {
    let anywhere = Address::Http(key.id(), 0);
    let request = empty_request(key, Some(subagent.to_owned()), anywhere);
    direct_request::decide(config, &request) == Decision::Run
}

/// The answer, followed by whatever else the person would have been told, and the run that gave it.
async fn wait_for_answer(
    engine: &Engine,
    address: Address,
    turn: TurnId,
) -> Result<(String, RunId, ChatEnd), ChatError> {
    let notices = Mutex::new(String::new());
    let keep_notice = |item: &OutboxItem| {
        if let OutboxItem::Notice { text, .. } = item {
            notices.lock().extend(["\n\n", text]);
        }
    };
    let answer = local::collect_answers(engine, address, Some(turn), Verdict::Deny, keep_notice);
    let answer = answer.await?.ok_or(ChatError::Stopped)?;
    let is_whole = match answer.status {
        Status::Done => true,
        Status::Partial => false,
        Status::Failed => return Err(ChatError::Failed(answer.text)),
        Status::Cancelled => return Err(ChatError::Stopped),
    };

    let root = answer.run;
    let runs = engine.store.read(move |db| db.tree(root)).await?;
    let usage = runs.iter().map(|run| run.usage).sum();
    let text = answer.text + &notices.into_inner();
    Ok((text, root, ChatEnd { is_whole, usage }))
}

/// Stops the work when the caller has gone, or its key is no longer what it was.
async fn stop_once_unwanted(
    engine: &Engine,
    key: &Key,
    address: Address,
    caller: &UnboundedSender<ChatUpdate>,
) -> Infallible {
    while !caller.is_closed() && engine.config().http.keys.contains(key) {
        let _ = timeout(KEY_CHECK, caller.closed()).await;
    }
    let person = key.person();
    loop {
        engine.active_turns.cancel(&person, address, None);
        sleep(STOP_AGAIN).await;
    }
}

/// Ends the chats of the process before this one, whose callers went with it.
pub fn end_abandoned(db: &Db) -> store::Result<()> {
    let is_chat = |address: &Address| address.front_end() == FrontEnd::Http;
    for address in db.busy_addresses()?.into_iter().filter(is_chat) {
        for turn in db.open_turns(address)? {
            if let Some(run) = db.own_run(turn.id)? {
                db.end_run(&run, &Outcome::new(Status::Cancelled, ""))?;
            }
            db.end_turn(turn.id, None)?;
        }
    }
    let undelivered = db.addresses_with_outbox_items()?;
    for address in undelivered.into_iter().filter(is_chat) {
        empty_outbox(db, address)?;
    }
    Ok(())
}

fn empty_outbox(db: &Db, address: Address) -> store::Result<()> {
    while let Some((id, _)) = db.next_outbox_item(address)? {
        db.delivered(id, &[])?;
    }
    Ok(())
}
