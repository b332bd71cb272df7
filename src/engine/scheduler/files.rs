//! The jobs in `schedules/`, and the stored schedules that stand for them.

use std::sync::Arc;

use jiff::Timestamp;
use tracing::warn;

use crate::{
    config::{Config, Job, Target},
    domain::{
        identity::Place,
        platform::{Platform, PlatformError},
        schedule::{Schedule, StoredSchedule},
    },
    engine::Engine,
    store::{Store, StoreError},
    util::time,
};

/// The files' schedules as they would be stored if they were new.
pub fn of_files(config: &Config, now: Timestamp) -> Vec<StoredSchedule> {
    let mut schedules = Vec::new();
    for job in &config.jobs {
        let schedule = Schedule::File {
            name: job.name.clone(),
            cron: job.cron.clone(),
            zone: time::zone_name(&job.zone).to_owned(),
        };
        if let Some(next) = schedule.next_after(now) {
            schedules.push(StoredSchedule {
                id: 0,
                next,
                schedule,
            });
        }
    }
    schedules
}

/// Makes the stored schedules follow the files. One that has not changed keeps its next time, even
/// if that is past.
pub async fn sync_files(
    store: &Store,
    config: Arc<Config>,
    now: Timestamp,
) -> Result<(), StoreError> {
    let sync = store.write(move |db| {
        let stored = db.schedules()?;
        let wanted = of_files(&config, now);
        for old in &stored {
            let is_file = matches!(old.schedule, Schedule::File { .. });
            if is_file && !contains(&wanted, &old.schedule) {
                db.reschedule(old.id, None)?;
            }
        }
        for new in &wanted {
            if !contains(&stored, &new.schedule) {
                db.add_schedule(new.next, &new.schedule)?;
            }
        }
        Ok(())
    });
    sync.await
}

fn contains(all: &[StoredSchedule], schedule: &Schedule) -> bool {
    all.iter().any(|stored| stored.schedule == *schedule)
}

/// Warns of a wrong target as soon as the bot has logged in, and not first at seven in the morning.
pub async fn check_targets(engine: Arc<Engine>) {
    let platform = engine.services.platform.wait().await;
    for job in &engine.config().jobs {
        if let Err(refusal @ PlatformError::Refused(..)) = place_of(platform, job).await {
            warn!("{}", wrong_target(job, &refusal));
        }
    }
}

pub(super) fn job_named<'a>(config: &'a Config, name: &str) -> Option<&'a Job> {
    config.jobs.iter().find(|job| job.name == name)
}

pub(super) async fn place_of(platform: &dyn Platform, job: &Job) -> Result<Place, PlatformError> {
    match job.target {
        Target::Channel(channel) => platform.place_of_channel(channel).await,
        Target::User(user) => platform.place_of_dm(user).await,
    }
}

pub(super) fn wrong_target(job: &Job, refusal: &PlatformError) -> String {
    format!(
        "{}: this schedule has nowhere to post. {refusal}. Correct its `channel_id` or `user_id`, \
         or let the bot see that channel.",
        job.file.display()
    )
}
