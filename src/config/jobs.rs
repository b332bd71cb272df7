//! Recurring jobs from `schedules/*.md`. A mistake in one costs only that job.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    agents::Agent,
    definitions::{self, ORCHESTRATOR},
    env::Env,
    problem::{KeyLocation, Problem},
    read::{self, Scalar, UnknownKeys},
    values, yaml,
};
use crate::{
    domain::ids::{ChannelId, UserId},
    util::{text, time},
};

pub const FOLDER: &str = "schedules";
const SKIPPED: &str = "This schedule is skipped.";

#[derive(Clone, Debug)]
pub struct Job {
    pub name: String,
    pub file: PathBuf,
    pub cron: String,
    pub zone: TimeZone,
    pub target: Target,
    pub agent: Option<String>,
    pub prompt: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Channel(ChannelId),
    User(UserId),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct JobFile {
    schedule: String,
    channel_id: Option<Scalar>,
    user_id: Option<Scalar>,
    enabled: Option<bool>,
    timezone: Option<String>,
    agent: Option<String>,
}

/// The enabled jobs.
pub fn read(
    zone: &TimeZone,
    subagents: &[Arc<Agent>],
    env: &Env,
    problems: &mut Vec<Problem>,
) -> Vec<Job> {
    let job = |path: PathBuf| {
        let unreadable = |error| problems.push(Problem::skip(&path, format!("{error} {SKIPPED}")));
        let (source, prompt) = read::markdown(&path).map_err(unreadable).ok()?;
        let job = source.optional(SKIPPED, || {
            let file: JobFile =
                read::typed(yaml::parse(&source)?, &source.root(), UnknownKeys::Warn)?;
            file.enabled
                .unwrap_or(true)
                .then(|| resolve(file, &path, prompt, zone, subagents, &source.root(), env))?
        });
        problems.extend(source.take_problems());
        job
    };
    definitions::markdown_in(&env.home.join(FOLDER))
        .filter_map(job)
        .collect()
}

fn resolve(
    file: JobFile,
    path: &Path,
    prompt: String,
    zone: &TimeZone,
    subagents: &[Arc<Agent>],
    at: &KeyLocation,
    env: &Env,
) -> Option<Job> {
    let zone = file
        .timezone
        .and_then(|name| at.key("timezone").ok(time::zone(&name)))
        .unwrap_or_else(|| zone.clone());
    at.key("schedule").ok(time::next_cron(
        &file.schedule,
        &Timestamp::now().to_zoned_datetime(zone.clone()),
    ));
    if prompt.is_empty() {
        at.error("has no prompt. Write it below the front matter.");
    }
    let agent = file.agent.filter(|name| name != ORCHESTRATOR);
    if let Some(name) = agent
        .as_ref()
        .filter(|name| !subagents.iter().any(|agent| agent.name == **name))
    {
        at.key("agent").error(format!(
            "`{name}` is not a subagent. {}",
            text::suggest(name, subagents.iter().map(|a| &a.name))
        ));
    }
    let target = match (file.channel_id, file.user_id) {
        (Some(id), None) => {
            Target::Channel(ChannelId(values::id(&id.0, &at.key("channel_id"), env)?))
        }
        (None, Some(id)) => Target::User(UserId(values::id(&id.0, &at.key("user_id"), env)?)),
        _ => {
            return at.ok(Err(
                "needs either a `channel_id` or a `user_id` to post to.".to_owned(),
            ));
        }
    };
    let name = path.file_stem()?.to_string_lossy().into_owned();
    Some(Job {
        name,
        file: path.to_owned(),
        cron: file.schedule,
        zone,
        target,
        agent,
        prompt,
    })
}
