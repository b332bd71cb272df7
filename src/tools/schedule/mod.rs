//! `Schedule`: reminders and jobs made in a conversation. Firing them is the engine's work.

mod wording;

use async_trait::async_trait;
use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::wording::{describe, repeats};
use super::{Call, Context, Intent, Output, Tool, ToolError, ToolResult, spec_of};
use crate::{
    domain::{
        effect::Effect,
        identity::{Address, Person, Place},
        message::ToolSpec,
        repeat::Repeat,
        schedule::{Schedule, StoredSchedule},
        tool_names,
    },
    store::{Store, StoreError},
    util::time,
    when::{self, Again},
};

const MAX_PER_MEMBER: usize = 20;
const MAX_PER_OWNER: usize = 500;
const MAX_TEXT_CHARACTERS: usize = 1500;

/// Adds, lists, changes and cancels the reminders and jobs of one place.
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
    Change,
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
            "remind posts text later; job has you do text later. when: in the person's words, such \
             as 20m, tomorrow 9am, every monday.",
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { action, .. } = call.parse()?;
        Ok(match action {
            Action::Remind => Intent::new(Effect::Converse, "remind"),
            Action::Job => Intent::new(Effect::Job, "job"),
            Action::List => Intent::new(Effect::Read, "list"),
            Action::Change => Intent::new(Effect::Converse, "change"),
            Action::Cancel => Intent::new(Effect::Converse, "cancel"),
        })
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let arguments: Arguments = call.parse()?;
        match arguments.action {
            Action::Remind | Action::Job => add(&call.context, arguments).await,
            Action::Change => change(&call.context, arguments).await,
            Action::List => list(&call.context).await,
            Action::Cancel => cancel(&call.context, arguments.id).await,
        }
    }
}

async fn add(context: &Context, arguments: Arguments) -> ToolResult {
    let text = text_of(&arguments)?;
    let Timing {
        first,
        cron,
        repeat,
        zone,
    } = Timing::of(&arguments.when, context)?;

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
            cron,
            repeat,
            zone,
            shared: db.is_shared(&turn)?,
        };
        Ok(Some(StoredSchedule {
            id: db.add_schedule(first, &schedule)?,
            next: first,
            schedule,
        }))
    });
    let stored = added.await?.ok_or_else(|| {
        format!("This person already has {limit} reminders, which is the limit. Cancel one first.")
    })?;

    Ok(confirmed(&stored, context))
}

/// Gives a schedule another time, another text, or both.
async fn change(context: &Context, arguments: Arguments) -> ToolResult {
    let mut stored = theirs(context, arguments.id).await?;
    let Schedule::Chat {
        text,
        job,
        cron,
        repeat,
        zone,
        shared,
        ..
    } = &mut stored.schedule
    else {
        return Err("That job is a file in the schedules folder. Edit the file.".into());
    };
    let has_time = !arguments.when.trim().is_empty();
    if !has_time || !arguments.text.trim().is_empty() {
        if *job {
            // What a job does is subject to the rules for making one.
            return Err("A job's text cannot be changed. Cancel it, and make a new one.".into());
        }
        *text = text_of(&arguments)?;
        let turn = context.turn.clone();
        *shared |= context.store.read(move |db| db.is_shared(&turn)).await?;
    }
    if has_time {
        let timing = Timing::of(&arguments.when, context)?;
        stored.next = timing.first;
        *cron = timing.cron;
        *repeat = timing.repeat;
        *zone = timing.zone;
    }
    let changed = stored.clone();
    if !context
        .store
        .write(move |db| db.replace_schedule(&changed))
        .await?
    {
        return Err(LookupError::NotHere(stored.id).to_string().into());
    }
    Ok(confirmed(&stored, context))
}

fn text_of(arguments: &Arguments) -> Result<String, ToolError> {
    let text = arguments.text.trim();
    if text.is_empty() || text.chars().count() > MAX_TEXT_CHARACTERS {
        return Err("Give `text`, of up to 1,500 characters.".into());
    }
    Ok(text.to_owned())
}

/// When a schedule is due, as it is stored.
struct Timing {
    first: Timestamp,
    cron: Option<String>,
    repeat: Option<Box<Repeat>>,
    zone: String,
}

impl Timing {
    fn of(words: &str, context: &Context) -> Result<Self, ToolError> {
        let now = Timestamp::now().to_zoned_datetime(context.config.zone.clone());
        let when = when::parse(words, &now).map_err(|refusal| {
            let local_now = time::local(now.timestamp(), now.time_zone());
            format!("{refusal} It is now {local_now}.")
        })?;
        let (cron, repeat) = match when.again {
            Again::Never => (None, None),
            Again::Cron(line) => (Some(line), None),
            Again::Repeat(repeat) => (None, Some(Box::new(repeat))),
        };
        Ok(Self {
            first: when.first,
            cron,
            repeat,
            zone: time::zone_name(&when.zone).to_owned(),
        })
    }
}

fn confirmed(stored: &StoredSchedule, context: &Context) -> Output {
    let here = &context.turn.request.place;
    let delivery = match lasting(here).address {
        Address::Owners => "\nThe running bot will send it to the owners' Discord DMs.",
        _ => "",
    };
    let told = format!("Scheduled {}{delivery}", describe(stored));
    Output::confirmed(told, wording::promise(stored, here) + delivery)
}

/// The requester's schedule with this id.
async fn theirs(context: &Context, id: Option<i64>) -> Result<StoredSchedule, ToolError> {
    let id = id.ok_or("Give its `id`. The action `list` shows them.")?;
    let request = &context.turn.request;
    match own(&context.store, &request.person, &request.place, id).await {
        Ok(stored) => Ok(stored),
        Err(LookupError::Store(error)) => Err(error.into()),
        Err(refusal) => Err(refusal.to_string().into()),
    }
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
    let id = theirs(context, id).await?.id;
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
