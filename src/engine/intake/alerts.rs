//! Alerts: text from a watched bot or a hook, which starts a turn that nobody waits for.
//!
//! The text is a stranger's. So the turn has a member's rights, asks nobody for approval and yields
//! to people, and each source has an allowance of its own.

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    domain::{
        identity::{Address, Limits, Person, PersonId, Place, Rank},
        ids::{ChannelId, MessageId},
        outbox::Topic,
        platform::{Platform, PlatformError},
        request::{AlertOrigin, Mode, Request, Turn},
    },
    engine::{
        Engine,
        turns::{edits, queue},
    },
    store::{self, Db, StoreError},
    util::{text, time},
};

/// As much as a hook takes. What does not fit the window is saved as a file.
const MAX_CHARACTERS: usize = 256 * 1024;
/// For one source: in an hour, and waiting at any moment.
const MAX_ALERTS: usize = 100;
/// A burst is over after this much silence.
const BURST_GAP: Duration = Duration::from_secs(2);
const MAX_BURST_LENGTH: Duration = Duration::from_secs(10);
/// A message this soon after an answer may be a bot's answer to it.
const ECHO_TIME: Duration = Duration::from_mins(2);
const MAX_ANSWERS_IN_A_ROW: u32 = 4;
/// Senders of hooks do not wait long.
const LOOKUP_TIME: Duration = Duration::from_secs(3);

/// Something that a monitor has reported.
pub struct Alert {
    /// Names the watch or the hook. A burst from one source becomes one turn.
    pub source: String,
    /// Where the answer goes.
    pub channel: ChannelId,
    /// None is the orchestrator.
    pub agent: Option<String>,
    /// The owner's instruction.
    pub prompt: String,
    /// Who says it, for the model.
    pub author: String,
    pub text: String,
    /// The Discord message that it came in, if it did. A second alert with the same is an edit.
    pub message: Option<MessageId>,
    /// Its sender is a bot with an account, which can read the answers. A webhook cannot.
    pub sender_reads_along: bool,
    /// When it was sent.
    pub at: Timestamp,
}

