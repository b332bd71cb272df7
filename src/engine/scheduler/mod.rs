//! Fires reminders and jobs. A firing and the move to the next time are one transaction, so each happens once.

#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio::sync::Notify;
use tracing::{error, warn};

use super::Engine;
pub use crate::tools::schedule::describe;
use crate::{
    config::{Config, Job, Target},
    domain::{
        identity::{Address, Limits, Person, Place},
        outbox::OutboxItem,
        platform::{Platform, PlatformError},
        request::{Mode, Request},
        schedule::{Schedule, StoredSchedule},
    },
    store::{self, Change, Db, Store, StoreError},
    tools::schedule,
    util::{text, time},
};

/// A job that is later than this is no longer wanted.
const JOB_GRACE: Duration = Duration::from_hours(2);
/// Timers stand still while the machine sleeps, and other processes add schedules, so the clock is read this often.
const MAX_SLEEP: Duration = Duration::from_mins(1);

pub async fn keep(engine: Arc<Engine>) {
    let changed = Arc::new(Notify::new());
    let wake_up = changed.clone();
    engine.store.changes.add(move |change| {
        if matches!(change, Change::Schedules) {
            wake_up.notify_one();
        }
    });
    while let Some(platform) = engine.services.platform.get() {
        let next = fire_due(
            &engine.store,
            &engine.config(),
            &**platform,
            Timestamp::now(),
        )
        .await
        .inspect_err(|failure| error!("{failure}"));
        let nap = next.ok().flatten().map_or(MAX_SLEEP, |next| {
            time::between(Timestamp::now(), next).min(MAX_SLEEP)
        });
        let _ = tokio::time::timeout(nap, changed.notified()).await;
    }
}

/// Returns when to look again.
async fn fire_due(
    store: &Store,
    config: &Config,
    platform: &dyn Platform,
    now: Timestamp,
) -> Result<Option<Timestamp>, StoreError> {
    let mut postponed = false;
    for due in store.read(move |db| db.schedules_due_by(now)).await? {
        let (firing, recurs) = match prepare(&due, config, platform, now).await {
            Ok(firing) => (firing, true),
            Err(PlatformError::Temporary(_)) => {
                postponed = true;
                continue;
            }
            Err(refusal) => (
                cannot_post(&due, config, &refusal),
                matches!(due.schedule, Schedule::File { .. }),
            ),
        };
        let next = next_time(&due.schedule, now).filter(|_| recurs);
        store
            .write(move |db| {
                if db.reschedule(due.id, next)? {
                    firing.store(db)
                } else {
                    Ok(())
                }
            })
            .await?;
    }
    if postponed {
        Ok(now.checked_add(Duration::from_secs(15)).ok())
    } else {
        store.read(|db| db.next_firing()).await
    }
}

/// Fires it once now, and leaves its times alone.
pub async fn run_now(
    engine: &Engine,
    due: &StoredSchedule,
) -> Result<Result<(), String>, StoreError> {
    let Some(platform) = engine.services.platform.get() else {
        return Ok(Err("Only the running bot can fire a schedule.".to_owned()));
    };
    let now = Timestamp::now();
    match prepare(
        &StoredSchedule {
            next: now,
            ..due.clone()
        },
        &engine.config(),
        &**platform,
        now,
    )
    .await
    {
        Ok(firing) => engine.store.write(move |db| firing.store(db)).await.map(Ok),
        Err(failure) => Ok(Err(format!("{failure}."))),
    }
}

enum Firing {
    Post(Address, OutboxItem),
    Job(Request),
    Nothing,
}

impl Firing {
    fn store(self, db: &Db) -> store::Result<()> {
        match self {
            Self::Post(address, item) => db.post(address, &item),
            Self::Job(job) => {
                // Without this, a job that outlasts its interval or a pause would pile up.
                let is_same = |open: &Request| {
                    open.limits.scheduled
                        && (&open.person, &open.agent, &open.text)
                            == (&job.person, &job.agent, &job.text)
                };
                if !db
                    .open_turns(job.place.address)?
                    .iter()
                    .any(|turn| is_same(&turn.request))
                {
                    db.enqueue(db.conversation(&job.place)?, &job)?;
                }
                Ok(())
            }
            Self::Nothing => Ok(()),
        }
    }
}

