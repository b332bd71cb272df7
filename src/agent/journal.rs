//! A run's view of the journal: stored first, and then remembered.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    domain::{
        ids::{ConversationId, RunId},
        step::{Entry, Step},
    },
    store::{self, Db, Store, StoreError},
};

/// The steps that one run can see, and the way that it adds its own.
pub struct Journal {
    store: Store,
    run: RunId,
    conversation: Option<ConversationId>,
    entries: Mutex<Arc<Vec<Entry>>>,
}

impl Journal {
    pub async fn load(
        store: &Store,
        run: RunId,
        conversation: Option<ConversationId>,
    ) -> Result<Self, StoreError> {
        let journal = Self {
            store: store.clone(),
            run,
            conversation,
            entries: Mutex::default(),
        };
        journal.reload().await?;
        Ok(journal)
    }

    pub async fn reload(&self) -> Result<(), StoreError> {
        let run = self.run;
        let conversation = self.conversation;
        let read = self.store.read(move |db| db.journal(run, conversation));
        let entries = read.await?;
        *self.entries.lock() = Arc::new(entries);
        Ok(())
    }

    pub async fn append(&self, step: Step) -> Result<(), StoreError> {
        self.remember(self.store.write(self.insertion(step)).await?);
        Ok(())
    }

    /// For a step that must outlast a power cut, because something irreversible comes next.
    pub async fn append_durably(&self, step: Step) -> Result<(), StoreError> {
        self.remember(self.store.write_durably(self.insertion(step)).await?);
        Ok(())
    }

    /// The run whose steps are its own.
    pub fn run(&self) -> RunId {
        self.run
    }

    /// The conversation's history, if the run has one, and then its own steps.
    pub fn entries(&self) -> Arc<Vec<Entry>> {
        self.entries.lock().clone()
    }

    pub fn own_steps(&self) -> Vec<Step> {
        let entries = self.entries();
        let own = entries.iter().filter(|entry| entry.run == self.run);
        own.map(|entry| entry.step.clone()).collect()
    }

    fn insertion(&self, step: Step) -> impl FnOnce(&Db) -> store::Result<Entry> + use<> {
        let run = self.run;
        let conversation = self.conversation;
        move |db| {
            let id = db.append(run, conversation, &step)?;
            Ok(Entry { id, run, step })
        }
    }

    fn remember(&self, entry: Entry) {
        let mut entries = self.entries.lock();
        // Concurrent calls may come back in another order than they were stored in.
        let position = entries.partition_point(|known| known.id < entry.id);
        Arc::make_mut(&mut entries).insert(position, entry);
    }
}
