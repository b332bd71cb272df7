//! Forgets turns and files that are older than `runtime.retention`.

use std::{path::Path, sync::Arc, time::Duration};

use tracing::{error, info, warn};

use crate::{
    documents::reader::RECOGNISED_FOLDER,
    engine::Engine,
    store::{StoreError, versions::Versions},
    tools::ConversationFiles,
    util::{files, text, time},
};

const INTERVAL: Duration = Duration::from_hours(1);
const RECOGNISED_KEPT_FOR: Duration = Duration::from_hours(24);

/// Runs for as long as the bot does.
pub async fn forget_old(engine: Arc<Engine>) {
    loop {
        if let Some(retention) = engine.config().retention
            && let Err(failure) = prune(&engine, retention).await
        {
            error!("{failure}");
        }
        let data_dir = engine.config().data_dir.clone();
        let prune_copies = move || {
            Versions::of(&data_dir).prune();
            prune_folder(&data_dir.join(RECOGNISED_FOLDER), RECOGNISED_KEPT_FOR);
        };
        let _ = tokio::task::spawn_blocking(prune_copies).await;
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn prune(engine: &Engine, retention: Duration) -> Result<(), StoreError> {
    let store = &engine.store;
    let cutoff = time::ago(retention);
    let pruned = store.write(move |db| db.prune(cutoff)).await?;
    if pruned > 0 {
        store.read(|db| db.checkpoint()).await?;
        let turns = text::plural(pruned, "turn");
        info!("Forgot {turns} older than the retention time.");
    }

    let root = ConversationFiles::root(&engine.config().data_dir);
    let prune_folders = move || {
        for folder in files::entries(&root) {
            prune_folder(&folder, retention);
        }
    };
    let _ = tokio::task::spawn_blocking(prune_folders).await;
    Ok(())
}

fn prune_folder(folder: &Path, retention: Duration) {
    for file in files::entries(folder) {
        if age(&file).is_some_and(|age| age > retention)
            && let Err(error) = std::fs::remove_file(&file)
        {
            warn!("{} could not be removed: {error}", file.display());
        }
    }
    // This fails while anything is left in it.
    let _ = std::fs::remove_dir(folder);
}

fn age(file: &Path) -> Option<Duration> {
    let saved = file.metadata().ok()?.modified().ok()?;
    saved.elapsed().ok()
}
