//! What an owner can do from outside any conversation, as in the console.

use std::sync::Arc;

use tracing::error;

use super::{
    DecideError, Engine, access,
    commands::{self, Invocation, Refusal, lessons},
    intake::{self, local},
    upkeep::{pause, reload},
};
use crate::{
    domain::{
        approval::Verdict,
        asking::Resolution,
        identity::{Address, FrontEnd, Person},
        ids::{ApprovalId, QuestionId, TurnId},
        request::{Halt, Request, Turn},
        schedule::Schedule,
    },
    store::{self, Db, StoreError},
    util::time,
};

const HAS_ENDED: &str = "That request has already ended.";
const IS_A_TERMINALS: &str = "That request belongs to a terminal. Deal with it there.";
const NOT_THE_LAST: &str = "Only the latest request of a conversation can be asked again.";

/// One thing that an owner wants done.
pub enum OwnerAction {
    Decide(ApprovalId, Verdict),
    /// Answers an agent's question, whoever was asked.
    Answer(QuestionId, Choice),
    Stop(TurnId),
    Retry(TurnId),
    /// Says who should have had the turn's message: a subagent, or `chat`.
    Teach(TurnId, String),
    ForgetLesson(i64),
    CancelSchedule(i64),
    RestartServer {
        owner: String,
        name: String,
    },
    Reload,
    /// For a length such as `2h`, or else until it is resumed.
    Pause(Option<String>),
    Resume,
    /// Sends a message in a fresh conversation. Its answer is only recorded.
    Try {
        agent: Option<String>,
        text: String,
    },
}

/// An answer to an agent's question.
pub enum Choice {
    /// The option at this position.
    Offered(usize),
    Words(String),
}

/// Returns the turn that the action has started, if it has.
pub async fn act(engine: &Arc<Engine>, action: OwnerAction) -> Result<Option<TurnId>, Refusal> {
    match action {
        OwnerAction::Decide(id, verdict) => decide(engine, id, verdict).await?,
        OwnerAction::Answer(id, choice) => answer(engine, id, choice).await?,
        OwnerAction::Stop(turn) => stop(engine, turn).await?,
        OwnerAction::Retry(turn) => return ask_again(engine, turn, None).await,
        OwnerAction::Teach(turn, agent) => return ask_again(engine, turn, Some(&agent)).await,
        OwnerAction::ForgetLesson(id) => lessons::forget(engine, &owner(), id).await?,
        OwnerAction::CancelSchedule(id) => cancel_schedule(engine, id).await?,
        OwnerAction::RestartServer { owner, name } => restart_server(engine, &owner, &name)?,
        OwnerAction::Reload => {
            let failed = |problems| format!("The old settings stay, because of this:\n{problems}");
            reload::reload(engine).await.map_err(failed)?;
        }
        OwnerAction::Pause(length) => {
            let length = length.as_deref().map(time::duration).transpose()?;
            let hosts = &engine.services.hosts;
            pause::pause(&engine.store, hosts, &engine.config(), length).await?;
        }
        OwnerAction::Resume => {
            pause::resume(&engine.store).await?;
        }
        OwnerAction::Try { agent, text } => {
            return try_message(engine, agent.as_deref(), &text).await;
        }
    }
    Ok(None)
}

fn owner() -> Person {
    Person::local("console")
}

/// Whether the request came from [`OwnerAction::Try`].
pub fn is_tried(request: &Request) -> bool {
    request.place.address.front_end() == FrontEnd::Terminal && request.person == owner()
}

/// Whether asking again would give an answer that somebody sees.
pub fn can_be_retried(request: &Request) -> bool {
    request.place.address.front_end() == FrontEnd::Discord || is_tried(request)
}

/// The open turn, unless another process works on it. This one would take it up too if it changed.
async fn own_open_turn(engine: &Engine, id: TurnId) -> Result<Turn, Refusal> {
    let open = engine.store.read(move |db| db.open_turn(id)).await?;
    let turn = open.ok_or(HAS_ENDED)?;
    if turn.request.place.address.front_end() == FrontEnd::Terminal && !is_tried(&turn.request) {
        return Err(IS_A_TERMINALS.into());
    }
    Ok(turn)
}

async fn decide(engine: &Engine, id: ApprovalId, verdict: Verdict) -> Result<(), Refusal> {
    let turn = engine.store.read(move |db| db.turn_of_approval(id)).await?;
    own_open_turn(engine, turn.ok_or(HAS_ENDED)?).await?;
    let decided = access::decide(&engine.store, &owner(), id, verdict).await;
    decided.map_err(|error| error.to_string().into())
}

