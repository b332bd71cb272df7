//! What only the bot does: recovery, schedules and upkeep. None of it waits for a login.

use std::sync::Arc;

use jiff::Timestamp;

use super::{after_restore, retention, warm_up};
use crate::{
    domain::{ids::UserId, platform::Platform},
    engine::{Engine, intake::api_chat, owner_actions, scheduler},
    store::StoreError,
};

/// Resumes unfinished turns, starts every server, and keeps the schedules.
pub async fn become_bot(engine: &Arc<Engine>) -> Result<(), StoreError> {
    engine.services.mark_as_bot();
    after_restore::skip_what_was_done(&engine.store, &engine.config().data_dir).await?;
    if let Some(owners) = engine.store.read(|db| db.application_owners()).await? {
        let _ = engine.earlier_application_owners.set(owners);
    }

    engine.store.write(api_chat::end_abandoned).await?;
    for address in engine.store.read(|db| db.busy_addresses()).await? {
        if address.front_end().is_resumed_by_bot() {
            engine.wake(address);
        }
    }
    owner_actions::resume_tried(engine).await?;

    follow_settings(engine, true).await?;
    engine.tasks.spawn(scheduler::keep(engine.clone()));
    engine.tasks.spawn(retention::forget_old(engine.clone()));
    Ok(())
}

/// Lets the work that needs the platform go on, and keeps the owners for the next start.
pub async fn attach_platform(
    engine: &Engine,
    platform: Arc<dyn Platform>,
    application_owners: Vec<UserId>,
) -> Result<(), StoreError> {
    // First, because whatever waits for the platform will look up ranks at once.
    let _ = engine.application_owners.set(application_owners.clone());
    engine.services.platform.attach(platform);
    engine
        .store
        .write(move |db| db.set_application_owners(&application_owners))
        .await
}

/// Brings the servers, documents, schedules and models into line with the current settings.
pub async fn follow_settings(engine: &Arc<Engine>, at_start: bool) -> Result<(), StoreError> {
    for server in engine.registry().servers() {
        server.start();
    }
    engine.services.library.refresh();
    scheduler::sync_files(&engine.store, engine.config(), Timestamp::now()).await?;

    let tasks = &engine.tasks;
    tasks.spawn(scheduler::check_targets(engine.clone()));
    tasks.spawn(warm_up::prepare_models(engine.clone(), at_start));
    Ok(())
}
