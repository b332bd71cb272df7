//! Squares a restored database with what has happened since it was copied.

use std::path::Path;

use jiff::Timestamp;
use tracing::warn;

use crate::{
    domain::{
        identity::Address,
        outbox::OutboxItem,
        run::{Outcome, Status},
        schedule::StoredSchedule,
    },
    engine::scheduler,
    store::{self, Db, Store, StoreError, Watermark},
    tools::ConversationFiles,
    util::text,
};

const GIVEN_UP: &str = "I was restored from a backup, and cannot tell how far I had got with this. \
    If you still need it, check what was done and ask again.";

/// A folder of files is named after its conversation, and outlasts a database that was replaced or
/// deleted. No other conversation may get its id.
pub async fn reserve_conversation_ids(store: &Store, data_dir: &Path) -> Result<(), StoreError> {
    let data_dir = data_dir.to_owned();
    let last_owner = store.read(move |_| Ok(ConversationFiles::last_owner(&data_dir)));
    match last_owner.await? {
        Some(last) => {
            store
                .write(move |db| db.reserve_conversations_up_to(last))
                .await
        }
        None => Ok(()),
    }
}

/// Keeps the bot from repeating anything, if its database has been restored. It comes before any
/// work is resumed.
pub async fn skip_what_was_done(store: &Store, data_dir: &Path) -> Result<(), StoreError> {
    let data_dir = data_dir.to_owned();
    let settled = store.write(move |db| {
        let own = db.watermark()?;
        // One that is behind the database knows nothing of its future.
        let beside = Watermark::read(&data_dir).filter(|it| it.progress >= own.progress);
        match beside {
            Some(later) if later.progress > own.progress => skip_to(db, &later)?,
            None if db.is_backup()? => skip_to_now(db, own)?,
            _ => {}
        }
        if db.is_backup()? {
            db.set_is_backup(false)?;
        }
        Ok(())
    });
    settled.await?;
    store.keep_watermark().await
}

/// Without a watermark, as on a new disk, anything up to now may have been done.
fn skip_to_now(db: &Db, mut watermark: Watermark) -> store::Result<()> {
    let now = Timestamp::now();
    let overdue = db.schedules_due_by(now)?;
    watermark.caught_up_to = Some(now);
    watermark.last_firing = Some(now);
    skip_to(db, &watermark)?;
    if overdue.is_empty() {
        return Ok(());
    }
    for schedule in &overdue {
        warn!(
            "Skipped after the restore: {}",
            scheduler::describe(schedule)
        );
    }
    let text = format!(
        "I was restored from a backup, and have skipped {} that came due after it was made, since \
         I cannot tell what has fired already. The log has the list.",
        text::plural(overdue.len(), "schedule")
    );
    let reply_to = None;
    db.post(Address::Owners, &OutboxItem::Notice { text, reply_to })
}

fn skip_to(db: &Db, later: &Watermark) -> store::Result<()> {
    warn!("The database was restored. What the bot has done since it was copied is not repeated.");
    drop_unfinished_work(db)?;
    db.rise_to(later)?;
    if let Some(fired) = later.last_firing {
        for StoredSchedule { id, schedule, .. } in db.schedules_due_by(fired)? {
            db.reschedule(id, schedule.next_after(fired))?;
        }
    }
    for (address, message) in &later.unanswered {
        let notice = OutboxItem::Notice {
            text: GIVEN_UP.to_owned(),
            reply_to: Some(*message),
        };
        db.post(*address, &notice)?;
    }
    Ok(())
}

/// The turns also leave the history, where a later turn could take them for open requests.
fn drop_unfinished_work(db: &Db) -> store::Result<()> {
    let is_bots = |address: &Address| address.front_end().is_resumed_by_bot();
    for address in db.busy_addresses()?.into_iter().filter(is_bots) {
        for turn in db.open_turns(address)? {
            if let Some(run) = db.own_run(turn.id)? {
                db.end_run(&run, &Outcome::new(Status::Cancelled, ""))?;
            }
            db.undo(&turn)?;
        }
    }
    for address in db
        .addresses_with_outbox_items()?
        .into_iter()
        .filter(is_bots)
    {
        db.abandon_outbox(address)?;
    }
    db.forget_pieces()
}
