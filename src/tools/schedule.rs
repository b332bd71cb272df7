//! `Schedule`: reminders and jobs made in a conversation. Firing them is the engine's work.

use async_trait::async_trait;
use itertools::Itertools;
use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Context, Intent, Output, Tool, ToolError, ToolResult, spec_of, when};
use crate::{
    domain::{
        effect::Effect,
        identity::{Address, Person, Place},
        message::ToolSpec,
        schedule::{Schedule, StoredSchedule},
        tool_names,
    },
    store::{Store, StoreError},
    util::{text, time},
};

const MAX_PER_MEMBER: usize = 20;
const MAX_PER_OWNER: usize = 500;
const MAX_TEXT_CHARACTERS: usize = 1500;
const MAX_LISTED_CHARACTERS: usize = 100;

/// Adds, lists and cancels the reminders and jobs of one place.
pub struct Scheduler;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    action: Action,
    #[serde(default)]
    text: String,
    #[serde(default)]
    when: String,
    id: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Remind,
    Job,
    List,
    Cancel,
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

#[async_trait]
impl Tool for Scheduler {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::SCHEDULE,
            "remind posts text later; job has you carry text out later. when: such as 20m, \
             tomorrow 9:00, every monday 8:00.",
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { action, .. } = call.parse()?;
        Ok(match action {
            Action::Remind => Intent::new(Effect::Converse, "remind"),
            Action::Job => Intent::new(Effect::Job, "job"),
            Action::List => Intent::new(Effect::Read, "list"),
            Action::Cancel => Intent::new(Effect::Converse, "cancel"),
        })
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let arguments: Arguments = call.parse()?;
        match arguments.action {
            Action::Remind | Action::Job => add(&call.context, arguments).await,
            Action::List => list(&call.context).await,
            Action::Cancel => cancel(&call.context, arguments.id).await,
        }
    }
}

async fn add(context: &Context, arguments: Arguments) -> ToolResult {
    let text = arguments.text.trim().to_owned();
    if text.is_empty() || text.chars().count() > MAX_TEXT_CHARACTERS {
        return Err("Give `text`, of up to 1,500 characters.".into());
    }
    let zone = &context.config.zone;
    let when = when::parse(
        &arguments.when,
        &Timestamp::now().to_zoned_datetime(zone.clone()),
    )?;
    let zone = time::zone_name(zone).to_owned();

    let turn = context.turn.clone();
    let place = lasting(&turn.request.place);
    let limit = if turn.request.person.is_owner() {
        MAX_PER_OWNER
    } else {
        MAX_PER_MEMBER
    };
    let added = context.store.write(move |db| {
        let person = &turn.request.person;
        let all = db.schedules()?;
        if all.iter().filter(|other| is_made_by(other, person)).count() >= limit {
            return Ok(None);
        }
        let schedule = Schedule::Chat {
            person: person.clone(),
            place,
            text,
            job: arguments.action == Action::Job,
            cron: when.cron,
            zone,
            shared: db.is_shared(&turn)?,
        };
        Ok(Some(StoredSchedule {
            id: db.add_schedule(when.first, &schedule)?,
            next: when.first,
            schedule,
        }))
    });
    let stored = added.await?.ok_or_else(|| {
        format!("This person already has {limit} reminders, which is the limit. Cancel one first.")
    })?;

    let delivery = match place.address {
        Address::Owners => "\nThe running bot will send it to the owners' Discord DMs.",
        _ => "",
    };
    let told = format!("Scheduled {}{delivery}", describe(&stored));
    Ok(Output::confirmed(told, promise(&stored) + delivery))
}

/// Shows the time as it was understood, so that a wrong one is seen at once.
fn promise(stored: &StoredSchedule) -> String {
    let deed = match stored.schedule {
        Schedule::Chat { job: false, .. } => "remind you",
        _ => "do that",
    };
    let next = next_time(stored);
    match stored.schedule {
        Schedule::Chat { cron: None, .. } => format!("I will {deed} on {next}."),
        _ => format!("I will {deed} regularly, first on {next}."),
    }
}

