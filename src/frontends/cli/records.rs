//! `llamero trace`, `usage` and `schedules`

use std::time::Duration;

use anyhow::{Result, bail};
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
    store::Store,
    tools::schedule,
    util::time,
};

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

pub async fn trace(config: &Config, id: Option<i64>, json: bool) -> Result<()> {
    let store = Store::open(&config.data_dir).await?;
    let runs = store
        .read(move |db| {
            id.map(RunId)
                .or(db.latest_root(None)?)
                .map_or(Ok(Vec::new()), |run| db.tree(run))
        })
        .await?;
    if let (Some(id), []) = (id, &runs[..]) {
        bail!("There is no run {id}. Leave the id out for the latest.");
    }
    screen::print(&if json {
        serde_json::to_string_pretty(&runs.iter().map(TraceRow::from).collect::<Vec<_>>())?
    } else {
        reports::trace(&runs)
    });
    Ok(())
}

pub async fn usage(config: &Config, since: Option<Duration>, json: bool) -> Result<()> {
    let rows = Store::open(&config.data_dir)
        .await?
        .read(move |db| db.usage(since.map_or(Timestamp::MIN, time::ago), None))
        .await?;
    screen::print(&if json {
        serde_json::to_string_pretty(&rows)?
    } else {
        reports::usage(&rows)
    });
    Ok(())
}

pub async fn schedules(config: &Config) -> Result<()> {
    for warning in &config.warnings {
        screen::complain(&format!("warning: {warning}"));
    }
    let mut all = Store::open(&config.data_dir)
        .await?
        .read(|db| db.schedules())
        .await?;
    // The files may be newer than what the bot last stored of them.
    all.retain(|due| matches!(due.schedule, Schedule::Chat { .. }));
    all.extend(scheduler::of_files(config, Timestamp::now()));
    all.sort_by_key(|due| due.next);
    screen::print(&if all.is_empty() {
        "Nothing is scheduled.".to_owned()
    } else {
        all.iter()
            .map(schedule::describe)
            .collect::<Vec<_>>()
            .join("\n")
    });
    Ok(())
}
