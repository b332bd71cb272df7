//! Forgets turns and files that are older than `runtime.retention`.

use std::{path::Path, sync::Arc, time::Duration};

use tracing::{error, info, warn};

use super::Engine;
use crate::{
    store::StoreError,
    tools::ConversationFiles,
    util::{files, text, time},
};

pub async fn forget_old(engine: Arc<Engine>) {
    loop {
        if let Some(retention) = engine.config().retention
            && let Err(failure) = prune(&engine, retention).await
        {
            error!("{failure}");
        }
        tokio::time::sleep(Duration::from_hours(1)).await;
    }
}

async fn prune(engine: &Engine, retention: Duration) -> Result<(), StoreError> {
    let pruned = engine
        .store
        .write(move |db| db.prune(time::ago(retention)))
        .await?;
    if pruned > 0 {
        engine.store.read(|db| db.checkpoint()).await?;
        info!(
            "Forgot {} older than the retention time.",
            text::plural(pruned, "turn")
        );
    }
    let root = ConversationFiles::root(&engine.config().data_dir);
    let _ = tokio::task::spawn_blocking(move || {
        for conversation_files in files::entries(&root) {
            prune_files(&conversation_files, retention);
        }
    })
    .await;
    Ok(())
}

fn prune_files(conversation_files: &Path, retention: Duration) {
    let is_old = |file: &Path| {
        file.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|saved| saved.elapsed().is_ok_and(|age| age > retention))
    };
    for file in files::entries(conversation_files)
        .iter()
        .filter(|file| is_old(file))
    {
        if let Err(error) = std::fs::remove_file(file) {
            warn!("{} could not be removed: {error}", file.display());
        }
    }
    // This fails while anything is left in it.
    let _ = std::fs::remove_dir(conversation_files);
}
