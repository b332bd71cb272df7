//! What becomes of a request when its message is edited or deleted, or its person says stop.
//!
//! Each is stored in one transaction. A turn that is under way hears of it from the store, so the
//! outcome is the same if a crash comes in between.

use jiff::Timestamp;

use super::{queue, withdrawn_files};
use crate::{
    agent,
    domain::{
        identity::{Address, PersonId},
        ids::MessageId,
        message::ToolCall,
        outbox::OutboxItem,
        request::{self, Halt, Mode, Request, Turn},
        run::Run,
        step::{self, Step},
    },
    engine::{Attachment, Engine, intake::attachments},
    store::{self, Db, StoreError},
    tools::ConversationFiles,
};

const WITHDRAWN: &str = "Your waiting messages are withdrawn.";

/// Has the turn that is still to answer the request's message take it as it is now.
pub async fn edit(
    engine: &Engine,
    mut edited: Request,
    attachments: Vec<Attachment>,
) -> Result<(), StoreError> {
    let store = &engine.store;
    let asked = edited.clone();
    let Some(turn) = store.read(move |db| open_turn_for(db, &asked)).await? else {
        return Ok(());
    };
    let config = engine.config();
    let files = ConversationFiles::of(&config.data_dir, turn.conversation);
    edited.text = config.secrets.mask(&edited.text);
    // A turn that has begun takes only the new text, so no message would own a new paste.
    if !turn.begun {
        attachments::save_pastes(&mut edited, &files).await;
    }
    // The person has already been told of those that are skipped.
    let reader = engine.services.library.reader(&config);
    attachments::attach(&mut edited, attachments, &files, &reader).await;

    let running = engine.progress_board.at(turn.request.place.address);
    let progress = running.iter().find(|progress| progress.turn == turn.id);
    let is_held_up = progress.is_none_or(|progress| progress.held || progress.is_waiting());
    let change = store.write(move |db| match open_turn_for(db, &edited)? {
        Some(turn) if turn.begun => correct(db, &turn, edited, is_held_up),
        Some(turn) => rewrite(db, &turn, edited),
        None => Ok(()),
    });
    change.await
}

fn open_turn_for(db: &Db, request: &Request) -> store::Result<Option<Turn>> {
    match request.message {
        Some(message) => db.open_turn_for(message),
        None => Ok(None),
    }
}

/// The turn keeps its place and its rights.
pub fn rewrite(db: &Db, waiting: &Turn, edited: Request) -> store::Result<()> {
    let request = Request {
        person: waiting.request.person.clone(),
        place: waiting.request.place,
        agent: waiting.request.agent.clone(),
        at: waiting.request.at,
        ..edited
    };
    db.rewrite(waiting.id, &request)?;
    withdrawn_files::remove_with_old_text(db, waiting)
}

/// Offers the new text to a turn that has begun. One that is only waiting for a model starts over,
/// so that the old text is never read.
fn correct(db: &Db, turn: &Turn, edited: Request, is_held_up: bool) -> store::Result<()> {
    let messages = request::as_edited(db.parts(turn.id)?);
    let is_known = |one: &Request| one.message == edited.message && one.text == edited.text;
    if turn.request.mode != Mode::Talk
        || messages.iter().any(is_known)
        || !queue::has_room(db, turn)?
    {
        return Ok(());
    }
    let request = &turn.request;
    let correction = Request {
        message: edited.message,
        agent: request.agent.clone(),
        at: Timestamp::now(),
        mentions: edited.mentions,
        shared: edited.shared,
        is_edit: true,
        ..Request::new(
            request.person.clone(),
            request.place,
            Mode::Talk,
            edited.text,
        )
    };
    let id = db.enqueue(turn.conversation, &correction)?;
    db.offer(id, turn.id)?;

    let has_called = match db.own_run(turn.id)? {
        Some(run) => step::has_calls(&db.steps_of(run.id)?),
        None => false,
    };
    if is_held_up && !has_called && db.halt_of(turn.id)?.is_none() {
        db.halt(turn, Halt::Withdrawn)?;
    }
    Ok(())
}

/// Withdraws whatever has come of the message.
pub fn delete(db: &Db, message: MessageId) -> store::Result<()> {
    // A copy that was fetched a moment ago may still be on its way.
    db.mark_seen(message)?;
    for turn in db.delete_message(message)? {
        withdraw(db, &turn)?;
    }
    // Those that are still halting, or were undone before, have not been erased just now.
    for turn in db.turns_with(message)? {
        withdrawn_files::remove_with_turn(db, &turn)?;
    }
    Ok(())
}

fn withdraw(db: &Db, turn: &Turn) -> store::Result<()> {
    if db.is_under_way(turn.id)? {
        db.halt(turn, Halt::Withdrawn)
    } else {
        erase(db, turn)
    }
}

fn erase(db: &Db, turn: &Turn) -> store::Result<()> {
    db.undo(turn)?;
    for background in db.turns_started_by(turn.id)? {
        withdraw(db, &background)?;
    }
    withdrawn_files::remove_with_turn(db, turn)
}

/// Erases a withdrawn turn that has halted. Returns false if it may have changed something. If it
/// cannot have, its other messages are queued again, as if it had never begun.
pub fn roll_back(db: &Db, turn: &Turn, run: &Run) -> store::Result<bool> {
    let is_harmless = !may_have_acted(&db.steps_from_run_down(run.id)?);
    let others = request::as_edited(db.parts(turn.id)?);
    erase(db, turn)?;
    if is_harmless {
        for request in &others {
            db.enqueue(turn.conversation, request)?;
        }
    }
    Ok(is_harmless)
}

fn may_have_acted(steps: &[Step]) -> bool {
    let was_started = |call: &&ToolCall| {
        let call = call.id.clone();
        steps.contains(&Step::Started { call })
    };
    let may_change = |call: &ToolCall| {
        match step::result_of(steps, call).and_then(|result| result.effect) {
            Some(effect) => effect.changes_something(),
            // What a subagent has done is among the steps.
            None => agent::asked_agent(call).is_none(),
        }
    };
    step::calls(steps).filter(was_started).any(may_change)
}

/// Takes a message as `/stop`, if its person has asked for something here that is still open.
/// Returns whether the message has been dealt with.
pub fn stop(
    db: &Db,
    person: PersonId,
    address: Address,
    message: MessageId,
) -> store::Result<bool> {
    if db.was_seen(message)? {
        return Ok(true);
    }
    let mut own = db.open_turns(address)?;
    own.retain(|turn| {
        let request = &turn.request;
        // After downtime, an old message must not stop what was asked after it.
        request.person.id == person && !request.limits.scheduled && request.message < Some(message)
    });
    if own.is_empty() {
        return Ok(false);
    }
    db.mark_seen(message)?;

    let mut has_halted = false;
    for turn in &own {
        if db.is_under_way(turn.id)? {
            db.halt(turn, Halt::Stopped)?;
            has_halted = true;
        }
    }
    if !has_halted && db.withdraw(address, person)? {
        let notice = OutboxItem::Notice {
            text: WITHDRAWN.to_owned(),
            reply_to: Some(message),
        };
        db.post(address, &notice)?;
    }
    Ok(true)
}
