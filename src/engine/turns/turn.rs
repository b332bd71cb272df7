//! One turn, from being taken up to its outcome.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, info_span};

use super::{queue, turn_end};
use crate::{
    agent::{self, AgentRun},
    config::{Agent, Config},
    domain::{
        identity::Rank,
        platform::Platform,
        request::{Mode, Request, Turn},
        run::{Outcome, Status},
    },
    engine::{Engine, access::before_login::BeforeLogin, intake::alerts},
    store::{self, Db, StoreError},
    util::{text, time},
};

const MAX_CRASHES: u32 = 3;
/// A request that has waited this long has its rights looked up again.
const STALE_RIGHTS: Duration = Duration::from_secs(2);
/// How long after the start a resumed turn waits to hear whether its message still stands.
const CHECK_TIME: Duration = Duration::from_secs(5);

const GIVEN_UP: &str = "I crashed three times while working on this, so I have given it up. Try \
                        asking in another way.";
pub const ACCESS_LOST: &str = "You no longer have access, so I have dropped this.";
const PANICKED: &str = "I hit a bug while working on this. The owner will find it in the log.";

/// The agent that the turn is for, which a reload may have removed. In its own channel, a subagent
/// has the conversation tools.
pub fn agent(config: &Config, turn: &Turn) -> Result<Arc<Agent>, String> {
    let request = &turn.request;
    let Some(name) = &request.agent else {
        return Ok(config.main.clone());
    };
    let agent = config.agent(name)?;
    let is_its_channel = config.gateway.rules(&request.place).agent == request.agent;
    if is_its_channel && request.chain.is_empty() {
        Ok(Arc::new(agent.with_conversation_tools()))
    } else {
        Ok(agent.clone())
    }
}

/// Works on a turn until its answer is in the outbox. After an error the turn is still open.
pub async fn perform(engine: &Engine, turn: Turn) -> Result<(), StoreError> {
    let person = text::label(&turn.request.person.name);
    let span = info_span!("turn", id = %turn.id, %person);
    take_up_and_run(engine, turn).instrument(span).await
}

async fn take_up_and_run(engine: &Engine, chosen: Turn) -> Result<(), StoreError> {
    alerts::let_burst_end(engine, &chosen).await?;
    wait_for_check(engine, &chosen.request).await;
    let rank = rank_now(engine, &chosen.request).await;
    let taken = engine.store.write(move |db| take_up(db, &chosen, rank));
    let Some(turn) = taken.await? else {
        return Ok(());
    };

    let id = turn.id;
    let result = run_and_finish(engine, turn, rank.is_some()).await;
    engine.active_turns.remove(id);
    if result.is_err() {
        engine.store.write_behind(move |db| db.put_down(id));
    }
    result
}

/// A message may have been edited or deleted while no process was listening.
async fn wait_for_check(engine: &Engine, request: &Request) {
    let uptime = engine.started.elapsed();
    let is_from_before = time::between(request.at, Timestamp::now()) > uptime;
    if is_from_before && request.mode == Mode::Talk && request.message.is_some() {
        let patience = CHECK_TIME.saturating_sub(uptime);
        let _ = tokio::time::timeout(patience, engine.messages_checked.wait()).await;
    }
}

/// None if the turn has been withdrawn since it was chosen.
fn take_up(db: &Db, chosen: &Turn, rank: Option<Rank>) -> store::Result<Option<Turn>> {
    let Some(mut turn) = queue::gather(db, chosen)? else {
        return Ok(None);
    };
    turn.request.person.rank = rank.unwrap_or(Rank::Member);
    db.take_up(&turn)?;
    Ok(Some(turn))
}

/// The requester's rank, lowered if they have lost rights while the request waited. If only the
/// platform can tell, this waits for the login.
async fn rank_now(engine: &Engine, request: &Request) -> Option<Rank> {
    if engine.config().http.has_dropped(&request.person) {
        return None;
    }
    let rank_then = Some(request.person.rank);
    let Some(user) = request.person.on_discord() else {
        return rank_then;
    };
    let is_stale = time::between(request.at, Timestamp::now()) > STALE_RIGHTS;
    if !is_stale || !engine.services.is_bot() {
        return rank_then;
    }

    let platform = &engine.services.platform;
    if platform.attached().is_none()
        && let Ok(rank) = BeforeLogin(engine).rank(user, &request.place).await
    {
        return rank.min(rank_then);
    }
    match platform.rank(user, &request.place).await {
        Ok(rank) => rank.min(rank_then),
        Err(_) => rank_then,
    }
}

async fn run_and_finish(engine: &Engine, turn: Turn, has_access: bool) -> Result<(), StoreError> {
    let registry = engine.registry();
    let library = &engine.services.library;
    library.notice_new_folders(&registry.config).await;
    let wanted_agent = agent(&registry.config, &turn);
    // Even a turn that is refused needs a run, to record why.
    let agent = wanted_agent.as_ref().unwrap_or(&registry.config.main);
    let agent_run = AgentRun::of_turn(&engine.services, &registry, &turn, agent).await?;
    let refusal = if has_access {
        wanted_agent.err()
    } else {
        Some(ACCESS_LOST.to_owned())
    };
    let stop = engine.active_turns.add(&turn, agent_run.run.root);

    let keeps_crashing = turn.attempts >= MAX_CRASHES && agent_run.run.outcome.is_none();
    let outcome = if keeps_crashing {
        Outcome::new(Status::Failed, GIVEN_UP)
    } else if let Some(refusal) = refusal {
        Outcome::new(Status::Failed, refusal)
    } else {
        run_agent(engine, &turn, &agent_run, &stop).await?
    };

    let run = agent_run.run.clone();
    let counters = &engine.services.counters;
    counters.count_turn(&run.agent, outcome.status);
    let finish = engine.store.write(move |db| {
        turn_end::finish(db, turn.id, &run, outcome)?;
        if keeps_crashing {
            // In the history, it could crash the next turn too.
            db.undo(&turn)?;
        }
        Ok(())
    });
    finish.await
}

/// Runs the agent until it ends, panics or is stopped.
async fn run_agent(
    engine: &Engine,
    turn: &Turn,
    agent_run: &AgentRun,
    stop: &CancellationToken,
) -> Result<Outcome, StoreError> {
    engine.progress_board.open(turn);
    let work = AssertUnwindSafe(Box::pin(agent::run_turn(agent_run))).catch_unwind();
    let id = turn.id;
    let ended = tokio::select! {
        // First, so that a turn that was halted before a crash does nothing more.
        biased;
        halt = engine.store.until(move |db| db.halt_of(id)) => halt.map(|_| None),
        ended = stop.run_until_cancelled(work) => Ok(ended),
    };
    let streamed = engine.progress_board.close(turn.id);
    match ended? {
        Some(Ok(outcome)) => outcome,
        Some(Err(_panic)) => Ok(Outcome::new(Status::Failed, PANICKED)),
        None => Ok(Outcome::new(Status::Cancelled, streamed)),
    }
}
