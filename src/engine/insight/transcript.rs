//! What each run of a tree was asked, did and answered, as people read it.

use itertools::Itertools;

use super::tables;
use crate::{
    domain::{
        ids::RunId,
        message::ToolCall,
        reading::{Kind, Part},
        run::{Outcome, Run, Status},
        step::{self, CallOutcome, Step},
    },
    store::{self, Db},
    util::{secrets::Secrets, text},
};

const INDENT: &str = "  ";
const TITLE_WIDTH: usize = 8;

/// One run with what happened in it. It has no secrets, notes or thinking.
#[derive(Clone, Debug)]
pub struct Transcript {
    pub run: Run,
    /// In order, without the answer, which is the run's outcome.
    pub items: Vec<Item>,
}

/// One thing that happened in a run.
#[derive(Clone, Debug)]
pub enum Item {
    /// The request or task, as the model was given it.
    Task(String),
    /// A file or page that was read before the model was asked.
    Prefetched {
        name: String,
        failure: Option<String>,
    },
    /// How a guided model read the message, with a line for each part.
    Reading(String),
    /// The model's words on the way to its answer.
    Said(String),
    Call(Call),
    /// What the model was told of a reply that could not be used.
    Slip(String),
    /// What the model was told to get it on with the answer.
    Nudge(String),
    /// The conversation's older part was replaced by a summary.
    Summarised,
}

/// A call, and what came of it.
#[derive(Clone, Debug)]
pub struct Call {
    pub tool: String,
    pub arguments: serde_json::Value,
    /// An owner let it run.
    pub approved: bool,
    /// None while it runs, and if the run was stopped first.
    pub outcome: Option<CallOutcome>,
    pub result: String,
    /// The subagent's run that it started.
    pub subagent: Option<RunId>,
}

impl Call {
    /// Whether it ran and gave a result.
    pub fn is_ok(&self) -> bool {
        self.outcome
            .is_some_and(|outcome| !outcome.is_failure() && outcome != CallOutcome::Repeated)
    }

    /// How it ended, in one word.
    pub fn status(&self) -> &'static str {
        match self.outcome {
            None => "unfinished",
            Some(CallOutcome::Worked | CallOutcome::Answered | CallOutcome::Direct) => "ok",
            Some(CallOutcome::Failed) => "failed",
            Some(CallOutcome::Denied) => "denied",
            Some(CallOutcome::Partial) => "partial",
            Some(CallOutcome::Repeated) => "repeated",
            Some(CallOutcome::Unanswered) => "asked",
        }
    }
}

impl Transcript {
    /// Secrets are masked again, because one may have been set since the steps were stored.
    pub fn read(db: &Db, mut run: Run, secrets: &Secrets) -> store::Result<Self> {
        let steps = db.steps_of(run.id)?;
        let mut items = Vec::new();
        for step in &steps {
            match step {
                Step::Input { heading, text, .. } | Step::Joined { heading, text, .. } => {
                    items.push(Item::Task(secrets.mask(&step::under(heading, text))));
                }
                Step::Prefetched { sources, .. } => {
                    items.extend(sources.iter().map(|source| Item::Prefetched {
                        name: secrets.mask(&source.name),
                        failure: source.failure.as_deref().map(|why| secrets.mask(why)),
                    }));
                }
                Step::Reply(reply) => {
                    if !reply.text.is_empty() && !is_answer(reply, run.outcome.as_ref()) {
                        items.push(Item::Said(secrets.mask(&reply.text)));
                    }
                    for call in &reply.calls {
                        let subagent = db.run_for_call(run.id, &call.id)?.map(|run| run.id);
                        items.push(Item::Call(read_call(call, subagent, &steps, secrets)));
                    }
                }
                Step::Reading { parts } => {
                    let lines = parts.iter().map(part_in_words).join("\n");
                    items.push(Item::Reading(secrets.mask(&lines)));
                }
                Step::Correction { text, .. } => items.push(Item::Slip(secrets.mask(text))),
                Step::Nudge { text } => items.push(Item::Nudge(secrets.mask(text))),
                Step::Summary { .. } => items.push(Item::Summarised),
                Step::Notes { .. }
                | Step::Earlier { .. }
                | Step::Shortlist { .. }
                | Step::Briefing { .. }
                | Step::PartDone { .. }
                | Step::Replayed { .. }
                | Step::Approved { .. }
                | Step::Started { .. }
                | Step::Finished(_) => {}
            }
        }
        if let Some(outcome) = &mut run.outcome {
            outcome.text = secrets.mask(&outcome.text);
        }
        Ok(Self { run, items })
    }

