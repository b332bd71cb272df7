//! One transaction, and what follows from its commit.

use std::{
    fs::File,
    path::Path,
    sync::{Arc, OnceLock},
};

use rusqlite::{Connection, TransactionBehavior};
use tracing::warn;

use super::{Change, Db, Result};
use crate::util::listeners::Listeners;

/// Whether a commit waits for the disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    SurvivesCrash,
    SurvivesPowerCut,
}

/// Commits transactions, and tells the listeners and the watermark.
#[derive(Clone, Default)]
pub struct Committer {
    pub data_dir: Option<Arc<Path>>,
    pub listeners: Listeners<Change>,
    /// Only the bot keeps one.
    pub watermark: Arc<OnceLock<File>>,
}

impl Committer {
    pub fn commit<T>(
        &self,
        connection: &mut Connection,
        durability: Durability,
        change: impl FnOnce(&Db) -> Result<T>,
    ) -> Result<T> {
        if durability == Durability::SurvivesCrash {
            return self.transaction(connection, durability, change);
        }
        connection.pragma_update(None, "synchronous", "FULL")?;
        let result = self.transaction(connection, durability, change);
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        result
    }

    fn transaction<T>(
        &self,
        connection: &mut Connection,
        durability: Durability,
        change: impl FnOnce(&Db) -> Result<T>,
    ) -> Result<T> {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let db = Db {
            data_dir: self.data_dir.as_deref(),
            ..Db::on(&transaction)
        };
        let value = change(&db)?;
        let mut risen = None;
        if let Some(file) = self.watermark.get().filter(|_| db.has_progressed.get()) {
            db.set_progress(db.progress()? + 1)?;
            risen = Some((file, db.watermark()?));
        }
        let changes = db.changes.into_inner();
        transaction.commit()?;

        // Only now, so that the file is never ahead of a database that was not restored.
        if let Some((file, watermark)) = risen {
            let written = watermark.write_to(file).and_then(|()| match durability {
                Durability::SurvivesCrash => Ok(()),
                Durability::SurvivesPowerCut => file.sync_data(),
            });
            if let Err(error) = written {
                warn!("The watermark cannot be written: {error}. Check the data folder's disk.");
            }
        }
        for change in &changes {
            self.listeners.tell(change);
        }
        Ok(value)
    }
}
