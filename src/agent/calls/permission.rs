//! Puts a run's call to the policy, with all that the policy needs to know.

use crate::{
    agent::agent_run::AgentRun,
    config::Agent,
    domain::{effect::Effect, tool_names},
    store::StoreError,
    tools::{
        Intent,
        policy::{self, Decision, Facts},
    },
};

/// What is special about one call's situation.
#[derive(Clone, Copy, Default)]
pub struct Doubts {
    /// The run is in plan mode, and has no approved plan yet.
    pub planning: bool,
    /// The model insists on an id that nobody has seen.
    pub is_guess: bool,
}

pub async fn decide(
    agent_run: &AgentRun,
    tool: &str,
    intent: &Intent,
    doubts: Doubts,
) -> Result<Decision, StoreError> {
    // Rules name every delegation as `Agent(name)`, whichever tool it came by.
    let ruled_tool = match intent.effect {
        Effect::Delegate => tool_names::AGENT,
        _ => tool,
    };
    let agent = agent_run.agent();
    if !agent.tools.admits_call(ruled_tool, &intent.target) {
        return Ok(Decision::Deny(
            "The agent's list of tools does not allow this call.",
        ));
    }
    let facts = facts(agent_run, agent, tool, intent).await?;
    let facts = Facts {
        tool: ruled_tool,
        planning: doubts.planning,
        is_guess: doubts.is_guess,
        ..facts
    };
    Ok(policy::decide(&facts, &agent_run.config().permissions))
}

/// Whether this agent could make a call of a server's for the requester, with nobody asked.
pub async fn reads_unasked(
    agent_run: &AgentRun,
    agent: &Agent,
    tool: &str,
    intent: &Intent,
) -> Result<bool, StoreError> {
    // A prompt comes with any of its server's tools.
    let is_prompt = tool_names::without_server(tool) == tool_names::PROMPT;
    if !agent.tools.offers(tool) && (!is_prompt || agent.tools.denies(tool)) {
        return Ok(false);
    }
    let facts = facts(agent_run, agent, tool, intent).await?;
    Ok(policy::decide(&facts, &agent_run.config().permissions) == Decision::Run)
}

async fn facts<'a>(
    agent_run: &AgentRun,
    agent: &Agent,
    tool: &'a str,
    intent: &'a Intent,
) -> Result<Facts<'a>, StoreError> {
    let turn = agent_run.context.turn.clone();
    let name = tool.to_owned();
    let read = agent_run.store().read(move |db| {
        let shared = db.is_shared(&turn)?;
        let granted = db.is_granted(turn.request.person.id, &name)?;
        Ok((shared, granted))
    });
    let (shared, granted) = read.await?;
    Ok(Facts {
        tool,
        intent,
        rank: agent_run.request().person.rank,
        limits: agent_run.limits(),
        mode: agent.mode,
        planning: false,
        shared,
        granted,
        is_guess: false,
    })
}
