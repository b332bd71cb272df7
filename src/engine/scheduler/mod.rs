//! Fires reminders and jobs. A firing and the move to the next time are one transaction, so each
//! happens once.

mod files;
mod firing;
pub mod snooze;
#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio::sync::Notify;
use tracing::error;

pub use self::files::{check_targets, of_files, sync_files};
use self::firing::Firing;
use super::{Engine, access::before_login::BeforeLogin};
pub use crate::tools::schedule::{describe, repeats};
use crate::{
    config::Config,
    domain::{
        platform::{Platform, PlatformError},
        schedule::{Schedule, StoredSchedule},
    },
    store::{Change, Store, StoreError},
    util::time,
};

/// Timers stand still while the machine sleeps, and other processes add schedules, so the clock is
/// read this often.
const MAX_SLEEP: Duration = Duration::from_mins(1);
/// When to try again what the platform could not answer.
const POSTPONEMENT: Duration = Duration::from_secs(15);

/// Why a schedule could not be fired by hand.
#[derive(Debug, thiserror::Error)]
pub enum RunNowError {
    #[error("Only the running bot can fire a schedule.")]
    NotTheBot,
    #[error("{0}.")]
    Platform(#[from] PlatformError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Runs for as long as the bot does. Before the login, what needs the platform is postponed.
pub async fn keep(engine: Arc<Engine>) {
    let changed = Arc::new(Notify::new());
    let wake_up = changed.clone();
    let _subscription = engine.store.changes.subscribe(move |change| {
        if matches!(change, Change::Schedules) {
            wake_up.notify_one();
        }
    });

    let before_login = BeforeLogin(&engine);
    loop {
        let attached = engine.services.platform.attached();
        let platform = attached.unwrap_or(&before_login);
        let fired = fire_due(&engine.store, &engine.config(), platform, Timestamp::now()).await;
        let sleep = match fired {
            Ok(Some(next)) => time::between(Timestamp::now(), next).min(MAX_SLEEP),
            Ok(None) => MAX_SLEEP,
            Err(failure) => {
                error!("{failure}");
                MAX_SLEEP
            }
        };
        tokio::select! {
            () = tokio::time::sleep(sleep) => {}
            () = changed.notified() => {}
            _ = engine.services.platform.wait(), if attached.is_none() => {}
        }
    }
}

/// Returns when to look again.
async fn fire_due(
    store: &Store,
    config: &Config,
    platform: &dyn Platform,
    now: Timestamp,
) -> Result<Option<Timestamp>, StoreError> {
    let mut any_postponed = false;
    for due in store.read(move |db| db.schedules_due_by(now)).await? {
        let mut next = due.schedule.next_after(now);
        let mut why_refused = None;
        let firing = match Firing::prepare(&due, config, platform, now).await {
            Ok(firing) => firing,
            Err(PlatformError::Temporary(_)) => {
                any_postponed = true;
                continue;
            }
            Err(refusal) => {
                // A file can be corrected, so only a job from a conversation is removed.
                if matches!(due.schedule, Schedule::Chat { .. }) {
                    next = None;
                }
                why_refused = Some(format!("It had nowhere to post. {refusal}"));
                Firing::refused(&due, config, &refusal)
            }
        };
        let fire = store.write(move |db| {
            let still_exists = db.reschedule(due.id, next)?;
            if still_exists {
                db.set_last_firing(now)?;
                if let Some(why) = firing.store(db)?.or(why_refused.as_deref()) {
                    db.mark_skipped(due.id, why)?;
                }
            }
            Ok(())
        });
        fire.await?;
    }

    if any_postponed {
        Ok(now.checked_add(POSTPONEMENT).ok())
    } else {
        store.read(|db| db.next_firing()).await
    }
}

/// Fires it once now, and leaves its times alone.
pub async fn run_now(engine: &Engine, mut due: StoredSchedule) -> Result<(), RunNowError> {
    let Some(platform) = engine.services.platform.attached() else {
        return Err(RunNowError::NotTheBot);
    };
    let now = Timestamp::now();
    due.next = now;
    let firing = Firing::prepare(&due, &engine.config(), platform, now).await?;
    engine.store.write(move |db| firing.store(db)).await?;
    Ok(())
}
