//! `Schedule`: reminders and jobs made in a conversation. Firing them is the engine's work.

mod lookup;
mod recipient;
mod wording;

use async_trait::async_trait;
use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::{
    lookup::{LookupError, Touch, own, visible},
    wording::{describe, repeats},
};
use super::{
    Call, Context, Intent, Output, Tool, ToolError, ToolResult,
    guidance::{self, CallForm, Purpose},
    spec_of,
};
use crate::{
    domain::{
        effect::Effect,
        identity::{Address, Person, Place},
        message::ToolSpec,
        repeat::Repeat,
        request::Request,
        schedule::{Schedule, StoredSchedule},
        tool_names,
    },
    store::StoreError,
    store::{self, Db},
    util::time,
    when::{self, Again},
};

const MAX_PER_MEMBER: usize = 20;
const MAX_PER_OWNER: usize = 500;
const MAX_TEXT_CHARACTERS: usize = 1500;
/// A job is offered the tool only if its text has one of these.
const STEMS_OF_LISTING: [&str; 3] = ["remind", "schedul", "agenda"];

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
    #[serde(default, rename = "for")]
    recipient: String,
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

#[async_trait]
impl Tool for Scheduler {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::SCHEDULE,
            "remind posts text later; job has you do it. when: as said, e.g. 20m, \
             tomorrow 9am, every monday.",
        )
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::REMINDING)
    }

    fn forms(&self, whole: CallForm) -> Vec<CallForm> {
        vec![
            whole
                .called(
                    "remind",
                    "Post text to the person later. when: the message's own words for the time, \
                     in English.",
                )
                .asking_for(&["text", "when"])
                .fixing("action", "remind"),
            whole
                .called(
                    "do_later",
                    "Have yourself carry out text later, such as looking something up.",
                )
                .asking_for(&["text", "when"])
                .fixing("action", "job"),
            whole
                .called("list_reminders", "Show what is scheduled.")
                .asking_for(&[])
                .fixing("action", "list"),
            // Code finds the id of the one that is meant.
            whole
                .called("move_reminder", "Give a reminder another time.")
                .asking_for(&["when"])
                .fixing("action", "change"),
            whole
                .called("cancel_reminder", "Cancel a reminder.")
                .asking_for(&[])
                .fixing("action", "cancel"),
        ]
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { action, .. } = call.parse()?;
        // Otherwise jobs could multiply.
        if call.limits.scheduled && action != Action::List {
            return Err("In this task, the only action is `list`.".into());
        }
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
            // Models write 0 for no id.
            Action::Remind | Action::Job if arguments.id.is_some_and(|id| id > 0) => {
                add_again(&call.context, arguments).await
            }
            Action::Remind | Action::Job => add(&call.context, arguments).await,
            Action::Change => change(&call.context, arguments).await,
            Action::List => list(&call.context).await,
            Action::Cancel => cancel(&call.context, arguments.id).await,
        }
    }
}

/// Whether a request that nobody waits for has a use for the list. An alert's words are a
/// stranger's, so it has none.
pub fn is_wanted_by_job(request: &Request) -> bool {
    let text = request.text.to_lowercase();
    request.alert.is_none() && STEMS_OF_LISTING.iter().any(|stem| text.contains(stem))
}

fn limit_of(maker: &Person) -> usize {
    if maker.is_owner() {
        MAX_PER_OWNER
    } else {
        MAX_PER_MEMBER
    }
}

/// Whether this person may have one more, for whomever it is.
pub fn has_room(db: &Db, maker: &Person) -> store::Result<bool> {
    let all = db.schedules()?;
    let theirs = all.iter().filter(|it| it.schedule.is_made_by(maker.id));
    Ok(theirs.count() < limit_of(maker))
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
    let limit = limit_of(&turn.request.person);
    let recipient = match arguments.action {
        Action::Remind => recipient::find(context, &arguments.recipient, &place).await?,
        _ => None,
    };
    let added = context.store.write(move |db| {
        let person = &turn.request.person;
        if !has_room(db, person)? {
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
            recipient,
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

/// An id on a new schedule means to move that one, unless the texts show that it is a slip.
async fn add_again(context: &Context, arguments: Arguments) -> ToolResult {
    let stored = theirs(context, arguments.id, Touch::Change).await;
    match stored.map(|stored| stored.schedule) {
        Ok(Schedule::Chat { text, .. }) if !is_new_text(&arguments, &text) => {
            change(context, arguments).await
        }
        Err(fatal @ ToolError::Fatal(_)) => Err(fatal),
        _ => Err(
            "Nothing was scheduled. For a new one, leave out `id`. For one that exists, use \
                  the action `change`."
                .into(),
        ),
    }
}

fn is_new_text(arguments: &Arguments, old: &str) -> bool {
    let text = arguments.text.trim();
    !text.is_empty() && text != old
}

/// Gives a schedule another time, text or recipient.
async fn change(context: &Context, arguments: Arguments) -> ToolResult {
    let mut stored = theirs(context, arguments.id, Touch::Change).await?;
    let Schedule::Chat {
        place,
        text,
        job,
        cron,
        repeat,
        zone,
        shared,
        recipient,
        ..
    } = &mut stored.schedule
    else {
        return Err("That job is a file in the schedules folder. Edit the file.".into());
    };
    let has_time = !arguments.when.trim().is_empty();
    let has_recipient = !*job && !arguments.recipient.trim().is_empty();
    if !has_time && !has_recipient && arguments.text.trim().is_empty() {
        return Err("Give the new `when` or `text`.".into());
    }
    if has_recipient {
        *recipient = recipient::find(context, &arguments.recipient, place).await?;
    }
    if is_new_text(&arguments, text) {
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
        let now = context.config.now();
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
async fn theirs(
    context: &Context,
    id: Option<i64>,
    touch: Touch,
) -> Result<StoredSchedule, ToolError> {
    let id = id.ok_or("Give its `id`. The action `list` shows them.")?;
    let request = &context.turn.request;
    match own(&context.store, &request.person, &request.place, id, touch).await {
        Ok(stored) => Ok(stored),
        Err(LookupError::Store(error)) => Err(error.into()),
        Err(refusal) => Err(refusal.to_string().into()),
    }
}

/// What the requester may see here. From now on the turn counts as having read their texts.
pub async fn listed(context: &Context) -> Result<Vec<StoredSchedule>, StoreError> {
    let place = &context.turn.request.place;
    let all = visible(&context.store, lookup::reader(context), place).await?;
    let is_shared =
        |one: &StoredSchedule| matches!(one.schedule, Schedule::Chat { shared: true, .. });
    if all.iter().any(is_shared) {
        context.mark_shared().await?;
    }
    Ok(all)
}

async fn list(context: &Context) -> ToolResult {
    let all = listed(context).await?;
    if all.is_empty() {
        return Ok("Nothing is scheduled here.".into());
    }
    Ok(all.iter().map(describe).join("\n").into())
}

async fn cancel(context: &Context, id: Option<i64>) -> ToolResult {
    let id = theirs(context, id, Touch::Cancel).await?.id;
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
