//! One conversation's turns: people's in order, background work beside them, and tidying when all is quiet.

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
        request::{Mode, Turn},
    },
    store::StoreError,
};

const AFTER_STORE_FAILURE: Duration = Duration::from_secs(10);
/// Long enough for a message that is already on its way to come first.
const QUIET: Duration = Duration::from_millis(300);

pub async fn work(engine: Arc<Engine>, address: Address, wake_up: Arc<Notify>) {
    let (mut running, mut modes, mut last_talk) = (FuturesUnordered::new(), HashMap::new(), None);
    loop {
        let open = match engine.store.read(move |db| db.open_turns(address)).await {
            Ok(open) => open,
            Err(error) => {
                wait_out(&engine, error).await;
                continue;
            }
        };
        for (turn, merged) in startable(open, &modes) {
            modes.insert(turn.id, turn.request.mode);
            let engine = &engine;
            running.push(async move {
                if let Err(error) = turn::perform(engine, turn.clone(), merged).await {
                    wait_out(engine, error).await;
                }
                turn
            });
        }
        tokio::select! {
            ended = running.next() => match ended {
                Some(turn) if modes.remove(&turn.id) == Some(Mode::Talk) => last_talk = Some(turn),
                Some(_) => {}
                None => break,
            },
            () = wake_up.notified() => {}
        }
    }
    if let Some(turn) = last_talk {
        tokio::select! {
            () = tidy(&engine, &turn) => {}
            () = wake_up.notified() => wake_up.notify_one(),
        }
    }
}

/// The turn stays open, and is taken up again.
async fn wait_out(engine: &Engine, failure: StoreError) {
    error!("{failure}");
    engine.store_failure.send_replace(Some(failure));
    tokio::time::sleep(AFTER_STORE_FAILURE).await;
    engine.store_failure.send_replace(None);
}

/// All background turns, and the next in line if none is running, with the messages that merge into it.
fn startable(open: Vec<Turn>, running: &HashMap<TurnId, Mode>) -> Vec<(Turn, Vec<TurnId>)> {
    let waiting = open
        .into_iter()
        .filter(|turn| !running.contains_key(&turn.id));
    let (background, line): (Vec<_>, Vec<_>) =
        waiting.partition(|turn| turn.request.mode == Mode::Background);
    let mut line = line.into_iter();
    let next = line
        .next()
        .filter(|_| running.values().all(|mode| *mode == Mode::Background))
        .map(|mut first| {
            let mut merged = Vec::new();
            for Turn {
                id,
                request,
                conversation,
                ..
            } in line
            {
                let own = &mut first.request;
                let alike = (&own.person, &own.agent, own.mode, first.conversation)
                    == (&request.person, &request.agent, request.mode, conversation);
                if first.begun || !alike || own.mode != Mode::Talk {
                    break;
                }
                own.text = format!("{}\n{}", own.text, request.text);
                own.attached.push_str(&request.attached);
                own.files.extend(request.files);
                own.images.extend(request.images);
                own.message = request.message.or(own.message);
                own.shared |= request.shared;
                merged.push(id);
            }
            (first, merged)
        });
    next.into_iter()
        .chain(background.into_iter().map(|turn| (turn, Vec::new())))
        .collect()
}

async fn tidy(engine: &Engine, turn: &Turn) {
    tokio::time::sleep(QUIET).await;
    let (registry, conversation) = (engine.registry(), turn.conversation);
    let tidied = async {
        let stands = engine
            .store
            .read(move |db| db.last_turn(conversation))
            .await?
            .is_some_and(|last| last.id == turn.id);
        match turn::agent(&registry.config, turn) {
            Ok(agent) if stands => {
                agent::tidy(AgentRun::of_turn(&engine.services, &registry, turn, agent).await?)
                    .await
            }
            _ => Ok(()),
        }
    };
    if let Err(error) = tidied.await {
        debug!("Summarising is left for the next turn: {error}");
    }
}
