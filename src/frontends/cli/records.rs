//! `llamero trace`, `usage` and `schedules`

use std::time::Duration;

use anyhow::{Result, bail};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::screen;
use crate::{
    config::Config,
    domain::{ids::RunId, run::Usage},
    engine::{
        insight::{
            tables,
            transcript::{self, Call, Item, Transcript},
        },
        records::Records,
        scheduler,
    },
    util::time,
};

/// What `trace` is asked for.
#[derive(clap::Args)]
pub struct TraceArgs {
    /// Any run of the request [default: the latest]
    run_id: Option<i64>,
    /// Also print each run's task, calls, results, slips and answer
    #[arg(long)]
    steps: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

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
    calls: Vec<CallRow<'a>>,
    #[serde(flatten)]
    steps: Option<RunTexts<'a>>,
}

/// What `--steps` adds to a run.
#[derive(Default, Serialize)]
struct RunTexts<'a> {
    task: Option<&'a str>,
    slips: Vec<&'a str>,
    answer: Option<&'a str>,
}

#[derive(Serialize)]
struct CallRow<'a> {
    tool: &'a str,
    ok: bool,
    #[serde(flatten)]
    steps: Option<CallTexts<'a>>,
}

/// What `--steps` adds to a call.
#[derive(Serialize)]
struct CallTexts<'a> {
    arguments: &'a Value,
    result: &'a str,
}

impl<'a> TraceRow<'a> {
    fn new(transcript: &'a Transcript, with_steps: bool) -> Self {
        let run = &transcript.run;
        let call_row = |call: &'a Call| CallRow {
            tool: &call.tool,
            ok: call.is_ok(),
            steps: with_steps.then_some(CallTexts {
                arguments: &call.arguments,
                result: &call.result,
            }),
        };
        Self {
            id: run.id,
            parent_id: run.parent,
            depth: run.depth,
            agent: &run.agent,
            model: &run.model,
            status: tables::status(run),
            usage: run.usage,
            calls: transcript.calls().map(call_row).collect(),
            steps: with_steps.then(|| RunTexts::of(transcript)),
        }
    }
}

impl<'a> RunTexts<'a> {
    fn of(transcript: &'a Transcript) -> Self {
        let mut texts = Self {
            answer: transcript.ending().map(|(_, text)| text),
            ..Self::default()
        };
        for item in &transcript.items {
            match item {
                Item::Task(text) if texts.task.is_none() => texts.task = Some(text),
                Item::Slip(text) => texts.slips.push(text),
                _ => {}
            }
        }
        texts
    }
}

pub async fn trace(config: &Config, args: TraceArgs) -> Result<()> {
    let records = Records::open(config).await?;
    let id = args.run_id.map(RunId);
    let runs = records.tree(id).await?;
    if let Some(id) = id
        && runs.is_empty()
    {
        bail!("There is no run {id}. Leave the id out for the latest.");
    }
    if !args.json && !args.steps {
        screen::print(&tables::trace(&runs));
        return Ok(());
    }

    let transcripts = records.transcripts(runs).await?;
    if args.json {
        let rows = transcripts.iter().map(|run| TraceRow::new(run, args.steps));
        print_json(&rows.collect::<Vec<_>>())?;
    } else {
        screen::print(&transcript::as_text(&transcripts));
    }
    Ok(())
}

pub async fn usage(config: &Config, since: Option<Duration>, as_json: bool) -> Result<()> {
    let start = since.map_or(Timestamp::MIN, time::ago);
    let rows = Records::open(config).await?.usage(start).await?;
    if as_json {
        print_json(&rows)?;
    } else {
        screen::print(&tables::usage(&rows));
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
    let schedules = Records::open(config).await?.schedules().await?;
    if schedules.is_empty() {
        screen::print("Nothing is scheduled.");
    } else {
        screen::print(&schedules.iter().map(scheduler::describe).join("\n"));
    }
    Ok(())
}
