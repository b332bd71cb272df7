//! Runs one of the owner's cases on the real agents, and says how it went.

use std::{sync::Arc, time::Instant};

use parking_lot::Mutex;
use serde::Serialize;

use super::{Answer, Engine};
use crate::{
    config::{Case, Config},
    domain::{
        approval::Verdict,
        event::EventKind,
        identity::Limits,
        message::ToolCall,
        request::Request,
        run::{Status, Usage},
        step::Step,
        tool_names,
        tool_pattern::Pattern,
    },
    store::StoreError,
    util::{files, text, time},
};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Trial {
    pub prompt: String,
    pub passed: bool,
    /// Whether the first decision was right, if the case names an agent.
    pub routed: Option<bool>,
    /// What was not as expected.
    pub faults: Vec<String>,
    pub answer: String,
    pub calls: usize,
    pub invalid_calls: usize,
    pub repairs: usize,
    pub elapsed_ms: u64,
    #[serde(flatten)]
    pub usage: Usage,
}

/// A runtime with a data folder of its own, so that nothing reaches the stored history.
pub struct Evaluator {
    pub engine: Arc<Engine>,
    slips: Arc<Mutex<Vec<EventKind>>>,
    _data: tempfile::TempDir,
}

impl Evaluator {
    pub async fn new(mut config: Config, data: tempfile::TempDir) -> Result<Self, StoreError> {
        config.data_dir = files::real_path(data.path());
        let (engine, slips) = (
            Engine::start(config).await?,
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let seen = slips.clone();
        engine.services.events.add(move |event| {
            seen.lock().extend(
                matches!(event.kind, EventKind::Repaired | EventKind::InvalidCall)
                    .then(|| event.kind.clone()),
            );
        });
        Ok(Self {
            engine,
            slips,
            _data: data,
        })
    }

    pub async fn run(
        &self,
        case: &Case,
        model: Option<String>,
        route_only: bool,
    ) -> Result<Trial, String> {
        let (engine, began) = (&self.engine, Instant::now());
        let limits = Limits {
            read_only: true,
            dont_ask: true,
            route_only,
            ..Limits::default()
        };
        let request = Request {
            limits,
            ..engine.local_request(None, &case.prompt)?
        };
        let place = request.place;
        engine
            .store
            .write(move |db| db.choose_model(&place, model.as_deref()))
            .await?;
        let Answer { text, status, run } = engine.converse(request, Verdict::Deny, |_| ()).await?;
        let unfinished = status == Status::Failed || status != Status::Done && !route_only;
        let faults = Vec::from_iter(unfinished.then(|| {
            format!(
                "{}: {}",
                status.as_str(),
                text::clip(&text::one_line(&text), 200)
            )
        }));
        let mut trial = Trial {
            prompt: case.prompt.clone(),
            answer: text,
            faults,
            ..Trial::default()
        };
        let record = engine.store.read(move |db| {
            let runs = db.tree(run)?;
            let steps: Vec<_> = runs
                .iter()
                .map(|run| db.journal(run.id, None))
                .collect::<Result<_, _>>()?;
            Ok((runs.iter().map(|run| run.usage).sum(), steps.concat()))
        });
        let (usage, steps) = record.await?;
        let replies: Vec<Vec<ToolCall>> = steps
            .into_iter()
            .filter_map(|entry| {
                if let Step::Reply(reply) = entry.step {
                    Some(reply.calls)
                } else {
                    None
                }
            })
            .collect();
        let slips = std::mem::take(&mut *self.slips.lock());
        trial.invalid_calls = slips
            .iter()
            .filter(|slip| **slip == EventKind::InvalidCall)
            .count();
        (trial.repairs, trial.calls) = (
            slips.len() - trial.invalid_calls,
            replies.iter().map(Vec::len).sum(),
        );
        (trial.usage, trial.elapsed_ms) = (usage, time::millis(began.elapsed()));
        judge(&mut trial, case, &replies, route_only);
        Ok(trial)
    }
}

fn helper(call: &ToolCall) -> Option<String> {
    let generic = || {
        call.arguments["subagent_type"]
            .as_str()
            .filter(|_| tool_names::is_agent_tool(&call.name))
    };
    tool_names::asked_by(&call.name).or_else(|| generic().map(tool_names::spelled))
}

fn judge(trial: &mut Trial, case: &Case, replies: &[Vec<ToolCall>], route_only: bool) {
    let called: Vec<&str> = replies
        .iter()
        .flatten()
        .map(|call| call.name.as_str())
        .collect();
    if let Some(wanted) = &case.agent {
        let chosen = replies.first().map(|calls| {
            calls
                .iter()
                .find_map(helper)
                .unwrap_or_else(|| Case::NO_AGENT.to_owned())
        });
        trial.routed = Some(chosen == Some(tool_names::spelled(wanted)));
        trial.faults.extend((trial.routed == Some(false)).then(|| {
            format!(
                "expected {wanted}, got {}",
                chosen.as_deref().unwrap_or("no reply")
            )
        }));
    }
    // After the first decision to delegate, nothing is known of tools or the answer.
    let stopped = route_only && !called.is_empty();
    match &case.tools {
        Some(_)
            if stopped
                && case
                    .agent
                    .as_ref()
                    .is_some_and(|agent| agent != Case::NO_AGENT) => {}
        Some(tools) if tools.0.is_empty() => {
            trial.faults.extend(
                called
                    .first()
                    .map(|tool| format!("expected no tool, got {tool}")),
            );
        }
        Some(tools) => {
            let was_called = |wanted: &str| {
                called.iter().any(|tool| {
                    *tool == wanted
                        || Pattern::parse(wanted)
                            .iter()
                            .any(|pattern| pattern.concerns(tool))
                })
            };
            trial.faults.extend(
                tools
                    .names()
                    .into_iter()
                    .filter(|tool| !was_called(tool))
                    .map(|tool| format!("{tool} was not called")),
            );
        }
        None => {}
    }
    let absent =
        case.contains.0.iter().filter(|text| {
            !route_only && !trial.answer.to_lowercase().contains(&text.to_lowercase())
        });
    trial
        .faults
        .extend(absent.map(|text| format!("the answer lacks \"{text}\"")));
    trial.passed = trial.faults.is_empty();
}
