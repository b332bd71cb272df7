//! Recurring jobs from `schedules/*.md`. A mistake in one costs only that job.

use std::{path::PathBuf, sync::Arc};

use jiff::{Timestamp, tz::TimeZone};

use crate::{
    config::{
        agents::{self, Agent, definitions::ORCHESTRATOR},
        file::JobFile,
        problem::{KeyLocation, Problem},
        syntax::{
            env::Env,
            markdown::{self, MarkdownFile},
            read::{Scalar, UnknownKeys},
            values,
        },
    },
    domain::ids::{ChannelId, UserId},
    util::time,
};

/// Where in the home the jobs lie.
pub const FOLDER: &str = "schedules";
const SKIPPED: &str = "This schedule is skipped.";

/// A prompt that is run on a schedule.
#[derive(Clone, Debug)]
pub struct Job {
    /// The name of its file, without the extension.
    pub name: String,
    pub file: PathBuf,
    /// A cron line of five fields.
    pub cron: String,
    /// The zone in which `cron` is read.
    pub zone: TimeZone,
    pub target: Target,
    /// A subagent that runs it in place of the orchestrator.
    pub agent: Option<String>,
    pub prompt: String,
}

/// Where a job's answer is posted.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    Channel(ChannelId),
    /// As a direct message.
    User(UserId),
}

/// The enabled jobs.
pub fn read(
    default_zone: &TimeZone,
    subagents: &[Arc<Agent>],
    env: &Env,
    problems: &mut Vec<Problem>,
) -> Vec<Job> {
    let mut jobs = Vec::new();
    for path in markdown::paths_in(&env.home.join(FOLDER)) {
        let markdown = match MarkdownFile::read(&path, SKIPPED) {
            Ok(markdown) => markdown,
            Err(problem) => {
                problems.push(problem);
                continue;
            }
        };
        let resolve = || resolve(&markdown, default_zone, subagents, env);
        if let Some(job) = markdown.source.optional(SKIPPED, resolve) {
            jobs.push(job);
        }
        problems.extend(markdown.source.take_problems());
    }
    jobs
}

fn resolve(
    markdown: &MarkdownFile,
    default_zone: &TimeZone,
    subagents: &[Arc<Agent>],
    env: &Env,
) -> Option<Job> {
    let file: JobFile = markdown.fields(UnknownKeys::Warn)?;
    if file.enabled == Some(false) {
        return None;
    }
    let at = markdown.source.root();
    let zone = own_zone(&file, &at).unwrap_or_else(|| default_zone.clone());
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    if let Err(message) = time::next_cron(&file.schedule, &now) {
        at.key("schedule").error(message);
    }
    if markdown.body.is_empty() {
        at.error("has no prompt. Write it below the front matter.");
    }
    let agent = agent(&file, subagents, &at);
    let target = target(&file, &at, env)?;
    let path = &markdown.source.file;
    Some(Job {
        name: path.file_stem()?.to_string_lossy().into_owned(),
        file: path.clone(),
        cron: file.schedule,
        zone,
        target,
        agent,
        prompt: markdown.body.clone(),
    })
}

fn own_zone(file: &JobFile, at: &KeyLocation) -> Option<TimeZone> {
    let name = file.timezone.as_ref()?;
    at.key("timezone").ok(time::zone(name))
}

fn agent(file: &JobFile, subagents: &[Arc<Agent>], at: &KeyLocation) -> Option<String> {
    let name = file.agent.as_ref()?;
    if name == ORCHESTRATOR {
        return None;
    }
    if let Err(message) = agents::check_subagent(name, subagents) {
        at.key("agent").error(message);
    }
    Some(name.clone())
}

fn target(file: &JobFile, at: &KeyLocation, env: &Env) -> Option<Target> {
    match (&file.channel_id, &file.user_id) {
        (Some(Scalar(written)), None) => {
            let id = values::id(written, &at.key("channel_id"), env)?;
            Some(Target::Channel(ChannelId(id)))
        }
        (None, Some(Scalar(written))) => {
            let id = values::id(written, &at.key("user_id"), env)?;
            Some(Target::User(UserId(id)))
        }
        _ => {
            at.error("needs either a `channel_id` or a `user_id` to post to.");
            None
        }
    }
}
