//! What people do with a reminder that has fired. Its firing is removed in the transaction that
//! acts on it, so only one press counts.

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    domain::{identity::Person, ids::FiringId, schedule::Schedule},
    store::{self, Db, Store, StoreError},
    tools::schedule,
};

const SNOOZE_TIME: Duration = Duration::from_mins(15);

/// Why a press did not count. All but `Store` are meant for the person who pressed.
#[derive(Debug, thiserror::Error)]
pub enum FiringError {
    #[error("That reminder is somebody else's.")]
    NotTheirs,
    #[error("That reminder has already been snoozed or marked as done, or is too old.")]
    Gone,
    #[error("Its maker has as many reminders as they may have. Cancel one first.")]
    NoRoom,
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Has the reminder fire once more, and returns when. One that repeats keeps its own times.
pub async fn snooze(
    store: &Store,
    person: &Person,
    id: FiringId,
) -> Result<Timestamp, FiringError> {
    let person = person.clone();
    let snoozed = store.write_durably(move |db| {
        let mut reminder = match theirs(db, &person, id)? {
            Ok(reminder) => reminder,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if let Schedule::Chat {
            person: maker,
            cron,
            repeat,
            ..
        } = &mut reminder
        {
            if !schedule::has_room(db, maker)? {
                return Ok(Err(FiringError::NoRoom));
            }
            *cron = None;
            *repeat = None;
        }
        let next = Timestamp::now() + SNOOZE_TIME;
        db.add_schedule(next, &reminder)?;
        db.remove_firing(id)?;
        Ok(Ok(next))
    });
    snoozed.await?
}

pub async fn mark_done(store: &Store, person: &Person, id: FiringId) -> Result<(), FiringError> {
    let person = person.clone();
    let marked = store.write(move |db| match theirs(db, &person, id)? {
        Ok(_) => db.remove_firing(id).map(Ok),
        Err(refusal) => Ok(Err(refusal)),
    });
    marked.await?
}

fn theirs(db: &Db, person: &Person, id: FiringId) -> store::Result<Result<Schedule, FiringError>> {
    let Some(reminder) = db.firing(id)? else {
        return Ok(Err(FiringError::Gone));
    };
    let is_for_owners =
        matches!(&reminder, Schedule::Chat { place, .. } if place.channel().is_none());
    if reminder.concerns(person.id) || is_for_owners && person.is_owner() {
        Ok(Ok(reminder))
    } else {
        Ok(Err(FiringError::NotTheirs))
    }
}
