//! Commands that only look. A member sees only this conversation.

use std::time::Duration;

use super::{COMMANDS, CommandResult, Diagnostics, Engine, Invocation, Reply, StatusReport};
use crate::{
    config::Model, domain::identity::Place, engine::insight::transcript::Transcript,
    store::StoreError, util::time,
};

const USAGE_PERIOD: Duration = Duration::from_hours(7 * 24);

pub fn help(invocation: &Invocation) -> Reply {
    let is_owner = invocation.person.is_owner();
    let usable = COMMANDS
        .iter()
        .filter(|command| is_owner || !command.owners_only);
    Reply::Help(usable.collect())
}

/// The model that answers in a place's conversation.
pub async fn model_at(engine: &Engine, place: Place) -> Result<Model, StoreError> {
    let config = engine.config();
    let chosen = engine.store.write(move |db| {
        let conversation = db.conversation(&place)?;
        db.chosen_model(conversation)
    });
    let chosen = chosen.await?;
    let agent = match config.gateway.rules(&place).agent {
        Some(name) => config.agent(&name).unwrap_or(&config.main),
        None => &config.main,
    };
    Ok(config.model_of(agent, chosen.as_deref()))
}

pub async fn status(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let address = invocation.place.address;
    let model = model_at(engine, invocation.place).await?;
    let pause = engine.store.read(|db| db.pause()).await?;
    let open_requests = engine.store.read(move |db| db.count_open(address)).await?;
    let diagnostics = if invocation.person.is_owner() {
        Some(diagnostics(engine, &model))
    } else {
        None
    };
    Ok(Reply::Status(Box::new(StatusReport {
        model: model.name,
        window: model.window,
        open_requests,
        pause,
        zone: engine.config().zone.clone(),
        diagnostics,
        running: engine.progress_board.at(address),
    })))
}

fn diagnostics(engine: &Engine, model: &Model) -> Diagnostics {
    let load = engine.services.hosts.of(model).load();
    let mut failed_servers = Vec::new();
    for server in engine.registry().servers() {
        if server.failure().is_some() {
            failed_servers.push(server.settings.name.clone());
        }
    }
    Diagnostics {
        running_calls: load.running,
        waiting_calls: load.waiting,
        failed_servers,
        uptime: engine.started.elapsed(),
    }
}

pub async fn trace(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let address = invocation.place.address;
    let person = invocation.person.clone();
    let config = engine.config();
    let reply = engine.store.read(move |db| {
        let runs = match db.latest_root(Some(address))? {
            Some(root) => db.tree(root)?,
            None => Vec::new(),
        };
        let transcripts = match runs.first() {
            Some(root) if person.is_owner() || db.requester(root.turn)? == person.id => {
                Transcript::read_all(db, &runs, &config.secrets)?
            }
            _ => Vec::new(),
        };
        Ok(Reply::Trace { runs, transcripts })
    });
    Ok(reply.await?)
}

pub async fn usage(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let only_at = if invocation.person.is_owner() {
        None
    } else {
        Some(invocation.place.address)
    };
    let since = time::ago(USAGE_PERIOD);
    let rows = engine.store.read(move |db| db.usage(since, only_at));
    Ok(Reply::Usage(rows.await?))
}
