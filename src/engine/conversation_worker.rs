//! One conversation's turns: people's in order, background work beside them, and tidying when all
//! is quiet.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::sync::Notify;
use tracing::{debug, error};

use super::{Engine, turn};
use crate::{
    agent::{self, AgentRun},
    domain::{
        identity::Address,
        ids::TurnId,
        request::{Mode, Request, Turn},
    },
    store::StoreError,
};

const AFTER_STORE_FAILURE: Duration = Duration::from_secs(10);
/// Long enough for a message that is already on its way to come first.
const QUIET: Duration = Duration::from_millis(300);

/// A turn that can begin, and the later turns whose messages have been added to its request.
struct Startable {
    turn: Turn,
    merged: Vec<TurnId>,
}

/// Works until the address has no open turn. `wake_up` tells of a new one.
pub async fn work(engine: Arc<Engine>, address: Address, wake_up: Arc<Notify>) {
    let mut running = FuturesUnordered::new();
    let mut running_modes = HashMap::new();
    let mut last_talk = None;
    loop {
        let open = match engine.store.read(move |db| db.open_turns(address)).await {
            Ok(open) => open,
            Err(error) => {
                wait_out(&engine, error).await;
                continue;
            }
        };
        for next in startable(open, &running_modes) {
            running_modes.insert(next.turn.id, next.turn.request.mode);
            running.push(perform(&engine, next));
        }

        let ended = tokio::select! {
            ended = running.next() => ended,
            () = wake_up.notified() => continue,
        };
        let Some(turn) = ended else {
            break;
        };
        running_modes.remove(&turn.id);
        if turn.request.mode == Mode::Talk {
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

async fn perform(engine: &Engine, Startable { turn, merged }: Startable) -> Turn {
    if let Err(error) = turn::perform(engine, turn.clone(), merged).await {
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

/// The next turn in line if none from the line is running, and all background turns.
fn startable(open: Vec<Turn>, running: &HashMap<TurnId, Mode>) -> Vec<Startable> {
    let (background, line): (Vec<_>, Vec<_>) = open
        .into_iter()
        .filter(|turn| !running.contains_key(&turn.id))
        .partition(|turn| turn.request.mode == Mode::Background);

    let mut startable = Vec::new();
    if running.values().all(|mode| *mode == Mode::Background) {
        startable.extend(next_in_line(line));
    }
    for turn in background {
        let merged = Vec::new();
        startable.push(Startable { turn, merged });
    }
    startable
}

/// The first turn, with the messages that the same person sent straight after it.
fn next_in_line(line: Vec<Turn>) -> Option<Startable> {
    let mut line = line.into_iter();
    let mut turn = line.next()?;
    let mut merged = Vec::new();
    for later in line {
        if !can_merge(&turn, &later) {
            break;
        }
        merged.push(later.id);
        merge(&mut turn.request, later.request);
    }
    Some(Startable { turn, merged })
}

fn can_merge(first: &Turn, later: &Turn) -> bool {
    !first.begun
        && first.conversation == later.conversation
        && first.request.mode == Mode::Talk
        && later.request.mode == Mode::Talk
        && first.request.person == later.request.person
        && first.request.agent == later.request.agent
}

fn merge(first: &mut Request, later: Request) {
    first.text.push('\n');
    first.text.push_str(&later.text);
    first.attached.push_str(&later.attached);
    first.files.extend(later.files);
    first.images.extend(later.images);
    first.message = later.message.or(first.message);
    first.shared |= later.shared;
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
    let agent_run = AgentRun::of_turn(&engine.services, &registry, turn, agent).await?;
    Ok(Some(agent_run))
}
