//! One turn, from being taken up to its answer in the outbox.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::{Engine, reports};
use crate::{
    agent::{self, AgentRun},
    config::{Agent, Config},
    domain::{
        identity::{Address, Person, PersonId, Rank},
        ids::{RunId, TurnId},
        outbox::OutboxItem,
        request::{Mode, Request, Turn},
        run::{Outcome, Run, Status},
    },
    store::{self, Db, StoreError},
    util::{text, time},
};

const MAX_CRASHES: u32 = 3;
/// A request that has waited this long has its rights looked up again.
const STALE_RIGHTS: Duration = Duration::from_secs(2);
/// Recall is for what was said, not for whole files.
const MAX_INDEXED: usize = 20_000;

pub struct Active {
    stop: CancellationToken,
    requester: PersonId,
    address: Address,
    root: RunId,
}

pub fn agent<'a>(config: &'a Config, turn: &Turn) -> Result<&'a Arc<Agent>, String> {
    turn.request
        .agent
        .as_deref()
        .map_or(Ok(&config.main), |name| config.agent(name))
}

pub async fn perform(
    engine: &Engine,
    mut turn: Turn,
    merged: Vec<TurnId>,
) -> Result<(), StoreError> {
    let registry = engine.registry();
    let rank = rank_now(engine, &turn.request).await;
    turn.request.person.rank = rank.unwrap_or(Rank::Member);
    let (agent, id, stop) = (
        agent(&registry.config, &turn),
        turn.id,
        CancellationToken::new(),
    );
    let agent_run = AgentRun::of_turn(
        &engine.services,
        &registry,
        &turn,
        agent.as_deref().unwrap_or(&registry.config.main),
    )
    .await?;
    let (requester, address) = (turn.request.person.id, turn.request.place.address);
    engine.active.lock().insert(
        id,
        Active {
            stop: stop.clone(),
            requester,
            address,
            root: agent_run.run.root,
        },
    );
    let result = async {
        let taken = turn.clone();
        engine.store.write(move |db| db.take_up(&taken, &merged)).await?;
        let poisoned = turn.attempts >= MAX_CRASHES && agent_run.run.outcome.is_none();
        let outcome = match agent {
            _ if poisoned => Outcome::new(
                Status::Failed,
                "I crashed three times while working on this, so I have given it up. Try asking in another way.",
            ),
            _ if rank.is_none() => Outcome::new(Status::Failed, "You no longer have access, so I have dropped this."),
            Err(gone) => Outcome::new(Status::Failed, gone),
            Ok(_) => watch_over(engine, &turn, &agent_run, &stop).await?,
        };
        let run = agent_run.run.clone();
        engine.store
            .write(move |db| {
                finish(db, &turn, &run, outcome).and_then(|()| if poisoned { db.undo(&turn) } else { Ok(()) })
            })
            .await
    }
    .await;
    engine.active.lock().remove(&id);
    result.inspect_err(|_| engine.store.write_behind(move |db| db.put_down(id)))
}

/// The requester's rank, lowered if they have lost rights while the request waited.
async fn rank_now(
    engine: &Engine,
    Request {
        person, place, at, ..
    }: &Request,
) -> Option<Rank> {
    let waited = time::between(*at, Timestamp::now()) > STALE_RIGHTS;
    match engine
        .services
        .platform
        .get()
        .zip(person.on_discord())
        .filter(|_| waited)
    {
        Some((platform, user)) => platform
            .rank(user, place)
            .await
            .unwrap_or(Some(person.rank))
            .min(Some(person.rank)),
        None => Some(person.rank),
    }
}

async fn watch_over(
    engine: &Engine,
    turn: &Turn,
    agent_run: &AgentRun,
    stop: &CancellationToken,
) -> Result<Outcome, StoreError> {
    engine.progress_board.open(turn);
    let ended = stop
        .run_until_cancelled(AssertUnwindSafe(Box::pin(agent::answer(agent_run))).catch_unwind())
        .await;
    let streamed = engine.progress_board.close(turn.id);
    match ended {
        Some(Ok(outcome)) => outcome,
        Some(Err(_panic)) => Ok(Outcome::new(
            Status::Failed,
            "I hit a bug while working on this. The owner will find it in the log.",
        )),
        None => Ok(Outcome::new(Status::Cancelled, streamed)),
    }
}

fn finish(db: &Db, turn: &Turn, run: &Run, outcome: Outcome) -> store::Result<()> {
    let request = &turn.request;
    db.end_run(run, &outcome)?;
    let runs = db.runs_of(turn.id)?;
    let Outcome { status, mut text } = runs
        .first()
        .and_then(|run| run.outcome.clone())
        .unwrap_or(outcome);
    let answered = matches!(status, Status::Done | Status::Partial);
    let news = (request.mode != Mode::Talk && status != Status::Cancelled).then(|| {
        format!(
            "[Meanwhile, {} was asked for {}: {}]\n[It {}]\n{text}",
            run.agent,
            request.person.name,
            text::clip(&request.whole_text(), 300),
            if answered { "answered" } else { "failed" }
        )
    });
    if !db.end_turn(turn.id, news.as_deref())? {
        return Ok(());
    }
    if db.is_shared(turn)? {
        // Its answer may repeat what others said, and recall would bring that into a later conversation.
        db.mark_shared(turn.id)?;
    }
    if request.mode != Mode::Background {
        db.index(
            turn,
            &request.person.name,
            &text::clip(&request.whole_text(), MAX_INDEXED),
        )?;
    }
    if answered {
        db.index(turn, "you", &text::clip(&text, MAX_INDEXED))?;
    }
    if status == Status::Failed {
        warn!("Run {} for {} failed: {text}", run.id, request.person.name);
    } else {
        info!(
            "Run {} for {} is {}: {}",
            run.id,
            request.person.name,
            status.as_str(),
            reports::cost(&runs)
        );
    }
    if status == Status::Failed && request.limits.scheduled && request.person.on_discord().is_none()
    {
        let text = format!(
            "The schedule `{}` failed: {}",
            request.person.name,
            std::mem::take(&mut text)
        );
        db.post(
            Address::Owners,
            &OutboxItem::Notice {
                text,
                reply_to: None,
            },
        )?;
    }
    let footer = reports::footer(&runs, &db.steps_of(run.id)?);
    db.reset_notices(request.place.address)?;
    db.post(
        request.place.address,
        &OutboxItem::Answer {
            turn: turn.id,
            run: run.id,
            status,
            text,
            footer,
            reply_to: request.message,
        },
    )
}

impl Engine {
    /// Cancels what is running at an address, or one turn there with its background runs. Returns how many turns.
    ///
    /// A member stops only their own.
    pub fn cancel(&self, person: &Person, address: Address, only: Option<TurnId>) -> usize {
        let active = self.active.lock();
        let tree = only.map(|turn| active.get(&turn).map(|active| active.root));
        let chosen = active.values().filter(|turn| {
            turn.address == address && (person.is_owner() || turn.requester == person.id)
        });
        chosen
            .filter(|turn| tree.is_none_or(|root| root == Some(turn.root)))
            .inspect(|turn| turn.stop.cancel())
            .count()
    }
}
