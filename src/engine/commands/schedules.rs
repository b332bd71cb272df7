//! `/schedules`: lists reminders and jobs, cancels one, or fires one now.

use jiff::Timestamp;

use super::{CommandResult, Engine, Invocation, Refusal, Reply, conversation::BUSY};
use crate::{
    domain::{
        request::{Mode, Request},
        schedule::{Schedule, StoredSchedule},
    },
    engine::{intake, scheduler},
    store::{self, Db},
    tools::schedule::{self, Touch},
};

pub async fn run(engine: &Engine, invocation: &Invocation) -> CommandResult {
    if let Some(which) = invocation.argument("cancel") {
        cancel(engine, invocation, which).await
    } else if let Some(which) = invocation.argument("run") {
        fire(engine, invocation, which).await
    } else {
        list(engine, invocation).await
    }
}

async fn list(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let mut all = schedule::visible(&engine.store, invocation.person.id, &invocation.place).await?;
    all.extend(visible_files(engine, invocation));
    Ok(Reply::Schedules(all))
}

async fn cancel(engine: &Engine, invocation: &Invocation, which: &str) -> CommandResult {
    let found = find(engine, invocation, which, Touch::Cancel).await?;
    if matches!(found.schedule, Schedule::File { .. }) {
        return Err("That one is a file. Set `enabled: false` in it, and use /reload.".into());
    }
    let store = &engine.store;
    store.write(move |db| db.reschedule(found.id, None)).await?;
    Ok(Reply::ScheduleCancelled)
}

async fn fire(engine: &Engine, invocation: &Invocation, which: &str) -> CommandResult {
    let found = find(engine, invocation, which, Touch::Change).await?;
    let person = invocation.person.clone();
    let request = Request::new(person, invocation.place, Mode::Aside, String::new());
    if !engine
        .store
        .write(move |db| count_as_turn(db, &request))
        .await?
    {
        return Err(BUSY.into());
    }
    match scheduler::run_now(engine, found).await {
        Ok(()) => Ok(Reply::ScheduleFired),
        Err(error) => Err(error.to_string().into()),
    }
}

/// Returns false if the person may not have another turn just now.
fn count_as_turn(db: &Db, request: &Request) -> store::Result<bool> {
    if intake::admit(db, request)?.is_none() {
        return Ok(false);
    }
    db.count_firing(request.person.id)?;
    Ok(true)
}

/// The schedule with this file name or number, if the person may touch it.
async fn find(
    engine: &Engine,
    invocation: &Invocation,
    which: &str,
    touch: Touch,
) -> Result<StoredSchedule, Refusal> {
    for file in visible_files(engine, invocation) {
        if matches!(&file.schedule, Schedule::File { name, .. } if name == which) {
            return Ok(file);
        }
    }
    let Ok(id) = which.trim_start_matches('#').parse() else {
        return Err("Give a number or a name from /schedules.".into());
    };
    let Invocation { person, place, .. } = invocation;
    let found = schedule::own(&engine.store, person, place, id, touch).await;
    found.map_err(|error| error.to_string().into())
}

/// Only owners see the files' schedules.
fn visible_files(engine: &Engine, invocation: &Invocation) -> Vec<StoredSchedule> {
    if invocation.person.is_owner() {
        scheduler::of_files(&engine.config(), Timestamp::now())
    } else {
        Vec::new()
    }
}
