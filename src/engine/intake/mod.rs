//! Accepts a request: checks the limits, saves what came with it, and stores it. The commit
//! announces `Change::Work`, on which the engine wakes the address's `conversation_worker`.

pub mod alerts;
pub mod api_chat;
pub mod attachments;
pub mod local;
pub mod voice;

use std::time::Duration;

use super::{Attachment, Engine, turns::queue};
use crate::{
    domain::{
        ids::{ConversationId, TurnId},
        outbox::{OutboxItem, Topic},
        request::Request,
    },
    store::{self, Db, StoreError},
    tools::ConversationFiles,
    util::time,
};

const MAX_MEMBER_TURNS_A_MINUTE: usize = 20;
const MAX_WAITING_HERE: usize = 100;
const MAX_WAITING: usize = 2000;

const TOO_FAST: &str = "That is more than I can take in a minute, so I am skipping your messages \
                        for a moment. Please ask again shortly.";
const TOO_MANY: &str = "Too many messages are waiting, so I am skipping new ones until I have \
                        caught up. Please ask again then.";

/// Returns None if the request was a duplicate, or was turned away with a notice.
pub async fn submit(
    engine: &Engine,
    mut request: Request,
    attachments: Vec<Attachment>,
) -> Result<Option<TurnId>, StoreError> {
    let config = engine.config();
    let store = &engine.store;
    request.text = config.secrets.mask(&request.text);

    let candidate = request.clone();
    let Some(conversation) = store.write(move |db| admit(db, &candidate)).await? else {
        return Ok(None);
    };

    let files = ConversationFiles::of(&config.data_dir, conversation);
    attachments::save_pastes(&mut request, &files).await;
    let reader = engine.services.library.reader(&config);
    let skipped = attachments::attach(&mut request, attachments, &files, &reader).await;
    store
        .write(move |db| enqueue(db, conversation, &request, &skipped))
        .await
}

/// The conversation for the request. None if there is too much already, which the person is told
/// once.
pub fn admit(db: &Db, request: &Request) -> store::Result<Option<ConversationId>> {
    let Some(refusal) = exceeded_limit(db, request)? else {
        return db.conversation(&request.place).map(Some);
    };
    if let Some(message) = request.message {
        db.mark_seen(message)?;
    }
    db.tell_once(request, Topic::Flood, refusal)?;
    Ok(None)
}

/// What to tell the person, if the request is one too many.
pub fn exceeded_limit(db: &Db, request: &Request) -> store::Result<Option<&'static str>> {
    let person = &request.person;
    if !person.is_owner() {
        let a_minute_ago = time::ago(Duration::from_mins(1));
        if db.count_turns_since(person.id, a_minute_ago)? >= MAX_MEMBER_TURNS_A_MINUTE {
            return Ok(Some(TOO_FAST));
        }
        if db.count_all_open()? >= MAX_WAITING {
            return Ok(Some(TOO_MANY));
        }
    }
    if db.count_open(request.place.address)? >= MAX_WAITING_HERE {
        return Ok(Some(TOO_MANY));
    }
    Ok(None)
}

/// None if the message has already been dealt with.
fn enqueue(
    db: &Db,
    conversation: ConversationId,
    request: &Request,
    skipped: &[String],
) -> store::Result<Option<TurnId>> {
    if let Some(message) = request.message
        && !db.mark_seen(message)?
    {
        return Ok(None);
    }
    if !skipped.is_empty() {
        let notice = OutboxItem::Notice {
            text: skipped.join("\n"),
            reply_to: request.message,
        };
        db.post(request.place.address, &notice)?;
    }
    queue::enqueue(db, conversation, request).map(Some)
}
