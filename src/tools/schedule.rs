//! `Schedule`: reminders and jobs made in a conversation. Firing them is the runtime's work.

use async_trait::async_trait;
use jiff::{Timestamp, tz::TimeZone};

use super::{Call, Intent, Tool, ToolError, ToolResult, spec, when};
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

pub struct Scheduler;

#[async_trait]
impl Tool for Scheduler {
    fn spec(&self) -> ToolSpec {
        let description = "remind posts text later; job has you carry text out later. when: such as 20m, tomorrow \
            9:00, every monday 8:00.";
        let mut spec = spec(
            tool_names::SCHEDULE,
            description,
            &["action", "text?", "when?", "#id?"],
        );
        spec.parameters["properties"]["action"]["enum"] =
            ["remind", "job", "list", "cancel"].into();
        spec
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let effect = match call.text("action") {
            "list" => Effect::Read,
            "job" => Effect::Job,
            _ => Effect::Converse,
        };
        Ok(Intent::new(effect, call.text("action")))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let (store, request) = (&call.context.store, &call.context.turn.request);
        match call.text("action") {
            "list" => {
                let all = made_in(store, &request.place).await?;
                if all
                    .iter()
                    .any(|due| matches!(due.schedule, Schedule::Chat { shared: true, .. }))
                {
                    call.context.mark_shared().await?;
                }
                Ok(if all.is_empty() {
                    "Nothing is scheduled here.".to_owned()
                } else {
                    all.iter().map(describe).collect::<Vec<_>>().join("\n")
                }
                .into())
            }
            "cancel" => {
                let id = call.arguments["id"]
                    .as_i64()
                    .ok_or("Give the `id` to cancel. The action `list` shows them.")?;
                let due = own(store, &request.person, &request.place, id).await??;
                store.write(move |db| db.reschedule(due.id, None)).await?;
                Ok(format!("Cancelled #{id}.").into())
            }
            action => add(call, action == "job").await,
        }
    }
}

async fn add(call: &Call, job: bool) -> ToolResult {
    let (context, text) = (&call.context, call.text("text").trim().to_owned());
    let (person, zone, turn) = (
        context.turn.request.person.clone(),
        &context.config.zone,
        context.turn.clone(),
    );
    if text.is_empty() || text.chars().count() > 1500 {
        return Err("Give `text`, of up to 1,500 characters.".into());
    }
    let when = when::parse(
        call.text("when"),
        &Timestamp::now().to_zoned_datetime(zone.clone()),
    )?;
    let (place, zone_name) = (
        lasting(&turn.request.place),
        time::zone_name(zone).to_owned(),
    );
    let most = if person.is_owner() {
        MAX_PER_OWNER
    } else {
        MAX_PER_MEMBER
    };
    let added = context.store.write(move |db| {
        let is_theirs =
            |due: &&StoredSchedule| matches!(&due.schedule, Schedule::Chat { person: maker, .. } if maker.id == person.id);
        if db.schedules()?.iter().filter(is_theirs).count() >= most {
            return Ok(None);
        }
        let schedule =
            Schedule::Chat { person, place, text, job, cron: when.cron, zone: zone_name, shared: db.is_shared(&turn)? };
        Ok(Some(StoredSchedule { id: db.add_schedule(when.first, &schedule)?, next: when.first, schedule }))
    });
    let due = added.await?.ok_or_else(|| {
        format!("This person already has {most} reminders, which is the limit. Cancel one first.")
    })?;
    let delivery = if place.address == Address::Owners {
        "\nThe running bot will send it to the owners' Discord DMs."
    } else {
        ""
    };
    Ok(format!("Scheduled {}{delivery}", describe(&due)).into())
}

/// A terminal is gone by the time that a reminder fires, and its person is an owner.
fn lasting(place: &Place) -> Place {
    if place.channel().is_some() {
        *place
    } else {
        Place::at(Address::Owners)
    }
}

pub async fn made_in(store: &Store, here: &Place) -> Result<Vec<StoredSchedule>, StoreError> {
    let is_here = |due: &StoredSchedule| matches!(&due.schedule, Schedule::Chat { place, .. } if place.address == lasting(here).address);
    Ok(store
        .read(|db| db.schedules())
        .await?
        .into_iter()
        .filter(is_here)
        .collect())
}

/// The schedule with this id, if it was made here and this person may touch it.
pub async fn own(
    store: &Store,
    person: &Person,
    here: &Place,
    id: i64,
) -> Result<Result<StoredSchedule, String>, StoreError> {
    Ok(
        match made_in(store, here)
            .await?
            .into_iter()
            .find(|due| due.id == id)
        {
            Some(due)
                if person.is_owner()
                    || matches!(&due.schedule, Schedule::Chat { person: maker, .. } if maker.id == person.id) =>
            {
                Ok(due)
            }
            Some(_) => Err(format!("#{id} is someone else's.")),
            None => Err(format!("There is no #{id} here.")),
        },
    )
}

pub fn zone_of(schedule: &Schedule) -> TimeZone {
    let (Schedule::Chat { zone, .. } | Schedule::File { zone, .. }) = schedule;
    time::zone(zone).unwrap_or_else(|_| TimeZone::system())
}

pub fn describe(due: &StoredSchedule) -> String {
    let zone = zone_of(&due.schedule);
    let next = format!(
        "{} ({})",
        time::local(due.next, &zone),
        time::zone_name(&zone)
    );
    match &due.schedule {
        Schedule::File { name, cron, .. } => format!("{name}: job, next {next}, repeats {cron}"),
        Schedule::Chat {
            person,
            text,
            job,
            cron,
            ..
        } => {
            let (kind, repeats) = (
                if *job { "job" } else { "reminder" },
                cron.as_ref().map(|cron| format!(", repeats {cron}")),
            );
            format!(
                "#{}: {kind} for {}, next {next}{}: {}",
                due.id,
                person.name,
                repeats.unwrap_or_default(),
                text::clip(&text::one_line(text), 100)
            )
        }
    }
}
