//! Reminders and jobs, each with its last firing.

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

/// One reminder or job.
pub struct ScheduleReport {
    /// A file's name, or the number that `/schedules` knows it by.
    pub name: String,
    /// Who made it. None for a file.
    pub person: Option<String>,
    pub is_job: bool,
    /// The start of its text.
    pub text: String,
    /// How it repeats, if it does.
    pub repeats: Option<String>,
    pub next: Timestamp,
    pub last: LastFiring,
}

/// What came of a schedule the last time.
pub enum LastFiring {
    Never,
    /// The reminder that was due then was posted.
    Posted(Timestamp),
    /// Discord refused the reminder that was due then, for this reason.
    Undelivered(Timestamp, String),
    /// The job that was due then did not begin: it was too late, had nowhere to post, or was
    /// still at work from the time before.
    Skipped(Timestamp),
    Ran(Box<RequestSummary>),
}

impl Insight {
    /// Soonest first.
    pub async fn schedules(&self, page: usize) -> Result<Paged<ScheduleReport>, StoreError> {
        self.look(move |db, config| {
            Paged::of(db.schedules()?, page, SCHEDULES_A_PAGE)
                .try_map(|stored| report(db, config, &stored))
        })
        .await
    }
}

fn report(db: &Db, config: &Config, stored: &StoredSchedule) -> store::Result<ScheduleReport> {
    let last_due = db.last_due(stored.id)?;
    let repeats = scheduler::repeats(&stored.schedule);
    Ok(match &stored.schedule {
        Schedule::File { name, .. } => {
            let job = config.jobs.iter().find(|job| job.name == *name);
            let last_turn = db.last_turn_of_file(name)?;
            ScheduleReport {
                name: name.clone(),
                person: None,
                is_job: true,
                text: requests::excerpt(job.map_or("", |job| &job.prompt), config),
                repeats,
                next: stored.next,
                last: last_job(db, config, last_turn, last_due)?,
            }
        }
        Schedule::Chat {
            person,
            place,
            text,
            job,
            ..
        } => ScheduleReport {
            name: format!("#{}", stored.id),
            person: Some(person.name.clone()),
            is_job: *job,
            text: requests::excerpt(text, config),
            repeats,
            next: stored.next,
            last: if *job {
                let last_turn = db.last_turn_of_job(person.id, place.address, text)?;
                last_job(db, config, last_turn, last_due)?
            } else {
                match (last_due, db.why_reminder_was_undelivered(stored.id)?) {
                    (None, _) => LastFiring::Never,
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
    last_turn: Option<TurnId>,
    last_due: Option<Timestamp>,
) -> store::Result<LastFiring> {
    let summary = match last_turn {
        Some(turn) => requests::summary(db, config, turn)?,
        None => None,
    };
    // Without its turn, a firing older than this may as well have been forgotten.
    let remembered_since = config.retention.map_or(Timestamp::MIN, time::ago);
    Ok(match (summary, last_due) {
        (Some(summary), Some(due)) if summary.at < due => LastFiring::Skipped(due),
        (Some(summary), _) => LastFiring::Ran(Box::new(summary)),
        (None, Some(due)) if due > remembered_since => LastFiring::Skipped(due),
        (None, _) => LastFiring::Never,
    })
}
