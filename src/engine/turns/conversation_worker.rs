//! One conversation's turns: people's in order, background work beside them, and tidying when all
//! is quiet.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::sync::Notify;
use tracing::{debug, error};

use super::{
    queue::{self, Line},
    turn,
};
use crate::{
    agent::{self, AgentRun},
    domain::{
        identity::{Address, FrontEnd},
        request::{Mode, Turn},
    },
    engine::Engine,
    store::StoreError,
};

const AFTER_STORE_FAILURE: Duration = Duration::from_secs(10);
/// Long enough for a message that is already on its way to come first.
const QUIET: Duration = Duration::from_millis(300);

/// Works until the address has no open turn. `wake_up` tells of a new one.
pub async fn work(engine: Arc<Engine>, address: Address, wake_up: Arc<Notify>) {
    let mut running = FuturesUnordered::new();
    let mut under_way = HashMap::new();
    let mut last_talk = None;
    loop {
        let read = engine.store.read(move |db| queue::standing(db, address));
        let (open, parked) = match read.await {
            Ok(found) => found,
            Err(error) => {
                wait_out(&engine, error).await;
                continue;
            }
        };
        let at_work = under_way.iter().filter(|(id, _)| !parked.contains(*id));
        let mut busy_lines: HashSet<Line> = at_work.map(|(_, line)| Line::clone(line)).collect();
        for turn in open {
            let line = Line::of(&turn);
            // Several may have begun, if some were waiting for their people.
            let may_go = parked.contains(&turn.id) || busy_lines.insert(line.clone()) || turn.begun;
            if may_go && under_way.insert(turn.id, line).is_none() {
                running.push(perform(&engine, turn));
            }
        }

        let ended = tokio::select! {
            ended = running.next() => ended,
            () = wake_up.notified() => continue,
        };
        let Some(turn) = ended else {
            break;
        };
        under_way.remove(&turn.id);
        // An HTTP request's conversation has no next turn to tidy for.
        if turn.request.mode == Mode::Talk && address.front_end() != FrontEnd::Http {
            last_talk = Some(turn);
        }
    }

    if let Some(turn) = last_talk {
        tokio::select! {
            () = tidy_when_quiet(&engine, &turn) => {}
            // The wake-up is passed on, so that the worker starts again.
            () = wake_up.notified() => wake_up.notify_one(),
        }
    }
}

async fn perform(engine: &Engine, turn: Turn) -> Turn {
    if let Err(error) = turn::perform(engine, turn.clone()).await {
        wait_out(engine, error).await;
    }
    turn
}

/// The turn stays open, and is taken up again.
async fn wait_out(engine: &Engine, failure: StoreError) {
    error!("{failure}");
    engine.store_failure.send_replace(Some(failure));
    tokio::time::sleep(AFTER_STORE_FAILURE).await;
    engine.store_failure.send_replace(None);
}

async fn tidy_when_quiet(engine: &Engine, turn: &Turn) {
    tokio::time::sleep(QUIET).await;
    let agent_run = match run_to_tidy(engine, turn).await {
        Ok(Some(agent_run)) => agent_run,
        Ok(None) => return,
        Err(error) => return debug!("Summarising is left for the next turn: {error}"),
    };
    if let Err(error) = agent::tidy(agent_run).await {
        debug!("Summarising is left for the next turn: {error}");
    }
}

/// None if the turn has been undone or followed by another, or its agent is gone.
async fn run_to_tidy(engine: &Engine, turn: &Turn) -> Result<Option<AgentRun>, StoreError> {
    let registry = engine.registry();
    let conversation = turn.conversation;
    let store = &engine.store;
    let last = store.read(move |db| db.last_turn(conversation)).await?;
    if last.is_none_or(|last| last.id != turn.id) {
        return Ok(None);
    }
    let Ok(agent) = turn::agent(&registry.config, turn) else {
        return Ok(None);
    };
    let agent_run = AgentRun::of_turn(&engine.services, &registry, turn, &agent).await?;
    Ok(Some(agent_run))
}
