//! Reminders and jobs, each with its last firing.

use std::time::Duration;

use jiff::Timestamp;

use super::{Insight, Paged, RequestSummary, requests};
use crate::{
    config::Config,
    domain::{
        ids::TurnId,
        schedule::{Schedule, StoredSchedule},
    },
    engine::scheduler,
    store::{self, Db, StoreError},
    util::time,
};

const SCHEDULES_A_PAGE: usize = 20;
const MAX_FAILED_JOBS: u8 = 5;
const FAILED_JOBS_SHOWN_FOR: Duration = Duration::from_hours(7 * 24);

/// What is to fire, and what has gone wrong.
pub struct Schedules {
    /// Soonest first.
    pub upcoming: Paged<ScheduleReport>,
    /// The latest, since a job that ran once is no longer among the others.
    pub failed_jobs: Vec<RequestSummary>,
    /// Without Discord, nothing has anywhere to post.
    pub can_post: bool,
}

/// One reminder or job.
pub struct ScheduleReport {
    pub id: i64,
    /// A file's name, or the number that `/schedules` knows it by.
    pub name: String,
    /// Who made it. None for a file.
    pub person: Option<String>,
    pub is_job: bool,
    /// The start of its text.
    pub text: String,
    /// How it repeats, if it does.
    pub repeats: Option<String>,
    /// The zone on whose clocks it is read.
    pub zone: String,
    pub next: Timestamp,
    pub last: LastFiring,
}

/// What came of a schedule the last time.
pub enum LastFiring {
    Never,
    /// The reminder that was due then was posted.
    Posted(Timestamp),
    /// The reminder that was due then has yet to reach Discord.
    Unsent(Timestamp),
    /// Discord refused the reminder that was due then, for this reason.
    Undelivered(Timestamp, String),
    /// The job that was due then did not begin. Format 2 did not record why.
    Skipped(Timestamp, Option<String>),
    Ran(Box<RequestSummary>),
}

impl Insight {
    pub async fn schedules(&self, page: usize) -> Result<Schedules, StoreError> {
        self.look(move |db, config| {
            let upcoming = Paged::of(db.schedules()?, page, SCHEDULES_A_PAGE);
            let failed = db.failed_jobs(time::ago(FAILED_JOBS_SHOWN_FOR), MAX_FAILED_JOBS)?;
            Ok(Schedules {
                upcoming: upcoming.try_map(|stored| report(db, config, &stored))?,
                failed_jobs: requests::summaries(db, config, &failed)?,
                can_post: config.gateway.uses_discord,
            })
        })
        .await
    }
}

fn report(db: &Db, config: &Config, stored: &StoredSchedule) -> store::Result<ScheduleReport> {
    let repeats = scheduler::repeats(&stored.schedule);
    let zone = time::zone_name(&stored.schedule.zone()).to_owned();
    let id = stored.id;
    Ok(match &stored.schedule {
        Schedule::File { name, .. } => {
            let job = config.jobs.iter().find(|job| job.name == *name);
            let last_turn = db.last_turn_of_file(name)?;
            ScheduleReport {
                id,
                zone,
                name: name.clone(),
                person: None,
                is_job: true,
                text: requests::excerpt(job.map_or("", |job| &job.prompt), config),
                repeats,
                next: stored.next,
                last: last_job(db, config, id, last_turn)?,
            }
        }
        Schedule::Chat {
            person,
            place,
            text,
            job,
            ..
        } => ScheduleReport {
            id,
            zone,
            name: format!("#{id}"),
            person: Some(person.name.clone()),
            is_job: *job,
            text: requests::excerpt(text, config),
            repeats,
            next: stored.next,
            last: if *job {
                let last_turn = db.last_turn_of_job(person.id, place.address, text)?;
                last_job(db, config, id, last_turn)?
            } else {
                match (
                    db.last_due(id)?,
                    db.why_reminder_was_undelivered(stored.id)?,
                ) {
                    (None, _) => LastFiring::Never,
                    (Some(due), None) if db.is_reminder_in_outbox(id, place.address)? => {
                        LastFiring::Unsent(due)
                    }
                    (Some(due), None) => LastFiring::Posted(due),
                    (Some(due), Some(why)) => LastFiring::Undelivered(due, why),
                }
            },
        },
    })
}

fn last_job(
    db: &Db,
    config: &Config,
    schedule: i64,
    last_turn: Option<TurnId>,
) -> store::Result<LastFiring> {
    let summary = match last_turn {
        Some(turn) => requests::summary(db, config, turn)?,
        None => None,
    };
    // Without its turn, a firing older than this may as well have been forgotten.
    let remembered_since = config.retention.map_or(Timestamp::MIN, time::ago);
    let why = db.why_skipped(schedule)?;
    Ok(match (summary, db.last_due(schedule)?) {
        (Some(summary), Some(due)) if summary.at < due => LastFiring::Skipped(due, why),
        (Some(summary), _) => LastFiring::Ran(Box::new(summary)),
        (None, Some(due)) if due > remembered_since => LastFiring::Skipped(due, why),
        (None, _) => LastFiring::Never,
    })
}