/// Why an alert will not be worked on.
#[derive(Debug, thiserror::Error)]
pub enum AlertError {
    #[error("its source has sent {MAX_ALERTS} alerts in an hour, or has that many waiting")]
    TooMany,
    #[error("it follows {MAX_ANSWERS_IN_A_ROW} answers in a row, so it may be an answer to those")]
    Circling,
    /// The channel has had no conversation yet, and Discord says that it cannot have one.
    #[error(transparent)]
    Unplaced(#[from] PlatformError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Stores the alert as a turn.
pub async fn submit(engine: &Engine, alert: Alert) -> Result<(), AlertError> {
    let place = place_of(engine, alert.channel).await?;
    let sender_reads_along = alert.sender_reads_along;
    let request = request_of(engine, alert, place);
    let came_as_message = request.message.is_some();
    let accept = move |db: &Db| accept(db, &request, sender_reads_along);
    if came_as_message {
        engine.store.write(accept).await?
    } else {
        // Unlike a message, it could not be fetched again after a power cut.
        engine.store.write_durably(accept).await?
    }
}

/// While Discord cannot say where the channel lies, the channel alone must do: monitors speak up
/// when the network is down, and seldom twice.
async fn place_of(engine: &Engine, channel: ChannelId) -> Result<Place, AlertError> {
    let address = Address::Channel(channel);
    let known = engine.store.read(move |db| db.known_place(address)).await?;
    let place = known.unwrap_or(Place::at(address));
    if place.guild.is_some() || !engine.config().gateway.uses_discord {
        return Ok(place);
    }
    let lookup = engine.services.platform.place_of_channel(channel);
    match tokio::time::timeout(LOOKUP_TIME, lookup).await {
        Ok(Err(PlatformError::Temporary(_))) | Err(_) => Ok(place),
        Ok(found) => Ok(found?),
    }
}

fn request_of(engine: &Engine, alert: Alert, place: Place) -> Request {
    let secrets = &engine.config().secrets;
    let prompt = secrets.mask(&alert.prompt);
    let author = secrets.mask(&text::label(&alert.author));
    let said = text::clip(secrets.mask(&alert.text).trim(), MAX_CHARACTERS);
    let words = format!("{prompt}\n\n[Alert from {author}]\n{}", text::quoted(&said));
    let person = Person {
        id: PersonId::Alert,
        name: text::label(&alert.source),
        rank: Rank::Member,
    };
    Request {
        agent: alert.agent,
        message: alert.message,
        at: alert.at,
        limits: Limits {
            dont_ask: true,
            scheduled: true,
            ..Limits::default()
        },
        alert: Some(AlertOrigin {
            prompt,
            received: Timestamp::now(),
        }),
        ..Request::new(person, place, Mode::Background, words)
    }
}

fn accept(
    db: &Db,
    request: &Request,
    sender_reads_along: bool,
) -> store::Result<Result<(), AlertError>> {
    if let Some(message) = request.message {
        if !db.mark_seen(message)? {
            if let Some(waiting) = db.open_turn_for(message)?.filter(|turn| !turn.begun) {
                edits::rewrite(db, &waiting, request.clone())?;
            }
            return Ok(Ok(()));
        }
        if is_circling(db, request, sender_reads_along)? {
            let notice = format!(
                "I have answered {MAX_ANSWERS_IN_A_ROW} alerts in a row here, and they may be \
                 replies to me. I am skipping this one, and any others for up to two minutes."
            );
            db.tell_once(request, Topic::Circle, &notice)?;
            return Ok(Err(AlertError::Circling));
        }
    }
    if is_one_too_many(db, request)? {
        let notice = format!(
            "More alerts are coming from `{}` than I can look into, so I am skipping some.",
            request.person.name
        );
        db.tell_once(request, Topic::Alerts, &notice)?;
        return Ok(Err(AlertError::TooMany));
    }
    let conversation = db.conversation(&request.place)?;
    db.enqueue(conversation, request)?;
    Ok(Ok(()))
}

/// Whether each of the latest answers was soon followed by another message. Skipping one ends a
/// circle, since the other bot then has nothing to answer. A sender that cannot read the answers is
/// suspected only when it repeats itself.
fn is_circling(db: &Db, request: &Request, sender_reads_along: bool) -> store::Result<bool> {
    let mut next_message = request.at;
    let mut in_a_row = 0;
    let mut is_suspect = sender_reads_along;
    for earlier in db.answered_alerts(request, MAX_ANSWERS_IN_A_ROW)? {
        if time::between(earlier.answered, next_message) > ECHO_TIME {
            break;
        }
        in_a_row += 1;
        is_suspect |= earlier.has_same_text;
        next_message = earlier.sent;
    }
    Ok(is_suspect && in_a_row == MAX_ANSWERS_IN_A_ROW)
}

fn is_one_too_many(db: &Db, request: &Request) -> store::Result<bool> {
    let an_hour_ago = time::ago(Duration::from_hours(1));
    if db.count_alerts_since(&request.person.name, an_hour_ago)? >= MAX_ALERTS {
        return Ok(true);
    }
    let mut open = db.open_turns(request.place.address)?;
    open.retain(|turn| turn.request.person == request.person);
    Ok(open.len() >= MAX_ALERTS)
}

/// Holds an alert's turn back while more alerts keep coming.
pub async fn let_burst_end(engine: &Engine, turn: &Turn) -> Result<(), StoreError> {
    if turn.begun || turn.request.alert.is_none() {
        return Ok(());
    }
    let silence = tokio::time::timeout(MAX_BURST_LENGTH, wait_for_silence(engine, turn));
    silence.await.unwrap_or(Ok(()))
}

async fn wait_for_silence(engine: &Engine, turn: &Turn) -> Result<(), StoreError> {
    loop {
        let member = turn.clone();
        let read = engine.store.read(move |db| queue::open_turns(db, &member));
        let alerts = read
            .await?
            .into_iter()
            .filter_map(|turn| turn.request.alert);
        let newest = alerts.map(|alert| alert.received).max().unwrap_or_default();
        let left = BURST_GAP.saturating_sub(time::between(newest, Timestamp::now()));
        if left.is_zero() {
            return Ok(());
        }
        tokio::time::sleep(left).await;
    }
}
