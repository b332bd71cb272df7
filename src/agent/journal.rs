//! A run's view of the journal: stored first, and then remembered.

use std::sync::Arc;

use parking_lot::Mutex;

use super::AgentRun;
use crate::{
    domain::{
        ids::{ConversationId, RunId},
        step::{Entry, Step},
    },
    store::{Db, Store, StoreError},
};

pub struct Journal {
    store: Store,
    run: RunId,
    conversation: Option<ConversationId>,
    entries: Mutex<Arc<Vec<Entry>>>,
}

impl Journal {
    pub async fn load(agent_run: &AgentRun) -> Result<Self, StoreError> {
        let journal = Self {
            store: agent_run.services.store.clone(),
            run: agent_run.run.id,
            conversation: agent_run.conversation(),
            entries: Mutex::default(),
        };
        journal.reload().await?;
        Ok(journal)
    }

    pub async fn reload(&self) -> Result<(), StoreError> {
        let (run, conversation) = (self.run, self.conversation);
        let entries = self
            .store
            .read(move |db| db.journal(run, conversation))
            .await?;
        *self.entries.lock() = Arc::new(entries);
        Ok(())
    }

    pub async fn append(&self, step: Step) -> Result<(), StoreError> {
        self.write(step, false).await
    }

    /// For a step that must outlast a power cut, because something irreversible comes next.
    pub async fn append_durably(&self, step: Step) -> Result<(), StoreError> {
        self.write(step, true).await
    }

    /// The conversation's history, if the run has one, and then its own steps.
    pub fn entries(&self) -> Arc<Vec<Entry>> {
        self.entries.lock().clone()
    }

    pub fn own_steps(&self) -> Vec<Step> {
        self.entries()
            .iter()
            .filter(|entry| entry.run == self.run)
            .map(|entry| entry.step.clone())
            .collect()
    }

    async fn write(&self, step: Step, durably: bool) -> Result<(), StoreError> {
        let (run, conversation) = (self.run, self.conversation);
        let append = move |db: &Db| {
            Ok(Entry {
                id: db.append(run, conversation, &step)?,
                run,
                step,
            })
        };
        let entry = if durably {
            self.store.write_durably(append).await?
        } else {
            self.store.write(append).await?
        };
        let mut entries = self.entries.lock();
        // Concurrent calls may come back in another order than they were stored in.
        let position = entries.partition_point(|known| known.id < entry.id);
        Arc::make_mut(&mut entries).insert(position, entry);
        Ok(())
    }
}
