//! What happens when a schedule is due.

use std::time::Duration;

use jiff::Timestamp;
use tracing::warn;

use super::files;
use crate::{
    config::Config,
    domain::{
        identity::{Address, Limits, Person, Place},
        ids::UserId,
        outbox::OutboxItem,
        platform::{Platform, PlatformError},
        request::{Mode, Request},
        schedule::{Schedule, StoredSchedule},
    },
    store::{self, Db},
    util::{text, time},
};

/// A job that is later than this is no longer wanted.
const JOB_GRACE: Duration = Duration::from_hours(2);
/// A reminder that is later than this says so.
const REMINDER_GRACE: Duration = Duration::from_mins(1);
const MAX_QUOTED_CHARACTERS: usize = 200;

const TOO_LATE: &str = "The bot was not running, or not logged in, for two hours after it was due";
const STILL_AT_WORK: &str = "The run before it had not ended";
const FILE_GONE: &str = "Its file was gone";

/// What to store for a schedule that is due. It is worked out first, because a transaction cannot
/// wait for the platform.
pub enum Firing {
    Post(Address, OutboxItem),
    Reminder {
        due: StoredSchedule,
        address: Address,
        pinged: Option<UserId>,
        text: String,
    },
    Job(Request),
    /// Nothing, for this reason.
    Skip(&'static str),
}

impl Firing {
    pub async fn prepare(
        due: &StoredSchedule,
        config: &Config,
        platform: &dyn Platform,
        now: Timestamp,
    ) -> Result<Self, PlatformError> {
        if let Schedule::Chat { person, .. } = &due.schedule
            && config.http.has_dropped(person)
        {
            let why = "the key that made it is no longer an owner's".to_owned();
            return Err(PlatformError::Refused(0, why));
        }
        match &due.schedule {
            Schedule::Chat {
                job: false,
                person,
                place,
                text,
                recipient,
                ..
            } => {
                with_current_rights(person, place, platform).await?;
                let mut pinged = person.on_discord();
                let mut title = "Reminder".to_owned();
                if let Some(recipient) = recipient {
                    if platform.rank(recipient.user, place).await?.is_none() {
                        let why = "the person whom it is for no longer has access".to_owned();
                        return Err(PlatformError::Refused(0, why));
                    }
                    pinged = Some(recipient.user);
                    title = format!("Reminder from `{}`", person.name);
                }
                Ok(Self::Reminder {
                    due: due.clone(),
                    address: place.address,
                    pinged,
                    text: reminder_text(due, &title, text, now),
                })
            }
            Schedule::Chat {
                cron: None,
                repeat: None,
                place,
                text,
                ..
            } if is_missed(due, now) => Ok(Self::notice(place.address, missed_text(due, text))),
            _ if is_missed(due, now) => Ok(Self::Skip(TOO_LATE)),
            Schedule::Chat {
                person,
                place,
                text,
                shared,
                ..
            } => {
                let creator = with_current_rights(person, place, platform).await?;
                let mut request = job_request(creator, *place, text.clone());
                request.shared |= *shared;
                request.agent = config.gateway.rules(place).agent;
                Ok(Self::Job(request))
            }
            Schedule::File { name, .. } => {
                let Some(job) = files::job_named(config, name) else {
                    return Ok(Self::Skip(FILE_GONE));
                };
                let place = files::place_of(platform, job).await?;
                let prompt = config.secrets.mask(&job.prompt);
                let mut request = job_request(Person::local(name), place, prompt);
                request.agent.clone_from(&job.agent);
                Ok(Self::Job(request))
            }
        }
    }

    /// Logs that the platform has refused a job, and tells the owners.
    pub fn refused(due: &StoredSchedule, config: &Config, refusal: &PlatformError) -> Self {
        let text = match &due.schedule {
            Schedule::File { name, .. } => match files::job_named(config, name) {
                Some(job) => files::wrong_target(job, refusal),
                None => return Self::Skip(FILE_GONE),
            },
            Schedule::Chat { person, job, .. } => {
                let kind = if *job { "Job" } else { "Reminder" };
                format!(
                    "{kind} #{} of {} was removed: {refusal}.",
                    due.id, person.name
                )
            }
        };
        warn!("{text}");
        Self::notice(Address::Owners, text)
    }

    fn notice(address: Address, text: String) -> Self {
        let reply_to = None;
        Self::Post(address, OutboxItem::Notice { text, reply_to })
    }

    /// Returns why it was skipped, if it was.
    pub fn store(self, db: &Db) -> store::Result<Option<&'static str>> {
        match self {
            Self::Post(address, item) => db.post(address, &item)?,
            Self::Reminder {
                due,
                address,
                pinged,
                text,
            } => {
                let reminder = OutboxItem::Reminder {
                    user: pinged,
                    text,
                    schedule: Some(due.id),
                    firing: Some(db.add_firing(&due.schedule)?),
                };
                db.post(address, &reminder)?;
            }
            // Otherwise a job that outlasts its interval or a pause would pile up.
            Self::Job(job) if db.is_job_open(&job)? => return Ok(Some(STILL_AT_WORK)),
            Self::Job(job) => {
                db.enqueue(db.conversation(&job.place)?, &job)?;
            }
            Self::Skip(why) => return Ok(Some(why)),
        }
        Ok(None)
    }
}

/// After a long time down, what counts is whether the job's latest time is recent.
fn is_missed(due: &StoredSchedule, now: Timestamp) -> bool {
    let grace_began = now.checked_sub(JOB_GRACE).unwrap_or(now);
    let first_in_grace = due.schedule.next_after(grace_began);
    let was_due_in_grace = first_in_grace.is_some_and(|time| time <= now);
    due.next < grace_began && !was_due_in_grace
}

fn due_time(due: &StoredSchedule) -> String {
    time::local(due.next, &due.schedule.zone())
}

fn reminder_text(due: &StoredSchedule, title: &str, text: &str, now: Timestamp) -> String {
    if time::between(due.next, now) > REMINDER_GRACE {
        format!("{title} (late: it was due {}): {text}", due_time(due))
    } else {
        format!("{title}: {text}")
    }
}

fn missed_text(due: &StoredSchedule, text: &str) -> String {
    format!(
        "I was down when this job was due, at {}, so it did not run: {}",
        due_time(due),
        text::clip(text, MAX_QUOTED_CHARACTERS)
    )
}

/// A job has the rights that its creator had, and no more than they have now. Nothing fires for
/// someone who has lost access.
async fn with_current_rights(
    creator: &Person,
    place: &Place,
    platform: &dyn Platform,
) -> Result<Person, PlatformError> {
    let mut creator = creator.clone();
    if let Some(user) = creator.on_discord() {
        let Some(rank_now) = platform.rank(user, place).await? else {
            let why = "its creator no longer has access".to_owned();
            return Err(PlatformError::Refused(0, why));
        };
        creator.rank = creator.rank.min(rank_now);
    }
    Ok(creator)
}

fn job_request(person: Person, place: Place, text: String) -> Request {
    let mut request = Request::new(person, place, Mode::Background, text);
    request.limits = Limits {
        dont_ask: true,
        scheduled: true,
        ..Limits::default()
    };
    request
}