async fn answer(engine: &Engine, id: QuestionId, choice: Choice) -> Result<(), Refusal> {
    let store = &engine.store;
    let turn = store.read(move |db| db.turn_of_question(id)).await?;
    own_open_turn(engine, turn.ok_or(HAS_ENDED)?).await?;
    let question = store.read(move |db| db.unresolved(id)).await?;
    let question = question.ok_or_else(|| DecideError::AlreadyDecided.to_string())?;
    let words = match choice {
        Choice::Offered(position) => question.options.get(position).cloned().unwrap_or_default(),
        Choice::Words(words) => engine.config().secrets.mask(words.trim()),
    };
    if words.is_empty() {
        return Err("Pick an option, or write an answer.".into());
    }
    let resolution = Resolution::Answered(words);
    Ok(store.write(move |db| db.resolve(id, resolution)).await?)
}

async fn stop(engine: &Engine, id: TurnId) -> Result<(), Refusal> {
    let address = own_open_turn(engine, id).await?.request.place.address;
    if engine.active_turns.cancel(&owner(), address, Some(id)) > 0 {
        return Ok(());
    }
    let withdraw = engine.store.write(move |db| match db.open_turn(id)? {
        Some(turn) if db.is_under_way(id)? => db.halt(&turn, Halt::Stopped),
        Some(turn) => db.undo(&turn),
        None => Ok(()),
    });
    Ok(withdraw.await?)
}

/// As `/retry` does, or with a handler `/teach`. The request keeps its person's rights.
async fn ask_again(
    engine: &Arc<Engine>,
    id: TurnId,
    handler: Option<&str>,
) -> Result<Option<TurnId>, Refusal> {
    let store = &engine.store;
    let last = store.read(move |db| db.turn_if_last(id)).await?;
    let request = last.ok_or(NOT_THE_LAST)?.request;
    if !can_be_retried(&request) {
        return Err("Nobody waits for that answer any more. Ask again where it was asked.".into());
    }
    if let Some(handler) = handler {
        lessons::teach(engine, &owner(), request.place, handler).await?;
    } else {
        let retry = Invocation::parse("retry", owner(), request.place)?;
        commands::run(engine, &retry).await?;
    }

    let address = request.place.address;
    if is_tried(&request) {
        empty_outbox(engine, address);
    }
    Ok(store.read(move |db| db.newest_turn_beside(id)).await?)
}

async fn cancel_schedule(engine: &Engine, id: i64) -> Result<(), Refusal> {
    let cancel = engine.store.write(move |db| {
        let found = db.schedules()?.into_iter().find(|stored| stored.id == id);
        Ok(match found.map(|stored| stored.schedule) {
            Some(Schedule::Chat { .. }) => Ok(db.reschedule(id, None)?),
            Some(Schedule::File { .. }) => {
                Err("That one is a file. Set `enabled: false` in it, and reload.")
            }
            None => Err("That schedule has already ended."),
        })
    });
    cancel.await??;
    Ok(())
}

fn restart_server(engine: &Engine, owner: &str, name: &str) -> Result<(), Refusal> {
    let registry = engine.registry();
    let mut servers = registry.servers().into_iter();
    let server = servers.find(|it| it.settings.owner == owner && it.settings.name == name);
    server
        .ok_or("The settings no longer have that server.")?
        .restart();
    Ok(())
}

async fn try_message(
    engine: &Arc<Engine>,
    agent: Option<&str>,
    text: &str,
) -> Result<Option<TurnId>, Refusal> {
    let mut request = local::request(&engine.config(), agent, text)?;
    request.person = owner();
    let address = request.place.address;
    let turn = intake::submit(engine, request, Vec::new()).await?;
    empty_outbox(engine, address);
    Ok(turn)
}

/// Goes on with the messages that were being tried when the last process ended.
pub async fn resume_tried(engine: &Arc<Engine>) -> Result<(), StoreError> {
    for address in engine.store.read(addresses_of_tried).await? {
        engine.wake(address);
        empty_outbox(engine, address);
    }
    Ok(())
}

fn addresses_of_tried(db: &Db) -> store::Result<Vec<Address>> {
    let mut addresses = Vec::new();
    for address in db.busy_addresses()? {
        let open = db.open_turns_with_jobs(address, 0)?;
        if open.iter().any(|turn| is_tried(&turn.request)) {
            addresses.push(address);
        }
    }
    Ok(addresses)
}

/// The owner reads the record, so nothing is delivered.
fn empty_outbox(engine: &Arc<Engine>, address: Address) {
    let own = engine.clone();
    engine.tasks.spawn(async move {
        loop {
            match local::take_outbox_item(&own, address, true).await {
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(failure) => break error!("{failure}"),
            }
        }
    });
}
