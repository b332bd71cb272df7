//! Commands that change this conversation.

use jiff::Timestamp;

use super::{CommandResult, Engine, Invocation, Refusal, Reply, info};
use crate::{
    agent::direct_request,
    domain::{
        identity::{Limits, Person, Place},
        request::{Mode, Request, Turn},
    },
    engine::intake,
    model::ModelError,
    store::{self, Db},
    tools::policy::Decision,
};

pub(super) const BUSY: &str = "Too much is waiting just now. Try again in a minute.";
/// The names that take back a choice of model.
const DEFAULT_MODEL: [&str; 2] = ["default", "inherit"];

pub async fn ask(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let wanted = invocation.argument("agent").unwrap_or_default();
    let agent = engine.config().agent(wanted)?.name.clone();
    let prompt = invocation.argument("prompt").unwrap_or_default().to_owned();

    let person = invocation.person.clone();
    let mut request = Request::new(person, invocation.place, Mode::Aside, prompt.clone());
    request.agent = Some(agent.clone());
    // The turn would be refused too, but in public and after its wait.
    if let Decision::Deny(why) = direct_request::decide(&engine.config(), &request) {
        return Err(direct_request::explain(&agent, &why).into());
    }
    match intake::submit(engine, request, Vec::new()).await? {
        Some(_) => Ok(Reply::Asking { agent, prompt }),
        None => Err(BUSY.into()),
    }
}

pub async fn begin(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let place = invocation.place;
    let store = &engine.store;
    store.write(move |db| db.begin_conversation(&place)).await?;
    Ok(Reply::NewConversation)
}

pub async fn stop(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let person = &invocation.person;
    let address = invocation.place.address;
    if engine.active_turns.cancel(person, address, None) > 0 {
        return Ok(Reply::Stopping);
    }

    let id = person.id;
    let withdraw = engine.store.write(move |db| db.withdraw(address, id));
    if withdraw.await? {
        Ok(Reply::Withdrawn)
    } else if person.is_owner() {
        Err("Nothing is running here.".into())
    } else {
        Err("Nothing of yours is running here.".into())
    }
}

pub async fn undo(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let person = invocation.person.clone();
    let place = invocation.place;
    engine.registry().decisions.forget();
    let undo = engine.store.write(move |db| {
        let turn = match last_turn(db, &person, &place)? {
            LastTurn::Undoable(turn) => turn,
            LastTurn::Refused(why) => return Ok(Some(why)),
        };
        db.undo(&turn)?;
        Ok(None)
    });
    match undo.await? {
        None => Ok(Reply::Undone),
        Some(refusal) => Err(refusal.into()),
    }
}

pub async fn retry(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let person = invocation.person.clone();
    let place = invocation.place;
    engine.registry().decisions.forget();
    let retry = engine.store.write(move |db| {
        let turn = match last_turn(db, &person, &place)? {
            LastTurn::Undoable(turn) => turn,
            LastTurn::Refused(why) => return Ok(Some(why)),
        };
        let mut request = Request {
            at: Timestamp::now(),
            limits: Limits::default(),
            ..turn.request.clone()
        };
        if intake::admit(db, &request)?.is_none() {
            return Ok(Some(BUSY));
        }
        db.undo(&turn)?;
        // Whoever asks again may have lost rights since.
        request.person.rank = request.person.rank.min(person.rank);
        db.enqueue(turn.conversation, &request)?;
        Ok(None)
    });
    match retry.await? {
        None => Ok(Reply::Retrying),
        Some(refusal) => Err(refusal.into()),
    }
}

/// The turn that a person may take back, or why there is none.
pub(super) enum LastTurn {
    Undoable(Box<Turn>),
    Refused(&'static str),
}

pub(super) fn last_turn(db: &Db, person: &Person, place: &Place) -> store::Result<LastTurn> {
    let is_in_line = |turn: &Turn| turn.request.mode != Mode::Background;
    if db.open_turns(place.address)?.iter().any(is_in_line) {
        let why = "I am still working here. Wait for the answer, or use /stop first.";
        return Ok(LastTurn::Refused(why));
    }
    let conversation = db.conversation(place)?;
    let Some(turn) = db.last_turn(conversation)? else {
        return Ok(LastTurn::Refused("There is nothing to go back to."));
    };
    if !person.is_owner() && turn.request.person.id != person.id {
        return Ok(LastTurn::Refused("The last request was someone else's."));
    }
    Ok(LastTurn::Undoable(Box::new(turn)))
}

pub async fn model(engine: &Engine, invocation: &Invocation) -> CommandResult {
    if let Some(name) = invocation.argument("name") {
        choose_model(engine, invocation.place, name).await?;
    }
    let model = info::model_at(engine, invocation.place).await?;
    Ok(Reply::Model(model.name))
}

async fn choose_model(engine: &Engine, place: Place, name: &str) -> Result<(), Refusal> {
    let chosen = if DEFAULT_MODEL.contains(&name) {
        None
    } else {
        Some(name.to_owned())
    };
    let config = engine.config();
    let model = config.model_of(&config.main, chosen.as_deref());
    let host = engine.services.hosts.of(&model);
    if let Err(missing @ ModelError::Missing(_)) = host.abilities(&model).await
        && !model.auto_pull
    {
        return Err(missing.to_string().into());
    }
    engine
        .store
        .write(move |db| db.choose_model(&place, chosen.as_deref()))
        .await?;
    Ok(())
}
