//! Delegation: a tool that runs the same loop, one level down.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{AgentRun, run::Task};
use crate::{
    config::Agent,
    domain::{
        effect::Effect,
        message::ToolSpec,
        request::{Mode, Request},
        run::{Outcome, Run, Status},
        step::CallOutcome,
        tool_names::{self, AGENT},
    },
    store::NewRun,
    tools::{self, Call, Intent, Output, Tool, ToolError, ToolResult},
    util::text,
};

/// A tool each routes best, until the list gets too long to read.
const MAX_TOOLS: usize = 12;

pub fn specs(agents: &[Arc<Agent>]) -> Vec<ToolSpec> {
    if agents.len() <= MAX_TOOLS {
        agents.iter().map(|agent| own_spec(agent)).collect()
    } else {
        vec![shared_spec(agents)]
    }
}

fn own_spec(agent: &Agent) -> ToolSpec {
    tools::spec(
        &tool_names::ask_tool(&agent.name),
        &agent.description,
        &["prompt"],
    )
}

fn shared_spec(agents: &[Arc<Agent>]) -> ToolSpec {
    let lines: Vec<_> = agents
        .iter()
        .map(|agent| format!("{}: {}", agent.name, agent.description))
        .collect();
    let mut spec = tools::spec(
        AGENT,
        &format!("Hand a task to a helper.\n{}", lines.join("\n")),
        &["subagent_type", "prompt"],
    );
    spec.parameters["properties"]["subagent_type"]["enum"] =
        agents.iter().map(|agent| agent.name.as_str()).collect();
    spec
}

/// The name and the first arguments of a call to this agent, in the form that is on offer.
pub fn call_form(agent: &Agent, all: &[Arc<Agent>]) -> (String, Value) {
    if all.len() <= MAX_TOOLS {
        (tool_names::ask_tool(&agent.name), json!({}))
    } else {
        (AGENT.to_owned(), json!({"subagent_type": agent.name}))
    }
}

/// Both forms are understood, whichever is on offer.
pub fn is_delegation(tool: &str, agents: &[Arc<Agent>]) -> bool {
    !agents.is_empty() && tool_names::is_agent_tool(tool) || named(tool, agents).is_some()
}

fn named<'a>(tool: &str, agents: &'a [Arc<Agent>]) -> Option<&'a Arc<Agent>> {
    agents
        .iter()
        .find(|agent| tool_names::ask_tool(&agent.name) == tool_names::spelled(tool))
}

pub struct Delegate<'a> {
    parent: &'a AgentRun,
    agents: &'a [Arc<Agent>],
    /// Set if the tool's name says which agent.
    named: Option<&'a Arc<Agent>>,
    /// The only call of its reply.
    alone: bool,
}

#[async_trait]
impl Tool for Delegate<'_> {
    fn spec(&self) -> ToolSpec {
        self.named
            .map_or_else(|| shared_spec(self.agents), |agent| own_spec(agent))
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(
            Effect::Delegate,
            tool_names::spelled(&self.agent(call)?.name),
        ))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let (parent, agent) = (self.parent, self.agent(call)?);
        let most = parent.registry.config.max_depth;
        if parent.run.depth >= most {
            let chain = parent.chain.join(" > ");
            return Err(format!(
                "NESTING_DEPTH_EXCEEDED: {chain} > {} is more than {most} levels deep. Do this part yourself.",
                agent.name
            )
            .into());
        } else if call.text("prompt").trim().is_empty() {
            return Err("`prompt` is empty. Say what the helper is to do.".into());
        }
        let task = self.task(agent, call).await;
        let run = self.begin(agent, call, &task).await?;
        if run.turn != parent.run.turn {
            return Ok(format!(
                "{} is working in the background, and its answer will be posted. Tell the person so.",
                agent.name
            )
            .into());
        }
        let direct = agent.direct && self.alone && parent.is_top();
        match parent
            .child(agent, run, call.limits, direct && parent.streams)
            .work(&task)
            .await?
        {
            Outcome {
                status: Status::Done,
                ..
            } if direct => Ok(Output {
                text: "(Its answer follows.)".to_owned(),
                end: CallOutcome::Direct,
            }),
            Outcome {
                status: Status::Done,
                text,
            } => Ok(Output {
                text,
                end: CallOutcome::Answered,
            }),
            Outcome {
                status: Status::Partial,
                text,
            } => Ok(text.into()),
            Outcome { status, text } => {
                Err(format!("{} {}. {text}", agent.name, status.as_str()).into())
            }
        }
    }
}

impl<'a> Delegate<'a> {
    pub fn for_call(
        parent: &'a AgentRun,
        agents: &'a [Arc<Agent>],
        tool: &str,
        alone: bool,
    ) -> Option<Self> {
        is_delegation(tool, agents).then(|| Self {
            parent,
            agents,
            named: named(tool, agents),
            alone,
        })
    }

    fn agent(&self, call: &Call) -> Result<&'a Arc<Agent>, ToolError> {
        let by_argument = || {
            self.agents
                .iter()
                .find(|agent| agent.name == call.text("subagent_type"))
        };
        Ok(self
            .named
            .or_else(by_argument)
            .ok_or("There is no such helper.")?)
    }

    /// The prompt, and what the person pasted or attached, which a small model would not retype.
    async fn task(&self, agent: &Agent, call: &Call) -> Task {
        let (request, mut text) = (&call.context.turn.request, call.text("prompt").to_owned());
        for path in &request.files {
            if agent.tools.offers(tool_names::READ) {
                text = format!(
                    "{text}\n\nRead this file, which came with the request: {}",
                    path.display()
                );
            } else {
                let content = tokio::fs::read(path)
                    .await
                    .ok()
                    .and_then(|bytes| text::decode(&bytes))
                    .unwrap_or_default();
                text = format!(
                    "{text}\n\nThis came with the request, as {}:\n{content}",
                    path.display()
                );
            }
        }
        Task {
            text,
            images: request.images.clone(),
        }
    }

    /// The child's run, which after a restart already exists. A background run gets a turn of its own.
    async fn begin(&self, agent: &Arc<Agent>, call: &Call, task: &Task) -> Result<Run, ToolError> {
        let (agent_run, turn, most) = (
            self.parent,
            call.context.turn.clone(),
            self.parent.registry.config.max_runs,
        );
        let (parent, id, name) = (agent_run.run.clone(), call.id.clone(), agent.name.clone());
        let model = agent_run
            .registry
            .config
            .model_of(agent, agent_run.chosen_model.as_deref())
            .name;
        let background = agent.background.then(|| Request {
            mode: Mode::Background,
            agent: Some(name.clone()),
            text: task.text.clone(),
            attached: String::new(),
            at: jiff::Timestamp::now(),
            limits: call.limits,
            chain: agent_run.chain.clone(),
            ..turn.request.clone()
        });
        let begun = call.context.store.write(move |db| {
            let earlier = db.run_for_call(parent.id, &id)?;
            if earlier.is_some() || db.count_subagent_runs(parent.root)? >= most {
                return Ok(earlier);
            }
            let own_turn = background
                .map(|request| {
                    db.enqueue(
                        turn.conversation,
                        &Request {
                            shared: db.is_shared(&turn)?,
                            ..request
                        },
                    )
                })
                .transpose()?;
            db.begin_run(&NewRun {
                turn: own_turn.unwrap_or(turn.id),
                caller: Some((&parent, &id)),
                agent: &name,
                model: &model,
            })
            .map(Some)
        });
        Ok(begun.await?.ok_or_else(|| {
            format!("This request has reached its limit of {most} subagent runs (max_runs). Answer with what you have.")
        })?)
    }
}
