//! Which schedules a person sees, and which they may touch.

use super::lasting;
use crate::{
    config::Target,
    domain::{
        identity::{Person, PersonId, Place},
        schedule::{Schedule, StoredSchedule},
    },
    store::{Store, StoreError},
    tools::Context,
};

/// What a person wants to do to a schedule.
#[derive(Clone, Copy)]
pub enum Touch {
    /// The person whom a reminder is for may do this too.
    Cancel,
    /// Change it, or fire it now.
    Change,
}

/// Why a person may not touch a schedule.
#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("There is no #{0} here.")]
    NotHere(i64),
    #[error("#{0} is someone else's.")]
    NotTheirs(i64),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Who will read the list: the requester, or the user whom a file's job writes to.
pub(super) fn reader(context: &Context) -> PersonId {
    let person = &context.turn.request.person;
    let mut jobs = context.config.jobs.iter();
    let job = jobs.find(|job| person.id == PersonId::Local && job.name == person.name);
    match job.map(|job| &job.target) {
        Some(Target::User(user)) => PersonId::Discord(*user),
        _ => person.id,
    }
}

/// The reminders and jobs that were made in this place. In a DM, also the reader's own from
/// elsewhere.
pub async fn visible(
    store: &Store,
    reader: PersonId,
    here: &Place,
) -> Result<Vec<StoredSchedule>, StoreError> {
    let address = lasting(here).address;
    let is_own_dm = here.is_dm() && matches!(reader, PersonId::Discord(_));
    let mut all = store.read(|db| db.schedules()).await?;
    all.retain(|StoredSchedule { schedule, .. }| {
        let is_here = matches!(schedule, Schedule::Chat { place, .. } if place.address == address);
        is_here || is_own_dm && schedule.concerns(reader)
    });
    Ok(all)
}

/// The schedule with this id, if this person sees it here and may touch it.
pub async fn own(
    store: &Store,
    person: &Person,
    here: &Place,
    id: i64,
    touch: Touch,
) -> Result<StoredSchedule, LookupError> {
    let all = visible(store, person.id, here).await?;
    let stored = all.into_iter().find(|stored| stored.id == id);
    let stored = stored.ok_or(LookupError::NotHere(id))?;
    let is_theirs = match touch {
        Touch::Cancel => stored.schedule.concerns(person.id),
        Touch::Change => stored.schedule.is_made_by(person.id),
    };
    if is_theirs || person.is_owner() {
        Ok(stored)
    } else {
        Err(LookupError::NotTheirs(id))
    }
}