fn next_time(stored: &StoredSchedule) -> String {
    let zone = zone_of(&stored.schedule);
    format!(
        "{} ({})",
        time::local(stored.next, &zone),
        time::zone_name(&zone)
    )
}

async fn list(context: &Context) -> ToolResult {
    let all = made_in(&context.store, &context.turn.request.place).await?;
    if all.is_empty() {
        return Ok("Nothing is scheduled here.".into());
    }
    let is_shared =
        |one: &StoredSchedule| matches!(one.schedule, Schedule::Chat { shared: true, .. });
    if all.iter().any(is_shared) {
        context.mark_shared().await?;
    }
    Ok(all.iter().map(describe).join("\n").into())
}

async fn cancel(context: &Context, id: Option<i64>) -> ToolResult {
    let id = id.ok_or("Give the `id` to cancel. The action `list` shows them.")?;
    let request = &context.turn.request;
    match own(&context.store, &request.person, &request.place, id).await {
        Ok(_) => {}
        Err(LookupError::Store(error)) => return Err(error.into()),
        Err(refusal) => return Err(refusal.to_string().into()),
    }
    context
        .store
        .write(move |db| db.reschedule(id, None))
        .await?;
    Ok(Output::confirmed(
        format!("Cancelled #{id}."),
        format!("I have cancelled #{id}."),
    ))
}

/// A terminal is gone by the time that a reminder fires, and its person is an owner.
fn lasting(place: &Place) -> Place {
    match place.channel() {
        Some(_) => *place,
        None => Place::at(Address::Owners),
    }
}

fn is_made_by(stored: &StoredSchedule, person: &Person) -> bool {
    matches!(&stored.schedule, Schedule::Chat { person: maker, .. } if maker.id == person.id)
}

/// The reminders and jobs that were made in this place.
pub async fn made_in(store: &Store, here: &Place) -> Result<Vec<StoredSchedule>, StoreError> {
    let address = lasting(here).address;
    let mut all = store.read(|db| db.schedules()).await?;
    all.retain(
        |one| matches!(&one.schedule, Schedule::Chat { place, .. } if place.address == address),
    );
    Ok(all)
}

/// The schedule with this id, if it was made here and this person may touch it.
pub async fn own(
    store: &Store,
    person: &Person,
    here: &Place,
    id: i64,
) -> Result<StoredSchedule, LookupError> {
    let all = made_in(store, here).await?;
    match all.into_iter().find(|stored| stored.id == id) {
        Some(stored) if person.is_owner() || is_made_by(&stored, person) => Ok(stored),
        Some(_) => Err(LookupError::NotTheirs(id)),
        None => Err(LookupError::NotHere(id)),
    }
}

pub fn zone_of(schedule: &Schedule) -> TimeZone {
    let (Schedule::Chat { zone, .. } | Schedule::File { zone, .. }) = schedule;
    time::zone(zone).unwrap_or_else(|_| TimeZone::system())
}

/// One line, for a person or a model.
pub fn describe(stored: &StoredSchedule) -> String {
    let next = next_time(stored);
    match &stored.schedule {
        Schedule::File { name, cron, .. } => format!("{name}: job, next {next}, repeats {cron}"),
        Schedule::Chat {
            person,
            text,
            job,
            cron,
            ..
        } => {
            let kind = if *job { "job" } else { "reminder" };
            let repeats = match cron {
                Some(cron) => format!(", repeats {cron}"),
                None => String::new(),
            };
            let text = text::clip(&text::one_line(text), MAX_LISTED_CHARACTERS);
            format!(
                "#{}: {kind} for {}, next {next}{repeats}: {text}",
                stored.id, person.name
            )
        }
    }
}
