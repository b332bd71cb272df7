//! `/teach` and `/lessons`: an owner says who should have had a message.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    CommandResult, Engine, Invocation, Refusal, Reply,
    conversation::{BUSY, LastTurn, last_turn},
};
use crate::{
    agent::direct_request,
    config::Config,
    domain::{
        identity::{Limits, Person, Place},
        lesson::{self, Lesson},
        request::{Mode, Request},
    },
    engine::intake,
    store::{self, Db},
    tools::policy::Decision,
};

const ONLY_OWNERS: &str = "Only an owner can change what was taught.";

pub(super) async fn run_teach(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let wanted = invocation.argument("agent").unwrap_or_default();
    let lesson = teach(engine, &invocation.person, invocation.place, wanted).await?;
    Ok(Reply::Taught(lesson))
}

pub(super) async fn run_list(engine: &Engine, invocation: &Invocation) -> CommandResult {
    if let Some(which) = invocation.argument("forget") {
        let id = which.trim_start_matches('#').parse();
        let id = id.map_err(|_| "Give a number from /lessons.")?;
        forget(engine, &invocation.person, id).await?;
        return Ok(Reply::LessonForgotten);
    }
    let place = invocation.place;
    let lessons = engine.store.read(move |db| db.taught_for(&place)).await?;
    Ok(Reply::Lessons(lessons))
}

/// Keeps the place's last message as a lesson, and has it answered again.
pub async fn teach(
    engine: &Engine,
    teacher: &Person,
    place: Place,
    wanted: &str,
) -> Result<Lesson, Refusal> {
    if !teacher.is_owner() {
        return Err(ONLY_OWNERS.into());
    }
    let config = engine.config();
    let agent = subagent(&config, wanted)?;
    let teacher = teacher.clone();
    engine.registry().decisions.forget();
    let taught = engine
        .store
        .write(move |db| learn(db, &config, &teacher, &place, agent.as_deref()));
    taught.await?
}

/// None is chat.
fn subagent(config: &Config, wanted: &str) -> Result<Option<String>, String> {
    match config.agent(wanted) {
        Ok(agent) if Arc::ptr_eq(agent, &config.main) => Ok(None),
        Ok(agent) => Ok(Some(agent.name.clone())),
        Err(_) if wanted.eq_ignore_ascii_case(lesson::CHAT) => Ok(None),
        Err(unknown) => Err(unknown),
    }
}

/// The new turn has the rights of the person who asked, not the teacher's.
fn learn(
    db: &Db,
    config: &Config,
    teacher: &Person,
    place: &Place,
    agent: Option<&str>,
) -> store::Result<Result<Lesson, Refusal>> {
    let turn = match last_turn(db, teacher, place)? {
        LastTurn::Undoable(turn) => turn,
        LastTurn::Refused(why) => return Ok(Err(why.into())),
    };
    let words = Lesson::words_of(&config.secrets.mask(&turn.request.text));
    if words.is_empty() {
        return Ok(Err("The last message has no words to learn from.".into()));
    }
    let mut request = Request {
        at: Timestamp::now(),
        limits: Limits::default(),
        mode: Mode::Talk,
        agent: config.gateway.rules(place).agent,
        ..turn.request.clone()
    };
    if let Some(agent) = agent {
        request.mode = Mode::Aside;
        request.agent = Some(agent.to_owned());
        if let Decision::Deny(why) = direct_request::decide(config, &request) {
            return Ok(Err(direct_request::explain(agent, &why).into()));
        }
    }
    if intake::admit(db, &request)?.is_none() {
        return Ok(Err(BUSY.into()));
    }
    db.undo(&turn)?;
    db.enqueue(turn.conversation, &request)?;
    db.add_lesson(&request, &words, agent).map(Ok)
}

pub async fn forget(engine: &Engine, person: &Person, id: i64) -> Result<(), Refusal> {
    if !person.is_owner() {
        return Err(ONLY_OWNERS.into());
    }
    engine.registry().decisions.forget();
    if engine.store.write(move |db| db.forget_lesson(id)).await? {
        Ok(())
    } else {
        Err(format!("There is no lesson #{id}.").into())
    }
}