    /// One for each of the runs.
    pub fn read_all(db: &Db, runs: &[Run], secrets: &Secrets) -> store::Result<Vec<Self>> {
        let each = runs.iter().map(|run| Self::read(db, run.clone(), secrets));
        each.collect()
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.items.iter().filter_map(|item| match item {
            Item::Call(call) => Some(call),
            _ => None,
        })
    }

    /// What the outcome's text is called, and that text. None while there is nothing to show.
    pub fn ending(&self) -> Option<(&'static str, &str)> {
        let outcome = self.run.outcome.as_ref()?;
        let title = match outcome.status {
            Status::Done | Status::Partial => "answer",
            Status::Failed => "failure",
            Status::Cancelled => "stopped",
        };
        if outcome.text.is_empty() {
            return None;
        }
        Some((title, &outcome.text))
    }
}

fn part_in_words(part: &Part) -> String {
    let kind = match part.kind {
        Kind::Question => "a question",
        Kind::Request => "a request",
        Kind::Conditional => "a request with a condition",
        Kind::Prohibition => "a prohibition",
        Kind::Remark => "a remark",
    };
    format!("{kind} for {}: {}", part.handler, part.words)
}

/// An answer that was cut off has a mark after the reply's words.
fn is_answer(reply: &step::Reply, outcome: Option<&Outcome>) -> bool {
    reply.calls.is_empty() && outcome.is_some_and(|outcome| outcome.text.starts_with(&reply.text))
}

fn read_call(call: &ToolCall, subagent: Option<RunId>, steps: &[Step], secrets: &Secrets) -> Call {
    let mut arguments = call.arguments.clone();
    secrets.mask_json(&mut arguments);
    let result = step::result_of(steps, call);
    let approval = Step::Approved {
        call: call.id.clone(),
    };
    Call {
        tool: secrets.mask(&call.name),
        arguments,
        approved: steps.contains(&approval),
        outcome: result.map(|result| result.outcome),
        result: secrets.mask(result.map_or("", |result| &result.text)),
        subagent,
    }
}

/// The tree, and under it each run's steps, as plain text.
pub fn as_text(transcripts: &[Transcript]) -> String {
    let runs: Vec<Run> = transcripts.iter().map(|each| each.run.clone()).collect();
    let mut sections = vec![tables::trace(&runs)];
    let link = |each: &Transcript| (each.run.id, each.run.parent);
    for (_, transcript) in text::tree(transcripts, link) {
        sections.push(section(transcript));
    }
    sections.join("\n\n")
}

fn section(transcript: &Transcript) -> String {
    let run = &transcript.run;
    let status = tables::status(run);
    let heading = format!("run {}: {} on {}, {status}", run.id, run.agent, run.model);
    let mut lines = vec![heading];
    lines.extend(transcript.items.iter().flat_map(item_lines));
    if let Some((title, text)) = transcript.ending() {
        lines.push(titled(title, text));
    }
    lines.join("\n")
}

fn item_lines(item: &Item) -> Vec<String> {
    match item {
        Item::Task(text) => vec![titled("task", text)],
        Item::Prefetched { name, failure } => match failure {
            Some(why) => vec![titled("unread", &format!("{name}: {why}"))],
            None => vec![titled("read", name)],
        },
        Item::Reading(text) => vec![titled("reading", text)],
        Item::Said(text) => vec![titled("said", text)],
        Item::Call(call) => call_lines(call),
        Item::Slip(text) => vec![titled("slip", text)],
        Item::Nudge(text) => vec![titled("nudge", text)],
        Item::Summarised => vec![titled("summary", "The older history was summarised.")],
    }
}

fn call_lines(call: &Call) -> Vec<String> {
    let mut words = vec![call.tool.clone(), call.arguments.to_string()];
    if call.approved {
        words.push("(approved)".to_owned());
    }
    if let Some(run) = call.subagent {
        words.push(format!("(run {run})"));
    }
    vec![
        titled("call", &words.join(" ")),
        titled(call.status(), &call.result),
    ]
}

/// Further lines are indented, so that nothing in the text can pass for a step.
fn titled(title: &str, text: &str) -> String {
    let next_line = format!("\n{INDENT}{:TITLE_WIDTH$} ", "");
    let text = text.trim_end().lines().join(&next_line);
    let entry = format!("{INDENT}{title:TITLE_WIDTH$} {text}");
    entry.trim_end().to_owned()
}
