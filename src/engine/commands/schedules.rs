//! `/schedules`: lists reminders and jobs, cancels one, or fires one now.

use jiff::Timestamp;

use super::{CommandResult, Engine, Invocation, Refusal, Reply};
use crate::{
    domain::schedule::{Schedule, StoredSchedule},
    engine::scheduler,
    tools::schedule,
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
    let mut all = schedule::made_in(&engine.store, &invocation.place).await?;
    all.extend(visible_files(engine, invocation));
    Ok(Reply::Schedules(all))
}

async fn cancel(engine: &Engine, invocation: &Invocation, which: &str) -> CommandResult {
    let found = find(engine, invocation, which).await?;
    if matches!(found.schedule, Schedule::File { .. }) {
        return Err("That one is a file. Set `enabled: false` in it, and use /reload.".into());
    }
    let store = &engine.store;
    store.write(move |db| db.reschedule(found.id, None)).await?;
    Ok(Reply::ScheduleCancelled)
}

async fn fire(engine: &Engine, invocation: &Invocation, which: &str) -> CommandResult {
    let found = find(engine, invocation, which).await?;
    match scheduler::run_now(engine, found).await {
        Ok(()) => Ok(Reply::ScheduleFired),
        Err(error) => Err(error.to_string().into()),
    }
}

/// The schedule with this file name or number, if the person may touch it.
async fn find(
    engine: &Engine,
    invocation: &Invocation,
    which: &str,
) -> Result<StoredSchedule, Refusal> {
    for file in visible_files(engine, invocation) {
        if matches!(&file.schedule, Schedule::File { name, .. } if name == which) {
            return Ok(file);
        }
    }
    let Ok(id) = which.trim_start_matches('#').parse() else {
        return Err("Give a number or a name from /schedules.".into());
    };
    let found = schedule::own(&engine.store, &invocation.person, &invocation.place, id).await;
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
