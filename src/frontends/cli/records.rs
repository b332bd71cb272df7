//! `llamero trace`, `usage` and `schedules`

use std::time::Duration;

use anyhow::{Result, bail};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::screen;
use crate::{
    config::Config,
    domain::{
        ids::RunId,
        run::{Run, Usage},
        schedule::Schedule,
    },
    engine::{reports, scheduler},
    store::{self, Db, Store},
    util::time,
};

/// One run, as `trace --json` prints it.
#[derive(Serialize)]
struct TraceRow<'a> {
    id: RunId,
    parent_id: Option<RunId>,
    depth: usize,
    agent: &'a str,
    model: &'a str,
    status: &'a str,
    #[serde(flatten)]
    usage: Usage,
}

impl<'a> From<&'a Run> for TraceRow<'a> {
    fn from(run: &'a Run) -> Self {
        Self {
            id: run.id,
            parent_id: run.parent,
            depth: run.depth,
            agent: &run.agent,
            model: &run.model,
            status: reports::status(run),
            usage: run.usage,
        }
    }
}

pub async fn trace(config: &Config, id: Option<i64>, as_json: bool) -> Result<()> {
    let store = Store::open(&config.data_dir).await?;
    let runs = store.read(move |db| runs_to_trace(db, id)).await?;
    if let Some(id) = id
        && runs.is_empty()
    {
        bail!("There is no run {id}. Leave the id out for the latest.");
    }
    if as_json {
        let rows: Vec<TraceRow> = runs.iter().map(TraceRow::from).collect();
        print_json(&rows)?;
    } else {
        screen::print(&reports::trace(&runs));
    }
    Ok(())
}

/// The tree that has this run in it, or else the latest one.
fn runs_to_trace(db: &Db, id: Option<i64>) -> store::Result<Vec<Run>> {
    if let Some(id) = id {
        return db.tree(RunId(id));
    }
    match db.latest_root(None)? {
        Some(root) => db.tree(root),
        None => Ok(Vec::new()),
    }
}

pub async fn usage(config: &Config, since: Option<Duration>, as_json: bool) -> Result<()> {
    let store = Store::open(&config.data_dir).await?;
    let start = since.map_or(Timestamp::MIN, time::ago);
    let rows = store.read(move |db| db.usage(start, None)).await?;
    if as_json {
        print_json(&rows)?;
    } else {
        screen::print(&reports::usage(&rows));
    }
    Ok(())
}

fn print_json(value: &impl Serialize) -> Result<()> {
    screen::print(&serde_json::to_string_pretty(value)?);
    Ok(())
}

pub async fn schedules(config: &Config) -> Result<()> {
    for warning in &config.warnings {
        screen::complain(&format!("warning: {warning}"));
    }
    let store = Store::open(&config.data_dir).await?;
    let mut schedules = store.read(|db| db.schedules()).await?;
    // The files may be newer than what the bot last stored of them.
    schedules.retain(|stored| matches!(stored.schedule, Schedule::Chat { .. }));
    schedules.extend(scheduler::of_files(config, Timestamp::now()));
    schedules.sort_by_key(|stored| stored.next);
    if schedules.is_empty() {
        screen::print("Nothing is scheduled.");
    } else {
        screen::print(&schedules.iter().map(scheduler::describe).join("\n"));
    }
    Ok(())
}