async fn prepare(
    due: &StoredSchedule,
    config: &Config,
    platform: &dyn Platform,
    now: Timestamp,
) -> Result<Firing, PlatformError> {
    let was_due = time::local(due.next, &schedule::zone_of(&due.schedule));
    let job = |person, place, text: &str| {
        let limits = Limits {
            dont_ask: true,
            scheduled: true,
            ..Limits::default()
        };
        Request {
            limits,
            ..Request::new(person, place, Mode::Background, text.to_owned())
        }
    };
    // After a long time down, what counts is whether its latest time is recent.
    let grace_began = now.checked_sub(JOB_GRACE).unwrap_or(now);
    let missed = due.next < grace_began
        && next_time(&due.schedule, grace_began).is_none_or(|latest| latest > now);
    Ok(match &due.schedule {
        Schedule::Chat {
            job: false,
            person,
            place,
            text,
            ..
        } => {
            let late = if time::between(due.next, now) > Duration::from_mins(1) {
                format!(" (late: it was due {was_due})")
            } else {
                String::new()
            };
            Firing::Post(
                place.address,
                OutboxItem::Reminder {
                    user: person.on_discord(),
                    text: format!("Reminder{late}: {text}"),
                },
            )
        }
        Schedule::Chat {
            place,
            text,
            cron: None,
            ..
        } if missed => {
            let text = format!(
                "I was down when this job was due, at {was_due}, so it did not run: {}",
                text::clip(text, 200)
            );
            Firing::Post(
                place.address,
                OutboxItem::Notice {
                    text,
                    reply_to: None,
                },
            )
        }
        _ if missed => Firing::Nothing,
        Schedule::Chat {
            person,
            place,
            text,
            shared,
            ..
        } => {
            // A job has the rights that its creator had, and no more than they have now.
            let rank = match person.on_discord() {
                Some(user) => platform.rank(user, place).await?.ok_or_else(|| {
                    PlatformError::Refused(0, "its creator no longer has access".to_owned())
                })?,
                None => person.rank,
            };
            let request = job(
                Person {
                    rank: rank.min(person.rank),
                    ..person.clone()
                },
                *place,
                text,
            );
            Firing::Job(Request {
                shared: request.shared || *shared,
                ..request
            })
        }
        Schedule::File { name, .. } => match file_job(config, name) {
            Some(file) => Firing::Job(Request {
                agent: file.agent.clone(),
                ..job(
                    Person::local(name),
                    place_of(platform, file.target).await?,
                    &config.secrets.mask(&file.prompt),
                )
            }),
            None => Firing::Nothing,
        },
    })
}

async fn place_of(platform: &dyn Platform, target: Target) -> Result<Place, PlatformError> {
    match target {
        Target::Channel(channel) => platform.place_of_channel(channel).await,
        Target::User(user) => platform.place_of_dm(user).await,
    }
}

fn file_job<'a>(config: &'a Config, name: &str) -> Option<&'a Job> {
    config.jobs.iter().find(|job| job.name == name)
}

fn cannot_post(due: &StoredSchedule, config: &Config, refusal: &PlatformError) -> Firing {
    let text = match &due.schedule {
        Schedule::File { name, .. } => file_job(config, name)
            .map(|job| wrong_target(job, refusal))
            .unwrap_or_default(),
        Schedule::Chat { person, .. } => {
            format!("Job #{} of {} was removed: {refusal}.", due.id, person.name)
        }
    };
    warn!("{text}");
    Firing::Post(
        Address::Owners,
        OutboxItem::Notice {
            text,
            reply_to: None,
        },
    )
}

fn wrong_target(job: &Job, refusal: &PlatformError) -> String {
    format!(
        "{}: this schedule has nowhere to post. {refusal}. Correct its `channel_id` or `user_id`, or let the bot see \
         that channel.",
        job.file.display()
    )
}

/// Warns now, and not first at seven in the morning.
pub async fn check_targets(engine: Arc<Engine>) {
    for job in &engine.config().jobs {
        if let Some(platform) = engine.services.platform.get()
            && let Err(refusal @ PlatformError::Refused(..)) =
                place_of(&**platform, job.target).await
        {
            warn!("{}", wrong_target(job, &refusal));
        }
    }
}

fn next_time(schedule: &Schedule, after: Timestamp) -> Option<Timestamp> {
    let cron = match schedule {
        Schedule::Chat { cron, .. } => cron.as_ref()?,
        Schedule::File { cron, .. } => cron,
    };
    time::next_cron(cron, &after.to_zoned_datetime(schedule::zone_of(schedule))).ok()
}

/// The files' schedules as they would be stored if they were new.
pub fn of_files(config: &Config, now: Timestamp) -> Vec<StoredSchedule> {
    let stored = |job: &Job| Schedule::File {
        name: job.name.clone(),
        cron: job.cron.clone(),
        zone: time::zone_name(&job.zone).to_owned(),
    };
    config
        .jobs
        .iter()
        .map(stored)
        .filter_map(|schedule| {
            Some(StoredSchedule {
                id: 0,
                next: next_time(&schedule, now)?,
                schedule,
            })
        })
        .collect()
}

/// Makes the stored schedules follow the files. One that has not changed keeps its next time, even if that is past.
pub async fn sync_files(
    store: &Store,
    config: Arc<Config>,
    now: Timestamp,
) -> Result<(), StoreError> {
    let sync = store.write(move |db| {
        let (stored, wanted) = (db.schedules()?, of_files(&config, now));
        let has = |all: &[StoredSchedule], due: &StoredSchedule| {
            all.iter().any(|other| other.schedule == due.schedule)
        };
        for gone in stored
            .iter()
            .filter(|due| matches!(due.schedule, Schedule::File { .. }) && !has(&wanted, due))
        {
            db.reschedule(gone.id, None)?;
        }
        wanted
            .iter()
            .filter(|due| !has(&stored, due))
            .try_for_each(|new| db.add_schedule(new.next, &new.schedule).map(drop))
    });
    sync.await
}
